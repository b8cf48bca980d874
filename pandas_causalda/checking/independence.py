"""The conditional independence test.

Features of both lose what the given columns explain, and the residuals must then be uncorrelated:
the generalised covariance measure of Shah and Peters (2020), for several features at once.
"""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from pandas_causalda.base.types import Floats, Ints, Mask
from pandas_causalda.checking.adjustment import Adjustment, Context, Residuals
from pandas_causalda.checking.autocorrelation import variance_inflation
from pandas_causalda.checking.misfit import corrected_for_misfit
from pandas_causalda.checking.variables import Variable
from pandas_causalda.data.panels.baseline import design_effect

FEWEST_ROWS = 8
_WORTH_A_CLOSER_LOOK = 3.0
"""Below this -log p nothing is rejected, so the slow robust statistic is not needed."""
_AT_ONCE = 16
_MOST_LEVELS = 8
_MOST_MODIFIERS = 4
_SHARES = {"level": 0.7, "spread": 0.2, "interaction": 0.1}
"""How the error rate is spent on the aspects of a column that another may move."""
_NEGLIGIBLE = 1e-7
"""The share of a feature's variance below which the given columns decide it."""


class Finding(NamedTuple):
    neg_log_p: float = 0.0
    """Minus the logarithm of the p-value, which itself would often round to zero."""
    strength: float = 0.0
    """The partial correlation of the most telling features, without its sign."""
    aspect: str = "level"
    dof: float = 0.0
    """The residual degrees of freedom, or 0 if there are too few for a test."""


