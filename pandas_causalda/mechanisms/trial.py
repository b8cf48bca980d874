"""A fitted mechanism with its record on rows it did not see."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from pandas_causalda._types import Floats
from pandas_causalda.columns import Column
from pandas_causalda.mechanisms.protocol import FittedMechanism, Parents

Fitted = TypeVar("Fitted", bound=FittedMechanism, covariant=True)

SMALLEST_CHANCE = 1e-9


@dataclass(frozen=True, eq=False)
class Trial(Generic[Fitted]):
    fitted: Fitted
    chances: Floats
    """Per row, the held-out probability of its value's window."""
    means: Floats
    """Per row, the held-out expected value."""
    values: Floats

    @classmethod
    def unscored(cls, fitted: Fitted) -> "Trial[Fitted]":  # type: ignore[misc]
        return cls(fitted, *np.empty((3, 0)))

    @property
    def score(self) -> float:
        """The held-out log-likelihood, comparable between mechanisms of one column."""
        return float(np.log(np.maximum(self.chances, SMALLEST_CHANCE)).sum())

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
            1 - np.log(self.chances.clip(floor)).sum() / np.log(baseline.clip(floor)).sum()
        )


class SelfScoring(ABC):
    """A mechanism that needs no second fit to tell its held-out quality."""

    @abstractmethod
    def trial(self, parents: Parents, values: Floats, column: Column) -> Trial[FittedMechanism]: ...

    def fit(self, parents: Parents, values: Floats, column: Column) -> FittedMechanism:
        return self.trial(parents, values, column).fitted


def held_out_shares(values: Floats) -> Floats:
    """Per row, the share of the other rows that have its value."""
    _, classes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray(np.maximum(counts[classes] - 1.0, 0.5) / max(len(values) - 1, 1))


def judge(
    fitted: FittedMechanism, parents: Parents, values: Floats, column: Column
) -> tuple[Floats, Floats]:
    """The chances and means that any fitted mechanism gives to these rows."""
    below, above = column.support.window(values)
    chances = fitted.recover(parents, above) - fitted.recover(parents, below)
    if column.n_levels:
        return chances, values
    levels = (np.arange(16) + 0.5) / 16
    return chances, np.mean([fitted.evaluate(parents, np.full(len(values), u)) for u in levels], 0)
