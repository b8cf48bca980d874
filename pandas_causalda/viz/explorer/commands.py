"""The commands that the page sends in edit mode."""

from dataclasses import replace
from typing import Any

from pandas_causalda.base.types import Name
from pandas_causalda.graph import Edit, Graph
from pandas_causalda.viz.explorer.decisions import Absence, applied, edge_list, edits_between
from pandas_causalda.viz.explorer.editor import Editor
from pandas_causalda.viz.explorer.graph_columns import reworded, without


def run_command(editor: Editor, command: Any) -> list[str]:
    """Carry out a command, whose parts are checked before use. Returns messages to show."""
    graph, ids, decisions = editor.graph, editor.ids, editor.decisions
    match command:
        case {"verb": "edit" | "reject" as verb, "edit": [str(action), source, target, *lag]}:
            edit = Edit(action, ids.name(source), ids.name(target), *lag[:1])  # type: ignore[arg-type]
            if verb == "edit":
                return editor.edit(edit)
            return editor.change(graph, decisions.rejecting(edit))
        case {"verb": "include", "node": number}:
            return _include(editor, ids.name(number))
        case {"verb": "exclude", "node": number}:
            return _exclude(editor, graph.node(ids.name(number)))
        case {"verb": "undo"}:
            return editor.undo()
        case {"verb": "redo"}:
            return editor.redo()
        case {"verb": "check"}:
            editor.findings.check(editor.model.specification)
        case {"verb": "discover"}:
            editor.findings.discover(editor.model.specification, decisions)
        case {"verb": "restore"}:
            return editor.change(graph, replace(decisions, rejected=frozenset()))
        case {"verb": "accept"}:
            return _accept_all(editor)
        case {"verb": "resume" | "dismiss" as verb}:
            return editor.answer_offer(accept=verb == "resume")
        case {"verb": "tidy"}:
            pass  # it concerns the layout alone
        case _:
            raise ValueError(f"The page sent an unknown command, {command!r:.60}.")
    return []


def _exclude(editor: Editor, name: Name) -> list[str]:
    graph, smaller = editor.graph, without(editor.graph, name)
    stand_ins = [e for e in edits_between(graph, smaller) if e.action in ("add", "confound")]
    decisions = editor.decisions.forgetting(stand_ins)
    if name not in graph.latent:
        absences = *decisions.absences, Absence(name, graph, smaller)
        decisions = replace(decisions, absences=absences)
    edges = "a new edge" if len(stand_ins) == 1 else f"{len(stand_ins)} new edges"
    note = f"{name!r} is out of the graph but still at work, so its paths remain as {edges}."
    return [note] * bool(stand_ins) + editor.change(smaller, decisions)


def _include(editor: Editor, name: Name) -> list[str]:
    """A column that was taken out gets its edges back, in place of those that stood in for it."""
    graph, decisions = Graph(editor.graph, nodes=[name]), editor.decisions
    whole, absences = graph, []
    for other, before, after in reversed(decisions.absences):
        whole = applied(Graph(whole, nodes=[other]), edits_between(after, before))
    for other in (absence.name for absence in decisions.absences if absence.name != name):
        absences.append(Absence(other, whole, whole := without(whole, other)))
    edits = edits_between(graph, whole)
    graph = applied(
        graph, (e for e in edits if name in (e.source, e.target) or not decisions.settles(e))
    )
    lost = [
        edit
        for absence in decisions.absences
        for edit in edits_between(graph, absence.before)
        if absence.name == name and edit.action == "add" and name in (edit.source, edit.target)
        if edit.source in graph and edit.target in graph
    ]
    try:
        news = editor.change(graph, replace(decisions, absences=tuple(absences)))
    except ValueError as error:
        raise ValueError(f"{name!r} stays out. {reworded(error)}") from None
    return [f"Cannot {edit} again: that would now make a cycle." for edit in lost] + news


def _accept_all(editor: Editor) -> list[str]:
    """One edit can clear the way for another that would have closed a cycle."""
    graph, before = editor.graph, None
    while graph != before:
        findings = editor.findings.suggested(graph, editor.decisions)
        before, graph = graph, applied(graph, (finding.edit for finding in findings))
    edits = edits_between(editor.graph, graph)
    gone = edge_list(edit for edit in edits if edit.action == "remove")
    note = f"This removed or reversed {gone}. Undo takes it all back."
    return [note] * bool(gone) + editor.change(graph, editor.decisions.making(edits))
