"""Debiasing: what an outcome regression says of the effect, less the bias that its residuals show.

Both methods end here wherever an adjustment set exists, and differ in the outcome regression.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from pandas_causalda.base.types import Floats
from pandas_causalda.data.columns import code_column
from pandas_causalda.data.parents import Parents
from pandas_causalda.effects.features import Features
from pandas_causalda.effects.intervals import Estimate
from pandas_causalda.effects.learners import at_average_levels, fit_mean
from pandas_causalda.effects.projection import Projection
from pandas_causalda.effects.stacking import Stack
from pandas_causalda.effects.study import Study
from pandas_causalda.effects.treatments import Adjustment
from pandas_causalda.gam import Shape
from pandas_causalda.mechanisms.trial import TIE

_LEAST_SCALE = 0.02
"""Of the mean residual's size, so that a rare value where none is expected cannot take over."""


def debiased_model(study: Study, adjustment: Adjustment, *, users_model: bool) -> Estimate:
    """``method="model"``."""
    effects, held_out_error = study.effects, 0.0
    # A user's model may have memorised the rows, and any model has absorbed the clusters' noise.
    if users_model or study.clusters:
        found = debiased(study, adjustment, effects, study.values)
        return replace(found, values=found.values - study.groups.means(effects))
    fitted = study.fitted
    if _may_stack(study, adjustment):
        effects, fitted, held_out_error = _stacked(study, adjustment, fitted)
    # An error that groups outside the graph explain is no noise.
    least_noise = 0.0 if study.query.has_unknown_groups else held_out_error
    return debiased(study, adjustment, effects, study.values - fitted, least_noise=least_noise)


def debiased(
    study: Study,
    adjustment: Adjustment,
    effects: Floats,
    residuals: Floats,
    *,
    shape: Shape = "pairs",
    least_noise: float = 0.0,
    confounders: list[Parents] | None = None,
) -> Estimate:
    """The one-step estimate, from each row's effect and residual under an outcome regression.

    ``confounders`` holds their values in each arm, where mediators are among them.
    """
    treatments, strata, known = adjustment.treatments, study.strata, study.known
    group = code_column(int(strata.max()) + 1), strata.astype(float)

    def inputs(given: list[Floats], others: Parents) -> Parents:
        pairs = zip((t.column for t in treatments), given, strict=True)
        return study.columns([]).joined(*pairs, *others, *adjustment.scores, group)

    def regress() -> tuple[Projection, Callable[[Parents], Floats]]:
        observed = inputs([t.observed for t in treatments], adjustment.confounders).take(known)
        left = residuals[known]
        size_at: Callable[[Parents], Floats] = _ones
        if long_tailed:
            sizes, size_at = _sizes(observed, len(adjustment.scores) + 1, left)
            # As in a Tweedie regression, rows with larger values are more precise for their size.
            weights = np.sqrt(sizes) * (1 if observed.weights is None else observed.weights)
            left, observed = left / sizes, replace(observed, weights=weights)
        # A linear stage follows a flexible regression, whose residuals are all that it can explain.
        outcomes = left if shape == "linear" or long_tailed else study.values[known]
        features = Features(observed, len(treatments), len(adjustment.scores), outcomes, shape)
        clusters = study.units[known] if study.clusters else None
        return Projection(features, observed, clusters, outcomes, left), size_at

    long_tailed = study.long_tailed and not study.clusters
    name = "clustered projection" if study.clusters else "projection"
    projection, size_at = study.query.along_curve(name, adjustment.key, regress)
    arms = [
        inputs([t.settings[arm][0] for t in treatments], others)
        for arm, others in enumerate(confounders or [adjustment.confounders] * 2)
    ]
    scales = [size_at(arms[0]), study.versus_weight * size_at(arms[1])]
    directions = projection.features.differences(arms, scales, study.groups)
    blocks = None if study.clusters or study.blocks is None else study.blocks[known]
    asked = study.groups.members(len(known))[np.flatnonzero(known)]
    found = projection.contrasts(directions, asked, blocks)
    if long_tailed:  # the few rows with most influence seldom show a value from the tail
        noise = np.maximum(found.variances, found.pooled_variances)
    else:  # `least_noise` is in the outcome's units, which relative residuals are not
        noise = found.variances * max(least_noise / (found.noise or np.inf), 1)
    variances = noise + found.squared_biases + study.groups.variances_of_means(effects, study.units)
    dof = found.dof * ((variances + 1e-300) / (noise + 1e-300)).clip(max=1e3) ** 2
    skewness = long_tailed * found.third_moments / (variances**1.5 + 1e-300)
    return Estimate(effects, study.groups.means(effects) + found.values, variances, dof, skewness)


def _ones(inputs: Parents) -> Floats:
    return np.ones(inputs.n_rows)


def _sizes(
    observed: Parents, n_unread: int, residuals: Floats
) -> tuple[Floats, Callable[[Parents], Floats]]:
    """The expected size of each residual, held out; and as a function of the inputs.

    With a long tail, a model errs by a factor, so debiasing works on relative residuals.
    """
    read = Parents(observed.columns[:-n_unread], observed.values[:-n_unread], observed.n_rows)
    scale = fit_mean(at_average_levels(read), np.abs(residuals), "tweedie")
    floor = _LEAST_SCALE * np.abs(residuals).mean()
    return scale.held_out + floor, lambda inputs: scale(inputs) + floor


def _may_stack(study: Study, adjustment: Adjustment) -> bool:
    """For one label treatment, unless the user has said what the mechanisms are like."""
    chosen, (treatment, *others) = study.query.specification, adjustment.treatments
    stated = chosen.monotone or any(
        chosen.mechanisms.get(name, "auto") != "auto" for name in study.untouched.estimand.learned
    )
    # Held-out squared errors cannot rank fits to zeros and a long tail.
    erratic = study.long_tailed and not study.values[study.known].all()
    return bool(treatment.n_cells and study.adjustment_set and not (others or stated or erratic))


def _stacked(study: Study, adjustment: Adjustment, fitted: Floats) -> tuple[Floats, Floats, float]:
    """Effects, fitted values and held-out error: the model's, or a clearly better `Stack`'s."""
    (treatment,), confounders = adjustment.treatments, adjustment.confounders
    rows, values = confounders.take(study.known), study.values[study.known]
    fit = partial(Stack, treatment.cells[study.known], treatment.n_cells, rows, values)
    stack = study.query.along_curve("stack", treatment.levels, fit)
    error = np.average((values - fitted[study.known]) ** 2, weights=rows.weights)
    to_beat = min(stack.plain_error, error * stack.optimism)
    if stack.error * np.exp(2 * TIE / len(values)) >= to_beat:
        return study.effects, fitted, to_beat
    mean = stack.at(confounders)
    return treatment.effects(mean), mean(treatment.observed), stack.error
