"""A column's encoded values in units that people read."""

import datetime as dt
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.data.columns import Column, LabelColumn, TimeColumn

SECONDS_IN = {"days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
_ZONED_DAYS = 100_000
"""Further from 1970 than this, a time zone keeps its offset."""


@dataclass(frozen=True)
class Units:
    """Shown values are ``zero + factor * encoded``. Dates are days since 1970, in local time."""

    column: Column
    name: str = ""
    factor: float = 1.0
    zero: float = 0.0
    zone: Any = None
    """That of dates which are encoded in UTC."""

    @classmethod
    def of(cls, column: Column) -> "Units":
        if not isinstance(column, TimeColumn):
            return cls(column)
        factor, zero = column.units
        if column.kind == "datetime":
            return cls(column, "days", factor, zero, None if column.daily else column.zone)
        step = factor * SECONDS_IN["days"]
        reach = max(-column.support.low, column.support.high) * step
        name = next((name for name, size in SECONDS_IN.items() if reach >= 3 * size), "seconds")
        return cls(column, name, step / SECONDS_IN[name])

    @property
    def is_date(self) -> bool:
        return self.column.kind == "datetime"

    @property
    def has_clock(self) -> bool:
        """Whether the dates have a time of day."""
        return self.is_date and bool(self.zone or self.factor % 1 or self.zero % 1)

    def shown(self, encoded: Any) -> Any:
        shown = self.zero + self.factor * encoded
        return shown + self._offset(shown) if self.zone else shown

    def encoded(self, shown: Any) -> Any:
        if self.zone:
            shown = shown - self._offset(shown - self._offset(shown))
        return (shown - self.zero) / self.factor

    def moment(self, encoded: float) -> str:
        """A date in full."""
        time = str(np.datetime64(round(self.shown(encoded) * 1440), "m"))
        return time.replace("T", " ") if self.has_clock else time[:10]

    def _offset(self, days: Any) -> Any:
        """Of the local clock from UTC, in days."""
        day, epoch = dt.timedelta(days=1), dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
        times = (epoch + day * at for at in np.ravel(days).clip(-_ZONED_DAYS, _ZONED_DAYS).tolist())
        offsets = [time.astimezone(self.zone).utcoffset() / day for time in times]
        return np.reshape(offsets, np.shape(days))[()]

    def text(self, encoded: float) -> str:
        """A short label for one value."""
        support = self.column.support
        if isinstance(self.column, LabelColumn):
            return str(list(self.column.code_of)[int(encoded)])
        span = (support.high - support.low) * self.factor
        if self.is_date:
            moment = self.moment(encoded)
            return moment[:10] if span >= 3 or not self.has_clock else moment[11:]
        return f"{number(self.shown(encoded), span / 100)} {self.name}".strip()

    def difference(self, encoded: float) -> str:
        """Of labels, a difference is one of shares."""
        if self.column.n_levels:
            return points(encoded)
        return f"{signed(encoded * self.factor)} {self.name}".strip()

    def duration(self, shown: float) -> pd.Timedelta:
        return pd.Timedelta(milliseconds=round(shown * SECONDS_IN[self.name] * 1000))


def number(value: float, precision: float = np.inf) -> str:
    """Three digits, or as many more as it takes to show differences of ``precision``."""
    size = abs(value)
    digits = 3 if not 0 < precision < size else max(3, min(9, int(np.log10(size / precision)) + 1))
    if size < 1e-9 * precision < np.inf:
        return "0"
    for unit, letter in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if unit * (10 if letter == "k" else 1) <= size < 1e15:
            return number(value / unit, precision / unit) + letter
    text = f"{value:.0f}" if 999 < size < 1e4 and digits <= 4 else f"{value:.{digits}g}"
    return "−" + text[1:] if value < 0 else text


def signed(value: float) -> str:
    return ("+" if value > 0 else "") + number(value)


def points(gain: float) -> str:
    """A difference of shares, in percentage points."""
    rounded = round(100 * float(gain), 1 if abs(gain) < 0.1 else 0)
    return f"{signed(rounded) if rounded else '±0'} pt"


def percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    return "<1%" if 0 < share <= 0.005 else ">99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def is_number(column: Column) -> bool:
    return not column.n_levels and not isinstance(column, TimeColumn)


def is_plain_number(column: Column) -> bool:
    """Whether the frame holds the column's encoded values as they are."""
    recoded = getattr(column, "origin", 0) or len(column.placeholders)
    return is_number(column) and column.dtype.kind in "iuf" and not recoded
