"""Simulated worlds of eight nodes, written apart from the library's own simulators."""

from functools import partial

import networkx as nx
import numpy as np
import pandas as pd

from benchmarks.mechanisms.suites.base import (
    HELD_OUT_SEEDS,
    SEEDS,
    Suite,
    Task,
    is_number,
    with_known_truth,
)

FAMILIES = ("linear", "additive", "interacting", "mixed")
NODES = 8
_PILOT_ROWS = 5000
_CURVES = (
    lambda x, shift: np.tanh(1.5 * (x - shift)),
    lambda x, shift: np.sin(1.3 * x + 2 * shift),
    lambda x, shift: np.logaddexp(0, 2 * (x - shift)) / 1.5,
    lambda x, shift: np.sqrt(1 + 2 * (x - shift) ** 2),
)
_NOISES = (
    lambda rng, n: rng.normal(size=n),
    lambda rng, n: rng.uniform(-1.73, 1.73, n),
    lambda rng, n: rng.laplace(size=n) / 1.41,
    lambda rng, n: (rng.gamma(4, size=n) - 4) / 2,
)
_MIXED_KINDS = ("count", "zeros", "label", "skewed", "flag", "number")


class Equation:
    """One node: a random function of its standardised parents, and noise of its kind."""

    def __init__(self, family: str, kind: str, pilot: pd.DataFrame, rng) -> None:
        self.family, self.kind = family, kind
        width = pilot.shape[1]
        self.weights = rng.uniform(0.5, 1.5, width) * rng.choice([-1, 1], width)
        self.shifts = rng.uniform(-1, 1, width)
        self.curves = rng.integers(len(_CURVES), size=width)
        self.noise = _NOISES[rng.integers(len(_NOISES))]
        self.noise_size = rng.uniform(0.4, 0.9) if width else 1.0
        self.effects = dict(zip("abc", rng.permutation([-1.0, 0.2, 1.0]), strict=True))
        inputs = self._inputs(pilot)
        self.centres, self.scales = inputs.mean(axis=0), inputs.std(axis=0)
        signal = self._signal((inputs - self.centres) / self.scales)
        self.mean, self.deviation = signal.mean(), signal.std() or 1.0

    def _inputs(self, parents: pd.DataFrame) -> np.ndarray:
        inputs = np.empty(parents.shape)
        for index, (_, values) in enumerate(parents.items()):
            if not is_number(values):
                values = values.map(self.effects)
            elif self.family == "mixed" and self.curves[index] % 2:
                values = np.arcsinh(values)  # diminishing returns
            inputs[:, index] = values
        return inputs

    def _signal(self, x: np.ndarray) -> np.ndarray:
        if self.family == "linear" or not x.shape[1]:
            return x @ self.weights
        if self.family == "mixed":
            return 3 * np.tanh(x / 3) @ self.weights
        bent = [_CURVES[k](x[:, i], self.shifts[i]) for i, k in enumerate(self.curves)]
        signal = self.weights @ bent
        if self.family == "interacting" and x.shape[1] > 1:
            signal += self.weights[0] * x[:, 0] * np.tanh(x[:, 1])
        return signal

    def __call__(self, parents: pd.DataFrame, rng) -> np.ndarray:
        n = len(parents)
        x = (self._inputs(parents) - self.centres) / self.scales
        signal = (self._signal(x) - self.mean) / self.deviation
        noise = self.noise_size * self.noise(rng, n)
        if self.family == "interacting" and x.shape[1]:
            noise *= 1 + 0.7 * np.tanh(x[:, -1])
        if self.kind == "count":
            return rng.poisson(np.exp(1.2 + 0.6 * signal) * rng.gamma(8, 1 / 8, n))
        if self.kind == "zeros":
            amount = np.exp(3 + 0.4 * signal + 0.7 * noise).round(2)
            return amount * (rng.logistic(size=n) < 0.3 + 1.2 * signal)
        if self.kind == "label":
            utilities = np.outer(signal, [-1.3, 0, 1.3]) + rng.gumbel(size=(n, 3))
            return np.array(["b", "a", "c"], dtype=object)[utilities.argmax(axis=1)]
        if self.kind == "flag":
            return np.where(rng.logistic(size=n) < 1.5 * signal - 0.5, "a", "b").astype(object)
        return np.exp(2 + 0.5 * (signal + noise)) if self.kind == "skewed" else signal + noise


def random_world(family: str, seed: int, nodes: int = NODES):
    """A graph, and a function that draws from its equations."""
    rng = np.random.default_rng([FAMILIES.index(family), seed])
    names = [f"x{index}" for index in range(nodes)]
    kinds = np.resize(rng.permutation(_MIXED_KINDS), nodes)
    graph, pilot, equations = nx.DiGraph(), pd.DataFrame(index=range(_PILOT_ROWS)), {}
    for index, name in enumerate(names):
        count = min(index, rng.integers(1, 4)) if index > 1 else 0
        parents = [names[parent] for parent in rng.permutation(index)[:count]]
        graph.add_node(name)
        graph.add_edges_from((parent, name) for parent in parents)
        kind = kinds[index] if family == "mixed" else "number"
        equations[name] = parents, Equation(family, kind, pilot[parents], rng)
        pilot[name] = equations[name][1](pilot[parents], rng)

    def simulate(n, do, rng):
        rows = pd.DataFrame(index=range(n))
        for name, (parents, equation) in equations.items():
            rows[name] = do[name] if name in do else equation(rows[parents], rng)
        return rows

    return graph, simulate


def load(family: str, rows: int, seed: int):
    # Each size has worlds of its own, which doubles the worlds at no cost.
    return with_known_truth(*random_world(family, 10_000 * seed + rows), rows, seed)


def tasks():
    for seed in (*SEEDS, *HELD_OUT_SEEDS):
        for family in FAMILIES:
            for rows in (200, 2000):
                yield Task(
                    f"{family}, {rows:,} rows, seed {seed}",
                    partial(load, family, rows, seed),
                    ("DoWhy GOOD", "DoWhy BETTER"),
                    held_out=seed in HELD_OUT_SEEDS,
                    quick=seed == 0,
                )


SUITE = Suite("worlds", "Simulated worlds", tasks, 0.45, 1.1, needs_data=False)
