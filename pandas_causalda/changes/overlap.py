"""The rows whose parents' values occur in both frames. Only they can tell of a mechanism."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from pandas_causalda.base.types import Floats, Ints, Mask
from pandas_causalda.data.columns import code_column
from pandas_causalda.data.parents import Parents
from pandas_causalda.data.resampling import subsample
from pandas_causalda.mechanisms import AUTO

MOST_ROWS = 50_000
"""Of each frame. More would cost memory, and show only changes too small to matter."""
_ROWS_FOR_PROPENSITY = 10_000
"""Of the smaller frame. The scores' own regression, on all rows, takes out what more would add."""
_MOST_ODDS = 50
"""A row this much more typical of one frame has no counterpart in the other."""
_GAPS = 3
"""A frame's range of a parent ends this many average gaps beyond its last value."""
_FEWEST_FOR_RANGE = 5


class Overlap(NamedTuple):
    rows: Ints
    propensity: Floats
    """For each of them, the probability of being in the other frame, given its parents."""


def find_overlap(parents: Parents, in_other: Mask, weights: Floats, usable: Mask) -> Overlap | None:
    """None if the two frames' parents have nothing in common."""
    inside = usable.copy()
    for column, values in parents:
        for side in (usable & in_other, usable & ~in_other):
            inside &= _occurs(values, side, is_label=bool(column.n_levels))
    sides = (np.flatnonzero(inside & side) for side in (~in_other, in_other))
    rows = np.concatenate([side[subsample(len(side), MOST_ROWS)] for side in sides])
    if len(np.unique(in_other[rows])) < 2:
        return None
    share = np.average(in_other[rows], weights=weights[rows])
    if not parents.columns:
        return Overlap(rows, np.full(len(rows), share))
    given = replace(parents.take(rows), weights=weights[rows] if np.ptp(weights) else None)
    # Steps and codes would only tell the rows apart: units share a week's value of a parent.
    smaller = np.bincount(in_other[rows]).min()
    train = subsample(len(rows), int(len(rows) * _ROWS_FOR_PROPENSITY / smaller))
    mechanism = AUTO.smooth_in(range(len(given.columns))).fit(
        given.take(train), in_other[rows[train]].astype(float), code_column(2)
    )
    propensity = 1 - mechanism.recover(given, np.full(len(rows), 0.5))
    kept = np.abs(logit(propensity.clip(1e-12, 1 - 1e-12)) - logit(share)) < np.log(_MOST_ODDS)
    both = len(np.unique(in_other[rows[kept]])) == 2
    return Overlap(rows[kept], propensity[kept]) if both else None


def _occurs(values: Floats, side: Mask, *, is_label: bool) -> Mask:
    """Among one frame's levels, or in its range. A structurally missing value is like a level."""
    seen = values[side & ~np.isnan(values)]
    if is_label:
        near = np.isin(values, seen)
    elif len(seen) < _FEWEST_FOR_RANGE:
        near = np.full(len(values), bool(len(seen)))
    else:
        margin = _GAPS * np.ptp(seen) / len(seen)
        near = (values >= seen.min() - margin) & (values <= seen.max() + margin)
    return np.where(np.isnan(values), len(seen) < side.sum(), near)
