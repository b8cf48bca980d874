"""Kernel bandwidths: Silverman's rule, times a factor chosen by leave-one-out validation."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.data.columns import Column
from pandas_causalda.data.columns.numbers import NumberColumn
from pandas_causalda.data.columns.support import FEW_VALUES
from pandas_causalda.data.parents import Parents
from pandas_causalda.mechanisms.base import FittedMechanism
from pandas_causalda.mechanisms.nonparametric.kernel import Block, Kernel
from pandas_causalda.mechanisms.trial import SelfScoring, Trial, covered, held_out_shares

_SQUARINGS = np.array([0, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2])
_FACTORS = 4 * 0.5 ** (_SQUARINGS.cumsum() / 2)
"""From 4 to 1/32, for a column that its parents nearly determine. Squaring a Gaussian kernel
narrows it by the root of 2, so one exponential serves all."""
_LEAST_ROOT = 1e-150  # arithmetic is slow where its square would underflow
_VALIDATION_ROWS = 300
_THRESHOLDS = 16
"""With `_VALIDATION_ROWS`, it bounds the work for each factor."""


@dataclass(frozen=True)
class KernelDonors(SelfScoring):
    """The mechanism named "kernel"."""

    obeys_constraints = True

    def trial(self, parents: Parents, values: Floats, column: Column) -> Trial[FittedMechanism]:
        fitted = kernel = fit_kernel(parents, values, column)
        if parents.weights is not None:  # leaving a row out takes all its weight
            kernel = Kernel.of(replace(parents, weights=None), values, fitted.widths, thin=True)
        held_out = _validation_rows(kernel, 4 * _VALIDATION_ROWS)
        observed = kernel.values[held_out]
        edges = column.support.window(observed)
        # A row that is alone in its cell has only the column's own distribution to go by.
        below, above = (np.searchsorted(np.sort(values), e, "right") / len(values) for e in edges)
        means = np.full(len(observed), values.mean())
        for block, others in _left_out(kernel, held_out):
            weights, of_donors = _shares(block, others), kernel.values[block.donors]
            means[block.rows] = weights @ of_donors
            for shares, edge in zip((below, above), edges, strict=True):
                shares[block.rows] = (weights * (of_donors <= edge[block.rows, None])).sum(axis=1)
        probabilities = np.maximum(above - below, 0.05 * held_out_shares(observed))
        inside = covered(below, above)[: 0 if column.n_levels else None]
        return Trial(fitted, probabilities, means, observed, inside)


def fit_kernel(
    parents: Parents,
    values: Floats,
    column: Column,
    bandwidth: float | None = None,
    *,
    thin: bool = True,
) -> Kernel:
    """Without a ``bandwidth``, the data choose it, and many-valued integers and times blend too."""
    widths = np.zeros(len(parents.columns))
    for index, (parent, inputs) in enumerate(parents):
        if _is_float(parent) or (not bandwidth and _has_many(parent, inputs)):
            widths[index] = _silverman(inputs)
    if bandwidth or not widths.any():
        return Kernel.of(parents, values, widths * (bandwidth or 1), thin=thin)
    unweighted = Kernel.of(replace(parents, weights=None), values, widths, thin=True)
    widths = widths * _best_factor(unweighted, column)
    if thin and parents.weights is None:
        return replace(unweighted, widths=widths)
    return Kernel.of(parents, values, widths, thin=thin)


def _is_float(column: Column) -> bool:
    if not isinstance(column, NumberColumn):
        return False
    return column.storage.kind == "f" or column.kind == "continuous"


def _has_many(column: Column, values: Floats) -> bool:
    """Matching such values exactly would only copy the row that they came from."""
    return not column.n_levels and len(np.unique(values)) > FEW_VALUES


def _silverman(values: Floats) -> float:
    known = values[~np.isnan(values)]
    if not len(known) or known.min() == known.max():
        return 0.0
    lower, upper = np.quantile(known, [0.25, 0.75])
    spread = min(known.std(ddof=1), (upper - lower) / 1.349 or np.inf)
    return float((4 / 3 / len(known)) ** 0.2 * spread)


def _best_factor(kernel: Kernel, column: Column) -> float:
    """By Brier score at quantiles or common levels of the value, which is robust to outliers."""
    if column.n_levels:
        levels, counts = np.unique(kernel.values, return_counts=True)
        indicators = (
            kernel.values[:, None] == levels[np.argsort(-counts, kind="stable")[:_THRESHOLDS]]
        )
    else:
        cuts = np.quantile(kernel.values, (np.arange(_THRESHOLDS) + 0.5) / _THRESHOLDS)
        indicators = kernel.values[:, None] <= cuts
    indicators = indicators.astype(float)
    held_out = _validation_rows(kernel, _VALIDATION_ROWS)
    losses = np.zeros(len(_FACTORS))
    for block, others in _left_out(kernel, held_out):
        rows, of_donors = held_out[block.rows], indicators[block.donors]
        closeness = block.closeness(_FACTORS[0])
        for index, squarings in enumerate(_SQUARINGS):
            for _ in range(squarings):
                np.square(np.maximum(closeness, _LEAST_ROOT, out=closeness), out=closeness)
            weights = closeness * others
            shares = weights @ of_donors / weights.sum(axis=1, keepdims=True)
            losses[index] += np.square(shares - indicators[rows]).sum()
    return float(_FACTORS[np.argmin(losses + 1e-9 * np.abs(np.log(_FACTORS)))])


def _validation_rows(kernel: Kernel, most: int) -> Ints:
    """An even spread of donors, in which each counts as often as it occurs."""
    ends = kernel.counts.cumsum()
    return np.searchsorted(ends, np.linspace(0.5, ends[-1] - 0.5, min(int(ends[-1]), most)))


def _left_out(kernel: Kernel, held_out: Ints) -> Iterator[tuple[Block, Floats]]:
    """These donors as rows, with how often each other donor occurs beside them."""
    for block in kernel.blocks(kernel.points[:, held_out]):
        others = kernel.counts[block.donors] - (held_out[block.rows, None] == block.donors)
        if others.any():
            block.distances[others == 0] = np.inf
            yield block, others


def _shares(block: Block, counts: Floats) -> Floats:
    weights = block.closeness() * counts
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
