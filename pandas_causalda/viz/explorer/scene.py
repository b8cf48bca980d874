"""One fitted graph as the page has it: the scenario, its controls, and the nodes in detail."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from pandas_causalda.base.types import Name
from pandas_causalda.model import CausalModel
from pandas_causalda.scm import by_node
from pandas_causalda.viz.explorer.controls import Controls
from pandas_causalda.viz.explorer.estimates import Response
from pandas_causalda.viz.explorer.node_ids import NodeIds
from pandas_causalda.viz.explorer.notices import explained
from pandas_causalda.viz.explorer.page import Page
from pandas_causalda.viz.views.comparison import Comparison, Run
from pandas_causalda.viz.views.edges import policy_edges
from pandas_causalda.viz.views.periods import Span, can_be_limited


class Choices(NamedTuple):
    """All that the user has set in a scene, and none of its rows."""

    controls: Controls
    focus: list[Name]
    span: Span | None
    unit: int | None


class Scene:
    """A scenario that fails raises, and the last one that worked stays."""

    def __init__(self, model: CausalModel, frame: pd.DataFrame, ids: NodeIds) -> None:
        self.comparison = Comparison(model, frame)
        self.controls = Controls(self.comparison, ids)
        self.page = Page(self.comparison, self.controls, ids)
        self.board = self.page.board()
        self.focus = [self.comparison.measured.nodes[-1]]
        self.span: Span | None = None
        self.unit: int | None = None
        """The one whose series is shown, if not the mean of all."""
        self._response: Response | None = None
        self._adopt(self.comparison.baseline)

    @property
    def choices(self) -> Choices:
        return Choices(self.controls, self.focus, self.span, self.unit)

    def show(self, do: Mapping[Any, Any] | None, given: Mapping[Any, Any] | None) -> None:
        """Take a scenario from Python. The span stays while it has something to limit."""
        asked = by_node(self.comparison.graph, do, "do")
        # Python hands back the span's plans. They are made afresh, as `+=` changes one in place.
        for name, plan in self.comparison.limited(self.run.asked, self.run.span)[0].items():
            if isinstance(plan, pd.Series) and name in asked and plan.equals(asked[name]):
                asked[name] = self.run.asked[name]
        span = self.span if any(map(can_be_limited, asked.values())) else None
        self._adopt(self.comparison.run(asked, given, span))
        self.controls.show(self.run.asked, self.run.given)
        self.span = span

    def follow(self, request: Mapping[str, Any]) -> None:
        """Take the page's controls, its span of time, and its selected nodes and unit."""
        controls, focus = request.get("controls"), request.get("focus")
        if not isinstance(focus, list) or len(focus) not in (1, 2):
            raise ValueError("The page must select one node or two.")
        self.focus = [self.controls.column(number) for number in focus]
        self._place(request.get("span"), request.get("unit"))
        run = self.run
        try:
            do, given = self.controls.read(controls)
            self.controls.current = controls  # type: ignore[assignment]
            run = self.comparison.run(do, given, self.span)
        finally:  # the detail view follows the selection even then
            self._adopt(run)

    def show_response(self, response: Response) -> None:
        """It stays for as long as its node is in detail, since no scenario changes it."""
        self._response = response
        self._adopt(self.run)

    def inherit(self, earlier: Choices) -> list[str]:
        """Keep what still makes sense of another graph's scenario, and say what does not."""
        self.focus = [name for name in earlier.focus if name in self.controls.specs] or self.focus
        self._place(earlier.span, earlier.unit)
        news = [
            f"The control on {name!r} has nothing left to act on, so it is gone."
            for name in self.controls.inherit(earlier.controls)
        ]
        if earlier.span and not self.span:
            news.append("This model uses no time, so the interventions now act on every row.")
        controls = self.controls.current
        try:
            run = self._run(controls)
        except Exception:  # policies are users' code, which may raise anything
            run = self.run
            for index, control in enumerate(controls):
                try:
                    run = self._run(controls[: index + 1])
                except Exception as error:
                    controls[index] = control | {"on": False}
                    name = self.controls.column(control["node"])
                    news.append(f"The control on {name!r} is switched off. {explained(error)}")
        self._adopt(run)
        return news

    def _place(self, span: Any, unit: Any) -> None:
        """A span or a unit that the frame does not have counts as none."""
        periods, self.span, self.unit = self.comparison.periods, None, None
        if periods and type(unit) is int and 0 <= unit < len(periods.unit_labels):
            self.unit = unit
        match span:
            case [int(first), int(last)] if periods and 0 <= first <= last < periods.count:
                self.span = first, last

    def _run(self, controls: Any) -> Run:
        return self.comparison.run(*self.controls.read(controls), self.span)

    def _adopt(self, run: Run) -> None:
        response = (
            self._response if self._response and self._response.name == self.focus[0] else None
        )
        view = self.page.view(run, self.focus, self.unit, response)
        learned = self.page.learned(self.focus[0])
        self.layouts = self.page.layouts(policy_edges(run))
        self.run, self.view, self.learned = run, view, learned
