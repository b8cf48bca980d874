"""Finds the header of an edge list, and reads its rows."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple
from unicodedata import normalize

from pandas_causalda.base.messages import listing
from pandas_causalda.base.types import Name
from pandas_causalda.graph.arrows import as_name
from pandas_causalda.graph.io.adjacency import Row
from pandas_causalda.graph.io.draft import LAG_WORDS, MARK, Draft, error_in

TOP_ROWS = 10
"""A header is looked for this far down, below any titles."""
CAUSES = ("from", "source", "cause", "parent", "src", "tail", "start", "node1", "var1", "origin")
EFFECTS = ("to", "target", "effect", "child", "dst", "head", "end", "node2", "var2", "destination")
_ENDINGS = ("", "node", "id", "s", "name", "var", "variable")
_FALSE = ("false", "0")
_NUMBER = re.compile(r"[-+]?(?:\d++(?:[.,]\d*+)?|[.,]\d++)(?:[eE][-+]?\d++)?")


class Header(NamedTuple):
    place: int
    cause: int
    effect: int


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def find_header(rows: Sequence[Row]) -> Header | None:
    for place, row in enumerate(islice(rows, TOP_ROWS)):
        words = [re.sub(r"[\W_]", "", cell.lower()) for cell in row.cells]
        for cause, effect in zip(CAUSES, EFFECTS, strict=True):
            for ending in _ENDINGS:
                if cause + ending in words and effect + ending in words:
                    return Header(place, words.index(cause + ending), words.index(effect + ending))
    return None


def read_below(
    titles: Row,
    body: Sequence[Row],
    cause: int,
    effect: int,
    names: Mapping[str, Name] | None = None,
) -> Draft:
    """The edges under a header, which may also name the columns ``lag`` and ``in_graph``."""
    width = max(place for place, title in enumerate(titles.cells, 1) if title)
    if body and all(_is_numbered(cells, width) for _, cells in body):
        body = [Row(line, cells[1:]) for line, cells in body]
    if "in_graph" in titles.cells:  # the table of `discover` also lists edges that lost
        at = titles.cells.index("in_graph")
        body = [row for row in body if "".join(row.cells[at : at + 1]).lower() not in _FALSE]
    words = (cell.lower().replace(" ", "_") for cell in titles.cells)
    lag = next((place for place, word in enumerate(words) if word in LAG_WORDS), None)
    return read_edges(body, cause, effect, names, lag)


def _is_numbered(cells: list[str], width: int) -> bool:
    """R writes no title above its row numbers. Else the further cell is a weight or a mark."""
    is_longer = len(cells) == width + 1 and cells[0].isdecimal()
    return is_longer and bool(cells[2]) and not (is_number(cells[2]) or _mark(cells[2]))


def read_edges(
    rows: Sequence[Row],
    cause: int,
    effect: int,
    names: Mapping[str, Name] | None = None,
    lag: int | None = None,
) -> Draft:
    """Another cell may hold the edge's mark. Without ``names``, the cells were typed in a file."""
    draft = Draft()
    spelled: dict[str, str] = {}
    for line, cells in rows:
        ends = [cells[place] for place in (cause, effect) if place < len(cells) and cells[place]]
        if len(ends) < 2:
            problem = (
                f"an edge needs a cause and an effect, not just {listing(filter(None, cells))}"
            )
            raise error_in("The table", line, problem)
        if is_number(ends[1]) and re.search("[.,]", ends[1]) and not is_number(ends[0]):
            problem = (
                f"the effect {ends[1]!r:.40} is a number, not a node. Give the columns of causes "
                "and effects the titles 'from' and 'to'"
            )
            raise error_in("The table", line, problem)
        for end in ends if names is None else ():
            if (first := spelled.setdefault(normalize("NFKC", end).casefold(), end)) != end:
                problem = (
                    f"{end!r} is also written {first!r}. Use one spelling, or if these are two "
                    "nodes, cda.Graph(pd.read_csv(path))"
                )
                raise error_in("The table", line, problem)
        a, b = ((names or {}).get(end, as_name(end)) for end in ends)
        others = (cell for place, cell in enumerate(cells) if place not in (cause, effect))
        periods = cells[lag] if lag is not None and lag < len(cells) else None
        draft.link(a, next(filter(None, map(_mark, others)), "->"), b, periods)
    draft.undirect_mutual_edges()
    return draft


def _mark(cell: str) -> str | None:
    if cell != "--" and re.fullmatch(MARK, cell):  # two dashes may stand for an empty cell
        return cell
    return {"bidirected": "<->", "undirected": "---"}.get(cell.lower())
