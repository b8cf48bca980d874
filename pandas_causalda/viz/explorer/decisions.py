"""What the user has settled about a graph. Later searches take it as knowledge."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from pandas_causalda.base.messages import GraphError
from pandas_causalda.base.types import Name
from pandas_causalda.graph import Edit, Graph


class Link(NamedTuple):
    """A place for an edge. Without a lag, both directions share it."""

    source: Name
    target: Name
    lag: int
    bidirected: bool

    @classmethod
    def of(cls, edit: Edit) -> "Link":
        ends = [edit.source, edit.target]
        first, second = ends if edit.lag else sorted(ends, key=repr)
        return cls(first, second, edit.lag, edit.bidirected)


class Absence(NamedTuple):
    """A column that was taken out, with the graph before and after."""

    name: Name
    before: Graph
    after: Graph


@dataclass(frozen=True)
class Decisions:
    """A link that was edited, or on which a finding was rejected, is to stay as it is."""

    edited: frozenset[Link] = frozenset()
    rejected: frozenset[Link] = frozenset()
    absences: tuple[Absence, ...] = ()

    def settles(self, edit: Edit) -> bool:
        return Link.of(edit) in self.edited | self.rejected

    def making(self, edits: Iterable[Edit]) -> "Decisions":
        links = set(map(Link.of, edits))
        return replace(self, edited=self.edited | links, rejected=self.rejected - links)

    def rejecting(self, edit: Edit) -> "Decisions":
        return replace(self, rejected=self.rejected | {Link.of(edit)})

    def forgetting(self, edits: Iterable[Edit]) -> "Decisions":
        links = set(map(Link.of, edits))
        return replace(self, edited=self.edited - links, rejected=self.rejected - links)

    def knowledge(self, graph: Graph) -> dict[str, Any]:
        """The ``required`` and ``forbidden`` of ``discover``."""
        present = {*graph.edges, *graph.lagged}
        required: list[Any] = []
        forbidden: list[Any] = []
        for a, b, lag, bidirected in sorted(self.edited | self.rejected, key=repr):
            if not bidirected and a in graph and b in graph:
                edges: list[Any] = [(a, b, lag)] if lag else [(a, b), (b, a)]
                kept = [edge for edge in edges if edge in present]
                required += kept
                forbidden += [] if kept else edges
        return {"required": required, "forbidden": forbidden}


def edits_between(before: Graph, after: Graph) -> list[Edit]:
    """The removals, and then the additions, that turn the one's edges into the other's."""

    def additions(graph: Graph) -> dict[Edit, None]:
        edits = [Edit("add", a, b) for a, b in graph.edges]
        edits += (Edit("add", a, b, lag) for a, b, lag in graph.lagged)
        return dict.fromkeys([*edits, *(Edit("confound", *pair) for pair in graph.bidirected)])

    old, new = additions(before), additions(after)
    gone = (edit for edit in old if edit not in new)
    removals = [replace(e, action="unconfound" if e.bidirected else "remove") for e in gone]
    return removals + [edit for edit in new if edit not in old]


def edge_list(removals: Iterable[Edit]) -> str:
    return ", ".join(str(edit).removeprefix("remove ") for edit in removals)


def applied(graph: Graph, edits: Iterable[Edit]) -> Graph:
    """The graph after each of the edits that it can take, with no node added."""
    for edit in edits:
        if edit.source in graph and edit.target in graph:
            with suppress(GraphError):
                graph = edit.apply(graph)
    return graph
