"""A treatment as the estimators see it, its propensity score, and where positivity fails."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pandas_causalda.base.types import Floats, Ints, Mask, Name
from pandas_causalda.data.columns import Column, code_column
from pandas_causalda.data.parents import Parents
from pandas_causalda.effects.confounders import Observations
from pandas_causalda.effects.learners import at_average_levels, fit_mean, score_column
from pandas_causalda.effects.study import Study
from pandas_causalda.gam import WIDE_LEVELS

MOST_CELLS = 8
"""Each cell costs a propensity score and several outcome regressions."""
_RARE = 0.05
"""Positivity fails where a level's propensity score is below this part of its overall share."""

Response = Callable[[Floats], Floats]
"""From a treatment for each row to that row's expected outcome."""


@dataclass(frozen=True, eq=False)
class Treatment:
    """Numbers stay as they are. Labels become cells: the levels in play, and one for the rest."""

    name: Name
    column: Column
    observed: Floats
    settings: list[Floats]
    """Per arm, draw and row."""
    asked: Floats
    """The `settings` of the arms that intervene on this treatment."""
    versus_weight: float = 1.0
    levels: tuple[float, ...] = ()
    """The values that have a cell to themselves."""

    @property
    def n_cells(self) -> int:
        return self.column.n_levels

    @cached_property
    def cells(self) -> Ints:
        return self.observed.astype(np.intp)

    @cached_property
    def asked_cells(self) -> Ints:
        return np.unique(self.asked).astype(np.intp)

    def effects(self, mean: Response) -> Floats:
        first, second = (np.mean(list(map(mean, draws)), axis=0) for draws in self.settings)
        return np.asarray(first - self.versus_weight * second)

    def lacks_evidence(self, known: Mask) -> bool:
        """Whether the rows with an outcome show nothing of what the arms ask."""
        if self.n_cells:
            counts = np.bincount(self.cells[known], minlength=self.n_cells)
            return bool((counts[self.asked_cells] < 2).any())
        return len(np.unique(self.observed[known])) < 2

    def assignment(self, inputs: Parents, train: Ints) -> Floats:
        """Per cell and row, the propensity score; for numbers, one row of conditional means."""
        seen, observed = inputs.take(train), self.observed[train]
        if not self.n_cells:
            observed = np.nan_to_num(observed, nan=float(np.nanmean(self.observed)))
            return fit_mean(seen, observed)(inputs)[None]
        cells = range(self.n_cells == 2, self.n_cells)
        scores = [fit_mean(seen, 1.0 * (observed == cell), "logit")(inputs) for cell in cells]
        return np.array(
            [1 - scores[0], *scores] if self.n_cells == 2 else scores / np.sum(scores, 0)
        )

    def unsupported(self, assignment: Floats) -> Floats:
        """Per row, how often it is given a value that rows like it hardly ever have."""
        if self.n_cells:
            rows = np.arange(len(self.cells))
            rare = assignment < _RARE * assignment.mean(axis=1, keepdims=True)
            rare[self.cells, rows] = False
            lacking = rare[self.asked.astype(np.intp), rows]
        else:
            seen, asked = self.observed - assignment[0], self.asked - assignment[0]
            lacking = (asked < np.nanmin(seen)) | (asked > np.nanmax(seen))
        return np.asarray(lacking.mean(axis=1).max(axis=0))

    def balancing_scores(self, assignment: Floats) -> list[Floats]:
        """Given these alone, the treatment is as good as random (Rosenbaum and Rubin 1983)."""
        if not self.n_cells:
            return [assignment[0]]
        scores = assignment[[1] if self.n_cells == 2 else self.asked_cells].clip(1e-4, 1 - 1e-4)
        return [*scores, *np.log(scores / (1 - scores))]


@dataclass(frozen=True, eq=False)
class Adjustment:
    """The treatments, their confounders, and how those assign them."""

    treatments: list[Treatment]
    confounders: Parents
    assignments: list[Floats]
    scores: list[tuple[Column, Floats]]
    unsupported: dict[Name, float]
    """Per treatment, the share of the averaged rows for which positivity fails."""

    @classmethod
    def of(cls, study: Study, treatments: list[Treatment]) -> "Adjustment":
        observed = {t.name: (t.column, t.observed) for t in treatments}
        columns = study.columns(study.adjustment_set or [])

        def assign() -> tuple[Parents, list[Floats], list[Floats]]:
            inputs = Observations.of(study, columns, observed).readings().inputs
            train = np.unique(study.assigned, return_index=True)[1]
            # Fixed effects leave a score nothing to add about their labels, which it would overfit.
            narrow = [t.assignment(at_average_levels(inputs), train) for t in treatments]
            wide = any(column.n_levels > WIDE_LEVELS for column in inputs.columns)
            return (
                inputs,
                narrow,
                [t.assignment(inputs, train) for t in treatments] if wide else narrow,
            )

        levels = tuple(treatment.levels for treatment in treatments)
        confounders, assignments, full = study.query.along_curve("assignment", levels, assign)
        scores = [
            (score_column(), score)
            for treatment, assignment in zip(treatments, assignments, strict=True)
            for score in treatment.balancing_scores(assignment)
            if confounders.columns
        ]
        shares = {
            treatment.name: study.groups.means(treatment.unsupported(assignment))[-1]
            for treatment, assignment in zip(treatments, full, strict=True)
        }
        return cls(treatments, confounders, assignments, scores, shares)

    @property
    def key(self) -> Hashable:
        """Equal for two points of a curve if their cells and balancing scores are."""
        return tuple((t.levels, *(t.asked_cells if t.n_cells > 2 else ())) for t in self.treatments)


def read_treatments(study: Study) -> list[Treatment] | None:
    """The treatments that the outcome reads. None without an adjustment set, or with many cells."""
    if study.adjustment_set is None:
        return None
    found = []
    for name in study.query.treatments:
        if any(name not in simulated.settings for simulated in study.simulated):
            continue
        column, observed = study.model.nodes[name].column, study.facts.seen(name)
        settings = [simulated.settings[name] for simulated in study.simulated]
        setting = [i for i, arm in enumerate((study.query.do, study.query.versus)) if name in arm]
        if (levels := _levels(column, observed, [settings[i] for i in setting])) is not None:
            if len(levels) > MOST_CELLS:
                return None
            observed, *settings = (_cells(levels, values) for values in (observed, *settings))
            column = code_column(max(len(levels), int(observed.max()) + 1))
        asked = np.array(np.broadcast_arrays(*(settings[i] for i in setting)))
        cells = () if levels is None else tuple(levels.tolist())
        found.append(Treatment(name, column, observed, settings, asked, study.versus_weight, cells))
    return found


def _levels(column: Column, observed: Floats, asked: list[Floats]) -> Floats | None:
    """The values that get a cell to themselves; None for a treatment that stays a number."""
    if not (column.n_levels or column.support.few_valued):
        return None
    given = np.unique(np.concatenate(asked, axis=None))
    every = np.union1d(given, observed[~np.isnan(observed)])
    if not column.n_levels:
        return every if len(every) == 2 else None
    return every if len(every) <= MOST_CELLS else given


def _cells(levels: Floats, values: Floats) -> Floats:
    places = np.searchsorted(levels, values).clip(max=len(levels) - 1)
    return np.where(levels[places] == values, places, len(levels)).astype(float)
