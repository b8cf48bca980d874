"""Unit levels, trends, seasons and period effects: what moves columns together without an edge."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.special import fdtrc

from pandas_causalda.base.types import Floats, Ints, Mask
from pandas_causalda.data.encoding import normal_scores
from pandas_causalda.data.panels.dependence import any_correlation
from pandas_causalda.data.panels.history import History
from pandas_causalda.data.panels.periods import fourier_terms
from pandas_causalda.data.parents import Parents

_ALPHA = 0.01
"""For a group of terms, over all columns. What is too weak to show confounds next to nothing."""
_TREND_ORDERS = ((1, 3), (3, 7), (7, 15))
_HARMONICS = ((1, 2), (2, 4), (4, 13))
_PERIODS_PER_TERM = 4
_PERIODS_FOR_UNIT_TRENDS = 20
_MOST_FLAGS = 10
_MEMORY = 0.5  # the rate of a usual carry-over
_JITTER = 1e-9
_LONG_RUN = 1.5
"""Nickell's bias is about (1 + autocorrelation) / periods; this stands for the numerator."""


class Block(NamedTuple):
    level: str
    """What its terms vary by: "unit", "period", or "calendar" for a smooth function of time."""
    terms: Any
    rank: int


class Projection:
    """Least squares on dense or sparse blocks of terms, and a constant."""

    def __init__(self, blocks: Sequence[Any], size: int) -> None:
        blocks = [np.ones((size, 1)), *blocks]
        self._solve: Any
        if any(map(sparse.issparse, blocks)):
            self._terms: Any = sparse.hstack(list(map(sparse.csr_array, blocks)), format="csr")
            gram = self._terms.T @ self._terms
            self._solve = splu((gram + _JITTER * sparse.eye_array(gram.shape[0])).tocsc()).solve
        else:
            self._terms = np.hstack(blocks)
            gram = self._terms.T @ self._terms
            self._solve = partial(np.linalg.solve, gram + _JITTER * np.eye(len(gram)))

    def __call__(self, values: Floats) -> Floats:
        """The fitted values of each column."""
        return np.asarray(self._terms @ self._solve(self._terms.T @ values))


class Baseline(NamedTuple):
    """Terms on all rows of a `History`."""

    blocks: tuple[Block, ...]

    @classmethod
    def of(cls, table: Parents, history: History) -> "Baseline":
        """Those that some column shows, beyond its own last values."""
        if history.n_periods == 1:
            return cls((_effects("unit", history.units),))
        rows = history.rows
        before = [history.earlier(lag)[rows] for lag in range(history.depth, -1, -1)]
        shared = [history.shared_by(values) for values in table.values]
        scores = np.column_stack([normal_scores(values) for values in table.values])
        now, lags = scores[rows], np.hstack([scores[places] for places in before])
        is_label = np.array([bool(column.n_levels) for column in table.columns])
        flags = [i for i, values in enumerate(table.values) if len(np.unique(values)) == 2]
        is_label[flags] = True

        def errors(baseline: Baseline, controls: Floats) -> Floats:
            left = lags - Projection([*baseline.terms(rows), controls], len(now))(lags)
            by_column = left.reshape(len(now), len(before), -1).T
            grams = by_column @ by_column.transpose(0, 2, 1) + 1e-6 * np.eye(len(before))
            return np.asarray(np.linalg.cholesky(grams)[:, -1, -1] ** 2)

        kept = cls(())
        for block, is_sharp in _candidates(history):
            grown = cls((*kept.blocks, block))
            # A holiday's flag is a cause like any other, and no reason for a sharper season.
            controls = now[:, flags[: _MOST_FLAGS * is_sharp]]
            if any(block is each for each in kept.blocks):
                continue
            if block.level in shared:
                kept = grown
            elif (dof := len(now) - grown.rank - controls.shape[1] - len(before)) > 0:
                ratios = (errors(kept, controls) / errors(grown, controls) - 1).clip(0)
                p_values = fdtrc(block.rank, dof, ratios * dof / block.rank)
                if (p_values[~(is_label & is_sharp)] < _ALPHA / len(shared)).any():
                    kept = grown
        return kept

    @property
    def rank(self) -> int:
        return sum(block.rank for block in self._needed)

    @property
    def _needed(self) -> tuple[Block, ...]:
        """Period effects span any calendar."""
        has_effects = any(block.level == "period" for block in self.blocks)
        return self.without("calendar").blocks if has_effects else self.blocks

    def terms(self, rows: Mask) -> list[Any]:
        return [block.terms[np.flatnonzero(rows)] for block in self._needed]

    def without(self, *levels: str | None) -> "Baseline":
        return Baseline(tuple(block for block in self.blocks if block.level not in levels))

    def lag_bias(self, history: History) -> float:
        """The correlation with earlier values that taking these terms out can cause.

        The fitted terms hold a little of each row's future (Nickell 1981).
        """
        along = sum(block.rank for block in self._needed if block.level != "period")
        return _LONG_RUN * along / int(history.rows.sum())


