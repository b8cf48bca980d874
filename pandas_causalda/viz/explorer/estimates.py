"""What the detail view estimates on request: an effect, or a response curve and contribution."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pandas_causalda.base.messages import NotIdentifiedError
from pandas_causalda.base.types import Floats, Name
from pandas_causalda.data.columns import TimeColumn
from pandas_causalda.graph import reachable
from pandas_causalda.viz.explorer.notices import caught_warnings
from pandas_causalda.viz.views import detail
from pandas_causalda.viz.views.axes import Chart
from pandas_causalda.viz.views.comparison import SEED, Comparison, Run
from pandas_causalda.viz.views.units import is_number, number

_NEAR_ZERO = 0.25
"""A cause is compared with 0 if that is within this share of its range of the data."""


class Response(NamedTuple):
    """How one node responds to one cause."""

    name: Name
    cause: Name
    chart: Chart
    lines: list[str]
    contributions: Floats | None
    """For each of the frame's rows."""


def has_effect(comparison: Comparison, run: Run, name: Name) -> bool:
    """Whether ``effect`` can answer for this scenario. It averages over all observed rows."""
    is_open = name in run.reached and name not in run.acting and not run.given
    return is_open and _has_mean(comparison, name)


def numeric_causes(comparison: Comparison, name: Name) -> list[Name]:
    """The node's ancestors for which ``response`` and ``contributions`` can answer."""
    graph, nodes = comparison.measured, comparison.nodes
    if not _has_mean(comparison, name) or isinstance(nodes[name].column, TimeColumn):
        return []
    found = reachable([name], lambda node: (*graph.parents(node), *graph.lagged_parents(node)))
    causes = [n for n in nodes if n in found and n != name and is_number(nodes[n].column)]
    return [cause for cause in causes if _is_identified(comparison, name, cause)]


def effect_lines(comparison: Comparison, run: Run, name: Name, **options: Any) -> list[str]:
    """The estimate with its confidence interval, and then its assumptions."""
    from pandas_causalda.effects import effect

    if not has_effect(comparison, run, name):
        raise ValueError(f"Switch on an intervention that reaches {name!r}, and switch see off.")
    data = comparison.model.specification, comparison.frame
    with caught_warnings():  # its notes say the same
        result = effect(*data, name, run.acting, random_state=SEED, **options)
    return repr(result).split("\n")


def response_to(comparison: Comparison, name: Name, cause: Name, **options: Any) -> Response:
    from pandas_causalda.effects import contributions, response

    if cause not in numeric_causes(comparison, name):
        raise ValueError(f"{cause!r} is no numeric cause of {name!r}.")
    frame, column = comparison.frame, comparison.nodes[cause].column
    low, high = column.support.low, column.support.high
    near = low - _NEAR_ZERO * (high - low) <= 0 <= high + _NEAR_ZERO * (high - low)
    data = comparison.model.specification, frame
    with caught_warnings():
        curve = response(*data, name, cause, random_state=SEED, **options)
        versus = 0 if near else column.value(low)
        added = contributions(*data, name, [cause], versus, random_state=SEED, **options)
    values = column.read(pd.Series(curve.table.index))
    table = curve.table[["estimate", "low", "high"]].to_numpy(float)
    chart = detail.response_curve(comparison.nodes[name], comparison.nodes[cause], values, table)
    lines = [repr(added).partition("\n")[0]]
    if np.isfinite(returns := added.table[["per_unit", "marginal"]].to_numpy(float)[0]).all():
        average, marginal = map(number, returns)
        lines.append(
            f"Per unit of {cause}, that is {average} on average, and {marginal} for one more."
        )
    lines += dict.fromkeys([*added.notes, *curve.notes])
    rows = added.rows[cause].to_numpy(float) if len(added.rows) == len(frame) else None
    return Response(name, cause, chart, lines, rows)


def _has_mean(comparison: Comparison, name: Name) -> bool:
    column = comparison.nodes[name].column
    return int((~column.unseen(np.arange(column.n_levels, dtype=float))).sum()) <= 2


def _is_identified(comparison: Comparison, name: Name, cause: Name) -> bool:
    if not comparison.measured.bidirected:
        return True
    column = comparison.nodes[cause].column
    try:
        comparison.model.scm.plan({cause: column.value(column.support.low)}, outcome=name)
    except NotIdentifiedError:
        return False
    return True
