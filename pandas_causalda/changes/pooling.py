"""The rows of two frames as one table, whatever their dtypes and levels."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.base.messages import warn
from pandas_causalda.base.types import Floats, Ints, Mask, Name
from pandas_causalda.changes.places import Places
from pandas_causalda.data.columns import Column, LabelColumn, TimeColumn
from pandas_causalda.data.dataset import Dataset
from pandas_causalda.data.panels.panel import lacking
from pandas_causalda.data.resampling import relative_weights
from pandas_causalda.scm import Specification, graph_columns


@dataclass(frozen=True, eq=False)
class Pooled:
    """The distinct observed rows of the first frame, and then those of the other."""

    frame: pd.DataFrame
    """Labels are the codes of their `levels`."""
    in_other: Mask
    weights: Floats
    """Those of each frame add up to its effective sample size."""
    places: Places
    columns: dict[Name, Column]
    """As the first frame alone describes them."""
    levels: dict[Name, list[Any]]
    """The first frame's, and then the new ones."""

    @classmethod
    def of(cls, specification: Specification, frame: pd.DataFrame, other: Any) -> "Pooled":
        first, series, levels = specification.dataset(frame), {}, {}
        try:
            graph_columns(specification.graph, other)
            second = Dataset.with_columns(other, first.columns.values(), specification.weights)
            if first.panel and not lacking(other, first.panel.names):
                second = second.with_places(first.panel.names)
            for name, column in first.columns.items():
                if isinstance(column, LabelColumn):
                    series[name], levels[name] = _labels(column, first, second)
                else:
                    series[name] = _numbers(column, first, second)
            if specification.weights is not None and specification.weights not in other:
                warn(
                    f"The other frame lacks the weights {specification.weights!r}, so all its rows "
                    "weigh the same. If they should, give it that column with the value 1."
                )
            places = Places.of(first, second, specification.indexing)
        except (TypeError, ValueError) as error:
            error.add_note("This is about `other`, the frame that was passed to changes().")
            raise
        return cls(
            pd.DataFrame(series),
            np.repeat([False, True], [len(first), len(second)]),
            np.concatenate([relative_weights(len(data), data.weights) for data in (first, second)]),
            places,
            dict(first.columns),
            levels,
        )

    @property
    def sides(self) -> tuple[Mask, Mask]:
        return ~self.in_other, self.in_other

    def take(self, rows: Ints) -> "Pooled":
        return replace(
            self,
            frame=self.frame.iloc[rows].reset_index(drop=True),
            in_other=self.in_other[rows],
            weights=self.weights[rows],
            places=self.places.take(rows),
        )

    def values(self, name: Name) -> Floats:
        """A column as floats, in the first frame's encoding."""
        series = self.frame[name]
        if isinstance(series.dtype, pd.CategoricalDtype):
            return series.to_numpy(dtype=float, na_value=np.nan)
        return self.columns[name].encode(series) if name in self.columns else series.to_numpy()


def _labels(column: LabelColumn, first: Dataset, second: Dataset) -> tuple[Any, list[Any]]:
    """A level that a file has turned into text, or into a number, is still the same level."""
    levels = list(column.code_of)
    spelled = {_spelling(level): code for code, level in enumerate(levels)}
    positions, found = pd.factorize(second.frame[column.name])
    codes = []
    for level in found.tolist():
        if (code := column.codes.get(level, spelled.get(_spelling(level)))) is None:
            code = len(levels)
            levels.append(level)
        codes.append(code)
    both = np.append(
        np.nan_to_num(first.values(column.name), nan=-1), np.take([*codes, -1], positions)
    )
    ordered = column.kind == "ordinal" and len(levels) == column.n_levels
    return pd.Categorical.from_codes(both.astype(int), pd.RangeIndex(len(levels)), ordered), levels


def _spelling(level: Any) -> str:
    return str(level).removesuffix(".0")


def _numbers(column: Column, first: Dataset, second: Dataset) -> Any:
    series = second.frame[column.name]
    if isinstance(series.dtype, pd.CategoricalDtype):
        series = series.astype(object)
    values = np.append(first.values(column.name), column.read(series))
    if isinstance(column, TimeColumn):
        return column.series(values)
    # 0.1 in single precision is not 0.1 in double, and would rank as a value of its own.
    single = column.is_single or str(series.dtype).lower().startswith("float32")
    return values.astype(np.float32) if single else values
