"""Mechanisms: how one column follows from its parents and its noise."""

from pandas_causalda.mechanisms.builtin import AUTO, NAMED
from pandas_causalda.mechanisms.checks import check_mechanism
from pandas_causalda.mechanisms.custom import as_mechanism
from pandas_causalda.mechanisms.protocol import (
    FittedMechanism,
    Mechanism,
    Parents,
    recover_by_bisection,
)

__all__ = [
    "AUTO",
    "NAMED",
    "FittedMechanism",
    "Mechanism",
    "Parents",
    "as_mechanism",
    "check_mechanism",
    "recover_by_bisection",
]
