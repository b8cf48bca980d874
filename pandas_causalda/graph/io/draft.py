"""A graph as another tool gives it, whose edges need not all have a direction."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, NoReturn

from pandas_causalda.base.messages import GraphError
from pandas_causalda.base.types import Name
from pandas_causalda.graph.arrows import LaggedEdge, as_lagged_edge, check_size, format_name

Pair = tuple[Name, Name]

MARK = r"[<o@-]?-[>o@-]|<-|<-->"
"""An edge as Tetrad or dagitty write it. A circle, ``o`` or ``@``, is an end left open."""
LAG_WORDS = ("lag", "time_lag")
"""What an edge's attribute or a table's column is called. The second is DoWhy's."""
_NO = ("", "0", "0.0", "no", "false", "none")


class Matrix(NamedTuple):
    """An adjacency matrix, whose cells have no meaning yet."""

    names: list[Name]
    cells: dict[Pair, float]
    """Those that are filled, by row and column."""
    unknown: list[Pair]
    """The pairs with NaN where 0 would mean no edge, as LiNGAM writes a hidden cause."""
    coding: str | None
    """Which way it runs, if its corner says so."""


class Draft:
    def __init__(self) -> None:
        self.nodes: dict[Name, Mapping[str, Any]] = {}
        """Each with its attributes."""
        self.edges: dict[Pair, None] = {}
        self.bidirected: dict[Pair, None] = {}
        self.lagged: dict[LaggedEdge, None] = {}
        self.latent: dict[Name, None] = {}
        self.undirected: dict[Pair, str] = {}
        """Each with its mark. ``o->`` is an edge or a hidden cause, but not the reverse edge."""
        self.remark = ""
        """What the error about undirected edges should add."""
        self.warning = ""
        """What was assumed in reading it."""
        self.is_ancestral = False
        """Whether its source calls it a MAG or a PAG."""
        self.matrix: Matrix | None = None
        """In place of all the rest, until it is decoded."""
        self._links = 0

    def add(self, node: Name, attributes: Mapping[str, Any] | None = None) -> None:
        """The attributes may call it latent, in the words of dagitty or of DoWhy."""
        self.nodes[node] = attributes or self.nodes.get(node, {})
        check_size(len(self.nodes), self._links)
        if attributes:
            words = {
                str(key).lower(): str(value).strip('"').lower() for key, value in attributes.items()
            }
            if (
                any(words.get(key, "") not in _NO for key in ("latent", "unobserved"))
                or words.get("observed", "yes") in _NO
                or words.get("label") == "unobserved confounders"
            ):
                self.latent[node] = None

    def node(self, name: Name) -> Name:
        """The node spelled like this, since files do not tell 7 from "7"."""
        alike = (node for node in self.nodes if str(node) == str(name))
        return name if name in self.nodes else next(alike, name)

    def link(self, a: Name, mark: str, b: Name, lag: Any = None) -> None:
        """``lag`` is a number or its text; a blank or 0 is none."""
        self._links += 1
        self.add(a)
        self.add(b)
        left, right = (end.replace("@", "o") for end in (mark[0], mark[-1]))
        if periods := _periods(lag):
            if left + right not in ("->", "<-"):
                ends = f"{format_name(a)} {mark} {format_name(b)}"
                raise GraphError(f"Only a directed edge takes a lag, and {ends} has one.")
            self.lagged[as_lagged_edge((a, b, periods) if right == ">" else (b, a, periods))] = None
        elif left == "<" and right == ">":
            self.bidirected[a, b] = None
        elif left == "<":
            self.link(b, f"{right}->", a)
        elif (left, right) == ("-", ">"):
            self.edges[a, b] = None
        elif (b, a) not in self.undirected:
            self.undirected[a, b] = f"{left}-{right}"

    def undirect_mutual_edges(self) -> None:
        """Tables have no other way to hold an undirected edge than to list it both ways."""
        for a, b in list(self.edges):
            if a != b and (a, b) in self.edges and (b, a) in self.edges:
                del self.edges[a, b], self.edges[b, a]
                self.undirected[a, b] = "---"
                cycle = " -> ".join(map(format_name, (a, b, a)))
                self.remark = f"An edge listed both ways is undirected, or else a cycle: {cycle}."


def lag_in(attributes: Mapping[str, Any]) -> Any:
    return next((attributes[word] for word in LAG_WORDS if word in attributes), None)


def _periods(lag: Any) -> Any:
    """A whole number where ``lag`` spells one. Anything else is left for the error to show."""
    text = "" if lag is None else str(lag).strip('" ')
    if text.lower() in ("na", "nan"):
        return ""
    whole = re.fullmatch(r"(\d{1,9})(?:[.,]0*)?", text)
    return int(whole[1]) if whole else text


def drawn_mark(mark: str, attributes: Mapping[str, Any]) -> str:
    """What an edge looks like with these Graphviz attributes."""
    direction = str(attributes.get("dir", "")).strip('"').lower()
    if direction not in ("forward", "back", "both", "none"):
        if mark != "->" or "arrowhead" not in attributes:
            return mark
        # Tetrad names both ends, and leaves out the dir that Graphviz needs to draw the tail.
        direction = "both" if attributes.get("arrowtail") in ("odot", "normal") else "forward"
    ends = []
    for key, side in (("arrowtail", "back"), ("arrowhead", "forward")):
        shape = str(attributes.get(key, "")).lower() if direction in (side, "both") else "none"
        ends.append({"none": "-", "odot": "o"}.get(shape, ">"))
    return mark_of(*ends)


def mark_of(left: str, right: str) -> str:
    """An edge from its ends, each of which is ``-``, ``o`` or ``>``."""
    return f"{left.replace('>', '<')}-{right}"


def label_in(attributes: Mapping[str, Any]) -> str:
    """``\\N`` is Graphviz's word for the identifier."""
    label = str(attributes.get("name") or attributes.get("label") or "")
    return "" if label == "\\N" else label


def names_of(
    identifiers: dict[str, Name], attributes: Mapping[str, Mapping[str, Any]]
) -> dict[str, Name]:
    """A node's name is its identifier, unless those merely number the labels."""
    labels: dict[str, Name] = {node: label_in(attributes[node]) for node in identifiers}
    are_numbers = all(re.fullmatch(r"(?:n\d++::)*+n?\d++", node) for node in identifiers)
    return labels if are_numbers and len({*labels.values()} - {""}) == len(labels) else identifiers


def require_distinct(form: str, names: Iterable[Name]) -> None:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise GraphError(f"Two nodes of this {form} text have the label {twice[0]!r}. Rename one.")


def refuse_selection(sign: str) -> NoReturn:
    raise GraphError(
        f"{sign} means selection bias: the rows were kept or dropped by a common effect, which a "
        "graph here cannot express. If the rows are not so selected, take it out. Otherwise, join "
        "the causes of the selection by <->, so that no effect is claimed between them."
    )


def error_in(form: str, line: int, problem: str) -> GraphError:
    return GraphError(f"{form}, line {line}: {problem}.")
