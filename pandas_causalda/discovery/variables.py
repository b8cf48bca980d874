"""A column as the scores read it: terms for when it is a parent, targets for when it is a child."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pandas_causalda.base.types import Floats, Ints, Mask
from pandas_causalda.data.columns import Column
from pandas_causalda.data.encoding import (
    by_frequency,
    indicators,
    normal_scores,
    orthonormal,
    standardised,
)
from pandas_causalda.data.resampling import subsample
from pandas_causalda.gam.axes import LevelAxis, axis_for
from pandas_causalda.gam.inputs import Input
from pandas_causalda.gam.readings import derived_from

MOST_LEVELS = 32
_MOST_FLAGS = 400
"""As a parent a label keeps more levels, since pooled ones would leave its children linked."""
_MOST_POINTS, _ROWS_PER_POINT = 12, 10
"""A number with no more values, each this frequent on average, is scored as a rating scale."""
_FEW_NUMBERS = 5
"""A column with no more values than this is scored as labels."""
_WAVES, _FINE_WAVES = 7, 48
_POINT_MASS = 0.1
_WARP_PAYS = 0.01
"""Nats a row by which a warp must make a column more normal, to be tried on it."""


class Scale(NamedTuple):
    """Standardised values, perhaps warped, and the log of the warp's slope at each."""

    values: Floats
    log_slopes: Floats


@dataclass(frozen=True, eq=False)
class Variable:
    """Terms are rows of an array, centred and orthonormal over the table's rows."""

    line: Floats
    """One term, or none for labels of three levels or more."""
    curve: Floats
    """Further terms, which are shrunk together: ever finer waves, or the levels."""
    sizes: Floats
    """The prior variance of each of those, up to a common factor."""
    bounded: Floats
    """A few terms without far values, for products and for the spread."""
    codes: Ints | None = None
    """Levels, the commonest first; or for numbers, 1 at a point mass."""
    levels: int = 0
    scales: tuple[Scale, ...] = ()
    """The numbers outside the point mass, on each scale that they may be additive on."""
    continuous_rows: Mask | None = None
    """Where those numbers are, if not everywhere."""
    ranks: Ints | None = None
    """Levels in their order, if they have one."""
    nominal: bool = True
    """Whether a slope for each level is worth trying. Long scales cannot afford it."""
    derived: Floats | None = None
    """Terms for cycles, codes and steps. They are chosen apart, since few children follow them."""

    @cached_property
    def groups(self) -> list[tuple[Floats, Floats]]:
        """The terms beyond the line, each group with its prior variances."""
        more = [] if self.derived is None else [(self.derived, np.ones(len(self.derived)))]
        return [(self.curve, self.sizes), *more]

    @cached_property
    def spread_group(self) -> tuple[Floats, Floats]:
        """The terms that a child's spread may follow, with their prior variances."""
        return self.bounded, np.ones(len(self.bounded))

    def on(self, rows: Mask) -> "Variable":
        """On some of the rows, over which the terms are only about orthonormal."""
        spread = rows if self.continuous_rows is None else rows[self.continuous_rows]
        return replace(
            self,
            line=self.line[:, rows],
            curve=self.curve[:, rows],
            bounded=self.bounded[:, rows],
            codes=None if self.codes is None else self.codes[rows],
            ranks=None if self.ranks is None else self.ranks[rows],
            derived=None if self.derived is None else self.derived[:, rows],
            scales=tuple(
                Scale(scale.values[spread], scale.log_slopes[spread]) for scale in self.scales
            ),
            continuous_rows=None if self.continuous_rows is None else self.continuous_rows[rows],
        )


def thinned(variables: Sequence[Variable], size: int, rng: np.random.Generator) -> list[Variable]:
    """On about that many rows, among them a few for every level and outside every point mass."""
    levels = [(each.codes, _FEW_NUMBERS) for each in variables if each.codes is not None]
    rows = np.zeros(variables[0].bounded.shape[1], dtype=bool)
    rows[subsample(len(rows), size, rng, at_least=levels)] = True
    return [variable.on(rows) for variable in variables]


