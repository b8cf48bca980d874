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
