"""What stands in for a parent's missing values, and the effects that are learned despite them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.signal import lfilter

import pandas_causalda as cda
from pandas_causalda.temporal.gaps import filled

CELLS = st.just(np.nan) | st.integers(-5, 1000).map(float)


@given(arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=CELLS))
def test_only_gaps_are_filled_and_within_their_units_range(values):
    result, units = filled(values, [4.0]), pd.DataFrame(values.T)
    seen = ~np.isnan(values)
    np.testing.assert_array_equal(result[seen], values[seen])
    np.testing.assert_array_equal(np.isnan(result.T), units.ffill().isna() | units.bfill().isna())
    low, high = units.agg(["min", "max"]).to_numpy()
    assert not ((low > result.T) | (high < result.T)).any()


def test_a_rollout_stays_a_step():
    values = np.array([[0, np.nan, 0, 1, np.nan, 1], [0, 0, np.nan, 1, 1, 1]])
    np.testing.assert_array_equal(filled(values, []), [[0, 0, 0, 1, 1, 1]] * 2)


@pytest.mark.parametrize(("shape", "persistence"), [((1, 2000), 0.9), ((400, 4), 0), ((9, 200), 0)])
def test_gaps_are_filled_about_as_well_as_the_process_allows(rng, shape, persistence):
    values = lfilter([1], [1, -persistence], rng.normal(size=shape))
    values += 5 * rng.normal(size=(shape[0], 1)) + 3 * np.sin(np.arange(shape[1]) * np.pi / 26)
    hidden = rng.random(shape) < 0.2
    errors = filled(np.where(hidden, np.nan, values), [52.0]) - values
    assert np.sqrt(np.nanmean(errors[hidden] ** 2)) < (1.35 if shape[1] == 4 else 1.1)


@pytest.mark.parametrize("skipped", [True, False])
def test_gaps_in_seasonal_spend_do_not_weaken_its_effect(skipped):
    estimates = []
    for rng in map(np.random.default_rng, range(4)):
        region, week = np.indices((8, 156))
        season = np.sin(2 * np.pi * week / 52.18)
        spend = rng.normal(size=week.shape) + 1.5 * season
        sales = 2 * lfilter([0.5], [1, -0.5], spend) + 3 * season + rng.normal(size=week.shape)
        columns = {"region": region, "week": week, "spend": spend + 10, "sales": sales + 40}
        df = pd.DataFrame({name: values.ravel() for name, values in columns.items()})
        df["spend"] = df.spend.mask(rng.random(len(df)) < 0.4)
        attached = (df.dropna() if skipped else df).causal.attach("spend -> sales").causal
        estimates.append(attached.effect("sales", {"spend": cda.Shift(1)}, random_state=0).estimate)
    assert np.mean(estimates) == pytest.approx(2, abs=0.2)  # 1.6 with the mean in the gaps
