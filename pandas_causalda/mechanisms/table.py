"""A plain conditional probability table, which stores only the combinations that occur."""

from dataclasses import dataclass

import numpy as np

from pandas_causalda._types import Floats, Ints
from pandas_causalda.mechanisms.classes import Bins, bins_for
from pandas_causalda.mechanisms.protocol import Parents
from pandas_causalda.mechanisms.trial import Trial, held_out_shares

_PRIOR_ROWS = (0.1, 1.0, 10.0)


@dataclass(frozen=True, eq=False)
class Stage:
    """Divides the cells so far by one more parent."""

    parent: int
    bins: Bins
    keys: Ints
    """Sorted ``cell * bins.size + bin`` for the combinations that occur."""
    first_cell: int


@dataclass(frozen=True, eq=False)
class Table:
    """Draws the value of a row with the same parents, or with as many of them as any row has."""

    outcomes: Floats
    stages: tuple[Stage, ...]
    donors: Ints
    """Sorted ``cell * len(outcomes) + outcome``, for every row in every stage."""
    starts: Ints
    description = "probability table"

    def evaluate(self, parents: Parents, noise: Floats) -> Floats:
        cells = self._cells(parents)
        start, stop = self.starts[cells], self.starts[cells + 1]
        donor = np.minimum(start + (noise * (stop - start)).astype(np.intp), stop - 1)
        return self.outcomes[self.donors[donor] % len(self.outcomes)]

    def recover(self, parents: Parents, values: Floats) -> Floats:
        cells = self._cells(parents)
        start, stop = self.starts[cells], self.starts[cells + 1]
        key = cells * len(self.outcomes) + np.searchsorted(self.outcomes, values, "right")
        return (np.searchsorted(self.donors, key) - start) / (stop - start)

    def _cells(self, parents: Parents) -> Ints:
        cells = np.zeros(parents.n_rows, dtype=np.intp)
        for stage in self.stages:
            keys = cells * stage.bins.size + stage.bins(parents.values[stage.parent])
            found = np.searchsorted(stage.keys, keys)
            known = stage.keys.take(found, mode="clip") == keys
            cells = np.where(known, stage.first_cell + found, cells)
        return cells


def fit_table(parents: Parents, values: Floats, *, every_parent: bool) -> Trial[Table]:
    """Take the most telling parent first; unless ``every_parent``, stop when none tells more."""
    outcomes, classes = np.unique(values, return_inverse=True)
    most = max(2, round(len(values) ** (1 / (2 + len(parents.columns)))))
    binners = {index: bins_for(*parent, most) for index, parent in enumerate(parents)}
    binned = {index: bins(parents.values[index]) for index, bins in binners.items()}
    cells = np.zeros(len(values), dtype=np.intp)
    chances, means = held_out_shares(values), np.full(len(values), values.mean())
    stages, donors = [], [np.sort(classes)]
    while binned:
        options = {}
        for index, bins in binned.items():
            keys, finer = np.unique(cells * binners[index].size + bins, return_inverse=True)
            options[index] = keys, finer, _held_out(finer, classes, chances)
        index = max(options, key=lambda option: np.log(options[option][2]).sum())
        keys, finer, better = options[index]
        if not every_parent and np.log(better / chances).sum() < 5:
            break
        others = np.bincount(finer)[finer] - 1
        totals = np.bincount(finer, values)[finer] - values
        chances, means = better, np.where(others, totals / np.maximum(others, 1), means)
        stages.append(Stage(index, binners[index], keys, int(cells.max()) + 1))
        cells = finer + stages[-1].first_cell
        donors.append(np.sort(cells * len(outcomes) + classes))
        del binned[index]
    pooled = np.concatenate(donors)
    starts = np.searchsorted(pooled, np.arange(cells.max() + 2) * len(outcomes))
    return Trial(Table(outcomes, tuple(stages), pooled, starts), chances, means, values)


def _held_out(cells: Ints, classes: Ints, coarser: Floats) -> Floats:
    """Each row's chance among the other rows of its cell, leaning on the coarser table."""
    keys = cells * (classes.max() + 1) + classes
    _, pairs, alike = np.unique(keys, return_inverse=True, return_counts=True)
    others = np.bincount(cells)[cells] - 1
    options = [(alike[pairs] - 1 + rows * coarser) / (others + rows) for rows in _PRIOR_ROWS]
    return np.asarray(max(options, key=lambda chances: np.log(chances).sum()))
