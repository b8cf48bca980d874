"""Gives nodes their mechanisms over time, where the user or the data call for them."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from pandas_causalda.base.cache import cached, combine
from pandas_causalda.base.progress import progress
from pandas_causalda.base.threads import one_thread
from pandas_causalda.base.types import Name
from pandas_causalda.data.dataset import Dataset
from pandas_causalda.data.panels.dependence import ALPHA, share_levels_or_trends, smallest
from pandas_causalda.data.panels.panel import Panel
from pandas_causalda.scm.node import Node
from pandas_causalda.scm.over_time.dynamics_fitting import EVIDENCE, fit_dynamics
from pandas_causalda.scm.over_time.family import Family, Grid
from pandas_causalda.scm.over_time.schedules import scheduled
from pandas_causalda.scm.specification import Specification

Value = TypeVar("Value")


def fit_over_time(
    specification: Specification,
    data: Dataset,
    nodes: dict[Name, Node],
    only: Collection[Name] | None = None,
) -> tuple[dict[Name, Node], Panel | None]:
    """From nodes that were fitted on independent rows, and stay so if their noise agrees."""
    if (panel := data.panel) is None:
        return nodes, None
    graph, grid = specification.graph.observed(), Grid(data, panel)
    families = {
        name: Family(node, nodes, specification, graph, grid) for name, node in nodes.items()
    }
    with one_thread():
        stated = panel.time_stated or panel.unit_stated or specification.needs_time
        tested = [family for name, family in families.items() if name not in panel.names]
        if not (stated or _has_dependent_noise(tested, data)):
            return nodes, None
        fitted = dict(nodes)
        with progress("Fitting over time", len(nodes), "node") as advance:
            for name, family in families.items():
                if only is None or name in only or name in panel.names:
                    fitted[name] = _cached("dynamics", family, data, partial(_fit, family))
                advance(1)
    return fitted, panel


def _has_dependent_noise(families: list[Family], data: Dataset) -> bool:
    def each(attribute: str) -> list[Any]:
        return [_cached(attribute, f, data, partial(getattr, f, attribute)) for f in families]

    if smallest([smallest(p_values) for p_values in each("p_values")]) < ALPHA:
        return True
    scores = [grid for grid in each("noise_scores") if grid is not None]
    return bool(scores) and share_levels_or_trends(np.array(scores))


def _fit(family: Family) -> Node:
    node, specification = family.node, family.specification
    if dynamics := scheduled(family):
        return replace(node, dynamics=dynamics)
    stated = family.lags or any(family.rates.values())
    if not stated and (
        node.quality > 1 - 1e-6 or node.column.support.low == node.column.support.high
    ):
        return node
    # For an outcome, a weak carry-over that no test shows still belongs in the intervals.
    outcome = node.parents and not family.graph.children(node.name)
    if stated or outcome or specification.saturating(node.name) or not family.grid.panel.timeline:
        return fit_dynamics(family)
    return fit_dynamics(family) if smallest(family.p_values) < EVIDENCE else node


def _cached(purpose: str, family: Family, data: Dataset, compute: Callable[[], Value]) -> Value:
    name, specification = family.node.name, family.specification
    if not isinstance(choice := specification.mechanisms.get(name, "auto"), str):
        return compute()
    members = [name, *family.sources]
    columns = [data.columns[member] for member in members]
    # Missing values are imputed from the rest of the graph.
    imputed = any(column.has_missing or len(column.placeholders) for column in columns)
    options: Hashable = (
        choice,
        family.node.notes,
        tuple((lag.source, lag.periods) for lag in family.lags),
        tuple(family.rates.items()),
        tuple(specification.monotone.get((source, name)) for source in family.sources),
        frozenset(family.answering),
        bool(family.graph.children(name)),
        family.graph if imputed else None,
    )
    keys = [data.keys[member] for member in (family.graph.nodes if imputed else members)]
    return cached((purpose, name, options, combine([data.panel_key, *keys])), compute)
