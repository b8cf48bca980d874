"""The row of totals that a spreadsheet has above or below its table."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.base.types import Floats

_FEWEST_TERMS = 5  # one of fewer numbers may well be the sum of the others
_FINE = 1000
"""One column is proof enough if its total is this large, or is no whole number."""
_GLANCE = 64
"""A total of many rows stands out among this many, which spares reading the others."""


def row_of_totals(columns: Iterable["pd.Series[Any]"]) -> int | None:
    """The position of the first or last row, if it holds the sums of the others."""
    votes: dict[int, float] = {}
    for series in (series for series in columns if series.dtype.kind in "iuf"):
        ends = np.arange(min(len(series), _GLANCE))
        ends[_GLANCE // 2 :] += len(series) - len(ends)
        glance = series.array[ends].to_numpy(dtype=float, na_value=np.nan)
        if (end := _largest_end(glance)) is None:
            continue
        values = series.to_numpy(dtype=float, na_value=0.0)
        total = glance[end]
        if np.count_nonzero(values) > _FEWEST_TERMS and np.isclose(
            values.sum(), 2 * total, 1e-7, 0
        ):
            fine = abs(total) >= _FINE or total % 1
            votes[ends[end]] = votes.get(ends[end], 0) + (1 if fine else 0.5)
    return next((int(row) for row, vote in votes.items() if vote >= 1), None)


def _largest_end(values: Floats) -> int | None:
    """The first or last value that is not missing, if it is finite and larger than all others."""
    present = np.flatnonzero(np.isfinite(values))
    if len(present) <= _FEWEST_TERMS:
        return None
    largest = int(present[np.abs(values[present]).argmax()])
    return largest if largest in (present[0], present[-1]) else None
