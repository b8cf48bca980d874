"""A chart of the detail view: its size, its axes, and lines within them."""

from typing import NamedTuple

import numpy as np

from pandas_causalda.base.types import Floats, Name
from pandas_causalda.display.lettering import shorten, text_width
from pandas_causalda.viz.views import charts
from pandas_causalda.viz.views.charts import Ticks
from pandas_causalda.viz.views.scales import NumberScale, Scale
from pandas_causalda.viz.views.shapes import FONT_SIZES, Box, Path, Shape, Text, line

WIDTH, HEIGHT = 250.0, 180.0
TICK_SIZE = FONT_SIZES["tick"]
_LONGEST_LABEL = 100.0


class Chart(NamedTuple):
    title: str
    shapes: list[Shape]


def area_beside(up: Ticks) -> Box:
    """What is left of a chart beside these labels, which are never cut to make room."""
    widest = max((text_width(label, TICK_SIZE) for _, label in up), default=0)
    return Box(round(max(widest, 24) + 6), 20, WIDTH - 6, HEIGHT - 42)


def ticks_up(scale: Scale) -> Ticks:
    return _ticks(scale, _LONGEST_LABEL)


def ticks_across(scale: Scale, area: Box) -> Ticks:
    """Levels stand on two lines in turn, which gives each the room of two."""
    if isinstance(scale, NumberScale):
        return _ticks(scale, area.width)
    return _ticks(scale, min(2 * area.width / len(scale.labels) - 4, _LONGEST_LABEL))


def _ticks(scale: Scale, room: float) -> Ticks:
    if isinstance(scale, NumberScale):
        return charts.value_ticks(scale, 5)
    labels = [shorten(label, room, TICK_SIZE) for label in scale.labels]
    return [((index + 0.5) / len(labels), label) for index, label in enumerate(labels)]


def axes(area: Box, across: Ticks, up: Ticks, x: Name, y: Name) -> list[Shape]:
    bottom = area.bottom
    gridlines = "".join(line([(area.left, area.y(p)), (area.right, area.y(p))]) for p, _ in up)
    marks = "".join(line([(area.x(p), bottom), (area.x(p), bottom + 3)]) for p, _ in across)
    labels = charts.labels_along(across, area, bottom + 14, "tick")
    if len(labels) < len(across):
        labels = charts.labels_along(across[::2], area, bottom + 14, "tick")
        labels += charts.labels_along(across[1::2], area, bottom + 25, "tick")
    name = shorten(str(x), area.width, TICK_SIZE)
    return [
        Path("rule", gridlines),
        Path("axis", line([(area.left, bottom), (area.right, bottom)]) + marks),
        *labels,
        *(Text("tick", label, area.left - 4, area.y(place) + 3.5, "end") for place, label in up),
        Text("tick strong", name, area.x(0.5), HEIGHT - 4, "middle"),
        Text("tick strong", shorten(str(y), WIDTH - 4, TICK_SIZE), 2, 10),
    ]


def through(area: Box, xs: Floats, ys: Floats) -> str:
    """A line through places from 0 to 1, which breaks at a missing one."""
    known = np.flatnonzero(~np.isnan(ys))
    runs = np.split(known, np.flatnonzero(np.diff(known) > 1) + 1) if len(known) else []
    across, up = area.left + xs * area.width, area.bottom - ys * area.height
    # A lone point is closed, or it would not show.
    return "".join(
        line(zip(across[run].tolist(), up[run].tolist(), strict=True)) + "Z" * (len(run) == 1)
        for run in runs
    )


def band(area: Box, xs: Floats, lows: Floats, highs: Floats) -> str:
    return through(area, np.r_[xs, xs[::-1]], np.r_[lows, highs[::-1]]) + "Z"
