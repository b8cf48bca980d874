"""Numbers as a location plus a scale times noise, on the plain, square-root or log scale."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pandas_causalda.base.types import Floats
from pandas_causalda.data.columns import Column
from pandas_causalda.data.encoding import standardised
from pandas_causalda.data.parents import Parents
from pandas_causalda.gam import Design, Gaussian, Predictor, Smoother, Spread
from pandas_causalda.gam.predictor import Located
from pandas_causalda.gam.refining import average_with_full_fit, efficient_step
from pandas_causalda.gam.ridge import penalised_inverse
from pandas_causalda.mechanisms.base import Facts, FittedMechanism, even_noise, integrate
from pandas_causalda.mechanisms.numeric.heaps import repeats
from pandas_causalda.mechanisms.numeric.links import Link
from pandas_causalda.mechanisms.numeric.quantiles import Quantiles, residual_quantiles
from pandas_causalda.mechanisms.problem import Problem
from pandas_causalda.mechanisms.trial import TIE, Trial, covered

_ROWS_FOR_SPREAD = 30  # a variance needs more rows than a mean
_ROWS_FOR_TRUST = 10
"""With this many rows for each parameter, half of a rise at unseen combinations is believed."""
_EVEN_SPREAD = 2.0  # in standard errors of the spread's trend with the fit, on the log scale
_NEAR_BOUND = 2.5  # in deviations of the noise

_IDENTITY = Link()


@dataclass(frozen=True, eq=False)
class Regression(FittedMechanism, stored_as="regression"):
    link: Link
    location: Predictor
    residuals: Quantiles
    log_scale: Predictor | None = None
    log_scale_range: tuple[float, float] = (0.0, 0.0)
    exact: bool = False
    highest: float = np.inf
    """The highest location among the training rows."""
    trust: float = 1.0
    """How far to follow the fit above `highest`, from 0 to 1."""

    @cached_property
    def description(self) -> str:
        notes = {
            f"on the {self.link.name} scale": self.link.name != "plain",
            "with varying spread": self.log_scale is not None,
            "without noise": self.exact,
        }
        return " ".join([f"regression ({self.location.shape})", *filter(notes.get, notes)])

    def evaluate(self, parents: Parents, noise: Floats) -> Floats:
        return self._quantiles(*self._place(parents), noise)

    def recover(self, parents: Parents, values: Floats) -> Floats:
        return self._share_below(*self._place(parents), values)

    def between(self, parents: Parents, below: Floats, above: Floats) -> Floats:
        place = self._place(parents)
        return self._share_below(*place, above) - self._share_below(*place, below)

    def _share_below(
        self, location: Floats, scale: Floats | float, growth: Floats | float, values: Floats
    ) -> Floats:
        return self.residuals.share_below((self.link.forward(values / growth) - location) / scale)

    def mean(self, parents: Parents, column: Column) -> Floats:
        place, support = self._place(parents), column.support
        if self.link == _IDENTITY:
            low, high = (self._quantiles(*place, np.array([u])) for u in (0.001, 0.999))
            if self.exact or ((support.floor <= low) & (high <= support.ceiling)).all():
                return self.mean_at(*place[:2])
        return integrate(lambda u: self.snap(self._quantiles(*place, u), column), parents.n_rows)

    def counterfactual(self, facts: Facts, parents: Parents) -> Floats:
        """Where a value is neither rounded nor at a bound, its residual carries over exactly."""
        support, values = facts.column.support, facts.values
        inside = support.floor < values.min() and values.max() < support.ceiling
        if support.grid or len(support.atoms) or not inside:
            return super().counterfactual(facts, parents)
        old, old_scale, old_growth = self._place(facts.parents)
        new, scale, growth = self._place(parents)
        scores = (self.link.forward(values / old_growth) - old) * (scale / old_scale) + new
        return self.snap(growth * self.link.backward(scores), facts.column)

    def _quantiles(
        self, location: Floats, scale: Floats | float, growth: Floats | float, noise: Floats
    ) -> Floats:
        residuals = self.residuals.value_at(noise)
        scores = location + (residuals if self.log_scale is None else residuals * scale)
        return scores if self.link == _IDENTITY else growth * self.link.backward(scores)

    def expected(self, parents: Parents) -> Floats:
        return self.mean_at(*self._place(parents)[:2])

    def mean_at(self, location: Floats, scale: Floats | float) -> Floats:
        noise = self.residuals.slice_means(1 if self.link.name == "plain" else 8)[:, None]
        return np.asarray(self.link.backward(location + scale * noise).mean(axis=0))

    def _place(self, parents: Parents) -> tuple[Floats, Floats | float, Floats | float]:
        location = self.location(parents.values, parents.n_rows, located := Located())
        growth: Floats | float = 1.0
        if self.link.name != "plain":
            location, *rises = within_data(
                self.location, parents, location, self.highest, self.trust
            )
            growth = self.link.growth(location, rises[0]) * self.link.growth(location, rises[1])
        if self.log_scale is None:
            return location, 1.0, growth
        log_scale = self.log_scale(parents.values, parents.n_rows, located)
        return location, np.exp(log_scale.clip(*self.log_scale_range)), growth


def within_data(
    predictor: Predictor, parents: Parents, scores: Floats, highest: float, trust: float
) -> tuple[Floats, Floats, Floats]:
    """Scores on a bent scale, less two rises that must go on straight in the column's own units.

    One is from parents beyond their range. The other, from unseen combinations of seen values, is
    a weaker guide.
    """
    rise = np.maximum(predictor.beyond(parents.values, scores), 0)
    scores = scores - rise
    corner = np.maximum(scores - highest, 0)
    return scores - corner, rise, trust * np.log1p(corner)


def trust_in(fit: Smoother) -> float:
    return fit.design.n_rows / (fit.design.n_rows + _ROWS_FOR_TRUST * fit.dof)


def try_regression(problem: Problem) -> Trial[FittedMechanism] | None:
    """For numbers without point masses, and for very many ordered labels with a direction."""
    column = problem.column
    if len(problem.masses) or (problem.is_unordered and not problem.has_many_classes):
        return None
    if column.n_levels and not (problem.has_many_classes and problem.signs):
        return None
    return fit_regression(problem.design, problem.values, column)


def fit_regression(design: Design, values: Floats, column: Column) -> Trial[Regression]:
    """The plain scale, unless another has a clearly better held-out likelihood."""
    plain = Link().standardised(values)
    best = _fit_on(plain, design, values, column)
    rival = None if best.fitted.exact else _promising_link(plain, design, values, column)
    if rival is not None:
        trial = _fit_on(rival, design, values, column)
        # With rows enough for a varying spread, the plain scale does as well, and goes on steadier.
        margin = TIE + min(len(values) / 100, TIE)
        best = trial if trial.score > best.score + margin else best
    return best


def _promising_link(plain: Link, design: Design, values: Floats, column: Column) -> Link | None:
    """The link that beats the plain scale in one rough ridge fit, if any does."""
    if design.shape == "linear" or column.support.limits[0] != 0 or np.ptp(values) == 0:
        return None
    offset = 0.0 if values.min() > 0 else float(values[values > 0].min())
    links = [plain]
    # Beyond the data, a square root's growth is not monotone for every noise.
    names = ("log",) if design.signs else ("square root", "log")
    links += [Link(name, offset).standardised(values) for name in names]
    features = design.features(design.terms)
    features -= features.mean(axis=0)
    scores = np.column_stack([link.forward(values) for link in links])
    moments = features.T @ scores
    weights = penalised_inverse(features.T @ features, np.full(len(moments), 0.1)) @ moments
    left = np.maximum(1 - (weights * moments).sum(axis=0) / len(values), 1e-12)
    fits = [link.log_slope(values) for link in links] - len(values) * np.log(left) / 2
    best = int(np.argmax(fits))
    if fits[best] <= fits[0] + TIE:
        return None
    # A root often looks more normal even where effects multiply, and would then understate them.
    fitted = features @ weights[:, -1]
    sizes = standardised(np.abs(scores[:, -1] - fitted))
    even = abs(sizes @ standardised(fitted)) < _EVEN_SPREAD * len(values) ** 0.5
    return links[-1 if even and not offset else best]


def _fit_on(link: Link, design: Design, values: Floats, column: Column) -> Trial[Regression]:
    scores = link.forward(values)
    location = Smoother(design, Gaussian(scores, weights := design.weights))
    leverages = location.leverages()
    residuals = _residuals(location, leverages, scores)
    exact = bool(np.abs(residuals).max() < 1e-6 and len(scores) > location.dof + 2)
    # Enough curves and pairs pass through any few distinct rows.
    exact = exact and len(np.unique(scores)) > 2 * location.dof - 1
    if exact:  # or whole numbers would come out as 153.99999997
        location.unshrink()
    scale = held_out_scale = np.ones(len(scores))
    spread = None if exact else _fit_spread(design, residuals)
    log_scale, log_range = None, (0.0, 0.0)
    if spread is not None:
        logs = spread.fitted - np.median(spread.fitted)
        weights = weights * np.exp(-2 * logs)
        weights /= weights.mean()
        location.refit(Gaussian(scores, weights))
        leverages = location.leverages()
        residuals = _residuals(location, leverages, scores)
        log_range = _spread_range(link, spread.fitted, residuals)
        log_scale, scale = spread.predictor(), np.exp(spread.fitted.clip(*log_range))
        held_out_scale = np.exp(spread.held_out(spread.leverages()).clip(*log_range))
    if not exact and design.shape != "linear":
        if not _presses_on_bound(link, column, location, residuals):
            location = efficient_step(location, scores, weights)
        leverages = average_with_full_fit(location)
        residuals = _residuals(location, leverages, scores)
    noise = residual_quantiles(
        residuals / scale * (not exact), design.weights, rounded=repeats(values)
    )
    predictor = location.predictor(location.intercepts[0])
    if link.name == "log":  # which multiplies the parents' effects already
        predictor = replace(predictor, confined=frozenset(range(len(design.axes))))
    highest = float(location.fitted.max() + location.intercepts[0])
    trust = 1.0 if exact else trust_in(location)
    fitted = Regression(link, predictor, noise, log_scale, log_range, exact, highest, trust)

    held_out = location.held_out(leverages) + location.intercepts[0]
    below, above = (
        noise.share_below((link.forward(edge) - held_out) / held_out_scale)
        for edge in column.support.window(values)
    )
    means = fitted.mean_at(held_out, held_out_scale)
    if link.name == "plain":  # in the column's own units, which saves two steps for every row
        noise = Quantiles(noise.starts * link.deviation, noise.widths * link.deviation)
        predictor = predictor.rescaled(link.deviation, link.mean)
        fitted = replace(fitted, link=_IDENTITY, location=predictor, residuals=noise)
    coverage = np.empty(0) if exact else covered(below, above)
    ranks = below + even_noise(len(values)) * (above - below)
    return Trial(fitted, above - below, means, values, coverage, ranks, float(np.log(len(values))))


def _presses_on_bound(link: Link, column: Column, location: Smoother, residuals: Floats) -> bool:
    """Then the noise's edge is the bound's doing, and stays there however the mean moves."""
    bounds = np.array([column.support.floor, column.support.ceiling])
    if link.name == "log":
        bounds[0] = -np.inf
    distances = np.abs(link.forward(bounds) - np.median(location.fitted) - location.intercepts[0])
    return bool(distances.min() < _NEAR_BOUND * residuals.std())


def _spread_range(link: Link, log_scales: Floats, residuals: Floats) -> tuple[float, float]:
    """The bounds of the log scale, given its values in the training rows."""
    # On a bent scale, a spread that kept growing would throw values far out.
    top = np.inf if link.name == "plain" else np.quantile(log_scales, 0.97)
    # Nor may the widest spread and the rarest noise together dwarf every residual.
    rare = np.quantile(np.abs(residuals) / np.exp(log_scales), 0.99)
    top = min(top, np.log(1.5 * np.abs(residuals).max() / (rare + 1e-300)))
    # Extrapolated, a log-linear spread would tend to zero.
    return float(min(log_scales.min() - 0.3, top)), float(top)


def _residuals(location: Smoother, leverages: Floats, scores: Floats) -> Floats:
    """Enlarged to make up for what the fit absorbed of each row's noise."""
    return (scores - location.fitted - float(location.intercepts[0])) / np.sqrt(1 - leverages)


def _fit_spread(design: Design, residuals: Floats) -> Smoother | None:
    """A model of the residuals' size, where one pays."""
    if design.shape == "linear" or len(residuals) < _ROWS_FOR_SPREAD:
        return None
    sizes = np.abs(residuals) + 1e-3 * np.abs(residuals).mean() + 1e-12
    ratios = sizes / sizes.mean()
    if not design.hints_at(ratios - 1):
        return None
    spread = Smoother(design.for_spread(), likelihood := Spread(sizes, design.weights))
    held_out = spread.held_out(spread.leverages())
    flat = likelihood.expand(np.zeros(len(sizes)), likelihood.intercepts())
    gain = likelihood.expand(held_out, spread.intercepts).value - flat.value
    return spread if gain > TIE * min(float(ratios.var()), 1.0) else None
