"""The user's statements as matrices over the searched columns."""

from collections.abc import Sequence

import numpy as np

from pandas_causalda.base.types import Floats, Mask, Name
from pandas_causalda.data.panels.history import Lagged
from pandas_causalda.discovery.rules import (
    Beliefs,
    Edge,
    Rules,
    as_lagged,
)

_SUREST = 0.999
_BACKWARDS = 0.4
"""The share of an expert's wrong edges that are right but for their direction."""
_UNMENTIONED = 0.4
"""The factor on the odds of an edge that a believed graph leaves out."""


class Knowledge:
    """Each matrix is indexed ``[parent, child]``. Statements on other columns are dropped.

    Lagged columns come last, and have no parents.
    """

    def __init__(self, names: Sequence[Name | Lagged], rules: Rules, beliefs: Beliefs) -> None:
        self.names = names
        self.children = [name for name in names if not isinstance(name, Lagged)]
        self._index = {name: index for index, name in enumerate(names)}
        self.required = self._matrix(rules.required)
        self.forbidden = self._matrix(rules.forbidden)
        rank = np.full(len(names), np.nan)
        for index, tier in enumerate(rules.tiers):
            rank[self._numbers(tier.names)] = index
        self.precedes = closure((rank[:, None] < rank) | self.required)
        self.allowed = ~(self.forbidden | self.precedes.T | np.eye(len(names), dtype=bool))
        for index, tier in enumerate(rules.tiers):
            barred = (tier.unlinked & (rank == index)) | (tier.next_only & (rank > index + 1))
            self.allowed &= ~np.outer(rank == index, barred)

        self.allowed[:, len(self.children) :] = False
        self.one_way: Mask = ~self.allowed.T
        """Where time or the user's rules exclude the reverse."""
        self.allowed &= ~self._matrix(rules.excluded)
        self.duplicates = np.zeros_like(self.allowed)

        self.confidence = np.full(self.allowed.shape, np.nan)
        for (a, b), confidence in beliefs.confidences.items():
            if a in self._index and b in self._index:
                self.confidence[self._index[a], self._index[b]] = confidence
        self.believed: Mask = self.confidence >= 0.5
        self.stated: Mask = self.required | self.believed
        self.confounded = self._matrix(beliefs.confounded)
        self.confounded |= self.confounded.T
        covered = np.array([name in beliefs.covered for name in names])  # never a lagged column
        named = ~np.isnan(self.confidence) | self.required | self.confounded
        self.denied: Mask = (np.outer(covered, covered) & ~named & ~named.T) | (
            (self.confidence < 0.5) & ~self.believed.T
        )

    @property
    def plain_log_odds(self) -> float:
        """For an edge that nobody speaks of: a column is expected to have a few neighbours."""
        return -float(np.log(max(len(self.children) / 3, 3)))

    def log_odds(self) -> Floats:
        """The prior for each edge, against no edge between the two."""
        plain = np.exp(self.plain_log_odds)
        forward = self.confidence.clip(1 - _SUREST, _SUREST)
        # Where only the reverse is stated, this direction takes a share of the doubt.
        share = np.maximum(_BACKWARDS * forward.T, plain / (1 + plain))
        probabilities = np.where(np.isnan(forward), (1 - forward.T) * share, forward)
        odds = probabilities / np.maximum(1 - probabilities - probabilities.T, (1 - _SUREST) / 2)
        odds = np.where(np.isnan(odds), plain * _UNMENTIONED**self.denied, odds)
        return np.asarray(np.log(odds))

    def attach_duplicate(self, original: int, duplicate: int) -> None:
        """Let a duplicate hang from its original, with no other edges but those stated."""
        stated = self.stated
        self.duplicates[original, duplicate] = True
        for index, name in enumerate(self.names):
            if as_lagged(name).name == self.names[duplicate]:
                self.allowed[index] &= stated[index]
        self.allowed[:, duplicate] &= stated[:, duplicate] | (np.arange(len(stated)) == original)

    def _numbers(self, names: Sequence[Name | Lagged]) -> list[int]:
        return [self._index[name] for name in names if name in self._index]

    def _matrix(self, edges: Sequence[Edge]) -> Mask:
        matrix = np.zeros((len(self.names),) * 2, dtype=bool)
        for ends in map(self._numbers, edges):
            if len(ends) == 2:
                matrix[ends[0], ends[1]] = True
        return matrix


def closure(edges: Mask) -> Mask:
    """Whether a path leads from the one to the other."""
    paths = edges.copy()
    for middle in np.flatnonzero(edges.any(axis=0) & edges.any(axis=1)):
        paths[paths[:, middle]] |= paths[middle]
    return paths
