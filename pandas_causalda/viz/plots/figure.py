"""The explorer's view of a scenario, as a figure."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pandas_causalda.base.messages import warn
from pandas_causalda.base.types import Name
from pandas_causalda.display.lettering import text_width
from pandas_causalda.display.notebook import Picture
from pandas_causalda.graph.drawing.layout import MARGIN
from pandas_causalda.model import CausalModel
from pandas_causalda.viz.plots.canvas import Canvas
from pandas_causalda.viz.views.cards import LEGEND, Card, latent_shapes
from pandas_causalda.viz.views.comparison import Comparison, Run
from pandas_causalda.viz.views.edges import card_layouts, edge_labels, edge_states, policy_edges
from pandas_causalda.viz.views.movement import movement
from pandas_causalda.viz.views.shapes import FONT_SIZES, Path, Shape, Text, line, rectangle

_LEGEND_HEIGHT = 26
_BEST_ASPECT = 1.7


def plot(
    model: CausalModel,
    frame: pd.DataFrame,
    do: Mapping[Any, Any] | None,
    given: Mapping[Any, Any] | None,
) -> Picture:
    comparison = Comparison(model, frame)
    run = comparison.run(do, given)
    for message, category in run.scenario.notes.items():
        warn(message, category)
    return scenario_figure(comparison, run)


def scenario_figure(comparison: Comparison, run: Run) -> Picture:
    across, down = card_layouts(comparison.graph, policy_edges(run))
    sizes = [max(option.width, _BEST_ASPECT * option.height) for option in (across, down)]
    layout = across if sizes[0] <= 1.3 * sizes[1] else down
    states = edge_states(comparison.graph, run)
    legend, legend_width = _legend(with_scenario=bool(run.reached))
    width = max(layout.width, legend_width + 2 * MARGIN)
    canvas, left = Canvas(width, layout.height + _LEGEND_HEIGHT), (width - layout.width) / 2
    for edge, route in layout.routes.items():
        state = states.get(edge, "lagged" * bool(edge.lags))
        style = f"edge {state}" + " hidden" * edge.both_ways
        shapes = [Path(style, route.line), Path(f"head {state}", route.head)]
        if state == "removed":
            x, y = route.middle
            shapes += [Path("cross", line([(x - 4, y - dy), (x + 4, y + dy)])) for dy in (4, -4)]
        canvas.draw(shapes, left)
    for name, (x, y) in layout.corners.items():
        canvas.draw(_face(comparison, run, name), left + x, y)
    for (x, y), label in edge_labels(layout, comparison.nodes).values():
        canvas.draw(label, left + x, y)
    canvas.draw(legend, (width - legend_width) / 2, layout.height + 2)
    return canvas.figure


def _face(comparison: Comparison, run: Run, name: Name) -> list[Shape]:
    if name not in comparison.nodes:
        return latent_shapes(name, comparison.graph.nodes)
    card = Card(comparison, name)
    if name not in run.reached:
        return card.at_rest().shapes
    return card.moved(run, movement(comparison, run, name)).shapes


def _legend(*, with_scenario: bool) -> tuple[list[Shape], float]:
    shapes: list[Shape] = []
    x = 0.0
    for style, label in list(LEGEND.items())[: 2 + with_scenario]:
        key = line([(x, 6), (x + 18, 6)]) if style == "model" else rectangle(x, 0, x + 18, 12)
        shapes += [Path(style, key), Text("heading", label, x + 24, 10.5)]
        x += 42 + text_width(label, FONT_SIZES["heading"])
    return shapes, x - 18
