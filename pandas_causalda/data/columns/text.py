"""Text columns that are not labels: dates, numbers and identifiers."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from pandas_causalda.base.messages import ColumnError
from pandas_causalda.base.records import Record, Signature
from pandas_causalda.base.types import Ints, Name
from pandas_causalda.data.columns import remedies
from pandas_causalda.data.columns.names import names_other_than_time

FEW_LABELS = 20  # so few texts are labels, even if they read as numbers or dates

_NUMBER = re.compile(
    r"[-+−(]?([$€£¥]\s?|[A-Z]{3}\s)?[-+]?[.,]?\d[\d\s.,']*+([eE][-+]?\d+)?"
    r"([%$€£)]|[kMG]|[kmcµ]?[gml]|(?<=\s)[^\d\s]{1,5})?"
)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([T\s].*)?|\d{4}[-/]\d\d|\d\d?/\d{4}"
    r"|(1[89]|20)\d\d[-/ ]?[QWM]\d\d?|Q\d[-/ ]\d{4}"
    rf"|(\w+,?\s)?(\d{{1,2}}(st|nd|rd|th)?[-\s]?)?{_MONTH}[-\s]?\d.*|\d{{4}}[-/\s]?{_MONTH}(\W\d.*)?",
    re.IGNORECASE,
)
_COMPACT = {
    "%Y%m%d": re.compile(r"(1[89]|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\.0)?"),
    "%Y%m": re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(\.0)?"),
}
_FEWEST_COMPACT = 4  # one number in 30 reads as a day, and one in 8 as a month
_SPAN = re.compile(r"(-?\d+ days?,? ?)?\+?\d{1,3}:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?|-?\d+ days?")
_LOCAL_ISO = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?"
_DAYS = ["%Y-%m-%d", "%Y/%m/%d"] + [
    separator.join((*order, year))
    for separator in "/.-"
    for order in (("%m", "%d"), ("%d", "%m"))
    for year in ("%y", "%Y")
]
_NAMED_DAYS = [
    f"{weekday}{form.format(month)}{year}"
    for weekday in ("", "%a, ", "%A, ")
    for form in ("%d {} ", "%d-{}-", "%d{}", "{} %d, ", "{} %d ", "{} ", "{}-")
    for month in ("%b", "%B")
    for year in ("%y", "%Y")
    if "%d" in form or year == "%Y"  # Jan-24 could be a day or a year
]
_TIMES = ("", " %H:%M", " %H:%M:%S", "T%H:%M:%S", "T%H:%M:%SZ", "T%H:%M:%S.000Z")
_YEAR_FIRST = [
    f"%Y{separator}{month}{day}"
    for separator in ("", " ", "-", "/")
    for month in ("%b", "%B")
    for day in ("", f"{separator}%d")
]
_MONTHS = ["%Y-%m", "%Y/%m", "%m/%Y", "%YM%m"]
DATE_FORMATS = [day + time for day in _DAYS for time in _TIMES]
DATE_FORMATS += _NAMED_DAYS + _YEAR_FIRST + _MONTHS


@dataclass(frozen=True)
class DateStyle(Record, stored_as="date_style"):
    """How a text column writes its dates."""

    format: str
    padded: bool = True
    mixed_iso: bool = False
    """Some cells are written otherwise, but all by ISO 8601."""

    @property
    def dates_only(self) -> bool:
        return "%H" not in self.format

    def lenient(self) -> "DateStyle":
        """An ISO style that reads its other spellings too, which another frame may use."""
        is_iso = re.fullmatch(r"%Y-%m-%d([T ]%H:%M(:%S)?)?", self.format)
        return replace(self, mixed_iso=True) if is_iso else self

    def read(self, text: "pd.Series[Any]", errors: Literal["raise", "coerce"] = "raise") -> Any:
        if self.format in _COMPACT:
            text = text.astype("string").str.removesuffix(".0")
        form = "ISO8601" if self.mixed_iso else self.format
        return pd.DatetimeIndex(pd.to_datetime(text, format=form, errors=errors))

    def write(self, dates: Any) -> Any:
        positions, distinct = pd.factorize(dates)
        text = list(distinct.strftime(self.format))
        if not self.padded:
            text = [
                re.sub(r"(?<![\d:.])0(?=\d[-/.:, ])|(?<=\.)0(?=\d\.)", "", date) for date in text
            ]
        return np.array([*text, np.nan], dtype=object)[positions]

    def is_valid(self, signature: Signature) -> Any:
        return self.format in (*DATE_FORMATS, *_COMPACT)  # others could ask for any width


COMPACT = DateStyle("%Y%m%d")


def compact_style(name: Name, present: "pd.Series[Any]", *, stated: bool) -> DateStyle | None:
    """The style of dates that are written as one number, such as 20200131 or 202001."""
    if not stated and names_other_than_time(name):
        return None
    probe = [str(value) for value in present.array[:: 1 + len(present) // 12]]
    for form, pattern in _COMPACT.items():
        if sum(bool(pattern.fullmatch(text)) for text in probe) <= len(probe) / 2:
            continue
        distinct = remedies.distinct_texts(present)
        valid = distinct.str.fullmatch(pattern.pattern).to_numpy(dtype=bool, copy=True)
        valid[valid] = DateStyle(form).read(distinct[valid], "coerce").notna()
        if valid.all() and (stated or len(distinct) >= _FEWEST_COMPACT):
            return DateStyle(form)
        if form == COMPACT.format and valid.mean() >= 0.9:
            raise ColumnError(
                f"{name!r} holds dates such as {distinct[valid].iloc[0]}, but also "
                f"{distinct[~valid].iloc[0]}.",
                f"To make the others missing: {remedies.from_digits(name, form)}.",
            )
    return None


def plainly_labels(positions: Ints, distinct: list[str]) -> bool:
    """Whether these texts are too few to be anything but labels."""
    return not _are_many(len(distinct), int(np.count_nonzero(positions >= 0)))


def _are_many(n_distinct: int, n_rows: int) -> bool:
    return n_distinct > FEW_LABELS or n_distinct > max(5, n_rows / 2)


def inspect_text(name: Name, text: "pd.Series[Any]", *, dates: bool = False) -> DateStyle | None:
    """The style of a column of dates, None for labels, and an error for what is neither.

    ``text`` has no missing values. ``dates`` says that the user declared it to hold dates.
    """
    distinct = remedies.distinct_texts(text)
    if not (dates or _are_many(len(distinct), len(text))):
        return None
    probe = distinct.iloc[:: 1 + len(distinct) // 200].tolist()

    def mostly(pattern: re.Pattern[str]) -> bool:
        return sum(bool(pattern.fullmatch(item.strip())) for item in probe) >= 0.8 * len(probe)

    as_labels = f"{{{name!r}: 'categorical'}}"
    if dates or mostly(_DATE):
        styles = date_styles(distinct)
        if len(styles) == 1:
            return styles[0]
        raise ColumnError(*_date_problem(name, distinct, styles), as_labels)
    if mostly(_NUMBER):
        odd = distinct[pd.to_numeric(distinct, errors="coerce").isna()].tolist()
        raise ColumnError(
            f"{name!r} holds numbers as text, such as {(odd or probe)[0]!r}.",
            remedies.to_numbers(name, distinct),
            as_labels,
        )
    if mostly(_SPAN):
        raise ColumnError(
            f"{name!r} holds times as text, such as {probe[0]!r}.",
            remedies.to_durations(name, distinct),
            as_labels,
        )
    if len(text) >= 10 and len(distinct) >= 0.95 * len(text):
        raise ColumnError(
            f"{name!r} looks like an identifier: its {len(text):,} rows hold {len(distinct):,} "
            "different texts.",
            kinds=as_labels,
        )
    return None


def _date_problem(
    name: Name, distinct: "pd.Series[Any]", styles: list[DateStyle]
) -> tuple[str, str]:
    """Why these texts are not read as dates, and the remedy."""
    problem = f"{name!r} holds dates as text, such as {distinct.iloc[0]!r},"
    if styles:
        orders = {style.format.find("%d") < style.format.find("%m"): style for style in styles}
        return f"{problem} that could be day first or month first.", " ".join(
            f"If {'day' if first else 'month'} first: {remedies.with_format(name, style.format)}."
            for first, style in orders.items()
        )
    dated = distinct.map(looks_like_date).astype(bool)
    if dated.all() or dated.mean() < 0.5:
        remedy = remedies.to_dates(name, distinct)
        return f"{problem} in a format that is not read automatically.", remedy
    strays = distinct[~dated].tolist()
    masked = remedies.assignment(name, f"{{}}.mask({{}}.isin({strays[:20]!r}))")
    return (
        f"{name!r} holds dates as text, but also {strays[0]!r}.",
        f"Drop that row if it is a total or a note. To make the value missing: {masked}.",
    )


def looks_like_date(text: str) -> bool:
    return bool(_DATE.fullmatch(text.strip()))


def date_styles(distinct: "pd.Series[Any]") -> list[DateStyle]:
    """Every listed format that reads all of the text."""
    styles, punctuation = [], _punctuation(distinct.iloc[0])
    for style in (DateStyle(form) for form in DATE_FORMATS if _punctuation(form) == punctuation):
        if style.read(distinct.iloc[:1], "coerce").hasnans:
            continue
        dates = style.read(distinct, "coerce")
        if not dates.hasnans:
            styles.append(DateStyle(style.format, list(style.write(dates)) == distinct.tolist()))
    if not styles and distinct.str.fullmatch(_LOCAL_ISO).all():
        dates = DateStyle("", mixed_iso=True).read(distinct, "coerce")
        time = "" if (dates == dates.normalize()).all() else " %H:%M:%S"
        styles = [] if dates.hasnans else [DateStyle(f"%Y-%m-%d{time}", mixed_iso=True)]
    return styles


def _punctuation(text: str) -> str:
    return re.sub(r"[%\w\s]", "", text)
