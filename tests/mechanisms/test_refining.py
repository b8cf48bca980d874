"""The default regression against plain least squares, over many small tables."""

import numpy as np
import pandas as pd
import pytest

import pandas_causalda as cda


def fitted_slope(x, y, mechanism):
    model = cda.CausalModel("x -> y", mechanisms=mechanism).fit(pd.DataFrame({"x": x, "y": y}))
    low, high = (model.sample(2000, do={"x": at}, random_state=0).y.mean() for at in (-1, 1))
    return (high - low) / 2


@pytest.mark.parametrize(
    ("noise", "most"),
    [
        (lambda rng: rng.uniform(-2, 2, 400), 0.75),
        (lambda rng: rng.exponential(size=400), 0.75),
        (lambda rng: rng.standard_t(2.5, 400), 0.85),
        (lambda rng: rng.normal(size=400), 1.1),
    ],
)
def test_noise_that_is_not_normal_sharpens_a_slope(noise, most, rng):
    errors = []
    for _ in range(40):
        x = rng.normal(size=400)
        y = x + noise(rng)
        errors.append([fitted_slope(x, y, name) - 1 for name in ("auto", "linear")])
    ours, least_squares = np.abs(errors).mean(axis=0)
    assert ours < most * least_squares


def test_an_effect_on_a_few_rows_still_moves_the_mean(rng):
    treated = rng.random(4000) < 0.5
    y = rng.normal(size=4000) + 8 * treated * (rng.random(4000) < 0.1)
    df = pd.DataFrame({"treated": treated, "y": y}).causal.attach("treated -> y")
    on, off = (df.causal.sample(50_000, do={"treated": t}, random_state=0).y for t in (True, False))
    assert on.mean() - off.mean() == pytest.approx(y[treated].mean() - y[~treated].mean(), abs=0.1)


@pytest.mark.parametrize("link", [1, 3])
def test_curves_do_not_hide_the_product_of_related_parents(link, rng):
    for _ in range(5):
        x = rng.normal(size=1500)
        t = link * x + rng.normal(size=1500)
        df = pd.DataFrame({"x": x, "t": t, "y": t + t * x / 2 + rng.normal(size=1500)})
        cut = df.causal.attach("x -> t; x, t -> y").causal.do(t=cda.Cut(), n=9000, random_state=0)
        assert cut.y.mean() == pytest.approx(t.mean(), abs=0.2 * link)


@pytest.mark.parametrize("seed", range(4))
def test_nearly_separated_classes_are_learned(seed):
    rng = np.random.default_rng(seed)
    age, income = rng.integers(18, 80, 2000), rng.lognormal(10, 0.5, 2000)
    group, score = rng.choice(list("abc"), 2000), rng.uniform(0, 100, 2000)
    eligible = (age > 50) & (income < 30_000) | (group == "a")
    band = np.array(list("EDCBA"))[(score // 20).astype(int)]
    df = pd.DataFrame({"age": age, "income": income, "group": group, "score": score})
    slips = rng.random(2000) < 0.02
    df = df.assign(eligible=eligible ^ slips, band=np.where(slips, "C", band))
    df = df.causal.attach("age, income, group -> eligible; score, income -> band")
    assert (df.causal.fit().summary().quality[["eligible", "band"]] > 0.6).all()


@pytest.mark.parametrize("zeros", [0, 0.3])
def test_generated_rows_show_the_whole_effect_on_a_skewed_amount(zeros):
    """The edge of such noise stays at zero, so a fit that follows the edge finds no effect."""
    shares = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        t = rng.integers(2, size=1500)
        y = rng.gamma(1.2, 100, 1500) * 1.2**t * (rng.random(1500) >= zeros)
        df = pd.DataFrame({"t": t, "y": y}).causal.attach("t -> y")
        before, after = (df.causal.sample(20_000, do={"t": t}, random_state=0).y for t in (0, 1))
        shares.append((after.mean() - before.mean()) / (0.2 * 120 * (1 - zeros)))
    assert np.mean(shares) == pytest.approx(1, abs=0.2)


def test_rounding_does_not_swallow_a_small_effect_on_a_rating():
    drawn, seen = [], []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        t = rng.integers(2, size=1000)
        df = pd.DataFrame({"t": t, "y": 1 + rng.binomial(4, 0.75 + 0.06 * t)})
        df = df.causal.attach("t -> y")
        before, after = (df.causal.sample(20_000, do={"t": t}, random_state=0).y for t in (0, 1))
        drawn.append(after.mean() - before.mean())
        seen.append(df.y[t == 1].mean() - df.y[t == 0].mean())
    assert np.mean(drawn) == pytest.approx(np.mean(seen), rel=0.12)
