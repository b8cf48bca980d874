"""Ancestral sampling: draws a scenario's steps, parents first."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from pandas_causalda.base.messages import CausalWarning, ExtrapolationWarning
from pandas_causalda.base.noise import Noise
from pandas_causalda.base.progress import pulse
from pandas_causalda.base.types import Floats, Name
from pandas_causalda.data.columns import Column
from pandas_causalda.data.parents import Parents
from pandas_causalda.data.rows import Rows
from pandas_causalda.interventions.actions import (
    Detach,
    Follow,
    FollowPlan,
    Keep,
    Move,
    Replace,
    Revise,
)
from pandas_causalda.interventions.plans import POSITION
from pandas_causalda.scm.node import Node
from pandas_causalda.scm.over_time.cuts import detached_inputs
from pandas_causalda.scm.positivity import extrapolates
from pandas_causalda.scm.rules.enforcement import Enforcer
from pandas_causalda.scm.rules.runs import run_tied
from pandas_causalda.scm.scenario import Scenario, Step

Draw = Callable[[Step, Parents, Floats], Floats]
_SETTLED = 1e-10
"""As a share of a column's range: a smaller change from one pass to the next is rounding."""


def _from_mechanism(step: Step, parents: Parents, noise: Floats) -> Floats:
    return step.node.draw(parents, noise)


def run_steps(
    scenario: Scenario,
    keys: Iterable[Name],
    rows: Rows,
    noise: Noise,
    draw: Draw = _from_mechanism,
    after: Callable[[Name], None] = lambda key: None,
    facts: Rows | None = None,
) -> Floats:
    """Draw these steps into ``rows``, in order. Returns each row's likelihood weight.

    ``after`` is called with each step's key once it is drawn. ``facts`` are the observed rows.
    """
    if not scenario.ties.groups:
        return _run_in_order(scenario, keys, rows, _keyed(noise, rows), draw, after, None)
    run = partial(_run_in_order, draw=draw, after=after)
    return run_tied(scenario, keys, rows, _keyed(noise, rows), facts, run)


def _run_in_order(
    scenario: Scenario,
    keys: Iterable[Name],
    rows: Rows,
    noise: Noise,
    draw: Draw,
    after: Callable[[Name], None],
    enforcer: Enforcer | None,
) -> Floats:
    weights = np.ones(rows.size)

    def run(scenario: Scenario, keys: Iterable[Name]) -> None:
        keys = list(keys)
        for key in enforcer.around(keys) if enforcer else keys:
            if (likelihoods := _run_step(scenario, key, rows, noise, draw, enforcer)) is not None:
                np.multiply(weights, likelihoods, out=weights)
                if not weights.any():
                    break
            after(key)

    if not (rows.layout and scenario.estimand.lagged):
        run(scenario, keys)
        return weights
    for group in scenario.drawing.schedule(keys):
        if len(group) > 1 or group[0] in scenario.estimand.reads(group[0]):
            _settle(scenario, group, rows, run)
        run(scenario, group)
    return weights


def _own_noise(step: Step, rows: Rows, noise: Noise) -> Floats:
    uniform, dynamics = noise.uniform(rows.size, *step.noise_key), step.node.dynamics
    if rows.layout and dynamics and (not step.action or isinstance(step.action, Detach)):
        return dynamics.copula(uniform, rows.layout, noise.branch(*step.noise_key, "shared"))
    return uniform


def _keyed(noise: Noise, rows: Rows) -> Noise:
    return noise.by_row(rows.layout.row_ids) if rows.layout else noise


def _settle(
    scenario: Scenario, loop: list[Name], rows: Rows, run: Callable[[Scenario, list[Name]], None]
) -> None:
    """Solve a feedback loop by fixed-point iteration over whole series, with the same noise.

    Each pass settles at least one more period, and the others as fast as the loop forgets.
    """
    assert rows.layout
    supports = {key: scenario.steps[key].node.column.support for key in loop}
    for key, support in supports.items():
        rows.values.setdefault(key, np.full(rows.size, float(support.low)))
    unheard = replace(scenario, notes={})  # values that have not settled deserve no warning
    for _ in range(rows.layout.periods.shape[1] - 1):
        pulse()
        before = {key: rows.values[key] for key in loop}
        run(unheard, loop)
        if not any(
            (np.abs(rows.values[key] - before[key]) > _SETTLED * (s.high - s.low)).any()
            for key, s in supports.items()
        ):
            break


