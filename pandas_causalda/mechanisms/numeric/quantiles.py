"""Distributions of one variable, as equally likely cells."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from pandas_causalda.base.lookup import GuideTable
from pandas_causalda.base.records import Record, Signature, finite
from pandas_causalda.base.types import Floats, Mask
from pandas_causalda.data.columns import Column, Support
from pandas_causalda.data.parents import Parents
from pandas_causalda.mechanisms.base import FittedMechanism
from pandas_causalda.mechanisms.numeric.density import CELLS, normal_scores, smooth_edges
from pandas_causalda.mechanisms.numeric.gaps import split_at_gaps
from pandas_causalda.mechanisms.numeric.heaps import knot_ranks, popularity, repeats
from pandas_causalda.mechanisms.trial import Trial

MOST_CELLS = 1 << 16  # half a megabyte, which still fits the processor's cache
_CELLS_PER_ROW = 16
_ROWS_FOR_RANGE = 150  # beyond the range of this many rows lie about 1% of new ones
_FINE_STEPS = 1000  # a measurement has more steps than this in its range
_FEWEST_SMOOTHED, _MOST_SMOOTHED = 8, 1500
"""Fewer rows show no shape, and more show it well enough as they are."""
_ROUNDED_BANDWIDTH = 0.4
"""Narrower kernels would follow the steps of rounded values, which then swallow small effects."""


@dataclass(frozen=True, eq=False)
class Quantiles(Record, stored_as="quantiles"):
    """Each cell spreads its share evenly from its start over its width, which may be zero."""

    starts: Floats
    widths: Floats

    @classmethod
    def between(cls, edges: Floats) -> "Quantiles":
        return cls(edges[:-1], np.maximum(np.diff(edges), 0))

    @classmethod
    def at(cls, ordered: Floats) -> "Quantiles":
        return cls(ordered, np.zeros(len(ordered)))

    @classmethod
    def joined(cls, parts: list["Quantiles"], counts: list[int], size: int) -> "Quantiles":
        """``size`` cells for ascending parts, which are as likely as these counts say."""
        if len(parts) == 1:
            return parts[0]
        sizes = np.diff(np.rint(np.cumsum([0, *counts]) * size / sum(counts))).astype(int)
        pairs = zip(parts, sizes.tolist(), strict=True)
        parts = [part.reweighted(np.ones(1), cells) for part, cells in pairs if cells]
        return cls(np.hstack([p.starts for p in parts]), np.hstack([p.widths for p in parts]))

    def value_at(self, shares: Floats) -> Floats:
        position = shares * (len(self.starts) * (1 - 1e-15))  # so that a share of 1 has a cell
        cell = position.astype(np.intp)
        position -= cell
        position *= self.widths.take(cell)
        position += self.starts.take(cell)
        return position

    def share_below(self, values: Floats) -> Floats:
        cell = self._guide.count_up_to(values) - 1
        width = self.widths.take(cell, mode="clip")
        covered = (values - self.starts.take(cell, mode="clip")).clip(0, width)
        part = np.divide(covered, width, out=np.ones(len(cell)), where=width > 0)
        return np.where(cell >= 0, cell + part, 0) / len(self.starts)

    @cached_property
    def _guide(self) -> GuideTable:
        return GuideTable(self.starts)

    def reweighted(self, weights: Floats, size: int) -> "Quantiles":
        """With ``size`` cells, if the sorted values that this was made from have these weights."""
        reached = np.append(0, np.cumsum(weights)) / weights.sum()
        places = np.linspace(0, len(self.starts), len(reached))
        edges = np.interp(np.linspace(0, 1, size + 1), reached, places)
        if (np.diff(self.starts) <= 1.000001 * self.widths[:-1]).all():  # no holes to keep
            return Quantiles.between(self.value_at(edges / len(self.starts)))
        cell = ((edges[:-1] + edges[1:]) / 2).astype(np.intp)
        low, high = (edges[:-1] - cell).clip(0, 1), (edges[1:] - cell).clip(0, 1)
        widths = self.widths[cell]
        return Quantiles(self.starts[cell] + low * widths, (high - low) * widths)

    def slice_means(self, slices: int) -> Floats:
        """The means of equally likely slices, whose number must divide the cells'."""
        means: Floats = (self.starts + self.widths / 2).reshape(slices, -1).mean(axis=1)
        return means

    def is_valid(self, signature: Signature) -> Any:
        size = len(self.starts)
        return size and finite(self.starts, size) and finite(self.widths, size)


