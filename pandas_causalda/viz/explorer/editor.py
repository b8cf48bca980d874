"""The graph under edit: its history, the user's decisions, and its refitted model."""

from collections import deque
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any
from weakref import ref

import pandas as pd

from pandas_causalda.base.messages import GraphError
from pandas_causalda.base.types import Name
from pandas_causalda.graph import Edit, Graph
from pandas_causalda.graph.arrows import format_name
from pandas_causalda.model import CausalModel
from pandas_causalda.viz.explorer.decisions import Decisions, edits_between
from pandas_causalda.viz.explorer.drawings import Drawing, Keeper
from pandas_causalda.viz.explorer.findings import Findings
from pandas_causalda.viz.explorer.graph_columns import first_graph, nameable
from pandas_causalda.viz.explorer.node_ids import NodeIds
from pandas_causalda.viz.explorer.notices import caught_warnings
from pandas_causalda.viz.explorer.scene import Choices, Scene

MOST_UNDOS = 100
MOST_SCENES = 4
"""A scene holds megabytes of rows. Editors that were used less recently build theirs again."""

_with_scenes: "list[ref[Editor]]" = []
"""The most recently used comes last."""


class Editor:
    """A change that fails raises and leaves all as it was. Others return messages to show."""

    def __init__(self, model: CausalModel | None, frame: pd.DataFrame, *, own_model: bool) -> None:
        self.own_model, self.frame = own_model, frame
        # A copy, so that a later refit cannot set the picture and the rows apart.
        self.given = copy(model)
        self.reasons: dict[Name, str] = {}
        """Why a first graph left these columns out."""
        if (first := self.given) is None:
            graph, self.reasons = first_graph(frame)
            first = CausalModel(graph).fit(frame)
        self._options = first.specification
        self.ids = NodeIds([*first.graph.nodes, *nameable(frame)])
        self.model, self.decisions = first, Decisions()
        self._scene: Scene | Choices = Scene(first, frame, self.ids)
        self.findings = Findings(frame)
        self.past: deque[tuple[CausalModel, Decisions]] = deque(maxlen=MOST_UNDOS)
        self.future: deque[tuple[CausalModel, Decisions]] = deque()
        self.revision = 0
        self.drawings = Keeper(model.graph if model else None, first.graph, nameable(frame))

    @property
    def graph(self) -> Graph:
        return self.model.graph

    @property
    def scene(self) -> Scene:
        if isinstance(scene := self._scene, Choices):
            choices, scene = scene, Scene(self.model, self.frame, self.ids)
            scene.inherit(choices)
            self._scene = scene
        if _with_scenes[-1:] != [ref(self)]:
            editors = [*(e for held in _with_scenes if (e := held()) and e is not self), self]
            for other in editors[:-MOST_SCENES]:
                other._scene = other._choices()
            _with_scenes[:] = map(ref, editors[-MOST_SCENES:])
        return scene

    @cached_property
    def has_time(self) -> bool:
        """Whether the frame could bear a lagged edge."""
        indexing = replace(self._options.indexing, seeks_lags=True)
        with caught_warnings():  # the fit has raised them
            try:
                return self._options.dataset(self.frame, indexing).time is not None
            except ValueError:
                return False

    def edit(self, edit: Edit) -> list[str]:
        edit = replace(
            edit, source=self.graph.node(edit.source), target=self.graph.node(edit.target)
        )
        if edit.action in ("add", "reverse"):
            cause, effect = (edit.source, edit.target)[:: -1 if edit.action == "reverse" else 1]
            self._refuse_cause_of_time(edit, effect)
            if not edit.lag:
                self._refuse_cycle(edit, cause, effect)
        if (graph := edit.apply(self.graph)) == self.graph:
            return []
        return self.change(graph, self.decisions.making([edit]))

    def assign(self, graph: Graph) -> list[str]:
        """A whole new graph. Decisions hold only where it agrees with them."""
        if (graph := graph.spelled_like(self.frame.columns)) == self.graph:
            return []
        decisions = self.decisions.forgetting(edits_between(self.graph, graph))
        return self.change(graph, replace(decisions, absences=()))

    def change(self, graph: Graph, decisions: Decisions) -> list[str]:
        """Refit with the first model's options. The cache spares nodes with the same parents."""
        before = self.model, self.decisions
        if (graph, decisions) == (self.graph, self.decisions):
            return []
        if graph == self.graph:
            model = self.model
        elif self.given and graph == self.given.graph:
            model = self.given
        else:
            model = CausalModel.of(self._options.on(graph)).fit(self.frame)
        news = self._stage(model, decisions)
        if self.own_model and before[0] is self.given and model is not self.given:
            news.append(
                "This is now a new model, fitted on the widget's frame with the mechanisms of "
                "yours, which is unchanged. Undo returns to it."
            )
        self.past.append(before)
        self.future.clear()
        return news

    def answer_offer(self, *, accept: bool) -> list[str]:
        news = self.change(*offer) if accept and (offer := self.drawings.offer) else []
        self.drawings.close_offer(accepted=accept)
        return news

    def undo(self) -> list[str]:
        return self._step(self.past, self.future)

    def redo(self) -> list[str]:
        return self._step(self.future, self.past)

    def _step(self, source: deque[Any], sink: deque[Any]) -> list[str]:
        if not source:
            return []
        before, news = (self.model, self.decisions), self._stage(*source[-1])
        source.pop()
        sink.append(before)
        return news

    def _stage(self, model: CausalModel, decisions: Decisions) -> list[str]:
        news = []
        if model is not self.model:
            self.ids.add(model.graph.nodes)
            scene = Scene(model, self.frame, self.ids)
            news = scene.inherit(self._choices())
            self._scene, self.model, self.revision = scene, model, self.revision + 1
        self.decisions = decisions
        self.drawings.keep(Drawing(model.graph, decisions))
        return news

    def _choices(self) -> Choices:
        return self._scene if isinstance(self._scene, Choices) else self._scene.choices

    def _refuse_cause_of_time(self, edit: Edit, effect: Name) -> None:
        """The fit would refuse too, but its message says that the frame has no time."""
        periods = self.scene.comparison.periods
        if periods and effect == periods.timeline.name and (self.graph.lagged or edit.lag):
            raise GraphError(
                f"Cannot {edit}: lags are counted in {effect!r}, so nothing can cause it."
            )

    def _refuse_cycle(self, edit: Edit, source: Name, target: Name) -> None:
        """The graph would refuse too, but its message asks to remove an edge that is not there."""
        import networkx as nx

        graph = self.graph.to_networkx()
        if edit.action == "reverse":
            graph.remove_edges_from([(target, source)])
        if nx.has_path(graph, target, source):
            path = nx.shortest_path(graph, target, source)
            cycle = " -> ".join(map(format_name, [source, *path]))
            raise GraphError(
                f"Cannot {edit}: that would make the cycle {cycle}. "
                "Reverse or remove another of its edges first."
            )
