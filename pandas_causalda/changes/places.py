"""Where the rows of two frames lie in time, and which units they belong to."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from pandas_causalda.base.messages import listing, warn
from pandas_causalda.base.types import Ints, Name
from pandas_causalda.data.dataset import Dataset
from pandas_causalda.data.encoding import row_groups
from pandas_causalda.data.panels.fields import Fields
from pandas_causalda.data.panels.indexing import Indexing
from pandas_causalda.data.panels.panel import field, lacking
from pandas_causalda.data.panels.placement import Placement, place
from pandas_causalda.data.panels.search import Search
from pandas_causalda.data.panels.timeline import Timeline
from pandas_causalda.data.row_order import sort_keys

_SHARED_CLUSTERS = 20
"""Units in both frames cluster the errors from here on. Fewer leave too few degrees of freedom."""
_SEPARATE_CLUSTERS = 3
"""With fewer units in a frame, they are what is being compared, and no sample of units."""


@dataclass(frozen=True, eq=False)
class Places:
    """Arrays cover the rows of both frames."""

    periods: Ints | None = None
    seasons: tuple[float, ...] = ()
    time_name: Name | None = None
    persists: bool = False
    """Whether time is stated or plainly matters. Otherwise the rows merely have dates."""
    series: Ints | None = None
    """Rows with one code follow each other in time."""
    units: Ints | None = None
    """Only if the frames share their units, so that each can be compared with itself."""
    unit_names: tuple[Name, ...] = ()
    clusters: Ints | None = None
    """The groups of rows that count as one piece of evidence."""
    sorted_by: Ints | None = None
    """(row, key), for rows without a time whose order may still be one: see `sort_keys`."""

    @classmethod
    def of(cls, first: Dataset, second: Dataset, indexing: Indexing) -> "Places":
        indexing.require_columns(second.frame)
        if (placement := _placement(first, indexing)) is None:
            names = [name for name in first.clusters if name not in first.columns][:1]
            usable = names and not lacking(second.frame, names)
            if usable:
                return cls(clusters=_codes(first, second, names))
            return cls(sorted_by=None if indexing.time is None else _sorted_by(first, second))
        panel, (_, periods) = placement
        if absent := lacking(second.frame, panel.names):
            if first.panel:
                warn(
                    f"The other frame lacks {listing(absent)}, so only the order of the rows can "
                    "tell a slow drift from a change. Keep that column in both frames."
                )
            return cls(sorted_by=_sorted_by(first, second))
        units = _codes(first, second, panel.unit_names)
        places = cls(unit_names=tuple(panel.unit_names))._with_units(units, len(first))
        if not (timeline := panel.timeline):
            return places
        later = _periods(timeline, second.frame, panel.n_periods)
        at_once = later.min() <= periods.max() and periods.min() <= later.max()
        sides = np.repeat([0, at_once], [len(first), len(second)])
        return replace(
            places,
            periods=np.append(periods, later),
            seasons=timeline.seasons,
            time_name=timeline.name,
            persists=first.panel is not None,
            series=2 * units + sides,
        )

    def _with_units(self, units: Ints, n_first: int) -> "Places":
        if not units.any():
            return self
        first, second = np.split(units, [n_first])
        if min(np.isin(first, second).mean(), np.isin(second, first).mean()) >= 0.5:
            many = units.max() + 1 >= _SHARED_CLUSTERS
            return replace(self, units=units, clusters=units if many else None)
        several = min(len(np.unique(first)), len(np.unique(second))) >= _SEPARATE_CLUSTERS
        return replace(self, clusters=units if several else None)

    def take(self, rows: Ints) -> "Places":
        arrays = {key: value for key, value in vars(self).items() if isinstance(value, np.ndarray)}
        return replace(self, **{key: value[rows] for key, value in arrays.items()})  # type: ignore[arg-type]


def _placement(data: Dataset, indexing: Indexing) -> Placement | None:
    """Any plain time counts: a dependence too weak for the model still misleads a test of means."""
    if data.panel and data.cells:
        return Placement(data.panel, data.cells)
    fields = Fields(data.frame, data.columns, data.values, replace(indexing, needs_time=True))
    return place(Search(fields), data.weights)


def _sorted_by(first: Dataset, second: Dataset) -> Ints:
    """Each frame is its own first key, and a key of one frame is constant in the other."""
    before, after = (np.full(len(data), -1) for data in (first, second))
    keys = [np.append(before, 0 * after)]
    keys += [np.append(key, after) for key in sort_keys(first.frame)]
    keys += [np.append(before, key) for key in sort_keys(second.frame)]
    return np.asarray(np.column_stack(keys) + 1)


def _codes(first: Dataset, second: Dataset, names: list[Name]) -> Ints:
    texts = (
        np.concatenate([field(data.frame, name).astype(str) for data in (first, second)])
        for name in names
    )
    return row_groups((pd.factorize(text)[0] for text in texts), len(first) + len(second))[1]


def _periods(timeline: Timeline, frame: pd.DataFrame, n_periods: int) -> Ints:
    """On the first frame's grid, or else counted off from where they start on it."""
    located = timeline.locate(partial(field, frame))
    ranks, times = pd.factorize(field(frame, timeline.name), sort=True)
    if (ranks < 0).any():
        raise ValueError(
            f"{timeline.name!r} says where a row belongs, but is missing in the rows "
            f"{listing(frame.index[ranks < 0].tolist())}. Fill it in, or drop those rows."
        )
    if np.isnan(located).any():
        return np.asarray(n_periods + ranks)
    if len(np.unique(located)) < len(times):  # as when weekends are skipped
        firsts = pd.Series(located).groupby(ranks).min().to_numpy()
        located = firsts.min() + np.argsort(np.argsort(firsts, kind="stable"))[ranks]
    return located.astype(np.intp)
