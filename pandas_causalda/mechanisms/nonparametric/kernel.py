"""The kernel of Teshima and Sugiyama (2021): values come from rows whose parents are alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pandas_causalda.base.records import Signature, finite, within
from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.data.encoding import row_groups
from pandas_causalda.data.groups import rows_by_code
from pandas_causalda.data.parents import Parents
from pandas_causalda.data.rows import blocks
from pandas_causalda.mechanisms.base import FittedMechanism

MOST_DONORS = 2000
"""Per cell of exact matches. It bounds the work for each drawn row."""
_BLOCK_SIZE = 2**17
"""Distances held at once, few enough for the processor's cache."""
_FARTHEST = 1e100
"""Its square is still finite."""
_LEAST_LOG = -700.0  # exp is slow where it underflows
FAINTEST = 1e-304
"""Just above the exponential of that. In a sum it is lost to rounding."""


class Block(NamedTuple):
    """Some rows that share their donors, which are sorted by value."""

    rows: Ints
    donors: Ints
    distances: Floats
    """Per row and donor, squared and in widths."""

    def closeness(self, stretch: float = 1.0) -> Floats:
        """The kernel over each row's largest, so that a far row still finds its nearest donor.

        It overwrites the distances, and is below `FAINTEST` where it would be 0.
        """
        logs = self.distances
        logs -= logs.min(axis=1, keepdims=True)
        logs *= -0.5 / stretch**2
        return np.asarray(np.exp(np.maximum(logs, _LEAST_LOG, out=logs), out=logs))


