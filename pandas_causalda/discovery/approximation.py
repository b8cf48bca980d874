"""Approximate scores, which rank the parents to try next, so that few families need a full fit."""

from collections.abc import Sequence

import numpy as np

from pandas_causalda.base.types import Floats
from pandas_causalda.data.encoding import orthonormal
from pandas_causalda.discovery.terms import line_cost, ridged, solve
from pandas_causalda.discovery.variables import Variable

_WAVES, _RESPONSES = 4, 8
_TERM_COST = 0.75


class Approximation:
    """Additive regressions from one matrix of inner products, with no pass over the rows."""

    def __init__(self, variables: Sequence[Variable], n_children: int) -> None:
        blocks = [_terms(variable) for variable in variables]
        self.terms = terms = np.concatenate(blocks)
        self._size = terms.shape[1]
        self.gram = terms @ terms.T / self._size
        self._cross = [_responses(child) @ terms.T / self._size for child in variables[:n_children]]
        self._widths = np.array([len(block) for block in blocks])
        self._starts = np.cumsum(self._widths) - self._widths
        self.places = [part.tolist() for part in np.split(np.arange(len(terms)), self._starts[1:])]
        self._line_cost = line_cost(self._size)

    def gains(self, child: int, parents: list[int]) -> Floats:
        """In nats for each column: as a line alone, or with all its terms for all responses."""
        cross = self._cross[child]
        if given := [term for parent in parents for term in self.places[parent]]:
            rows, with_given = self.gram[given], cross[:, given]
            system = ridged(rows[:, given], 1e-6)
            solution, slopes = solve(system, rows), solve(system, with_given.T)
            noise = np.maximum(1 - (with_given * slopes.T).sum(axis=1, keepdims=True), 1e-6)
            left = 1 + 1e-4 - (rows * solution).sum(axis=0)
            shares = (cross - with_given @ solution) ** 2 / (noise * left)
        else:
            shares = cross**2
        shares *= max(self._size - len(given), 1) / 2
        whole = np.add.reduceat(shares.sum(axis=0), self._starts)
        whole -= _TERM_COST * self._widths * len(cross)
        return np.asarray(np.maximum(shares[0, self._starts], whole) - self._line_cost)


def _terms(parent: Variable) -> Floats:
    is_number = bool(parent.scales) or (parent.codes is None and (parent.sizes < 1).any())
    terms = np.vstack([parent.line, parent.curve[: _WAVES if is_number else None]])
    return terms if parent.derived is None else orthonormal(np.vstack([terms, parent.derived]))


def _responses(child: Variable) -> Floats:
    """A label's levels. A number's line and spread, and its ranks if far values rule the line."""
    if not child.scales:
        return np.vstack([child.line, child.curve])[:_RESPONSES]
    alike = abs((child.line[0] * child.bounded[0]).mean()) > 0.9
    return np.vstack([child.line, child.bounded[int(alike) :]])
