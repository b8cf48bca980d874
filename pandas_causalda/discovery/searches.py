"""One search for independent rows; and for a panel, one within its groups and one between them."""

from dataclasses import dataclass, field, replace

import numpy as np

from pandas_causalda.base.progress import progress
from pandas_causalda.base.types import Floats, Ints, Mask, Name
from pandas_causalda.data.panels.baseline import Baseline, Projection, design_effect
from pandas_causalda.data.panels.history import History, Lagged
from pandas_causalda.data.parents import Parents
from pandas_causalda.discovery.averaging import edge_probabilities, likeliest_graph, steps
from pandas_causalda.discovery.duplicates import tie_duplicates
from pandas_causalda.discovery.edge_table import Row, edge_rows
from pandas_causalda.discovery.imputation import imputed_variables
from pandas_causalda.discovery.knowledge import Knowledge
from pandas_causalda.discovery.panels import (
    baseline_of,
    group_means,
    lagged_variables,
    without_baseline,
)
from pandas_causalda.discovery.persistence import noise_edges
from pandas_causalda.discovery.rules import (
    Beliefs,
    Edge,
    Rules,
)
from pandas_causalda.discovery.scores import Scores
from pandas_causalda.discovery.screening import MIN_ROWS
from pandas_causalda.discovery.terms import line_cost

_LAG_ODDS = -1.0
"""Added to the log odds of an unstated lagged edge, since a pair has several lags to try."""
_MOST_CANDIDATES = 750
"""Columns times lags. Their inner products take memory by the square."""


