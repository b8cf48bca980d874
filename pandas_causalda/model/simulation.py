"""The one sampling loop."""

from collections.abc import Iterable

import numpy as np

from pandas_causalda._types import Floats, Name
from pandas_causalda.columns import Column
from pandas_causalda.interventions.actions import Detach, Move, Replace
from pandas_causalda.mechanisms import Parents
from pandas_causalda.messages import CausalWarning, ExtrapolationWarning
from pandas_causalda.model.node import Node
from pandas_causalda.model.noise import Noise
from pandas_causalda.model.rows import Rows
from pandas_causalda.model.scenario import Scenario


def simulate(scenario: Scenario, names: Iterable[Name], rows: Rows, noise: Noise) -> Floats:
    """Draw these nodes into ``rows``, parents first. Returns each row's chance of the givens.

    A value that ``rows`` already holds for a shifted or scaled node is its natural value.
    """
    weights = np.ones(rows.size)
    for name in names:
        node, action = scenario.nodes[name], scenario.actions.get(name)
        own_noise = noise.uniform(rows.size, name)
        if isinstance(action, Replace):
            parents = rows.parents(scenario.nodes[parent].column for parent in action.parents)
            values = action.draw(parents, own_noise)
            if action.literal is None and node.column.dtype.kind != "f":
                values = _round_at_random(values, node.column, noise)
            _note_unseen(scenario, node.column, values)
        elif isinstance(action, Detach):
            values = node.draw(_detached_parents(scenario, node, action, rows, noise), own_noise)
        elif isinstance(action, Move):
            natural = rows.values.get(name)
            if natural is None:
                natural = node.draw(rows.parents(node.parents), own_noise)
            values = _move(scenario, node.column, action, natural, noise)
        else:
            parents = rows.parents(node.parents)
            if name in scenario.conditions:
                values, chances = node.draw_within(parents, own_noise, scenario.conditions[name])
                weights *= chances
                if not weights.any():
                    break
            else:
                values = node.draw(parents, own_noise)
            if node.absence and node.absence.rules:
                rows.absent[name] = node.absence(parents)
                if name in scenario.conditions:
                    weights *= ~rows.absent[name]
        if isinstance(action, Detach | Move):
            _note_invented(scenario, node)
        rows.values[name] = _storable(scenario, node.column, values)
    return weights


def draw_gaps(scenario: Scenario, names: Iterable[Name], rows: Rows, noise: Noise) -> None:
    """Hide values as the data do. A node that is intervened on or given is never missing."""
    for name in names:
        node = scenario.nodes[name]
        if node.absence is None or name in scenario.actions or name in scenario.conditions:
            continue
        hidden = rows.absent.get(name, np.zeros(rows.size, dtype=bool))
        if node.unrecorded:
            chance = noise.uniform(rows.size, name, "gap")
            hidden = hidden | node.unrecorded.draw(rows.parents(node.parents), rows.hidden, chance)
        rows.hidden[name] = hidden


def _detached_parents(
    scenario: Scenario, node: Node, action: Detach, rows: Rows, noise: Noise
) -> Parents:
    untouched, elsewhere = Scenario(scenario.graph, scenario.nodes), Rows(rows.size)
    simulate(untouched, untouched.ancestry(action.cut), elsewhere, noise.branch(node.name, "cut"))
    values = ((elsewhere if p.name in action.cut else rows).seen(p.name) for p in node.parents)
    return Parents(node.parents, tuple(values), rows.size)


def _move(scenario: Scenario, column: Column, move: Move, natural: Floats, noise: Noise) -> Floats:
    wanted = _round_at_random(natural * move.factor + move.amount, column, noise)
    values = wanted.clip(*move.limits)
    if (values != wanted).any():
        bound = column.value(values[np.argmax(values != wanted)])
        message = (
            f"Some values of {column.name!r} were clipped at its natural bound, {bound}, so its "
            "mean moves less than asked. If that is no true bound, pass clip=False."
        )
        scenario.notes[message] = CausalWarning
    _note_unseen(scenario, column, values[values != natural])
    return values


def _round_at_random(values: Floats, column: Column, noise: Noise) -> Floats:
    """Round up as often as the fraction says, which keeps the mean."""
    if not column.resolution:
        return values
    steps = values / column.resolution
    whole = np.floor(steps)
    whole += noise.uniform(len(values), column.name, "round") < steps - whole
    return whole * column.resolution


def _storable(scenario: Scenario, column: Column, values: Floats) -> Floats:
    """Values as the dtype can hold them, since children must see what the user will."""
    if not (capacity := column.capacity):
        return values
    stored = values.clip(*capacity)
    if column.name in scenario.actions and (stored != values).any():
        message = f"Some values of {column.name!r} stop at the limit of {column.dtype}."
        scenario.notes[f"{message} Convert it to a wider dtype."] = CausalWarning
    return stored


def _note_invented(scenario: Scenario, node: Node) -> None:
    if node.absence and node.absence.rules:
        message = (
            f"{node.name!r} does not exist in some rows, and an intervened column is never "
            "missing, so it now has a value there too."
        )
        scenario.notes[message] = CausalWarning


def _note_unseen(scenario: Scenario, column: Column, values: Floats) -> None:
    if not column.unseen(values).any():
        return
    if column.n_levels:
        where = "a level that the data never show"
    else:
        ends = map(column.value, (column.support.low, column.support.high))
        low, high = (f"{end:.6g}" if isinstance(end, float) else end for end in ends)
        where = f"values outside its observed range, {low} to {high}"
    message = f"The intervention gives {column.name!r} {where}. What follows is extrapolated."
    scenario.notes[message] = ExtrapolationWarning
