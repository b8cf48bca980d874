"""The additive model over time (see `temporal`), as a node's location plus its noise."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pandas_causalda.base.cache import cached, combine
from pandas_causalda.base.records import Signature
from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.data.columns import Column
from pandas_causalda.data.panels.panel import Layout
from pandas_causalda.data.parents import Parents
from pandas_causalda.mechanisms.base import FittedMechanism
from pandas_causalda.mechanisms.numeric.quantiles import Quantiles, residual_quantiles
from pandas_causalda.mechanisms.over_time.readings import Reading, trimmed
from pandas_causalda.mechanisms.trial import SelfScoring, Trial
from pandas_causalda.temporal import PanelModel, ParentTerm

NUMBER = -1
"""In place of a level, for a term that reads its parent as a number."""
_LONGEST_MEMORY = 400  # periods
_FARTHEST = 1_000_000  # periods; each one on the way to a date costs memory


@dataclass(frozen=True, eq=False)
class Location(Reading, stored_as="location"):
    """The unit's level, the calendar, each parent's carried-over curve, and their products."""

    model: PanelModel
    sources: tuple[tuple[int, int], ...]
    """For each term, its parent's position and the level that it indicates."""
    time_parent: int | None
    unit_parent: int | None
    """If time or the unit is a parent, the calendar or the level follows its value."""
    unit_values: Floats
    """That parent's value in each unit."""
    lags: tuple[int, ...] = ()
    start: float = 0.0
    """Added, times the unit's size, in the first periods, where lags are missing."""

    def read(self, parents: Parents, layout: Layout) -> Floats:
        units, periods = self._cells(parents, layout)
        terms, calendar = self._terms(parents, layout, units), self._calendar(units, periods)
        total = sum(terms, self.model.level[units] + calendar)
        if self.model.interactions:
            total += self.model.interactions(terms, calendar, units[:, 0])
        total[:, : max(self.lags, default=0)] += self.start * self.model.size[units[:, :1]]
        return np.asarray(total.ravel())

    def contrast_draws(
        self, after: Parents, before: Parents, layout: Layout, weights: Floats
    ) -> Floats:
        """Posterior draws (draw, series) of the location's change, in a weighted sum of rows."""
        totals = np.zeros(
            (len(self.model.draws[0].weights) if self.sources else 1, len(layout.units))
        )
        for term, source in zip(self.model.draws, self.sources, strict=True):
            new, old = (term_values(side, layout, source) for side in (after, before))
            if not np.array_equal(new, old, equal_nan=True):
                rows = layout.grid(weights)
                totals += self._evaluate(term, layout.units, new, rows)
                totals -= self._evaluate(term, layout.units, old, rows)
        if joint := self.model.interactions:
            for side, sign in ((after, 1), (before, -1)):
                units, periods = self._cells(side, layout)
                terms, calendar = self._terms(side, layout, units), self._calendar(units, periods)
                columns = joint.columns(terms, calendar, units[:, 0])
                totals += sign * joint.draws @ (columns * layout.grid(weights)).sum(axis=2)
        return totals

    def _terms(self, parents: Parents, layout: Layout, units: Ints) -> list[Floats]:
        return [
            self._evaluate(term, units[:, 0], term_values(parents, layout, source))
            for term, source in zip(self.model.terms, self.sources, strict=True)
        ]

    def _calendar(self, units: Ints, periods: Ints) -> Floats:
        first = int(periods.min())
        calendar = self.model.calendar_at(np.arange(first, periods.max() + 1))
        return np.asarray(calendar[units, periods - first])

    def _evaluate(self, term: ParentTerm, units: Ints, values: Floats, *rows: Floats) -> Floats:
        """The term on these units' values, or its curves' totals over ``rows``.

        One history is cached, since most parents are the same in every scenario of a request.
        """

        def compute() -> Floats:
            chosen = term.for_units(units)
            return chosen.unit_totals(values, *rows) if rows else chosen(values)

        if len(units) > len(self.model.level):
            return compute()
        return cached((term, combine(a.tobytes() for a in (units, values, *rows))), compute)

    def kernel(self, term: int, values: Floats) -> Floats:
        """The weights of a parent's present and past values, averaged over the term's curves."""
        curves = self.model.terms[term].curves
        if not curves.carries.any():
            return np.ones(1)
        impulse = np.eye(1, _LONGEST_MEMORY)
        sizes = self.model.terms[term].each(values).std(axis=2).mean(axis=1) + 1e-300
        return trimmed(sizes @ curves.adstock(impulse)[:, 0])

    def _cells(self, parents: Parents, layout: Layout) -> tuple[Ints, Ints]:
        units = np.broadcast_to(layout.units[:, None], layout.periods.shape)
        periods = layout.periods
        if self.unit_parent is not None:
            order = np.argsort(self.unit_values)
            values = layout.grid(parents.values[self.unit_parent])
            found = order.take(np.searchsorted(self.unit_values[order], values), mode="clip")
            units = np.where(self.unit_values[found] == values, found, units)
        if self.time_parent is not None and (timeline := layout.panel.timeline):
            stated = timeline.periods_of(layout.grid(parents.values[self.time_parent]))
            periods = (
                np.where(np.isnan(stated), periods, stated)
                .clip(-_FARTHEST, _FARTHEST)
                .astype(np.intp)
            )
        return units, periods

    def is_valid(self, signature: Signature) -> Any:
        special = (p for p in (self.time_parent, self.unit_parent) if p is not None)
        return len(self.sources) == len(self.model.terms) and signature.has_inputs(
            *(position for position, _ in self.sources), *special
        )


def term_values(parents: Parents, layout: Layout, source: tuple[int, int]) -> Floats:
    """(series, step): a parent's values, or the indicator of one of its levels."""
    position, level = source
    values = layout.grid(parents.values[position])
    return np.asarray(values if level == NUMBER else indicator(values, level))


def indicator(values: Floats, level: int) -> Floats:
    return np.where(np.isnan(values), np.nan, values == level)


@dataclass(frozen=True, eq=False)
class LocationScale(FittedMechanism, stored_as="location_scale"):
    """Its last two inputs are the row's location and the scale of its noise."""

    residuals: Quantiles
    description = "additive regression over time"

    def evaluate(self, parents: Parents, noise: Floats) -> Floats:
        return parents.values[-2] + parents.values[-1] * self.residuals.value_at(noise)

    def recover(self, parents: Parents, values: Floats) -> Floats:
        return self.residuals.share_below((values - parents.values[-2]) / parents.values[-1])

    def is_valid(self, signature: Signature) -> Any:
        return len(signature.inputs) >= 2


class AroundLocation(SelfScoring):
    """Learns the noise of a `LocationScale`. Its record is on the rows that gave the location."""

    def trial(self, parents: Parents, values: Floats, column: Column) -> Trial[FittedMechanism]:
        location, scale = parents.values[-2:]
        fitted = LocationScale(residual_quantiles((values - location) / scale, parents.weights))
        below, above = (fitted.recover(parents, edge) for edge in column.support.window(values))
        return Trial(fitted, above - below, location, values)
