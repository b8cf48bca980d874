"""Columns of dates, times and durations."""

import datetime as dt
from dataclasses import dataclass, replace
from numbers import Number, Real
from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.base.messages import ColumnError
from pandas_causalda.base.records import Signature
from pandas_causalda.base.types import Floats, Name
from pandas_causalda.data.columns.base import Column, saturate
from pandas_causalda.data.columns.calendars import calendar_of
from pandas_causalda.data.columns.remedies import assignment
from pandas_causalda.data.columns.support import Support, infer_support
from pandas_causalda.data.columns.text import DateStyle

_NAT = np.iinfo(np.int64).min


@dataclass(frozen=True, eq=False)
class TimeColumn(Column, stored_as="time_column"):
    """Times, counted in steps of `step` ticks from `origin`."""

    unit: str
    zone: Any = None
    daily: bool = False
    """Whole days apart on the local clock, which a change to summer time must not upset."""
    dates_only: bool = False
    style: DateStyle | None = None
    origin: int = 0
    step: int = 1

    @property
    def resolution(self) -> float:
        return self._ticks_in(pd.Timedelta(days=1)) / self.step if self.dates_only else 0.0

    @property
    def units(self) -> tuple[float, float]:
        day = self._ticks_in(pd.Timedelta(days=1))
        return self.step / day, self.origin / day

    def compares_with(self, other: Column) -> bool:
        return other.kind == self.kind

    def convert(self, other: Column, values: Floats) -> Floats:
        assert isinstance(other, TimeColumn)
        times = other.times(values)
        if self.zone is not None and other.zone is None:  # in this column's local time
            times = self._on_local_clock(times)
        return self.encode(pd.Series(times))

    def encode(self, series: "pd.Series[Any]") -> Floats:
        ticks = self.ticks(series)
        # Dividing first keeps differences of distant times from overflowing.
        whole, rest = np.divmod(ticks, self.step)
        base, base_rest = divmod(self.origin, self.step)
        steps = whole - float(base) if abs(base) < 2**52 else (whole - base).astype(float)
        return np.where(ticks == _NAT, np.nan, steps + (rest - base_rest) / self.step)

    def ticks(self, series: "pd.Series[Any]") -> Any:
        """The times as integers of `unit`."""
        try:
            index = _native(series, self.kind, self.style and self.style.lenient())
        except (TypeError, ValueError) as error:
            cause = str(error).partition(". You might")[0]  # pandas goes on with its own options
            raise ColumnError(
                f"{self.name!r} should hold {self.kind} values ({cause}).",
                "Drop that row if it is a total or a note, or else write it like the others.",
            ) from None
        if self.zone is not None:
            index = index.tz_localize(self.zone) if index.tz is None else index
            index = index.tz_convert(self.zone if self.daily else "UTC")
        if self.kind == "datetime":
            index = index.tz_localize(None)
        return index.as_unit(self.unit).asi8

    def decode(self, values: Floats) -> Any:
        return self._contained(self.times(values))

    def times(self, values: Floats) -> Any:
        first, last = ((limit - self.origin) // self.step for limit in self._tick_limits())
        known = np.nan_to_num(values)
        whole = saturate(np.floor(known), max(first + 1, _NAT + 1), min(last - 1, -_NAT - 1))
        rest = np.rint((known - whole).clip(0, 1) * self.step).astype(np.int64)
        ticks = whole.astype(np.int64) * self.step + rest + self.origin
        ticks[np.isnan(values)] = _NAT
        index: Any = pd.Index(ticks.view(f"{self.kind}64[{self.unit}]"))
        if self.zone is not None and self.daily:
            return self._on_local_clock(index)
        return index if self.zone is None else index.tz_localize("UTC").tz_convert(self.zone)

    def _on_local_clock(self, index: Any) -> Any:
        summer = np.ones(len(index), dtype=bool)
        return index.tz_localize(self.zone, ambiguous=summer, nonexistent="shift_forward")

    def _contained(self, index: Any) -> Any:
        if isinstance(self.dtype, pd.PeriodDtype):
            return index.to_period(self.dtype.freq).array
        if self.style and self.dtype.kind in "iuf":
            written = pd.Series(self.style.write(index)).astype(float)
            return (
                written.astype("Int64" if self.dtype.kind != "f" else float)
                .astype(self.dtype)
                .array
            )
        if self.style:
            return pd.array(self.style.write(index), dtype=self.dtype)
        if self.dates_only:
            return pd.array(np.where(index.isna(), None, index.date), dtype=self.dtype)
        return index.astype(self.dtype).array

    def _tick_limits(self) -> tuple[int, int]:
        if self.unit == "ns" or self.kind == "timedelta":
            margin = 2 * self._ticks_in(pd.Timedelta(days=1))  # room for a zone's offset
            return _NAT + margin, -_NAT - margin
        first, last = np.array(["0001-01-03", "9999-12-30"], f"M8[{self.unit}]").view(np.int64)
        return int(first), int(last)

    def _ticks_in(self, span: pd.Timedelta) -> int:
        return int(span.to_timedelta64().astype(f"m8[{self.unit}]").astype(np.int64))

    def literal(self, value: Any) -> "pd.Series[Any]":
        stamp = self._time(value, self.kind)
        index: Any = pd.Index([stamp])
        if self.zone is not None:
            index = index.tz_convert(self.zone) if index.tz else self._on_local_clock(index)
        elif getattr(index, "tz", None):
            raise ValueError(f"{self.name!r} has no time zone, so give {value!r} without one.")
        series: pd.Series[Any] = pd.Series(
            self._contained(index.as_unit(self.unit)), dtype=self.dtype
        )
        return series

    def parse_difference(self, amount: Any) -> float:
        return self._ticks_in(self._time(amount, "timedelta")) / self.step

    def check_scalable(self) -> None:
        if self.kind == "datetime":
            raise ValueError(f"{self.name!r} holds dates, which cannot be scaled. Use Shift.")

    def _time(self, value: Any, kind: str) -> Any:
        """A Timestamp or Timedelta. Bare numbers are refused, since they have no unit."""
        if isinstance(value, pd.Period):
            return value.start_time
        if self.style and kind == "datetime" and isinstance(value, str | Real):
            written = self.style.read(pd.Series([str(value)]), errors="coerce")[0]
            value = value if pd.isna(written) else written
        try:
            time = pd.Timestamp(value) if kind == "datetime" else pd.Timedelta(value)
        except (TypeError, ValueError):
            time = None
        bare = isinstance(value, Number) and not isinstance(value, np.timedelta64)
        bare |= kind == "timedelta" and isinstance(value, str) and value.lstrip(" +-").isdigit()
        if bare or pd.isna(time):
            example = "a date such as '2024-03-01'" if kind == "datetime" else "a span such as '7D'"
            raise ValueError(f"{self.name!r} needs {example}, not {value!r}.")
        return time

    def is_valid(self, signature: Signature) -> Any:
        return (
            self.kind in ("datetime", "timedelta")
            and self.unit in ("s", "ms", "us", "ns")
            and self.step > 0
        )


def time_column(
    name: Name, series: "pd.Series[Any]", kind: str, style: DateStyle | None = None
) -> TimeColumn:
    """Describe a series of times; ``style`` says how it writes them if they are text."""
    present = series.dropna()
    try:
        index = _native(present, kind, style)
    except (TypeError, ValueError) as error:
        remedy = assignment(name, "pd.to_datetime({}, utc=True)")
        raise ColumnError(
            f"{name!r} holds times that do not go together ({error}).",
            f"Convert it first: {remedy}.",
        ) from None
    zone = getattr(index, "tz", None)
    daily = zone is not None and len(set(index.tz_localize(None).time)) == 1
    dates_only = style.dates_only if style else type(present.iloc[0]) is dt.date
    column = TimeColumn(
        name, kind, series.dtype, Support(0, 0), index.unit, zone, daily, dates_only, style
    )
    ticks = np.unique(column.ticks(present))
    origin = int(ticks[len(ticks) // 2]) if kind == "datetime" else 0
    step = int(np.gcd.reduce(np.diff(ticks))) if origin else int(np.gcd.reduce(ticks))
    if len(ticks) < 8:  # few times share a long step by coincidence
        step = int(np.gcd(step, column._ticks_in(pd.Timedelta(days=1))))
    column = replace(column, origin=origin, step=abs(step))
    support = infer_support(column.encode(present), has_zero=kind == "timedelta")
    if kind == "timedelta" and support.limits[1] > 0:  # a count of steps is no share
        support = replace(support, limits=(support.limits[0], np.inf))
    if kind == "datetime":
        support = replace(support, ends=(support.low, support.high))
    if kind == "datetime" and (calendar := calendar_of(index, series.dtype)) is not None:
        support = replace(support, atoms=column.encode(pd.Series(calendar)))
    return replace(column, support=support)


def _native(series: "pd.Series[Any]", kind: str, style: DateStyle | None) -> Any:
    """The series as a DatetimeIndex or TimedeltaIndex."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        series = series.astype(series.dtype.categories.dtype)
    if style and series.dtype.kind != "M":
        return style.read(series)
    if isinstance(series.dtype, pd.PeriodDtype):
        return pd.PeriodIndex(series).to_timestamp()
    if isinstance(series.dtype, pd.ArrowDtype):
        series = series.array.__arrow_array__().to_pandas(date_as_object=False)
    if series.dtype.kind in "iufb":
        raise TypeError("numbers have no unit")
    return pd.DatetimeIndex(series) if kind == "datetime" else pd.TimedeltaIndex(series)
