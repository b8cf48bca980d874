"""What a parent probably was where it is missing, since that too carries over into later rows."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from pandas_causalda.base.types import Floats, Mask
from pandas_causalda.data.panels.periods import fourier_terms
from pandas_causalda.temporal.units import never_turns_back, unit_means, within_units

_RATES = 0.1, 0.6, 0.9
"""How slowly the weights of neighbouring periods decay, from the next ones to a season's worth."""
_PRIOR_WEIGHT = 0.1  # of the unit's mean, among neighbours that weigh 1 each
_HARMONICS = 1, 2, 3
_VALUES_PER_TERM = 4


def filled(values: Floats, seasons: Sequence[float]) -> Floats:
    """A series (unit, period) with expected values in its gaps, but not beyond its ends.

    They come from a regression on nearby periods, the season and the other units (regression
    calibration). The unit's mean would put swings into the carry-over that the outcome never saw.
    """
    seen = ~np.isnan(values)
    count = seen.cumsum(axis=1)
    gaps = ~seen & (count > 0) & (count < count[:, -1:])
    if not gaps.any():
        return values
    if never_turns_back(values):
        return np.where(gaps, pd.DataFrame(values).ffill(axis=1), values)
    within = within_units(values, seen)
    spread = np.sqrt(unit_means(within**2, seen))[:, None] + 1e-300
    calendar = _calendar(within / spread, seen, seasons)
    scores = within_units(within / spread - calendar, seen)
    # A cell is left out of its unit's mean, as a gap is, lest the others betray it.
    mean = -scores / (count[:, -1:] - 1).clip(1)
    design = np.stack([*_neighbours(scores, seen, mean)], axis=2)
    fitted = design @ np.linalg.lstsq(design[seen], (scores - mean)[seen], rcond=1e-6)[0]
    expected = spread * (calendar + fitted)
    expected += unit_means(values - spread * calendar, seen)[:, None]
    ends = (extreme.reduce(values, axis=1, keepdims=True) for extreme in (np.fmin, np.fmax))
    return np.where(gaps, expected.clip(*ends), values)


def _calendar(scores: Floats, seen: Mask, seasons: Sequence[float]) -> Floats:
    """The trend and the seasons that all units share, in as many terms as the values allow."""
    periods, roots = np.arange(seen.shape[1]), np.sqrt(seen.sum(axis=0))
    lengths = [
        length / k for k in _HARMONICS for length in seasons if 2 * k <= length <= len(roots)
    ]
    terms = np.column_stack([periods**0, periods / len(periods), fourier_terms(periods, lengths)])
    terms = terms[:, : seen.sum() // _VALUES_PER_TERM]
    totals = scores.sum(axis=0) / roots.clip(1)
    return np.asarray(terms @ np.linalg.lstsq(terms * roots[:, None], totals, rcond=1e-3)[0])


def _neighbours(scores: Floats, seen: Mask, mean: Floats) -> Iterator[Floats]:
    """Averages of the unit's other periods, from the ``mean``, and of the period's other units."""
    from scipy.signal import fftconvolve

    lags = np.abs(np.arange(1 - scores.shape[1], scores.shape[1]))[None]
    for rate in _RATES:
        kernel = rate ** (lags - 1.0) * (lags > 0)
        total, weight = (fftconvolve(grid, kernel, "same", axes=1) for grid in (scores, seen * 1.0))
        yield (total - weight * mean) / (weight + _PRIOR_WEIGHT)
    yield (scores.sum(axis=0) - scores) / (seen.sum(axis=0) - seen + 1)
