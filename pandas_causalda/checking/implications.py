"""The independences that a graph of measured nodes implies."""

from collections.abc import Sequence
from functools import cache

from pandas_causalda.base.types import Name
from pandas_causalda.graph import Graph, reachable
from pandas_causalda.graph.districts import districts, markov_pillow, partners_of

Given = frozenset[Name]


class Implications:
    """A node is independent of each non-descendant, given its Markov pillow among their ancestors.

    In a DAG that pillow is the node's parents. Where it holds the other node, no set of columns
    separates the two.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._ancestors = cache(lambda node: reachable([node], graph.parents))
        self._partners, self._districts = partners_of(graph), districts(graph)

    def of(self, node: Name, others: Sequence[Name]) -> dict[Given, list[Name]]:
        """For each set of given nodes, those of the others that it separates from this one."""
        if not others:
            return {}
        later = reachable([node], self._graph.children)
        parents = frozenset(self._graph.parents(node))
        found: dict[Given, list[Name]] = {}
        for other in others:
            if other not in later:
                given = self._pillow(node, other) if node in self._partners else parents
                if other not in given:
                    found.setdefault(given, []).append(other)
        return found

    def count(self, nodes: Sequence[Name]) -> int:
        """How many tests these nodes are in."""
        return sum(len(others) for node in nodes for others in self.of(node, nodes).values())

    def causes(self, node: Name) -> Given:
        """What separates the node from its other ancestors."""
        return self._pillow(node, node)

    def district(self, node: Name) -> Given:
        return self._districts.get(node, frozenset([node]))

    def _pillow(self, node: Name, other: Name) -> Given:
        earlier = self._ancestors(node) | self._ancestors(other)
        return frozenset(markov_pillow(self._graph, self._partners, node, earlier))
