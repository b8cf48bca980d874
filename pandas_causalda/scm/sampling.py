"""Samples block by block: new rows, or a frame's rows under an intervention."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.base.messages import CausalWarning
from pandas_causalda.base.noise import Noise
from pandas_causalda.base.types import Mask, Name
from pandas_causalda.data.columns.notes import unseen_note
from pandas_causalda.data.rows import BLOCK_ROWS, Rows, blocks
from pandas_causalda.graph.factorisation import natural
from pandas_causalda.interventions.actions import Follow, FollowPlan
from pandas_causalda.interventions.plans import POSITION
from pandas_causalda.scm.conditioning import draw_given
from pandas_causalda.scm.missing.imputation import impute
from pandas_causalda.scm.over_time.histories import scattered_rows
from pandas_causalda.scm.over_time.series import as_series
from pandas_causalda.scm.positivity import confounded_treatments, note_poor_overlap
from pandas_causalda.scm.rules.repairs import obey_rules
from pandas_causalda.scm.scenario import Scenario
from pandas_causalda.scm.simulation import draw_missing, run_steps

_SWEEPS = 3
"""Of Gibbs sampling. The first ignores imputed children, so a row with several needs more."""


def simulate(
    scenario: Scenario, n: int, noise: Noise, *, missing: bool, first_block: int = 0
) -> Iterator[Rows]:
    """n new rows, block by block. With ``missing``, values are missing as in the data.

    Over time, they are drawn at random from new histories.
    """
    given = draw_given(scenario, n, noise) if scenario.conditions and n else None
    keys = [key for key in scenario.steps if given is None or key not in given.values]
    for index, block in enumerate(blocks(n), first_block):
        positions = np.arange(block.start, block.stop)
        rows, branch = (
            Rows(len(positions)) if given is None else given.take(positions),
            noise.branch(index),
        )
        if scenario.panel and given is None:
            rows = scattered_rows(scenario, rows.size, branch)
        else:
            run_steps(scenario, keys, rows, branch)
        if not index:
            note_poor_overlap(scenario, confounded_treatments(scenario), rows)
        if missing:
            draw_missing(scenario, scenario.steps, rows, branch)
        yield rows


def intervene(
    scenario: Scenario, frame: pd.DataFrame, noise: Noise, first_block: int = 0
) -> Iterator[Rows]:
    """The frame's rows, with the intervened nodes and their descendants drawn again."""
    keys = scenario.estimand.redrawn
    sources = {source for key in keys for source in scenario.steps[key].sources}.difference(keys)
    needed = {scenario.steps[source].node.name for source in sources}
    treatments = confounded_treatments(scenario)
    needed.update(*(scenario.nodes[name].parent_names for name in treatments))
    needed.update(scenario.tied_inputs())
    for index, facts, branch in read_blocks(scenario, frame, needed, noise, first_block):
        rows = starting_rows(scenario, facts)
        run_steps(scenario, keys, rows, branch, facts=facts)
        if not index:
            note_poor_overlap(scenario, treatments, rows)
        draw_missing(scenario, keys, rows, branch)
        _keep_unplanned(scenario, rows)
        yield rows.observed_cells()


def read_blocks(
    scenario: Scenario, frame: pd.DataFrame, needed: set[Name], noise: Noise, first_block: int
) -> Iterator[tuple[int, Rows, Noise]]:
    """Each block's number, rows and noise. Over time there is one, whose noise any part shares."""
    if series := read_series(
        scenario, frame, needed, noise.branch("impute"), first_block * BLOCK_ROWS
    ):
        yield first_block, series, noise
        return
    for index, block in enumerate(blocks(len(frame)), first_block):
        branch = noise.branch(index)
        rows = read_rows(scenario, frame.iloc[block], needed, branch.branch("impute"), block.start)
        yield index, rows, branch


def read_series(
    scenario: Scenario, frame: pd.DataFrame, needed: set[Name], noise: Noise, first_row: int = 0
) -> Rows | None:
    """As `read_rows`, but as whole series, or None if the rows count as independent.

    ``Rows.layout.cells`` gives the place of each of the frame's rows.
    """
    if not scenario.panel or frame.empty:
        return None
    needed = needed | {parent for parent, _, _ in scenario.graph.lagged}
    return as_series(
        scenario, frame, lambda rows: read_rows(scenario, rows, needed, noise), first_row
    )


def unplanned(scenario: Scenario, rows: Rows) -> dict[Name, Mask]:
    """For each column that follows a plan, the rows that the plan leaves alone."""
    return {
        name: np.isnan(action.at(rows.values[POSITION]))
        for name, action in scenario.actions.items()
        if isinstance(action, FollowPlan)
    }


def _keep_unplanned(scenario: Scenario, rows: Rows) -> None:
    """A cell that its plan skips stays as it is, and so does a row that nothing is done to."""
    alone = unplanned(scenario, rows)
    if alone and len(alone) == sum(not isinstance(a, Follow) for a in scenario.actions.values()):
        untouched: Mask = np.logical_and.reduce(list(alone.values()))
        if rows.layout:  # an entry reaches the later rows of its series
            untouched = np.logical_and.accumulate(rows.layout.grid(untouched), axis=1).ravel()
        rows.kept |= dict.fromkeys(scenario.affected(), untouched)
    rows.kept |= {name: alone[name] for name in alone.keys() - scenario.estimand.changed}


def starting_rows(scenario: Scenario, facts: Rows) -> Rows:
    """The observed values that the interventions leave standing, under their steps' keys."""
    changed = scenario.estimand.changed

    def standing(arrays: dict[Name, Any]) -> dict[Name, Any]:
        return {
            natural(name) if name in scenario.actions else name: array
            for name, array in arrays.items()
            if name not in changed
        }

    masks = standing(facts.structural), standing(facts.missing)
    return Rows(facts.size, standing(facts.values), *masks, layout=facts.layout)


def read_rows(
    scenario: Scenario, frame: pd.DataFrame, needed: set[Name], noise: Noise, start: int = 0
) -> Rows:
    """Encode the needed nodes. Missing values are imputed given the rest of the row.

    ``start`` is the first row's place in the plans.
    """
    rows = Rows(len(frame))

    def encode(names: Any) -> None:
        for name in names:
            column = scenario.nodes[name].column
            rows.values[name] = column.read(frame[name])
            if (missing := np.isnan(rows.values[name])).any():
                rows.missing[name] = missing
                if note := unseen_note(column, frame[name]):
                    scenario.notes[note] = CausalWarning

    encode(needed)
    if rows.missing:
        encode(scenario.nodes.keys() - needed)
        impute(scenario.nodes, rows, noise, _SWEEPS)
        obey_rules(scenario.ties, scenario.nodes, rows, noise)
    rows.values[POSITION] = np.arange(start, start + rows.size, dtype=float)
    return rows
