"""Reads a column of dates, numbers or ordered labels as a `Timeline`."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.base.messages import ColumnError
from pandas_causalda.base.types import Floats, Name
from pandas_causalda.data.columns import Column, LabelColumn, TimeColumn, describe_column
from pandas_causalda.data.columns.text import COMPACT, DateStyle, date_styles
from pandas_causalda.data.columns.times import time_column
from pandas_causalda.data.panels.periods import YEAR, days_in, is_compact_date, is_date, seasons_of
from pandas_causalda.data.panels.timeline import SPARSEST, Timeline, slope

YEAR_AND_PART = re.compile(r"((?:19|20)\d\d)(?:[-/ ]?([QW])(\d\d?)|[-/]?(\d\d))")
"""As in 2024-03, 2024Q1, 2024-W09 and 202403."""
_YEARS_AROUND = 20
_LONGEST_BREAK = 400
"""In periods. Nothing carries over a longer break, and each skipped period costs memory."""


def timeline_of(name: Name, series: "pd.Series[Any]", column: Column | None = None) -> Timeline:
    """From times without missing values. ``column`` describes them, if the graph has done so."""
    # The graph takes a few dates in text for labels, and 20240318 for a number.
    if column is None or (not isinstance(column, TimeColumn) and is_date(series)):
        column = _described(name, series)
    ticks = np.unique(column.encode(series))
    if isinstance(column, TimeColumn):
        return _dated(column, ticks)
    if timeline := _parts_of_years(column, ticks):
        return timeline
    if isinstance(column, LabelColumn) and column.kind != "ordinal":
        levels = pd.Series(list(column.code_of))
        if levels.dtype.kind not in "iufM" or not levels.is_monotonic_increasing:
            raise ColumnError(
                f"{name!r} holds labels such as {column.value(ticks[0])!r}, which have no order.",
                "Convert it to dates or numbers, or give its order with "
                "pd.Categorical(values, categories=[...], ordered=True).",
            )
    seasons = seasons_of(days) if (days := days_in(name)) else ()
    return Timeline(column, ticks, _counted(ticks, _step(ticks)), seasons)


def divided(
    whole: Timeline, times: "pd.Series[Any]", name: Name, parts: "pd.Series[Any]"
) -> Timeline:
    """With each time divided by the whole numbers in ``parts``, as a date is by its hours."""
    part = describe_column(name, parts, "continuous")
    count = int(part.support.high - part.support.low) + 1
    seasons = (float(count), *(length * count for length in whole.seasons))
    timeline = replace(whole, seasons=tuple(n for n in seasons if n > 3), part=part, n_parts=count)
    periods = timeline.locate({whole.name: times, name: parts}.__getitem__)
    return replace(timeline, first_part=int(periods.min()))


def _described(name: Name, series: "pd.Series[Any]") -> Column:
    if isinstance(series.dtype, pd.CategoricalDtype):
        if series.dtype.ordered and not is_date(series):
            return describe_column(name, series)
        series = series.astype(series.dtype.categories.dtype)
    if is_compact_date(series) and not COMPACT.read(series, "coerce").hasnans:
        return time_column(name, series, "datetime", COMPACT)
    if series.dtype.kind in "iuf":
        return describe_column(name, series, "continuous")
    try:
        return describe_column(
            name, series, "timedelta" if series.dtype.kind == "m" else "datetime"
        )
    except ColumnError:
        first = str(series.iloc[0])
        if YEAR_AND_PART.fullmatch(first) or not (first[:1].isdigit() or is_date(series)):
            return describe_column(name, series, "categorical")
        if style := _regular_style(pd.Series(series.unique(), dtype=object).astype(str)):
            return time_column(name, series, "datetime", style)
        raise


def _regular_style(texts: "pd.Series[Any]") -> DateStyle | None:
    """Of day first and month first, the one under which the dates are evenly spaced."""
    for style in date_styles(texts):
        days = np.unique(style.read(texts).to_numpy("M8[D]").astype(float))
        if len(days) > 1 and np.ptp(days) < 2 * len(days) * _step(days):
            return style
    return None


def _dated(column: TimeColumn, ticks: Floats) -> Timeline:
    calendar = column.support.atoms
    ranks = np.searchsorted(calendar, ticks).astype(float)
    # Such as working days, or the starts of months.
    if len(calendar) > len(ticks) and not (np.diff(ranks) % max(step := _step(ranks), 1)).any():
        ticks, places = calendar, (np.arange(len(calendar)) - ranks[0]) / step
    else:
        places = _counted(ticks, _step(ticks))
    return Timeline(column, ticks, places, seasons_of(slope(places, ticks) * column.units[0]))


def _parts_of_years(column: Column, ticks: Floats) -> Timeline | None:
    """Quarters, months or weeks that are written after their year."""
    found = []
    for value in column.series(ticks):
        if not (match := YEAR_AND_PART.fullmatch(str(value))):
            return None
        found.append((int(match[1]), int(match[3] or match[4])))
    years, parts = np.array(found).T
    if parts.max() > 53 or not match:
        return None
    length = 4.0 if match[2] == "Q" else YEAR / 7 if match[2] or parts.max() > 12 else 12.0
    places = years * length + parts
    if not (np.diff(places) > 0).all():
        return None
    if column.n_levels:
        return Timeline(column, ticks, _counted(places, 1.0), (length,))
    # As numbers they jump at each new year, so the years around them are spelled out.
    around = np.arange(years.min() - _YEARS_AROUND, years.max() + _YEARS_AROUND)
    every = np.union1d(ticks, 100.0 * around[:, None] + np.arange(1, int(length) + 1))
    ranks = np.searchsorted(every, ticks).astype(float)
    places = (np.arange(len(every)) - ranks[0]) / (step := _step(ranks))
    return Timeline(column, every, places, seasons_of(YEAR / length * step))


def _step(ticks: Floats) -> float:
    """The usual distance between neighbours, if up to half of the distances are breaks.

    With more breaks, it is the shortest, if that is common and the others are its multiples.
    """
    if not len(gaps := np.diff(ticks)):
        return 1.0
    steps = gaps / gaps.min()
    counts = np.unique(steps.round(), return_counts=True)[1]
    if (
        np.allclose(steps, steps.round())
        and steps.mean() <= SPARSEST
        and 2 * counts[0] >= max(counts)
    ):
        return float(gaps.min())
    return float(np.quantile(gaps, 0.4, method="lower"))


def _counted(ticks: Floats, step: float) -> Floats:
    return np.append(0.0, np.rint(np.diff(ticks) / step).clip(1, _LONGEST_BREAK).cumsum())
