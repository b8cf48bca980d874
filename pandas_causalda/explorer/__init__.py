"""The live graph for notebooks."""

from pandas_causalda.explorer.widget import Explorer

__all__ = ["Explorer"]
