"""Finds parts that together stay within their whole, although a rest goes unrecorded."""

import numpy as np

from pandas_causalda.base.types import Floats
from pandas_causalda.data.columns import Column
from pandas_causalda.data.dataset import Dataset
from pandas_causalda.mechanisms.constraints.inequalities import is_inequality, most_inequality_slips
from pandas_causalda.scm.rules.linear import BoundedSum

_FEWEST_ROWS = 60  # in fewer, some sum of many columns fits under another by chance
_LEAST_SHARE = 0.6  # of the whole; a smaller sum is in no danger of passing it
_LEAST_FACTOR, _ERRORS = 0.5, 4.0
"""Given the other parts, one more unit of a part adds this much to the whole, and clearly."""


def find_parts(
    whole: Column, smaller: list[Column], table: Floats, data: Dataset
) -> BoundedSum | None:
    """``table`` has some rows of the columns that are each ``smaller``, and last of the whole."""
    table = table[:, ~np.isnan(table).any(axis=0)]
    size, wholes = table.shape[1], table[-1]
    if size < max(_FEWEST_ROWS, 3 * len(table)) or table[:-1].sum() < _LEAST_SHARE * wholes.sum():
        return None
    chosen, rest = list[int](), wholes
    for index in _contributors(table):
        left = rest - table[index]
        if np.count_nonzero(left < -1e-9 * wholes) <= most_inequality_slips(size):
            chosen, rest = [*chosen, index], left
    # Without any rest, it is an equality.
    if len(chosen) < 2 or not 1e-6 < rest.sum() / wholes.sum() < 1 - _LEAST_SHARE:
        return None
    parts = [smaller[index] for index in sorted(chosen)]
    sums = np.sum([whole.convert(part, data.values(part.name)) for part in parts], axis=0)
    if not is_inequality(sums * (1 - 1e-12), data.values(whole.name), -1, whole):
        return None
    text = f"{' + '.join(str(part.name) for part in parts)} <= {whole.name}"
    factors = np.array([*(part.units[0] for part in parts), -whole.units[0]])
    return BoundedSum((*parts, whole), text, factors, 0.0)


def _contributors(table: Floats) -> list[int]:
    """The rows of the table that add to its last one, clearest first."""
    centred = table - table.mean(axis=1, keepdims=True)
    inputs, wholes = centred[:-1], centred[-1]
    inverse = np.linalg.pinv(inputs @ inputs.T, hermitian=True)
    factors = inverse @ (inputs @ wholes)
    noise = np.square(wholes - factors @ inputs).sum() / (len(wholes) - len(table))
    scores = factors / np.sqrt(noise * np.abs(inverse.diagonal()) + 1e-300)
    clear = (factors > _LEAST_FACTOR) & (scores > _ERRORS)
    return [index for index in np.argsort(-scores, kind="stable").tolist() if clear[index]]