def _run_step(
    scenario: Scenario, key: Name, rows: Rows, noise: Noise, draw: Draw, enforcer: Enforcer | None
) -> Floats | None:
    """Returns the likelihood weights of a step with a condition."""
    weights = None
    step = scenario.steps[key]
    node, sources, action, _ = step = step._replace(node=step.node.on(rows))
    if isinstance(action, Keep):
        rows.values[key] = rows.seen(sources[0])
        if isinstance(action, Follow):
            rows.values[key] = rows.values[sources[0]]
            for masks in (rows.structural, rows.missing):
                if sources[0] in masks:
                    masks[key] = masks[sources[0]]
        return None
    own = partial(_own_noise, rows=rows, noise=noise)
    uniform = enforcer.uniform(key, step, own) if enforcer else own(step)
    if isinstance(action, Replace):
        parents = rows.parents(scenario.nodes[parent].column for parent in sources)
        values = action.draw(parents, uniform)
        if action.literal is None and node.column.dtype.kind != "f":
            values = _round_at_random(values, node.column, noise)
        _note_unseen(scenario, node.column, values)
    elif isinstance(action, Detach):
        values = draw(step, _detached_parents(scenario, node, action, rows, noise), uniform)
    elif isinstance(action, Move):
        values = _move(scenario, node.column, action, rows.values[sources[0]], noise)
    elif isinstance(action, Revise | FollowPlan):
        values = _revise(scenario, step, action, rows, uniform, noise)
    else:
        parents = node.inputs(rows, sources)
        if key in scenario.conditions:
            values, weights = node.draw_within(parents, uniform, scenario.conditions[key])
        else:
            values = draw(step, parents, uniform)
        if node.structural:
            rows.structural[key] = node.structural(parents)
            if weights is not None:
                weights = weights * ~rows.structural[key]
    if isinstance(action, Detach) or (isinstance(action, Move) and action.moves):
        _note_invented(scenario, node)
    rows.values[key] = _storable(scenario, node.column, values)
    return weights


def draw_missing(scenario: Scenario, keys: Iterable[Name], rows: Rows, noise: Noise) -> None:
    """Draw which values are missing. A node that is intervened on or given never is."""
    noise, keys, drawn = _keyed(noise, rows), list(keys), set()
    for key in keys:
        step = scenario.steps[key]
        if isinstance(step.action, Follow) and step.sources[0] in keys:
            step = scenario.steps[step.sources[0]]
        node, sources, action, _ = step
        if node.structural_rule is None or action or key in scenario.conditions:
            continue
        drawn.add(key)
        missing = ~rows.exists(key)
        if node.at_random:
            uniform = noise.uniform(rows.size, *step.noise_key, "gap")
            pairs = zip(node.parent_names, sources, strict=True)
            masks = {name: rows.missing[source] for name, source in pairs if source in rows.missing}
            missing |= node.at_random.draw(rows.parents(node.parents, sources), masks, uniform)
        rows.missing[key] = missing
    for rule in scenario.ties.missing:
        rule.align(rows, drawn, scenario.actions, noise)


def _detached_parents(
    scenario: Scenario, node: Node, action: Detach, rows: Rows, noise: Noise
) -> Parents:
    if rows.layout:
        return detached_inputs(scenario, node, action, rows, noise, run_steps)
    cut = [name for name in node.parent_names if name not in action.parents]
    untouched, elsewhere = scenario.untouched(), Rows(rows.size)
    run_steps(untouched, untouched.steps_for(cut), elsewhere, noise.branch(node.name, "cut"))
    values = ((elsewhere if p.name in cut else rows).seen(p.name) for p in node.parents)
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


def _revise(
    scenario: Scenario,
    step: Step,
    action: Revise | FollowPlan,
    rows: Rows,
    uniform: Floats,
    noise: Noise,
) -> Floats:
    """The natural values, with those that a plan or a policy gives in their place."""
    column, source = step.node.column, step.sources[0]
    if isinstance(action, FollowPlan):
        wanted = action.at(rows.values[POSITION])
    else:
        columns = (scenario.nodes[name].column for name in (column.name, *action.reads))
        wanted = action.draw(rows.parents(columns, step.sources), uniform)
    alone, natural = np.isnan(wanted), rows.values[source]
    if column.dtype.kind != "f":
        wanted = _round_at_random(wanted, column, noise)
    if source in rows.structural:
        rows.structural[column.name] = rows.structural[source] & alone
        rows.missing[column.name] = rows.structural[source] & alone
    _note_unseen(scenario, column, wanted[~alone & (wanted != natural)])
    return np.where(alone, natural, wanted)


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
    if node.structural:
        message = (
            f"{node.name!r} does not exist in some rows, and an intervened column is never "
            "missing, so it now has a value there too."
        )
        scenario.notes[message] = CausalWarning


def _note_unseen(scenario: Scenario, column: Column, values: Floats) -> None:
    if not extrapolates(column, values):
        return
    if column.n_levels:
        where = "a level that the data never show"
    else:
        ends = map(column.value, (column.support.low, column.support.high))
        low, high = (f"{end:.6g}" if isinstance(end, float) else end for end in ends)
        where = f"values outside its observed range, {low} to {high}"
    message = f"The intervention gives {column.name!r} {where}. What follows is extrapolated."
    scenario.notes[message] = ExtrapolationWarning
