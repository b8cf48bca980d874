"""Tests of whether rows depend on each other through time or units.

Each takes scores on a grid (unit, period) with NaN in the empty cells, and gives a p-value.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import fdtrc, ndtr

from pandas_causalda.base.types import Floats
from pandas_causalda.data.encoding import normal_scores
from pandas_causalda.data.panels.history import MAX_LAG
from pandas_causalda.data.panels.periods import YEAR, fourier_terms

ALPHA = 1e-3
"""How often independent rows may be taken for dependent ones."""
_SHARED_ALPHA = 0.01
"""Laxer, since what two columns share biases an effect long before it is plain to see."""
_ALIKE, _FEWEST_BEARING = 0.9, 20
"""A column must rest on this many rows. The difference of two that correlate more may not."""
_MOST_CELLS = 12_000
"""More would only detect a dependence that is too weak to matter."""
_FEWEST_PAIRS = 8
_SCREEN = 0.03
_SEASONS = (7.0, 12.0, 24.0, YEAR / 7, YEAR)
_FEWEST_CYCLES, _MOST_PARTS = 1.9, 12
_SEASONAL_SHARE = 0.15  # of a column's variance
_MEMORIES = (0.0, 0.7)
"""The carry-over rates that are tried. Between them they resemble any other."""


def scored(values: Floats) -> Floats:
    """Normal scores, on a corner of the grid that is large enough for the tests."""
    values = corner(values)
    return np.where(np.isnan(values), np.nan, normal_scores(values.ravel()).reshape(values.shape))


def corner(grid: Floats) -> Floats:
    periods = min(grid.shape[1], max(_MOST_CELLS // len(grid), 1000))
    return grid[: _MOST_CELLS // periods, :periods]


def smallest(p_values: Sequence[float]) -> float:
    """The p-value of all the tests together (Bonferroni)."""
    return min(1.0, min(p_values) * len(p_values)) if p_values else 1.0


def dependence(scores: Floats, seasons: Sequence[float]) -> float:
    """Of any kind: between units, or over time."""
    return smallest([between_units(scores), over_time(scores, seasons)])


def hints_at_dependence(grids: Floats) -> bool:
    """A screen of all columns (column, unit, period) at once, which independent rows mostly fail.

    It is laxer than the tests, needs no seasons, and costs little beside a fit.
    """
    seen = ~np.isnan(grids)
    values, counts = np.where(seen, grids, 0), seen.sum(axis=2, keepdims=True).clip(1)
    rows = counts.sum(axis=1, keepdims=True)
    values = (values - values.sum(axis=(1, 2), keepdims=True) / rows) * seen
    values = _unit_length(_unit_length(values).clip(-3 / rows**0.5, 3 / rows**0.5))
    scores = []
    if (n_units := grids.shape[1]) > 1:
        for axis, count in ((2, n_units), (1, grids.shape[2])):
            between = (values.sum(axis) ** 2 / seen.sum(axis).clip(1)).sum(axis=1) * rows.ravel()
            scores.append(np.sqrt(2 * between) - np.sqrt(2 * count - 3))  # Fisher's approximation
    past = np.zeros_like(values)
    for lag in range(1, 5):
        past[:, :, lag:] += 0.7**lag * values[:, :, :-lag]
        if lag in (1, 4):
            products = np.tensordot(values, _unit_length(past), ([1, 2], [1, 2]))
            scores.append(np.abs(products.ravel()) * np.sqrt(rows.max()))
    highest = np.concatenate(scores)
    # The periodogram, in which a trend or a season is a peak.
    power = np.abs(np.fft.rfft(values.sum(axis=1))[:, 1:]) ** 2
    p_values = 2 * ndtr(-highest.max()) * len(highest), np.exp(-power.max()) * power.size
    return bool(min(p_values) < _SCREEN) or share_levels_or_trends(np.where(seen, values, np.nan))


def _unit_length(grids: Floats) -> Floats:
    return np.asarray(grids / (np.sqrt((grids**2).sum(axis=(1, 2), keepdims=True)) + 1e-300))


def seasons_shown(grids: Floats, columns: int = 1) -> tuple[float, ...]:
    """The usual seasons that so many of these (column, unit, period) clearly have.

    One that a column spells out, as a weekday does, is a cause like any other.
    """
    counts = (~np.isnan(grids)).sum(axis=1)
    means, time = np.nansum(grids, axis=1) / counts.clip(1), np.arange(grids.shape[2])
    means -= means.mean(axis=1, keepdims=True)
    found: list[float] = []
    trend = np.linalg.qr(np.vander(time / len(time), 4))[0]
    for length in (n for n in _SEASONS if len(time) > _FEWEST_CYCLES * n):
        parts = min(round(length), _MOST_PARTS)
        phases = (time % length * parts // length)[:, None] == np.arange(1, parts)
        waves = np.linalg.qr(phases - trend @ (trend.T @ phases))[0]
        totals, explained = (means**2).sum(axis=1) + 1e-9, ((means @ waves) ** 2).sum(axis=1)
        left = (totals - explained - ((means @ trend) ** 2).sum(axis=1)).clip(1e-12)
        free = max(len(time) - parts - 3, 1)
        clear = fdtrc(parts - 1, free, explained / (parts - 1) / (left / free)) * len(means) < ALPHA
        clear &= explained > _SEASONAL_SHARE * totals
        if clear.sum() >= columns and not (clear & (left < 1e-6 * totals)).any():
            found.append(length)
            means = means - means @ waves @ waves.T  # or 12 would pass for 24 too
    return tuple(found)


def is_shared(grid: Floats) -> bool:
    """Whether all units have the same value in each period."""
    return not (np.fmax.reduce(grid) > np.fmin.reduce(grid)).any()


def between_units(scores: Floats) -> float:
    """A one-way analysis of variance."""
    seen, within = ~np.isnan(scores), _centred(scores)
    groups, rows = int(seen.any(axis=1).sum()), int(seen.sum())
    if groups < 2 or rows <= groups:
        return 1.0
    return _f_test(np.nanvar(scores) * rows, np.nansum(within**2), groups - 1, rows - groups)


def share_levels_or_trends(grids: Floats) -> bool:
    """Whether the sum or the difference of two columns (column, unit, period) has them by unit.

    In a short panel, one that confounds two columns shows there before it does in either.
    """
    seen = np.asarray((~np.isnan(grids)).any(axis=0))
    if seen.any(axis=1).sum() < 2:
        return False
    values = _unit_length(np.nan_to_num(_centred(grids.reshape(len(grids), -1)))[:, None])[:, 0]
    values = values[(np.square(values) ** 2).sum(axis=1) < 1 / _FEWEST_BEARING]
    correlations, signs, tests = values @ values.T, np.array([[1], [-1]]), []
    pairs = first, second = np.nonzero(np.triu(np.abs(correlations) < _ALIKE, 1))
    time = np.nan_to_num(_centred(np.where(seen, np.arange(seen.shape[1]), np.nan)))
    for term in (seen, time)[: seen.shape[1] - 1] if len(first) else ():
        norms = np.linalg.norm(term, axis=1)
        sums = np.einsum("cut,ut->cu", values.reshape(-1, *seen.shape), term)
        scores = sums[:, norms > 0] / norms[norms > 0]
        explained, used = scores @ scores.T, scores.shape[1]
        own = explained.diagonal()
        shares = (own[first] + own[second]) / 2 + signs * explained[pairs]
        shares /= 1 + signs * correlations[pairs]
        tests.append(_f_test(1, 1 - shares.max(), used, seen.sum() - used) * shares.size)
    return smallest(tests) < _SHARED_ALPHA


def follows(outcome: Floats, term: Floats, control: Floats) -> float:
    """The p-value of a term, given the control and the levels of units and periods."""
    seen = ~np.isnan(outcome + term + control)
    y, *columns = (
        _centred(_centred(np.where(seen, grid, np.nan)).T).T[seen]
        for grid in (outcome, control, term)
    )
    designs = np.column_stack(columns[:1]), np.column_stack(columns)
    total, left = (((y - x @ np.linalg.lstsq(x, y, rcond=None)[0]) ** 2).sum() for x in designs)
    free = seen.sum() - seen.any(axis=0).sum() - seen.any(axis=1).sum() - 1
    return _f_test(1, left / total, 1, free) if total else 1.0


def over_time(scores: Floats, seasons: Sequence[float]) -> float:
    """Autocorrelation, a trend, seasons, or periods that move all units together."""
    within = _centred(scores)
    if not np.nansum(within**2) > 1e-9:
        return 1.0
    lags = [1, *(round(length) for length in seasons if length < scores.shape[1])]
    tests = [_autocorrelation(within, lag) for lag in lags]
    return smallest([*tests, _calendar(within, seasons), between_units(within.T)])


def nearness(scores: Floats, far: int) -> float:
    """Whether rows differ less from the next one than from those up to ``far`` periods on.

    The units of a period count once, since they may share its level.
    """
    far = min(far, scores.shape[1] // 2)
    gains = (scores[:, far:] - scores[:, :-far]) ** 2 - np.diff(scores[:, : 1 - far or None]) ** 2
    gains = np.nansum(gains, axis=0)
    return float(ndtr(-gains.sum() / (gains.std() * len(gains) ** 0.5 + 1e-9)))


def on_the_past(effect: Floats, cause: Floats) -> float:
    """Whether a cause's earlier values say more about the effect than its present one."""
    effect, cause = _centred(effect), np.nan_to_num(_centred(cause))
    rows = ~np.isnan(effect[:, 1:])
    if rows.sum() < _FEWEST_PAIRS:
        return 1.0
    now, results, tests = cause[:, 1:][rows], effect[:, 1:][rows], []
    for rate in _MEMORIES:
        past = cause[:, :-1].copy()
        for lag in range(1, min(8, past.shape[1]) if rate else 0):
            past[:, lag:] += rate**lag * cause[:, : -1 - lag]
        past = _centred(np.where(rows, past, np.nan))[rows]
        new, left = (x - now * (now @ x) / (now @ now + 1e-12) for x in (past, results))
        products = new * left
        tests.append(2 * ndtr(-abs(products.sum()) / np.sqrt(products @ products + 1e-9)))
    return smallest(tests)


