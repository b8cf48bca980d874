"""What is believed of a parent's curve before the outcome is seen."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtr, ndtri

from pandas_causalda.base.types import Floats, Ints, Mask
from pandas_causalda.temporal.curves import BUMP, HILL, LINEAR, Curves
from pandas_causalda.temporal.sizes import grows_with
from pandas_causalda.temporal.units import first_values, unit_means, values_before

CARRYOVER_DIMENSIONS, DIMENSIONS = 3, 7
"""Normal scores behind a curve: rate, delay, width, centre, steepness, tail, habituation."""
CORRELATIONS = np.array([0.3, 0.6, 0.3, 0.4, 0.3, 0.6, 0.8, 0.6])
"""Of each score between peers, and last of having a curve at all. Channels differ in their rates
and shapes, while late peaks, tails and habituation belong to the market and its way of counting."""
_FOLLOW_UP = 2  # periods
_SIGNS = {"saturating": 1, "increasing": 1, "decreasing": -1}


@dataclass(frozen=True, eq=False)
class Parent:
    """A parent's values (unit, period), NaN where missing, and what the user said of it."""

    values: Floats
    response: Literal["auto", "linear", "saturating", "increasing", "decreasing"] = "auto"
    carryover: float | None = None
    """A fixed geometric rate, or None to learn it. Give 0 for labels and explicit lags."""
    feedback: bool = False
    """Whether earlier outcomes influence it."""
    own_lag: bool = False
    """Whether it is the outcome itself, lagged. It then acts linearly, and alike in all units."""


class Prior:
    """A parent on a scale common to all units, and its curve as a function of normal scores."""

    def __init__(self, parent: Parent, size: Floats, rows: Mask) -> None:
        seen = np.isfinite(parent.values)
        scale = size if parent.own_lag or grows_with(parent.values, size) else np.ones(len(size))
        values = parent.values / scale[:, None]
        typical = float(np.abs(values[seen & (values != 0)]).mean())
        self.scale, self.values = scale * typical, values / typical
        self.usual = values_before(self.values)
        peaks = np.nan_to_num(self.values).max(axis=1).clip(0)
        peaks = peaks / peaks[peaks > 0].mean() if peaks.any() else peaks
        self.relative = np.where(peaks > 0, [unit_means(self.values, self.values > 0), peaks], 1.0)
        self.mean, self.deviation = self.values[rows].mean(), self.values[rows].std()
        self.sign = _SIGNS.get(parent.response, 0)
        self.own_lag = parent.own_lag
        self.rate = 0.0 if parent.own_lag else parent.carryover
        if self.rate is None and not _is_followed_up(parent.values, rows):
            self.rate = 0.0
        self.carries = 0.8 if parent.response == "saturating" else 0.5
        """The probability of carry-over: even, but likelier for what was declared a channel."""
        values = self.values[seen]
        # Saturation is expected of amounts, which range widely, and not of prices.
        amount = values.min() >= 0 and values.std() > 0.2 * values.mean()
        self.families = _families(parent, rows, amount)
        self.is_channel = bool(self.families[HILL] > 0.5)
        self.proof = 0.5 if amount or self.is_channel else 0.9
        """The posterior probability at which carry-over counts. Of spend it is expected; a price
        or a flag would get one by chance in about one table of ten, so it must show it clearly."""
        self.peers = (parent.response, self.is_channel)
        """Parents that agree in this learn their curves and sizes from each other."""
        self.fixed = self.rate is not None and self.families[LINEAR] == 1

    def forget_later_values(self) -> None:
        """Describe units by first values alone, since under feedback later ones hold the noise."""
        first = first_values(self.values, np.isfinite(self.values))
        self.usual, self.relative = (first + self.mean) / 2, np.ones((2, len(first)))

    def curves(self, family: Ints, scores: Floats) -> Curves:
        rate, delay, width, centre, steepness, tail, habituation = scores.T
        if self.rate is None:
            # A third of carry-overs peak late, most within three periods.
            late = self.carries / 3
            delay = (2.5 * (delay + ndtri(late))).clip(0, 6)
            # Rates are Beta(1, 1.5): short memories are commoner, and a rate near 1 is a trend.
            lasts = (self.carries - late) / (1 - late)
            rate = 0.97 * (1 - np.minimum(ndtr(-rate) / lasts, 1) ** (1 / 1.5))
        else:
            rate, delay = np.full(len(family), float(self.rate)), np.zeros(len(family))
        width = 0.7 * np.sqrt(delay) * np.exp(0.4 * width)  # later peaks are broader
        hill = family == HILL
        # Half-saturation at 0.3 to 7 times typical spend; Hill slopes from 0.65 to 2.6.
        # Other curves bend near the data, over one to several standard deviations.
        centre = np.where(
            hill, np.exp(0.4 + 0.8 * centre), self.mean + 1.5 * self.deviation * centre
        )
        other = np.exp(0.7 * steepness - 0.7 - 0.3 * (family == BUMP)) / self.deviation
        steepness = np.where(hill, np.exp(0.25 + 0.35 * steepness).clip(0.5), other)
        tail = 0.02 + 0.98 * ndtr(0.5 + 1.5 * tail)
        # Spend per head, over usual spend and over peak spend are equally likely to be what counts.
        habituation = ndtr(4 * (habituation - ndtri(1 / 3))) + ndtr(
            4 * (habituation - ndtri(2 / 3))
        )
        return Curves(family, rate, delay, width, centre, steepness, tail, habituation)

    def traits(self, family: Ints, scores: Floats, rng: np.random.Generator) -> Floats:
        """The scores that peers compare, as in `CORRELATIONS`, and NaN where one has no bearing."""
        line = self.families[LINEAR]
        shares = rng.uniform(0.001, 0.999, len(family))
        curved = ndtri(np.where(family == LINEAR, shares * line, line + shares * (1 - line)))
        traits = np.column_stack([scores, curved if 0 < line < 1 else np.nan * curved])
        traits[family != HILL, CARRYOVER_DIMENSIONS:DIMENSIONS] = np.nan
        if self.rate is not None:
            traits[:, :CARRYOVER_DIMENSIONS] = np.nan
        return traits


def _is_followed_up(values: Floats, rows: Mask) -> bool:
    """Whether any unit is seen for long enough after a change, for carry-over to show."""
    changed = rows & (values != first_values(values, rows)[:, None])
    return bool((rows & (changed.cumsum(axis=1) > 0)).sum(axis=1).max() > _FOLLOW_UP)


def _families(parent: Parent, rows: Mask, amount: bool) -> Floats:
    """The probabilities of a line, a Hill curve, a logistic curve and a bump."""
    if parent.own_lag or parent.response == "linear" or len(np.unique(parent.values[rows])) <= 2:
        return np.array([1.0, 0, 0, 0])
    odds = np.array([0.8, 0.0, 0.1, 0.1])
    if is_positive := np.nanmin(parent.values) >= 0:
        odds = np.array([0.4, 0.56, 0.02, 0.02] if amount else [0.8, 0.1, 0.05, 0.05])
    if parent.response == "saturating":
        odds = np.array([0, 1.0, 0, 0] if is_positive else [0, 0, 1.0, 0])
    odds[BUMP] *= parent.response == "auto"
    return np.asarray(odds / odds.sum())
