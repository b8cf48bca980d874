"""Values that recur come back as often as they should, and where they should."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pandas_causalda.data.columns.support import infer_support
from pandas_causalda.mechanisms.numeric.heaps import knot_ranks, popularity
from tests.mechanisms.shape_tables import fit


def shares_of(values, knots):
    return popularity(values, knots, infer_support(values))[:2]


@pytest.mark.parametrize("convert", [np.log, lambda v: v / 2.54, lambda v: np.float32(v / 7e-9)])
def test_whole_numbers_that_were_converted_keep_their_values(rng, convert):
    x = rng.normal(size=400)
    df = pd.DataFrame({"x": x, "y": convert(np.rint(170 + 6 * x + rng.normal(0, 6, 400)))})
    model = fit(df)
    assert model.sample(4000, random_state=0).y.isin(df.y).mean() > 0.95
    low, high = (model.sample(4000, do={"x": at}, random_state=0).y.mean() for at in (-1, 1))
    assert high - low == pytest.approx(convert(176.0) - convert(164.0), rel=0.15)


def test_rows_that_were_resampled_are_not_copied(rng):
    x = rng.normal(size=300)
    df = pd.DataFrame({"x": x, "y": x + rng.normal(0, 0.1, 300)}).iloc[rng.integers(300, size=900)]
    assert not fit(df).sample(2000, random_state=0).y.isin(df.y).any()


def test_values_seen_once_keep_their_share_in_the_tail(rng):
    tariffs = rng.choice(rng.uniform(0, 100, 100), 600, p=rng.dirichlet(np.ones(100)))
    values = np.append(tariffs, rng.uniform(100, 1000, 400)).round(2)
    atoms, shares = shares_of(values, np.quantile(values, knot_ranks(100)))
    assert shares[atoms > 100].sum() == pytest.approx(0.4, abs=0.02)


def test_the_channels_of_an_instrument_are_about_equally_popular(rng):
    channels = np.round(1.02 ** np.arange(100, 250), 2)
    values = rng.choice(channels, 450)
    atoms, shares = shares_of(values, np.quantile(channels, knot_ranks(100)))
    seen, counts = np.unique(values, return_counts=True)
    shares = shares[np.isin(atoms, seen)]
    assert shares.sum() > 0.9
    assert shares.std() < 0.6 * (counts / 450).std()


@settings(max_examples=20, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 1000), st.floats(0.3, 1.5), st.integers(0, 2))
def test_heaps_leave_the_distribution_where_it_is(seed, skew, decimals):
    values = np.random.default_rng(seed).lognormal(2, skew, 600).round(decimals)
    atoms, shares = shares_of(values, np.quantile(values, knot_ranks(100)))
    observed = np.searchsorted(np.sort(values), atoms, "right") / 600
    assert shares.min() >= 0
    assert shares.sum() == pytest.approx(1)
    assert np.abs(shares.cumsum() - observed).max() < 0.03
