"""Each row's earlier rows, for the verbs that compare columns at several lags."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from pandas_causalda.base.types import Floats, Ints, Mask, Name
from pandas_causalda.data.panels.events import ends_series
from pandas_causalda.data.parents import Parents

MAX_LAG = 3
"""How far back `check` and `discover` look for edges that nobody has stated."""
_KEPT_SHARE = 0.7
"""A lag is in reach while this share of the rows that have a past have all of it."""
_ROWS_PER_LAG, _PERIODS_PER_LAG = 15, 4
_SIZE_SPREAD = 0.15
"""Of log standard deviations between units. Below it, they count as equally large."""


class Lagged(NamedTuple):
    """A column so many periods back."""

    name: Name
    lag: int


class History:
    """For rows that are sorted by unit and then by period. Without time, all periods are 0."""

    def __init__(
        self, units: Ints, periods: Ints, seasons: Sequence[float], max_lag: int = MAX_LAG
    ) -> None:
        self.units: Ints = np.unique(units, return_inverse=True)[1]
        self.periods: Ints = periods - periods.min()
        self.seasons = seasons
        self.n_units, self.n_periods = int(self.units[-1]) + 1, int(self.periods.max()) + 1
        self._cells = self.units * self.n_periods + self.periods
        self.depth = 0
        """The longest lag that the series can afford."""
        self.rows: Mask = np.ones(len(units), dtype=bool)
        """Those whose past is observed up to that lag."""
        most = int(np.count_nonzero(self.earlier(1) >= 0))
        longest = max(len(units) // (self.n_units * _PERIODS_PER_LAG), 1)
        for lag in range(1, min(max_lag, most // _ROWS_PER_LAG, longest) + 1):
            rows = self.rows & (self.earlier(lag) >= 0)
            if rows.sum() < max(_KEPT_SHARE * most, 2 * self.n_units):
                break
            self.depth, self.rows = lag, rows

    def earlier(self, lag: int) -> Ints:
        """The position of the same unit's row so many periods back, or -1."""
        found = np.searchsorted(self._cells, self._cells - lag)
        return np.where(
            (self._cells[found] == self._cells - lag) & (self.periods >= lag), found, -1
        )

    def adstock(self, values: Floats, rate: float) -> Floats:
        """A geometric average up to each row. Unobserved values are taken as the unit's mean."""
        from scipy.signal import lfilter

        means = pd.Series(values).groupby(self.units).transform("mean").fillna(0).to_numpy()
        grid = np.zeros((self.n_units, self.n_periods))
        grid[self.units, self.periods] = np.nan_to_num(values - means)
        return np.asarray(means + lfilter([1 - rate], [1, -rate], grid)[self.units, self.periods])

    def shared_by(self, values: Floats) -> str | None:
        """ "unit" for a trait, "period" for a value that all units share, and otherwise None."""
        if self.n_units > 1:
            for level, groups in (("unit", self.units), ("period", self.periods)):
                if pd.Series(values).groupby(groups).nunique().max() <= 1:
                    return level
        return None

    def ends_series(self, values: Floats) -> bool:
        return ends_series(values, self.units, self.periods)

    def per_size(self, table: Parents) -> Parents:
        """With the amounts that grow with a unit's size divided by it.

        Otherwise a large unit's larger season would link them. One size keeps their slopes equal.
        """
        if any(map(self.ends_series, table.values)):  # a size would tell how soon the end came
            return table
        sizes = {}
        for index, (column, values) in enumerate(table if self.n_units > 1 else ()):
            if column.kind in ("continuous", "count") and np.nanmin(values) >= 0:
                moments = pd.Series(values).groupby(self.units).agg(["mean", "std"])
                logs = np.log(moments.where(moments > 0))
                level, spread = logs["mean"], logs["std"]
                if spread.std() > _SIZE_SPREAD and (spread - level).var() < spread.var() / 2:
                    sizes[index] = level - level.mean()
        if not sizes:
            return table
        size = np.exp(pd.DataFrame(sizes).mean(axis=1).fillna(0).to_numpy())[self.units]
        scaled = (v / size if index in sizes else v for index, v in enumerate(table.values))
        return replace(table, values=tuple(scaled))
