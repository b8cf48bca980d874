"""A column's values in bins, and the pairs of bins that never occur together."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pandas_causalda.base.lookup import GuideTable
from pandas_causalda.base.records import Record, Signature, ascending
from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.data.columns import Column
from pandas_causalda.data.encoding import midpoints

RULED_OUT = 1e-14
"""Not zero, so that parents which rule out everything between them still give a value."""
_MIN_EVIDENCE = 10.0
"""Minus the log of the p-value at which a pair that never occurs is ruled out."""


@dataclass(frozen=True, eq=False)
class Bins(Record, stored_as="bins"):
    """Sorts one parent's values into bins; the last bin takes missing values."""

    size: int
    borders: Floats | None = None

    def __call__(self, values: Floats) -> Ints:
        if self.borders is None:
            return np.fmin(values, self.size - 1).astype(np.intp)
        bins = self._guide.count_up_to(values)
        bins += np.isnan(values)
        return bins

    @cached_property
    def _guide(self) -> GuideTable:
        """A value on a border belongs below it."""
        assert self.borders is not None
        return GuideTable(np.nextafter(self.borders, np.inf))

    def is_valid(self, signature: Signature) -> Any:
        if self.borders is None:
            return self.size - 1 in signature.inputs
        return ascending(self.borders) and self.size == len(self.borders) + 2


def bins_for(column: Column, values: Floats, most: int = 32) -> Bins:
    """One bin per level, or per number if they are few; otherwise at most ``most`` by rank."""
    if column.n_levels:
        return Bins(column.n_levels + 1)
    present = np.sort(values[~np.isnan(values)])
    if column.support.few_valued or len(present) < 2:
        borders = midpoints(np.unique(present))
    else:
        borders = np.unique(present[len(present) * np.arange(1, most) // most])
    return Bins(len(borders) + 2, borders)


def allowed_outcomes(
    bins: Ints, n_bins: int, classes: Ints, *, ordered: bool = False
) -> Floats | None:
    """Per class and bin, 1, or `RULED_OUT` for a structural zero: a pair that cannot occur.

    That is so for a pair that should have met often, and for all pairs where the classes nest
    in the bins (stores in regions) or the bins in the classes. ``ordered`` bins at the upper end
    count together, since a long tail has few rows in each.
    """
    n_classes = int(classes.max()) + 1
    counts = np.bincount(classes * n_bins + bins, minlength=n_classes * n_bins)
    return allowed_by_counts(counts.reshape(n_classes, n_bins), ordered=ordered)


def allowed_by_counts(counts: Ints, *, ordered: bool = False) -> Floats | None:
    """The `allowed_outcomes`, from the number of rows in each class and bin."""
    by_class, by_bin = counts.sum(axis=1), counts.sum(axis=0)
    expected = by_class[:, None] * by_bin / by_bin.sum()
    never = (counts == 0) & (expected > 0)
    if not never.any():
        return None
    if not (_nests(counts, by_class, by_bin) or _nests(counts.T, by_bin, by_class)):
        if ordered:
            tail = np.logical_and.accumulate(counts[:, -2::-1] == 0, axis=1)[:, ::-1]
            np.copyto(expected[:, :-1], (tail * expected[:, :-1]).sum(axis=1)[:, None], where=tail)
        never &= expected > _MIN_EVIDENCE
    return np.where(never, RULED_OUT, 1.0) if never.any() else None


def _nests(counts: Ints, inner: Ints, outer: Ints) -> bool:
    """Whether each row has a single column, in significantly many rows."""
    if np.count_nonzero(counts) > np.count_nonzero(inner):
        return False
    shares = outer[counts.argmax(axis=1)[inner > 0]] / outer.sum()
    return bool(-((inner[inner > 0] - 1) * np.log(shares)).sum() > _MIN_EVIDENCE)
