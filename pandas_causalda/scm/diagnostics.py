"""Notes on a fitted node: few rows, poor fit, miscalibration, or a contradicted direction."""

import numpy as np

from pandas_causalda.base.types import Floats
from pandas_causalda.data.columns import Column, LabelColumn
from pandas_causalda.data.parents import Parents
from pandas_causalda.gam import Gaussian, Signs, Smoother
from pandas_causalda.mechanisms import FittedMechanism
from pandas_causalda.mechanisms.problem import Problem
from pandas_causalda.mechanisms.trial import COVERAGE, Trial

_ROWS_PER_EFFECT = 10
"""The usual rule of thumb for a regression."""
_POOR_QUALITY = 0.02
"""Cohen's conventional R² for a small effect."""
_COVERAGE_TOLERANCE = 0.08
"""A smaller error of coverage is not worth a note, however significant it is."""
CONTRADICTED = "The data contradict the stated direction"
_CONTRADICTION = 9.0
"""In squared standard errors: a direction that moves the fit by three is contradicted."""


def weaknesses(trial: Trial[FittedMechanism], quality: float, parents: Parents) -> list[str]:
    notes = []
    effects = sum(
        np.count_nonzero(column.counts) - 1 if isinstance(column, LabelColumn) else 1
        for column in parents.columns
    )
    # A fit without noise needs no more rows.
    if parents.n_rows < _ROWS_PER_EFFECT * (effects + 1) and not quality > 1 - 1e-6:
        notes.append(
            f"Few rows: {parents.n_rows:,}, where {_ROWS_PER_EFFECT * (effects + 1):,} or more are "
            f"needed to learn {'the effects of its parents' if effects else 'its distribution'}."
        )
    if quality < _POOR_QUALITY:
        notes.append(
            "Poor fit: the parents explain almost nothing in held-out rows, so their effects "
            "are small or not learned."
        )
    return notes + _spread_note(trial)


def _spread_note(trial: Trial[FittedMechanism]) -> list[str]:
    """Checks the central interval over all rows, and where low or high values are expected."""
    if len(trial.covered) < 30:
        return []
    ordered = trial.covered[np.argsort(trial.means[: len(trial.covered)])]
    quarter = len(ordered) // 4
    for rows, inside in (
        ("held-out rows", ordered),
        ("the held-out rows where low values are expected", ordered[:quarter]),
        ("the held-out rows where high values are expected", ordered[-quarter:]),
    ):
        share, error = inside.mean(), np.sqrt(COVERAGE * (1 - COVERAGE) / len(inside))
        if abs(share - COVERAGE) > max(_COVERAGE_TOLERANCE, 3.5 * error):
            return [
                f"Spread too {'wide' if share > COVERAGE else 'narrow'}: its {COVERAGE:.0%} "
                f"interval holds {share:.0%} of {rows}."
            ]
    return []


def review_directions(
    signs: Signs, parents: Parents, values: Floats, column: Column
) -> tuple[list[str], list[str]]:
    """The directions in words, and a note on each that the data contradict."""
    stated, contradictions = [], []
    for index, sign in signs.items():
        parent = parents.columns[index]
        for end in (parent, column):
            if end.kind == "categorical" and end.n_levels > 2:
                raise ValueError(
                    f"monotone names {parent.name!r} -> {column.name!r}, but the levels of "
                    f"{end.name!r} have no order. Give them one with pd.Categorical(values, "
                    "categories=[...], ordered=True), or take the edge out of monotone."
                )
        against = "falls" if sign > 0 else "rises"
        stated.append(f"never {against} as {parent.name} rises")
        if _is_contradicted(Problem(parents, values, column, "additive", {index: sign})):
            contradictions.append(
                f"{CONTRADICTED}: in some or all of them, "
                f"{column.name} {against} as {parent.name} rises. The direction is kept."
            )
    return stated, contradictions


def _is_contradicted(problem: Problem) -> bool:
    """Whether the values' ranks clearly go against the problem's direction somewhere."""
    problem = problem.affordable()
    ordered = np.sort(values := problem.values)
    if ordered[0] == ordered[-1]:
        return False
    ranks = ordered.searchsorted(values) + ordered.searchsorted(values, "right")
    likelihood = Gaussian((ranks - ranks.mean()) / ranks.std(), np.ones(len(ranks)))
    return Smoother(problem.design, likelihood).strain > _CONTRADICTION
