"""Least squares on a spline basis of the parents, without a penalty: a test minds bias most."""

from itertools import combinations, islice

import numpy as np

from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.data.encoding import (
    by_frequency,
    indicators,
    normal_scores,
    standardised,
)
from pandas_causalda.data.parents import Parents
from pandas_causalda.gam.products import Products

_ROWS_PER_TERM = 8
_MOST_TERMS = 150
_MOST_KNOTS = 10
_MOST_DUMMIES = 24


class Regression:
    """On some terms, and a mean for each of the ``groups``."""

    def __init__(self, terms: list[Floats], groups: Ints, weights: Floats) -> None:
        self._groups, self._weights = np.unique(groups, return_inverse=True)[1], weights
        self._terms = self._within_groups(np.array([np.zeros(len(groups)), *terms]).T)
        gram = Products.none().extended(self._terms, weights, None).gram
        sizes, axes = np.linalg.eigh(gram)
        kept = sizes > 1e-10 * weights.sum()
        self._whitening = axes[:, kept] / np.sqrt(sizes[kept])
        self.rank = int(kept.sum() + self._groups.max() + 1)

    @classmethod
    def on(
        cls, parents: Parents, summaries: list[Floats], waves: Floats, weights: Floats
    ) -> "Regression":
        """Lines first, then curves and products as far as the rows allow.

        The ``summaries`` are functions of all the parents, such as a model's prediction. The
        columns of ``waves`` enter as they are.
        """
        labels = [by_frequency(values) for column, values in parents if column.n_levels]
        labels.sort(key=lambda codes: -codes.max())
        numbers = [values for column, values in parents if not column.n_levels]
        lines = [line(values) for values in (*summaries, *numbers)]
        terms = lines + [np.isnan(values) * 1.0 for values in numbers if np.isnan(values).any()]
        terms += list(waves.T)
        for codes in labels[1:]:
            terms += list(indicators(codes, min(codes.max() + 1, _MOST_DUMMIES)).T[1:])
        room = min(parents.n_rows // _ROWS_PER_TERM, _MOST_TERMS)
        knots = min(room // (2 * len(lines) or 1), round(parents.n_rows**0.3), _MOST_KNOTS)
        for values in lines:
            places = np.unique(np.quantile(values, np.arange(1, knots + 1) / (knots + 1)))
            terms += [np.maximum(values - place, 0) for place in places]
        paired = numbers if len(numbers) + len(labels) > 1 else []
        factors = [normal_scores(values) for values in paired] + [c == 0 for c in labels]
        terms += [a * b for a, b in islice(combinations(factors, 2), max(room - len(terms), 0))]
        groups = labels[0] if labels else np.zeros(parents.n_rows, dtype=np.intp)
        return cls(terms[: parents.n_rows // 3], groups, weights)

    def residuals(self, table: Floats) -> Floats:
        """Of each column."""
        centred = self._within_groups(np.array(table, dtype=float, order="F"))
        effects = self._whitening.T @ (self._terms.T @ (centred * self._weights[:, None]))
        return np.asarray(centred - ((self._whitening @ effects).T @ self._terms.T).T)

    def _within_groups(self, table: Floats) -> Floats:
        """In place, for a table that is stored column by column."""
        groups, weights = self._groups, self._weights
        if len(totals := np.bincount(groups, weights)) == 1:
            table -= weights @ table / totals
            return table
        for column in table.T:
            column -= (np.bincount(groups, column * weights) / totals).take(groups)
        return table


def line(values: Floats) -> Floats:
    """Standardised, with 0 where a value is missing."""
    known, result = ~np.isnan(values), np.zeros(len(values))
    if known.any():
        result[known] = standardised(values[known])
    return result
