"""Autocorrelation, which makes the rows of a time series less evidence than they seem."""

import numpy as np

from pandas_causalda.base.types import Floats
from pandas_causalda.data.row_order import (
    STRONG_AUTOCORRELATION,
    autocorrelation,
)

_SHORTFALL = 20
"""Over the rows, this is about how far a fit lowers the autocorrelation that it leaves."""


def variance_inflation(cause: Floats, fitted: Floats, errors: Floats) -> Floats:
    """Bartlett's factor for regressions on a cause, one in each column, if memory fades evenly."""
    start, decay = np.maximum(_memory(cause), _memory(fitted)) * _memory(errors)
    decay = (decay * (1 + _SHORTFALL / len(errors))).clip(0, 0.999)
    return np.asarray(1 + 2 * start.clip(0) / (1 - decay))


def _memory(series: Floats) -> Floats:
    """The lag-1 autocorrelation, and the share of it that each further lag keeps."""
    near, far = autocorrelation(series, 1), autocorrelation(series, 5)
    slow = (far / near.clip(STRONG_AUTOCORRELATION)).clip(0, 1) ** (1 / 4)
    return np.stack([near, np.where(near > STRONG_AUTOCORRELATION, np.maximum(near, slow), near)])
