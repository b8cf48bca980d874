"""A frame's rows by period and by unit, and interventions that act in a span of periods only."""

from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.base.types import Floats, Ints, Mask
from pandas_causalda.data.columns import Column
from pandas_causalda.data.encoding import row_groups
from pandas_causalda.data.panels.panel import Panel, field, lacking
from pandas_causalda.interventions import Scale, Shift
from pandas_causalda.viz.views.units import Units, is_plain_number

MOST_ROWS = 20_000
"""Of a longer frame, pictures show a sample."""
MOST_UNITS = 500
"""In the menu of units."""

Span = tuple[int, int]
"""The first period and the last."""


class Periods:
    """Period 0 is the frame's first, which need not be the model's."""

    def __init__(self, panel: Panel, frame: pd.DataFrame) -> None:
        assert panel.timeline
        self.timeline = panel.timeline
        periods = panel.locate(frame)[1]
        self._first = int(np.nanmin(periods))
        self.of_row: Floats = periods - self._first
        self.count = int(np.nanmax(self.of_row)) + 1
        columns = [field(frame, name) for name in panel.unit_names]
        firsts, groups = row_groups((pd.factorize(c)[0] for c in columns), len(frame))
        # Rows with neither a unit nor a time, as `augment` adds them, make no further unit.
        dated = np.bincount(groups, ~np.isnan(periods)) > 0
        firsts, self._units = firsts[dated], np.where(dated, np.cumsum(dated) - 1, -1)[groups]
        self.n_units = len(firsts) if columns else 1
        labels = zip(*(column.iloc[firsts[:MOST_UNITS]] for column in columns), strict=True)
        self.unit_labels = [", ".join(map(str, parts)) for parts in labels]
        # Whole units, since an effect runs along a unit's series.
        order = np.random.default_rng(0).permutation(self.n_units)
        sizes = np.cumsum(np.bincount(groups)[dated][order])
        self.sampled_units = order[: max(1, int(np.searchsorted(sizes, MOST_ROWS, "right")))]

    @classmethod
    def of(cls, panel: Panel | None, frame: pd.DataFrame) -> "Periods | None":
        """None if the model has no time, or the frame does not hold it."""
        if not panel or not panel.timeline or lacking(frame, panel.names):
            return None
        return None if np.isnan(panel.locate(frame)[1]).all() else cls(panel, frame)

    def rows(self, unit: int | None) -> Ints:
        """The positions of one unit's rows, or of those of all sampled units."""
        return np.flatnonzero(np.isin(self._units, self.sampled_units if unit is None else unit))

    def label(self, period: int) -> str:
        timeline, at = self.timeline, np.array([period + self._first])
        value, units = float(timeline.values_at(at)[0]), Units.of(timeline.column)
        text = units.moment(value) if units.is_date else str(timeline.column.value(value))
        if timeline.part:
            return f"{text}, {timeline.part.name} {timeline.parts_at(at)[0]:g}"
        return text

    def within(self, span: Span) -> Mask:
        return (self.of_row >= span[0]) & (self.of_row <= span[1])

    def plan(
        self, column: Column, request: Any, span: Span, natural: "pd.Series[Any]"
    ) -> "pd.Series[Any]":
        """The request within the span. A shift or a factor applies to the ``natural`` values."""
        if not isinstance(request, Shift | Scale):
            column.literal(request)  # refuses what the column cannot hold
            return pd.Series(request, natural.index).where(self.within(span))
        plain = is_plain_number(column)
        values = natural.to_numpy(float, na_value=np.nan) if plain else column.read(natural)
        if isinstance(request, Shift):
            values = values + column.parse_difference(request.amount)
        else:
            values = values * request.factor
        values = values.clip(*column.support.limits) if request.clip else values
        moved = pd.Series(values) if plain else column.series(values)
        return moved.set_axis(natural.index).where(self.within(span))


def can_be_limited(request: Any) -> bool:
    """Whether a span applies to this intervention."""
    return isinstance(request, Shift | Scale) or bool(pd.api.types.is_scalar(request))
