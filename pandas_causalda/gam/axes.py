"""A parent cut into cells, and functions that are straight within each cell.

Any such function is two small tables, so evaluating a curve costs the same as a line.
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from pandas_causalda.base.records import Record, Signature
from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.data.columns import Column

INNER_CELLS = 48  # about three for each wave of the finest curve
_EVEN = np.linspace(0, 1, INNER_CELLS + 1)
_TAIL_CELLS = 6
"""Tails continue the slope over this many outer cells, which is steadier than the last one."""
_DECAY = 0.68  # a cubic spline's is 0.5; most effects are smoother than it expects
_TAIL_VALUES = 10  # enough distinct values for a steady slope


class Place(NamedTuple):
    """Per row, its cell and its standardised value."""

    cells: Ints
    offsets: Floats


class Basis(NamedTuple):
    """Functions, one per column, worth ``heights[cell] + slopes[cell] * offset``."""

    heights: Floats
    slopes: Floats

    @property
    def size(self) -> int:
        return int(self.heights.shape[1])

    def at(self, place: Place) -> Floats:
        """Stored column by column, so that features are quick to stack and to sum over rows."""
        values = self.heights.T.take(place.cells, axis=1, mode="clip")
        if self.slopes.any():
            rises = self.slopes.T.take(place.cells, axis=1, mode="clip")
            rises *= place.offsets
            values += rises
        return values.T

    def part(self, columns: slice) -> "Basis":
        return Basis(self.heights[:, columns], self.slopes[:, columns])


@dataclass(frozen=True, eq=False)
class LevelAxis(Record, stored_as="level_axis"):
    """One cell per level, and a last one for a missing value."""

    n_cells: int

    def locate(self, values: Floats) -> Place:
        cells = np.fmin(values, self.n_cells - 1).astype(np.intp)
        return Place(cells, np.zeros(len(values)))

    def clip(self, values: Floats) -> Floats:
        return values

    def knots(self) -> Floats:
        """Ascending values, between which every function is straight."""
        return np.arange(self.n_cells - 1.0)

    def states(self) -> Floats:
        """The values at which a function of observed values has its extremes."""
        return np.append(self.knots(), np.nan)

    def indicators(self, cells: Ints) -> Basis:
        heights = np.eye(self.n_cells)[:, cells]
        return Basis(heights, np.zeros_like(heights))

    def is_valid(self, signature: Signature) -> Any:
        return self.n_cells > 1


@dataclass(frozen=True, eq=False)
class NumberAxis(Record, stored_as="number_axis"):
    """A lower tail, the inner cells, an upper tail, and a last cell for a missing value."""

    low: float
    high: float
    mean: float
    deviation: float
    has_missing: bool
    pivot: float = 0.0
    stretch: float = 0.0
    """If set, inner cells are even in ``arcsinh((value - pivot) / stretch)``, for skewed data."""
    tails: tuple[int, int] = (_TAIL_CELLS, _TAIL_CELLS)

    n_cells = INNER_CELLS + 3

    def standardise(self, values: Floats) -> Floats:
        offsets = values - self.mean
        offsets *= 1 / self.deviation
        if self.has_missing:
            offsets[np.isnan(offsets)] = 0
        return offsets

    def locate(self, values: Floats) -> Place:
        start, stop = self._warped_ends
        position = self._warp(values) - start
        position *= INNER_CELLS / (stop - start)
        position += 1
        position.clip(0, INNER_CELLS + 1, out=position)
        if self.has_missing:
            np.fmin(position, INNER_CELLS + 2, out=position)
        return Place(position.astype(np.intp), self.standardise(values))

    def clip(self, values: Floats) -> Floats:
        return values.clip(self.low, self.high)

    def basis(self, waves: int) -> Basis:
        """The line; for skewed data the warped line; then ever finer and smaller waves."""
        knots = self.standardise(self._borders())
        ramp = [4 * _EVEN - 2] if self.stretch else []
        values = np.column_stack([knots, *ramp, _waves()[:, :waves]])
        # Each cell's line goes through its anchor, with the slope between two knots.
        anchor = np.arange(-1, INNER_CELLS + 1).clip(0)
        first, second = anchor.copy(), anchor + 1
        first[-1] = INNER_CELLS - self.tails[1]
        second[0], second[-1] = self.tails[0], INNER_CELLS
        run = np.maximum(knots[second] - knots[first], 1e-300)
        slopes = (values[second] - values[first]) / run[:, None]
        heights = values[anchor] - slopes * knots[anchor, None]
        missing = np.zeros((1, values.shape[1]))
        return Basis(np.vstack([heights, missing]), np.vstack([slopes, missing]))

    def knots(self) -> Floats:
        return np.hstack([self.low - self.deviation, self._borders(), self.high + self.deviation])

    def states(self) -> Floats:
        return np.append(self._borders(), [np.nan] * self.has_missing)

    def _borders(self) -> Floats:
        start, stop = self._warped_ends
        warped: Floats = start + (stop - start) * _EVEN
        return np.sinh(warped) * self.stretch + self.pivot if self.stretch else warped

    def levelled(self, basis: Basis, keep: int) -> Basis:
        """The same functions, all but the first ``keep`` of them flat beyond the data."""
        heights, slopes = basis.heights.copy(), basis.slopes.copy()
        tails, ends = [0, INNER_CELLS + 1], self.standardise(np.array([[self.low], [self.high]]))
        heights[tails, keep:] += slopes[tails, keep:] * ends
        slopes[tails, keep:] = 0
        return Basis(heights, slopes)

    def missing_indicator(self) -> Basis:
        return LevelAxis(self.n_cells).indicators(np.array([-1]))

    @cached_property
    def _warped_ends(self) -> list[float]:
        ends: list[float] = self._warp(np.array([self.low, self.high])).tolist()
        return ends

    def _warp(self, values: Floats) -> Floats:
        return np.arcsinh((values - self.pivot) / self.stretch) if self.stretch else values

    def is_valid(self, signature: Signature) -> Any:
        return (
            np.isfinite([self.low, self.high, self.mean, self.deviation]).all()
            and self.low < self.high
            and self.deviation > 0
        )


Axis = LevelAxis | NumberAxis


def axis_for(column: Column, values: Floats) -> tuple[Axis, int]:
    """The axis for a parent, and how many distinct values it took."""
    if column.n_levels:
        return LevelAxis(column.n_levels + 1), column.n_levels
    missing = np.isnan(values)
    has_missing = column.has_missing or bool(missing.any())
    distinct = np.unique(values[~missing])
    if len(distinct) < 2 or np.ptp(distinct) < 1e-12 * np.abs(distinct).max() + 1e-150:
        value = float(distinct[0]) if len(distinct) else 0.0
        return NumberAxis(value, value + abs(value) + 1, value, 1, has_missing), 1
    low, lower, median, upper, high = distinct[(len(distinct) - 1) * np.arange(5) // 4].tolist()
    pivot = stretch = 0.0
    if low > 0:  # counts are skewed in their rows, however even their values are
        median = min(median, float(np.median(values[values > low])))
    if len(distinct) > 4 and high - median > 2.5 * (median - low):
        # The shift that would put the median in the middle of a log scale, or less.
        shift = (median - low) ** 2 / (high - 2 * median + low)
        pivot, stretch = (0, low / 100) if shift / 20 < low < 10 * shift else (low, shift)
    elif len(distinct) > 4 and high - low > 8 * (upper - lower):
        pivot, stretch = median, upper - lower
    present = values[~missing]
    axis = NumberAxis(low, high, present.mean(), present.std(), has_missing, pivot, stretch)
    # A lone far value must not set the slope beyond it.
    backing = min(max(len(distinct) // 10, 2), _TAIL_VALUES, len(distinct) - 1)
    first, last = axis.locate(distinct[[backing, -1 - backing]]).cells
    lengths = np.clip([first, INNER_CELLS + 1 - last], _TAIL_CELLS, INNER_CELLS).tolist()
    return replace(axis, tails=(lengths[0], lengths[1])), len(distinct)


@cache
def _waves() -> Floats:
    """The modes of a cubic smoothing spline, each smaller than the one before."""
    bending = np.diff(np.eye(INNER_CELLS + 1), 2, axis=0)
    stiffness, modes = np.linalg.eigh(bending.T @ bending)
    waves: Floats = modes[:, 2:] * INNER_CELLS**0.5 * (stiffness[2] / stiffness[2:]) ** _DECAY
    return waves
