"""What an effect keeps for a sensitivity analysis, and the variances that regressions leave."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pandas_causalda.base.types import Floats, Name
from pandas_causalda.data.columns import Column
from pandas_causalda.data.parents import Parents
from pandas_causalda.data.resampling import subsample
from pandas_causalda.effects.carry_over import exposures
from pandas_causalda.effects.confounders import Observations, Readings
from pandas_causalda.effects.learners import fit_mean, links_for, score_column
from pandas_causalda.effects.study import Study
from pandas_causalda.effects.treatments import Treatment, read_treatments

_MOST_ROWS = 30_000
"""The regressions learn from no more anyway."""
_LEAST_NET_MOVE = 0.05
"""Of the mean absolute change of the treatment. With less, rises and falls cancel."""


class Variances(NamedTuple):
    """What the regressions on some confounders leave unexplained, in held-out rows."""

    treatment: float
    """Per squared unit of the change that is asked about."""
    outcome: float
    """Given the treatment too."""

    @property
    def unit(self) -> float:
        """The bias of the effect where `bias_factor` is 1."""
        return float(np.sqrt(self.outcome / max(self.treatment, 1e-300)))


@dataclass(frozen=True, eq=False)
class Evidence:
    rows: Observations
    moves: Floats
    """For each of the treatments' `_terms`, how far the arms' means lie apart."""
    figures: Floats
    """The estimate and the ends of its interval."""
    treatments: tuple[Name, ...]
    outcome: Column

    @cached_property
    def _readings(self) -> Readings:
        return self.rows.readings()

    @property
    def confounders(self) -> list[Name]:
        """Those that the regressions read."""
        read = set[Name]().union(*self._readings.sources)
        return [column.name for column in self.rows.confounders.columns if column.name in read]

    def variances(self, omitted: set[Name]) -> Variances:
        inputs, treatments = self._readings.without(omitted), self.rows.treatments
        terms = [term for column, values in treatments for term in _terms(column, values)]
        left = np.array([_residuals(inputs, term) for term in terms])
        covariance = np.atleast_2d(np.cov(left, aweights=inputs.weights, bias=True))
        # The ridge keeps the precision huge, and not zero, for a term that the confounders fix.
        covariance += np.diag(1e-12 * np.var(terms, axis=1) + 1e-300)
        noise = _residuals(inputs.joined(*treatments), self.rows.outcomes)
        return Variances(
            float(1 / (self.moves @ np.linalg.solve(covariance, self.moves))),
            float(np.average(noise**2, weights=inputs.weights)),
        )


def gather(study: Study | None, figures: Floats) -> Evidence | str:
    """The evidence behind these figures, or the reason why the analysis does not apply."""
    if study is None:
        return "The graph has no path from the treatment to the outcome, so no effect to explain."
    query = study.query
    if query.instruments:
        return "method='iv' already allows for a hidden confounder. It assumes valid instruments."
    if query.through:
        return "sensitivity() is for the total effect. Call it on that, not on one of its parts."
    if query.specification.graph.lagged:
        return (
            "sensitivity() compares rows one by one, so it cannot follow lagged edges. Make each "
            "lag a column, with df[name].shift(), and a node."
        )
    if not (treatments := read_treatments(study)):
        return (
            "sensitivity() asks what an adjustment set has missed, and this effect was not "
            "estimated with one: it takes the front door, a Cut, a confounder between two "
            "treatments, or very many levels at once. Ask about one edge or treatment at a time."
        )
    if not (np.isfinite(figures).all() and np.ptp(study.values)):
        return "The rows say nothing about this effect, even without a hidden confounder."
    observed = {t.name: (t.column, t.observed) for t in treatments}
    moves = np.array([move for treatment in treatments for move in _moves(study, treatment)])
    if study.carries_over:
        observed = {treatments[0].name: (score_column(), exposures(study))}
        moves = np.array([[study.groups.means(e)[-1] for e in (study.effects, abs(study.effects))]])
    if not (np.abs(moves[:, 0]) > _LEAST_NET_MOVE * moves[:, 1]).any():
        return (
            "This intervention leaves the treatment's mean as it was, so the bias from a hidden "
            "confounder depends on which rows it acts in. Ask about a Shift, or about two values."
        )
    rows = Observations.of(study, _confounders(study), observed)
    usable = study.known & ~np.isnan(rows.treatments.values).any(axis=0)
    # The variances are those of the rows that are asked about, which may differ from the others'.
    if (members := query.population().members) is not None:
        usable &= members
    if len(known := np.flatnonzero(usable)) < 2:
        return "The selected rows have too few known outcomes. Widen where, or leave it out."
    rows = rows.take(known[subsample(len(known), _MOST_ROWS)])
    return Evidence(
        rows,
        moves[:, 0],
        figures,
        tuple(t.name for t in treatments),
        query.data.columns[query.outcome],
    )


def _confounders(study: Study) -> Parents:
    """The adjustment set, in which the time and the unit may be columns that no arm reads."""
    names, panel = study.adjustment_set or [], study.model.panel
    found = study.columns([name for name in names if name in study.facts.values])
    if not (study.series and panel):
        return found
    placed = study.query.with_panel_in_graph(panel, *study.cells)
    graph, columns = placed.specification.graph, placed.data.columns
    unread = {*names} - study.facts.values.keys() | {*graph.nodes} - study.model.nodes.keys()
    places = [name for name in graph.nodes if name in unread and name in columns]
    return found.joined(*placed.data.parents(places))


def _terms(column: Column, values: Floats) -> list[Floats]:
    """A number itself, or a flag for each level but the first."""
    return [1.0 * (values == level) for level in range(1, column.n_levels)] or [values]


def _moves(study: Study, treatment: Treatment) -> list[tuple[float, float]]:
    """Per term, the mean and the mean absolute difference between the arms."""
    first, second = (_terms(treatment.column, draws) for draws in treatment.settings)
    gaps = (np.nan_to_num(a.mean(0) - b.mean(0)) for a, b in zip(first, second, strict=True))
    return [(study.groups.means(gap)[-1], study.groups.means(np.abs(gap))[-1]) for gap in gaps]


def _residuals(inputs: Parents, values: Floats) -> Floats:
    return values - fit_mean(inputs, values, links_for(values, long_tailed=False)[0]).held_out