@dataclass(frozen=True, eq=False)
class Kernel(FittedMechanism, stored_as="kernel"):
    """Distinct donors, sorted by their cell of exact matches and then by value."""

    widths: Floats
    """Per parent, the width of its Gaussian, or 0 where it must match exactly."""
    spans: Floats
    """Per parent, the range of its values, or 0 for labels."""
    points: Floats
    """Per parent and donor."""
    values: Floats
    counts: Floats
    starts: Ints
    stand_ins: Ints
    """The donors that serve rows whose cell has none."""
    description = "values of similar rows"

    @classmethod
    def of(cls, parents: Parents, values: Floats, widths: Floats, *, thin: bool) -> "Kernel":
        """With ``thin``, crowded cells keep `MOST_DONORS` rows, evenly spread over the values."""
        points = stacked(parents)
        cells = row_groups(_exact_parts(points, widths), len(values))[1]
        rows = np.lexsort((values, cells))
        if thin and widths.any():
            sizes = np.bincount(cells)
            places = np.arange(len(rows)) - np.repeat(sizes.cumsum() - sizes, sizes) + 0.5
            rates = np.repeat(MOST_DONORS / sizes, sizes)
            rows = rows[np.rint((places - 0.5) * rates) < np.rint((places + 0.5) * rates)]
        firsts, twins = row_groups([values[rows], *points[:, rows]], len(rows))
        counts = np.bincount(twins, None if parents.weights is None else parents.weights[rows])
        rows = rows[firsts]
        by_value = np.argsort(values[rows], kind="stable")
        return cls(
            widths,
            np.array([0 if c.n_levels else c.support.high - c.support.low for c, _ in parents]),
            points[:, rows],
            values[rows],
            counts.astype(float),
            np.searchsorted(cells[rows], np.arange(cells.max() + 2)),
            by_value[:: 1 + (len(rows) - 1) // MOST_DONORS],
        )

    def evaluate(self, parents: Parents, noise: Floats) -> Floats:
        values = np.empty(len(noise))
        for rows, lines, donors, weights in self._weights(parents):
            values[rows] = self.values[donors[_reached(weights, lines, noise[rows])]]
        return values

    def recover(self, parents: Parents, values: Floats) -> Floats:
        shares = np.empty(len(values))
        for rows, lines, donors, weights in self._weights(parents):
            totals = weights.cumsum(axis=1)
            below = np.searchsorted(self.values[donors], values[rows], "right")
            shares[rows] = totals[lines, below - 1] / totals[lines, -1] * (below > 0)
        return shares

    def blocks(self, points: Floats, *, strict: bool = False) -> Iterator[Block]:
        """Every row once. A row without an exact match gets the donors that come nearest to one,
        or is left out if ``strict``."""
        from scipy.spatial.distance import cdist

        n_cells = len(self.starts) - 1
        both = np.hstack([self.points[:, self.starts[:-1]], points])
        cells = row_groups(_exact_parts(both, self.widths), both.shape[1])[1][n_cells:]
        scaled = self._scaled(points)
        for cell, rows in rows_by_code(np.minimum(cells, n_cells)).items():
            matched = cell < n_cells
            if strict and not matched:
                continue
            donors = np.arange(*self.starts[cell : cell + 2]) if matched else self.stand_ins
            of_donors, step = self._scaled(self.points[:, donors]), 1 + _BLOCK_SIZE // len(donors)
            for start in range(0, len(rows), step):
                some = rows[start : start + step]
                distances = cdist(scaled[some], of_donors, "sqeuclidean")
                if not matched:
                    mismatches = self._mismatches(points[:, some], donors)
                    distances[mismatches > mismatches.min(axis=1, keepdims=True) + 1e-9] = np.inf
                yield Block(some, donors, distances)

    def _weights(self, parents: Parents) -> Iterator[tuple[Ints, Ints, Ints, Floats]]:
        """Rows, their lines in a table of weights, its donors, and that table."""
        # Drawn parents repeat, since they come from donors too.
        firsts, twins = row_groups(parents.values, parents.n_rows)
        order, sizes = np.argsort(twins, kind="stable"), np.bincount(twins)
        starts, has_twins = sizes.cumsum() - sizes, (self.counts != 1).any()
        for block in self.blocks(stacked(parents)[:, firsts]):
            repeats = sizes[block.rows]
            lines = np.repeat(np.arange(len(repeats)), repeats)
            rows = order[
                (starts[block.rows] - repeats.cumsum() + repeats)[lines] + np.arange(len(lines))
            ]
            weights = block.closeness()
            if has_twins:
                weights *= self.counts[block.donors]
            yield rows, lines, block.donors, weights

    def _scaled(self, points: Floats) -> Floats:
        smooth = self.widths > 0
        with np.errstate(over="ignore"):
            scaled = np.nan_to_num(points[smooth].T / self.widths[smooth])
        return np.ascontiguousarray(scaled.clip(-_FARTHEST, _FARTHEST))

    def _mismatches(self, points: Floats, donors: Ints) -> Floats:
        """Per row and donor, how many exact matches fail. A near number fails in part."""
        mismatches = np.zeros((points.shape[1], len(donors)))
        for of_rows, of_donors, width, span in zip(
            points[:, :, None], self.points[:, donors], self.widths, self.spans, strict=True
        ):
            mismatches += np.isnan(of_rows) != np.isnan(of_donors)
            if not width:
                apart = np.nan_to_num(np.abs(of_rows - of_donors))
                mismatches += apart / span if span else apart > 0
        return mismatches

    def is_valid(self, signature: Signature) -> Any:
        n_inputs, size = len(signature.inputs), len(self.values)
        return (
            all(finite(array, n_inputs) for array in (self.widths, self.spans))
            and all(finite(array, size) for array in (self.values, self.counts))
            and self.points.shape == (n_inputs, size)
            and (self.counts > 0).all()
            and (np.diff(self.starts) > 0).all()
            and (self.starts.ndim, self.starts[0], self.starts[-1]) == (1, 0, size)
            and len(self.stand_ins)
            and within(self.stand_ins, size)
        )


def stacked(parents: Parents) -> Floats:
    return np.reshape(parents.values, (len(parents.columns), parents.n_rows))


def _exact_parts(points: Floats, widths: Floats) -> list[Floats]:
    """What must match: the value, or for a Gaussian parent whether it has one."""
    return [x * 0 if width else x for x, width in zip(points, widths, strict=True)]


def _reached(weights: Floats, lines: Ints, noise: Floats) -> Ints:
    """Per row, the first place in its line at which the running weight reaches the noise.

    Running sums are slow, so they are taken over runs of places, and then within one run.
    """
    count = weights.shape[1]
    length = int(count**0.5) + 1
    sums = np.add.reduceat(weights, np.arange(0, count, length), axis=1)
    totals, reached = sums.cumsum(axis=1), np.empty(len(lines), dtype=np.intp)
    for part in blocks(len(lines), 1 + _BLOCK_SIZE // length):
        line, wanted = lines[part], noise[part] * totals[lines[part], -1]
        run = (totals[line, :-1] < wanted[:, None]).sum(axis=1)
        places = np.minimum(run[:, None] * length + np.arange(length), count - 1)
        running = weights[line[:, None], places].cumsum(axis=1)
        wanted = np.minimum(wanted - totals[line, run] + sums[line, run], running[:, -1])
        reached[part] = np.minimum(
            places[:, 0] + (running < wanted[:, None]).sum(axis=1), count - 1
        )
    return reached
