"""A frame as every verb sees it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pandas_causalda.base.cache import cached, combine
from pandas_causalda.base.messages import listing, warn
from pandas_causalda.base.types import Floats, Ints, Mask, Name
from pandas_causalda.data.columns import Column, digest
from pandas_causalda.data.columns.notes import needs_note, reading_note
from pandas_causalda.data.copies import find_copies
from pandas_causalda.data.observations import blank_rows, weighted_rows, without_totals
from pandas_causalda.data.panels.clusters import cluster_candidates
from pandas_causalda.data.panels.events import ends_series
from pandas_causalda.data.panels.fields import Fields
from pandas_causalda.data.panels.indexing import AUTO, Indexing
from pandas_causalda.data.panels.panel import Panel
from pandas_causalda.data.panels.panel import field as field_of
from pandas_causalda.data.panels.placement import place
from pandas_causalda.data.panels.search import MOST_MISSING, Search
from pandas_causalda.data.parents import Parents
from pandas_causalda.data.resampling import panel_folds
from pandas_causalda.data.row_order import sort_keys
from pandas_causalda.data.source import Source
from pandas_causalda.data.totals import row_of_totals
from pandas_causalda.data.undated import RowOrder, read_row_order

_BOOTSTRAP_COVERAGE, _BOOTSTRAP_COPIES = 0.63, 1.3
"""A bootstrap holds that share of the original rows, each about 1.6 times."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """The distinct observed rows of a frame, with some of its columns described and encoded.

    Left out are synthetic rows from ``augment``, a spreadsheet's empty rows and totals, rows whose
    sampling weight is zero, and copies, whose number stays in `weights`. So a fold, a score or an
    interval can take each row as evidence.
    """

    frame: pd.DataFrame
    """These rows, with all the frame's columns."""
    columns: Mapping[Name, Column]
    keys: Mapping[Name, bytes]
    """For each column, a digest of everything that was read from it. Fits are cached by these."""
    positions: Ints
    """For each row of the user's frame, its row here, or -1 if it is not an observation."""
    weights: Floats | None = None
    """For how many rows each one stands, by its copies and their sampling weights (which average
    1). None if all stand for equally many."""
    indexing: Indexing | None = None
    """What `placed` was told. Without it, the rows count as independent."""
    panel: Panel | None = None
    """If time or a unit is stated, or is found and some column depends on it."""
    cells: tuple[Ints, Ints] | None = None
    """Each row's unit and period in the `panel`."""
    _values: dict[Name, Floats] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        names: Sequence[Name],
        kinds: Mapping[Name, str],
        weights: Name | None = None,
    ) -> "Dataset":
        """Infer each named column's kind, unless ``kinds`` states it.

        ``weights`` names the column of sampling weights.
        """
        observed, sampling = weighted_rows(frame, names, weights)
        source = Source.of(frame, observed, names, kinds)
        key = combine(source.keys.values())
        (totals,) = cached(("totals", key), lambda: (row_of_totals(source.series.values()),))
        if totals is not None:
            observed = without_totals(frame, observed, totals)
            source = Source.of(frame, observed, names, kinds)
        data = cls._described(source)
        if all(column.has_missing for column in data.columns.values()) and (
            (blank := blank_rows(frame)).any()
        ):
            data = cls._described(Source.of(frame, observed & ~blank, names, kinds))
        key = combine(sorted(data.keys.values()))
        (distinct,) = cached(("copies", key), lambda: (data._distinct_rows(),))
        if distinct is None:
            return data._weighted(sampling)
        # Copies would pass for heaps and closed sets of values, so describe the columns again.
        rows = cls._described(Source.of(data.frame, distinct.first, names, kinds))
        return data._merged(rows, distinct)._weighted(sampling)

    @classmethod
    def with_columns(
        cls, frame: pd.DataFrame, columns: Iterable[Column], weights: Name | None = None
    ) -> "Dataset":
        """Read a frame with columns that were described on other rows, such as a model's.

        Such a frame need not have the column of sampling weights.
        """
        named = {column.name: column for column in columns}
        rows, sampling = weighted_rows(frame, list(named), weights if weights in frame else None)
        rows = rows & ~blank_rows(frame)
        if (totals := row_of_totals(frame[name][rows] for name in named)) is not None:
            rows = without_totals(frame, rows, totals)
        data = cls(frame if rows.all() else frame[rows], named, {}, _renumbered(rows))
        if distinct := data._distinct_rows():
            data = data._merged(data.take(np.flatnonzero(distinct.first)), distinct)
        return data._weighted(sampling)

    def placed(self, indexing: Indexing) -> "Dataset":
        """With the rows' time and units, as stated or as found.

        A few rows that lack a found time or unit are left out.
        """
        placed, search = self._placed(indexing)
        if placed.time is None and search.incomplete:
            complete = np.all([search.fields.codes(name) >= 0 for name in search.incomplete], 0)
            rest = self.take(np.flatnonzero(complete))._placed(indexing)[0]
            if rest.panel and (names := [n for n in rest.panel.names if n in search.incomplete]):
                self._warn_of_unplaced(complete, names)
                return rest
        if placed.time is None and search.doubts:
            warn(search.doubts[0])
        return placed

    def with_places(self, names: Sequence[Name]) -> "Dataset":
        """Without the rows that lack these time or unit columns, if they are few."""
        missing = {name: field_of(self.frame, name).isna().to_numpy() for name in names}
        complete = ~np.any([*missing.values(), np.zeros(len(self), dtype=bool)], axis=0)
        if complete.all() or complete.mean() < 1 - MOST_MISSING:
            return self
        self._warn_of_unplaced(complete, [name for name in names if missing[name].any()])
        return self.take(np.flatnonzero(complete))

    def _warn_of_unplaced(self, complete: Mask, names: list[Name]) -> None:
        warn(
            f"The rows {listing(self.frame.index[~complete].tolist())} lack {listing(names)}, "
            "which says where a row belongs, so nothing is learned from them. Fill it in, or pass "
            "time=None if the order of the rows means nothing."
        )

    def _placed(self, indexing: Indexing) -> tuple["Dataset", Search]:
        draws = np.count_nonzero(self.observed) / max(len(self), 1)
        coverage = _BOOTSTRAP_COVERAGE if draws > _BOOTSTRAP_COPIES else 1.0
        search = Search(Fields(self.frame, self.columns, self.values, indexing), coverage)
        panel, cells = place(search, self.weights) or (None, None)
        placed = replace(self, indexing=indexing, panel=panel, cells=cells)
        placed._values.update(self._values)
        return placed, search

    @property
    def time(self) -> Ints | None:
        """Each row's period, counted from 0."""
        return self.cells[1] if self.cells and self.panel and self.panel.timeline else None

    @cached_property
    def units(self) -> Ints | None:
        """Each row's unit. Without a `panel`, the one of the `clusters` if there is just one."""
        if self.panel and self.cells:
            return self.cells[0] if self.panel.n_units > 1 else None
        return next(iter(self.clusters.values())) if len(self.clusters) == 1 else None

    @cached_property
    def clusters(self) -> dict[Name, Ints]:
        """Without a `panel`, the columns that could be the unit, with each row's code.

        No mechanism reads them, since one might be a mediator. They cluster intervals and folds.
        """
        if self.panel or not self.indexing or self.indexing.unit != AUTO:
            return {}
        return cluster_candidates(self.frame, self.columns, self.values, self.indexing.caused)

    def ends_series(self, name: Name) -> bool:
        """Whether a column is an event after which its unit has no more rows, as churn is."""
        return bool(self.cells and ends_series(self.values(name), *self.cells))

    @cached_property
    def row_order(self) -> RowOrder:
        """What the order of the rows shows, unless they have a `panel` or it means nothing."""
        if self.panel or not self.indexing or self.indexing.time is None:
            return RowOrder()
        table = self.parents(self.columns)
        return read_row_order(table, lambda: [*self.clusters.values(), *sort_keys(self.frame)])

    @cached_property
    def panel_key(self) -> bytes:
        """A digest of the `panel` and the `cells`, which fits over time are also cached by."""
        if not (self.panel and self.cells):
            return b""
        keys = [digest(pd.Series(side)) for side in (*self.cells, self.panel.weights.ravel())]
        if timeline := self.panel.timeline:
            keys += [
                digest(timeline.column.series(timeline.ticks)),
                repr(timeline.seasons).encode(),
            ]
        return combine([*keys, ascii(self.panel.names).encode()])

    def folds(
        self, count: int, rng: np.random.Generator | None = None, *, strata: Any = None
    ) -> list[tuple[Ints, Ints]]:
        """Training and test positions that never leak from the future, or within a unit."""
        return panel_folds(
            len(self), count, rng, periods=self.time, units=self.units, strata=strata
        )

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def observed(self) -> Mask:
        """Which rows of the user's frame are here, as themselves or as copies."""
        return self.positions >= 0

    def values(self, name: Name) -> Floats:
        """A column as floats, with NaN for missing values and placeholders. Do not write to it."""
        if name not in self._values:
            self._values[name] = self.columns[name].read(self.frame[name])
        return self._values[name]

    def reading_note(self, name: Name) -> str:
        """Names a column's placeholders, codes or other spellings. Empty if it has none."""
        column = self.columns[name]
        return reading_note(column, self.frame[name]) if needs_note(column) else ""

    def parents(self, names: Iterable[Name]) -> Parents:
        names = tuple(names)
        columns = tuple(self.columns[name] for name in names)
        return Parents(columns, tuple(map(self.values, names)), len(self), self.weights)

    def take(self, rows: Ints) -> "Dataset":
        """The rows at these distinct positions, with the columns still described as they were."""
        renumbered = np.full(len(self) + 1, -1)
        renumbered[rows] = np.arange(len(rows))
        return Dataset(
            self.frame.iloc[rows],
            self.columns,
            self._keys_with(rows),
            renumbered[self.positions],
            None if self.weights is None else self.weights[rows],
            self.indexing,
            self.panel,
            self.cells and (self.cells[0][rows], self.cells[1][rows]),
        )

    @classmethod
    def _described(cls, source: Source) -> "Dataset":
        columns, values = source.described()
        data = cls(source.frame, columns, source.keys, _renumbered(source.rows))
        data._values.update(values)
        return data

    def _distinct_rows(self) -> "_Distinct | None":
        columns = list(self.columns.values())
        originals = find_copies(columns, lambda column: self.values(column.name))
        if originals is None:
            return None
        first = originals == np.arange(len(self))
        return _Distinct(first, _renumbered(first)[originals])

    def _merged(self, rows: "Dataset", distinct: "_Distinct") -> "Dataset":
        counts = np.bincount(distinct.of_row).astype(float)
        return replace(
            rows,
            keys=rows._keys_with(counts),
            positions=np.append(distinct.of_row, -1)[self.positions],
            weights=counts if np.ptp(counts) else None,
        )

    def _weighted(self, sampling: Floats | None) -> "Dataset":
        """With each row standing for the sampling weights of all its copies in the frame."""
        if sampling is None or not np.ptp(kept := sampling[self.observed]):
            return self
        weights = np.bincount(self.positions[self.observed], kept / kept.mean()).astype(float)
        return replace(self, keys=self._keys_with(weights), weights=weights)

    def _keys_with(self, values: Floats | Ints) -> dict[Name, bytes]:
        tag = digest(pd.Series(values))
        return {name: combine([key, tag]) for name, key in self.keys.items()}


class _Distinct(NamedTuple):
    first: Mask
    """The rows that are no copy of an earlier one."""
    of_row: Ints
    """For each row, its place among those."""


def _renumbered(rows: Mask) -> Ints:
    return np.arange(len(rows)) if rows.all() else np.where(rows, np.cumsum(rows) - 1, -1)
