"""Decides which rules need a tie, and learns each tie's coupling."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
from scipy.special import bdtr

from pandas_causalda.base.cache import cached
from pandas_causalda.base.noise import Noise
from pandas_causalda.base.threads import one_thread
from pandas_causalda.base.types import Ints, Mask, Name
from pandas_causalda.data.dataset import Dataset
from pandas_causalda.data.rows import Rows
from pandas_causalda.graph import reachable
from pandas_causalda.mechanisms.constraints.slips import describe_slips
from pandas_causalda.scm.missing.imputation import fill_from_parents
from pandas_causalda.scm.node import Node
from pandas_causalda.scm.rules.base import Rule
from pandas_causalda.scm.rules.coupling import Coupling
from pandas_causalda.scm.rules.linear import BoundedSum, Linear
from pandas_causalda.scm.rules.products import Product
from pandas_causalda.scm.rules.search.candidates import binding_rules, digest, yielding_rules
from pandas_causalda.scm.rules.search.missing import find_missing_together
from pandas_causalda.scm.rules.ties import Tie, Ties, connected
from pandas_causalda.scm.rules.truncation import normal_scores
from pandas_causalda.scm.specification import Specification

_ALPHA = 1e-3
"""The probability that the graph's own rows would obey some inferred rule as well as the data."""
_LEAST_BROKEN = 0.002
"""A rule that fewer of the graph's own rows break is not worth a tie."""
_MOST_DONORS, _FEWEST_DONORS = 2048, 20
_OFTEN = 0.05
"""From this share of rows on, an inequality's boundary is a value like any other."""

Simulate = Callable[[Ties], Rows]


def fit_ties(
    specification: Specification,
    data: Dataset,
    nodes: Mapping[Name, Node],
    simulate: Simulate | None,
) -> Ties:
    """``simulate`` draws rows under some ties. Without it, only the `binding_rules` are kept."""

    def fit() -> tuple[Ties, list[tuple[Name, str, Ints]]]:
        graph, rules = specification.graph.observed(), binding_rules(specification, data)
        ties = _tied(rules, nodes, data)
        others = yielding_rules(specification, data) if simulate else []
        if simulate and others and (needed := _needed(others, nodes, data, simulate(ties))):
            ties = _tied([*rules, *needed], nodes, data)
        missing = dict(find_missing_together(graph, data))
        values = {name: data.values(name) for name in ties.of}
        slips = [(r.total or r.members[0], r.text, r.broken(values)) for r in ties.rules]
        slips += [(rule.members[0], rule.text, rows) for rule, rows in missing.items()]
        found = [(name, text, np.flatnonzero(rows)) for name, text, rows in slips if rows.any()]
        return replace(ties, missing=tuple(missing)), found

    named = all(isinstance(choice, str) for choice in specification.mechanisms.values())
    key = "ties", digest(specification, data), data.panel_key, simulate is None
    with one_thread():
        ties, slips = cached(key, fit) if named else fit()
    notes: dict[Name, str] = {}
    for name, text, rows in slips:
        notes[name] = (
            f"{notes.get(name, '')} {describe_slips(text, data.frame.index[rows])}".strip()
        )
    return replace(ties, notes=notes) if notes else ties


def _needed(rules: list[Rule], nodes: Mapping[Name, Node], data: Dataset, rows: Rows) -> list[Rule]:
    """Those that the model breaks far more often than the data do, and that it could keep."""
    needed = []
    for rule in rules:
        drawn = {name: rows.seen(name) for name in rule.members}
        values = {name: data.values(name) for name in rule.members}
        (slips, size), (breaches, trials) = (
            (int(rule.broken(side).sum()), int(rule.known(side).sum())) for side in (values, drawn)
        )
        p_value = bdtr(slips, slips + breaches, size / max(size + trials, 1))
        free = any(not nodes[name].is_determined for name in rule.members)
        sure = rule.is_universal or p_value * len(nodes) * (len(nodes) - 1) < _ALPHA
        if free and sure and breaches > _LEAST_BROKEN * trials:
            needed.append(rule)
    return needed


def _tied(rules: list[Rule], nodes: Mapping[Name, Node], data: Dataset) -> Ties:
    groups: list[Tie] = []
    while rules:
        names = connected(rules, rules[0].members)
        own = tuple(rule for rule in rules if rule.members[0] in names)
        groups.append(_tie(tuple(name for name in nodes if name in names), own, nodes, data))
        rules = [rule for rule in rules if rule not in own]
    return Ties(tuple(groups))


def _tie(
    members: tuple[Name, ...], rules: tuple[Rule, ...], nodes: Mapping[Name, Node], data: Dataset
) -> Tie:
    rows, noise = _donors(members, rules, nodes, data), Noise("donors")
    scores, smooth, coupled = [], [], []
    for node in map(nodes.__getitem__, members):
        name = node.name
        own = [rule for rule in rules if name in rule.members and not rule.is_universal]
        within = noise.uniform(rows.size, name)
        partners = {other for rule in own for other in rule.members} - {name}
        # Along an edge, the mechanism already carries the dependence.
        coupled.append(
            not node.is_determined
            and any(
                p not in node.parent_names and name not in nodes[p].parent_names for p in partners
            )
        )
        parents, values = rows.parents(node.parents), rows.values[name]
        scores.append(normal_scores(node, parents, values, within) if coupled[-1] else within)
        arithmetic = all(isinstance(rule, Linear | Product) for rule in own)
        smooth.append(arithmetic and not node.column.support.few_valued)
    on_boundary: dict[int, Mask] = {}
    for index, rule in enumerate(rules):
        if isinstance(rule, BoundedSum) and len(rule.members) > 1 and not rule.strict:
            alike = len({frozenset(nodes[name].parent_names) for name in rule.members}) == 1
            blurred = any(smooth[members.index(name)] for name in rule.members)
            if alike and blurred and (donors := rule.on_boundary(rows.values)).mean() > _OFTEN:
                on_boundary[index] = donors
    table = np.array([rows.values[name] for name in members])
    return Tie(members, rules, Coupling.of(np.array(scores), table, smooth, coupled), on_boundary)


def _donors(
    members: tuple[Name, ...], rules: tuple[Rule, ...], nodes: Mapping[Name, Node], data: Dataset
) -> Rows:
    """Rows that obey the rules, in proportion to their weights, and whatever the frame's order."""
    ancestry = reachable(members, lambda name: nodes[name].parent_names)
    nodes = {name: node for name, node in nodes.items() if name in ancestry}
    rows = Rows(len(data), {name: data.values(name) for name in nodes})
    obeying = ~np.any([rule.broken(rows.values) for rule in rules], axis=0)
    complete = obeying & np.all([rule.known(rows.values) for rule in rules], axis=0)
    chosen = next(
        (mask for mask in (complete, obeying) if mask.sum() >= _FEWEST_DONORS), obeying | True
    )
    places = np.flatnonzero(chosen)
    places = places[np.lexsort([values[places] for values in rows.values.values()])]
    count = min(len(places) if data.weights is None else 4 * len(places), _MOST_DONORS)
    totals = np.cumsum(np.ones(len(places)) if data.weights is None else data.weights[places])
    rows = rows.take(places[np.searchsorted(totals, (np.arange(count) + 0.5) / count * totals[-1])])
    rows.missing = {name: np.isnan(v) for name, v in rows.values.items() if np.isnan(v).any()}
    fill_from_parents(nodes, rows, Noise("donors' missing values"))
    return rows
