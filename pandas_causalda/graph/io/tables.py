"""Splits CSV text or a DataFrame into cells, and tells a matrix from an edge list."""

import csv
import io
import re
from collections.abc import Sequence

import pandas as pd

from pandas_causalda.base.messages import GraphError
from pandas_causalda.base.types import Name
from pandas_causalda.graph.arrows import as_label, as_name
from pandas_causalda.graph.io.adjacency import Row, are_values, read_matrix
from pandas_causalda.graph.io.draft import MARK, Draft, error_in
from pandas_causalda.graph.io.edge_lists import (
    CAUSES,
    EFFECTS,
    TOP_ROWS,
    Header,
    find_header,
    is_number,
    read_below,
    read_edges,
)
from pandas_causalda.graph.io.foreign import stray_syntax

MAX_ROWS = 200_000
MAX_CELLS = 1_100_000
"""Room for a labelled matrix of 1,000 nodes."""

_SEPARATORS = ",;\t|"
_SAMPLE = 100_000
"""The characters from which the format and the separator are told."""
_NO_ROW = re.compile(r"(?im)^(?:sep=.|#[^,;\t|\r\n]*+|# [^\r\n]*+|\|[ :]*+---[-:| ]*+)(?![^\r\n])")
"""Excel's hint, comments, and the rule under the header of a Markdown table."""


def is_graph_table(text: str) -> bool:
    """Whether text, which would also pass for a list of lone nodes, is plainly a table."""
    top = text[:_SAMPLE].strip().splitlines()[:TOP_ROWS]
    cells = [re.split(f"[{_SEPARATORS}]", line) for line in top if line.strip()]
    if len(cells) < 2 or len(cells[0]) < 2:
        return False
    values = [cell.strip() for row in cells[1:] for cell in row[1:]]
    is_grid = all(map(is_number, values)) and any(not v.strip("0.") for v in values)
    return is_grid or find_header([Row(1, cells[0])]) is not None


def read_csv(text: str) -> Draft:
    text = _NO_ROW.sub("", text)  # blank lines stay, so that the others keep count
    separator = _separator(text[:_SAMPLE])
    height = max(text.count("\n"), text.count("\r"))
    check_table(height, text.count(separator) + height)
    lines = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        rows = [Row(lines.line_num, [cell.strip() for cell in cells]) for cells in lines]
    except csv.Error as error:
        raise error_in("The table", lines.line_num, f"{error}. Is a quote never closed?") from None
    if torn := [row.line for row in rows if "\n" in "".join(row.cells)]:
        raise error_in("The table", torn[0], "a cell runs over several lines. Close its quote")
    return _read_rows(_trimmed([row for row in rows if any(row.cells)]))


def _separator(text: str) -> str:
    text = re.sub(r'"[^"]*+"', "", text)
    if re.search("[;\t]", text):  # then commas between digits are decimal
        text = re.sub(r"(?<=\d),(?=\d)", "", text)
    commonest = max(_SEPARATORS, key=text.count)
    return commonest if commonest in text else " "


def has_edge_header(frame: pd.DataFrame) -> bool:
    """Whether its columns name an edge list's causes and effects."""
    return find_header([Row(1, list(map(str, frame.columns)))]) is not None


def read_frame(frame: pd.DataFrame) -> Draft:
    check_table(len(frame), frame.size)
    names: dict[str, Name] = {}

    def cell(value: object) -> str:
        if isinstance(value, float) and value.is_integer():
            return str(int(value))
        if isinstance(value, str):
            names[value] = value
        return str(value)

    labels = [as_label(label) for label in frame.columns]
    header = Row(1, [cell(label) for label in labels])
    body = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    rows = [header, *(Row(line, list(map(cell, cells))) for line, cells in enumerate(body, 2))]
    index = [cell(label) for label in frame.index]
    if (found := find_header([header])) and not (
        sorted(index) == sorted(header.cells) or _is_matrix(rows, found)
    ):
        if any(pd.api.types.is_list_like(edge[end]) for edge in body for end in found[1:]):
            raise GraphError("An edge list has one name in each cell. Use DataFrame.explode first.")
        return read_below(header, rows[1:], found.cause, found.effect, names)
    is_pairs = len(labels) == 2 and all(isinstance(end, str) for edge in body for end in edge)
    is_bare = isinstance(frame.index, pd.RangeIndex)
    # Two pairs make a square too, but one that holds names.
    ends = (1, 0) if is_pairs and _lists_effects_first(*header.cells) else (0, 1)
    if is_pairs and is_bare and len(body) == 2 and not are_values(rows[1:]):
        return read_edges(rows[1:], *ends, names)
    if len(index) == len(labels):
        sides = [str(frame.index.name) if frame.index.name in CAUSES + EFFECTS else "", *index]
        rows = [Row(row.line, [side, *row.cells]) for row, side in zip(rows, sides, strict=True)]
    if draft := read_matrix(rows, lambda text: names.get(text, as_name(text))):
        return draft
    if is_pairs:
        return read_edges([Row(line, cells) for line, cells in enumerate(body, 2)], *ends, names)
    raise GraphError(
        f"This DataFrame of {len(frame):,} rows and {len(labels):,} columns is no graph. An "
        "adjacency matrix is square, with the same names along both sides; an edge list has the "
        "columns 'from' and 'to'. To learn a graph from data, use df.causal.discover()."
    )


