"""Whether units differ by a factor, as regions of different size do, or only by their level."""

from itertools import product

import numpy as np

from pandas_causalda.base.types import Floats, Mask
from pandas_causalda.data.resampling import subsample
from pandas_causalda.temporal.units import first_values, unit_means, within_units

_SIZE_TO_NOISE = 3
"""Sizes must differ by this many times the error of a first value, for it to stand for them."""
_MOST_LOSSES = 0.02  # of the total
_MOST_CELLS, _FEWEST_UNITS = 20_000, 30
_NOISE_POWERS = (0, 0.5, 1)
_MISMATCH = 2.0
"""The prior log odds against the noise, or a parent, acting at another power than periods do."""
_SWEEPS = 4  # of centring by unit and by period, which an unbalanced panel needs in turns


def is_amount(values: Floats) -> bool:
    """Whether values are positive, but for the odd refund or loss."""
    return bool(-values.clip(max=0).sum() < _MOST_LOSSES * values.sum())


def unit_sizes(outcome: Floats, parents: list[Floats], rows: Mask) -> Floats:
    """The units' relative means if the outcome moves in proportion to them, or else ones.

    Raw swings would not tell: a treatment raises both the mean and the swings of its units.
    """
    means, equal = unit_means(outcome, rows), np.ones(len(rows))
    if (means > 0).sum() < 2 or not is_amount(outcome[rows]):
        return equal
    size = np.where(means > 0, means / means[means > 0].mean(), 1.0)
    some = np.flatnonzero(means > 0)
    some = some[subsample(len(some), max(_MOST_CELLS // rows.shape[1], _FEWEST_UNITS))]
    plain = np.array([values[some] for values in (outcome, *parents)])
    grows = np.array([True, *(grows_with(parent, size) for parent in parents)])
    grown = plain * np.where(grows[:, None], 1, size[some])[..., None]
    sample = plain, grown, rows[some], size[some]
    return size if _misfit(*sample, power=1) < _misfit(*sample, power=0) else equal


def _misfit(plain: Floats, grown: Floats, rows: Mask, size: Floats, power: int) -> float:
    """The negative log likelihood of two-way fixed effects, if periods act by ``size**power``.

    ``grown`` has each parent that does not grow with size multiplied by it. The noise and the
    parents may act at another power: they decide only where periods cannot.
    """
    counts, losses = rows.sum(axis=1), []
    alike, other = (grown, plain) if power else (plain, grown)
    columns = within_units(np.concatenate([alike, other[1:]]) / size[:, None] ** power, rows)
    for noise_power, free in product(_NOISE_POWERS, (False, True)):
        weights = rows * size[:, None] ** (power - noise_power)
        residuals = _residuals(columns if free else columns[: len(alike)], weights)
        error = np.abs(residuals).mean() + 1e-9 * plain[0, rows].mean()
        loss = counts.sum() * np.log(error) + noise_power * counts @ np.log(size)  # Laplace noise
        losses.append(loss + _MISMATCH * (abs(power - noise_power) + free * len(alike)))
    return float(min(losses))


def _residuals(columns: Floats, weights: Floats) -> Floats:
    """Of the first column on the others and the periods, with each row times its weight."""
    rows, squares = weights > 0, weights**2
    for _ in range(1 if rows.all() else _SWEEPS):
        by_period = (columns * squares).sum(axis=1) / (squares.sum(axis=0) + 1e-300)
        columns = within_units(columns - by_period[:, None], rows)
    weighted = (columns * weights)[:, rows]
    norms = np.linalg.norm(weighted[1:], axis=1) + 1e-9 * np.linalg.norm(weighted[0]) + 1e-300
    design = weighted[1:] / norms[:, None]
    slopes = np.linalg.solve(design @ design.T + 1e-6 * np.eye(len(design)), design @ weighted[0])
    return np.asarray(weighted[0] - slopes @ design)


def grows_with(parent: Floats, size: Floats) -> bool:
    """Whether a parent is nearer to proportional to size, as spend is, than to constant."""
    magnitude = unit_means(np.abs(parent), np.abs(parent) > 0)  # a flag is 1, however often
    some = magnitude > 0
    logs = np.log(magnitude[some])
    return bool(some.any() and (logs - np.log(size[some])).var() < logs.var())


def initial_sizes(outcome: Floats, size: Floats) -> Floats:
    """Sizes that hold none of the later noise: first values, where those tell sizes apart."""
    first = first_values(outcome, np.isfinite(outcome))
    if not np.ptp(size) or not (first > 0).any():
        return np.ones(len(size))
    first = np.where(first > 0, first / first[first > 0].mean(), size)
    clear = np.log(size).std() > _SIZE_TO_NOISE * np.log(first / size).std()
    return first if clear else np.ones(len(size))
