"""The marginal distribution of each column."""

import numpy as np
import pandas as pd

from pandas_causalda.base.messages import listing
from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.data.columns import Column
from pandas_causalda.data.encoding import by_frequency
from pandas_causalda.fidelity.checks import Check, worst_first
from pandas_causalda.fidelity.pair import Pair
from pandas_causalda.fidelity.significance import against_real_rows

MOST_ROWS = 5000
_CELLS = 128
_MOST_LEVELS = 30
_NEGLIGIBLE = 0.05


def check_marginals(pair: Pair, rng: np.random.Generator) -> Check:
    """Kolmogorov-Smirnov distances for numbers and times, and total variation for labels."""
    pair = pair.take(pair.some(MOST_ROWS, MOST_ROWS, rng))
    cells = np.column_stack([_cells(*item) + _CELLS * index for index, item in enumerate(pair)])
    labels = np.array([column.n_levels > 0 for column in pair.columns])

    def shares(rows: Ints) -> Floats:
        counts = np.bincount(cells[rows].ravel(), minlength=_CELLS * len(labels))
        return np.asarray(counts / len(rows))

    def distances(first: Ints, second: Ints) -> Floats:
        diff = (shares(first) - shares(second)).reshape(-1, _CELLS)
        return np.asarray(np.where(labels, np.abs(diff).sum(1) / 2, np.abs(diff.cumsum(1)).max(1)))

    table, real = against_real_rows(distances, pair, _NEGLIGIBLE, rng)
    table.index = pd.Index([column.name for column in pair.columns], name="column")
    table = worst_first(table)
    failed = table.index[~table["passed"]].tolist()
    more = f" and {len(failed) - 3} more" * (len(failed) > 3)
    finding = (
        f"The distribution differs in {listing(failed[:3])}{more}."
        if failed
        else "No column's distribution clearly differs."
    )
    return Check(table["synthetic"].max(), real, not failed, finding, table)


def _cells(column: Column, values: Floats) -> Ints:
    """A missing value counts as the highest value."""
    if column.n_levels:
        return by_frequency(values, _MOST_LEVELS + 1)
    known = np.sort(values[~np.isnan(values)])
    if not len(known):
        return np.zeros(len(values), dtype=np.intp)
    cuts = known[np.linspace(0, len(known) - 1, _CELLS // 2 - 1).astype(np.intp)]
    # A cell for each cut, and one between, so that a point mass stands alone.
    return np.searchsorted(cuts, values) + np.searchsorted(cuts, values, "right")
