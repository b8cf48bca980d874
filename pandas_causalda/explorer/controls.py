"""The page's list of controls, kept in step with the ``do`` and ``given`` mappings."""

from collections.abc import Mapping
from typing import Any

from pandas_causalda._types import Name
from pandas_causalda.explorer.dials import Dial, Settings
from pandas_causalda.views import captions
from pandas_causalda.views.comparison import Comparison

Requests = dict[Name, Any]


class Controls:
    """The page knows nodes by their number, so no name ever comes back from it."""

    def __init__(self, comparison: Comparison) -> None:
        self.names = list(comparison.graph.nodes)
        self.dials = [
            Dial(comparison.nodes[name], comparison.observed[name]) for name in self.names
        ]
        self.current: list[Settings] = []
        self._assigned: dict[int, tuple[Settings, bool, Any]] = {}
        """Per node: the control that stands for a Python value, whether it is seen, and itself."""

    def node(self, number: Any) -> int:
        if type(number) is not int or not 0 <= number < len(self.names):
            raise ValueError(f"There is no node number {number!r:.40}.")
        return number

    def read(self, controls: Any) -> tuple[Requests, Requests]:
        """The ``do`` and ``given`` that the page's controls ask for."""
        if not isinstance(controls, list) or not all(isinstance(own, dict) for own in controls):
            raise ValueError("The page sent controls that are not a list of settings.")
        if len({self.node(control.get("node")) for control in controls}) < len(controls):
            raise ValueError("The page sent two controls for one node.")
        do: Requests = {}
        given: Requests = {}
        for control in controls:
            number = control["node"]
            flags = control.get("cut")
            nothing_cut = (
                control.get("mode") == "cut" and isinstance(flags, list) and not any(flags)
            )
            if control.get("on") is not True or nothing_cut:
                continue
            shown, seen, request = self._assigned.get(number, ({}, False, None))
            # A value from Python stays as it is until its own control is touched.
            if control != shown and not control.get("mode") == shown.get("mode") == "python":
                seen, request = control.get("mode") == "see", self.dials[number].request(control)
            (given if seen else do)[self.names[number]] = request
        return do, given

    def show(self, do: Mapping[Name, Any], given: Mapping[Name, Any]) -> None:
        """Set the controls to a scenario from Python."""
        named = {*do, *given}
        off = [
            c
            for c in self.current
            if c.get("on") is not True and self.names[c["node"]] not in named
        ]
        resting = {control["node"] for control in off}
        self._assigned = {n: own for n, own in self._assigned.items() if n in resting}
        self.current = off
        for name, request in (*do.items(), *given.items()):
            number, seen = self.names.index(name), name in given
            dial = self.dials[number]
            caption = (captions.seeing if seen else captions.doing)(request, dial.units)
            changes = dial.settings(request, seeing=seen) or {"mode": "python", "caption": caption}
            control = {**dial.description["start"], "node": number, **changes}
            self._assigned[number] = control, seen, request
            self.current.append(control)
