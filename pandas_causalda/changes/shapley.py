"""Shapley values of the mechanisms for the change in an outcome's mean (Budhathoki et al. 2021).

A node follows one frame: that frame's mechanism, with the noise that its rows imply. So the two
ends of every path, where all nodes follow one frame, are that frame's own rows.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pandas_causalda.base.noise import Noise
from pandas_causalda.base.progress import pulse
from pandas_causalda.base.types import Floats, Mask, Name
from pandas_causalda.changes.invariance import has_known_parents
from pandas_causalda.changes.overlap import MOST_ROWS
from pandas_causalda.changes.pooling import Pooled
from pandas_causalda.changes.unrolling import Unrolled
from pandas_causalda.data.resampling import evenly
from pandas_causalda.data.rows import Rows
from pandas_causalda.mechanisms import Facts, as_mechanism
from pandas_causalda.mechanisms.trial import SelfScoring
from pandas_causalda.scm import FittedModel, Specification, read_rows

_FEWEST_DRAWS = 4000
_FEWEST_TO_REFIT = 30
"""A smaller frame keeps the mechanism of both, and its own noise carries the change."""
_ORDERS = 8
"""Each is also run backwards, which alone is exact for two changed mechanisms."""
_SETTLED, _MOST_PASSES = 1e-4, 200
"""For feedback loops: in standard deviations, and enough for one that keeps 95% each period."""


class _Side(NamedTuple):
    model: FittedModel
    rows: Rows


def shapley_values(
    unrolled: Unrolled,
    parents: Mapping[Name, tuple[Name, ...]],
    changed: Collection[Name],
    outcome: Name,
    noise: Noise,
) -> dict[Name, float]:
    """For the nodes in ``parents``: the outcome and its ancestors. Times count in days.

    A changed mechanism is learned in two ways, whose results are averaged: from each frame alone,
    and from both with the frame as a further parent, which extrapolates better but bends less.
    """
    graph = unrolled.specification.graph.observed()
    effects = [name for name in changed if parents[name] or graph.lagged_parents(name)]
    apart = _values(unrolled, parents, effects, len(changed), outcome, noise)
    if not effects:
        return apart
    joint = _values(unrolled.with_frame(effects), parents, [], len(changed), outcome, noise)
    return {name: (apart[name] + joint[name]) / 2 for name in apart}


def chosen_mechanisms(specification: Specification, pooled: Pooled) -> dict[Name, SelfScoring]:
    """The user's choices that can learn either frame, with further inputs and recoded labels."""
    graph, found = specification.graph.observed(), dict[Name, SelfScoring]()
    for name, choice in specification.mechanisms.items():
        learns = choice != "table" if isinstance(choice, str) else hasattr(choice, "get_params")
        # A pipeline's encoder may name the levels.
        if learns and not (hasattr(choice, "steps") and pooled.levels.keys() & graph.parents(name)):
            found[name] = as_mechanism(choice)
    return found


def _values(
    unrolled: Unrolled,
    parents: Mapping[Name, tuple[Name, ...]],
    refitted: Collection[Name],
    n_changed: int,
    outcome: Name,
    noise: Noise,
) -> dict[Name, float]:
    pooled = unrolled.pooled
    model = unrolled.fit(parents, chosen_mechanisms(unrolled.specification, pooled))
    rows = read_rows(model.plan(), pooled.frame, set(model.nodes), noise.branch("both"))
    size = min(max(_FEWEST_DRAWS, *(int(side.sum()) for side in pooled.sides)), MOST_ROWS)
    first, second = (
        _side(_refit(model, rows, pooled, side, refitted), pooled, side, size, noise.branch(index))
        for index, side in enumerate(pooled.sides)
    )
    names, rng = [name for name in model.nodes if name in parents], noise.generator("orders")
    orders = [rng.permutation(len(names)) for _ in range(_ORDERS if n_changed > 2 else 1)]
    sources = {key: item.source for key, item in unrolled.inputs.items()}
    totals = dict.fromkeys(names, 0.0)
    for order in (*orders, *(order[::-1] for order in orders)):
        world = _Hybrid((first, second), names, sources, noise)
        for name in (names[index] for index in order):
            before = world.mean(outcome)
            world.switch(name)
            totals[name] += (world.mean(outcome) - before) / (2 * len(orders))
    return {name: total * model.nodes[outcome].column.units[0] for name, total in totals.items()}


