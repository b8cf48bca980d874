"""Numbers that heap on round or popular values, as ages, prices and recipes do."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from pandas_causalda.base.records import Signature, sorted_values
from pandas_causalda.base.types import Floats, Ints, Mask
from pandas_causalda.data.columns import Support
from pandas_causalda.data.columns.support import Grid
from pandas_causalda.data.encoding import midpoints, row_groups
from pandas_causalda.data.parents import Parents
from pandas_causalda.data.resampling import evenly, relative_weights
from pandas_causalda.mechanisms.base import FittedMechanism, even_noise
from pandas_causalda.mechanisms.numeric.layers import keeps_effects, predicts_as_well
from pandas_causalda.mechanisms.problem import Problem
from pandas_causalda.mechanisms.trial import Trial

_FEWEST_ROWS = 30  # in fewer, no value is popular beyond doubt
_SLICES = 1000  # quantiles that stand for the smooth distribution
_DRAWS = 8000  # enough to place each heap's borders to about 1%
_CONTINUED = 200  # round values above the data
_FINE_STEPS = 1e6  # in the range of a column that is not rounded
_NEAR_SHARE = 0.1  # of the rows, on each side: they tell how a new value is rounded
_FREED_REACH = 0.05  # of the rows, on each side
_GAIN = 5.0
"""The held-out log-likelihood that heaps must add to a smooth distribution."""
_DISCOUNT = 0.9  # of a row, taken off each value's count, as in a Pitman-Yor process
_NEIGHBOURS = np.exp(-(np.arange(-15, 16) ** 2) / 72)
"""The kernel that evens out the counts of nearby observed values."""


@dataclass(frozen=True, eq=False)
class Heaped(FittedMechanism, stored_as="heaped"):
    """Within the observed range, gives each value a stretch as long as it is popular."""

    smooth: FittedMechanism
    atoms: Floats
    borders: Floats
    """Atom k takes the smooth values above border k, up to border k + 1."""

    @cached_property
    def description(self) -> str:
        return f"{self.smooth.description}, favouring round and popular values"

    def evaluate(self, parents: Parents, noise: Floats) -> Floats:
        return self.heap(self.smooth.evaluate(parents, noise))

    def heap(self, values: Floats) -> Floats:
        inside = (values > self.borders[0]) & (values <= self.borders[-1])
        return np.where(inside, self.atoms[np.searchsorted(self.borders[1:-1], values)], values)

    def recover(self, parents: Parents, values: Floats) -> Floats:
        inside = (values > self.borders[0]) & (values <= self.borders[-1])
        reached = self.borders[np.searchsorted(self.atoms, values, "right")]
        return self.smooth.recover(parents, np.where(inside, reached, values))

    def is_valid(self, signature: Signature) -> Any:
        return sorted_values(self.atoms) and self.borders.shape == (len(self.atoms) + 1,)


def repeats(values: Floats) -> bool:
    """Whether enough values recur to tell popular ones from others."""
    return len(values) >= _FEWEST_ROWS and len(np.unique(values)) < 0.8 * len(values)


def with_heaps(trial: Trial[FittedMechanism], problem: Problem) -> Trial[FittedMechanism]:
    """For a regression on numbers. One with point masses has its body `heaped` already."""
    plain = problem.column.n_levels or problem.shape == "linear" or len(problem.masses)
    if plain or not len(trial.ranks):
        return trial
    return heaped(trial, problem.parents, problem.column.support)


def heaped(
    trial: Trial[FittedMechanism], parents: Parents, support: Support
) -> Trial[FittedMechanism]:
    """The same trial, or one whose values heap as the data do."""
    values = trial.values
    if trial.fitted.exact or not repeats(values) or not np.ptp(values):
        return trial
    if not support.grid:  # values that were standardised, logged or converted recur all the same
        if not repeats(values[row_groups((*parents.values, values), len(values))[0]]):
            return trial  # only whole rows recur, and their values would bring copies of them
        scale = 10 ** np.ceil(np.log10(_FINE_STEPS / np.ptp(values)))
        support = replace(support, grid=Grid(scale=scale))
    assert support.grid
    rows = evenly(len(values), _DRAWS, parents.weights)
    drawn = np.sort(trial.fitted.evaluate(parents.take(rows), even_noise(_DRAWS)))
    half = support.grid.width / 2
    low = values.min() - half if values.min() > support.floor else -np.inf
    high = values.max() + half if values.max() < support.ceiling else np.inf
    drawn = drawn[(drawn > low) & (drawn <= high)]
    if len(drawn) < _DRAWS / 2:
        return trial
    inner = drawn.clip(values.min() - half, values.max() + half)
    knots = np.quantile(inner, knot_ranks(100))
    atoms, shares, gain = popularity(values, knots, support, parents.weights)
    if gain < _GAIN:
        return trial
    borders = np.interp(np.cumsum(shares)[:-1] * len(drawn) - 0.5, np.arange(len(drawn)), drawn)
    atoms, borders = _bridged(atoms, borders, values, drawn, support)
    layer = _continued(
        Heaped(trial.fitted, atoms, np.hstack([low, borders, high])), values, support
    )
    # Values that recur with the parents look popular too, but moving to them would add noise.
    if np.abs(layer.heap(drawn) - drawn).mean() > np.abs(values - trial.means).mean() + half:
        return trial
    together = [range(len(parents.columns))]
    if keeps_effects(layer, trial, parents, together) or predicts_as_well(layer, trial, parents):
        return replace(trial, fitted=layer)
    return trial


def _continued(layer: Heaped, values: Floats, support: Support) -> Heaped:
    """Above the data, values are rounded as coarsely as the highest ones are."""
    assert support.grid
    top = values[values >= np.quantile(values, 0.9)]
    steps = _round_steps(layer.atoms, support.grid.width)[1:]
    steps = [step for step in steps if _is_multiple(top, step).mean() >= 0.8]
    if not steps or np.isinf(layer.borders[-1]):
        return layer
    more = (np.floor(layer.borders[-1] / steps[-1]) + np.arange(1, _CONTINUED)) * steps[-1]
    more = support.grid.nearest(more[more <= support.ceiling])
    borders = np.hstack([layer.borders, more + steps[-1] / 2])
    return Heaped(layer.smooth, np.hstack([layer.atoms, more]), borders)


def _is_multiple(values: Floats, step: float) -> Mask:
    return np.asarray(np.abs(values / step - np.rint(values / step)) < 1e-4)


def _bridged(
    atoms: Floats, borders: Floats, values: Floats, drawn: Floats, support: Support
) -> tuple[Floats, Floats]:
    """Reopens wide holes that the parents explain, since an intervention may lead into them."""
    assert support.grid
    for low, high in pairwise(np.unique(values).tolist()):
        if high - low <= max((atoms[-1] - atoms[0]) / 20, 3 * support.grid.width):
            continue
        start, stop = low + (high - low) / 10, high - (high - low) / 10
        if np.ptp(np.searchsorted(drawn, [start, stop])) < 0.003 * len(drawn):
            first, last = np.searchsorted(atoms, [low, high])
            between = np.unique(support.grid.nearest(np.linspace(start, stop, 200)))
            between = between[(between > low) & (between < high)]
            inner = np.hstack([start, midpoints(between), stop])
            atoms = np.hstack([atoms[: first + 1], between, atoms[last:]])
            borders = np.hstack([borders[:first].clip(max=start), inner, borders[last:].clip(stop)])
    return atoms, borders


def knot_ranks(count: int) -> Floats:
    """Closer at the ends, so that one far value does not thicken a whole tail."""
    return np.asarray(np.sin(np.linspace(0, np.pi / 2, count)) ** 2)


def popularity(
    values: Floats, knots: Floats, support: Support, row_weights: Floats | None = None
) -> tuple[Floats, Floats, float]:
    """Values, their probabilities, and the held-out gain over a smooth distribution.

    Observed counts are blended with that distribution, given by its quantiles at `knot_ranks`,
    after rounding it as coarsely as the data are rounded. Leave-one-out likelihood sets the blend.
    """
    assert support.grid
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    evidence = np.bincount(codes, relative_weights(len(values), row_weights)).astype(float)
    width, size = support.grid.width, len(values)
    knots = np.hstack([distinct[0] - width / 2, knots[1:-1], distinct[-1] + width / 2])
    ranks = knot_ranks(len(knots))

    def probabilities(at: Floats, step: float) -> Floats:
        cells = np.interp(at + step / 2, knots, ranks) - np.interp(at - step / 2, knots, ranks)
        return cells * (step == width or _is_multiple(at, step))

    steps = _round_steps(distinct, width)
    by_step = np.array([probabilities(distinct, step) for step in steps]) + 1e-12
    weights = _mixture_weights(by_step, evidence)
    base = weights @ by_step
    seen, held_out = _observed_shares(counts, evidence)
    parts = np.vstack([base, held_out])
    blend = _mixture_weights(parts, evidence)
    novel = max(blend[0], 1 / size)

    spread = np.interp((np.arange(_SLICES) + 0.5) / _SLICES, ranks, knots)
    nearby = _local_shares(weights[:, None] * by_step / base * evidence, distinct, spread)
    rounded = [spread, *(np.rint(spread / step) * step for step in steps[1:])]
    fresh = support.grid.nearest(np.hstack(rounded)).clip(distinct[0], distinct[-1])
    atoms, positions = np.unique(np.hstack([distinct, fresh]), return_inverse=True)
    known = blend[1:] @ seen
    known *= (1 - novel) / known.sum()
    places = np.interp(distinct, knots, ranks)
    new = _new_shares(novel, (1 - novel) * seen[0] - known, places)
    shares = np.hstack([known, (nearby * new).ravel()])
    gain = float(np.log(blend @ parts / by_step[0]) @ evidence)
    return atoms, np.bincount(positions, shares).astype(float), gain


def _new_shares(novel: float, freed: Floats, places: Floats) -> Floats:
    """Each slice's share of new values. What observed values give up stays near their ``places``.

    Spread evenly, it would go from the tails, where values are seen once, to the crowded middle.
    """
    slices = (places * _SLICES).astype(np.intp).clip(0, _SLICES - 1)
    reach = int(_FREED_REACH * _SLICES)
    padded = np.pad(np.bincount(slices, freed, _SLICES), reach, "symmetric")
    window = np.full(2 * reach + 1, 1 / (2 * reach + 1))
    shares = (novel / _SLICES + np.convolve(padded, window, "valid")).clip(0.05 * novel / _SLICES)
    return np.asarray(shares * (novel / shares.sum()))


def _observed_shares(counts: Ints, evidence: Floats) -> tuple[Floats, Floats]:
    """Three distributions on the observed values, and each value's share without one of its rows.

    Counts stand as they are, are discounted, or are evened out. The last suits an instrument that
    can give only certain values, none of them more popular than the next.
    """
    each = evidence / counts
    kernel, reach = _NEIGHBOURS / _NEIGHBOURS.sum(), len(_NEIGHBOURS) // 2
    evened = np.convolve(np.pad(evidence, reach, "symmetric"), kernel, "valid")
    masses = np.array([evidence, evidence - _DISCOUNT * each, evened])
    fewer = (masses - np.outer([1, 1, kernel.max()], each)).clip(0) * (counts > 1)
    totals = masses.sum(axis=1, keepdims=True)
    return masses / totals, fewer / (totals - masses + fewer + 1e-300)


def _local_shares(rows: Floats, distinct: Floats, at: Floats) -> Floats:
    """Each step's share of new rows at these values, given its rows at each distinct one.

    Rounding may change along a scale, as when only infants' ages have decimals.
    """
    reached = np.pad(rows.cumsum(axis=1), ((0, 0), (1, 0)))
    totals = reached.sum(axis=0)
    places = np.interp(at, distinct, midpoints(totals))
    ends = places + np.array([[-1], [1]]) * max(_NEAR_SHARE * totals[-1], 10)
    near = np.array([np.ptp(np.interp(ends, totals, own), axis=0) for own in reached])
    # The rows near a value are too few for more than to show which steps are absent.
    shares = np.minimum(reached[:, -1:] / totals[-1], 4 * near / near.sum(axis=0))
    return np.asarray(shares / shares.sum(axis=0))


def _round_steps(distinct: Floats, width: float) -> list[float]:
    """The grid's own step, and the fives and tens that are multiples of it."""
    powers = 10.0 ** (np.floor(np.log10(width)) + np.arange(7))
    steps = np.sort(np.hstack([powers, 5 * powers]))
    whole = np.abs(steps / width - np.rint(steps / width)) < 1e-6
    return [width, *steps[whole & (steps > 1.5 * width) & (steps < np.ptp(distinct) / 4)].tolist()]


def _mixture_weights(probabilities: Floats, counts: Floats) -> Floats:
    """By EM, from a start that favours the first component."""
    weights: Floats = np.append(1.0, np.full(len(probabilities) - 1, 0.1))
    for _ in range(20 if len(probabilities) > 1 else 0):
        weights = weights * (probabilities @ (counts / (weights @ probabilities))) / counts.sum()
    return weights
