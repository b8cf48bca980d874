"""Confounding by two numbers together, such as latitude and longitude, that the model misses.

Its curves and their products are too stiff for a map. Radial basis functions are not, and what they
make of the outcome and of each treatment joins the confounders.
"""

from itertools import combinations

import numpy as np
from scipy.special import chdtrc

from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.data.encoding import mid_ranks, standardised
from pandas_causalda.data.parents import Parents
from pandas_causalda.data.resampling import subsample
from pandas_causalda.data.rows import blocks

_ALPHA = 0.02
"""A false alarm costs only time, while a pattern too faint to prove still biases."""
_FEWEST_ROWS, _TESTED_ROWS, _FITTED_ROWS = 200, 5000, 10_000
_MOST_NUMBERS = 30  # their pairs grow with the square
_ROWS_PER_CELL, _MOST_BINS = 12, 14
_CENTRES = 200
_WIDTHS = (0.12, 0.25, 0.5, 1.0)  # in standard deviations
_PENALTIES = (0.01, 0.1, 1.0, 10.0)


def missed_pair(confounders: Parents, residuals: Floats, rows: Ints) -> tuple[int, int] | None:
    """The positions of the two numbers on whose grid these rows' residuals clearly vary."""
    if len(rows) < _FEWEST_ROWS:
        return None
    rows = rows[subsample(len(rows), _TESTED_ROWS)]
    count = min(round(np.sqrt(len(rows) / _ROWS_PER_CELL)), _MOST_BINS)
    numbers = [
        index
        for index, (column, values) in enumerate(confounders)
        if not (column.n_levels or column.support.few_valued or np.isnan(values).any())
    ][:_MOST_NUMBERS]
    if len(numbers) < 2:
        return None
    bins = {i: (mid_ranks(confounders.values[i][rows]) * count).astype(np.intp) for i in numbers}
    errors, p_values = standardised(residuals[rows]), {}
    for first, second in combinations(numbers, 2):
        cells = bins[first] * count + bins[second]
        # Noise may differ between cells, but rare events leave most of them looking too calm.
        variances = ((sizes := np.bincount(cells)) + np.bincount(cells, errors**2)) / 2
        statistic = np.bincount(cells, errors) ** 2 @ (1 / variances.clip(0.5))
        p_values[first, second] = chdtrc(np.count_nonzero(sizes), statistic), -statistic
    best = min(p_values, key=p_values.__getitem__)
    return best if p_values[best][0] * len(p_values) < _ALPHA else None


def surface(first: Floats, second: Floats, target: Floats, *, held_out: bool) -> Floats:
    """The target, which may hold NaN, as a smooth function of two numbers.

    An outcome must not see its own value. A treatment should, so that nothing smooth is left in it.
    """
    points = np.column_stack([standardised(first), standardised(second)])
    rows = np.lexsort(points.T)
    rows = _spaced(rows[~np.isnan(target[rows])], _FITTED_ROWS)
    centres, seen = points[_spaced(rows, _CENTRES)], standardised(target[rows])
    fits = []
    for width in _WIDTHS:
        features = _bumps(points[rows], centres, width)
        features -= (means := features.mean(axis=0))
        sizes, axes = np.linalg.eigh(features.T @ features)
        features = features @ axes
        for penalty in _PENALTIES:
            weights = seen @ features / (sizes + penalty)
            leverages = features**2 @ (1 / (sizes + penalty)) + 1 / len(rows)
            errors = (seen - features @ weights) / (1 - leverages)
            fits.append((errors, width, means, axes @ weights))
    errors, width, means, weights = min(fits, key=lambda fit: float(fit[0] @ fit[0]))
    parts = (_bumps(points[some], centres, width) for some in blocks(len(points), _FITTED_ROWS))
    found = np.concatenate([(part - means) @ weights for part in parts])
    if held_out:
        found[rows] = seen - errors
    return found


def _spaced(rows: Ints, most: int) -> Ints:
    return rows[:: -(-len(rows) // most)]


def _bumps(points: Floats, centres: Floats, width: float) -> Floats:
    from scipy.spatial.distance import cdist

    squares = cdist(points / width, centres / width, "sqeuclidean")
    return np.asarray(np.exp(-squares.clip(max=99) / 2))