def _refit(
    model: FittedModel, rows: Rows, pooled: Pooled, side: Mask, names: Collection[Name]
) -> FittedModel:
    own = replace(rows, weights=pooled.weights).take(np.flatnonzero(side))
    for node in (model.nodes[name] for name in names):
        usable = has_known_parents(node, own) & own.recorded(node.name)
        if usable.sum() >= _FEWEST_TO_REFIT:
            model = model.refit(own.take(np.flatnonzero(usable)), [node.name])
    return model


def _side(model: FittedModel, pooled: Pooled, side: Mask, size: int, noise: Noise) -> _Side:
    """One frame as ``size`` rows of equal weight, to be paired with the other's."""
    rows = read_rows(model.plan(), pooled.frame[side], set(model.nodes), noise)
    places = pooled.places.take(np.flatnonzero(side))
    picks = evenly(rows.size, size, pooled.weights[side])
    picks = noise.generator("pairs").permutation(picks)
    # Like meets like, since a unit's size and the time of day show in causes and effects alike.
    keys: list[Any] = (
        [] if places.periods is None else [places.periods % n for n in sorted(places.seasons)]
    )
    if keys := keys if places.units is None else [places.units, *keys]:
        picks = picks[np.lexsort([key[picks] for key in reversed(keys)])]
    return _Side(model, rows.take(picks))


class _Hybrid:
    """The rows of a world in which some nodes follow the second frame, and the rest the first."""

    def __init__(
        self,
        sides: tuple[_Side, _Side],
        names: list[Name],
        sources: Mapping[Name, Name | None],
        noise: Noise,
    ) -> None:
        self._sides, self._sources, self._noise = sides, sources, noise
        self._follows = dict.fromkeys(names, sides[0])
        self._values = {name: sides[0].rows.seen(name) for name in names}
        self._offsets = dict.fromkeys(names, 0.0)
        """How far each node's mean lies from that of its frame. Its past moves along with it."""

    def mean(self, name: Name) -> float:
        return _mean(self._values[name])

    def switch(self, switched: Name) -> None:
        """Let a node follow the second frame, and update all that it reaches."""
        self._follows[switched], self._offsets[switched] = self._sides[1], 0.0
        stale = {switched} | self._readers(switched, of_past=True)
        for _ in range(_MOST_PASSES):
            for name in (name for name in self._follows if name in stale):
                pulse()
                stale.remove(name)
                own = self._follows[name].rows
                self._values[name] = self._draw(name)
                offset = self.mean(name) - _mean(own.seen(name))
                moved = abs(offset - self._offsets[name]) > _SETTLED * own.values[name].std()
                self._offsets[name] = offset
                stale |= self._readers(name, of_past=moved)
            if not stale:
                break

    def _readers(self, name: Name, *, of_past: bool) -> set[Name]:
        read = {name, *(key for key, source in self._sources.items() if of_past and source == name)}
        nodes = self._sides[0].model.nodes
        return {each for each in self._follows if not read.isdisjoint(nodes[each].parent_names)}

    def _draw(self, name: Name) -> Floats:
        model, rows = self._follows[name]
        node = model.nodes[name]
        if not node.parents:
            return rows.seen(name)
        before = rows.parents(node.parents)
        after = replace(before, values=tuple(self._read(key, rows) for key in node.parent_names))
        uniform, race = self._noise.uniform(rows.size, name), partial(self._race, name, rows.size)
        facts = Facts(node.column, before, rows.values[name], uniform, race)
        values = node.mechanism.counterfactual(facts, after)
        return np.where(node.structural(after), np.nan, values) if node.structural else values

    def _read(self, key: Name, rows: Rows) -> Floats:
        if key in self._values:
            return self._values[key]
        if (source := self._sources[key]) is None:
            return rows.seen(key)
        model, rows = self._follows[source]
        return rows.seen(key) + (0 if model.nodes[key].column.n_levels else self._offsets[source])

    def _race(self, name: Name, size: int, count: int) -> Floats:
        return self._noise.generator(name, "race").standard_exponential((count, size))


def _mean(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else 0.0
