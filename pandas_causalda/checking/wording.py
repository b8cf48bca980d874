"""The check's findings as sentences."""

from collections.abc import Iterator, Mapping, Sequence
from math import exp

import numpy as np
from scipy.special import ndtri

from pandas_causalda.base.messages import listing
from pandas_causalda.base.types import Name
from pandas_causalda.checking.repair import Repair
from pandas_causalda.checking.tester import Test, strongest
from pandas_causalda.checking.variables import Variable
from pandas_causalda.data.panels.history import Lagged
from pandas_causalda.graph import Edit
from pandas_causalda.graph.arrows import plain_lagged

_MODERATE = 0.4
_MOST_NAMES = 6
_ASPECTS = {
    "level": "they are related",
    "spread": "they are related, in how widely {node} spreads",
    "interaction": "they are related, in combination with other columns",
}
"""None says which depends on which: a test cannot tell, and the repair may point either way."""


def violation(test: Test, repair: Repair) -> str:
    seen = _ASPECTS[test.finding.aspect].format(node=test.node)
    others = ", or ".join(map(str, repair.alternatives[:2]))
    return (
        f"The graph says that {_other(test)} and {test.node} are independent{_given(test)}, but in "
        f"the data {seen}. To fix it, {repair.edit}."
        + f" The data fit as well if you {others}."
        * bool(others)
    )


def unsupported(test: Test, edit: Edit) -> str:
    return (
        f"The data show no link between {_other(test)} and {test.node}{_given(test)}. It may be "
        f"too weak to see; unless you know of one, {edit}."
    )


def limits(
    implies_any: bool, tests: Sequence[Test], variables: Mapping[Name, Variable], threshold: float
) -> Iterator[str]:
    """What the tests could not have found."""
    run = [test for test in tests if test.finding.dof]
    if not implies_any:
        yield (
            "The graph implies no independences to test, so these data cannot contradict it. "
            "That is no sign that it is right."
        )
    elif not run:
        yield "There are too few rows, or too few different values, for any test."
    else:
        rows = np.median([test.finding.dof for test in run])
        # The partial correlation that is found four times in five.
        detectable = np.tanh((ndtri(0.8) - ndtri(exp(-threshold) / 6)) / rows**0.5)
        if detectable > _MODERATE:
            yield (
                "There are too few rows for a firm check: a dependence weaker than a partial "
                f"correlation of {detectable:.2f} may go unnoticed."
            )
        if skipped := len(strongest(tests)) - len(strongest(run)):
            yield f"There are too few rows to test {skipped:,} of the pairs of columns."
    if constants := [name for name, variable in variables.items() if variable.is_constant]:
        yield f"Nothing can be tested of a constant column: {listing(constants)}."


def _other(test: Test) -> str:
    return plain_lagged(test.other, test.lag)


def label(column: Name | Lagged) -> str:
    return plain_lagged(*column) if isinstance(column, Lagged) else str(column)


def _given(test: Test) -> str:
    names = list(map(label, test.given))
    if len(names) > _MOST_NAMES:
        names[_MOST_NAMES - 1 :] = [f"{len(names) - _MOST_NAMES + 1} more"]
    if not names:
        return ""
    return f" given {', '.join(names[:-1])}{' and ' * (len(names) > 1)}{names[-1]}"
