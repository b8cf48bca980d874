"""One node as a card: its name, its distributions, and badges for what the scenario does."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from pandas_causalda.base.types import Name
from pandas_causalda.display.lettering import shorten, text_width
from pandas_causalda.graph.drawing.layout import OVAL_HEIGHT
from pandas_causalda.viz.views import captions, charts
from pandas_causalda.viz.views.comparison import Comparison, Run
from pandas_causalda.viz.views.movement import Movement
from pandas_causalda.viz.views.scales import LevelScale, Scale, scale_for
from pandas_causalda.viz.views.shapes import FONT_SIZES, Box, Path, Shape, Text, oval, rounded
from pandas_causalda.viz.views.units import Units

WIDTH, HEIGHT = 164.0, 104.0
LEGEND = {
    "observed": "Observed",
    "model": "Model, left alone",
    "scenario": "Model, in this scenario",
}
LEGEND_NOTE = "Grey against the line is model error; the line against orange is the effect."

_WIDEST_BADGE = WIDTH - 8
_FEWEST_LETTERS = 6
"""That are left of a name without its beginning."""
_OUTLINE = rounded(0, 0, WIDTH, HEIGHT, 9)
_BARS = Box(8, 29, WIDTH - 7, HEIGHT - 5)
_PLOT = Box(12, 32, WIDTH - 12, HEIGHT - 20)


class Face(NamedTuple):
    shapes: list[Shape]
    caption: str = ""
    """What the badges say."""
    briefs: tuple[str, ...] = ()
    """Ever shorter forms of it. From far away, a card shows the first that fits."""
    size: float = 0.0
    """How far the node moved, from 0 to 1."""


class Card:
    """What stays the same on a card is worked out once."""

    def __init__(self, comparison: Comparison, name: Name) -> None:
        self.name, self._comparison = name, comparison
        self._units = Units.of(comparison.nodes[name].column)
        self._resting = lru_cache(2)(self._at_rest)

    def at_rest(self) -> Face:
        return Face([Path("card", _OUTLINE), *_chart(*self._resting(None))])

    def moved(self, run: Run, change: Movement) -> Face:
        name, state, action = self.name, "moved", ""
        if name in run.acting:
            state, action = "doing", self._action(captions.doing, run.asked[name])
        elif name in run.given:
            state, action = "seeing", self._action(captions.seeing, run.given[name])
        scale, layers, lettering = self._resting(change.level)
        layers = layers._replace(scenario=scale.count(run.ordered(name)))
        if run.ordered_facts:
            layers = layers._replace(model=scale.count(run.ordered_facts(name)))
        shapes: list[Shape] = [Path(f"card {state}", _OUTLINE), *_chart(scale, layers, lettering)]
        outside = "outside the data" if run.is_outside(name) else ""
        if action:
            shapes += _badge(action, state, 0, from_right=False)
        if outside:
            shapes += _badge(f"! {outside}", "outside", HEIGHT + 6, from_right=True)
        if not action or _badge_width(str(change)) + _badge_width(action) < WIDTH - 8:
            shapes += _badge(_fitted(change), "change", 0, from_right=True)
        caption = ", ".join(filter(None, (action, outside, str(change))))
        flag = "! " * bool(outside)
        briefs = (flag + action, flag + action.split()[0]) if action else (change.brief,)
        return Face(shapes, caption, briefs, round(change.size, 4))

    def _action(self, describe: Callable[..., str], request: Any) -> str:
        """A number that is too long for its badge is rounded, since a cut one reads as another."""
        text = describe(request, self._units)
        fits = _badge_width(text) < _WIDEST_BADGE
        return text if fits else describe(request, self._units, captions.rounded)

    def _at_rest(self, level: int | None) -> tuple[Scale, charts.Layers, list[Shape]]:
        column, observed = self._units.column, self._comparison.ordered(self.name)
        scale = scale_for(column, [observed], 5 - column.has_missing, 28, level)
        baseline = self._comparison.baseline.ordered(self.name)
        layers = charts.Layers(scale.count(observed), scale.count(baseline))
        name = _title(self.name, self._comparison.graph.nodes, WIDTH - 34)
        lettering: list[Shape] = [Text("name", name, 9, 24)]
        if not isinstance(scale, LevelScale):
            ticks, area = charts.value_ticks(scale, 3), charts.plot_area(layers, _PLOT)
            lettering += charts.labels_along(ticks, area, HEIGHT - 6, "small")
        return scale, layers, lettering


def latent_shapes(name: Name, nodes: Iterable[Name]) -> list[Shape]:
    """An oval with no chart, since there are no values."""
    x, y = WIDTH / 2, HEIGHT / 2
    return [
        Path("card latent", oval(x, y, x, OVAL_HEIGHT / 2)),
        Text("name", _title(name, nodes, WIDTH - 30), x, y - 1, "middle"),
        Text("small aside", "not measured", x, y + 14, "middle"),
    ]


def _title(name: Name, nodes: Iterable[Name], width: float) -> str:
    """Names that would be shortened alike lose the beginning that they share."""

    def short(text: str) -> str:
        return shorten(text, width, FONT_SIZES["name"] * 1.1)

    text, rivals = str(name), [str(node) for node in nodes]
    while (title := short(text)) != text:
        rivals = [other for other in rivals if other[:1] == text[0] and short(other) == title]
        alike = [len(set(letters)) == 1 for letters in zip(*rivals, strict=False)]
        shared = [*alike[:-_FEWEST_LETTERS], False].index(False)
        if len(set(rivals)) < 2 or shared < 2:
            break
        text, *rivals = (f"…{other[shared:]}" for other in (text, *rivals))
    return title


def _chart(scale: Scale, layers: charts.Layers, lettering: list[Shape]) -> list[Shape]:
    if isinstance(scale, LevelScale):
        return charts.level_bars(scale, layers, _BARS, "small") + lettering
    return charts.histogram(layers, _PLOT, "small") + lettering


def _fitted(change: Movement) -> str:
    """A long level gives way, and the figure stays whole."""
    size = FONT_SIZES["badge"]
    room = _WIDEST_BADGE - 10 - text_width(str(change._replace(subject="")), size)
    return str(change._replace(subject=shorten(change.subject, room, size)))


def _badge_width(text: str) -> float:
    return min(text_width(text, FONT_SIZES["badge"]) + 10, _WIDEST_BADGE)


def _badge(text: str, style: str, y: float, *, from_right: bool) -> list[Shape]:
    width = _badge_width(text)
    left = WIDTH - 4 - width if from_right else 4
    text = shorten(text, width - 9, FONT_SIZES["badge"])
    return [
        Path(f"pill {style}", rounded(left, y - 8.5, left + width, y + 8.5, 8.5)),
        Text(f"badge on-{style}", text, round(left + width / 2, 1), y + 4.2, "middle"),
    ]
