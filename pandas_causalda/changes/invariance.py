"""Tests whether a node, given its parents, is independent of the frame that its row is in.

It is a generalised covariance measure (Shah and Peters 2020): the scores and the frame are both
regressed on the parents, so parents that moved mislead it only if both regressions are wrong.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from pandas_causalda.base.types import Floats, Mask, Name
from pandas_causalda.changes.drift import Timing, drift_test
from pandas_causalda.changes.overlap import MOST_ROWS, Overlap, find_overlap
from pandas_causalda.changes.places import Places
from pandas_causalda.changes.pooling import Pooled
from pandas_causalda.changes.regression import Regression
from pandas_causalda.changes.scores import (
    MEAN,
    MISSING,
    PROBABILITIES,
    SHAPE,
    SLOPE,
    SPREAD,
    Score,
    Scores,
    modifiers,
    node_scores,
)
from pandas_causalda.changes.significance import cluster_test, randomisation_test
from pandas_causalda.data.parents import Parents
from pandas_causalda.data.row_order import persistence
from pandas_causalda.data.rows import Rows
from pandas_causalda.scm import Node

ALPHA = 0.05
_SHARES = {MEAN: 4, PROBABILITIES: 4, SLOPE: 2, SPREAD: 2, SHAPE: 1, MISSING: 1}
"""How a node's share of `ALPHA` is divided. The commonest changes get most, and are named first."""
_ORDERED, _SLIGHT = 3.0, 0.1
"""The z and the autocorrelation from which the order of rows without a time is taken for one."""
_NEARLY = 0.6
"""One change also shows in later aspects, so it is named for the first whose z is this near."""


class _Test(NamedTuple):
    aspect: str
    parent: Name | None
    z: float
    """As if the rows were independent."""
    p_value: float


class Finding(NamedTuple):
    p_value: float = 1.0
    aspects: tuple[str, ...] = ()
    parent: Name | None = None
    """The one whose slope changed."""
    shift: float = 0.0
    """By how much the mean is higher in the other frame, for the same parents."""
    z: float = 0.0
    """The largest of any mean or probability, as if the rows were independent."""
    overlap: float = 1.0
    """The share of one frame's rows that have counterparts in the other."""
    follows_order: bool = False
    """Whether rows without a time resemble those just before them."""


def compare(node: Node, rows: Rows, pooled: Pooled, waves: Floats) -> Finding:
    """``node`` was fitted on all the ``rows``, which are those of ``pooled`` and ``waves``."""
    parents, usable = rows.parents(node.parents), has_known_parents(node, rows)
    recorded, tests = rows.recorded(node.name), list[_Test]()
    shift, share, ordered = 0.0, 0.0, False
    if overlap := find_overlap(parents, pooled.in_other, pooled.weights, usable & recorded):
        given = parents.take(overlap.rows)
        scores = node_scores(node, given, rows.values[node.name][overlap.rows])
        tests, shift, ordered = _run(scores, given, overlap, pooled, waves)
        sizes = (min((side & usable & recorded).sum(), MOST_ROWS) for side in pooled.sides)
        share = (np.bincount(pooled.in_other[overlap.rows]) / np.fromiter(sizes, float)).max()
    if not recorded[usable].all() and (
        overlap := find_overlap(parents, pooled.in_other, pooled.weights, usable)
    ):
        scores = Scores([Score(MISSING, (~recorded[overlap.rows]).astype(float))], [], [])
        tests += _run(scores, parents.take(overlap.rows), overlap, pooled, waves)[0]
    return _summarise(tests)._replace(shift=shift, overlap=share, follows_order=ordered)


def has_known_parents(node: Node, rows: Rows) -> Mask:
    """The rows in which the node exists, and no parent is missing at random."""
    known = (rows.recorded(parent) | ~rows.exists(parent) for parent in node.parent_names)
    return np.asarray(np.all([rows.exists(node.name), *known], axis=0))


