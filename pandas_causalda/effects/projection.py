"""A lightly penalised regression, whose contrasts have little bias and a known variance.

Applied to a model's residuals, it is the one-step debiasing of augmented minimax linear
estimation (Hirshberg and Wager 2021).
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import starmap
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.data.parents import Parents
from pandas_causalda.data.resampling import relative_weights
from pandas_causalda.effects.features import Features, indicator_matrix
from pandas_causalda.gam.random_effects import RandomEffects
from pandas_causalda.gam.ridge import START_VARIANCE, Ridge, penalised_inverse

_ROWS_FOR_LEVERAGE = 50_000
"""With more rows, leverages are too small to be worth their cost."""
_UNDERSMOOTHING = 4.0
"""Prior variances are this many times those that would predict best."""
_UNSHRUNK = 1e9
"""The prior variance, in units of the noise, at which random effects are fixed effects."""


class Contrasts(NamedTuple):
    values: Floats
    variances: Floats
    """Robust to heteroscedasticity, and to dependence within clusters."""
    squared_biases: Floats
    """To be expected from what the penalty still holds back."""
    dof: Floats
    noise: float
    """The variance of a unit's residual."""
    pooled_variances: Floats
    """As if all residuals came from one distribution, and so too the next."""
    third_moments: Floats


class _Units(NamedTuple):
    """Some independent units, rows or clusters, with what each adds to each contrast."""

    features: Floats
    errors: Floats
    leverages: Floats
    """Of the fixed effects alone."""
    scores: Floats
    """Influences times errors."""
    powers: Floats
    """Squared influences."""
    cubes: Floats