def _lists_effects_first(first: str, second: str) -> bool:
    effects = (*EFFECTS, "outcome", "response", "dependent")
    causes = (*CAUSES, "parents", "treatment", "exposure", "predictor")
    return first.lower() in effects or second.lower() in causes


def check_table(rows: int, cells: int) -> None:
    if rows > MAX_ROWS:
        raise GraphError(f"A graph's table may have {MAX_ROWS:,} rows at most.")
    if cells > MAX_CELLS:
        raise GraphError(f"A graph's table may have {MAX_CELLS:,} cells. Use an edge list.")


def _trimmed(rows: Sequence[Row]) -> list[Row]:
    """Without the empty columns on either side."""
    used = [place for row in rows for place, cell in enumerate(row.cells) if cell] or [0]
    start, end = min(used), max(used) + 1
    return [Row(line, cells[start:end]) for line, cells in rows]


def _read_rows(rows: Sequence[Row]) -> Draft:
    if not rows:
        raise GraphError("The table is empty.")
    if (header := find_header(rows)) and not _is_matrix(rows, header):
        body = [row for row in rows[header.place + 1 :] if row.cells != rows[header.place].cells]
        return read_below(rows[header.place], body, header.cause, header.effect)
    # A title fills one cell, and so does a label with an empty row, which comes after the header.
    top = next((place for place, row in enumerate(rows) if sum(map(bool, row.cells)) > 1), 0)
    if draft := read_matrix(rows[top:], as_name):
        return draft
    first, *rest = rows[top:]
    # With no header to go by, any text with a comma or a space would pass for an edge list.
    for line, cells in rows[top:][:TOP_ROWS]:
        for problem in filter(None, map(stray_syntax, cells)):
            raise error_in("The table", line, f"{problem}. An edge list starts with 'from,to'")
    ends = [place for place, cell in enumerate(first.cells) if not re.fullmatch(MARK, cell)]
    weighted = bool(rest) and all(len(row.cells) > 2 and is_number(row.cells[2]) for row in rest)
    if len(ends) < 2 or len(ends) > 2 + weighted:
        raise GraphError(
            f"This table of {len(rows) - top:,} rows and {len(first.cells):,} columns is no "
            "graph. An adjacency matrix is square, with the same names along both sides; an edge "
            "list has the header 'from,to'."
        )
    if len(ends) > 2 and not is_number(first.cells[2]):
        return read_below(first, rest, ends[0], ends[1])
    again = {cell for row in rest for cell in row.cells}
    is_edge = not rest or len(first.cells) > 2 or not again.isdisjoint(first.cells)
    if not (is_edge or all(map(is_number, first.cells))):
        problem = (
            f"{first.cells[0]!r:.40} and {first.cells[1]!r:.40} could be a header or an edge. "
            "Make the first line 'from,to'"
        )
        raise error_in("The table", first.line, problem)
    return read_edges(rows[top:], ends[0], ends[1])


def _is_matrix(rows: Sequence[Row], header: Header) -> bool:
    """A matrix may well have nodes called "start" and "end"."""
    top, *body = (row.cells for row in rows[header.place :])
    named = {top[header.cause], top[header.effect]}
    ends = (set(cells[place : place + 1]) for cells in body for place in header[1:])
    is_square = len(top) - 1 <= len(body) <= len(top)
    is_labelled = named <= {cells[0] for cells in body}
    return is_square and (is_labelled or (len(top) > 2 and set().union(*ends) <= {"0", "1"}))
