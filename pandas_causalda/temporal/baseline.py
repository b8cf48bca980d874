"""All of the outcome but its parents' curves: levels, calendar, units' slopes and noise."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pandas_causalda.base.types import Floats, Mask
from pandas_causalda.temporal.calendar_terms import Calendar
from pandas_causalda.temporal.dynamics import Dynamics, fit_dynamics
from pandas_causalda.temporal.groups import FLAT, Group
from pandas_causalda.temporal.mixed import MixedModel
from pandas_causalda.temporal.model import PanelModel, Season
from pandas_causalda.temporal.noise import ARNoise
from pandas_causalda.temporal.pools import Pool
from pandas_causalda.temporal.priors import Parent, Prior
from pandas_causalda.temporal.product_terms import ProductTerms
from pandas_causalda.temporal.sizes import initial_sizes, is_amount, unit_sizes
from pandas_causalda.temporal.units import confounding_trends, unit_means, within_units

_UNIT_SPREAD, _UNIT_WEIGHT = 0.2, 3
"""A guess at how far an effect differs between units, as a share of it, and its weight in units."""
_GROWTH, _MOST_STEPS = 1.2, 8
"""Variances start small. In a short panel, that of the slopes needs several steps to grow."""
_VAGUE = 1e4
"""The amplitudes' prior variance while the others are tuned: enough to tell copies apart."""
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
    - drifts: how far a unit's trend follows those of its parents;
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
        self.scale, mean = self.size * deviation, values[rows].mean() / deviation
        static = bool(parents) and not self._is_dynamic
        may_multiply = static and not additive and is_amount(values[rows])
        values = values / deviation - mean
        self._target = np.where(rows, values, 0)[..., None]
        self.priors = [Prior(parent, self.size, rows) for parent in parents]
        self._calendar = Calendar(len(rows), rows.shape[1], seasons)
        self._noise = ARNoise(rows, weights)
        zeros, nothing = np.zeros_like(self._target), self._target[..., :0]
        self._levels = Group(np.ones((rows.shape[1], 1)), FLAT, learned=False)
        self._predictors = Group(nothing, FLAT, learned=False)
        self._drifts = _drifts(self.priors if static else [], rows)
        self._slopes = [
            Group(zeros, 1e-3, guess_weight=_UNIT_WEIGHT)
            if len(rows) > 1 and not parent.own_lag
            else Group(zeros, 1e-12, learned=False)
            for parent in parents
        ]
        self._start = Group(zeros, 1.0, learned=False)
        self.products = ProductTerms(self.priors, rows, mean, self.scale) if may_multiply else None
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
        products = [self.products.group] if self.products else []
        shared = [self._predictors, self._drifts, *products, extra]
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
        if self._tunings:
            self._tune_variances(mixed)
        residuals = mixed.residuals()
        self._tune_persistence(mixed, residuals)
        self._noise.tune_variances(residuals)
        if self._is_dynamic:
            self._update_errors(mixed, effects, pools)
        if pools:
            self._follow_curves(mixed, effects, pools)
        self._tunings += 1
        return mixed.variance

    def _tune_variances(self, mixed: MixedModel) -> None:
        """Two steps, and more while the slopes still gain degrees of freedom."""
        mixed.tune_variances(1)
        for _ in range(_MOST_STEPS):
            before = sum(slope.effective_size for slope in self._slopes)
            mixed.tune_variances(1)
            if sum(slope.effective_size for slope in self._slopes) < _GROWTH * before + 1:
                break

    def _follow_curves(self, mixed: MixedModel, effects: Group, pools: list[Pool]) -> None:
        """Update the groups that depend on the parents' curves and amplitudes."""
        amplitudes = mixed.coefficients[mixed.places[effects], -1].clip(-2, 2)
        deviation = np.sqrt(mixed.variance)
        if self.products:
            self.products.update(mixed, amplitudes, pools)
        self._pool_slopes(amplitudes / deviation)
        starts = [2 * a * pool.start_up() for a, pool in zip(amplitudes, pools, strict=True)]
        self._start.columns = np.linalg.norm(starts, axis=0)[..., None] / deviation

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
        shared = [self._predictors, self._drifts]
        mixed = MixedModel(self._noise, calendar, shared, [self._levels], [target])
        in_time = mixed.fitted([*calendar.shared, *calendar.per_unit, self._drifts])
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
            trend_ends=(mixed.fitted([*calendar.trend, self._drifts])[:, [0, -1]] - offset) * scale,
        )


def _drifts(priors: list[Prior], rows: Mask) -> Group:
    found = (confounding_trends(prior.values, rows) for prior in priors)
    columns = [trends[..., None] / trends[rows].std() for trends in found if trends is not None]
    every = np.concatenate([np.empty((*rows.shape, 0)), *columns], axis=2)
    return Group(every, 1 / rows.sum())  # a squared standard error
