"""Observed, modelled and scenario distributions, drawn over each other in a box."""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from pandas_causalda.base.types import Floats
from pandas_causalda.display.lettering import shorten, text_width
from pandas_causalda.viz.views.scales import LevelScale, NumberScale, Shares
from pandas_causalda.viz.views.shapes import (
    FONT_SIZES,
    Box,
    Path,
    Shape,
    Text,
    line,
    oval,
    rectangle,
)
from pandas_causalda.viz.views.units import percent

Ticks = list[tuple[float, str]]
"""Each as a place from 0 to 1 and a label."""

_MISSING_WIDTH = 30.0
_CALENDAR = [
    ("Y", 365 * 86_400, "%Y"),
    ("M", 31 * 86_400, "%b '%y"),
    ("D", 86_400, "%d %b"),
    ("h", 3600, "%H:%M"),
    ("m", 60, "%H:%M"),
    ("s", 1, "%M:%S"),
]


class Layers(NamedTuple):
    observed: Shares
    model: Shares
    scenario: Shares | None = None

    @property
    def has_missing(self) -> bool:
        return self.observed.missing > 0 or self.model.missing > 0

    @property
    def latest(self) -> Shares:
        return self.scenario or self.observed

    def peak(self, *, with_masses: bool = False) -> float:
        """The share at the top of the box. A narrow scenario may not flatten the rest."""
        lumps = [share for _, share in self.observed.masses + self.model.masses]
        masses = [
            *lumps,
            self.observed.missing,
            self.model.missing,
            self.latest.missing,
        ] * with_masses
        still = max(self.observed.bars.max(), self.model.bars.max(), *masses) * 1.15
        return float(min(max(still, self.latest.bars.max()), 3 * still or 1)) or 1.0


def plot_area(layers: Layers, box: Box) -> Box:
    """The part of the box that the values take; the bar of missing values gets the rest."""
    return box._replace(right=box.right - _MISSING_WIDTH) if layers.has_missing else box


def histogram(layers: Layers, box: Box, font: str, *, one_axis: bool = False) -> list[Shape]:
    """Unless all shares are on ``one_axis``, the box is 100% for masses and missing values."""
    area, peak = plot_area(layers, box), layers.peak(with_masses=one_axis)
    shapes: list[Shape] = []
    for style, shares in zip(layers._fields, layers, strict=True):
        if shares is not None and shares.bars.any():
            shapes.append(Path(style, _steps(shares.bars / peak, area)))
    shapes.append(Path("axis", line([(area.left, area.bottom), (area.right, area.bottom)])))
    shapes += _stems(layers, area, peak if one_axis else 1.1, font)
    if layers.has_missing:
        top = box.y(1 / peak) if one_axis else box.top + 10
        shapes += _missing_bar(layers, box._replace(left=area.right + 11, top=top), font)
    if layers.scenario:
        sides = (
            ("← {}", layers.scenario.below, area.left, "start"),
            ("{} →", layers.scenario.above, area.right, "end"),
        )
        for pattern, share, x, anchor in sides:
            if share >= 0.02:
                label = pattern.format(percent(share))
                shapes.append(Text(f"{font} accent", label, x, area.top + 8, anchor))
    return shapes


def level_bars(scale: LevelScale, layers: Layers, box: Box, font: str) -> list[Shape]:
    size = FONT_SIZES[font]
    labels = [*scale.labels, *["missing"] * layers.has_missing]
    labels = [shorten(label, 0.52 * box.width, size) for label in labels]
    left = box.left + max(text_width(label, size) for label in labels) + 4
    area = box._replace(left=left, right=box.right - 3 * size)
    rows = [np.append(shares.bars, shares.missing) for shares in layers if shares is not None]
    peak = min(1.0, max(1.4 * rows[0].max(), rows[-1].max()))
    pitch = min(box.height / len(labels), max(box.height / 4, 2.4 * size))
    half = 0.38 * pitch
    outlines = ["", "", ""]
    shapes: list[Shape] = []
    for index, label in enumerate(labels):
        y = (box.top + box.bottom) / 2 + pitch * (index - (len(labels) - 1) / 2)
        ends = [area.x(min(shares[index] / peak, 1)) for shares in rows]
        outlines[0] += rectangle(left, y - half, ends[0], y + half)
        outlines[1] += line([(ends[1], y - half), (ends[1], y + half)])
        outlines[2] += rectangle(left, y - half / 2, ends[-1], y + half / 2)
        baseline = round(y + 0.35 * size, 1)
        is_missing = index == len(scale.labels)
        style = f"{font} level" + " aside" * is_missing
        shapes.append(Text(style, label, left - 4, baseline, "end"))
        share = percent(rows[-1 if layers.scenario else 0][index])
        shapes.append(Text(_ink(layers, font), share, box.right, baseline, "end"))
    moved = [Path("scenario-solid", outlines[2])] if layers.scenario else []
    return [Path("observed", outlines[0]), *moved, Path("model", outlines[1]), *shapes]


