"""What the order of the rows shows, where no time column says what it means."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.data.encoding import normal_scores

STRONG_AUTOCORRELATION = 0.3
_STANDARD_ERRORS = 4
_ONE_WAY = 0.85
"""Of a sort key's steps. A second key turns back wherever the first one moves on."""
_GLANCE = 1000  # rows; they rule out most labels, whose conversion to text is slow
_LEAST_LEFT = 0.08
"""Of a variance. Its own deciles leave half as much of a sort key, still in order."""


def autocorrelation(series: Floats, lag: int) -> Floats:
    """Of each column, whose mean is zero."""
    return np.asarray((series[lag:] * series[:-lag]).sum(axis=0) / ((series**2).sum(axis=0) + 1e-6))


def is_strong(correlation: float, n_rows: int) -> bool:
    """Whether an autocorrelation is both large and clearly more than noise."""
    return bool(abs(correlation) > max(STRONG_AUTOCORRELATION, _STANDARD_ERRORS / n_rows**0.5))


def is_grouped(codes: Ints) -> bool:
    """Whether equal codes stand together. Sorting a table leaves its rows independent."""
    return bool(np.count_nonzero(np.diff(codes)) == len(pd.unique(codes)) - 1)


def is_monotone(values: Floats) -> bool:
    steps = np.diff(values)
    return bool((steps >= 0).all() or (steps <= 0).all())


def seldom_turns(values: Floats) -> bool:
    """Whether nearly all steps go one way, or nowhere."""
    steps = np.diff(values)
    return bool(max((steps >= 0).mean(), (steps <= 0).mean()) > _ONE_WAY)


def persistence(values: Floats, keys: Iterable[Ints] = ()) -> float:
    """The lag-1 autocorrelation of the values' ranks, beyond what sorting by the keys explains.

    It is 0 if they explain nearly all.
    """
    seen = ~np.isnan(values)
    if seen.sum() < 2:
        return 0.0
    scores = normal_scores(values[seen])
    left = scores = scores - scores.mean()
    for codes in (key[seen] for key in keys):
        left = left - (np.bincount(codes, left) / np.bincount(codes).clip(1))[codes]
    return autocorrelation(left, 1).item() if left @ left > _LEAST_LEFT * (scores @ scores) else 0.0


def sort_keys(frame: pd.DataFrame) -> list[Ints]:
    """The `deciles` of each column that the rows follow, but for dates, counters and names."""
    keys = []
    for _, column in frame.items():
        if column.dtype.kind in "iuf":
            values = column.to_numpy(dtype=float, na_value=np.nan)
            steps = np.diff(values[np.isfinite(values)])
            rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
            if max(rises, falls) > _ONE_WAY * (rises + falls) and np.ptp(steps):
                keys.append(deciles(values))
        elif column.dtype.kind != "M" and is_grouped(_codes(column.head(_GLANCE))):
            codes = _codes(column)
            if 0 < codes.max() < len(codes) - 1 and is_grouped(codes):
                keys.append(deciles(codes.astype(float)))
    return keys


def _codes(column: "pd.Series[Any]") -> Ints:
    return pd.factorize(column.astype(str), use_na_sentinel=False)[0]


def deciles(values: Floats) -> Ints:
    """Equal values share one, and missing values come last."""
    return np.searchsorted(np.sort(values), values) * 10 // len(values)
