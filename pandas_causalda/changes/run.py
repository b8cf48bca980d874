"""The verb ``changes``."""

from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.base.noise import Noise
from pandas_causalda.base.progress import progress
from pandas_causalda.base.threads import one_thread
from pandas_causalda.base.types import Name, RandomState
from pandas_causalda.changes.advice import advise
from pandas_causalda.changes.attribution import Outcome, attribute
from pandas_causalda.changes.invariance import ALPHA, Finding, compare
from pandas_causalda.changes.notes import caveats
from pandas_causalda.changes.pooling import Pooled
from pandas_causalda.changes.result import Changes
from pandas_causalda.changes.significance import holm
from pandas_causalda.changes.unrolling import Unrolled
from pandas_causalda.graph import Graph
from pandas_causalda.graph.districts import pillow_graph
from pandas_causalda.scm import Specification, graph_column, read_rows


def changes(
    specification: Specification,
    frame: pd.DataFrame,
    other: pd.DataFrame,
    outcome: Any = None,
    *,
    random_state: RandomState = None,
) -> Changes:
    if isinstance(outcome, pd.DataFrame):
        raise TypeError("The other frame comes first, then the outcome: changes(other, 'sales').")
    noise, graph = Noise.seeded(random_state), specification.graph.observed()
    name = None if outcome is None else graph_column(specification.graph, outcome)
    pooled = Pooled.of(specification, frame, other)
    target = None if name is None else Outcome.of(name, pooled)
    with one_thread():
        unrolled = Unrolled.of(pooled, specification)
        findings, parents = _find(unrolled, graph)
        p_values = holm(np.array([finding.p_value for finding in findings.values()]))
        table = pd.DataFrame({"changed": p_values < ALPHA, "p_value": p_values}, list(findings))
        changed = {node: findings[node] for node in table.index[table["changed"]].tolist()}
        table["what"] = [_wording(changed[node]) if node in changed else "" for node in findings]
        if target:
            table["contribution"] = attribute(
                unrolled, parents, findings, {*changed}, target, noise
            )
    do = advise(changed, graph, pooled, name)
    notes = caveats(findings, changed, do, specification, pooled)
    return Changes(table.rename_axis("node"), target, do, notes)


def _find(
    unrolled: Unrolled, graph: Graph
) -> tuple[dict[Name, Finding], dict[Name, tuple[Name, ...]]]:
    """Each node's finding, and the nodes that it was conditioned on.

    Under ``<->``, a node is unchanged if it is so given its Markov pillow or given its parents.
    """
    pooled, findings = unrolled.pooled, dict[Name, Finding]()
    parents: dict[Name, tuple[Name, ...]] = {}
    graphs = [pillow_graph(graph), graph] if graph.bidirected else [graph]
    with progress("Comparing", len(graphs) * len(graph.nodes), "node") as advance:
        for each in graphs:
            model = unrolled.fit({name: each.parents(name) for name in graph.nodes}, {})
            rows = read_rows(model.plan(), pooled.frame, set(model.nodes), Noise("changes"))
            for name in graph.nodes:
                if name == pooled.places.time_name:
                    findings[name], parents[name] = Finding(), ()
                elif parents.get(name) != each.parents(name):
                    found = compare(model.nodes[name], rows, pooled, unrolled.waves(name))
                    if name not in findings or _prefers(found, findings[name]):
                        findings[name], parents[name] = found, each.parents(name)
                advance(1)
    return findings, parents


def _prefers(given_parents: Finding, given_pillow: Finding) -> bool:
    """If both show a change, the parents are the ones that pass it on."""
    return given_parents.p_value > given_pillow.p_value or given_pillow.p_value < ALPHA**2


def _wording(finding: Finding) -> str:
    if finding.parent is None:
        return ", ".join(finding.aspects)
    return ", ".join([f"dependence on {finding.parent}", *finding.aspects[1:]])