@dataclass
class Searches:
    """Gathers what the searches of one table find."""

    rules: Rules
    beliefs: Beliefs
    rng: np.random.Generator
    rows: list[Row] = field(default_factory=list)
    links: dict[Edge, float] = field(default_factory=dict)
    """The probability of an edge, either way, between each pair that was searched."""
    notes: list[str] = field(default_factory=list)

    def independent(self, table: Parents, clusters: list[Ints]) -> None:
        """An edge needs more evidence if it rests on imputed values or on a few ``clusters``."""
        known = self._knowledge(table, [])
        variables, inflation = imputed_variables(table, self.rng)
        for groups in clusters:
            leading = np.column_stack([variable.bounded[0] for variable in variables])
            inflation += design_effect(groups, leading, leading) - 1
        penalties = (line_cost(table.n_rows) - known.plain_log_odds) * (inflation - 1)
        self._search(Scores(variables, known.log_odds() - penalties), known, penalties)

    def panel(self, table: Parents, history: History, kept: Mask) -> None:
        """A trait, or a value that all units share, has only as much evidence as it has groups."""
        table = history.per_size(table)
        baseline = Baseline.of(table, history)
        levels = {column.name: history.shared_by(values) for column, values in table}

        def columns(*wanted: str | None) -> Parents:
            chosen = (pair for pair in table if levels[pair[0].name] in wanted)
            return Parents((), (), table.n_rows).joined(*chosen)

        if (varying := columns(None)).columns:
            self._within(varying, history, history.rows & kept, baseline)
        for level, groups in (("unit", history.units), ("period", history.periods)):
            if shared := [name for name in levels if levels[name] == level]:
                self._between(level, shared, *group_means(columns(None, level), groups), history)

    def forget_lags(self) -> None:
        """For rows without a time, whose graph can have no lagged edges."""
        late = {(r.parent, r.child) for r in self.rows if r.in_graph and r.parent != r.child}
        self.rows = [row for row in self.rows if not row.lag]
        self.links = {edge: p for edge, p in self.links.items() if not isinstance(edge[0], Lagged)}
        late -= {(row.parent, row.child) for row in self.rows if row.in_graph}
        self.notes += (
            f"{parent!r} seems to act on {child!r} in later rows, which needs a lagged edge."
            for parent, child in sorted(late, key=repr)
        )

    def _between(
        self, level: str, shared: list[Name], means: Parents, groups: Ints, history: History
    ) -> None:
        if len(groups) < MIN_ROWS or not means.columns:
            self.notes += (
                f"{name!r} has one value per {level}, and {len(groups)} are too few to link it."
                for name in shared
            )
            return
        # Within a period, what differs between units is taken not to cause what they share.
        varying = [column.name for column in means.columns if column.name not in shared]
        upper = Searches(self.rules, self.beliefs, self.rng)
        upper.rules = replace(self.rules, excluded=[(a, b) for a in varying for b in shared])
        if level == "unit":
            upper.independent(means, [])
        else:
            series = History(np.zeros_like(groups), groups, history.seasons, history.depth)
            upper.panel(means, series, np.ones(len(groups), dtype=bool))
        self.rows += (row for row in upper.rows if row.parent in shared or row.child in shared)
        self.links = upper.links | self.links

    def _within(self, table: Parents, history: History, rows: Mask, baseline: Baseline) -> None:
        names = [column.name for column in table.columns]
        depth = min(history.depth, max(_MOST_CANDIDATES // len(names) - 1, 1))
        usual = [Lagged(name, lag) for lag in range(1, depth + 1) for name in names]
        stated = (a for a, _ in (*self.rules.required, *self.beliefs.confidences))
        further = {a for a in stated if isinstance(a, Lagged) and a.name in names and a.lag > depth}
        lags = [*usual, *sorted(further, key=repr)]
        known = self._knowledge(table, lags)
        beyond = slice(len(names) + len(usual), None)
        known.allowed[beyond] &= known.required[beyond] | ~np.isnan(known.confidence[beyond])

        whole, inflation = imputed_variables(table, self.rng, over_time=bool(lags))
        variables = [variable.on(rows) for variable in whole]
        places = [(names.index(name), lag) for name, lag in lags]
        variables += lagged_variables(whole, places, history, rows)
        size, baselines = int(rows.sum()), None
        if baseline.blocks:
            projection = Projection(baseline.terms(rows), size)
            baselines = [baseline_of(variable, projection) for variable in variables[: len(names)]]
            variables = [without_baseline(variable, projection) for variable in variables]
        share = max(1 - baseline.rank / size, 0.1)
        log_odds = known.log_odds()
        # A lagged edge must pay for a correlation that is beyond its bias, not merely beyond zero.
        hurdle = line_cost(size) - known.plain_log_odds - _LAG_ODDS
        biased = (hurdle**0.5 + baseline.lag_bias(history) * (size * share / 2) ** 0.5) ** 2
        log_odds[len(names) :] += hurdle - biased
        log_odds[len(names) :] += _LAG_ODDS * np.isnan(known.confidence[len(names) :])
        for index, (column, lag) in enumerate(places, len(names)):
            if lag == 1:  # most series follow their last value
                log_odds[index, column] = max(log_odds[index, column], hurdle - biased)
        sources = [*range(len(names)), *(column for column, _ in places)]
        penalties = (hurdle + _LAG_ODDS) * (inflation[np.ix_(sources, sources)] - 1)
        scores = Scores(variables, log_odds - penalties, len(names), baselines, share)
        self._search(scores, known, penalties)

    def _knowledge(self, table: Parents, lags: list[Lagged]) -> Knowledge:
        names = [column.name for column in table.columns]
        known = Knowledge([*names, *lags], self.rules, self.beliefs)
        self.notes += tie_duplicates(table, known)
        return known

    def _search(self, scores: Scores, known: Knowledge, penalties: Floats) -> None:
        count = scores.n_children
        with progress("Searching", steps(scores), "step") as advance:
            probabilities: Floats = edge_probabilities(scores, known, self.rng, advance)
            edges = likeliest_graph(probabilities, known)
            # The search needs an edge to carry what a believed hidden cause explains.
            edges &= ~known.confounded | known.stated
            noise = noise_edges(scores, known, edges) if scores.lagged else np.zeros_like(edges)
            self.rows += edge_rows(scores, known, probabilities, edges, noise, penalties, self.rng)
        either = ((probabilities + probabilities.T) * ~noise)[:, :count].tolist()
        for parent, row in zip(known.names, either, strict=True):
            self.links |= {(parent, b): p for b, p in zip(known.children, row, strict=True)}
        self.notes += (
            f"The noise of {known.children[child]!r} persists, which needs no edge; and its plain "
            "edges may carry over."
            for child in np.flatnonzero(noise.any(axis=0)).tolist()
        )
