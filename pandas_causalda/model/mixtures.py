"""New rows from several scenarios, and rows in which given columns are missing."""

from collections.abc import Mapping
from itertools import accumulate, pairwise
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.base.messages import listing
from pandas_causalda.base.noise import Noise
from pandas_causalda.base.types import Mask, Name
from pandas_causalda.data.columns import Column
from pandas_causalda.data.rows import BLOCK_ROWS
from pandas_causalda.scm import FittedModel, Scenario, by_node, check_size, sample_frame

_GIVEN_ROWS = 8 * BLOCK_ROWS
"""Rows under a condition depend on each other, so a job can be split only between such batches."""
_MOST_DRAWS = 4_000_000
"""Bounds the time spent on values that are seldom missing, unless n itself is larger."""
_DRAWS_PER_ROW = 200


def scenarios(do: Any) -> list[Any]:
    """The mappings in a ``do``, which is one of them, a list of them, or None."""
    if not isinstance(do, list | tuple):
        return [do]
    if not do or not all(isinstance(scenario, Mapping) for scenario in do):
        raise TypeError(
            "A list as do holds one mapping for each scenario, such as [{'tv': 0}, {'tv': 50}]; "
            f"{{}} is no intervention. This one is {do!r:.80}."
        )
    return list(do)


def sample_mixture(
    model: FittedModel, n: int, do: Any, given: Any, noise: Noise, *, missing: bool
) -> pd.DataFrame:
    """Equal shares of n rows from each scenario, one after another."""
    mixture = Mixture(model, do, given, missing=missing)
    # A condition holds a pool of several weighted draws for each row.
    n = check_size(n, 8 * (len(model.column_order) + 2) * (6 if given else 1))
    return mixture.rows(range(n), n, noise)


