"""Effects where rows depend on each other, through time or through units."""

import numpy as np
import pandas as pd
import pytest

import pandas_causalda as cda
from benchmarks.effects.assumption_worlds import partial_r2
from benchmarks.marketing import questions
from benchmarks.marketing.questions import OFF, ON

pytestmark = pytest.mark.filterwarnings("ignore::pandas_causalda.ExtrapolationWarning")


@pytest.mark.parametrize(
    ("question", "tolerance"),
    [
        (questions.tv_return, 0.1),
        (lambda seed: questions.tv_return(seed, mediated=0.4), 0.1),
        (questions.moved_budget, 0.25),
        (lambda seed: questions.always_treating(seed, 300, 6, False), 0.2),
        (questions.lasting_flag, 0.3),
    ],
)
def test_the_estimate_is_near_the_truth_and_its_interval_covers(question, tolerance):
    truth, estimate, low, high = question(0)
    assert estimate == pytest.approx(truth, rel=tolerance)
    assert low < truth < high
    assert high - low < abs(truth)


def test_an_intervention_reaches_later_rows_only_and_the_title_says_so():
    frame = questions.two_channels(0)
    plan = pd.Series({100: frame.tv[100] + 10}).reindex(frame.index)
    found = frame.causal.effect("sales", {"tv": plan}, random_state=0)
    assert np.allclose(found.individual[:100], 0, atol=1e-6)
    assert found.individual[101] > 0
    assert found.individual.sum() == pytest.approx(10 * questions.TV_RETURN, rel=0.2)
    assert "carry-over included" in repr(found)


@pytest.mark.parametrize("varying_noise", [False, True])
def test_effect_counterfactual_and_contributions_agree(varying_noise, rng):
    frame = questions.two_channels(1)
    if varying_noise:
        frame["sales"] = np.exp(frame.sales / 40 - 12 + rng.normal(0, 0.3, len(frame)))
    lost = frame.sales - frame.causal.counterfactual({"tv": 0}, random_state=0).sales
    effect = frame.causal.effect("sales", {"tv": 0}, random_state=0)
    total = frame.causal.contributions("sales", "tv", random_state=0).table.total["tv"]
    assert -effect.estimate == pytest.approx(lost.mean(), rel=0.01)
    assert total == pytest.approx(lost.sum(), rel=0.01)


def test_each_group_gets_the_interval_of_its_own_rows():
    frame = cda.datasets.weekly_sales(60, 3).assign(late=lambda rows: rows.week > "2022-08-01")
    groups = frame.causal.effect("sales", {"tv": 0}, by=["region", "late"], random_state=0).groups
    where = (frame.region == "region 2") & frame.late
    one = frame.causal.effect("sales", {"tv": 0}, where=where, random_state=0)
    # Debiasing compares a group with all the others in one case, and with the rest in the other.
    assert np.allclose(groups.loc["region 2", True][:3], [one.estimate, *one.interval], rtol=0.05)


def test_a_stated_direction_binds():
    frame = questions.two_channels(0)
    frame = frame.causal.attach("tv, search -> sales", monotone={("search", "sales"): "decreasing"})
    found = frame.causal.effect("sales", {"search": cda.Shift(5)}, random_state=0)
    assert max(found.estimate, *found.interval, found.individual.max()) <= 1e-9


def test_dml_refuses_carry_over():
    with pytest.raises(ValueError, match="carry-over or lagged edges"):
        questions.two_channels(0).causal.effect("sales", {"tv": 0}, method="dml")


@pytest.mark.parametrize("method", ["model", "dml"])
def test_without_carry_over_a_trend_is_adjusted_for_and_groups_differ(method, rng):
    trend, side = np.linspace(-2, 2, 600), rng.integers(2, size=600)
    t = 1 * (trend + rng.normal(0, 1.5, 600) > 0)
    y = 2 * trend + t * side + rng.normal(0, 0.5, 600)
    day = pd.date_range("2020-01-01", periods=600)
    frame = pd.DataFrame({"day": day, "side": side, "t": t, "y": y}).causal.attach("t -> y")
    found = frame.causal.effect("y", ON, versus=OFF, by="side", method=method, random_state=0)
    assert found.groups.estimate.tolist() == pytest.approx([0, 1], abs=0.25)


@pytest.mark.parametrize("options", questions.PLACEBOS.values(), ids=list(questions.PLACEBOS))
def test_a_placebo_assigned_by_group_is_seldom_significant(options):
    assert sum(questions.false_alarm(seed, 20, **options) for seed in range(1, 16)) <= 2


def test_a_stated_unit_is_adjusted_for_and_a_found_one_is_only_offered(rng):
    store = np.repeat(np.arange(40), 15)
    level = rng.normal(size=40)[store]
    t = level + rng.normal(size=600)
    frame = pd.DataFrame({"store": store, "t": t, "y": t + 2 * level + rng.normal(size=600)})
    found, stated = (
        frame.causal.attach("t -> y", **options).causal.effect("y", {"t": cda.Shift(1)})
        for options in ({}, {"unit": "store"})
    )
    assert stated.estimate == pytest.approx(1, abs=0.15)
    assert stated.adjusted_for == ("store",)
    assert found.adjusted_for == ()
    assert "unit='store'" in repr(found)


def test_dates_codes_and_mediators_of_independent_rows_change_nothing():
    (_, *plain), *others = (figures[:3] for figures in questions.with_extras(0))
    for name, *figures in others:
        assert figures == pytest.approx(plain), name


@pytest.fixture
def campaign(rng):
    """One more unit of TV in every week adds 2, once it has carried over."""
    week = pd.date_range("2021-01-04", periods=300, freq="7D")
    u, own, noise = rng.normal(size=(3, 300))
    frame = pd.DataFrame({"week": week, "u": u, "tv": 50 + 10 * own + 6 * u})
    frame = frame.assign(promo=rng.random(300) < 0.4, adds=questions.tv_adds(frame.tv))
    return frame.assign(sales=500 + frame.adds + 4 * noise)


def test_groups_that_cut_across_a_series_get_their_own_effects(campaign):
    frame = campaign.assign(sales=campaign.sales + 0.6 * campaign.promo * (campaign.adds - 100))
    verbs, more = frame.causal.attach("tv, promo -> sales").causal, {"tv": cda.Shift(1)}
    found = verbs.effect("sales", more, by="promo", random_state=0)
    assert "carry-over included" in found.title
    assert found.groups.estimate.tolist() == pytest.approx([2, 3.2], rel=0.15)
    assert found.estimate == pytest.approx(verbs.effect("sales", more, random_state=0).estimate)


def test_sensitivity_bounds_hold_with_carry_over(campaign):
    frame = campaign.assign(sales=campaign.sales + 8 * campaign.u)
    verbs = frame.drop(columns=["u", "adds"]).causal.attach("tv -> sales").causal
    found = verbs.effect("sales", {"tv": cda.Shift(1)}, random_state=0)
    assert "carry-over included" in found.title
    strength = partial_r2(frame, "adds", ["u"], []), partial_r2(frame, "sales", ["u"], ["adds"])
    low, high = found.sensitivity().bounds(*strength)
    assert 1 < low < 2 < found.estimate < high


def test_the_time_may_be_a_node_that_the_outcome_does_not_read():
    frame = cda.datasets.weekly_sales(60, 1).causal.attach("tv, price -> sales; week -> price")
    result = frame.causal.effect("sales", {"tv": 0}, random_state=0)
    assert {*result.sensitivity().table.index} == {"price", "week"}
