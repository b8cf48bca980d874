"""Reads whatever `Graph` is given."""

import re
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.base.messages import GraphError, warn
from pandas_causalda.graph.arrows import FILE_NAME, Parts, as_edge, parse_arrows
from pandas_causalda.graph.io.ancestral import confound_invisible_edges
from pandas_causalda.graph.io.codings import Coding, decode
from pandas_causalda.graph.io.draft import Draft
from pandas_causalda.graph.io.foreign import refuse_stray_names
from pandas_causalda.graph.io.formats import read_text, unfenced
from pandas_causalda.graph.io.objects import classes_of, read_object
from pandas_causalda.graph.io.orientation import Undirected, resolve_undirected
from pandas_causalda.graph.io.stand_ins import remove_stand_ins
from pandas_causalda.graph.io.tables import check_table, read_frame


def read_source(source: Any, undirected: Undirected = None, matrix: Coding | None = None) -> Parts:
    if isinstance(source, PathLike) or (isinstance(source, str) and re.match(FILE_NAME, source)):
        raise GraphError("This is a path. Read the file with cda.read_graph(path).")
    if draft := read_draft(source, matrix):
        remove_stand_ins(draft)
        confound_invisible_edges(draft)
        parts = resolve_undirected(draft, undirected)
        if draft.warning:
            warn(draft.warning)
        return parts
    if isinstance(source, str):
        parts = parse_arrows(text := unfenced(source))
        refuse_stray_names(text)
        return parts
    # Tables yield their columns, and models their nodes, and either can pass for pairs.
    is_other = isinstance(source, Mapping | bytes) or hasattr(source, "columns")
    if isinstance(source, Iterable) and not is_other and not hasattr(source, "nodes"):
        return Parts([], [as_edge(edge) for edge in source], [], [], [])
    kind = f"{type(source).__module__.partition('.')[0]} {type(source).__name__}"
    raise GraphError(
        "A graph is text such as 'a -> b', a list of (parent, child) pairs, a pandas DataFrame, or "
        "a graph of networkx, pgmpy, DoWhy, pyAgrum, causal-learn or Graphviz; not a "
        f"{kind.removeprefix('builtins ')}."
    )


def read_draft(source: Any, matrix: Coding | None = None) -> Draft | None:
    """Another tool's graph, with its undirected edges. None for arrow text and for pairs."""
    if hasattr(source, "adjacency_matrix_") and "lingam" in type(source).__module__:
        source, matrix = pd.DataFrame(source.adjacency_matrix_), matrix or "lingam"
    source = _as_text_or_frame(source)
    if isinstance(source, str):
        draft = read_text(source)
    elif isinstance(source, pd.DataFrame):
        draft = read_frame(source)
    else:
        draft = source if isinstance(source, Draft) else read_object(source)
    if draft and draft.matrix:
        return decode(draft.matrix, matrix)
    if matrix is not None:
        raise GraphError(
            "matrix= says how to read an adjacency matrix, and this is none. Leave it out, or pass "
            "a square DataFrame or array."
        )
    return draft


def _as_text_or_frame(source: Any) -> Any:
    classes = classes_of(source)
    if "scipy._spbase" in classes:
        check_table(source.shape[0], source.shape[0] * source.shape[-1])
        source = source.toarray()
    if "graphviz.Base" in classes:
        return source.source
    if not classes.isdisjoint({"pydot.Graph", "pygraphviz.AGraph"}):
        return source.to_string()
    if isinstance(source, np.ndarray) and source.dtype.kind == "U" and (source == "").any():
        raise GraphError(
            "An array of edge marks, as Tigramite gives, is not read. Write its edges as text, "
            "with lags as in 'tv[t-2] -> sales'."
        )
    return pd.DataFrame(source) if _is_matrix(source) else source


def _is_matrix(source: Any) -> bool:
    """A square array of numbers. With a diagonal that is not empty, 2 by 2 is two edges."""
    if not isinstance(source, np.ndarray) or source.dtype.kind not in "biuf":
        return False
    if source.shape == (2, 2):
        return not source.diagonal().any()
    return source.ndim == 2 and source.shape[0] == source.shape[1]
