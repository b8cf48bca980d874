"""The numbers behind each picture: the data, the baseline model, and the model in a scenario."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pandas_causalda.base.messages import CausalWarning
from pandas_causalda.base.noise import Noise
from pandas_causalda.base.types import Floats, Ints, Name
from pandas_causalda.data.observations import weighted_rows
from pandas_causalda.data.origins import marked_synthetic
from pandas_causalda.data.resampling import evenly, subsample
from pandas_causalda.data.rows import Rows
from pandas_causalda.graph import reachable
from pandas_causalda.interventions import Policy, Scale, Shift
from pandas_causalda.interventions.plans import with_plans
from pandas_causalda.model import CausalModel
from pandas_causalda.scm import Scenario, by_node, counterfactual, simulate
from pandas_causalda.viz.views.periods import MOST_ROWS, Periods, Span, can_be_limited

ROWS = 5000
"""Enough for smooth histograms, and few enough to follow a slider."""
SEED = 0
"""One seed for every scenario, so that differences are effects and not sampling noise."""


def _sorter(rows: Rows) -> Callable[[Name], Floats]:
    return cache(lambda name: np.sort(rows.shown(name)))


@dataclass(frozen=True, eq=False)
class Run:
    """One scenario's rows."""

    asked: Mapping[Name, Any]
    """The interventions, before a span made plans of them."""
    do: Mapping[Name, Any]
    acting: Mapping[Name, Any]
    """`do`, without a shift of 0 or a factor of 1."""
    given: Mapping[Name, Any]
    span: Span | None
    upstream: Mapping[Name, list[Name]]
    """For each shift or factor in the span, the interventions whose effect it builds on."""
    scenario: Scenario
    rows: Rows
    facts: Rows | None = None
    """Under a plan, `rows` are the frame's own as they would have been, and these as they were."""
    replayed: Mapping[Name, Floats] | None = None
    """The former once more, unweighted and in the frame's order."""

    @cached_property
    def reached(self) -> list[Name]:
        """The nodes that can change."""
        return self.scenario.reached()

    @cached_property
    def ordered(self) -> Callable[[Name], Floats]:
        """A node's shown values, sorted once for all the charts."""
        return _sorter(self.rows)

    @cached_property
    def ordered_facts(self) -> Callable[[Name], Floats] | None:
        return _sorter(self.facts) if self.facts else None

    def is_outside(self, name: Name) -> bool:
        """Whether an intervention puts a good part of its rows where the data have none."""
        if name not in self.acting:
            return False
        values = self.rows.values[name]
        if self.facts:
            values = values[(values != self.facts.values[name]) & ~np.isnan(values)]
        return bool(self.scenario.nodes[name].column.unseen(values).sum() > 0.02 * len(values))


class Part(NamedTuple):
    """The rows of one unit, or a sample of the frame's, which can be replayed."""

    positions: Ints
    frame: pd.DataFrame
    facts: Rows


