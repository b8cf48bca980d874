"""A column of times as a regular grid of periods, with the lengths of its seasons."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.base.records import Record, Signature, finite, sorted_values
from pandas_causalda.base.types import Floats, Ints, Name
from pandas_causalda.data.columns import Column

SPARSEST = 10
"""Cells of the grid for each row. Units that enter and leave stay well below this."""


@dataclass(frozen=True, eq=False)
class Timeline(Record, stored_as="timeline"):
    """Period 0 is the first observed one. Between and beyond the `ticks`, time runs evenly."""

    column: Column
    ticks: Floats
    """Encoded times, ascending."""
    places: Floats
    """The period of each tick."""
    seasons: tuple[float, ...]
    """In periods."""
    part: Column | None = None
    """Whole numbers that divide each time further: the hour of a date, or the week of a year. The
    `places` then count whole times, each of which is `n_parts` periods."""
    n_parts: int = 1
    first_part: int = 0
    """How many parts of the first time come before period 0."""

    @property
    def name(self) -> Name:
        return self.column.name

    @property
    def names(self) -> list[Name]:
        return [self.name, *([self.part.name] if self.part else [])]

    @property
    def times_per_period(self) -> float:
        """How many of the shortest gaps fill a period: about 1, unless the times are irregular."""
        gap = np.diff(self.ticks).min(initial=np.inf)
        return max(1.0, slope(self.places, self.ticks) / float(gap))

    def locate(self, read: "Callable[[Name], pd.Series[Any]]") -> Floats:
        """The period of each row, and NaN for a missing time. ``read`` gives a column."""
        periods = self.periods_of(self.column.encode(read(self.name)))
        if part := self.part:
            periods += part.encode(read(part.name)) - part.support.low
        return periods

    def periods_of(self, values: Floats) -> Floats:
        """The period in which each encoded time starts."""
        wholes: Floats = np.rint(_extended(values, self.ticks, self.places))
        return wholes * self.n_parts - self.first_part

    def values_at(self, periods: Ints) -> Floats:
        wholes = (periods + self.first_part) // self.n_parts
        return _extended(wholes.astype(float), self.places, self.ticks)

    def parts_at(self, periods: Ints) -> Floats:
        assert self.part
        return np.asarray((periods + self.first_part) % self.n_parts + float(self.part.support.low))

    def labels(self, periods: Ints) -> "dict[Name, pd.Series[Any]]":
        """The time columns of rows in these periods."""
        distinct, rows = np.unique(periods, return_inverse=True)
        found = {self.name: self.column.series(self.values_at(distinct))}
        if part := self.part:
            found[part.name] = part.series(self.parts_at(distinct))
        return {name: series.take(rows).reset_index(drop=True) for name, series in found.items()}

    def folded(self, periods: Ints, count: int) -> Ints:
        """Periods outside the first ``count`` become the nearest at the same time of the season."""
        if lengths := [length for length in self.seasons if length <= count]:
            length = max(lengths)
            late, early = np.ceil((periods - count + 1) / length), np.floor(periods / length)
            periods = np.rint(periods - length * (late.clip(0) + early.clip(None, 0)))
        return periods.clip(0, count - 1).astype(np.intp)

    def is_valid(self, signature: Signature) -> Any:
        return (
            sorted_values(self.ticks)
            and sorted_values(self.places)
            and finite(self.places, len(self.ticks))
            and 0 <= self.first_part < self.n_parts
            and all(2 <= length < np.inf for length in self.seasons)
        )


def slope(known: Floats, results: Floats) -> float:
    """How fast the results rise with the known values."""
    if len(known) < 2:
        return 1.0
    # Breaks that were cut short do not show how fast time runs.
    steps = np.diff(known), np.diff(results)
    plain = np.abs(np.log(steps[1] / steps[0] / np.median(steps[1] / steps[0]))) < np.log(4)
    return float(steps[1][plain].sum() / steps[0][plain].sum()) if plain.any() else 1.0


def _extended(values: Floats, known: Floats, results: Floats) -> Floats:
    beyond = values - values.clip(known[0], known[-1])
    inside = np.interp(values, known, results)
    return np.asarray(inside + beyond * slope(known, results) if beyond.any() else inside)
