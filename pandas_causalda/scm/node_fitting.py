"""Fits one node: its constraints, its mechanism and its missing values."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from pandas_causalda.base.threads import one_thread
from pandas_causalda.base.types import Ints, Mask
from pandas_causalda.data.columns import Column
from pandas_causalda.data.parents import Parents
from pandas_causalda.data.rows import Rows
from pandas_causalda.gam import Signs
from pandas_causalda.mechanisms.constraints import Constraints, find_constraints
from pandas_causalda.mechanisms.constraints.bounds import (
    without_false_bounds,
    without_inherited_bounds,
)
from pandas_causalda.mechanisms.trial import SelfScoring
from pandas_causalda.scm.diagnostics import review_directions, weaknesses
from pandas_causalda.scm.missing.missingness import StructuralRule, fit_at_random
from pandas_causalda.scm.node import Node

_WELL_EXPLAINED = 0.8
"""Only where the parents explain this much can their range pass for a bound of the column."""


class Family(NamedTuple):
    """What is known of a node before its mechanism is fitted."""

    column: Column
    parents: tuple[Column, ...]
    structural_rule: StructuralRule | None
    constraints: Constraints

    @classmethod
    def of(
        cls, column: Column, parents: tuple[Column, ...], rule: StructuralRule | None, rows: Rows
    ) -> "Family":
        """Constraints are read off recorded values only, since imputed ones would break them."""
        inputs, values = _recorded(parents, rows), rows.shown(column.name)
        if (missing := np.isnan(values)).any():
            inputs, values = inputs.take(~missing), values[~missing]
        return cls(column, parents, rule, find_constraints(inputs, values, column))

    def slips(self, rows: Rows) -> dict[str, Ints]:
        """For each constraint that some rows break, its text and their positions."""
        if not self.constraints:
            return {}
        values = rows.shown(self.column.name)
        return self.constraints.slips(_recorded(self.parents, rows), values, self.column)


def _recorded(columns: tuple[Column, ...], rows: Rows) -> Parents:
    return Parents(columns, tuple(rows.shown(column.name) for column in columns), rows.size)


def fit_node(
    mechanism: SelfScoring, family: Family, rows: Rows, usable: Mask, signs: Signs | None = None
) -> Node:
    """Fit the mechanism on the ``usable`` rows, whose parents are all recorded or imputed."""
    column, _, rule, constraints = family
    parents, values = rows.parents(family.parents), rows.values[column.name]
    if not usable.all():
        parents, values = parents.take(usable), values[usable]
    if mechanism.obeys_constraints:
        column = without_inherited_bounds(column, parents, values)
    else:
        constraints = Constraints()
    with one_thread():
        stated, contradictions = review_directions(signs or {}, parents, values, column)
        if signs:
            mechanism = mechanism.directed(signs) or mechanism
            constraints = constraints.agreeing(signs, parents, column)
        fit = partial(constraints.trial, mechanism) if constraints else mechanism.trial
        try:
            trial = fit(parents, values, column)
        except Exception as error:
            error.add_note(f"This happened while fitting the mechanism of {column.name!r}.")
            raise
        quality = trial.quality(column) if parents.columns else np.nan
        if mechanism.obeys_constraints and quality > _WELL_EXPLAINED:
            trial, column = without_false_bounds(trial, fit, parents, values, column)
    return Node(
        column,
        parents.columns,
        trial.fitted,
        quality,
        rule,
        constraints=(*constraints.describe(column, parents.columns), *stated),
        notes=(*contradictions, *weaknesses(trial, quality, parents)),
    )


def with_missingness(node: Node, rows: Rows) -> Node:
    """The node, with a model of where its values are missing in these rows."""
    if node.structural_rule is None or not node.column.has_missing:  # placeholders are not drawn
        return node
    exists, missing = rows.exists(node.name), rows.missing[node.name]
    deciding = [node.parents[index].name for index in node.structural_rule.rules]
    phrases = [f"does not exist for some values of {parent}" for parent in deciding]
    node = replace(
        node,
        missing_share=float(np.average(missing, weights=rows.weights)),
        constraints=(*node.constraints, *phrases),
    )
    if not missing[exists].any():
        return node
    masks = {name: mask[exists] for name, mask in rows.missing.items()}
    with one_thread():
        model = fit_at_random(rows.parents(node.parents).take(exists), masks, missing[exists])
    return replace(node, at_random=model)
