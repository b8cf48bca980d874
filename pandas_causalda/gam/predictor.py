"""A fitted function of the parents, held as lookup tables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pandas_causalda.base.records import Record, Signature, finite
from pandas_causalda.base.types import Floats
from pandas_causalda.gam.axes import Axis, LevelAxis, NumberAxis, Place
from pandas_causalda.gam.terms import Term, by_term

Located = dict[tuple[int, Axis], Place]


@dataclass(frozen=True, eq=False)
class Predictor(Record, stored_as="predictor"):
    """A sum of lines, curves and surfaces, keyed by the parents' positions."""

    axes: tuple[Axis, ...]
    intercept: float
    lines: dict[int, float]
    """Per parent that is never missing, the slope in its own units."""
    curves: dict[int, Floats]
    """Per cell, the height and the slope."""
    surfaces: dict[tuple[int, ...], Floats]
    """Per pair of cells, the factors of 1, of the second offset, of the first, and of both."""
    confined: frozenset[int] = frozenset()
    """Surfaces with these parents go flat beyond the data."""

    @property
    def shape(self) -> str:
        if self.surfaces:
            return "smooth with interactions"
        slopes = (table[1, :-1] for table in self.curves.values())
        return "linear" if all(np.allclose(part, part[0]) for part in slopes) else "smooth"

    def rescaled(self, factor: float, amount: float) -> "Predictor":
        """``factor`` times this function, plus ``amount``."""
        return replace(
            self,
            intercept=self.intercept * factor + amount,
            lines={key: slope * factor for key, slope in self.lines.items()},
            curves={key: table * factor for key, table in self.curves.items()},
            surfaces={key: table * factor for key, table in self.surfaces.items()},
        )

    def __call__(
        self, values: Sequence[Floats], n_rows: int, located: Located | None = None
    ) -> Floats:
        """Predictors from one design may share what they have ``located`` of the same values."""
        total, located, places = (
            np.full(n_rows, self.intercept),
            {} if located is None else located,
            {},
        )
        for index in {*self.curves, *(index for pair in self.surfaces for index in pair)}:
            if (key := (index, self.axes[index])) not in located:
                located[key] = self.axes[index].locate(values[index])
            places[index] = located[key]
        for index, slope in self.lines.items():
            total += slope * values[index]
        for index, (heights, slopes) in self.curves.items():
            cells, offsets = places[index]
            total += heights.take(cells, mode="clip")
            if not isinstance(self.axes[index], LevelAxis):
                rises = slopes.take(cells, mode="clip")
                rises *= offsets
                total += rises
        for pair, tables in self.surfaces.items():
            first, second = (places[index] for index in pair)
            if not self.confined.isdisjoint(pair):
                first, second = (self.axes[i].locate(self.axes[i].clip(values[i])) for i in pair)
            cells = first.cells * self.axes[pair[1]].n_cells + second.cells
            one, by_second, by_first, by_both = tables.take(cells, axis=1, mode="clip")
            by_both *= second.offsets
            by_both += by_first
            by_both *= first.offsets
            by_second *= second.offsets
            for part in (one, by_second, by_both):
                total += part
        return total

    def beyond(self, values: Sequence[Floats], totals: Floats) -> Floats:
        """The part of ``totals`` that comes from parents outside their observed range."""
        clipped = [axis.clip(column) for axis, column in zip(self.axes, values, strict=True)]
        outside = np.zeros(len(totals), dtype=bool)
        for inner, column in zip(clipped, values, strict=True):
            outside |= inner != column
        rows = np.flatnonzero(outside)
        excess = np.zeros(len(totals))
        if len(rows):
            excess[rows] = totals[rows] - self([column[rows] for column in clipped], len(rows))
        return excess

    def is_valid(self, signature: Signature) -> Any:
        cells = dict(enumerate(axis.n_cells for axis in self.axes))
        levels = (axis.n_cells - 1 if isinstance(axis, LevelAxis) else 0 for axis in self.axes)
        return (
            tuple(levels) == signature.inputs
            and signature.has_inputs(*self.lines)
            and np.isfinite([self.intercept, *self.lines.values()]).all()
            and all(finite(table, 2, cells[index]) for index, table in self.curves.items())
            and all(
                finite(table, 4, cells[first] * cells[second])
                for (first, second), table in self.surfaces.items()
            )
        )


def compile_predictor(
    axes: Sequence[Axis],
    terms: list[Term],
    weights: Floats,
    level_effects: dict[int, Floats],
    intercept: float,
) -> Predictor:
    """Fold the weighted terms of each parent, and of each pair, into one table."""
    curves = {index: np.stack([effects, 0 * effects]) for index, effects in level_effects.items()}
    surfaces: dict[tuple[int, ...], Floats] = {}
    lines: dict[int, float] = {}
    bent = {term.parents[0] for term in terms if term.role in ("curve", "levels")}
    for term, part in by_term(terms, weights).items():
        index = term.parents[0]
        axis = axes[index]
        if term.role == "pair":
            left, right = term.bases
            grid = np.zeros((left.size, right.size))
            grid.flat[term.chosen] = part  # type: ignore[index]
            tables = np.stack([(a @ grid @ b.T).ravel() for a in left for b in right])
            surfaces[term.parents] = surfaces.get(term.parents, 0) + tables
        elif isinstance(axis, NumberAxis) and not axis.has_missing and index not in bent:
            lines[index] = float(part[0]) / axis.deviation
            intercept -= lines[index] * axis.mean
        else:
            curves[index] = curves.get(index, 0) + np.stack(term.bases[0]) @ part
    return Predictor(tuple(axes), intercept, lines, curves, surfaces)
