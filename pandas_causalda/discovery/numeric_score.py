"""A number's marginal likelihood: a smooth mean, a varying spread and noise of any shape."""

from collections.abc import Sequence
from functools import cache
from math import log, sqrt, tau

import numpy as np
from scipy.special import ndtr

from pandas_causalda.base.types import Floats
from pandas_causalda.discovery.terms import Fit, Terms, choose, line_cost, mean_terms, ridged, solve
from pandas_causalda.discovery.variables import Scale, Variable

_LEAST_NOISE = 1e-3
"""In standard deviations of the child, so that an exact relation has a finite score."""
_BINS, _REACH = 160, 4.0
_BANDWIDTHS = np.array([0.04, 0.08, 0.15, 0.28])
_SHAPE_COST = 3.0
_SCALE_COST = 2.0
_HOPELESS = 0.15
"""Nats a row behind the better scale, from which spread and shape are not expected to recover."""


def fit_number(child: Variable, parents: Sequence[Variable]) -> Fit:
    """The fit on the rows outside any point mass."""
    size = child.bounded.shape[1]
    terms = mean_terms(parents, size).on(child.continuous_rows)
    gram = terms.rows @ terms.rows.T
    means = [_Mean(terms, gram, scale) for scale in child.scales]
    rough = [mean.rough_score for mean in means] if len(means) > 1 else [0.0]
    spread_terms = [parent.spread_group for parent in parents]
    spread = Terms.of([np.ones((1, size))], spread_terms).on(child.continuous_rows)
    fits = [
        _finished(mean, spread, _SCALE_COST * index)
        for index, mean in enumerate(means)
        if rough[index] >= max(rough) - _HOPELESS * size
    ]
    return max(fits, key=lambda fit: fit.score)


class _Mean:
    """A ridge regression on the terms that pay."""

    def __init__(self, terms: Terms, gram: Floats, scale: Scale) -> None:
        kept, self.penalties, cost = choose(terms, scale.values[None], gram)
        self.scale, self.rows = scale, terms.rows.take(kept, 0)
        self.cost = cost + (terms.free - 1) * line_cost(len(scale.values))
        self._fit(gram.take(kept, 0).take(kept, 1), self.rows)

    def reweigh(self, weights: Floats) -> None:
        weighted = self.rows * (weights / weights.mean())
        self._fit(weighted @ self.rows.T, weighted)

    def _fit(self, gram: Floats, weighted: Floats) -> None:
        values = self.scale.values
        slopes = solve(ridged(gram, self.penalties), weighted @ values)
        self.residuals = values - slopes @ self.rows
        self.variance = self.residuals @ self.residuals / len(values) + _LEAST_NOISE**2
        self.roughness = float(self.penalties @ slopes**2 / self.variance) / 2

    @property
    def rough_score(self) -> float:
        return float(self.scale.log_slopes.sum() - len(self.residuals) * log(self.variance) / 2)


def _finished(mean: _Mean, spread: Terms, cost: float) -> Fit:
    cost += mean.cost + mean.roughness
    by_row, shape_cost = _noise(mean.residuals)
    best = Fit(by_row.sum() - cost - shape_cost, by_row)
    if len(spread.sizes) and (varying := _log_spread(mean.residuals, spread)):
        logs, spread_cost = varying
        mean.reweigh(np.exp(-2 * logs))
        by_row, shape_cost = _noise(mean.residuals * np.exp(-logs))
        by_row -= logs
        if (score := by_row.sum() - cost - shape_cost - spread_cost) > best.score:
            best = Fit(score, by_row)
    slopes = mean.scale.log_slopes
    return Fit(float(best.score + slopes.sum()), best.by_row + slopes)


def _log_spread(residuals: Floats, terms: Terms) -> tuple[Floats, float] | None:
    """The log of each row's spread and its cost, unless the spread looks even."""
    sizes = np.abs(residuals) + _LEAST_NOISE
    sizes /= sizes.sum() / len(sizes)
    gram = terms.rows @ terms.rows.T
    kept, penalties, cost = choose(terms, np.minimum(sizes, 5)[None], gram)
    if len(kept) == terms.free:
        return None
    rows, curvature = terms.rows[kept], ridged(gram[kept[:, None], kept], penalties)
    slopes, logs = np.zeros(len(kept)), np.zeros(len(sizes))
    for _ in range(4):  # Fisher scoring of a gamma regression, whose weights never change
        errors = np.minimum(sizes * np.exp(-logs), 8) - 1
        slopes += solve(curvature, rows @ errors - penalties * slopes)
        logs = slopes @ rows
    return logs, cost + float(penalties @ slopes**2 / max(errors.var(), 0.1)) / 2


def _noise(residuals: Floats) -> tuple[Floats, float]:
    """Log densities and their cost: normal, or a kernel estimate that leaves each row out."""
    size = len(residuals)
    deviation = sqrt(residuals @ residuals / size + _LEAST_NOISE**2)
    normal = (residuals / deviation) ** 2 / -2 - log(deviation * sqrt(tau))
    # On this scale one bandwidth suits both the peak and long tails.
    unit = 1.5 * (float(np.abs(residuals).sum()) / size) + _LEAST_NOISE
    warped = np.arcsinh(residuals / unit)
    # Linear binning. With whole bins, where a sharp edge falls would pass for a parent's effect.
    places = ((warped + _REACH) * (_BINS / (2 * _REACH)) - 0.5).clip(0, _BINS - 1.001)
    bins = places.astype(np.intp)
    fractions = places - bins
    carried = np.bincount(bins, fractions, _BINS)
    counts = np.bincount(bins, minlength=_BINS) - carried
    counts[1:] += carried[:-1]
    kernels, diagonal, floor, log_widths = _smoothers()
    others = (kernels @ counts).reshape(len(diagonal), _BINS) - diagonal
    logs = np.log(np.maximum(others, 0) + floor) - log_widths - log(unit * size)
    totals = logs @ counts
    if totals[width := totals.argmax()] - _SHAPE_COST > normal.sum():
        below, above = logs[width].take(bins), logs[width].take(bins + 1)
        return below + fractions * (above - below), _SHAPE_COST
    return normal, 0.0


@cache
def _smoothers() -> tuple[Floats, Floats, Floats, Floats]:
    """Kernels between bins, what a row adds to its bin, one row's worth of prior, and widths."""
    borders = np.linspace(-_REACH, _REACH, _BINS + 1)
    centres = (borders[1:] + borders[:-1]) / 2
    kernels = np.diff(ndtr((borders[:, None] - centres) / _BANDWIDTHS[:, None, None]), axis=1)
    diagonal = kernels.diagonal(axis1=1, axis2=2)
    return (
        kernels.reshape(-1, _BINS),
        diagonal,
        np.diff(ndtr(borders / 1.5)),
        np.log(np.diff(np.sinh(borders))),
    )
