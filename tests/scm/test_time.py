from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from scipy import stats
from scipy.signal import lfilter

import pandas_causalda as cda
from pandas_causalda import scm
from pandas_causalda.base.cache import clear_cache
from pandas_causalda.base.noise import Noise
from tests.series import FEEDBACK, GRAPH, feedback, lasting, weekly

pytestmark = pytest.mark.filterwarnings("ignore::pandas_causalda.ExtrapolationWarning")


@cache
def panel():
    df = weekly(4)
    return df, cda.CausalModel(GRAPH, time="week").fit(df)


def gain(verb, outcome, after, before):
    return verb(after, random_state=0)[outcome] - verb(before, random_state=0)[outcome]


def tv_return(causal, verb="counterfactual"):
    return (
        gain(getattr(causal, verb), "sales", {"tv": cda.Shift(5)}, {"tv": cda.Shift(0)}).mean() / 5
    )


@pytest.mark.parametrize("verb", ["do", "counterfactual"])
def test_carry_over_gives_the_true_return_with_no_option(verb):
    assert tv_return(weekly().causal.attach(GRAPH).causal, verb) == pytest.approx(2, abs=0.2)


def test_samples_and_expectations_give_the_same_return():
    df, model = panel()
    arms = [{"tv": cda.Shift(5)}, {"tv": cda.Shift(0)}]
    after, before = (model.sample(2000, do=do, random_state=0)["sales"].mean() for do in arms)
    assert (after - before) / 5 == pytest.approx(2, abs=0.12)
    plans = [model.scm.plan(do, outcome="sales") for do in arms]
    facts = scm.read_series(plans[0], df, set(model.scm.nodes), Noise("facts"))
    after, before = (scm.expect(plan, facts, Noise("draws"), 1).means.mean() for plan in plans)
    assert (after - before) / 5 == pytest.approx(tv_return(df.causal.using(model)), abs=0.01)
    node, layout = model.scm.nodes["sales"], facts.layout
    inputs = [node.inputs(scm.run_forward(plan, facts, Noise("draws"))) for plan in plans]
    draws = node.dynamics.posterior.contrast_draws(*inputs, layout, np.ones(layout.size))
    low, high = np.quantile(draws.sum(axis=1) / len(df) / 5, [0.005, 0.995])
    assert 1.7 < low < 1.98 < high < 2.3


@pytest.mark.parametrize("size", [(156, 6, 0), (104, 1, 2), (104, 1, 22)])
def test_a_price_gets_no_carry_over_by_chance(size):
    df = cda.datasets.weekly_sales(*size[:2], random_state=size[2])
    lasting = df.causal.fit().summary().loc["sales", "half_life"].keys()
    assert {"tv", "social"} <= lasting <= {"tv", "social", "search"}


def test_the_summary_shows_time_units_and_half_lives():
    model = panel()[1]
    half_lives = model.summary().loc["sales", "half_life"]
    assert half_lives == {"tv": pytest.approx(np.log(0.5) / np.log(0.6), abs=0.2)}
    for shown in (repr(model), model._repr_html_()):
        assert "156 periods" in shown
        assert "4 units" in shown


