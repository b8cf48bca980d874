"""Codes: values set apart from the others, such as -2 among days or 9 after a scale of 1 to 5.

A column on its own keeps them as values, since "not asked" may have effects of its own.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pandas_causalda.base.types import Floats, Ints, Name
from pandas_causalda.data.columns.names import names_change, names_count, names_key, names_money
from pandas_causalda.data.columns.placeholders import (
    MOST_CODES,
    is_conventional,
    is_nines,
    leading_nines,
)
from pandas_causalda.data.columns.support import Support

_SPACINGS_TO_CODE = 5.0
"""A code lies this many times further out than the last values of the others lie apart."""
_FEWEST_CODED = 4  # fewer rows may be a tail
_ALPHA = 1e-3
"""The significance level for the empty stretch before a code."""
_EXPECTED_BEYOND = 8
"""Seeing no -2 where a tail would have this many has a probability of 0.03%."""
_LEAST_TOP = 5
"""Whole numbers that go from -1 to less than this may be a scale around zero."""
_BALANCED = 1.1
"""Values whose counts differ by a smaller factor number the groups of a design."""


def may_have_codes(support: Support) -> bool:
    return support.low < 0 == support.low % 1 or support.high == 9 or is_nines(support.high)


def with_codes(
    support: Support, name: Name, values: Floats, describe: Callable[[Floats], Support]
) -> Support:
    """The support with its codes, if it has any. ``describe`` gives that of the other values."""
    if len(support.atoms) or not may_have_codes(support):
        return support
    if not len(codes := _find_codes(support, name, *np.unique(values, return_counts=True))):
        return support
    rest = describe(values[~np.isin(values, codes)])
    below, above = codes[0] < rest.low, codes[-1] > rest.high
    ceiling = min(rest.ceiling, rest.ends[1])
    if above:  # the others may go on for a quarter of the way
        reach = rest.high + (codes[codes > rest.high][0] - rest.high) / 4
        ceiling = min(ceiling, float(rest.snap(np.array([reach]))[0]))
    return replace(
        support,
        floor=support.low if below else rest.floor,
        ceiling=support.high if above else rest.ceiling,
        ends=(-np.inf, np.inf if above else rest.ends[1]),
        masses=np.empty(0) if support.few_valued else np.union1d(rest.masses, codes),
        codes=codes,
        body=(rest.floor if below else -np.inf, ceiling if above else np.inf),
    )


def codes_for_unknown(support: Support, name: Name, values: Floats) -> Floats:
    """The codes, if they are those that people write for "not known" and hardly anything else."""
    distinct, counts = np.unique(values, return_counts=True)
    codes = _find_codes(support, name, distinct, counts)
    coded = np.isin(distinct, codes)
    rest, negative, high = distinct[~coded], codes[codes < 0], codes[codes > 0]
    is_scale = len(rest) <= 3 and rest[0] in (0, 1) and (np.diff(rest) == 1).all()
    is_signed = len(negative) and rest[0] == 0 and rest[-1] <= -2 * negative[0] and -1 in negative
    doubts = (
        len(support.atoms) and not (is_scale or len(negative) == 1 == -negative[0]),
        counts[coded].sum() >= len(values) / 2 or counts.max() < _BALANCED * counts.min(),
        not all(map(is_conventional, negative)) or is_signed,
        len(negative) and names_change(name),
        len(high) and (names_money(name) or (names_key(name) and not names_count(name))),
    )
    return codes[:0] if any(doubts) else codes


def _find_codes(support: Support, name: Name, distinct: Floats, counts: Ints) -> Floats:
    step = support.grid.width if support.grid else 0.0
    negative = _negative_codes(name, distinct, counts, step)
    return np.append(
        negative, _high_codes(distinct[len(negative) :], counts[len(negative) :], step)
    )


def _negative_codes(name: Name, distinct: Floats, counts: Ints, step: float) -> Floats:
    """A few negative whole numbers that are no tail of the other values."""
    negative = distinct[distinct < 0]
    if not 0 < len(negative) <= min(MOST_CODES, len(distinct) - 4) or (negative % 1).any():
        return distinct[:0]
    # In a tail, each value is about as common as the next one on the grid.
    beside = np.abs(np.abs(negative[:, None] - distinct[: len(negative) + 1]) - step) < step / 2
    neighbours = (beside * counts[: len(negative) + 1]).max(axis=1, initial=0)
    if (counts[: len(negative)] >= _FEWEST_CODED + 2 * neighbours + 3 * np.sqrt(neighbours)).any():
        return negative
    if step != 1 or negative[0] != -1 or names_change(name):
        return distinct[:0]
    # And a tail goes on: here, with its slope and its bend, each where it falls.
    first, second, third = counts[:3].astype(float)
    expected = first * min(first / second, 1) * min(first * third / second**2, 1)
    stops = expected >= _EXPECTED_BEYOND and distinct[-1] >= _LEAST_TOP
    return negative if stops or names_count(name) else distinct[:0]


def _high_codes(distinct: Floats, counts: Ints, step: float) -> Floats:
    """The last values, such as 98 and 99 or 8 and 9, if an empty stretch sets them apart."""
    most = len(leading_nines(distinct[::-1])) or (distinct[-1] == 9) * (distinct >= 7).sum()
    for size in range(min(most, len(distinct) - 2), 0, -1):
        rest, codes, coded = distinct[:-size], distinct[-size:], counts[-size:].sum()
        spacing, gap = np.diff(rest[-4:]).mean(), codes[0] - rest[-1]
        if spacing == step == 1:  # the p-value, if rows were spread evenly past the others
            apart = gap > 1 and (size / (codes[-1] - rest[-1])) ** coded < _ALPHA
        else:
            apart = len(rest) >= 4 and gap > _SPACINGS_TO_CODE * spacing
        if apart and coded >= _FEWEST_CODED:
            return codes
    return distinct[:0]
