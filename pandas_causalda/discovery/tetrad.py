"""Tetrad's knowledge files: tiers, and forbidden and required edges."""

import fnmatch
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import product
from os import PathLike
from pathlib import Path

from pandas_causalda.base.messages import GraphError, listing, suggestion
from pandas_causalda.base.types import Name
from pandas_causalda.discovery.rules import (
    Rules,
    Tier,
)
from pandas_causalda.graph.arrows import MAX_EDGES

MAX_BYTES = 1_000_000
_SECTIONS = ("addtemporal", "forbiddirect", "requiredirect", "forbiddengroup", "requiredgroup")
_WORD = re.compile(r'"([^"]+)"|([^\s,;"]+)')
_TIER = re.compile(r"([0-9]{1,9})(?:\.0+)?([*-]*)[.:]?")
_ARROW = re.compile(r"-+>")


def read_knowledge(path: str | PathLike[str], columns: Iterable[Name]) -> Rules:
    with Path(path).expanduser().open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise GraphError(f"A knowledge file may hold {MAX_BYTES:,} bytes at most.")
    return parse_knowledge(content.decode("utf-8-sig", errors="replace"), columns)


def parse_knowledge(text: str, columns: Iterable[Name]) -> Rules:
    if "\ufffd" in text or "\0" in text:
        raise GraphError("The knowledge file is not UTF-8 text. Save it again as UTF-8.")
    rules, spelling, section = Rules(), _Spelling(columns), ""
    tiers: dict[int, Tier] = {}
    causes: list[Name] = []
    for number, words in _lines(text):
        try:
            if len(words) == 1 and words[0].casefold() in _SECTIONS:
                _require_closed(causes)
                section = words[0].casefold()
            elif not section:
                if any(word.casefold() in _SECTIONS or _TIER.fullmatch(word) for word in words[:1]):
                    raise GraphError("'addtemporal' must stand on a line of its own above tiers.")
                if len(words) > 1 and all(map(spelling.matches, words)):
                    raise GraphError("Put 'forbiddirect' or 'requiredirect' above this edge.")
            elif section == "addtemporal":
                _add_tier(tiers, words, spelling)
            elif section.endswith("group") and not causes:
                causes = spelling.of_all(words)
            else:
                ends = (causes, spelling.of_all(words)) if causes else _ends(words, spelling)
                edges = rules.required if section.startswith("require") else rules.forbidden
                if len(edges) + len(ends[0]) * len(ends[1]) > MAX_EDGES:
                    raise GraphError(f"A knowledge file may list {MAX_EDGES:,} edges at most.")
                edges += [(a, b) for a, b in product(*ends) if a != b]
                causes = []
        except GraphError as error:
            raise GraphError(f"Knowledge file, line {number}: {error}") from None
    if not section:
        raise GraphError(
            f"This is no Tetrad knowledge file: it has none of the lines {listing(_SECTIONS)}. "
            "For a graph file, pass believed=cda.read_graph(path)."
        )
    _require_closed(causes)
    rules.tiers = [tiers[rank] for rank in sorted(tiers)]
    return rules


def _lines(text: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(text.splitlines(), 1):
        if re.fullmatch(r'"[^"]*\s[^"]*"[\s,;]*', line):  # a spreadsheet's one cell for the line
            line = line.replace('"', " ")
        line = re.split(r"(?:^|\s)(?://|#(?:\s|$))|^#", line, maxsplit=1)[0]
        if words := [quoted or bare for quoted, bare in _WORD.findall(line)]:
            yield number, words


def _require_closed(causes: list[Name]) -> None:
    if causes:
        raise GraphError(f"The group {listing(causes)} needs a second line, of its effects.")


def _add_tier(tiers: dict[int, Tier], words: list[str], spelling: "_Spelling") -> None:
    if not (match := _TIER.fullmatch(words[0])):
        raise GraphError(
            f"A tier starts with its number, as in '1 age sex', not with {words[0]!r:.60}. "
            f"The sections are {listing(_SECTIONS)}."
        )
    tier = tiers.setdefault(int(match[1]), Tier([]))
    tier.names = list(dict.fromkeys(tier.names + spelling.of_all(words[1:])))
    tier.unlinked |= "*" in match[2]
    tier.next_only |= "-" in match[2]


def _ends(words: list[str], spelling: "_Spelling") -> tuple[list[Name], list[Name]]:
    words = [word for word in words if not _ARROW.fullmatch(word)]
    if len(words) != 2:
        raise GraphError(
            f"An edge is two names, as in 'age income', not {' '.join(words)!r:.80}. "
            "Put a name that holds spaces in double quotes."
        )
    return spelling.of_all(words[:1]), spelling.of_all(words[1:])


class _Spelling:
    """Finds the columns that a word means. Tetrad writes a dot for a space, and * for any text."""

    def __init__(self, columns: Iterable[Name]) -> None:
        self._exact = {str(name): name for name in columns}
        self._loose: dict[str, list[Name]] = {}
        for text, name in self._exact.items():
            self._loose.setdefault(_loosely(text), []).append(name)
        self._patterns: dict[str, list[Name]] = {}

    def matches(self, word: str) -> list[Name]:
        if word in self._exact:
            return [self._exact[word]]
        if "*" not in word:
            found = self._loose.get(_loosely(word), [])
            return found if len(found) == 1 else []
        if word not in self._patterns:
            pattern = re.sub(r"([?[])", r"[\1]", word)
            self._patterns[word] = [self._exact[t] for t in fnmatch.filter(self._exact, pattern)]
        return self._patterns[word]

    def of_all(self, words: list[str]) -> list[Name]:
        names: dict[Name, None] = {}
        for word in dict.fromkeys(words):
            if not (found := self.matches(word)):
                advice = suggestion(word[:100], self._exact.values())
                raise GraphError(f"The frame has no column {word!r:.100}. {advice}")
            names |= dict.fromkeys(found)
        return list(names)


def _loosely(text: str) -> str:
    return re.sub(r"\s", ".", unicodedata.normalize("NFC", text).strip().casefold())
