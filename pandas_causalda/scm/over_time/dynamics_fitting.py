"""Chooses a node's model over time: the additive one, or its usual mechanism with more inputs."""

from dataclasses import replace

import numpy as np

from pandas_causalda.base.types import Floats
from pandas_causalda.mechanisms import as_mechanism
from pandas_causalda.mechanisms.constraints import Constraints, find_constraints
from pandas_causalda.mechanisms.over_time.additive import (
    NUMBER,
    Location,
    term_values,
)
from pandas_causalda.mechanisms.over_time.copula import Copula
from pandas_causalda.mechanisms.over_time.dynamics import Dynamics
from pandas_causalda.mechanisms.over_time.readings import (
    half_life,
    trimmed,
)
from pandas_causalda.mechanisms.trial import TIE, SelfScoring
from pandas_causalda.scm.diagnostics import CONTRADICTED, review_directions, weaknesses
from pandas_causalda.scm.node import Node
from pandas_causalda.scm.over_time.candidates import (
    Candidate,
    additive_candidate,
    noise_copula,
    usual_candidate,
)
from pandas_causalda.scm.over_time.family import Family
from pandas_causalda.scm.over_time.inputs import (
    context_readings,
    with_readings,
)
from pandas_causalda.scm.over_time.location import (
    drawn_levels,
    fit_location,
    is_ordered,
    is_short_with_feedback,
    level_locations,
    suits_location,
)
from pandas_causalda.scm.over_time.outliers import gross_outliers, outlier_notes
from pandas_causalda.scm.over_time.schedules import is_constant_in_units

_FLEXIBLE = ("auto", "additive", "linear")
"""The mechanisms that take the calendar and the unit as further inputs."""
_MARGIN = 0.1
"""The log-likelihood for each row that outweighs fitting carry-over and noise jointly."""
_RIVAL_WORK = 1_000_000
"""Rows times squared parents. Beyond it, the search for interactions would take most of the fit."""
_SCREENED_ROWS, _ROWS_PER_UNIT = 2000, 30  # enough to measure a difference of `_MARGIN`
EVIDENCE = 0.02
"""The p-value at which a node's own dependence counts, once the table's is established."""


def fit_dynamics(family: Family) -> Node:
    node = family.node
    choice = family.specification.mechanisms.get(node.name, "auto")
    flexible = isinstance(choice, str) and choice in _FLEXIBLE
    if not family.lags and is_constant_in_units(family):
        return replace(node, dynamics=Dynamics(node.mechanism, copula=Copula(persistence=1.0)))
    if not (flexible or family.lags or any(family.rates.values())):
        copula = noise_copula(family, node.mechanism, family.parents, family.usable)[0]
        return replace(node, dynamics=Dynamics(node.mechanism, copula=copula))
    constraints, location = _constraints(family, as_mechanism(choice)), None
    support = node.column.support
    plain = not (node.column.n_levels or support.few_valued or len(support.masses))
    plain &= not (constraints.identity or constraints.fixed_values)
    short = is_short_with_feedback(family)
    modelled = flexible and is_ordered(family) and suits_location(family)
    if modelled and (plain or short or _may_carry_over(family)):
        location = fit_location(family, linear=choice == "linear")
    if location and plain and (outliers := gross_outliers(family, location)).any():
        family = replace(family, outliers=outliers)
        location = fit_location(family, linear=choice == "linear")
    kernels = _kernels(family, location)
    if flexible and short:
        locations = [location] if location else level_locations(family)
        family = replace(family, levels=drawn_levels(locations))
    if location and plain:
        best = additive_candidate(family, location, constraints)
        affordable = len(best.trial.values) * len(family.sources) ** 2 <= _RIVAL_WORK
        if affordable and not (choice == "linear" or family.specification.saturating(node.name)):
            best, kernels = _challenge(family, as_mechanism(choice), best, kernels, constraints)
    else:
        # A root's calendar and level need no interactions, and seeking them is most of its fit.
        choice = "additive" if flexible and choice == "auto" and not family.sources else choice
        best = usual_candidate(family, as_mechanism(choice), flexible, kernels, constraints)
    half_lives = {node.parent_names[i]: half_life(kernel) for i, kernel in kernels.items()}
    dynamics = replace(best.dynamics, half_lives=half_lives)
    dynamics = dynamics if dynamics.posterior else replace(dynamics, additive=location)
    if not family.sources:
        return replace(node, dynamics=dynamics)
    quality = best.trial.quality(node.column)
    outdated = ("Few rows", "Poor fit", "Spread too", CONTRADICTED)
    notes = [note for note in node.notes if not note.startswith(outdated)]
    notes += _contradictions(family) + outlier_notes(family)
    notes += weaknesses(best.trial, quality, family.inputs.take(family.usable))
    rules = dict.fromkeys(
        (*constraints.describe(node.column, family.inputs.columns), *node.constraints)
    )
    return replace(
        node, dynamics=dynamics, quality=quality, notes=tuple(notes), constraints=tuple(rules)
    )


