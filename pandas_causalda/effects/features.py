"""The functions of treatments and confounders that debiasing balances between the arms."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from pandas_causalda.base.progress import pulse
from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.data.parents import Parents
from pandas_causalda.data.rows import blocks
from pandas_causalda.effects.groups import Groups
from pandas_causalda.gam import Design, Shape
from pandas_causalda.gam.axes import LevelAxis
from pandas_causalda.gam.screening import affordable_rows, residuals, screened
from pandas_causalda.gam.terms import Term

# The least prior variance of each sort of term, in units of the noise.
_FREE = 30.0
_TREATMENT_CURVE = 0.1
_OTHER_CURVE = 0.03
_MODIFIERS = 0.3
"""Shared by the products of a treatment with each other input."""
_CURVED_MODIFIERS = 0.01
_OTHER_PAIR = 0.003
_MOST_CURVED_PRODUCTS = 150
_BLOCK_ROWS = 4096


class Features(Design):
    """The mechanisms' terms, with every product that involves a treatment.

    The inputs are the treatments, the confounders, the balancing scores and each row's group.
    """

    def __init__(
        self, inputs: Parents, n_treatments: int, n_scores: int, outcomes: Floats, shape: Shape
    ) -> None:
        *columns, strata = inputs.columns
        cells = [(codes, 1) for column, codes in list(inputs)[:n_treatments] if column.n_levels]
        rows = affordable_rows(inputs, at_least=cells)
        sample = inputs.take(rows)
        super().__init__(Parents(tuple(columns), sample.values[:-1], len(rows)), shape)
        # Debiasing balances the confounders themselves, and needs no terms that stand in for them.
        self.terms = [term for term in self.terms if not term.is_exposure]
        self._treated = range(n_treatments)
        scores = range(len(columns) - n_scores, len(columns))
        self.terms = screened(self, outcomes[rows], keep={*self._treated, *scores})
        floors = [self._floor(term) for term in self.terms]

        modifiers = [
            self.pair_terms(first, second)
            for first in self._treated
            for second in self.factors
            if first in self.factors and second > first
        ]
        curved = [term for pair in modifiers for term in pair[1:]]
        if sum(term.width for term in curved) > _MOST_CURVED_PRODUCTS:
            curved = []
        self.terms += [pair[0] for pair in modifiers] + curved
        floors += [_MODIFIERS / len(modifiers) for _ in modifiers]
        floors += [_CURVED_MODIFIERS / len(curved) for _ in curved]

        tried = {term.parents for term in self.terms if term.role == "pair"}
        tried -= {pair[0].parents for pair in modifiers if not curved}
        others = self.promising_pairs(residuals(self, self.terms, outcomes[rows]), tried)
        self.terms += others
        floors += [_OTHER_PAIR] * len(others)

        by_group = self._group_terms(strata.n_levels)
        self.terms += by_group
        self.floors = np.array(floors + [_FREE] * len(by_group))
        self.free = self.floors == _FREE
        self.term_of = np.repeat(np.arange(len(self.terms)), [_width(t) for t in self.terms])
        self.size = len(self.term_of)

    def blocks(self, inputs: Parents) -> Iterator[tuple[slice, Floats]]:
        """The features of these rows, a few at a time."""
        for rows in blocks(inputs.n_rows, _BLOCK_ROWS):
            pulse()
            places = [a.locate(v[rows]) for a, v in zip(self.axes, inputs.values, strict=True)]
            factors: dict[int, Floats] = {}
            parts = [np.empty((0, rows.stop - rows.start))]
            for term in self.terms:
                for index, basis in zip(term.parents, term.bases, strict=True):
                    if id(basis) not in factors:
                        factors[id(basis)] = np.ascontiguousarray(basis.at(places[index]).T)
                first, *rest = (factors[id(basis)] for basis in term.bases)
                if term.chosen is not None:
                    left, right = np.divmod(term.chosen, len(rest[0]))
                    first = first[left] * rest[0][right]
                parts.append(first)
            yield rows, np.concatenate(parts).T

    def differences(self, arms: list[Parents], scales: list[Floats], groups: Groups) -> Floats:
        """How the means of the features times a scale differ between two arms.

        Rows are the features and then a constant; columns are the groups and then all rows.
        """
        sums, order = (
            np.zeros((len(groups.labels), self.size)),
            np.argsort(groups.codes, None, "stable"),
        )
        codes, members = groups.codes[order], groups.rows[order]
        for sign, arm, scale in zip((1, -1), arms, scales, strict=True):
            weights = sign * groups.weights[order] * scale[members]
            for rows, block in self.blocks(arm.take(members)) if weights.any() else ():
                present = np.arange(codes[rows][0], codes[rows][-1] + 1)
                sums[present] += ((codes[rows] == present[:, None]) * weights[rows]) @ block
        means = np.vstack([sums, sums.sum(axis=0)]).T / groups.sizes
        return np.vstack([means, groups.means(scales[0] - scales[1])])

    def _floor(self, term: Term) -> float:
        if term.role != "curve":
            return _FREE
        return _TREATMENT_CURVE if term.parents[0] in self._treated else _OTHER_CURVE

    def _group_terms(self, count: int) -> list[Term]:
        """An intercept for each group, and a slope for each treatment."""
        index, axis = len(self.axes), LevelAxis(count + 1)
        self.axes.append(axis)
        if count < 2:
            return []
        groups, unused = axis.indicators(np.arange(count)), np.empty((0, 0))
        terms = [Term("levels", (index,), (groups,), unused)]
        for treatment in self.factors.keys() & self._treated:
            basis, lead = self.factors[treatment]
            chosen = np.arange(lead * count)
            terms.append(Term("pair", (treatment, index), (basis, groups), unused, 0, chosen))
        return terms


def indicator_matrix(codes: Ints, width: int | None = None) -> sparse.csr_array:
    shape = len(codes), width or int(codes.max()) + 1
    return sparse.csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)), shape)


def _width(term: Term) -> int:
    return term.bases[0].size if term.chosen is None else len(term.chosen)
