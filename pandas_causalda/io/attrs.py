"""The one place that knows how a frame carries its graph: a JSON string in ``attrs``."""

import json
from functools import lru_cache
from typing import Any

import pandas as pd

from pandas_causalda.base.messages import GraphError, listing
from pandas_causalda.data.observations import weighted_rows
from pandas_causalda.scm import Specification, graph_columns

KEY = "pandas_causalda"
VERSION = 3
"""Version 1 had no ``bidirected`` and no ``latent``; version 2 had no lags, time or weights."""
MAX_CHARACTERS = 20_000_000
"""Twice the limit on graph text, which leaves room for the options."""

_ATTACH_AGAIN = 'Attach one with df = df.causal.attach("cause -> effect").'


def attach(frame: pd.DataFrame, specification: Specification) -> pd.DataFrame:
    """A copy of the frame that carries the specification."""
    specification = specification.spelled_like(frame.columns)
    names = graph_columns(specification.graph, frame)
    specification.indexing.require_columns(frame)
    if specification.weights is not None:
        weighted_rows(frame, names, specification.weights)  # so that bad weights fail at once
    unnamed = [name for name, how in specification.mechanisms.items() if not isinstance(how, str)]
    if unnamed:
        raise TypeError(
            f"A frame can carry only the names of built-in mechanisms, and {listing(unnamed)} has "
            "an object. Use model = cda.CausalModel(graph, mechanisms=...).fit(df), and then "
            "df.causal.using(model)."
        )
    state = {"version": VERSION, **specification.to_state()}
    attached = frame.copy()
    attached.attrs = {**frame.attrs, KEY: json.dumps(state, separators=(",", ":"))}
    return attached


def attached(frame: pd.DataFrame) -> Specification:
    """The specification that the frame carries."""
    if KEY not in frame.attrs:
        raise GraphError(
            f"This frame has no causal graph. {_ATTACH_AGAIN} attach returns a new frame, and "
            "the graph is lost by merge, by CSV files and in generated rows; there, use "
            "new = new.causal.attach(old.causal.graph)."
        )
    text = frame.attrs[KEY]
    if not isinstance(text, str) or len(text) > MAX_CHARACTERS:
        raise GraphError(f"df.attrs[{KEY!r}] does not hold a graph. {_ATTACH_AGAIN}")
    return _parse(text)


def other_attrs(frame: pd.DataFrame) -> dict[Any, Any]:
    return {key: value for key, value in frame.attrs.items() if key != KEY}


@lru_cache(maxsize=16)
def _parse(text: str) -> Specification:
    try:
        state = json.loads(text)
        if state["version"] in range(1, VERSION + 1):
            return Specification.from_state(state)
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise GraphError(
            f"The graph in df.attrs[{KEY!r}] is damaged ({error!r:.200}). {_ATTACH_AGAIN}"
        ) from None
    raise GraphError(
        f"This frame's graph has format version {state['version']!r:.20}, and this release reads "
        f"up to version {VERSION}. Upgrade pandas_causalda, or attach the graph again."
    )
