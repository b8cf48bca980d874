"""Finds the parts of a date by their names and ranges. Few rows could show a month's length."""

import re
from collections.abc import Iterator

from pandas_causalda.data.columns import Column
from pandas_causalda.data.dataset import Dataset
from pandas_causalda.graph import Graph
from pandas_causalda.scm.rules.months import DayOfMonth

_PART = re.compile(r"(day)(?:[\W_]*of[\W_]*month)?|(month)|(year)")
_RANGES = {"day": (1, 31), "month": (1, 12), "year": (1000, 3000)}
_SHORTEST_MONTH = 28


def find_days_of_months(columns: list[Column], graph: Graph, data: Dataset) -> Iterator[DayOfMonth]:
    """Names go together if they differ only in the part, as ``birth_day`` and ``birth_month``."""
    dates: dict[str, dict[str, Column]] = {}
    for column in columns:
        if match := _PART.search(name := str(column.name).lower()):
            part, support = match[match.lastindex or 0], column.support
            first, last = _RANGES[part]
            whole = column.is_numeric and support.grid and support.grid.scale == 1
            if whole and not column.n_levels and first <= support.low <= support.high <= last:
                rest = re.sub(r"[\W_]", "", name.replace(match[0], "", 1))
                dates.setdefault(rest, {})[part] = column
    for parts in dates.values():
        if {"day", "month"} <= {*parts} and parts["day"].support.high >= _SHORTEST_MONTH:
            members = tuple(parts[part] for part in _RANGES if part in parts)
            yield DayOfMonth(members, f"{members[0].name} is a day of {members[1].name}")
