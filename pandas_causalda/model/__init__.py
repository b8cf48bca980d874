"""The public model."""

from pandas_causalda.model.causal_model import CausalModel, Missing
from pandas_causalda.model.loading import load
from pandas_causalda.model.mixtures import scenarios

__all__ = ["CausalModel", "Missing", "load", "scenarios"]
