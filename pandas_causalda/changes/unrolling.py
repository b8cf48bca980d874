"""What a mechanism reads besides its parents, as further columns: lags, carry-over, seasons, units.

Both frames then fit one model of independent rows. The model over time would not do: its trend
follows a change as readily as a drift.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pandas_causalda.base.types import Floats, Ints, Name
from pandas_causalda.changes.pooling import Pooled
from pandas_causalda.changes.regression import line
from pandas_causalda.changes.selection import Forward
from pandas_causalda.data.origins import free_name
from pandas_causalda.data.panels.history import History
from pandas_causalda.data.panels.periods import fourier_terms
from pandas_causalda.data.source import described
from pandas_causalda.graph import Graph
from pandas_causalda.mechanisms import AUTO
from pandas_causalda.mechanisms.trial import SelfScoring
from pandas_causalda.scm import FittedModel, Specification

_RATES = (0.3, 0.6, 0.85)
"""Of carry-over. Between them they resemble any other."""
_CARRIED = 0.02
"""The least share of the remaining variance. In a long series, any misfit is significant."""
_HARMONICS = 3
_PHASES = 12
"""A season with no more periods is a label, such as the weekday."""
_SHARED_PHASES = 0.75
"""Of one frame's rows, which must lie in parts of a season that the other frame has too."""


class Input(NamedTuple):
    values: Any
    source: Name | None = None
    """The node whose past it holds."""


@dataclass(frozen=True, eq=False)
class Unrolled:
    pooled: Pooled
    """With a column for each input."""
    specification: Specification
    seasons: dict[Name, list[float]]
    """For each node, the lengths of the long ones that it follows."""
    inputs: dict[Name, Input] = field(default_factory=dict)
    inputs_of: dict[Name, tuple[Name, ...]] = field(default_factory=dict)

    @classmethod
    def of(cls, pooled: Pooled, specification: Specification) -> "Unrolled":
        names = specification.graph.observed().nodes
        found = {name: _inputs(name, pooled, specification) for name in names}
        seasons = {name: pair[1] for name, pair in found.items()}
        return cls(pooled, specification, seasons)._with({n: pair[0] for n, pair in found.items()})

    def waves(self, name: Name) -> Floats:
        """The harmonics of a node's long seasons. Any sharper, they would follow a step too."""
        periods, empty = self.pooled.places.periods, np.empty((len(self.pooled.frame), 0))
        if periods is None:
            return empty
        return np.hstack([empty, *(_waves(periods, length) for length in self.seasons[name])])

    def with_calendar(self) -> "Unrolled":
        """With time and seasons as inputs of every effect, so that its causes get no credit."""
        places, graph = self.pooled.places, self.specification.graph.observed()
        if places.periods is None or not (places.persists or places.time_name in graph):
            return self
        found = {}
        for name in (n for n in graph.nodes if graph.parents(n) or graph.lagged_parents(n)):
            found[name] = {"time": Input(places.periods.astype(float))}
            for length in self.seasons[name]:
                for part, wave in zip(
                    ("cos", "sin"), _waves(places.periods, length).T, strict=False
                ):
                    found[name][f"{part}(time / {length})"] = Input(wave)
        return self._with(found)

    def with_frame(self, names: Iterable[Name]) -> "Unrolled":
        """With the frame that a row is in as an input of these nodes."""
        frame = Input(pd.Categorical(self.pooled.in_other))
        return self._with({name: {"frame": frame} for name in names})

    def _with(self, found: Mapping[Name, Mapping[str, Input]]) -> "Unrolled":
        frame, inputs, inputs_of = self.pooled.frame, dict(self.inputs), dict(self.inputs_of)
        for name, items in found.items():
            named = {free_name(key, frame.columns): item for key, item in items.items()}
            inputs |= named
            inputs_of[name] = (*inputs_of.get(name, ()), *named)
        frame = pd.DataFrame(dict(frame.items()) | {k: item.values for k, item in inputs.items()})
        pooled = replace(self.pooled, frame=frame)
        return replace(self, pooled=pooled, inputs=inputs, inputs_of=inputs_of)

    def fit(
        self, parents: Mapping[Name, tuple[Name, ...]], chosen: Mapping[Name, SelfScoring]
    ) -> FittedModel:
        """One mechanism for each of these nodes, from the rows of both frames."""
        pooled, stated = self.pooled, self.specification
        edges = [
            (parent, name)
            for name in parents
            for parent in (*parents[name], *self.inputs_of[name])
            if parent != pooled.places.time_name
        ]
        weights, frame = free_name("weight", pooled.frame.columns), pooled.frame.copy()
        frame[weights] = pooled.weights
        graph = Graph(edges, nodes=list(parents))
        # Among further inputs, neighbouring periods would pass for codes.
        mechanisms = {**chosen} | {
            name: chosen.get(name, AUTO).smooth_in(range(len(graph.parents(name))))
            for name in parents
            if self.inputs_of[name]
        }
        specification = Specification.of(
            graph,
            {name: "continuous" for name in graph.nodes if self._is_continuous(name)},
            {name: choice for name, choice in mechanisms.items() if name in parents},
            monotone={edge: way for edge, way in stated.monotone.items() if edge in edges},
            weights=weights,
            time=None,
            unit=None,
        )
        return FittedModel.fit(specification, specification.dataset(frame))

    def _is_continuous(self, name: Name) -> bool:
        """If stated, or if a far value would otherwise pass for a placeholder and hide a change."""
        if self.specification.kinds.get(name) == "continuous":
            return True
        column = described(name, self.pooled.frame[name], None)[1]
        return not column.n_levels and len(column.placeholders) > 0


