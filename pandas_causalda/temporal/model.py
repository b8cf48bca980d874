"""The fitted model: plain arrays, and what the verbs evaluate on them.

A history is an array (unit, period), and several are (..., unit, period).
"""

from dataclasses import dataclass, replace

import numpy as np

from pandas_causalda.base.records import Record, Signature, finite
from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.temporal.curves import Curves
from pandas_causalda.temporal.interactions import Interactions

_CELLS_AT_ONCE = 1 << 18
"""Draws are evaluated on a few units at a time, which stay in the cache."""


@dataclass(frozen=True, eq=False)
class ParentTerm(Record, stored_as="parent_term"):
    """One parent's part of the outcome: a weighted sum of curves."""

    curves: Curves
    weights: Floats
    """(curve, unit), in the outcome's units."""
    scale: Floats
    """What each unit's values are divided by."""
    usual: Floats
    """Each unit's scaled mean, which stands in for missing values and those before the start."""
    relative: Floats
    """(2, unit): each unit's mean positive value and its highest, over those of all units."""

    def is_valid(self, signature: Signature) -> bool:
        units = self.scale.size
        return bool(
            finite(self.weights, self.curves.rate.size, units)
            and all(finite(values, units) for values in (self.scale, self.usual))
            and finite(self.relative, 2, units)
            and (np.minimum(self.scale, self.relative) > 0).all()
        )

    def each(self, values: Floats) -> Floats:
        """The weighted curves (curve, ..., unit, period)."""
        responses = self.curves(values / self.scale[:, None], self.usual, self.relative)
        responses *= np.expand_dims(self.weights, (*range(1, responses.ndim - 2), -1))
        return responses

    def __call__(self, values: Floats) -> Floats:
        return np.asarray(self.each(values).sum(axis=0))

    def unit_totals(self, values: Floats, rows: Floats) -> Floats:
        """``(rows * each(values)).sum(axis=-1)`` on one history, quickly and in little memory."""
        fields = np.column_stack(list(vars(self.curves).values()))
        keys = fields.view(f"V{fields[0].nbytes}")[:, 0]
        _, first, copies = np.unique(keys, return_index=True, return_inverse=True)
        curves, values = self.curves[first], values / self.scale[:, None]
        usual, relative = self.usual, self.relative
        step = max(_CELLS_AT_ONCE // (len(first) * values.shape[1]), 1)
        sums = [
            np.einsum("cut,ut->cu", curves(values[at], usual[at], relative[:, at]), rows[at])
            for at in (slice(start, start + step) for start in range(0, len(values), step))
        ]
        return np.asarray(np.hstack(sums)[copies] * self.weights)

    def for_units(self, units: Ints) -> "ParentTerm":
        """The term for these fitted units, in which -1 stands for an average one."""
        fields = (self.weights, self.scale, self.usual, self.relative)
        return ParentTerm(self.curves, *(_take(values.T, units).T for values in fields))


@dataclass(frozen=True, eq=False)
class Season(Record, stored_as="season"):
    """One cycle of the calendar."""

    length: float
    """In periods."""
    values: Floats
    """(unit, period), from the first period to the end of the first cycle."""

    def is_valid(self, signature: Signature) -> bool:
        return bool(
            self.values.ndim == 2
            and 1 <= self.length <= self.values.shape[1]
            and np.isfinite(self.values).all()
        )

    def at(self, periods: Ints) -> Floats:
        whole, part = np.divmod(periods % self.length, 1)
        before = whole.astype(np.intp)
        after = (before + 1) % self.values.shape[1]
        return np.asarray(self.values[:, before] * (1 - part) + self.values[:, after] * part)


@dataclass(frozen=True, eq=False)
class PanelModel(Record, stored_as="panel_model"):
    """``outcome = level + calendar + terms + interactions + noise``, all (unit, period).

    ``noise[t] = persistence * noise[t-1] + spread * innovation[t]``.
    """

    terms: tuple[ParentTerm, ...]
    """The point predictor: a few curves for each parent that match the posterior mean."""
    draws: tuple[ParentTerm, ...]
    """The posterior: curve d of every parent belongs to joint draw d."""
    level: Floats
    level_error: Floats
    """Its posterior deviation where levels are random, in a panel with feedback; otherwise 0."""
    size: Floats
    """Already part of the other fields. A level moved between units scales by it."""
    calendar: Floats
    persistence: float
    spread: Floats
    innovations: Floats
    """Standardised, and NaN in the rows that were not fitted."""
    seasons: tuple[Season, ...]
    trend_ends: Floats
    """(unit, 2): the trend in the first and last periods. With `seasons`, part of `calendar`."""
    interactions: Interactions | None = None

    def is_valid(self, signature: Signature) -> bool:
        units = self.level.size
        return bool(
            self.innovations.ndim == 2
            and self.innovations.size
            and len(self.innovations) == units
            and finite(self.calendar, *self.innovations.shape)
            and finite(self.trend_ends, units, 2)
            and all(finite(values, units) for values in (self.level, self.size, self.spread))
            and finite(self.level_error, units)
            and (np.minimum(self.size, self.spread) > 0).all()
            and abs(self.persistence) < 1
            and len(self.terms) == len(self.draws)
            and len({len(term.weights) for term in self.draws}) <= 1
            and all(term.scale.size == units for term in self.terms + self.draws)
            and all(len(season.values) == units for season in self.seasons)
            and (
                not self.interactions
                or (
                    self.interactions.means.shape == (units, len(self.terms))
                    and {len(term.weights) for term in self.draws} == {len(self.interactions.draws)}
                )
            )
        )

    def calendar_at(self, periods: Ints) -> Floats:
        """The calendar (unit, period). Beyond the fitted periods, seasons go on and trends stop."""
        inside = periods.clip(0, self.calendar.shape[1] - 1)
        beyond = self.trend_ends[:, (periods > 0).astype(np.intp)]
        beyond = sum((season.at(periods) for season in self.seasons), beyond)
        return np.where(periods == inside, self.calendar[:, inside], beyond)

    def for_units(self, units: Ints) -> "PanelModel":
        """The model for these fitted units, in which -1 stands for an average one."""
        arrays = ("level", "level_error", "size", "calendar", "spread", "trend_ends")
        if joint := self.interactions:
            joint = replace(joint, means=_take(joint.means, units), base=_take(joint.base, units))
        return PanelModel(
            interactions=joint,
            terms=tuple(term.for_units(units) for term in self.terms),
            draws=tuple(term.for_units(units) for term in self.draws),
            persistence=self.persistence,
            innovations=np.where(units[:, None] < 0, np.nan, self.innovations[units]),
            seasons=tuple(replace(s, values=_take(s.values, units)) for s in self.seasons),
            **{name: _take(getattr(self, name), units) for name in arrays},
        )


def _take(values: Floats, units: Ints) -> Floats:
    return np.concatenate([values, values.mean(axis=0, keepdims=True)])[units]


def lagged(values: Floats, lag: int = 1) -> Floats:
    """The values ``lag`` periods earlier, and missing before the first."""
    missing = np.full((*values.shape[:-1], lag), np.nan)
    return np.concatenate([missing, values], axis=-1)[..., : values.shape[-1]]
