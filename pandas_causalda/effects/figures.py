"""Figures as users see them: in the outcome's units, with no more digits than they support."""

from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.base.types import Floats
from pandas_causalda.data.columns import Column, TimeColumn

_MOST_DAYS = 1e5
"""About as many as a Timedelta of nanoseconds holds."""


def in_units(values: Floats, outcome: Column) -> Any:
    """Differences of encoded values. Those of dates and durations become Timedeltas."""
    if not isinstance(outcome, TimeColumn):
        return values
    days = np.where(np.isfinite(values), values * outcome.units[0], np.nan)
    return pd.to_timedelta(days.clip(-_MOST_DAYS, _MOST_DAYS), unit="D")


def with_interval(estimate: Any, low: Any, high: Any, *, signed: bool = True) -> str:
    return "{} (95% confidence interval {} to {})".format(
        *rounded(estimate, low, high, signed=signed)
    )


def rounded(
    estimate: Any, low: Any, high: Any, width: float | None = None, *, signed: bool = True
) -> list[str]:
    """With no more digits than the interval supports, or one of that ``width``."""
    figures, unit = [estimate, low, high], ""
    if isinstance(estimate, pd.Timedelta) or estimate is pd.NaT:
        unit, span = time_unit(pd.Series(figures, dtype=object))
        ends = [-np.inf, np.inf] if pd.isna(low) else [low / span, high / span]
        figures = [np.nan if pd.isna(estimate) else estimate / span, *ends]
    size, width = (
        abs(np.nan_to_num(figures[0])),
        figures[2] - figures[1] if width is None else width,
    )
    step = max(width, 1e-4 * size) if np.isfinite(width) else size / 10
    decimals = max(1 - int(np.floor(np.log10(step))), 0) if step else 0
    form = "+" * signed + (f"z,.{decimals}f" if decimals < 8 and size < 1e12 else ".3g")
    return ["unknown" if np.isnan(x) else f"{x:{form}} {unit}".strip() for x in figures]


def time_unit(spans: "pd.Series[Any]") -> tuple[str, pd.Timedelta]:
    """The longest unit that these spans fill."""
    units = [(name, pd.Timedelta(f"1 {name}")) for name in ("days", "hours", "minutes", "seconds")]
    return next(
        (unit for unit in units if pd.to_timedelta(spans).abs().max() >= unit[1]), units[-1]
    )
