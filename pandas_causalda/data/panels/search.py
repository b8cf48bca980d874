"""Finds a table's time and units, where it plainly has them and its rows depend on each other."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.base.messages import ColumnError
from pandas_causalda.base.types import Ints, Name
from pandas_causalda.data.encoding import row_groups
from pandas_causalda.data.panels import counters, dependence
from pandas_causalda.data.panels.dependence import ALPHA
from pandas_causalda.data.panels.fields import Fields
from pandas_causalda.data.panels.guesses import (
    FILL,
    Guess,
    arrangements,
    as_options,
    fullest,
    with_seasons,
)
from pandas_causalda.data.panels.periods import is_named_like_a_period, sorting_keys
from pandas_causalda.data.panels.timeline import SPARSEST

_FEWEST_PERIODS, _FEWEST_ROWS = 3, 20
_ROWS_PER_UNIT = 1.5
"""With fewer, most rows are alone in their unit, and its level would take all that they say."""
_REPEATS, MOST_MISSING = 0.02, 0.05
"""With up to these shares of repeated and missing values, a time was probably meant as one."""
_MOST_EFFECTS, _MOST_CAUSES = 3, 12  # that are tested for carry-over, pair by pair
_MOST_ODD_DATES = 5000  # each is parsed on its own


@dataclass(frozen=True, eq=False)
class Search:
    fields: Fields
    coverage: float = 1.0
    """The share of the original table's rows to expect here, which is 63% after a bootstrap."""
    doubts: list[str] = field(default_factory=list, init=False)
    """Why a likely time is not used, with the weightiest reason first."""
    incomplete: set[Name] = field(default_factory=set, init=False)
    """The columns that might be time or unit, but for a few missing values."""

    def run(self) -> Guess | None:
        fields, indexing = self.fields, self.fields.indexing
        if len(fields.frame) < (_FEWEST_PERIODS if indexing.needs_time else _FEWEST_ROWS):
            return None
        for names, plainly in self._time_candidates(fields.columns):
            guesses = fullest([g for name in names for g in self._guesses(name, plainly)])
            if len(guesses) == 1:
                return guesses[0]
            if guesses:
                self.doubts[:] = [
                    f"The rows depend on each other over time, which could be "
                    f"{as_options(guesses)}. None is used, so the rows count as independent. "
                    "Choose with time= and unit=."
                ]
                break
        return None

    def could_place(self, nodes: Collection[Name]) -> bool:
        """A glance at the first rows, for which the graph's ``nodes`` need not be described."""
        fields, indexing = self.fields, self.fields.indexing
        if indexing.stated_time or indexing.stated_unit:
            return True
        return indexing.time is not None and any(
            any(fields.unit_choices(name, alone=plainly))
            for names, plainly in self._time_candidates(nodes)
            for name in names
        )

    def _time_candidates(self, nodes: Collection[Name]) -> list[tuple[list[Name], bool]]:
        """In order of rank, with whether each group is plainly one of times.

        A date outranks the numbers that were made from it, such as the month within each year.
        A number in the graph is a cause like any other, unless it is named like a period.
        """
        fields = self.fields
        rest = [name for name in fields.candidates if name not in fields.dates]
        named = [name for name in rest if is_named_like_a_period(name)]
        numbers = [name for name in rest if fields[name].dtype.kind in "iuf"]
        others = [name for name in numbers if name not in named and name not in nodes]
        return [(fields.dates, True), (named, True), (others, False)]

    def _guesses(self, time: Name, plainly: bool) -> Iterator[Guess]:
        if not self._is_promising(time, plainly):
            return
        try:
            for group in arrangements(self.fields, time):
                if found := [
                    g for g in group if self._is_regular(g, plainly) and self._is_unique(g)
                ]:
                    series = (guess for guess in found if plainly or guess.unit_names)
                    series = (with_seasons(self.fields, guess) for guess in series)
                    series = (guess for guess in series if self._matters(guess, plainly))
                    yield from (guess for guess in series if plainly or self._counts_periods(guess))
                    return
        except ColumnError as error:
            if (ranks := self._rough_ranks(time)) is not None and any(
                self._is_regular(guess, plainly=False) and self._matters(guess, plainly=False)
                for guess in self._by_rank(ranks, self._unit_choices(time, plainly))
            ):
                self.doubts.append(
                    f"{error.problem} So the rows count as independent. {error.remedy}"
                )
        except (ValueError, TypeError):  # no order
            return

    def _is_promising(self, time: Name, plainly: bool) -> bool:
        """A first look at the times' ranks, which spares independent rows the reading of dates."""
        fields, indexing = self.fields, self.fields.indexing
        if not (choices := self._unit_choices(time, plainly)) or not self._is_complete(time):
            return False
        wanted = indexing.needs_time or indexing.stated_unit or (plainly and indexing.seeks_lags)
        if wanted or (ranks := self._ranks(time)) is None:
            return True
        for guess in self._by_rank(ranks, choices):
            others = [name for name in fields.columns if name not in (time, *guess.unit_names)]
            grids = [dependence.corner(guess.grid(fields.values(name))) for name in others]
            if grids and dependence.hints_at_dependence(np.array(grids)):
                return True
        return False

    def _unit_choices(self, time: Name, plainly: bool) -> list[tuple[Name, ...]]:
        groups = self.fields.unit_choices(time, alone=plainly)
        choices = next(groups)
        if not (choices and self.fields.codes(time).max() + 1 == len(self.fields.frame)):
            choices = [*choices, *(names for group in groups for names in group)]
        return [names for names in choices if all(map(self._is_complete, names))]

    def _is_complete(self, name: Name) -> bool:
        missing = np.count_nonzero(self.fields.codes(name) < 0)
        if 0 < missing <= MOST_MISSING * len(self.fields.frame):
            self.incomplete.add(name)
        return not missing

    def _by_rank(self, ranks: Ints, choices: list[tuple[Name, ...]]) -> Iterator[Guess]:
        """The likely arrangements, with ranks in place of periods."""
        for names in choices if ranks.max() else ():
            guess = Guess(None, names, self.fields.units(names), ranks)
            fits = guess.size <= SPARSEST * len(ranks) and (fill := guess.fill) < 1.5
            if fits and (fill >= FILL * self.coverage or guess.is_unique_by_design):
                yield guess

    def _ranks(self, time: Name) -> Ints | None:
        """None if the order of the times does not show until they are read in full."""
        series, codes = self.fields[time], self.fields.codes(time)
        if isinstance(series.dtype, pd.CategoricalDtype):
            return None
        if not isinstance(series.array[0], str):
            return codes
        keys = sorting_keys(series.array[np.unique(codes, return_index=True)[1]].tolist())
        return None if keys is None else np.unique(keys, return_inverse=True)[1][codes]

    def _rough_ranks(self, time: Name) -> Ints | None:
        """The likely order of times that cannot be read for sure. It only decides on a warning."""
        codes, texts = pd.factorize(self.fields[time].astype(str))
        if len(texts) > _MOST_ODD_DATES:
            return None
        if time in self.fields.dates:
            keys: Any = pd.to_datetime(texts, format="mixed", errors="coerce", utc=True)
        else:  # as in "Week 9"
            keys = texts.str.replace(r"\d+", lambda number: number[0].zfill(9), regex=True)
        return np.asarray(pd.factorize(keys, sort=True, use_na_sentinel=False)[0][codes])

    def _is_regular(self, guess: Guess, plainly: bool) -> bool:
        """What is plainly a time may have many gaps, or two periods, as before and after."""
        (units, periods), rows = guess.shape, len(guess.periods)
        if guess.size > SPARSEST * rows:
            return False
        if min(periods, rows / units) >= _FEWEST_PERIODS and guess.is_dense(FILL * self.coverage):
            return True
        is_repeated = periods == 2 or rows >= _ROWS_PER_UNIT * units
        return plainly and is_repeated and guess.is_unique_by_design

    def _is_unique(self, guess: Guess) -> bool:
        """Whether each cell has one row, apart from a few copies."""
        repeats, fields, rows = guess.repeats, self.fields, len(guess.periods)
        if not 0 < len(repeats) <= _REPEATS * rows:
            return not len(repeats)
        originals = row_groups([guess.cells, *map(fields.values, fields.columns)], rows)[0]
        clashes = np.intersect1d(repeats, originals)
        if len(clashes) and self._matters(with_seasons(fields, guess), plainly=False):
            self.doubts.append(
                f"{guess.time_name!r} looks like the time of the rows, but repeats in "
                f"{len(clashes):,} rows, so the rows count as independent. To see those rows, "
                f"pass time={guess.time_name!r}; if their order means nothing, time=None."
            )
        return not len(clashes)

    def _counts_periods(self, guess: Guess) -> bool:
        """Taken for a time, a rank would absorb the effects on whatever it ranks."""
        fields, time, (units, periods) = self.fields, guess.time_name, guess.shape
        if counters.names_occasion(time):
            return True
        if counters.is_ruled_out(guess):
            return False
        numbers = fields.frame.select_dtypes("number").items()
        grids = {n: guess.grid(series.to_numpy(float, na_value=np.nan)) for n, series in numbers}
        ranked = [name for name in grids if name != time and counters.ranks(grids[name])]
        scores = [dependence.scored(guess.grid(fields.values(name))) for name in fields.columns]
        if not ranked and (units > periods or counters.persists(scores) < ALPHA):
            return True
        self.doubts.append(
            f"{time!r} might be {f'the rank of {ranked[0]!r}' if ranked else 'an identifier'} and "
            f"no time, so the rows count as independent. If it is their time, pass time={time!r}; "
            "if not, time=None."
        )
        return False

    def _matters(self, guess: Guess, plainly: bool) -> bool:
        """Whether the graph's columns show a dependence. A mere number must show it over time."""
        fields, indexing = self.fields, self.fields.indexing
        if plainly and (indexing.needs_time or indexing.stated_unit):
            return True
        names = [name for name in fields.columns if name not in guess.names]
        test = dependence.dependence if plainly else dependence.over_time
        seasons, grids = guess.timeline.seasons if guess.timeline else (), {}
        for name in names:
            grids[name] = dependence.scored(guess.grid(fields.values(name)))
            if test(grids[name], seasons) * len(names) < ALPHA:
                return True
        if plainly and grids and dependence.share_levels_or_trends(np.array([*grids.values()])):
            return True
        if plainly and indexing.seeks_lags and dependence.across_lags([*grids.values()]) < ALPHA:
            return True
        names.sort(key=str)  # the order of the columns must not matter
        tests = [
            dependence.on_the_past(grids[effect], grids[cause])
            for effect in [name for name in names if name in indexing.caused][-_MOST_EFFECTS:]
            for cause in names[:_MOST_CAUSES]
            if cause != effect
        ]
        return dependence.smallest(tests) < ALPHA
