"""What a rule is, and the rows that it may repair."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from pandas_causalda.base.records import Record
from pandas_causalda.base.types import Floats, Ints, Mask, Name
from pandas_causalda.data.columns import Column
from pandas_causalda.data.parents import Parents
from pandas_causalda.scm.node import Node

Values = Mapping[Name, Floats]
"""Encoded columns. A rule says nothing of a row in which one of its members is NaN."""


class Mover(NamedTuple):
    """A member whose value may still change."""

    node: Node
    parents: Parents
    spread: float = 1.0
    """The standard deviation of its noise's normal score, given that of the other members."""
    follows: bool = False
    """Whether it stands ready to make room for an intervention."""
    earlier: Parents | None = None
    """In a counterfactual, the parents that it had."""

    def take(self, rows: Ints) -> "Mover":
        earlier = self.earlier and self.earlier.take(rows)
        return self._replace(parents=self.parents.take(rows), earlier=earlier)


@dataclass(frozen=True)
class Draft:
    """Rows of a tie that are not final yet. Rules write into `values`."""

    values: dict[Name, Floats]
    movers: Mapping[Name, Mover]
    positions: Ints
    """Of these rows in their block."""
    noise: Callable[..., Floats]
    """Gives uniform numbers for the whole block, by key."""
    before: Values = field(default_factory=dict)
    """The whole block's values without the intervention, as far as they are known."""
    spared: frozenset[Name] = frozenset()
    """The members that an intervention does not reach, if it reaches others."""
    pressed: bool = False
    """Whether moving the `preferred` members has not been enough."""

    def take(self, rows: Ints, names: Iterable[Name]) -> "Draft":
        values = {name: self.values[name][rows] for name in names}
        movers = {name: self.movers[name].take(rows) for name in values if name in self.movers}
        return replace(self, values=values, movers=movers, positions=self.positions[rows])

    def uniform(self, *key: Name) -> Floats:
        return self.noise(*key)[self.positions]

    def preferred(self) -> list[Name]:
        """The movers that move first. Moving one with more parents would dilute their effects."""
        if self.pressed:
            return list(self.movers)
        if followers := [name for name, mover in self.movers.items() if mover.follows]:
            return followers
        parents = {name: frozenset(m.node.parent_names) for name, m in self.movers.items()}
        kinds = set(parents.values())
        return [name for name in parents if not any(other < parents[name] for other in kinds)]

    def shares(self) -> Iterable[tuple[Name, Ints]]:
        """The rows, dealt at random to the `preferred` movers."""
        names = self.preferred()
        picks = (self.uniform("mover") * len(names)).astype(np.intp)
        return ((name, np.flatnonzero(picks == i)) for i, name in enumerate(names) if i in picks)


@dataclass(frozen=True, eq=False)
class Rule(Record, ABC):
    columns: tuple[Column, ...]
    text: str
    declared: bool = field(default=False, kw_only=True)

    @property
    def members(self) -> tuple[Name, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def moves_members(self) -> bool:
        """Whether an intervention on one member moves the others."""
        return False

    @property
    def is_universal(self) -> bool:
        """Whether it needs no evidence from the rows, and hints at no further dependence."""
        return False

    @property
    def total(self) -> Name | None:
        """The member that is computed from the others, if one stands out."""
        return None

    @abstractmethod
    def broken(self, values: Values) -> Mask:
        """The rows that plainly break the rule."""

    def imperfect(self, values: Values) -> Mask:
        """The rows to repair, which may include some that only rounding could excuse."""
        return self.broken(values)

    @abstractmethod
    def repair(self, draft: Draft) -> None:
        """Move `imperfect` rows towards the rule. The draft holds these rows and members only."""

    def redraw(self, draft: Draft) -> None:
        """Draw all the rows again, where drawing the members one by one cannot do."""

    def known(self, values: Values) -> Mask:
        """The rows that have all the members."""
        return np.asarray(~np.any([np.isnan(values[name]) for name in self.members], axis=0))

    def is_valid(self, signature: Any) -> Any:
        return 0 < len(self.columns) == len(set(self.members))


def choose(weights: Floats, uniform: Floats) -> Ints:
    """For each row, an option in proportion to its weight. The options come first in the shape."""
    totals = np.cumsum(weights, axis=0)
    return np.asarray((totals[:-1] <= uniform * totals[-1]).sum(axis=0))
