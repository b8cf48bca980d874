"""Synthetic rows that repeat a real row, exactly or nearly.

The reference is each real row against the other real rows. It is as new to them as an honest
synthetic row is, so this holds whichever rows the generator learned from.
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors

from pandas_causalda.base.types import Floats, Ints, Mask
from pandas_causalda.data.encoding import row_groups
from pandas_causalda.data.resampling import subsample
from pandas_causalda.fidelity.checks import Check, percent
from pandas_causalda.fidelity.pair import Pair
from pandas_causalda.fidelity.significance import fisher_p_value

NEAR = 1 / 3
"""A near copy is this much closer to one real row than to any other."""
_MOST_ROWS, _FEWEST_ROWS = 2000, 200
_MOST_DISTANCES = 100_000_000
_MOST_CELLS, _FEWEST_SEARCHED = 3_000_000, 20_000
"""Near copies are sought among some of the real rows. With many columns even a few tell."""
_ALPHA = 0.002
_NEGLIGIBLE = 1.1
"""Times the real rows' share."""
_SURE_COPIES = 3


def check_copies(
    pair: Pair, labels: tuple["pd.Index[Any]", "pd.Index[Any]"], rng: np.random.Generator
) -> Check:
    """``labels`` are the indexes of the real and the synthetic rows."""
    # Where real rows repeat unevenly, other rows of the same source repeat them too.
    if len(rows := pair.with_copies()) > pair.n_real + pair.n_synthetic:
        labels, pair = (labels[0][rows[rows < pair.n_real]], labels[1]), pair.take(rows)
    n, m = pair.n_real, pair.n_synthetic
    firsts, twins = row_groups(pair.values, n + m)
    originals = firsts[twins]
    exact = np.bincount(twins[:n], minlength=len(firsts))[twins] > (np.arange(n + m) < n)

    copied = _exceeds(exact[n:], exact[:n]) and _twins_straddle(twins, n, rng)
    # Where neither side repeats itself, a few rows in common are no accident.
    repeats = exact[:n].any() or np.bincount(twins[~exact], minlength=1).max() > 1
    if not repeats and exact.sum() >= _SURE_COPIES:
        copied |= n * m * _probability_of_equal_rows(pair.values[:, :n]) < _ALPHA

    searched = subsample(n, max(_MOST_CELLS // len(pair.columns), _FEWEST_SEARCHED), rng)
    most = min(max(_MOST_DISTANCES // len(searched), _FEWEST_ROWS), _MOST_ROWS)
    rows = np.append(searched[subsample(len(searched), most, rng)], n + subsample(m, most, rng))
    ratios, real = np.where(exact[rows], 0.0, 1.0), rows < n
    distinct, rest = np.unique(originals[searched]), rows[~exact[rows]]
    if len(distinct) >= 3 and len(rest):
        ratios[~exact[rows]], originals[rest] = _nearest(pair, distinct, rest)
    near = ratios < NEAR
    # Close real rows come in pairs, so they hold half as much evidence.
    p_value = fisher_p_value(
        int(near[~real].sum()), int((~real).sum()), near[real].sum() / 2, real.sum() / 2
    )
    blurred = _exceeds(near[~real], near[real]) and p_value < _ALPHA

    listed = np.union1d(n + np.flatnonzero(exact[n:]), rows[near & ~real & blurred])
    details = pd.DataFrame(
        {"original": labels[0][originals[listed]].to_flat_index(), "exact": exact[listed]},
        index=labels[1][listed - n],
    )
    grid = np.linspace(0, 1, 101)
    sides = {"synthetic": ratios[~real], "real": ratios[real]}
    curves = pd.DataFrame({k: (v <= grid[:, None]).mean(1) for k, v in sides.items()}, grid)
    nearly = blurred and (not copied or near[~real].mean() > 2 * exact[n:].mean())
    flags, real_flags = (near[~real], near[real]) if nearly else (exact[n:], exact[:n])
    share, real_share, failed = float(flags.mean()), float(real_flags.mean()), copied or blurred
    finding = _finding(share, real_share, "nearly equal" if nearly else "equal", failed)
    return Check(share, real_share, not failed, finding, details, curves)


def _exceeds(synthetic: Mask, real: Mask) -> bool:
    return bool(synthetic.mean() > _NEGLIGIBLE * real.mean())


def _twins_straddle(twins: Ints, n_real: int, rng: np.random.Generator) -> bool:
    """Whether equal rows lie on both sides more often than in any shuffle of the sides."""
    sizes = np.bincount(twins)
    sets = np.flatnonzero(sizes > 1)
    sets = sets[subsample(len(sets), _MOST_ROWS, rng)]
    seen, sizes = np.bincount(twins[:n_real], minlength=len(sizes))[sets], sizes[sets]
    heaps = np.append(sizes, len(twins) - sizes.sum())
    shuffled = rng.multivariate_hypergeometric(heaps, n_real, round(1 / _ALPHA))[:, :-1]
    real = np.vstack([seen, shuffled])
    straddling = ((real > 0) & (real < sizes)).sum(axis=1)
    return bool(straddling[0] > straddling[1:].max())


def _nearest(pair: Pair, distinct: Ints, rows: Ints) -> tuple[Floats, Ints]:
    """Per row, its distance to the nearest other real row over that to the next; and that row."""
    needed = np.union1d(distinct, rows)
    points = pair.take(needed).points()
    search = NearestNeighbors(n_neighbors=3, algorithm="brute")
    search.fit(points[np.searchsorted(needed, distinct)])
    distances, nearest = search.kneighbors(points[np.searchsorted(needed, rows)])
    two = np.where((rows < pair.n_real)[:, None], distances[:, 1:], distances[:, :2]) + 1e-9
    return two[:, 0] / two[:, 1], distinct[nearest[:, 0]]


def _probability_of_equal_rows(values: Floats) -> float:
    """Of two rows, if the columns were independent."""
    counts = (np.unique(column, return_counts=True)[1] for column in values)
    return float(np.prod([np.square(count / count.sum()).sum() for count in counts]))


def _finding(share: float, real_share: float, verb: str, failed: bool) -> str:
    if not share:
        return "No row equals a real row."
    others = (
        f"{percent(real_share)} of the real rows do" if real_share else "no other real row does"
    )
    facts = f"{percent(share)} of the rows {verb} a real row, and {others}"
    return f"Rows are copied: {facts}." if failed else f"{facts}: no clear sign of copying."