def _run(
    scores: Scores, parents: Parents, overlap: Overlap, pooled: Pooled, waves: Floats
) -> tuple[list[_Test], float, bool]:
    """The tests, the difference in the first score, and whether it follows the rows' order."""
    rows, propensity = overlap
    in_other, weights, places = (
        pooled.in_other[rows],
        pooled.weights[rows],
        pooled.places.take(rows),
    )
    balance, contrast = weights * propensity * (1 - propensity), weights * (in_other - propensity)
    fit = Regression.on(
        parents, [*scores.predictions, logit(propensity).round(9)], waves[rows], balance
    )
    listed = list(scores.plain)
    if scores.locations:
        locations = fit.residuals(np.column_stack(scores.locations)).T
        listed += [
            Score(SLOPE, modifier * location, parent)
            for parent, modifier in modifiers(parents, balance)
            for location in locations
        ]
    raw = np.array([score.values for score in listed]).T
    table = fit.residuals(raw)
    exposure = float(contrast @ fit.residuals(in_other[:, None].astype(float))[:, 0])
    difference = float(contrast @ table[:, 0]) / (exposure + 1e-12)
    sizes = np.abs(table).max(axis=0)
    varies = sizes > 1e-7 * np.maximum(
        np.abs(raw).max(axis=0), [s is not listed[0] for s in listed]
    )
    if not varies.any():
        return [], 0.0, False
    table = table[:, varies] / sizes[varies]
    z, p_values = randomisation_test(table * weights[:, None], in_other, propensity)
    # Each further test allows for another way in which rows count for less. All must reject.
    if places.clusters is not None:
        p_values = np.maximum(p_values, cluster_test(table, contrast, places.clusters))
    elif any(np.ptp(weights[side]) for side in (in_other, ~in_other)):
        p_values = np.maximum(p_values, cluster_test(table, contrast, rows))
    if ordered := _follows_order(table[:, 0], places):
        places = replace(places, periods=rows, series=0 * rows, persists=True)
    if places.periods is not None and places.series is not None:
        timing = Timing(in_other, places.periods, places.series, waves[rows], places.persists)
        p_values = np.maximum(p_values, drift_test(table, fit, np.abs(contrast), timing))
    tested = (score for score, kept in zip(listed, varies, strict=True) if kept)
    results = zip(tested, np.abs(z), p_values, strict=True)
    tests = [_Test(score.aspect, score.parent, *rest) for score, *rest in results]
    return tests, difference, ordered


def _follows_order(residuals: Floats, places: Places) -> bool:
    if places.sorted_by is None:
        return False
    least = max(_ORDERED / len(residuals) ** 0.5, _SLIGHT)
    return bool(persistence(residuals, places.sorted_by.T) > least)


def _summarise(tests: list[_Test]) -> Finding:
    """Bonferroni's correction, within each aspect and then between them by their shares."""
    groups = {aspect: [test for test in tests if test.aspect == aspect] for aspect in _SHARES}
    groups = {aspect: group for aspect, group in groups.items() if group}
    if not groups:
        return Finding()
    total = sum(_SHARES[aspect] for aspect in groups)
    best = [
        (test := min(group, key=lambda test: (test.p_value, -test.z)))._replace(
            p_value=test.p_value * len(group) * total / _SHARES[aspect]
        )
        for aspect, group in groups.items()
    ]
    clear = [test for test in best if test.p_value < ALPHA]
    of_values = [test for test in clear if test.aspect != MISSING]
    named = [test for test in of_values if test.z >= _NEARLY * max(t.z for t in of_values)][:1]
    return Finding(
        min(1.0, *(test.p_value for test in best)),
        tuple(test.aspect for test in clear if test in named or test.aspect == MISSING),
        named[0].parent if named else None,
        z=max((t.z for t in best if t.aspect in (MEAN, PROBABILITIES)), default=0.0),
    )
