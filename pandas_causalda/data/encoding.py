"""Encoded columns as features: ranks, normal scores, standardised values and indicators."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.special import ndtri

from pandas_causalda.base.types import Floats, Ints


def tally(values: Floats) -> tuple[Floats, Ints, Ints]:
    """Of complete values: the sorted distinct ones, each row's place among them, and counts."""
    if len(values) and values.min() >= 0 and values.max() < len(values):
        codes = values.astype(np.intp)
        if (codes == values).all():  # as labels are, which then need no sorting
            seen = np.flatnonzero(counts := np.bincount(codes))
            places = codes if len(seen) == len(counts) else (np.cumsum(counts > 0) - 1)[codes]
            return seen.astype(float), places, counts[seen]
    return np.unique(values, return_inverse=True, return_counts=True)


def mid_ranks(values: Floats) -> Floats:
    """Ranks as shares strictly between 0 and 1. Ties share their mean rank, and NaN gets 1/2."""
    present = ~np.isnan(values)
    _, index, counts = tally(values[present])
    ranks = np.full(len(values), 0.5)
    ranks[present] = ((counts.cumsum() - counts / 2) / len(index))[index]
    return ranks


def normal_scores(values: Floats) -> Floats:
    """The standard normal quantiles of the ranks, and 0 for NaN."""
    return np.asarray(ndtri(mid_ranks(values)))


def standardised(values: Floats) -> Floats:
    """Complete values with mean 0 and variance 1. A constant becomes 0."""
    centred = values - values.mean()
    centred /= np.abs(centred).max() or 1  # so that squares neither overflow nor vanish
    return np.asarray(centred / (centred.std() or 1))


def by_frequency(values: Floats, most: int | None = None) -> Ints:
    """Codes from 0 for the commonest value. NaN is a value; the rarest share code ``most - 1``."""
    index, counts = np.unique(values, return_inverse=True, return_counts=True)[1:]
    codes = np.argsort(np.argsort(-counts, kind="stable"))
    return np.asarray((codes if most is None else np.minimum(codes, most - 1))[index])


def indicators(codes: Ints, width: int) -> Floats:
    """One column of 0 and 1 for each code. Codes beyond the width share the columns in turn."""
    return np.asarray(codes[:, None] % width == np.arange(width), dtype=float)


def midpoints(values: Floats) -> Floats:
    """Halfway between neighbours, without overflow."""
    return values[:-1] / 2 + values[1:] / 2


def group_sums(table: Floats, codes: Ints, n_groups: int = 0) -> Floats:
    """The sum (group, column) of each column over the rows that share a code."""
    return np.column_stack([np.bincount(codes, column, n_groups) for column in table.T])


def row_groups(columns: Iterable[Floats | Ints], n_rows: int) -> tuple[Ints, Ints]:
    """The first of each set of equal rows, and each row's set. NaN equals NaN."""
    groups = np.zeros(n_rows, dtype=np.intp)
    for column in columns:
        codes, found = pd.factorize(column, use_na_sentinel=False)
        groups, distinct = pd.factorize(groups * len(found) + codes)
        if len(distinct) == n_rows:
            break
    return np.flatnonzero(np.diff(np.maximum.accumulate(groups), prepend=-1)), groups


def orthonormal(terms: Floats) -> Floats:
    """Each row centred, less what the earlier ones explain, and standardised; or else dropped."""
    kept, count = np.empty(terms.shape), 0
    for term in terms - terms.mean(axis=1, keepdims=True):
        rest = term - (kept[:count] @ term / len(term)) @ kept[:count]
        if (square := rest @ rest) > 1e-10 * (term @ term):
            kept[count] = rest * (len(term) / square) ** 0.5
            count += 1
    return kept[:count]
