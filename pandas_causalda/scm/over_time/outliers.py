"""The few rows that would outweigh all others in least squares: a typo, or an unfinished week."""

import numpy as np

from pandas_causalda.base.messages import listing
from pandas_causalda.base.types import Floats, Mask
from pandas_causalda.mechanisms.over_time.additive import Location, term_values
from pandas_causalda.scm.over_time.family import Family
from pandas_causalda.temporal.units import within_units

OUTLIERS = "Nothing is learned from the outlying"
_FAR, _GAP = 9.0, 2.0
"""In median absolute residuals (six standard deviations), and in the next residual, which a
merely long tail seldom leaves so far behind."""
_MOST_SHARE, _MOST_ROWS = 0.02, 3
_WEIGHTY = 0.25  # of the sum of squares
_TELLING = 0.1  # of a parent's variation: such a row may show that parent's effect
_UPPER_QUARTILE = 1.7  # of normal distances, over their median
_NEIGHBOURS = 5
_OWN_SPREAD = 20  # periods; with fewer, all units share one


def gross_outliers(family: Family, location: Location) -> Mask:
    """The rows whose residuals stand far apart from the rest, and dominate the fit."""
    layout = family.layout
    residuals = layout.grid(family.values - location.read(family.histories, layout))
    rows = np.isfinite(residuals)
    distances = _distances(residuals / location.model.size[:, None], rows)
    allowances = np.ones(rows.shape)
    for source in location.sources:
        values = within_units(term_values(family.inputs, layout, source), rows)
        distances[values**2 > _TELLING * (values**2).sum()] = 0
        for side in (rows & (values > 0), rows & (values < 0)):  # an effect may itself be erratic
            if side.sum() > _MOST_ROWS:
                spread = np.quantile(distances[side], 0.75) / _UPPER_QUARTILE
                allowances[side] = allowances[side].clip(spread)
    distances /= allowances
    ordered = -np.sort(-distances[rows])
    top = ordered[: max(_MOST_ROWS, int(_MOST_SHARE * len(ordered))) + 1]
    apart = np.flatnonzero((top[:-1] > _FAR) & (top[:-1] > _GAP * top[1:]))
    found = distances >= (top[apart[-1]] if len(apart) else np.inf)
    weighty = distances[found] @ distances[found] > _WEIGHTY * ordered @ ordered
    return np.asarray(found & weighty).ravel()


def _distances(residuals: Floats, rows: Mask) -> Floats:
    """From each unit's median, in median absolute residuals. Zero where there is no noise."""
    from scipy.ndimage import median_filter

    distances, some = np.zeros(rows.shape), rows.any(axis=1)
    centred = residuals[some] - np.nanmedian(residuals[some], axis=1, keepdims=True)
    own, common = np.nanmedian(np.abs(centred), axis=1), np.nanmedian(np.abs(centred))
    spreads = np.where(rows[some].sum(axis=1) < _OWN_SPREAD, common, np.maximum(own, common))
    centred = np.nan_to_num(centred / np.where(spreads > 0, spreads, np.inf)[:, None])
    # An outlier drags the trend along, which leaves its neighbours far from the fit too.
    nearby = median_filter(centred, size=(1, _NEIGHBOURS), mode="mirror")
    distances[some] = np.minimum(np.abs(centred), np.abs(centred - nearby))
    return distances


def outlier_notes(family: Family) -> list[str]:
    if family.outliers is None:
        return []
    layout = family.layout
    labels = family.grid.panel.labels(*np.nonzero(layout.grid(family.outliers)))
    places = [
        ", ".join(row) for row in zip(*(own.astype(str) for own in labels.values()), strict=True)
    ]
    return [
        f"{OUTLIERS} {family.node.name!r} at {listing(places)}. "
        "If that is real, add its cause to the graph."
    ]
