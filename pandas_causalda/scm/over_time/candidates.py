"""The two ways to model a node over time, each fitted and scored."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pandas_causalda.base.types import Floats, Mask
from pandas_causalda.data.parents import Parents
from pandas_causalda.data.resampling import subsample
from pandas_causalda.mechanisms import FittedMechanism
from pandas_causalda.mechanisms.constraints import Constraints
from pandas_causalda.mechanisms.over_time.additive import (
    AroundLocation,
    Location,
)
from pandas_causalda.mechanisms.over_time.copula import Copula, fit_copula
from pandas_causalda.mechanisms.over_time.dynamics import Dynamics
from pandas_causalda.mechanisms.over_time.readings import (
    ByUnit,
    Reading,
    number_column,
)
from pandas_causalda.mechanisms.trial import SMALLEST_PROBABILITY, SelfScoring, Trial
from pandas_causalda.scm.over_time.family import Family
from pandas_causalda.scm.over_time.inputs import (
    arranged,
    context_readings,
    parent_readings,
    with_readings,
)
from pandas_causalda.scm.over_time.location import (
    complete_rows,
)
from pandas_causalda.scm.over_time.schedules import is_constant_in_periods

_ROOT_ROWS = 4000  # a root has only a calendar and a level to learn


class Candidate(NamedTuple):
    dynamics: Dynamics
    trial: Trial[FittedMechanism]
    score: float
    """The mean log-likelihood of a row, given the one before."""


def additive_candidate(family: Family, location: Location, constraints: Constraints) -> Candidate:
    spread = location.model.spread
    readings = (location, ByUnit(number_column("scale", spread), spread))
    return _candidate(family, AroundLocation(), readings, constraints, complete_rows(family))


def usual_candidate(
    family: Family,
    mechanism: SelfScoring,
    flexible: bool,
    kernels: dict[int, Floats],
    constraints: Constraints,
    most_rows: int | None = None,
) -> Candidate:
    """The mechanism of independent rows, given carried-over parents, the calendar and the unit."""
    rows, shared = family.usable, is_constant_in_periods(family)
    readings = parent_readings(family, kernels)
    readings += context_readings(family, shared) if flexible else []
    mechanism = arranged(mechanism, family.specification, family.node, family.lags, readings)
    if shared:  # each period counts once
        grid = family.layout.grid(rows)
        rows = (grid & (grid.cumsum(axis=0) == 1)).ravel()
    if not family.sources:
        most_rows = _ROOT_ROWS * (1 + 4 * (family.grid.panel.n_units == 1))
    return _candidate(family, mechanism, tuple(readings), constraints, rows, most_rows, shared)


def _candidate(
    family: Family,
    mechanism: SelfScoring,
    readings: tuple[Reading, ...],
    constraints: Constraints,
    rows: Mask,
    most_rows: int | None = None,
    shared: bool = False,
) -> Candidate:
    column, inputs = family.node.column, with_readings(family, readings)
    some = np.flatnonzero(rows)
    some = some[subsample(len(some), most_rows or len(some))]
    problem = inputs.take(some), family.values[some], column
    try:
        trial = constraints.trial(mechanism, *problem) if constraints else mechanism.trial(*problem)
    except Exception as error:
        error.add_note(f"This happened while fitting the mechanism of {column.name!r}.")
        raise
    copula, gain = noise_copula(family, trial.fitted, inputs, rows)
    likelihoods = np.log(np.maximum(trial.probabilities, SMALLEST_PROBABILITY))
    dynamics = Dynamics(
        trial.fitted, family.lags, readings, replace(copula, shared=1.0) if shared else copula
    )
    return Candidate(dynamics, trial, likelihoods.sum() / max(len(likelihoods), 1) + gain)


def noise_copula(
    family: Family, mechanism: FittedMechanism, inputs: Parents, rows: Mask
) -> tuple[Copula, float]:
    if not family.grid.panel.timeline or family.ends_series:
        return Copula(), 0.0
    return fit_copula(*family.noise_range(mechanism, inputs, rows))
