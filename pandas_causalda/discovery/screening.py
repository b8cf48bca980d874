"""Names and sets aside the columns that a search cannot use."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pandas_causalda.base.messages import ColumnError, listing
from pandas_causalda.base.types import Name
from pandas_causalda.data.dataset import Dataset
from pandas_causalda.data.subsets import bounded_dataset, canonical_order, dependence_notes
from pandas_causalda.scm import Specification

MOST_COLUMNS = 500
MIN_ROWS = 10
_CELLS, _FEWEST_ROWS = 150_000, 5_000
"""A longer table is searched on a part of its rows."""
_FEW_ROWS = 200


class Screened(NamedTuple):
    data: Dataset
    names: list[Name]
    """The columns to search."""
    unusable: dict[Name, str]
    """With the reason for each."""
    notes: list[str]


def screen(frame: pd.DataFrame, specification: Specification, rng: np.random.Generator) -> Screened:
    """``specification`` has the chosen columns as its nodes, and no edges but stated lags."""
    names = specification.graph.nodes
    if len(names) > MOST_COLUMNS:
        raise ValueError(
            f"discover takes {MOST_COLUMNS} columns at most, not {len(names):,}. "
            "Choose some with columns=[...]."
        )
    indexing, unusable = replace(specification.indexing, seeks_lags=True), dict[Any, str]()

    def build(rows: pd.DataFrame) -> Dataset:
        unusable.clear()
        return specification.place(_usable(rows, specification, unusable), indexing)

    size = max(_CELLS // len(names), _FEWEST_ROWS)
    data, notes = bounded_dataset(frame, names, indexing, size, rng, build)
    placing = data.panel.names if data.panel else []
    usable = [name for name in data.columns if name not in placing]
    constants = [n for n in usable if np.nanmin(data.values(n)) == np.nanmax(data.values(n))]
    notes += (f"Left out: {reason}" for name, reason in unusable.items() if name not in placing)
    notes += filter(None, map(data.reading_note, usable))
    if constants:
        notes.append(f"Constant, so the data can link nothing to it: {listing(constants, 50)}.")
    notes += (
        f"{name!r} numbers the rows. If it is an identifier, leave it out with columns=; "
        "if it is their time, name it with time=."
        for name in usable
        if _numbers_the_rows(data, name)
    )
    if len(data) < _FEW_ROWS:
        notes.append(
            f"{len(data)} rows show only strong edges. State what you know with believed=."
        )
    notes, data = [*dependence_notes(data), *notes], data.take(canonical_order(data))
    return Screened(data, [n for n in usable if n not in constants], unusable, notes)


def _usable(frame: pd.DataFrame, specification: Specification, unusable: dict[Any, str]) -> Dataset:
    """The columns that can be read. The others go into ``unusable``, with their reasons."""
    kinds = specification.kinds
    while usable := [name for name in specification.graph.nodes if name not in unusable]:
        try:
            data = Dataset.of(frame, usable, kinds, specification.weights)
        except ColumnError as error:
            if error.column in kinds and frame[error.column].notna().any():
                raise
            unusable[error.column] = error.explain()
            continue
        if not (found := [n for n in usable if n not in kinds and _is_identifier(data, n)]):
            return data
        unusable |= {n: f"{n!r} looks like an identifier: no label occurs twice." for n in found}
    raise ValueError(" ".join(["No column can be used.", *list(unusable.values())[:3]]))


def _is_identifier(data: Dataset, name: Name) -> bool:
    seen = pd.Series(data.values(name)).dropna()
    return bool(data.columns[name].n_levels) and len(seen) >= 10 and seen.is_unique


def _numbers_the_rows(data: Dataset, name: Name) -> bool:
    """Such a column stays in, since it may stand for time."""
    values = data.values(name)
    counts_up = (np.diff(values) > 0).all() or (np.diff(np.sort(values)) == 1).all()
    return data.columns[name].kind == "count" and len(data) >= 20 and bool(counts_up)
