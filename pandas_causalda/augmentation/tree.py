"""The tree of donors: a level for each node, and a weighted branch for each row so far."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pandas_causalda.base.progress import progress, pulse
from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.data.columns import Column
from pandas_causalda.data.encoding import row_groups
from pandas_causalda.data.parents import Parents
from pandas_causalda.data.resampling import subsample
from pandas_causalda.mechanisms.nonparametric.kernel import FAINTEST, Kernel, stacked


class Level(NamedTuple):
    """A node. Its kernel gives codes, which are positions in `distinct`."""

    column: Column
    distinct: Floats
    pillow: tuple[int, ...]
    kernel: Kernel


class Branches(NamedTuple):
    codes: Ints
    """Per level so far, and per branch."""
    weights: Floats
    paths: Floats
    """How many paths of equal weight a branch stands for. A floor applies to each of them."""

    def take(self, chosen: Ints) -> "Branches":
        return Branches(self.codes[:, chosen], self.weights[chosen], self.paths[chosen])

    def merged(self) -> "Branches":
        firsts, twins = row_groups(self.codes, len(self.weights))
        return self.take(firsts)._replace(weights=np.bincount(twins, self.weights).astype(float))


class Tree(NamedTuple):
    levels: Sequence[Level]
    floor: float
    strict: bool
    """Whether a branch ends where no donor matches it exactly."""

    def grow(self, most: float) -> Branches | None:
        """Every branch that stays above the floor, or None once they number more than ``most``."""
        branches: Branches | None = _trunk()
        with progress("Recombining", len(self.levels), "node") as advance:
            for level in self.levels:
                if branches is not None:
                    branches = self._extend(branches, level, most)
                advance(1)
        return branches

    def forecast(self) -> tuple[float, float]:
        """About how many branches the widest level has, and how many weights `grow` computes.

        It follows a few branches picked at random (Knuth 1975).
        """
        rng = np.random.default_rng(0)
        branches, size, widest, work = _trunk(), 1.0, 1.0, 0.0
        for level in self.levels:
            cells = np.diff(level.kernel.starts)
            few = min(max(200_000 // cells.max(), 8), 500, len(branches.weights))
            if not few or size > 1e100:
                break
            some = branches.take(subsample(len(branches.weights), few, rng))
            branches = _joined(some, list(self._children(some, level)))
            work += size * np.average(cells, weights=cells)
            size *= len(branches.weights) / few
            widest = max(widest, size)
        return widest, work

    def draw(self, size: int) -> Branches:
        """Equally weighted branches, whose noise is spread evenly at every level."""
        rng = np.random.default_rng(0)
        codes = np.empty((len(self.levels), size), dtype=np.intp)
        with progress("Recombining", len(self.levels), "node") as advance:
            for index, level in enumerate(self.levels):
                noise = (rng.permutation(size) + 0.5) / size
                codes[index] = level.kernel.evaluate(self._pillow(codes, level), noise)
                advance(1)
        return Branches(codes, np.full(size, 1 / size), np.ones(size))

    def _extend(self, branches: Branches, level: Level, most: float) -> Branches | None:
        parts, size = [], 0
        for part in self._children(branches, level):
            parts.append(part)
            if (size := size + len(part[0])) > most:
                return None
            pulse()
        return _joined(branches, parts)

    def _children(self, branches: Branches, level: Level) -> Iterator[tuple[Ints, Branches]]:
        """Blocks of new branches with the new level's codes alone, and the branches they leave."""
        kernel, points = level.kernel, stacked(self._pillow(branches.codes, level))
        for block in kernel.blocks(points, strict=self.strict):
            counts, codes = kernel.counts[block.donors], kernel.values[block.donors].astype(np.intp)
            weights = block.closeness()
            weights *= counts * (weights > FAINTEST)
            weights *= (branches.weights[block.rows] / weights.sum(axis=1))[:, None]
            if self.floor:
                # Rounding must not decide on a branch that lies exactly on the floor.
                least = np.outer(branches.paths[block.rows], counts * (self.floor * (1 - 1e-12)))
                lines, places = np.nonzero(weights >= least)
                paths = branches.paths[block.rows[lines]] * counts[places]
            else:  # nothing is dropped, so donors with one value can share a branch
                codes, starts = np.unique(codes, return_index=True)
                weights = np.add.reduceat(weights, starts, axis=1)
                lines, places = np.nonzero(weights)
                paths = np.ones(len(lines))
            yield block.rows[lines], Branches(codes[places], weights[lines, places], paths)

    def _pillow(self, codes: Ints, level: Level) -> Parents:
        columns = tuple(self.levels[index].column for index in level.pillow)
        values = tuple(self.levels[index].distinct[codes[index]] for index in level.pillow)
        return Parents(columns, values, codes.shape[1])


def _trunk() -> Branches:
    return Branches(np.empty((0, 1), dtype=np.intp), np.ones(1), np.ones(1))


def _joined(branches: Branches, parts: list[tuple[Ints, Branches]]) -> Branches:
    none = np.empty(0, dtype=np.intp)
    flat = [(none, none, np.empty(0), np.empty(0)), *((stems, *new) for stems, new in parts)]
    stems, codes, weights, paths = map(np.concatenate, zip(*flat, strict=True))
    return Branches(np.vstack([branches.codes[:, stems], codes]), weights, paths)
