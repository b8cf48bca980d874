"""How a column's values are counted into bars."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.data.columns import Column, LabelColumn
from pandas_causalda.viz.views.units import Units

_FEW_STEMS = 8
_TALL = 0.08
"""A point mass with a smaller share would be a mere dot, so it stays in its bar."""


class Shares(NamedTuple):
    """A distribution. All shares are of every row, missing ones included."""

    bars: Floats
    missing: float
    masses: tuple[tuple[float, float], ...] = ()
    """Point masses, as a place from 0 to 1 along the scale and a share."""
    below: float = 0.0
    above: float = 0.0


@dataclass(frozen=True, eq=False)
class LevelScale:
    """One bar for each of the commoner levels, and one for the rest."""

    labels: list[str]
    bar_of: Ints

    def count(self, values: Floats) -> Shares:
        present = values[~np.isnan(values)]
        bars = np.bincount(self.bar_of[present.astype(np.intp)], minlength=len(self.labels))
        return Shares(bars / len(values), 1 - len(present) / len(values))

    def place(self, values: Floats) -> Floats:
        return (self.bar_of[values.astype(np.intp)] + 0.5) / len(self.labels)


@dataclass(frozen=True, eq=False)
class NumberScale:
    units: Units
    start: float
    stop: float
    n_bins: int
    masses: Floats

    def count(self, values: Floats) -> Shares:
        """The values are sorted."""
        present = known_part(values)
        first, last = present.searchsorted(self.start), present.searchsorted(self.stop, "right")
        inner, missing = present[first:last], 1 - len(present) / len(values)
        below, above = int(first) / len(values), int(len(present) - last) / len(values)
        masses = []
        for mass in self._masses_in(inner, len(present)):
            if (hits := inner == mass).any():
                masses.append((float(self.place(mass)), float(hits.sum() / len(values))))
                inner = inner[~hits]
        ends = np.append(inner.searchsorted(self._starts), len(inner))
        bars = (ends[1:] - ends[:-1]) / len(values)
        return Shares(bars, missing, tuple(masses), below, above)

    def place(self, values: Floats) -> Floats:
        return (values - self.start) / (self.stop - self.start)

    @cached_property
    def _starts(self) -> Floats:
        return self.start + (self.stop - self.start) / self.n_bins * np.arange(self.n_bins)

    def _masses_in(self, inner: Floats, total: int) -> Floats:
        if len(inner) == total > 1 and inner[0] == inner[-1]:
            return inner[:1]
        if not len(self.masses) or self.units.column.kind == "count":
            return self.masses
        # A shift or a scaling takes a point mass with it.
        distinct, counts = np.unique(inner, return_counts=True)
        return np.union1d(self.masses, distinct[counts > 2 * _TALL * total + 2])


Scale = LevelScale | NumberScale


def known_part(ordered: Floats) -> Floats:
    """Of sorted values, which have their NaN last."""
    return ordered[: ordered.searchsorted(np.nan)]


def axis_for(column: Column, samples: list[Floats], most_levels: int) -> Scale:
    """A scale for points and curves, which holds nearly all of each sample."""
    if isinstance(column, LabelColumn):
        return _level_scale(column, most_levels)
    low, high, room = _extent(column, list(map(np.sort, samples)))
    return NumberScale(Units.of(column), low - room * 0.6, high + room * 0.6, 1, np.empty(0))


def scale_for(
    column: Column, samples: list[Floats], most_levels: int, most_bins: int, level: int | None
) -> Scale:
    """A scale for bars, of which ``level`` gets its own. Samples are sorted, the observed first."""
    if isinstance(column, LabelColumn):
        return _level_scale(column, most_levels, level)
    support, observed = column.support, known_part(samples[0])
    low, high, room = _extent(column, samples)
    start = min(low, max(low - room, support.limits[0]))
    stop = max(high, min(high + room, support.limits[1]))
    distinct = observed[np.diff(observed, prepend=-np.inf) > 0]
    stems = len(distinct) <= _FEW_STEMS and column.kind != "count"
    n_bins = int(np.clip(2 * len(observed) ** (1 / 3) + 4, 8, most_bins))
    if stems:
        start, stop = low - room, high + room
    elif support.grid:
        # Whole grid steps in each bin, or the bars would flicker between full and empty.
        step = support.grid.width
        start = support.grid.nearest(np.array([start]))[0] - step / 2
        steps = np.rint((stop - start) / step + 0.01)
        width = step * (1 if steps <= most_bins else np.ceil(steps / n_bins))
        n_bins = max(1, int(np.ceil(steps * step / width - 1e-9)))
        stop = start + n_bins * width
    masses = support.masses[
        [(observed == mass).sum() > _TALL * len(observed) for mass in support.masses]
    ]
    if not stems and len(masses) and masses[0] <= low:
        # A point mass at the lower end gets room beside the bars for its label.
        extra = int(np.ceil(n_bins / 5))
        start, n_bins = start - extra * (stop - start) / n_bins, n_bins + extra
    masses = distinct if stems else masses
    return NumberScale(Units.of(column), float(start), float(stop), n_bins, masses)


def _extent(column: Column, samples: list[Floats]) -> tuple[float, float, float]:
    """The ends of the sorted samples but for outliers, and a margin."""
    ordered = map(known_part, samples)
    ends = [
        values[[len(values) // 200, -1 - len(values) // 200]] for values in ordered if len(values)
    ]
    low, high = (np.min(ends), np.max(ends)) if ends else (column.support.low, column.support.high)
    return float(low), float(high), float(0.1 * (high - low) or 0.5 * abs(high) or 1.0)


def _level_scale(column: LabelColumn, most: int, wanted: int | None = None) -> LevelScale:
    levels = list(column.code_of)
    if len(levels) <= most:
        return LevelScale([str(level) for level in levels], np.arange(len(levels)))
    shown = column.commonest(most - 1)
    if wanted is not None and wanted not in shown:
        shown = np.r_[shown[:-1], wanted]
    shown = np.sort(shown) if column.kind == "ordinal" else shown
    bar_of = np.full(len(levels), most - 1)
    bar_of[shown] = np.arange(most - 1)
    labels = [*(str(levels[code]) for code in shown), f"{len(levels) - most + 1} others"]
    return LevelScale(labels, bar_of)
