"""Intervals for a series that has no time column, whose rows' order shows the dependence."""

from copy import copy

import numpy as np
import pandas as pd

from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.data.row_order import deciles, is_grouped, is_monotone, persistence, sort_keys
from pandas_causalda.effects.clusters import FEWEST_CLUSTERS, LEAST_DESIGN_EFFECT
from pandas_causalda.effects.study import Study

_CLEAR, _LIKELY = 3.5, 1.5
"""In standard errors. Where cause or noise clearly persists, a hint will do for the other."""
_MOST_STEPS = 20_000
"""Enough to measure an autocorrelation to within 0.01."""
_MEMORIES_PER_RUN = 6
"""Neighbouring runs then share about a tenth of their variance."""


def in_runs(study: Study) -> Study | None:
    """The study with runs of consecutive rows as its blocks, if cause and noise both persist.

    Nothing else reads the order of the frame's rows.
    """
    query = study.query
    if query.specification.time is None or study.series or study.clusters:
        return None
    runs = query.once(("runs", study.model, *query.assigned), lambda: _runs(study))
    if runs is None:
        return None
    study = copy(study)
    study.blocks = runs
    return study


def _runs(study: Study) -> Ints | None:
    """Where blocks such as months cluster the interval already, the runs are made of those."""
    data = study.query.data
    order = pd.unique(data.positions[data.observed])
    if not is_grouped(steps := pd.factorize(study.units[order])[0]):
        return None
    rows, count = order[steps < _MOST_STEPS], steps.max() + 1

    def by_step(values: Floats) -> Floats:
        return pd.Series(values[rows]).groupby(steps[: len(rows)]).mean().to_numpy()

    causes = list(map(by_step, study.treatments))
    noise = by_step(np.where(study.known, study.values - study.fitted, np.nan))
    if not (memory := _memory(causes, noise, [], _CLEAR)) or is_monotone(study.values[rows]):
        return None
    # Independent rows seem to persist once they are sorted, but not given what they are sorted by.
    keys = sort_keys(data.frame.iloc[rows[np.unique(steps[: len(rows)], return_index=True)[1]]])
    if keys and not _memory(causes, noise, [*keys, deciles(by_step(study.values))], _LIKELY):
        return None
    length = max(np.sqrt(count), _MEMORIES_PER_RUN * (1 + memory) / (1 - memory))
    n_runs = max(round(count / length), FEWEST_CLUSTERS)
    return np.asarray(steps[np.argsort(order)] * n_runs // count)


def _memory(causes: list[Floats], noise: Floats, keys: list[Ints], evidence: float) -> float:
    """The autocorrelation of a cause times the noise, or 0 if it is slight or in doubt."""
    cause = max((persistence(values, keys) for values in causes), default=0.0)
    weaker, stronger = sorted([cause, persistence(noise, keys)])
    error, memory = len(noise) ** -0.5, weaker * stronger
    shown = weaker > _LIKELY * error and stronger > evidence * error
    return memory if shown and 1 + 2 * memory > LEAST_DESIGN_EFFECT else 0.0
