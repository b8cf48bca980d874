"""Fits the additive model over time to a node and its parents."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import ndtri

from pandas_causalda.base.types import Floats, Mask
from pandas_causalda.mechanisms.base import even_noise
from pandas_causalda.mechanisms.over_time.additive import NUMBER, Location, indicator, term_values
from pandas_causalda.mechanisms.over_time.readings import number_column
from pandas_causalda.scm.over_time.family import FEWEST_ROWS, Family

_MOST_LEVELS = 24  # of a parent; each costs a term
_MOST_LABELS = 6  # of the node; each costs a fit
_LONG = 80  # periods; Nickell's bias falls with their number, and is then a few percent


def complete_rows(family: Family) -> Mask:
    return np.asarray(np.isfinite([family.values, *family.inputs.values]).all(axis=0))


def is_ordered(family: Family) -> bool:
    """Whether the node is a number, a flag or an ordered label."""
    return family.node.column.n_levels <= 2 or family.node.column.kind == "ordinal"


def suits_location(family: Family) -> bool:
    """Whether all the node's parents can be terms."""
    special = family.time_parent, family.unit_parent
    parents = [parent for i, parent in enumerate(family.inputs.columns) if i not in special]
    return bool(
        family.grid.panel.timeline
        and parents
        and not family.ends_series
        and all(parent.n_levels <= _MOST_LEVELS for parent in parents)
        and not any(family.nodes[name].structural for name in family.sources)
        and (rows := complete_rows(family)).sum() >= FEWEST_ROWS
        and np.ptp(family.values[rows])
    )


def is_short_with_feedback(family: Family) -> bool:
    panel = family.grid.panel
    return panel.n_units > 1 and panel.n_periods < _LONG and bool(family.answering)


def level_locations(family: Family) -> list[Location]:
    """For labels without an order, a linear probability model of each of the commonest."""
    if not suits_location(family):
        return []
    labels, counts = np.unique(family.values[complete_rows(family)], return_counts=True)
    commonest = labels[np.argsort(-counts, kind="stable")[:_MOST_LABELS]]
    return [fit_location(family, linear=True, label=int(label)) for label in commonest]


def drawn_levels(locations: list[Location]) -> tuple[Floats, ...]:
    """For each model whose units' levels are random, one draw of them from their posterior.

    An estimated level holds its unit's noise, which biases whatever answers that noise (Nickell's
    bias). A drawn one relates to the rows as the true one does, as in multiple imputation.
    """
    return tuple(
        model.level + model.level_error * ndtri(even_noise(len(ranks)))[ranks]
        for model in (location.model for location in locations)
        if model.level_error.any()
        for ranks in [np.argsort(np.argsort(model.level, kind="stable"))]
    )


def fit_location(family: Family, *, linear: bool, label: int = NUMBER) -> Location:
    """Of the node's values, or of its having one ``label``."""
    from pandas_causalda.temporal import Parent, fit_panel

    layout, inputs, name = family.layout, family.histories, family.node.name
    timeline = family.grid.panel.timeline
    assert timeline
    rows, feedback = complete_rows(family), family.answering
    sources, parents = _sources(family, rows, label), []
    for position, level in sources:
        source, is_lag = family.sources[position], position >= len(family.node.parents)
        # A parent whose lags are spelled out needs no carry-over besides.
        instant = level != NUMBER or is_lag or source in family.sources[len(family.node.parents) :]
        word: Any = family.specification.monotone.get((source, name), "auto")
        parents.append(
            Parent(
                term_values(inputs, layout, (position, level)),
                "linear" if linear and word == "auto" else word,
                family.rates.get(position, 0.0 if instant else None),
                feedback=source in feedback and source != name,
                own_lag=source == name and level == label,
            )
        )
    weights = None if family.grid.weights is None else layout.grid(family.grid.weights)
    values = family.values if label == NUMBER else indicator(family.values, label)
    additive = linear or family.specification.mechanisms.get(name) == "additive"
    guessed = (np.isnan(family.inputs.values) & ~np.isnan(inputs.values)).any(axis=0)
    outcome = layout.grid(np.where(guessed, np.nan, values))
    model = fit_panel(outcome, parents, timeline.seasons, weights, additive=additive)
    unit = family.unit_parent
    location = Location(
        number_column("location", values[rows]),
        model,
        tuple(sources),
        family.time_parent,
        unit,
        np.empty(0) if unit is None else np.round(family.unit_means(inputs.values[unit]), 9),
        tuple(lag.periods for lag in family.lags),
    )
    return replace(location, start=_start(family, values, location))


def _sources(family: Family, rows: Mask, label: int) -> list[tuple[int, int]]:
    sources = []
    for position, (column, values) in enumerate(family.inputs):
        directed = (family.sources[position], family.node.name) in family.specification.monotone
        if position in (family.time_parent, family.unit_parent) or not np.ptp(values[rows]):
            continue
        if label != NUMBER and family.sources[position] == family.node.name:
            sources.append((position, label))
        elif column.n_levels <= 2 or directed:
            sources.append((position, NUMBER))
        else:
            levels, counts = np.unique(values[rows], return_counts=True)
            sources += [(position, int(level)) for level in np.delete(levels, counts.argmax())]
    return sources


def _start(family: Family, values: Floats, location: Location) -> float:
    """How far the first periods lie from the model, which could not be fitted on them."""
    layout = family.layout
    errors: Floats = layout.grid(values - location.read(family.histories, layout))
    firsts = (family.grid.panel.weights > 0).argmax(axis=1)[:, None]
    early = (layout.periods < firsts + max(location.lags, default=0)) & ~np.isnan(errors)
    return float((errors / location.model.size[:, None])[early].sum() / (early.sum() + 1))
