"""How each column persists from one period to the next, and how much it differs between units."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.data.columns import Column
from pandas_causalda.data.encoding import by_frequency, mid_ranks
from pandas_causalda.fidelity.checks import Check, worst_first
from pandas_causalda.fidelity.pair import Pair
from pandas_causalda.fidelity.places import Places, standard_error

AUTOCORRELATION, BETWEEN_UNITS = "autocorrelation", "between units"
_WORDS = {AUTOCORRELATION: "autocorrelation", BETWEEN_UNITS: "share of variance between units"}
_STANDARD_ERRORS = 3.5
_NEGLIGIBLE = 0.15
_FEWEST_ROWS = 8
_MEAN_DISTANCE = 2 / np.sqrt(np.pi)  # between two normal estimates, in standard errors


class _Ratio(NamedTuple):
    """A ratio of two sums over rows, and each row's influence on it."""

    value: float
    rows: Ints
    influence: Floats

    @classmethod
    def of(cls, above: Floats, below: Floats, rows: Ints) -> "_Ratio | None":
        if len(rows) < _FEWEST_ROWS or (total := below.sum()) < 1e-9:
            return None
        value = float(above.sum() / total)
        return cls(value, rows, (above - value * below) / total)

    def error(self, places: Places, persistence: float) -> float:
        return max(
            standard_error(self.influence, blocks[self.rows])
            * float(places.inflation(blocks, persistence))
            for blocks in places.blocks
        )


def autocorrelations(pair: Pair) -> Floats:
    """Of each column in the real rows, or 0 where it has none."""
    real = pair.take(np.arange(pair.n_real))
    assert real.places
    found = (_measures(_rankable(*item), real.places).get(AUTOCORRELATION) for item in real)
    return np.array([ratio.value if ratio else 0.0 for ratio in found])


def check_persistence(pair: Pair) -> Check:
    """Rows that do not say where they lie in time score 0, as independent rows would."""
    names = ["column", "measure", "synthetic", "real", "limit", "real_value", "synthetic_value"]
    table = pd.DataFrame(list(_comparisons(pair)), columns=names)
    table.insert(5, "passed", table["synthetic"] <= table["limit"])
    if table.empty:
        return Check(0, 0, True, "The series are too short to compare.", table)
    table = worst_first(table).reset_index(drop=True)
    passed = bool(table["passed"].all())
    return Check(table["synthetic"].max(), table["real"].max(), passed, _finding(table), table)


def _comparisons(pair: Pair) -> Iterator[tuple[object, ...]]:
    assert pair.places
    places = list(map(pair.places.take, np.split(np.arange(len(pair.weights)), [pair.n_real])))
    for (column, values), persistence in zip(pair, pair.places.persistence, strict=True):
        real, synthetic = map(_measures, np.split(_rankable(column, values), [pair.n_real]), places)
        for measure, ratio in real.items():
            # An autocorrelation's errors hardly persist, and those of a unit's mean do.
            memory = persistence * (measure == BETWEEN_UNITS)
            value, error = 0.0, ratio.error(places[0], memory)
            both = error
            if pair.places.are_known:
                if not (other := synthetic.get(measure)):
                    continue
                value, both = other.value, np.hypot(error, other.error(places[1], memory))
            limit = max(_STANDARD_ERRORS * both, _NEGLIGIBLE)
            change = abs(value - ratio.value)
            yield column.name, measure, change, _MEAN_DISTANCE * error, limit, ratio.value, value


def _rankable(column: Column, values: Floats) -> Floats:
    """Values that can be ranked. For a label, whether it is the commonest level."""
    if not column.n_levels:
        return values
    return np.where(np.isnan(values), np.nan, by_frequency(values) == 0)


def _measures(values: Floats, places: Places) -> dict[str, _Ratio]:
    if not (known := ~np.isnan(values)).any():
        return {}
    scores, series = mid_ranks(values), places.series
    scores = (scores - scores[known].mean()) * known
    counts = np.bincount(series, known)[series]
    means = np.bincount(series, scores)[series] / counts.clip(1)
    within = scores - means
    firsts, seconds = places.neighbours
    firsts, seconds = np.compress(known[firsts] & known[seconds], [firsts, seconds], axis=1)
    before, after = within[firsts], within[seconds]
    found = {AUTOCORRELATION: _Ratio.of(before * after, (before**2 + after**2) / 2, firsts)}
    if np.ptp(places.units):
        # The squared mean of a row's series, less what that owes to the rows' own noise.
        between = (2 * scores - means) * means - within**2 / (counts - 1).clip(1)
        rows = np.flatnonzero(known & (counts > 1))
        found[BETWEEN_UNITS] = _Ratio.of(between[rows], scores[rows] ** 2, rows)
    return {measure: ratio for measure, ratio in found.items() if ratio}


def _finding(table: pd.DataFrame) -> str:
    if not (failed := table["column"][~table["passed"]].nunique()):
        measures = " or ".join(_WORDS[measure] for measure in sorted({*table["measure"]}))
        return f"No column's {measures} clearly differs."
    name, measure, real, synthetic = (
        table[key].tolist()[0] for key in ("column", "measure", "real_value", "synthetic_value")
    )
    return (
        f"Series differ in {failed:,} of {table['column'].nunique():,} columns, most clearly "
        f"{name!r}: its {_WORDS[measure]} of {real:.2f} became {synthetic:.2f}."
    )