@dataclass(frozen=True, eq=False)
class Marginal(FittedMechanism, stored_as="marginal"):
    """The column's own distribution, whatever its parents."""

    quantiles: Quantiles
    description: str = field()

    def evaluate(self, parents: Parents, noise: Floats) -> Floats:
        return self.quantiles.value_at(noise)

    def recover(self, parents: Parents, values: Floats) -> Floats:
        return self.quantiles.share_below(values)


def fit_marginal(values: Floats, column: Column, weights: Floats | None) -> Trial[Marginal]:
    """Labels and point masses keep their frequencies, and each peak of the rest is smoothed."""
    ordered, size = np.sort(values), min(_CELLS_PER_ROW * len(values), MOST_CELLS)
    if column.support.few_valued or ordered[0] == ordered[-1]:
        name = "constant" if ordered[0] == ordered[-1] else "observed frequencies"
        quantiles = Quantiles.at(ordered)
    else:
        name, quantiles = "observed distribution", _numbers(ordered, column, size)
    if weights is not None:
        quantiles = quantiles.reweighted(weights[np.argsort(values)], size)
    return Trial.unscored(Marginal(quantiles, name))


def _numbers(ordered: Floats, column: Column, size: int) -> Quantiles:
    support = column.support
    body = ordered[~np.isin(ordered, support.masses)]
    if len(body) < _FEWEST_SMOOTHED:
        return _spread_out(ordered)
    below, above = ordered[ordered < body[0]], ordered[ordered > body[-1]]
    inner = ordered[len(below) : len(ordered) - len(above)]
    low, high = _limits(body, below, above, column)
    peaks = split_at_gaps(inner)
    parts = [_peak(own, max(low, start), min(high, stop), support) for own, start, stop in peaks]
    counted = [
        (Quantiles.at(below), len(below)),
        *((part, len(own)) for part, (own, _, _) in zip(parts, peaks, strict=True)),
        (Quantiles.at(above), len(above)),
    ]
    counted = [pair for pair in counted if pair[1]]
    return Quantiles.joined([part for part, _ in counted], [count for _, count in counted], size)


def _limits(body: Floats, below: Floats, above: Floats, column: Column) -> tuple[float, float]:
    """Fine measurements may go a little beyond a small sample. Other scales often have ends."""
    support = column.support
    coarse = support.grid and np.ptp(body) < _FINE_STEPS * support.grid.width
    if coarse or column.kind != "continuous" or len(body) >= _ROWS_FOR_RANGE:
        return body[0], body[-1]
    return (
        body[0] if len(below) else max(support.floor, support.ends[0]),
        body[-1] if len(above) else min(support.ceiling, support.ends[1]),
    )


def _peak(ordered: Floats, low: float, high: float, support: Support) -> Quantiles:
    at_mass = np.isin(ordered, support.masses)
    if repeats(ordered[~at_mass]):
        return (
            _with_popular_values(ordered, at_mass, support)
            if support.grid
            else _spread_out(ordered)
        )
    if at_mass.any() or len(ordered) > _MOST_SMOOTHED or (edges := smooth_edges(ordered)) is None:
        return _spread_out(ordered)
    half = 0.499 * support.grid.width if support.grid else 0.0
    return _truncated(edges, low - half, high + half, float(ordered.mean()))


def _truncated(edges: Floats, low: float, high: float, mean: float) -> Quantiles:
    """Without the cells beyond the limits, and tilted to have the sample's mean."""
    middles = (edges[:-1] + edges[1:]) / 2
    inside = (middles >= low) & (middles <= high)
    reached = np.append(0, np.cumsum(_tilted(middles, inside.astype(float), mean)))
    shares = np.linspace(1e-9, 1 - 1e-9, CELLS + 1)
    return Quantiles.between(np.interp(shares * reached[-1], reached, edges).clip(low, high))


