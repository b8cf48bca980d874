"""The rows of each group."""

import numpy as np

from pandas_causalda.base.types import Ints


def rows_by_code(codes: Ints) -> dict[int, Ints]:
    """For each code that occurs, its rows. Both ascend."""
    order = np.argsort(codes, kind="stable")
    present, starts = np.unique(codes[order], return_index=True)
    return dict(zip(present.tolist(), np.split(order, starts)[1:], strict=True))
