"""Columns of numbers."""

from dataclasses import dataclass, field, replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.base.messages import ColumnError
from pandas_causalda.base.records import Signature, ascending
from pandas_causalda.base.types import Floats, Name
from pandas_causalda.data.columns.base import Column, saturate
from pandas_causalda.data.columns.codes import with_codes
from pandas_causalda.data.columns.names import names_money
from pandas_causalda.data.columns.placeholders import find_placeholders, is_conventional
from pandas_causalda.data.columns.remedies import assignment, distinct_texts, to_numbers
from pandas_causalda.data.columns.scales import with_scale_ends
from pandas_causalda.data.columns.support import Grid, Support, infer_support

LARGEST = 1e150
"""Squares of larger numbers overflow."""
_IRRATIONAL = 2**0.5  # its multiples, modulo 1, spread evenly


@dataclass(frozen=True, eq=False)
class NumberColumn(Column, stored_as="number_column"):
    """A column of integers or floats, in any container."""

    storage: np.dtype[Any]
    origin: int = 0
    """Subtracted from integers that are too large for a float to tell apart."""
    placeholder_shares: Floats = field(default_factory=lambda: np.empty(0))
    """The cumulative share of the missing values that are written as each placeholder."""

    @property
    def resolution(self) -> float:
        return float(self.storage.kind != "f" or self.kind != "continuous")

    @property
    def writes_placeholders(self) -> bool:
        return len(self.placeholder_shares) > 0

    @property
    def is_single(self) -> bool:
        return self.storage == np.float32

    @property
    def units(self) -> tuple[float, float]:
        return 1.0, float(self.origin)

    @property
    def capacity(self) -> tuple[float, float] | None:
        if self.storage.kind == "f":
            top = float(np.finfo(self.storage).max)
            return None if self.storage == np.float64 else (-top, top)
        return None if self.storage == np.int64 else self._range(np.iinfo(self.storage))

    def encode(self, series: "pd.Series[Any]") -> Floats:
        try:
            if self.origin:
                series = series.astype(object) - self.origin
            values = series.to_numpy(dtype=np.float64, na_value=np.nan)
        except (TypeError, ValueError):
            raise ColumnError(
                f"{self.name!r} should hold numbers.", to_numbers(self.name, distinct_texts(series))
            ) from None
        if (np.abs(values) > LARGEST).any():
            remedy = assignment(self.name, f"{{}}.mask({{}}.abs() > {LARGEST:g})")
            raise ValueError(
                f"{self.name!r} holds infinite values, or values beyond {LARGEST:g}. To replace "
                f"them with missing values: {remedy}."
            )
        return values

    def decode(self, values: Floats) -> Any:
        if self.writes_placeholders:
            values = self._with_placeholders(values)
        if self.storage == np.float64:
            stored = values
        elif self.storage.kind == "f":
            top = float(np.finfo(self.storage).max)
            stored = values.clip(-top, top).astype(self.storage)
        else:
            limits = np.iinfo(self.storage)
            whole = saturate(np.nan_to_num(values), *self._range(limits))
            stored = whole.astype(self.storage) + self.storage.type(self.origin)
        if self.dtype == self.storage:
            return stored
        boxed = pd.array(stored, dtype=self.dtype)
        if (missing := np.isnan(values)).any():
            return boxed.take(np.where(missing, -1, np.arange(len(missing))), allow_fill=True)
        return boxed

    def _with_placeholders(self, values: Floats) -> Floats:
        """Missing values as the data write them. Several ways take turns, each at its rate."""
        turns = np.arange(len(values)) * _IRRATIONAL % 1
        ways = np.searchsorted(self.placeholder_shares, turns, side="right")
        return np.where(np.isnan(values), np.append(self.placeholders, np.nan)[ways], values)

    def _range(self, limits: "np.iinfo[Any]") -> tuple[int, int]:
        low, high = limits.min - self.origin, limits.max - self.origin
        return max(low, limits.min), min(high, limits.max)

    def literal(self, value: Any) -> "pd.Series[Any]":
        number = self._number(value)
        if self.storage.kind == "f":
            return self.series(np.array([float(number)]))
        limits = np.iinfo(self.storage)
        closest = min(max(round(number), limits.min), limits.max)
        if closest != number:
            if self.support.limits[0] == 0:
                closest = max(closest, 0)
            raise ValueError(
                f"{self.name!r} holds whole numbers ({self.dtype}), so it cannot be {value!r}. "
                f"The nearest valid value is {closest}; or convert the column to float."
            )
        series: pd.Series[Any] = pd.Series([closest], dtype=self.dtype)
        return series

    def parse_limit(self, value: Any) -> float:
        if value in (-np.inf, np.inf):
            return float(value)
        return float(self._number(value) - self.origin)

    def parse_difference(self, amount: Any) -> float:
        return float(self._number(amount))

    def check_scalable(self) -> None:
        if self.origin:
            raise ValueError(f"{self.name!r} is too large to scale exactly. Convert it to float.")

    def _number(self, value: Any) -> Any:
        number: Any = value.item() if isinstance(value, np.generic) else value
        if not isinstance(number, Real | Decimal) or not abs(number) <= LARGEST:  # type: ignore[operator]
            raise ValueError(
                f"{self.name!r} holds numbers, so it needs a finite number, not {value!r}."
            )
        return number

    def is_valid(self, signature: Signature) -> Any:
        return (
            self.kind in ("binary", "continuous", "count")
            and isinstance(self.storage, np.dtype)
            and self.storage.kind in "iuf"
            and self.dtype.kind in "iufO"
            and len(self.placeholder_shares) in (0, len(self.placeholders))
            and ascending(self.placeholder_shares)
        )


