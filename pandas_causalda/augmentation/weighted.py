"""From a frame and the user's settings to the tree of donors, and back to rows."""

from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.augmentation.tree import Branches, Level, Tree
from pandas_causalda.base.memory import memory_limit
from pandas_causalda.base.messages import listing, warn
from pandas_causalda.base.threads import one_thread
from pandas_causalda.base.types import Name
from pandas_causalda.data.dataset import Dataset
from pandas_causalda.data.origins import free_name
from pandas_causalda.data.resampling import subsample
from pandas_causalda.graph import Graph
from pandas_causalda.graph.districts import pillow_graph
from pandas_causalda.mechanisms.nonparametric.bandwidths import fit_kernel
from pandas_causalda.scm import Specification

_ROWS_PER_ROW, _FEWEST_ROWS, _MOST_ROWS = 10, 5000, 100_000
_MOST_CELLS = 1_000_000
_DONORS_PER_ROW = 5  # more rows would cut the sample's error by a tenth at most
_MOST_WEIGHTS = 2e10
"""Some minutes of work."""


@one_thread()
def augment_weighted(
    specification: Specification,
    frame: pd.DataFrame,
    *,
    threshold: float | None = None,
    bandwidth: float | None = None,
    order: Sequence[Any] | None = None,
) -> tuple[pd.DataFrame, "pd.Series[float]"]:
    """Distinct rows of the graph's columns, and their weights."""
    _check_setting("threshold", threshold, may_be_zero=True)
    _check_setting("bandwidth", bandwidth, may_be_zero=False)
    specification = specification.spelled_like(frame.columns)
    graph = specification.graph.observed()
    data = specification.dataset(frame)
    _check_independence(specification, data)
    if threshold is None:
        data = _enough(data)
    nodes = graph.nodes if order is None else _checked_order(specification.graph, order)
    pillows = pillow_graph(graph, nodes)

    position = {name: index for index, name in enumerate(nodes)}
    levels, sources = [], []
    for name in nodes:
        column, pillow, values = data.columns[name], pillows.parents(name), data.values(name)
        parents = data.parents(pillow)
        distinct, firsts, codes = np.unique(values, return_index=True, return_inverse=True)
        kernel = fit_kernel(parents, codes.astype(float), column, bandwidth, thin=threshold is None)
        levels.append(Level(column, distinct, tuple(position[p] for p in pillow), kernel))
        sources.append(firsts)

    if threshold is None:
        branches = _unpruned(levels, len(data))
    else:
        n_rows = len(data) if data.weights is None else data.weights.sum()
        branches = _pruned(levels, n_rows, threshold)
    donors = {name: sources[index][branches.codes[index]] for name, index in position.items()}
    result = pd.DataFrame(
        {name: data.frame[name].take(donors[name]).reset_index(drop=True) for name in data.columns}
    )
    return result, pd.Series(branches.weights, name=free_name("weight", frame.columns))


def _check_independence(specification: Specification, data: Dataset) -> None:
    """Rows that are recombined one by one belong to no series."""
    if not (data.panel and data.panel.timeline):
        return
    problem = (
        f"{data.panel.describe()} augment_weighted recombines single rows, so it keeps no lag, "
        "carry-over or persistence."
    )
    if data.panel.time_stated or specification.needs_time:
        raise ValueError(f"{problem} Use augment, which draws whole histories.")
    warn(f"{problem} Use augment, or attach with time=None if the order means nothing.")


def _sample_size(n_rows: int, n_nodes: int) -> int:
    size = min(n_rows * max(_ROWS_PER_ROW, -(-_FEWEST_ROWS // n_rows)), _MOST_ROWS)
    return min(size, max(_MOST_CELLS // n_nodes, _FEWEST_ROWS))


def _enough(data: Dataset) -> Dataset:
    """A random part of a table that is far longer than the sample to be drawn from it."""
    most = _DONORS_PER_ROW * _sample_size(len(data), len(data.columns))
    if len(data) <= most or all(column.support.few_valued for column in data.columns.values()):
        return data
    return data.take(subsample(len(data), most))


def _unpruned(levels: list[Level], n_rows: int) -> Branches:
    """The whole tree if it is small, and otherwise an even sample of it.

    Any threshold would favour outliers, which share their weight with no neighbour, and with many
    roots it would keep either every branch or none.
    """
    size = _sample_size(n_rows, len(levels))
    tree = Tree(levels, 0, strict=False)
    return tree.grow(size) or tree.draw(size).merged()


def _pruned(levels: list[Level], n_rows: float, threshold: float) -> Branches:
    tree = Tree(levels, threshold / n_rows, strict=True)
    # Codes, their copy while a level is added, and the finished columns.
    most = memory_limit() / (32 * (len(levels) + 3))
    widest, work = tree.forecast()
    remedy = "Raise threshold, or leave it out to get an even sample of the rows."
    if widest <= most and work > _MOST_WEIGHTS:
        raise ValueError(
            f"With threshold={threshold:g} the kernel method would compute about {work:.1g} "
            f"weights, and its limit is {_MOST_WEIGHTS:.0g}. {remedy}"
        )
    if widest > most or (branches := tree.grow(most)) is None:
        raise ValueError(
            f"With threshold={threshold:g} the kernel method would hold {max(widest, most):.2g} "
            f"rows or more, and memory has room for {most:.2g}. {remedy}"
        )
    if not len(branches.weights):
        warn(
            f"No row keeps a weight of threshold/n = {tree.floor:.2g}, so the result is empty. "
            "Lower threshold, or leave it out."
        )
    return branches.merged()


def _check_setting(name: str, value: Any, *, may_be_zero: bool) -> None:
    if value is None:
        return
    rule = f"{name} is a finite number {'of at least' if may_be_zero else 'above'} 0"
    message = f"{rule}, or None to take it from the data; not {value!r}."
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(message)
    if not (0 < float(value) < np.inf or (may_be_zero and value == 0)):
        raise ValueError(message)


def _checked_order(graph: Graph, order: Any) -> tuple[Name, ...]:
    if isinstance(order, str | set | frozenset) or not isinstance(order, Iterable):
        raise TypeError(f"order is a list of the nodes, parents first; not {order!r:.100}.")
    nodes = tuple(node for node in map(graph.node, order) if node not in graph.latent)
    graph, position = graph.observed(), {node: index for index, node in enumerate(nodes)}
    if repeated := [node for index, node in enumerate(nodes) if position[node] != index]:
        raise ValueError(f"order must name each node once, and it repeats {listing(repeated)}.")
    if lacking := [node for node in graph.nodes if node not in position]:
        raise ValueError(f"order must name every node, and it lacks {listing(lacking)}.")
    for parent, child in graph.edges:
        if position[parent] > position[child]:
            raise ValueError(f"order must put {parent!r} before its child {child!r}.")
    return nodes
