"""Means, trends and first values of the units of a panel."""

import numpy as np

from pandas_causalda.base.types import Floats, Mask


def unit_means(values: Floats, rows: Mask) -> Floats:
    """Each unit's mean over the given rows, or 0 where it has none."""
    return np.asarray(np.where(rows, values, 0).sum(axis=-1) / np.maximum(rows.sum(axis=-1), 1))


def within_units(values: Floats, rows: Mask) -> Floats:
    """The values less their unit's mean, and 0 outside the given rows."""
    return np.where(rows, values - unit_means(values, rows)[..., None], 0)


def confounding_trends(values: Floats, rows: Mask) -> Floats | None:
    """A parent's straight line in each unit (unit, period), less its mean and the common slope.

    As a control, it keeps spend from getting the credit where stores that grow also spend more
    (correlated random trends; Wooldridge, 2004). None if the lines are flat or the whole parent,
    and for a rollout, whose trend would take most of the contrast of before and after.
    """
    periods = np.arange(rows.shape[1], dtype=np.float64)
    time = periods - unit_means(np.broadcast_to(periods, rows.shape), rows)[:, None]
    within, squares = within_units(values, rows), (time**2 * rows).sum(axis=1) + 1e-9
    slopes = (time * within).sum(axis=1) / squares
    trends: Floats = (slopes - np.average(slopes, weights=squares))[:, None] * time
    left = within - slopes[:, None] * time
    distinct = min(left[rows].std(), trends[rows].std()) > 1e-6 * within[rows].std() > 0
    return trends if distinct and not never_turns_back(values) else None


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
