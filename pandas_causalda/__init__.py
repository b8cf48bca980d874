"""Causal data augmentation for pandas. Importing the package adds ``df.causal``."""

from pandas_causalda import datasets
from pandas_causalda.accessor import CausalAccessor
from pandas_causalda.columns import Column
from pandas_causalda.graph import Graph
from pandas_causalda.interventions import Cut, Policy, Scale, Shift
from pandas_causalda.mechanisms import (
    FittedMechanism,
    Mechanism,
    Parents,
    check_mechanism,
    recover_by_bisection,
)
from pandas_causalda.messages import CausalWarning, ExtrapolationWarning, GraphError
from pandas_causalda.model import CausalModel
from pandas_causalda.model.cache import clear_cache
from pandas_causalda.progress import set_progress

__version__ = "0.1.0"

__all__ = [
    "CausalAccessor",
    "CausalModel",
    "CausalWarning",
    "Column",
    "Cut",
    "ExtrapolationWarning",
    "FittedMechanism",
    "Graph",
    "GraphError",
    "Mechanism",
    "Parents",
    "Policy",
    "Scale",
    "Shift",
    "check_mechanism",
    "clear_cache",
    "datasets",
    "recover_by_bisection",
    "set_progress",
]
