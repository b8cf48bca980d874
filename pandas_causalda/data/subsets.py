"""The rows of a frame that a slow verb reads, and their order."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from pandas_causalda.base.messages import listing
from pandas_causalda.base.types import Ints, Mask, Name
from pandas_causalda.data.dataset import Dataset
from pandas_causalda.data.origins import marked_synthetic
from pandas_causalda.data.panels.baseline import on_earlier_rows
from pandas_causalda.data.panels.fields import Fields
from pandas_causalda.data.panels.history import MAX_LAG, History
from pandas_causalda.data.panels.indexing import Indexing
from pandas_causalda.data.panels.search import Search
from pandas_causalda.data.resampling import subsample

_FEWEST_UNITS = 10
"""Series are cut short before fewer units than this are kept."""
_HEAVIEST = 0.98
"""The quantile of the sampling weights from which a row is always kept."""
_MOST_AFTER_GAPS, _LAGS_SHOW = 0.1, 0.1
"""A row after a gap is lost to a test with lags. Past this share of such rows, lags must show at
this p-value to be worth it."""


def bounded_dataset(
    frame: pd.DataFrame,
    names: Sequence[Name],
    indexing: Indexing,
    size: int,
    rng: np.random.Generator,
    build: Callable[[pd.DataFrame], Dataset],
) -> tuple[Dataset, list[str]]:
    """What ``build`` makes of about ``size`` rows, and a note if there are more.

    They are whole units or runs of periods if there is a panel, and else a random choice.
    """
    glance = Search(Fields(frame, {}, lambda name: np.empty(0), indexing))
    if len(frame) > size and glance.could_place(names) and (data := build(frame)).cells:
        if len(rows := _whole_series(*data.cells, size, rng)) == len(data):
            return data, []
        note = f"This rests on {len(rows):,} of the {len(data):,} rows, in unbroken series."
        return data.take(rows), [note]
    sample, notes = observed_subsample(frame, names, size, rng)
    return build(sample), notes


def _whole_series(units: Ints, periods: Ints, size: int, rng: np.random.Generator) -> Ints:
    count = int(units.max()) + 1
    in_run = min(len(periods), size * count // min(count, _FEWEST_UNITS))
    run = np.sort(periods)[rng.integers(len(periods) - in_run + 1) :][:in_run]
    rows = np.flatnonzero((periods >= run[0]) & (periods <= run[-1]))
    turns = rng.permutation(count)[units[rows]]
    return rows[turns <= np.searchsorted(np.bincount(turns).cumsum(), size)]


def observed_subsample(
    frame: pd.DataFrame, names: Sequence[Name], size: int, rng: np.random.Generator
) -> tuple[pd.DataFrame, list[str]]:
    """About ``size`` observed rows to build a `Dataset` on, and a note if there are more."""
    synthetic = marked_synthetic(frame, names)
    if synthetic is not None and not synthetic.all():  # `Dataset` refuses the other case
        frame = frame[~synthetic]
    if len(frame) <= size:
        return frame, []
    rows = subsample(len(frame), size, rng)
    for name in names:
        if frame[name].iloc[rows].isna().all():  # so sparse that the draw missed it
            rows = np.union1d(rows, np.flatnonzero(frame[name].notna()))
    return frame.iloc[rows], [f"This rests on a random {len(rows):,} of the {len(frame):,} rows."]


def canonical_order(data: Dataset) -> Ints:
    """Positions that shuffle the rows into one order, however the frame was sorted.

    Those of a panel come by unit and period, and a series without a time stays as it is.
    """
    if data.row_order.is_series:
        return np.arange(len(data))
    by_value = np.lexsort([data.values(name) for name in sorted(data.columns, key=repr)])
    order = by_value[np.random.default_rng(0).permutation(len(data))]
    return order[np.lexsort([side[order] for side in data.cells[::-1]])] if data.cells else order


def history_of(data: Dataset, max_lag: int = MAX_LAG) -> History | None:
    """For rows in their `canonical_order`. None if they are independent."""
    if data.row_order.is_series:
        periods = np.arange(len(data))
        return History(np.zeros_like(periods), periods, data.row_order.seasons, max_lag)
    if not (data.panel and data.cells):
        return None
    seasons = data.panel.timeline.seasons if data.panel.timeline else ()
    history = History(*data.cells, seasons, max_lag)
    after_gaps = np.count_nonzero(history.earlier(1) < 0) - history.n_units
    if history.depth and after_gaps > _MOST_AFTER_GAPS * len(data):
        lagless = History(*data.cells, seasons, max_lag=0)
        table = data.parents(name for name in data.columns if name not in data.panel.names)
        if not table.columns or on_earlier_rows(table, lagless, history.depth) > _LAGS_SHOW:
            return lagless
    return history


def outside_clusters(data: Dataset) -> dict[Name, Ints]:
    """Those that none of the columns can account for, since they are not among them."""
    if {*data.frame.columns, *data.frame.index.names} <= {*data.columns, None}:
        return {}
    return {name: codes for name, codes in data.clusters.items() if name not in data.columns}


def representative(data: Dataset, rng: np.random.Generator) -> tuple[Mask, list[str]]:
    """Rows kept in proportion to their sampling weights, and a note if those differ.

    A rejection sample has the population's independences, and no row twice.
    """
    kept = np.ones(len(data), dtype=bool)
    if data.weights is not None:
        weights = data.weights / np.bincount(data.positions[data.observed], minlength=len(data))
        if np.ptp(weights) > 1e-9 * weights.max():
            kept = rng.random(len(data)) * np.quantile(weights, _HEAVIEST) <= weights
    note = f"This rests on {kept.sum():,} rows, drawn in proportion to their sampling weights."
    return kept, [] if kept.all() else [note]


def dependence_notes(data: Dataset) -> list[str]:
    """How the rows were taken to depend on each other. They must still be in the frame's order."""
    if data.panel:
        return [data.panel.describe()]
    alike = f"There is autocorrelation in {listing(data.row_order.persistent)}"
    if seasons := data.row_order.seasons:
        alike = f"Several columns have a season of {seasons[0]:.0f} rows"
    if data.row_order.is_series:
        return [
            f"{alike}, so the rows are read as a time series in this order. For lagged edges, "
            "keep their date as a column or as the index. If their order means nothing, pass "
            "time=None."
        ]
    doubt = (
        f"{alike}, as in a sorted table or under a trend, and the rows count as independent. If "
        "they are a time series, keep their date as a column or as the index."
    )
    return [doubt] * bool(data.row_order.persistent) + [
        f"Rows with the same {name!r} resemble each other, so they count as less evidence. If "
        f"that is the unit, pass unit={name!r}, and its levels will link no columns."
        for name in outside_clusters(data)
    ]