def across_lags(grids: Sequence[Floats]) -> float:
    """Whether any column, or its size, correlates with any other's earlier values."""
    if not grids:
        return 1.0
    scores = np.stack([*grids, *map(np.abs, grids)])
    scores = np.nan_to_num(scores - np.nanmean(scores, axis=(1, 2), keepdims=True))
    tests = []
    for lag in range(1, min(MAX_LAG + 1, scores.shape[2])):
        now = scores[: len(grids), :, lag:].reshape(len(grids), -1)
        past = scores[:, :, :-lag].reshape(len(scores), -1)
        tests.append(any_correlation(now, past))
    return smallest(tests)


def any_correlation(first: Floats, second: Floats) -> float:
    """Between any row of the first and any of the second, all of which are centred."""
    z = np.abs(first @ second.T) / np.sqrt(first**2 @ second.T**2 + 1e-9)
    return 2 * z.size * float(ndtr(-z.max()))


def _centred(scores: Floats) -> Floats:
    counts = (~np.isnan(scores)).sum(axis=1, keepdims=True)
    return np.asarray(scores - np.nansum(scores, axis=1, keepdims=True) / counts.clip(1))


def _autocorrelation(within: Floats, lag: int) -> float:
    products = within[:, lag:] * within[:, :-lag]
    if (pairs := ~np.isnan(products)).sum() < _FEWEST_PAIRS:
        return 1.0
    # Taking out a unit's mean makes its rows differ a little.
    counts = (~np.isnan(within)).sum(axis=1, keepdims=True)
    products += np.nansum(within**2, axis=1, keepdims=True) / (counts * (counts - 1)).clip(1)
    excess = products[pairs]
    spread = max(float(excess.std()), 0.5 * float(np.nanmean(within**2)))
    return float(ndtr(-excess.mean() * np.sqrt(len(excess)) / spread))


def _calendar(within: Floats, seasons: Sequence[float]) -> float:
    time = np.arange(count := within.shape[1])
    cycles = [2 * count, *(length / k for length in seasons if length < count for k in (1, 2))]
    waves = fourier_terms(time, cycles)
    counts = (~np.isnan(within)).sum(axis=0)
    design = np.column_stack([np.ones(count), waves]) * np.sqrt(counts)[:, None]
    target = np.nansum(within, axis=0) / np.sqrt(counts.clip(1))
    coefficients, _, rank, _ = np.linalg.lstsq(design, target, rcond=None)
    total, explained = np.nansum(within**2), ((design @ coefficients) ** 2).sum()
    return _f_test(total, total - explained, rank - 1, counts.sum() - len(within) - rank + 1)


def _f_test(total: float, left: float, used: float, free: float) -> float:
    if min(used, free) < 1 or total < 1e-9:
        return 1.0
    return float(fdtrc(used, free, max(total - left, 0) / used / (max(left, 1e-12) / free)))
