"""The columns that belong to the grid itself: time, units, and what never changes with them."""

import numpy as np

from pandas_causalda.base.types import Floats
from pandas_causalda.data.panels.dependence import is_shared
from pandas_causalda.mechanisms.over_time.dynamics import Dynamics, Scheduled
from pandas_causalda.mechanisms.over_time.readings import ByPeriod, ByUnit, Clock
from pandas_causalda.scm.over_time.family import Family

_AGREEMENT = 0.6
"""Cohen's kappa with the season before. A holiday that moves by a week still reaches it."""
_FEWEST_REPEATS = 12


def scheduled(family: Family) -> Dynamics | None:
    """For time, the unit, and the roots that these settle, such as a population or a holiday."""
    node, panel = family.node, family.grid.panel
    if panel.timeline and node.name in panel.timeline.names:
        by_period = ByPeriod(node.column, _by_period(family))
        clocked = (node.name, node.column.kind) == (panel.timeline.name, panel.timeline.column.kind)
        clock = Clock(node.column) if clocked else by_period
        return Dynamics(Scheduled("the time"), readings=(clock,))
    is_unit = node.name in panel.names
    if family.sources and not is_unit:
        return None
    if is_unit or is_constant_in_units(family):
        reading = ByUnit(node.column, _filled(_by_unit(family)[0], node.column.support.low))
        return Dynamics(
            Scheduled("the unit" if is_unit else "fixed in each unit"), readings=(reading,)
        )
    if not panel.timeline or (panel.n_units > 1 and not is_constant_in_periods(family)):
        return None
    values = np.fmax.reduce(family.layout.grid(family.values))
    if not _follows_calendar(values, panel.timeline.seasons):
        return None
    by_period = ByPeriod(node.column, _by_period(family))
    return Dynamics(Scheduled("fixed by the calendar"), readings=(by_period,))


def is_constant_in_units(family: Family) -> bool:
    high, low = _by_unit(family)
    repeats = (~np.isnan(family.values)).sum() - len(high)
    return bool(len(high) > 1 and repeats >= _FEWEST_REPEATS and not (high > low).any())


def is_constant_in_periods(family: Family) -> bool:
    grid = family.layout.grid(family.values)
    repeats = (~np.isnan(grid)).sum() - grid.shape[1]
    return bool(family.grid.panel.timeline and repeats >= _FEWEST_REPEATS and is_shared(grid))


def _by_period(family: Family) -> Floats:
    values = np.fmax.reduce(family.layout.grid(family.values))
    return _filled(values, family.node.column.support.low)


def _by_unit(family: Family) -> Floats:
    """Each unit's largest and smallest value."""
    ends, layout = np.full((2, family.grid.panel.n_units), np.nan), family.layout
    for end, extreme in zip(ends, (np.fmax, np.fmin), strict=True):
        extreme.at(end, layout.units, extreme.reduce(layout.grid(family.values), axis=1))
    return ends


def _follows_calendar(values: Floats, seasons: tuple[float, ...]) -> bool:
    """Whether it never turns back, as a year does, or repeats with a season, as a month does."""
    seen = values[~np.isnan(values)]
    if len(seen) < _FEWEST_REPEATS or not np.ptp(seen):
        return False
    if (np.diff(seen) >= 0).all() or (np.diff(seen) <= 0).all():
        return True
    shares = np.unique(seen, return_counts=True)[1] / len(seen)
    by_chance = float(shares @ shares)
    for lag in (round(length) for length in seasons if length + _FEWEST_REPEATS <= len(values)):
        # A run that lasts agrees with any lag, so the season must do better than half of it.
        same, midway = (_agreement(values, step) for step in (lag, lag // 2))
        floor = max(by_chance, midway)
        if floor < 1 and (same - floor) / (1 - floor) > _AGREEMENT:
            return True
    return False


def _agreement(values: Floats, lag: int) -> float:
    changes = values[lag:] - values[:-lag]
    return float((changes == 0).sum() / max((~np.isnan(changes)).sum(), 1))


def _filled(values: Floats, default: float) -> Floats:
    """A missing entry repeats the one before it."""
    last = np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(len(values))))
    return np.asarray(np.nan_to_num(values[last], nan=default))
