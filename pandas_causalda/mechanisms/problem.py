"""One column to learn from its parents, as the default's candidates see it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from pandas_causalda.base.types import Floats, Ints, Mask
from pandas_causalda.data.columns import Column
from pandas_causalda.data.encoding import tally
from pandas_causalda.data.parents import Parents
from pandas_causalda.data.resampling import subsample
from pandas_causalda.gam import WIDE_LEVELS, Design, Shape, Signs
from pandas_causalda.mechanisms.base import FittedMechanism
from pandas_causalda.mechanisms.trial import Trial

MOST_CLASSES = 64  # each class costs a regression
MOST_ROWS = 200_000
"""Mechanisms learn from a fixed random subset of longer tables."""
_MOST_SMOOTHED_ROWS = 40_000  # more rows no longer move a curve visibly
_WORK = 200_000_000
"""With many parents the subset shrinks, down to `_FEWEST_ROWS`, to bound rows × features²."""
_ROWS_PER_LEVEL = 800  # as each of 48 levels has in the most smoothed rows
_ROWS_PER_BIN = 100  # for a number read as many levels, whose curve does most of the work
_FEWEST_ROWS = 5000  # thinning further would cost accuracy


@dataclass(frozen=True, eq=False)
class Problem:
    parents: Parents
    values: Floats
    column: Column
    shape: Shape = "pairs"
    """The richest terms that a regression may use."""
    signs: Signs = field(default_factory=dict)

    @cached_property
    def design(self) -> Design:
        """Built once for all candidates."""
        return Design(self.parents, self.shape, self.signs)

    @cached_property
    def n_outcomes(self) -> int:
        return len(tally(self.values)[0])

    @cached_property
    def masses(self) -> Floats:
        """The point masses that get a probability of their own."""
        masses, values = self.column.support.masses, self.values
        if not len(masses) or self.shape == "linear":
            return masses[:0]
        masses = masses[np.isin(masses, values)]
        # Only a mass at one end can lose its rows in one direction.
        return masses[np.isin(masses, (values.min(), values.max()))][:1] if self.signs else masses

    @cached_property
    def in_body(self) -> Mask:
        """The rows that are at none of the `masses`."""
        return np.asarray((self.values != self.masses[:, None]).all(axis=0))

    @property
    def is_unordered(self) -> bool:
        return self.column.support.few_valued and self.column.kind in ("categorical", "binary")

    @property
    def has_many_classes(self) -> bool:
        return self.column.support.few_valued and self.n_outcomes > MOST_CLASSES

    def take(self, rows: Ints | Mask) -> "Problem":
        return replace(self, parents=self.parents.take(rows), values=self.values[rows])

    def affordable(self) -> "Problem":
        """As many rows as its regressions can afford, among them some for every level."""
        if self.has_many_classes:  # a table reads them all quickly
            return self
        sizes = [column.n_levels or 16 for column in self.parents.columns]
        size = min(max(_WORK // sum(sizes) ** 2, _FEWEST_ROWS), _MOST_SMOOTHED_ROWS)
        # Each level of a wide parent needs its own rows, and each split of classes thins its own.
        for index, count in enumerate(sizes):
            each = _ROWS_PER_LEVEL if self.parents.source(index) == index else _ROWS_PER_BIN
            size = max(size, each * count * (count > WIDE_LEVELS))
        size = MOST_ROWS if self.is_unordered else min(size, MOST_ROWS)
        if len(self.values) <= 1.25 * size:
            return self
        levels = [(codes, 10) for column, codes in self.parents if column.n_levels]
        outcomes = [(self.values, 1)] * (self.n_outcomes <= MOST_CLASSES)
        return self.take(subsample(len(self.values), size, at_least=levels + outcomes))


Candidate = Callable[[Problem], Trial[FittedMechanism] | None]
"""Fits one kind of mechanism, or returns None for a problem that it does not suit."""
