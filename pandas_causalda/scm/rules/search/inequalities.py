"""Finds inequalities among columns. A few rows screen all the pairs at once."""

from collections.abc import Iterator

import numpy as np

from pandas_causalda.base.types import Floats
from pandas_causalda.data.columns import Column
from pandas_causalda.data.dataset import Dataset
from pandas_causalda.graph import Graph
from pandas_causalda.mechanisms.constraints.inequalities import is_inequality, most_inequality_slips
from pandas_causalda.scm.rules.linear import BoundedSum
from pandas_causalda.scm.rules.search.parts import find_parts
from pandas_causalda.scm.rules.search.screening import adjacent, shuffle, spread

_SCREENED_ROWS = 512
_CROSSING_SHARE, _CROSSING_ROWS = 0.025, 25
"""Columns that merely correlate at 0.5 seldom avoid this many crossings altogether."""
_PARALLEL = 0.5
"""A gap that follows both columns more closely belongs to two trends, which meet somewhere."""


def find_inequalities(columns: list[Column], graph: Graph, data: Dataset) -> Iterator[BoundedSum]:
    """Those that the columns' own ranges do not already ensure.

    A change, which has either sign, is also tried negated: it cannot take more than there is.
    """
    columns = [c for c in columns if not c.n_levels and c.kind != "binary"]
    if len(columns) < 2:
        return
    rows = spread(len(data), _SCREENED_ROWS)
    table = np.array([data.values(c.name)[rows] * c.units[0] + c.units[1] for c in columns])
    shuffled = table[:, shuffle(len(rows))]
    below = np.zeros((len(columns), len(columns)), dtype=bool)
    for place, (low, values) in enumerate(zip(columns, table, strict=True)):
        for sign in (
            (1, -1) if low.support.low < 0 < low.support.high and not low.units[1] else (1,)
        ):
            above = np.count_nonzero(sign * values > table, axis=1)
            few = np.flatnonzero(above <= 2 + most_inequality_slips(len(rows)) * 3)
            below[place, few] = low.support.low >= 0 and not low.units[1]
            few = few[np.count_nonzero(sign * values > shuffled[few], axis=1) > 2 * above[few]]
            for high in (columns[index] for index in few if columns[index] is not low):
                suits = not adjacent(graph, low, high) if sign > 0 else high.support.low >= 0
                if suits and high.compares_with(low) and _is_below(low, sign, high, data):
                    sizes, offsets = np.array([low.units, high.units]).T
                    text = (
                        f"{low.name} <= {high.name}"
                        if sign > 0
                        else f"{high.name} + {low.name} >= 0"
                    )
                    yield BoundedSum(
                        (low, high), text, sizes * [sign, -1], float(offsets @ [-1, 1])
                    )
    np.fill_diagonal(below, False)
    for place in np.flatnonzero(below.sum(axis=0) > 1).tolist():
        whole = columns[place]
        places = [i for i, c in enumerate(columns) if below[i, place] and whole.compares_with(c)]
        smaller = [columns[index] for index in places]
        if len(places) > 1 and (rule := find_parts(whole, smaller, table[[*places, place]], data)):
            yield rule


def _is_below(low: Column, sign: int, high: Column, data: Dataset) -> bool:
    lows, highs = sign * high.convert(low, data.values(low.name)), data.values(high.name)
    if not (lows < highs).any():
        return False
    if _needs_a_tie(lows, highs):
        return True
    # Regressed the other way, a mere trend would seem to have noise that crosses the limit.
    if high.kind == "datetime" or np.nanstd(highs) < np.nanstd(lows):
        return is_inequality(highs, lows, 1, high)
    return is_inequality(lows, highs, -1, low)


def _needs_a_tie(lows: Floats, highs: Floats) -> bool:
    """Whether no row crosses and many would if drawn apart, as with two blood pressures."""
    known = ~np.isnan(lows + highs)
    lows, highs = lows[known], highs[known]
    if (lows > highs).any():
        return False
    crossings = np.searchsorted(np.sort(highs), lows).mean()
    if crossings < max(_CROSSING_ROWS, _CROSSING_SHARE * len(lows)) or not np.ptp(highs - lows):
        return False
    return any(abs(np.corrcoef(highs - lows, own)[0, 1]) < _PARALLEL for own in (lows, highs))
