"""Reads codes, such as 9 after a scale of 1 to 5, as missing unless they affect a child."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.base.cache import cached, combine
from pandas_causalda.base.types import Floats, Mask, Name
from pandas_causalda.data.columns import Column
from pandas_causalda.data.columns.codes import codes_for_unknown, may_have_codes
from pandas_causalda.data.columns.numbers import NumberColumn, number_column
from pandas_causalda.data.dataset import Dataset
from pandas_causalda.data.encoding import by_frequency, indicators, normal_scores, orthonormal

_CLEAR = 3.5
"""In standard errors. Each of a child's few scores passes it by accident once in 2,000 tables."""
_MOST_LEVELS = 12  # of a label; the rarer ones are pooled
_MOST_ROWS = 20_000  # more would only find effects too small to matter

Relatives = Callable[[Name], Iterable[Name]]


def with_unknown_codes(
    data: Dataset, kinds: Mapping[Name, str], parents: Relatives, children: Relatives
) -> Dataset:
    """The data, with the codes that mean "not known" as placeholders. A stated kind keeps them."""
    recoded: dict[Name, Column] = {}
    for name, column in data.columns.items():
        if name not in kinds and _may_have_codes(column):
            read = partial(without_unknown_codes, column, data.frame[name])
            other = cached(("unknown", data.keys[name]), read)
            if len(other.placeholders) > len(column.placeholders):
                recoded[name] = other
    if not recoded:
        return data
    masked = _with(data, recoded)
    for name in list(recoded):
        coded = np.isin(data.values(name), recoded[name].placeholders)
        given = [parent for parent in parents(name) if parent in data.columns]
        effects = (child for child in children(name) if child in data.columns)
        if any(_differs(masked, child, coded, given) for child in effects):
            del recoded[name]
    return _with(data, recoded)


def without_unknown_codes(column: Column, series: "pd.Series[Any]") -> Column:
    """The column as if it had no children, so that all such codes are placeholders."""
    if not _may_have_codes(column):
        return column
    values = column.read(series)
    codes = codes_for_unknown(column.support, column.name, values[~np.isnan(values)])
    return number_column(column.name, series, None, codes) if len(codes) else column


def _may_have_codes(column: Column) -> bool:
    return isinstance(column, NumberColumn) and may_have_codes(column.support)


def _with(data: Dataset, columns: Mapping[Name, Column]) -> Dataset:
    keys = {name: combine([data.keys[name], b"unknown"]) for name in columns}
    return replace(data, columns={**data.columns, **columns}, keys={**data.keys, **keys})


def _differs(data: Dataset, child: Name, coded: Mask, given: list[Name]) -> bool:
    """Whether a child differs in the coded rows, as it cannot if they are missing at random.

    This is a score test, given the coded column's parents.
    """
    rows = np.flatnonzero(~np.isnan(data.values(child)))
    rows = rows[:: len(rows) // _MOST_ROWS + 1]
    if not len(rows):
        return False
    scores = [_scores(data.columns[name], data.values(name)[rows]) for name in (child, *given)]
    basis = orthonormal(np.vstack([scores[0][:0], *scores[1:]]))
    terms = np.vstack([coded[rows], scores[0]])
    terms -= terms.mean(axis=1, keepdims=True)
    terms -= terms @ basis.T @ basis / len(rows)
    errors = np.sqrt(len(rows)) * terms[0].std() * terms[1:].std(axis=1)
    return bool((np.abs(terms[1:] @ terms[0]) > _CLEAR * errors + 1e-6).any())


def _scores(column: Column, values: Floats) -> Floats:
    """(score, row): the indicators of a few values, or else the level and the spread."""
    if column.n_levels or len(np.unique(values)) <= 3:
        return indicators(by_frequency(values, _MOST_LEVELS), _MOST_LEVELS).T
    normal = normal_scores(values)
    return np.array([normal, np.abs(normal)])
