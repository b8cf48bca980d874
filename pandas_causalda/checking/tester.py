"""Runs independence tests on one table: each once, however many graphs imply it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from math import log2
from typing import NamedTuple

from pandas_causalda.base.progress import pulse
from pandas_causalda.base.types import Ints, Name
from pandas_causalda.checking.adjustment import Context
from pandas_causalda.checking.implications import Given, Implications
from pandas_causalda.checking.independence import FEWEST_ROWS, CovarianceTest, Finding
from pandas_causalda.checking.missing import is_selective
from pandas_causalda.checking.variables import Variable, complete_rows
from pandas_causalda.data.panels.history import Lagged
from pandas_causalda.data.resampling import subsample
from pandas_causalda.graph import Edit, Graph

Pair = frozenset[Name | Lagged]

_FEWEST_TO_THIN_TO = 1200
_CLEAR = 3
"""On fewer rows, a finding should still exceed the threshold this many times."""
_CONFIRMED = 5.0
"""The -log p that a dependence must keep once the missing values are imputed."""


class Test(NamedTuple):
    """``node`` against ``other``, which is none of its descendants or lies ``lag`` periods back."""

    node: Name
    other: Name
    given: tuple[Name | Lagged, ...]
    finding: Finding
    lag: int = 0

    @property
    def pair(self) -> Pair:
        return frozenset((self.node, Lagged(self.other, self.lag) if self.lag else self.other))

    @property
    def ends(self) -> frozenset[Name]:
        return frozenset((self.node, self.other))


class Tester:
    """Rejects an independence whose -log p exceeds ``threshold``.

    ``impute`` gives the same tester with no missing values. Only a rejection may need it.
    """

    def __init__(
        self,
        variables: Mapping[Name, Variable],
        threshold: float,
        impute: Callable[[], "Tester"] | None = None,
        clusters: Sequence[Ints] = (),
    ) -> None:
        self.variables = variables
        self.threshold = threshold
        self.size = len(next(iter(variables.values())).present)
        self._impute = impute
        self._clusters = clusters
        self._findings: dict[tuple[Name, Given, bool], dict[Name, Finding]] = {}
        self._thinned = {1: self}

    def enough_for(self, finding: Finding) -> "Tester":
        """The same on a half, a quarter, ... of the rows, while this finding would stay clear."""
        most = min(finding.neg_log_p / (_CLEAR * self.threshold), self.size / _FEWEST_TO_THIN_TO)
        step = 2 ** int(log2(max(most, 1)))
        if step not in self._thinned:
            rows = subsample(self.size, self.size // step)
            variables = {name: variable.take(rows) for name, variable in self.variables.items()}
            clusters = [groups[rows] for groups in self._clusters]
            self._thinned[step] = Tester(variables, self.threshold, clusters=clusters)
        return self._thinned[step]

    def count(self, graph: Graph) -> int:
        """How many tests the graph implies."""
        varying = [name for name, variable in self.variables.items() if not variable.is_constant]
        return Implications(graph.observed()).count(varying)

    def implied(
        self,
        graph: Graph,
        wanted: Callable[[Name, Name], bool] = lambda node, other: True,
        advance: Callable[[int], None] = pulse,
    ) -> list[Test]:
        """The independences that a graph implies, as far as they are ``wanted``."""
        observed = graph.observed()
        implications = Implications(observed)
        tests = []
        for node in observed.nodes:
            others = [other for other in observed.nodes if wanted(node, other)]
            for given, separated in implications.of(node, others).items():
                tests += self.tests(node, given, separated)
            advance(1)
        return tests

    def edge_tests(self, graph: Graph) -> Iterator[tuple[Edit, Test]]:
        """For each edge between columns, the independence that would hold without it, if any."""
        for edit, node, given, other in without_each_edge(graph):
            for test in self.tests(node, given, [other], robust=False):
                yield edit, test

    def tests(
        self, node: Name, given: Given, others: Sequence[Name], robust: bool = True
    ) -> list[Test]:
        """Constants are left out, since they are independent of everything."""
        variables = self.variables
        if variables[node].is_constant:
            return []
        others = [other for other in others if not variables[other].is_constant]
        names = tuple(name for name in variables if name in given)
        known = self._findings.setdefault((node, given, robust), {})
        if new := [other for other in others if other not in known]:
            known |= zip(new, self._find(node, names, new, robust), strict=True)
            if robust and self._impute:
                known |= self._unconfirmed(node, given, {other: known[other] for other in new})
        return [Test(node, other, names, known[other]) for other in others]

    def _find(
        self, node: Name, given: Sequence[Name], others: Sequence[Name], robust: bool
    ) -> list[Finding]:
        response, *causes = (self.variables[name] for name in (node, *given))
        rows = complete_rows([response, *causes])
        if rows.sum() <= FEWEST_ROWS:
            return [Finding()] * len(others)
        test = CovarianceTest(response, causes, rows, Context(self._clusters), robust=robust)
        return list(test.against([self.variables[other] for other in others]))

    def _unconfirmed(
        self, node: Name, given: Given, findings: Mapping[Name, Finding]
    ) -> dict[Name, Finding]:
        """Second findings in place of those that missing values may have caused."""
        doubtful = [
            other
            for other, finding in findings.items()
            if self._is_doubtful(finding, (node, other), given)
        ]
        again = self._imputed.tests(node, given, doubtful) if doubtful else []
        return {test.other: test.finding for test in again if self._is_explained_away(test.finding)}

    def _is_doubtful(self, finding: Finding, ends: Sequence[Name], given: Given) -> bool:
        return finding.neg_log_p > self.threshold and is_selective(
            [self.variables[name] for name in (*ends, *given)],
            (suspect for name, suspect in self.variables.items() if name not in given),
        )

    def _is_explained_away(self, imputed: Finding) -> bool:
        return imputed.neg_log_p < min(_CONFIRMED, self.threshold)

    @cached_property
    def _imputed(self) -> "Tester":
        assert self._impute
        tester = self._impute()
        tester.threshold = self.threshold
        return tester


def without_each_edge(graph: Graph) -> Iterator[tuple[Edit, Name, Given, Name]]:
    """Each removal of a plain edge or ``<->``, with the node, given set and other that it parts."""
    edits = [Edit("remove", *edge) for edge in graph.edges]
    edits += [Edit("unconfound", *pair) for pair in graph.bidirected]
    plain = not (graph.bidirected or graph.latent)
    for edit in edits:
        cause, effect = edit.source, edit.target
        if plain:  # spares building a graph for each edge
            implied = {frozenset(graph.parents(effect)) - {cause}: [cause]}
        elif cause in graph.latent or effect in graph.latent:
            continue
        else:
            without = Implications(edit.apply(graph).observed())
            if not (implied := without.of(effect, [cause])):
                implied, effect = without.of(cause, [effect]), cause
        for given, (other,) in implied.items():
            yield edit, effect, given, other


def strongest(tests: Sequence[Test]) -> dict[Pair, Test]:
    """A pair can be tested from either side. This keeps the smaller p-value."""
    return {test.pair: test for test in sorted(tests, key=lambda test: test.finding.neg_log_p)}
