"""A prediction task: observed rows, the column to predict, and what a graph says of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.base.messages import ColumnError, GraphError, suggestion
from pandas_causalda.base.types import Floats, Ints, Mask, Name
from pandas_causalda.data.dataset import Dataset
from pandas_causalda.data.resampling import folds, subsample
from pandas_causalda.data.source import described
from pandas_causalda.data.unknown import without_unknown_codes
from pandas_causalda.graph import Graph
from pandas_causalda.scm import Specification, graph_columns

_STUDIED_ROWS = 5000, 20_000
_STUDIED_CELLS = 500_000
"""A teacher learns from this many cells, within those numbers of rows, which bounds its time."""
_STUDIED_OF_A_CLASS = 500


@dataclass(frozen=True, eq=False)
class Task:
    specification: Specification
    """Its graph has the target, and need not have all the features."""
    frame: pd.DataFrame
    """With the columns for time, units and weights, which the learner need not see."""
    features: list[Any]
    target: Name
    classifies: bool
    modelled: list[Name]
    """The target and the features, less identifiers and free text outside the graph."""
    groups: Ints | None = None
    """Rows of one group share a fold."""

    @classmethod
    def of(
        cls,
        specification: Specification,
        frame: pd.DataFrame,
        target: Any,
        classifies: bool,
        others: Sequence[Any] = (),
        groups: Ints | None = None,
    ) -> "Task":
        """The task of predicting one node from the other measured ones, and from ``others``."""
        specification = specification.spelled_like(frame.columns)
        graph = specification.graph.observed()
        if not pd.api.types.is_hashable(target):
            raise TypeError(f"The target is one column's name, not a {type(target).__name__}.")
        if str(target) not in map(str, graph.nodes):
            raise GraphError(
                f"The target {target!r} is no measured node of the graph, so no rows can be made "
                f"for it. Add it to the graph. {suggestion(target, graph.nodes)}"
            )
        target, nodes = graph.node(target), graph_columns(graph, frame)
        features = [n for n in frame.columns if n != target and (n in graph or n in others)]
        if not features:
            raise GraphError(f"The graph has nothing but {target!r}. Add its predictors.")
        _check_target(frame[target], classifies)
        specification = specification.on(graph)
        ordered = getattr(frame[target].dtype, "ordered", False)
        if classifies and not ordered and specification.kinds.get(target) != "ordinal":
            # Otherwise classes coded as numbers would be drawn as numbers, with values between.
            kinds = {**specification.kinds, target: "categorical"}
            specification = replace(specification, kinds=kinds)
        frame = frame.copy(deep=False)
        frame.attrs = {}
        modelled = nodes + [n for n in features if n not in graph and _can_model(n, frame[n])]
        task = cls(specification, frame, features, target, classifies, modelled, groups)
        return task._without_placeholders()

    @property
    def graph(self) -> Graph:
        return self.specification.graph

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The features and the target, by position."""
        return self.frame[[*self.features, self.target]].reset_index(drop=True)

    @cached_property
    def data(self) -> Dataset:
        chosen = self.specification
        data = Dataset.of(self.frame, self.modelled, chosen.kinds, chosen.weights)
        caused = chosen.indexing.caused | {self.target}  # so that it is never taken for the time
        return data.placed(replace(chosen.indexing, caused=caused))

    @cached_property
    def labelled(self) -> Ints:
        """The rows that train the learner. Those without a target teach only the causal model."""
        known = self.frame[self.target].notna().to_numpy()
        return np.flatnonzero(known if self.weights is None else known & (self.weights > 0))

    @cached_property
    def scored(self) -> Ints:
        """The positions of the rows that count as evidence: with a target, and no copies."""
        data = self.data
        known = np.flatnonzero(data.observed & ~np.isnan(data.values(self.target))[data.positions])
        return known[np.unique(data.positions[known], return_index=True)[1]]

    @cached_property
    def weights(self) -> Floats | None:
        """Each row's sampling weight, if there are any."""
        name = self.specification.weights
        return None if name is None else self.frame[name].to_numpy(dtype=float, na_value=0.0)

    def with_copies(self, positions: Ints) -> Ints:
        """These positions, and those of all their copies."""
        return np.flatnonzero(np.isin(self.data.positions, self.data.positions[positions]))

    def strata(self, positions: Ints) -> Ints | None:
        classes = self.rows[self.target].iloc[positions]
        return pd.factorize(classes)[0] if self.classifies else None

    def folds(self, count: int, rng: np.random.Generator) -> list[tuple[Ints, Ints]]:
        """Training and test places in `scored`, which never leak within a group or from later."""
        known, strata = self.scored, self.strata(self.scored)
        if self.groups is not None:
            return folds(len(known), count, rng, strata=strata, groups=self.groups[known])
        return self.data.take(self.data.positions[known]).folds(count, rng, strata=strata)

    @property
    def independent(self) -> bool:
        """Whether the rows have no time, units or groups."""
        return self.groups is None and self.data.time is None and self.data.units is None

    def take(self, positions: Ints | Mask) -> "Task":
        groups = None if self.groups is None else self.groups[positions]
        return replace(self, frame=self.frame.iloc[positions], groups=groups)

    @property
    def most_studied(self) -> int:
        return int(np.clip(_STUDIED_CELLS // len(self.modelled), *_STUDIED_ROWS))

    def thinned(self) -> "Task":
        """Random rows of a long table: `most_studied` with a target, or what a rare class needs."""
        share, classes = self.most_studied / len(self.labelled), self.strata(self.labelled)
        if classes is not None:
            share = max(share, _STUDIED_OF_A_CLASS / np.bincount(classes).min())
        if share >= 1:
            return self
        kept = subsample(len(self.frame), round(share * len(self.frame)))
        recorded = [self.frame[name].notna().to_numpy().argmax() for name in self.modelled]
        few = self.take(np.union1d(kept, recorded))
        return replace(few, specification=self.row_by_row(self.graph))

    def row_by_row(self, graph: Graph) -> Specification:
        """The choices for a graph without time or units, since a learner sees one row at a time."""
        same_period = Graph(graph.edges, nodes=graph.nodes, bidirected=graph.bidirected)
        return replace(self.specification.on(same_period), time=None, unit=None, carryover={})

    def split(self, rows: pd.DataFrame) -> tuple[pd.DataFrame, "pd.Series[Any]"]:
        """X and y as a learner takes them, from rows that all have a target."""
        y = rows[self.target]
        # scikit-learn takes neither numbers held as objects nor every extension dtype.
        plain = y if isinstance(y.dtype, np.dtype) else y.astype(object)
        return rows[self.features], plain.infer_objects()

    def has_new_level(self, rows: pd.DataFrame) -> Mask:
        """Which of these rows hold a label, or a code among few, that the task's rows do not."""
        new, known = np.zeros(len(rows), dtype=bool), self.rows.iloc[self.labelled]
        for name, values in rows[self.features].items():
            levels = known[name].unique()
            if values.dtype.kind in "OUb" or len(levels) <= len(known) / 4:
                new |= ~values.isin(levels).to_numpy(dtype=bool)
        return new

    def _without_placeholders(self) -> "Task":
        """A fold may hold too few of them to be told from values, so they go at the start."""
        y = self.frame[self.target]
        column = described(self.target, y, kind := self.specification.kinds.get(self.target))[1]
        column = column if kind else without_unknown_codes(column, y)
        if not len(column.placeholders):
            return self
        frame = self.frame.copy(deep=False)
        frame[self.target] = y.mask(np.isnan(column.read(y)))
        return replace(self, frame=frame)


def _can_model(name: Any, values: "pd.Series[Any]") -> bool:
    if not isinstance(name, str | int):
        return False
    try:
        described(name, values, None)
    except ColumnError:
        return False
    return True


def _check_target(y: "pd.Series[Any]", classifies: bool) -> None:
    present = y.dropna().infer_objects()
    if present.empty:
        raise ValueError(f"Every value of the target {y.name!r} is missing (NaN).")
    if present.dtype.kind == "f" and not np.isfinite(present.to_numpy(dtype=float)).all():
        raise ValueError(f"The target {y.name!r} holds infinity. Replace it, or drop those rows.")
    if classifies and present.dtype.kind == "f" and (present.to_numpy(dtype=float) % 1).any():
        raise ValueError(
            f"Unknown label type: the target {y.name!r} is continuous, and the learner is a "
            "classifier. Use a regressor, or cut the target into classes."
        )
    if not classifies and pd.Series(present.unique().tolist()).dtype.kind not in "iufb":
        raise ValueError(
            f"The target {y.name!r} holds {present.dtype} values, and a regressor needs numbers. "
            "Use a classifier, or convert the target."
        )
