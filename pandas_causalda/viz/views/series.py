"""A node over time: as observed, as it would have been in the scenario, and the difference."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pandas_causalda.base.types import Floats, Name
from pandas_causalda.viz.views import charts
from pandas_causalda.viz.views.axes import band, through
from pandas_causalda.viz.views.charts import Ticks
from pandas_causalda.viz.views.comparison import Comparison, Run
from pandas_causalda.viz.views.movement import Movement
from pandas_causalda.viz.views.periods import Periods
from pandas_causalda.viz.views.scales import NumberScale
from pandas_causalda.viz.views.shapes import Box, Path, line
from pandas_causalda.viz.views.units import Units, percent

AREA = Box(0, 0, 1000, 100)
"""The page stretches it to its own width, and so writes the labels itself."""
_MOST_POINTS = 520
"""Ten years of weeks. Of a longer series, neighbouring periods are averaged."""
_TIME_TICKS = (0.1, 0.3, 0.5, 0.7, 0.9)


class Strip(NamedTuple):
    """One chart over the frame's periods."""

    title: str
    paths: list[Path]
    ticks: Ticks


def time_ticks(periods: Periods) -> Ticks:
    chosen = dict.fromkeys(int(share * periods.count) for share in _TIME_TICKS)
    return [((period + 0.5) / periods.count, periods.label(period)) for period in chosen]


class Series:
    """The rows of one unit, or of all, averaged in each period."""

    def __init__(self, comparison: Comparison, unit: int | None) -> None:
        periods = comparison.periods
        assert periods
        self._comparison, self._unit = comparison, unit
        self.positions, _, self._facts = comparison.part(unit)
        self._count = min(periods.count, _MOST_POINTS)
        self._points = np.floor(periods.of_row[self.positions] * self._count / periods.count)
        self._xs = (np.arange(self._count) + 0.5) / self._count
        weights = comparison.weights
        self._weights = np.ones(len(self.positions)) if weights is None else weights[self.positions]

    def strips(self, run: Run, name: Name, change: Movement | None) -> list[Strip]:
        """Each row keeps its noise, so the two lines part only where the scenario has an effect."""
        comparison = self._comparison
        units, title = Units.of(comparison.nodes[name].column), str(name)
        samples, remark = [self._facts.values[name]], ""
        if run.given:
            remark = "A series has no scenario while something is seen"
        elif change and run.replayed and self._unit is None:
            samples.append(run.replayed[name])
        elif change:
            try:
                samples.append(comparison.replay(run.acting, self._unit)[1][name])
            except ValueError as error:  # a counterfactual assumes more than a sample does
                remark = f"The scenario has no series. {error}"
        if units.column.n_levels:
            if not change or (level := change.level) is None:
                level = int(units.column.n_levels == 2)
            samples = [np.where(np.isnan(values), np.nan, values == level) for values in samples]
            title = f"Share of {name} = {units.text(level)}"
        lines = [self._means(values) for values in samples]
        if units.column.n_levels:
            scale = NumberScale(units, -0.05, 1.05, 1, np.empty(0))
            ticks = [(float(scale.place(np.array(p))), percent(p)) for p in (0, 0.5, 1)]
        else:
            scale = _holding(units, lines)
            ticks = charts.value_ticks(scale, 4)
        paths = [
            Path(f"trace {style}-trace", through(AREA, self._xs, scale.place(means)))
            for style, means in zip(("observed", "scenario"), lines, strict=False)
        ]
        effect = samples[-1] - samples[0]
        return [Strip(title, paths[::-1], ticks), self.gain(remark or "Effect", effect, name)]

    def gain(self, title: str, values: Floats, name: Name) -> Strip:
        """Differences in a node, one for each of the `positions`, as an area around zero."""
        units = Units.of(self._comparison.nodes[name].column)
        means = np.nan_to_num(self._means(values))
        scale = _holding(units, [means, np.zeros(1)])
        zero = float(scale.place(np.array(0.0)))
        ends = [end for end in (means.min(), means.max()) if abs(scale.place(end) - zero) > 0.3]
        ticks = [(float(scale.place(end)), units.difference(end)) for end in ends]
        area = band(AREA, self._xs, np.full(self._count, zero), scale.place(means))
        axis = Path("axis", line([(AREA.left, AREA.y(zero)), (AREA.right, AREA.y(zero))]))
        return Strip(title, [axis, *[Path("scenario", area)] * bool(ends)], [(zero, "0"), *ticks])

    def _means(self, values: Floats) -> Floats:
        known = ~np.isnan(values + self._points)
        points, weights = self._points[known].astype(np.intp), self._weights[known]
        totals = np.bincount(points, weights, self._count)
        sums = np.bincount(points, weights * values[known], self._count)
        return np.asarray(sums / np.where(totals > 0, totals, np.nan))


def _holding(units: Units, lines: Sequence[Floats]) -> NumberScale:
    values = np.concatenate(lines)
    values = values[~np.isnan(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    room = 0.08 * (high - low) or 0.5 * abs(high) or 1.0
    return NumberScale(units, low - room, high + room, 1, np.empty(0))
