"""The outcome of one check, and how its table and its shares are shown."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Check(NamedTuple):
    synthetic: float
    real: float
    passed: bool
    finding: str
    details: pd.DataFrame
    curves: pd.DataFrame | None = None
    """Lines to draw over the index: ``synthetic`` and ``real``."""


def worst_first(table: pd.DataFrame) -> pd.DataFrame:
    """By how much of its limit each row takes."""
    return table.iloc[np.argsort(-table["synthetic"] / table["limit"], kind="stable")]


def percent(share: float) -> str:
    return "none" if not share else f"{share:.0%}" if share >= 0.1 else f"{100 * share:.2g}%"
