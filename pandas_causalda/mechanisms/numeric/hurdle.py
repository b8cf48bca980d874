"""Numbers with point masses, such as zero spend: first whether, then how much."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from pandas_causalda.base.records import Signature, sorted_values
from pandas_causalda.base.types import Floats
from pandas_causalda.data.columns import Column, Support
from pandas_causalda.data.parents import Parents
from pandas_causalda.mechanisms.base import FittedMechanism
from pandas_causalda.mechanisms.categorical.choice import fit_classes
from pandas_causalda.mechanisms.categorical.classes import Classes
from pandas_causalda.mechanisms.numeric.ends import with_ends
from pandas_causalda.mechanisms.numeric.heaps import heaped
from pandas_causalda.mechanisms.numeric.regression import fit_regression
from pandas_causalda.mechanisms.problem import Problem
from pandas_causalda.mechanisms.trial import Trial


@dataclass(frozen=True, eq=False)
class Hurdle(FittedMechanism, stored_as="hurdle"):
    masses: Floats
    gate: Classes
    """Outcome 0 is the body, and outcome k the k-th mass."""
    body: FittedMechanism
    body_range: tuple[float, float]

    @cached_property
    def description(self) -> str:
        count = len(self.masses)
        often = "one fixed value" if count == 1 else f"one of {count} fixed values"
        return f"often {often}, else {self.body.description}"

    def evaluate(self, parents: Parents, noise: Floats) -> Floats:
        in_body, *at_masses = self.gate.probabilities(parents)
        values, left, passed = np.full(len(noise), np.nan), noise.copy(), np.zeros(len(noise))
        for mass, probability in zip(self.masses, at_masses, strict=True):
            start = passed + in_body * self._body_share(parents, np.full(len(noise), mass))
            values[np.flatnonzero((noise >= start) & (noise < start + probability))] = mass
            left -= (noise - start).clip(0, probability)
            passed += probability
        if len(rows := np.flatnonzero(np.isnan(values))):
            body_noise = (left[rows] / np.maximum(in_body[rows], 1e-300)).clip(0, 1 - 1e-12)
            values[rows] = self.body.evaluate(parents.take(rows), body_noise).clip(*self.body_range)
        return values

    def recover(self, parents: Parents, values: Floats) -> Floats:
        probabilities = self.gate.probabilities(parents)
        at_masses = (probabilities[1:] * (self.masses[:, None] <= values)).sum(axis=0)
        return np.asarray(at_masses + probabilities[0] * self._body_share(parents, values)).clip(
            0, 1
        )

    def mean(self, parents: Parents, column: Column) -> Floats:
        shares = self.gate.probabilities(parents)
        floor, ceiling = self.body_range
        body = replace(column, support=replace(column.support, floor=floor, ceiling=ceiling))
        return np.asarray(shares[0] * self.body.mean(parents, body) + self.masses @ shares[1:])

    def _body_share(self, parents: Parents, values: Floats) -> Floats:
        low, high = self.body_range
        shares = (values >= high).astype(float)
        inside = (values >= low) & (values < high)
        return (
            np.where(inside, self.body.recover(parents, values), shares) if inside.any() else shares
        )

    def is_valid(self, signature: Signature) -> Any:
        return sorted_values(self.masses) and len(self.gate.outcomes) == len(self.masses) + 1


def try_hurdle(problem: Problem) -> Trial[Hurdle] | None:
    """For numbers with point masses: a classifier for those, and a regression for the rest."""
    masses, in_body, values = problem.masses, problem.in_body, problem.values
    if not len(masses) or not in_body.any():
        return None
    side = -1 if masses[0] == values.min() else 1
    signs = {index: sign * side for index, sign in problem.signs.items()}
    states = np.where(in_body, 0, np.searchsorted(masses, values) + 1.0)
    gate = fit_classes(replace(problem, values=states, signs=signs))
    rest = problem.take(in_body)
    support = rest.column.support
    limits = body_range(masses, rest.values, support)
    if support.limits[0] < 0 <= limits[0]:  # negative codes do not rule out the log scale
        support = replace(support, limits=(0.0, support.limits[1]))
    body = fit_regression(rest.design, rest.values, replace(rest.column, support=support))
    probabilities = gate.probabilities.copy()
    probabilities[in_body] *= body.probabilities
    means = body.fitted.expected(problem.parents).clip(*limits)
    means[in_body] = body.means
    shares = gate.fitted.probabilities(problem.parents)
    support = replace(support, floor=limits[0], ceiling=limits[1])
    rest = replace(rest, column=replace(rest.column, support=replace(support, masses=np.empty(0))))
    layered = heaped(with_ends(body, rest), rest.parents, support)
    fitted = Hurdle(masses, gate.fitted, layered.fitted, limits)
    ranks = np.full(len(values), np.nan)
    ranks[in_body] = body.ranks
    means = shares[0] * means + masses @ shares[1:]
    return Trial(fitted, probabilities, means, values, ranks=ranks, optimism=body.optimism)


def body_range(masses: Floats, body: Floats, support: Support) -> tuple[float, float]:
    """A mass at either end of the column keeps the body to one side of it."""

    def beside(mass: float, nearest: float) -> float:
        step = support.grid.width if support.grid else abs(nearest - mass) / 2
        return mass + (step if nearest > mass else -step)

    below, above = masses[masses < body.min()], masses[masses > body.max()]
    low = beside(below[-1], body.min()) if len(below) else support.floor
    high = beside(above[0], body.max()) if len(above) else support.ceiling
    return max(low, support.body[0]), min(high, support.body[1])
