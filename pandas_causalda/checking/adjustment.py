"""Residuals of any feature after a regression on the conditioning columns.

It is least squares on a generous basis, with no penalty: a test minds bias far more than variance.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from pandas_causalda.base.types import Floats, Ints, Mask
from pandas_causalda.checking.basis import MOST_DUMMIES, basis_terms, coordinates
from pandas_causalda.checking.variables import Variable
from pandas_causalda.data.panels.baseline import Baseline, Projection, group_indicators

_MOST_TERMS = {True: 240, False: 60}
"""For robust tests, and for the quick ones that only look for unsupported edges."""
_ROWS_PER_CELL = 4
_NEIGHBOURS = 8
_JITTER = 1e-9


class Residuals(NamedTuple):
    values: Floats
    detail: Floats
    """The coefficients of the finest terms, which hint at what more terms would still find."""

    def times(self, matrix: Floats) -> "Residuals":
        return Residuals(self.values @ matrix, self.detail @ matrix)


class Context(NamedTuple):
    """What a test must allow for where rows depend on each other. Arrays cover all rows."""

    clusters: Sequence[Ints] = ()
    baseline: Baseline | None = None
    controls: Floats | None = None
    """Further terms of the regression, such as earlier values."""


INDEPENDENT = Context()


class Adjustment:
    """For these rows: a mean for each cell of the given labels, and smooth terms in the numbers."""

    def __init__(
        self, given: Sequence[Variable], rows: Mask, context: Context = INDEPENDENT, *, fine: bool
    ) -> None:
        self.size = size = int(rows.sum())
        given = [variable for variable in given if not variable.is_constant]
        self._given, self._rows = given, rows
        derived = [each for variable in given for each in variable.derived]
        self._cells, loose = _cells([*given, *derived], rows)
        self._counts = np.bincount(self._cells)
        self._baseline = context.baseline
        self._numbers = [variable.scores[rows] for variable in loose if variable.codes is None]
        self._is_exact = not loose
        self._coordinates = np.hstack(
            [np.empty((size, 0)), *(coordinates(variable, rows) for variable in given)]
        )
        self._basis: Floats = np.empty((size, 0))
        self._coarse = 0
        terms = self._basis
        if loose:
            terms, self._coarse = basis_terms(loose, rows, self._coordinates, _MOST_TERMS[fine])
        if context.controls is not None:
            terms = np.hstack([context.controls[rows], terms])
            self._coarse += context.controls.shape[1]
        if terms.size:
            terms -= self._cell_means(terms)
            gram = terms.T @ terms + _JITTER * size * np.eye(terms.shape[1])
            self._basis = terms @ np.linalg.inv(np.linalg.cholesky(gram)).T
        self._leverage = np.einsum("ij,ij->i", self._basis, self._basis)
        self._leverage += self._baseline.rank / size if self._baseline else 0
        leverage = 1 / self._counts[self._cells] + self._leverage
        self.kept: Floats = (1 - leverage).clip(1e-3)
        """The share of each row's noise that stays in its residual."""
        self.dof = float(size - leverage.sum())

    def dof_among(self, present: Mask) -> float:
        """A lower bound on the residual degrees of freedom of a fit to these rows alone."""
        if present.all():
            return self.dof
        cells = np.count_nonzero(np.bincount(self._cells[present]))
        return float(present.sum() - cells - self._leverage.sum())

    def leading(self, count: int) -> Floats:
        """The first feature of the first few given columns."""
        features = (variable.features[self._rows, :1] for variable in self._given[:count])
        return np.hstack([np.empty((self.size, 0)), *features])

    def residuals(self, features: Floats, present: Mask | None = None) -> Residuals:
        """Fitted on the ``present`` rows alone, and zero in the others."""
        if present is None or present.all():
            centred = features - self._cell_means(features)
            effects = self._basis.T @ centred
            return Residuals(centred - self._basis @ effects, effects[self._coarse :])
        weights = present[:, None].astype(float)
        both = np.hstack([features, self._basis]) * weights
        if self._baseline:
            both[present] -= self._projection_on(present)(both[present])
        else:
            both -= self._cell_means(both) * (weights / self._cell_means(weights).clip(1e-12))
        centred, basis = np.hsplit(both, [features.shape[1]])
        root = np.linalg.cholesky(basis.T @ basis + _JITTER * np.eye(basis.shape[1]))
        effects = np.linalg.solve(root, basis.T @ centred)
        return Residuals(
            centred - basis @ np.linalg.solve(root.T, effects), effects[self._coarse :]
        )

    def without_steps(self, residuals: Residuals, other: Floats, present: Mask) -> Residuals:
        """Less the likeliest step along each number, in these residuals and in the ``other``.

        Smooth terms cannot follow a threshold, and two columns often share one.
        """
        if not self._numbers:
            return residuals
        both = np.hstack([residuals.values[:, :1], other])
        steps = [
            scores[:, None] > scores[order[np.abs(both[order].cumsum(axis=0)).argmax(axis=0)]]
            for scores, order in zip(self._numbers, self._orders, strict=True)
        ]
        terms = self.residuals(np.hstack(steps).astype(float), present).values
        gram = terms.T @ terms + 1e-6 * np.eye(terms.shape[1])
        fitted = terms @ np.linalg.solve(gram, terms.T @ residuals.values)
        return Residuals(residuals.values - fitted, residuals.detail)

    @cached_property
    def _orders(self) -> list[Ints]:
        return [np.argsort(scores) for scores in self._numbers]

    def nearby(self, features: Floats) -> Floats:
        """Each row's mean over other rows that are like it in the given columns."""
        if self._is_exact:
            return self._label_means(features)
        return np.asarray(features[self._neighbours].mean(axis=1))

    @cached_property
    def _neighbours(self) -> Ints:
        # A fixed jitter breaks ties, which would give all equal rows the same few neighbours.
        jitter = np.random.default_rng(0).normal(0, 1e-6, self._coordinates.shape)
        points = np.column_stack([self._coordinates + jitter, 10.0 * self._cells])
        count = min(_NEIGHBOURS + 1, self.size)
        slack = max(0, points.shape[1] - 4) / 2  # exact search is slow in many dimensions
        return np.asarray(KDTree(points).query(points, count, eps=slack)[1])[:, 1:]

    def _cell_means(self, features: Floats) -> Floats:
        """Fitted together with the baseline, if there is one."""
        return self._projection(features) if self._baseline else self._label_means(features)

    @cached_property
    def _projection(self) -> Projection:
        return self._projection_on(np.ones(self.size, dtype=bool))

    def _projection_on(self, present: Mask) -> Projection:
        assert self._baseline
        rows = self._rows.copy()
        rows[self._rows] = present
        cells = [group_indicators(self._cells[present])] if len(self._counts) > 1 else []
        return Projection([*self._baseline.terms(rows), *cells], int(present.sum()))

    def _label_means(self, features: Floats) -> Floats:
        if len(self._counts) == 1:
            return np.broadcast_to(features.mean(axis=0), features.shape)
        return np.asarray(self._members @ features)[self._cells]

    @cached_property
    def _members(self) -> "sparse.csc_array[np.float64]":
        shares = 1 / self._counts[self._cells]
        return sparse.csc_array((shares, self._cells, np.arange(self.size + 1)))


def _cells(given: Sequence[Variable], rows: Mask) -> tuple[Ints, list[Variable]]:
    """Crosses the labels while the cells stay large enough. The rest is left to the basis."""
    cells = np.zeros(rows.sum(), dtype=np.intp)
    loose = [variable for variable in given if variable.codes is None]
    labels = [(variable.codes[rows], variable) for variable in given if variable.codes is not None]
    for codes, variable in sorted(labels, key=lambda label: -label[0].max()):
        crossed = np.unique(cells * (codes.max() + 1) + codes, return_inverse=True)[1]
        if codes.max() >= MOST_DUMMIES or crossed.max() < len(cells) / _ROWS_PER_CELL:
            cells = crossed
        else:
            loose.append(variable)
    return cells, loose
