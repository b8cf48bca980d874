"""Finds many values' places in a sorted array, by a guide table (Chen and Asau 1974)."""

from functools import cached_property

import numpy as np

from pandas_causalda.base.types import Floats, Ints

_FEWEST_VALUES = 1000  # for fewer, binary search is as quick
_BUCKETS_PER_KEY, _MOST_BUCKETS = 4, 1 << 16


class GuideTable:
    """Binary search mispredicts a branch at each step. Equal buckets leave one step for most."""

    def __init__(self, keys: Floats) -> None:
        self._keys = keys
        self._size = min(_BUCKETS_PER_KEY * len(keys), _MOST_BUCKETS)

    def count_up_to(self, values: Floats) -> Ints:
        """The same as ``np.searchsorted(keys, values, "right")``."""
        if not self._size or len(values) < max(_FEWEST_VALUES, len(self._keys) // 2):
            return np.searchsorted(self._keys, values, "right")
        firsts, keys = self._guide
        counts: Ints = firsts.take(self._buckets(values))
        counts += keys.take(counts) <= values
        crowded = np.flatnonzero(keys.take(counts) <= values)
        counts[crowded] = np.searchsorted(self._keys, values[crowded], "right")
        return counts

    @cached_property
    def _guide(self) -> tuple[Ints, Floats]:
        """How many keys lie before each bucket; and the keys, with one that no value reaches."""
        sizes = np.bincount(self._buckets(self._keys), minlength=self._size + 2)
        return np.cumsum(sizes) - sizes, np.append(self._keys, np.nan)

    def _buckets(self, values: Floats) -> Ints:
        """The last is for NaN. Far keys share the outer ones, or the rest would be crowded."""
        margin = len(self._keys) // 200
        low, high = self._keys[margin], self._keys[-1 - margin]
        places = values.clip(low, high)
        with np.errstate(all="ignore"):
            places -= low
            places *= min(self._size / (high - low), 1e300)
        return np.asarray(np.fmin(places, self._size + 1, out=places), dtype=np.intp)