class Projection:
    """The regression of the residuals, with the terms that the outcomes need.

    The intercept, or one for each level of the many-level labels, is partialled out first.
    """

    def __init__(
        self,
        features: Features,
        inputs: Parents,
        clusters: Ints | None,
        outcomes: Floats,
        residuals: Floats,
    ) -> None:
        self.features, self._inputs = features, inputs
        self._clusters = None if clusters is None else np.unique(clusters, return_inverse=True)[1]
        weights = relative_weights(inputs.n_rows, inputs.weights)
        self._roots = np.sqrt(weights)[:, None]
        cells = [features.axes[i].locate(inputs.values[i]).cells for i in features.wide]
        self._fixed = fixed = fixed_effects(cells, weights)
        self._leverages = (weights * fixed.at_rows(1 / self._fixed.precisions)).clip(max=1)
        self._level_sums = fixed.sums(weights * residuals)
        targets = np.column_stack([outcomes, residuals])
        targets -= weights @ targets / weights.sum()
        targets -= fixed.at_rows(fixed.solve(fixed.sums(targets * self._roots**2)))
        targets *= self._roots
        self._gram, moments = np.zeros((features.size, features.size)), np.zeros((2, features.size))
        sums = np.zeros((len(fixed.owner), features.size))
        for rows, block in features.blocks(inputs):
            block *= self._roots[rows]
            self._gram += block.T @ block
            moments += targets[rows].T @ block
            sums += fixed.sums(block * self._roots[rows], rows)
        self._centres = self._fixed.solve(sums)
        self._gram -= sums.T @ self._centres
        moments -= fixed.sums(targets * self._roots).T @ self._centres
        self._targets, self._moment = targets[:, 1], moments[1]
        inflation = self._design_effect(self._moment, self._targets)
        # Terms that the outcomes need are ones that a model has fitted too, and add their noise.
        self._priors, self._penalties = self._tuned(moments[0], targets[:, 0], inflation)
        lighter = self._tuned(self._moment, self._targets, inflation)[1]
        self._coefficients = penalised_inverse(self._gram, lighter) @ self._moment
        self._inverse = penalised_inverse(self._gram, self._penalties)
        self._reaches: dict[int, Floats] = {}

    def contrasts(
        self, directions: Floats, asked: sparse.csr_array, blocks: Ints | None
    ) -> Contrasts:
        """Combine the coefficients as each column of directions says.

        Its last row is for the intercept, which is that of the rows with weight in this column of
        ``asked``. ``blocks`` joins rows whose errors are not independent.
        """
        fixed, size = self._fixed, len(self._targets)
        # A group without any of these rows gets the intercept of all.
        levels = np.outer(1e-9 * fixed.masses / fixed.weight.sum(), np.ones(asked.shape[1]))
        for codes in fixed.levels:
            levels += (indicator_matrix(codes, len(levels)).T @ asked).toarray()
        levels *= directions[-1] / (asked.sum(axis=0) + 1e-9)
        directions, constants = directions[:-1] - self._centres.T @ levels, fixed.solve(levels)
        values = self._coefficients @ directions + self._level_sums @ constants
        pulls = self._inverse @ directions
        sandwich, borrowed, second, third, fourth = np.zeros((5, directions.shape[1]))
        squares = skew = spare = 0.0
        by_row: list[Floats] = []
        units = self._units(self._targets, self._inverse @ self._moment, pulls, constants)
        for index, (block, errors, leverages, scores, powers, cubes) in enumerate(units):
            if self._clusters is not None or size <= _ROWS_FOR_LEVERAGE:
                if index not in self._reaches:
                    self._reaches[index] = np.einsum("ij,ij->i", block @ self._inverse, block)
                leverages = leverages + self._reaches[index]
            # A unit that pulls the fit hides its noise, and borrows the other units' instead.
            sandwich += (1 + leverages) @ scores**2
            by_row += [] if blocks is None else [np.stack([scores, powers])]
            third, skew = third + cubes.sum(axis=0), skew + float(errors**2 @ errors) / size
            borrowed += leverages**2 @ powers
            second, fourth = second + powers.sum(axis=0), fourth + (powers**2).sum(axis=0)
            squares, spare = squares + float(errors @ errors), spare + (1 - leverages).sum()
        noise = float(squares / max(spare, 1))
        squared_biases = noise * self._priors @ (self._penalties[:, None] * pulls) ** 2
        dof = np.clip(second**2 / (fourth + 1e-300), 1, max(spare, 1))
        robust = sandwich + noise * borrowed
        if blocks is not None:
            factors, block_dof = _dependence(np.hstack(by_row), blocks)
            robust, dof = robust * factors, np.minimum(dof, block_dof)
        return Contrasts(values, robust, squared_biases, dof, noise, noise * second, skew * third)

    def _tuned(self, moment: Floats, targets: Floats, inflation: float) -> tuple[Floats, Floats]:
        """Per feature, the prior variance that predicts best, and a penalty lighter than that."""
        terms, count = self.features, max(round((1 - self._leverages).sum() / inflation) + 1, 2)
        penalties, start = np.where(terms.free, 0.0, 1.0), np.minimum(terms.floors, START_VARIANCE)
        scaled = moment / (np.sqrt(targets @ targets * inflation / count) or 1)
        ridge = Ridge(self._gram / inflation, scaled, count, count, terms.term_of, penalties, start)
        ridge.tune(6)
        priors = np.maximum(ridge.variances, terms.free * terms.floors) / inflation
        widened = np.maximum(_UNDERSMOOTHING * ridge.variances, terms.floors) / inflation
        return priors[terms.term_of], 1 / widened[terms.term_of]

    def _design_effect(self, moment: Floats, targets: Floats) -> float:
        """How many rows are worth one independent row, judged by what the free terms leave."""
        if self._clusters is None:
            return 1.0
        terms = self.features
        penalties = np.where(terms.free, 1 / terms.floors, _UNSHRUNK)[terms.term_of]
        coefficients = penalised_inverse(self._gram, penalties) @ moment
        errors = targets - np.concatenate([block @ coefficients for _, block in self._blocks()])
        sums = np.bincount(self._clusters, errors)
        return max(float(sums @ sums / (errors @ errors + 1e-300)), 1.0)

    def _units(
        self, targets: Floats, coefficients: Floats, pulls: Floats, constants: Floats
    ) -> Iterator[_Units]:
        def of_rows(rows: slice, block: Floats) -> _Units:
            errors = targets[rows] - block @ coefficients
            influences = block @ pulls + self._roots[rows] * self._fixed.at_rows(constants, rows)
            scores, powers = influences * errors[:, None], influences**2
            return _Units(block, errors, self._leverages[rows], scores, powers, powers * influences)

        if self._clusters is None:
            yield from starmap(of_rows, self._blocks())
            return
        members, totals = indicator_matrix(self._clusters), [np.zeros(1)] * len(_Units._fields)
        for rows, block in self._blocks():
            parts = zip(totals, of_rows(rows, block), strict=True)
            totals = [total + members[rows].T @ part for total, part in parts]
        roots = np.sqrt(np.bincount(self._clusters))
        yield _Units(totals[0] / roots[:, None], totals[1] / roots, *totals[2:])

    def _blocks(self) -> Iterator[tuple[slice, Floats]]:
        for rows, block in self.features.blocks(self._inputs):
            block -= self._fixed.at_rows(self._centres, rows)
            block *= self._roots[rows]
            yield rows, block


def fixed_effects(labels: list[Ints], weights: Floats) -> RandomEffects:
    """An intercept for each level of these labels; or a single one, if there are none."""
    labels = labels or [np.zeros(len(weights), dtype=np.intp)]
    effects = RandomEffects.of(labels, [codes.max() + 1 for codes in labels])
    return replace(effects, weight=weights, variances=np.full(len(labels), _UNSHRUNK))


def _dependence(by_row: Floats, blocks: Ints) -> tuple[Floats, Floats]:
    """The cluster-robust variances over those of independent rows, and their degrees of freedom."""
    scores, powers = by_row
    members = indicator_matrix(blocks).T
    shares = members @ powers / (powers.sum(axis=0) + 1e-300)
    # A block that pulls the fit hides that share of its own error.
    clustered = ((members @ scores) ** 2 / (1 - shares).clip(0.25) ** 2).sum(axis=0)
    factors = clustered / ((scores**2).sum(axis=0) + 1e-300)
    return factors.clip(1), (1 / ((shares**2).sum(axis=0) + 1e-300) - 1).clip(1)
