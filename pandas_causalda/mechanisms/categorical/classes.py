"""What the mechanisms for a few distinct values share."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from pandas_causalda.base.records import Signature, sorted_values
from pandas_causalda.base.types import Floats
from pandas_causalda.data.columns import Column
from pandas_causalda.data.parents import Parents
from pandas_causalda.mechanisms.base import FittedMechanism

_MOST_OUTCOMES = 256
"""Sampling holds a probability for each outcome and row, so a file may not ask for more."""


@dataclass(frozen=True, eq=False)
class Classes(FittedMechanism):
    """A choice among `outcomes`, which are sorted."""

    outcomes: Floats

    @abstractmethod
    def cumulative(self, parents: Parents) -> Floats:
        """Per outcome but the last, and per row, the cumulative probability."""

    def probabilities(self, parents: Parents) -> Floats:
        shares = np.concatenate([cumulative := self.cumulative(parents), [np.ones(parents.n_rows)]])
        shares[1:] -= cumulative
        return shares

    def evaluate(self, parents: Parents, noise: Floats) -> Floats:
        passed: Any = np.zeros(len(noise), dtype=np.min_scalar_type(len(self.outcomes)))
        for threshold in self.cumulative(parents):
            passed += (threshold <= noise).view(np.uint8)
        return np.asarray(self.outcomes.take(passed))

    def recover(self, parents: Parents, values: Floats) -> Floats:
        padded = np.pad(self.cumulative(parents), ((1, 1), (0, 0)), constant_values=(0, 1))
        return padded[np.searchsorted(self.outcomes, values, "right"), np.arange(len(values))]

    def draw(self, parents: Parents, noise: Floats, column: Column) -> Floats:
        return self.evaluate(parents, noise)  # observed values are valid already

    def mean(self, parents: Parents, column: Column) -> Floats:
        return self.outcomes @ self.probabilities(parents)

    def level_probabilities(self, parents: Parents, column: Column) -> tuple[Floats, Floats]:
        return self.outcomes, self.probabilities(parents)

    def is_valid(self, signature: Signature) -> Any:
        levels = np.arange(signature.output) if signature.output else self.outcomes
        return are_outcomes(self.outcomes) and np.isin(self.outcomes, levels).all()


def are_outcomes(values: Floats) -> bool:
    return len(values) <= _MOST_OUTCOMES and sorted_values(values)
