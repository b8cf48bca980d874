"""Damped trends: far beyond the data, a bent and noisy curve is followed less and less.

References
----------
Gardner and McKenzie (1985), "Forecasting trends in time series", Management Science 31(10).
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pandas_causalda.base.types import Floats, Ints, Name
from pandas_causalda.data.columns import Column
from pandas_causalda.data.parents import Parents
from pandas_causalda.data.rows import Rows
from pandas_causalda.scm import Node

_NEAR = 0.25
"""Up to this share of a parent's range beyond it, a prediction is the model's own mean."""
_DAMPING = 4.0
"""Where the slope doubles and nothing is explained, the trend is halved one range further on."""
_STOPS = np.array([0, 0.25, 0.5, 1, 1.5])
"""Slopes are read between these, in ranges from the parent's other end."""


def damped(nodes: Mapping[Name, Node], rows: Rows, name: Name) -> tuple[Ints, Rows]:
    """The rows in which ``name`` is missing and a parent is far out, with that parent moved in.

    A child that is far out too bears the trend out, and such rows are not among them.
    """
    node = nodes[name]
    if node.column.n_levels or node.is_determined:
        return np.empty(0, np.intp), rows
    excesses = [_excess(column, values) for column, values in rows.parents(node.parents)]
    far = np.any(excesses, axis=0) & ~rows.recorded(name)
    for child in nodes.values():
        if name in child.parent_names:
            far &= _excess(child.column, rows.values[child.name]) == 0
    part = rows.take(at := np.flatnonzero(far))
    parents, unexplained = part.parents(node.parents), 1 - np.fmax(node.quality, 0)
    for index, (column, values) in enumerate(parents):
        if (excess := excesses[index][at]).any():
            rate = _DAMPING * _bend(node, parents, index) ** 2 * unexplained + 1e-12
            lost = excess - np.sign(excess) * np.log1p(rate * np.abs(excess)) / rate
            part.values[column.name] = values - lost * (column.support.high - column.support.low)
    return at, part


def _excess(column: Column, values: Floats) -> Floats:
    """By how many of the column's ranges each value lies beyond what is near, with its sign."""
    low, high = column.support.low, column.support.high
    if column.n_levels or low == high:
        return np.zeros(len(values))
    places = np.nan_to_num((values - low) / (high - low))
    return np.asarray(places - places.clip(-_NEAR, 1 + _NEAR))


def _bend(node: Node, parents: Parents, index: int) -> Floats:
    """For each row, by what share the slope along one parent varies: 0 on a straight line."""
    inside = [np.fmax(values, c.support.low).clip(max=c.support.high) for c, values in parents]
    support, means = parents.columns[index].support, []
    for step in _STOPS * (support.high - support.low):
        above = parents.values[index] > support.high
        inside[index] = np.where(above, support.low + step, support.high - step)
        means.append(node.mechanism.mean(replace(parents, values=tuple(inside)), node.column))
    slopes = np.diff(means, axis=0) / np.diff(_STOPS)[:, None]
    return np.asarray(np.ptp(slopes, axis=0) / (np.abs(slopes).max(axis=0) + 1e-300))
