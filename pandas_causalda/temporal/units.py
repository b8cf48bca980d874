"""Means, trends and first values of the units of a panel."""

import numpy as np

from pandas_causalda.base.types import Floats, Mask


def unit_means(values: Floats, rows: Mask) -> Floats:
    """Each unit's mean over the given rows, or 0 where it has none."""
    return np.asarray(np.where(rows, values, 0).sum(axis=-1) / np.maximum(rows.sum(axis=-1), 1))


def within_units(values: Floats, rows: Mask) -> Floats:
    """The values less their unit's mean, and 0 outside the given rows."""
    return np.where(rows, values - unit_means(values, rows)[..., None], 0)


def own_trends(values: Floats, rows: Mask) -> Floats:
    """Each unit's straight line in time (unit, period), less its mean and the common slope."""
    periods = np.arange(rows.shape[1], dtype=np.float64)
    time = periods - unit_means(np.broadcast_to(periods, rows.shape), rows)[:, None]
    squares = (time**2 * rows).sum(axis=1) + 1e-9
    products = (time * within_units(values, rows)).sum(axis=1)
    return np.asarray((products / squares - products.sum() / squares.sum())[:, None] * time)


def first_values(values: Floats, rows: Mask) -> Floats:
    """Each unit's value in the first of the given rows, or 0 where it has none."""
    return unit_means(values, rows & (rows.cumsum(axis=-1) == 1))


def never_turns_back(values: Floats) -> bool:
    """Whether it only rises or only falls, as a treatment that is rolled out does."""
    seen = np.isfinite(values)
    return any((b.accumulate(values, axis=1) == values)[seen].all() for b in (np.fmax, np.fmin))


def values_before(values: Floats) -> Floats:
    """What a parent (unit, period) was before the table: each unit's mean, or a rollout's start."""
    seen = np.isfinite(values)
    before = (first_values if never_turns_back(values) else unit_means)(values, seen)
    return np.where(some := seen.any(axis=1), before, before[some].mean())
