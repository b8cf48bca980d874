"""A node's control on the page, and the translation between its settings and Python values.

Settings come from the page, so each is checked for its type and range before use.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.base.types import Floats
from pandas_causalda.data.columns import Column, LabelColumn, TimeColumn
from pandas_causalda.graph import Graph
from pandas_causalda.interventions import Cut, Scale, Shift
from pandas_causalda.viz.explorer.literals import distribution_name
from pandas_causalda.viz.views.cautions import well_supported
from pandas_causalda.viz.views.units import Units

MOST_LEVELS = 200
MOST_WEIGHTS = 12
"""A "draw" control has a slider for each level, and more would not fit."""

Settings = dict[str, Any]


class ControlSpec:
    def __init__(self, column: Column, graph: Graph, observed: Floats) -> None:
        self._column = column
        parents = (*graph.parents(column.name), *graph.lagged_parents(column.name))
        self.parents = tuple(dict.fromkeys(parents))
        self._confounded = any(column.name in pair for pair in graph.bidirected)
        self.units = Units.of(column)
        self._codes: list[int] = []
        if isinstance(column, LabelColumn):
            self._codes = sorted(column.commonest(MOST_LEVELS).tolist())
            self.description = self._describe_levels(column)
        else:
            self.description = self._describe_numbers(observed[~np.isnan(observed)])
        self.description["modes"] += ["cut"] * bool(self.parents) + ["see"]
        self.description["start"] |= {"mode": "set", "on": True, "cut": self._flags(Cut())}

    def request(self, settings: Settings) -> Any:
        """The value for ``do``, or in the mode "see" for ``given``."""
        mode = settings.get("mode")
        if mode not in self.description["modes"]:
            raise ValueError(f"{self._column.name!r} has no mode {mode!r:.40}.")
        if mode == "cut":
            flags = _listed(settings.get("cut"), len(self.parents))
            if self._confounded and flags == self._flags(Cut()):  # all that data can identify
                return Cut()
            return Cut(*(parent for parent, flag in zip(self.parents, flags, strict=True) if flag))
        if mode == "shift":
            amount = _number(settings.get("shift"))
            return Shift(self.units.duration(amount) if self.units.name else amount)
        if mode == "scale":
            return Scale(_number(settings.get("scale")))
        if mode == "draw":
            return self._weights(settings) if self._codes else self._distribution(settings)
        return self._value(_number(settings.get("value")))

    def settings(self, request: Any, *, seeing: bool) -> Settings | None:
        """What to change in the control to show this request; None if it cannot."""
        column, modes = self._column, self.description["modes"]
        if isinstance(request, Cut) and "cut" in modes:
            return {"mode": "cut", "cut": self._flags(request)}
        if isinstance(request, Shift) and request.clip:
            amount = column.parse_difference(request.amount) * self.units.factor
            return {"mode": "shift", "shift": amount}
        if isinstance(request, Scale) and request.clip:
            return {"mode": "scale", "scale": request.factor}
        if isinstance(request, Mapping) and self._codes and "draw" in modes:
            probabilities = {column.parse(level): float(p) for level, p in request.items()}
            return {"mode": "draw", "weights": [100 * probabilities.get(c, 0) for c in self._codes]}
        if (family := distribution_name(request)) and not self._codes:
            centre, spread = float(request.mean()), float(request.std())
            ends = [float(end) for end in request.support()]
            return {
                "norm": {"mode": "draw", "shape": "normal", "value": centre, "spread": spread},
                "uniform": {"mode": "draw", "shape": "uniform", "low": ends[0], "high": ends[1]},
            }.get(family)
        if isinstance(request, pd.Series):
            return None
        try:
            encoded = column.parse(request)
            shown = (
                self._codes.index(int(encoded)) if self._codes else float(self.units.shown(encoded))
            )
        except (ValueError, TypeError):
            return None
        return {"mode": "see" if seeing else "set", "value": shown}

    def _flags(self, cut: Cut) -> list[bool]:
        """A cut that names no parent spares the node's own past."""
        names = cut.parents or set(self.parents) - {self._column.name}
        return [parent in names for parent in self.parents]

    def _value(self, shown: float) -> Any:
        column = self._column
        if self._codes:
            if shown not in range(len(self._codes)):
                raise ValueError(f"{column.name!r} has no level number {shown}.")
            return column.value(self._codes[int(shown)])
        if self.units.has_clock:  # a time without a zone is read on the column's own clock
            return column.literal(pd.Timestamp(round(shown * 86_400), unit="s")).iloc[0]
        if isinstance(column, TimeColumn):
            return column.value(round(self.units.encoded(shown), 6))
        return shown + getattr(column, "origin", 0)

    def _weights(self, settings: Settings) -> dict[Any, float]:
        weights = np.array([_number(w) for w in _listed(settings.get("weights"), len(self._codes))])
        if weights.min() < 0 or not weights.sum():
            raise ValueError(f"Give at least one level of {self._column.name!r} a weight above 0.")
        probabilities = np.round(weights / weights.sum(), 4).tolist()
        return {self._value(index): p for index, p in enumerate(probabilities) if p}

    def _distribution(self, settings: Settings) -> Any:
        from scipy import stats

        if settings.get("shape") == "normal":
            if (spread := _number(settings.get("spread"))) <= 0:
                raise ValueError(f"The spread of {self._column.name!r} must be above 0.")
            return stats.norm(_number(settings.get("value")), spread)
        low, high = _number(settings.get("low")), _number(settings.get("high"))
        if low >= high:
            raise ValueError(f"To draw {self._column.name!r}, 'from' must be below 'to'.")
        return stats.uniform(low, _number(_tidy(high - low)))

    def _describe_levels(self, column: LabelColumn) -> dict[str, Any]:
        counts, levels = column.counts[self._codes], list(column.code_of)
        drawn = 2 <= column.n_levels <= MOST_WEIGHTS
        # The rarer of two levels, or the last of many, moves the picture most.
        first = int(np.flatnonzero(well_supported(column)[self._codes])[-1])
        return {
            "type": "levels",
            "levels": [str(levels[code]) for code in self._codes],
            "unseen": (counts == 0).tolist(),
            "modes": ["set"] + ["draw"] * drawn,
            "start": {"value": first, "weights": (50 * (counts > 0)).tolist() if drawn else []},
        }

    def _describe_numbers(self, present: Floats) -> dict[str, Any]:
        column, units = self._column, self.units
        support = column.support
        present = present if len(present) else np.array([support.low, support.high])
        span = float(np.ptp(np.quantile(present, [0.005, 0.995])))
        span = span or support.high - support.low or abs(support.high) or 1.0
        step = 10.0 ** np.floor(np.log10(span * units.factor / 60))
        step = max(step, column.resolution * units.factor, units.is_date * min(units.factor, 1))
        step = max(step, 1 / 1440) if units.is_date else step

        def on_step(encoded: float) -> float:
            return _tidy(round(units.shown(encoded) / step) * step)

        def amount(encoded: float) -> float:
            return _tidy(max(round(encoded * units.factor / step), 1) * step)

        low, lower, upper, high = np.quantile(present, [0.005, 0.1, 0.9, 0.995], method="nearest")
        has_zero = not units.is_date and not getattr(column, "origin", 0)
        modes = ["set", "shift"] + ["scale"] * has_zero + ["draw"] * (has_zero and not units.name)
        return {
            "type": "date" if units.is_date else "number",
            "clock": units.has_clock,
            "unit": units.name,
            "step": step,
            "min": on_step(max(low - 0.25 * span, min(support.limits[0], low))),
            "max": on_step(min(high + 0.25 * span, max(support.limits[1], high))),
            "observed": [float(units.shown(end)) for end in (support.low, support.high)],
            "reach": amount(span / 2),
            "modes": modes,
            "start": {
                "value": on_step(upper),
                "shift": amount(span / 8),
                "scale": 1.5,
                "shape": "uniform",
                "low": on_step(lower),
                "high": _tidy(max(on_step(upper), on_step(lower) + step)),
                "spread": amount(span / 12),
            },
        }


def _tidy(value: float) -> float:
    return float(f"{value:.13g}")


def _number(value: Any) -> Any:
    if type(value) not in (int, float) or not abs(value) < 1e150:
        raise ValueError(f"A control needs a number within ±1e150, not {value!r:.40}.")
    return int(value) if value == int(value) and abs(value) < 2**53 else value


def _listed(value: Any, length: int) -> list[Any]:
    if not isinstance(value, list) or len(value) != length:
        raise ValueError(f"A control needs a list of {length} entries, not {value!r:.40}.")
    return value
