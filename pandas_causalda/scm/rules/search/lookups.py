"""Finds columns that another one determines: by a table, or as its bins."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.data.columns import Column
from pandas_causalda.data.columns.support import FEW_VALUES
from pandas_causalda.data.dataset import Dataset
from pandas_causalda.graph import Graph
from pandas_causalda.mechanisms.constraints.inequalities import most_inequality_slips
from pandas_causalda.scm.rules.lookups import Lookup
from pandas_causalda.scm.rules.search.screening import adjacent, shuffle, spread

_SCREENED_ROWS, _SCREENED_PAIRS = 2048, 256
_SCREENED_SLIPS = 0.15
"""Of the differences between unrelated rows. It is generous, so that the screen never decides."""
_LOG_ODDS_NEEDED = 25.0
"""Against a coincidence. It leaves room for all the pairs of thousands of columns."""
_SLIPS_PER_TELLING_ROW = 0.02
_FEWEST_REPEATS, _FEWEST_REPEATS_OF_NAMES = 100, 40
"""A table that fails in 5% of rows, or a relabelling that fails in 12%, passes so many at 0.6%."""
_LARGEST_CODE = 100


def find_lookups(columns: list[Column], graph: Graph, data: Dataset) -> list[Lookup]:
    """Without those that follow from two others."""
    found = {}
    for source, target in _screened([column for column in columns if _repeats(column)], data):
        if not adjacent(graph, source, target) and (rule := _lookup(source, target, data)):
            found[source, target] = rule
    kept: dict[tuple[Column, Column], Lookup] = {}
    for (source, target), rule in found.items():
        if (target, source) not in found:
            kept[source, target] = rule
        elif (target, source) not in kept:
            same = len(rule.keys) > 2 and all(_is_code(c, graph, data) for c in (source, target))
            text = f"{source.name} and {target.name} determine each other"
            kept[source, target] = replace(rule, text=text, one_column=same)
    return [
        rule
        for (source, target), rule in kept.items()
        if not any((source, step) in kept and (step, target) in kept for step in columns)
    ]


def _repeats(column: Column) -> bool:
    support = column.support
    repeats = support.few_valued or len(support.atoms) or column.kind in ("datetime", "count")
    return bool(repeats and support.low < support.high)


def _screened(columns: list[Column], data: Dataset) -> Iterator[tuple[Column, Column]]:
    """The pairs in which rows that agree in the first column nearly always agree in the second."""
    if len(columns) < 2:
        return
    rows = spread(len(data), _SCREENED_ROWS)
    table = np.array([data.values(column.name)[rows] for column in columns]).T.copy()

    def differing(first: Ints, second: Ints) -> Floats:
        unequal = np.abs(table.take(first, axis=0) - table.take(second, axis=0)) > 0
        return np.asarray(np.ones(len(first), np.float32) @ unequal.astype(np.float32))

    unrelated = differing(np.arange(len(rows)), shuffle(len(rows))) / len(rows)
    for source, values in zip(columns, table.T, strict=True):
        # A few labels give enough pairs in fewer rows.
        step = max(len(rows) // (2 * _SCREENED_PAIRS), 1) if source.support.few_valued else 1
        order = step * np.argsort(values[::step], kind="stable")
        alike = np.flatnonzero(values[order[1:]] == values[order[:-1]])
        alike = alike[spread(len(alike), _SCREENED_PAIRS)]
        allowed = _SCREENED_SLIPS * unrelated * len(alike)
        allowed = np.minimum(allowed, 1) if source.n_levels == 2 else allowed
        for index in np.flatnonzero(differing(order[alike], order[alike + 1]) < allowed):
            if columns[index] is not source:
                yield source, columns[index]


def _is_code(column: Column, graph: Graph, data: Dataset) -> bool:
    """Not an amount that each region has its own value of, nor a column that a parent settles."""
    support = column.support
    small = column.kind == "count" and not len(support.atoms) and support.high < _LARGEST_CODE
    parents = (data.columns[name] for name in graph.parents(column.name))
    return bool(column.n_levels or small) and not any(_lookup(p, column, data) for p in parents)


def _lookup(source: Column, target: Column, data: Dataset) -> Lookup | None:
    inputs, values = data.values(source.name), data.values(target.name)
    known = ~np.isnan(inputs + values)
    (codes, keys), (outcomes, entries) = (
        pd.factorize(x[known], sort=True) for x in (inputs, values)
    )
    if not 1 < len(entries) <= len(keys):
        return None
    pairs, counts = np.unique(codes * len(entries) + outcomes, return_counts=True)
    order = np.lexsort((counts, pairs // len(entries)))
    best = order[np.append(np.diff(pairs[order] // len(entries)) > 0, True)]
    chosen, repeats = pairs[best] % len(entries), counts[best] - 1
    shares = np.bincount(outcomes) / len(outcomes)
    # Only a key that comes again can confirm its entry, and the commonest entry confirms little.
    telling = repeats[chosen != shares.argmax()].sum()
    allowed = min(most_inequality_slips(len(codes)), _SLIPS_PER_TELLING_ROW * telling)
    # Two flags that nearly always agree are a correlation, such as a shortcut to be broken.
    if len(codes) - counts[best].sum() > allowed * (len(keys) > 2):
        return None
    if -repeats @ np.log(shares[chosen]) < _LOG_ODDS_NEEDED or telling < _LOG_ODDS_NEEDED / 2:
        return None
    relabelled = source.n_levels and len(keys) == len(entries)
    if repeats.sum() < (_FEWEST_REPEATS_OF_NAMES if relabelled else _FEWEST_REPEATS):
        return None
    text = f"{source.name} determines {target.name}"
    return Lookup((source, target), text, keys, entries[chosen], counts[best].astype(float))


def find_bins(columns: list[Column], graph: Graph, data: Dataset) -> Iterator[Lookup]:
    """Labels that each stand for one range of a number."""
    labels = [c for c in columns if c.support.few_valued and c.support.low < c.support.high]
    if not (numbers := [c for c in columns if not c.support.few_valued]) or not labels:
        return
    rows = spread(len(data), 2 * _SCREENED_PAIRS)
    table = np.column_stack([data.values(column.name)[rows] for column in labels])
    unrelated = (np.abs(table - table[shuffle(len(rows))]) > 0).sum(axis=0)
    for source in numbers:
        order = np.argsort(values := data.values(source.name)[rows])[: np.isfinite(values).sum()]
        steps = (np.abs(np.diff(table[order], axis=0)) > 0).sum(axis=0)
        for index in np.flatnonzero(steps < np.minimum(FEW_VALUES, unrelated / 2)):
            target = labels[index]
            if not adjacent(graph, source, target) and (rule := _bins(source, target, data)):
                yield rule


def _bins(source: Column, target: Column, data: Dataset) -> Lookup | None:
    inputs, values = data.values(source.name), data.values(target.name)
    order = np.argsort(inputs + 0 * values)[: np.count_nonzero(~np.isnan(inputs + values))]
    inputs, values = inputs[order], values[order]
    steps, sizes = np.flatnonzero(np.diff(values)), np.unique(values, return_counts=True)[1]
    if not 0 < len(steps) == len(sizes) - 1 or (inputs[steps] == inputs[steps + 1]).any():
        return None
    if -sizes @ np.log(sizes / len(values)) < _LOG_ODDS_NEEDED + len(sizes) * math.log(len(sizes)):
        return None
    kept = np.union1d(spread(len(inputs), _SCREENED_ROWS), [*steps, *(steps + 1)])
    keys, firsts, counts = np.unique(inputs[kept], return_index=True, return_counts=True)
    text = f"{target.name} is a range of {source.name}"
    return Lookup(
        (source, target), text, keys, values[kept[firsts]], counts.astype(float), binned=True
    )
