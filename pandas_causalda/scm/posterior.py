"""The distribution of a missing value given the rest of its row, children included."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr, softmax

from pandas_causalda.base.noise import Noise
from pandas_causalda.base.progress import pulse
from pandas_causalda.base.types import Floats, Ints, Mask, Name
from pandas_causalda.data.rows import Rows, blocks
from pandas_causalda.mechanisms.base import GOLDEN_RATIO
from pandas_causalda.scm.missing.imputation import (
    impute,
    log_likelihoods,
    mark_structural,
    parents_with,
)
from pandas_causalda.scm.node import IMPOSSIBLE, Node
from pandas_causalda.scm.sampling import read_series
from pandas_causalda.scm.scenario import Scenario

_GRID = np.linspace(0, 1, 25)
"""The quadrature's points, between two normal scores of a number's noise."""
_WIDEST_SCORE = 4.5
_ZOOMS = 6
"""Each narrows the grid up to twelve times, which solves an identity to seven digits."""
_NEGLIGIBLE = 1e-4
"""A point with less than this share of the weight lies outside the next zoom."""
_RESOLVED_POINTS = 3
"""With the weight spread over this many points, the trapezoid rule is accurate."""
_BURN_IN, _SWEEPS = 3, 2
_POINTS_AT_ONCE = 50_000
"""Bounds the memory."""


class _Witness(NamedTuple):
    """A child of the node that is drawn."""

    node: Node
    barren: Mask | None
    """The rows in which it tells nothing."""


def encode_rows(nodes: Mapping[Name, Node], frame: pd.DataFrame) -> Rows:
    """A frame's values. Placeholders, unknown labels and columns that it lacks are missing."""
    rows = Rows(len(frame))
    for name, node in nodes.items():
        values = node.column.read(frame[name]) if name in frame else np.full(len(frame), np.nan)
        rows.values[name] = values
        if (missing := np.isnan(values)).any():
            rows.missing[name] = missing
    return rows


def draw_posterior(nodes: Mapping[Name, Node], rows: Rows, noise: Noise) -> None:
    """Draw the missing values into ``rows``, jointly, and mark the structural ones."""
    impute(nodes, rows, noise, _BURN_IN)
    for sweep in range(_SWEEPS):
        list(_gibbs_sweep(nodes, rows, noise.branch("posterior", sweep)))


def expect_posterior(
    nodes: Mapping[Name, Node], rows: Rows, names: Collection[Name], noise: Noise, chains: int
) -> dict[Name, Floats]:
    """Where these nodes are missing: a column of means, or of probabilities for each level.

    NaN elsewhere, and where a value is structurally missing. Rows with several missing values are
    averaged over ``chains`` Gibbs samplers.
    """
    totals = {name: np.zeros((rows.size, nodes[name].column.n_levels or 1)) for name in names}
    counts = {name: np.zeros((rows.size, 1)) for name in names}
    unknown = sum(rows.missing.values(), np.zeros(rows.size, dtype=int))
    wanted = np.any([~rows.recorded(name) for name in names], axis=0)
    alone, several = np.flatnonzero(wanted & (unknown == 1)), np.flatnonzero(wanted & (unknown > 1))
    for positions, burn_in, sweeps in ((alone, 0, 1), (several.repeat(chains), _BURN_IN, _SWEEPS)):
        part = rows.take(positions)
        part.missing = {name: mask for name, mask in part.missing.items() if mask.any()}
        impute(nodes, part, noise, burn_in)
        for sweep in range(sweeps):
            for name, at, means in _gibbs_sweep(nodes, part, noise.branch("posterior", sweep)):
                if name in totals:
                    np.add.at(totals[name], positions[at], means)
                    np.add.at(counts[name], positions[at], 1)
    return {name: totals[name] / np.where(counts[name], counts[name], np.nan) for name in names}


def with_history(
    scenario: Scenario, frame: pd.DataFrame, rows: Rows, names: Collection[Name], noise: Noise
) -> Iterator[tuple[Name, Mapping[Name, Node], Rows]]:
    """For each name, nodes and rows in which it reads its lags, carry-over, calendar and unit.

    These become further parents. Its children still speak through their own rows alone.
    """
    series = read_series(scenario, frame, set(scenario.nodes), noise)
    assert series is not None
    assert series.layout is not None
    for name in names:
        node, part = scenario.nodes[name], rows.take(np.arange(rows.size))
        inputs = node.inputs(series).take(series.layout.cells)
        columns = [replace(c, name=f"\0input {i}") for i, c in enumerate(inputs.columns)]
        part.values |= {column.name: v for column, v in zip(columns, inputs.values, strict=True)}
        parents = (*node.parents, *columns[len(node.parents) :])
        yield name, {**scenario.nodes, name: replace(node.on(series), parents=parents)}, part


