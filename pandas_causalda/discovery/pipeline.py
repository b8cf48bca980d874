"""`discover`, from the user's arguments to the result."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from os import PathLike
from typing import Any

import pandas as pd

from pandas_causalda.base.messages import GraphError
from pandas_causalda.base.noise import Noise
from pandas_causalda.base.threads import one_thread
from pandas_causalda.base.types import Name, RandomState
from pandas_causalda.data.origins import marked_synthetic
from pandas_causalda.data.panels.history import MAX_LAG, Lagged
from pandas_causalda.data.panels.indexing import AUTO
from pandas_causalda.data.subsets import (
    history_of,
    outside_clusters,
    representative,
)
from pandas_causalda.discovery.edge_table import Row, edge_table
from pandas_causalda.discovery.result import Discovery
from pandas_causalda.discovery.rules import (
    Edge,
    as_lagged,
    check_consistent,
    edge_text,
)
from pandas_causalda.discovery.screening import MIN_ROWS, Screened, screen
from pandas_causalda.discovery.searches import Searches
from pandas_causalda.discovery.statements import Reader
from pandas_causalda.graph import Graph
from pandas_causalda.scm import Specification, graph_columns


@one_thread()
def discover(
    frame: pd.DataFrame,
    attached: Specification | None = None,
    *,
    required: Any = (),
    forbidden: Any = (),
    tiers: Any = None,
    believed: Any = None,
    knowledge: str | PathLike[str] | None = None,
    columns: Sequence[Any] | None = None,
    kinds: str | Mapping[Any, str] | None = None,
    time: Any = AUTO,
    unit: Any = AUTO,
    max_lag: int = MAX_LAG,
    random_state: RandomState = None,
) -> Discovery:
    """See `CausalAccessor.discover`."""
    if isinstance(max_lag, bool) or not isinstance(max_lag, Integral) or max_lag < 1:
        raise ValueError(
            f"max_lag is a whole number of periods from 1 up, not {max_lag!r}. To take the rows "
            "as independent, pass time=None."
        )
    options = _options(attached, time, unit)
    everything = _edgeless(frame, columns, options.get("weights"))
    reader = Reader([label for label in frame.columns.tolist() if isinstance(label, str | int)])
    rules = reader.rules(required, forbidden, tiers, knowledge)
    beliefs = reader.beliefs(believed)
    check_consistent(rules, beliefs)
    if isinstance(kinds, Mapping):
        kinds = {n: kind for n, kind in kinds.items() if reader.name(n, "kinds") in everything}
    # With these edges, the specification insists on a time that is long enough for them.
    stated = [(a, b) for a, b in (*rules.required, *beliefs.confidences) if isinstance(a, Lagged)]
    lagged = [(a.name, b, a.lag) for a, b in stated if a.name in everything and b in everything]
    specification = Specification.of(Graph(everything, lagged=lagged), kinds, **options)
    rng = Noise.seeded(random_state).generator("discover")
    # The nodes are sorted by name, so the order of the frame's columns has no say.
    screened = screen(frame, specification, rng)
    _check_usable(screened, rules.required)
    data, names, _, notes = screened

    searches, placing = Searches(rules, beliefs, rng), data.panel.names if data.panel else []
    kept, about_weights = representative(data, rng)
    if names and (history := history_of(data, max_lag)):
        searches.panel(data.parents(names), history, kept)
        notes += [f"Lags up to {history.depth} were searched."] * (data.time is not None)
    elif names:
        clusters = [groups[kept] for groups in outside_clusters(data).values()]
        searches.independent(data.parents(names).take(kept), clusters)
    if data.row_order.is_series:
        searches.forget_lags()
    rows = searches.rows
    weighed = {(row.parent, row.child, row.lag) for row in rows if row.in_graph}
    for row in (Row.unsupported(*edge) for edge in dict.fromkeys(rules.required)):
        if (row.parent, row.child, row.lag) not in weighed:
            rows.append(row._replace(disagreement="") if row.parent in placing else row)
    nodes = set(data.columns) - set(placing) or set(data.columns)
    graph = Graph(
        [(row.parent, row.child) for row in rows if row.in_graph and not row.lag],
        nodes=nodes,
        bidirected=[pair for pair in beliefs.confounded if nodes.issuperset(pair)],
        lagged=[(row.parent, row.child, row.lag) for row in rows if row.in_graph and row.lag],
    )
    notes = [*notes, *about_weights, *searches.notes]
    return Discovery(graph, edge_table(rows), tuple(notes), int(kept.sum()), searches.links)


def _edgeless(frame: pd.DataFrame, columns: Any, weights: Name | None) -> Graph:
    """The chosen columns as a graph, checked against the frame."""
    if isinstance(columns, str):
        raise TypeError(f"columns is a list of names, such as [{columns!r}, ...].")
    chosen = [name for name in (frame.columns if columns is None else columns) if name != weights]
    if frame.columns.nlevels > 1:  # `graph_columns` says what to do
        chosen = [0]
    if not chosen or len(frame) < MIN_ROWS:
        raise ValueError(
            f"discover needs some columns and at least {MIN_ROWS} rows; it got {len(chosen)} "
            f"and {len(frame)}. With so little data, write the graph yourself."
        )
    graph = Graph([], nodes=chosen).spelled_like(frame.columns)
    graph_columns(graph, frame)
    if columns is None:  # after reset_index, the mark of augment is among the columns
        marks = [
            n
            for n in graph.nodes
            if frame[n].dtype.kind not in "iufbM"
            and marked_synthetic(frame[[n]].reset_index(drop=True)) is not None
        ]
        return Graph([], nodes=set(graph.nodes) - set(marks))
    return graph


def _check_usable(screened: Screened, required: Sequence[Edge]) -> None:
    panel = screened.data.panel
    for edge in required:
        parent = as_lagged(edge[0]).name
        for name in (end for end in (parent, edge[1]) if end not in screened.data.columns):
            reason = screened.unusable.get(name, "Add it to columns=.")
            raise GraphError(f"{edge_text(edge)} is required, but {name!r} is left out. {reason}")
        if panel and edge[1] in panel.names:
            raise GraphError(
                f"{edge_text(edge)} is required, but {edge[1]!r} places the rows, and nothing "
                "causes that. To search it like any column, pass time=None and unit=None."
            )


def _options(attached: Specification | None, time: Any, unit: Any) -> dict[str, Any]:
    """What is left to "auto" comes from the attached graph's options."""
    given = {"time": time, "unit": unit}
    if attached is None:
        return given
    stated = {key: how for key, how in given.items() if not (isinstance(how, str) and how == AUTO)}
    return {"time": attached.time, "unit": attached.unit, "weights": attached.weights} | stated
