"""How far a scenario moves a node: one figure to print, and one to compare nodes by."""

from typing import NamedTuple

import numpy as np

from pandas_causalda.base.types import Floats, Name
from pandas_causalda.viz.views.comparison import Comparison, Run
from pandas_causalda.viz.views.scales import known_part
from pandas_causalda.viz.views.units import Units, points

_THRESHOLDS = 100


class Movement(NamedTuple):
    size: float
    """From 0 to 1: the largest change in a level's share, or in the share below some value."""
    amount: str
    subject: str = "mean"
    level: int | None = None
    """The level whose share `amount` is about. `subject` is then its label."""
    plain: bool = False
    """Whether the sign is that of the column's own change, as for a mean or the share of True."""

    @property
    def brief(self) -> str:
        """Without its subject, a fall in the share of "low" must not read as a fall."""
        return self.amount if self.plain else self.amount.lstrip("+−±")

    def __str__(self) -> str:
        return f"{self.subject if self.level is None else f'P({self.subject})'} {self.amount}"


def movement(comparison: Comparison, run: Run, name: Name) -> Movement:
    """Shares are of all rows, missing ones included, as the bars are."""
    column, earlier = comparison.nodes[name].column, comparison.before(run)
    units, after = Units.of(column), run.rows.shown(name)
    if column.n_levels:
        return _of_levels(earlier.shown(name), after, units)
    # An intervened column is never missing, so it is compared with all that the model drew.
    if name in run.acting and name in earlier.missing:
        ordered = np.sort(before := earlier.values[name])
    else:
        before, ordered = earlier.shown(name), comparison.ordered_before(run, name)
    return _of_numbers(ordered, run.ordered(name), after - before, units)


def _of_levels(before: Floats, after: Floats, units: Units) -> Movement:
    missing = units.column.n_levels
    old, new = (
        np.bincount(np.nan_to_num(v, nan=missing).astype(np.intp), minlength=missing + 1) / len(v)
        for v in (before, after)
    )
    gains = new - old
    if new.max() == 1 > old[new.argmax()]:
        code = int(new.argmax())
    elif missing == 2 and abs(gains[missing]) < abs(gains[1]) / 2 + 1e-9:
        code = 1  # always the same one of two, so that its sign tells the direction
    else:
        code = int(np.argmax(abs(gains) + 1e-6 * gains))
    size, amount = float(abs(gains).max()), points(gains[code])
    if code == missing:
        return Movement(size, amount, "missing")
    return Movement(size, amount, units.text(code), code, units.column.is_numeric and code == 1)


def _of_numbers(before: Floats, after: Floats, paired: Floats, units: Units) -> Movement:
    """From the sorted values, and each row's own difference."""
    count = len(paired)
    paired[np.isnan(paired)] = 0
    before, after = map(known_part, (before, after))
    gain = (len(before) - len(after)) / count
    if not len(before) or not len(after):
        return Movement(abs(gain), points(gain), "missing")
    thresholds = np.concatenate([v[:: 1 + len(v) // _THRESHOLDS] for v in (before, after)])
    thresholds = np.concatenate([thresholds, np.nextafter(thresholds, np.inf)])
    old, new = (values.searchsorted(thresholds) / len(values) for values in (before, after))
    if abs(gain) > (size := float(abs(new - old).max())):
        return Movement(abs(gain), points(gain), "missing")
    difference = float(after.sum() / len(after) - before.sum() / len(before))
    paired -= paired.sum() / count
    # Rows share their noise, so even a small effect is known well. Finer digits would be noise.
    rounding = 1e-10 * (before[-1] - before[0])
    error = max(2 * np.sqrt(paired @ paired) / count, abs(difference) / 30, rounding)
    if error:
        decimals = -int(np.floor(np.log10(error * units.factor)))
        difference = round(difference * units.factor, decimals) / units.factor
    return Movement(size, units.difference(difference) if difference else "±0", plain=True)
