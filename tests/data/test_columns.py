"""Columns are read as a person would read them, and come back as they were written."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pandas_causalda as cda
from pandas_causalda.data.columns import describe_column
from tests.data.test_copies import GRAPH, confounded

DAYS = pd.Timestamp("2019-03-01") + pd.to_timedelta(np.arange(300) ** 2 % 701, "D")


def sampled(df, graph, n=5000, **options):
    return df.causal.attach(graph).causal.sample(n, random_state=0, **options)


def reloaded(df, graph, path):
    df.causal.attach(graph).causal.fit().save(path / "model.cda")
    return cda.load(path / "model.cda")


@pytest.mark.parametrize("dtype", ["int64", "int32", "Int64", "float64", "int64[pyarrow]", "str"])
@pytest.mark.parametrize("form", ["%Y%m%d", "%Y%m"])
def test_dates_as_numbers_come_back_as_dates(rng, dtype, form):
    day = pd.Series(DAYS.strftime(form)).astype(int).astype(dtype)
    df = pd.DataFrame({"x": DAYS.day_of_year + rng.normal(0, 80, 300), "day": day})
    if dtype in ("Int64", "float64"):
        df["day"] = day.mask(df.index % 9 == 0)
    rows = sampled(df, "x -> day", 2000)["day"]
    assert rows.dtype == day.dtype
    dates = pd.to_datetime(rows.dropna().astype(int).astype(str), format=form)
    assert dates.between(DAYS.min(), DAYS.max()).all()
    assert dates.nunique() > 20
    assert (sampled(df, "x -> day", 3, do={"day": day[1]})["day"] == day[1]).all()


def test_other_numbers_of_eight_digits_stay_numbers(rng):
    amounts = pd.Series(rng.integers(19_000_000, 21_000_000, 300))
    assert describe_column("x", amounts).kind == "count"
    assert describe_column("x", pd.Series(DAYS.strftime("%Y%m%d")).astype(int), "count").is_numeric


@pytest.mark.parametrize("form", ["%Y %b", "%Y-%B", "%Y-%m", "%m/%Y", "%YM%m", "%b %Y"])
def test_months_come_back_as_months(form):
    months = pd.date_range("1960", periods=60, freq="MS").strftime(form)
    df = pd.DataFrame({"month": months, "y": np.arange(60) % 7 / 3})
    assert describe_column("month", df["month"]).kind == "datetime"
    assert sampled(df, "month -> y", 200)["month"].isin(months).all()


@pytest.mark.parametrize("dtype", ["object", "string"])
def test_spellings_give_the_result_of_the_clean_column(rng, dtype, tmp_path):
    clean = confounded(rng).assign(t=lambda df: df["t"].map({0: "no", 1: "yes"}).astype(dtype))
    typed = {"yes": ["Yes", "yes ", "YES"], "no": ["No", " no", "no"]}
    dirty = clean.copy()
    dirty.loc[::4, "t"] = [rng.choice(typed[level]).item() for level in clean["t"][::4]]
    pd.testing.assert_frame_equal(sampled(dirty, GRAPH), sampled(clean, GRAPH))
    model = reloaded(dirty, GRAPH, tmp_path)
    assert "'yes '" in model.summary().notes["t"]
    assert set(model.sample(5, do={"t": "Yes"})["t"]) == {"yes"}
    assert describe_column("t", dirty["t"], "categorical").n_levels == 7


@pytest.mark.parametrize("levels", [["AA", "Aa", "aa"], ["aB", "Ab", "cd"]])
def test_capitals_that_have_a_meaning_are_kept(levels):
    assert describe_column("x", pd.Series(levels * 9)).n_levels == 3


@pytest.mark.skipif(pd.__version__ < "3", reason="the option came with pandas 3")
@pytest.mark.parametrize("dtype", ["Float64", "Float32", "double[pyarrow]"])
def test_missing_floats_are_na_where_pandas_tells_it_from_nan(rng, dtype):
    with pd.option_context("future.distinguish_nan_and_na", True):
        df = confounded(rng).astype({"y": dtype})
        df.loc[::5, "y"] = pd.NA
        y = sampled(df, GRAPH)["y"]
        assert y.isna().mean() == pytest.approx(0.2, abs=0.04)
        assert np.isfinite(y.dropna().to_numpy(float)).all()


def test_an_ordered_arrow_dictionary_is_ordinal(rng, tmp_path):
    x, order = rng.normal(size=300), ["low", "mid", "high", "top"]
    codes = pa.array(np.digitize(x + rng.normal(size=300), [-1, 1]), pa.int8(), mask=x > 2)
    size = pa.DictionaryArray.from_arrays(codes, order, ordered=True)
    df = pd.DataFrame({"x": x, "size": pd.arrays.ArrowExtensionArray(size)})
    model = reloaded(df, "x -> size", tmp_path)
    assert model.summary().kind["size"] == "ordinal"
    rows = model.sample(500, random_state=0)["size"]
    assert rows.dtype == df["size"].dtype
    assert pa.array(rows).dictionary.to_pylist() == order


@pytest.mark.parametrize(
    ("column", "code", "share"), [("z", -999, 0.05), ("y", 9999, 0.03), ("y", -99, 0.3)]
)
def test_a_common_placeholder_biases_no_effect_and_keeps_its_rate(rng, column, code, share):
    df = confounded(rng, 1500)
    df.loc[: round(1500 * share) - 1, column] = code
    df = df.causal.attach(GRAPH)
    effect = df.causal.effect("y", {"t": 1}, versus={"t": 0}, random_state=0)
    assert effect.estimate == pytest.approx(2, abs=0.2)
    assert np.ptp(effect.interval) < 0.5
    values = sampled(df, GRAPH, 20_000)[column]
    assert (values == code).mean() == pytest.approx(share, rel=0.15)
    assert values[values != code].abs().max(skipna=False) < 20


def test_several_ways_to_write_a_missing_value_keep_their_rates(rng, tmp_path):
    age = rng.integers(18, 90, 2000).astype(float)
    age[:100], age[100:300], age[300:600] = 998, 999, np.nan
    rows = reloaded(pd.DataFrame({"age": age}), "age", tmp_path).sample(20_000, random_state=0)
    shares = rows["age"].fillna(0).value_counts(normalize=True)[[998, 999, 0]]
    assert shares.tolist() == pytest.approx([0.05, 0.1, 0.15], abs=0.01)


def test_a_price_of_999_is_no_placeholder(rng):
    prices = pd.Series(rng.choice([19, 49, 79, 129, 199, 999], 300))
    assert not len(describe_column("price", prices).placeholders)


@pytest.mark.parametrize(
    ("low", "high", "codes"), [(0, 200, [-8, -2]), (0, 31, [77, 88]), (1, 6, [9]), (18, 90, [-1])]
)
def test_nothing_is_invented_between_codes_and_the_rest(rng, low, high, codes):
    x = rng.normal(size=1000)
    y = low + (pd.Series(x + rng.normal(size=1000)).rank() - 1) * (high - low) // 1000
    y[:300], y[300:306] = codes[-1], codes[0]
    support = describe_column("y", y).support
    assert support.codes.tolist() == codes
    rows = sampled(pd.DataFrame({"x": x, "y": y}), "x -> y")["y"]
    assert (rows.isin(codes) | rows.between(0, high + 3 if codes[0] > 0 else np.inf)).all()
    assert (rows == codes[-1]).mean() == pytest.approx(0.3, abs=0.05)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.floats(-3, 12), st.floats(1, 20), st.integers(20, 2000))
def test_a_rounded_tail_holds_no_code(seed, mean, spread, size):
    values = np.random.default_rng(seed).normal(mean * spread / 3, spread, size).round()
    column = describe_column("x", pd.Series(values))
    assert not len(column.placeholders)
    assert np.isin(values, column.support.codes).mean() < 0.02


@pytest.mark.parametrize("place", ["below", "above"])
def test_a_row_of_totals_is_left_out(rng, place):
    clean = pd.DataFrame({"day": DAYS[:40].strftime("%Y-%m-%d"), "n": rng.poisson(9, 40)})
    clean["sales"] = (clean["n"] * 2.5 + rng.normal(size=40)).round(2)
    header, *lines = clean.to_csv(index=False).splitlines()
    totals = [f"Total,{clean['n'].sum()},{clean['sales'].sum():.2f}"]
    lines = [header, *(lines + totals if place == "below" else totals + lines)]
    df = pd.read_csv(io.StringIO("\n".join(lines)))
    with pytest.warns(cda.CausalWarning, match="holds the totals"):
        rows = sampled(df, "day; n -> sales")
    pd.testing.assert_frame_equal(rows, sampled(clean, "day; n -> sales"))
    with pytest.warns(cda.CausalWarning, match="holds the totals"):
        report = df.causal.report(rows[:100], random_state=0)
    assert "against 40 real" in repr(report)


def test_levels_are_plain_python_values():
    with pytest.raises(ValueError, match=r"The nearest is 1\. Choose from 0, 1"):
        describe_column("t", pd.Series([0, 1, 1])).parse(2)


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M", "%Y-%m-%d"])
def test_another_frame_may_spell_iso_dates_otherwise(form):
    days = pd.Series(pd.date_range("2024-01-01", periods=30))
    column = describe_column("day", days.dt.strftime("%Y-%m-%d"))
    assert np.diff(column.encode(days.dt.strftime(form))).tolist() == [1] * 29
    unpadded = pd.Series([f"2024-1-{day}" for day in range(1, 31)])
    assert np.ptp(describe_column("day", unpadded).encode(unpadded)) == 29
