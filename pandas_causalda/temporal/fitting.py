"""Fits a numeric column of a panel, given its parents."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pandas_causalda.base.types import Floats, Ints, Mask
from pandas_causalda.temporal.baseline import Baseline
from pandas_causalda.temporal.between import between_units
from pandas_causalda.temporal.model import PanelModel
from pandas_causalda.temporal.posterior import DRAWS, sample_terms
from pandas_causalda.temporal.priors import Parent
from pandas_causalda.temporal.units import unit_means, within_units


def fit_panel(
    outcome: Floats,
    parents: Sequence[Parent],
    seasons: Sequence[float] = (),
    weights: Floats | None = None,
    seed: int = 0,
    *,
    additive: bool = False,
) -> PanelModel:
    """Fit an outcome (unit, period) given its parents, its calendar and AR(1) noise.

    Parameters
    ----------
    outcome
        NaN where a period was skipped. Rows that lack a parent are not fitted either.
    parents
        Their order does not affect the result, and nor does that of the units.
    seasons
        Lengths of cycles, in periods: ``[52.18]`` for weeks, ``[7, 365.25]`` for days.
    weights
        Sampling weights (unit, period).
    seed
        For the posterior draws.
    additive
        Whether to rule out that the calendar and the parents multiply each other.

    Returns
    -------
    PanelModel
    """
    weights = np.ones(outcome.shape) if weights is None else weights
    rows = np.isfinite([outcome, *(parent.values for parent in parents)]).all(0) & (weights > 0)
    if rows.sum() < 3:
        raise ValueError("Fewer than three rows have the outcome and all of its parents.")
    order, units = _canonical_order(outcome, parents, rows)
    ordered = [replace(parents[j], values=parents[j].values[units]) for j in order]
    rng = np.random.default_rng(seed)
    model = _fit(outcome[units], ordered, rows[units], weights[units], seasons, additive, rng)
    terms, draws = (tuple(side[j] for j in order.argsort()) for side in (model.terms, model.draws))
    joint = model.interactions and model.interactions.for_parents(order.argsort())
    return replace(model, terms=terms, draws=draws, interactions=joint).for_units(units.argsort())


def _canonical_order(outcome: Floats, parents: Sequence[Parent], rows: Mask) -> tuple[Ints, Ints]:
    """Parents and units sorted by their contents, so that each meets the same random numbers."""
    columns = np.where(rows, [outcome, *(parent.values for parent in parents)], 0)
    columns /= np.abs(columns).max(axis=(1, 2), keepdims=True) + 1e-300
    keys = (columns * (2 + np.cos(np.arange(rows.shape[1])))).sum(axis=2)
    order = np.argsort((keys[1:] * (np.abs(keys[0]) + 1)).sum(axis=1), kind="stable")
    return order, np.lexsort([*keys[1:][order], keys[0]])


def _fit(
    outcome: Floats,
    parents: list[Parent],
    rows: Mask,
    weights: Floats,
    seasons: Sequence[float],
    additive: bool,
    rng: np.random.Generator,
) -> PanelModel:
    varying = [parent for parent in parents if _varies(parent.values, rows)]
    baseline = Baseline(outcome, varying, rows, weights, seasons, additive)
    sampled, coefficients = sample_terms(baseline, rng)
    fitted = dict(zip(varying, sampled, strict=True))
    parts = [term(parent.values) for parent, (term, _) in fitted.items()]
    joint = None
    if baseline.products and coefficients:
        joint, products = baseline.products.finish(parts, *coefficients)
        parts.append(products)
    model = baseline.finish(sum(parts))
    level = model.level
    if constant := [parent for parent in parents if parent not in fitted]:
        levels = np.tile(level, (DRAWS, 1))
        shares = rows / rows.sum(axis=1, keepdims=True).clip(1)
        for parent, (term, draws) in fitted.items():
            levels += term.unit_totals(parent.values, shares).sum(axis=0)
            levels -= draws.unit_totals(parent.values, shares)
        values = np.array([unit_means(parent.values, rows) for parent in constant])
        deviation = float(outcome[rows].std()) or 1.0
        found = between_units(values, levels, unit_means(weights, rows), deviation, rng)
        fitted |= zip(constant, found, strict=True)
        level = level - sum(term.weights[0] * term.usual for term, _ in found)
    terms, draws_of = (tuple(fitted[parent][side] for parent in parents) for side in (0, 1))
    places = np.array([varying.index(parent) if parent in varying else -1 for parent in parents])
    joint = joint and joint.for_parents(places)
    return replace(model, terms=terms, draws=draws_of, level=level, interactions=joint)


def _varies(values: Floats, rows: Mask) -> bool:
    return bool(np.abs(within_units(values, rows)).max() > 1e-10 * np.abs(values[rows]).max())
