"""What the page is sent to draw: summaries and shapes, never the frame's rows."""

from functools import cache
from typing import Any

from pandas_causalda._types import Name
from pandas_causalda.explorer.controls import Controls
from pandas_causalda.graph.layers import Edge
from pandas_causalda.views import cards, detail
from pandas_causalda.views.comparison import Comparison, Outcome


class Page:
    def __init__(self, comparison: Comparison, controls: Controls) -> None:
        self._comparison = comparison
        self._controls = controls
        self._numbers = {name: number for number, name in enumerate(controls.names)}
        self._cards = {name: cards.Card(comparison, name) for name in controls.names}
        self.learned = cache(self._learned)

    def nodes(self) -> dict[str, Any]:
        """What never changes."""
        graph = self._comparison.graph
        return {
            "card": [cards.WIDTH, cards.HEIGHT],
            "panel": [detail.WIDTH, detail.HEIGHT],
            "legend": cards.LEGEND,
            "legendNote": cards.LEGEND_NOTE,
            "nodes": [
                {
                    "name": str(name),
                    "kind": self._comparison.nodes[name].column.kind,
                    "parents": [self._numbers[parent] for parent in graph.parents(name)],
                    "shapes": card.at_rest().shapes,
                    "dial": dial.description,
                }
                for (name, card), dial in zip(
                    self._cards.items(), self._controls.dials, strict=True
                )
            ],
        }

    def layouts(self, outcome: Outcome) -> list[dict[str, Any]]:
        """Across and downward. The page takes the one that fits it better."""
        return [
            {
                "width": layout.width,
                "height": layout.height,
                "corners": [layout.corners[name] for name in self._numbers],
                "routes": {self._key(edge): route for edge, route in layout.routes.items()},
            }
            for layout in cards.card_layouts(outcome)
        ]

    def view(self, outcome: Outcome, focus: list[Name]) -> dict[str, Any]:
        """What a scenario changes. Cards that it cannot reach are not sent, so they cannot move."""
        panels = [detail.distribution(self._comparison, outcome, name) for name in focus[:1]]
        if len(focus) == 2:
            panels += detail.pair(self._comparison, outcome, focus[1], focus[0])
        states = cards.edge_states(outcome)
        return {
            "faces": {
                str(self._numbers[name]): self._cards[name].moved(outcome)
                for name in outcome.reached()
            },
            "edges": {self._key(edge): state for edge, state in states.items()},
            "panels": panels,
            "notes": list(outcome.scenario.notes),
        }

    def _learned(self, name: Name) -> dict[str, Any]:
        sentence, panels = detail.learned(self._comparison, name)
        return {"sentence": sentence, "panels": panels}

    def _key(self, edge: Edge) -> str:
        return f"{self._numbers[edge[0]]}-{self._numbers[edge[1]]}"