class Mixture:
    """A checked request for new rows, any stretch of which can be drawn without the rest."""

    def __init__(
        self, model: FittedModel, do: Any, given: Any, *, missing: bool, quiet: bool = False
    ) -> None:
        given = by_node(model.graph, given, "given")
        self._given_missing = {
            name: ways
            for name, value in given.items()
            if (ways := _ways_to_be_missing(model.nodes[name].column, value))
        }
        self._nodes = model.nodes
        values = {name: value for name, value in given.items() if name not in self._given_missing}
        self.scenarios = [model.plan(scenario, values) for scenario in scenarios(do)]
        for scenario in self.scenarios:
            _check_can_be_missing(model, list(self._given_missing), scenario.actions)
        self._names, self._missing, self._quiet = model.column_order, missing, quiet
        self._is_conditional, panel = bool(given), model.panel
        self.history = len(panel.cells[0]) if panel and panel.time_stated and not given else 0
        """The length of a history, if the rows are whole histories."""
        self.batch = _GIVEN_ROWS if given else self.history or BLOCK_ROWS
        """How many of a scenario's rows belong together."""

    def shares(self, n: int) -> list[range]:
        """Each scenario's rows in a sample of n."""
        count = len(self.scenarios)
        sizes = (len(range(index, n, count)) for index in range(count))
        return [range(*ends) for ends in pairwise([0, *accumulate(sizes)])]

    def rows(self, wanted: range, n: int, noise: Noise) -> pd.DataFrame:
        """These rows of a sample of n. Rows and histories are numbered on across the scenarios."""
        parts, histories = [], 0
        for index, share in enumerate(self.shares(n)):
            own = range(len(share))[
                max(wanted.start - share.start, 0) : max(wanted.stop - share.start, 0)
            ]
            if own or not (n or index):
                branch = noise.branch("scenario", index) if index else noise
                part = self._own_rows(self.scenarios[index], own, len(share), branch)
                if share.start and self.history:
                    places = pd.RangeIndex(share.start + own.start, share.start + own.stop)
                    numbers = part.index.get_level_values(0) + histories
                    part.index = pd.MultiIndex.from_arrays(
                        [numbers, places], names=part.index.names
                    )
                parts.append(part)
            histories += self.history and -(-len(share) // self.history)
        rows = _joined(parts)
        if not self.history:
            rows.index = pd.RangeIndex(wanted.start, wanted.stop)
        return rows

    def _own_rows(self, scenario: Scenario, wanted: range, n: int, noise: Noise) -> pd.DataFrame:
        """These of one scenario's n rows. But for histories, whole batches are drawn and cut."""
        if self.history:
            return self._draw(scenario, wanted, noise, self._missing)
        start = wanted.start - wanted.start % self.batch
        stop = min(n, wanted.stop + -wanted.stop % self.batch)
        if self._is_conditional:
            firsts = range(start, max(stop, 1), self.batch)
            rows = _joined(
                [self._given(scenario, at, min(self.batch, n - at), noise) for at in firsts]
            )
        else:
            rows = self._draw(scenario, range(start, stop), noise, self._missing)
        if len(rows) == len(wanted):
            return rows
        return rows.iloc[wanted.start - start : wanted.stop - start].copy()

    def _given(self, scenario: Scenario, start: int, n: int, noise: Noise) -> pd.DataFrame:
        noise = noise.branch("batch", start) if start else noise
        if self._given_missing:
            return self._where_missing(scenario, n, noise)
        return self._draw(scenario, range(n), noise, self._missing)

    def _where_missing(self, scenario: Scenario, n: int, noise: Noise) -> pd.DataFrame:
        """Rejection sampling. Where missing values are filled, the given ones stay missing."""
        names, parts = list(self._given_missing), []
        for block in range(max(_MOST_DRAWS, _DRAWS_PER_ROW * n) // BLOCK_ROWS):
            rows = self._draw(
                scenario, range(BLOCK_ROWS), key := noise.branch("missing", block), True
            )
            kept = np.all([self._is_as_given(name, rows[name]) for name in names], axis=0)
            if not self._missing:  # the same noise gives the same rows
                rows, shown = self._draw(scenario, range(BLOCK_ROWS), key, False), rows
                rows[names] = shown[names]
            parts.append(rows.loc[kept, self._names])
            if sum(map(len, parts)) >= n:
                return pd.concat(parts, ignore_index=True).iloc[:n]
        raise ValueError(
            f"The model finds only {sum(map(len, parts)):,} rows in which {listing(names)} is "
            "missing: with the rest of the request, that is impossible or very rare. Ask for "
            "fewer rows."
        )

    def _is_as_given(self, name: Name, values: "pd.Series[Any]") -> Mask:
        column, ways = self._nodes[name].column, self._given_missing[name]
        if np.isnan(ways).any():
            return np.isnan(column.read(values))
        return np.isin(column.encode(values), ways)

    def _draw(self, scenario: Scenario, rows: range, noise: Noise, missing: bool) -> pd.DataFrame:
        return sample_frame(scenario, self._names, rows, noise, missing=missing, quiet=self._quiet)


def _ways_to_be_missing(column: Column, value: Any) -> list[float]:
    """The placeholders that a condition asks for, or NaN for any missing value."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return [np.nan]
    if not column.writes_placeholders:
        return []
    values = list(value) if pd.api.types.is_list_like(value) else [value]
    ways = [float(v) for v in values if isinstance(v, Real) and v in column.placeholders]
    if 0 < len(ways) < len(values):
        raise ValueError(
            f"given mixes real values of {column.name!r} with placeholders for missing ones "
            f"({listing(map(column.value, ways))}). Ask for each in a call of its own."
        )
    return ways


def _check_can_be_missing(model: FittedModel, names: list[Name], acted: Mapping[Name, Any]) -> None:
    if both := [name for name in names if name in acted]:
        raise ValueError(f"do sets {listing(both)}, so it is never missing. Take it out of given.")
    if never := [name for name in names if not model.nodes[name].missing_share]:
        raise ValueError(
            f"given asks for rows in which {listing(never)} is missing, and in the data it never "
            "is. Give a value, a list of values or a pd.Interval."
        )


def _joined(parts: list[pd.DataFrame]) -> pd.DataFrame:
    return parts[0] if len(parts) == 1 else pd.concat(parts)
