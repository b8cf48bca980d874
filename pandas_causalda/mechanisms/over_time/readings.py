"""The inputs that a mechanism reads off whole series."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.base.records import Record, Signature, finite, sorted_values
from pandas_causalda.base.types import Floats, Name
from pandas_causalda.data.columns import Column, LabelColumn, describe_column
from pandas_causalda.data.columns.numbers import NumberColumn
from pandas_causalda.data.panels.panel import Layout
from pandas_causalda.data.parents import Parents
from pandas_causalda.graph.arrows import format_lagged


@dataclass(frozen=True, eq=False)
class Lag(Record, stored_as="lag"):
    """A node's value some periods earlier, which is missing before the series starts."""

    source: Name
    periods: int
    column: Column

    @classmethod
    def of(cls, source: Column, periods: int) -> "Lag":
        """The column is named as in the graph's text, in a dtype that has missing values."""
        column = replace(source, name=format_lagged(source.name, periods), has_missing=True)
        if isinstance(source.dtype, np.dtype) and source.dtype.kind in "iub":
            if isinstance(column, LabelColumn):
                column = replace(column, dtype=np.dtype(object))
            elif isinstance(column, NumberColumn):
                column = replace(column, dtype=np.dtype(float), storage=np.dtype(float))
        return cls(source.name, periods, column)

    def read(self, values: Floats, layout: Layout) -> Floats:
        shifted = np.full(layout.periods.shape, np.nan)
        shifted[:, self.periods :] = layout.grid(values)[:, : -self.periods]
        return shifted.ravel()

    def is_valid(self, signature: Signature) -> Any:
        return self.periods > 0


@dataclass(frozen=True, eq=False)
class Reading(Record, ABC):
    column: Column

    @abstractmethod
    def read(self, parents: Parents, layout: Layout) -> Floats:
        """One value for each row of the layout, from the parents and their lags."""


@dataclass(frozen=True, eq=False)
class Clock(Reading, stored_as="clock"):
    """The row's time."""

    counts_periods: bool = False
    """Whether it is the period's number, in place of the time column's value."""

    def read(self, parents: Parents, layout: Layout) -> Floats:
        if self.counts_periods or not (timeline := layout.panel.timeline):
            return layout.periods.ravel().astype(float)
        first = int(layout.periods.min())
        every = timeline.values_at(np.arange(first, layout.periods.max() + 1))
        return np.asarray(every[layout.periods.ravel() - first])


@dataclass(frozen=True, eq=False)
class ByUnit(Reading, stored_as="by_unit"):
    values: Floats

    def read(self, parents: Parents, layout: Layout) -> Floats:
        return np.asarray(layout.each_row(self.values[layout.units]))


@dataclass(frozen=True, eq=False)
class ByParent(Reading, stored_as="by_parent"):
    """As `ByUnit` where the unit is a parent, so that it follows an intervention on that."""

    parent: int
    keys: Floats
    """The parent's values, sorted."""
    values: Floats

    def read(self, parents: Parents, layout: Layout) -> Floats:
        return np.interp(parents.values[self.parent], self.keys, self.values)

    def is_valid(self, signature: Signature) -> Any:
        sized = sorted_values(self.keys) and finite(self.values, len(self.keys))
        return sized and signature.has_inputs(self.parent)


@dataclass(frozen=True, eq=False)
class ByPeriod(Reading, stored_as="by_period"):
    values: Floats

    def read(self, parents: Parents, layout: Layout) -> Floats:
        return np.asarray(self.values[layout.known_periods.ravel()])


@dataclass(frozen=True, eq=False)
class ByUnitAndPeriod(Reading, stored_as="by_unit_and_period"):
    values: Floats

    def read(self, parents: Parents, layout: Layout) -> Floats:
        return np.asarray(self.values[layout.units[:, None], layout.known_periods].ravel())


@dataclass(frozen=True, eq=False)
class Adstock(Reading, stored_as="adstock"):
    """A weighted mean of a parent's present and past values."""

    parent: int
    kernel: Floats
    """The weights, from the present backwards."""
    usual: Floats
    """Each unit's usual value, which stands in for missing values and those before the start."""

    def read(self, parents: Parents, layout: Layout) -> Floats:
        from scipy.signal import lfilter

        usual = self.usual[layout.units, None]
        apart = np.nan_to_num(layout.grid(parents.values[self.parent]) - usual)
        return np.asarray(lfilter(self.kernel, [1.0], apart) + usual).ravel()

    def is_valid(self, signature: Signature) -> Any:
        return signature.has_inputs(self.parent) and self.kernel.ndim == 1 and self.kernel.size


def number_column(name: Name, values: Floats, kind: str = "continuous") -> Column:
    """Describes a computed input."""
    return describe_column(name, pd.Series(values.ravel(), dtype=float), kind)


def half_life(kernel: Floats) -> float:
    """The periods until half of an effect is spent: ``log(1/2) / log(rate)`` if it is geometric."""
    left = np.append(np.cumsum(kernel[::-1])[::-1] / kernel.sum(), 0).clip(1e-300)
    return float(np.interp(np.log(2), -np.log(left), np.arange(len(left)))) * (len(kernel) > 1)


def trimmed(kernel: Floats) -> Floats:
    """Without the tail that holds under a ten-thousandth, and adding up to 1."""
    kernel = kernel[: 1 + np.searchsorted(np.cumsum(kernel), (1 - 1e-4) * kernel.sum())]
    return np.asarray(kernel / kernel.sum())
