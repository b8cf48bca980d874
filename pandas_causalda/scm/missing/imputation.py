"""Gibbs imputation: draws each value that is missing at random given its Markov blanket."""

from collections.abc import Mapping

import numpy as np

from pandas_causalda.base.noise import Noise
from pandas_causalda.base.progress import pulse
from pandas_causalda.base.types import Floats, Ints, Mask, Name
from pandas_causalda.data.parents import Parents
from pandas_causalda.data.rows import Rows, blocks
from pandas_causalda.scm.node import IMPOSSIBLE, Node

_MOST_CANDIDATES, _FEWEST_CANDIDATES = 24, 8
"""Stratified draws for each missing number. The time grows in proportion."""
_READINGS = 300
"""Bounds candidates × their children's parents. One parent of many seldom needs a fine choice."""
_LISTED_LEVELS = 256
"""Up to here every level is a candidate, which makes the draw exact."""
_CANDIDATES_AT_ONCE = 50_000
"""Bounds the memory."""


def impute(nodes: Mapping[Name, Node], rows: Rows, noise: Noise, sweeps: int) -> None:
    """Fill ``rows.values`` where ``rows.missing`` says so. ``nodes`` come parents first."""
    fill_from_parents(nodes, rows, noise)
    for sweep in range(sweeps):
        resample(nodes, rows, noise.branch(sweep), trust_fills=sweep > 0)


def fill_from_parents(nodes: Mapping[Name, Node], rows: Rows, noise: Noise) -> None:
    """A first value for each missing one, which ignores the children."""
    for name, node in nodes.items():
        if name in rows.missing:
            missing = rows.missing[name]
            parents = rows.parents(node.parents).take(missing)
            rows.values[name] = rows.values[name].copy()
            rows.values[name][missing] = node.draw(parents, noise.uniform(parents.n_rows, name))
            mark_structural(node, rows)


def resample(nodes: Mapping[Name, Node], rows: Rows, noise: Noise, *, trust_fills: bool) -> float:
    """One Gibbs sweep. Returns the log-likelihood of the children, as a gauge of progress."""
    log_likelihood = 0.0
    children_of: dict[Name, list[Node]] = {}
    for node in nodes.values():
        for parent in node.parents:
            children_of.setdefault(parent.name, []).append(node)
    for name, node in nodes.items():
        if name not in rows.missing or not (children := children_of.get(name)):
            continue
        at_random = np.flatnonzero(rows.missing[name] & ~rows.structural.get(name, np.False_))
        rng = noise.generator(name)
        inputs = sum(len(child.parents) for child in children)
        count = min(max(_READINGS // inputs, _FEWEST_CANDIDATES), _MOST_CANDIDATES)
        width = max(count, node.column.n_levels * (node.column.n_levels <= _LISTED_LEVELS))
        for block in blocks(len(at_random), _CANDIDATES_AT_ONCE // width):
            pulse()
            positions = at_random[block]
            part = rows.take(positions)
            candidates, log_weights = _candidates(node, part, count, rng, trust_fills)
            for child in children:
                # An imputed leaf carries no information, and neither does a first guess.
                informed = trust_fills and child.name in children_of
                log_weights += log_likelihoods(child, name, candidates, part, informed)
            top = log_weights.max(axis=1, keepdims=True)
            totals = np.cumsum(np.exp(log_weights - top), axis=1)
            log_likelihood += float((np.log(totals[:, -1:]) + top).sum())
            picks = (totals[:, :-1] < _stratified(rng, part.size) * totals[:, -1:]).sum(axis=1)
            rows.values[name][positions] = candidates[np.arange(part.size), picks]
        for child in children:
            mark_structural(child, rows)
    return log_likelihood


def mark_structural(node: Node, rows: Rows) -> None:
    if node.structural and node.name in rows.missing:
        applies = node.structural(rows.parents(node.parents))
        rows.structural[node.name] = applies & rows.missing[node.name]


def _stratified(rng: np.random.Generator, size: int) -> Floats:
    """A column of uniforms with one in each stratum, which steadies what is fitted on them."""
    return ((rng.permutation(size) + rng.random(size)) / size)[:, None]


def _repeat(size: int, width: int) -> Ints:
    return np.repeat(np.arange(size), width)


def _candidates(
    node: Node, rows: Rows, count: int, rng: np.random.Generator, keep_current: bool
) -> tuple[Floats, Floats]:
    """Per row, values that the node might have had, with their log prior weights."""
    parents, levels = rows.parents(node.parents), node.column.n_levels
    if 0 < levels <= _LISTED_LEVELS:
        codes = np.tile(np.arange(levels, dtype=float), rows.size)
        repeated = parents.take(_repeat(rows.size, levels))
        reached = node.mechanism.recover(repeated, codes + 0.5).reshape(-1, levels)
        prior = np.diff(reached, axis=1, prepend=0)
        return codes.reshape(-1, levels), np.log(np.where(prior > IMPOSSIBLE, prior, 1e-300))
    strata = (np.arange(count) + rng.random((rows.size, 1))) / count
    drawn = node.draw(parents.take(_repeat(rows.size, count)), strata.ravel())
    candidates = drawn.reshape(-1, count)
    if keep_current:
        # The current value stands in for its own stratum's, so that a good one is not lost.
        current = rows.values[node.name]
        candidates[np.arange(rows.size), np.abs(candidates.T - current).argmin(axis=0)] = current
    return candidates, np.full(candidates.shape, -np.log(count))


def parents_with(child: Node, name: Name, candidates: Floats, rows: Rows) -> Parents:
    """The child's parents, with each row repeated for each of its candidates for one of them."""
    fixed = rows.parents(child.parents).take(_repeat(*candidates.shape))
    values = [candidates.ravel() if column.name == name else given for column, given in fixed]
    return Parents(fixed.columns, tuple(values), fixed.n_rows)


def log_likelihoods(
    child: Node,
    name: Name,
    candidates: Floats,
    rows: Rows,
    informed: bool,
    sharp: Mask | bool = False,
) -> Floats:
    """How well each candidate explains the child's value, or its being missing.

    In the ``sharp`` rows it must give that very value, and not just one nearby.
    """
    repeat, parents = _repeat(*candidates.shape), parents_with(child, name, candidates, rows)
    support = child.column.support
    below, above = support.window(recorded := rows.values[child.name])
    if np.any(sharp):
        below, above = np.where(sharp, support.cell(recorded), (below, above))
    probabilities = child.probability(parents, below[repeat], above[repeat])
    missing = rows.missing.get(child.name, np.zeros(rows.size, dtype=bool))[repeat]
    if child.structural:
        probabilities[missing] = child.structural.other_share
        probabilities = np.where(child.structural(parents), missing, probabilities)
    elif not informed:
        probabilities[missing] = 1
    return np.log(np.maximum(probabilities, IMPOSSIBLE)).reshape(candidates.shape)
