"""Edited graphs outlive their widgets, so that running a cell again loses none."""

from collections.abc import Collection
from typing import NamedTuple

from pandas_causalda.base.types import Name
from pandas_causalda.graph import Graph
from pandas_causalda.viz.explorer.decisions import Decisions

MOST_KEPT = 64


class Drawing(NamedTuple):
    graph: Graph
    decisions: Decisions


_kept: dict[object, tuple[Graph | None, Drawing]] = {}
"""Each editor's own, with the graph that it was given. The newest comes last."""


class Keeper:
    """Keeps one editor's drawing, and offers it the others from the same start, newest first."""

    def __init__(self, given: Graph | None, first: Graph, columns: Collection[Name]) -> None:
        self._given, self._first, self._slot = given, first, object()
        self._offers: list[tuple[object, Drawing]] = []
        for slot, (start, (graph, decisions)) in _kept.items():
            fitted = _on_columns(graph, columns) if start == given else None
            if fitted is not None and fitted != first:
                self._offers.append((slot, Drawing(fitted, decisions)))

    @property
    def offer(self) -> Drawing | None:
        return self._offers[-1][1] if self._offers else None

    def keep(self, drawing: Drawing) -> None:
        _kept.pop(self._slot, None)
        if drawing.graph != self._first:
            _kept[self._slot] = self._given, drawing
        if len(_kept) > MOST_KEPT:
            del _kept[next(iter(_kept))]

    def close_offer(self, *, accepted: bool) -> None:
        """An accepted drawing has become this editor's own. A dismissed one uncovers the next."""
        if self._offers:
            _kept.pop(self._offers.pop()[0], None)
        if accepted:
            self._offers.clear()


def _on_columns(graph: Graph, columns: Collection[Name]) -> Graph | None:
    """Without the nodes that a frame lacks; None if that would cost an edge."""
    known = {*columns, *graph.latent}
    linked = {end for edge in (*graph.edges, *graph.bidirected, *graph.lagged) for end in edge[:2]}
    if not known.issuperset(linked or graph.nodes):
        return None
    return graph.subgraph([node for node in graph.nodes if node in known])