def number_column(
    name: Name, series: "pd.Series[Any]", kind: str | None, unknown: Floats | tuple[()] = ()
) -> NumberColumn:
    """Describe a series of numbers. Without a ``kind``, its values decide.

    The values in ``unknown`` are placeholders, however near the others they lie.
    """
    present = series.dropna() if series.hasnans else series
    storage = np.asarray(present.iloc[:1] if series.dtype != object else present.tolist()).dtype
    if storage.kind not in "iuf":
        storage = np.dtype(np.float64)
    origin = 0
    if storage.kind != "f" and storage.itemsize == 8:
        low, high = int(present.min()), int(present.max())
        # Far from zero, a float cannot tell neighbours apart.
        if min(abs(low), abs(high)) > 2**52 and low * high > 0:
            origin = low - min(2**40, low - np.iinfo(storage).min)
    column = NumberColumn(name, "continuous", series.dtype, Support(0, 0), storage, origin)
    values = column.encode(present)
    values = values[~np.isnan(values)]  # Arrow tells NaN from null
    if not len(values):
        raise ColumnError(
            f"{name!r} holds only NaN.", "Fill some of it, or take it out of the graph."
        )
    far = () if kind else find_placeholders(values, money=names_money(name))
    if len(far) or len(unknown):
        placeholders = np.union1d(far, unknown)
        column = _with_placeholders(column, placeholders, values, len(series) - len(values))
        values = values[~np.isin(values, placeholders)]

    def describe(values: Floats) -> Support:
        support = infer_support(values, has_zero=not origin, single=storage == np.float32)
        return with_scale_ends(support, name, values)

    support = with_codes(describe(values), name, values, describe)
    whole = storage.kind != "f" or (support.grid is not None and support.grid.scale == 1)
    if kind is None:
        two_valued = bool(np.isin(values, (support.low, support.high)).all())
        if whole and support.limits == (0, 1):
            kind = "binary"
        else:
            kind = "count" if whole and (storage.kind != "f" or not two_valued) else "continuous"
    elif kind == "count" and not whole:
        raise ColumnError(
            f"{name!r} holds fractions, so its kind cannot be 'count'.",
            f"Round it: {assignment(name, '{}.round()')}.",
        )
    elif kind == "continuous":
        support = _loosened(support, integer=storage.kind != "f", whole=whole)
    return replace(column, kind=kind, support=support)


def _with_placeholders(
    column: NumberColumn, placeholders: Floats, values: Floats, n_missing: int
) -> NumberColumn:
    """New rows have the table's ways to say "not known", but none of its slips."""
    counts = np.array([(values == value).sum() * is_conventional(value) for value in placeholders])
    shares = counts.cumsum() / (counts.sum() + n_missing) if counts.any() else np.empty(0)
    return replace(
        column, placeholders=placeholders, placeholder_shares=shares, has_missing=bool(counts.any())
    )


def _loosened(support: Support, *, integer: bool, whole: bool) -> Support:
    """The support of a column that the user calls continuous: values may fall between."""
    grid = Grid() if integer else None if whole else support.grid
    landmarks = (
        support.landmarks if len(support.landmarks) else np.unique([support.low, support.high])
    )
    return replace(support, grid=grid, atoms=np.empty(0), few_valued=False, landmarks=landmarks)
