"""Whether rows without a time are a series, or might be one. Only tests of independence ask."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pandas_causalda.base.types import Floats, Ints, Name
from pandas_causalda.data.encoding import normal_scores
from pandas_causalda.data.panels.dependence import seasons_shown
from pandas_causalda.data.parents import Parents
from pandas_causalda.data.row_order import is_strong, persistence

_MOST_ROWS = 3000
_AS_IN_A_SERIES = 0.5
"""An autocorrelation of noise that the batches of a survey or a laboratory seldom reach."""
_ALIKE = 0.85  # the share of a setting's steps that rise, or that fall, or that stay


class RowOrder(NamedTuple):
    """One persistent column cannot seem linked to another by chance, so it takes two."""

    persistent: tuple[Name, ...] = ()
    """The columns in which neighbouring rows are alike."""
    is_series: bool = False
    seasons: tuple[float, ...] = ()


def read_row_order(table: Parents, find_keys: Callable[[], list[Ints]]) -> RowOrder:
    """A series has a season, or noise that persists beyond what its sort keys explain.

    The settings of an experiment, which stay for a while or rise in steps, do not count.
    """
    if len(table.columns) < 2:
        return RowOrder()
    table = table.take(np.arange(size := min(table.n_rows, _MOST_ROWS)))
    scores = np.column_stack([normal_scores(values) for values in table.values])
    scores -= scores.mean(axis=0)
    steps = np.array([_step_shares(values) for values in table.values])
    counted = steps[:, [0, 2]].max() > _ALIKE  # a counter's or a sweep's cycles are its effects
    if not counted and (seasons := seasons_shown(scores.T[:, None], columns=2)):
        return RowOrder((), True, seasons)
    gram = scores.T @ scores
    noises = scores @ np.linalg.inv(gram + 1e-3 * size * np.eye(len(gram)))

    def strong(places: list[int], of: Floats, keys: list[Ints], least: float = 0) -> list[int]:
        found = {place: persistence(of[:, place], keys) for place in places}
        return [place for place, r in found.items() if r > least and is_strong(r, size)]

    def either(places: list[int], keys: list[Ints]) -> list[int]:
        return sorted({*strong(places, scores, keys), *strong(places, noises, keys)})

    turning = [
        i for i, c in enumerate(table.columns) if not c.n_levels and steps[i].max() <= _ALIKE
    ]
    if len(places := either(turning, [])) < 2:
        return RowOrder()
    keys = [key[:size] for key in find_keys()]
    if len(places := either(places, keys)) < 2:
        return RowOrder()
    is_series = len(strong(places, noises, keys, _AS_IN_A_SERIES)) > 1
    return RowOrder(tuple(table.columns[place].name for place in places), is_series)


def _step_shares(values: Floats) -> Floats:
    """Of the steps from row to row: those that fall, that stay and that rise."""
    steps = np.sign(np.diff(values[~np.isnan(values)])).astype(np.intp)
    return np.bincount(steps + 1, minlength=3) / max(len(steps), 1)
