"""Lets a widget be freed once no page shows it and no variable holds it."""

import weakref
from typing import Any, NamedTuple
from uuid import uuid4

import pandas as pd
from ipywidgets.widgets.widget import _instances  # type: ignore[import-untyped]

from pandas_causalda.base.cache import combine
from pandas_causalda.data.columns.digest import digest
from pandas_causalda.io.attrs import KEY
from pandas_causalda.viz.explorer.namespace import notebook_shell

_viewers: dict[Any, set[str]] = {}
"""The views of each widget that has some. This alone keeps such a widget alive."""


class Key(NamedTuple):
    """Copied code outlives the kernel, so neither part may come to mean something else."""

    table: str
    """A digest of the frame and its graph."""
    widget: str

    @classmethod
    def new(cls, frame: pd.DataFrame) -> "Key":
        levels = map(frame.index.get_level_values, range(frame.index.nlevels))
        columns = [*map(pd.Series, levels), *(column for _, column in frame.items())]
        labels = ascii([list(frame.columns), list(frame.index.names), frame.attrs.get(KEY)])
        return cls(combine([labels.encode(), *map(digest, columns)]).hex()[:8], uuid4().hex[:6])

    def __str__(self) -> str:
        return f"{self.table}-{self.widget}"


class Opened(weakref.WeakValueDictionary[str, Any]):
    """The living explorers by key. Its first part alone finds any explorer of that table."""

    def add(self, widget: Any, key: Key) -> None:
        """ipywidgets holds each widget twice until it is closed. Both holds become weak."""
        proxy = _instances[widget.model_id] = weakref.proxy(widget)
        widget.comm.on_msg(lambda message: proxy._handle_msg(message))
        self[str(key)] = widget

    def __getitem__(self, key: str) -> Any:
        for known, widget in self.items():
            if key in (known, known.partition("-")[0]):
                return widget
        raise KeyError(
            f"Explorer {key!r} is gone, as its cell was run again or the kernel restarted. "
            "Copy the code afresh, or keep the widget: widget = df.causal.explore()."
        )


def note_view(widget: Any, view: str, *, shown: bool) -> None:
    views = _viewers.pop(widget, set())
    if views := views | {view} if shown else views - {view}:
        _viewers[widget] = views
    shell = notebook_shell()
    if shell and _after_cell not in shell.events.callbacks["post_run_cell"]:
        shell.events.register("post_run_cell", _after_cell)


def forget(widget: Any) -> None:
    _viewers.pop(widget, None)


def _after_cell(result: Any) -> None:
    """Any cell may change what a name means, and the code on the page must follow."""
    for widget in list(_viewers):
        widget._rename()
