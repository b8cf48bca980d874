"""Candidate curves for one parent, drawn ever nearer to its posterior.

Candidates resemble each other so much that each is a linear combination of a few (an interpolative
decomposition). Only those few are evaluated on all rows, and the rest on a sample of rows.
"""

import numpy as np

from pandas_causalda.base.types import Floats, Ints, Mask
from pandas_causalda.temporal.curves import HILL, LINEAR, Curves, LagBasis
from pandas_causalda.temporal.priors import DIMENSIONS, Prior
from pandas_causalda.temporal.proposals import Proposal

_CANDIDATES = 256
_RANK = 18
"""With more basis curves the estimates no longer change."""
_SAMPLED_ROWS = 400
"""Twenty to a basis curve."""
_RESOLUTION = 1e-5
"""A basis curve that adds less than this adds only the rounding of single precision."""
_FLOOR = 0.6
"""A Hill curve's height counts this much towards its size, so a flat one cannot claim the base."""
_TRIM = 0.15
"""Left out at each end of the mean: the height of a channel that is never off has a long tail."""
_KEPT = 4
"""Curves in the point predictor. More do not bring it measurably nearer to the posterior mean."""


class Pool:
    """The candidates' centred responses are ``sizes * coordinates @ basis``.

    It starts with a line. `states` holds the candidate that each Markov chain is at.
    """

    def __init__(self, prior: Prior, rows: Mask, chains: int, rng: np.random.Generator) -> None:
        self.prior, self.rows, self._lags = prior, rows, LagBasis(prior.rate)
        self.proposal = Proposal(prior.families)
        self.family = np.array([LINEAR if prior.families[LINEAR] else prior.families.argmax()])
        self.scores, self.log_weights = np.zeros((1, DIMENSIONS)), np.zeros(1)
        self.states = np.zeros(chains, dtype=np.intp)
        self._centred = np.nan_to_num(prior.values - prior.usual[:, None])
        self._sample_rows(rng)
        self._evaluate(1.0, rng)

    def _sample_rows(self, rng: np.random.Generator) -> None:
        """Draw half of the rows by their leverage, so that rare events are among them."""
        filtered = self._lags.filter(self._centred)[:, self.rows]
        energy = (1 / ((filtered**2).sum(axis=1) + 1e-300)) @ filtered**2
        shares = (energy / (energy.sum() + 1e-300) + 1 / len(energy)) / 2
        inclusion = np.minimum(_SAMPLED_ROWS * shares + (len(energy) <= _SAMPLED_ROWS), 1)
        chosen = rng.random(len(energy)) < inclusion
        self._filtered, self._weights = filtered[:, chosen], 1 / inclusion[chosen]
        self._units = self.rows.nonzero()[0][chosen]

    def _sampled(self, curves: Curves) -> tuple[Floats, Floats]:
        """The centred and weighted responses (curve, sampled row), and their means."""
        stock = self._lags.loadings(curves) @ self._filtered
        stock += self.prior.usual[self._units]
        responses = curves.bend(stock, self.prior.relative[:, self._units])
        means = responses @ self._weights / self._weights.sum()
        responses -= means[:, None]
        responses *= np.sqrt(self._weights)
        return responses, means

    def refill(self, rng: np.random.Generator) -> None:
        """Draw new candidates, and keep those that the chains are at."""
        kept, self.states = np.unique(self.states, return_inverse=True)
        family, scores = self.proposal.draw(_CANDIDATES, rng)
        self.family = np.concatenate([self.family[kept], family])
        self.scores = np.concatenate([self.scores[kept], scores])
        self.log_weights = self.proposal.log_weights(self.family, self.scores)
        self.log_weights[: len(kept)] = self.log_weights.min()  # chosen for their fit
        self._evaluate(np.sign(self.sizes[kept[0]]), rng)

    def _evaluate(self, direction: float, rng: np.random.Generator) -> None:
        from scipy.linalg import qr

        prior, rows = self.prior, self.rows
        self.curves: Curves = prior.curves(self.family, self.scores)
        self.traits = prior.traits(self.family, self.scores, rng)
        responses, means = self._sampled(self.curves)
        # Candidates near the posterior have low importance weights, and are matched most closely.
        priority = np.exp(-self.log_weights / 2).clip(0, 30)
        priority /= np.linalg.norm(responses, axis=1) + 1e-3 * np.abs(means) + 1e-9
        priority[0] *= 1e2  # at first the line, which must be exact
        sketch = responses @ rng.standard_normal((responses.shape[1], 2 * _RANK))
        triangle, order = qr(sketch.T * priority, mode="r", pivoting=True, check_finite=False)
        added = np.abs(triangle.diagonal()[:_RANK])
        anchors = order[: max((added > _RESOLUTION * added[0] / 1e2).sum(), 1)]
        self._directions, triangle = qr(responses[anchors].T, mode="economic", check_finite=False)
        full = self.curves[anchors](prior.values, prior.usual, prior.relative)
        full = (full - means[anchors, None, None]) * rows
        self.basis = np.tensordot(full, np.linalg.pinv(triangle), (0, 0))
        coordinates = responses @ self._directions
        counts = rows.sum(axis=1)
        unit_means = self.basis.sum(axis=1) / counts.clip(1)[:, None]
        within = (self.basis - unit_means[:, None])[rows]
        products = coordinates @ (within.T @ within / len(within))
        heights = coordinates @ unit_means.T + means[:, None]
        floor = _FLOOR**2 * (self.family == HILL) * (heights**2 @ counts) / len(within)
        self.sizes = np.sqrt((products * coordinates).sum(axis=1).clip(0) + floor + 1e-14)
        if not prior.sign:  # A bump may fall where a line rises: turn all the way of the first.
            self.sizes *= np.where(products @ coordinates[0] < 0, -direction, direction)
        self.coordinates, self._heights = coordinates / self.sizes[:, None], means / self.sizes

    def feature(self) -> Floats:
        """The chains' mean standardised response (unit, period, 1)."""
        return np.asarray(self.basis @ self.coordinates[self.states].mean(axis=0)[:, None])

    def height(self) -> float:
        """What `feature` was centred by."""
        return float(self._heights[self.states].mean())

    def start_up(self) -> Floats:
        """How far the response (unit, period) moves with the unknown values before the start."""
        state = self.states[self.curves.rate[self.states].argsort()[len(self.states) // 2]]
        prior, curve = self.prior, self.curves[[state]]
        if not curve.carries[0]:
            return np.zeros(self.rows.shape)
        usual, other = (
            curve(prior.values, prior.usual + shift, prior.relative)[0]
            for shift in (0, -prior.deviation / 2)
        )
        return np.asarray((usual - other) / self.sizes[state])

    def adapt(self, log_posterior: Floats, gram: Floats, moments: Floats) -> None:
        """Move the proposal, given the basis's moments with what the other parents left.

        Both ``gram`` and ``moments`` (draw, basis curve) are in noise variances.
        """
        values, vectors = np.linalg.eigh(gram + 1e-9 * (1 + gram.trace()) * np.eye(len(gram)))
        root = np.sqrt(np.abs(values))
        targets = moments @ vectors / root
        target, projection = targets.mean(axis=0), self._directions @ vectors * root
        # What the other parents leave is uncertain too, which widens the proposal.
        whitener = np.linalg.inv(np.linalg.cholesky(np.eye(len(gram)) + np.cov(targets.T)))

        def misfits(family: int, scores: Floats) -> Floats:
            curves = self.prior.curves(np.full(len(scores), family), scores)
            responses = self._sampled(curves)[0] @ projection
            amplitudes = responses @ target / ((responses**2).sum(axis=1) + 1e-300)
            return np.asarray((amplitudes[:, None] * responses - target) @ whitener.T)

        self.proposal.adapt(self.family, self.scores, log_posterior, misfits)

    def typical(self, states: Ints, amplitudes: Floats) -> Mask:
        """The draws to predict with: carry-over and curvature count only if enough have them."""
        chosen, carrying = np.ones(len(states), dtype=bool), self.curves.carries[states]
        for has, least in ((carrying, self.prior.proof), (self.family[states] != LINEAR, 0.5)):
            if has.mean() < least:
                chosen &= ~has
        heights = amplitudes * self._heights[states]
        if (self.family[states[chosen]] == HILL).any():
            low, high = np.quantile(heights[chosen], [_TRIM, 1 - _TRIM])
            chosen &= (low <= heights) & (heights <= high)
        return chosen

    def average(self, states: Ints, amplitudes: Floats) -> tuple[Ints, Floats]:
        """A few candidates and their weights that match the mean curve, by matching pursuit."""
        from scipy.optimize import nnls

        weights, offered = np.abs(amplitudes) + 1e-300, np.unique(states)
        points = np.column_stack([self.coordinates, self._heights * np.sqrt(self.rows.sum())])
        target, columns = weights @ points[states] / weights.sum(), points[offered].T
        kept, mix = [int(np.linalg.norm(columns - target[:, None], axis=0).argmin())], np.ones(1)
        while len(kept) < _KEPT and np.linalg.norm(left := target - columns[:, kept] @ mix) > 1e-6:
            # What each candidate adds to the span of those kept, so that repeats add nothing.
            new = columns - columns[:, kept] @ np.linalg.lstsq(columns[:, kept], columns, None)[0]
            kept.append(int((left @ new / (np.linalg.norm(new, axis=0) + 1e-6)).argmax()))
            if kept[-1] in kept[:-1]:
                return offered[kept[:-1]], mix
            mix = nnls(columns[:, kept], target)[0]
        return offered[kept], mix
