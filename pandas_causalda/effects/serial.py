"""Intervals for a series that has no time column, whose rows' order shows the dependence."""

from copy import copy

import numpy as np
import pandas as pd

from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.data.row_order import (
    deciles,
    is_grouped,
    is_monotone,
    persistence,
    seldom_turns,
    sort_keys,
)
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
    if query.specification.time is None or study.series:
        return None
    runs = query.once(("runs", study.model, *query.assigned), lambda: _runs(study))
    if runs is None:
        return None
    study = copy(study)
    study.blocks, study.clusters = runs, None
    return study


def _runs(study: Study) -> Ints | None:
    """Where groups such as months cluster the interval already, the runs are made of those."""
    data = study.query.data
    order = pd.unique(data.positions[data.observed])
    units = study.found_unit[0].codes if study.found_unit else study.units
    if not is_grouped(steps := pd.factorize(units[order])[0]):
        return None
    rows, count = order[steps < _MOST_STEPS], steps.max() + 1

    def by_step(values: Floats) -> Floats:
        return np.asarray(pd.Series(values[rows]).groupby(steps[: len(rows)]).mean(), float)

    causes = list(map(by_step, study.treatments))
    noise = by_step(np.where(study.known, study.values - study.fitted, np.nan))
    cause = max(map(persistence, causes), default=0.0)
    if not (memory := _memory(cause, persistence(noise), len(noise), _CLEAR)):
        return None
    firsts = rows[np.unique(steps[: len(rows)], return_index=True)[1]]
    if _is_mere_sorting(causes, noise, by_step(study.values), data.frame.iloc[firsts]):
        return None
    length = max(np.sqrt(count), _MEMORIES_PER_RUN * (1 + memory) / (1 - memory))
    n_runs = max(round(count / length), FEWEST_CLUSTERS)
    return np.asarray(steps[np.argsort(order)] * n_runs // count)


def _is_mere_sorting(
    causes: list[Floats], noise: Floats, outcome: Floats, frame: pd.DataFrame
) -> bool:
    """Independent rows seem to persist once they are sorted, but not given their sort keys."""
    if not (keys := sort_keys(frame)):
        return False
    if is_monotone(outcome):
        return True
    by_outcome = seldom_turns(outcome)
    keys += [deciles(outcome)] * by_outcome
    cause, left = max(persistence(values, keys) for values in causes), persistence(noise, keys)
    if not (cause or by_outcome):  # The cause is a key itself, as a launch or a trend is.
        return bool(left < _CLEAR / len(noise) ** 0.5)
    return not _memory(cause, left, len(noise), _LIKELY)


def _memory(cause: float, noise: float, count: int, evidence: float) -> float:
    """The product of two autocorrelations, or 0 if it is slight or in doubt."""
    weaker, stronger = sorted(np.multiply([cause, noise], count**0.5))
    shown = weaker > _LIKELY and weaker + stronger > _LIKELY + evidence
    return cause * noise if shown and 1 + 2 * cause * noise > LEAST_DESIGN_EFFECT else 0.0
