"""Background knowledge, read from every form that it may come in."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any

import networkx as nx
import pandas as pd

from pandas_causalda.base.messages import GraphError, suggestion
from pandas_causalda.base.types import Name
from pandas_causalda.data.panels.history import Lagged
from pandas_causalda.discovery.rules import (
    Beliefs,
    Edge,
    Rules,
    Tier,
    as_lagged,
    edge_text,
)
from pandas_causalda.discovery.tetrad import read_knowledge
from pandas_causalda.graph import Graph
from pandas_causalda.graph.arrows import Parts, as_label
from pandas_causalda.graph.io.tables import has_edge_header
from pandas_causalda.graph.sources import read_draft, read_source

CONFIDENCE = 0.8
"""In a believed edge that comes without one."""
_CONFIDENCE_COLUMNS = ("confidence", "probability", "prob", "belief", "certainty")
_LISTS = (list, tuple, set, frozenset, Iterator)


class Reader:
    """Checks each name against the frame's columns."""

    def __init__(self, labels: Sequence[Name]) -> None:
        self._labels = {str(label): label for label in labels} | {label: label for label in labels}
        self._columns = labels

    def name(self, name: Any, option: str) -> Name:
        label = as_label(name)
        found = self._labels.get(label, self._labels.get(str(label)))
        if found is None:
            raise GraphError(
                f"{option} names {label!r}, but the frame has no such column. "
                f"{suggestion(label, self._columns)}"
            )
        return found

    def rules(self, required: Any, forbidden: Any, tiers: Any, knowledge: Any) -> Rules:
        if isinstance(tiers, str | os.PathLike):
            if knowledge is not None or not os.path.exists(os.path.expanduser(tiers)):
                raise ValueError(
                    "tiers lists groups of columns from earliest to latest, as in "
                    "[['age', 'sex'], ['income']]. In place of knowledge=, it may be the path of "
                    f"a file that exists; not {tiers!r:.200}."
                )
            tiers, knowledge = None, tiers
        rules = Rules() if knowledge is None else read_knowledge(knowledge, self._columns)
        rules.required += self._edges(required, "required")
        rules.forbidden += self._edges(forbidden, "forbidden")
        if tiers is not None:
            if rules.tiers:
                raise GraphError("The knowledge file has tiers already. Leave out tiers=.")
            rules.tiers = [
                Tier([self.name(name, "tiers") for name in _group(tier)]) for tier in _ranked(tiers)
            ]
        return rules

    def beliefs(self, believed: Any) -> Beliefs:
        if believed is None:
            return Beliefs()
        if isinstance(believed, pd.Series):
            believed = believed.to_dict()
        elif (rows := _rated_rows(believed)) is not None:
            believed = rows
        if isinstance(believed, Mapping):
            return self._rated(believed.items())
        if isinstance(believed, _LISTS) and not read_draft(believed):
            items = self._items(believed)
            if any(map(_is_rated, items)):
                return self._rated(map(_with_confidence, items))
            edges = self._edges(items, "believed")
            lagged = [(a.name, b, a.lag) for a, b in edges if isinstance(a, Lagged)]
            believed = [edge for edge in edges if not isinstance(edge[0], Lagged)]
            believed = Graph(believed, lagged=lagged) if lagged else believed
        if isinstance(believed, str | list) and not believed:
            return Beliefs()
        graph = Graph(believed).observed()
        edges, pairs = self._directed(graph, "believed"), self._named(graph.bidirected, "believed")
        covered = {as_lagged(end).name for edge in edges for end in edge}
        return Beliefs(dict.fromkeys(edges, CONFIDENCE), pairs, covered)

    def _rated(self, rated: Iterable[tuple[Any, Any]]) -> Beliefs:
        confidences = {}
        for source, value in rated:
            if not _is_name(value):
                raise TypeError(
                    "believed maps edges to confidences, as in {'a -> b': 0.9}, not to a "
                    f"{type(value).__name__}. For a whole graph, pass its text or its pairs."
                )
            for edge in self._edges([source], "believed"):
                confidences[edge] = _confidence(edge, value)
        return Beliefs(confidences)

    def _items(self, source: Iterable[Any]) -> list[Any]:
        """One edge on its own, with or without a confidence, is a list of one."""
        items = list(source)
        ends = items[:2] if len(items) == 3 and isinstance(items[2], Real) else items
        is_edge = len(ends) == 2 and all(_is_name(end) and end in self._labels for end in ends)
        return [source if isinstance(source, set) else tuple(items)] if is_edge else items

    def _edges(self, source: Any, option: str) -> list[Edge]:
        """Not through `Graph`, since an edge may be forbidden in both directions."""
        if source is None:
            return []
        if isinstance(source, Mapping):
            raise TypeError(f"{option} lists edges, as in [('age', 'income')] or 'age -> income'.")
        items: list[Any] = [source]
        if isinstance(source, _LISTS):
            items = list(map(_as_source, self._items(source)))
        edges: list[Edge] = []
        for item in items:
            if option == "forbidden" and (draft := read_draft(item)) and draft.undirected:
                edges += self._named(
                    [edge for a, b in draft.undirected for edge in ((a, b), (b, a))], option
                )
            undirected = "drop" if option == "forbidden" else None
            parts: Graph | Parts = (
                item if isinstance(item, Graph) else read_source(item, undirected)
            )
            lone = isinstance(item, str) and parts.nodes and not (parts.edges or parts.lagged)
            if parts.bidirected or lone:
                raise GraphError(
                    f"{option} takes edges such as 'a -> b' here, not {item!r:.80}. A hidden cause "
                    "belongs in a believed graph, with no confidence: believed='a <-> b'."
                )
            edges += self._directed(parts, option)
        return edges

    def _directed(self, parts: Graph | Parts, option: str) -> list[Edge]:
        lagged = (
            (Lagged(self.name(a, option), lag), self.name(b, option)) for a, b, lag in parts.lagged
        )
        return [*self._named(parts.edges, option), *lagged]

    def _named(self, edges: Iterable[tuple[Name, Name]], option: str) -> list[tuple[Name, Name]]:
        named = [(self.name(a, option), self.name(b, option)) for a, b in edges]
        if option != "forbidden" and (loops := [a for a, b in named if a == b]):
            raise GraphError(f"{option} has an edge from {loops[0]!r} to itself. Remove it.")
        return named


