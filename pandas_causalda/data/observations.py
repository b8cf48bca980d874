"""Which rows of a frame are observations: neither synthetic, nor empty, nor of zero weight."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pandas_causalda.base.messages import warn
from pandas_causalda.base.types import Floats, Mask, Name
from pandas_causalda.data.origins import marked_synthetic
from pandas_causalda.data.weights import read_weights

_FEWEST_WHOLE_COLUMNS = 3
"""With fewer columns that are otherwise complete, an empty row may be missing values."""


def weighted_rows(
    frame: pd.DataFrame, names: Sequence[Name], weights: Name | None
) -> tuple[Mask, Floats | None]:
    """Which rows count as observations, and every row's sampling weight if there is a column."""
    observed = _observed_rows(frame, names)
    if weights is None:
        return observed, None
    sampling = read_weights(frame, weights, observed & ~blank_rows(frame))
    return sampling > 0, sampling


def _observed_rows(frame: pd.DataFrame, names: Sequence[Name]) -> Mask:
    if (synthetic := marked_synthetic(frame, names)) is None:
        return np.ones(len(frame), dtype=bool)
    if synthetic.all():
        raise ValueError(
            "Every row of this frame is marked as synthetic, and the verbs learn from observed "
            "rows. To treat them as observed, drop the mark: result.loc['synthetic']."
        )
    return ~synthetic


def blank_rows(frame: pd.DataFrame) -> Mask:
    """A spreadsheet's empty rows, if several columns have no missing values besides."""
    missing = frame.isna().to_numpy()
    blank = missing.all(axis=1)
    return np.asarray(blank & ((~missing[~blank].any(axis=0)).sum() >= _FEWEST_WHOLE_COLUMNS))


def without_totals(frame: pd.DataFrame, observed: Mask, totals: int) -> Mask:
    """The observed rows but the one at this place among them, with a warning."""
    row = np.flatnonzero(observed)[totals]
    warn(
        f"Row {frame.index.tolist()[row]!r} holds the totals of the other rows, so nothing is "
        "learned from it. Drop it before you add up any result."
    )
    return np.asarray(observed & (np.arange(len(frame)) != row))