def _contradictions(family: Family) -> list[str]:
    """Those that remain given the time and the unit, which confound rows that are pooled."""
    node = family.node
    if not any(note.startswith(CONTRADICTED) for note in node.notes):
        return []
    inputs = with_readings(family, context_readings(family, same_in_all_units=False))
    signs, rows = family.specification.signs(node.name, family.sources), family.usable
    values, layout = family.values, family.layout
    if not node.column.n_levels:  # pooled ranks would mostly tell large units from small ones
        values = values - layout.each_row(family.unit_means(values)[layout.units])
        spreads = np.sqrt(family.unit_means(values**2))
        values = values / layout.each_row(np.where(spreads > 0, spreads, 1)[layout.units])
    return review_directions(signs, inputs.take(rows), values[rows], node.column)[1]


def _challenge(
    family: Family,
    mechanism: SelfScoring,
    additive: Candidate,
    kernels: dict[int, Floats],
    constraints: Constraints,
) -> tuple[Candidate, dict[int, Floats]]:
    """The additive model, unless the usual mechanism clearly beats it; and the winner's kernels."""
    screened = max(_SCREENED_ROWS, _ROWS_PER_UNIT * family.grid.panel.n_units)

    def rival(kernels: dict[int, Floats], most_rows: int | None = screened) -> Candidate:
        return usual_candidate(family, mechanism, True, kernels, constraints, most_rows)

    if not _is_clearly_better(best := rival(kernels), additive):
        return additive, kernels
    # The beaten model may have made up for the interactions that it lacks with carry-over.
    stated = _kernels(family, None)
    if len(stated) < len(kernels) and (instant := rival(stated)).score > best.score:
        best, kernels = instant, stated
    return (rival(kernels, None) if family.usable.sum() > screened else best), kernels


def _is_clearly_better(rival: Candidate, additive: Candidate) -> bool:
    """A better shape of the noise counts only if it is far better, or the means are no worse."""
    gain = rival.score - additive.score - 2 * TIE / len(additive.trial.values)
    errors = [np.abs(side.trial.values - side.trial.means).mean() for side in (rival, additive)]
    return bool(gain > (_MARGIN if errors[0] <= errors[1] else 4 * _MARGIN))


def _may_carry_over(family: Family) -> bool:
    """A node without children is probably an outcome, and worth the additive model's time."""
    name = family.node.name
    asked = family.specification.saturating(name) or not family.graph.children(name)
    return bool(asked or family.p_values[1] < EVIDENCE)


def _constraints(family: Family, mechanism: SelfScoring) -> Constraints:
    node, rows = family.node, family.usable
    if not mechanism.obeys_constraints or not (node.constraints or family.lags):
        return Constraints()
    inputs = family.inputs.take(rows)
    found = find_constraints(inputs, family.values[rows], node.column)
    signs = family.specification.signs(node.name, family.sources)
    return found.agreeing(dict(signs), inputs, node.column) if signs else found


def _kernels(family: Family, location: Location | None) -> dict[int, Floats]:
    """For each parent that carries over, by its position."""
    kernels = {}
    for term, source in enumerate(location.sources if location else ()):
        if location and source[1] == NUMBER:
            values = term_values(family.inputs, family.layout, source)
            kernels[source[0]] = location.kernel(term, values)
    kernels |= {i: trimmed(rate ** np.arange(2000.0)) for i, rate in family.rates.items()}
    return {position: kernel for position, kernel in kernels.items() if len(kernel) > 1}
