"""What the page shows in edit mode: the findings, and layouts in which the cards stay put."""

from typing import Any

from pandas_causalda.base.messages import GraphError
from pandas_causalda.graph.drawing.layout import Arc, Layout
from pandas_causalda.graph.drawing.picture import arcs_of
from pandas_causalda.graph.drawing.rerouting import rerouted
from pandas_causalda.viz.explorer.editor import Editor
from pandas_causalda.viz.explorer.findings import Finding
from pandas_causalda.viz.explorer.graph_columns import nameable
from pandas_causalda.viz.explorer.notices import in_page_words
from pandas_causalda.viz.views.edges import card_layouts

MOST_FINDINGS = 60


class EditView:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._held: list[Layout] = []
        self.edits: dict[str, Any] = {}
        self.layouts: list[dict[str, Any]] = []

    def tidy(self) -> None:
        """Let the next `update` place the cards afresh."""
        self._held = []

    def update(self) -> None:
        editor = self._editor
        graph, decisions, numbers = editor.graph, editor.decisions, editor.ids.numbers
        findings = editor.findings.listed(graph, decisions)
        shown = findings[:MOST_FINDINGS]
        self.edits = {
            "undo": bool(editor.past),
            "redo": bool(editor.future),
            "lags": editor.has_time,
            "outside": [
                (numbers[name], editor.reasons.get(name, ""))
                for name in nameable(editor.frame)
                if name not in graph
            ],
            "verdicts": editor.findings.verdicts(graph, decisions),
            "notes": list(map(in_page_words, editor.findings.notes(graph))),
            "findings": [self._described(finding) for finding in shown],
            "more": len(findings) - len(shown),
            "suggested": len(editor.findings.suggested(graph, decisions)),
            "rejected": len(decisions.rejected),
        }
        proposed = [
            f.arc(graph) for f in shown if f.edit.action in ("add", "confound") and not f.overruled
        ]
        try:
            self._held = self._laid_out(proposed)
        except GraphError:  # too large to draw with them, so the list alone shows them
            self._held = self._laid_out([])
        self.layouts = editor.scene.page.described(self._held)

    def _laid_out(self, proposed: list[Arc]) -> list[Layout]:
        graph = self._editor.graph
        arcs = [*arcs_of(graph), *proposed]
        kept = [rerouted(layout, graph.nodes, graph.latent, arcs) for layout in self._held]
        return list(filter(None, kept)) or list(card_layouts(graph, proposed))

    def _described(self, finding: Finding) -> dict[str, Any]:
        edit, ids = finding.edit, self._editor.ids
        ends = ids.numbers[edit.source], ids.numbers[edit.target]
        return finding._asdict() | {
            "key": ids.key(*finding.arc(self._editor.graph)),
            "edit": [edit.action, *ends, *[edit.lag] * bool(edit.lag)],
        }
