"""Independence tests over time and units.

What is new in a node, beyond its causes, its own past and its baseline, is independent of all
earlier values and of its non-descendants. Plain edges may carry over, so their past is given too.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from math import inf, log
from typing import NamedTuple

import numpy as np

from pandas_causalda.base.progress import pulse
from pandas_causalda.base.types import Floats, Mask, Name
from pandas_causalda.checking.adjustment import Adjustment, Context
from pandas_causalda.checking.implications import Given, Implications
from pandas_causalda.checking.independence import FEWEST_ROWS, CovarianceTest, Finding
from pandas_causalda.checking.tester import Test, Tester, without_each_edge
from pandas_causalda.checking.variables import Variable, as_variables, complete_rows
from pandas_causalda.data.encoding import standardised
from pandas_causalda.data.panels.baseline import Baseline
from pandas_causalda.data.panels.history import History, Lagged
from pandas_causalda.data.panels.panel import Panel
from pandas_causalda.data.parents import Parents
from pandas_causalda.graph import Edit, Graph
from pandas_causalda.graph.factorisation import downstream

_RATES = (0.5, 0.8)
"""With the first lags, adstocks at these rates span any usual carry-over."""
_ROWS_PER_DEGREE = 60
"""For each column whose past is given. Fewer rows afford only lines in it."""
_MOST_DEGREE = 4
_MOST_CONTRASTS = 12
_PERSISTENT = 2.5  # in standard errors
_MISFIT = 0.01
"""A partial correlation that the finite memory of these regressions can leave."""
_INDIRECT = 0.25
"""The share of Nickell's bias that reaches a non-descendant, through the node's own lags."""


class Conditions(NamedTuple):
    """What a test of one node is given."""

    now: Given
    lagged: frozenset[Lagged]
    pasts: Given
    """The columns whose earlier values are all given."""
    later: Given = frozenset()
    """Those that the node reaches, now or later, whose past the fitted baseline is tied to."""


class SeriesTester(Tester):
    """Any node may follow the ``panel``'s time and unit columns without an edge.

    Without a panel a graph can have no lagged edges, so none is asked for.
    """

    def __init__(
        self,
        table: Parents,
        history: History,
        kept: Mask,
        panel: Panel | None,
        impute: Callable[[], Tester] | None,
    ) -> None:
        table = history.per_size(table)
        super().__init__(as_variables(table, over_time=bool(history.depth)), inf, impute)
        self._history, self._rows = history, history.rows & kept
        indexing, self._tested_lags = (panel.names, history.depth) if panel else ([], 0)
        self._values = {
            column.name: values
            for column, values in table
            if column.name not in indexing and not self.variables[column.name].is_constant
        }
        tested = [(column, values) for column, values in table if column.name in self._values]
        moving = Parents((), (), table.n_rows).joined(*tested)
        self._baseline = Baseline.of(moving, history) if tested else Baseline(())
        self._shared = {name: history.shared_by(values) for name, values in self._values.items()}
        self._events = {name for name, each in self._values.items() if history.ends_series(each)}
        self._known: dict[tuple[Name, Conditions, bool], dict[Lagged, Finding]] = {}
        self._at, self._past = cache(self._shifted), cache(self._past_terms)
        self._older_lags = cache(self._find_older_lags)

    def enough_for(self, finding: Finding) -> Tester:
        return self

    def count(self, graph: Graph) -> int:
        plans = self._plans(graph.observed(), lambda node, other: True, lambda steps: None)
        return sum(len(others) for _, _, others in plans)

    def implied(
        self,
        graph: Graph,
        wanted: Callable[[Name, Name], bool] = lambda node, other: True,
        advance: Callable[[int], None] = pulse,
    ) -> list[Test]:
        plans = self._plans(graph.observed(), wanted, advance)
        return [test for plan in plans for test in self.lagged_tests(*plan)]

    def edge_tests(self, graph: Graph) -> Iterator[tuple[Edit, Test]]:
        """A plain edge is supported at any lag, since its effect may come late."""
        observed = graph.observed()
        implications = Implications(observed)
        cases = [(*case, range(self._history.depth + 1)) for case in without_each_edge(graph)]
        cases += [
            (Edit("remove", a, b, lag), b, implications.causes(b), a, range(lag, lag + 1))
            for a, b, lag in graph.lagged
            if a in observed and b in observed
        ]
        for edit, node, now, other, lags in cases:
            if node in self._values and other in self._values:
                stated = _lagged_parents(observed, [node]) - {Lagged(other, edit.lag)}
                others = [Lagged(other, lag) for lag in lags if Lagged(other, lag) not in stated]
                # A trait has acted on the node's past too, which would hide it.
                pasts = frozenset() if self._shared[other] == "unit" else (now | {node}) - {other}
                given = Conditions(now, stated, pasts)
                tests = self.lagged_tests(node, given, others, robust=False)
                best = max(tests, key=lambda test: test.finding.neg_log_p)
                corrected = max(best.finding.neg_log_p - log(len(tests)), 0)
                finding = best.finding._replace(neg_log_p=corrected)
                yield edit, best._replace(finding=finding, lag=edit.lag)

    def lagged_tests(
        self, node: Name, given: Conditions, others: Sequence[Lagged], robust: bool = True
    ) -> list[Test]:
        known = self._known.setdefault((node, given, robust), {})
        new = [other for other in others if other not in known]
        for level in dict.fromkeys(self._shared[other.name] for other in new):
            batch = [other for other in new if self._shared[other.name] == level]
            known |= zip(batch, self._run(node, given, batch, level, robust), strict=True)
        for other in new if robust and self._impute else ():
            if self._is_doubtful(known[other], (node, other.name), given.now):
                second = self._imputed
                assert isinstance(second, SeriesTester)
                (again,) = second.lagged_tests(node, given, [other])
                known[other] = (
                    again.finding if self._is_explained_away(again.finding) else known[other]
                )
        shown = (*self._in_order(given.now), *sorted(given.lagged, key=repr))
        return [Test(node, other.name, shown, known[other], other.lag) for other in others]

    def _plans(
        self, graph: Graph, wanted: Callable[[Name, Name], bool], advance: Callable[[int], None]
    ) -> Iterator[tuple[Name, Conditions, list[Lagged]]]:
        implications = Implications(graph)
        for node in graph.nodes:
            advance(1)
            names = [other for other in self._values if wanted(node, other)]
            if node not in self._values or not names:
                continue
            district = implications.district(node)
            stated = _lagged_parents(graph, district)
            pasts = frozenset(district.union(*map(graph.parents, district)))
            groups = {
                now: [Lagged(other, 0) for other in separated]
                for now, separated in implications.of(node, names).items()
            }
            causes = implications.causes(node)
            stated |= self._older_lags(node, Conditions(causes, stated, pasts), len(district) > 1)
            groups.setdefault(causes, []).extend(
                Lagged(other, lag)
                for other in names
                for lag in range(1, self._tested_lags + 1)
                if other not in pasts
                and Lagged(other, lag) not in stated
                and "unit" not in (self._shared[node], self._shared[other])
            )
            later = {node} | downstream(graph, [node])
            for now, others in groups.items():
                yield node, Conditions(now, stated, pasts, frozenset(later)), others

    def _find_older_lags(
        self, node: Name, given: Conditions, confounded: bool
    ) -> frozenset[Lagged]:
        """The lagged parents further back, as far as the node's noise persists.

        Last period's noise is last period's value less what its parents did then.
        """
        depth = self._history.depth

        def shifted(order: int) -> frozenset[Lagged]:
            steps = range(1, order + 1)
            return frozenset(Lagged(n, lag + step) for n, lag in given.lagged for step in steps)

        lags = [Lagged(node, lag) for lag in range(1, depth + 1)]
        lags = [each for each in lags if each not in given.lagged]
        rows = self._complete(node, given)
        if confounded or not (given.lagged and lags) or rows.sum() <= FEWEST_ROWS:
            return shifted(depth)
        others = [each for each in shifted(depth) if each.name != node]
        terms = [self._at(each).features[:, :1] for each in sorted(others, key=repr)]
        controls = np.hstack([self._controls(given.pasts - {node}), *terms])
        context = Context((), self._baseline, controls)
        adjustment = Adjustment(self._given(given), rows, context, fine=False)
        values = [self._at(each).features[rows, :1] for each in (*lags, Lagged(node, 0))]
        root = np.linalg.qr(adjustment.residuals(np.hstack(values)).values)[1]
        z = np.abs(root[:-1, -1]) * max(adjustment.dof, 1) ** 0.5 / (abs(root[-1, -1]) + 1e-9)
        return shifted(int(np.flatnonzero(z > _PERSISTENT).max(initial=-1)) + 1)

    def _run(
        self,
        node: Name,
        given: Conditions,
        others: Sequence[Lagged],
        level: str | None,
        robust: bool,
    ) -> list[Finding]:
        """A trait, or a value that all units share, is compared between its clusters."""
        history, levels = self._history, {self._shared[node], level}
        rows = self._complete(node, given)
        if rows.sum() <= FEWEST_ROWS:
            return [Finding()] * len(others)
        baseline = self._baseline.without(*levels, "unit" if node in self._events else None)
        groups = {"unit": history.units, "period": history.periods}
        clusters = [codes for name, codes in groups.items() if name in levels]
        context = Context(clusters, baseline, self._controls(given.pasts))
        test = CovarianceTest(
            self.variables[node], self._given(given), rows, context, robust=robust
        )
        shares = np.array([1 if other.name in given.later else _INDIRECT for other in others])
        biases = (_MISFIT + shares * baseline.lag_bias(history)) * bool(history.depth)
        return list(test.against([self._at(other) for other in others], biases))

    def _complete(self, node: Name, given: Conditions) -> Mask:
        last = [self._at(Lagged(name, 1)) for name in self._with_a_past(given.pasts)]
        return self._rows & complete_rows([self.variables[node], *self._given(given), *last])

    def _given(self, given: Conditions) -> list[Variable]:
        now = [self.variables[name] for name in self._in_order(given.now)]
        return [*now, *map(self._at, sorted(given.lagged, key=repr))]

    def _controls(self, pasts: Given) -> Floats:
        names = self._with_a_past(pasts)
        degree = int(self._rows.sum()) // (_ROWS_PER_DEGREE * max(len(names), 1))
        terms = (self._past(name, min(max(degree, 1), _MOST_DEGREE)) for name in names)
        return np.hstack([np.empty((self.size, 0)), *terms])

    def _with_a_past(self, names: Given) -> list[Name]:
        moving = (name for name in self._values if self._shared[name] != "unit")
        return [name for name in moving if name in names and self._history.depth]

    def _past_terms(self, name: Name, degree: int) -> Floats:
        """Curves in the column's lags, and in its adstock now and a period ago."""
        variable, history = self.variables[name], self._history
        lags = [self._at(Lagged(name, lag)) for lag in range(1, history.depth + 1)]
        if not variable.ordered:
            return np.hstack([each.features[:, :_MOST_CONTRASTS] for each in lags])
        terms = [each.standard[:, None] for each in lags]
        terms += [each.features[:, :degree] for each in lags if degree > 1]
        for rate in _RATES:
            stock = standardised(history.adstock(self._values[name], rate))
            before = np.append(stock, 0)[history.earlier(1)]
            terms += [before[:, None], np.tanh(before[:, None]) ** np.arange(1, degree)]
        return np.hstack(terms)

    def _shifted(self, column: Lagged) -> Variable:
        variable = self.variables[column.name]
        if not column.lag:
            return variable
        earlier = self._history.earlier(column.lag)
        taken = variable.take(earlier)
        present = taken.present & (earlier >= 0)
        return replace(taken, present=present, features=taken.features * present[:, None])

    def _in_order(self, names: Given) -> list[Name]:
        return [name for name in self.variables if name in names]


def _lagged_parents(graph: Graph, children: Iterable[Name]) -> frozenset[Lagged]:
    children = set(children)
    return frozenset(Lagged(a, lag) for a, b, lag in graph.lagged if b in children)
