"""Slips: the few rows of real data that break a rule, and do not cancel it."""

import math
from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.base.messages import listing
from pandas_causalda.base.types import Floats, Mask

_FEWEST_ROWS = 30
"""In fewer rows, one exception is as likely to show that there is no rule."""
_SHARE = 0.02
_TRIMMED = 0.06
"""The share of rows that one round leaves out for their errors, and again for their leverage."""
_ROUNDS = 3
_COLLAPSE = 8.0
"""Trimming ordinary noise divides its variance by about 2, and leaving out slips by far more."""
_PEAKED = 6.0
"""The kurtosis from which errors or terms may hold slips. A normal distribution has 3."""


def most_slips(n_rows: int) -> int:
    return math.ceil(_SHARE * n_rows) if n_rows >= _FEWEST_ROWS else 0


def describe_slips(rule: str, labels: "pd.Index[Any]") -> str:
    rows = "1 row breaks" if len(labels) == 1 else f"{len(labels):,} rows break"
    return f"{rows} the rule {rule}: {listing(labels.tolist())}. New rows obey it."


def solve(terms: Floats, values: Floats) -> Floats:
    """Least squares, for terms of any size."""
    from scipy.linalg import lstsq

    sizes, tolerance = np.abs(terms).max(axis=0) + 1e-300, np.finfo(float).eps * max(terms.shape)
    if not len(sizes):
        return np.empty(0)
    solution = lstsq(terms / sizes, values, tolerance, check_finite=False, lapack_driver="gelsy")
    return np.asarray(solution[0] / sizes)


def rows_without_slips(terms: Floats, values: Floats, errors: Floats) -> Mask | None:
    """Most rows, if they fit far better than all do with these least-squares ``errors``.

    These are concentration steps, as in least trimmed squares (Rousseeuw and Van Driessen 2006).
    """
    count = math.ceil(_TRIMMED * len(values))
    if not most_slips(len(values)) or len(values) - 2 * count < terms.shape[1] + 5:
        return None
    squares = np.square(np.column_stack([terms - terms.mean(axis=0), errors]))
    squares /= squares.mean(axis=0) + 1e-300
    # A flag is peaked by nature, and the rows in which it is set are the only ones to show it.
    squares[:, :-1] *= ((terms != terms.min(axis=0)) & (terms != terms.max(axis=0))).any(axis=0)
    if np.square(squares).mean(axis=0).max() < _PEAKED:
        return None
    variance, kept = np.mean(errors**2), np.ones(len(values), dtype=bool)
    kept[np.argsort(squares[:, :-1].max(axis=1))[-count:]] = False
    for _ in range(_ROUNDS):
        kept[np.argsort(np.abs(errors) * kept)[-count:]] = False
        errors = np.abs(values - terms @ solve(terms[kept], values[kept]))
        if np.mean(errors[kept] ** 2) * _COLLAPSE > variance:
            return None
        kept = errors <= np.sort(errors)[-count - 1]
    return kept
