"""The terms that a regression may use, evaluated on the training rows."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import cached_property
from math import comb
from typing import Literal

import numpy as np

from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.data.parents import Parents
from pandas_causalda.data.resampling import relative_weights
from pandas_causalda.gam.axes import Basis, LevelAxis, NumberAxis, Place, axis_for
from pandas_causalda.gam.exposure import exposure_terms
from pandas_causalda.gam.terms import Term, stacked

Shape = Literal["linear", "additive", "pairs"]
Signs = dict[int, int]
"""By a parent's position: 1 if the fit may only rise with it, and -1 if only fall."""

WIDE_LEVELS = 48
"""A parent with more levels gets one shrunk effect per level, and no column in the design."""
_PAIRED_LEVELS = 12  # with more, an interaction has too few rows in each cell
_CURVE_PENALTY = 1.5  # log evidence: odds of about 4 to 1 against a curve
_PAIR_PENALTY = 2.0  # and of 7 to 1 against an interaction
_FACTOR_SIZES = np.array([1, 0.7, 0.4, 0.25])  # in a pair, a parent's finer waves count for less
_NEW_FEATURES = 64  # in one round, which bounds the Gram matrix
_RELATED = 0.3  # from this correlation on, curves imitate much of a product
_HINT = 2.8  # in standard errors: lenient, since a fit has the last word
_GROUPS_PER_WAVE = 25  # more waves would pass through the groups' own levels
_MOST_RELATED = 30  # each costs a pass over the rows


