"""The posterior of the parents' curves: variances and candidates are improved in turns."""

import numpy as np

from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.temporal.baseline import Baseline
from pandas_causalda.temporal.gibbs import CHAINS, Draws, Gibbs
from pandas_causalda.temporal.mixed import MixedModel
from pandas_causalda.temporal.model import ParentTerm
from pandas_causalda.temporal.pools import Pool

_WARM_UP, _SWEEPS = 4, 10
DRAWS = CHAINS * _SWEEPS
"""Leaves eight draws beyond each end of a 95% interval."""
_MOST_ROUNDS = 7
_ENOUGH = 20
"""A pool is kept once it has this many effective candidates."""
_SETTLED = 0.93
"""The variances need no more tuning once new curves leave this share of the noise unexplained."""


def sample_terms(
    baseline: Baseline, rng: np.random.Generator
) -> tuple[list[tuple[ParentTerm, ParentTerm]], tuple[Floats, Floats] | None]:
    """Each parent's point term and its draws; then the products' coefficients and their draws.

    Parents that show neither carry-over nor curvature are done in one round.
    """
    pools = [Pool(prior, baseline.rows, CHAINS, rng) for prior in baseline.priors]
    baseline.tune(pools)
    variance = baseline.tune(pools)
    if not pools:
        return [], None
    mixed, gibbs = _search(baseline, pools, variance, rng)
    draws = gibbs.run(_SWEEPS)
    residuals, n = _residuals(pools, draws), len(pools)
    means = mixed.unit_coefficients[:, :n] @ residuals.T + draws.amplitudes.T
    drawn = _around(means, np.asarray(mixed.unit_covariance[:, :n, :n]), draws, rng)
    terms = []
    for j, pool in enumerate(pools):
        states, amplitudes = draws.states[:, j], draws.amplitudes[:, j]
        typical = pool.typical(states, amplitudes)
        kept, mix = pool.average(states[typical], amplitudes[typical])
        point = _term(pool, kept, np.outer(mix, means[:, j, typical].mean(axis=1)), baseline.scale)
        terms.append((point, _term(pool, states, drawn[:, j].T, baseline.scale)))
    if not baseline.products:
        return terms, None
    coefficients, covariance = baseline.products.coefficients(mixed)
    products = coefficients @ residuals.T
    return terms, (products.mean(axis=1), _around(products, covariance, draws, rng).T)


def _search(
    baseline: Baseline, pools: list[Pool], variance: float, rng: np.random.Generator
) -> tuple[MixedModel, Gibbs]:
    """Warmed-up chains, once the variances have settled and the pools cover the posterior."""
    poor, calm_rounds = [pool for pool in pools if not pool.prior.fixed], 1
    for rounds_left in reversed(range(_MOST_ROUNDS)):
        for pool in poor:
            pool.refill(rng)
        mixed = baseline.regress(pools)
        gibbs = Gibbs(pools, mixed.gram, mixed.degrees_of_freedom, rng)
        gibbs.run(_WARM_UP)
        calm_rounds = calm_rounds + 1 if gibbs.residual_variance() > _SETTLED * variance else 0
        # The count of effective candidates is noisy, so late rounds do not chase near misses.
        poor = gibbs.adapt(_ENOUGH / (1 + (calm_rounds > 2))) if rounds_left else []
        if not poor and (calm_rounds >= 2 or not rounds_left):
            break
        if calm_rounds <= 2:
            variance = baseline.tune(pools)
    return mixed, gibbs


def _residuals(pools: list[Pool], draws: Draws) -> Floats:
    """What each draw leaves of the outcome, as a combination (draw, target) of the targets."""
    parts = [
        -pool.coordinates[draws.states[:, j]] * draws.amplitudes[:, j, None]
        for j, pool in enumerate(pools)
    ]
    return np.hstack([*parts, np.ones((DRAWS, 1))])


def _around(means: Floats, covariance: Floats, draws: Draws, rng: np.random.Generator) -> Floats:
    """Draws (..., coefficient, draw) of what was integrated out, around its conditional means."""
    values, vectors = np.linalg.eigh(covariance)
    errors = vectors * np.sqrt(values.clip(0))[..., None, :] @ rng.standard_normal(means.shape)
    return np.asarray(means + errors * np.sqrt(draws.variances))


def _term(pool: Pool, candidates: Ints, amplitudes: Floats, scale: Floats) -> ParentTerm:
    prior = pool.prior
    amplitudes = np.where(amplitudes * prior.sign < 0, 0, amplitudes)
    weights = amplitudes * scale / pool.sizes[candidates, None]
    return ParentTerm(pool.curves[candidates], weights, prior.scale, prior.usual, prior.relative)
