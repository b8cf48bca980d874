"""Finds the labels and the cells of an adjacency matrix in a table."""

import re
from collections.abc import Callable, Sequence
from itertools import zip_longest
from math import isnan
from typing import NamedTuple

from pandas_causalda.base.messages import GraphError, listing
from pandas_causalda.base.types import Name
from pandas_causalda.graph.io.draft import Draft, Matrix, Pair, error_in

_WORDS = dict.fromkeys(("", "-", "–", ".", "na", "n/a", "#n/a", "false", "no", "f", "n"), 0.0)
_WORDS |= dict.fromkeys(("x", "true", "yes", "t", "y", "✓"), 1.0)
_BLANKS = ("", "na", "nan")
_CORNERS = {"from-to": "from|source|cause|parent", "to-from": "to|target|effect|child"}
"""A corner that starts with such a word says what the rows are."""


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_matrix(rows: Sequence[Row], name_of: Callable[[str], Name]) -> Draft | None:
    """None if the table has not the shape of a matrix, with or without labels on each side."""
    if not (found := _split(rows)):
        return None
    labels, body = found
    if len(set(labels)) < len(labels) or not all(labels):
        raise GraphError(f"Each column of a matrix needs a name of its own: {listing(labels)}.")
    names = [name_of(label) for label in labels]
    values: dict[Pair, float] = {}
    blanks: dict[Pair, None] = {}
    for a, (line, cells) in zip(names, body, strict=True):
        for b, cell in zip_longest(names, cells[: len(names)], fillvalue=""):
            if (value := 0 if cell == "0" else _value(cell)) is None:
                problem = f"expected 0 or 1 under {b!r}, not {cell!r:.40}"
                raise error_in("The matrix", line, problem)
            if value:
                values[a, b] = value
            elif cell.lower() in _BLANKS:
                blanks[a, b] = None
    # Where blanks stand for zeros, one lies on the diagonal or opposite an edge.
    are_unknown = all(a != b and (b, a) in blanks for a, b in blanks)
    corner = "" if rows[0].cells[0] in labels else rows[0].cells[0].lower()
    codings = (key for key, words in _CORNERS.items() if re.match(rf"({words})s?\b", corner))
    draft = Draft()
    draft.matrix = Matrix(names, values, list(blanks) * are_unknown, next(codings, None))
    return draft


def _split(rows: Sequence[Row]) -> tuple[list[str], list[Row]] | None:
    """The labels, and the rows of values in that order."""
    first, *rest = rows
    width = max(len(row.cells) for row in rows)
    if width < 2:
        return None
    if found := _labelled_on_both_sides(first.cells, rest, width - 1):
        return found
    # With zeros in its first row and its first column, a larger table can be nothing else.
    sides = [first], [Row(0, [row.cells[0] for row in rows])]
    is_bare = width > 3 and all(0 in _values(side) for side in sides)
    if len(rows) == width and (is_bare or are_values(rows)):
        diagonal = [Row(line, cells[at : at + 1]) for at, (line, cells) in enumerate(rows)]
        if width > 2 or _values(diagonal) == {0}:  # or else they are two edges
            return _counting(width, 0), list(rows)
    if len(rest) == width == len(first.cells) and are_values(rest) and 0 in _values(rest):
        return first.cells, rest
    body = _without_labels(rows)
    if len(rows) == width - 1 > 2 and are_values(body) and 0 in _values(body):
        return [row.cells[0] for row in rows], body
    return None


def _labelled_on_both_sides(
    header: list[str], rows: Sequence[Row], size: int
) -> tuple[list[str], list[Row]] | None:
    labels, sides, body = header[-size:], [row.cells[0] for row in rows], _without_labels(rows)
    corner = header[0] if len(header) > size else ""  # R leaves the corner out
    for spell in (str, str.casefold):
        place = {spell(side): index for index, side in enumerate(sides)}
        if (
            len(sides) == size
            and sorted(place) == sorted(map(spell, labels))
            and not corner.isdecimal()
            and (size > 1 or are_values(body))  # or else it is the chain a,b and b,c
        ):
            order = [place[spell(label)] for label in labels]
            return [sides[index] for index in order], [body[index] for index in order]
    if not rows or corner not in ("", "Unnamed: 0") or not are_values(body):
        return None
    if sides in (_counting(size, 0), _counting(size, 1)) and len(labels) == size:
        return labels, body
    if are_values([Row(0, labels)]):  # no labels at all, and blanks for zeros
        return None
    odd = sorted(set(sides) ^ set(labels))
    raise GraphError(
        "The rows and the columns of a matrix must have the same names, once each."
        + f" Only one side has {listing(odd)}." * bool(odd)
    )


def _without_labels(rows: Sequence[Row]) -> list[Row]:
    return [Row(line, cells[1:]) for line, cells in rows]


def _counting(count: int, start: int) -> list[str]:
    return [str(number) for number in range(start, start + count)]


def are_values(rows: Sequence[Row]) -> bool:
    return None not in _values(rows)


def _values(rows: Sequence[Row]) -> set[float | None]:
    return {_value(cell) for cell in {cell for row in rows for cell in row.cells}}


def _value(cell: str) -> float | None:
    if (word := cell.strip().lower()) in _WORDS:
        return _WORDS[word]
    try:
        number = float(word.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
    return 0.0 if isnan(number) else number
