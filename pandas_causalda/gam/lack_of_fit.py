"""Lack-of-fit tests for the curve in one parent: against steps, groups of values and periods.

What a smooth curve misses of a confounder is credited to the treatment. That hides it from the
residuals, so a reading of a parent is also taken if another parent clearly follows it. One with
many groups also needs residuals that lean the same way (a Hausman test).
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.data.bins import Bins
from pandas_causalda.data.columns import Column
from pandas_causalda.data.columns.cycles import places_in
from pandas_causalda.data.encoding import midpoints
from pandas_causalda.gam.inputs import Binned, Cycle, Input
from pandas_causalda.gam.periods import candidate_phases
from pandas_causalda.gam.ridge import whitening

_SMALLEST_SIDE = 10  # rows on either side of a step
_GLANCES = 200  # evenly spread cuts, the best of which keeps over half of a step's evidence
_CLEAR = 4.5  # in standard errors: the best of many readings passes this by accident in 0.1%
_LEANING = 2.0  # in standard errors, for the one reading that another parent has singled out
_CHEAP = 12  # so few groups cost too little precision to risk leaving them out
_STEP_COST = 20.0  # the chi-squared that the search for a step's place gains from noise alone
_DETERMINED = 0.02
"""A parent of which a reading leaves less is that reading, as with a flag for "over 65". Taking
both would split its effect between them."""


class Finding(NamedTuple):
    gain: float
    """The chi-squared that the input explains, less twice its degrees of freedom (as in AIC)."""
    derived: Input


class LackOfFit:
    """What the terms in one parent leave of the residuals (first) and of the other parents.

    Rows are sorted by that parent, and ``cuts`` are the places where its value changes.
    """

    def __init__(self, values: Floats, cuts: Ints, known: Floats, table: Floats) -> None:
        self._values, self._cuts = values, cuts
        mean = np.full(len(values), 1 / len(values))
        known -= mean @ known
        self._basis = (whitening(known.T @ known) @ known.T).T
        table -= mean @ table + (table.T @ self._basis @ self._basis.T).T
        self._table = table / (np.sqrt(mean @ table**2) + 1e-6)
        self._squares = self._table**2

    def steps(self, parent: int) -> Iterator[Finding]:
        """For each column its best step, by the cumulative sums of what the curve leaves."""
        size, table = len(self._values), self._table
        cuts = self._cuts[(self._cuts >= _SMALLEST_SIDE) & (self._cuts <= size - _SMALLEST_SIDE)]
        if not len(cuts):
            return
        # The more places and columns are searched, the higher the best of them by accident.
        needed = _CLEAR**2 + max(1.5 * np.log(len(cuts) * table.shape[1] / 64), 0)
        if (stride := len(cuts) // _GLANCES) > 1 and self._at(cuts[::stride])[0].max() < needed / 2:
            return
        scores, imitated = self._at(cuts)
        for column in np.flatnonzero(scores.max(axis=0) > needed):
            best = scores[:, column].argmax()
            cut = cuts[best]
            step = (np.arange(size) < cut) - cut / size - self._basis @ imitated[best]
            pair = table[:, [0, column]]
            left = pair - np.outer(step, step @ pair / (step @ step))
            robust = np.abs(step @ pair) / np.sqrt(step**2 @ left**2 + 1e-9)
            if robust[1] > _CLEAR and (not column or left[:, 1].var() > _DETERMINED):
                border = self._values[cut - 1 : cut + 1].mean(keepdims=True)
                gain = scores[best, 0] + scores[best, column] * bool(column) - _STEP_COST
                yield Finding(gain, Binned(parent, Bins(3, border)))

    def _at(self, cuts: Ints) -> tuple[Floats, Floats]:
        """For a step at each cut: its chi-squared in each column, and its part in the basis."""
        starts = np.append(0, cuts)
        imitated, sums = (
            np.add.reduceat(columns.T, starts, axis=1)[:, :-1].cumsum(axis=1).T
            for columns in (self._basis, self._table)
        )
        novelty = cuts * (1 - cuts / len(self._values)) - np.einsum("ij,ij->i", imitated, imitated)
        return sums**2 / novelty.clip(0.5)[:, None], imitated

    def groups(self, parent: int, everyone: Floats) -> Iterator[Finding]:
        """Groups of rows that resemble each other: equal values, or neighbours."""
        values, size = self._values, len(self._values)
        if 2 * len(self._cuts) < size and (gain := self._gain(self._cuts)):
            distinct = np.unique(everyone[~np.isnan(everyone)])
            yield Finding(gain, _binned(parent, midpoints(distinct)))
        narrowest = max(5, size // 400)
        for width in (narrowest, 5 * narrowest):
            if min(size / width, len(self._cuts) / 2) >= 2 * self._basis.shape[1]:
                cuts = np.append(0, values.searchsorted(values[width:-2:width]))
                cuts = cuts[1:][cuts[1:] > cuts[:-1]]
                if gain := self._gain(cuts):
                    yield Finding(gain, _binned(parent, values[cuts - 1] / 2 + values[cuts] / 2))

    def cycles(self, parent: int, column: Column) -> Iterator[Finding]:
        """Groups of rows at the same place in a cycle."""
        values = self._values
        options: list[tuple[Input, Floats]] = []
        for phase in candidate_phases(parent, values, self._table):
            # A clock visits all phases alike; heaps on round numbers do not.
            codes = phase.of(values)
            counts = np.bincount(codes.astype(np.intp))
            usual = counts[counts > 0].mean()
            if counts.max() < 1.5 * usual + 3 * usual**0.5:
                options.append((phase, codes))
        if options and column.kind == "datetime":  # months are too uneven for any one period
            options.append(
                (Cycle(parent, "day of month"), places_in("day of month", column, values))
            )
        for derived, codes in options:
            order = np.argsort(codes, kind="stable")
            if gain := self._gain(np.flatnonzero(np.diff(codes[order])) + 1, order):
                yield Finding(gain, derived)

    def _gain(self, cuts: Ints, order: Ints | slice = slice(None)) -> float:
        """0 unless the rows between these cuts are alike, by U-statistics on their pairs."""
        table, borders = self._table[order], np.concatenate([[0], cuts, [len(self._values)]])
        starts, sizes = borders[:-1], borders[1:] - borders[:-1]
        sums = np.add.reduceat(table, starts)
        squares = np.add.reduceat(self._squares[order], starts)
        variances = 2 * ((sizes - 1) / (sizes + 2)) @ squares**2 + 1e-9
        alike = (sums**2 - squares).sum(axis=0) / np.sqrt(variances)
        # With few groups the statistic is skewed, as a chi-squared is.
        clear = alike > _CLEAR + _CLEAR**2 / np.sqrt(4.5 * len(starts))
        if not clear.any():
            return 0.0
        explained = (1 / sizes) @ sums**2
        clear[1:] &= explained[1:] < (1 - _DETERMINED) * len(table)
        shared = sums[:, 0] @ sums - table[:, 0] @ table
        leaning = np.abs(shared) / np.sqrt(squares[:, 0] @ sums**2 + 1e-9) > _LEANING
        leaning |= len(starts) <= _CHEAP
        if not (clear[0] or (clear & leaning).any()):
            return 0.0
        other = (explained * (clear & leaning))[1:].max(initial=0)
        return float(max(explained[0] + other - 2 * len(starts), 1e-9))


def _binned(parent: int, borders: Floats) -> Binned:
    return Binned(parent, Bins(len(borders) + 2, borders))
