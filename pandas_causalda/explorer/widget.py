"""The widget: its Python attributes, and its side of the conversation with the page."""

import json
import warnings
from base64 import b64encode
from collections.abc import Mapping
from copy import copy
from functools import partial
from typing import Any

import anywidget
import pandas as pd
import traitlets

from pandas_causalda._types import Name
from pandas_causalda.augmentation import augment
from pandas_causalda.explorer import assets
from pandas_causalda.explorer.code import call, variable_name
from pandas_causalda.explorer.controls import Controls
from pandas_causalda.explorer.live_mapping import LiveMapping
from pandas_causalda.explorer.page import Page
from pandas_causalda.graph.layers import Edge
from pandas_causalda.messages import CausalWarning, warn
from pandas_causalda.model import CausalModel
from pandas_causalda.views.cards import new_edges
from pandas_causalda.views.comparison import ROWS, SEED, Comparison, Outcome

_LONGEST_REQUEST = 1_000_000
_OPTIONS = {"interventions": "do", "given": "given"}


class Explorer(anywidget.AnyWidget):
    """A live causal graph, as ``df.causal.explore()`` returns it.

    Attributes
    ----------
    interventions, given : dict
        The scenario, as ``do`` and ``sample`` take it. Clicks update them, and assigning or
        editing them updates the page. A scenario that fails leaves them as they were.
    error : str
        Why the last scenario failed, or "".
    n : int
        How many rows `augment` adds.
    result : DataFrame or None
        What the Augment button, or `augment`, last made.

    Examples
    --------
    >>> import pandas_causalda as cda
    >>> widget = cda.datasets.marketing().causal.explore(do={"tv": 0})
    >>> widget.given = {"season": "summer"}
    >>> print(widget.code)
    df.causal.sample(5000, do={'tv': 0}, given={'season': 'summer'}, random_state=0)
    """

    _esm = assets.script()
    _css = assets.stylesheet()

    interventions: Any = traitlets.Any()
    given: Any = traitlets.Any()
    error = traitlets.Unicode("")
    result: Any = traitlets.Any(None)
    n = traitlets.Int(1000, min=0).tag(sync=True)

    _board: Any = traitlets.Dict().tag(sync=True)
    _layouts: Any = traitlets.List().tag(sync=True)
    _learned: Any = traitlets.Dict().tag(sync=True)
    _request: Any = traitlets.Any(None).tag(sync=True, echo_update=False)
    _response: Any = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        model: CausalModel,
        frame: pd.DataFrame,
        do: Mapping[Any, Any] | None = None,
        given: Mapping[Any, Any] | None = None,
        *,
        own_model: bool = False,
    ) -> None:
        self._source = f"{variable_name(frame, 'df')}.causal"
        if own_model:
            self._source += f".using({variable_name(model, 'model')})"
        # Copies, so that later edits and refits cannot set the picture and the rows apart.
        self._frame, self._comparison = frame.copy(), Comparison(copy(model), frame)
        self._outcome = self._comparison.run(do, given)
        self._controls = Controls(self._comparison)
        self._page = Page(self._comparison, self._controls)
        self._focus = [self._comparison.graph.nodes[-1]]
        self._laid_out_with: list[Edge] | None = None
        self._view: dict[str, Any] = {}
        self._publishing = False
        super().__init__(_board=self._page.nodes())
        self._controls.show(self._outcome.do, self._outcome.given)
        self._adopt(self._outcome)
        self._respond()

    @property
    def preview(self) -> pd.DataFrame:
        """The rows that the page shows for the scenario."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", CausalWarning)  # the page shows them
            return self._comparison.model.sample(ROWS, **self._scenario, random_state=SEED)

    @property
    def code(self) -> str:
        """The call that gives `preview`."""
        return self._call("sample", ROWS)

    def augment(self, n: int | None = None) -> pd.DataFrame:
        """Do what the Augment button does: put the observed and n new rows in `result`."""
        n = self.n if n is None else n
        rows = augment(self._comparison.model, self._frame, n, **self._scenario, random_state=SEED)
        self.result = rows
        return rows

    @property
    def _scenario(self) -> dict[str, Any]:
        return {"do": self._outcome.do, "given": self._outcome.given}

    def _call(self, verb: str, n: int) -> str:
        return call(self._source, verb, n, variable_name(self, "widget"), SEED, **self._scenario)

    def _assign(self, name: str, requests: dict[Name, Any]) -> dict[Name, Any]:
        setattr(self, name, requests)
        return dict(getattr(self, name))

    @traitlets.validate("interventions", "given")
    def _on_assignment(self, proposal: Any) -> Any:
        name = proposal["trait"].name
        option, other = ("given", "do") if name == "given" else ("do", "given")
        if self._publishing:
            return LiveMapping(proposal["value"], partial(self._assign, name))
        try:
            requests = {} if proposal["value"] is None else proposal["value"]
            # A column that moves from seeing to doing, or back, leaves the other mapping.
            moved = requests if isinstance(requests, Mapping) else ()
            kept = {k: v for k, v in self._scenario[other].items() if k not in moved}
            outcome = self._comparison.run(**{option: requests, other: kept})
            self._controls.show(outcome.do, outcome.given)
            self._adopt(outcome)
        except Exception as error:
            self.error = _explained(error)
            warn(f"The explorer keeps its last scenario. {self.error}")
        finally:
            self._respond()
        return LiveMapping(self._scenario[option], partial(self._assign, name))

    @traitlets.observe("_request")
    def _on_request(self, change: Any) -> None:
        request = change["new"] if isinstance(change["new"], dict) else {}
        report = None
        try:
            if len(json.dumps(request)) > _LONGEST_REQUEST:
                raise ValueError("The page sent a request that is too long.")
            do, given = self._controls.read(request.get("controls"))
            self._focus = self._read_focus(request.get("focus"))
            self._controls.current = request["controls"]
            self._adopt(self._comparison.run(do, given))
            report = self._augment_for_page() if request.get("augment") is True else None
        except Exception as error:  # a callback's exceptions would vanish otherwise
            self.error = _explained(error)
        self._respond(str(request.get("sender"))[:40], report)

    def _read_focus(self, focus: Any) -> list[Name]:
        if not isinstance(focus, list) or len(focus) not in (1, 2):
            raise ValueError("The page must select one node or two.")
        return [self._controls.names[self._controls.node(number)] for number in focus]

    def _augment_for_page(self) -> dict[str, str]:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", CausalWarning)
            self.augment()
        news = [
            str(w.message) for w in caught if str(w.message) not in self._outcome.scenario.notes
        ]
        text = (
            f"{variable_name(self, 'widget')}.result now holds {len(self._frame):,} observed and "
            f"{self.n:,} synthetic rows."
        )
        return {"text": " ".join([text, *news]), "code": self._call("augment", self.n)}

    def _adopt(self, outcome: Outcome) -> None:
        """Make a scenario that ran the current one."""
        view, learned = self._page.view(outcome, self._focus), self._page.learned(self._focus[0])
        if (added := new_edges(outcome)) != self._laid_out_with:
            self._layouts, self._laid_out_with = self._page.layouts(outcome), added
        before = self._scenario
        self._outcome, self._view, self._learned, self.error = outcome, view, learned, ""
        self._publishing = True
        try:
            for name, option in _OPTIONS.items():
                # An unchanged one is left alone, since its own assignment may be on hold.
                if getattr(self, name) is None or not _same(before[option], self._scenario[option]):
                    setattr(self, name, self._scenario[option])
        finally:
            self._publishing = False

    def _respond(self, sender: str | None = None, report: dict[str, str] | None = None) -> None:
        self._response = self._view | {
            "number": self._response.get("number", 0) + 1,  # an equal answer would not be sent
            "sender": sender,
            "controls": self._controls.current,
            "focus": [self._controls.names.index(name) for name in self._focus],
            "code": self.code,
            "error": self.error,
            "report": report,
        }

    def __repr__(self) -> str:
        return f"Explorer({self.code})"

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        """With a picture, for exported and untrusted notebooks."""
        from pandas_causalda.plots import scenario_figure

        data, metadata = super()._repr_mimebundle_(**kwargs) or ({}, {})
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # the page itself has the browser's fonts
            png, size = scenario_figure(self._comparison, self._outcome)._repr_png_()
        return data | {"image/png": b64encode(png).decode()}, metadata | {"image/png": size}


def _same(old: Mapping[Name, Any], new: Mapping[Name, Any]) -> bool:
    return old.keys() == new.keys() and all(old[name] is new[name] for name in old)


def _explained(error: Exception) -> str:
    text = str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}."
    return " ".join([text, *getattr(error, "__notes__", ())])
