"""Regressions of several outcomes on a matrix, with little overhead: `evaluate` fits hundreds."""

from collections.abc import Callable

import numpy as np
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from pandas_causalda.base.types import Floats
from pandas_causalda.data.resampling import subsample

_LANDMARKS = 300
"""The rank of the kernel's Nyström approximation."""
_LENGTH_SCALE = 2.0
"""In standard deviations. The fit changes little between 0.7 and 3."""
_PENALTIES = np.logspace(-5, 3, 17)
_JUDGED_ROWS = 2000  # enough to choose among them
_BLOCK_ROWS = 256  # their similarities stay in the processor's cache

Regressor = Callable[[Floats], Floats]


class Forest:
    """Extremely randomised trees. On a small table, scikit-learn's forest spends 4/5 on checks."""

    def __init__(
        self,
        matrix: Floats,
        outcomes: Floats,
        weights: Floats,
        *,
        size: int,
        leaf: int,
        tried: int,
        seed: int,
    ) -> None:
        inputs, rng = np.asfortranarray(_single(matrix)), np.random.RandomState(seed)
        with config_context(skip_parameter_validation=True):
            self._trees = [
                ExtraTreeRegressor(min_samples_leaf=leaf, max_features=tried, random_state=rng)
                for _ in range(size)
            ]
            for tree in self._trees:
                tree.fit(inputs, outcomes, weights if np.ptp(weights) else None, check_input=False)

    def __call__(self, matrix: Floats) -> Floats:
        inputs = _single(matrix)
        total = sum(tree.predict(inputs, check_input=False) for tree in self._trees)
        return np.reshape(total / len(self._trees), (len(inputs), self._trees[0].n_outputs_))

    def importances(self) -> Floats:
        """Each feature's share of the fall in impurity."""
        totals = np.sum([tree.feature_importances_ for tree in self._trees], axis=0)
        return np.asarray(totals / (totals.sum() or 1))


def ridge(
    features: Floats, outcomes: Floats, weights: Floats, basis: Floats | None = None
) -> Regressor:
    """On ``features @ basis``, with the penalty that has the least leave-one-out error."""
    shares, root = weights / weights.sum(), np.sqrt(weights)[:, None]
    centre, mean = shares @ features, shares @ outcomes
    scaled, targets = (features - centre) * root, (outcomes - mean) * root
    basis = np.eye(len(centre)) if basis is None else basis
    sizes, axes = np.linalg.eigh(basis.T @ (scaled.T @ scaled) @ basis)
    axes = basis @ axes
    gains = 1 / (sizes.clip(0) + _PENALTIES[:, None])
    options = gains[:, :, None] * (axes.T @ (scaled.T @ targets))
    judged = subsample(len(scaled), _JUDGED_ROWS)
    scores = scaled[judged] @ axes
    kept = (1 - shares[judged] - gains @ (scores**2).T).clip(1e-9)
    errors = ((targets[judged] - scores @ options) / kept[:, :, None]) ** 2
    slopes = axes @ options[errors.sum(axis=(1, 2)).argmin()]
    intercepts = mean - centre @ slopes
    return lambda rows: np.asarray(rows @ slopes + intercepts)


def kernel_ridge(matrix: Floats, outcomes: Floats, weights: Floats) -> Regressor:
    """With a Matérn 3/2 kernel."""
    centre = matrix.mean(axis=0)
    landmarks = (matrix[subsample(len(matrix), _LANDMARKS)] - centre) / _LENGTH_SCALE
    lengths = (landmarks**2).sum(axis=1)

    def similarities(rows: Floats) -> Floats:
        points = (rows - centre) / _LENGTH_SCALE
        distances = points @ (-2 * landmarks.T)
        distances += lengths
        distances += (points**2).sum(axis=1, keepdims=True)
        np.sqrt(np.abs(distances, out=distances), out=distances)
        return np.asarray((1 + distances) * np.exp(-distances))

    def by_block(function: Regressor, rows: Floats) -> Floats:
        return np.vstack(
            [function(part) for part in np.array_split(rows, len(rows) // _BLOCK_ROWS + 1)]
        )

    sizes, axes = np.linalg.eigh(similarities(landmarks * _LENGTH_SCALE + centre))
    kept = sizes > 1e-9 * sizes[-1]
    whitening = axes[:, kept] / np.sqrt(sizes[kept])
    line = ridge(by_block(similarities, matrix), outcomes, weights, whitening)
    return lambda rows: by_block(lambda part: line(similarities(part)), rows)


def _single(matrix: Floats) -> Floats:
    return matrix.astype(np.float32)
