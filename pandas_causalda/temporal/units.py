"""Means and first values of the units of a panel."""

import numpy as np

from pandas_causalda.base.types import Floats, Mask


def unit_means(values: Floats, rows: Mask) -> Floats:
    """Each unit's mean over the given rows, or 0 where it has none."""
    return np.asarray(np.where(rows, values, 0).sum(axis=-1) / np.maximum(rows.sum(axis=-1), 1))


def within_units(values: Floats, rows: Mask) -> Floats:
    """The values less their unit's mean, and 0 outside the given rows."""
    return np.where(rows, values - unit_means(values, rows)[..., None], 0)


def first_values(values: Floats, rows: Mask) -> Floats:
    """Each unit's value in the first of the given rows, or 0 where it has none."""
    return unit_means(values, rows & (rows.cumsum(axis=-1) == 1))


def values_before(values: Floats) -> Floats:
    """What a parent (unit, period) was before the table: each unit's mean, or its first value.

    The latter is for one that never turns back, such as a treatment that is rolled out.
    """
    seen = np.isfinite(values)
    rising, falling = (
        (bound.accumulate(values, axis=1) == values)[seen].all() for bound in (np.fmax, np.fmin)
    )
    before = first_values(values, seen) if rising or falling else unit_means(values, seen)
    return np.where(some := seen.any(axis=1), before, before[some].mean())
