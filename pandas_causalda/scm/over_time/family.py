"""One node with its parents and lags, on the training rows' grid of units by periods."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pandas_causalda.base.types import Floats, Mask, Name
from pandas_causalda.data.dataset import Dataset
from pandas_causalda.data.encoding import normal_scores
from pandas_causalda.data.panels import dependence
from pandas_causalda.data.panels.panel import Layout, Panel
from pandas_causalda.data.parents import Parents
from pandas_causalda.graph import Graph, reachable
from pandas_causalda.mechanisms import FittedMechanism
from pandas_causalda.mechanisms.over_time.dynamics import with_lags
from pandas_causalda.mechanisms.over_time.readings import Lag
from pandas_causalda.scm.node import Node
from pandas_causalda.scm.specification import Specification
from pandas_causalda.temporal.gaps import filled

FEWEST_ROWS = 10
_LEAST_COMPLETE = 0.2
"""With a smaller share of complete rows, a missing parent is learned as a state of its own."""


class Grid:
    """A dataset's columns as whole series, with NaN in the skipped periods."""

    def __init__(self, data: Dataset, panel: Panel) -> None:
        assert data.cells is not None
        units, periods = data.cells
        self.panel, self.data = panel, data
        if panel.timeline:
            series, cells = np.arange(panel.n_units), units * panel.n_periods + periods
        else:  # each row is a series
            series, cells = units, np.arange(len(units))
        steps = np.tile(np.arange(panel.n_periods), (len(series), 1))
        self.layout = Layout(panel, series, 0 * series, series, steps, cells)
        self.weights = None if data.weights is None else np.nan_to_num(self._spread(data.weights))

    def values(self, name: Name) -> Floats:
        return self._spread(self.data.values(name))

    def _spread(self, values: Floats) -> Floats:
        spread = np.full(self.layout.size, np.nan)
        spread[self.layout.cells] = values
        return spread


