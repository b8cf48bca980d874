"""Background knowledge by column name: rules, beliefs, and whether they contradict each other."""

from dataclasses import dataclass, field

from pandas_causalda.base.messages import GraphError
from pandas_causalda.base.types import Name
from pandas_causalda.data.panels.history import Lagged
from pandas_causalda.graph import reachable, topological_order
from pandas_causalda.graph.arrows import format_lagged, format_name

Edge = tuple[Name | Lagged, Name]


@dataclass
class Tier:
    names: list[Name]
    unlinked: bool = False
    """Whether edges within the tier are forbidden."""
    next_only: bool = False
    """Whether it may cause the next tier, but none after that."""


@dataclass
class Rules:
    """What may never be violated, by column name."""

    required: list[Edge] = field(default_factory=list)
    forbidden: list[Edge] = field(default_factory=list)
    tiers: list[Tier] = field(default_factory=list)
    excluded: list[Edge] = field(default_factory=list)
    """Edges that a search leaves out, though the user has not forbidden them."""


@dataclass
class Beliefs:
    confidences: dict[Edge, float] = field(default_factory=dict)
    confounded: list[tuple[Name, Name]] = field(default_factory=list)
    covered: set[Name] = field(default_factory=set)
    """The nodes of a believed graph, among which a missing edge is a belief too."""


def as_lagged(parent: Name | Lagged) -> Lagged:
    """A plain parent has the lag 0."""
    return parent if isinstance(parent, Lagged) else Lagged(parent, 0)


def edge_text(edge: Edge) -> str:
    parent, child = edge
    if isinstance(parent, Lagged):
        return f"{format_lagged(*parent)} -> {format_name(child)}"
    return f"{parent!r} -> {child!r}"


def check_consistent(rules: Rules, beliefs: Beliefs) -> None:
    """Raise a `GraphError` that names the pair, if two statements contradict each other."""
    rank: dict[Name, int] = {}
    for index, tier in enumerate(rules.tiers):
        for name in tier.names:
            if rank.setdefault(name, index) != index:
                raise GraphError(
                    f"{name!r} is in tier {rank[name] + 1} and in tier {index + 1}. Keep it in one."
                )
    forbidden = set(rules.forbidden)
    for edge in (edge for edge in rules.required if edge in forbidden):
        raise GraphError(f"{edge_text(edge)} is both required and forbidden. Drop one of the two.")
    plain = [(a, b) for a, b in rules.required if not isinstance(a, Lagged)]
    parents: dict[Name, set[Name]] = {name: set() for edge in plain for name in edge}
    for a, b in plain:
        parents[b].add(a)
        if b in parents[a]:
            raise GraphError(f"{a!r} -> {b!r} and {b!r} -> {a!r} are both required. Keep one.")
        if a in rank and b in rank:
            tier, step = rules.tiers[rank[a]], rank[b] - rank[a]
            if (tier.unlinked and step == 0) or (tier.next_only and step > 1):
                raise GraphError(
                    f"{a!r} -> {b!r} is required, but the mark on tier {rank[a] + 1} forbids it. "
                    "Drop the edge or the mark."
                )
    try:
        topological_order(parents)
    except GraphError as error:
        raise GraphError(f"The required edges contradict each other. {error}") from None
    for b in (name for name in parents if name in rank):
        for a in sorted(reachable([b], parents.__getitem__), key=str):
            if rank.get(a, 0) > rank[b]:
                what = "is required" if a in parents[b] else "follows from the required edges"
                raise GraphError(
                    f"{a!r} -> {b!r} {what}, but {a!r} is in tier {rank[a] + 1} and {b!r} in the "
                    f"earlier tier {rank[b] + 1}. Change the edges or the tiers."
                )
    for (cause, b), confidence in beliefs.confidences.items():
        reverse = 0 if isinstance(cause, Lagged) else beliefs.confidences.get((b, cause), 0)
        if confidence + reverse > 1 + 1e-9:
            raise GraphError(
                f"The confidences in {cause!r} -> {b!r} and {b!r} -> {cause!r} add up to more "
                "than 1. At most one of the two can hold, so lower them."
            )
