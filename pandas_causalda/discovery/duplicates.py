"""Columns that say the same, such as km and miles. One of them stands for all in the search."""

from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd

from pandas_causalda.data.parents import Parents
from pandas_causalda.discovery.knowledge import Knowledge

_ROWS_FOR_DUPLICATES = 10
_DUPLICATE_CORRELATION = 0.9999


def _duplicates(table: Parents) -> list[list[int]]:
    """Groups of columns that say the same, in other units or under other labels."""
    if table.n_rows < _ROWS_FOR_DUPLICATES:
        return []
    numbers = [index for index, column in enumerate(table.columns) if not column.n_levels]
    frame = pd.DataFrame({index: table.values[index] for index in numbers})
    close = frame.corr(min_periods=max(_ROWS_FOR_DUPLICATES, table.n_rows // 2)).abs().to_numpy()
    pairs = [
        (numbers[a], numbers[b]) for a, b in np.argwhere(np.triu(close > _DUPLICATE_CORRELATION, 1))
    ]
    # One far value in the same row of two columns would pass for the same.
    pairs = [(a, b) for a, b in pairs if abs(frame[a].rank().corr(frame[b].rank())) > 0.99]
    patterns: dict[bytes, list[int]] = {}
    for index, values in enumerate(table.values):
        codes = pd.factorize(values)[0]
        # Two flags that are each set in the same row or two may well be a coincidence.
        if 2 * codes.max() < table.n_rows and table.n_rows - np.bincount(codes + 1).max() >= 5:
            patterns.setdefault(codes.tobytes(), []).append(index)
    pairs += [pair for group in patterns.values() for pair in combinations(group, 2)]
    return sorted(map(sorted, nx.connected_components(nx.Graph(pairs))))


def tie_duplicates(table: Parents, known: Knowledge) -> list[str]:
    """The original is the one that the statements put first, or say most of, or that is fullest."""

    def standing(index: int, group: list[int]) -> tuple[int, ...]:
        return (
            (known.precedes | known.believed)[group, index].sum(),
            -known.allowed[index, group].sum(),
            -known.stated[index].sum() - known.stated[:, index].sum(),
            np.isnan(table.values[index]).sum(),
        )

    notes = []
    for group in _duplicates(table):
        original = min(group, key=lambda index: standing(index, group))
        for duplicate in (index for index in group if index != original):
            known.attach_duplicate(original, duplicate)
            first, second = known.children[original], known.children[duplicate]
            notes.append(f"{first!r} and {second!r} are duplicates, so {first!r} stands for both.")
    return notes
