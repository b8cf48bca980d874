"""One shrunk effect for each level of the parents that have very many."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.gam.ridge import START_VARIANCE

_ALL = slice(None)
_MOST_ITERATIONS = 200  # of conjugate gradients; one parent needs one, and crossed ones about ten
_TOLERANCE = 1e-20  # on the squared residual, so that near-collinear features stay accurate


@dataclass(frozen=True, eq=False)
class RandomEffects:
    """A block of Henderson's mixed-model equations, which a fit eliminates before the rest."""

    levels: Ints
    """(parent, row), numbered through all parents."""
    owner: Ints
    """For each level, its parent's place among these."""
    variances: Floats
    """For each parent, in units of the noise."""
    weight: Floats
    effects: Floats

    @classmethod
    def of(cls, cells: Sequence[Ints], sizes: Sequence[int]) -> "RandomEffects":
        return cls(
            np.array(cells) + np.cumsum([0, *sizes[:-1]])[:, None],
            np.repeat(np.arange(len(sizes)), sizes),
            np.full(len(sizes), START_VARIANCE),
            np.ones(len(cells[0])),
            np.zeros(sum(sizes)),
        )

    @cached_property
    def masses(self) -> Floats:
        return self.sums(self.weight)

    @cached_property
    def precisions(self) -> Floats:
        return self.masses + 1 / self.variances[self.owner]

    @cached_property
    def _overlaps(self) -> Any:
        """Sparse: the weight that two levels share. Nested parents leave few entries."""
        from scipy import sparse

        count, size = len(self.levels), len(self.owner)
        pairs = np.repeat(self.levels, count, axis=0).ravel(), np.tile(self.levels.ravel(), count)
        return sparse.csr_array((np.tile(self.weight, count**2), pairs), (size, size))

    @property
    def dof(self) -> Floats:
        """For each parent."""
        return np.bincount(self.owner, self.masses / self.precisions).astype(float)

    def sums(self, rows: Floats, among: slice = _ALL) -> Floats:
        """From a value, or several, for each row to their sums for each level."""
        columns, size = np.atleast_2d(rows.T), len(self.owner)
        if size == 1:
            return np.asarray(rows.sum(axis=0, keepdims=True))
        sums = [
            sum(np.bincount(at, column, size) for at in self.levels[:, among]) for column in columns
        ]
        return np.reshape(np.array(sums, dtype=float).T, (size, *rows.shape[1:]))

    def at_rows(self, levels: Floats, among: slice = _ALL) -> Floats:
        parts = (levels.T.take(at, axis=-1) for at in self.levels[:, among])
        return np.asarray(reduce(np.add, parts)).T

    def solve(self, sums: Floats) -> Floats:
        """The effects that explain each column of these sums, by conjugate gradients."""
        diagonal, prior = self.precisions[:, None], 1 / self.variances[self.owner, None]
        if len(self.variances) == 1:
            return sums / diagonal
        solution, left = np.zeros_like(sums), sums.copy()
        direction = left / diagonal
        start = size = (left * direction).sum(axis=0)
        for _ in range(_MOST_ITERATIONS):
            image = self._overlaps @ direction + prior * direction
            step = size / ((direction * image).sum(axis=0) + 1e-300)
            solution += step * direction
            left -= step * image
            size, previous = (left**2 / diagonal).sum(axis=0), size
            if (size <= _TOLERANCE * start).all():
                break
            direction = left / diagonal + size / (previous + 1e-300) * direction
        return solution

    def tuned(self, noise: float, largest: float) -> "RandomEffects":
        """After one of MacKay's updates of the variances."""
        energy = np.bincount(self.owner, self.effects**2) / noise
        return replace(self, variances=(energy / (self.dof + 1e-300)).clip(1e-6, largest))
