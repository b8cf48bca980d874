"""``others="model"``: the columns outside the graph, drawn given those in it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.augmentation.identifiers import fresh_values, is_identifier
from pandas_causalda.base.messages import ColumnError
from pandas_causalda.base.noise import Noise
from pandas_causalda.base.types import Floats, Name
from pandas_causalda.data.columns import Column
from pandas_causalda.data.dataset import Dataset
from pandas_causalda.data.encoding import normal_scores, orthonormal
from pandas_causalda.data.source import described
from pandas_causalda.graph import Graph
from pandas_causalda.graph.ordering import by_name
from pandas_causalda.scm import FittedModel, Specification, collect, extend

_MOST_PARENTS = 6
"""Each column's fit then costs what a node's of an ordinary graph does."""
_SCREENED_ROWS = 2000
_SCREENED_LEVELS = 20
_INCOMPLETE_PENALTY = 0.1
"""A parent with missing values makes the fit iterate, so it must explain this share of the rest."""


def draw_others(
    specification: Specification,
    frame: pd.DataFrame,
    labels: Sequence[Any],
    natural: pd.DataFrame,
    noise: Noise,
    *,
    missing: bool,
) -> dict[Any, "pd.Series[Any]"]:
    """The frame's columns with these labels, for new rows whose other values are ``natural``."""
    nodes = specification.graph.observed().nodes
    observed = Dataset.of(frame, nodes, specification.kinds, specification.weights).frame
    drawn, names, n = {}, [], len(natural)
    for label in labels:
        column = _column(label, observed[label])
        if (column is None or column.kind != "datetime") and is_identifier(observed[label]):
            drawn[label] = fresh_values(frame[label], n, noise.generator("fresh", str(label)))
        elif column is None:  # such as lists or free text, which come from a row at random
            rows = noise.generator("donors").integers(len(observed), size=n)
            drawn[label] = observed[label].iloc[rows].reset_index(drop=True)
        else:
            names.append(label)
    if names:
        given: list[Name] = [
            name
            for name in natural.columns.tolist()
            if name in frame and _column(name, observed[name])
        ]
        scenario = _fit(specification, frame, given, names).plan()
        parts = extend(scenario, natural[given], noise, missing=missing)
        columns = collect(scenario, parts, names, n, quiet=True)
        drawn |= {name: pd.Series(values, copy=False) for name, values in columns.items()}
    return drawn


def _column(label: Any, series: "pd.Series[Any]") -> Column | None:
    try:
        return described(label, series, None)[1] if isinstance(label, str | int) else None
    except (ColumnError, TypeError, ValueError):
        return None


def _fit(
    specification: Specification, frame: pd.DataFrame, given: list[Name], names: list[Name]
) -> FittedModel:
    """Each column depends on a few of the given and the earlier ones, which makes them joint."""
    kinds = {name: kind for name, kind in specification.kinds.items() if name in given}
    data = Dataset.of(frame, [*given, *names], kinds, specification.weights)
    rows = np.linspace(0, len(data) - 1, min(len(data), _SCREENED_ROWS)).astype(np.intp)
    features = {
        name: _features(data.columns[name], data.values(name)[rows]) for name in data.columns
    }
    holes = {name: np.isnan(data.values(name)[rows]) for name in data.columns}
    earlier, edges = sorted(given, key=by_name), []
    for name in sorted(names, key=lambda name: (holes[name].sum(), by_name(name))):
        known = ~holes[name]
        candidates = {other: features[other][known] for other in earlier}
        incomplete = {other for other in earlier if holes[other][known].any()}
        edges += [(p, name) for p in _select(features[name][known], candidates, incomplete)]
        earlier.append(name)
    options = Specification(Graph(edges, nodes=earlier), kinds, {}, {}, time=None, unit=None)
    return FittedModel.fit(options, data)


def _features(column: Column, values: Floats) -> Floats:
    """A number's normal score and its square, or a flag for each of the commonest levels."""
    known = ~np.isnan(values)
    if column.n_levels or column.support.few_valued:
        levels, counts = np.unique(values[known], return_counts=True)
        commonest = levels[np.argsort(-counts, kind="stable")[:_SCREENED_LEVELS]]
        return np.asarray(values[:, None] == commonest, dtype=float)
    scores = np.zeros(len(values))
    scores[known] = normal_scores(values[known])
    return np.column_stack([scores, (scores**2 - known) / 3])


def _select(target: Floats, candidates: dict[Name, Floats], incomplete: set[Name]) -> list[Name]:
    """Forward selection, while a column explains more than the best of so many would by chance."""
    if (size := len(target)) < 3:
        return []
    left, chosen = target - target.mean(axis=0), list[Name]()
    bases = {name: _basis(x) for name, x in candidates.items()}
    while bases and len(chosen) < _MOST_PARENTS and (total := np.square(left).sum()) > 1e-9:
        gains = {
            name: np.square(basis.T @ left).sum() / total
            - (2 * basis.shape[1] + 2 * np.log(len(candidates))) / size
            - _INCOMPLETE_PENALTY * (name in incomplete)
            for name, basis in bases.items()
        }
        if gains[best := max(gains, key=gains.__getitem__)] <= 0:
            break
        chosen.append(best)
        del bases[best]
        basis = _basis(np.hstack([candidates[name] for name in chosen]))
        left = left - basis @ (basis.T @ left)
    return chosen


def _basis(terms: Floats) -> Floats:
    return np.asarray(orthonormal(terms.T).T / np.sqrt(len(terms)))
