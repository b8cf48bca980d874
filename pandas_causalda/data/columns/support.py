"""The values that a column may take: bounds, grid, point masses and repeated values."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pandas_causalda.base.records import Record, Signature, ascending
from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.data.encoding import midpoints

MAX_DECIMALS = 6  # finer rounding makes no difference that anyone sees
MAX_MASSES = 3  # more are heaps, not states of their own
FEW_VALUES = 30  # up to here, each value can have a probability of its own


def _none() -> Floats:
    return np.empty(0)


@dataclass(frozen=True, eq=False)
class Grid(Record, stored_as="grid"):
    """The values ``(anchor + k * step) / scale``. Whole parts keep decimals exact."""

    step: float = 1.0
    anchor: float = 0.0
    scale: float = 1.0

    @property
    def width(self) -> float:
        return self.step / self.scale

    def nearest(self, values: Floats) -> Floats:
        if self.step == 1:
            whole = np.rint(values * self.scale)
        else:
            whole = np.rint((values * self.scale - self.anchor) / self.step) * self.step
        return (whole + self.anchor) / self.scale

    def is_valid(self, signature: Signature) -> Any:
        return 1 <= self.step < np.inf and 1 <= self.scale < np.inf


@dataclass(frozen=True, eq=False)
class Support(Record, stored_as="support"):
    """Where a column's encoded values lie."""

    low: float
    high: float
    floor: float = -np.inf
    """Generated values stay between `floor` and `ceiling`."""
    ceiling: float = np.inf
    limits: tuple[float, float] = (-np.inf, np.inf)
    """The natural bounds, which even a shift or a scaling respects."""
    grid: Grid | None = None
    masses: Floats = field(default_factory=_none)
    atoms: Floats = field(default_factory=_none)
    """The only values between its own ends, if the data show no sign of others."""
    landmarks: Floats = field(default_factory=_none)
    """Evenly ranked values, whose spacing sets the width of a `window`."""
    few_valued: bool = False
    ends: tuple[float, float] = (-np.inf, np.inf)
    """Likely ends, such as the last year. Only a trend that goes beyond the data crosses them."""
    codes: Floats = field(default_factory=_none)
    """Values set apart from the `body`, such as -2 among days."""
    body: tuple[float, float] = (-np.inf, np.inf)
    """Where there are `codes`, the floor and the ceiling of all other values."""

    def snap(self, values: Floats) -> Floats:
        """The nearest valid values."""
        snapped = self.grid.nearest(values) if self.grid else values
        if len(self.atoms):
            inside = (snapped >= self.atoms[0]) & (snapped <= self.atoms[-1])
            snapped = np.where(inside, self.atoms[self._atom(values)], snapped)
        if len(self.codes):
            nearest = self._stops[np.searchsorted(midpoints(self._stops), values)]
            snapped = np.where(
                (snapped < self.body[0]) | (snapped > self.body[1]), nearest, snapped
            )
        if self.floor > -np.inf or self.ceiling < np.inf:
            return snapped.clip(self.floor, self.ceiling)
        return snapped

    def cell(self, values: Floats) -> tuple[Floats, Floats]:
        """The range ``(below, above]`` that snaps to each valid value."""
        if self.grid:
            below, above = values - self.grid.width / 2, values + self.grid.width / 2
        else:
            below, above = np.nextafter(values, -np.inf), values
        if len(self.atoms):
            atom, borders = self._atom(values), midpoints(self.atoms)
            inside = (values >= self.atoms[0]) & (values <= self.atoms[-1])
            below = np.where(inside & (atom > 0), borders.take(atom - 1, mode="clip"), below)
            above = np.where(inside & (atom < len(borders)), borders.take(atom, mode="clip"), above)
        if len(self.codes):
            borders = midpoints(self._stops)
            stop = np.searchsorted(borders, values)
            lower, upper = borders.take(stop - 1, mode="clip"), borders.take(stop, mode="clip")
            below = np.where((values <= self.body[0]) | (values > self.body[1]), lower, below)
            above = np.where((values < self.body[0]) | (values >= self.body[1]), upper, above)
        return (
            np.where(values <= self.floor, -np.inf, below),
            np.where(values >= self.ceiling, np.inf, above),
        )

    def window(self, values: Floats) -> tuple[Floats, Floats]:
        """The `cell`, widened where it is so narrow that only a density makes sense."""
        below, above = self.cell(values)
        if len(self.landmarks) < 2:
            return below, above
        spacing = np.diff(self.landmarks)
        reach = np.interp(values, self.landmarks[:-1] + spacing / 2, spacing / 4)
        for mass in self.masses:
            reach = np.minimum(reach, np.abs(values - mass) / 2)
        return np.minimum(below, values - reach), np.maximum(above, values + reach)

    def opened(self) -> "Support":
        """Without the bounds that were inferred only because the counts end abruptly."""
        floor, ceiling = (
            end if self.few_valued or end in self.masses else _inside(limit, extreme, self.grid)
            for end, limit, extreme in zip(
                (self.floor, self.ceiling), self.limits, (self.low, self.high), strict=True
            )
        )
        same = (floor, ceiling) == (self.floor, self.ceiling)
        return self if same else replace(self, floor=floor, ceiling=ceiling)

    @property
    def _stops(self) -> Floats:
        """The codes, and the ends of the body that face them."""
        return np.sort(np.append(self.codes, [end for end in self.body if np.isfinite(end)]))

    def _atom(self, values: Floats) -> Ints:
        return np.searchsorted(midpoints(self.atoms), values)

    def is_valid(self, signature: Signature) -> Any:
        lists = self.masses, self.atoms, self.landmarks, self.codes
        return (
            -np.inf < self.low <= self.high < np.inf
            and self.floor <= self.ceiling
            and self.limits[0] <= self.limits[1]
            and self.ends[0] <= self.ends[1]
            and self.body[0] <= self.body[1]
            and all(ascending(values) and np.isfinite(values).all() for values in lists)
        )


