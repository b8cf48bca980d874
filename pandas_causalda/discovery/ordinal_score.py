"""An ordered probit model, for rating scales and other columns of few ordered values.

A parent costs one slope, as it does for a number. With a slope for each level, the search would
rather reverse the edges into such a column.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr, ndtri

from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.discovery.terms import Fit, choose, line_cost, mean_terms, solve
from pandas_causalda.discovery.variables import Variable

_FAR = 30.0  # stands for the infinite outer thresholds
_LINE_PRECISION = 0.05  # keeps a slope finite where a parent decides the level


def fit_ordinal(ranks: Ints, parents: Sequence[Variable]) -> Fit:
    """The score is the gain over having no parents. Lines first, then the curves that pay."""
    counts, terms = np.bincount(ranks), mean_terms(parents, len(ranks))
    lines = terms.free - 1  # the thresholds take the place of the constant
    offset = counts @ np.log(counts / len(ranks)) + lines * line_cost(len(ranks))
    start = np.r_[ndtri(counts.cumsum()[:-1] / len(ranks)), np.zeros(lines)]
    precisions = np.full(lines, _LINE_PRECISION)
    fit, peak, errors, weight = _newton(ranks, terms.rows[1 : terms.free], precisions, start)
    kept, penalties, cost = choose(terms, errors[None], terms.rows @ terms.rows.T)
    if further := len(kept) - terms.free:
        precisions = np.r_[precisions, penalties[terms.free :] * weight]
        bent = _newton(ranks, terms.rows[kept[1:]], precisions, np.pad(peak, (0, further)))[0]
        fit = max(fit, Fit(bent.score - cost, bent.by_row), key=lambda fit: fit.score)
    return Fit(fit.score - float(offset), fit.by_row)


def _newton(
    ranks: Ints, rows: Floats, precisions: Floats, point: Floats
) -> tuple[Fit, Floats, Floats, float]:
    """The penalised fit, its thresholds and slopes, its residuals and a row's mean information."""
    cuts = len(point) - len(rows)
    prior = np.r_[np.zeros(cuts), precisions]
    # The derivatives of each row's upper and lower threshold, less its predictor.
    upper, lower = (np.vstack([ranks == np.arange(cuts)[:, None] + k, -rows]) for k in (0, 1))

    def at(point: Floats) -> tuple[float, Floats, Floats, Floats]:
        thresholds, predictor = np.r_[-_FAR, point[:cuts], _FAR], point[cuts:] @ rows
        high, low = thresholds[ranks + 1] - predictor, thresholds[ranks] - predictor
        side = np.where(low > 0, -1, 1)  # the nearer tail does not round to 1
        shares = np.maximum(side * (ndtr(side * high) - ndtr(side * low)), 1e-100)
        return np.log(shares).sum() - prior @ point**2 / 2, shares, high, low

    height, shares, high, low = at(point)
    for _ in range(20):
        above, below = (np.exp(-(z**2) / 2) / (np.sqrt(2 * np.pi) * shares) for z in (high, low))
        gradients = upper * above - lower * below
        curvature = gradients @ gradients.T + np.diag(prior)
        curvature += (upper * (high * above)) @ upper.T - (lower * (low * below)) @ lower.T
        gradient = gradients.sum(axis=1) - prior * point
        step = solve(curvature, gradient)
        if step @ gradient < 0.1:
            break
        while (trial := at(point + step))[0] < height - 1e-6:
            step /= 2
        point = point + step
        height, shares, high, low = trial
    errors = below - above
    return Fit(float(height), np.log(shares)), point, errors, float(errors.var())
