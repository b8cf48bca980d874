"""A family's regression terms, and forward selection of their groups by marginal likelihood."""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate, combinations
from math import log
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from pandas_causalda.base.types import Floats, Ints, Mask
from pandas_causalda.discovery.variables import Variable

GROUP_COST = 3.0
"""Nats, for having picked a group and its size with the same rows."""
_STRENGTHS = 3.0 ** np.arange(-1, 13)[:, None]
_MOST_PAIRED, _MOST_BENT = 6, 4
"""Parents, up to which their plain and their bent products are tried."""
_TINY = 1e-7


class Terms(NamedTuple):
    """First the terms that are always in, then groups that are in if they pay."""

    rows: Floats
    free: int
    starts: Ints
    """Where each group begins, counted from the first term that is not free."""
    sizes: Floats

    @classmethod
    def of(cls, free: Sequence[Floats], groups: Sequence[tuple[Floats, Floats]]) -> "Terms":
        groups = [group for group in groups if len(group[1])]
        return cls(
            np.concatenate([*free, *(rows for rows, _ in groups)]),
            sum(map(len, free)),
            np.array([0, *accumulate([len(sizes) for _, sizes in groups])]),
            np.concatenate([sizes for _, sizes in groups]) if groups else np.empty(0),
        )

    def on(self, rows: Mask | None) -> "Terms":
        return self if rows is None else self._replace(rows=self.rows[:, rows])


class Choice(NamedTuple):
    kept: Ints
    penalties: Floats
    """The prior precision of each kept term, in units of the noise's."""
    cost: float
    """The nats that the chosen groups spend on fitting the noise."""


def mean_terms(parents: Sequence[Variable], size: int) -> Terms:
    """A line and a curve for each parent, then products of pairs, plain and bent."""
    groups = [group for parent in parents for group in parent.groups]
    if 1 < len(parents) <= _MOST_PAIRED:
        bounded = np.concatenate([parent.bounded for parent in parents])
        groups += [
            (bounded.take(first, 0) * bounded.take(second, 0), sizes)
            for first, second, sizes in _products(tuple([len(p.bounded) for p in parents]))
        ]
    return Terms.of([np.ones((1, size)), *(parent.line for parent in parents)], groups)


@cache
def _products(widths: tuple[int, ...]) -> list[tuple[Ints, Ints, Floats]]:
    """For each group of products, the places of their two factors, and their prior variances."""
    pairs = list(combinations(map(range, accumulate((0, *widths)), accumulate(widths)), 2))
    groups = [[(a[0], b[0]) for a, b in pairs]]
    if len(widths) <= _MOST_BENT:
        both_ways = [pair for a, b in pairs for pair in ((a, b), (b, a))]
        groups.append([(bend, b[0]) for a, b in both_ways for bend in a[1:]])
    places = [np.array(group).T for group in groups if group]
    return [(first, second, np.ones(len(first))) for first, second in places]


def solve(matrix: Floats, right: Floats) -> Floats:
    """The solution of a positive definite system."""
    return _cholesky_solve(matrix, right)[1]


def solve_with_log_root(matrix: Floats, right: Floats) -> tuple[Floats, float]:
    """Also half the log of the determinant."""
    factor, solution = _cholesky_solve(matrix, right)
    return solution, float(np.log(factor.diagonal()).sum())


def _cholesky_solve(matrix: Floats, right: Floats) -> tuple[Floats, Floats]:
    factor, solution, failed = dposv(matrix, right)
    if failed:  # rounding, when terms repeat each other
        return _cholesky_solve(ridged(matrix, 1e-6 * (1 + np.abs(matrix).max())), right)
    return factor, solution


def ridged(gram: Floats, penalties: Floats | float) -> Floats:
    """A copy with the penalties added to its diagonal."""
    system = gram.copy()
    system.ravel()[:: len(system) + 1] += penalties
    return system


def choose(terms: Terms, targets: Floats, gram: Floats) -> Choice:
    """Add the group with the most evidence, at its best strength, for as long as one pays.

    ``targets`` has a row for each response. ``gram`` holds the terms' inner products.
    """
    free, size = terms.free, targets.shape[1]
    kept, penalties, cost = np.arange(free), np.full(free, _TINY * size), 0.0
    if not len(terms.sizes):
        return Choice(kept, penalties, cost)
    width, count, starts = len(gram), len(targets), terms.starts[:-1]
    cross, joint = terms.rows @ targets.T, np.empty((width + count,) * 2)
    joint[:width, :width], joint[:width, width:] = gram, cross
    joint[width:, :width], joint[width:, width:] = cross.T, targets @ targets.T
    # `joint` holds the inner products that a ridge regression on the kept terms leaves.
    slopes = solve(ridged(joint[:free, :free], penalties), joint[:free])
    joint = (joint - joint[:free].T @ slopes)[free:, free:]
    width -= free
    variances, hurdles = _STRENGTHS * terms.sizes / size, np.full(len(starts), GROUP_COST)
    for _ in starts:
        diagonal = joint.diagonal()
        shares = (joint[:width, width:] ** 2 / (diagonal[width:] + _TINY)).sum(axis=1) / count
        # Within a group, terms are taken as orthogonal here; the cost below is exact.
        growth = 1 + variances * np.abs(diagonal[:width])
        explained = np.add.reduceat(shares * variances / growth, starts, axis=1)
        spent = np.add.reduceat(np.log(growth), starts, axis=1)
        left = np.log(np.maximum(1 - explained, 1e-3))
        gains = ((free - size) * left - spent) * (count / 2) - hurdles
        strength, group = divmod(int(gains.argmax()), len(hurdles))
        if not gains[strength, group] > 0:
            break
        block = slice(*terms.starts[group : group + 2].tolist())
        precisions = 1 / variances[strength, block]
        system = ridged(joint[block, block], precisions)
        slopes, log_root = solve_with_log_root(system, joint[block])
        joint = joint - joint[block].T @ slopes
        cost += count * (log_root - np.log(precisions).sum() / 2) + GROUP_COST
        hurdles[group] = np.inf
        kept = np.concatenate([kept, np.arange(block.start + free, block.stop + free)])
        penalties = np.concatenate([penalties, precisions])
    return Choice(kept, penalties, cost)


class Fit(NamedTuple):
    """How well parents explain a child."""

    score: float
    """The log of the evidence, up to a constant of the child's."""
    by_row: Floats
    """Each row's log-likelihood, from which a resample's score follows without a refit."""


def line_cost(size: int) -> float:
    """The same for every line, so that linear Gaussian graphs that fit alike score alike."""
    return log(size) / 2