def infer_support(values: Floats, *, has_zero: bool = True, single: bool = False) -> Support:
    """Read the support off a column's observed values.

    ``has_zero`` says that the sign means something, and ``single`` that the values were float32.
    """
    distinct, counts = np.unique(values, return_counts=True)
    low, high = float(distinct[0]), float(distinct[-1])
    grid = _grid(distinct, single)
    limits = _natural_limits(distinct, counts) if has_zero else (-np.inf, np.inf)
    if len(distinct) == 1:
        return Support(low, high, low, high, limits, grid, few_valued=True)

    floor = low if _is_bound(counts) else _inside(limits[0], low, grid)
    ceiling = high if _is_bound(counts[::-1]) else _inside(limits[1], high, grid)
    if limits == (0, 1) and grid and grid.width == 1:
        floor, ceiling = 0.0, 1.0
    slots = (high - low) / grid.width + 1 if grid else np.inf
    lone = int((counts == 1).sum())
    repeated = len(values) >= 3 * len(distinct)
    # A value seen once hints at others not yet seen (Good and Turing).
    closed = repeated and lone <= 0.1 * len(distinct)
    few = len(distinct) <= FEW_VALUES and (closed or (repeated and slots <= 2 * FEW_VALUES))
    # Runs of neighbouring values are clusters, and what lies between them is not ruled out.
    scattered = grid is None or np.median(np.diff(distinct)) > 1.5 * grid.width
    ranks = np.linspace(0, len(distinct) - 1, min(len(distinct), 51)).astype(np.intp)
    return Support(
        low,
        high,
        floor,
        ceiling,
        limits,
        grid,
        masses=_none() if few else _masses(distinct, counts),
        atoms=distinct if closed and scattered else _none(),
        landmarks=_none() if few else distinct[ranks],
        few_valued=few,
        ends=(low, high) if closed and scattered and not few else (-np.inf, np.inf),
    )


def _grid(distinct: Floats, single: bool) -> Grid | None:
    largest = max(-distinct[0], distinct[-1])
    precision = np.float32 if single else np.float64

    def fits(values: Floats, scale: float) -> bool:
        rounded = np.rint(values * scale) / scale
        return bool((rounded.astype(precision) == values.astype(precision)).all())

    for decimals in range(MAX_DECIMALS + 1):
        scale = 10.0**decimals
        if largest > (2**22 if single else 2**52) / scale:
            return None
        if fits(distinct[:16], scale) and fits(distinct, scale):
            whole = np.rint(distinct * scale).astype(np.int64)
            step = int(np.gcd.reduce(np.diff(whole))) if len(whole) > 1 else 1
            # Few values share a divisor by coincidence.
            if (len(whole) - 2) * np.log(step) < np.log(500):
                step = 1
            return Grid(step, int(whole[0]) % step, scale)
    return None


def _natural_limits(distinct: Floats, counts: Ints) -> tuple[float, float]:
    low, high = distinct[0], distinct[-1]
    if low < 0:
        return -np.inf, 0.0 if high <= 0 else np.inf
    is_flag = len(distinct) == 2 and low == 0 and high == 1
    is_share = 0.5 < high <= 1 and low < 0.9 * high and len(distinct) >= 10
    is_percentage = high == 100 and counts[-1] >= 3 and len(distinct) >= 10
    return 0.0, float(np.ceil(high)) if is_flag or is_share or is_percentage else np.inf


def _is_bound(counts: Ints) -> bool:
    """Whether the counts, read inwards from one end, stop too abruptly to be a tail."""
    return bool(counts[0] * min(1, counts[0] / counts[1]) >= 8)


def _inside(limit: float, extreme: float, grid: Grid | None) -> float:
    """The last value before a natural limit that the data never reached."""
    if np.isinf(limit) or limit == extreme:
        return limit
    if grid is None:
        return limit + (extreme - limit) / 1000
    steps = np.ceil(abs(extreme - limit) / grid.width - 1e-6) - 1
    last = extreme + np.sign(limit - extreme) * steps * grid.width
    return float(grid.nearest(np.array([last]))[0])


def _masses(distinct: Floats, counts: Ints) -> Floats:
    """Values far more common than their neighbours."""
    padded = np.pad(counts, 2)
    neighbours = np.max([padded[:-4], padded[1:-3], padded[3:-1], padded[4:]], axis=0)
    common = counts >= max(3, 0.02 * counts.sum())
    # One heap among many, as on round numbers, is no state of its own.
    common[1:-1] &= counts[1:-1] >= 3 * np.sort(counts)[-MAX_MASSES - 1 :][0]
    heaped = np.flatnonzero(common & (counts >= 2 * neighbours + 3 * np.sqrt(neighbours)))
    return np.sort(distinct[heaped[np.argsort(-counts[heaped], kind="stable")[:MAX_MASSES]]])