def _gibbs_sweep(
    nodes: Mapping[Name, Node], rows: Rows, noise: Noise
) -> Iterator[tuple[Name, Ints, Floats]]:
    """Draw each missing value again. Yields the rows of a node, and their conditional means."""
    children = {
        name: [n for n in nodes.values() if name in n.parent_names] for name in rows.missing
    }
    # A missing value with no recorded descendant tells nothing of its parents.
    barren: dict[Name, Mask] = {}
    for name in reversed([name for name in nodes if name in rows.missing]):
        below = [barren.get(child.name, np.zeros(rows.size, bool)) for child in children[name]]
        barren[name] = np.all([rows.missing[name], *below], axis=0)
    for name in reversed(barren):
        node = nodes[name]
        mark_structural(node, rows)
        at_random = np.flatnonzero(rows.missing[name] & rows.exists(name))
        uniform = noise.uniform(len(at_random), name)
        size = max(_POINTS_AT_ONCE // max(node.column.n_levels, len(_GRID)), 1)
        for block in blocks(len(at_random), size):
            pulse()
            positions = at_random[block]
            witnesses = [
                _Witness(child, barren[child.name][positions] if child.name in barren else None)
                for child in children[name]
            ]
            drawn, means = _conditional(node, witnesses, rows.take(positions), uniform[block])
            rows.values[name][positions] = drawn
            yield name, positions, means


def _conditional(
    node: Node, children: list[_Witness], rows: Rows, uniform: Floats
) -> tuple[Floats, Floats]:
    """A draw given the Markov blanket, and the mean."""
    parents, column = rows.parents(node.parents), node.column
    if not (children or column.n_levels):
        return node.draw(parents, uniform), node.mechanism.mean(parents, column)[:, None]
    if column.n_levels:
        codes, prior = node.mechanism.level_probabilities(parents, column)
        weights = np.zeros((rows.size, column.n_levels))
        weights[:, codes.astype(np.intp)] = np.where(prior > IMPOSSIBLE, prior, 0).T
        values = np.tile(np.arange(column.n_levels, dtype=float), (rows.size, 1))
        evidence = _evidence(node, children, values, rows, np.arange(rows.size))[0]
        means = weights = softmax(np.log(weights + 1e-300) + evidence, axis=1)
    else:
        values, weights = _quadrature(node, children, rows)
        means = (values * weights).sum(axis=1, keepdims=True)
    picks = (weights.cumsum(axis=1)[:, :-1] < uniform[:, None]).sum(axis=1)
    return values[np.arange(rows.size), picks], means


def _quadrature(node: Node, children: list[_Witness], rows: Rows) -> tuple[Floats, Floats]:
    """Values and their posterior weights, on a grid that zooms in where the children are sharp."""
    values, weights = np.empty((2, rows.size, len(_GRID)))
    parents, active = rows.parents(node.parents), np.arange(rows.size)
    # Each row has its own offset, so that draws do not heap on the grid.
    shift = (active * GOLDEN_RATIO % 1 - 0.5) * 2 * _WIDEST_SCORE * _GRID[1]
    low, high = shift - _WIDEST_SCORE, shift + _WIDEST_SCORE
    for _ in range(_ZOOMS):
        scores = low[:, None] + (high - low)[:, None] * _GRID
        drawn = node.draw(parents.take(active.repeat(len(_GRID))), ndtr(scores).ravel())
        values[active] = drawn.reshape(scores.shape)
        evidence, unexplained = _evidence(node, children, values[active], rows, active)
        weights[active] = found = softmax(evidence - scores**2 / 2, axis=1)
        coarse = unexplained | ((found**2).sum(axis=1) * _RESOLVED_POINTS > 1)
        if not coarse.any():
            break
        inside = np.where(found > _NEGLIGIBLE, scores, np.nan)[coarse]
        step, active = (high - low)[coarse] * _GRID[1], active[coarse]
        low, high = np.nanmin(inside, axis=1) - step, np.nanmax(inside, axis=1) + step
    return values, weights


def _evidence(
    node: Node, children: list[_Witness], values: Floats, rows: Rows, at: Ints
) -> tuple[Floats, Mask]:
    """The children's log-likelihood for each of the ``values``, and the rows that none explains."""
    total, part = np.zeros(values.shape), rows.take(at)
    unexplained = np.zeros(len(at), dtype=bool)
    for child, barren in children:
        sharp = _is_noise_free(child, node.name, values, part)
        logs = log_likelihoods(child, node.name, values, part, True, sharp)
        if barren is not None and not child.structural:
            logs[barren[at]] = 0
        lost = np.flatnonzero((logs <= np.log(IMPOSSIBLE)).all(axis=1))
        if len(lost) and not child.column.n_levels:
            logs[lost] = _nearness(child, node.name, values[lost], part.take(lost))
            unexplained[lost] = True
        total += logs
    return total, unexplained


def _is_noise_free(child: Node, name: Name, values: Floats, rows: Rows) -> Mask | bool:
    """The rows in which a formula gives the child. A mere bound makes a mechanism exact too."""
    if not child.mechanism.exact:
        return False
    parents = parents_with(child, name, values[:, [values.shape[1] // 2]], rows)
    low, high = (child.draw(parents, np.full(rows.size, share)) for share in (0.02, 0.98))
    return np.asarray(low == high)


def _nearness(child: Node, name: Name, values: Floats, rows: Rows) -> Floats:
    """Where no value explains the child, those that bring its median nearest are likeliest."""
    medians = child.draw(parents_with(child, name, values, rows), np.full(values.size, 0.5))
    misses = np.abs(medians.reshape(values.shape) - rows.values[child.name][:, None])
    return np.asarray(-8 * np.log(misses + 1e-12 * misses.max() + 1e-300))
