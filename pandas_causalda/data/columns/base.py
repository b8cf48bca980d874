"""What every column can do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.base.cache import size_of_fields
from pandas_causalda.base.records import Record
from pandas_causalda.base.types import Floats, Name
from pandas_causalda.data.columns.support import Support

KINDS = ("continuous", "count", "binary", "categorical", "ordinal", "datetime", "timedelta")


@dataclass(frozen=True, eq=False)
class Column(Record, ABC):
    """Turns a column into floats, with NaN for missing values, and floats back into its dtype.

    Numbers stay as they are, labels become the codes 0 to ``n_levels - 1``, and times count
    the column's own step from an origin.
    """

    name: Name
    kind: str
    dtype: Any
    support: Support
    has_missing: bool = field(default=False, kw_only=True)
    """Whether new rows have missing values too, be they written as NaN or as placeholders."""
    placeholders: Floats = field(default_factory=lambda: np.empty(0), kw_only=True)
    """Values that are read as missing."""

    @cached_property
    def nbytes(self) -> int:
        """For the cache, in which every child's entry holds this column too.

        :meta private:
        """
        return size_of_fields(self)

    @property
    def n_levels(self) -> int:
        """How many labels the column has; 0 for numbers and times."""
        return 0

    @property
    def resolution(self) -> float:
        """The encoded step that an intervention's values are rounded to; 0 for none."""
        return 1.0

    @property
    def is_numeric(self) -> bool:
        """Whether sums of encoded values make sense."""
        return True

    @property
    def writes_placeholders(self) -> bool:
        """Whether `decode` writes missing values as placeholders.

        :meta private:
        """
        return False

    @property
    def is_single(self) -> bool:
        """Whether the values were stored with only about seven digits."""
        return False

    @property
    def units(self) -> tuple[float, float]:
        """The factor and the offset that turn encoded values into numbers, or into days."""
        return 1.0, 0.0

    def compares_with(self, other: "Column") -> bool:
        """Whether a value of this column can be less or more than one of the other."""
        return type(other) is type(self) and not self.n_levels and self.units == other.units

    def convert(self, other: "Column", values: Floats) -> Floats:
        """A comparable column's encoded values, as this column would encode them."""
        return values

    @property
    def capacity(self) -> tuple[float, float] | None:
        """The encoded limits of a dtype that is narrow enough for values to reach them."""
        return None

    @abstractmethod
    def encode(self, series: "pd.Series[Any]") -> Floats:
        """The series as floats. Missing values, and unknown labels, are NaN."""

    @abstractmethod
    def decode(self, values: Floats) -> Any:
        """A numpy or pandas array of the column's dtype."""

    @abstractmethod
    def literal(self, value: Any) -> "pd.Series[Any]":
        """A user's value as one row of the column, or an error that names a valid one."""

    def read(self, series: "pd.Series[Any]") -> Floats:
        """Observed values to learn from: `encode`, with NaN for the placeholders too."""
        return self.without_placeholders(self.encode(series))

    def without_placeholders(self, values: Floats) -> Floats:
        if not len(self.placeholders):
            return values
        return np.where(np.isin(values, self.placeholders), np.nan, values)

    def parse(self, value: Any) -> float:
        """A user's value, checked and encoded."""
        return float(self.encode(self.literal(value))[0])

    def parse_limit(self, value: Any) -> float:
        """The end of an interval, which need not be a value that the column can hold."""
        return self.parse(value)

    def parse_difference(self, amount: Any) -> float:
        """The encoded size of a shift."""
        raise ValueError(
            f"{self.name!r} holds labels, which cannot be shifted or scaled. "
            "Set a level, or give {level: probability}."
        )

    def check_scalable(self) -> None:
        """Raise unless the encoded zero is the column's true zero."""
        self.parse_difference(0)

    def unseen(self, values: Floats) -> Any:
        """Which values lie outside what the data showed."""
        return (values < self.support.low) | (values > self.support.high)

    def series(self, values: Floats) -> "pd.Series[Any]":
        """The decoded values as a Series."""
        series: pd.Series[Any] = pd.Series(
            self.decode(values), dtype=self.dtype, name=self.name, copy=False
        )
        return series

    def value(self, encoded: float) -> Any:
        """One decoded value, as a plain Python object where there is one."""
        return self.series(np.array([encoded], dtype=float)).tolist()[0]


def saturate(values: Floats, low: int, high: int) -> Floats:
    """Round to whole numbers that convert to integers in [low, high] without wrapping."""
    inner = [
        float(limit) if abs(float(limit)) <= abs(limit) else np.nextafter(float(limit), 0)
        for limit in (low, high)
    ]
    return np.rint(np.clip(values, inner[0], inner[1]))
