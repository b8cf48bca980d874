"""Inequalities between a column and a parent, such as part <= whole or end >= start."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import pdtr, pdtrc

from pandas_causalda.base.records import Record, Signature
from pandas_causalda.base.types import Floats, Mask
from pandas_causalda.data.columns import Column
from pandas_causalda.data.parents import Parents
from pandas_causalda.gam import sigmoid
from pandas_causalda.mechanisms.constraints.slips import most_slips
from pandas_causalda.mechanisms.slip_causes import find_causes

_LOG_ALPHA = np.log(1e-3)
"""The significance level of the permutation test against independent columns."""
_EXPECTED_BREACHES = 2.0
"""An inequality that a plain regression would break less often needs no enforcing."""
_SLIP_ALPHA = 1e-3
"""How improbable exceptions must be as the tail of the noise, in their size or their fewness."""
_BREACHES_PER_SLIP = 5
_STEADY = 0.8
"""Clearly below 1, which is what a column and its double have."""
_MANY_ROWS = 300
"""An inequality that fails in 2% of a population holds in 0.2% of samples of this size."""
_NEAR_THE_LIMIT = 1e-4
"""The share of rows that would cross a limit within 3.7 standard deviations."""
_FEWEST_DATES = 15
"""From this many rows on, a date that always follows its parent is taken to do so by rule."""


@dataclass(frozen=True)
class Inequality(Record, stored_as="inequality"):
    parent: int
    sign: int
    """1 if the column is at least the parent, and -1 if at most."""
    touches: bool
    """Whether the two are often equal, so that the limit is a value like any other."""

    def limit(self, parents: Parents, column: Column) -> Floats:
        """Per row, the last value that the column can hold. NaN where the parent is missing."""
        limit = column.convert(parents.columns[self.parent], parents.values[self.parent])
        if not (grid := column.support.grid):
            return limit
        nearest = grid.nearest(limit)
        beyond = self.sign * (limit - nearest) > 1e-6 * grid.width
        return grid.nearest(nearest + beyond * (self.sign * grid.width))

    def broken(self, parents: Parents, values: Floats, column: Column) -> Mask:
        limits = column.convert(parents.columns[self.parent], parents.values[self.parent])
        return self.sign * (values - limits) < 0

    def describe(self, column: Column, parents: tuple[Column, ...]) -> str:
        return f"{column.name} {'>=' if self.sign > 0 else '<='} {parents[self.parent].name}"

    def is_valid(self, signature: Signature) -> Any:
        return signature.has_inputs(self.parent) and self.sign in (1, -1)


def find_inequalities(parents: Parents, values: Floats, column: Column) -> tuple[Inequality, ...]:
    inequalities = []
    for index, (parent, inputs) in enumerate(parents):
        if not column.compares_with(parent):
            continue
        limits = column.convert(parent, inputs)
        for sign in (1, -1):
            holds = is_inequality(values, limits, sign, column)
            if holds and not find_causes(parents, sign * (values - limits) < 0):
                inequalities.append(Inequality(index, sign, bool(np.mean(values == limits) > 0.01)))
    return tuple(inequalities)


def is_inequality(values: Floats, limits: Floats, sign: int, column: Column) -> bool:
    """Whether ``sign * (values - limits) >= 0`` is a rule, which a few slips may break.

    Many columns are smaller than others only because they measure something else.
    """
    gaps = sign * (values - limits)
    count, kept = int(np.count_nonzero(gaps < 0)), gaps >= 0
    size = int(np.count_nonzero(kept)) + count
    if count > most_inequality_slips(size) or size - count < 4:
        return False
    if count and not _may_be_slips(values[~np.isnan(gaps)], limits[~np.isnan(gaps)], sign):
        return False
    values, limits, odd = values[kept], limits[kept], (values[gaps < 0], limits[gaps < 0])
    if column.kind == "datetime" and sign > 0 and len(values) >= _FEWEST_DATES:
        return True  # effects follow their causes
    # The share of all pairings of the two columns in which the inequality would hold.
    fitting = np.searchsorted(np.sort(sign * limits), np.sort(sign * values), "right")
    taken = np.arange(len(values))
    if np.log((fitting - taken) / (len(values) - taken)).sum() > _LOG_ALPHA:
        return False
    if count and _is_tail_of_ratio(np.array([values, limits]), np.array(odd), sign):
        return False
    step = column.support.grid.width if column.support.grid else 0.0
    residuals, breaches, near = _around_a_line(values, limits, odd, sign, step)
    if near or (count and size < _MANY_ROWS):
        return bool(pdtr(near, breaches) < _SLIP_ALPHA)
    if breaches > _EXPECTED_BREACHES:
        return True
    # Two readings of one clock, such as age and years of smoking, differ less than either varies.
    steady = (values - limits).std() < _STEADY * min(values.std(), limits.std())
    if steady and size >= _MANY_ROWS and breaches > _NEAR_THE_LIMIT * size:
        return True
    return sign < 0 and values.min() >= 0 and _is_share(values, limits, residuals, column)


def _around_a_line(
    values: Floats, limits: Floats, odd: Any, sign: int, step: float
) -> tuple[Floats, float, int]:
    """The residuals, how often normal noise would cross the limit, and how many rows did so.

    An ``odd`` row that such noise could have put there is evidence against the rule, and no slip.
    """
    centred = limits - limits.mean()
    slope = centred @ values / (centred @ centred + 1e-300)
    expected = values.mean() + slope * centred
    residuals = values - expected
    spread = residuals.std() + 1e-300
    breaches = _normal_tail((sign * (expected - limits) + step / 2) / spread).sum()
    far = np.abs(odd[0] - values.mean() - slope * (odd[1] - limits.mean())) / spread
    near = np.count_nonzero(len(values) * _normal_tail(far) > _SLIP_ALPHA)
    return residuals, float(breaches), int(near)


def _is_tail_of_ratio(kept: Floats, odd: Floats, sign: int) -> bool:
    """Whether noise that multiplies would make these exceptions, as it does in skewed amounts."""
    if min(kept.min(), odd.min()) <= 0:
        return False
    values, limits = np.log(kept)
    _, breaches, near = _around_a_line(values, limits, np.log(odd), sign, 0.0)
    return bool(near and min(pdtr(near, breaches), pdtrc(near - 1, breaches)) > _SLIP_ALPHA)


def _may_be_slips(values: Floats, limits: Floats, sign: int) -> bool:
    """Not if unrelated columns would have nearly as few exceptions, or the same ones come again."""
    odd = sign * (values - limits) < 0
    unrelated = len(values) - np.searchsorted(np.sort(sign * limits), sign * values, "right").mean()
    distinct = len(np.unique([values[odd], limits[odd]], axis=1).T)
    return bool(odd.sum() <= min(unrelated / _BREACHES_PER_SLIP, 2 * distinct))


def most_inequality_slips(n_rows: int) -> int:
    """Fewer than for a formula, since noise may cross a limit but never hits a value."""
    return most_slips(n_rows // 2)


def _normal_tail(scores: Floats) -> Floats:
    return sigmoid(-1.6 * scores * (1 + 0.045 * scores.clip(-9, 9) ** 2))


def _is_share(parts: Floats, wholes: Floats, residuals: Floats, column: Column) -> bool:
    """Whether the part, and its noise, shrink with the whole, though it may stay far below."""
    some = wholes > 0
    root = np.sqrt(some.sum())
    with np.errstate(all="ignore"):
        widening = np.corrcoef(np.abs(residuals), wholes)[0, 1]
    lower = wholes[some] <= np.median(wholes[some])
    shares = parts[some] / wholes[some]
    drift = shares[lower].mean() - shares.mean()
    # The noise of a count grows too slowly to tell, but it is not far below a binomial's.
    binomial = wholes.mean() * shares.mean() * (1 - shares.mean())
    noisy = residuals.var() > binomial / 4 if column.kind == "count" else widening * root > 2
    return bool(noisy and drift < 3 * shares.std() / root)
