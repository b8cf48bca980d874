"""Tells persistent noise from a lagged edge of a column onto itself.

If ``y = b x + u`` and ``u`` persists at the rate ``r``, then ``y = b x + r y[t-1] - r b x[t-1]``
plus new noise. So the mark of persistent noise is a common factor: the parents' next lags cancel
what the column's past would pass on.
"""

import numpy as np

from pandas_causalda.base.types import Mask
from pandas_causalda.data.panels.history import Lagged
from pandas_causalda.discovery.knowledge import Knowledge
from pandas_causalda.discovery.rules import as_lagged
from pandas_causalda.discovery.scores import Scores
from pandas_causalda.discovery.terms import ridged, solve

_CANCELLED = (0.55, 1.6)
"""The share that is taken for a common factor. It is 1 but for noise and a little carry-over."""


def noise_edges(scores: Scores, knowledge: Knowledge, edges: Mask) -> Mask:
    """The lagged edges that only stand for persistent noise, and the carry-over beside it."""
    found = np.zeros_like(edges)
    keys = list(map(as_lagged, knowledge.names))
    for child in range(scores.n_children):
        name = keys[child].name
        family = {keys[index]: index for index in np.flatnonzero(edges[:, child]).tolist()}
        family = {key: index for key, index in family.items() if len(scores.variables[index].line)}
        sources = {key.name for key in family} - {name}
        if Lagged(name, 1) not in family or not sources or not len(scores.variables[child].line):
            continue
        firsts = [min(key for key in family if key.name == source) for source in sources]
        nexts = [Lagged(source, lag + 1) for source, lag in firsts]
        if not any(key in family for key in nexts):
            continue
        columns = family | {key: keys.index(key) for key in nexts if key in keys}
        lines = np.vstack([scores.variables[index].line for index in columns.values()])
        fitted = solve(ridged(lines @ lines.T, 1e-6), lines @ scores.variables[child].line[0])
        slopes = dict(zip(columns, fitted, strict=True))
        shares = [
            -slopes[after] / (slopes[Lagged(name, 1)] * slopes[first] + 1e-12)
            for first, after in zip(firsts, nexts, strict=True)
            if after in family
        ]
        # Carry-over can hide the factor in some parents, and chance can mimic it in one of many.
        cancelled = sum(_CANCELLED[0] < share < _CANCELLED[1] for share in shares)
        if cancelled and 2 * cancelled + sum(first.lag == 0 for first in firsts) > len(firsts):
            found[[index for key, index in family.items() if key not in firsts], child] = True
    return found & ~knowledge.stated
