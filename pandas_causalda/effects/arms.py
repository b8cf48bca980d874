"""The two sides of a contrast, as the fitted model has them for the observed rows."""

from functools import cached_property

import numpy as np

from pandas_causalda.base.noise import Noise
from pandas_causalda.base.types import Floats, Mask, Name
from pandas_causalda.data.encoding import standardised
from pandas_causalda.data.parents import Parents
from pandas_causalda.effects.crossing import crossed
from pandas_causalda.effects.query import EffectQuery
from pandas_causalda.interventions.actions import UNCHANGED
from pandas_causalda.scm import (
    Expectation,
    FittedModel,
    Scenario,
    counterfactual,
    expect,
    followers,
    read_rows,
    read_series,
)

_DRAWS, _FEWEST_DRAWS, _VALUES = 32, 8, 1_000_000
_CURVE_THINNING = 4
"""A curve shows only means over all rows, which need fewer draws than a row's own effect."""
_VALUES_OVER_TIME = 30_000
_MOST_LOST = 0.8
_BRIEF = 0.2
"""A shorter half-life, in periods, leaves about 3% of an effect for later rows."""
_LONG_KURTOSIS = 9.0
"""That of an exponential distribution. Up to there, least squares has normal errors early."""


class Arms:
    def __init__(self, query: EffectQuery, model: FittedModel, noise: Noise) -> None:
        self.query, self.model, self.noise = query, model, noise
        self.arms = self.scenarios(model)
        self.untouched = self.plan(model, {}) if query.versus or query.through else self.arms[1]

        steps = [
            arm.steps[key]
            for arm in (*self.arms, self.untouched)
            for key in (*arm.estimand.path, *arm.estimand.standing)
        ]
        self.read = {step.node.name for step in steps} | {query.outcome}
        self.read |= {name for step in steps if step.action for name in step.node.parent_names}
        if model.panel:  # replicates of a node are made from its observed parents
            drawn = (arm.steps[key].node for arm in self.arms for key in arm.estimand.learned)
            self.read.update(*(node.parent_names for node in drawn))
        plain = self.plan(model, query.do) if query.through else self.arms[0]
        reading = plain, query.data.frame, self.read, noise.branch("impute")
        self.series = query.once((model, frozenset(self.read)), lambda: read_series(*reading))
        """The rows as whole series, or None if they count as independent."""
        self.facts = self.series.observed_cells() if self.series else read_rows(*reading)
        self.facts.weights = query.data.weights
        values = self.facts.values[query.outcome]
        self.values = values if query.level is None else (values == query.level).astype(float)
        self.strata = query.strata()
        self.groups = query.groups(self.facts.exists(query.outcome))
        if not len(self.groups.rows):
            raise ValueError(
                f"{query.outcome!r} does not exist in any of the rows to average over. "
                "Widen where, or leave it out."
            )

    @cached_property
    def adjustment_set(self) -> list[Name] | None:
        """The columns to adjust for, or None if no adjustment gives this effect."""
        if self.query.through:
            return None
        arms = (*self.arms, self.untouched)
        found = [arm.estimand.adjustment for arm in arms]
        if None in found or any(arm.estimand.lagged.keys() & arm.estimand.path for arm in arms):
            return None
        # The parents of policies join them, so that the columns decide what each row is given.
        names = set[Name]().union(*filter(None, found), *(arm.estimand.standing for arm in arms))
        places = self.model.panel.names if self.series and self.model.panel else []
        found_in_graph = (name for name in self.model.nodes if name in names)
        return [
            n for n in dict.fromkeys([*found_in_graph, *places]) if n not in self.query.treatments
        ]

    @cached_property
    def carries_over(self) -> bool:
        """Whether an intervention reaches the outcome's later rows."""
        if not self.series:
            return False
        for arm in self.arms:
            path = set(arm.estimand.path)
            for key in arm.estimand.learned:
                dynamics = arm.steps[key].node.dynamics
                lasting = (
                    (p for p, h in dynamics.half_lives.items() if h > _BRIEF) if dynamics else ()
                )
                if path.intersection([*lasting, *arm.estimand.lagged.get(key, ())]):
                    return True
        return False

    @cached_property
    def known(self) -> Mask:
        """The rows whose outcome is learned from.

        Its missingness may depend on a mediator or on its child, which no adjustment set holds.
        Then its imputed values count.
        """
        children = self.query.specification.graph.children(self.query.outcome)
        if len(self.untouched.estimand.learned) > 1 or children:
            return self.facts.exists(self.query.outcome)
        return self.facts.recorded(self.query.outcome)

    @cached_property
    def simulated(self) -> list[Expectation]:
        arms = zip(self.arms, (self.query.do, self.query.versus), strict=True)
        return [self.run(arm) if do or self.query.through else self._natural for arm, do in arms]

    @cached_property
    def _natural(self) -> Expectation:
        key = self.model, *self.query.treatments
        return self.query.once(key, lambda: self.run(self.untouched))

    @cached_property
    def effects(self) -> Floats:
        """For every row, as the model has them."""
        if self._has_varying_noise and not self.query.through:
            first, second = map(self._counterfactual, (self.query.do, self.query.versus))
            return first - second
        return self.simulated[0].means - self.versus_weight * self.simulated[1].means

    @property
    def versus_weight(self) -> float:
        """Over time the observed history is given, so only a difference from it is estimated."""
        return 1.0 if self.series else self.query.versus_weight

    @property
    def _has_varying_noise(self) -> bool:
        """Whether a series of amounts has noise that its causes may stretch.

        The question is about that history, so its own noise counts, as in ``counterfactual``.
        """
        node = self.model.nodes[self.query.outcome]
        support, unconfounded = node.column.support, not self.model.graph.observed().bidirected
        amounts = not (node.column.n_levels or support.few_valued or len(support.masses))
        return bool(
            self.series and node.dynamics and node.dynamics.additive and amounts and unconfounded
        )

    def _counterfactual(self, do: dict[Name, object]) -> Floats:
        if not do:
            return self.values
        scenario = self.model.plan(do, counterfactual=True)
        (rows,) = counterfactual(scenario, self.query.data.frame, self.noise)
        return rows.values[self.query.outcome]

    @cached_property
    def fitted(self) -> Floats:
        """For every row, the outcome that the model expects without an intervention."""
        return self._natural.means

    @cached_property
    def long_tailed(self) -> bool:
        """Whether the outcome is an amount, such as spend, whose noise has a long tail.

        That matters only under confounding, which leaves a few rows with much influence.
        """
        values, graph = self.values[self.known], self.query.specification.graph
        confounded = graph.bidirected or any(map(graph.parents, self.query.treatments))
        if not confounded or values.min() < 0 or np.isin(values, (0, 1)).all():
            return False
        return bool(np.mean(standardised(values - self.fitted[self.known]) ** 4) > _LONG_KURTOSIS)

    def run(self, arm: Scenario) -> Expectation:
        draws = min(max(_VALUES // self.facts.size, _FEWEST_DRAWS), _DRAWS)
        if self.query.curve is not None and arm is not self.untouched:
            draws //= _CURVE_THINNING
        if self.series:  # a history costs more, and its mechanisms' means are often integrated
            draws = min(max(_VALUES_OVER_TIME // self.series.size, 2), _DRAWS)
        return expect(arm, self.series or self.facts, self.noise, draws, self.query.level)

    def columns(self, names: list[Name]) -> Parents:
        return self.facts.parents(self.model.nodes[name].column for name in names)

    def inflation(self) -> float:
        """How much variances grow because imputed values stand in for missing ones.

        It is as if those rows had been lost, which errs on the wide side.
        """
        names = self.read
        if self.adjustment_set is not None:
            names = {*self.query.treatments, self.query.outcome, *self.adjustment_set}
        imputed = np.zeros(self.facts.size, dtype=bool)
        for name in names:
            imputed |= ~self.facts.recorded(name) & self.facts.exists(name)
        lost = imputed[self.known].sum() / max(self.known.sum(), 1)
        return 1 / (1 - min(float(lost), _MOST_LOST))

    def scenarios(self, model: FittedModel) -> list[Scenario]:
        """The arms under this model, which may be a replicate."""
        query = self.query
        arms = [self.plan(model, do) for do in (query.do, query.versus)]
        if through := query.through:
            others = (self.plan(model, do) for do in (through.do, through.versus))
            arms = [crossed(*pair, through.readers) for pair in zip(arms, others, strict=True)]
        return arms

    def plan(self, model: FittedModel, do: dict[Name, object]) -> Scenario:
        """All arms draw the same nodes with the same noise, whichever treatments they set."""
        # One that an equality ties to this arm's treatments must be free to follow them.
        moving = followers(model.ties.rules, model.graph.observed(), do)
        requests = {name: UNCHANGED for name in self.query.treatments if name not in moving} | do
        return model.plan(requests, outcome=self.query.outcome)
