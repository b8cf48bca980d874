"""Pairwise dependence, as correlations between features of the columns."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.data.columns import Column
from pandas_causalda.data.encoding import by_frequency, mid_ranks
from pandas_causalda.fidelity.checks import Check, worst_first
from pandas_causalda.fidelity.marginals import MOST_ROWS
from pandas_causalda.fidelity.pair import Pair
from pandas_causalda.fidelity.significance import against_real_rows

_FEWEST_ROWS = 300
_WORK = 50_000_000
"""Bounds rows × features²."""
_MOST_FEATURES = 600
_MOST_LEVELS = 8
_FEWEST_CASES = 5
"""Expected on the smaller side. Rarer features would only widen every pair's limit."""
_NEGLIGIBLE = 0.1
_CORRELATIONS = ["real_correlation", "synthetic_correlation"]


def check_dependence(pair: Pair, rng: np.random.Generator) -> Check:
    """Per pair of columns, the largest change in a correlation between their features."""
    pair = pair.take(pair.some(MOST_ROWS, MOST_ROWS, rng))
    each = max(_MOST_FEATURES // len(pair.columns), 1)
    rarest = _FEWEST_CASES / min(pair.n_real, pair.n_synthetic)
    derived = [_features(column, values, rarest)[:each] for column, values in pair]
    sizes = np.array([len(block) for block in derived])
    most = max(_WORK // int(sizes.sum()) ** 2, _FEWEST_ROWS)
    rows = pair.some(most, most, rng)
    features, pair = np.vstack(derived).T[rows].astype(np.float32), pair.take(rows)
    starts, (firsts, seconds) = sizes.cumsum() - sizes, np.triu_indices(len(sizes), 1)
    members = starts + np.minimum(np.arange(sizes.max())[:, None], sizes - 1)

    def distances(first: Ints, second: Ints) -> Floats:
        changes = np.abs(_correlations(features[first]) - _correlations(features[second]))
        largest = changes[members].max(axis=0).T[members].max(axis=0)
        return np.asarray(largest[firsts, seconds], dtype=float)

    if not len(firsts):
        names = ["first", "second", "synthetic", "real", "limit", "passed", *_CORRELATIONS]
        return Check(0, 0, True, "One column makes no pair.", pd.DataFrame(columns=names))
    table, real = against_real_rows(
        distances, pair, _NEGLIGIBLE, rng, lambda rates: rates[firsts] * rates[seconds]
    )
    for place, (name, side) in enumerate((("first", firsts), ("second", seconds))):
        table.insert(place, name, pd.Index([column.name for column in pair.columns])[side])
    copied = pair.with_copies()
    sides = np.array(
        [_correlations(side) for side in np.split(features[copied], [-pair.n_synthetic])]
    )
    spans = [slice(start, start + size) for start, size in zip(starts, sizes, strict=True)]
    blocks = (
        sides[:, spans[a], spans[b]].reshape(2, -1) for a, b in zip(firsts, seconds, strict=True)
    )
    table[_CORRELATIONS] = np.array(
        [
            _representative(block, limit)
            for block, limit in zip(blocks, table["limit"], strict=True)
        ],
        dtype=float,
    )
    table = worst_first(table).reset_index(drop=True)
    passed = bool(table["passed"].all())
    return Check(table["synthetic"].max(), real, passed, _finding(table), table)


def _representative(correlations: Floats, limit: float) -> Floats:
    """Of a pair's correlations on both sides: the most changed if it fails, else the strongest."""
    changes = np.abs(correlations[0] - correlations[1])
    return correlations[:, np.argmax(changes if changes.max() > limit else np.abs(correlations[0]))]


def _finding(table: pd.DataFrame) -> str:
    if not (failed := int((~table["passed"]).sum())):
        return "No pair of columns clearly differs."
    first, second, real, synthetic = (
        table[name].tolist()[0] for name in ("first", "second", *_CORRELATIONS)
    )
    return (
        f"Dependence differs in {failed:,} of {len(table):,} pairs, most clearly {first!r} and "
        f"{second!r}: a correlation of {real:.2f} became {synthetic:.2f}."
    )


def _features(column: Column, values: Floats, rarest: float) -> list[Floats]:
    """A label's commonest levels; or a number's rank, extremity and missingness."""
    if column.n_levels:
        codes = by_frequency(values, _MOST_LEVELS + 1)
        always, optional = [codes == 0], [codes == code for code in range(1, codes.max() + 1)]
        optional = optional if codes.max() > 1 else []
    else:
        centred = mid_ranks(values) - 0.5
        always = [centred] if len(np.unique(centred)) <= 2 else [centred, np.abs(centred)]
        optional = [np.isnan(values)]
    common = [flags for flags in optional if flags.mean() >= rarest]
    return [feature.astype(float) for feature in (*always, *common)]


def _correlations(features: NDArray[np.float32]) -> Floats:
    # Taking a row off first leaves a constant feature exactly zero.
    centred = features - features[0]
    centred -= centred.mean(axis=0)
    products = centred.T @ centred
    sizes = np.sqrt(products.diagonal()) + 1e-12
    return np.asarray(products / np.outer(sizes, sizes))
