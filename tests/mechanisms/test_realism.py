"""Inputs on which generated rows tend to stop looking real."""

import numpy as np
import pandas as pd
import pytest

import pandas_causalda as cda

pytestmark = pytest.mark.filterwarnings("ignore::pandas_causalda.ExtrapolationWarning")


def sample(graph, n=20_000, **columns):
    df = pd.DataFrame(columns).causal.attach(graph)
    return df, df.causal.sample(n, random_state=0)


@pytest.mark.parametrize("dtype", ["int64", "float64", "uint8"])
def test_a_flag_stays_a_flag_when_the_dose_triples(rng, dtype):
    dose = rng.gamma(4, size=300)
    df, _ = sample("dose -> rash", dose=dose, rash=(dose + rng.normal(size=300) > 5).astype(dtype))
    rash = df.causal.do(dose=cda.Scale(3), random_state=0).rash
    assert (set(rash), rash.dtype) == ({0, 1}, dtype)
    assert rash.mean() > 0.75


def test_integer_categories_stay_levels(rng):
    _, rows = sample(
        "x -> c", x=rng.normal(size=90), c=pd.Categorical(rng.choice([10, 20, 70], 90))
    )
    assert set(rows.c) == {10, 20, 70}


@pytest.mark.parametrize("graph", ["x -> claims", "x; claims"])
def test_zeros_sign_and_tail_are_kept(rng, graph):
    x = rng.normal(size=3000)
    claims = np.where(rng.random(3000) < 0.8, 0, rng.lognormal(5 + x / 2))
    _, rows = sample(graph, x=x, claims=claims)
    assert rows.claims.min() == 0
    assert (rows.claims == 0).mean() == pytest.approx((claims == 0).mean(), abs=0.01)
    assert rows.claims.quantile(0.99) == pytest.approx(np.quantile(claims, 0.99), rel=0.2)


@pytest.mark.parametrize("graph", ["x -> pets, sick", "x; pets; sick"])
def test_small_tables_keep_their_frequencies(rng, graph):
    pets, sick = rng.choice(4, 60, p=[0.55, 0.25, 0.12, 0.08]), np.arange(60) < 9
    df, rows = sample(graph, x=rng.normal(size=60), pets=pets, sick=sick)
    shares = [frame.pets.value_counts(normalize=True) for frame in (df, rows)]
    assert shares[0].sub(shares[1], fill_value=0).abs().max() < 0.04
    assert rows.sick.mean() == pytest.approx(0.15, abs=0.02)


def test_spread_grows_with_the_parent(rng):
    x = rng.uniform(1, 10, 1500)
    df, _ = sample("x -> y", x=x, y=x * rng.normal(size=1500))
    spreads = [df.causal.do(x=at, n=5000, random_state=0).y.std() for at in (1.5, 9.5)]
    assert spreads == pytest.approx([1.5, 9.5], rel=0.2)


def test_decimals_steps_and_bounds_hold_under_intervention(rng):
    x = rng.normal(size=400)
    df, _ = sample(
        "x -> price, grams, share, debt",
        x=x,
        price=np.round(np.exp(x + rng.normal(size=400)), 2) + 0.0,
        grams=25 * np.rint(100 + 10 * x + rng.normal(size=400)),
        share=1 / (1 + np.exp(-x - rng.normal(size=400))),
        debt=-np.exp(x + rng.normal(size=400)),
    )
    for value in (-9, 9):
        rows = df.causal.do(x=value, random_state=0)
        assert rows.price.equals(rows.price.round(2))
        assert rows.price.min() >= 0 >= rows.debt.max()
        assert (rows.grams % 25 == 0).all()
        assert rows.share.between(0, 1).all()


def test_dates_keep_their_calendar(rng):
    months = pd.date_range("2020-01-01", periods=24, freq="MS", tz="America/New_York")
    position = rng.integers(24, size=500)
    _, rows = sample("x -> month", x=position + rng.normal(size=500), month=months[position])
    assert rows.month[rows.month.between(months[0], months[-1])].isin(months).all()
    assert (rows.month.dt.hour == 0).all()


def test_two_float_values_are_interpolated(rng):
    price = rng.choice([1.0, 2.0], 200)
    df, rows = sample(
        "price -> sales, fee", price=price, sales=10 * price + rng.normal(size=200), fee=3 * price
    )
    assert set(rows.price) == {1, 2}
    done = df.causal.do(price=1.5, random_state=0)
    assert (done.sales.mean(), done.fee.mean()) == pytest.approx((15, 4.5), abs=0.3)


def test_a_class_seen_once_a_constant_and_no_rows(rng):
    df, rows = sample(
        "x, k -> c -> y; x -> k",
        x=rng.normal(size=50),
        k=7,
        c=["once"] + ["a", "b"] * 24 + ["a"],
        y=rng.normal(size=50),
    )
    assert (set(rows.k), set(rows.c)) == ({7}, {"once", "a", "b"})
    assert df.causal.sample(0).dtypes.equals(df.dtypes)
    assert len(df.causal.augment(0)) == 50


def test_one_row():
    df, rows = sample("a -> b -> c", 3, a=[1.5], b=["x"], c=[3])
    assert rows.values.tolist() == df.values.tolist() * 3


def test_unique_numbers_are_no_identifier(rng):
    _, rows = sample("number -> y", number=np.arange(100), y=np.arange(100) + rng.normal(size=100))
    assert rows.number.corr(rows.y) > 0.99


