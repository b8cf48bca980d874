"""Unordered classes, as a tree of yes-or-no logistic regressions."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from pandas_causalda.base.records import Record, Signature, finite, within
from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.data.bins import Bins, allowed_outcomes, bins_for
from pandas_causalda.data.parents import Parents
from pandas_causalda.data.resampling import case_control
from pandas_causalda.gam import Cumulative, Design, Predictor, Smoother, sigmoid
from pandas_causalda.gam.predictor import Located
from pandas_causalda.gam.refining import average_with_full_fit
from pandas_causalda.mechanisms.categorical.classes import Classes
from pandas_causalda.mechanisms.trial import Trial

_WORK = 100_000_000
"""Bounds rows × features² × splits, so that many levels and parents stay quick."""
_FEWEST_ROWS = 2000  # thinning further would cost accuracy


@dataclass(frozen=True, eq=False)
class Split(Record, stored_as="split"):
    """The log-odds of the classes in `upper` against those in `lower`."""

    lower: Ints
    upper: Ints
    log_odds: Predictor

    def apply(self, probabilities: Floats, log_odds: Floats) -> None:
        share = sigmoid(log_odds)
        for side, factor in (self.upper, share), (self.lower, 1 - share):
            for outcome in side.tolist():  # row by row, which copies nothing
                probabilities[outcome] *= factor


@dataclass(frozen=True, eq=False)
class Logistic(Classes, stored_as="logistic"):
    splits: tuple[Split, ...]
    allowed: dict[int, tuple[Bins, Floats]]

    @cached_property
    def description(self) -> str:
        shapes = [split.log_odds.shape for split in self.splits]
        return f"logistic ({max(shapes, key=lambda shape: (len(shape), shape))})"

    def cumulative(self, parents: Parents) -> Floats:
        probabilities = np.ones((len(self.outcomes), parents.n_rows))
        located = Located()
        for split in self.splits:
            split.apply(probabilities, split.log_odds(parents.values, parents.n_rows, located))
        cumulative = self.restrict(probabilities, parents)[:-1]
        for earlier, later in pairwise(cumulative):  # far quicker than cumsum down short columns
            later += earlier
        return cumulative

    def restrict(self, probabilities: Floats, parents: Parents) -> Floats:
        for index, (bins, allowed) in self.allowed.items():
            probabilities *= allowed.take(bins(parents.values[index]), axis=1)
            probabilities /= probabilities.sum(axis=0)
        return probabilities

    def is_valid(self, signature: Signature) -> Any:
        count = len(self.outcomes)
        sides = [side for split in self.splits for side in (split.lower, split.upper)]
        return (
            super().is_valid(signature)
            and len(self.splits) == count - 1
            and all(len(side) < count and within(side, count) for side in sides)
            and signature.has_inputs(*self.allowed)
            and all(finite(table, count, bins.size) for bins, table in self.allowed.values())
        )


def fit_logistic(design: Design, parents: Parents, values: Floats) -> Trial[Logistic]:
    outcomes, classes = np.unique(values, return_inverse=True)
    centres = _class_centres(design, classes)
    probabilities = np.ones((len(outcomes), len(values)))
    splits, groups = [], [np.arange(len(outcomes))]
    work = sum(term.width for term in design.terms) ** 2 * (len(outcomes) - 1)
    most_rows = max(_FEWEST_ROWS, _WORK // (work + 1))
    while groups:
        lower, upper = _halves(groups.pop(), centres, np.bincount(classes))
        groups += [half for half in (lower, upper) if len(half) > 1]
        rows, bias = case_control(
            np.flatnonzero(np.isin(classes, lower)),
            np.flatnonzero(np.isin(classes, upper)),
            most_rows,
        )
        whole = len(rows) == len(values)
        sides = np.isin(classes[rows], upper).astype(np.intp)
        part = design if whole else design.take(rows)
        smoother = Smoother(part, Cumulative(sides, part.weights))
        leverages = average_with_full_fit(smoother)
        intercept = smoother.intercepts[0] - bias
        split = Split(lower, upper, smoother.predictor(intercept))
        log_odds = np.empty(len(values)) if whole else split.log_odds(parents.values, len(values))
        log_odds[rows] = smoother.held_out(leverages) + intercept
        split.apply(probabilities, log_odds)
        splits.append(split)

    allowed = {}
    for index, (column, parent) in enumerate(parents):
        if column.support.few_valued and design.shape != "linear" and index not in design.signs:
            bins = bins_for(column, parent)
            table = allowed_outcomes(bins(parent), bins.size, classes, ordered=not column.n_levels)
            if table is not None:
                allowed[index] = bins, table
    fitted = Logistic(outcomes, tuple(splits), allowed)
    probabilities = fitted.restrict(probabilities, parents)
    return Trial(
        fitted, probabilities[classes, np.arange(len(values))], outcomes @ probabilities, values
    )


def _class_centres(design: Design, classes: Ints) -> Floats:
    members = classes == np.arange(classes.max() + 1)[:, None]
    features = design.features([term for term in design.terms if term.role != "curve"])
    return np.asarray(members @ features / members.sum(axis=1, keepdims=True))


def _halves(group: Ints, centres: Floats, counts: Ints) -> tuple[Ints, Ints]:
    """Part the classes where their parents differ most, so that each half is easy to tell."""
    if len(group) == 2 or not centres.shape[1]:
        return group[: len(group) // 2], group[len(group) // 2 :]
    sizes = counts[group]
    centred = centres[group] - sizes @ centres[group] / sizes.sum()
    direction = np.linalg.svd(centred * np.sqrt(sizes)[:, None], full_matrices=False)[2][0]
    positions = np.round(centred @ direction, 9)
    order = np.argsort(positions, kind="stable")
    below, moment = np.cumsum(sizes[order])[:-1], np.cumsum((sizes * positions)[order])[:-1]
    cut = 1 + int(np.argmax(moment**2 / (below * (sizes.sum() - below))))
    return group[order[:cut]], group[order[cut:]]
