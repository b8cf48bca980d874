"""Two refinements of least squares: an efficient step for non-normal noise, and model averaging."""

from copy import copy

import numpy as np

from pandas_causalda.base.types import Floats
from pandas_causalda.gam.likelihoods import Gaussian, sigmoid
from pandas_causalda.gam.ridge import START_VARIANCE, Ridge
from pandas_causalda.gam.smoother import Smoother
from pandas_causalda.gam.terms import stacked

_CENTRES = np.linspace(-2, 2, 6)[:, None]
"""Of the steps that model the noise's score, in deviations."""
_STEEPNESS = 1.8  # neighbouring steps overlap
_FEWEST_ROWS = 40  # fewer tell nothing of a density's shape
_HALF_STEP = 20.0
"""The gain in information, in rows, at which half of the step is trusted."""

_AVERAGED_ROWS = 30
"""With more rows than this for each feature, the selection of terms is stable."""
_MOST_SHARE = 0.7  # a selected term never vanishes from the average
_FREE_TERM_PENALTY = 0.5  # its tuned variance flatters the held-out loss this much
_SOFTNESS = 5.0  # the loss difference that moves the share, about its standard error


def efficient_step(fit: Smoother, values: Floats, weights: Floats) -> Smoother:
    """The fit after one Newton step on the noise's own log density, where that is not normal.

    Noise with edges, a peak or a skew locates a curve better than least squares can (Bickel 1982).
    """
    fitted, root = fit.fitted + fit.intercepts[0], np.sqrt(weights)
    before = (values - fitted) * root
    if (pulls := _efficient_pulls(before)) is None:
        return fit
    sharper = copy(fit)
    sharper.refit(Gaussian(fitted + pulls / root, weights), thorough=False)
    # Where the parents change the noise's shape, only least squares finds the mean. The two fits
    # then differ by more than sampling error (Hausman 1978).
    after = (values - sharper.fitted) * root
    after -= root * (after @ root) / (root @ root)
    loss = (after @ after - before @ before) / before.var()
    return sharper if loss < fit.dof + 2 * np.sqrt(2 * fit.dof) else fit


def _efficient_pulls(residuals: Floats) -> Floats | None:
    """What least squares should see in place of these residuals, or None if they look normal."""
    size, spread = len(residuals), residuals.std()
    if size < _FEWEST_ROWS or not spread:
        return None
    standard = (residuals - residuals.mean()) / spread
    steps = np.tanh(_STEEPNESS * (standard - _CENTRES))
    # Score matching, on the normal's straight line and a few shrunk steps.
    basis = np.vstack([standard, steps - steps.mean(axis=1, keepdims=True)])
    slopes = np.vstack([np.ones(size), _STEEPNESS * (1 - steps**2)])
    inverse = np.linalg.inv(basis @ basis.T + np.diag(np.arange(len(basis)) > 0))
    weights = inverse @ slopes.sum(axis=1)
    score, slope = weights @ basis, weights @ slopes
    influence = slopes - basis * score
    optimism = np.einsum("ij,ij->", influence @ influence.T, inverse)
    gain = 2 * slope.sum() - score @ score - 2 * optimism - size
    if gain < 4 + 0.05 * size:
        return None
    return np.asarray(
        residuals + (score * spread / slope.mean() - residuals) / (1 + _HALF_STEP / gain)
    )


def average_with_full_fit(fit: Smoother) -> Floats:
    """Average the fit with one that keeps every main effect. Returns the leverages that result.

    On few rows, the best of many terms often fits only noise. The other fit chooses nothing: its
    lines share one penalty, and its curves another.
    """
    design, leverages = fit.design, fit.leverages()
    sizes = [term.width for term in design.terms]
    stable = design.shape == "linear" or design.n_rows > _AVERAGED_ROWS * sum(sizes)
    if stable or design.wide or design.signs:
        return leverages
    weights, pulls = fit.working()
    root = np.sqrt(weights)
    both = stacked([design.features(design.terms), (fit.fitted + pulls)[:, None]], design.n_rows)
    both = (both - weights @ both / weights.sum()) * root[:, None]
    features, response = both[:, :-1], both[:, -1]
    curved = np.repeat([term.role == "curve" for term in design.terms], sizes)
    kinds, kind_of = np.unique(curved, return_inverse=True)
    penalised, variances = np.ones(len(kinds)), np.full(len(kinds), START_VARIANCE / 10)
    moments = features.T @ features, features.T @ response, float(response @ response)
    plain = Ridge(*moments, design.n_rows, kind_of, penalised, variances)
    plain.tune(8)
    reach = (plain.variances_of(features) + weights / weights.sum()).clip(0, 0.98)

    errors = (response - features @ plain.weights) / (1 - reach), pulls * root / (1 - leverages)
    plain_loss, selected_loss = (design.n_rows / 2 * np.log(e @ e + 1e-200) for e in errors)
    optimism = sum(term.penalty or _FREE_TERM_PENALTY for term in fit.terms)
    excess = selected_loss + optimism - plain_loss
    share = _MOST_SHARE * float(sigmoid(np.array(excess / _SOFTNESS)))
    if share < 0.05:
        return leverages
    fit.average(design.terms, plain.weights, share)
    return np.asarray((1 - share) * leverages + share * reach)
