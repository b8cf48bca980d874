"""The constraints that hold in every real row, each with the synthetic rows that break it."""

from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pandas_causalda.base.progress import pulse
from pandas_causalda.base.types import Floats, Ints, Mask
from pandas_causalda.data.bins import Bins, allowed_outcomes
from pandas_causalda.data.columns import Column
from pandas_causalda.data.parents import Parents
from pandas_causalda.fidelity.pair import Pair
from pandas_causalda.fidelity.screening import may_exclude, related_columns
from pandas_causalda.graph import Graph
from pandas_causalda.mechanisms.constraints import find_constraints
from pandas_causalda.mechanisms.constraints.identities import Identity
from pandas_causalda.scm import find_structural

_MOST_CELLS = 1_000_000
_BEYOND = 20  # rows, in which a run of flags must have stopped
_ALPHA = 0.001
_ALPHA_OF_IDENTITY = 0.05
"""An exact formula is never found by accident, so fewer rows prove it broken."""


class Constraint(NamedTuple):
    text: str
    broken: Mask
    """Per synthetic row."""
    lone: int = 0
    """How many real rows would break it, had it been learned from the others."""
    alpha: float = _ALPHA


def constraints_of(pair: Pair, graph: Graph | None) -> list[Constraint]:
    """Those on a single column's values are listed only where they are broken."""
    single = (rule for item in pair for rule in _valid_values(*item, pair.n_real))
    joint = [*_relations(pair, graph), *_combinations(pair), *_structural(pair)]
    return joint + [rule for rule in single if rule.broken.any()]


def _relations(pair: Pair, graph: Graph | None) -> list[Constraint]:
    """Of each column to its parents, and to all other columns. Each is given once."""
    position = {column.name: index for index, column in enumerate(pair.columns)}
    families = [
        (position[name], [position[p] for p in graph.parents(name) if p in position])
        for name in (graph.nodes if graph else ())
        if graph and name in position
    ]
    families += reversed(
        list(enumerate(np.flatnonzero(row).tolist() for row in related_columns(pair)))
    )
    rules: dict[Hashable, Constraint] = {}
    for child, others in families:
        for key, rule in _family_rules(pair, child, others):
            # total = a + b reads better than b = total - a.
            if key not in rules or _awkwardness(rule) < _awkwardness(rules[key]):
                rules[key] = rule
        pulse()
    return list(rules.values())


def _awkwardness(rule: Constraint) -> int:
    return rule.text.count(" - ") + rule.text.count(" / ")


def _family_rules(
    pair: Pair, child: int, others: list[int]
) -> Iterator[tuple[Hashable, Constraint]]:
    column, values, n = pair.columns[child], pair.values[child], pair.n_real
    parents = _parents(pair, others)
    columns = parents.columns
    if not len(known := np.flatnonzero(~np.isnan(values[:n]))):
        return
    real = parents.take(known), values[known], column
    found = find_constraints(*real)
    slips = {text: known[rows] for text, rows in found.slips(*real).items()}
    if identity := found.identity:
        members = frozenset([child, *(others[index] for index in identity.inputs)])
        text = identity.describe(column, columns)
        odd = slips.get(text, known[:0])
        broken = _misses(identity, parents, values, column, np.setdiff1d(known, odd))[n:]
        rule = Constraint(
            text, broken, len(odd), _ALPHA if identity.rounded else _ALPHA_OF_IDENTITY
        )
        yield ("identity", members), rule
    for inequality in found.inequalities:
        limits = column.convert(columns[inequality.parent], parents.values[inequality.parent])
        broken = (inequality.sign * (values - limits) < 0)[n:]
        text = inequality.describe(column, columns)
        rule = Constraint(text, broken, len(slips.get(text, ())))
        yield frozenset([child, others[inequality.parent]]), rule
    for fixed in found.fixed_values:
        text = "; ".join(fixed.describe(column, columns))
        yield text, Constraint(text, (np.abs(fixed(parents) - values) > 0)[n:])


def _misses(
    identity: Identity, parents: Parents, values: Floats, column: Column, exact: Ints
) -> Mask:
    """Beyond the ``exact`` real rows' rounding, and that of numbers that were stored as float32."""
    expected = identity(parents)
    misses = np.abs(values - expected)
    slack = column.support.grid.width / 2 if identity.rounded and column.support.grid else 0
    sizes = Parents(parents.columns, tuple(map(np.abs, parents.values)), parents.n_rows)
    terms = Identity(identity.monomials, np.abs(identity.factors), False)(sizes)
    whole = column.kind != "continuous" and column.dtype.kind != "f"
    error = np.minimum(5e-7 * terms, 0.25 if whole else 1e-3 * np.std(values[exact]))
    allowed = max(slack, np.nanmax(misses[exact], initial=0)) + error
    return np.asarray(misses > allowed)


