"""The columns of an outcome regression, with the confounders as the mechanisms read them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pandas_causalda.base.types import Floats, Ints, Mask, Name
from pandas_causalda.data.columns import Column
from pandas_causalda.data.parents import Parents
from pandas_causalda.effects.clusters import FEWEST_CLUSTERS, determines
from pandas_causalda.effects.learners import score_column
from pandas_causalda.effects.study import Study
from pandas_causalda.effects.surfaces import missed_pair, surface
from pandas_causalda.gam.cycles import find_cycles
from pandas_causalda.gam.inputs import Rule, with_derived
from pandas_causalda.gam.misfit import find_misfit
from pandas_causalda.gam.rules import find_rules


class Readings(NamedTuple):
    """The confounders, followed by their cycles, steps, threshold rules and surfaces."""

    inputs: Parents
    sources: list[set[Name]]
    """For each input, the confounders that it was computed from."""

    def without(self, names: set[Name]) -> Parents:
        pairs = zip(self.inputs, self.sources, strict=True)
        kept = (pair for pair, sources in pairs if sources.isdisjoint(names))
        return Parents((), (), self.inputs.n_rows, self.inputs.weights).joined(*kept)


@dataclass(frozen=True, eq=False)
class Observations:
    """Plain arrays, with missing values imputed."""

    confounders: Parents
    treatments: Parents
    outcomes: Floats
    residuals: Floats
    """What the model leaves of them."""
    known: Mask
    """The rows whose outcome is learned from."""
    assigned: Ints
    """As in `Study`."""
    recorded: dict[Name, Mask]
    """For each confounder and treatment, where it was not imputed."""

    @classmethod
    def of(
        cls, study: Study, confounders: Parents, treatments: dict[Name, tuple[Column, Floats]]
    ) -> "Observations":
        names = [*(column.name for column in confounders.columns), *treatments]
        return cls(
            confounders,
            study.columns([]).joined(*treatments.values()),
            study.values,
            study.values - study.fitted,
            study.known,
            study.assigned,
            {name: study.facts.recorded(name) for name in names},
        )

    def take(self, rows: Ints) -> "Observations":
        return Observations(
            self.confounders.take(rows),
            self.treatments.take(rows),
            self.outcomes[rows],
            self.residuals[rows],
            self.known[rows],
            self.assigned[rows],
            {name: mask[rows] for name, mask in self.recorded.items()},
        )

    def readings(self) -> Readings:
        """Less the labels that fix a treatment: they would take its effect, and are clusters."""
        # The searches take rows to be independent, so a cluster sends one.
        rows = np.flatnonzero(self.known)
        rows = np.sort(rows[np.unique(self.assigned[rows], return_index=True)[1]])
        inputs, count = self.confounders.joined(*self.treatments), len(self.confounders.columns)
        skipped, sources = range(count, len(inputs.columns)), [{c.name} for c in inputs.columns]
        shown = [
            np.where(mask, values, np.nan)
            for mask, values in zip(self.recorded.values(), inputs.values, strict=True)
        ]
        for find in (find_cycles, find_rules, find_misfit):
            found = find(inputs.take(rows), self.outcomes[rows], skipped)
            inputs = with_derived(inputs, found)
            for derived in found:
                conditions = derived.conditions if isinstance(derived, Rule) else ()
                read = [derived.parent, *(position for position, _, _ in conditions)]
                sources.append(set[Name]().union(*(sources[position] for position in read)))

        def fixes(index: int) -> bool:
            levels = inputs.columns[index].n_levels
            if index < count:
                return levels >= FEWEST_CLUSTERS and determines(shown[index], shown[count:])
            return bool(levels) and determines(inputs.values[index], shown[count:])

        kept = [i for i in range(len(sources)) if i not in skipped and not fixes(i)]
        pairs = [(inputs.columns[index], inputs.values[index]) for index in kept]
        read_from = [sources[index] for index in kept]
        independent = len(rows) == self.known.sum()
        if independent and (pair := missed_pair(self.confounders, self.residuals, rows)):
            scores = self._surfaces(*(self.confounders.values[index] for index in pair))
            pairs += [(score_column(), score) for score in scores]
            read_from += [sources[pair[0]] | sources[pair[1]]] * len(scores)
        return Readings(Parents((), (), inputs.n_rows, inputs.weights).joined(*pairs), read_from)

    def _surfaces(self, first: Floats, second: Floats) -> list[Floats]:
        """Of the outcome, and of each treatment that is a number or a flag."""
        outcome = surface(first, second, np.where(self.known, self.outcomes, np.nan), held_out=True)
        plain = (values for column, values in self.treatments if column.n_levels <= 2)
        return [outcome, *(surface(first, second, values, held_out=False) for values in plain)]
