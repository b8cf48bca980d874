"""What a column's values were taken to mean, in words."""

from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.base.messages import listing
from pandas_causalda.data.columns.base import Column
from pandas_causalda.data.columns.labels import LabelColumn


def reading_note(column: Column, series: "pd.Series[Any]") -> str:
    """Names the placeholders, codes or other spellings in a column that has some."""
    name = column.name
    if isinstance(column, LabelColumn):
        levels = (column.value(code) for code in dict.fromkeys(column.spellings.values()))
        return (
            f"{name!r} has the spellings {listing(column.spellings)}, which are read as "
            f"{listing(levels)}. If they differ, pass kinds={{{name!r}: 'categorical'}}."
        )
    if not len(column.placeholders):
        return (
            f"{name!r} has the codes {listing(map(column.value, column.support.codes))}, set apart "
            "from its other values. They are kept as values with effects of their own, and count "
            f"as numbers in the mean of {name!r}. Replace those that mean 'not known' with NaN."
        )
    rows = series.index[np.isin(column.encode(series), column.placeholders)]
    if rows.empty:
        return ""
    return (
        f"{name!r} is {listing(map(column.value, column.placeholders))} in "
        f"row{'s' * (len(rows) > 1)} {listing(rows.tolist())}, apart from all its other values, "
        "so that is taken as a placeholder for a missing value. If it is real, pass "
        f"kinds={{{name!r}: {'count' if column.kind == 'binary' else column.kind!r}}}."
    )


def needs_note(column: Column) -> bool:
    if isinstance(column, LabelColumn):
        return bool(column.spellings)
    return bool(len(column.placeholders) or len(column.support.codes))


def unseen_note(column: Column, series: "pd.Series[Any]") -> str:
    """Names the labels that a model's column does not know. Empty if there are none."""
    if not column.n_levels or (unseen := series[np.isnan(column.encode(series))].dropna()).empty:
        return ""
    return (
        f"The model has never seen {listing(unseen.unique().tolist())} in {column.name!r}, so it "
        "treats them as missing values."
    )
