"""Fitting a graph's mechanisms to a frame, and the one loop that samples from them."""

from pandas_causalda.model.causal_model import CausalModel
from pandas_causalda.model.specification import Specification

__all__ = ["CausalModel", "Specification"]
