"""Which columns of a wide table could share a rule, so that the search need not try all pairs."""

import numpy as np

from pandas_causalda.base.types import Floats, Ints, Mask
from pandas_causalda.data.correlations import partial_correlations
from pandas_causalda.data.encoding import indicators, standardised
from pandas_causalda.fidelity.pair import Pair

_NARROW = 30  # up to this many columns, trying all costs little
_CLOSEST = 12
_TIGHT = 0.5
"""The terms of an exact formula have a partial correlation of nearly 1, however many they are."""
_PROBED_ROWS = 100
_MOSTLY = 0.95
_MOST_STATES = 3000  # their table of counts grows by the square
_FEWEST_EXPECTED = 2.0
"""Empty cells in which fewer rows are expected, all told, are no sign of anything."""


def related_columns(pair: Pair) -> Mask:
    """For each column, the others that an identity, an inequality or a fixed value may involve."""
    real, count = pair.values[:, : pair.n_real], len(pair.columns)
    if count <= _NARROW:
        return ~np.eye(count, dtype=bool)
    with np.errstate(divide="ignore"):  # a product is a sum of logarithms
        related = _closest(real) | _closest(np.log(np.abs(real)))
    probe = real[:, :: 1 + pair.n_real // _PROBED_ROWS]
    below = np.array([(values < probe).mean(axis=1) for values in probe]) < 1 - _MOSTLY
    related |= below | below.T
    related |= np.array([column.units != (1, 0) or column.n_levels > 0 for column in pair.columns])
    related |= (real == 0).any(axis=1)
    return related & ~np.eye(count, dtype=bool)


def _closest(table: Floats) -> Mask:
    """For each column, those with which its partial correlation is highest."""
    scores = np.zeros(table.shape)
    for row, values in zip(scores, table, strict=True):
        if (known := np.isfinite(values)).any():
            row[known] = standardised(values[known])
    partial = partial_correlations(scores)
    least = np.minimum(np.sort(partial, axis=1)[:, -_CLOSEST - 1], _TIGHT)
    return np.asarray(partial >= least[:, None])


def may_exclude(states: list[Ints]) -> Mask:
    """For each two of these coded columns, whether some of their states never meet, yet should."""
    sizes = np.array([codes.max() + 1 for codes in states], dtype=np.intp)
    if len(states) <= _NARROW or sizes.sum() > _MOST_STATES:
        return np.ones((len(states),) * 2, dtype=bool)
    flags = np.hstack([indicators(*item) for item in zip(states, sizes, strict=True)], dtype="f4")
    totals, starts = flags.sum(axis=0), sizes.cumsum() - sizes
    expected = np.outer(totals, totals / len(flags)) * (flags.T @ flags == 0)
    expected = np.add.reduceat(np.add.reduceat(expected, starts), starts, axis=1)
    return np.asarray(expected >= _FEWEST_EXPECTED)
