"""Partial correlations among many columns."""

import numpy as np

from pandas_causalda.base.types import Floats


def partial_correlations(scores: Floats) -> Floats:
    """The size of each pair's correlation given all others. A row is a standardised column."""
    precision = np.linalg.inv(scores @ scores.T / scores.shape[1] + 1e-8 * np.eye(len(scores)))
    sizes = np.sqrt(np.abs(precision.diagonal()))
    return np.asarray(np.abs(precision) / np.outer(sizes, sizes))
