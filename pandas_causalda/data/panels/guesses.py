"""The ways to arrange a table's rows by unit and period."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import pdtr

from pandas_causalda.base.types import Floats, Ints, Name
from pandas_causalda.data.panels.dependence import ALPHA, scored, seasons_shown
from pandas_causalda.data.panels.fields import Fields
from pandas_causalda.data.panels.panel import lengths
from pandas_causalda.data.panels.periods import days_in
from pandas_causalda.data.panels.timeline import SPARSEST, Timeline
from pandas_causalda.data.panels.timeline_reading import divided, timeline_of

FILL = 0.8
"""The share of its grid that a time must fill to be found, unless it is unique by design."""


class Guess(NamedTuple):
    timeline: Timeline | None
    unit_names: tuple[Name, ...]
    units: Ints
    periods: Ints

    @property
    def time_name(self) -> Name:
        assert self.timeline
        return self.timeline.name

    @property
    def names(self) -> list[Name]:
        return [*(self.timeline.names if self.timeline else ()), *self.unit_names]

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.units.max() + 1), int(self.periods.max() + 1)

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def fill(self) -> float:
        """The rows for each period, between each unit's first and its last."""
        return float(len(self.periods) / lengths(self.units, self.periods).sum())

    def is_dense(self, share: float) -> bool:
        """Whether that share of the periods is observed, or would be but for a few long breaks."""
        if self.fill >= share:
            return True
        followers = np.isin(self.cells - 1, self.cells) & (self.periods > 0)
        return bool(followers.sum() >= share * len(self.periods))

    @property
    def is_unique_by_design(self) -> bool:
        """Whether chance would put far more of a unit's rows at the same time."""
        counts, periods = np.bincount(self.units), self.shape[1]
        times = periods * (self.timeline.times_per_period if self.timeline else 1)
        expected = -counts @ (counts - 1.0) / 2 * np.log1p(-1 / max(times, 2))
        return bool(periods > 1 and pdtr(len(self.repeats), expected) < ALPHA)

    @property
    def cells(self) -> Ints:
        return self.units * self.shape[1] + self.periods

    @property
    def repeats(self) -> Ints:
        """The rows that share their cell with an earlier one."""
        return np.flatnonzero(pd.Index(self.cells).duplicated())

    def grid(self, values: Floats) -> Floats:
        grid = np.full(self.shape, np.nan)
        grid[self.units, self.periods] = values
        return grid


def arrangements(fields: Fields, time: Name) -> Iterator[list[Guess]]:
    """The guesses with this time: without a unit, then with one unit column, then with two."""
    timeline = _timeline(fields, time)
    periods = timeline.locate(fields.__getitem__).astype(np.intp)
    return (
        [
            _with_parts(fields, Guess(timeline, names, fields.units(names), periods))
            for names in choices
            if all(fields.codes(name).min() >= 0 for name in names)
        ]
        for choices in fields.unit_choices(time)
    )


def _timeline(fields: Fields, name: Name) -> Timeline:
    return timeline_of(name, fields[name], fields.columns.get(name))


def _with_parts(fields: Fields, guess: Guess) -> Guess:
    """The hours of a date, or the years of a week's number, are no units but part of the time."""
    time = guess.time_name
    days = 1.0 if time in fields.dates else days_in(time)
    if fields.indexing.stated_unit or not days:
        return guess
    for other in guess.unit_names:
        if (length := days_in(other)) is None or length == days:
            continue
        whole, part = (time, other) if length < days else (other, time)
        if part in fields.dates or fields[part].dtype.kind not in "iuf":
            continue
        try:
            coarse = guess.timeline if whole == time else _timeline(fields, whole)
        except ValueError:
            continue
        # A week of 1 to 150 is no part of a year.
        if coarse and np.ptp(fields[part].to_numpy(float)) <= max(length / days, days / length) + 1:
            timeline = divided(coarse, fields[whole], part, fields[part])
            names = tuple(name for name in guess.unit_names if name != other)
            periods = timeline.locate(fields.__getitem__).astype(np.intp)
            return Guess(timeline, names, fields.units(names), periods)
    return guess


def with_seasons(fields: Fields, guess: Guess) -> Guess:
    """A mere counter does not say how long its periods are, so the columns must show a season."""
    timeline, time = guess.timeline, guess.time_name
    names = [name for name in fields.columns if name not in guess.names]
    is_counter = timeline and not (timeline.seasons or time in fields.dates or days_in(time))
    if not (timeline and is_counter and names) or guess.size > SPARSEST * len(guess.periods):
        return guess
    grids = np.array([scored(guess.grid(fields.values(name))) for name in names])
    return guess._replace(timeline=replace(timeline, seasons=seasons_shown(grids)))


def fullest(guesses: Sequence[Guess]) -> list[Guess]:
    """Those that fill their grids, if any do.

    Of those that arrange the rows alike, as a region's code and its name do, only the first.
    """
    found: dict[bytes, Guess] = {}
    for guess in [guess for guess in guesses if guess.fill >= FILL] or guesses:
        found.setdefault(pd.factorize(guess.units)[0].tobytes() + guess.periods.tobytes(), guess)
    return list(found.values())


def as_options(guesses: Sequence[Guess]) -> str:
    return " or ".join(
        f"time={guess.time_name!r}"
        + (f" with unit={list(guess.unit_names)!r}" if guess.unit_names else "")
        for guess in guesses[:4]
    )
