"""What `discover` returns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pandas_causalda.base.messages import GraphError
from pandas_causalda.data.panels.history import Lagged
from pandas_causalda.discovery.edge_table import STABLE
from pandas_causalda.discovery.rules import (
    Edge,
)
from pandas_causalda.display import notebook
from pandas_causalda.graph import Edit, Graph, GraphSource
from pandas_causalda.graph.arrows import plain_lagged
from pandas_causalda.graph.drawing.picture import Mark, graph_picture

_SHOWN_ROWS = 30
_SETTLED = ("time", "known", "inferred")
_LEGEND = (
    '"found in" is the share of resamples of the rows that keep the link, not the probability '
    "that the link is causal, and a direction from the data rests on assumptions that may be wrong."
)
_DIRECTIONS = {
    "time": "from the order in time",
    "known": "from your rules",
    "inferred": "from the data",
    "believed": "as you believed",
    "arbitrary": "could be either way",
    "": "",
}
_SOURCES = {"data": "the data", "expert": "you", "both": "you and the data"}
_HEADERS = {"stability": "found in", "in_graph": "in the graph", "source": "backed by"}
_CAUTION = (
    "Hidden causes, measurement error and selected rows also make edges. "
    "Review this result's .graph, then pass it to df.causal.attach."
)


@dataclass(frozen=True, eq=False, repr=False)
class Discovery:
    """A graph learned from the data and from what you know.

    Attributes
    ----------
    graph : Graph
        Acyclic, and ready to attach.
    edges : pandas.DataFrame
        A row for each edge, by ``parent``, ``child`` and ``lag``. ``stability`` is the share of
        resamples in which the data alone keep it. ``source`` is "data", "expert" or "both".
        ``direction`` is settled by "time", "known" by your rules, "inferred" from the data,
        "believed" or "arbitrary".
        ``disagreement`` says where the data and the expert differ; edges that only one of them
        wants, and that lost, have ``in_graph`` False.
    notes : tuple of str
        Columns that were left out, constants and duplicates; and the time and unit.
    n_rows : int
        How many rows the search read.

    References
    ----------
    Andrews et al. (2023). Fast scalable and accurate discovery of DAGs using the best order score
    search and grow-shrink trees. NeurIPS 36.

    Meek (1995). Causal inference and causal explanation with background knowledge. UAI, 403-410.

    Examples
    --------
    >>> import pandas_causalda as cda
    >>> world = cda.datasets.random_model(5, density=0.5, family="sigmoid")
    >>> found = world.sample(1000, random_state=0).causal.discover(random_state=0)
    >>> found.graph == world.graph
    True
    """

    graph: Graph
    edges: pd.DataFrame
    notes: tuple[str, ...]
    n_rows: int
    _links: Mapping[Edge, float]
    """The probability of an edge, either way, between any two searched columns."""

    def suggestions(self, graph: GraphSource) -> list[tuple[Edit, str]]:
        """Edits that move a graph towards this one, each with its reason, the surest first.

        An arbitrary direction reverses nothing.

        Parameters
        ----------
        graph : Graph, or anything that `Graph` takes

        Returns
        -------
        list of (Edit, str)
            Each edit can be applied to that graph as it is.
        """
        graph = Graph(graph).spelled_like(self.graph.nodes)
        ranked = sorted(self._differences(graph), key=lambda item: -item[0])
        return [(edit, reason) for _, edit, reason in ranked if _applies(edit, graph)]

    def _differences(self, graph: Graph) -> Iterator[tuple[float, Edit, str]]:
        observed = graph.observed()
        theirs, explained = set(observed.edges), set(map(frozenset, observed.bidirected))
        for edge in self._kept():
            a, b = edge.parent, edge.child
            if edge.lag:
                # A plain edge may carry over, and any noise may persist.
                if (a, b, edge.lag) not in observed.lagged and (a, b) not in theirs and a != b:
                    earlier = plain_lagged(a, edge.lag)
                    reason = f"{b} follows {earlier} in {edge.stability:.0%} of resamples."
                    yield edge.stability, Edit("add", a, b, edge.lag), reason
            elif (b, a) in theirs and edge.direction in _SETTLED:
                reason = f"The evidence points from {a} to {b}, not the other way."
                yield edge.stability, Edit("reverse", b, a), reason
            elif theirs.isdisjoint([(a, b), (b, a)]) and frozenset((a, b)) not in explained:
                reason = f"{a} and {b} are linked in {edge.stability:.0%} of resamples."
                if edge.direction == "arbitrary":
                    reason += " The data do not settle the direction."
                yield (
                    edge.stability - 1e-3 * (edge.direction not in _SETTLED),
                    Edit("add", a, b),
                    reason,
                )
        ours = {(a, b, 0) for a, b, *_ in (*self.graph.edges, *self.graph.lagged)}
        ours |= {*((b, a, 0) for a, b in self.graph.edges), *self.graph.lagged}
        for a, b, lag in (*((*edge, 0) for edge in graph.edges), *graph.lagged):
            probability = self._links.get((Lagged(a, lag) if lag else a, b))
            if probability is not None and (a, b, lag) not in ours:
                reason = f"The data show no direct link of {plain_lagged(a, lag)} to {b}."
                yield 1 - probability, Edit("remove", a, b, lag), reason

    def _kept(self) -> list[Any]:
        return list(self.edges[self.edges["in_graph"]].itertuples())

    def _verdict(self) -> str:
        kept = self._kept()
        counts = {
            "that could point either way": sum(edge.direction == "arbitrary" for edge in kept),
            "found in under half of the resamples": sum(edge.stability < STABLE for edge in kept),
            "on which the data disagree with you": (self.edges["disagreement"] != "").sum(),
        }
        remarks = ", ".join(f"{count} {words}" for words, count in counts.items() if count)
        edges = f"{len(kept)} edge{'s' * (len(kept) != 1)}"
        size = f"{len(self.graph.nodes)} column{'s' * (len(self.graph.nodes) != 1)}"
        return f"{edges} among {size}, from {self.n_rows:,} rows{'; ' * bool(remarks)}{remarks}."

    def _shown(self) -> tuple[pd.DataFrame, list[str]]:
        """The edges that most need a look, without the columns that say nothing; and the notes."""
        table = self.edges.assign(agreed=self.edges["disagreement"] == "")
        table = table.sort_values(["agreed", "stability"]).drop(columns="agreed")
        table["parent"] = list(map(plain_lagged, table["parent"], table.pop("lag")))
        usual = {"in_graph": True, "source": "data", "disagreement": ""}
        idle = [name for name in usual if (table[name] == usual[name]).all()]
        table = table.assign(
            in_graph=table["in_graph"].map({True: "yes", False: "no"}),
            stability=table["stability"].map("{:.0%}".format),
            source=table["source"].map(_SOURCES),
            direction=table["direction"].map(_DIRECTIONS),
        )
        table = table.drop(columns=idle).rename(columns=_HEADERS)
        more = [f"{len(table) - _SHOWN_ROWS} more are in .edges."] * (len(table) > _SHOWN_ROWS)
        return table.head(_SHOWN_ROWS), [
            *more,
            *self.notes,
            *[_LEGEND] * bool(len(table)),
            _CAUTION,
        ]

    def _marks(self) -> Iterator[Mark]:
        for edge in self._kept():
            title = edge.disagreement or f"in {edge.stability:.0%} of resamples"
            if edge.stability < STABLE:
                yield Mark(edge.parent, edge.child, "weak", title=title, lag=edge.lag)
            elif edge.direction == "arbitrary":
                yield Mark(edge.parent, edge.child, "unsure", title=title)

    def __repr__(self) -> str:
        table, notes = self._shown()
        rows = [table.to_string(index=False)] if len(table) else []
        return "\n".join([self._verdict(), *rows, *notes])

    def _repr_html_(self) -> str:
        table, notes = self._shown()
        try:
            parts = [notebook.drawing(graph_picture(self.graph, self._marks()), "Discovered graph")]
        except GraphError:  # too large to draw
            parts = []
        if len(table):
            parts.append(notebook.table(table, index=False))
        return notebook.page(self._verdict(), *parts, *map(notebook.paragraph, notes))


def _applies(edit: Edit, graph: Graph) -> bool:
    try:
        edit.apply(graph)
    except GraphError:
        return False
    return True
