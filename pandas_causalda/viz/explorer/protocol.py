"""Handles the page's requests, and builds the answers."""

import json
from collections.abc import Callable
from typing import Any

from pandas_causalda.viz.explorer import estimates
from pandas_causalda.viz.explorer.commands import run_command
from pandas_causalda.viz.explorer.decisions import edits_between
from pandas_causalda.viz.explorer.edit_view import EditView
from pandas_causalda.viz.explorer.editor import Editor
from pandas_causalda.viz.explorer.notices import caught_warnings, explained, in_page_words

_LONGEST_REQUEST = 1_000_000
"""In characters; far more than the controls of the largest drawn graph take."""
_REARRANGING = ("tidy", "discover", "resume")
"""After any other command, the cards stay where they are."""


class RequestHandler:
    """Turns a request into changes to the editor, and the editor into the synced traits."""

    def __init__(self, editor: Editor, *, editing: bool) -> None:
        self.editing = editing
        self.error = ""
        self.edit_view = EditView(editor)
        self._editor = editor
        self._answers = 0
        self._commands = 0
        self._viewed: Any = None
        """The state for which `edit_view` was last updated."""

    def handle(self, request: dict[str, Any], augment: Callable[[], Any]) -> dict[str, Any]:
        """Act on a request. Returns the parts of the answer that hold for this request alone."""
        editor = self._editor
        once: dict[str, Any] = {"sender": str(request.get("sender"))[:40]}
        # A request that crossed an edit from Python is about a graph that is gone.
        if request.get("revision", editor.revision) != editor.revision:
            return once
        self.editing = request.get("editing", self.editing) is True
        try:
            if len(json.dumps(request)) > _LONGEST_REQUEST:
                raise ValueError("The page sent a request that is too long.")
            editor.scene.follow(request)
            self.error = ""
        except (Exception, KeyboardInterrupt) as error:
            self.error = explained(error)
        if request.get("augment") is True:
            once["report"] = self._report(augment)
        match command := request.get("command"):
            case {"verb": "effect" | "response"}:
                return once | {"effect": self._estimate(command)}
        # A scenario that fails must not block the edit that would mend it.
        return once | (self._run_command(command) if command else {})

    def traits(self, code: str, once: dict[str, Any]) -> dict[str, Any]:
        """What is unchanged stays the same object, and so is not sent again."""
        editor, scene, edit_view = self._editor, self._editor.scene, self.edit_view
        if not self.editing:
            self._viewed = None
            edit_view.tidy()
        elif self._viewed != (state := (editor.revision, editor.decisions, self._commands)):
            self._viewed = state
            edit_view.update()
        self._answers += 1
        span, periods, offer = scene.span, scene.comparison.periods, editor.drawings.offer
        answer = {
            "number": self._answers,  # an equal answer would not be sent
            "sender": None,
            "revision": editor.revision,
            "editing": self.editing,
            "controls": scene.controls.current,
            "focus": [editor.ids.numbers[name] for name in scene.focus],
            "span": span,
            "dates": list(map(periods.label, span)) if span and periods else [],
            "unit": scene.unit,
            "offer": len(edits_between(editor.graph, offer.graph)) if offer else None,
            "code": code,
            "error": self.error,
            "report": None,
            "effect": [],
            "news": [],
            "refusal": "",
        }
        return {
            "_board": scene.board,
            "_layouts": edit_view.layouts if self.editing else scene.layouts,
            "_learned": scene.learned,
            "_edits": edit_view.edits,
            "_answer": scene.view | answer | once,
        }

    def _report(self, augment: Callable[[], Any]) -> Any:
        """A failure shows beside the button, and is no fault of the scenario."""
        try:
            self._require_scenario()
            return augment()
        except (Exception, KeyboardInterrupt) as error:
            return {"error": f"No rows were added. {explained(error)}"}

    def _require_scenario(self) -> None:
        if self.error:
            raise ValueError("The scenario does not run.")

    def _run_command(self, command: Any) -> dict[str, Any]:
        self._commands += 1
        revision = self._editor.revision
        try:
            with caught_warnings() as warned:
                news = run_command(self._editor, command)
        except (Exception, KeyboardInterrupt) as error:
            return {"refusal": explained(error)}
        if command["verb"] in _REARRANGING:
            self.edit_view.tidy()
        self.error = self.error if revision == self._editor.revision else ""
        return {"news": news + list(map(in_page_words, warned))}

    def _estimate(self, command: Any) -> list[str]:
        """The lines on an effect. A response goes to the scene, where it outlives this answer."""
        editor, scene = self._editor, self._editor.scene
        comparison, name = scene.comparison, scene.focus[0]
        model = editor.model if editor.own_model else None
        try:
            if command["verb"] == "response":
                cause = scene.controls.column(command.get("node"))
                scene.show_response(estimates.response_to(comparison, name, cause, model=model))
                return []
            self._require_scenario()
            lines = estimates.effect_lines(comparison, scene.run, name, model=model)
            return list(map(in_page_words, lines))
        except (Exception, KeyboardInterrupt) as error:
            return ["No estimate.", explained(error)]
