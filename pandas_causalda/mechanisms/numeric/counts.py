"""Small counts, such as orders or visits: negative binomial regression with a log link."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import betainc, gammaln

from pandas_causalda.base.records import Signature
from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.data.columns import Column
from pandas_causalda.data.parents import Parents
from pandas_causalda.gam import Predictor, Smoother
from pandas_causalda.gam.likelihoods import Counts
from pandas_causalda.gam.refining import average_with_full_fit
from pandas_causalda.mechanisms.base import FittedMechanism, even_noise
from pandas_causalda.mechanisms.numeric.regression import trust_in, within_data
from pandas_causalda.mechanisms.problem import Problem
from pandas_causalda.mechanisms.trial import Trial, covered

_LARGEST = 300  # larger counts are smooth enough for the other regressions
_FEWEST_VALUES = 6  # fewer may be codes, and have a probability each at little cost
_LEAST_DISPERSION = 0.8
"""Of the variance over the mean. It is at least 1 for counts of events, and less for ratings."""
_DISPERSIONS = np.geomspace(1e-3, 8, 25)
_MEANS, _STEP = 96, 0.1
"""Distributions are tabulated for so many means, this far apart in their logs."""
_ROOM = 1.5  # above the highest mean in the data; further up, the last distribution is stretched
_LONGEST_TAIL = 4096


@dataclass(frozen=True, eq=False)
class NegativeBinomial(FittedMechanism, stored_as="negative_binomial"):
    """What a count has above `start`. Between two tabulated means, it is a mixture of the two.

    Each count is spread over the values that round to it, so that layers can move it.
    """

    log_mean: Predictor
    dispersion: float
    """The variance is the mean, plus this times its square."""
    start: float
    highest: float
    """The highest log mean among the training rows."""
    trust: float

    @cached_property
    def description(self) -> str:
        return f"negative binomial ({self.log_mean.shape})"

    def evaluate(self, parents: Parents, noise: Floats) -> Floats:
        firsts, share, growth = self._place(self._means(parents))
        step, cells = self._table.shape[1] // 2, firsts.copy()
        while step:
            cells += step * (self._below(cells + step, share) <= noise)
            step //= 2
        below, above = self._below(cells, share), self._below(cells + 1, share)
        within = ((noise - below) / np.maximum(above - below, 1e-300)).clip(1e-9, 1 - 1e-9)
        return np.asarray(self.start + (cells - firsts + within - 0.5) * growth)

    def recover(self, parents: Parents, values: Floats) -> Floats:
        return self.at_most(self._means(parents), values)

    def mean(self, parents: Parents, column: Column) -> Floats:
        return self.start + self._means(parents)

    def at_most(self, means: Floats, values: Floats) -> Floats:
        (firsts, share, growth), last = self._place(means), self._table.shape[1] - 1
        places = ((values - self.start) / growth + 0.5).clip(0, last)
        counts = places.astype(np.intp).clip(max=last - 1)
        below, above = (self._below(firsts + counts + side, share) for side in (0, 1))
        return np.asarray(below + (places - counts) * (above - below))

    def _means(self, parents: Parents) -> Floats:
        logs = self.log_mean(parents.values, parents.n_rows)
        logs, rise, corner = within_data(self.log_mean, parents, logs, self.highest, self.trust)
        return np.asarray(np.exp(logs) * (1 + rise) * (1 + corner))

    def _place(self, means: Floats) -> tuple[Ints, Floats, Floats]:
        """Each mean's row in the flat table, the next row's share, and a factor past the last."""
        grid = self._grid
        rows = (np.log(means / grid[-1] + 1e-300) / _STEP + _MEANS - 1).clip(0, _MEANS - 2)
        rows = rows.astype(np.intp)
        share = ((means - grid.take(rows)) / np.diff(grid).take(rows)).clip(0, 1)
        return rows * self._table.shape[1], share, np.maximum(means / grid[-1], 1)

    def _below(self, cells: Ints, share: Floats) -> Floats:
        shares = self._falls.take(cells, mode="clip")
        shares *= share
        shares += self._table.take(cells, mode="clip")
        return shares

    @cached_property
    def _grid(self) -> Floats:
        means = _ROOM * np.exp(self.highest + _STEP * np.arange(1 - _MEANS, 1))
        return np.append(0, means[1:])

    @cached_property
    def _table(self) -> Floats:
        """For each mean and count, the probability of less. Its width is a power of two."""
        size, odds = 1 / self.dispersion, self.dispersion * self._grid[-1]
        width = 8
        while width < _LONGEST_TAIL and betainc(width - 2, size, odds / (1 + odds)) > 1e-5:
            width *= 2
        logs = _log_probabilities(np.arange(width - 2.0), self._grid[:, None], self.dispersion)
        table = np.exp(logs).cumsum(axis=1).clip(max=1)
        return np.pad(table, ((0, 0), (1, 1)), constant_values=(0, 1))

    @cached_property
    def _falls(self) -> Floats:
        return np.diff(self._table, axis=0)

    def is_valid(self, signature: Signature) -> Any:
        return (
            _DISPERSIONS[0] / 2 < self.dispersion < 2 * _DISPERSIONS[-1]
            and abs(self.highest) < 50
            and np.isfinite(self.start)
            and 0 <= self.trust <= 1
        )


def try_counts(problem: Problem) -> Trial[NegativeBinomial] | None:
    """For whole numbers from near 0 on, with no upper end, that vary as counts of events do."""
    support, values = problem.column.support, problem.values
    if problem.column.kind != "count" or problem.shape == "linear" or len(support.atoms):
        return None
    unbounded = np.isinf(support.ceiling) and not len(support.codes)
    if not (unbounded and support.grid and support.grid.width == 1 and support.high <= _LARGEST):
        return None
    if problem.n_outcomes < _FEWEST_VALUES:
        return None
    start = float(support.low == support.floor == 1 and np.mean(values == 1) > 0.05)
    counts, design = values - start, problem.design
    near_zero = 0 <= support.low - start < counts.mean() / 3
    if not near_zero or counts.var() < _LEAST_DISPERSION * counts.mean():
        return None
    # The parents explain an unknown part of the excess variance, so a first fit assumes half.
    dispersion = max((counts.var() / counts.mean() - 1) / counts.mean() / 2, _DISPERSIONS[0])
    fit = Smoother(design, Counts(counts, design.weights, dispersion))
    found = _dispersion(counts, _held_out(fit, fit.leverages()), design.weights)
    if abs(np.log((1 + found * counts.mean()) / (1 + dispersion * counts.mean()))) > 0.3:
        fit.refit(Counts(counts, design.weights, found), thorough=False)
    means = _held_out(fit, average_with_full_fit(fit))
    log_mean = fit.predictor(fit.intercepts[0])
    fitted = NegativeBinomial(
        replace(log_mean, confined=frozenset(range(len(design.axes)))),
        _dispersion(counts, means, design.weights),
        start,
        float(min(fit.fitted.max() + fit.intercepts[0], np.log(2 * counts.max()))),
        trust_in(fit),
    )
    below, above = (fitted.at_most(means, edge) for edge in support.window(values))
    ranks = below + even_noise(len(values)) * (above - below)
    return Trial(fitted, above - below, start + means, values, covered(below, above), ranks)


def _held_out(fit: Smoother, leverages: Floats) -> Floats:
    return np.asarray(np.exp((fit.held_out(leverages) + fit.intercepts[0]).clip(-20, 20)))


def _dispersion(counts: Floats, means: Floats, weights: Floats) -> float:
    """The posterior mean of its log."""
    step = 1 + len(counts) // 1000
    logs = (
        _log_probabilities(counts[::step], means[::step], _DISPERSIONS[:, None]) @ weights[::step]
    )
    belief = np.exp(logs - logs.max())
    return float(np.exp(belief @ np.log(_DISPERSIONS) / belief.sum()))


def _log_probabilities(counts: Floats, means: Floats, dispersion: Any) -> Floats:
    size, odds, whole = 1 / dispersion, dispersion * means + 1e-300, counts.astype(np.intp)
    every = np.arange(whole.max() + 1.0)
    ways = (gammaln(every + size) - gammaln(size) - gammaln(every + 1))[..., whole]
    return np.asarray(ways + counts * np.log(odds) - (counts + size) * np.log1p(odds))
