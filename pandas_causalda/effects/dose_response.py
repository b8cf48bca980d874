"""The verb ``response``: the outcome's mean when a cause is set to each of several values."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pandas_causalda.base.noise import Noise
from pandas_causalda.base.progress import progress
from pandas_causalda.base.types import Name, RandomState
from pandas_causalda.data.dataset import Dataset
from pandas_causalda.effects.arguments import read_causes
from pandas_causalda.effects.figures import rounded
from pandas_causalda.effects.means import mean_under
from pandas_causalda.effects.notes import Notes, no_path, raised, with_positivity
from pandas_causalda.effects.titles import subject
from pandas_causalda.model import CausalModel
from pandas_causalda.scm import Specification

if TYPE_CHECKING:
    from pandas_causalda.display.notebook import Picture

_POINTS, _MOST_LEVELS = 11, 30
_TAIL = 0.01
"""The default values leave out this share at each end, where a few rows would stretch the axis."""


@dataclass(frozen=True, eq=False, repr=False)
class Response:
    """A dose-response curve: the result of ``df.causal.response``.

    Attributes
    ----------
    table : DataFrame
        Indexed by the cause's value. ``estimate`` is the outcome's mean if every observed row had
        that value, with a 95% interval from ``low`` to ``high``.
    observed : Series
        The cause's values in the observed rows.
    title : str
        What the curve shows, in words.
    notes : tuple of str

    Examples
    --------
    >>> import pandas_causalda as cda
    >>> curve = cda.datasets.weekly_sales().causal.response("sales", "tv", values=[0, 50, 100])
    >>> curve.table.estimate.is_monotonic_increasing
    True
    """

    table: pd.DataFrame
    observed: "pd.Series[Any]"
    title: str
    notes: tuple[str, ...]

    def plot(self) -> "Picture":
        """Draw the curve with its intervals, above the values that were observed.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from pandas_causalda.effects.picture import draw_response

        return draw_response(self.table, self.observed, self.title)

    def __repr__(self) -> str:
        return "\n".join(
            [self._verdict(), *self.notes, self._table().to_string(max_rows=_MOST_LEVELS)]
        )

    def _repr_html_(self) -> str:
        from pandas_causalda.display import notebook

        picture = notebook.picture(self.plot(), self._verdict())
        table = notebook.table(self._table(), max_rows=_MOST_LEVELS, float_format=None)
        return notebook.page(self._verdict(), *map(notebook.paragraph, self.notes), picture, table)

    def _verdict(self) -> str:
        shown, estimates = self._table(), self.table["estimate"].to_numpy()
        ends = dict.fromkeys([int(estimates.argmin()), int(estimates.argmax())])
        cause = str(self.table.index.name)
        phrases = (f"{shown.iloc[i, 0]!s} at {cause} = {shown.index[i]}" for i in ends)
        verb = "ranges from" if len(ends) > 1 else "is"
        return f"{self.title[0].upper()}{self.title[1:]} {verb} {' to '.join(phrases)}."

    def _table(self) -> pd.DataFrame:
        width = float(np.median(self.table["high"] - self.table["low"]))
        figures = self.table.to_numpy()
        lines = [rounded(a, b, c, width, signed=False) for a, b, c in figures]
        return pd.DataFrame(lines, self.table.index, self.table.columns)


def response(
    specification: Specification,
    frame: pd.DataFrame,
    outcome: Any,
    cause: Any,
    values: Any = None,
    *,
    model: CausalModel | None = None,
    random_state: RandomState = None,
) -> Response:
    """See `CausalAccessor.response`. Without a ``model``, fit one."""
    if not pd.api.types.is_hashable(cause):
        raise TypeError(f"A curve has one cause, not {cause!r:.100}. Call response for each.")
    noise, scm = Noise.seeded(random_state), None if model is None else model.scm
    query, (name,) = read_causes(specification, scm, frame, outcome, [cause])
    index = (_usual_values(query.data, name) if values is None else _given(values)).rename(name)
    for value in index:
        query.data.columns[name].literal(value)
    query, lines, notes, unsupported = replace(query, curve={}), [], Notes(), []
    with progress("Estimating", len(index), "value") as advance:
        for value in index:
            found = mean_under(query.comparing({name: value}, {}), scm, noise)
            lines.append(found.figures[:, -1])
            notes |= found.notes if found.study else no_path(repr(name), query.outcome)
            unsupported.append(found.unsupported.get(name, 0.0))
            advance(1)
    if values is not None:  # the ends of the default range are rare by design
        worst = int(np.argmax(unsupported))
        notes = with_positivity(notes, {name: unsupported[worst]}, f"That is at {index[worst]}.")
    if found.scope:
        notes[f"{name!r} is held at each value in every period{found.scope}."] = None
    table = pd.DataFrame(lines, index, ["estimate", "low", "high"])
    title = f"mean {query.outcome}" if query.level is None else subject(query)
    table = table if query.level is None else table.clip(0, 1)
    return Response(table, frame.loc[query.data.observed, name], title, raised(notes))


def _given(values: Any) -> "pd.Index[Any]":
    listed = list(values) if pd.api.types.is_list_like(values) else []
    if not listed or not all(pd.api.types.is_scalar(v) and pd.notna(v) for v in listed):
        raise ValueError(f"values is a list of the cause's values, not {values!r:.100}.")
    index: pd.Index[Any] = pd.Index(listed)
    return index.unique()


def _usual_values(data: Dataset, name: Name) -> "pd.Index[Any]":
    column, values = data.columns[name], data.values(name)
    values = values[~np.isnan(values)]
    points = np.unique(values)
    if column.n_levels and len(points) > _MOST_LEVELS:
        raise ValueError(
            f"{name!r} has {len(points):,} levels, too many for a curve. Name some with values=."
        )
    if not column.n_levels and len(points) > _POINTS:
        low, high = np.quantile(values, [_TAIL, 1 - _TAIL])
        low, high = (low, high) if low < high else (points[0], points[-1])
        points = np.linspace(low, high, _POINTS)
        decimals = 1 - int(np.floor(np.log10(points[1] - points[0])))
        points = points.round(decimals).clip(values.min(), values.max())
        if step := column.resolution:
            points = np.unique(np.round(points / step) * step).round(12)
    index: pd.Index[Any] = pd.Index(column.series(points))
    return index
