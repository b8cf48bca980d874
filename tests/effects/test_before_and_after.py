"""Treatments that start in some units, and effects that multiply with the calendar."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from pandas_causalda.temporal.sizes import unit_sizes
from pandas_causalda.temporal.units import values_before

pytestmark = pytest.mark.filterwarnings("ignore::pandas_causalda.CausalWarning")


def rollout(rng, units, periods):
    """Grids of each unit's trait, the trend, the treatment of the higher units, and noise."""
    trait, time = rng.normal(size=(units, 1)), np.arange(periods)
    treated = (trait + rng.normal(0, 0.7, (units, 1)) > 0) & (time >= periods // 2)
    return trait, 6 * time / periods, treated * 1.0, rng.normal(size=treated.shape)


def effect_of(treated, outcome):
    units, weeks = np.indices(outcome.shape).reshape(2, -1)
    df = pd.DataFrame({"id": units, "week": weeks, "x": treated.ravel(), "y": outcome.ravel()})
    df = df.dropna()
    attached = df.causal.attach("x -> y").causal
    return attached.effect("y", {"x": 1}, versus={"x": 0}, where=df.x == 1, random_state=0)


@pytest.mark.parametrize(("units", "periods"), [(200, 2), (200, 3), (100, 8), (30, 40)])
def test_larger_treated_units_and_a_trend_give_the_difference_in_differences(rng, units, periods):
    trait, trend, treated, noise = rollout(rng, units, periods)
    found = effect_of(treated, 20 + 3 * trait + trend + 3 * treated + noise)
    assert found.estimate == pytest.approx(3, abs=0.45)
    assert found.interval[1] - found.interval[0] < 2


@pytest.mark.parametrize("refund", [False, True])
def test_trends_in_proportion_to_size_are_parallel_too(rng, refund):
    trait, trend, treated, noise = rollout(rng, 100, 8)
    base = np.exp(0.8 * trait) * (40 + trend)
    sales = base * (1 + 0.15 * treated + 0.02 * noise)
    sales[trait.argmin(), 1] *= -0.1 if refund else 1
    found = effect_of(treated, sales)
    assert found.estimate == pytest.approx(0.15 * base[treated > 0].mean(), rel=0.15)


def test_a_flag_owes_nothing_to_what_sets_the_treated_apart(rng):
    trait, trend, treated, _ = rollout(rng, 4000, 2)
    chance = 0.3 + 0.1 * trait.clip(-2, 2) + 0.03 * trend + 0.15 * treated
    found = effect_of(treated, rng.random(chance.shape) < chance)
    assert found.estimate == pytest.approx(0.15, abs=0.05)


def test_a_flag_that_is_commoner_in_large_units_acts_in_proportion_to_size(rng):
    trait, trend, _, noise = rollout(rng, 1000, 5)
    treated = (trait + rng.normal(size=noise.shape) > 0.5) * 1.0
    base = np.exp(10 + 0.5 * trait + 0.03 * trend + 0.05 * noise)
    found = effect_of(treated, base * 1.1**treated)
    assert found.estimate == pytest.approx(0.1 * base[treated > 0].mean(), rel=0.08)


def test_two_periods_without_controls_say_what_they_cannot_tell(rng):
    df = pd.DataFrame({"id": np.arange(200) // 2, "week": np.arange(200) % 2})
    df = df.assign(
        x=df.week, y=10 * rng.normal(size=100)[df.id] + 5 * df.week + rng.normal(size=200)
    )
    timed, untimed = (
        df.causal.attach("x -> y", **options).causal.effect("y", {"x": 1}, versus={"x": 0})
        for options in ({}, {"time": None})
    )
    assert "cannot be told from a trend" in timed.notes[0]
    assert untimed.estimate == pytest.approx(5, abs=0.5)


def test_a_rollout_has_no_past_before_the_table():
    steps = np.array([[0, 0, 1, 1], [0, 1, np.nan, 1], [np.nan] * 4])
    assert values_before(steps).tolist() == [0, 0, 0]
    assert values_before(np.array([[0, 2, 0, 2.0]])).tolist() == [1]


@given(st.integers(0, 10_000), st.booleans())
def test_sizes_follow_the_trend_whatever_the_noise_does(seed, noise_grows):
    trait, trend, treated, noise = rollout(np.random.default_rng(seed), 60, 12)
    size, rows = np.exp(0.4 * trait), np.ones(treated.shape, dtype=bool)
    noise *= 0.2 * size**noise_grows
    added, multiplied = 30 * size + trend + treated, size * (30 + trend + treated)
    assert not np.ptp(unit_sizes(added + noise, [treated], rows))
    assert np.corrcoef(unit_sizes(multiplied + noise, [treated], rows), size[:, 0])[0, 1] > 0.99


@pytest.mark.parametrize("multiplies", [True, False])
def test_promotions_at_weekends_get_their_average_effect(multiplies):
    days, ratios = pd.date_range("2024-01-01", periods=700), []
    base = 100 + 100 * (days.day_of_week > 4)
    lift = 0.2 * base if multiplies else np.full(700, 25)
    for rng in map(np.random.default_rng, range(8)):
        promo = rng.random(700) < np.where(days.day_of_week > 4, 0.7, 0.15)
        df = pd.DataFrame({"day": days, "promo": promo, "sales": rng.poisson(base + lift * promo)})
        attached = df.causal.attach("promo -> sales").causal
        found = attached.effect("sales", {"promo": True}, versus={"promo": False}, random_state=0)
        ratios.append(found.estimate / lift.mean())
    assert np.mean(ratios) == pytest.approx(1, abs=0.04)


def test_counts_that_are_only_zero_or_one_in_some_stores():
    ratios = []
    for rng in map(np.random.default_rng, range(10)):
        size, weeks = np.exp(rng.normal(size=(40, 1))), np.arange(60)
        promo = (rng.random((40, 60)) < 0.15 + 0.1 * (size > 1)) * 1
        base = 0.6 * size * (1 + 0.2 * np.sin(weeks / 8.3) + 0.003 * weeks)
        found = effect_of(promo, rng.poisson(base * (1 + promo)))
        ratios.append(found.estimate / base[promo > 0].mean())
    assert np.mean(ratios) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(("units", "periods"), [(200, 2), (80, 5)])
def test_levels_that_are_faint_in_each_column_do_not_confound(units, periods):
    estimates = []
    for rng in map(np.random.default_rng, range(12)):
        trait = rng.normal(size=(units, 1))
        treated = (trait + rng.logistic(size=(units, periods)) > 0) * 1.0
        outcome = 0.5 * trait + 0.5 * treated + rng.normal(size=treated.shape)
        estimates.append(effect_of(treated, outcome).estimate)
    assert np.mean(estimates) == pytest.approx(0.5, abs=0.12)  # pooled rows give 0.9


@pytest.mark.parametrize(("units", "periods"), [(300, 3), (30, 12), (40, 30)])
def test_units_that_grow_and_are_treated_ever_more_do_not_confound(units, periods):
    estimates = []
    for rng in map(np.random.default_rng, range(6)):
        growth = rng.normal(size=(units, 1)) * np.linspace(-1, 1, periods)
        treated = (growth + rng.normal(size=growth.shape) > 0.4) * 1.0
        outcome = 50 + 2 * growth + 2 * treated + rng.normal(size=growth.shape)
        estimates.append(effect_of(treated, outcome).estimate)
    assert np.mean(estimates) == pytest.approx(2, abs=0.12)


def test_effects_that_differ_much_between_units_of_a_short_panel():
    errors = []
    for rng in map(np.random.default_rng, range(8)):
        effects = 2 + 3 * rng.normal(size=(200, 1))
        treated = rng.random((200, 8)) < rng.uniform(0.1, 0.6, (200, 1))
        outcome = 5 * rng.normal(size=(200, 1)) + effects * treated + rng.normal(size=(200, 8))
        errors.append(
            effect_of(treated * 1, outcome).estimate - (effects * treated)[treated].mean()
        )
    assert np.sqrt(np.mean(np.square(errors))) < 0.13


@pytest.mark.parametrize("kind", ["flag", "count"])
def test_trends_of_units_do_not_confound_flags_and_counts(kind):
    mean = expit if kind == "flag" else lambda score: np.exp(0.5 + 0.4 * score)
    ratios = []
    for rng in map(np.random.default_rng, range(6)):
        growth = rng.normal(size=(40, 1)) * np.linspace(-1, 1, 30)
        treated = (growth + rng.normal(size=growth.shape) > 0.4) * 1
        means = mean(growth + treated)
        outcome = rng.binomial(1, means) if kind == "flag" else rng.poisson(means)
        truth = (means - mean(growth))[treated == 1].mean()
        ratios.append(effect_of(treated, outcome).estimate / truth)
    assert np.mean(ratios) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize(
    ("units", "periods", "kept"), [(300, 3, 0.97), (200, 6, 0.5), (100, 26, 0.3), (8, 156, 0.6)]
)
def test_units_that_skip_periods_keep_their_levels(rng, units, periods, kept):
    trait = rng.normal(size=(units, 1))
    treated = (trait + rng.normal(size=(units, periods)) > 0.3) * 1.0
    outcome = 2 * trait + 2 * treated + rng.normal(size=treated.shape)
    outcome[rng.random(outcome.shape) > kept] = np.nan
    assert effect_of(treated, outcome).estimate == pytest.approx(2, abs=0.4)  # pooled rows give 4
