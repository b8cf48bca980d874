"""Larger views with axes: one node, a pair before and after, and what a mechanism learned."""

import numpy as np

from pandas_causalda.base.types import Floats, Name
from pandas_causalda.data.parents import Parents
from pandas_causalda.display.lettering import shorten
from pandas_causalda.scm import Node
from pandas_causalda.viz.views import charts
from pandas_causalda.viz.views.axes import (
    HEIGHT,
    TICK_SIZE,
    WIDTH,
    Chart,
    area_beside,
    axes,
    band,
    through,
    ticks_across,
    ticks_up,
)
from pandas_causalda.viz.views.comparison import Comparison, Run
from pandas_causalda.viz.views.movement import Movement
from pandas_causalda.viz.views.scales import LevelScale, NumberScale, Scale, axis_for, scale_for
from pandas_causalda.viz.views.shapes import Box, Path, Shape, Text, line, oval, rectangle
from pandas_causalda.viz.views.units import number, percent

POINTS = 400
"""The most rows that a pair view draws."""
MOST_PARENTS = 6

_CURVE_ROWS = 400
_SHARES = [(share, percent(share)) for share in (0, 0.5, 1)]


def distribution(comparison: Comparison, run: Run, name: Name, change: Movement | None) -> Chart:
    """Unlike a card's, this scale widens to hold the scenario."""
    column = comparison.nodes[name].column
    samples = [comparison.ordered(name), comparison.ordered_before(run, name)]
    title, level = "Distribution", None
    if change:
        samples.append(run.ordered(name))
        title, level = f"{title}: {change}", change.level
    scale = scale_for(column, samples, 13 - column.has_missing, 40, level)
    layers = charts.Layers(*(scale.count(values) for values in samples))
    if isinstance(scale, LevelScale):
        box = Box(6, 4, WIDTH - 6, HEIGHT - 4)
        return Chart(title, charts.level_bars(scale, layers, box, "tick"))
    peak = layers.peak(with_masses=True)
    step = next(step for step in (0.01, 0.02, 0.05, 0.1, 0.2, 0.5) if peak / step <= 5)
    heights = [(share / peak, percent(share)) for share in np.arange(0, peak, step).tolist()]
    box = area_beside(heights)._replace(top=8)
    frame = axes(charts.plot_area(layers, box), charts.value_ticks(scale, 5), heights, name, "")
    return Chart(title, frame + charts.histogram(layers, box, "tick", one_axis=True))


def pair(comparison: Comparison, run: Run, across: Name, up: Name) -> list[Chart]:
    """The same axes twice: observed rows, and the scenario's."""
    before = [comparison.observed[name] for name in (across, up)]
    after = [run.rows.shown(name) for name in (across, up)]
    columns = [comparison.nodes[name].column for name in (across, up)]
    scales = [axis_for(c, samples, 8) for c, *samples in zip(columns, before, after, strict=True)]
    area = area_beside(heights := ticks_up(scales[1]))
    frame = axes(area, ticks_across(scales[0], area), heights, across, up)
    later = "In this scenario" if run.reached else "Model, left alone"
    both = []
    for title, style, values in (("Observed", "observed", before), (later, "scenario", after)):
        whole = ~np.isnan(values[0]) & ~np.isnan(values[1])
        xs, ys = values[0][whole], values[1][whole]
        ordered = all(column.kind != "categorical" for column in columns)
        if ordered and len(xs) > 2 and np.ptp(xs) and np.ptp(ys):
            title += f": correlation {number(round(np.corrcoef(xs, ys)[0, 1], 2) + 0.0)}"
        places = np.array(
            [_jittered(scales[0], xs[:POINTS], 0), _jittered(scales[1], ys[:POINTS], 1)]
        )
        places = places[:, ((places >= 0) & (places <= 1)).all(axis=0)]
        dots = "".join(line([(area.x(x), area.y(y))]) + "Z" for x, y in places.T.tolist())
        both.append(Chart(title, [*frame, Path(f"dots {style}-dots", dots)]))
    return both


def response_curve(outcome: Node, cause: Node, values: Floats, table: Floats) -> Chart:
    """``table`` holds the outcome's mean at each of the cause's values, and its interval's ends."""
    across, up = axis_for(cause.column, [values], 0), axis_for(outcome.column, [table.ravel()], 2)
    heights, name = _SHARES, outcome.name
    if isinstance(up, NumberScale):
        heights, table = ticks_up(up), up.place(table)
    area, xs, (means, lows, highs) = area_beside(heights), across.place(values), table.T
    shapes = axes(area, ticks_across(across, area), heights, cause.name, name)
    shapes += [Path("band", band(area, xs, lows, highs))]
    shapes += [Path("curve series-0", through(area, xs, means))]
    return Chart(f"Response to {cause.name}, with 95% interval", shapes)


