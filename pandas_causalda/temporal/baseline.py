"""All of the outcome but its parents' curves: levels, calendar, units' slopes and noise."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pandas_causalda.base.types import Floats, Mask
from pandas_causalda.temporal.calendar_terms import Calendar
from pandas_causalda.temporal.dynamics import Dynamics, fit_dynamics
from pandas_causalda.temporal.groups import FLAT, Group
from pandas_causalda.temporal.interactions import CHANNEL, OTHER, PRODUCTS, Interactions, products
from pandas_causalda.temporal.mixed import MixedModel
from pandas_causalda.temporal.model import PanelModel, Season
from pandas_causalda.temporal.noise import ARNoise
from pandas_causalda.temporal.pools import Pool
from pandas_causalda.temporal.priors import Parent, Prior
from pandas_causalda.temporal.sizes import initial_sizes, is_amount, unit_sizes
from pandas_causalda.temporal.units import unit_means, within_units

_UNIT_SPREAD, _UNIT_WEIGHT = 0.2, 3
"""A guess at how far an effect differs between units, as a share of it, and its weight in units."""
_VAGUE = 1e4
"""The amplitudes' prior variance while the others are tuned: enough to tell copies apart."""
_MULTIPLIES = np.array([0.25, 0.25, 0.7])
"""Prior deviations of the products' coefficients: 0 where effects add, 1 where they multiply."""
_SHORT = 20
"""With fewer periods the AR coefficient is the panel VAR's, which fits it jointly with the lags."""
_LONG = 500
"""In a series of more periods, the calendar takes too little from the residuals to bias them."""
_STILL = 0.03
"""After a shorter move, the AR coefficient is not worth its two further regressions."""
_PERSISTENCE_ERROR = 0.3
"""The prior deviation of the error in the AR coefficient."""


