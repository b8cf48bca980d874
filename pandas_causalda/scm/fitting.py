"""Fits every node of a graph, reusing each fit whose inputs have not changed."""

from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from pandas_causalda.base.cache import cached, combine
from pandas_causalda.base.progress import progress
from pandas_causalda.base.threads import one_thread
from pandas_causalda.base.types import Ints, Mask, Name
from pandas_causalda.data.dataset import Dataset
from pandas_causalda.data.rows import Rows
from pandas_causalda.gam import Signs
from pandas_causalda.graph import Graph, reachable
from pandas_causalda.graph.districts import pillow_graph
from pandas_causalda.mechanisms import AUTO
from pandas_causalda.mechanisms.constraints.slips import describe_slips
from pandas_causalda.mechanisms.trial import SelfScoring
from pandas_causalda.scm.missing.em import complete
from pandas_causalda.scm.missing.patterns import Pattern, family_key, find_patterns
from pandas_causalda.scm.node import Node
from pandas_causalda.scm.node_fitting import Family, fit_node, with_missingness
from pandas_causalda.scm.specification import Specification


def fit_nodes(specification: Specification, data: Dataset) -> dict[Name, Node]:
    """The fitted nodes, parents first."""
    graph = pillow_graph(specification.graph.observed())
    nodes: dict[Name, Node] = {}
    with one_thread(), progress("Fitting", len(graph.nodes), "node") as advance:
        patterns = find_patterns(graph, data)
        for group in _groups(graph, patterns):
            key = combine(family_key(graph, patterns, name) for name in group)
            training = _Training(graph, data, patterns, group)
            for name in group:
                choice = specification.mechanisms.get(name, "auto")
                mechanism = specification.mechanism(name)
                if not isinstance(choice, str) and specification.graph.lagged_parents(name):
                    choice, mechanism = "auto", AUTO  # the user's needs the lags, which come later
                signs = specification.signs(name, graph.parents(name))
                fit = partial(training.fit, name, mechanism, signs)
                # Only a name is sure to mean the same mechanism next time.
                named = isinstance(choice, str)
                options = (choice, *signs.items(), *specification.saturating(name))
                node, slips = cached((name, options, key), fit) if named else fit()
                # The fit is cached by the values alone, and these notes name index labels.
                notes = [describe_slips(rule, data.frame.index[at]) for rule, at in slips.items()]
                notes += filter(None, [data.reading_note(name)])
                nodes[name] = replace(node, notes=(*node.notes, *notes)) if notes else node
                advance(1)
    return {name: nodes[name] for name in graph.nodes}


def _groups(graph: Graph, patterns: dict[Name, Pattern]) -> list[list[Name]]:
    """Nodes that must learn together, because they share a parent whose values are imputed."""
    imputed = {name for name in graph.nodes if patterns[name].at_random}
    if not imputed:
        return [[name] for name in graph.nodes]

    def linked(name: Name) -> list[Name]:
        children = graph.children(name) if name in imputed else ()
        return [*children, *(parent for parent in graph.parents(name) if parent in imputed)]

    leader: dict[Name, Name] = {}
    groups: dict[Name, list[Name]] = {}
    for name in graph.nodes:
        if name not in leader:
            leader |= dict.fromkeys(reachable([name], linked), name)
        groups.setdefault(leader[name], []).append(name)
    return list(groups.values())


class _Training:
    """The rows that a group learns from, prepared when the first of its nodes needs them."""

    def __init__(
        self, graph: Graph, data: Dataset, patterns: dict[Name, Pattern], group: list[Name]
    ) -> None:
        self._graph, self._data, self._patterns, self._group = graph, data, patterns, group

    def fit(self, name: Name, mechanism: SelfScoring, signs: Signs) -> tuple[Node, dict[str, Ints]]:
        """The node, and the rows that break each of its constraints."""
        rows, families, usable = self._prepared
        node = fit_node(mechanism, families[name], rows, usable[name], signs)
        slips = families[name].slips(rows).items()
        return with_missingness(node, rows), {t: at for t, at in slips if t in node.constraints}

    @cached_property
    def _prepared(self) -> tuple[Rows, dict[Name, Family], dict[Name, Mask]]:
        graph, columns = self._graph, self._data.columns
        rows = Rows(len(self._data), weights=self._data.weights)
        for name in {member for node in self._group for member in (node, *graph.parents(node))}:
            rows.values[name] = self._data.values(name)
            if self._patterns[name].rule:
                rows.missing[name] = np.isnan(rows.values[name])
            if (structural := self._patterns[name].structural) is not None:
                rows.structural[name] = structural
        families = {
            name: Family.of(
                columns[name],
                tuple(columns[parent] for parent in graph.parents(name)),
                self._patterns[name].rule,
                rows,
            )
            for name in self._group
        }
        if len(families) > 1:
            return rows, families, complete(families, rows)
        return rows, families, {name: rows.recorded(name) for name in families}
