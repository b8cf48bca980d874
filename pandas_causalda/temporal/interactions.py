"""Effects whose size follows the baseline, as in Tukey's one degree of freedom for non-additivity.

Each part of the outcome is centred and divided by its unit's mean. The coefficient of a product of
such parts is then 0 where they add, and 1 where they multiply.
"""

from dataclasses import dataclass, replace

import numpy as np

from pandas_causalda.base.records import Record, Signature, finite, within
from pandas_causalda.base.types import Floats, Ints

ROLES = CONSTANT, CHANNEL, OTHER = range(3)
"""Channels add to each other. A parent that is constant within units enters no product."""
PRODUCTS = 3


def products(parts: Floats, calendar: Floats, roles: Ints, centres: Floats) -> Floats:
    """Channels times the calendar, channels times other parents, and all other pairs.

    ``parts`` is (parent, ...), and ``centres`` (2, parent) is where each channel's two factors
    leave its curve as it is.
    """
    channels, others = parts[roles == CHANNEL], parts[roles == OTHER]
    spend, rest = channels.sum(axis=0), others.sum(axis=0)
    offsets = np.tensordot(centres[:, roles == CHANNEL], channels, 1)
    pairs = rest * calendar + (rest**2 - (others**2).sum(axis=0)) / 2
    return np.array([spend * calendar - offsets[0], spend * rest - offsets[1], pairs])


@dataclass(frozen=True, eq=False)
class Interactions(Record, stored_as="interactions"):
    """What the `products` add to the outcome."""

    roles: Ints
    centres: Floats
    means: Floats
    """(unit, parent): of each parent's term."""
    base: Floats
    """Each unit's mean outcome, as far as units differ in size."""
    coefficients: Floats
    draws: Floats
    """(draw, product): joint with the draws of the curves."""

    def is_valid(self, signature: Signature) -> bool:
        parents, units = self.roles.size, self.base.size
        return bool(
            within(self.roles, len(ROLES))
            and finite(self.centres, 2, parents)
            and finite(self.means, units, parents)
            and finite(self.base, units)
            and (self.base > 0).all()
            and finite(self.coefficients, PRODUCTS)
            and finite(self.draws, self.draws.size // PRODUCTS, PRODUCTS)
        )

    def columns(self, terms: list[Floats], calendar: Floats, units: Ints) -> Floats:
        """The products (product, ..., series, period), for series of these units."""
        base = self.base[units, None]
        pairs = zip(terms, self.means[units].T, strict=True)
        parts = np.array(np.broadcast_arrays(*((t - mean[:, None]) / base for t, mean in pairs)))
        return np.asarray(products(parts, calendar / base, self.roles, self.centres) * base)

    def __call__(self, terms: list[Floats], calendar: Floats, units: Ints) -> Floats:
        return np.tensordot(self.coefficients, self.columns(terms, calendar, units), 1)

    def keeping_directions(
        self, terms: list[Floats], calendar: Floats, directed: list[int]
    ) -> "Interactions":
        """Weakened until no observed row turns the effect of these parents around."""
        units, worst = np.arange(len(self.base)), 1.0
        for j in directed:  # The products are linear in each term, so one step gives their slope.
            raised = [term + self.base[:, None] * (i == j) for i, term in enumerate(terms)]
            fall = self(terms, calendar, units) - self(raised, calendar, units)
            worst = max(worst, float((fall / self.base[:, None]).max()))
        return replace(self, coefficients=self.coefficients / worst)

    def for_parents(self, parents: Ints) -> "Interactions":
        """For these of the parents, in which -1 stands for a constant one."""
        return replace(
            self,
            roles=np.where(parents < 0, CONSTANT, self.roles[parents]),
            centres=self.centres[:, parents],
            means=self.means[:, parents],
        )
