"""One contrast with its interval, from the estimator that suits it. All three verbs end here."""

from dataclasses import dataclass, replace

import numpy as np

from pandas_causalda.base.messages import NotEstimableError
from pandas_causalda.base.noise import Noise
from pandas_causalda.base.threads import one_thread
from pandas_causalda.base.types import Floats, Name
from pandas_causalda.effects.carry_over import group_steps
from pandas_causalda.effects.debiasing import debiased_model
from pandas_causalda.effects.directions import implied_signs
from pandas_causalda.effects.dml import double_ml
from pandas_causalda.effects.groups import Groups
from pandas_causalda.effects.half_sampling import half_sampled
from pandas_causalda.effects.instrumental import instrumented
from pandas_causalda.effects.intervals import (
    NORMAL_QUANTILE,
    Estimate,
    aligned,
    confidence_limits,
    noise_in,
    signed,
)
from pandas_causalda.effects.notes import Notes, note_on_runs, notes_on, notes_on_dependence
from pandas_causalda.effects.over_time import cuts_across_series, deviations
from pandas_causalda.effects.preparation import study_of
from pandas_causalda.effects.query import EffectQuery
from pandas_causalda.effects.sequential import sequentially_debiased
from pandas_causalda.effects.serial import in_runs
from pandas_causalda.effects.study import Study
from pandas_causalda.effects.treatments import MOST_CELLS, Adjustment, read_treatments
from pandas_causalda.scm import FittedModel

_FEWEST_ROWS = 8


@dataclass(frozen=True, eq=False)
class Contrast:
    """The outcome under a query's ``do``, less that under its ``versus``."""

    groups: Groups
    individual: Floats
    """For each of the groups' rows."""
    figures: Floats
    """The estimates, lower ends and upper ends: one for each group, and a last for all."""
    errors: Floats
    """Their standard errors."""
    notes: Notes
    unsupported: dict[Name, float]
    """Per treatment, the share of the rows for which positivity fails."""
    study: Study | None
    """None where the interventions cannot reach the outcome."""

    @property
    def scope(self) -> str:
        """What a title must add about later rows."""
        return ", carry-over included" if self.study and self.study.carries_over else ""


def contrast(
    query: EffectQuery, model: FittedModel | None, noise: Noise, method: str = "model"
) -> Contrast:
    """Estimate it with the user's ``model``, or else with one fitted to the query's rows."""
    if not query.treatments:
        groups = query.groups(np.ones(len(query.data), dtype=bool))
        zeros = np.zeros(len(groups.rows)), np.zeros((3, len(groups.sizes))), 0 * groups.sizes
        return Contrast(groups, *zeros, {}, {}, None)
    with one_thread():
        study = study_of(query, model, noise, method)
        debiased = model is None or method != "model"
        found = _estimated(study, method, debiased=debiased)
        if runs := in_runs(study):
            found = _widened(found, _estimated(runs, method, debiased=debiased))
    notes = notes_on_dependence(study) | (note_on_runs(runs) if runs else {})
    return replace(found, notes=found.notes | notes)


def _estimated(study: Study, method: str, *, debiased: bool) -> Contrast:
    if method == "iv":
        return Contrast(study.groups, *instrumented(study), {}, study)
    if study.series:
        individual, figures = _figures_over_time(study, debiased=debiased)
        errors, unsupported = (figures[2] - figures[1]) / (2 * NORMAL_QUANTILE), dict[Name, float]()
    else:
        individual, figures, errors, unsupported = _figures(study, method, debiased=debiased)
    notes = notes_on(study, bounded=np.isfinite(figures[1, -1]), debiased=debiased)
    return Contrast(study.groups, individual, figures, errors, notes, unsupported, study)


def _widened(independent: Contrast, clustered: Contrast) -> Contrast:
    """The estimates stay those of independent rows, so that no order of the rows moves them."""
    (values, low, high), (_, lower, higher) = independent.figures, clustered.figures
    return replace(
        clustered,
        individual=independent.individual,
        figures=np.array([values, np.fmin(low, lower), np.fmax(high, higher)]),
        errors=np.fmax(independent.errors, clustered.errors),
    )


