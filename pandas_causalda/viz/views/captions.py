"""A scenario in a few words, with its values as they were given."""

from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

import pandas as pd

from pandas_causalda.interventions import Cut, Policy, Scale, Shift
from pandas_causalda.mechanisms.adapters.formula import is_distribution
from pandas_causalda.viz.views.units import Units, number


def in_full(value: Any) -> str:
    """Twelve digits hold what people type, and hide the rounding errors of a change of units."""
    text = str(value) if isinstance(value, Integral) else f"{float(value):.12g}"
    return text.replace("-", "−")


def rounded(value: Any) -> str:
    """For where `in_full` has no room. It says that it is not exact."""
    text = number(float(value)).replace("-", "−")
    return text if text == in_full(value) else f"~{text}"


def doing(request: Any, units: Units, write: Callable[[Any], str] = in_full) -> str:
    if isinstance(request, Shift):
        amount = units.column.parse_difference(request.amount) * units.factor
        sign = "−" if amount < 0 else "+" * (amount > 0)
        return f"shift {sign}{write(abs(amount))} {units.name}".strip()
    if isinstance(request, Scale):
        return f"scale ×{write(request.factor)}"
    if isinstance(request, Policy) and units.column.name in request.parents:
        return "policy on itself"
    if isinstance(request, Cut | Policy):
        return type(request).__name__.lower()
    if isinstance(request, Mapping) or is_distribution(request):
        return "draw"
    if isinstance(request, pd.Series):
        return "plan"
    return f"do = {_exact(request, units, write)}"


def seeing(request: Any, units: Units, write: Callable[[Any], str] = in_full) -> str:
    column = units.column
    if isinstance(request, pd.Interval):
        if column.n_levels or units.name:
            return "see a range"
        return f"see {write(request.left)} to {write(request.right)}"
    values = request if pd.api.types.is_list_like(request) else [request]
    return "see = " + ", ".join(_exact(value, units, write) for value in values)


def _exact(value: Any, units: Units, write: Callable[[Any], str]) -> str:
    """A date keeps its time of day, which an axis can do without."""
    if pd.isna(value):
        return "missing"
    encoded = units.column.parse(value)
    if units.is_date or units.column.n_levels:
        return (units.moment if units.is_date else units.text)(encoded)
    plain = isinstance(value, Real) and not units.name
    return f"{write(value if plain else units.shown(encoded))} {units.name}".strip()
