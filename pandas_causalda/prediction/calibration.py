"""Inverse regression: a value beyond its observed range, read off children that lie beyond theirs.

The posterior cannot reach it, since a learned distribution ends near the data.
"""

from collections.abc import Mapping

import numpy as np

from pandas_causalda.base.types import Floats, Mask, Name
from pandas_causalda.data.parents import Parents
from pandas_causalda.data.rows import Rows
from pandas_causalda.scm import Node

_QUARTILES = (0.25, 0.5, 0.75)
_RELIABLE = 1 / 3
"""A child has a say if the value accounts for this share of its variance, other parents fixed."""


def extrapolated(nodes: Mapping[Name, Node], rows: Rows, name: Name, means: Floats) -> Floats:
    """The posterior ``means``, moved out as far as all reliable children agree."""
    node = nodes[name]
    support = node.column.support
    children = [c for c in nodes.values() if name in c.parent_names and not c.column.n_levels]
    if not children or support.low == support.high:
        return means
    usable = np.any([child.column.unseen(rows.values[child.name]) for child in children], axis=0)
    for parent in node.parent_names:
        usable &= ~np.isnan(rows.values[parent])
    if not len(at := np.flatnonzero(usable & ~np.isnan(means))):
        return means
    part, old = rows.take(at), means[at]
    prior = _quartiles(node, part.parents(node.parents))
    readings = np.array([_reading(node, child, part, prior, old > prior[1]) for child in children])
    least, most = np.fmin.reduce(readings), np.fmax.reduce(readings)
    new = np.where(least > np.maximum(old, support.high), least, old)
    new = np.where(most < np.minimum(old, support.low), most, new)
    means = means.copy()
    bounds = support.opened()
    means[at] = np.where(new == old, old, new.clip(bounds.floor, bounds.ceiling))
    return means


def _reading(node: Node, child: Node, rows: Rows, prior: Floats, up: Mask) -> Floats:
    """The mean given one child, were all normal and straight. NaN where the child has no say."""
    support, parents = node.column.support, rows.parents(child.parents)
    others = [values for column, values in parents if column.name != node.name]
    observed = rows.values[child.name]

    def quartiles_at(value: Floats) -> Floats:
        values = (value if c.name == node.name else np.nan_to_num(v) for c, v in parents)
        return _quartiles(child, Parents(parents.columns, tuple(values), rows.size))

    edge = np.where(up, support.high, support.low)
    step = np.where(up, 0.5, -0.5) * (support.high - support.low)
    typical, at_edge = quartiles_at(prior[1]), quartiles_at(edge)[1]
    # Of the slopes within and beyond the data, the steeper moves the value less.
    inner, outer = ((quartiles_at(edge + k * step)[1] - at_edge) / (k * step) for k in (-2, 1))
    slope = np.where(np.abs(inner) > np.abs(outer), inner, outer)
    signal = (quartiles_at(prior[2])[1] - quartiles_at(prior[0])[1]) ** 2
    with np.errstate(all="ignore"):
        reliability = signal / (signal + (typical[2] - typical[0]) ** 2)
        solution = edge + (observed - at_edge) / slope
        reading = prior[1] + reliability * (solution - prior[1])
    known = ~np.isnan([observed, *others]).any(axis=0)
    reading = np.where(np.isfinite(reading), reading, edge)
    return np.where(known & (reliability >= _RELIABLE), reading, np.nan)


def _quartiles(node: Node, parents: Parents) -> Floats:
    return np.array([node.draw(parents, np.full(parents.n_rows, share)) for share in _QUARTILES])
