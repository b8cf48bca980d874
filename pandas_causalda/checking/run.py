"""The check, from a frame to its result."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from math import exp, inf, log
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.base.messages import GraphError
from pandas_causalda.base.noise import Noise
from pandas_causalda.base.progress import progress
from pandas_causalda.base.threads import one_thread
from pandas_causalda.base.types import Mask, RandomState
from pandas_causalda.checking import wording
from pandas_causalda.checking.implications import Implications
from pandas_causalda.checking.missing import imputed
from pandas_causalda.checking.repair import repairs
from pandas_causalda.checking.result import GraphCheck
from pandas_causalda.checking.series import SeriesTester
from pandas_causalda.checking.tester import Test, Tester, strongest
from pandas_causalda.checking.variables import as_variables
from pandas_causalda.data.dataset import Dataset
from pandas_causalda.data.panels.history import Lagged
from pandas_causalda.data.parents import Parents
from pandas_causalda.data.subsets import (
    bounded_dataset,
    canonical_order,
    dependence_notes,
    history_of,
    outside_clusters,
    representative,
)
from pandas_causalda.graph import Edit, Graph
from pandas_causalda.scm import Specification, graph_columns

MAX_NODES = 500
MOST_ROWS = 20_000
_ROWS_AT_MOST_PAIRS = 5_000
_ROWS_TIMES_PAIRS = 50_000_000
"""Bounds the time: wide tables are tested on fewer rows."""
_COLUMNS = {
    "a": object,
    "b": object,
    "given": object,
    "strength": float,
    "p_value": float,
    "edit": object,
    "sentence": object,
    "lag": int,
}


def check(
    specification: Specification,
    frame: pd.DataFrame,
    *,
    alpha: float = 0.05,
    random_state: RandomState = None,
) -> GraphCheck:
    """Test the independences that the specification's graph implies. See `GraphCheck`."""
    if not isinstance(alpha, Real) or not 0 < alpha < 1:
        raise ValueError(f"alpha is a probability between 0 and 1, such as 0.05; not {alpha!r}.")
    specification = specification.spelled_like(frame.columns)
    graph = specification.graph
    observed = graph.observed()
    names = observed.nodes
    graph_columns(graph, frame)
    if len(names) > MAX_NODES:
        raise GraphError(
            f"check tests every pair of columns, and takes {MAX_NODES} at most. Check a part "
            "of the graph that holds all its own causes: graph.subgraph(nodes)."
        )
    noise = Noise.seeded(random_state)
    most = int(np.clip(_ROWS_TIMES_PAIRS // len(names) ** 2, _ROWS_AT_MOST_PAIRS, MOST_ROWS))
    indexing = replace(specification.indexing, seeks_lags=True)
    with one_thread(), progress("Checking the graph", len(names), "step") as advance:
        build = partial(specification.dataset, indexing=indexing)
        data, about_rows = bounded_dataset(
            frame, names, indexing, most, noise.generator("rows"), build
        )
        about_dependence, data = dependence_notes(data), data.take(canonical_order(data))
        kept, about_weights = representative(data, noise.generator("weights"))
        serial = bool(data.panel or data.row_order.is_series)
        if not serial and not kept.all():
            data = data.take(np.flatnonzero(kept))
        tester = _tester(
            data, kept, data.parents(names), partial(imputed, specification, data, noise)
        )
        count = max(1, tester.count(graph))
        tester.threshold = threshold = log(count / alpha)
        tests = tester.implied(graph, advance=advance)
        violations = _violations(graph, tester, tests, count)
        taken = {(frozenset((edit.source, edit.target)), edit.lag) for edit in violations["edit"]}
        weak = [
            (test, edit)
            for edit, test in tester.edge_tests(graph)
            if test.finding.dof
            and test.finding.neg_log_p < -log(alpha)
            and (test.ends, edit.lag) not in taken
        ]
    weak.sort(key=lambda pair: pair[0].finding.strength)
    unsupported = _table(
        [_row(test, 1, edit, wording.unsupported(test, edit)) for test, edit in weak]
    )
    implies_any = bool(tests or (not serial and Implications(observed).count(names)))
    notes = [
        *wording.limits(implies_any, tests, tester.variables, threshold),
        *about_dependence,
        *about_rows,
        *about_weights,
        *filter(None, map(data.reading_note, names)),
    ]
    run = sum(test.finding.dof > 0 for test in tests)
    return GraphCheck(graph, violations, unsupported, tuple(notes), run, float(alpha))


def _violations(graph: Graph, tester: Tester, tests: list[Test], count: int) -> pd.DataFrame:
    rejected = strongest([test for test in tests if test.finding.neg_log_p > tester.threshold])
    ranked = sorted(rejected.values(), key=lambda test: -test.finding.strength)
    repair_of = repairs(graph, ranked, tester)
    pairs = ((test, repair_of[test.pair]) for test in ranked)
    return _table(
        [_row(test, count, repair.edit, wording.violation(test, repair)) for test, repair in pairs]
    )


def _tester(
    data: Dataset, kept: Mask, table: Parents, impute: Callable[[], Parents] | None = None
) -> Tester:
    """It rejects nothing until its threshold is set. In a panel, only ``kept`` rows are tested."""
    second = (lambda: _tester(data, kept, impute())) if impute else None
    if history := history_of(data):
        return SeriesTester(table, history, kept, data.panel, second)
    return Tester(as_variables(table), inf, second, list(outside_clusters(data).values()))


def _row(test: Test, count: int, edit: Edit, sentence: str) -> tuple[object, ...]:
    """With the p-value corrected for ``count`` tests."""
    p_value = min(exp(-test.finding.neg_log_p) * count, 1)
    given = tuple(wording.label(each) if isinstance(each, Lagged) else each for each in test.given)
    return test.other, test.node, given, test.finding.strength, p_value, edit, sentence, test.lag


def _table(rows: list[tuple[object, ...]]) -> pd.DataFrame:
    cells: Iterator[Any] = (
        np.fromiter((row[i] for row in rows), kind) for i, kind in enumerate(_COLUMNS.values())
    )
    return pd.DataFrame(dict(zip(_COLUMNS, cells, strict=True)))
