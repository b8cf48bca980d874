"""Whether whole numbers that no name marks as a time count periods, or are ranks or identifiers."""

from collections.abc import Iterable

import numpy as np

from pandas_causalda.base.types import Floats, Name
from pandas_causalda.data.columns.names import names_other_than_time, names_time, words_in
from pandas_causalda.data.panels import dependence
from pandas_causalda.data.panels.guesses import Guess
from pandas_causalda.data.panels.periods import is_named_like_a_period

_RANKS = {"rank", "ranking", "position", "pos", "place", "placing", "seed"}
_OCCASIONS = {"visit", "round", "session", "trial", "cycle", "occasion", "season", "term"}
_OCCASIONS |= {"semester", "wave", "week", "quarter", "step", "epoch", "age", "tenure"}
_MOST_UNITS = 0.9
"""The share of units in which a column must never turn back, for the numbers to be its ranks."""
_FAR = 8  # periods


def is_ruled_out(guess: Guess) -> bool:
    """By the names, as a rank is, or a pupil's number that repeats in each year."""
    name = guess.time_name
    if names_occasion(name):
        return False
    transposed = any(map(is_named_like_a_period, guess.unit_names))
    return bool(transposed or names_other_than_time(name) or words_in(name) & _RANKS)


def names_occasion(name: Name) -> bool:
    return bool(names_time(name) or words_in(name) & _OCCASIONS)


def ranks(grid: Floats) -> bool:
    """Whether the units' rows are sorted by these values, other than by a calendar or a clock."""
    steps = np.diff(dependence.corner(grid), axis=1)
    steps = steps[(~np.isnan(steps)).sum(axis=1) > 1]
    if not steps.size or np.nanmax(steps) == np.nanmin(steps):
        return False
    rises, falls = ((sign * steps > 0).any(axis=1) for sign in (1, -1))
    one_way = max((rises & ~falls).mean(), (falls & ~rises).mean())
    moves = np.count_nonzero(np.nan_to_num(steps)) > np.count_nonzero(~np.isnan(steps)) / 4
    return bool(one_way > _MOST_UNITS and moves and not dependence.is_shared(grid))


def persists(grids: Iterable[Floats]) -> float:
    """The p-value that neighbouring periods are no more alike than distant ones.

    Identifiers that were given out by group show steps, which are as flat nearby as further off.
    """
    own = (grid for grid in grids if not dependence.is_shared(grid))
    return dependence.smallest([dependence.nearness(grid, _FAR) for grid in own])