def test_nested_levels_stay_nested_beside_other_parents(rng):
    region = rng.choice(list("NSW"), 150)
    store = [f"{letter}{rng.integers(3)}" for letter in region]
    _, rows = sample("region, x -> store", region=region, x=rng.normal(size=150), store=store)
    assert (rows.store.str[0] == rows.region).all()


def test_gaps_follow_their_parents(rng):
    age = rng.uniform(20, 80, 2000)
    income = pd.Series(age + rng.normal(size=2000)).mask(rng.random(2000) < (age - 20) / 100)
    _, rows = sample("age -> income", age=age, income=income)
    shares = rows.income.isna().groupby(rows.age > 50).mean()
    assert shares.tolist() == pytest.approx([0.15, 0.45], abs=0.04)


def test_a_structural_gap_is_a_state_of_its_own(rng):
    married = rng.random(600) < 0.6
    spouse = np.where(married, rng.normal(40, 8, 600), np.nan)
    cost = np.where(married, spouse, 100) + rng.normal(size=600)
    df, rows = sample("married -> spouse -> cost", married=married, spouse=spouse, cost=cost)
    assert rows.spouse.isna().equals(~rows.married)
    assert rows.cost[~rows.married].mean() == pytest.approx(100, abs=0.5)
    assert df.causal.do(married=False).spouse.isna().all()
    with pytest.warns(cda.CausalWarning, match="does not exist in some rows"):
        assert df.causal.do(spouse=cda.Shift(1)).spouse.notna().all()
    assert df.causal.sample(100, given={"spouse": pd.Interval(30, 50)}).married.all()


def test_few_gaps_keep_every_row(rng):
    x = pd.Series(rng.normal(size=50))
    df = pd.DataFrame({"x": x.mask(x.index < 3), "y": x + rng.normal(size=50), "note": None})
    done = df.causal.attach("x -> y").causal.do(y=cda.Cut())
    assert (len(done), done.x.isna().sum(), done.y.isna().sum()) == (50, 3, 0)


def test_whole_outcomes_fill_in_between_and_beyond_the_levels_of_a_parent(rng):
    price, size = rng.choice([1.0, 2.0], 2000), rng.integers(1, 6, 2000)
    df, _ = sample(
        "price -> units; size -> weight",
        price=price,
        units=np.rint(100 - 40 * price + 2 * rng.normal(size=2000)).astype(int),
        size=size,
        weight=10 * size + rng.integers(0, 3, 2000),
    )
    done = df.causal.do(price=1.5, size=8, random_state=0)
    assert done.units.between(32, 48).mean() > 0.95
    assert done.weight.mean() == pytest.approx(81, abs=5)


@pytest.mark.parametrize("graph", ["day; x", "x -> day"])
@pytest.mark.parametrize(
    "calendar",
    [
        pd.date_range("2015", periods=300, freq=freq).to_series(index=range(300))
        for freq in ("B", "MS", "ME", "QS")
    ],
)
def test_dates_seen_once_each_keep_their_calendar(rng, graph, calendar):
    calendar = calendar[:100]
    _, rows = sample(graph, day=calendar, x=np.arange(100) + rng.normal(size=100))
    inside = rows.day[rows.day.between(calendar.min(), calendar.max())]
    assert inside.isin(calendar).all()
    assert len(inside) > 0.97 * len(rows)


def test_each_period_keeps_its_share():
    _, rows = sample("year", year=pd.period_range("2015", periods=6, freq="Y"))
    assert rows.year.value_counts(normalize=True).tolist() == pytest.approx([1 / 6] * 6, abs=0.01)


@pytest.mark.filterwarnings("ignore:Some values of 'k' stop")
def test_children_see_a_value_as_its_dtype_holds_it(rng):
    k = rng.integers(0, 90, 500).astype("int8")
    df, _ = sample("k -> y", k=k, y=k + rng.normal(size=500))
    done = df.causal.do(k=cda.Scale(3), random_state=0)
    assert (done.y - done.k).abs().max() < 6


def test_a_label_that_a_count_rules_out_stays_out_in_its_long_tail(rng):
    siblings, children = (rng.geometric(0.6, 900) - 1 for _ in range(2))
    df = pd.DataFrame(
        {"siblings": siblings, "children": children, "alone": siblings + children == 0}
    )
    rows = df.causal.attach("siblings, children -> alone").causal.sample(50_000, random_state=0)
    assert not rows.alone[rows.siblings + rows.children > 0].any()


@pytest.mark.parametrize("as_label", [False, True])
def test_a_relation_without_noise_gives_whole_numbers_exactly(as_label):
    rng = np.random.default_rng(0)
    x, z = rng.uniform(0, 10, 1000).round(1), rng.integers(200, size=1000) * 1.0
    df = pd.DataFrame({"x": x, "z": z, "y": 100 - z + 50 * (x > 3)})
    if as_label:
        df["x"] = np.where(x > 3, "high", "low")
    rows = cda.CausalModel("x, z -> y").fit(df).sample(500, random_state=0)
    high = rows.x == "high" if as_label else rows.x > 3
    np.testing.assert_array_equal(rows.y, 100 - rows.z + 50 * high)


def test_a_rounded_root_with_a_long_tail_keeps_its_mean(rng):
    df = pd.DataFrame({"y": rng.lognormal(2, 1.5, 100).round()}).causal.attach("y")
    rows = df.causal.sample(400_000, random_state=0)
    assert rows.y.mean() == pytest.approx(df.y.mean(), rel=0.015)