def _tilted(values: Floats, shares: Floats, mean: float) -> Floats:
    """The shares, times the line in the values that gives them this mean."""
    centre = shares @ values / shares.sum()
    variance = shares @ (values - centre) ** 2 / shares.sum() + 1e-300
    return np.asarray(shares * np.maximum(1 + (mean - centre) * (values - centre) / variance, 0.1))


def _spread_out(ordered: Floats) -> Quantiles:
    """Repeated values stay as they are; a lone value spreads halfway to its neighbours."""
    if len(ordered) > MOST_CELLS:
        ranks = (np.arange(MOST_CELLS) + 0.5) * (len(ordered) / MOST_CELLS)
        ordered = ordered[ranks.astype(np.intp)]
    halves = np.diff(ordered, prepend=ordered[0], append=ordered[-1]) / 2
    moves = halves > 0
    moves[[0, -1]] = True
    lone = moves[:-1] & moves[1:]
    return Quantiles(ordered - lone * halves[:-1], lone * (halves[:-1] + halves[1:]))


def _with_popular_values(ordered: Floats, at_mass: Mask, support: Support) -> Quantiles:
    """Equally likely values, with real heaps kept and spurious ones evened out."""
    body = ordered[~at_mass]
    distinct, counts = np.unique(body, return_counts=True)
    ranks = len(body) * knot_ranks(int(2 * len(body) ** 0.45))
    knots = np.interp(ranks, np.cumsum(counts) - counts / 2, distinct)
    atoms, shares, _ = popularity(body, knots, support)
    shares[np.isin(atoms, support.masses)] = 0
    shares = _tilted(atoms, shares, float(body.mean()))  # straight lines overfill a long tail
    size = min(_CELLS_PER_ROW * len(ordered), MOST_CELLS)
    masses = round(size * at_mass.mean())
    evenly = (np.arange(size - masses) + 0.5) / (size - masses) * shares.sum()
    kept = ordered[at_mass][np.arange(masses) * at_mass.sum() // max(masses, 1)]
    drawn = atoms[np.searchsorted(np.cumsum(shares), evenly)]
    return Quantiles.at(np.sort(np.hstack([drawn, kept])))


def residual_quantiles(
    residuals: Floats, weights: Floats | None, *, rounded: bool = False
) -> Quantiles:
    """The distribution of the noise, whose mean is that of the weighted residuals.

    ``rounded`` says that the values repeat, so that peaks in the residuals may be their steps.
    """
    ordered = np.sort(residuals)
    if ordered[0] == ordered[-1]:
        return Quantiles.at(np.full(CELLS, ordered[0]))
    peaks = [(ordered, -np.inf, np.inf)] if rounded else split_at_gaps(ordered)
    parts = [Quantiles.between(_edges(own, rounded).clip(low, high)) for own, low, high in peaks]
    quantiles = Quantiles.joined(parts, [len(own) for own, *_ in peaks], CELLS)
    if weights is not None and np.ptp(weights):
        quantiles = quantiles.reweighted(weights[np.argsort(residuals)], CELLS)
    shift = np.average(residuals, weights=weights) - quantiles.slice_means(1)
    return Quantiles(quantiles.starts + shift, quantiles.widths)


def _edges(ordered: Floats, rounded: bool) -> Floats:
    """Smooth if possible, and otherwise straight between a few of the sample's own quantiles."""
    if (edges := smooth_edges(ordered, _ROUNDED_BANDWIDTH * rounded)) is not None:
        return edges
    size, (shares, scores) = len(ordered), normal_scores()
    row_scores = np.interp((np.arange(size) + 0.625) / (size + 0.25), shares, scores)
    knots = np.linspace(row_scores[0], row_scores[-1], 4 + int(size ** (1 / 3)))
    heights = np.interp(knots, row_scores, ordered)
    # Tails go on beyond the extreme residuals, but an outlier does not set their slope.
    slopes = np.minimum(np.diff(heights)[[0, -1]] / (knots[1] - knots[0]), ordered.std())
    edges = np.interp(scores, knots, heights)
    edges += slopes[0] * np.minimum(scores - knots[0], 0)
    return np.asarray(edges + slopes[1] * np.maximum(scores - knots[-1], 0))