class Comparison:
    def __init__(self, model: CausalModel, frame: pd.DataFrame) -> None:
        self.model, self.frame = model, frame
        self.graph = model.graph
        self.nodes = model.scm.nodes
        self.periods = Periods.of(model.scm.panel, frame)
        self.part = lru_cache(2)(self._part)
        self.baseline = self.run({}, {})
        self.measured = self.baseline.scenario.graph
        """The graph without its latent nodes."""
        self.weights = self._weights()
        counted = len(frame) if self.weights is None else int(np.count_nonzero(self.weights))
        size, rng = min(counted, MOST_ROWS), np.random.default_rng(SEED)
        if self.weights is None:
            self._sample = subsample(len(frame), size, rng)
        else:
            self._sample = evenly(len(frame), size, self.weights)
        rows = rng.permutation(self._sample)  # so that any first few rows are a fair sample
        self.observed = {name: self._read(name, rows) for name in self.nodes}
        self.ordered = _sorter(Rows(len(rows), self.observed))
        """The `observed` values, sorted."""

    def ordered_before(self, run: Run, name: Name) -> Floats:
        return (run.ordered_facts or self.baseline.ordered)(name)

    def before(self, run: Run) -> Rows:
        """The rows whose difference from the run's is the effect."""
        return run.facts or self.baseline.rows

    def run(
        self,
        do: Mapping[Any, Any] | None,
        given: Mapping[Any, Any] | None,
        span: Span | None = None,
    ) -> Run:
        """Rows as ``sample`` draws them, or under a plan as ``counterfactual`` does; encoded."""
        asked, given = by_node(self.graph, do, "do"), by_node(self.graph, given, "given")
        do, upstream = self.limited(asked, span)
        acting = {name: do[name] for name in do if not self._is_idle(name, asked[name])}
        if not any(isinstance(request, pd.Series) for request in acting.values()):
            scenario = self.model.scm.plan(acting, given)
            rows = Rows.join(list(simulate(scenario, ROWS, Noise.seeded(SEED), missing=True)))
            return Run(asked, do, acting, given, span, upstream, scenario, rows)
        if given:
            raise ValueError(
                "A plan or a span of time replays the frame's own rows, so it cannot be combined "
                "with seeing. Drop one of the two."
            )
        scenario, replayed = self.replay(acting, None)
        positions, _, facts = self.part(None)
        rows = Rows(facts.size, facts.values | replayed)
        if self.periods and self.weights is not None:
            picks = evenly(rows.size, rows.size, self.weights[positions])
        else:
            picks = np.arange(rows.size) if self.periods else positions.searchsorted(self._sample)
        picks = np.random.default_rng(SEED).permutation(picks)
        rows, facts = rows.take(picks), facts.take(picks)
        return Run(asked, do, acting, given, span, upstream, scenario, rows, facts, replayed)

    def limited(
        self, asked: Mapping[Name, Any], span: Span | None
    ) -> tuple[dict[Name, Any], dict[Name, list[Name]]]:
        """The interventions as plans for the span, and `Run.upstream`.

        A plan fixes values, so that of a shift must hold the effects of those upstream of it.
        """
        do, upstream = dict(asked), dict[Name, list[Name]]()
        if not span or not self.periods:
            return do, upstream
        active = [name for name in asked if not self._is_idle(name, asked[name])]
        moves = (name for name in asked if isinstance(asked[name], Shift | Scale))
        causes = {name: self.causes(name, asked) | {name} for name in moves}
        pending = set(causes)
        for name in sorted(asked, key=lambda name: len(causes.get(name, ()))):  # causes first
            if name in causes:
                upstream[name] = [other for other in active if other in causes[name] - pending]
                pending.remove(name)
            if can_be_limited(asked[name]):
                natural = self._frame_under({n: do[n] for n in upstream.get(name, ())})[name]
                do[name] = self.periods.plan(self.nodes[name].column, asked[name], span, natural)
        return do, upstream

    def causes(self, name: Name, do: Mapping[Name, Any]) -> set[Name]:
        """A node's ancestors, by lagged edges and policies too. In a loop it is one of them."""

        def parents(node: Name) -> list[Name]:
            read = request.parents if isinstance(request := do.get(node), Policy) else ()
            present = {*self.graph.parents(node), *map(self.graph.node, read)} - {node}
            return [*present, *self.graph.lagged_parents(node)]

        return set(reachable(parents(name), parents))

    def replay(
        self, do: Mapping[Name, Any], unit: int | None
    ) -> tuple[Scenario, dict[Name, Floats]]:
        """The rows of a `part` as they would have been, in the nodes that ``do`` reaches."""
        positions, part, facts = self.part(unit)
        scenario = self.model.scm.plan(with_plans(do, part.index, positions), counterfactual=True)
        blocks = list(counterfactual(scenario, part, Noise.seeded(SEED)))
        replayed = {}
        for name in scenario.affected():
            values = np.concatenate([rows.shown(name) for rows in blocks])
            kept = np.concatenate(
                [rows.kept.get(name, np.zeros(rows.size, bool)) for rows in blocks]
            )
            replayed[name] = np.where(kept, facts.values[name], values)
        return scenario, replayed

    def _weights(self) -> Floats | None:
        """The rows that `augment` added were not observed, so they weigh nothing."""
        frame, names = self.frame, list(self.nodes)
        if (column := self.model.specification.weights) in frame:
            return weighted_rows(frame, names, column)[1]
        synthetic = marked_synthetic(frame, names)
        if synthetic is None or synthetic.all() or not synthetic.any():
            return None
        return np.where(synthetic, 0.0, 1.0)

    def _part(self, unit: int | None) -> Part:
        positions = self.periods.rows(unit) if self.periods else np.unique(self._sample)
        facts = Rows(len(positions), {name: self._read(name, positions) for name in self.nodes})
        return Part(positions, self.frame.iloc[positions], facts)

    def _read(self, name: Name, positions: Ints) -> Floats:
        return self.nodes[name].column.read(self.frame[name].iloc[positions])

    def _frame_under(self, do: Mapping[Name, Any]) -> pd.DataFrame:
        if not do:
            return self.frame
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", CausalWarning)  # the whole scenario has the same notes
            return self.model.counterfactual(self.frame, do, random_state=SEED)

    def _is_idle(self, name: Name, request: Any) -> bool:
        """Such an intervention would still fill in the column's missing values."""
        if isinstance(request, Shift):
            return not self.nodes[name].column.parse_difference(request.amount)
        return isinstance(request, Scale) and request.factor == 1
