"""The immutable graph."""

import graphlib
import sys
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeAlias

from pandas_causalda._types import Name
from pandas_causalda.graph.arrows import MAX_EDGES, format_name, parse_arrows
from pandas_causalda.messages import GraphError, suggestion

if TYPE_CHECKING:
    import networkx as nx

MAX_NODES = 10_000

GraphSource: TypeAlias = "Graph | str | Iterable[tuple[Name, Name]] | nx.DiGraph[Any]"


class Graph:
    """A directed acyclic graph over column labels. It is immutable and hashable.

    Parameters
    ----------
    source : str, list of (parent, child), networkx.DiGraph or Graph
        Arrow text takes chains (``a -> b -> c``), groups (``a, b -> c``), lone nodes, quoted
        names and ``#`` comments. Statements end at ``;`` or at the end of a line.
    nodes : iterable of labels, optional
        Further nodes, which need no edges.

    Examples
    --------
    >>> graph = Graph("season -> tv -> sales; price, season -> sales")
    >>> graph.parents("sales")
    ('price', 'season', 'tv')
    >>> print(graph)
    season -> tv
    price, season, tv -> sales
    """

    __slots__ = ("_children", "_parents")

    def __init__(self, source: GraphSource, *, nodes: Iterable[Name] = ()) -> None:
        named, edges = _read(source)
        causes: dict[Name, set[Name]] = {_label(node): set() for node in (*named, *nodes)}
        for parent, child in edges:
            causes.setdefault(parent, set())
            causes.setdefault(child, set()).add(parent)
        if not causes:
            raise GraphError("The graph is empty. Name its edges, as in 'price -> sales'.")
        if len(causes) > MAX_NODES or len(edges) > MAX_EDGES:
            raise GraphError(f"A graph may have {MAX_NODES:,} nodes and {MAX_EDGES:,} edges.")
        self._parents = {
            node: tuple(sorted(causes[node], key=_by_name)) for node in topological_order(causes)
        }
        self._children: dict[Name, list[Name]] = {node: [] for node in self._parents}
        for parent, child in self.edges:
            self._children[parent].append(child)

    @property
    def nodes(self) -> tuple[Name, ...]:
        """The nodes, parents first, in an order that does not depend on the source's."""
        return tuple(self._parents)

    @property
    def edges(self) -> tuple[tuple[Name, Name], ...]:
        """The ``(parent, child)`` pairs."""
        return tuple((p, child) for child, parents in self._parents.items() for p in parents)

    def parents(self, node: Name) -> tuple[Name, ...]:
        """The direct causes of a node, sorted by name."""
        return self._parents[self.node(node)]

    def children(self, node: Name) -> tuple[Name, ...]:
        """The direct effects of a node."""
        return tuple(self._children[self.node(node)])

    def node(self, name: Any) -> Name:
        """The node of that name, or a `GraphError` that names the nearest."""
        if name in self._parents:
            return _label(name)
        for node in self._parents:  # 81 for "81", as in `spelled_like`
            if str(node) == str(name):
                return node
        raise GraphError(f"{name!r} is not in the graph. {suggestion(name, self._parents)}")

    def spelled_like(self, labels: Iterable[Any]) -> "Graph":
        """The graph with 81 renamed "81", or the reverse, where only that is among the labels.

        Arrow text reads bare digits as an integer, while ``read_csv`` leaves them as text.
        """
        labels = set(labels)
        if labels.issuperset(self._parents):
            return self
        free = {
            str(label): _label(label)
            for label in labels
            if isinstance(label, str | Integral)
            and not isinstance(label, bool)
            and label not in self
        }
        new = {n: free[str(n)] for n in self.nodes if n not in labels and str(n) in free}
        if not new:
            return self
        edges = [(new.get(parent, parent), new.get(child, child)) for parent, child in self.edges]
        return Graph(edges, nodes=[new.get(node, node) for node in self.nodes])

    def to_networkx(self) -> "nx.DiGraph[Name]":
        """A new ``networkx.DiGraph`` with the same nodes and edges."""
        import networkx as nx

        graph: nx.DiGraph[Name] = nx.DiGraph()
        graph.add_nodes_from(self.nodes)
        graph.add_edges_from(self.edges)
        return graph

    def __contains__(self, node: object) -> bool:
        return node in self._parents

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Graph) and self._parents == other._parents

    def __hash__(self) -> int:
        return hash(tuple(self._parents.items()))

    def __str__(self) -> str:
        return "\n".join(
            f"{', '.join(map(format_name, parents))} -> " * bool(parents) + format_name(node)
            for node, parents in self._parents.items()
            if parents or not self._children[node]
        )

    def __repr__(self) -> str:
        text = str(self).replace("\n", "; ")
        return f"Graph({text!r})"

    def _repr_svg_(self) -> str | None:
        from pandas_causalda.graph.picture import graph_svg

        try:
            return graph_svg(self.nodes, self.edges)
        except GraphError:  # too large to draw, so the text shows
            return None


def topological_order(parents: Mapping[Name, Iterable[Name]]) -> list[Name]:
    """Nodes by generation and then by name. A cycle raises a `GraphError` that prints it."""
    sorter = graphlib.TopologicalSorter(
        {node: sorted(parents[node], key=_by_name) for node in sorted(parents, key=_by_name)}
    )
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        cycle = " -> ".join(map(format_name, error.args[1]))
        raise GraphError(f"The graph has a cycle: {cycle}. Remove one of these edges.") from None
    order: list[Name] = []
    while ready := sorted(sorter.get_ready(), key=_by_name):
        order += ready
        sorter.done(*ready)
    return order


def reachable(start: Iterable[Name], neighbours: Callable[[Name], Iterable[Name]]) -> set[Name]:
    """The starting nodes and all that repeated steps to ``neighbours`` lead to."""
    found = set(start)
    frontier = found
    while frontier := {near for node in frontier for near in neighbours(node)} - found:
        found |= frontier
    return found


def _by_name(name: Name) -> tuple[bool, Name]:
    return isinstance(name, str), name


def _label(name: object) -> Name:
    if isinstance(name, str):
        return str(name)
    if isinstance(name, Integral) and not isinstance(name, bool):
        return int(name)
    raise GraphError(f"A node's name is text or an integer, not {name!r}. Rename that column.")


def _read(source: Any) -> tuple[Iterable[Name], list[tuple[Name, Name]]]:
    if isinstance(source, str):
        return parse_arrows(source)
    if isinstance(source, Graph):
        return source.nodes, list(source.edges)
    networkx = sys.modules.get("networkx")  # whoever holds such a graph has imported it
    if networkx and isinstance(source, networkx.Graph):
        if not source.is_directed():
            raise GraphError("This networkx graph is undirected. Pass a networkx.DiGraph.")
        return source.nodes, [_edge(edge) for edge in source.edges()]
    if isinstance(source, Iterable) and not isinstance(source, Mapping | bytes):
        return (), [_edge(edge) for edge in source]
    raise GraphError(
        "A graph is arrow text such as 'a -> b', a list of (parent, child) pairs or a "
        f"networkx.DiGraph, not a {type(source).__name__}."
    )


def _edge(edge: Any) -> tuple[Name, Name]:
    pair = () if isinstance(edge, str | set) or not isinstance(edge, Iterable) else tuple(edge)
    if len(pair) != 2:
        raise GraphError(f"Each edge in a list is a (parent, child) pair, not {edge!r}.")
    return _label(pair[0]), _label(pair[1])