class CovarianceTest:
    """Tests one column against any other, in the rows that have it and the ``given`` columns.

    A ``robust`` test allows for heteroscedasticity and for misfit, as a rejection must.
    """

    def __init__(
        self,
        variable: Variable,
        given: Sequence[Variable],
        rows: Mask,
        context: Context,
        *,
        robust: bool,
    ) -> None:
        self._rows: Mask | slice = slice(None) if rows.all() else rows  # a slice copies nothing
        self._robust = robust
        self._adjustment = adjustment = Adjustment(given, rows, context, fine=robust)
        self._clusters = [groups[rows] for groups in context.clusters]
        levels = self._levels(variable)
        main = levels.values[:, :1]
        aspects = {
            "level": levels.values,
            "spread": np.abs(main)[:, : variable.ordered and variable.features.shape[1] > 1],
            "interaction": main * adjustment.leading(_MOST_MODIFIERS),
        }
        if context.baseline:  # the spread follows the past and the calendar in too many ways
            aspects = {"level": levels.values}
        widths = {aspect: block.shape[1] for aspect, block in aspects.items()}
        self._aspects = [aspect for aspect, width in widths.items() for _ in range(width)]
        shares = np.array([_SHARES[aspect] / widths[aspect] for aspect in self._aspects])
        self._shares = shares / shares.sum()
        responses = adjustment.residuals(np.hstack(list(aspects.values())))
        responses.detail[:, : widths["level"]] += levels.detail
        variances = (responses.values**2).sum(axis=0) / max(adjustment.dof, 1) + _NEGLIGIBLE
        self._responses = responses.times(np.diag(variances**-0.5))

    def against(
        self, others: Sequence[Variable], biases: Floats | None = None
    ) -> Iterator[Finding]:
        """``biases`` holds for each of the others a partial correlation that is no evidence."""
        adjustment, rows = self._adjustment, self._rows
        allowances = iter(np.zeros(len(others)) if biases is None else biases)
        for start in range(0, len(others), _AT_ONCE):
            batch = others[start : start + _AT_ONCE]
            blocks = [other.features[rows] for other in batch]
            values, detail = adjustment.residuals(np.hstack(blocks))
            ends = np.cumsum([block.shape[1] for block in blocks])
            for other, block, end in zip(batch, blocks, ends, strict=True):
                present, block_columns = other.present[rows], slice(end - block.shape[1], end)
                bias = next(allowances)
                if (dof := adjustment.dof_among(present)) < FEWEST_ROWS:
                    yield Finding()
                    continue
                residuals = Residuals(values[:, block_columns], detail[:, block_columns])
                residuals = residuals if present.all() else adjustment.residuals(block, present)
                yield self._compare(_whitened(residuals), other.ordered, present, dof, bias)

    def _compare(
        self, residuals: Residuals, ordered: bool, present: Mask, dof: float, bias: float
    ) -> Finding:
        sizes, shares = _nested(residuals.values.shape[1], ordered)
        penalty = -np.log(np.outer(shares, self._shares))
        plain = ((residuals.values.T @ self._responses.values) ** 2).cumsum(axis=0)[sizes - 1]
        neg_log_p = _neg_log_p(plain, sizes) - penalty
        if self._robust and neg_log_p.max() > _WORTH_A_CLOSER_LOOK:
            neg_log_p = (
                _neg_log_p(self._robust_statistics(residuals, present, dof, bias)[sizes - 1], sizes)
                - penalty
            )
        size, response = np.unravel_index(neg_log_p.argmax(), neg_log_p.shape)
        strength = np.sqrt(np.clip((plain[size, response] - sizes[size] + 1) / dof, 0, 1))
        return Finding(
            max(0, float(neg_log_p.max())), float(strength), self._aspects[response], dof
        )

    def _robust_statistics(
        self, residuals: Residuals, present: Mask, dof: float, bias: float
    ) -> Floats:
        """The chi-squares of the first 1, 2, ... features against each response."""
        adjustment, responses = self._adjustment, self._responses
        residuals = adjustment.without_steps(residuals, responses.values[:, :1], present)
        nearby, variances = self._surroundings
        covariances = np.stack(
            [(residuals.values.T * row) @ residuals.values for row in variances.T]
        )
        roots = np.linalg.cholesky(covariances + _NEGLIGIBLE * np.eye(residuals.values.shape[1]))
        roots = roots.reshape(2, -1, *roots.shape[1:])
        z = corrected_for_misfit(
            residuals, adjustment.nearby(residuals.values), responses, nearby, roots, dof
        )
        fitted = residuals.values @ (residuals.values.T @ responses.values)
        inflation = variance_inflation(residuals.values[:, :1], fitted, responses.values - fitted)
        for groups in self._clusters:
            effects = design_effect(
                groups[present], residuals.values[present], responses.values[present]
            )
            inflation = inflation * np.maximum.accumulate(effects)
        return np.asarray((z.min(axis=0).T - bias * dof**0.5).clip(0) ** 2 / inflation)

    @cached_property
    def _surroundings(self) -> tuple[Floats, Floats]:
        """The neighbours' responses; and each row's variance, by its responses and by theirs.

        The first variance fails when rare events never meet, and the second under sharp changes
        in the noise, so a test takes whichever says less.
        """
        adjustment, responses = self._adjustment, self._responses.values
        nearby, around = np.hsplit(adjustment.nearby(np.hstack([responses, responses**2])), 2)
        return nearby, np.hstack([responses**2, around]) / adjustment.kept[:, None]

    def _levels(self, variable: Variable) -> Residuals:
        """What says how high the value is, or which label it is."""
        adjustment = self._adjustment
        if variable.codes is not None:
            return adjustment.residuals(variable.features[self._rows, :_MOST_LEVELS])
        both = adjustment.residuals(
            np.column_stack([variable.standard, variable.scores])[self._rows]
        )
        better = ((both.values / adjustment.kept[:, None]) ** 2).sum(axis=0).argmin()
        limit = 3 * (np.abs(both.values[:, better]).mean() + _NEGLIGIBLE**0.5)
        values, detail = both.times(np.eye(2)[:, [better]] / limit)
        return Residuals(np.tanh(values), detail)


def _whitened(residuals: Residuals) -> Residuals:
    """Orthonormal, with each feature less those before it. A decided feature stays near zero."""
    size, width = residuals.values.shape
    gram = residuals.values.T @ residuals.values + _NEGLIGIBLE * size * np.eye(width)
    return residuals.times(np.linalg.inv(np.linalg.cholesky(gram)).T)


@cache
def _nested(width: int, ordered: bool) -> tuple[Ints, Floats]:
    """How many of the other column's features each test takes, and its share of the error rate."""
    sizes = np.unique(np.minimum([1, 2, width], width)) if ordered else np.array([width])
    shares = np.array([2.0, 1, 1])[: len(sizes)]
    return sizes, shares / shares.sum()


def _neg_log_p(squares: Floats, sizes: Ints) -> Floats:
    p_values = chdtrc(sizes[:, None], squares)
    return np.where(p_values > 1e-300, -np.log(p_values + 1e-320), squares / 2)
