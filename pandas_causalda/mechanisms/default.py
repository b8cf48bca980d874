"""The default mechanism: the candidate with the best held-out likelihood."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace

import numpy as np

from pandas_causalda.base.types import Floats
from pandas_causalda.data.columns import Column
from pandas_causalda.data.encoding import mid_ranks
from pandas_causalda.data.parents import Parents
from pandas_causalda.gam import Shape, Signs
from pandas_causalda.gam.cycles import find_cycles
from pandas_causalda.gam.inputs import Input, with_derived
from pandas_causalda.gam.misfit import find_misfit
from pandas_causalda.gam.rules import find_rules
from pandas_causalda.gam.screening import residuals, screened
from pandas_causalda.mechanisms.base import FittedMechanism
from pandas_causalda.mechanisms.categorical.choice import try_classes
from pandas_causalda.mechanisms.categorical.ordinal import try_ordinal
from pandas_causalda.mechanisms.categorical.table import try_table
from pandas_causalda.mechanisms.derived import Derived
from pandas_causalda.mechanisms.deterministic import without_noise
from pandas_causalda.mechanisms.local import with_local_shapes
from pandas_causalda.mechanisms.numeric.counts import try_counts
from pandas_causalda.mechanisms.numeric.donors import with_donors
from pandas_causalda.mechanisms.numeric.ends import with_ends
from pandas_causalda.mechanisms.numeric.heaps import with_heaps
from pandas_causalda.mechanisms.numeric.hurdle import try_hurdle
from pandas_causalda.mechanisms.numeric.quantiles import fit_marginal
from pandas_causalda.mechanisms.numeric.regression import try_regression
from pandas_causalda.mechanisms.problem import Candidate, Problem
from pandas_causalda.mechanisms.trial import TIE, SelfScoring, Trial

CANDIDATES: tuple[Candidate, ...] = (
    try_counts,
    try_regression,
    try_hurdle,
    try_ordinal,
    try_classes,
    try_table,
)
"""Earlier ones win ties, since they carry a trend further beyond the data."""

_RULED_PARENTS = 4  # a rule on fewer than three, besides a treatment, shows a step in one

Layer = Callable[[Trial[FittedMechanism], Problem], Trial[FittedMechanism]]
LAYERS: tuple[Layer, ...] = (with_ends, with_heaps, with_donors)
"""Each may wrap the winner, to make its values look more like the data's."""


@dataclass(frozen=True)
class Default(SelfScoring):
    """The candidates that suit the column, with terms up to a given shape."""

    shape: Shape
    signs: Signs = field(default_factory=dict)
    smooth: frozenset[int] = frozenset()
    obeys_constraints = True

    def directed(self, signs: Signs) -> "Default":
        return replace(self, signs=signs)

    def smooth_in(self, positions: Collection[int]) -> "Default":
        return replace(self, smooth=frozenset(positions))

    def trial(self, parents: Parents, values: Floats, column: Column) -> Trial[FittedMechanism]:
        if not parents.columns or values.min() == values.max():
            return fit_marginal(values, column, parents.weights)
        whole = Problem(parents, values, column, self.shape, self.signs)
        problem, inputs = _with_inputs(whole, self.smooth)
        best = _best(problem)
        steps = any(item.column.n_levels == 2 for item in inputs)
        if exact := without_noise(best, whole, _best, steps=steps):
            return exact
        thinned = len(problem.values) < len(values)
        whole = replace(whole, parents=with_derived(parents, inputs)) if thinned else problem
        best = with_local_shapes(_layered(problem, best), best, problem, whole, _layered)
        readings = tuple(item.describe(problem.parents.columns[item.parent]) for item in inputs)
        return replace(best, fitted=Derived(best.fitted, inputs, readings)) if inputs else best


def _with_inputs(whole: Problem, smooth: frozenset[int]) -> tuple[Problem, tuple[Input, ...]]:
    """The problem on as many rows as it can afford, with the derived inputs that it needs.

    No steps or codes are sought in the ``smooth`` parents, nor in their cycles.
    """
    if whole.shape == "linear" or all(column.n_levels for column in whole.parents.columns):
        return whole.affordable(), ()
    targets = [whole.values]
    if whole.is_unordered and whole.n_outcomes > 2:  # the order of the codes means nothing
        levels, counts = np.unique(whole.values, return_counts=True)
        targets = [(whole.values == level) * 1.0 for level in levels[np.argsort(-counts)[:3]]]
    cycles = {
        (c.parent, c.describe(whole.parents.columns[c.parent])): c
        for target in targets
        for c in find_cycles(whole.parents, target, whole.signs)
    }
    inputs = tuple(cycles.values())
    whole = replace(whole, parents=with_derived(whole.parents, inputs))
    problem = whole.affordable()
    smooth |= {i for i in range(len(whole.parents.columns)) if whole.parents.source(i) in smooth}
    if not whole.has_many_classes and len(smooth) < len(whole.parents.columns):
        design = whole.design if problem is whole else None
        more = find_misfit(whole.parents, targets[0], {*whole.signs, *smooth}, design)
        if _may_follow_rule(problem, more):
            more = _as_rules(whole, targets[0], more, {*whole.signs, *smooth})
        if more:
            problem = replace(whole, parents=with_derived(whole.parents, more)).affordable()
            inputs += more
    return problem, inputs


def _may_follow_rule(problem: Problem, found: tuple[Input, ...]) -> bool:
    """A step may be the edge of a rule on several parents, and so may a web of interactions."""
    numbers = sum(not column.n_levels for column in problem.parents.columns)
    if numbers > 1 and any(item.column.n_levels == 2 for item in found):
        return True
    if numbers < _RULED_PARENTS or problem.is_unordered:
        return False
    design = problem.design
    left = residuals(design, screened(design, problem.values), problem.values)
    return len({term.parents for term in design.promising_pairs(left, set(), strict=True)}) > 1


def _as_rules(
    whole: Problem, target: Floats, found: tuple[Input, ...], smooth: set[int]
) -> tuple[Input, ...]:
    """The rules that the target follows and what they leave, or else the inputs ``found``."""
    parents = whole.parents
    # A parent that follows a rule would replace it in the trees, so the strongest sits out once.
    strengths = [abs(mid_ranks(values) @ (target - target.mean())) for values in parents.values]
    rules = find_rules(parents, target, {*smooth, int(np.argmax(strengths))})
    rules += find_rules(with_derived(parents, rules), target, smooth)
    return rules + find_misfit(with_derived(parents, rules), target, smooth) if rules else found


def _layered(
    problem: Problem, best: Trial[FittedMechanism] | None = None
) -> Trial[FittedMechanism]:
    best = best or _best(problem)
    for layer in LAYERS:
        best = layer(best, problem)
    return best


def _best(problem: Problem) -> Trial[FittedMechanism]:
    trials: list[Trial[FittedMechanism]] = []
    for candidate in CANDIDATES:
        if trial := candidate(problem):
            if trial.fitted.exact:
                return trial
            trials.append(trial)
    if len(trials) == 1:
        return trials[0]
    scores = [own.score - own.optimism - TIE * place**2 / 2 for place, own in enumerate(trials)]
    return trials[int(np.argmax(scores))]
