"""When natural direct and indirect effects are identified.

That takes no recanting witness (Avin, Shpitser and Pearl 2005), and no recanting district
(Shpitser 2013).
"""

from typing import NamedTuple

from pandas_causalda.base.messages import NotEstimableError, NotIdentifiedError, listing
from pandas_causalda.base.types import Name
from pandas_causalda.graph.admg import Graph
from pandas_causalda.graph.districts import districts, hidden_path
from pandas_causalda.graph.factorisation import downstream
from pandas_causalda.graph.ordering import reachable


class Sides(NamedTuple):
    """The treatment's children, with the nodes that share their hidden causes."""

    direct: frozenset[Name]
    """None of the children's paths to the outcome passes a mediator."""
    mediated: frozenset[Name]
    """All of them do."""


def split_paths(graph: Graph, treatment: Name, outcome: Name, mediators: list[Name]) -> Sides:
    def causes(node: Name) -> set[Name]:
        return {*graph.parents(node), *graph.lagged_parents(node)}

    ancestors = reachable([outcome], lambda node: causes(node) - {treatment})
    later = downstream(graph, [treatment])
    between = (ancestors & later) - {outcome}
    for name in mediators:
        if name not in between:
            choice = f"Choose from {listing(n for n in graph.nodes if n in between)}."
            raise ValueError(
                f"through names {name!r}, which lies on no path from {treatment!r} to {outcome!r}. "
                + (choice if between else "The graph has no mediator between them.")
            )
    if graph.lagged_children(treatment) or treatment in later:
        raise NotEstimableError(
            f"through= cannot split the lagged edges of {treatment!r}, or a loop through it. "
            "Write plain edges, which carry over by themselves."
        )
    children = [child for child in graph.children(treatment) if child in ancestors]
    feeding = reachable(mediators, causes)
    bypassing = reachable([outcome], lambda node: causes(node) - {*mediators})
    for child in filter((feeding & bypassing).__contains__, children):
        remedy = f"Add {child!r} to through." if child != outcome else "Ask for the total effect."
        raise NotIdentifiedError(
            f"The data cannot identify the effect through {listing(mediators)}: {treatment!r} "
            f"changes {child!r}, which reaches {outcome!r} both that way and directly (a recanting "
            f"witness). {remedy}"
        )
    mediated = [child for child in children if child in feeding]
    direct = [child for child in children if child not in feeding]
    _require_separate_districts(graph.subgraph(ancestors), mediated, direct)
    district_of = districts(graph)
    sides = Sides(
        *(
            frozenset(side).union(*(district_of.get(child, ()) for child in side))
            for side in (direct, mediated)
        )
    )
    if sides.direct & sides.mediated:
        raise NotEstimableError(
            "The direct and indirect effects are identified, but not within groups or with a "
            "treatment whose hidden causes join the two paths. Leave out by=."
        )
    return sides


def _require_separate_districts(graph: Graph, mediated: list[Name], direct: list[Name]) -> None:
    district_of = districts(graph)
    for first in mediated:
        for second in filter(district_of.get(first, frozenset()).__contains__, direct):
            raise NotIdentifiedError(
                "The data cannot identify the direct and indirect effects, because the hidden "
                f"path {hidden_path(graph, first, second)} joins them. Measure that common cause "
                "and make it a node, or ask for the total effect."
            )
