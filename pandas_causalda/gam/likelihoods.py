"""How well a predictor fits the values, as the pieces of a Newton step."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from pandas_causalda.base.types import Floats, Ints


class Expansion(NamedTuple):
    """The log-likelihood and its derivatives in the predictor and in the intercepts."""

    value: float
    score: Floats
    weight: Floats
    gradient: Floats
    coupling: Floats
    curvature: Floats


class Likelihood(Protocol):
    @property
    def steps(self) -> int:
        """The most Newton steps that a fit needs."""

    @property
    def known_noise(self) -> bool:
        """Whether the weights are true precisions, and not only proportional to them."""

    def intercepts(self) -> Floats:
        """The best intercepts for a predictor of zero."""

    def expand(self, predictor: Floats, intercepts: Floats) -> Expansion: ...


def sigmoid(values: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-values.clip(-40, 40))))


def _with_one_intercept(value: float, score: Floats, weight: Floats) -> Expansion:
    return Expansion(
        value, score, weight, score.sum(keepdims=True), weight[:, None], weight.sum()[None, None]
    )


@dataclass(frozen=True, eq=False)
class Gaussian:
    """Weighted least squares."""

    values: Floats
    weight: Floats
    steps = 1
    known_noise = False

    def intercepts(self) -> Floats:
        return np.zeros(1)

    def expand(self, predictor: Floats, intercepts: Floats) -> Expansion:
        residuals = self.values - predictor - intercepts[0]
        score = self.weight * residuals
        return _with_one_intercept(
            -len(score) * np.log(score @ residuals + 1e-200) / 2, score, self.weight
        )


@dataclass(frozen=True, eq=False)
class Spread:
    """The log of the mean of positive sizes, with no assumption on their shape."""

    sizes: Floats
    weight: Floats
    steps = 5
    known_noise = False

    def intercepts(self) -> Floats:
        return np.array([np.log(np.average(self.sizes, weights=self.weight))])

    def expand(self, predictor: Floats, intercepts: Floats) -> Expansion:
        logs = (predictor + intercepts[0]).clip(-200, 200)
        ratios = self.sizes * np.exp(-logs)
        return _with_one_intercept(
            -float(self.weight @ (ratios + logs)), self.weight * (ratios - 1), self.weight
        )


@dataclass(frozen=True, eq=False)
class Counts:
    """The log of the mean of counts, by quasi-likelihood with the negative binomial's variance."""

    counts: Floats
    weight: Floats
    dispersion: float
    steps = 6
    known_noise = False

    def intercepts(self) -> Floats:
        return np.array([np.log(np.average(self.counts, weights=self.weight))])

    def expand(self, predictor: Floats, intercepts: Floats) -> Expansion:
        logs = (predictor + intercepts[0]).clip(-20, 20)
        means = np.exp(logs)
        excess = 1 + self.dispersion * means
        value = self.counts * logs - (self.counts + 1 / self.dispersion) * np.log(excess)
        precision = self.weight / excess
        score = precision * (self.counts - means)
        return _with_one_intercept(float(self.weight @ value), score, precision * means)


class Cumulative:
    """Ordered classes: the log-odds of lying above class k are the predictor plus intercept k."""

    steps = 10
    known_noise = True

    def __init__(self, classes: Ints, weight: Floats) -> None:
        self.classes, self.weight = classes, weight
        self.counts = np.bincount(classes, weight)

    def intercepts(self) -> Floats:
        below = np.cumsum(self.counts)[:-1]
        return np.asarray(np.log((self.counts.sum() - below) / below))

    def probabilities(self, predictor: Floats, intercepts: Floats) -> Floats:
        reaches, exceeds = self._shares(predictor, intercepts)
        return reaches - exceeds

    def expand(self, predictor: Floats, intercepts: Floats) -> Expansion:
        classes, weight, size = self.classes, self.weight, len(self.counts)
        reaches, exceeds = self._shares(predictor, intercepts)
        lower, upper = (weight * (share * (1 - share) + 1e-6) for share in (reaches, exceeds))
        up, down = weight * (1 - reaches), weight * exceeds
        coupling = np.zeros((len(classes), size + 1))
        cells = np.arange(0, coupling.size, size + 1) + classes
        coupling.flat[cells], coupling.flat[cells + 1] = lower, upper
        gradient: Any = np.bincount(classes, up)[1:] - np.bincount(classes, down)[:-1]
        curvature: Any = np.diag(np.bincount(classes, lower)[1:] + np.bincount(classes, upper)[:-1])
        value = float(weight @ np.log(np.maximum(reaches - exceeds, 1e-200)))
        if size > 2:
            # Each middle class pushes its two thresholds apart.
            narrowing = -np.diff(np.eye(size - 1), axis=0)
            odds = 1 / np.expm1((narrowing @ intercepts).clip(1e-4, 40))
            gradient += narrowing.T @ (self.counts[1:-1] * odds)
            curvature += (narrowing.T * (self.counts[1:-1] * odds * (1 + odds))) @ narrowing
        return Expansion(value, up - down, lower + upper, gradient, coupling[:, 1:-1], curvature)

    def _shares(self, predictor: Floats, intercepts: Floats) -> tuple[Floats, Floats]:
        padded = np.concatenate([[np.inf], intercepts, [-np.inf]])
        return (
            sigmoid(predictor + padded[self.classes]),
            sigmoid(predictor + padded[self.classes + 1]),
        )
