"""What a mechanism of independent rows reads over time: carry-over, the calendar and the unit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pandas_causalda.base.types import Floats, Name
from pandas_causalda.data.columns import Column, TimeColumn, code_column
from pandas_causalda.data.panels.dependence import follows, smallest
from pandas_causalda.data.parents import Parents
from pandas_causalda.mechanisms.over_time.additive import indicator
from pandas_causalda.mechanisms.over_time.readings import (
    Adstock,
    ByParent,
    ByPeriod,
    ByUnit,
    ByUnitAndPeriod,
    Clock,
    Lag,
    Reading,
    number_column,
)
from pandas_causalda.mechanisms.selected import Selecting
from pandas_causalda.mechanisms.trial import SelfScoring
from pandas_causalda.scm.node import Node
from pandas_causalda.scm.over_time.family import Family
from pandas_causalda.scm.specification import Specification
from pandas_causalda.temporal.units import confounding_trends, values_before

_SHORT = 80  # periods; with more, a unit's own term is hardly shrunk
_MOST_LEVELS = 8  # of a parent; each costs an input
_FOLLOWS = 0.05  # the p-value at which a node counts as following a trend
_FEW_UNITS = 12
"""With more units, a root reads its unit's mean, which is much quicker than a term for each."""


def parent_readings(family: Family, kernels: dict[int, Floats]) -> list[Reading]:
    """Those that stand in for a parent: its carried-over values, or for the unit its level."""
    inputs, found = family.histories, list[Reading]()
    for position, kernel in kernels.items():
        column = inputs.columns[position]
        usual = values_before(family.layout.grid(inputs.values[position]))
        carried = Adstock(column, position, kernel, usual)
        values = carried.read(inputs, family.layout)
        found.append(replace(carried, column=number_column(column.name, values)))
    if (unit := family.unit_parent) is not None:
        keys, order = np.unique(family.unit_means(inputs.values[unit]), return_index=True)
        found += [ByParent(number_column("unit", v), unit, keys, v[order]) for v in family.levels]
    return found


def context_readings(family: Family, same_in_all_units: bool) -> list[Reading]:
    """The time and the unit, unless they are parents already."""
    panel, found = family.grid.panel, list[Reading]()
    if panel.timeline and family.time_parent is None and panel.n_periods > 1:
        if isinstance(column := panel.timeline.column, TimeColumn):
            found.append(Clock(replace(column, name="time")))
        else:
            periods = np.arange(float(panel.n_periods))
            found.append(Clock(number_column("time", periods, "count"), counts_periods=True))
    if panel.timeline and (part := panel.timeline.part) and family.position(part.name) is None:
        parts = panel.timeline.parts_at(np.arange(panel.n_periods))
        found.append(ByPeriod(replace(part, name="part of the time"), parts))
    if (
        panel.n_units > 1
        and family.unit_parent is None
        and not (same_in_all_units or family.ends_series)
    ):
        if family.levels:
            found += [ByUnit(number_column("unit", levels), levels) for levels in family.levels]
        elif family.sources or panel.n_units <= _FEW_UNITS or family.node.column.n_levels > 2:
            codes = np.arange(float(panel.n_units))
            found.append(ByUnit(replace(code_column(panel.n_units), name="unit"), codes))
            found += _usual_parents(family)
        else:
            means = family.unit_means(family.values)
            found.append(ByUnit(number_column("unit", means), means))
    return [*found, *_parents_trends(family)]


def _usual_parents(family: Family) -> Iterator[Reading]:
    """Each unit's means of its changing parents (Mundlak, 1978).

    Units' terms are shrunk, so a parent would else get the credit for what sets its units apart.
    """
    panel, layout = family.grid.panel, family.layout
    if not panel.timeline or panel.n_periods > _SHORT or panel.n_units <= _FEW_UNITS:
        return
    for name, values in _parents_as_numbers(family):
        means = family.unit_means(values)
        rounding = 1e-9 * np.abs(means).max()
        changes = np.abs(values - layout.each_row(means[layout.units])) > rounding
        if np.ptp(means) > rounding and changes.any():
            yield ByUnit(number_column(f"usual {name}", means), means)


def _parents_trends(family: Family) -> Iterator[Reading]:
    """Those that the node follows. A mechanism hardly shrinks them, so a needless one is costly.

    Not with feedback: a trend holds later values, and those answer the node's own noise.
    """
    if not family.grid.panel.timeline or family.ends_series or family.answering:
        return
    layout = family.layout
    outcomes = [layout.grid(own) for own in _as_numbers(family.node.column, family.values)]
    for name, values in _parents_as_numbers(family):
        grid = layout.grid(values)
        trends = confounding_trends(grid, ~np.isnan(grid))
        if trends is not None and smallest([follows(y, trends, grid) for y in outcomes]) < _FOLLOWS:
            yield ByUnitAndPeriod(number_column(f"trend of {name}", trends), trends)


def _parents_as_numbers(family: Family) -> Iterator[tuple[Name, Floats]]:
    """All but the time and the unit."""
    for column, values in family.parents:
        if column.name not in family.grid.panel.names:
            yield from ((column.name, own) for own in _as_numbers(column, values))


def _as_numbers(column: Column, values: Floats) -> list[Floats]:
    """A label becomes its dummies, unless they are too many."""
    if column.kind != "categorical" or column.n_levels <= 2:
        return [values]
    levels = range(1, column.n_levels) if column.n_levels <= _MOST_LEVELS else ()
    return [indicator(values, level) for level in levels]


def with_readings(family: Family, readings: Sequence[Reading]) -> Parents:
    read = ((r.column, r.read(family.histories, family.layout)) for r in readings)
    return family.inputs.joined(*read)


def arranged(
    mechanism: SelfScoring,
    specification: Specification,
    node: Node,
    lags: Sequence[Lag],
    readings: Sequence[Reading],
) -> SelfScoring:
    """The mechanism for a node's parents, lags and readings, of which some replace a parent."""
    sources = [*node.parent_names, *(lag.source for lag in lags)]
    positions, count = list(range(len(sources))), len(sources)
    for position, reading in enumerate(readings, count):
        if isinstance(reading, Adstock | ByParent) and positions[reading.parent] < count:
            positions[reading.parent] = position
        else:
            positions.append(position)
    if signs := specification.signs(node.name, sources):
        mechanism = mechanism.directed(signs) or mechanism
    # Noise that persists would pass for steps in time, and those would absorb the parents' effects.
    mechanism = mechanism.smooth_in([i for i, read in enumerate(positions) if read >= count])
    levelling = specification.saturating(node.name)
    names = zip((*node.parent_names, *(lag.column.name for lag in lags)), sources, strict=True)
    saturating = [name for name, source in names if source in levelling]
    if saturating or len(positions) < count + len(readings):
        return Selecting(mechanism, saturating, tuple(positions))
    return mechanism
