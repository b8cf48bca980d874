"""Lines of code that convert a column of text, each chosen by trying it on that column."""

import re
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pandas as pd
from pandas.tseries.api import guess_datetime_format

from pandas_causalda.base.types import Name

_DECIMAL_COMMA = r",\d\d?(?:\D|$)|,\d{4}|\.\d{3}[.,]|^\D*0,|\d{4},"
_PLAIN_NUMBERS = (("−", "-"), (r"^\s*\(", "-"), (r"[A-Za-z]+\.", ""))
_POWERS = (("k", "e3"), ("M", "e6"), ("G", "e9"))
_ORDINAL = r"(?<=\d)(st|nd|rd|th)\b"
_QUARTER_FIRST = r"^(Q\d)\W*(\d{4})$"
_OTHER_FORMATS = ("%d%b%Y:%H", "%d%b%Y:%H:%M:%S", "%b-%y", "%b %y", "%I:%M %p", "%I:%M:%S %p")


def assignment(name: Name, expression: str) -> str:
    """The statement, in backticks, that replaces a column. ``{}`` stands for the column."""
    return f"`df[{name!r}] = {expression.replace('{}', f'df[{name!r}]')}`"


def distinct_texts(series: "pd.Series[Any]") -> "pd.Series[Any]":
    return pd.Series([str(value) for value in series.dropna().unique()], dtype=object)


def to_numbers(name: Name, texts: "pd.Series[Any]") -> str:
    """How to convert these distinct texts, most of them numbers."""
    wide = bool(texts.str.contains("[\uff10-\uff19]").any())  # full-width digits
    texts = texts.str.normalize("NFKC") if wide else texts
    errors = texts.str.startswith("#")  # a spreadsheet's #DIV/0! is no zero
    numbers = texts[texts.str.contains(r"\d") & ~errors]
    units = set(numbers.str.replace(r"[-+−()\d\s.,']|(?<=\d)[eE](?=[-+\d])", "", regex=True))
    steps = [step for step in _PLAIN_NUMBERS if numbers.str.contains(step[0]).any()]
    powers = [step for step in _POWERS if numbers.str.contains(rf"\d{step[0]}$").any()]
    if len({unit.rstrip("kMG") if powers else unit for unit in units} - {""}) > 1:
        return "They have several units, so convert them to one, as numbers."
    comma = numbers.str.contains(_DECIMAL_COMMA).any()
    if steps or pd.to_numeric(numbers, errors="coerce").hasnans:
        steps += [("^#.*", "")] * bool(errors.any())
        steps.append((rf"[^-\d{',' if comma else '.'}{'kMG' * bool(powers)}]", ""))
    steps += [(",", ".")] * bool(comma) + powers
    remedy = f"Convert it first: {assignment(name, _numeric(steps, wide))}."
    if (
        not comma
        and numbers.str.contains(",").any()
        and not numbers.str.contains(".", regex=False).any()
    ):
        other = _numeric([(r"[^-\d,]", ""), (",", ".")], wide)
        return f"{remedy} If its commas are decimal marks: {assignment(name, other)}."
    return remedy


def _numeric(steps: list[tuple[str, str]], wide: bool) -> str:
    column = "{}" + ".astype('string').str.normalize('NFKC')" * wide
    return f"pd.to_numeric({_replaced(steps).replace('{}', column)}, errors='coerce')"


def _replaced(steps: list[tuple[str, str]]) -> str:
    calls = "".join(f".str.replace(r'{old}', r'{new}', regex=True)" for old, new in steps)
    return "{}" + ".astype('string')" * bool(steps) + calls.replace("r''", "''")


def to_dates(name: Name, texts: "pd.Series[Any]") -> str:
    """How to convert these distinct texts, all of them dates."""
    for expression, convert in _date_conversions(texts):
        try:
            with warnings.catch_warnings(action="ignore"):
                convert()
        except (TypeError, ValueError, OverflowError):
            continue
        return f"Convert it first: {assignment(name, expression)}."
    return "Convert it to dates first, with pd.to_datetime and the format that they are written in."


def with_format(name: Name, form: str) -> str:
    return assignment(name, f"pd.to_datetime({{}}, format={form!r})")


