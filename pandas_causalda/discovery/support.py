"""What the data alone say of each edge: its stability, and whether they imply its direction."""

import numpy as np

from pandas_causalda.base.types import Floats, Mask
from pandas_causalda.discovery.knowledge import closure
from pandas_causalda.discovery.scores import Scores, as_bits, as_mask, members

RESAMPLES = 200
CLEAR = 3.0
"""Nats of evidence, or odds of 20 to 1."""
_RIVALS = 4


def stability(
    scores: Scores, edges: Mask, asked: Mask, log_odds: Floats, rng: np.random.Generator
) -> Floats:
    """The share of bootstrap samples in which a child's best family holds that parent.

    The families' log-likelihoods are resampled, not refitted (Kishino, Miyata and Hasegawa 1990).
    ``asked`` marks further edges to try, and ``log_odds`` is each edge's prior.
    """
    size, count = scores.size, len(edges)
    extra = np.empty((RESAMPLES, size), dtype=np.float32)
    for row in extra:
        row[:] = np.bincount(rng.integers(size, size=size), minlength=size) - 1
    later = closure(edges) | np.eye(count, dtype=bool)
    shares = np.zeros((count, count))
    for child in np.flatnonzero((edges | asked).any(axis=0)).tolist():
        current, free = as_bits(edges[:, child]), as_bits(~later[child])
        known = scores.known[child]
        rivals = sorted((bits for bits in known if not bits & ~free), key=known.__getitem__)
        changed = (current ^ 1 << other for other in members(current | as_bits(asked[:, child])))
        families = list(dict.fromkeys([current, *changed, *rivals[-_RIVALS:]]))
        fits = [scores.fit(child, bits) for bits in families]
        moves = np.array([fit.by_row - fits[0].by_row for fit in fits], dtype=np.float32)
        masks = np.array([as_mask(bits, count) for bits in families])
        totals = np.array([fit.score for fit in fits]) + masks @ log_odds[:, child]
        winners = (extra @ moves.T + totals).argmax(axis=1)
        shares[:, child] = masks[winners].mean(axis=0)
    return shares


def direction_evidence(scores: Scores, edges: Mask, asked: Mask) -> Floats:
    """The nats by which curves and noise favour each ``asked`` edge over its reverse.

    Both ends get the same other parents, so that linear Gaussian data favour neither.
    """
    nats = np.zeros(edges.shape)
    for a, b in np.argwhere(edges & asked).tolist():
        shared = as_bits(edges[:, a] | edges[:, b]) & ~(1 << a)
        if scores.variables[a].scales and scores.variables[b].scales:
            nats[a, b] = scores.gain(b, shared, a) - scores.gain(a, shared, b)
    return nats


def compelled(edges: Mask, settled: Mask) -> Mask:
    """The edges whose direction follows from colliders and from those ``settled``.

    These are the four rules of Meek (1995), each for an edge a -> b.
    """
    adjacent = edges | edges.T
    apart = ~(adjacent | np.eye(len(edges), dtype=bool))
    known = edges & (settled | _linked(apart, edges))
    while True:
        # 1: c -> a, with c and b apart. 2: a -> c -> b.
        grown = known | (edges & (_linked(known.T, apart) | _linked(known, known)))
        for a, b in np.argwhere(edges & ~grown):
            undirected = adjacent[a] & ~known[a] & ~known[:, a]
            # 3: a - c -> b and a - d -> b, with c and d apart.
            middle = undirected & known[:, b]
            # 4: a - d -> c -> b, with c adjacent to a, and d and b apart.
            chains = known[np.ix_(undirected & apart[b], adjacent[a] & known[:, b])]
            grown[a, b] = apart[np.ix_(middle, middle)].any() or chains.any()
        if (grown == known).all():
            return known
        known = grown


def _linked(first: Mask, second: Mask) -> Mask:
    return first.astype(np.float32) @ second.astype(np.float32) > 0
