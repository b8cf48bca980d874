"""Placeholders: values such as 9999, far from all others, that stand for "not known"."""

import re

import numpy as np

from pandas_causalda.base.types import Floats

_FEWEST_ROWS = 20  # fewer do not show the range of a column
MOST_CODES = 5  # at one end; surveys tell apart "refused", "don't know", "not asked" and a few more
_MOST_SLIPS = 0.02  # a commoner far value that is no run of nines is a point mass
_NINES = re.compile(r"-?(9+[5-9]|7{2,}|8{2,})(\.0|\.9+)")
_SMALL_CODES = tuple(range(-9, 0))
_RANGES_TO_NINES = 2.0
"""A run of nines is a placeholder if it lies this many ranges of the other values beyond them."""
_RANGES_TO_DOUBTFUL = 10.0
"""Or this many for a price, which often is 999, and for 77 or 88 without any nines beside them."""
_CHARM_SHARE, _MOSTLY = 0.35, 0.6
"""With these shares of the other values ending in 9, a high one is doubtful, and surely real."""
_RANGES_TO_ANY = 100.0
"""And any value but zero if this many: even a Pareto tail of index 1 gets there in 1% of tables."""


def is_nines(value: float) -> bool:
    """As in 99, -999, 9998 and 999.9, and their siblings 777 and 88."""
    return bool(_NINES.fullmatch(str(float(value))))


def find_placeholders(values: Floats, *, money: bool = False) -> Floats:
    """The distinct placeholders among values that are not missing, sorted."""
    if len(values) < _FEWEST_ROWS:
        return np.empty(0)
    ordered = np.sort(values)
    nines = _far_nines(ordered, money=money)
    rest = ordered[~np.isin(ordered, nines)] if len(nines) else ordered
    negative = _far_negatives(rest)
    return np.sort(np.concatenate([nines, negative, _slips(rest[~np.isin(rest, negative)])]))


def is_conventional(value: float) -> bool:
    """Whether people write this for "not known" on purpose."""
    return is_nines(value) or value in _SMALL_CODES or value in (7, 8, 9)


def _far_negatives(ordered: Floats) -> Floats:
    """Such as -1 among values near 50. Nearer to the others, it is one of their `codes`."""
    count = int(np.searchsorted(ordered, 0))
    if not 0 < count < len(rest := ordered[count:]) or ordered[0] not in _SMALL_CODES:
        return np.empty(0)
    if len(found := np.unique(ordered[:count])) > 2 or found[-1] not in _SMALL_CODES:
        return np.empty(0)
    return found if 0 < _RANGES_TO_NINES * (rest[-1] - rest[0]) < rest[0] else np.empty(0)


def _far_nines(ordered: Floats, *, money: bool) -> Floats:
    """Runs of nines in less than half of the rows, which the other values cannot reach."""
    if not (is_nines(ordered[0]) or is_nines(ordered[-1])):
        return np.empty(0)
    distinct = ordered[np.append(True, np.diff(ordered) != 0)]
    below, above = leading_nines(distinct), leading_nines(distinct[::-1])
    rest = distinct[len(below) : len(distinct) - len(above)]
    if len(rest) < 2:
        return np.empty(0)
    span = rest[-1] - rest[0]
    floor = max(rest[0] - _RANGES_TO_NINES * span, -50.0 if rest[0] >= 0 else -np.inf)
    # Among prices such as 249 and 19.99, 999 is one more.
    charm = np.mean([f"{value:g}".endswith("9") for value in rest[-50:]])
    doubtful = money or charm > _CHARM_SHARE or not any("9" in str(value) for value in above)
    ceiling = rest[-1] + span * (_RANGES_TO_DOUBTFUL if doubtful else _RANGES_TO_NINES)
    found = np.concatenate([below[below < floor], above[(above > ceiling) & (charm <= _MOSTLY)]])
    return found if np.isin(ordered, found).mean() < 0.5 else np.empty(0)


def leading_nines(distinct: Floats) -> Floats:
    return distinct[: np.argmin([*map(is_nines, distinct[:MOST_CODES]), False])]


def _slips(ordered: Floats) -> Floats:
    """A few rare values that lie absurdly far out."""
    most = max(2, int(_MOST_SLIPS * len(ordered)))
    low, high = ordered[most], ordered[-most - 1]
    found = [np.empty(0)]
    for tail, other_end in ((ordered[-most - 1 :], low), (ordered[most::-1], high)):
        distinct = tail[np.append(True, np.diff(tail) != 0)]
        ranges, jumps = np.abs(distinct[:-1] - other_end), np.abs(np.diff(distinct))
        starts = np.flatnonzero((jumps > _RANGES_TO_ANY * ranges) & (high > low))
        beyond = (distinct[start + 1 :] for start in starts)
        found.append(next((far for far in beyond if len(far) <= 3 and far.all()), np.empty(0)))
    return np.concatenate(found)