def _inputs(
    name: Name, pooled: Pooled, specification: Specification
) -> tuple[dict[str, Input], list[float]]:
    """The stated lags and the other inputs that the node depends on, and its long seasons."""
    places, graph = pooled.places, specification.graph.observed()
    found, seasons, periods = dict[str, Input](), list[float](), places.periods
    if name in (places.time_name, *places.unit_names) or periods is places.units is None:
        return found, seasons
    parents = [parent for parent in graph.parents(name) if parent != places.time_name]
    fit = Forward(pooled, name, parents)
    if periods is not None and places.series is not None:
        past = _Past(places.series, periods)
        for parent, _, lag in (edge for edge in graph.lagged if edge[1] == name):
            earlier = past.earlier(lag)
            fit.terms.append(line(np.append(pooled.values(parent), np.nan)[earlier]))
            lagged = pooled.frame[parent].array.take(earlier, allow_fill=True)
            found[f"{parent}[t-{lag}]"] = Input(pd.Series(lagged), parent)
        for length in (n for n in places.seasons if _is_shared(periods, n, pooled)):
            if fit.add([list(_waves(periods, length).T)]) is None:
                continue
            if length <= _PHASES and float(length).is_integer():
                found[f"time % {length}"] = Input(pd.Categorical(periods % int(length)))
            else:
                seasons.append(length)
        for parent in (parent for parent in parents if len(pooled.levels.get(parent, ())) <= 2):
            stated = specification.carryover.get((parent, name))
            rates = _RATES if stated is None else (stated,) if stated else ()
            stocks = [past.adstock(pooled.values(parent), rate) for rate in rates]
            if (best := fit.add([[line(stock)] for stock in stocks], _CARRIED)) is not None:
                found[f"adstock({parent}, {rates[best]})"] = Input(stocks[best], parent)
    if places.units is not None and not {*places.unit_names} <= {*parents} and fit.needs_units():
        found["unit"] = Input(pd.Categorical(places.units))
    return found, seasons


def _waves(periods: Ints, length: float) -> Floats:
    return fourier_terms(periods, length / np.arange(1, _HARMONICS + 1)).round(9)


def _is_shared(periods: Ints, length: float, pooled: Pooled) -> bool:
    """Otherwise a season could not be told from a change, and counts as drift."""
    parts = np.floor(periods % length * min(_PHASES / length, 1))
    first, second = (parts[side] for side in pooled.sides)
    return bool(max(np.isin(first, second).mean(), np.isin(second, first).mean()) > _SHARED_PHASES)


class _Past:
    """A `History` of rows in any order."""

    def __init__(self, series: Ints, periods: Ints) -> None:
        self._order = np.lexsort((periods, series))
        self._back = np.argsort(self._order)
        self._history = History(series[self._order], periods[self._order], (), max_lag=0)

    def earlier(self, lag: int) -> Ints:
        return np.append(self._order, -1)[self._history.earlier(lag)][self._back]

    def adstock(self, values: Floats, rate: float) -> Floats:
        return self._history.adstock(values[self._order], rate)[self._back]
