"""What the page is sent to draw: summaries and shapes."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from pandas_causalda.base.types import Name
from pandas_causalda.graph.drawing.layout import OVAL_HEIGHT, Arc, Layout
from pandas_causalda.graph.drawing.picture import arcs_of
from pandas_causalda.viz.explorer import estimates
from pandas_causalda.viz.explorer.controls import Controls
from pandas_causalda.viz.explorer.node_ids import NodeIds
from pandas_causalda.viz.explorer.notices import in_page_words
from pandas_causalda.viz.views import axes, cards, detail, edges, series
from pandas_causalda.viz.views.cautions import cautions
from pandas_causalda.viz.views.comparison import Comparison, Run
from pandas_causalda.viz.views.movement import Movement, movement


class Page:
    def __init__(self, comparison: Comparison, controls: Controls, ids: NodeIds) -> None:
        self._comparison = comparison
        self._controls = controls
        self._ids = ids
        self._cards = {name: cards.Card(comparison, name) for name in comparison.nodes}
        self._at_rest = {name: card.at_rest().shapes for name, card in self._cards.items()}
        self._places = {
            name: {shape: place for place, shape in enumerate(shapes)}
            for name, shapes in self._at_rest.items()
        }
        self._series = lru_cache(1)(lambda unit: series.Series(comparison, unit))
        self.learned = cache(self._learned)
        self.layouts = lru_cache(4)(self._layouts)

    def board(self) -> dict[str, Any]:
        """What only an edit of the graph changes."""
        return {
            "card": [cards.WIDTH, cards.HEIGHT],
            "oval": OVAL_HEIGHT,
            "chart": [axes.WIDTH, axes.HEIGHT],
            "legend": cards.LEGEND,
            "legendNote": cards.LEGEND_NOTE,
            "nodes": [{"name": str(name), **self._node(name)} for name in self._ids.names],
            "edges": [self._ids.key(*arc) for arc in arcs_of(self._comparison.graph)],
            "time": self._time(),
        }

    def view(
        self,
        run: Run,
        focus: list[Name],
        unit: int | None,
        response: estimates.Response | None,
    ) -> dict[str, Any]:
        """What a scenario changes. Cards that it cannot reach are not sent, so they cannot move."""
        comparison, numbers, name = self._comparison, self._ids.numbers, focus[0]
        changes = {node: movement(comparison, run, node) for node in run.reached}
        charts = [detail.distribution(comparison, run, name, changes.get(name))]
        if len(focus) == 2:
            charts += detail.pair(comparison, run, focus[1], name)
        faces = {node: self._cards[node].moved(run, change) for node, change in changes.items()}
        moved = [node for node in faces if node not in run.acting and node not in run.given]
        moved.sort(key=lambda node: -faces[node].size)
        states = edges.edge_states(comparison.graph, run)
        return {
            "faces": {
                str(numbers[node]): self._abridged(node, face) for node, face in faces.items()
            },
            "ranking": [numbers[node] for node in moved if faces[node].size],
            "edges": {self._ids.key(*arc): state for arc, state in states.items()},
            "charts": [*([response.chart] if response else []), *charts],
            "strips": self._strips(run, name, changes.get(name), unit, response),
            "response": list(map(in_page_words, response.lines)) if response else [],
            "estimable": estimates.has_effect(comparison, run, name),
            "replayed": bool(run.facts),
            "notes": list(map(in_page_words, [*run.scenario.notes, *cautions(comparison, run)])),
        }

    def described(self, layouts: Iterable[Layout]) -> list[dict[str, Any]]:
        """Across and downward. The page takes the one that fits it better."""
        key, nodes = self._ids.key, self._comparison.nodes
        return [
            {
                "width": layout.width,
                "height": layout.height,
                "corners": {str(self._ids.numbers[n]): at for n, at in layout.corners.items()},
                "routes": {key(*arc): route for arc, route in layout.routes.items()},
                "labels": {key(*a): s for a, s in edges.edge_labels(layout, nodes).items()},
            }
            for layout in layouts
        ]

    def _abridged(self, name: Name, face: cards.Face) -> list[Any]:
        """A shape that the page has from the board is sent as its place there."""
        places = self._places[name]
        return [[places.get(shape, shape) for shape in face.shapes], *face[1:]]

    def _node(self, name: Name) -> dict[str, Any]:
        if name not in self._comparison.graph:
            return {"role": "outside"}
        if name not in self._cards:
            shapes = cards.latent_shapes(name, self._comparison.graph.nodes)
            return {"role": "latent", "kind": "not measured", "shapes": shapes}
        spec = self._controls.specs[name]
        return {
            "role": "column",
            "kind": self._comparison.nodes[name].column.kind,
            "parents": [self._ids.numbers[parent] for parent in spec.parents],
            "shapes": self._at_rest[name],
            "spec": spec.description,
        }

    def _time(self) -> dict[str, Any] | None:
        if not (periods := self._comparison.periods):
            return None
        some, count = len(periods.sampled_units), periods.n_units
        mean = f"mean of {f'{some:,} of ' * (some < count)}{count:,} units"
        return {
            "periods": periods.count,
            "strip": [series.AREA.width, series.AREA.height],
            "ticks": series.time_ticks(periods),
            "units": [mean, *periods.unit_labels] if count > 1 else [],
        }

    def _strips(
        self,
        run: Run,
        name: Name,
        change: Movement | None,
        unit: int | None,
        response: estimates.Response | None,
    ) -> list[series.Strip]:
        if not self._comparison.periods:
            return []
        own = self._series(unit)
        strips = own.strips(run, name, change)
        if response and response.contributions is not None:
            added = response.contributions[own.positions]
            strips.append(own.gain(f"Contribution of {response.cause}", added, name))
        return strips

    def _layouts(self, further: tuple[Arc, ...]) -> list[dict[str, Any]]:
        return self.described(edges.card_layouts(self._comparison.graph, further))

    def _learned(self, name: Name) -> dict[str, Any]:
        sentence, charts = detail.learned(self._comparison, name)
        causes = [self._ids.numbers[c] for c in estimates.numeric_causes(self._comparison, name)]
        return {"sentence": sentence, "charts": charts, "causes": causes}