def as_variable(
    column: Column, values: Floats, inputs: tuple[Input, ...], rng: np.random.Generator
) -> Variable:
    """``values`` vary, and NaN among them is a further state. ``inputs`` are derived from them."""
    distinct, ranks, counts = np.unique(values, return_inverse=True, return_counts=True)
    missing = np.isnan(values)
    is_scale = len(distinct) <= _MOST_POINTS and len(values) >= _ROWS_PER_POINT * len(distinct)
    if column.n_levels or len(distinct) <= _FEW_NUMBERS or (is_scale and not missing.any()):
        ordered = (not column.n_levels or column.kind == "ordinal") and not missing.any()
        return _labels(values, ranks if ordered else None, are_codes=bool(inputs))
    top = int(counts.argmax())
    stands_out = counts[top] > max(_POINT_MASS * len(values), 3 * np.sort(counts)[-2])
    mass = missing if missing.any() else ranks == top if stands_out else missing
    smooth = _curve(column, values, len(distinct))
    terms = orthonormal(np.vstack([smooth[:1], mass, smooth[1:]]))
    derived = [_terms(*reading, values) for reading in derived_from(column, values, inputs)]
    soft = np.tanh(normal_scores(values) / 2)
    return Variable(
        terms[:1],
        terms[1:],
        np.arange(1.0, len(terms)) ** -3,
        orthonormal(np.vstack([soft, soft**2])),
        mass.astype(np.intp) if mass.any() else None,
        2 * int(mass.any()),
        _scales(_untied(values[~mass], rng)),
        ~mass if mass.any() else None,
        derived=orthonormal(np.vstack([terms[:1], *derived]))[1:] if derived else None,
    )


def _labels(values: Floats, ranks: Ints | None, *, are_codes: bool) -> Variable:
    codes, flags = by_frequency(values, MOST_LEVELS), _flags(values)
    levels = int(codes.max()) + 1
    terms = orthonormal(flags if ranks is None else np.vstack([values, flags]))
    lines = int(ranks is not None or levels == 2)
    sizes = np.ones(len(terms) - lines)
    ranks = ranks if 2 < levels < MOST_LEVELS else None
    nominal = ranks is None or levels <= _FEW_NUMBERS or are_codes
    return Variable(
        terms[:lines], terms[lines:], sizes, terms[:3], codes, levels, ranks=ranks, nominal=nominal
    )


def _terms(column: Column, derived: Floats, source: Floats) -> Floats:
    """Of an input that is derived from the ``source`` values."""
    count = len(np.unique(derived))
    if 2 < count < len(np.unique(source)) and not (np.diff(derived[np.argsort(source)]) < 0).any():
        # Narrow bins stand for waves, which cosines follow more closely.
        places = np.nan_to_num(source - np.nanmin(source))
        places /= places.max()
        return np.cos(np.pi * np.outer(np.arange(1, _FINE_WAVES + 1), places))
    if column.n_levels or count <= MOST_LEVELS:
        return _flags(derived)
    return _curve(column, derived, count)


def _flags(values: Floats) -> Floats:
    codes = by_frequency(values, _MOST_FLAGS)
    return indicators(codes, codes.max() + 1).T[:-1]


def _curve(column: Column, values: Floats, count: int) -> Floats:
    """The line, then ever finer waves, for ``count`` distinct values."""
    axis = axis_for(column, values)[0]
    assert not isinstance(axis, LevelAxis)
    return axis.basis(min(_WAVES, count - 2)).at(axis.locate(values)).T


def _untied(values: Floats, rng: np.random.Generator) -> Floats:
    """Equal values spread out to their neighbours, lest rounding pass for the shape of noise."""
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    steps = np.diff(distinct)
    widths = np.minimum(np.r_[steps[0], steps], np.r_[steps, steps[-1]]) * (counts > 1)
    return np.asarray(values + widths[codes] * rng.uniform(-0.5, 0.5, len(values)))


def _scales(values: Floats) -> tuple[Scale, ...]:
    """The plain scale, and the shifted logarithm that does most for a skewed column."""
    values = standardised(values)
    side = 1.0 if np.median(values) < 0 else -1.0
    above = side * values - (side * values).min()
    shifted = above + (np.median(above) + 1e-9) * 2.0 ** np.arange(-5, 4)[:, None]
    logs = np.log(shifted)
    deviations = logs.std(axis=1, keepdims=True)
    log_slopes = -logs - np.log(deviations)
    best = int(log_slopes.mean(axis=1).argmax())
    plain = Scale(values, np.zeros(len(values)))
    if log_slopes[best].mean() < _WARP_PAYS:
        return (plain,)
    return plain, Scale((logs[best] - logs[best].mean()) / deviations[best], log_slopes[best])
