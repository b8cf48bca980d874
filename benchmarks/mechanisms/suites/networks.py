"""Published Bayesian networks, sampled from their exact parameters."""

import json
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd

from benchmarks.mechanisms.suites.base import (
    DATA,
    HELD_OUT_SEEDS,
    SEEDS,
    Suite,
    Task,
    with_known_truth,
)

COUNTED = ("child", "insurance", "healthcare", "sangiovese")
OTHERS = ("asia", "sachs", "alarm", "ecoli70", "magic_niab", "arth150", "hepar2", "hailfinder")
WITH_NUMBERS = ("healthcare", "sangiovese", "ecoli70", "magic_niab", "arth150")
ROWS = 500


def network(name: str):
    """A graph, and a function that draws from its parameters."""
    specs = json.loads((DATA / f"bn_{name}" / "model.json").read_text(encoding="utf-8"))
    graph = nx.DiGraph()
    graph.add_nodes_from(specs)
    graph.add_edges_from((parent, node) for node in specs for parent in specs[node]["parents"])

    def simulate(n, do, rng):
        values = {}
        for node in nx.lexicographical_topological_sort(graph):
            states = specs[node].get("states")
            if node in do:
                values[node] = np.full(n, states.index(do[node]) if states else do[node])
            else:
                values[node] = (_label if states else _number)(specs, node, values, n, rng)
        for node, spec in specs.items():
            if "states" in spec:
                values[node] = np.array(spec["states"], dtype=object)[values[node]]
        return pd.DataFrame(values)

    return graph, simulate


def _label(specs, node, values, n, rng):
    chances = np.array(specs[node]["prob"])[tuple(values[p] for p in specs[node]["parents"])]
    return (chances.cumsum(axis=-1)[..., :-1] < rng.random((n, 1))).sum(axis=1)


def _number(specs, node, values, n, rng):
    spec, cell = specs[node], np.zeros(n, dtype=int)
    for parent in reversed(spec["discrete_parents"]):
        cell = cell * len(specs[parent]["states"]) + values[parent]
    inputs = np.column_stack([np.ones(n), *(values[p] for p in spec["continuous_parents"])])
    means = (np.array(spec["coef"])[cell] * inputs).sum(axis=1)
    return means + np.array(spec["sd"])[cell] * rng.normal(size=n)


def load(name: str, seed: int):
    return with_known_truth(*network(name), ROWS, seed)


def tasks():
    plan = [(name, seed) for seed in (*SEEDS, *HELD_OUT_SEEDS) for name in COUNTED]
    for name, seed in plan + [(name, 0) for name in OTHERS]:
        peers = ("DoWhy GOOD",) if name in WITH_NUMBERS else ("DoWhy GOOD", "pyAgrum")
        yield Task(
            f"{name}, seed {seed}",
            partial(load, name, seed),
            peers,
            held_out=seed in HELD_OUT_SEEDS,
            counted=name in COUNTED,
            quick=name in COUNTED and seed == 0,
        )


SUITE = Suite("networks", "Published networks", tasks, 0.58, 1.05)
