"""Whether rows without a time are a series, or might be one. Only tests of independence ask."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from pandas_causalda.base.types import Floats, Ints, Name
from pandas_causalda.data.encoding import normal_scores
from pandas_causalda.data.panels.periods import YEAR
from pandas_causalda.data.row_order import is_strong, persistence

_MOST_ROWS = 3000
_AS_IN_A_SERIES = 0.5
"""An autocorrelation of noise that the batches of a survey or a laboratory seldom reach."""
_SEASONS = (7.0, 12.0, 24.0, YEAR / 7, YEAR)
_FEWEST_CYCLES = 1.9  # fewer are like a trend, which a table that is sorted by anything has too
_SEASONAL_SHARE = 0.25  # of a column's variance
_ALIKE = 0.85  # the share of a setting's steps that rise, or that fall, or that stay


class RowOrder(NamedTuple):
    """One persistent column cannot seem linked to another by chance, so it takes two."""

    persistent: tuple[Name, ...] = ()
    """The columns in which neighbouring rows are alike."""
    is_series: bool = False
    seasons: tuple[float, ...] = ()


def read_row_order(columns: Mapping[Name, Floats], find_keys: Callable[[], list[Ints]]) -> RowOrder:
    """A series has noise that persists or a season, beyond what its sort keys explain.

    The settings of an experiment, which stay for a while or rise in steps, do not count.
    """
    if len(columns) < 2:
        return RowOrder()
    names, table = list(columns), [values[:_MOST_ROWS] for values in columns.values()]
    scores = np.column_stack([normal_scores(values) for values in table])
    scores -= scores.mean(axis=0)
    size = len(scores)
    noises = scores @ np.linalg.inv(scores.T @ scores + 1e-3 * size * np.eye(len(names)))

    def strong(places: list[int], of: Floats, keys: list[Ints], least: float = 0) -> list[int]:
        found = {place: persistence(of[:, place], keys) for place in places}
        return [place for place, r in found.items() if r > least and is_strong(r, size)]

    def either(places: list[int], keys: list[Ints]) -> list[int]:
        return sorted({*strong(places, scores, keys), *strong(places, noises, keys)})

    turning = [place for place, values in enumerate(table) if not _is_setting(values)]
    if len(places := either(turning, [])) < 2:
        return RowOrder()
    keys = [key[:size] for key in find_keys()]
    if len(places := either(places, keys)) < 2:
        return RowOrder()
    seasons = tuple(length for length in _SEASONS if _is_shared_season(length, scores[:, places]))
    is_series = bool(seasons) or len(strong(places, noises, keys, _AS_IN_A_SERIES)) > 1
    return RowOrder(tuple(names[place] for place in places), is_series, seasons)


def _is_setting(values: Floats) -> bool:
    steps = np.sign(np.diff(values[~np.isnan(values)]))
    return not len(steps) or bool(np.bincount(steps.astype(int) + 1).max() > _ALIKE * len(steps))


def _is_shared_season(length: float, scores: Floats) -> bool:
    size = len(scores)
    wave = np.exp(2j * np.pi * np.arange(size) / length)
    shares = 2 * np.abs(wave @ scores) ** 2 / size / (scores**2).sum(axis=0)
    return size > _FEWEST_CYCLES * length and np.count_nonzero(shares > _SEASONAL_SHARE) > 1
