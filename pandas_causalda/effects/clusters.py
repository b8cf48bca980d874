"""Groups of rows that are not independent: regions, stores, or runs of periods."""

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr

from pandas_causalda.base.types import Floats, Ints, Name
from pandas_causalda.data.encoding import normal_scores, standardised
from pandas_causalda.data.panels.clusters import resemblance
from pandas_causalda.data.parents import Parents

FEWEST_CLUSTERS = 5
"""Fewer say too little of how clusters vary. They stay a confounder, for which positivity fails."""
_SHORTEST_RUN, _FEWEST_RUNS = 5, 10
LEAST_DESIGN_EFFECT = 1.1
"""Below it, clustering would widen an interval by less than 5%."""
_ALPHA = 0.005


class Clusters(NamedTuple):
    """The independent units of folds, half-samples and variances."""

    name: Name
    codes: Ints


def find_clusters(candidates: Parents, treatments: list[Floats]) -> Clusters | None:
    """The coarsest column within whose values a treatment never varies, where it is not NaN."""
    found = []
    for column, values in candidates:
        codes, levels = pd.factorize(values, use_na_sentinel=False)
        # Numbers that hardly repeat name no groups.
        repeats = column.n_levels or 2 * len(levels) <= len(codes)
        if len(levels) >= FEWEST_CLUSTERS and repeats and determines(values, treatments):
            found.append(Clusters(column.name, codes))
    return min(found, key=lambda clusters: clusters.codes.max(), default=None)


def find_unit(
    candidates: dict[Name, Ints], treatments: list[Floats], residuals: Floats
) -> tuple[Clusters, bool] | None:
    """The groups that inflate an effect's variance most, and whether they are mere noise."""
    found, most = None, 1.0
    for (name, codes), treatment in product(candidates.items(), treatments):
        factor = _design_effect(codes, treatment, residuals)
        if factor > most and not _is_quantity(codes, treatment):
            is_noise = not _differs_within(codes, treatment, residuals)
            found, most = (Clusters(name, codes), is_noise), factor
    return found


def _design_effect(codes: Ints, treatment: Floats, residuals: Floats) -> float:
    """Moulton's factor: by how much the groups inflate a slope's variance. 1 if it is slight."""
    sizes = np.bincount(codes)
    shared = resemblance(codes, treatment, _ALPHA) * resemblance(codes, residuals, 10 * _ALPHA)
    factor = float(1 + (sizes @ sizes / len(codes) - 1) * shared)
    return factor if factor > LEAST_DESIGN_EFFECT else 1.0


def _is_quantity(codes: Ints, treatment: Floats) -> bool:
    """Whether the treatment rises or falls with the codes, as it does not with mere names."""
    sizes = np.bincount(codes)
    means = np.bincount(codes, normal_scores(treatment)) / np.sqrt(sizes)
    ranks = (np.arange(len(sizes)) - codes.mean()) * np.sqrt(sizes)
    correlation = abs(means @ ranks) / np.sqrt((means @ means) * (ranks @ ranks) + 1e-300)
    dof = len(sizes) - 2
    return _is_significant(correlation * np.sqrt(dof / max(1 - correlation**2, 1e-12)), dof)


def _differs_within(codes: Ints, treatment: Floats, residuals: Floats) -> bool:
    """Whether the effect within groups is not the overall one (a Hausman test).

    Such groups are a mediator or a confounder, and no mere source of noise.
    """
    overall, sizes = standardised(normal_scores(treatment)), np.bincount(codes)
    within = overall - (np.bincount(codes, overall) / sizes)[codes]
    spread = within @ within + 1e-300
    slope = within @ residuals / spread
    scores = within * (residuals - slope * within) / spread - overall * residuals / len(codes)
    error = np.sqrt((np.bincount(codes, scores) ** 2).sum() * len(sizes) / (len(sizes) - 2))
    return _is_significant(slope / (error + 1e-300), len(sizes) - 2)


def _is_significant(statistic: float, dof: int) -> bool:
    return bool(2 * stdtr(dof, -abs(statistic)) < _ALPHA)


def panel_blocks(units: Ints, periods: Ints, treatments: list[Floats]) -> Ints:
    """Codes of nearly independent blocks of rows: whole units, or runs of periods in all units.

    Runs also hold the shocks that units share, but need a long series in which treatments vary.
    """
    codes, span = np.unique(units, return_inverse=True)[1], int(np.ptp(periods)) + 1
    short = span < _SHORTEST_RUN * _FEWEST_RUNS and codes.max() + 1 >= min(span, _FEWEST_RUNS)
    if span == 1 or (codes.any() and (short or determines(codes.astype(float), treatments))):
        return codes
    count = max(_FEWEST_RUNS, round(np.sqrt(span)))
    return np.unique((periods - periods.min()) * count // span, return_inverse=True)[1]


def determines(values: Floats, treatments: Iterable[Floats]) -> bool:
    """Whether rows with equal values always have the same value of one of the treatments."""
    codes = pd.factorize(values)[0]
    for treatment in treatments:
        known = ~np.isnan(treatment) & (codes >= 0)
        last = np.zeros(codes.max() + 1)
        last[codes[known]] = treatment[known]
        if (last[codes[known]] == treatment[known]).all():
            return True
    return False