def _combinations(pair: Pair) -> Iterator[Constraint]:
    """Levels of two columns that never meet, such as a store and another region."""
    n = pair.n_real
    # Code 0 is a missing value, and levels that no real row has share the last code.
    few_valued = (i for i, column in enumerate(pair.columns) if column.support.few_valued)
    states = {i: pd.factorize(pair.values[i])[0] + 1 for i in few_valued}
    states = {i: codes.clip(max=codes[:n].max() + 1) for i, codes in states.items()}
    varied = [i for i, codes in states.items() if np.ptp(codes[:n])]
    for places in np.argwhere(np.triu(may_exclude([states[i][:n] for i in varied]), 1)):
        both = [varied[place] for place in places]
        a, b = (states[index] for index in both)
        shape = a[:n].max() + 2, b[:n].max() + 2
        if np.prod(shape) > _MOST_CELLS:
            continue
        if (allowed := allowed_outcomes(b[:n], shape[1], a[:n])) is None:
            continue
        # Missing values are left to `_structural`.
        never, cells = np.pad(allowed[1:, 1:] < 1, ((1, 1), (1, 0))).ravel(), a * shape[1] + b
        if not never.any():
            continue
        counts = np.bincount(cells[:n], minlength=len(never)).reshape(shape)
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)).ravel()
        lone = int(((counts.ravel() == 1) & (expected >= expected[never].min())).sum())
        broken = never[cells[n:]]
        # The text names the combination that is broken most, or else the most striking one.
        cell = np.argmax(np.bincount(cells[n:][broken]) if broken.any() else expected * never)
        first, second = (
            _worded(pair, index, np.argmax(states[index] == state))
            for index, state in zip(both, divmod(cell, shape[1]), strict=True)
        )
        more = f", nor {never.sum() - 1:,} more such" * bool(never.sum() > 1)
        yield Constraint(f"never {first} with {second}{more}", broken, lone)


def _structural(pair: Pair) -> Iterator[Constraint]:
    """Where other columns say that a value is always missing, or always there."""
    n, missing = pair.n_real, np.isnan(pair.values)
    children = np.flatnonzero(missing[:, :n].any(axis=1) & ~missing[:, :n].all(axis=1))
    orders = np.argsort(pair.values[:, :n], kind="stable") if len(children) else np.empty(0, int)
    few_valued = np.array([column.support.few_valued for column in pair.columns])

    def search(indices: list[int], flags: Mask) -> dict[int, tuple[Bins, Mask]]:
        unknown = [np.zeros(n, dtype=bool)] * len(indices)
        real = _parents(pair, indices).take(np.arange(n))
        return find_structural(real, unknown, flags[:n])[0].rules

    for child in children:
        others = [index for index in range(len(pair.columns)) if index != child]
        parents = _parents(pair, others)
        for state, flags in (("missing", missing[child]), ("present", ~missing[child])):
            likely = few_valued | _may_explain(flags[orders], (~missing[:, :n]).sum(axis=1))
            if not search([index for index in others if likely[index]], flags):
                continue
            for index, (bins, always) in search(others, flags).items():
                applies = always.take(bins(parents.values[index]), mode="clip")
                broken = applies & ~flags
                example = _worded(
                    pair, others[index], np.argmax(broken if broken.any() else applies)
                )
                text = f"{pair.columns[child].name} is {state} in rows such as those with {example}"
                # The real row at a threshold would break it, and many columns were searched.
                lone = int(not parents.columns[index].support.few_valued)
                yield Constraint(text, broken[n:], lone, _ALPHA / len(others))


def _may_explain(flags: Mask, n_known: Ints) -> Mask:
    """A quick screen of all numeric columns at once, given the flags in each one's sorted order.

    The flags must cover a column's missing values, or a run at one end that stops abruptly.
    """
    steps = np.arange(flags.shape[1])
    known = steps < n_known[:, None]
    found = ~known.all(axis=1) & (flags | known).all(axis=1)
    for side in (flags, np.take_along_axis(flags, n_known[:, None] - 1 - steps, axis=1)):
        runs = side.argmin(axis=1)
        beyond = np.minimum(runs[:, None] + steps[:_BEYOND], (n_known[:, None] - 1).clip(0))
        found |= (runs > 1) & (np.take_along_axis(side, beyond, axis=1).mean(axis=1) < 0.6)
    return np.asarray(found)


def _parents(pair: Pair, indices: list[int]) -> Parents:
    columns = tuple(pair.columns[index] for index in indices)
    return Parents(columns, tuple(pair.values[index] for index in indices), len(pair.weights))


def _worded(pair: Pair, index: int, row: Any) -> str:
    column, value = pair.columns[index], pair.values[index, row]
    if np.isnan(value) or 0 < column.n_levels == value:
        return f"{column.name} {'missing' if np.isnan(value) else 'at a new level'}"
    return f"{column.name} = {column.value(value)!r}"


def _valid_values(column: Column, values: Floats, n: int) -> Iterator[Constraint]:
    real, synthetic, name = values[:n], values[n:], column.name
    if not (column.has_missing or len(column.placeholders)):
        yield Constraint(f"{name} is never missing", np.isnan(synthetic))
    if column.n_levels:
        lone = int((np.unique(real, return_counts=True)[1] == 1).sum())
        yield Constraint(f"{name} has only its known levels", synthetic == column.n_levels, lone)
        return
    low, high = column.support.limits
    if low == 0:
        yield Constraint(f"{name} >= 0", synthetic < 0)
    elif high == 0:
        yield Constraint(f"{name} <= 0", synthetic > 0)
    if column.kind in ("count", "binary"):
        yield Constraint(f"{name} is a whole number", np.abs(synthetic - np.rint(synthetic)) > 1e-6)
