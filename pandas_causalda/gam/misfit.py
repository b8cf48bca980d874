"""Finds what smooth curves miss of numeric parents, and adds derived inputs for it one by one."""

from collections.abc import Container, Iterator

import numpy as np

from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.data.encoding import group_sums
from pandas_causalda.data.parents import Parents
from pandas_causalda.data.resampling import subsample
from pandas_causalda.gam.design import Design
from pandas_causalda.gam.exposure import is_exposure, varies_within
from pandas_causalda.gam.inputs import Input, with_derived
from pandas_causalda.gam.lack_of_fit import Finding, LackOfFit
from pandas_causalda.gam.ridge import penalised_inverse
from pandas_causalda.gam.screening import TESTED_ROWS, screened
from pandas_causalda.gam.terms import Term, stacked

_ROUNDS = 6  # each adds one input; more steps than this are better served by narrow bins
_FEWEST_ROWS = 50  # in fewer, nothing finer than a curve can show
_MOST_TESTED = 12  # other parents against each one, so that time grows with their number alone
_BLOCKS = 24  # a step or a wave shows in the means of so many
_NOISELESS = 1e-3
"""Where a smooth fit leaves less of the variance, what it leaves is its own rounding."""


def find_misfit(
    parents: Parents, target: Floats, directed: Container[int] = (), design: Design | None = None
) -> tuple[Input, ...]:
    """Steps, codes, periods and waves in numeric parents. ``directed`` ones stay smooth.

    ``design`` spares building that of the parents again.
    """
    found: tuple[Input, ...] = ()
    if len(target) < _FEWEST_ROWS or all(column.n_levels for column in parents.columns):
        return found
    rows = subsample(len(target), TESTED_ROWS)
    design = design if len(rows) == len(target) else None
    for _ in range(_ROUNDS):
        design = design or Design(parents.take(rows), "additive", exposures=False)
        findings = _findings(design, parents, rows, target[rows], directed)
        best = max(findings, default=None, key=lambda finding: finding.gain)
        if best is None:
            break
        found += (best.derived,)
        parents, design = with_derived(parents, found[-1:]), None
    return found


def _findings(
    design: Design, parents: Parents, rows: Ints, target: Floats, directed: Container[int]
) -> Iterator[Finding]:
    terms = [term for term in design.terms if not term.is_exposure]
    table = _centred(design, terms, target)
    within = _within_levels(table, design)
    fitted = within
    if (rough := screened(design, target)) is not design.terms:
        fitted = _within_levels(_centred(design, rough, target), design)
    if (residuals := _residuals(fitted)) is None:
        return
    widths = [term.width for term in terms]
    owner = np.repeat([term.parents[0] for term in terms], widths)
    sources = np.array([parents.source(index) for index in owner])
    exposed = np.flatnonzero(np.repeat([is_exposure(term, parents) for term in terms], widths))
    if screens := len(exposed) > _MOST_TESTED:
        exposures = within[:, exposed]
        exposures /= exposures.std(axis=0) + 1e-9
    for index, (column, everyone) in enumerate(parents):
        curve = np.flatnonzero(owner == index)
        if column.n_levels or index in directed or len(curve) < 3:
            continue
        values = everyone[rows]
        order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
        if len(order) < _FEWEST_ROWS:
            continue
        values = values[order]
        cuts = np.flatnonzero(np.diff(values)) + 1
        readings = np.flatnonzero((sources == index) & (owner != index))
        # The penalty holds back a curve that could pass through every distinct value.
        known = table.T[[*curve[: 1 + len(cuts) // 3], *readings]].take(order, axis=1).T
        others = exposed[_most_uneven(exposures, order)] if screens else exposed
        others = others[owner[others] != parents.source(index)][:_MOST_TESTED]
        if 2 * len(cuts) < len(values):
            others = others[varies_within(values, table[np.ix_(order, others)])]
        tested = within.T[[-1, *others]].take(order, axis=1).T
        tested[:, 0] = residuals[order]
        tests = LackOfFit(values, cuts, known, tested)
        yield from tests.steps(index)
        if all(parents.source(wide) != index for wide in design.wide):  # one such reading will do
            yield from tests.groups(index, everyone)
        yield from tests.cycles(index, column)


def _centred(design: Design, terms: list[Term], target: Floats) -> Floats:
    """The terms' features, and last the target."""
    features = [term.features for term in terms if not term.is_exposure]
    table = stacked([*features, target[:, None] / (target.std() or 1)], len(target))
    table -= np.full(len(table), 1 / len(table)) @ table
    return table


def _most_uneven(exposures: Floats, order: Ints) -> Ints:
    """The positions of the exposures whose means vary most between neighbouring blocks of rows."""
    blocks = np.zeros((_BLOCKS, len(exposures)))
    blocks[np.arange(len(order)) * _BLOCKS // len(order), order] = 1
    sums = np.diff(blocks @ exposures, axis=0)
    return np.argsort(-np.einsum("ij,ij->j", sums, sums), kind="stable")


def _within_levels(table: Floats, design: Design) -> Floats:
    """Less the means at each level of the wide parents, which have no features."""
    for index in design.wide:
        cells = design.places[index].cells
        table = table - group_sums(table, cells)[cells] / np.bincount(cells)[cells, None]
    return table


def _residuals(table: Floats) -> Floats | None:
    """Of the last column on the others, clipped so that no outlier decides. None without noise."""
    gram = table.T @ table
    weights = penalised_inverse(gram[:-1, :-1], np.full(len(gram) - 1, 0.01)) @ gram[:-1, -1]
    residuals: Floats = table[:, -1] - table[:, :-1] @ weights
    variance = residuals.var()
    return None if variance < _NOISELESS else residuals.clip(-4 * variance**0.5, 4 * variance**0.5)
