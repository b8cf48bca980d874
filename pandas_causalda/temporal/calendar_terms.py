"""Trend, Fourier seasons and period effects, as groups of a mixed model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pandas_causalda.base.types import Floats
from pandas_causalda.data.panels.periods import fourier_terms
from pandas_causalda.temporal.groups import FLAT, Group, slices

_TREND_TERMS = 40
_HARMONICS = 26
"""Resolves one week in a year. Whole cycles up to `_KNOTS` periods get all their harmonics."""
_KNOTS = 168
"""The hours of a week, and six to a wave of the highest harmonic."""
_SHORT = 320
"""Six years of weeks. Beyond it, an effect for each period costs too much."""
_PERIODS_FOR_DEPARTURES = 20
"""Shorter series cannot tell a unit's own trend from persistent noise."""
_SMALL = 0.05
"""The first guess, in noise variances, for terms that many tables lack."""


class Calendar:
    """The columns that all units share are ``lookup @ table``, and ``lookup`` is sparse.

    Tabulating each term at a few knots makes a long series cost little more than a short one.
    The columns of the `shared` groups are parts of the table.
    """

    def __init__(self, n_units: int, n_periods: int, seasons: Sequence[float]) -> None:
        from scipy import sparse
        from scipy.linalg import block_diag

        self.shared: list[Group] = []
        self.per_unit: list[Group] = []
        self._departs = n_units > 1 and n_periods >= _PERIODS_FOR_DEPARTURES
        self._parts: list[tuple[Any, Floats]] = []
        self.trend = self._add_trend(n_periods)
        lengths = [float(length) for length in seasons if 2 <= length <= n_periods]
        self.seasons = {length: self._add_season(n_periods, length) for length in lengths}
        if n_periods <= _SHORT:
            self.lookup = sparse.eye_array(n_periods, format="csr")
            if n_units > 1:
                self._add(self.lookup, [Group(np.eye(n_periods), _SMALL)], [])
            self.table = np.hstack([lookup @ table for lookup, table in self._parts])
        else:
            self.lookup = sparse.hstack([lookup for lookup, _ in self._parts], format="csr")
            self.table = block_diag(*(table for _, table in self._parts))
        widths = [group.columns.shape[1] for group in self.shared]
        for group, at in zip(self.shared, slices(widths), strict=True):
            group.columns = self.table[:, at]

    def _add_trend(self, n_periods: int) -> list[Group]:
        knots = np.linspace(0, n_periods - 1, min(n_periods, _KNOTS))
        share = (knots[:, None] + 0.5) / n_periods
        orders = np.arange(1, min(n_periods // 4, _TREND_TERMS) + 1)
        walk = np.cos(np.pi * share * orders) / orders  # the spectrum of a random walk
        return self._add(
            _interpolation(np.linspace(0, len(knots) - 1, n_periods), len(knots)),
            [Group(np.hstack([share**0, share - 0.5]), FLAT, learned=False), Group(walk, 1.0)],
            [share - 0.5, walk[:, :4]],
        )

    def _add_season(self, n_periods: int, length: float) -> list[Group]:
        whole = length.is_integer() and length <= _KNOTS
        n_knots = int(length) if whole else _KNOTS
        orders = np.arange(1, min(length // 2, _KNOTS if whole else _HARMONICS) + 1)
        waves = fourier_terms(np.arange(n_knots), n_knots / orders) / orders.repeat(2)
        smooth, sharp = np.split(waves, [4], axis=1)
        return self._add(
            _interpolation(np.arange(n_periods) % length * (n_knots / length), n_knots),
            [Group(smooth, 4.0), Group(sharp, _SMALL)],
            [smooth],
        )

    def _add(self, lookup: Any, shared: list[Group], departures: list[Floats]) -> list[Group]:
        per_unit = [Group(lookup @ table, _SMALL) for table in departures if self._departs]
        self._parts.append((lookup, np.hstack([group.columns for group in shared])))
        self.shared += shared
        self.per_unit += per_unit
        return shared + per_unit


def _interpolation(positions: Floats, n_knots: int) -> Any:
    """The sparse matrix that interpolates linearly between knots on a circle."""
    from scipy.sparse import csr_array

    before, part = np.divmod(positions, 1)
    knots = (before.astype(np.intp)[:, None] + [0, 1]) % n_knots
    entries = np.column_stack([1 - part, part]).ravel()
    starts = np.arange(0, len(entries) + 1, 2)
    matrix = csr_array((entries, knots.ravel(), starts), (len(positions), n_knots))
    matrix.eliminate_zeros()
    return matrix