def value_ticks(scale: NumberScale, most: int) -> Ticks:
    """Round values along a scale."""
    units = scale.units
    if units.is_date:
        return _date_ticks(scale, most)
    locator = _locator(most, whole=units.column.kind in ("count", "binary"))
    ends = units.shown(np.array([scale.start, scale.stop]))
    values = units.encoded(np.asarray(locator.tick_values(*ends)))
    ticks = zip(scale.place(values).tolist(), values.tolist(), strict=True)
    return [(place, units.text(value)) for place, value in ticks if -1e-9 <= place <= 1 + 1e-9]


@cache
def _locator(most: int, *, whole: bool) -> MaxNLocator:
    return MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole)


def _date_ticks(scale: NumberScale, most: int) -> Ticks:
    start, stop = scale.units.shown(np.array([scale.start, scale.stop])) * 86_400
    fitting = (step for step in _CALENDAR if stop - start > 2.2 * step[1])
    unit, seconds, style = next(fitting, _CALENDAR[-1])
    first, last = (np.datetime64(int(end), "s").astype(f"M8[{unit}]") for end in (start, stop))
    stride = int((stop - start) / seconds / most) + 1
    counts = np.arange(first.astype(int) + 1, last.astype(int) + 1, stride)
    times = counts.astype(first.dtype).astype("M8[s]")
    places = (times.astype(float) - start) / (stop - start)
    return list(zip(places.tolist(), pd.DatetimeIndex(times).strftime(style), strict=True))


def labels_along(ticks: Ticks, box: Box, y: float, font: str) -> list[Shape]:
    """Centred labels, kept inside the box; one that would touch its neighbour is left out."""
    shapes: list[Shape] = []
    taken = -np.inf
    for place, label in ticks:
        half = text_width(label, FONT_SIZES[font]) / 2
        x = min(max(box.x(place), box.left + half - 4), box.right - half + 2)
        if x - half > taken + 3:
            shapes.append(Text(font, label, round(x, 1), y, "middle"))
            taken = x + half
    return shapes


def _ink(layers: Layers, font: str) -> str:
    return f"{font} accent" if layers.scenario else font


def _steps(heights: Floats, box: Box) -> str:
    tops = box.bottom - box.height * np.minimum(heights, 1)
    return _steps_pattern(len(heights), box) % tuple(tops.tolist())


@lru_cache(64)
def _steps_pattern(count: int, box: Box) -> str:
    """An outline of bars, with a blank for the top of each."""
    bars = "".join(f"V%.1fH{box.x((index + 1) / count)}" for index in range(count))
    return f"M{box.left} {box.bottom}{bars}V{box.bottom}"


def _stems(layers: Layers, box: Box, peak: float, font: str) -> list[Shape]:
    """Point masses."""

    def top(share: float) -> float:
        return box.y(min(share / peak, 1))

    shapes: list[Shape] = []
    for place, share in layers.observed.masses:
        x, y = box.x(place), top(share)
        shapes.append(Path("observed-solid", rectangle(x - 2.5, y, x + 2.5, box.bottom)))
    for place, share in layers.model.masses:
        shapes.append(Path("model", line((box.x(place) + dx, top(share)) for dx in (-4, 4))))
    for place, share in layers.scenario.masses if layers.scenario else ():
        x, y = box.x(place), top(share)
        stem = rectangle(x - 1, y, x + 1, box.bottom) + oval(x, y, 3, 3)
        shapes.append(Path("scenario-solid", stem))
    masses = layers.latest.masses
    for place, share in masses if len(masses) <= 2 else ():
        if share < 0.995:
            x, anchor = (box.x(place) + 5, "start") if place < 0.1 else (box.x(place) - 5, "end")
            y = min(top(share) + 3, box.bottom - 3)
            shapes.append(
                Text(f"{_ink(layers, font)} halo", percent(share), x, max(y, box.top + 4), anchor)
            )
    return shapes


def _missing_bar(layers: Layers, box: Box, font: str) -> list[Shape]:
    middle = box.x(0.5)
    top = box.y(max(layers.observed.missing, layers.latest.missing, layers.model.missing))
    shapes: list[Shape] = [
        Path(
            "observed", rectangle(box.left, box.y(layers.observed.missing), box.right, box.bottom)
        ),
        Path("model", line((x, box.y(layers.model.missing)) for x in (box.left, box.right))),
        Text(_ink(layers, font), percent(layers.latest.missing), middle, top - 3, "middle"),
        Text(f"{font} aside", "NA", middle, box.bottom + FONT_SIZES[font] + 2, "middle"),
    ]
    if layers.scenario:
        bar = rectangle(middle - 3, box.y(layers.scenario.missing), middle + 3, box.bottom)
        shapes.insert(1, Path("scenario-solid", bar))
    return shapes
