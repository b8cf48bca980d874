"""What a mechanism is: how one column follows from its parents and its noise."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from pandas_causalda._types import Floats
from pandas_causalda.columns import Column


@dataclass(frozen=True, eq=False)
class Parents:
    """Rows of a node's parents, encoded as floats.

    A value is NaN only where it does not exist, such as the spouse's age of a single person.
    """

    columns: tuple[Column, ...]
    values: tuple[Floats, ...]
    n_rows: int

    def __iter__(self) -> Iterator[tuple[Column, Floats]]:
        return zip(self.columns, self.values, strict=True)

    def take(self, rows: Any) -> "Parents":
        """The rows at these positions, or where this mask is true."""
        size = int(rows.sum()) if rows.dtype == bool else len(rows)
        return Parents(self.columns, tuple(values[rows] for values in self.values), size)

    def frame(self) -> pd.DataFrame:
        """The parents with their own names and dtypes."""
        series = {column.name: column.series(values) for column, values in self}
        return pd.DataFrame(series, index=pd.RangeIndex(self.n_rows))


@runtime_checkable
class FittedMechanism(Protocol):
    """A conditional distribution, as its quantile function and its distribution function.

    Optional attributes: ``description``, a phrase for the summary; and ``exact``, which when true
    keeps values from being moved to the column's inferred decimals and bounds.
    """

    def evaluate(self, parents: Parents, noise: Floats) -> Floats:
        """One encoded value per row, from noise uniform on (0, 1). More noise never gives less."""

    def recover(self, parents: Parents, values: Floats) -> Floats:
        """Per row, the most noise that gives at most this value. Values may be infinite."""


@runtime_checkable
class Mechanism(Protocol):
    """Anything that learns a `FittedMechanism`."""

    def fit(self, parents: Parents, values: Floats, column: Column) -> FittedMechanism:
        """Learn from the encoded ``values`` of ``column``, which have no gaps."""


def recover_by_bisection(mechanism: FittedMechanism, parents: Parents, values: Floats) -> Floats:
    """A ``recover`` for mechanisms that have only a quantile function."""
    low, high = np.zeros(len(values)), np.ones(len(values))
    for _ in range(32):
        middle = (low + high) / 2
        reached = mechanism.evaluate(parents, middle) <= values
        low, high = np.where(reached, middle, low), np.where(reached, high, middle)
    return np.where(high == 1, 1, low)