def learned(comparison: Comparison, name: Name) -> tuple[str, list[Chart]]:
    """A sentence on the node's mechanism, and its partial dependence on each parent."""
    node = comparison.nodes[name]
    sentence = f"Mechanism: {node.description}."
    if not np.isnan(node.quality):
        what = "entropy" if node.column.n_levels else "variance"
        # Over time that is not the parents' share alone, but also that of trend, season and units.
        rows = "" if node.dynamics else " in held-out rows"
        sentence += f" It explains {percent(max(node.quality, 0))} of the {what}{rows}."
    if node.dynamics and (lives := node.dynamics.half_lives):
        listed = ", ".join(f"{parent} {life:.1f}" for parent, life in lives.items())
        sentence += f" Half-life (t½), in periods: {listed}."
    if rules := (*node.constraints, *comparison.model.scm.ties.describe(name)):
        sentence += f" Always: {'; '.join(rules)}."
    sentence = " ".join([sentence, *node.notes])
    if node.dynamics:  # curves of rows taken one by one would not be those of this mechanism
        return sentence, []
    if any(name in pair for pair in comparison.measured.bidirected):
        sentence += " It shares a hidden cause, so its curves show association, not effect."
    if len(node.parents) > MOST_PARENTS:
        sentence += f" The first {MOST_PARENTS} of its {len(node.parents)} parents are shown."
    indices = range(min(len(node.parents), MOST_PARENTS))
    return sentence, [_partial_dependence(comparison, name, index) for index in indices]


def _partial_dependence(comparison: Comparison, name: Name, index: int) -> Chart:
    """One parent takes each value in turn, and the others vary as modelled."""
    node = comparison.nodes[name]
    parent, observed = node.parents[index], comparison.observed[node.parents[index].name]
    across = axis_for(parent, [observed], 8)
    if isinstance(across, LevelScale):
        bars, codes = np.unique(across.bar_of, return_index=True)
        grid = codes[np.bincount(across.bar_of)[bars] == 1].astype(float)
    else:
        ends = max(parent.support.low, across.start), min(parent.support.high, across.stop)
        grid = np.linspace(*ends, 25)
    rows = comparison.baseline.rows.parents(node.parents)
    rows = rows.take(np.tile(np.arange(_CURVE_ROWS), len(grid)))
    values = [*rows.values[:index], np.repeat(grid, _CURVE_ROWS), *rows.values[index + 1 :]]
    noise = np.tile((np.arange(_CURVE_ROWS) + 0.5) / _CURVE_ROWS, len(grid))
    drawn = node.draw(Parents(rows.columns, tuple(values), rows.n_rows), noise)
    drawn = drawn.reshape(len(grid), -1)
    band_ends, means = np.quantile(drawn, [0.1, 0.9], axis=1), drawn.mean(axis=1)
    up = axis_for(node.column, [np.r_[band_ends.ravel(), means]], 4)
    xs, joined = across.place(grid), isinstance(across, NumberScale)
    heights = _SHARES if isinstance(up, LevelScale) else ticks_up(up)
    area = area_beside(heights)
    ticks = ticks_across(across, area)
    if isinstance(up, LevelScale):
        shapes = axes(area, ticks, heights, parent.name, "")
        shapes += _share_curves(area, up, xs, drawn, joined)
        return Chart(f"Shares of {name} by {parent.name}", shapes)
    low, high = (up.place(edge).clip(0, 1) for edge in band_ends)
    ys, width = up.place(means).clip(0, 1), min(0.6 / len(xs), 0.14)
    if joined:
        spread, mean = band(area, xs, low, high), Path("curve series-0", through(area, xs, ys))
    else:
        spread = _columns(area, xs, width, low, high)
        mean = Path("marks series-0", _columns(area, xs, width, ys - 0.01, ys + 0.01))
    shapes = [*axes(area, ticks, heights, parent.name, name), Path("band", spread), mean]
    return Chart(f"Mean and 80% range by {parent.name}", shapes)


def _share_curves(
    area: Box, scale: LevelScale, xs: Floats, drawn: Floats, joined: bool
) -> list[Shape]:
    """A line or bars for each level. Of two levels, the second says it all."""
    shares = np.array([scale.count(values).bars for values in drawn])
    shown = range(len(scale.labels))[len(scale.labels) == 2 :]
    width = min(0.7 / len(xs) / len(shown), 0.16)
    shapes: list[Shape] = []
    for series, bar in enumerate(shown):
        if joined:
            shapes.append(Path(f"curve series-{series}", through(area, xs, shares[:, bar])))
        else:
            middles = xs + width * (series - (len(shown) - 1) / 2)
            bars = _columns(area, middles, 0.9 * width, 0 * xs, shares[:, bar])
            shapes.append(Path(f"marks series-{series}", bars))
        x = round(2 + WIDTH * series / len(shown), 1)
        label = shorten(scale.labels[bar], WIDTH / len(shown) - 12, TICK_SIZE)
        shapes += [
            Path(f"marks series-{series}", oval(x + 4, 6.5, 3.5, 3.5)),
            Text("tick", label, x + 10, 10),
        ]
    return shapes


def _columns(area: Box, middles: Floats, width: float, lows: Floats, highs: Floats) -> str:
    return "".join(
        rectangle(area.x(x - width / 2), area.y(high), area.x(x + width / 2), area.y(low))
        for x, low, high in zip(middles, lows, highs, strict=True)
    )


def _jittered(scale: Scale, values: Floats, seed: int) -> Floats:
    """Repeated values are spread out a little, so that their number shows."""
    if isinstance(scale, LevelScale):
        width = 0.6 / len(scale.labels)
    else:
        grid = scale.units.column.support.grid
        width = min(0.6 * grid.width / (scale.stop - scale.start), 0.1) if grid else 0
    return scale.place(values) + width * (np.random.default_rng(seed).random(len(values)) - 0.5)
