"""Classes given a few labels: each combination's frequencies, shrunk towards the main effects."""

from dataclasses import dataclass
from functools import reduce
from math import prod
from typing import Any

import numpy as np

from pandas_causalda.base.records import Signature, finite
from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.data.bins import allowed_by_counts
from pandas_causalda.data.encoding import tally
from pandas_causalda.data.parents import Parents
from pandas_causalda.data.resampling import relative_weights
from pandas_causalda.mechanisms.categorical.classes import Classes
from pandas_causalda.mechanisms.trial import Trial

MOST_ENTRIES = 20_000  # beyond this, most cells are empty
_PRIOR_ROWS = np.geomspace(0.05, 500, 11)  # the shrinkages to try, from none to total
_PSEUDO_COUNT = 0.5  # Jeffreys' prior
_SWEEPS = 5  # proportional fitting is close enough by then, for a prior


@dataclass(frozen=True, eq=False)
class SmoothedTable(Classes, stored_as="smoothed_table"):
    sizes: tuple[int, ...]
    table: Floats
    description = "smoothed probability table"

    def cumulative(self, parents: Parents) -> Floats:
        return self.table.take(_cells(parents, self.sizes), axis=1, mode="clip")

    def is_valid(self, signature: Signature) -> Any:
        return (
            super().is_valid(signature)
            and self.sizes == tuple(levels + 1 for levels in signature.inputs)
            and finite(self.table, len(self.outcomes) - 1, prod(self.sizes))
        )


def fits_in_table(parents: Parents, n_outcomes: int) -> bool:
    labels = all(column.n_levels for column in parents.columns)
    return labels and prod(_sizes(parents)) * n_outcomes <= MOST_ENTRIES


def fit_smoothed_table(parents: Parents, values: Floats) -> Trial[SmoothedTable]:
    outcomes, classes, _ = tally(values)
    sizes = _sizes(parents)
    cells = _cells(parents, sizes)
    shape, entries = (len(outcomes), *sizes), classes * prod(sizes) + cells
    seen = np.bincount(entries, minlength=prod(shape)).reshape(shape)
    allowed = _allowed(seen)
    counts, prior, dof = _tabulated(seen, allowed)
    totals = counts.sum(axis=0)

    # Leaving one row out is a matter of subtracting one.
    outcome, cell = np.nonzero(counts)
    held_out = (counts[outcome, cell] - 1 + np.outer(_PRIOR_ROWS, prior[outcome, cell])) / (
        totals[cell] - 1 + _PRIOR_ROWS[:, None]
    )
    scores = np.log(held_out) @ counts[outcome, cell]
    # In doubt, shrink less: interventions visit rare cells, where shrinking biases most.
    belief = np.exp(scores - scores.max()) / np.sqrt(_PRIOR_ROWS)
    prior_rows = float(np.exp(belief @ np.log(_PRIOR_ROWS) / belief.sum()))
    blended = counts + prior_rows * prior
    table = blended
    if parents.weights is not None:
        weights = relative_weights(len(values), parents.weights)
        weighted = np.bincount(entries, weights, seen.size).reshape(shape)
        counts, prior, _ = _tabulated(weighted, allowed)
        table = counts + prior_rows * prior
    fitted = SmoothedTable(outcomes, sizes, np.cumsum(table / table.sum(axis=0), axis=0)[:-1])

    others = (totals - 1 + prior_rows).take(cells)
    optimism = np.exp(dof * prior_rows * (1 / others).sum() / len(values) ** 2)
    probabilities = (blended.take(entries) - 1) / others / optimism
    return Trial(fitted, probabilities, ((outcomes @ blended)[cells] - values) / others, values)


def _allowed(counts: Ints) -> list[Floats]:
    """For each parent that rules out some classes, a factor for the table of these counts."""
    others = (_other_axes(index, counts.ndim - 1) for index in range(counts.ndim - 1))
    margins = [counts.sum(axis=axes, keepdims=True) for axes in others]
    found = ((allowed_by_counts(m.reshape(len(m), -1)), m.shape) for m in margins)
    return [allowed.reshape(shape) for allowed, shape in found if allowed is not None]


def _tabulated(counts: Any, allowed: list[Floats]) -> tuple[Any, Floats, float]:
    """By class and cell, the counts and the main effects' probabilities; and the latter's dof."""
    prior, dof = _main_effects(counts)
    prior = reduce(np.multiply, allowed, prior).reshape(len(counts), -1)
    return counts.reshape(len(counts), -1), prior / prior.sum(axis=0), dof


def _sizes(parents: Parents) -> tuple[int, ...]:
    """Each parent's levels, and one more for a missing value."""
    return tuple(column.n_levels + 1 for column in parents.columns)


def _cells(parents: Parents, sizes: tuple[int, ...]) -> Ints:
    cells = np.zeros(parents.n_rows)
    for codes, size in zip(parents.values, sizes, strict=True):
        cells *= size
        cells += np.fmin(codes, size - 1)
    return cells.astype(np.intp)


def _other_axes(index: int, n_parents: int) -> tuple[int, ...]:
    return tuple(axis + 1 for axis in range(n_parents) if axis != index)


def _main_effects(counts: Ints) -> tuple[Floats, float]:
    """A log-linear model's probabilities, by proportional fitting; and its degrees of freedom."""
    n_parents = counts.ndim - 1
    totals = counts.sum(axis=0)
    shares = counts.sum(axis=tuple(range(1, counts.ndim)), keepdims=True) / totals.sum()
    probabilities = np.broadcast_to(shares, counts.shape).copy()
    if n_parents < 2:  # the only main effect is the table itself
        return probabilities, len(counts) - 1
    others = [_other_axes(index, n_parents) for index in range(n_parents)]
    margins = [counts.sum(axis=axes, keepdims=True) for axes in others]
    factors = [np.full(margin.shape, _PSEUDO_COUNT) for margin in margins]
    targets, total = [margin + _PSEUDO_COUNT for margin in margins], np.add.reduce
    for _ in range(_SWEEPS):
        for axes, target, factor in zip(others, targets, factors, strict=True):
            expected = total(probabilities * totals, axes, keepdims=True)
            change = target / (expected + factor)
            factor *= change
            probabilities *= change
            probabilities /= total(probabilities)
    dof = sum(np.count_nonzero(margin) - np.count_nonzero(margin.sum(0)) for margin in margins)
    return probabilities, float(dof)
