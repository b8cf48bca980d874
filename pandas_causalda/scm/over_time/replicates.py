"""Other fits of a node over time that the data allow about as well. Intervals come from them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pandas_causalda.base.types import Mask
from pandas_causalda.data.rows import Rows
from pandas_causalda.mechanisms import as_mechanism
from pandas_causalda.mechanisms.constraints import find_constraints
from pandas_causalda.mechanisms.over_time.additive import Location, term_values
from pandas_causalda.scm.node import Node
from pandas_causalda.scm.over_time.inputs import arranged
from pandas_causalda.scm.specification import Specification


def posterior_draws(node: Node, facts: Rows, count: int) -> Iterator[Node] | None:
    """The node with each of ``count`` draws of its curves, or None if it has no posterior."""
    dynamics, layout = node.dynamics, facts.layout
    if not (dynamics and layout and dynamics.readings):
        return None
    location, *others = dynamics.readings
    if not isinstance(location, Location) or not location.sources:
        return None
    model, inputs = location.model, node.inputs(facts)
    shown = layout.grid(np.bincount(layout.cells, minlength=layout.size))
    shares = shown / np.bincount(layout.units, shown.sum(axis=1))[layout.units, None]
    # Each unit keeps its mean, which the data settle far better than any curve.
    shifts = np.zeros((len(model.draws[0].weights), len(layout.units)))
    for point, draws, source in zip(model.terms, model.draws, location.sources, strict=True):
        values = term_values(inputs, layout, source)
        shifts += point.for_units(layout.units).unit_totals(values, shares).sum(axis=0)
        shifts -= draws.for_units(layout.units).unit_totals(values, shares)

    def drawn(index: int) -> Node:
        terms = tuple(
            replace(term, curves=term.curves[[index]], weights=term.weights[[index]])
            for term in model.draws
        )
        level = model.level + np.bincount(layout.units, shifts[index], len(model.level))
        if joint := model.interactions:
            joint = replace(joint, coefficients=joint.draws[index])
        varied = replace(model, terms=terms, level=level, interactions=joint)
        reading = replace(location, model=varied)
        return replace(node, dynamics=replace(dynamics, readings=(reading, *others)))

    return map(drawn, np.linspace(0, len(shifts) - 1, count).astype(int).tolist())


def refitted(specification: Specification, node: Node, facts: Rows, among: Mask) -> Node:
    """The node with its mechanism learned again from some rows of whole series.

    It reads the same lags, carry-over and calendar, which come from all the rows.
    """
    inputs, name, dynamics = node.inputs(facts), node.name, node.dynamics
    usable = among & facts.recorded(name)
    if usable.sum() < 2:
        return node
    lags, readings = (dynamics.lags, dynamics.readings) if dynamics else ((), ())
    mechanism = as_mechanism(specification.mechanisms.get(name, "auto"))
    mechanism = arranged(mechanism, specification, node, lags, readings)
    problem = inputs.take(usable), facts.values[name][usable], node.column
    found = node.constraints and mechanism.obeys_constraints and find_constraints(*problem)
    fitted = (found.trial(mechanism, *problem) if found else mechanism.trial(*problem)).fitted
    if dynamics:
        return replace(node, dynamics=replace(dynamics, mechanism=fitted))
    return replace(node, mechanism=fitted)
