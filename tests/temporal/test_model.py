"""Evaluating a fitted model: on many histories and beyond what was fitted."""

import numpy as np
import pytest
from scipy.signal import lfilter

from pandas_causalda.temporal import Parent, fit_panel
from tests.temporal.evaluation import expected


@pytest.fixture(scope="module")
def fitted():
    rng = np.random.default_rng(0)
    spend = rng.gamma(1, size=(3, 150))
    stock = lfilter([0.1, 0.2, 0.3], [1, -0.4], spend)
    spend, stock = spend[:, 30:], stock[:, 30:]
    season = np.sin(np.arange(120) * 2 * np.pi / 12.5)
    sales = 4 * np.tanh(stock) + season + rng.normal(0, 0.1, spend.shape) + [[0], [5], [9]]
    return spend, fit_panel(sales, [Parent(spend, "saturating")], [12.5])


def test_histories_are_evaluated_at_once(fitted):
    spend, model = fitted
    histories = np.array([spend, spend[:, ::-1]])
    histories[1, 0, 7] = np.nan
    term = model.terms[0]
    one_by_one = np.array([term(history) for history in histories])
    np.testing.assert_allclose(term(histories), one_by_one)


def test_many_curves_at_once_match_the_exact_filter(fitted):
    spend, model = fitted
    draws = model.draws[0]
    curves = draws.curves
    exact = np.array([curves[[d]].adstock(spend)[0] for d in range(len(curves.rate))])
    np.testing.assert_allclose(curves.adstock(spend), exact, atol=2e-3)
    np.testing.assert_allclose(
        draws.unit_totals(spend, 1 + 0 * spend), draws.each(spend).sum(axis=2), rtol=1e-4
    )


def test_the_season_goes_on_beyond_the_fitted_periods(fitted):
    _, model = fitted
    periods = np.arange(-30, 170)
    calendar = model.calendar_at(periods)
    np.testing.assert_array_equal(calendar[:, 30:150], model.calendar)
    assert (
        np.abs(calendar - np.sin(periods * 2 * np.pi / 12.5))[:, np.r_[:30, 150:200]].mean() < 0.15
    )


def test_units_can_be_repeated_or_unseen(fitted):
    spend, model = fitted
    units = np.array([2, 2, 0, -1])
    chosen = expected(model.for_units(units), [spend[units]])
    np.testing.assert_allclose(chosen[:3], expected(model, [spend])[units[:3]])
    assert chosen[3].mean() == pytest.approx(expected(model, [spend]).mean(), abs=0.3)
