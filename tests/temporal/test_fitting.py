"""Awkward tables, and the pieces that the sampler relies on."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

from benchmarks.marketing.worlds import campaigns
from pandas_causalda.base.records import Signature
from pandas_causalda.io.codec import Reader, Writer
from pandas_causalda.temporal import PanelModel, Parent, fit_panel, lagged
from tests.temporal.evaluation import expected

pytestmark = pytest.mark.filterwarnings("error")


def normal(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape)


def wide(frame, column):
    return frame.pivot(index="region", columns="date", values=column).to_numpy()


def rise(model, values, j=0):
    """The mean effect of one more unit of parent j, with its 95% interval."""
    after = [v + (i == j) for i, v in enumerate(values)]
    rows = np.isfinite(model.innovations) / np.isfinite(model.innovations).sum()
    change = ((expected(model, after) - expected(model, values)) * rows).sum()
    draws = model.draws[j].unit_totals(after[j], rows) - model.draws[j].unit_totals(values[j], rows)
    return change, *np.quantile(draws.sum(axis=1), [0.025, 0.975])


@pytest.mark.parametrize("shape", [(1, 6), (2, 6), (30, 6), (1, 60), (3, 60)])
def test_rank_deficient_designs_never_raise(shape):
    x, noise = normal(0, 2, *shape)
    values = [x, x, 2 * x + 5, 0 * x, 0 * x + 3, np.arange(shape[1]) + 0 * x, np.abs(x)]
    for y in (x + noise, x, 0 * x + 7):
        parents = [Parent(v) for v in values] + [Parent(lagged(y), own_lag=True)]
        model = fit_panel(y, parents, [12])
        histories = [parent.values for parent in parents]
        assert np.isfinite([expected(model, histories).sum(), *rise(model, histories)]).all()


def test_no_parents_and_the_pieces():
    y = lfilter([1], [1, -0.6], normal(1, 4, 300)) + np.arange(4)[:, None] * 5 - 9
    model = fit_panel(y, [], [52.18])
    noise = y - expected(model, [])
    assert model.persistence == pytest.approx(0.6, abs=0.08)
    steps = (noise - model.persistence * lagged(noise)) / model.spread[:, None]
    np.testing.assert_allclose(steps[:, 1:], model.innovations[:, 1:], atol=1e-8)


def test_skipped_periods_lengths_and_empty_units():
    x, noise, skip = normal(2, 3, 6, 100)
    y = 2 * lfilter([0.5], [1, -0.5], x) + 0.3 * noise
    skip[0, :70] = skip[1, 20:] = skip[2] = skip[3, 1:] = 9
    x[skip > 1.5] = y[skip > 1.5] = np.nan
    model = fit_panel(y, [Parent(x)])
    assert model.draws[0].curves.rate.mean() == pytest.approx(0.5, abs=0.1)
    assert np.isfinite(expected(model, [x])).all()


def test_weights_describe_the_weighted_rows():
    x, noise, kind = normal(3, 3, 1, 600)
    y = np.where(kind > 0, 3, 1) * x + 0.3 * noise
    model = fit_panel(y, [Parent(x, "linear")], weights=np.where(kind > 0, 9.0, 1))
    assert rise(model, [x])[0] == pytest.approx(2.8, abs=0.12)


def test_constant_parent_is_judged_on_the_units():
    covered = 0
    for seed in range(40):
        constant, level = normal(seed, 2, 10, 1)
        y = constant + level + normal(seed + 99, 10, 12)
        values = [constant + 0 * y]
        _, low, high = rise(fit_panel(y, [Parent(values[0])]), values)
        covered += low < 1 < high
    assert covered >= 35


def test_shapes_and_stated_signs():
    x, noise = normal(4, 2, 1, 200)
    grid = np.linspace(-2, 2, 200)[None]
    curve = fit_panel(x**2 + 0.3 * noise, [Parent(x)]).terms[0](grid)
    assert np.std(curve - grid**2) < 0.15
    for response, sign in (("decreasing", -1), ("increasing", 1), ("saturating", 1)):
        curve = fit_panel(x + noise, [Parent(x, response, 0)]).terms[0](grid)
        assert (sign * np.diff(curve) >= -1e-12).all()


def test_fixed_rate_offset_and_no_noise():
    x = 20 + normal(5, 1, 80)
    assert rise(fit_panel(3 * x, [Parent(x)]), [x])[0] == pytest.approx(3, abs=1e-3)
    assert set(fit_panel(3 * x, [Parent(x, carryover=0.4)]).terms[0].curves.rate) == {0.4}


def test_hourly():
    x, noise = normal(6, 2, 1, 5000)
    cycle = np.sin(np.arange(5000) * np.pi / 12)
    model = fit_panel(x + 4 * cycle + noise, [Parent(x + cycle)], [24, 168, 8766])
    assert rise(model, [x + cycle])[0] == pytest.approx(1, abs=0.05)


def test_a_model_is_stored_and_validated():
    x, noise = normal(7, 2, 3, 60)
    model = fit_panel(x + noise, [Parent(np.exp(x)), Parent(0 * x + np.arange(3)[:, None])])
    writer = Writer()
    stored = writer.write(model)
    read = Reader(writer.arrays, []).read(stored, PanelModel)
    read.validate(Signature())
    np.testing.assert_array_equal(expected(read, [x, x]), expected(model, [x, x]))
    for fault in ({"persistence": 1.0}, {"level": np.zeros(2)}, {"draws": ()}):
        with pytest.raises(ValueError, match="do not fit"):
            replace(model, **fault).validate(Signature())


def test_the_order_of_units_and_parents_changes_nothing():
    world = campaigns(0, n_regions=3, n_weeks=60, n_channels=2)
    y, *values = (wide(world.data, c) for c in ("sales", "channel_0", "channel_1", "event"))
    units = np.array([2, 0, 1])
    model = fit_panel(y, [Parent(v) for v in values], [52.18])
    turned = [v[units] for v in values[::-1]]
    other = fit_panel(y[units], [Parent(v) for v in turned], [52.18])
    np.testing.assert_allclose(expected(other, turned), expected(model, values)[units])
    np.testing.assert_allclose(rise(other, turned, 2), rise(model, values, 0))


def test_regions_that_saturate_by_their_peak_spend():
    rng = np.random.default_rng(0)
    spend = rng.gamma(2, size=(12, 100))
    spend[:, 50] = np.geomspace(8, 40, 12)
    share = spend / spend.max(axis=1, keepdims=True)
    truth = share / (share + 0.2)
    model = fit_panel(truth + rng.normal(0, 0.05, spend.shape), [Parent(spend, "saturating", 0)])
    assert np.std(model.terms[0](spend) - truth) < 0.015


def test_a_season_that_multiplies_a_channel_leaves_its_total_right():
    rng = np.random.default_rng(0)
    season = 1 + 0.4 * np.sin(np.arange(156) * 2 * np.pi / 52)
    spend = rng.gamma(2, size=(4, 156)) * season**2 * (rng.random((4, 156)) < 0.7)
    truth = season * np.tanh(spend / 3)
    sales = 2 * season + truth + rng.normal(0, 0.05, spend.shape)
    model = fit_panel(sales, [Parent(spend, "saturating", 0)], [52])
    assert model.terms[0](spend).sum() == pytest.approx(truth.sum(), rel=0.02)


@settings(max_examples=15)
@given(
    st.integers(0, 10_000),
    st.sampled_from([(1, 8), (2, 30), (40, 3), (40, 7)]),
    st.sampled_from(["auto", "saturating", "decreasing"]),
    st.sampled_from([0, 0.3]),
    st.booleans(),
)
def test_any_panel_gives_a_valid_model(seed, shape, response, skipped, dynamic):
    rng = np.random.default_rng(seed)
    size = 10 ** rng.uniform(-3, 6) * rng.lognormal(size=(shape[0], 1))
    spend = size * rng.gamma(1, size=shape) * (rng.random(shape) < 0.7)
    flag = 1.0 * (rng.random(shape) < 0.1)
    y = size * rng.poisson(3 + flag) + spend
    y[:, 4:][rng.random(shape)[:, 4:] < skipped] = np.nan
    parents = [Parent(spend, response, feedback=dynamic), Parent(flag)]
    parents += [Parent(lagged(y), own_lag=True)] * dynamic
    model = fit_panel(y, parents, [4], weights=rng.gamma(2, size=shape))
    model.validate(Signature())
    assert np.isfinite(rise(model, [parent.values for parent in parents])).all()
