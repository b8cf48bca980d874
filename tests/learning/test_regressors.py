import numpy as np
import pytest
from sklearn.linear_model import RidgeCV

from pandas_causalda.learning.regressors import _PENALTIES, Forest, kernel_ridge, ridge


def forest(matrix, outcomes, weights):
    return Forest(matrix, outcomes, weights, size=20, leaf=2, tried=matrix.shape[1], seed=0)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("rows", "width", "noise"), [(200, 5, 0.5), (40, 20, 5), (15, 30, 2)])
def test_ridge_is_scikit_learns(rng, rows, width, noise, weighted):
    X, new = rng.normal(3, 1, (2, rows, width))
    y = X @ rng.normal(size=(width, 2)) + noise * rng.normal(size=(rows, 2))
    weights = rng.uniform(0.2, 3, rows) if weighted else np.ones(rows)
    expected = RidgeCV(_PENALTIES).fit(X, y, weights).predict(new)
    np.testing.assert_allclose(ridge(X, y, weights)(new), expected, atol=1e-4)


@pytest.mark.parametrize("fit", [kernel_ridge, forest])
def test_a_curve_is_learned_from_the_rows_that_weigh(rng, fit):
    X, new = rng.uniform(-2, 2, (2, 600, 1))
    counts = np.arange(600) % 3 > 0
    y = np.sin(2 * X) + 0.1 * rng.normal(size=(600, 1)) + 5 * ~counts[:, None]
    assert np.abs(fit(X, y, counts * 1.0)(new) - np.sin(2 * new)).mean() < 0.08


@pytest.mark.parametrize("fit", [ridge, kernel_ridge, forest])
def test_one_row_is_learned_and_no_rows_are_predicted(fit):
    predict = fit(np.array([[1.0, 2.0]]), np.array([[3.0, 4.0, 5.0]]), np.ones(1))
    np.testing.assert_allclose(predict(np.zeros((2, 2))), [[3, 4, 5]] * 2)
    assert predict(np.zeros((0, 2))).shape == (0, 3)


def test_importances_name_the_feature_that_matters(rng):
    X = rng.normal(size=(200, 3))
    assert forest(X, X[:, 1:2], np.ones(200)).importances() == pytest.approx([0, 1, 0], abs=0.05)