def _figures_over_time(study: Study, *, debiased: bool) -> tuple[Floats, Floats]:
    """The rows' effects, and the groups' estimates, lower ends and upper ends."""
    groups, signs = study.groups, implied_signs(study)
    effects, reach = study.effects, deviations(study)
    centres = groups.means(effects)
    if cuts_across_series(study):
        steps, shifts, margins = group_steps(study)
        effects, centres = effects + steps * debiased, centres + shifts
        reach = np.copysign(np.hypot(reach, margins), [[-1], [1]])
    values, ends = groups.means(effects), centres + reach * np.sqrt(study.inflation())
    figures = np.array([values, np.minimum(ends[0], values), np.maximum(ends[1], values)])
    return effects[groups.rows], signed(figures, signs)


def _figures(
    study: Study, method: str, *, debiased: bool
) -> tuple[Floats, Floats, Floats, dict[Name, float]]:
    """The `Contrast`'s individual effects, figures, errors and positivity failures."""
    treatments, groups, moved = read_treatments(study), study.groups, _moved(study)
    if method == "dml":
        _require_adjustable(study, adjustable=treatments is not None)
    plug_in, unsupported, experiment = groups.means(study.effects), {}, False
    if treatments is not None and not moved[groups.rows].any():
        return study.effects[groups.rows], np.zeros((3, len(plug_in))), 0 * plug_in, {}
    unseen = any(treatment.lacks_evidence(study.known) for treatment in treatments or ())
    if unseen or study.known.sum() < _FEWEST_ROWS:
        estimate = Estimate(study.effects, plug_in, plug_in * 0 + np.inf, np.ones(len(plug_in)))
    elif treatments is None:
        estimate = (study.query.through and sequentially_debiased(study)) or half_sampled(study)
    else:
        adjustment = Adjustment.of(study, treatments)
        unsupported = adjustment.unsupported
        # The arms of an experiment are compared by their means, whatever a model makes of them.
        experiment = not adjustment.confounders.columns and all(t.n_cells for t in treatments)
        if method == "dml":
            estimate = double_ml(study, adjustment)
        else:
            estimate = debiased_model(study, adjustment, users_model=not debiased)
    estimate = replace(estimate, variances=estimate.variances * study.inflation())
    signs, effects = implied_signs(study), estimate.individual if debiased else study.effects
    low, high = confidence_limits(estimate, signs)
    values = signed(estimate.values, signs) if debiased else plug_in
    if method == "model" and not study.query.has_unknown_groups:
        # The groups share what the average drops, so that they keep their differences.
        step = values[-1] - groups.means(effects)[-1]
        # The debiasing regression is blind to stated directions, so it cannot overrule the model.
        dropped = step if signs[-1] else noise_in(step, estimate.errors[-1]) * (not experiment)
        shares = groups.means(moved) / (groups.means(moved)[-1] or 1)
        values = signed(values - dropped * shares, signs)
    values[-1] = np.average(values[:-1], weights=groups.sizes[:-1])
    figures = np.array([values, np.minimum(low, values), np.maximum(high, values)])
    return aligned(effects, values, groups, moved, signs), figures, estimate.errors, unsupported


def _moved(study: Study) -> Floats:
    """Per row, how often the arms give it different treatments."""
    if not study.versus_weight:
        return np.ones(study.facts.size)
    first, second = (simulated.settings for simulated in study.simulated)
    moved = np.where(study.effects == 0, 0, 1e-9)
    for name in first.keys() & second.keys():
        a, b = first[name], second[name]
        moved += ((a != b) & ~(np.isnan(a) & np.isnan(b))).mean(axis=0)
    return moved


def _require_adjustable(study: Study, *, adjustable: bool) -> None:
    query = study.query
    query.one_treatment("method='dml'")
    if study.adjustment_set is None:
        raise NotEstimableError(
            f"No adjustment set blocks the back-door paths from {query.treatments[0]!r} to "
            f"{query.outcome!r}, and method='dml' needs one. The effect is identified through "
            "the mediators: use method='model'."
        )
    if not adjustable:
        raise ValueError(
            f"method='dml' compares at most {MOST_CELLS} levels of {query.treatments[0]!r} at "
            "a time. Use method='model'."
        )
