"""The `Interactions` while they are learned: a group of the mixed model that follows the curves."""

import numpy as np

from pandas_causalda.base.types import Floats, Mask
from pandas_causalda.temporal.groups import Group
from pandas_causalda.temporal.interactions import CHANNEL, OTHER, Interactions, products
from pandas_causalda.temporal.mixed import MixedModel
from pandas_causalda.temporal.pools import Pool
from pandas_causalda.temporal.priors import Prior
from pandas_causalda.temporal.units import unit_means, within_units

_MULTIPLIES = np.array([0.25, 0.25, 0.7])
"""Prior deviations of the products' coefficients: 0 where effects add, 1 where they multiply."""


class ProductTerms:
    """For an outcome with this ``mean``, once it is divided by each unit's ``scale``."""

    def __init__(self, priors: list[Prior], rows: Mask, mean: float, scale: Floats) -> None:
        self._rows, self._mean, self._base = rows, mean, scale * mean
        self._roles = np.array([CHANNEL if prior.is_channel else OTHER for prior in priors])
        self._directed = [j for j, prior in enumerate(priors) if prior.sign]
        self.group = Group(np.empty((*rows.shape, 0)), 1.0)

    def update(self, mixed: MixedModel, amplitudes: Floats, pools: list[Pool]) -> None:
        """They add nothing to a channel's total, so its curve is the one in its average season."""
        rows = self._rows
        features = np.array([pool.feature()[..., 0] for pool in pools])
        parts = within_units(features, rows) * amplitudes[:, None, None] / self._mean
        self._in_time = within_units(mixed.fitted(mixed.calendar.shared), rows) / self._mean
        factors = np.array([self._in_time, parts[self._roles == OTHER].sum(axis=0)])
        heights = np.array([pool.height() for pool in pools])[:, None, None]
        weights = np.abs(features + heights) * rows + 1e-12
        self._centres = np.tensordot(factors, weights, ((1, 2), (1, 2))) / weights.sum(axis=(1, 2))
        self._guesses = _MULTIPLIES / np.sqrt(mixed.variance)
        columns = products(parts, self._in_time, self._roles, self._centres)
        self.group.columns = np.moveaxis(columns, 0, 2) * self._guesses * self._mean

    def coefficients(self, mixed: MixedModel) -> tuple[Floats, Floats]:
        """Those (product, target) of a regression, and their covariance in noise variances."""
        at, guesses = mixed.places[self.group], self._guesses[:, None]
        return mixed.coefficients[at] * guesses, mixed.covariance()[at, at] * guesses * guesses.T

    def finish(
        self, terms: list[Floats], means: Floats, draws: Floats
    ) -> tuple[Interactions, Floats]:
        """The interactions of the parents' point terms, and their part of the outcome."""
        base, usual = self._base, unit_means(np.array(terms), self._rows).T
        calendar = self._in_time * base[:, None]
        found = Interactions(self._roles, self._centres, usual, base, means, draws)
        found = found.keeping_directions(terms, calendar, self._directed)
        return found, found(terms, calendar, np.arange(len(base)))