def from_digits(name: Name, form: str) -> str:
    """For dates that are written as numbers. What is no date becomes missing."""
    digits = "pd.to_numeric({}).astype('Int64').astype('string')"
    return assignment(name, f"pd.to_datetime({digits}, format={form!r}, errors='coerce')")


def _date_conversions(texts: "pd.Series[Any]") -> Iterator[tuple[str, Callable[[], Any]]]:
    """Each as code and as a function, the strictest first."""
    steps = [
        step
        for step in ((r"^\s+|\s+$", ""), (_ORDINAL, ""), (_QUARTER_FIRST, r"\2\1"))
        if any(map(re.compile(step[0]).search, texts))
    ]
    for old, new in steps:
        texts = texts.str.replace(old, new, regex=True)
    first = texts.iloc[0]
    if re.fullmatch(r"\d{4}\W?Q\d", first):
        column = _replaced([*steps, (r"\W", "")])
        quarters = texts.str.replace(r"\W", "", regex=True)
        yield f"pd.PeriodIndex({column}, freq='Q')", lambda: pd.PeriodIndex(quarters, freq="Q")
    if week := re.fullmatch(r"\d{4}(\W?W)\d\d?", first):
        form = f"%G{week[1]}%V-%u"
        code = f"pd.to_datetime({_replaced(steps)} + '-1', format={form!r})"
        yield code, lambda: pd.to_datetime(texts + "-1", format=form)
    with warnings.catch_warnings(action="ignore"):
        guesses = [guess_datetime_format(first, dayfirst=way) for way in (False, True)]
    # One text with a day over 12 in front shows that all of them have the day first.
    leading = pd.to_numeric(texts.str.extract(r"^(\d\d?)[-/.]\d", expand=False))
    zoned = bool(texts.str.contains(r":\d\d(?:\.\d+)? ?(?:Z|UTC|[-+]\d\d)").any())
    for form in filter(None, (*guesses, "ISO8601", *_OTHER_FORMATS, "mixed")):
        options: dict[str, Any] = {"format": form} | ({"utc": True} if zoned else {})
        options |= {"dayfirst": True} if form == "mixed" and leading.max() > 12 else {}
        written = ", ".join(f"{key}={value!r}" for key, value in options.items())
        yield (
            f"pd.to_datetime({_replaced(steps)}, {written})",
            partial(pd.to_datetime, texts, **options),
        )


def to_durations(name: Name, texts: "pd.Series[Any]") -> str:
    """How to convert these distinct texts, most of them durations or times of day."""
    if texts.str.contains(r"[AaPp][Mm]$").any():
        clock = "pd.to_datetime({}, format='mixed', errors='coerce')"
        expression = f"pd.to_timedelta({clock}.dt.strftime('%H:%M:%S'))"
        return f"Convert it first: {assignment(name, expression)}."
    if texts.str.fullmatch(r"\d+:\d\d").mean() < 0.5:
        return f"Convert it first: {assignment(name, _duration('{}'))}."
    hours, minutes = (assignment(name, _duration(text)) for text in ("{} + ':00'", "'0:' + {}"))
    return f"If they are hours and minutes: {hours}. If minutes and seconds: {minutes}."


def _duration(text: str) -> str:
    return f"pd.to_timedelta({text}, errors='coerce')"


def from_numbers(name: Name, numbers: "pd.Series[Any]", kind: str) -> str:
    """How to make dates or durations of numbers, going by their size."""
    if kind == "timedelta":
        expression = "pd.to_timedelta({}, unit='D')"
        return f"If they count days, convert it first: {assignment(name, expression)}."
    largest = float(numbers.abs().max())
    if 1500 < largest < 2200 and not (numbers % 1).any():
        return f"If they are years, convert it first: {from_digits(name, '%Y')}."
    meaning, options = next(
        (meaning, options)
        for below, meaning, options in (
            (25_000, "days since 1970", "unit='D'"),
            (100_000, "a spreadsheet's days", "unit='D', origin='1899-12-30'"),
            (9e9, "seconds since 1970", "unit='s'"),
            (9e12, "milliseconds since 1970", "unit='ms'"),
            (9e15, "microseconds since 1970", "unit='us'"),
            (float("inf"), "nanoseconds since 1970", "unit='ns'"),
        )
        if largest < below
    )
    expression = f"pd.to_datetime({{}}, {options})"
    return f"If they are {meaning}, convert it first: {assignment(name, expression)}."
