"""What users ask for with ``do`` and ``given``, checked against a model's columns."""

from pandas_causalda.interventions.values import Cut, Policy, Scale, Shift

__all__ = ["Cut", "Policy", "Scale", "Shift"]