class Baseline:
    """The standardised outcome, and the variances of its mixed model as they are being learned.

    Besides the calendar, the model has these groups:

    - levels: free, or in a dynamic panel random around what the predictors say;
    - slopes: how far each unit's amplitude departs from a parent's common one;
    - start: the carry-over of the unknown periods before the first;
    - products: the calendar and the parents multiplying each other;
    - errors: what is uncertain about feedback or persistence, which widens the intervals.
    """

    def __init__(
        self,
        outcome: Floats,
        parents: list[Parent],
        rows: Mask,
        weights: Floats,
        seasons: Sequence[float],
        additive: bool,
    ) -> None:
        self.outcome, self.rows = outcome, rows
        self._is_dynamic = any(parent.own_lag or parent.feedback for parent in parents)
        size = unit_sizes(outcome, [parent.values for parent in parents], rows)
        self.size = initial_sizes(outcome, size) if self._is_dynamic else size
        values = outcome / self.size[:, None]
        deviation = float(within_units(values, rows)[rows].std()) or 1.0
        self.scale, self._mean = self.size * deviation, values[rows].mean() / deviation
        static = bool(parents) and not self._is_dynamic
        self._may_multiply = static and not additive and is_amount(values[rows])
        values = values / deviation - self._mean
        self._target = np.where(rows, values, 0)[..., None]
        self.priors = [Prior(parent, self.size, rows) for parent in parents]
        self._calendar = Calendar(len(rows), rows.shape[1], seasons)
        self._noise = ARNoise(rows, weights)
        zeros, nothing = np.zeros_like(self._target), self._target[..., :0]
        self._levels = Group(np.ones((rows.shape[1], 1)), FLAT, learned=False)
        self._predictors = Group(nothing, FLAT, learned=False)
        self._slopes = [
            Group(zeros, 1e-3, guess_weight=_UNIT_WEIGHT)
            if len(rows) > 1 and not parent.own_lag
            else Group(zeros, 1e-12, learned=False)
            for parent in parents
        ]
        self._start = Group(zeros, 1.0, learned=False)
        self._products = Group(nothing, 1.0)
        self._errors = Group(nothing, 1.0, learned=False)
        self._tunings, self._moved = 0, np.inf
        self._dynamics = self._random_levels(values, parents, weights) if self._is_dynamic else None

    def _random_levels(
        self, values: Floats, parents: list[Parent], weights: Floats
    ) -> Dynamics | None:
        pairs = list(zip(parents, self.priors, strict=True))
        scaled = [replace(parent, values=prior.values) for parent, prior in pairs]
        if dynamics := fit_dynamics(values, scaled, self.rows, weights):
            self._noise = ARNoise(self.rows, weights * dynamics.rows)
            self._noise.set_persistence(dynamics.persistence)
            self._predictors.columns = dynamics.predictors[:, None] * self._levels.columns
            self._levels = Group(self._levels.columns, dynamics.level_variance)
            for parent, prior in pairs:
                if parent.feedback:
                    prior.forget_later_values()
        return dynamics

    def regress(self, pools: list[Pool]) -> MixedModel:
        """Regress the pools' bases and the outcome. The first columns of a unit are slopes."""
        return self._mixed(self._errors, [*(pool.basis for pool in pools), self._target])

    def _mixed(self, extra: Group, targets: list[Floats]) -> MixedModel:
        shared = [self._predictors, self._products, extra]
        per_unit = [*self._slopes, self._start, self._levels]
        return MixedModel(self._noise, self._calendar, shared, per_unit, targets)

    def tune(self, pools: list[Pool]) -> float:
        """Improve the variances and the AR coefficient at the current curves; give the noise's."""
        features = np.concatenate([self._target[..., :0], *(p.feature() for p in pools)], axis=2)
        for j, slope in enumerate(self._slopes):
            slope.columns = features[..., j : j + 1]
        effects = Group(features, _VAGUE, learned=False)
        mixed = self._mixed(effects, [self._target])
        # Until the noise may persist, the trend would claim its slow swings.
        mixed.tune_variances(2 if self._tunings else 0)
        residuals = mixed.residuals()
        self._tune_persistence(mixed, residuals)
        self._noise.tune_variances(residuals)
        if self._is_dynamic:
            self._update_errors(mixed, effects, pools)
        if pools:
            self._follow_curves(mixed, effects, pools)
        self._tunings += 1
        return mixed.variance

    def _follow_curves(self, mixed: MixedModel, effects: Group, pools: list[Pool]) -> None:
        """Update the groups that depend on the parents' curves and amplitudes."""
        amplitudes = mixed.coefficients[mixed.places[effects], -1].clip(-2, 2)
        deviation = np.sqrt(mixed.variance)
        if self._may_multiply:
            self._update_products(mixed, amplitudes, pools)
        self._pool_slopes(amplitudes / deviation)
        starts = [2 * a * pool.start_up() for a, pool in zip(amplitudes, pools, strict=True)]
        self._start.columns = np.linalg.norm(starts, axis=0)[..., None] / deviation

    def _update_products(self, mixed: MixedModel, amplitudes: Floats, pools: list[Pool]) -> None:
        """They add nothing to a channel's total, so its curve is the one in its average season."""
        rows, calendar = self.rows, self._calendar
        self._roles = np.array([CHANNEL if pool.prior.is_channel else OTHER for pool in pools])
        features = np.array([pool.feature()[..., 0] for pool in pools])
        parts = within_units(features, rows) * amplitudes[:, None, None] / self._mean
        self._in_time = within_units(mixed.fitted(calendar.shared), rows) / self._mean
        factors = np.array([self._in_time, parts[self._roles == OTHER].sum(axis=0)])
        heights = np.array([pool.height() for pool in pools])[:, None, None]
        weights = np.abs(features + heights) * rows + 1e-12
        self._centres = np.tensordot(factors, weights, ((1, 2), (1, 2))) / weights.sum(axis=(1, 2))
        self._guesses = _MULTIPLIES / np.sqrt(mixed.variance)
        columns = products(parts, self._in_time, self._roles, self._centres)
        self._products.columns = np.moveaxis(columns, 0, 2) * self._guesses * self._mean

    def product_coefficients(self, mixed: MixedModel) -> tuple[Floats, Floats]:
        """Those (product, target) of a regression, and their covariance in noise variances."""
        if not self._may_multiply:
            return np.zeros((PRODUCTS, len(mixed.gram))), np.zeros((PRODUCTS, PRODUCTS))
        at, guesses = mixed.places[self._products], self._guesses[:, None]
        return mixed.coefficients[at] * guesses, mixed.covariance()[at, at] * guesses * guesses.T

    def interactions(
        self, terms: list[Floats], coefficients: Floats, draws: Floats
    ) -> tuple[Interactions | None, Floats | float]:
        """Those of the parents' point terms, and their part of the outcome."""
        if not self._may_multiply:
            return None, 0.0
        base, means = self.scale * self._mean, unit_means(np.array(terms), self.rows).T
        calendar = self._in_time * base[:, None]
        found = Interactions(self._roles, self._centres, means, base, coefficients, draws)
        directed = [j for j, prior in enumerate(self.priors) if prior.sign]
        found = found.keeping_directions(terms, calendar, directed)
        return found, found(terms, calendar, np.arange(len(base)))

    def _update_errors(self, mixed: MixedModel, effects: Group, pools: list[Pool]) -> None:
        if not self._dynamics:  # A lag shares the error of the AR coefficient (Hatanaka, 1974).
            noise = self._target[..., 0] - mixed.fitted([*mixed.shared, self._levels])
            derivative = self._noise.persistence_derivative(noise)[..., None]
            self._errors.columns = derivative * _PERSISTENCE_ERROR / np.sqrt(mixed.variance)
        elif not self._tunings:  # The panel VAR's covariance, as far as it exceeds this model's.
            at, sizes = mixed.places[effects], np.array([pool.sizes[0] for pool in pools])
            excess = self._dynamics.covariance * np.outer(sizes, sizes) - mixed.covariance()[at, at]
            values, vectors = np.linalg.eigh(excess)
            self._errors.columns = effects.columns @ (vectors * np.sqrt(values.clip(0)))

    def _tune_persistence(self, mixed: MixedModel, residuals: Floats) -> None:
        if self._dynamics and (self.rows.shape[1] < _SHORT or not self._dynamics.persistence):
            return
        if not self._is_dynamic and (not self._tunings or self.rows.shape[1] > _LONG):
            self._noise.match_autocorrelation(residuals)
        elif self._tunings < 3 or self._moved > _STILL:
            before = self._noise.persistence
            self._noise.set_persistence(mixed.better_persistence())
            self._moved = abs(self._noise.persistence - before)

    def _pool_slopes(self, amplitudes: Floats) -> None:
        """Expect of each effect the relative spread between units that all of them show."""
        squares = amplitudes**2 + 1e-12
        sizes = np.array([slope.effective_size * bool(self._tunings) for slope in self._slopes])
        shown = sizes @ [slope.variance for slope in self._slopes]
        ratio = (shown + _UNIT_SPREAD**2 * squares.mean()) / (sizes @ squares + squares.mean())
        for slope, square in zip(self._slopes, squares, strict=True):
            slope.guess = ratio * square

    def finish(self, parents_part: Floats | float) -> PanelModel:
        """The model of what the parents' point terms leave."""
        rows, scale, calendar = self.rows, self.scale[:, None], self._calendar
        rest = np.where(rows, self.outcome - parents_part, 0) / scale
        centre = rest[rows].mean()
        target = (rest - centre)[..., None]
        mixed = MixedModel(self._noise, calendar, [self._predictors], [self._levels], [target])
        in_time = mixed.fitted(calendar.shared + calendar.per_unit)
        offset = unit_means(in_time, rows)[:, None]
        level = mixed.fitted([self._predictors, self._levels]) + offset + centre
        steps = self._noise.innovations(mixed.residuals()) / np.sqrt(self._noise.variances)[:, None]
        deviation = max(steps[rows].std(), 1e-12)
        uncertainty = mixed.unit_covariance[:, 0, 0] * mixed.variance
        return PanelModel(
            terms=(),
            draws=(),
            level=(level * scale)[:, 0],
            level_error=self.scale * np.sqrt(uncertainty) * bool(self._dynamics),
            size=self.size,
            calendar=(in_time - offset) * scale,
            persistence=self._noise.persistence,
            spread=self.scale * np.sqrt(self._noise.variances) * deviation,
            innovations=np.where(rows, steps / deviation, np.nan),
            seasons=tuple(
                Season(length, (mixed.fitted(groups) * scale)[:, : int(np.ceil(length)) + 1])
                for length, groups in calendar.seasons.items()
            ),
            trend_ends=(mixed.fitted(calendar.trend)[:, [0, -1]] - offset) * scale,
        )
