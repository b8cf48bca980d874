"""The classifier two-sample test: how easily synthetic rows are told from real ones."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import auc, roc_curve
from sklearn.neighbors import kneighbors_graph

from pandas_causalda.base.progress import pulse
from pandas_causalda.base.types import Floats, Ints, Mask
from pandas_causalda.data.encoding import by_frequency, mid_ranks, row_groups
from pandas_causalda.data.resampling import folds, relative_weights, subsample
from pandas_causalda.fidelity.checks import Check
from pandas_causalda.fidelity.pair import Pair
from pandas_causalda.fidelity.places import FOLDS, standard_error

MOST_ROWS = 2000
_MOST_LEVELS = 8
_MOST_TRIED = 20
_MOST_TWINS = 12
_NEGLIGIBLE = 0.55
_STANDARD_ERRORS = 3.5
"""Wider than a 1% test would be, since folds that train each other are not independent."""


def check_detection(pair: Pair, rng: np.random.Generator) -> Check:
    """The cross-validated area under the ROC curve, on sides of equal size."""
    by_name = sorted(range(len(pair.columns)), key=lambda index: repr(pair.columns[index].name))
    columns, size = (
        tuple(pair.columns[i] for i in by_name),
        min(pair.n_real, pair.n_synthetic, MOST_ROWS),
    )
    shuffled = rng.permutation(subsample(pair.n_real, 2 * size, rng))
    real, pair = (
        replace(part, columns=columns, values=part.values[by_name])
        for part in (pair.take(shuffled), pair.take(pair.some(size, size, rng)))
    )
    real = replace(real, n_real=real.n_real // 2)
    scores = _scores(pair, rng)
    curves = {"synthetic": _roc(pair, scores), "real": _roc(real, _scores(real, rng))}
    area, real_area = (float(auc(*curve)) for curve in curves.values())
    limit = min(max(0.5 + _STANDARD_ERRORS * _error(pair, scores), _NEGLIGIBLE), 1.0)
    ease = "easily" if area > 0.85 else "often" if area > 0.65 else "sometimes"
    finding = (
        "A classifier cannot clearly tell the rows apart."
        if (passed := area <= limit)
        else f"A classifier {ease} tells the rows apart: its AUC is {area:.2f}, and 0.5 is ideal."
    )
    details = {"synthetic": area, "real": real_area, "limit": limit, "passed": passed, "rows": size}
    grid = np.linspace(0, 1, 201)
    lines = pd.DataFrame({side: np.interp(grid, *curve) for side, curve in curves.items()}, grid)
    return Check(area, real_area, passed, finding, pd.DataFrame([details], ["AUC"]), lines)


def _sides(pair: Pair) -> tuple[Mask, Floats]:
    """Which rows are synthetic, and weights that average 1 on each side."""
    weights = np.hstack([side / side.mean() for side in np.split(pair.weights, [pair.n_real])])
    return np.arange(len(weights)) >= pair.n_real, weights


def _roc(pair: Pair, scores: Floats) -> tuple[Floats, Floats]:
    (synthetic, weights), tested = _sides(pair), ~np.isnan(scores)
    curve = roc_curve(synthetic[tested], scores[tested], sample_weight=weights[tested])
    return curve[0], curve[1]


def _error(pair: Pair, scores: Floats) -> float:
    """Mann-Whitney's, with the real side's effective size; or the clustered one if it is larger."""
    rows = np.flatnonzero(~np.isnan(scores))
    pair, scores = pair.take(rows), scores[rows]
    n, m = pair.n_real, pair.n_synthetic
    error = float(np.sqrt((1 / m + 1 / relative_weights(n, pair.weights[:n]).sum()) / 12))
    if not (places := pair.places):
        return error
    real, synthetic = ((side - side.mean()) / len(side) for side in np.split(scores, [n]))
    clustered = (
        standard_error(np.append(-real, synthetic), blocks)
        * float(places.inflation(blocks, places.persistence.max()))
        for blocks in places.blocks
    )
    return max(error, *clustered)


def _scores(pair: Pair, rng: np.random.Generator) -> Floats:
    """How synthetic each row looks to a classifier that never saw it. NaN if no fold tests it."""
    features, (synthetic, weights) = _features(pair), _sides(pair)
    scores, tried = np.zeros(len(features)), min((features.shape[1] + 1) // 2, _MOST_TRIED)
    if pair.places:
        splits = pair.places.folds(rng)
    else:
        splits = folds(len(features), FOLDS, rng, groups=_neighbour_groups(pair))
    tested = np.zeros(len(features), dtype=bool)
    for train, test in splits:
        tested[test] = True
        if len(np.unique(synthetic[train])) == 2:
            forest = ExtraTreesClassifier(
                30, min_samples_leaf=3, max_features=tried, random_state=int(rng.integers(2**31))
            ).fit(features[train], synthetic[train], weights[train])
            # Ranks, since each fold has its own mix of the two sides.
            scores[test] = mid_ranks(forest.predict_proba(features[test])[:, 1]) - 0.5
        pulse()
    if len(np.unique(synthetic[tested])) < 2:
        return np.zeros(len(scores))
    return np.where(tested, scores, np.nan)


def _features(pair: Pair) -> Floats:
    features: list[Floats | Ints | Mask] = []
    for column, values in pair:
        if column.n_levels:
            codes = by_frequency(values)
            levels = range(1, min(codes.max(), _MOST_LEVELS))
            features += [codes, *(codes == code for code in levels)]
        else:
            features.append(np.where(np.isnan(values), 1.5, mid_ranks(values)))
    return np.column_stack(features)


def _neighbour_groups(pair: Pair) -> Ints:
    """Nearest neighbours share a fold, whichever side they are on.

    Otherwise a copy would teach the classifier the wrong answer for its original, and so hide the
    faults of other rows. Large heaps of equal rows are split, since their size is what can differ.
    """
    size = pair.values.shape[1]
    firsts, twins = row_groups(pair.values, size)
    groups = twins
    if len(firsts) > 1:
        neighbours = kneighbors_graph(pair.points()[firsts], 1)
        mutual = connected_components(neighbours.multiply(neighbours.T), directed=False)[1]
        groups = np.where(np.bincount(twins)[twins] > 1, twins, size + mutual[twins])
    return np.where(np.bincount(groups)[groups] > _MOST_TWINS, 2 * size + np.arange(size), groups)
