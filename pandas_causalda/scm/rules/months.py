"""A date in separate columns, whose day must exist in its month."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pandas_causalda.base.types import Floats, Mask
from pandas_causalda.scm.rules.base import Draft, Rule, Values
from pandas_causalda.scm.rules.truncation import redraw_within

_LENGTHS = np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31.0])


@dataclass(frozen=True, eq=False)
class DayOfMonth(Rule, stored_as="day_of_month"):
    """The members are the day, the month and perhaps the year."""

    @property
    def is_universal(self) -> bool:
        return True

    def broken(self, values: Values) -> Mask:
        return values[self.members[0]] > self._last_day(values)

    def repair(self, draft: Draft) -> None:
        day = self.members[0]
        if day in draft.movers and day not in draft.spared:
            draft.values[day] = redraw_within(
                draft.movers[day],
                draft.values[day],
                self._last_day(draft.values),
                1,
                draft.uniform(day),
            )[0]

    def _last_day(self, values: Values) -> Floats:
        """Without a year, any February may have 29 days."""
        month, *years = (values[name] for name in self.members[1:])
        common = [(year % 4 > 0) | ((year % 100 == 0) & (year % 400 > 0)) for year in years]
        days = _LENGTHS.take(np.nan_to_num(month - 1).astype(np.intp), mode="clip")
        days += (month == 2) & ~np.any(common, axis=0)
        return np.where(self.known(values), days, np.nan)

    def is_valid(self, signature: Any) -> Any:
        return super().is_valid(signature) and len(self.columns) in (2, 3)
