"""Which edges a picture of cards has, where they run, and what a scenario does to each."""

from collections.abc import Iterable, Mapping

import numpy as np

from pandas_causalda.base.types import Name
from pandas_causalda.display.lettering import text_width
from pandas_causalda.graph import Graph, reachable
from pandas_causalda.graph.drawing.curves import Point, traced
from pandas_causalda.graph.drawing.layout import Arc, Layout, lay_out
from pandas_causalda.graph.drawing.picture import arcs_of, lagged_arcs
from pandas_causalda.interventions.actions import Detach, Replace
from pandas_causalda.scm import Node
from pandas_causalda.viz.views.cards import HEIGHT, WIDTH
from pandas_causalda.viz.views.comparison import Run
from pandas_causalda.viz.views.shapes import FONT_SIZES, Path, Shape, Text, rounded

_FROM_CAUSE = 32.0
"""A half-life stands this near its cause, before edges into one effect have run together."""


def card_layouts(graph: Graph, further: Iterable[Arc] = ()) -> tuple[Layout, Layout]:
    """Further edges take their place in the layers, unless they would close a cycle."""
    parents = {node: set(graph.parents(node)) for node in graph.nodes}
    arcs = [Arc(*pair) for pair in graph.bidirected] + lagged_arcs(graph)
    for arc in further:
        if arc.both_ways or arc.lags or arc.target in reachable([arc.source], parents.__getitem__):
            arcs.append(arc)
        else:
            parents[arc.target].add(arc.source)
    # As the graph would be with them, so that accepting one moves no card.
    whole = Graph([(p, node) for node in parents for p in parents[node]], nodes=graph.nodes)
    return lay_out(whole.nodes, whole.edges, (WIDTH, HEIGHT), 9, arcs=arcs, ovals=graph.latent)


def edge_labels(layout: Layout, nodes: Mapping[Name, Node]) -> dict[Arc, tuple[Point, list[Shape]]]:
    """For each edge that has lags or carries over, a point on it and a pill around the origin."""
    labels = {}
    for arc, route in layout.routes.items():
        dynamics = nodes[arc.target].dynamics if arc.target in nodes else None
        if arc.lags:
            labels[arc] = route.middle, _pill(arc.label)
        elif dynamics and not arc.both_ways and arc.source in dynamics.half_lives:
            life = dynamics.half_lives[arc.source]
            labels[arc] = _near_cause(layout, arc), _pill(f"t½ {life:.1f}")
    return labels


def _near_cause(layout: Layout, arc: Arc) -> Point:
    """A point on the edge, if possible one at which a pill covers no arrowhead."""
    points, tips = traced(layout.curves[arc]), np.array([c[-1] for c in layout.curves.values()])
    covers = np.linalg.norm(points[:, None] - tips, axis=2).min(axis=1) < _FROM_CAUSE
    costs = abs(np.hypot(*(points - points[0]).T) - _FROM_CAUSE) + _FROM_CAUSE * covers
    x, y = points[costs.argmin(), :: -1 if layout.downward else 1].round(1).tolist()
    return x, y


def _pill(text: str) -> list[Shape]:
    half = text_width(text, FONT_SIZES["label"]) / 2 + 4
    return [
        Path("lag", rounded(-half, -7, half, 7, 7)),
        Text("label on-lag", text, 0, 3.6, "middle"),
    ]


def policy_edges(run: Run) -> tuple[Arc, ...]:
    """The edges that policies add."""
    scenario = run.scenario
    return tuple(
        Arc(parent, name, both_ways=False)
        for name, action in scenario.actions.items()
        for parent in action.parents
        if parent not in scenario.graph.parents(name)
    )


def edge_states(graph: Graph, run: Run) -> dict[Arc, str]:
    """The edges that are not at rest: "removed", "added", or "active" if a change flows on them."""
    actions, latent = run.scenario.actions, set(graph.latent)
    freed = {
        name
        for name, action in actions.items()
        if isinstance(action, Replace) or (isinstance(action, Detach) and action.whole)
    }
    changed = reachable(run.reached, lambda node: latent.intersection(graph.children(node)))
    states = {}
    for arc in arcs_of(graph):
        source, target, both_ways, lags = arc
        if lags and isinstance(action := actions.get(target), Detach):
            removed = source not in action.lagged
        elif both_ways or lags or source in latent:
            removed = target in freed or (both_ways and source in freed)
        else:
            removed = target in actions and source not in actions[target].parents
        if removed or (source in changed and not both_ways):
            states[arc] = "removed" if removed else "active"
    return states | dict.fromkeys(policy_edges(run), "added")
