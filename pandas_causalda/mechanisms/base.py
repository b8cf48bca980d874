"""What a mechanism is: the distribution of one column given its parents."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from pandas_causalda.base.records import Record
from pandas_causalda.base.types import Floats
from pandas_causalda.data.columns import Column
from pandas_causalda.data.parents import Parents

_EDGE = 1e-12
"""Keeps recovered noise inside (0, 1), where every quantile is finite."""
_NORMAL_SCORES = np.arange(-3.75, 3.5, 0.5)
"""Where `integrate` evaluates. Half a deviation apart, a smooth integrand is exact to 0.1%."""
_LISTED_LEVELS = 256  # a counterfactual holds a probability for each level and row
GOLDEN_RATIO = (5**0.5 - 1) / 2
"""Its multiples, modulo 1, spread evenly over any run of rows."""


class Facts(NamedTuple):
    """Observed rows of one node, with random numbers for the noise that they leave open."""

    column: Column
    parents: Parents
    values: Floats
    uniform: Floats
    exponential: Callable[[int], Floats]
    """Gives that many standard exponential numbers for each row, with the rows last."""


class FittedMechanism(Record, ABC):
    """A conditional distribution, as its quantile function and its distribution function.

    Your own needs only `evaluate` and `recover`, and need not inherit from this class.

    Attributes
    ----------
    description : str
        A phrase for the summary.
    exact : bool
        If true, values are not moved to the column's inferred decimals and bounds.
    """

    exact: bool = False

    @cached_property
    def description(self) -> str:
        return type(self).__name__

    @abstractmethod
    def evaluate(self, parents: Parents, noise: Floats) -> Floats:
        """The conditional quantile function.

        Parameters
        ----------
        parents : Parents
        noise : ndarray
            Uniform on (0, 1). More noise never gives a smaller value.

        Returns
        -------
        ndarray
            One encoded value for each row.
        """

    def recover(self, parents: Parents, values: Floats) -> Floats:
        """The conditional distribution function, which recovers the noise from a value.

        Parameters
        ----------
        parents : Parents
        values : ndarray
            Encoded, and possibly infinite.

        Returns
        -------
        ndarray
            For each row, the probability of at most this value.
        """
        return recover_by_bisection(self, parents, values)

    def between(self, parents: Parents, below: Floats, above: Floats) -> Floats:
        """For each row, the probability of a value in (below, above].

        :meta private:
        """
        return self.recover(parents, above) - self.recover(parents, below)

    def draw(self, parents: Parents, noise: Floats, column: Column) -> Floats:
        """`evaluate`, moved to the nearest values that the column can have."""
        values = np.asarray(self.evaluate(parents, noise), dtype=float)
        if values.shape != noise.shape or not np.isfinite(values.sum()):
            raise ValueError(
                f"The mechanism of {column.name!r} ({self.description}) must give one value per "
                "row, all of them finite. cda.check_mechanism tests a mechanism's rules."
            )
        return self.snap(values, column)

    def snap(self, values: Floats, column: Column) -> Floats:
        """The nearest valid values. Those of an `exact` mechanism lose only rounding errors."""
        support = column.support
        valid = support.snap(values)
        if column.n_levels or not self.exact:
            return valid
        tolerance = 1e-11 * (np.abs(values) + support.high - support.low)
        return np.where(np.abs(valid - values) <= tolerance, valid, values)

    def mean(self, parents: Parents, column: Column) -> Floats:
        """For each row, the expected value of `draw`."""
        return integrate(lambda noise: self.draw(parents, noise, column), parents.n_rows)

    def counterfactual(self, facts: Facts, parents: Parents) -> Floats:
        """The values that the rows would have had with these parents: those of the same rank.

        Unordered levels have no rank, and follow the Gumbel-max model (Oberst and Sontag 2019).
        """
        column, before, values, uniform, _ = facts
        if column.kind == "categorical" and column.n_levels <= _LISTED_LEVELS:
            return self._gumbel_max(facts, parents)
        support = column.support
        low, high = (self.recover(before, edge) for edge in support.cell(values))
        noise = (low + uniform * (high - low)).clip(_EDGE, 1 - _EDGE)
        old, new = (self.draw(inputs, noise, column) for inputs in (before, parents))
        if column.n_levels:
            return np.where(new == old, values, new)
        # A value that no noise gives, such as a far outlier, keeps its distance from the nearest.
        rest = values - old
        odd = (np.abs(rest) > 1e-9 * (support.high - support.low)) & ~np.isin(new, support.masses)
        if odd.any():
            new[odd] = self.constrain(parents.take(odd), support.snap(new[odd] + rest[odd]))
        return new

    def level_probabilities(self, parents: Parents, column: Column) -> tuple[Floats, Floats]:
        """The codes of a column of labels, and for each of them and each row its probability."""
        codes = np.arange(float(column.n_levels))
        reached = [self.recover(parents, np.full(parents.n_rows, code + 0.5)) for code in codes]
        return codes, np.diff(reached, axis=0, prepend=0)

    def _gumbel_max(self, facts: Facts, parents: Parents) -> Floats:
        codes, old = self.level_probabilities(facts.parents, facts.column)
        new = self.level_probabilities(parents, facts.column)[1]
        waits = facts.exponential(len(codes) + 1)
        arrivals = np.maximum(old, 1e-300) * waits[0] + waits[1:] * (codes[:, None] != facts.values)
        return np.asarray(codes[(arrivals / np.maximum(new, 1e-300)).argmin(axis=0)])

    def constrain(self, parents: Parents, values: Floats) -> Floats:
        """The nearest values that obey the mechanism's constraints, if it has any."""
        return values


@runtime_checkable
class Mechanism(Protocol):
    """Anything that learns a `FittedMechanism`."""

    def fit(self, parents: Parents, values: Floats, column: Column) -> FittedMechanism:
        """Learn the distribution of a column given its parents.

        Parameters
        ----------
        parents : Parents
        values : ndarray
            The column's encoded values, none of them missing.
        column : Column

        Returns
        -------
        FittedMechanism
            Or any object with its methods ``evaluate`` and ``recover``.
        """


def recover_by_bisection(mechanism: FittedMechanism, parents: Parents, values: Floats) -> Floats:
    """A ``recover`` for mechanisms that have only a quantile function.

    Parameters
    ----------
    mechanism : object with ``evaluate``
    parents : Parents
    values : ndarray

    Returns
    -------
    ndarray
        For each row, the probability of at most this value, to about nine decimals.
    """
    low, high = np.zeros(len(values)), np.ones(len(values))
    for _ in range(32):
        middle = (low + high) / 2
        reached = mechanism.evaluate(parents, middle) <= values
        low, high = np.where(reached, middle, low), np.where(reached, high, middle)
    return np.where(high == 1, 1, low)


def even_noise(size: int) -> Floats:
    """A low-discrepancy sequence: every stretch of it covers 0 to 1 evenly."""
    return np.asarray((np.arange(size) * GOLDEN_RATIO + 0.5) % 1, dtype=float)


def integrate(quantiles: Callable[[Floats], Floats], n_rows: int) -> Floats:
    """The mean of a quantile function, by the trapezoid rule on normal scores.

    Each row has its own offset, so that the errors at the steps of a discrete column cancel.
    """
    from scipy.special import ndtr

    offsets = even_noise(n_rows) / 2
    total, mass = np.zeros((2, n_rows))
    for start in _NORMAL_SCORES:
        scores = start + offsets
        weights = np.exp(-(scores**2) / 2)
        total += weights * quantiles(ndtr(scores))
        mass += weights
    return np.asarray(total / mass)
