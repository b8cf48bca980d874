"""A graph with the user's choices for its nodes, checked against each other and a frame."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from pandas_causalda.base.messages import suggestion
from pandas_causalda.base.types import Name
from pandas_causalda.data.columns import KINDS
from pandas_causalda.data.dataset import Dataset
from pandas_causalda.data.panels.indexing import AUTO, Indexing
from pandas_causalda.data.panels.panel import lengths
from pandas_causalda.data.unknown import with_unknown_codes
from pandas_causalda.gam import Signs
from pandas_causalda.graph import Graph, GraphSource
from pandas_causalda.graph.arrows import format_lagged, format_name
from pandas_causalda.mechanisms import as_mechanism
from pandas_causalda.mechanisms.selected import Selecting
from pandas_causalda.mechanisms.trial import SelfScoring
from pandas_causalda.scm.names import graph_columns
from pandas_causalda.scm.options import (
    DIRECTIONS,
    carryover_option,
    monotone_option,
    others_option,
    per_node_option,
    rules_option,
    time_option,
    unit_option,
    weights_option,
)

if TYPE_CHECKING:
    from pandas_causalda.scm.rules.language import Comparison


@dataclass(frozen=True)
class Specification:
    graph: Graph
    kinds: Mapping[Name, str]
    mechanisms: Mapping[Name, Any]
    monotone: Mapping[tuple[Name, Name], str]
    weights: Name | None = None
    """The column of sampling weights."""
    time: Name | None = AUTO
    unit: str | tuple[Name, ...] | None = AUTO
    carryover: Mapping[tuple[Name, Name], float] = field(default_factory=dict)
    rules: "tuple[Comparison, ...]" = ()
    others: str = "missing"

    def __post_init__(self) -> None:
        if self.time is None and self.needs_time:
            raise ValueError(f"{self._why_time()}, but time=None says that the rows have no order.")

    @classmethod
    def of(
        cls,
        source: GraphSource,
        kinds: Any = None,
        mechanisms: Any = None,
        monotone: Any = None,
        weights: Any = None,
        *,
        time: Any = AUTO,
        unit: Any = AUTO,
        carryover: Any = None,
        rules: Any = None,
        others: Any = "missing",
    ) -> "Specification":
        """From the arguments as users give them."""
        graph = source if isinstance(source, Graph) else Graph(source)
        kinds = per_node_option(graph, kinds, "kinds")
        mechanisms = per_node_option(graph, mechanisms, "mechanisms")
        for kind in kinds.values():
            if kind not in KINDS:
                raise ValueError(f"There is no kind {kind!r}. {suggestion(kind, KINDS)}")
        for choice in mechanisms.values():
            as_mechanism(choice)
        return cls(
            graph,
            kinds,
            mechanisms,
            monotone_option(graph, monotone, mechanisms),
            weights_option(graph, weights),
            time := time_option(time),
            unit_option(unit, time),
            carryover_option(graph, carryover),
            rules_option(graph, rules),
            others_option(others),
        )

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> "Specification":
        """From what `to_state` gave, in this release or an earlier one."""
        parts = {key: state.get(key, []) for key in ("bidirected", "latent", "lagged", "monotone")}
        if not all(
            isinstance(part, list) for part in (state["nodes"], state["edges"], *parts.values())
        ):
            raise TypeError("nodes and edges must be lists")
        monotone = {tuple(edge): direction for edge, direction in parts.pop("monotone")}
        graph = Graph(state["edges"], nodes=state["nodes"], **parts)
        return cls.of(
            graph,
            dict(state["kinds"]),
            dict(state["mechanisms"]),
            monotone,
            state.get("weights"),
            time=state.get("time", AUTO),
            unit=state.get("unit", AUTO),
            carryover={tuple(edge): rate for edge, rate in state.get("carryover", [])},
            rules=state.get("rules"),
            others=state.get("others", "missing"),
        )

    def to_state(self) -> dict[str, Any]:
        """As JSON can hold it, provided that every mechanism is given by name."""
        return {
            "nodes": self.graph.nodes,
            "edges": self.graph.edges,
            "bidirected": self.graph.bidirected,
            "latent": self.graph.latent,
            "lagged": self.graph.lagged,
            # Pairs, since JSON would turn an integer key into text.
            "kinds": list(self.kinds.items()),
            "mechanisms": list(self.mechanisms.items()),
            "monotone": list(self.monotone.items()),
            "weights": self.weights,
            "time": self.time,
            "unit": self.unit,
            "carryover": list(self.carryover.items()),
            "rules": self.rule_texts,
            "others": self.others,
        }

    def on(self, graph: Graph) -> "Specification":
        """The same choices for another graph, less those for nodes and edges that it lacks."""
        measured, edges = set(graph.nodes) - set(graph.latent), set(graph.edges)
        lagged = {edge[:2] for edge in graph.lagged}
        dropped = {rule.text for rule in self.rules if not rule.factors.keys() <= measured}
        return Specification(
            graph,
            {name: kind for name, kind in self.kinds.items() if name in measured},
            {name: choice for name, choice in self.mechanisms.items() if name in measured},
            {
                edge: direction
                for edge, direction in self.monotone.items()
                if edge in edges | lagged
            },
            weights_option(graph, self.weights),
            self.time,
            self.unit,
            {edge: rate for edge, rate in self.carryover.items() if edge in edges},
            tuple(rule for rule in self.rules if rule.text not in dropped),
            self.others,
        )

    def spelled_like(self, labels: Iterable[Any]) -> "Specification":
        """See `Graph.spelled_like`."""
        graph = self.graph.spelled_like(labels)
        if graph is self.graph:
            return self
        return Specification.of(
            graph,
            self.kinds,
            self.mechanisms,
            self.monotone,
            self.weights,
            time=self.time,
            unit=self.unit,
            carryover=self.carryover,
            rules=self.rule_texts,
            others=self.others,
        )

    def dataset(self, frame: pd.DataFrame, indexing: Indexing | None = None) -> Dataset:
        """The graph's columns of a frame, or an error that says why the two do not match."""
        data = Dataset.of(frame, graph_columns(self.graph, frame), self.kinds, self.weights)
        data = with_unknown_codes(data, self.kinds, self.graph.parents, self.graph.children)
        return self.place(data, indexing or self.indexing)

    def place(self, data: Dataset, indexing: Indexing) -> Dataset:
        """With its time and units, or an error if the graph needs a time that it lacks."""
        data = data.placed(indexing)
        if self.needs_time:
            self._require_time(data)
        return data

    @property
    def rule_texts(self) -> list[str]:
        return list(dict.fromkeys(rule.text for rule in self.rules))

    @property
    def needs_time(self) -> bool:
        return bool(self.graph.lagged) or any(self.carryover.values())

    @property
    def indexing(self) -> Indexing:
        graph = self.graph
        caused = {child for _, child in graph.edges} | {edge[1] for edge in graph.lagged}
        return Indexing(self.time, self.unit, frozenset(caused), self.needs_time)

    def _why_time(self) -> str:
        for parent, child, lag in self.graph.lagged:
            return f"The edge {format_lagged(parent, lag)} -> {format_name(child)} needs time"
        parent, child = next(edge for edge, rate in self.carryover.items() if rate)
        return f"The carry-over of {parent!r} -> {child!r} needs time"

    def _require_time(self, data: Dataset) -> None:
        if data.time is None or data.cells is None:
            raise ValueError(
                f"{self._why_time()}, and no column plainly orders the rows. Name one with time=, "
                "and with unit= the region, store or person if there are several series. For rows "
                "that are in order, use df.assign(t=range(len(df))) and time='t'."
            )
        longest = int(lengths(*data.cells).max())
        for parent, child, lag in self.graph.lagged:
            if lag >= longest:
                raise ValueError(
                    f"The lag of {format_lagged(parent, lag)} -> {format_name(child)} is longer "
                    f"than the series, the longest of which has {longest:,} periods. Shorten it."
                )
        for (parent, child), rate in self.carryover.items():
            if rate and data.columns[parent].n_levels > 2:
                raise ValueError(
                    f"carryover names {parent!r} -> {child!r}, but {parent!r} holds labels, which "
                    "cannot be averaged over time. Use a lagged edge, or one flag for each level."
                )

    def mechanism(self, name: Name) -> SelfScoring:
        mechanism = as_mechanism(self.mechanisms.get(name, "auto"))
        return Selecting(mechanism, names) if (names := self.saturating(name)) else mechanism

    def saturating(self, name: Name) -> tuple[Name, ...]:
        """The parents whose effects on this node level off."""
        stated = self.monotone.items()
        return tuple(edge[0] for edge, word in stated if (edge[1], word) == (name, "saturating"))

    def signs(self, name: Name, parents: Iterable[Name]) -> Signs:
        """The stated directions of the edges from these parents, by their positions."""
        stated = (self.monotone.get((parent, name)) for parent in parents)
        return {index: DIRECTIONS[word] for index, word in enumerate(stated) if word}
