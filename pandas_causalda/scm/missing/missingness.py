"""Models of missing values: structural (the value does not exist) or missing at random."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.base.records import Record, Signature
from pandas_causalda.base.types import Floats, Ints, Mask, Name
from pandas_causalda.data.bins import Bins, bins_for
from pandas_causalda.data.columns import Column, describe_column
from pandas_causalda.data.parents import Parents
from pandas_causalda.mechanisms import AUTO, FittedMechanism
from pandas_causalda.mechanisms.trial import TIE, held_out_shares

_LOG_ALPHA = np.log(1e-3)
"""The significance level for a state of a parent in which all values are missing."""


@dataclass(frozen=True, eq=False)
class StructuralRule(Record, stored_as="structural_rule"):
    """The parents' states in which the column never has a value."""

    rules: dict[int, tuple[Bins, Mask]]
    other_share: float
    """The share of missing values among the remaining rows."""

    def __call__(self, parents: Parents) -> Mask:
        structural = np.zeros(parents.n_rows, dtype=bool)
        for index, (bins, always) in self.rules.items():
            structural |= always.take(bins(parents.values[index]), mode="clip")
        return structural

    def is_valid(self, signature: Signature) -> Any:
        return signature.has_inputs(*self.rules) and all(
            always.shape == (bins.size,) for bins, always in self.rules.values()
        )


def find_structural(
    parents: Parents, unknown: list[Mask], missing: Mask
) -> tuple[StructuralRule, Mask]:
    """The rule, and the rows it explains. ``unknown`` marks where parents are missing at random."""
    rules: dict[int, tuple[Bins, Mask]] = {}
    explained = np.zeros(len(missing), dtype=bool)
    while True:
        found = []
        for index, (column, values) in enumerate(parents):
            rows = ~(unknown[index] | explained)
            if index not in rules and missing[rows].any() and not missing[rows].all():
                bins, always = _rule(column, values[rows], missing[rows])
                if always.any():
                    found.append((always[bins(values)] & rows, index, bins, always))
        # The widest rule goes first, so that its mere correlates add nothing.
        found.sort(key=lambda option: -option[0].sum())
        if not found or not found[0][0].any():
            return StructuralRule(rules, float(missing[~explained].mean())), explained
        covered, index, bins, always = found[0]
        rules[index] = bins, always
        explained |= covered


def _rule(column: Column, values: Floats, missing: Mask) -> tuple[Bins, Mask]:
    if column.support.few_valued:
        bins = bins_for(column, values)
    else:  # below and above the values that ever come with a value
        with_value = values[~missing & ~np.isnan(values)]
        ends = (with_value.min(), with_value.max()) if len(with_value) else (-np.inf, np.inf)
        bins = Bins(4, np.array([np.nextafter(ends[0], -np.inf), ends[1]]))
    cells = bins(values)
    counts = np.bincount(cells, minlength=bins.size)
    always = (counts > 0) & (np.bincount(cells, missing, bins.size) == counts)
    if not always.any():
        return bins, always
    shares = np.full(bins.size, (missing[~always[cells]].sum() + 1) / ((~always[cells]).sum() + 2))
    if not column.support.few_valued:
        # Missingness that rises gradually towards one end is not structural.
        inner = np.flatnonzero(cells == 1)
        for cell, rows, sign in ((0, inner, 1), (2, inner[::-1], -1)):
            if not always[cell]:
                continue
            beside = missing[rows[_smallest(sign * values[rows], 20)]]
            shares[cell] = (beside.sum() + 1) / (len(beside) + 2)
            always[cell] &= shares[cell] < 0.4
    log_p = counts * np.log(shares)
    if (
        not missing[~always[cells]].any()
        and log_p[always].sum() < _LOG_ALPHA
        and counts[always].max() > 3
    ):
        return bins, always  # together they account for every missing value
    return bins, always & (log_p + np.log(np.count_nonzero(counts)) < _LOG_ALPHA)


def _smallest(values: Floats, count: int) -> Ints:
    """The start of a stable argsort, without sorting the rest."""
    highest = np.partition(values, count)[count] if len(values) > count else np.inf
    rows = np.flatnonzero(values <= highest)
    return np.asarray(rows[np.argsort(values[rows], kind="stable")[:count]])


@dataclass(frozen=True, eq=False)
class MissingAtRandom(Record, stored_as="missing_at_random"):
    """The probability of being missing at random, given the parents and their missingness."""

    mechanism: FittedMechanism
    incomplete_parents: tuple[Name, ...]

    def draw(self, parents: Parents, missing: dict[Name, Mask], noise: Floats) -> Mask:
        inputs = _with_indicators(parents, self.incomplete_parents, missing)
        return self.mechanism.evaluate(inputs, noise) > 0.5

    def is_valid(self, signature: Signature) -> Any:
        return len(self.incomplete_parents) <= len(signature.inputs)

    def inner_signature(self, signature: Signature) -> Signature:
        return Signature(signature.inputs + (2,) * len(self.incomplete_parents), 2)


def fit_at_random(parents: Parents, missing: dict[Name, Mask], target: Mask) -> MissingAtRandom:
    """Learn where the ``target`` is missing. ``missing`` marks the parents' own missing values."""
    incomplete = tuple(column.name for column in parents.columns if column.name in missing)
    inputs = _with_indicators(parents, incomplete, missing)
    flags = target.astype(float)
    trial = AUTO.trial(inputs, flags, _flag())
    # A dependence by accident would move the mean of a column whose missing values are 9999.
    if inputs.columns and trial.score < np.log(held_out_shares(flags)).sum() + TIE:
        trial = AUTO.trial(Parents((), (), inputs.n_rows, inputs.weights), flags, _flag())
    return MissingAtRandom(trial.fitted, incomplete)


def _with_indicators(
    parents: Parents, names: tuple[Name, ...], missing: dict[Name, Mask]
) -> Parents:
    flags = [missing.get(name, np.zeros(parents.n_rows)).astype(float) for name in names]
    return parents.joined(*((_flag(), flag) for flag in flags))


@cache
def _flag() -> Column:
    return describe_column("missing", pd.Series([False, True]))
