"""Tells from a column's name and first values whether it holds periods, and how long they are."""

import datetime as dt
import re
from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.base.types import Floats, Name
from pandas_causalda.data.columns.names import words_in
from pandas_causalda.data.columns.text import looks_like_date

YEAR = 365.25
_DAYS = {
    **dict.fromkeys(("hour", "hr"), 1 / 24),
    "day": 1.0,
    **dict.fromkeys(("week", "wk"), 7.0),
    **dict.fromkeys(("month", "mnth"), YEAR / 12),
    **dict.fromkeys(("quarter", "qtr"), YEAR / 4),
    **dict.fromkeys(("year", "yr"), YEAR),
}
_PERIOD_WORDS = {*_DAYS, "period", "time", "t", "date", "wave", "step"}
_FILLER_WORDS = {
    *("id", "no", "nr", "num", "number", "index", "idx", "calendar", "fiscal", "iso", "of"),
    *("start", "starting", "beginning", "commencing", "end", "ending"),
}
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_YEAR_LAST = re.compile(r"(\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?\n)+")
_COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\.0)?")


def is_date(series: "pd.Series[Any]") -> bool:
    """Judged by its first values."""
    if series.dtype.kind in "Mb":
        return series.dtype.kind == "M"
    first = next((value for value in series.array[:256] if pd.isna(value) is not True), None)
    return (
        isinstance(first, dt.date | pd.Period)
        or (isinstance(first, str) and looks_like_date(first))
        or is_compact_date(series)
    )


def is_compact_date(series: "pd.Series[Any]") -> bool:
    """As in 20240318. Another number is unlikely to read so in eight rows running."""
    values = [value for value in series.array[:8] if pd.isna(value) is not True]
    return bool(values) and all(_COMPACT_DATE.fullmatch(str(value)) for value in values)


def sorting_keys(texts: list[str]) -> Any:
    """Numbers in the order of these sorted dates, or None if a glance does not give it."""
    if _ISO_DATE.match(str(texts[0])):
        return np.arange(len(texts))
    if not _YEAR_LAST.fullmatch(lines := "\n".join(map(str, texts)) + "\n"):
        return None
    numbers = np.fromstring(lines.translate(str.maketrans("-/.", "   ")), int, sep=" ")
    first, second, year = numbers.reshape(-1, 3).T
    if (first.max() > 12) == (second.max() > 12):
        return None
    day, month = (first, second) if first.max() > 12 else (second, first)
    return (year * 12 + month) * 31 + day


def is_named_like_a_period(name: Name) -> bool:
    words = words_in(name) - _FILLER_WORDS
    return bool(words) and words <= _PERIOD_WORDS


def days_in(name: Name) -> float | None:
    """The length of the shortest period in a name, such as the week of ``week_of_year``."""
    return min((_DAYS[word] for word in words_in(name) & _DAYS.keys()), default=None)


def seasons_of(days: float) -> tuple[float, ...]:
    """How many periods of that length make a day, a week and a year, where more than three do."""
    lengths = (cycle / days for cycle in (1, 7, YEAR))
    seasons = (float(round(n)) if abs(n - round(n)) < 0.05 else float(n) for n in lengths)
    return tuple(length for length in seasons if length > 3)


def fourier_terms(periods: Any, lengths: Any) -> Floats:
    """(period, term): a cosine and a sine for each cycle of these lengths."""
    return np.asarray(np.exp(2j * np.pi * np.divide.outer(periods, lengths)).view(np.float64))
