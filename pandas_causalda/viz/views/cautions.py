"""What a scenario's picture would hide, beyond the model's own notes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pandas_causalda.base.types import Mask
from pandas_causalda.data.columns import LabelColumn
from pandas_causalda.viz.views.comparison import Comparison, Run

_ENOUGH_ROWS = 30
_FAIR_SHARE = 0.2
"""Of the commonest level's rows. It is enough in a short table."""


def well_supported(column: LabelColumn) -> Mask:
    """For each level, whether it has enough rows to learn its effect from."""
    return np.asarray(column.counts >= min(_ENOUGH_ROWS, _FAIR_SHARE * column.counts.max()))


def cautions(comparison: Comparison, run: Run) -> Iterator[str]:
    for name, request in (*run.asked.items(), *run.given.items()):
        column = comparison.nodes[name].column
        if not isinstance(column, LabelColumn) or not pd.api.types.is_scalar(request):
            continue
        code = column.codes.get(request)
        if code is not None and (count := column.counts[code]) and not well_supported(column)[code]:
            rows = "1 row has" if count == 1 else f"{count:g} rows have"
            yield f"Only {rows} {name} = {request}, so what follows rests on little data."
    for name in run.upstream:
        if name in comparison.causes(name, run.asked):
            yield (
                f"{name!r} depends on its own past. Within the span it follows a fixed plan, so "
                "changes do not feed back into it there, as they do under 'always'."
            )
