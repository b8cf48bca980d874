"""Permutation tests, the block bootstrap and Fisher's exact test, for the checks."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from pandas_causalda.base.progress import pulse
from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.data.groups import rows_by_code
from pandas_causalda.fidelity.pair import Pair
from pandas_causalda.fidelity.places import few_blocks_factor

_SHUFFLES = 199
_RESAMPLES = 20
_CLEARLY = 1.25
"""Times the largest total in any shuffle."""
_BOOTSTRAP_MARGIN = 1.2
"""A block bootstrap knows the spread of one side only, and that roughly."""


def against_real_rows(
    distances: Callable[[Ints, Ints], Floats],
    pair: Pair,
    least: float,
    rng: np.random.Generator,
    persistence: Callable[[Floats], Floats] = lambda of_columns: of_columns,
) -> tuple[pd.DataFrame, float]:
    """Several distances between the two sides, and the usual largest between real samples.

    The real samples have the two sides' sizes. The limits come from shuffling rows between the
    sides, so that faithful rows exceed any about once in 200 times, and are at least ``least``.
    Rows that depend on each other cannot be shuffled, and get a block bootstrap of the real side.
    ``persistence`` gives the autocorrelation of what each distance measures.
    """
    n, rows = pair.n_real, np.arange(pair.n_real + pair.n_synthetic)
    # Whichever row takes a real row's place takes its copies too, so they add no evidence.
    copies = pair.with_copies()

    def between(order: Ints) -> Floats:
        return distances(*np.split(order[copies], [-pair.n_synthetic]))

    def repeated(order: Callable[[], Ints], count: int) -> Floats:
        trials = []
        for _ in range(count):
            trials.append(between(order()))
            pulse()
        return np.array(trials)

    found = between(rows)
    if places := pair.places:
        ways = [
            repeated(partial(_block_bootstrap, members, n, len(rows) - n, rng), _SHUFFLES)
            * places.inflation(blocks, persistence(places.persistence))
            * few_blocks_factor(len(members))
            for blocks in places.blocks
            for members in [list(rows_by_code(blocks[:n]).values())]
        ]
        limits = _BOOTSTRAP_MARGIN * np.max([_limits(way) for way in ways], axis=0)
        real = np.max(ways, axis=0)
    else:
        limits = _limits(np.vstack([found, repeated(partial(rng.permutation, rows), _SHUFFLES)]))
        real = repeated(lambda: rng.integers(n, size=len(rows)), _RESAMPLES)
    limits = np.maximum(limits, least)
    table = {"synthetic": found, "real": real.mean(axis=0), "limit": limits}
    return pd.DataFrame({**table, "passed": found <= limits}), float(real.max(axis=1).mean())


def _block_bootstrap(blocks: list[Ints], first: int, second: int, rng: np.random.Generator) -> Ints:
    """Two samples of these sizes, one after the other, of whole blocks drawn with replacement."""
    sizes, samples = np.array([len(block) for block in blocks]), []
    for size in (first, second):
        drawn = rng.integers(len(blocks), size=2 + int(1.5 * size / sizes.mean()))
        samples.append(np.resize(np.concatenate([blocks[index] for index in drawn]), size))
    return np.concatenate(samples)


def _limits(scores: Floats) -> Floats:
    """From trials of the distances. The first is the one to judge, if it is among them."""
    usual, spread = scores.mean(axis=0), scores.std(axis=0) + 1e-9
    excess = ((scores - usual) / spread).clip(0)
    # Once many small excesses show a difference together, each distance needs no more protection
    # against there being many of them.
    totals = np.square(excess).sum(axis=1)
    bar = excess[1:].max(axis=0) if totals[0] > _CLEARLY * totals[1:].max() else excess[1:].max()
    return np.asarray(usual + spread * bar + 1e-6)


def fisher_p_value(count: int, size: int, real_count: float, real_size: float) -> float:
    """Fisher's one-sided exact test that the synthetic rows have a higher rate than real ones."""
    from scipy.stats import hypergeom

    if not count:
        return 1.0
    marked = count + int(np.ceil(real_count))
    return float(hypergeom.sf(count - 1, size + int(np.ceil(real_size)), marked, size))
