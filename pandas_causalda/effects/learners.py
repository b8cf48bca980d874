"""Conditional means, from the mechanisms' penalised regression."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

import numpy as np
import pandas as pd

from pandas_causalda.base.types import Floats
from pandas_causalda.data.columns import Column, describe_column
from pandas_causalda.data.parents import Parents
from pandas_causalda.data.resampling import case_control
from pandas_causalda.gam import (
    WIDE_LEVELS,
    Cumulative,
    Design,
    Gaussian,
    Predictor,
    Shape,
    Smoother,
    sigmoid,
)
from pandas_causalda.gam.likelihoods import Expansion, Likelihood
from pandas_causalda.gam.screening import affordable_rows

Link = Literal["identity", "log", "tweedie", "logit"]
"""For "tweedie" the link is the log too, but the noise grows with the mean."""


@dataclass(frozen=True, eq=False)
class Mean:
    """A fitted conditional mean."""

    link: Link
    predictor: Predictor
    held_out: Floats
    """For each training row, its mean as fitted without it."""
    ceiling: float = np.inf

    def __call__(self, inputs: Parents) -> Floats:
        return _inverse_link(self.link, self.predictor(inputs.values, inputs.n_rows), self.ceiling)


def fit_mean(
    inputs: Parents, values: Floats, link: Link = "identity", shape: Shape = "pairs"
) -> Mean:
    if np.ptp(values) == 0:
        return Mean("identity", Predictor((), float(values[0]), {}, {}, {}), values)
    rows, factor, amount = affordable_rows(inputs), 1.0, 0.0
    if link == "logit":
        rows, shift = case_control(np.flatnonzero(values == 0), np.flatnonzero(values), len(rows))
    design = Design(inputs.take(rows), shape)
    likelihood: Likelihood
    if link == "logit":
        amount, likelihood = -shift, Cumulative(values[rows].astype(np.intp), design.weights)
    elif link != "identity":
        amount = np.log(scale := np.abs(values).mean())
        likelihood = _LogMean(values[rows] / scale, design.weights, link == "tweedie")
    else:
        factor, amount = values.std(), values.mean()
        likelihood = Gaussian((values[rows] - amount) / factor, design.weights)
    # Debiasing takes care of confounders' curves, and bends must not be lent to a treatment's.
    design.terms = [t for t in design.terms if not (t.is_exposure and t.role == "curve")]
    smoother = Smoother(design, likelihood)
    predictor = smoother.predictor(smoother.intercepts[0]).rescaled(factor, amount)
    scores = predictor(inputs.values, inputs.n_rows)
    scores[rows] += (smoother.held_out(smoother.leverages()) - smoother.fitted) * factor
    ceiling = np.log(2 * values.max()) if link in ("log", "tweedie") else np.inf
    return Mean(link, predictor, _inverse_link(link, scores, ceiling), ceiling)


def at_average_levels(inputs: Parents) -> Parents:
    """With the many-level labels blanked, since debiasing gives those fixed effects."""
    blanked = (v + np.nan if column.n_levels > WIDE_LEVELS else v for column, v in inputs)
    return replace(inputs, values=tuple(blanked))


def links_for(values: Floats, *, long_tailed: bool) -> list[Link]:
    if np.isin(values, (0, 1)).all():
        return ["logit"]
    if long_tailed:
        return ["tweedie"]
    mostly_positive = values.mean() > 0.5 * np.abs(values).mean()
    return ["identity", "log"] if mostly_positive else ["identity"]


def _inverse_link(link: Link, scores: Floats, ceiling: float) -> Floats:
    if link in ("log", "tweedie"):
        return np.exp(np.minimum(scores, ceiling))
    return sigmoid(scores) if link == "logit" else scores


@dataclass(frozen=True, eq=False)
class _LogMean:
    """A mean that the inputs multiply, by least squares, where single values may be negative.

    With ``tweedie`` none is, and the variance follows the mean to the power 1.5, as for claims.
    """

    values: Floats
    weights: Floats
    tweedie: bool
    steps = 8
    known_noise = False

    def intercepts(self) -> Floats:
        return np.log([max(self.values.mean(), 1e-3)])

    def expand(self, predictor: Floats, intercepts: Floats) -> Expansion:
        means = np.exp((predictor + intercepts[0]).clip(-8, 12))
        precisions, deviances = means**2, (self.values - means) ** 2
        if self.tweedie:
            precisions = np.sqrt(means)
            deviances = (np.sqrt(self.values) - precisions) ** 2 / precisions
        working = Gaussian(self.values / means - 1, self.weights * precisions)
        squares = self.weights @ deviances
        expansion = working.expand(np.zeros(len(means)), np.zeros(1))
        return expansion._replace(value=-len(means) * np.log(squares + 1e-200) / 2)


@cache
def score_column() -> Column:
    """A column for scores that are computed here."""
    return describe_column("score", pd.Series([0.1, 0.25, 0.7]))
