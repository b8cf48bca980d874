"""What the check and discovery propose, as edits to accept or reject."""

from typing import TYPE_CHECKING, NamedTuple, TypeVar

import pandas as pd

from pandas_causalda.graph import Edit, Graph
from pandas_causalda.graph.drawing.layout import Arc
from pandas_causalda.graph.drawing.picture import arc_of
from pandas_causalda.scm import Specification
from pandas_causalda.viz.explorer.decisions import Decisions, Link, applied, edge_list
from pandas_causalda.viz.views.comparison import SEED

if TYPE_CHECKING:
    from pandas_causalda.checking import GraphCheck
    from pandas_causalda.discovery import Discovery

_Result = TypeVar("_Result")


class Finding(NamedTuple):
    edit: Edit
    sentences: list[str]
    """One for each independence that the edit would repair."""
    origin: str
    """"check" or "discovery"."""
    overruled: str = ""
    """Why it is listed and not proposed."""

    def arc(self, graph: Graph) -> Arc:
        edit = self.edit
        return arc_of(graph, edit.source, edit.target, edit.bidirected, edit.lag)


class Findings:
    """Both searches are slow, so they run on request and their results outlive edits of edges.

    With other columns an edge means something else, so a result holds for its own columns only.
    """

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame
        self._check: tuple[Graph, GraphCheck] | None = None
        self._discovery: tuple[Graph, Discovery] | None = None

    def check(self, specification: Specification) -> None:
        from pandas_causalda.checking import check

        result = check(specification, self._frame, alpha=0.05, random_state=SEED)
        self._check = specification.graph, result

    def discover(self, specification: Specification, decisions: Decisions) -> None:
        from pandas_causalda.discovery import discover

        graph = specification.graph.observed()
        result = discover(
            self._frame,
            specification,
            believed=graph if graph.edges or graph.bidirected or graph.lagged else None,
            columns=graph.nodes,
            kinds=specification.kinds,
            random_state=SEED,
            **decisions.knowledge(graph),
        )
        self._discovery = graph, result

    def suggested(self, graph: Graph, decisions: Decisions) -> list[Finding]:
        """Discovery's, on the links that the user has left open."""
        discovery = _holding(self._discovery, graph)
        pairs = discovery.suggestions(graph) if discovery else []
        findings = (Finding(edit, [sentence], "discovery") for edit, sentence in pairs)
        return [f for f in findings if _changes(graph, f.edit) and not decisions.settles(f.edit)]

    def listed(self, graph: Graph, decisions: Decisions) -> list[Finding]:
        """A violation stays even if the user has ruled out its repair, but goes to the end."""
        found: dict[Edit, Finding] = {}
        if (result := _holding(self._check, graph)) is not None:  # a failed check is false
            for table in (result.violations, result.unsupported):
                for edit, sentence in zip(table["edit"], table["sentence"], strict=True):
                    overruled = _overruled(edit, decisions)
                    if table is result.violations or not overruled:
                        new = Finding(edit, [], "check", overruled)
                        found.setdefault(edit, new).sentences.append(sentence)
        findings = [finding for edit, finding in found.items() if _changes(graph, edit)]
        findings += (f for f in self.suggested(graph, decisions) if f.edit not in found)
        return sorted(findings, key=lambda finding: bool(finding.overruled))

    def verdicts(self, graph: Graph, decisions: Decisions) -> list[str]:
        """A line on each search that has run."""
        lines = []
        if self._check and self._check[0] == graph:
            result = self._check[1]
            kept = edge_list(filter(decisions.settles, result.unsupported["edit"]))
            doubts = [f"The data show no link for {kept}, which you chose to have."] * bool(kept)
            lines.append(" ".join([result.verdict, *doubts]))
        elif self._check:
            lines.append("The graph has changed since its check. Check again for a verdict.")
        if _holding(self._discovery, graph):
            count = len(self.suggested(graph, decisions))
            lines.append(f"Discovery has {count or 'no'} open suggestion{'s' * (count != 1)}.")
        elif self._discovery:
            lines.append(
                "The columns have changed since discovery. Discover again for suggestions."
            )
        return lines

    def notes(self, graph: Graph) -> list[str]:
        """What the searches assumed."""
        results = _holding(self._check, graph), _holding(self._discovery, graph)
        notes = (note for result in results if result is not None for note in result.notes)
        return list(dict.fromkeys(notes))


def _holding(search: tuple[Graph, _Result] | None, graph: Graph) -> _Result | None:
    """The result of a search, if that was on the columns of this graph."""
    if search and {*search[0].nodes} - {*search[0].latent} == {*graph.nodes} - {*graph.latent}:
        return search[1]
    return None


def _changes(graph: Graph, edit: Edit) -> bool:
    return applied(graph, [edit]) != graph


def _overruled(edit: Edit, decisions: Decisions) -> str:
    if Link.of(edit) in decisions.rejected:
        return "You rejected this repair."
    return "This repair would undo an edit of yours." * decisions.settles(edit)
