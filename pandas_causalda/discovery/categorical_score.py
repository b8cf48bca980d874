"""A label's marginal likelihood: Dirichlet if its parents are labels too, else logistic."""

from collections.abc import Sequence

import numpy as np
from scipy.special import gammaln

from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.discovery.terms import (
    GROUP_COST,
    Fit,
    Terms,
    choose,
    mean_terms,
    ridged,
    solve,
    solve_with_log_root,
)
from pandas_causalda.discovery.variables import Variable

_EVEN = (0.03, 0.1, 0.3, 1.0, 3.0)
_USUAL = (1.0, 3.0, 10.0)
"""Prior counts for each level of a cell: even, or in proportion to the level's usual share."""
_MOST_CLASSES = 4
"""Rarer levels are pooled, and told apart by a further model on their own rows."""
_MOST_MODELS = 4
_SLOPE_PRECISION = 0.5
_MOST_SLOPES = 60
"""Newton's method costs the square of their number."""


class DirichletScore:
    """Dirichlet evidence for one child, averaged over how far cells may differ from each other."""

    def __init__(self, codes: Ints, levels: int) -> None:
        self._codes, self._levels = codes, levels
        steps = np.arange(len(codes) + 1.0)[:, None]
        counts = np.bincount(codes)
        self._priors = np.vstack(
            [np.outer(_EVEN, np.ones(levels)), np.outer(_USUAL, levels * counts / len(codes))]
        )
        self._offsets = np.cumsum([0, *(counts[:-1] + 1)])
        totals = self._priors.sum(axis=1)
        self._of_count = np.concatenate(
            [
                gammaln(steps[: c + 1] + a) - gammaln(a)
                for c, a in zip(counts, self._priors.T, strict=True)
            ]
        )
        self._of_total = gammaln(steps + totals) - gammaln(totals)

    def _counted(self, parents: Sequence[Variable]) -> tuple[Ints, Ints, Floats]:
        cells, count = self._codes, self._levels
        for parent in parents:
            assert parent.codes is not None
            cells = parent.codes * count + cells
            count *= parent.levels
            if count > 8 * len(cells):
                seen, cell = np.unique(cells // self._levels, return_inverse=True)
                cells, count = cell * self._levels + self._codes, len(seen) * self._levels
        counts = np.bincount(cells, minlength=count).reshape(-1, self._levels)
        evidence = self._of_count.take((counts + self._offsets).ravel(), axis=0).sum(axis=0)
        evidence -= self._of_total.take(counts.sum(axis=1), axis=0).sum(axis=0)
        return cells, counts, evidence

    def score(self, parents: Sequence[Variable]) -> float:
        return float(np.logaddexp.reduce(self._counted(parents)[2]))

    def fit(self, parents: Sequence[Variable]) -> Fit:
        cells, counts, evidence = self._counted(parents)
        smoothed = counts + self._priors[evidence.argmax()]
        logs = np.log(smoothed / smoothed.sum(axis=1, keepdims=True))
        return Fit(float(np.logaddexp.reduce(evidence)), logs.take(cells))


def fit_logistic(codes: Ints, levels: int, parents: Sequence[Variable]) -> Fit:
    terms = mean_terms(parents, len(codes))
    score, by_row = 0.0, np.zeros(len(codes))
    for first in range(0, levels - 1, _MOST_CLASSES - 1):
        rows = codes >= first
        classes = np.minimum(codes[rows] - first, _MOST_CLASSES - 1)
        used = terms if first < _MOST_MODELS * (_MOST_CLASSES - 1) else mean_terms([], len(codes))
        fit = _multinomial(classes, used.on(rows if first else None))
        score += fit.score
        by_row[rows] += fit.by_row
    return Fit(score, by_row)


def _multinomial(classes: Ints, terms: Terms) -> Fit:
    """Lines first. Their residuals say which curves and products are worth a second fit."""
    flags = (classes == np.arange(1, classes.max() + 1)[:, None]).astype(float)
    precisions = np.full(terms.free, _SLOPE_PRECISION)
    precisions[0] = 0.1
    slopes = np.zeros((len(flags), terms.free))
    slopes[:, 0] = np.log(flags.sum(axis=1) / (classes == 0).sum())
    straight, slopes, probabilities = _newton(flags, terms.rows[: terms.free], precisions, slopes)
    if not len(terms.sizes):
        return straight
    weights = (probabilities * (1 - probabilities)).mean(axis=0) + 1e-4
    roots = np.sqrt(weights / weights.mean())
    weighted, errors = terms._replace(rows=terms.rows * roots), (flags - probabilities) / roots
    gram = weighted.rows @ weighted.rows.T
    kept, penalties, cost = choose(weighted, errors, gram)
    if len(kept) == terms.free:
        return straight
    if len(kept) * len(flags) <= _MOST_SLOPES:
        rows, cost = terms.rows[kept], GROUP_COST
        further = np.maximum(penalties[terms.free :] * weights.mean(), 0.2)
    else:
        system = ridged(gram[kept[:, None], kept], penalties)
        step = solve(system, weighted.rows[kept] @ errors.T)
        rows = _condensed(terms, kept, step)
        further = np.full(len(rows) - terms.free, _SLOPE_PRECISION)
    slopes = np.pad(slopes, ((0, 0), (0, len(further))))
    bent = _newton(flags, rows, np.r_[precisions, further], slopes)[0]
    return max(straight, Fit(bent.score - cost, bent.by_row), key=lambda fit: fit.score)


def _condensed(terms: Terms, kept: Ints, step: Floats) -> Floats:
    """The lines, and each kept group as the one or two terms that do most in a first step."""
    groups = np.searchsorted(terms.starts + terms.free, kept, side="right")
    parts = [terms.rows[: terms.free]]
    for group in np.unique(groups[terms.free :]):
        directions = np.linalg.svd(step[groups == group], full_matrices=False)[0]
        parts.append(directions[:, :2].T @ terms.rows[kept[groups == group]])
    return np.concatenate(parts)


def _newton(
    flags: Floats, rows: Floats, precisions: Floats, slopes: Floats
) -> tuple[Fit, Floats, Floats]:
    """Laplace's approximation of the evidence, with the slopes and probabilities at the peak."""
    count, width = slopes.shape
    prior = np.tile(precisions, count)

    def at(slopes: Floats) -> tuple[float, Floats, Floats]:
        odds = (slopes @ rows).clip(-40, 40)
        probabilities = np.exp(odds)
        total = 1 + probabilities.sum(axis=0)
        by_row = (flags * odds).sum(axis=0) - np.log(total)
        return by_row.sum() - prior @ slopes.ravel() ** 2 / 2, by_row, probabilities / total

    height, by_row, probabilities = at(slopes)
    for _ in range(20):
        weighted = (probabilities[:, None] * rows).reshape(count * width, -1)
        curvature = np.diag(prior) - weighted @ weighted.T
        for start in range(0, count * width, width):
            block = slice(start, start + width)
            curvature[block, block] += weighted[block] @ rows.T
        gradient = ((flags - probabilities) @ rows.T).ravel() - prior * slopes.ravel()
        step, log_root = solve_with_log_root(curvature, gradient)
        if step @ gradient < 0.1:
            break
        while (trial := at(slopes + step.reshape(count, width)))[0] < height - 1e-6:
            step /= 2
        slopes = slopes + step.reshape(count, width)
        height, by_row, probabilities = trial
    return Fit(float(height - log_root + np.log(prior).sum() / 2), by_row), slopes, probabilities