def on_earlier_rows(table: Parents, history: History, depth: int) -> float:
    """The p-value that, beyond the baseline, no column depends on the past of any."""
    table = history.per_size(table)
    scores = np.column_stack([normal_scores(values) for values in table.values])
    terms = Baseline.of(table, history).terms(np.ones(len(scores), dtype=bool))
    now = (scores - Projection(terms, len(scores))(scores)).T
    past = [history.adstock(own, _MEMORY) - (1 - _MEMORY) * own for own in now]
    for lag in range(2, depth + 1):
        earlier = history.earlier(lag)
        past += [*(now[:, earlier] * (earlier >= 0))]
    return any_correlation(now, np.array(past))


def group_indicators(groups: Ints, values: Floats | None = None) -> Any:
    """A sparse column for each group, which holds ``values`` or ones."""
    entries = np.ones(len(groups)) if values is None else values
    return sparse.csr_array((entries, groups, np.arange(len(groups) + 1)))


def design_effect(groups: Ints, first: Floats, second: Floats) -> Floats:
    """By how much clusters inflate the variance of each pair's covariance (Moulton 1986)."""
    sizes = np.bincount(groups)
    pairs, members = float(sizes @ (sizes - 1)), group_indicators(groups).T

    def resemblance(values: Floats) -> Floats:
        values = values - values.mean(axis=0)
        squares = (values**2).sum(axis=0) + _JITTER
        products = ((members @ values) ** 2).sum(axis=0) - squares
        return np.asarray((products / max(pairs, 1) / (squares / len(groups))).clip(0))

    return np.asarray(1 + pairs / len(groups) * np.outer(resemblance(first), resemblance(second)))


def _effects(level: str, groups: Ints, values: Floats | None = None) -> Block:
    return Block(level, group_indicators(groups, values), max(len(np.unique(groups)) - 1, 1))


def _candidates(history: History) -> Iterator[tuple[Block, bool]]:
    """The coarsest first, each with whether it is fine enough to follow a holiday."""
    count, time = history.n_periods, history.periods[:, None]
    share = (time + 0.5) / count
    levels = [(_effects("unit", history.units), False)] if history.n_units > 1 else []
    yield from levels
    room = max(count // _PERIODS_PER_TERM, 1) * history.n_units
    for step, (trend, harmonics) in enumerate(zip(_TREND_ORDERS, _HARMONICS, strict=True)):
        orders = np.arange(trend[0], min(trend[1], max(count // _PERIODS_PER_TERM, 2)))
        groups = [np.cos(np.pi * share * orders) if step else (2 * share - 1) ** orders]
        for length in (length for length in history.seasons if length <= count):
            orders = np.arange(harmonics[0], min(harmonics[1], int(length // 2) + 1))
            groups.append(fourier_terms(history.periods, length / orders))
        # The coarsest come as one, since a trend and a season hide each other.
        for terms in groups if step else [np.hstack(groups)]:
            if terms.size and (not step or terms.shape[1] <= room):
                yield Block("calendar", terms, terms.shape[1]), step > 0
    yield from levels  # again, since the calendar may have hidden them
    if history.n_units > 1 and count >= _PERIODS_FOR_UNIT_TRENDS:
        yield _effects("unit", history.units, share[:, 0] - 0.5), False
    if history.n_units > 1:
        yield _effects("period", history.periods), False