@dataclass(frozen=True, eq=False)
class Family:
    node: Node
    """As fitted on rows that count as independent."""
    nodes: dict[Name, Node]
    specification: Specification
    graph: Graph
    """Without latent nodes."""
    grid: Grid
    levels: tuple[Floats, ...] = ()
    """The units' levels, to be read in place of the unit: see `drawn_levels`."""
    outliers: Mask | None = None
    """Cells whose values count as missing."""

    @property
    def layout(self) -> Layout:
        return self.grid.layout

    @cached_property
    def values(self) -> Floats:
        values = self.grid.values(self.node.name)
        return values if self.outliers is None else np.where(self.outliers, np.nan, values)

    @cached_property
    def lags(self) -> tuple[Lag, ...]:
        edges = (edge for edge in self.graph.lagged if edge[1] == self.node.name)
        return tuple(Lag.of(self.nodes[parent].column, lag) for parent, _, lag in edges)

    @cached_property
    def sources(self) -> tuple[Name, ...]:
        """The node behind each of the `inputs`."""
        return (*self.node.parent_names, *(lag.source for lag in self.lags))

    @cached_property
    def parents(self) -> Parents:
        values = tuple(map(self.grid.values, self.node.parent_names))
        return Parents(self.node.parents, values, self.layout.size, self.grid.weights)

    @cached_property
    def inputs(self) -> Parents:
        """The parents, then the lags."""
        return with_lags(self.parents, self.lags, self.grid.values, self.layout)

    @cached_property
    def answering(self) -> set[Name]:
        """Those of the `sources` that the node's own earlier values influence."""

        def children(name: Name) -> list[Name]:
            return [*self.graph.children(name), *self.graph.lagged_children(name)]

        return reachable([self.node.name], children) & {*self.sources}

    @cached_property
    def histories(self) -> Parents:
        """The `inputs` without the gaps of those that may carry over.

        One that answers the node keeps its gaps, since its later values hold the node's noise.
        """
        panel, inputs = self.grid.panel, self.inputs
        if not panel.timeline:
            return inputs
        every, kept = list(inputs.values), {*panel.names, *self.answering}
        for position, (column, values) in enumerate(self.parents):
            carries = column.n_levels <= 2 and self.rates.get(position) != 0
            at_random = not self.nodes[column.name].structural
            if carries and at_random and column.name not in kept:
                every[position] = filled(self.layout.grid(values), panel.timeline.seasons).ravel()
        return replace(inputs, values=tuple(every))

    @cached_property
    def rates(self) -> dict[int, float]:
        """The known carry-over, by the parent's position: as stated, and none for the time."""
        node, timeline = self.node, self.grid.panel.timeline
        known = {(name, node.name): 0.0 for name in (timeline.names if timeline else ())}
        known |= self.specification.carryover
        edges = enumerate((name, node.name) for name in node.parent_names)
        return {position: known[edge] for position, edge in edges if edge in known}

    @cached_property
    def usable(self) -> Mask:
        """The rows to learn from: with a value, and with no parent missing at random."""
        recorded = complete = ~np.isnan(self.values)
        for column, values in self.parents:
            if not self.nodes[column.name].structural:
                complete = complete & ~np.isnan(values)
        enough = complete.sum() >= max(FEWEST_ROWS, _LEAST_COMPLETE * recorded.sum())
        return complete if enough else recorded

    @cached_property
    def ends_series(self) -> bool:
        """Such an event is modelled by its hazard: with no unit's level, and with fresh noise."""
        return self.grid.data.ends_series(self.node.name)

    def position(self, name: Name | None) -> int | None:
        """Where a node is among the parents, if it is one."""
        return self.node.parent_names.index(name) if name in self.node.parent_names else None

    @property
    def time_parent(self) -> int | None:
        """Dates that the graph takes for labels are a parent like any other."""
        timeline = self.grid.panel.timeline
        if not timeline or timeline.part or (position := self.position(timeline.name)) is None:
            return None
        return position if self.node.parents[position].kind == timeline.column.kind else None

    @property
    def unit_parent(self) -> int | None:
        columns = self.grid.panel.unit_columns
        return self.position(columns[0].name) if len(columns) == 1 else None

    def unit_means(self, values: Floats) -> Floats:
        """A unit without values gets the mean of all."""
        units, seen = self.layout.each_row(self.layout.units), ~np.isnan(values)
        counts = np.bincount(units[seen], minlength=self.grid.panel.n_units)
        totals = np.bincount(units[seen], values[seen], len(counts))
        return np.asarray(np.where(counts > 0, totals / counts.clip(1), values[seen].mean()))

    def noise_range(self, mechanism: FittedMechanism, inputs: Parents, rows: Mask) -> Floats:
        """(2, unit, period): between which noises the mechanism gives these rows' values.

        On a large grid only a corner is worked out, which is enough to measure dependence.
        """
        corner = np.zeros(self.layout.periods.shape, dtype=bool)
        dependence.corner(corner)[:] = True
        rows = rows & corner.ravel()
        ends, some = np.full((2, self.layout.size), np.nan), inputs.take(rows)
        for end, edge in zip(ends, self.node.column.support.cell(self.values[rows]), strict=True):
            end[rows] = mechanism.recover(some, edge)
        return ends.reshape(2, *self.layout.periods.shape)

    @cached_property
    def noise_scores(self) -> Floats | None:
        """Of the independent fit, on a corner of the grid. None if there is no noise to test."""
        rows = self.usable
        if rows.sum() < FEWEST_ROWS or self.node.quality > 1 - 1e-6:
            return None
        noise = dependence.corner(self.noise_range(self.node.mechanism, self.parents, rows).mean(0))
        if self.node.column.n_levels or len(self.node.column.support.masses):
            return noise - 0.5  # ranks would magnify the small errors of the fitted shares
        return noise * 0 + normal_scores(noise.ravel().round(9)).reshape(noise.shape)

    @cached_property
    def p_values(self) -> tuple[float, float]:
        """That the noise of the independent fit is independent, and that no parent carries over."""
        assert self.grid.panel.timeline
        if (scores := self.noise_scores) is None:
            return 1.0, 1.0
        past = [
            dependence.on_the_past(scores, dependence.scored(self.layout.grid(values)))
            for position, (column, values) in enumerate(self.parents)
            if column.n_levels <= 2 and column.name not in self.grid.panel.timeline.names
        ]
        # A root's spread may change with time, though its mean does not.
        aspects = [scores] if self.sources else [scores, np.abs(scores)]
        tests = [dependence.dependence(grid, self.grid.panel.timeline.seasons) for grid in aspects]
        return dependence.smallest(tests), dependence.smallest(past)