class Design:
    """Main effects for every parent, and pairs on demand.

    A search that estimates no effect can do without the `exposure_terms`.
    """

    def __init__(
        self, parents: Parents, shape: Shape, signs: Signs | None = None, *, exposures: bool = True
    ) -> None:
        self.shape = shape
        self.signs = signs or {}
        self._n_parents = len(parents.columns)
        self.n_rows = parents.n_rows
        self.weights = relative_weights(parents.n_rows, parents.weights)
        self.axes: list[LevelAxis | NumberAxis] = []
        self.places: list[Place] = []
        self.terms: list[Term] = []
        self.wide: list[int] = []
        self.factors: dict[int, tuple[Basis, int]] = {}
        self._factor_values: dict[int, Floats] = {}
        for index, (column, values) in enumerate(parents):
            axis, distinct = axis_for(column, values)
            self.axes.append(axis)
            self.places.append(axis.locate(values))
            if isinstance(axis, LevelAxis):
                self._add_levels(index, axis, ordered=column.kind == "ordinal")
            else:
                self._add_numbers(index, axis, distinct, _is_trait(index, distinct, parents))
        if exposures and len(self.axes) > 1:
            located = enumerate(zip(self.axes, self.places, strict=True))
            free = {index: pair for index, pair in located if index not in self.signs}
            self.terms += exposure_terms(free, self.terms, parents)

    def take(self, rows: Ints) -> "Design":
        """The same terms on some of the rows."""
        part = copy(self)
        part.__dict__.pop("_screen", None)
        part.n_rows, part._factor_values = len(rows), {}
        part.weights = self.weights[rows]
        part.places = [Place(cells[rows], offsets[rows]) for cells, offsets in self.places]
        part.terms = [replace(t, features=t.features.T.take(rows, axis=1).T) for t in self.terms]
        return part

    def with_terms(self, terms: list[Term]) -> "Design":
        if terms is self.terms:  # so that fits share the screen for pairs
            return self
        other = copy(self)
        other.terms = terms
        return other

    def for_spread(self) -> "Design":
        """No pairs; and no parent with a sign, since a wider spread moves some rows each way."""
        plain = copy(self)
        plain.shape, plain.signs = "additive", {}
        plain.terms = [term for term in self.terms if term.parents[0] not in self.signs]
        return plain

    @property
    def confined(self) -> frozenset[int]:
        """The parents whose pairs must not go on beyond the data.

        There, a pair could turn a stated direction; and in a long tail, it rests on a few rows.
        """
        skewed = (i for i, axis in enumerate(self.axes) if getattr(axis, "stretch", 0))
        return frozenset([*self.signs, *skewed])

    def features(self, terms: list[Term]) -> Floats:
        return stacked((term.features for term in terms), self.n_rows)

    def hints_at(self, score: Floats) -> bool:
        """Whether any main effect follows a centred score at all: far cheaper than a fit."""
        if self.wide:
            return True
        features = self.features(self.terms)
        sums = np.ones(self.n_rows) @ features
        squares = np.einsum("ij,ij->j", features, features) - sums**2 / self.n_rows
        # The best of many features looks good even without any effect.
        needed = max(_HINT**2, 2 * np.log(len(sums) + 1))
        return bool(((score @ features) ** 2 > (needed * squares + 1e-9) * score.var()).any())

    def promising_pairs(
        self,
        score: Floats,
        tried: set[tuple[int, ...]],
        novelty: Callable[[Floats], Floats] | None = None,
        *,
        strict: bool = False,
    ) -> list[Term]:
        """Terms for the untried pairs whose products follow the score significantly.

        ``novelty`` gives the share of each feature that the fit's own terms do not imitate.
        With ``strict``, a pair must beat the best that so many would give by accident.
        """
        if self.shape != "pairs" or len(self.factors) < 2:
            return []
        factors, squares, starts, leading = self._screen
        pull = factors.T @ (factors * score[:, None])
        evidence = pull**2 / (squares.T @ (squares * score[:, None] ** 2) + 1e-200)
        if novelty and len((related := self._related)[0]):
            # Curves in two related parents imitate most of their product, and so hide it.
            shares = novelty(factors[:, related[0]] * factors[:, related[1]])
            evidence[related] /= np.maximum(shares, 1e-3)

        def excess(weights: Floats) -> Floats:
            total = np.add.reduceat(np.add.reduceat(evidence * weights, starts), starts, axis=1)
            count = np.add.reduceat(np.add.reduceat(weights, starts), starts, axis=1)
            surplus: Floats = (total - count) / np.sqrt(2 * count)
            return surplus

        surplus = np.maximum(excess(np.ones_like(pull)), excess(np.outer(leading, leading)))
        indices = list(self.factors)
        needed = 2 + strict * 2**0.5 * np.log(comb(len(indices), 2))
        hits = sorted(np.argwhere(np.triu(surplus, 1) > needed), key=lambda at: -surplus[*at])
        pairs = [(indices[i], indices[j]) for i, j in hits]
        terms: list[Term] = []
        room = min(_NEW_FEATURES, self.n_rows / 4)
        for pair in pairs:
            if pair not in tried and sum(t.width for t in terms) < room:
                terms += self.pair_terms(*pair)
        return terms

    @cached_property
    def _screen(self) -> tuple[Floats, Floats, Ints, Floats]:
        blocks = list(map(self._factor_at_rows, self.factors))
        starts = np.cumsum([0] + [block.shape[1] for block in blocks[:-1]])
        leading = [np.arange(basis.size) < lead for basis, lead in self.factors.values()]
        factors = stacked(blocks, self.n_rows)
        return factors, factors**2, starts, np.concatenate(leading).astype(float)

    @cached_property
    def _related(self) -> tuple[Ints, Ints]:
        """Where the lines of the most correlated pairs of parents stand among the factors."""
        factors, _, starts, _ = self._screen
        products = factors[:, starts].T @ factors[:, starts]
        sizes = np.sqrt(products.diagonal()) + 1e-100
        alike = np.triu(np.abs(products) / np.outer(sizes, sizes), 1)
        first, second = np.nonzero(alike > max(_RELATED, np.sort(alike, None)[-_MOST_RELATED:][0]))
        return starts[first], starts[second]

    def pair_terms(self, first: int, second: int) -> list[Term]:
        (left, left_lead), (right, right_lead) = self.factors[first], self.factors[second]
        products = self._factor_at_rows(first).T[:, None] * self._factor_at_rows(second).T
        products = products.reshape(-1, self.n_rows)
        plain = np.outer(np.arange(left.size) < left_lead, np.arange(right.size) < right_lead)
        # The best of many pairs looks good even without any effect.
        penalty = self._penalty(_PAIR_PENALTY + np.log(comb(len(self.factors), 2)))
        return [
            Term("pair", (first, second), (left, right), products[chosen].T, penalty, chosen)
            for chosen in (np.flatnonzero(plain), np.flatnonzero(~plain))
            if len(chosen)
        ]

    def _factor_at_rows(self, index: int) -> Floats:
        if index not in self._factor_values:
            self._factor_values[index] = self.factors[index][0].at(self.places[index])
        return self._factor_values[index]

    def _penalty(self, base: float) -> float:
        """Higher with few rows per parent, where each spurious term makes the next look better."""
        return base * (1 + 4 * self._n_parents / self.n_rows)

    def _add(self, role: Literal["line", "levels", "curve"], index: int, basis: Basis) -> None:
        if basis.size:
            features = basis.at(self.places[index])
            penalty = (
                self._penalty(_CURVE_PENALTY + np.log(self._n_parents) / 2)
                if role == "curve"
                else 0.0
            )
            self.terms.append(Term(role, (index,), (basis,), features, penalty))

    def _add_levels(self, index: int, axis: LevelAxis, *, ordered: bool) -> None:
        counts = np.bincount(self.places[index].cells, minlength=axis.n_cells)
        seen = np.flatnonzero(counts)
        wide, signed = axis.n_cells > WIDE_LEVELS + 1, index in self.signs
        if wide and not signed:
            self.wide.append(index)
        if len(seen) < 2:
            return
        if signed or (ordered and len(seen) > 2):
            ranks = np.arange(axis.n_cells, dtype=float)[:, None]
            ranks = (ranks - ranks[seen].mean()) / ranks[seen].std()
            ranks[-1] = 0
            self._add("line", index, Basis(ranks, np.zeros_like(ranks)))
        if wide:
            return
        heights, slopes = axis.indicators(seen)
        # Centred, so that a level without rows gets the average effect.
        basis = Basis(heights - counts[seen] / self.n_rows, slopes)
        basis = basis.part(slice(1)) if len(seen) == 2 else basis
        self._add("levels", index, basis)
        if len(seen) <= _PAIRED_LEVELS:
            self.factors[index] = basis, basis.size

    def _add_numbers(self, index: int, axis: NumberAxis, distinct: int, is_trait: bool) -> None:
        if axis.has_missing and (self.places[index].cells == axis.n_cells - 1).any():
            self._add("levels", index, axis.missing_indicator())
        if distinct < 2:
            return
        most = distinct // _GROUPS_PER_WAVE if is_trait else distinct - 2
        waves = 0 if self.shape == "linear" else min(most, 6 + int(self.n_rows**0.27))
        basis = axis.basis(waves)
        self._add("line", index, basis.part(slice(1)))
        if not waves:
            self.factors[index] = basis.part(slice(1)), 1
            return
        straight = 2 if axis.stretch else 1
        self._add("curve", index, basis.part(slice(1, straight)))
        self._add("curve", index, basis.part(slice(straight, None)))
        # Products of curves are known least at the edges, so only those of lines go on.
        coarse = axis.levelled(basis.part(slice(4)), keep=1)
        values = coarse.at(self.places[index])
        values -= (means := values.mean(axis=0))
        deviations = np.sqrt(np.einsum("ij,ij->j", values, values) / self.n_rows)
        values *= (sizes := _FACTOR_SIZES[: coarse.size] / (deviations + 1e-9))
        self.factors[index] = Basis((coarse.heights - means) * sizes, coarse.slopes * sizes), 1
        self._factor_values[index] = values


def _is_trait(index: int, distinct: int, parents: Parents) -> bool:
    """Whether another parent's level fixes this number, as a region fixes its budget."""
    values = parents.values[index]
    for other, (column, codes) in enumerate(parents):
        if column.n_levels >= distinct and parents.source(other) != parents.source(index):
            cells = np.fmin(codes, column.n_levels).astype(np.intp)
            of_level = np.zeros(column.n_levels + 1)
            of_level[cells] = values
            if np.array_equal(of_level[cells], values, equal_nan=True):
                return True
    return False
