"""Events that end a unit's series, such as churn or death."""

import numpy as np
import pandas as pd

from pandas_causalda.base.types import Floats, Ints
from pandas_causalda.data.encoding import tally

_FEWEST_EVENTS = 5
_GLANCE = 200  # rows, which rule out a measurement
_AT_THE_END = 0.9
"""The share of events that no row follows. The rest may be slips, or customers who came back."""
_EARLY = 0.2  # of the events; what happens only in the table's last period cuts no series short


def ends_series(values: Floats, units: Ints, periods: Ints) -> bool:
    """Whether a column departs from its usual value only in the last row of a unit.

    The unit and the period then give the event away, so a unit must get no level of its own.
    """
    if not units.any() or len(pd.unique(values[:_GLANCE])) > _GLANCE / 2:
        return False
    lasts = np.zeros(units.max() + 1, dtype=np.intp)
    np.maximum.at(lasts, units, periods)
    known = ~np.isnan(values)
    is_last, values = (periods == lasts[units])[known], values[known]
    if (~is_last).sum() < _FEWEST_EVENTS:
        return False
    levels, _, counts = tally(values[~is_last])
    events = values != levels[counts.argmax()]
    return bool(
        events.sum() >= _FEWEST_EVENTS
        and is_last[events].mean() > _AT_THE_END
        and (periods[known][events] < periods.max()).mean() > _EARLY
    )
