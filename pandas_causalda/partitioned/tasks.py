"""Task graphs that cut a frame's rows at other positions, and the frames that they make."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from pandas_causalda.base.types import Ints
from pandas_causalda.data.groups import rows_by_code

if TYPE_CHECKING:
    from dask.dataframe import DataFrame


def dask_dataframe() -> Any:
    try:
        import dask.dataframe
    except ImportError as error:
        raise ImportError(
            'This needs Dask. Install it with: pip install "pandas_causalda[dask]"'
        ) from error
    return dask.dataframe


class Parts(NamedTuple):
    """Tasks that give a frame's rows in order."""

    graph: dict[Any, Any]
    keys: Sequence[Any]

    @staticmethod
    def of(ddf: Any) -> "Parts":
        """Its tasks as they stand: an optimisation could change the partitions."""
        return Parts(dict(ddf.__dask_graph__()), ddf.__dask_keys__())

    def frame(self, name: str, meta: pd.DataFrame, divisions: Any = None) -> "DataFrame":
        """Unlike Dask's other constructors, this one does not turn object columns into text."""
        divisions = divisions or (None,) * (len(self.keys) + 1)
        frame: DataFrame = dask_dataframe().from_graph(self.graph, meta, divisions, self.keys, name)
        return frame

    def each(self, name: str, functions: Sequence[Callable[..., Any]], *first: Any) -> "Parts":
        """A function for each part. It gets the values of the keys ``first``, and then the part."""
        pairs = enumerate(zip(functions, self.keys, strict=True))
        tasks = {(name, number): (function, *first, key) for number, (function, key) in pairs}
        return Parts(self.graph | tasks, list(tasks))

    def regroup(self, name: str, group_of: Callable[[pd.DataFrame], Ints], count: int) -> "Parts":
        """One part for each group, with its rows in their order."""
        split = partial(_split, group_of=group_of, count=count)
        graph, keys = self.each(f"split-{name}", [split] * len(self.keys))
        for group in range(count):
            pieces = {(f"piece-{name}", group, key[1]): (itemgetter(group), key) for key in keys}
            graph.update(pieces)
            graph[name, group] = _joined, *pieces
        return Parts(graph, [(name, group) for group in range(count)])

    def recut(self, name: str, old: Sequence[int], new: Sequence[int]) -> "Parts":
        """From parts that lie between the ``old`` row positions to parts between the ``new``."""
        graph = dict(self.graph)
        for number, (start, stop) in enumerate(pairwise(new)):
            first = min(bisect_right(old, start), len(self.keys)) - 1
            pieces = []
            # An empty part too takes one piece, for its dtypes.
            for source in range(first, max(bisect_left(old, stop), first + 1)):
                rows = slice(max(start - old[source], 0), stop - old[source])
                cut = partial(_piece, rows=rows, expected=old[source + 1] - old[source])
                pieces.append((f"piece-{name}", number, source))
                graph[pieces[-1]] = cut, self.keys[source]
            graph[name, number] = _joined, *pieces
        return Parts(graph, [(name, number) for number in range(len(new) - 1)])


def _piece(part: pd.DataFrame, *, rows: slice, expected: int) -> pd.DataFrame:
    if len(part) != expected:
        raise ValueError(
            f"A partition had {expected:,} rows when they were counted, and now has "
            f"{len(part):,}. If its source has changed, make the call again; if its rows are "
            "chosen at random, persist it first."
        )
    piece = part.iloc[rows]
    return piece.copy() if 2 * len(piece) < len(part) else piece  # a view would hold all of it


def _split(
    part: pd.DataFrame, *, group_of: Callable[[pd.DataFrame], Ints], count: int
) -> list[pd.DataFrame]:
    members = rows_by_code(group_of(part))
    return [part.take(np.asarray(members.get(group, []), np.intp)) for group in range(count)]


def _joined(*pieces: pd.DataFrame) -> Any:
    # Dask's concat, unlike that of pandas, keeps categoricals whose levels differ.
    filled = [piece for piece in pieces if len(piece)] or pieces[:1]
    return dask_dataframe().dispatch.concat(filled, uniform=True)
