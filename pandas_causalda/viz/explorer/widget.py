"""The widget, as Python code sees it."""

import json
import warnings
from collections.abc import Mapping
from copy import copy
from functools import partial
from typing import Any

import pandas as pd
import traitlets

from pandas_causalda.augmentation.stacking import augment
from pandas_causalda.base.messages import warn
from pandas_causalda.base.progress import without_bars
from pandas_causalda.base.types import Name
from pandas_causalda.data.origins import split_marks
from pandas_causalda.graph import Edit, Graph
from pandas_causalda.model import CausalModel
from pandas_causalda.viz.explorer.codegen import CodeWriter
from pandas_causalda.viz.explorer.displayed import Displayed
from pandas_causalda.viz.explorer.download import csv_file
from pandas_causalda.viz.explorer.editor import Editor
from pandas_causalda.viz.explorer.lifetime import Key
from pandas_causalda.viz.explorer.live_mapping import LiveMapping
from pandas_causalda.viz.explorer.namespace import same_table
from pandas_causalda.viz.explorer.notices import caught_warnings, explained
from pandas_causalda.viz.explorer.protocol import RequestHandler
from pandas_causalda.viz.views.comparison import ROWS, SEED


class Explorer(Displayed):
    """A live causal graph, as ``df.causal.explore()`` returns it.

    Parameters
    ----------
    model : CausalModel or None
        Fitted. With None, editing starts from the frame's columns without edges.
    frame : DataFrame
    do, given : mapping, optional
        The first scenario.
    own_model : bool, default False
        Whether `code` names the user's model, and not the graph attached to the frame.

    Attributes
    ----------
    interventions, given : dict
        The scenario, as ``do`` and ``sample`` take it. Clicks update them, and assigning or
        editing them updates the page. A scenario that fails leaves them as they were.
    graph : Graph
        The graph as edited. Assigning anything that `Graph` takes is one more edit.
    editing : bool
        Whether clicks edit the graph, instead of intervening.
    error : str
        Why the last scenario failed, or "".
    n : int
        How many rows `augment` adds.
    result : DataFrame or None
        What the Augment button, or `augment`, last made.
    opened : mapping
        On the class: the living explorers by key. `code` reaches one that has no name by it.

    Examples
    --------
    >>> import pandas_causalda as cda
    >>> df = cda.datasets.marketing()
    >>> widget = df.causal.explore(do={"tv": 0})
    >>> widget.given = {"season": "summer"}
    >>> print(widget.code)
    df.causal.sample(5000, do={'tv': 0}, given={'season': 'summer'}, random_state=0)
    >>> widget.edit(cda.Edit("add", "tv", "search"))
    >>> widget.graph.parents("search")
    ('season', 'tv')
    """

    interventions: Any = traitlets.Any()
    given: Any = traitlets.Any()
    graph: Any = traitlets.Any()
    editing = traitlets.Bool(False)
    error = traitlets.Unicode("")
    result: Any = traitlets.Any(None)
    n = traitlets.Int(1000, min=0).tag(sync=True)

    _board: Any = traitlets.Dict().tag(sync=True)
    _layouts: Any = traitlets.List().tag(sync=True)
    _learned: Any = traitlets.Dict().tag(sync=True)
    _edits: Any = traitlets.Dict().tag(sync=True)
    _request: Any = traitlets.Any(None).tag(sync=True, echo_update=False)
    # As one text, or ipywidgets would search every shape for buffers at each move.
    _answer: Any = traitlets.Dict().tag(sync=True, to_json=lambda answer, _: json.dumps(answer))

    def __init__(
        self,
        model: CausalModel | None,
        frame: pd.DataFrame,
        do: Mapping[Any, Any] | None = None,
        given: Mapping[Any, Any] | None = None,
        *,
        own_model: bool = False,
    ) -> None:
        self._editor = Editor(model, _private_copy(frame), own_model=own_model)
        self._writer = CodeWriter(self._editor, id(frame))
        if do is not None or given is not None:
            self._editor.scene.show(do, given)
        self._handler = RequestHandler(self._editor, editing=model is None)
        self._published: dict[str, Any] = {}
        """What each attribute last got from `_publish`, which its validator lets through."""
        super().__init__(Key.new(self._editor.frame))
        self._writer.rename(self, self._key)
        self._publish()

    @property
    def preview(self) -> pd.DataFrame:
        """The rows that the page shows for the scenario."""
        editor, run = self._editor, self._editor.scene.run
        with caught_warnings():  # the page shows them
            if run.facts:
                return editor.model.counterfactual(editor.frame, run.acting, random_state=SEED)
            return editor.model.sample(ROWS, do=run.acting, given=run.given, random_state=SEED)

    @property
    def code(self) -> str:
        """The call that gives `preview`, in the names that your variables have now."""
        self._rename()
        return self._writer.preview()

    @property
    def frame(self) -> pd.DataFrame:
        """The frame as it was when the widget opened."""
        return self._editor.frame.copy()

    @property
    def model(self) -> CausalModel:
        """The fitted model of `graph`."""
        return copy(self._editor.model)

    @property
    def mechanisms(self) -> dict[Name, Any]:
        """The mechanisms that were chosen for columns of `graph`."""
        return dict(self._editor.model.specification.mechanisms)

    def augment(self, n: int | None = None) -> pd.DataFrame:
        """Do what the Augment button does, and keep the rows in `result`.

        Parameters
        ----------
        n : int, optional
            The number of new rows; by default the widget's `n`.

        Returns
        -------
        DataFrame
            The observed rows, then the new ones.
        """
        editor, n = self._editor, self.n if n is None else n
        do, given = editor.scene.run.acting, editor.scene.run.given
        rows = augment(editor.model, editor.frame, n, do=do, given=given, random_state=SEED)
        self.result = rows
        return rows

    def edit(self, edit: Edit) -> None:
        """Change one edge, and refit. A cycle raises `GraphError`."""
        if not isinstance(edit, Edit):
            raise TypeError(f"edit takes an Edit, as in Edit('add', 'a', 'b'), not {edit!r:.60}.")
        self._announce(self._editor.edit(edit))

    def undo(self) -> None:
        """Take back the last edit, or the last rejection of a finding."""
        self._announce(self._editor.undo())

    def redo(self) -> None:
        """Take back an `undo`."""
        self._announce(self._editor.redo())

    def _rename(self) -> None:
        if self._writer.rename(self, self._key):
            self._publish()

    def _assign(self, name: str, requests: dict[Name, Any]) -> dict[Name, Any]:
        setattr(self, name, requests)
        return dict(getattr(self, name))

    @traitlets.validate("interventions", "given")
    def _on_scenario(self, proposal: Any) -> Any:
        name, requests, scene = proposal["trait"].name, proposal["value"], self._editor.scene
        option, other = ("given", "do") if name == "given" else ("do", "given")
        if requests is not self._published[name]:
            try:
                # A column that moves from seeing to doing, or back, leaves the other mapping.
                moved = requests if isinstance(requests, Mapping) else ()
                kept = {k: v for k, v in getattr(scene.run, other).items() if k not in moved}
                scene.show(**{option: requests, other: kept})
                self._handler.error = ""
            except Exception as error:
                self._handler.error = explained(error)
                warn(f"The explorer keeps its last scenario. {self._handler.error}")
            finally:
                self._publish()
        return LiveMapping(self._published[name], partial(self._assign, name))

    @traitlets.validate("graph")
    def _on_graph(self, proposal: Any) -> Graph:
        if proposal["value"] is not self._published["graph"]:
            news = self._editor.assign(Graph(proposal["value"]))
            self._handler.edit_view.tidy()
            self._announce(news)
        return self._editor.graph

    @traitlets.observe("editing")
    def _on_mode(self, change: Any) -> None:
        if self.editing != self._handler.editing:
            self._handler.editing = self.editing
            self._publish()

    @traitlets.observe("_request")
    def _on_request(self, change: Any) -> None:
        request = change["new"] if isinstance(change["new"], dict) else {}
        with without_bars():
            self._publish(**self._handler.handle(request, self._augment_for_page))

    def _on_message(self, content: Any, buffers: list[Any]) -> None:
        super()._on_message(content, buffers)
        match content:
            case {"download": str(view)} if isinstance(self.result, pd.DataFrame):
                try:
                    self.send({"view": view}, [csv_file(self.result)])
                except ValueError as error:
                    self.send({"view": view, "error": str(error)})

    def _augment_for_page(self) -> dict[str, str]:
        with caught_warnings() as warned:
            rows = self.augment()
        self._writer.rename(self, self._key)
        news = [text for text in warned if text not in self._editor.scene.run.scenario.notes]
        synthetic = int(split_marks(rows, self._editor.graph.nodes)[1].synthetic.sum())
        text = f"{len(rows) - synthetic:,} observed and {synthetic:,} synthetic rows are in:"
        return {
            "text": " ".join([*news, text]),
            "result": self._writer.result(),
            "code": self._writer.generating("augment", self.n),
        }

    def _announce(self, news: list[str]) -> None:
        self._handler.error = ""
        self._publish(news=news)
        for text in news:
            warn(text)

    def _publish(self, **once: Any) -> None:
        """Bring the page up to date, and then the attributes, whose observers may raise."""
        editor, handler = self._editor, self._handler
        code = self._writer.attach() if handler.editing else self._writer.preview()
        traits = handler.traits(code, once)
        with self.hold_sync():
            for name, value in traits.items():
                if getattr(self, name) is not value:
                    setattr(self, name, value)
        self.editing, self.error = handler.editing, handler.error
        for name in ("graph", "interventions", "given"):
            run = editor.scene.run  # afresh, since an observer may assign
            current = {"graph": editor.graph, "interventions": run.do, "given": run.given}
            value = current[name]
            # An unchanged one is left alone, since its own assignment may be on hold.
            if not _same(self._published.get(name), value):
                self._published[name] = value
                setattr(self, name, value)

    def __repr__(self) -> str:
        return f"Explorer({self.code})"

    def _picture(self) -> tuple[bytes, dict[str, int]]:
        from pandas_causalda.viz.plots import scenario_figure

        scene = self._editor.scene
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # the page itself has the browser's fonts
            return scenario_figure(scene.comparison, scene.run)._repr_png_()


def _private_copy(frame: pd.DataFrame) -> pd.DataFrame:
    """Later changes to the frame must not reach the widget. Widgets of one table share a copy."""
    copies: list[pd.DataFrame] = [widget._editor.frame for widget in Explorer.opened.values()]
    equal = (c for c in copies if same_table(c, frame) and _same(c.attrs, frame.attrs))
    return frame.copy() if (known := next(equal, None)) is None else known


def _same(old: Any, new: Any) -> bool:
    if isinstance(old, Mapping):
        return old.keys() == new.keys() and all(old[name] is new[name] for name in old)
    return old is new
