"""A fitted mechanism with its record on rows it did not see."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np

from pandas_causalda.base.types import Floats
from pandas_causalda.data.columns import Column
from pandas_causalda.data.encoding import tally
from pandas_causalda.data.parents import Parents
from pandas_causalda.gam import Signs
from pandas_causalda.mechanisms.base import FittedMechanism

Fitted = TypeVar("Fitted", bound=FittedMechanism, covariant=True)

SMALLEST_PROBABILITY = 1e-9  # one impossible row must not decide a comparison
COVERAGE = 0.8  # of the central interval whose calibration the summary checks
TIE = 3.0
"""The held-out log-likelihood that a less simple model must gain to be chosen."""


@dataclass(frozen=True, eq=False)
class Trial(Generic[Fitted]):
    fitted: Fitted
    probabilities: Floats
    """Per row, the held-out probability of its value's window."""
    means: Floats
    """Per row, the held-out expected value."""
    values: Floats
    covered: Floats = field(default_factory=lambda: np.empty(0))
    """For the first rows, if they are numbers: whether the held-out central interval had them."""
    ranks: Floats = field(default_factory=lambda: np.empty(0))
    """Per row of a regression, its held-out noise from 0 to 1. NaN at a point mass."""
    optimism: float = 0.0
    """By how much the `score` is flattered, since the noise takes its shape from the same rows."""

    @classmethod
    def unscored(cls, fitted: Fitted) -> "Trial[Fitted]":  # type: ignore[misc]
        return cls(fitted, *np.empty((3, 0)))

    @property
    def score(self) -> float:
        """The held-out log-likelihood, comparable between mechanisms of one column."""
        return float(np.log(np.maximum(self.probabilities, SMALLEST_PROBABILITY)).sum())

    def quality(self, column: Column) -> float:
        """The share of variance, or for labels of entropy, that the parents explain."""
        if len(self.values) < 3 or self.values.min() == self.values.max():
            return np.nan
        if not column.n_levels:
            means = self.means.clip(column.support.low, column.support.high)
            return float(1 - np.mean((self.values - means) ** 2) / self.values.var())
        # No level is held to be rarer than the rows can tell.
        floor = 0.1 / len(self.values)
        baseline = held_out_shares(self.values)
        return float(
            1 - np.log(self.probabilities.clip(floor)).sum() / np.log(baseline.clip(floor)).sum()
        )


class SelfScoring(ABC):
    """A mechanism that needs no second fit to tell its held-out quality."""

    obeys_constraints = False
    """Whether constraints in the data overrule it. A user's own code is left alone."""

    def directed(self, signs: Signs) -> "SelfScoring | None":
        """This mechanism, monotone in some parents. None if it cannot be."""
        return None

    def smooth_in(self, positions: Collection[int]) -> "SelfScoring":
        """This mechanism, with no search for steps or codes in the parents at these positions."""
        return self

    @abstractmethod
    def trial(self, parents: Parents, values: Floats, column: Column) -> Trial[FittedMechanism]: ...

    def fit(self, parents: Parents, values: Floats, column: Column) -> FittedMechanism:
        return self.trial(parents, values, column).fitted


def held_out_shares(values: Floats) -> Floats:
    """Per row, the share of the other rows that have its value."""
    _, classes, counts = tally(values)
    return np.asarray((np.maximum(counts - 1.0, 0.5) / max(len(values) - 1, 1))[classes])


def covered(below: Floats, above: Floats) -> Floats:
    """Per row, how much of the noise that gives its value lies in the central interval."""
    tail = (1 - COVERAGE) / 2
    above = np.maximum(above, below + 1e-12)
    return np.asarray((above.clip(tail, 1 - tail) - below.clip(tail, 1 - tail)) / (above - below))


def judge(
    fitted: FittedMechanism, parents: Parents, values: Floats, column: Column
) -> Trial[FittedMechanism]:
    """The record of any fitted mechanism on these rows."""
    below, above = (fitted.recover(parents, edge) for edge in column.support.window(values))
    if column.n_levels:
        return Trial(fitted, above - below, values, values)
    drawn = [fitted.evaluate(parents, np.full(len(values), u)) for u in (np.arange(16) + 0.5) / 16]
    noisy = bool((drawn[0] != drawn[-1]).any())
    inside = covered(below, above)[: None if noisy else 0]
    return Trial(fitted, above - below, np.mean(drawn, axis=0), values, inside)