@settings(deadline=None)
@given(row=st.integers(0, 623), verb=st.sampled_from(["do", "counterfactual"]))
def test_an_intervention_reaches_only_later_rows_of_its_unit(row, verb):
    df, model = panel()
    shuffled = df.sample(frac=1, random_state=row)
    plan = pd.Series({row: df.loc[row, "tv"] + 10}).reindex(df.index)
    result = getattr(shuffled.causal.using(model), verb)(tv=plan, random_state=0)
    moved = result["sales"].sort_index() != df["sales"]
    reachable = (df.index >= row) & (df.index // 156 == row // 156)
    assert not moved[~reachable].any()
    assert moved[reachable & (df.index < row + 5)].all()


@settings(deadline=None)
@given(start=st.integers(0, 40_000), size=st.integers(0, 700))
def test_any_slice_of_the_histories_can_be_drawn_alone(start, size):
    model = panel()[1]
    scenario, names = model.scm.plan({"tv": cda.Cut()}), model.scm.column_order
    part, more = (
        scm.sample_frame(scenario, names, range(first, start + size), Noise("seed"), missing=True)
        for first in (start, max(start - 900, 0))
    )
    assert_frame_equal(part, more.iloc[len(more) - size :], check_index_type=False)


def test_noise_that_persists_passes_no_intervention_on():
    df = weekly(3, rate=0, persistence=0.8).causal.attach(GRAPH)
    change = (
        df.causal.counterfactual(tv=(df["tv"] + 10).where(df.index == 50))["sales"] - df["sales"]
    )
    assert change[50] == pytest.approx(20, abs=1.5)
    assert abs(change.drop(50).sum()) < 1
    assert df.causal.fit().scm.nodes["sales"].dynamics.copula.persistence > 0.5


@pytest.mark.parametrize("mechanisms", [None, {"sales": "linear"}])
def test_a_stated_rate_is_kept(mechanisms):
    df = weekly().causal.attach(GRAPH, carryover={("tv", "sales"): 0.3}, mechanisms=mechanisms)
    change = (
        df.causal.counterfactual(tv=(df["tv"] + 0.1).where(df.index == 50))["sales"] - df["sales"]
    )
    half_life = df.causal.fit().summary().loc["sales", "half_life"]["tv"]
    assert half_life == pytest.approx(np.log(0.5) / np.log(0.3), abs=0.01)
    assert change[51] / change[50] == pytest.approx(0.3, abs=0.06)


def test_carry_over_reaches_a_flag():
    df = weekly(6)
    df["sales"] = df["sales"] > df.groupby("region")["sales"].transform("median")
    model = cda.CausalModel(GRAPH).fit(df)
    assert model.summary().loc["sales", "half_life"]["tv"] == pytest.approx(1.36, abs=0.6)
    assert model.sample(5)["sales"].dtype == bool


@pytest.mark.parametrize("verb", ["do", "counterfactual"])
def test_a_treatment_that_answers_the_last_outcome_has_its_long_run_effect(verb):
    df = feedback().causal.attach(FEEDBACK)
    by_period = gain(getattr(df.causal, verb), "y", {"x": 1}, {"x": 0}).groupby(df["t"]).mean()
    assert by_period.tolist() == pytest.approx(2 - 0.5 ** np.arange(6), rel=0.12)


def test_a_feedback_loop_is_sampled_as_it_was_observed():
    df = feedback()
    model = cda.CausalModel(FEEDBACK, time="t").fit(df)
    rows = model.sample(5 * len(df), random_state=0)
    lagged = rows.groupby(["history", "id"])["y"].shift()
    assert rows["x"].cov(lagged) / lagged.var() == pytest.approx(-0.4, abs=0.05)
    assert rows["y"].std() == pytest.approx(df["y"].std(), rel=0.1)
    assert_frame_equal(model.counterfactual(df, {"x": cda.Shift(0)}), df[["x", "y"]])
    cut = model.sample(5 * len(df), do={"x": cda.Cut("y")}, random_state=0)
    assert abs(cut["x"].corr(cut.groupby(["history", "id"])["y"].shift(), "spearman")) < 0.45


def test_labels_can_follow_their_own_past():
    rng, states = np.random.default_rng(0), [0]
    for _ in range(599):
        states.append((states[-1] + (rng.random() < 0.8)) % 3)
    df = pd.DataFrame({"t": range(600), "state": np.array(["a", "b", "c"])[states]})
    rows = cda.CausalModel("state[t-1] -> state", time="t").fit(df).sample(600, random_state=0)
    assert (rows["state"][rows["state"].shift() == "a"] == "b").mean() == pytest.approx(
        0.8, abs=0.1
    )


def test_a_formula_reads_lags_that_are_missing_at_first():
    df = pd.DataFrame({"t": range(30), "a": np.arange(30) % 7})
    df["b"] = df["a"].shift(2).fillna(-1)
    formula = {"b": lambda d: d["a[t-2]"].fillna(-1)}
    model = cda.CausalModel("a[t-2] -> b", mechanisms=formula).fit(df)
    assert model.intervene(df, {"a": 3})["b"].tolist() == [-1, -1, *[3] * 28]


def test_a_stock_keeps_its_identity_over_time():
    flow = np.random.default_rng(0).integers(-9, 10, 120)
    df = pd.DataFrame({"t": range(120), "flow": flow, "stock": 500 + flow.cumsum()})
    model = cda.CausalModel("stock[t-1], flow -> stock", time="t").fit(df)
    rows = model.sample(120, random_state=0)
    assert (rows["stock"].diff() == rows["flow"]).iloc[1:].all()


def test_stated_time_gives_whole_histories():
    df = weekly(3, 60).drop(index=[7, 8, *range(60, 70)])
    more = df.causal.attach(GRAPH, time="week").causal.augment(400, random_state=0)
    assert more.index.names[:2] == ["origin", "history"]
    assert more.groupby("history").size().tolist() == [168, 168, 168, 64]
    assert more.dtypes.equals(df.dtypes)
    cells = [
        sorted(zip(d["week"], d["region"], strict=True)) for d in (df, more.loc["synthetic", 2])
    ]
    assert cells[0] == cells[1]


def test_histories_fill_a_time_in_the_index():
    df = weekly(2, 60).astype({"week": "datetime64[ns]"}).set_index(["week", "region"])
    more = df.causal.attach(GRAPH, time="week").causal.augment(120, random_state=0)
    assert more.columns.equals(df.columns)
    assert set(more.loc["synthetic"].droplevel(["history", "row"]).index) == set(df.index)


def test_histories_keep_campaigns_the_calendar_and_the_units():
    df, model = panel()
    rows = model.sample(10 * len(df), random_state=0)

    def traits(d, keys):
        lagged = d.groupby(keys)["tv"].shift()
        return [d["tv"].corr(lagged), d["tv"].corr(d["christmas"]), (d["tv"] == 0).mean()]

    assert traits(rows, ["history", "region"]) == pytest.approx(traits(df, "region"), abs=0.08)
    assert rows["christmas"].eq(rows["week"].str[5:7] == "12").all()
    means = [d.groupby("region")["sales"].mean().tolist() for d in (rows, df)]
    assert means[0] == pytest.approx(means[1], abs=6)


@pytest.mark.parametrize("cut", [cda.Cut(), cda.Cut("christmas")])
def test_a_cut_unties_campaigns_from_christmas_and_keeps_them_whole(cut):
    df, model = panel()
    rows = model.sample(40 * len(df), do={"tv": cut}, random_state=0)
    assert abs(rows["tv"].corr(rows["christmas"])) < 0.1 < 0.3 < df["tv"].corr(df["christmas"])
    assert rows["tv"].corr(rows.groupby(["history", "region"])["tv"].shift()) > 0.45
    assert stats.ks_2samp(rows["tv"], df["tv"]).statistic < 0.06


def test_found_time_and_conditions_give_plain_rows():
    df, model = panel()
    found = df.causal.attach(GRAPH).causal.sample(3000, random_state=0)
    december = model.sample(3000, given={"christmas": 1}, random_state=0)
    for rows, like in ((found, df), (december, df[df["christmas"] == 1])):
        assert rows.index.equals(pd.RangeIndex(3000))
        assert list(rows) == ["christmas", "tv", "search", "sales"]
        assert rows["sales"].mean() == pytest.approx(like["sales"].mean(), abs=9)


def test_the_order_of_the_rows_does_not_matter():
    df = weekly(3, 60)
    results = []
    for rows in (df, df.sample(frac=1, random_state=0)):
        clear_cache()
        results.append(rows.causal.attach(GRAPH).causal.do(tv=cda.Cut(), random_state=0))
    assert_frame_equal(results[0], results[1].sort_index())


def test_the_cache_tells_tables_apart_by_their_times():
    df = weekly()
    scrambled = df.assign(week=np.random.default_rng(0).permutation(df["week"]))
    returns = [tv_return(d.causal.attach(GRAPH, time="week").causal) for d in (df, scrambled)]
    assert returns[0] > 1.8 > 1.6 > returns[1]


def test_missing_values_placeholders_and_skipped_weeks_leave_the_return():
    df, rng = weekly(4), np.random.default_rng(0)
    df = df.mask((rng.random(df.shape) < 0.05) & df.columns.isin(["tv", "sales"]))
    df.loc[100, "search"] = -999
    df = df[rng.random(len(df)) < 0.92].causal.attach(GRAPH, time="week")
    assert tv_return(df.causal) == pytest.approx(2, abs=0.2)
    assert df.causal.counterfactual(tv=0)["sales"].isna().equals(df["sales"].isna())
    assert df.causal.sample(4000, random_state=0)["tv"].isna().mean() == pytest.approx(
        0.05, abs=0.025
    )


def test_a_model_answers_for_later_periods_some_units_and_unseen_ones():
    df = weekly(4, 200)
    early = df[(df.index % 200 < 156) & (df["region"] != "r3")]
    model = cda.CausalModel(GRAPH).fit(early)
    later = df[(df.index % 200 >= 156) & (df["region"] != "r3")]
    assert tv_return(later.causal.using(model)) == pytest.approx(1.93, abs=0.15)
    drawn = model.intervene(later, {"tv": later["tv"]}, random_state=0)
    assert (drawn["sales"] - later["sales"]).abs().mean() < 12
    whole, part = (
        model.intervene(d, {"tv": 9}, random_state=0) for d in (early, early.loc[200:399])
    )
    assert_frame_equal(whole.loc[200:399], part)
    with pytest.warns(cda.CausalWarning, match="not fitted on 1 of these units"):
        assert tv_return(df[600:].causal.using(model)) == pytest.approx(2, abs=0.25)
    with pytest.warns(cda.CausalWarning, match="count as independent"):
        model.intervene(model.sample(5), {"tv": 9})
    with pytest.raises(ValueError, match="needs 'week'"):
        panel()[1].intervene(df.drop(columns="week"), {"tv": 9})


def test_time_and_the_unit_may_be_nodes():
    df = weekly(4).causal.attach(f"{GRAPH};  week -> christmas, sales;  region -> tv, sales")
    assert tv_return(df.causal) == pytest.approx(2, abs=0.15)
    levels = (df["sales"] - 2 * df["tv"]).groupby(df["region"]).mean()
    moved = gain(df.causal.do, "sales", {"region": "r0", "tv": 20}, {"region": "r1", "tv": 20})
    assert moved.mean() == pytest.approx(levels["r0"] - levels["r1"], abs=4)
    assert set(df.causal.sample(500, random_state=0)["week"]) <= set(df["week"])


def test_a_few_dates_in_text_may_be_a_node():
    df = weekly(12, 10)
    df["week"] = pd.to_datetime(df["week"]).dt.strftime("%d.%m.%Y")
    rows = df.causal.attach(f"{GRAPH};  week -> sales", time="week").causal.sample(120)
    assert rows["week"].unique().tolist() == df["week"].unique().tolist()


def test_a_fit_that_was_sampled_from_can_be_cached_again():
    df = weekly(2, 40)
    for options in ({}, {"unit": "region"}, {"unit": "region", "time": "week"}):
        rows = df.assign(region=df["region"] + str(len(options))).causal.attach(GRAPH, **options)
        assert len(rows.causal.sample(5)) == 5
        df["week"] = (pd.to_datetime(df["week"]) + pd.Timedelta("1D")).astype(str)


def test_a_stated_unit_without_time_has_its_own_level():
    rng = np.random.default_rng(0)
    store, level = rng.integers(25, size=1000), rng.normal(size=25)
    x = level[store] + rng.normal(size=1000)
    df = pd.DataFrame({"store": store, "x": x, "y": x + 3 * level[store] + rng.normal(size=1000)})
    causal = df.causal.attach("x -> y", unit="store").causal
    assert gain(causal.do, "y", {"x": 1}, {"x": 0}).mean() == pytest.approx(1, abs=0.12)
    rows = causal.augment(3000, random_state=0).loc["synthetic"]
    assert rows.groupby("store")["y"].mean().corr(pd.Series(level)) > 0.97
    cut = causal.sample(3000, do={"x": cda.Cut()}, random_state=0)
    assert abs(cut["x"].corr(pd.Series(level[cut["store"]]))) < 0.06


def test_weights_choose_among_the_cells():
    df = weekly(2).assign(w=lambda d: np.where(d["region"] == "r0", 4, 1))
    rows = df.causal.attach(f"{GRAPH}; region", weights="w").causal.sample(4000, random_state=0)
    assert (rows["region"] == "r0").mean() == pytest.approx(0.8, abs=0.02)


def test_hidden_causes_work_with_carry_over_and_are_refused_with_lags():
    df = weekly(3)
    assert tv_return(df.causal.attach(f"{GRAPH};  tv <-> search").causal) == pytest.approx(
        2, abs=0.2
    )
    with pytest.raises(cda.NotIdentifiedError, match="hidden cause that persists"):
        df.causal.attach("tv[t-1] -> sales;  tv <-> sales").causal.do(tv=0)


def test_a_saved_model_gives_the_same_histories(tmp_path):
    df, model = panel()
    model.save(tmp_path / "model.cda")
    loaded = cda.load(tmp_path / "model.cda")
    assert_frame_equal(
        *(m.sample(700, do={"tv": cda.Cut()}, random_state=0) for m in (model, loaded))
    )
    assert_frame_equal(*(m.counterfactual(df, {"tv": 0}, random_state=0) for m in (model, loaded)))
    assert repr(loaded) == repr(model)


@pytest.mark.parametrize("time", [None, "t"])
def test_a_saturating_effect_rises_and_levels_off(time):
    rng = np.random.default_rng(0)
    x = rng.gamma(2, 10, 300)
    noise = lasting(rng.normal(0, 2, 300), 0.5)
    df = pd.DataFrame({"t": range(300), "x": x, "y": 100 * x / (x + 15) + noise})
    causal = df.causal.attach("x -> y", monotone={("x", "y"): "saturating"}, time=time).causal
    doses = np.array([5, 20, 60, 1e3, 1e6])
    means = np.array([causal.do(x=dose, random_state=0)["y"].mean() for dose in doses])
    assert means[:3] == pytest.approx((100 * doses / (doses + 15))[:3], abs=2)
    assert (np.diff(means) >= 0).all()
    assert means[-1] < min(115, means[-2] + 5)


@pytest.mark.parametrize(
    ("file", "graph", "time"),
    [
        ("robyn/data.csv", "tv_S, search_S, competitor_sales_B, events -> revenue", "DATE"),
        ("meridian/data.csv", "Channel2_spend -> Channel2_impression -> conversions", "time"),
        ("pymc_mmm/data.csv", "z -> x1, y;  x1, x2 -> y", "date"),
        ("mmm_benchmark/growing/data.csv", "x3_Video, x6_Email, c1 -> y", "date"),
        ("bike_sharing/day.csv", "season -> temp;  temp, workingday -> casual", "dteday"),
        ("sales_attribution/data.csv", "dsp_spend, discount -> dpv", "activity_date"),
    ],
)
def test_histories_of_public_tables_resemble_them(data, file, graph, time):
    df = pd.read_csv(data / file)
    model = cda.CausalModel(graph, time=time).fit(df)
    rows, units = model.sample(8 * len(df), random_state=0), model.scm.panel.unit_names
    assert rows.dtypes.equals(df[list(rows)].dtypes)
    for name in rows.select_dtypes("number"):
        assert stats.ks_2samp(rows[name], df[name]).statistic < 0.13, name
        before = df.groupby(units)[name].shift() if units else df[name].shift()
        drawn = rows[name].corr(rows.groupby(["history", *units])[name].shift())
        assert drawn == pytest.approx(df[name].corr(before), abs=0.25), name


@pytest.mark.parametrize(("price", "n_notes"), [("decreasing", 0), ("increasing", 1)])
def test_stated_directions_are_reviewed_within_units(price, n_notes):
    df = cda.datasets.weekly_sales()
    monotone = {(channel, "sales"): "saturating" for channel in ("tv", "search", "social")}
    monotone["price", "sales"] = price
    df = df.causal.attach(df.causal.graph, time="week", unit="region", monotone=monotone)
    notes = str(df.causal.fit().summary().notes["sales"])
    assert notes.count("contradict") == notes.count("as price rises") == n_notes


def test_an_interaction_is_not_taken_for_carry_over():
    rng, n = np.random.default_rng(0), 3000
    x, z = lfilter([0.6], [1, -0.8], rng.normal(size=(2, n)))
    noise = lfilter([0.3], [1, -0.5], rng.normal(size=n))
    df = pd.DataFrame({"t": range(n), "x": x, "z": z, "y": x * (1 + 2 * z) + noise})
    df = df.causal.attach("x, z -> y")
    change = df.causal.counterfactual(x=df["x"].mask(df["t"] % 50 == 0, 0))["y"] - df["y"]
    true = np.where(df["t"] % 50 == 0, -x * (1 + 2 * z), 0)
    assert np.abs(change - true).sum() < 0.15 * np.abs(true).sum()


def test_the_summary_says_where_quality_is_measured_on_the_fitted_rows():
    df = weekly()
    assert "in the fitted rows" in cda.CausalModel(GRAPH).fit(df)._repr_html_()
    assert "in the fitted rows" not in cda.CausalModel(GRAPH, time=None).fit(df)._repr_html_()


def patients(size, kind, always=None):
    """Six periods of an outcome that follows its own past, and a treatment that answers it."""
    rng = np.random.default_rng(3)
    level, (x, y) = rng.normal(size=size), np.zeros((2, 26, size))
    for t in range(1, 26):
        x[t] = rng.logistic(size=size) < 0.7 * level + 0.5 * y[t - 1].clip(0, 2) - 0.3
        if always is not None and t >= 20:
            x[t] = always
        if kind == "flag":
            y[t] = rng.logistic(size=size) < level + 1.2 * y[t - 1] + x[t] - 1.2
        else:
            y[t] = rng.poisson(np.exp(0.3 * level + 0.2) + 0.4 * y[t - 1] + x[t])
    period, unit = np.divmod(np.arange(6 * size), size)
    columns = {"unit": unit, "period": period, "x": x[20:].ravel(), "y": y[20:].ravel()}
    return pd.DataFrame(columns).astype(int)


@pytest.mark.parametrize("unit", ["", "unit -> x, y"])
@pytest.mark.parametrize("kind", ["flag", "count"])
def test_six_periods_give_the_long_run_effect_on_flags_and_counts(kind, unit):
    df = patients(1500, kind).astype({"unit": "category"})
    df = df.causal.attach(f"y[t-1] -> x, y; x -> y; {unit}")
    always, never = (patients(50_000, kind, x).query("period > 2").y.mean() for x in (1, 0))
    on, off = (df.causal.do(x=x, random_state=0).y[df.period > 2].mean() for x in (1, 0))
    assert on - off == pytest.approx(always - never, rel=0.17)


def test_a_short_panel_of_unordered_labels_keeps_its_long_run_effect(rng):
    luck, offer = rng.gumbel(size=(16, 600, 3)), rng.integers(2, size=(16, 600))

    def brands(offer):
        found = np.zeros((16, 600), dtype=int)
        for t in range(1, 16):
            found[t] = (
                1.5 * np.eye(3)[found[t - 1]] + np.outer(offer[t], [1, 0, 0]) + luck[t]
            ).argmax(1)
        return found[10:]

    week, buyer = np.divmod(np.arange(3600), 600)
    df = pd.DataFrame({"week": week, "buyer": buyer, "offer": offer[10:].ravel()})
    df["brand"] = np.array(list("abc"))[brands(offer).ravel()]
    df = df.causal.attach("offer -> brand; brand[t-1] -> brand", time="week", unit="buyer")
    always, never = (df.causal.do(offer=v, random_state=0).brand[week > 2] == "a" for v in (1, 0))
    on, off = (brands(np.where(np.arange(16)[:, None] < 10, offer, v))[3:] == 0 for v in (1, 0))
    assert always.mean() - never.mean() == pytest.approx(on.mean() - off.mean(), rel=0.25)
