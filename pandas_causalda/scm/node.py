"""One fitted node: its column, its mechanism and its missing values."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from pandas_causalda.base.records import Record, Signature
from pandas_causalda.base.types import Floats, Name
from pandas_causalda.data.columns import Column
from pandas_causalda.data.parents import Parents
from pandas_causalda.data.rows import Rows
from pandas_causalda.interventions.conditions import Condition
from pandas_causalda.mechanisms import FittedMechanism
from pandas_causalda.mechanisms.over_time.dynamics import Dynamics
from pandas_causalda.scm.missing.missingness import MissingAtRandom, StructuralRule

IMPOSSIBLE = 1e-12
"""A smaller probability is the rounding error of a difference of two CDF values."""


@dataclass(frozen=True, eq=False)
class Node(Record, stored_as="node"):
    column: Column
    parents: tuple[Column, ...]
    mechanism: FittedMechanism
    quality: float
    structural_rule: StructuralRule | None = None
    at_random: MissingAtRandom | None = None
    missing_share: float = 0.0
    constraints: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    dynamics: Dynamics | None = None
    """Takes the place of `mechanism` in whole series. That one is left for rows on their own."""

    def on(self, rows: Rows) -> "Node":
        """The node with the mechanism that suits these rows, and reads their `inputs`."""
        if self.dynamics and rows.layout:
            return replace(self, mechanism=self.dynamics.mechanism)
        return self

    def inputs(self, rows: Rows, sources: Iterable[Name] | None = None) -> Parents:
        """The parents, followed in whole series by what the `dynamics` read."""
        parents = rows.parents(self.parents, sources)
        if self.dynamics and rows.layout:
            return self.dynamics.inputs(parents, rows.seen, rows.layout)
        return parents

    @property
    def name(self) -> Name:
        return self.column.name

    @cached_property
    def parent_names(self) -> tuple[Name, ...]:
        return tuple(parent.name for parent in self.parents)

    @property
    def description(self) -> str:
        return (self.dynamics or self.mechanism).description

    @property
    def is_determined(self) -> bool:
        """Whether the parents leave the column no noise."""
        return self.quality > 1 - 1e-6

    @property
    def structural(self) -> StructuralRule | None:
        """The rule, if some values of the parents do make the column structurally missing."""
        return self.structural_rule if self.structural_rule and self.structural_rule.rules else None

    def draw(self, parents: Parents, noise: Floats) -> Floats:
        """Valid values, one for each row."""
        return self.mechanism.draw(parents, noise, self.column)

    def probability(self, parents: Parents, below: Floats, above: Floats) -> Floats:
        """Per row, the probability of a value in (below, above]."""
        return self.mechanism.between(parents, below, above)

    def draw_within(
        self, parents: Parents, noise: Floats, condition: Condition
    ) -> tuple[Floats, Floats]:
        """Values that meet the condition, and each row's probability of meeting it."""
        size, support = len(noise), self.column.support
        single = bool((condition.firsts == condition.lasts).all())
        spread = np.full(size, np.inf)
        if single and len(support.landmarks):
            if parents.columns:
                lower, upper = (
                    self.mechanism.evaluate(parents, np.full(size, u)) for u in (0.25, 0.75)
                )
                spread = upper - lower
            elif len(condition.firsts) == 1 and not self.column.unseen(condition.firsts)[0]:
                return np.full(size, condition.firsts[0]), np.ones(size)  # a root tells nothing
        belows, aboves, weights = condition.narrowed(spread, support)
        starts, stops = (
            np.array([self.mechanism.recover(parents, edge) for edge in edges])
            for edges in (belows, aboves)
        )
        spans = np.where(stops - starts > IMPOSSIBLE, stops - starts, 0)
        totals = np.cumsum(spans * weights, axis=0)
        if single:
            values = condition.firsts[(totals[:-1] < noise * totals[-1]).sum(axis=0)]
        else:
            inside = (starts[0] + noise * spans[0]).clip(1e-16, 1 - 1e-16)
            values = self.draw(parents, inside).clip(condition.firsts[0], condition.lasts[0])
        return values, totals[-1]

    def inner_signature(self, signature: Signature) -> Signature:
        return Signature(tuple(parent.n_levels for parent in self.parents), self.column.n_levels)

    def is_valid(self, signature: Signature) -> Any:
        return not self.at_random or {*self.at_random.incomplete_parents} <= {*self.parent_names}