def _as_source(item: Any) -> Any:
    """In a list of rules, a triple is one of ``Graph.lagged``."""
    if isinstance(item, tuple | list) and len(item) == 3:
        return Graph([], lagged=[tuple(item)])
    return item if isinstance(item, str | Graph | pd.DataFrame) else [item]


def _is_name(item: Any) -> bool:
    return not pd.api.types.is_list_like(item)


def _is_rated(item: Any) -> bool:
    """``(parent, child, confidence)`` or ``(edge, confidence)``."""
    if not isinstance(item, tuple | list) or len(item) != 2:
        return isinstance(item, tuple | list) and len(item) == 3
    edge, value = item
    return not _is_name(edge) or isinstance(value, float) or ("->" in str(edge) and value in (0, 1))


def _with_confidence(item: Any) -> tuple[Any, Any]:
    if not _is_rated(item):
        return item, CONFIDENCE
    return item[0] if len(item) == 2 else tuple(item[:2]), item[-1]


def _rated_rows(believed: Any) -> list[Any] | None:
    """Each row of an edge list that holds confidences, with its own. It may have a lag too."""
    if isinstance(believed, nx.DiGraph):
        rows = [{**notes, "from": a, "to": b} for a, b, notes in believed.edges(data=True)]
        believed = pd.DataFrame(rows)
    if not isinstance(believed, pd.DataFrame) or not has_edge_header(believed):
        return None
    for place, label in enumerate(believed.columns):
        if str(label).strip().lower() in _CONFIDENCE_COLUMNS:
            return [
                (believed.iloc[[row]], CONFIDENCE if pd.isna(value) else value)
                for row, value in enumerate(believed.iloc[:, place].tolist())
            ]
    return None


def _group(tier: Any) -> Iterable[Any]:
    return [tier] if _is_name(tier) else tier


def _ranked(tiers: Any) -> list[Any]:
    """From a list of groups, ``{rank: group}`` or ``{column: rank}``."""
    if isinstance(tiers, Mapping | pd.Series):
        pairs: list[Any] = list(tiers.items())
        if all(isinstance(rank, Real) for _, rank in pairs):
            ranks = sorted({rank for _, rank in pairs})
            return [[name for name, tier in pairs if tier == rank] for rank in ranks]
        if all(isinstance(rank, Real) for rank, _ in pairs):
            pairs.sort(key=lambda pair: pair[0])
        return [group for _, group in pairs]
    if _is_name(tiers) or isinstance(tiers, set | frozenset):
        raise TypeError("tiers lists groups from earliest to latest: [['age', 'sex'], ['income']].")
    return list(tiers)


def _confidence(edge: Edge, value: Any) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise ValueError(
            f"The confidence in {edge_text(edge)} is a probability from 0 to 1, such "
            f"as 0.9; not {value!r:.60}."
        )
    return float(value)
