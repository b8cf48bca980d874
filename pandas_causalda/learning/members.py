"""The predictors that a teacher stacks. Each gives a column of means, or one for each class."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from pandas_causalda.base.noise import Noise
from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.data.columns import Column, describe_column
from pandas_causalda.data.parents import Parents
from pandas_causalda.data.resampling import subsample
from pandas_causalda.learning.features import Features
from pandas_causalda.learning.regressors import Forest, kernel_ridge, ridge
from pandas_causalda.learning.task import Task
from pandas_causalda.mechanisms import AUTO
from pandas_causalda.scm import FittedModel, draw_posterior, encode_rows, expect_posterior

_TREES = 60
_MOST_ROWS = 10_000
"""A tree or a kernel fit sees no more, which bounds the time on a long table."""
_SCREENING_ROWS = 2000
_MOST_TRIED = 16
"""The features that a tree tries at a split, and that the GAM reads: its cost is their cube."""
_CHAINS = 2
"""Few, since the learner averages over many labels anyway."""


@dataclass(frozen=True, eq=False)
class Inputs:
    """Rows to label, in each form that a member reads."""

    frame: pd.DataFrame
    features: Features

    @cached_property
    def parents(self) -> Parents:
        return self.features.parents(self.frame)

    @cached_property
    def matrix(self) -> Floats:
        return self.features.matrix(self.parents)


Predict = Callable[[Inputs], Floats]
Member = Callable[[Ints], Predict]
"""From places in `Task.scored` to a predictor that has learned from those rows."""


class Examples:
    """A task's scored rows, and the members that can learn from them."""

    def __init__(self, task: Task, hidden: Collection[Any] = (), seed: int = 0) -> None:
        """No member reads the ``hidden`` features."""
        self.task, self._seed = task, seed
        frame, data = task.rows.iloc[task.scored], task.data
        seen = [name for name in task.modelled if name != task.target and name not in hidden]
        self.inputs = Inputs(frame, Features(map(data.columns.__getitem__, seen), frame))
        y = frame[task.target]
        self.column: Column = data.columns[task.target]
        if not task.classifies and self.column.n_levels:
            self.column = describe_column(task.target, y := y.astype(float), "continuous")
        self.values = self.column.encode(y)
        self.outcomes: Floats = self.values[:, None]
        """What a perfect member would answer."""
        if task.classifies:
            self.outcomes = (self.outcomes == np.arange(self.column.n_levels)) * 1.0
        rows = data.positions[task.scored]
        self.weights: Floats = np.ones(len(y)) if data.weights is None else data.weights[rows]
        self.weights = self.weights / self.weights.mean()
        self._known_importances: dict[bytes, Floats] = {}

    def members(self) -> dict[str, Member]:
        """Those that need no graph."""
        if not self.inputs.features.columns:
            return {"mean": self._mean}
        return {
            "GAM": self.gam,
            "linear": self._linear,
            "kernel": self._kernel,
            "trees": self._trees,
        }

    def loss(self, answers: Floats) -> float:
        """The mean squared error, or the Brier score, of the rows that have an answer."""
        errors = ((answers - self.outcomes) ** 2).sum(axis=1)
        known = ~np.isnan(errors)
        return (
            float(np.average(errors[known], weights=self.weights[known])) if known.any() else np.nan
        )

    def gam(self, rows: Ints) -> Predict:
        """The default mechanism, with the most important features as its parents."""
        column, weights = self.column, self.weights if np.ptp(self.weights) else None
        read = self._screen(rows)
        known = replace(read(self.inputs.parents), weights=weights).take(rows)
        fitted = AUTO.fit(known, self.values[rows], column)

        def predict(inputs: Inputs) -> Floats:
            if not column.n_levels:
                return fitted.mean(read(inputs.parents), column)[:, None]
            codes, probabilities = fitted.level_probabilities(read(inputs.parents), column)
            return self.by_class(codes, probabilities.T)

        return predict

    def boosting(self, rows: Ints) -> Predict:
        """For classes."""
        if not np.ptp(self.values[rows]):
            return self._mean(rows)
        trees = HistGradientBoostingClassifier(
            max_iter=_TREES, min_samples_leaf=10, early_stopping=False, random_state=self._seed
        )
        weights = self.weights[rows] if np.ptp(self.weights) else None
        trees.fit(self.inputs.matrix[rows], self.values[rows], sample_weight=weights)
        return lambda inputs: self.by_class(trees.classes_, trees.predict_proba(inputs.matrix))

    def posterior(self, model: FittedModel) -> Member:
        """The causal model's expectation of the target, given its parents and its children."""
        target = self.task.target
        known = encode_rows(model.nodes, self.inputs.frame)
        known.weights = self.weights if np.ptp(self.weights) else None
        draw_posterior(model.nodes, known, Noise("teacher"))
        family = [
            name for name, node in model.nodes.items() if target in (name, *node.parent_names)
        ]

        def fit(rows: Ints) -> Predict:
            whole = len(rows) == known.size
            return partial(
                self._expected, model if whole else model.refit(known.take(rows), family)
            )

        return fit

    def by_class(self, codes: Floats, probabilities: Floats) -> Floats:
        """With a column of zeros for each class that a fit has not seen."""
        every = np.zeros((len(probabilities), self.column.n_levels))
        every[:, codes.astype(np.intp)] = probabilities
        return every

    def _screen(self, rows: Ints) -> Callable[[Parents], Parents]:
        features = self.inputs.features
        if len(features.columns) <= _MOST_TRIED:
            return lambda parents: parents
        totals = np.bincount(features.owners, self._importances(rows))
        kept = np.flatnonzero(np.isin(features.sources, np.argsort(-totals)[:_MOST_TRIED]))
        return lambda parents: Parents((), (), parents.n_rows).joined(
            *((parents.columns[i], parents.values[i]) for i in kept)
        )

    def _importances(self, rows: Ints) -> Floats:
        few = rows[subsample(len(rows), _SCREENING_ROWS)]
        if (key := few.tobytes()) not in self._known_importances:
            self._known_importances[key] = self._forest(few, _TREES // 4).importances()
        return self._known_importances[key]

    def _expected(self, model: FittedModel, inputs: Inputs) -> Floats:
        target = self.task.target
        rows = encode_rows(model.nodes, inputs.frame.drop(columns=[target], errors="ignore"))
        answers = expect_posterior(model.nodes, rows, [target], Noise("teacher"), _CHAINS)[target]
        column = model.nodes[target].column
        if column.n_levels:
            codes = self.column.encode(column.series(np.arange(float(column.n_levels))))
            if not self.task.classifies:
                return answers @ codes[:, None]
            return self.by_class(codes[~np.isnan(codes)], answers[:, ~np.isnan(codes)])
        return answers

    def _mean(self, rows: Ints) -> Predict:
        mean = np.average(self.outcomes[rows], axis=0, weights=self.weights[rows])
        return lambda inputs: np.tile(mean, (len(inputs.frame), 1))

    def _linear(self, rows: Ints) -> Predict:
        if not self.task.classifies:
            line = ridge(self.inputs.matrix[rows], self.outcomes[rows], self.weights[rows])
            return lambda inputs: line(inputs.matrix)
        if not np.ptp(self.values[rows]):
            return self._mean(rows)
        logistic = LogisticRegression(max_iter=1000)
        logistic.fit(self.inputs.matrix[rows], self.values[rows], self.weights[rows])
        return lambda inputs: self.by_class(
            logistic.classes_, logistic.predict_proba(inputs.matrix)
        )

    def _kernel(self, rows: Ints) -> Predict:
        """Kernel ridge regression, with each feature stretched by its importance to a forest."""
        rows = rows[subsample(len(rows), _MOST_ROWS)]
        matrix, importances = self.inputs.matrix[rows], self._importances(rows)
        stretch = np.sqrt(importances + 0.1 / len(importances)) / (matrix.std(axis=0) + 0.1)
        fitted = kernel_ridge(matrix * stretch, self.outcomes[rows], self.weights[rows])
        return lambda inputs: fitted(inputs.matrix * stretch)

    def _trees(self, rows: Ints) -> Predict:
        forest = self._forest(rows[subsample(len(rows), _MOST_ROWS)], _TREES)
        return lambda inputs: forest(inputs.matrix)

    def _forest(self, rows: Ints, size: int) -> Forest:
        # Leaves of one row would give probabilities of 0 and 1.
        leaf = 3 if self.task.classifies else 2
        tried = int(np.clip(0.7 * self.inputs.matrix.shape[1], 1, _MOST_TRIED))
        table = self.inputs.matrix[rows], self.outcomes[rows], self.weights[rows]
        return Forest(*table, size=size, leaf=leaf, tried=tried, seed=self._seed)
