import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import pandas_causalda as cda
from pandas_causalda.data.parents import Parents
from pandas_causalda.gam import Predictor
from pandas_causalda.mechanisms.numeric.counts import NegativeBinomial


def orders(rng, size, level, dispersion):
    x = rng.normal(size=size)
    rates = level * np.exp(0.5 * x) * rng.gamma(1 / dispersion, dispersion, size)
    return pd.DataFrame({"x": x, "y": rng.poisson(rates)}).causal.attach("x -> y")


@pytest.mark.parametrize(("level", "dispersion"), [(0.4, 0.5), (3, 0.01), (3, 0.5), (12, 0.2)])
def test_counts_have_the_true_distribution_under_an_intervention(level, dispersion):
    df = orders(np.random.default_rng(0), 3000, level, dispersion)
    assert "negative binomial" in df.causal.fit().summary().mechanism["y"]
    for x in (-1.5, 1.5):
        drawn = df.causal.sample(40_000, do={"x": x}, random_state=0).y
        truth = stats.nbinom(1 / dispersion, 1 / (1 + dispersion * level * np.exp(0.5 * x)))
        assert drawn.dtype == df.y.dtype
        assert drawn.mean() == pytest.approx(truth.mean(), rel=0.08, abs=0.04)
        assert max(abs((drawn <= k).mean() - truth.cdf(k)) for k in range(80)) < 0.04


def test_counts_that_start_at_one_and_ratings_keep_their_ends():
    rng = np.random.default_rng(1)
    df = orders(rng, 1000, 1.5, 0.3)
    df = df.assign(y=df.y + 1, stars=1 + rng.binomial(4, stats.norm.cdf(df.x)))
    df = df.causal.attach("x -> y, stars")
    names, rows = df.causal.fit().summary().mechanism, df.causal.sample(5000, random_state=0)
    assert ["negative binomial" in names[name] for name in ("y", "stars")] == [True, False]
    assert (rows.y == 1).mean() == pytest.approx((df.y == 1).mean(), abs=0.03)
    assert (rows.y.min(), rows.stars.min(), rows.stars.max()) == (1, 1, 5)


def test_far_beyond_the_data_counts_grow_along_a_line():
    df = orders(np.random.default_rng(2), 1000, 3, 0.1)
    with pytest.warns(cda.ExtrapolationWarning):
        means = [df.causal.sample(5000, do={"x": x}, random_state=0).y.mean() for x in (6, 9, 12)]
    assert means[2] - means[1] == pytest.approx(means[1] - means[0], rel=0.05)
    assert means[1] > 1.3 * means[0]


@given(st.floats(-8, 5), st.floats(0.001, 4), st.floats(0, 3))
def test_the_quantiles_invert_the_distribution_and_have_its_mean(log_mean, dispersion, room):
    line = Predictor((), log_mean, {}, {}, {})
    counts = NegativeBinomial(line, dispersion, 0.0, min(log_mean + room, 5), 1.0)
    noise, nothing = (np.arange(4000) + 0.5) / 4000, Parents((), (), 4000)
    values = counts.evaluate(nothing, noise)
    assert (np.diff(values) >= 0).all()
    assert counts.recover(nothing, values) == pytest.approx(noise, abs=1e-6)
    assert np.rint(values).mean() == pytest.approx(np.exp(log_mean), rel=0.02, abs=1e-3)
