"""Whether the step between two frames stands out from how a score drifts within them.

The scores' means over blocks of periods are an interrupted time series. Its noise is white plus
AR(1), and the p-value is averaged over its memory and size, by their restricted likelihood.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, logsumexp, ndtr, softmax, stdtr

from pandas_causalda.base.types import Floats, Ints, Mask
from pandas_causalda.changes.regression import Regression
from pandas_causalda.data.encoding import group_sums, indicators, normal_scores, row_groups

_BLOCKS = 64
"""Only slow movements can pass for a step, and these few blocks show them."""
_MEMORIES = (0.7, 1.5, 3.0, 6.0, 15.0, 60.0)
"""In blocks. The last is as good as a random walk."""
_SIZES = np.array([0.1, 0.3, 1, 3, 10, 30, 300])
"""The variance of the persistent noise, over that of the white."""
_SHARED = (0.0, 0.9, 1.0)
"""The share of the persistent noise that two series over the same periods have in common."""
_FEWEST_BLOCKS, _FEW_BLOCKS = 4, 12
"""Few blocks cost a test most of its power, so they count only if they visibly differ."""
_LAGS = ((1, 1.0), (2, 0.7), (3, 0.5))
_HINTS = {True: 0.1, False: 0.02}
"""The p-value below which a trend or a memory is allowed for, by whether time plainly matters."""


class Timing(NamedTuple):
    """The arrays cover the rows."""

    in_other: Mask
    periods: Ints
    series: Ints
    waves: Floats
    """The harmonics of the seasons, as columns."""
    matters: bool


def drift_test(scores: Floats, fit: Regression, weights: Floats, timing: Timing) -> Floats:
    """A p-value for each column of residuals from ``fit``, or 0 where time raises no doubt."""
    in_other, periods, series, waves, matters = timing
    firsts, blocks, width = _blocks(in_other, periods)
    if len(firsts) < _FEWEST_BLOCKS:
        return np.zeros(scores.shape[1])
    totals = np.bincount(blocks, weights)
    sizes = totals**2 / np.bincount(blocks, weights**2)

    def means(table: Floats) -> Floats:
        return np.asarray(group_sums(table * weights[:, None], blocks) / totals[:, None])

    side, time = in_other[firsts], means(periods[:, None] / width)[:, 0]
    # The regression turns a smooth drift into a step where a parent has one. This is how.
    imprint = means(fit.residuals(indicators(blocks, len(firsts))))
    kernels = imprint @ _kernels(time, side) @ imprint.T
    runs = row_groups([in_other * 1, series], len(scores))[1]
    within = scores - pd.DataFrame(scores).groupby(runs).transform("mean").to_numpy()
    hint = _HINTS[matters]
    noise = _Noise(kernels, sizes / sizes.mean(), _memory(within[:, 0], runs, periods) < hint / 2)
    values = means(scores)
    known = np.column_stack([np.ones(len(scores)), waves[:, : len(firsts) // 4]])
    design = np.column_stack([imprint @ side, imprint @ (time / time.std()), means(known)])
    (level,) = noise.p_values(values, np.delete(design, 1, axis=1), 1)
    step, trend = noise.p_values(values, design, 2)
    p_values = np.where(trend < hint, np.maximum(level, step), level)
    if len(firsts) >= _FEW_BLOCKS:
        return np.asarray(p_values)
    variances = (within**2).sum(axis=0) / max(len(runs) - runs.max() - 1, 1) + 1e-300
    differ = chdtrc(len(firsts) - 2, sizes @ means(within) ** 2 / variances) < hint
    return np.asarray(np.where(differ, p_values, 0))


def _kernels(time: Floats, side: Mask) -> Floats:
    """The candidates for the correlations between blocks."""
    kernels = np.exp(-np.abs(time[:, None] - time) / np.array(_MEMORIES)[:, None, None])
    if time[side].min() > time[~side].max() or time[~side].min() > time[side].max():
        return np.asarray(kernels)
    return np.concatenate([kernels * np.where(side[:, None] == side, 1, s) for s in _SHARED])


def _memory(residuals: Floats, runs: Ints, periods: Ints) -> float:
    """The p-value of each row resembling the few before it, which blocks are too coarse to show."""
    order = np.lexsort((periods, runs))
    values, runs = normal_scores(residuals)[order], runs[order]
    values = values - (np.bincount(runs, values) / np.bincount(runs))[runs]
    products = np.concatenate(
        [rate * (values[lag:] * values[:-lag])[runs[lag:] == runs[:-lag]] for lag, rate in _LAGS]
    )
    return float(ndtr(-products.sum() / np.sqrt(products @ products + 1e-12)))


def _blocks(in_other: Mask, periods: Ints) -> tuple[Ints, Ints, int]:
    """Each block's first row, each row's block, and how many periods a block has."""
    first, second = periods[~in_other], periods[in_other]
    width = -(-int(np.ptp(first) + np.ptp(second) + 2) // _BLOCKS)
    steps = (periods - second.min()) // width
    return *row_groups([in_other * 1, steps], len(periods)), width


class _Noise:
    """Each memory has a rotation in which the covariance is diagonal for every size."""

    def __init__(self, kernels: Floats, precisions: Floats, persists: bool) -> None:
        root, self._persists = np.sqrt(precisions), persists
        spectra, axes = np.linalg.eigh(kernels * np.outer(root, root))
        self._rotations = axes.transpose(0, 2, 1) * root
        self._variances = 1 + np.append(0, _SIZES)[:, None, None] * spectra.clip(0)

    def p_values(self, values: Floats, design: Floats, count: int) -> Floats:
        """Of the first ``count`` coefficients, for each column of ``values``."""
        free = len(design) - design.shape[1]
        scale = self._variances[..., None] ** -0.5  # (size, memory, block, 1)
        terms, targets = (self._rotations @ table * scale for table in (design, values))
        gram = terms.swapaxes(2, 3) @ terms + 1e-9 * np.eye(design.shape[1])
        inverse = np.linalg.inv(gram)
        effects = inverse @ terms.swapaxes(2, 3) @ targets
        left = (
            ((targets - terms @ effects) ** 2).sum(axis=2)
            + 1e-12 * (values**2).sum(axis=0)
            + 1e-300
        )
        logs = np.log(self._variances).sum(axis=2) + np.linalg.slogdet(gram)[1]
        likelihoods = -(logs[..., None] + free * np.log(left)) / 2
        errors = np.einsum("smkk->smk", inverse)[..., :count, None] * left[:, :, None] / free
        p_values = 2 * stdtr(free, -np.abs(effects[:, :, :count]) / np.sqrt(errors))
        white, persistent = likelihoods[0, 0], likelihoods[1:]
        averaged = (softmax(persistent, axis=(0, 1))[:, :, None] * p_values[1:]).sum(axis=(0, 1))
        evidence = logsumexp(persistent, axis=(0, 1)) - np.log(persistent[..., 0].size) - white
        return np.asarray(np.where(self._persists | (evidence > 0), averaged, p_values[0, 0]))
