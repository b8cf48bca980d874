"""The ends of scales: ratings, percentages, shares and years."""

from dataclasses import replace

import numpy as np

from pandas_causalda.base.types import Floats, Name
from pandas_causalda.data.columns.names import names_change, words_in
from pandas_causalda.data.columns.support import Support

_NAMED_TOPS = {
    **dict.fromkeys(("pct", "perc", "percent", "percentage", "percentile", "%"), (1, 100)),
    **dict.fromkeys(("share", "fraction", "proportion", "probability", "prob"), (0, 1)),
}
"""For a word in a column's name, the range in which its highest value bears the word out."""
_RATING_WORDS = {"rating", "stars", "likert", "satisfaction", "nps"}
_RATING_TOPS = (5, 7, 10)
_YEARS = (1000, 1900, 2100)
"""Whole numbers pass for years from the first of these, if the latest lies between the others."""
_EXPECTED_CROSSINGS = 4
"""Seeing none where this many rows should lie beyond an end has a probability of 2%."""


def with_scale_ends(support: Support, name: Name, values: Floats) -> Support:
    """The support with the end of the scale that the values, none of them a code, lie on.

    The surer the scale, the harder its end. With a name that says so, it is one of the `limits`.
    With values that crowd against it, it is the `ceiling`. If they merely stop short of it, it is
    one of the `ends`.
    """
    low, high = float(values.min()), float(values.max())
    step = support.grid.width if support.grid else 0.0
    if low == high:
        return support
    if step >= 1 and _YEARS[0] <= low and _YEARS[1] <= high <= _YEARS[2]:
        return replace(support, ends=(low, high))
    if support.few_valued and step == 1 and -low == high <= 5:  # such as -3 to 3
        return replace(support, ends=(low, high))
    words = set() if names_change(name) else words_in(name)  # growth may well pass 100%
    named = [top for word, (least, top) in _NAMED_TOPS.items() if word in words and high > least]
    rated = [top for top in _RATING_TOPS if top - 1 < high <= top and step >= 0.01]
    named = [top for top in named + rated * bool(words & _RATING_WORDS) if high <= top]
    if low < 0 or not (tops := named or rated or [100] * (50 < high <= 100)):
        return support
    top = float(min(tops))
    last = _on_grid(top, support)
    if not (named or _crowds(values, top, step, few_valued=support.few_valued)):
        return replace(support, ends=(-np.inf, last))
    return replace(
        support,
        ceiling=min(support.ceiling, last),
        limits=(support.limits[0], top) if named else support.limits,
    )


def _on_grid(top: float, support: Support) -> float:
    if not support.grid:
        return top
    candidates = support.grid.nearest(np.array([top - support.grid.width, top]))
    return float(candidates[candidates <= top].max())


def _crowds(values: Floats, top: float, step: float, *, few_valued: bool) -> bool:
    """Whether values that knew no such end would have crossed it."""
    from scipy.special import ndtr

    if few_valued and top < 100:  # a count starts at 0 and tails off, and a rating does neither
        at_top, beside = (values == top).sum(), (values == top - step).sum()
        return bool(at_top >= max(3, beside / 3) and (values.min() > 0 or top == 10))
    beyond = ndtr((values.mean() - top - step / 2) / values.std())
    return bool(len(values) * beyond >= _EXPECTED_CROSSINGS and values.max() > 0.95 * top)
