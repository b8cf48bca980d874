"""Reads the nodes and links of a Mermaid flowchart."""

import html
import re
from collections import defaultdict
from itertools import product

from pandas_causalda.base.types import Name
from pandas_causalda.graph.arrows import as_name, check_size, error_at
from pandas_causalda.graph.io.draft import Draft, mark_of, require_distinct
from pandas_causalda.graph.ordering import reachable

FRONT_MATTER = r"---[ \t\r]*+\n(?:(?!\s*+---)[^\n]*+\n)*+\s*+---"
_END = r"[ \t]*+(?=[;\r\n]|%%|\Z)"
_DIRECTION = rf"[ \t]++(?:TB|TD|BT|LR|RL|[<>^v])(?:{_END}|[ \t]++(?=\w))"
_LINKS_FOLLOW = r"(?=[\s\S]*?(?:--|==|-\.))"
HEADER = (
    rf"(?i:flowchart(?:-elk)?(?:{_DIRECTION}|{_END})|graph(?:{_DIRECTION}|{_END}{_LINKS_FOLLOW}))"
)

_ID = r"(?:[\w.$'?!+*/]|[-:#%](?=\w)|[^\x00-\x7f\s])++"
_BLANK = r"[\s;]++|%%\{(?:[^%]|%(?!%))*+%%|%%[^\r\n]*+"
_START = re.compile(rf"(?:{_BLANK}|#[^\r\n]*+|{FRONT_MATTER})*+{HEADER}")
_STATEMENT = re.compile(
    rf"""{_BLANK}|(?P<end>end){_END}|direction[ \t]++(?:TB|TD|BT|LR|RL)\b
    |accDescr\s*+\{{[^}}]*+\}}|acc(?:Title|Descr)[ \t]*+:[^\r\n]*+
    |(?:classDef|style|linkStyle|click)[ \t]++(?={_ID})(?:"[^"]*+"|[^\r\n;])*+
    |class[ \t]++(?P<members>{_ID}(?:[ \t]*+,[ \t]*+{_ID})*+)[ \t]++(?P<classes>[\w,-]++)
    |subgraph\b[ \t]*+(?P<subgraph>{_ID}(?![ \t]++\w)|)(?:"[^"]*+"|[^\r\n;])*+""",
    re.VERBOSE,
)
_NODE = re.compile(
    rf"""[ \t]*+(?P<id>{_ID})
    (?:[ \t]*+(?:[\[({{]++[/\\]?|>)[ \t]*+
        (?:"(?P<quoted>[^"]*+)"|(?P<bare>(?:[^\[\](){{}}]|\([^()]*+\))*+))
        [ \t]*+[/\\]?[\])}}]++)?
    (?::::(?P<classes>(?:\w|-(?=\w))++))?(?:@\{{(?P<data>(?:"[^"]*+"|[^}}"])*+)\}})?""",
    re.VERBOSE,
)
_ALSO, _STATEMENT_END = re.compile(r"[ \t]*+&"), re.compile(_END)
_LINK = re.compile(
    r"""\s*+(?:(?P<id>[\w-]++)@)?(?P<tail>[<ox]?)(?:(?:--|==|-\.)(?P<inline>[^\r\n]{1,500}?))??
    (?P<line>-{2,}[-ox>]|={2,}[=ox>]|-?\.++-[ox>]?|~{3,}+)
    (?:[ \t]*+\|(?P<note>"[^"]*+"|[^|]*+)\|)?\s*+""",
    re.VERBOSE,
)
_LAG = re.compile(r'[ "]*+(?:t *+[-−]|lag) *+(\d++)[ "]*+')
_ENDS = {"<": ">", ">": ">", "o": "o"}


def read_mermaid(text: str) -> Draft:
    """A node's name is its label, if it has one. A link labelled ``t-2`` has that lag."""
    reader = _Reader(text)
    reader.expect(_START)
    while reader.position < len(text):
        reader.statement()
    return reader.draft()


class _Reader:
    def __init__(self, text: str) -> None:
        self._text, self.position = text, 0
        self._names: dict[str, Name] = {}
        self._classes: defaultdict[str, list[str]] = defaultdict(list)
        self._links: list[tuple[str, str, str, str | None]] = []
        self._link_ids: set[str] = set()
        self._open: list[tuple[str, set[str]]] = []
        self._subgraphs: dict[str, set[str]] = {}
        self._placed: set[str] = set()

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self._text, self.position):
            self.position = found.end()
        return found

    def expect(self, pattern: re.Pattern[str]) -> re.Match[str]:
        if found := self.take(pattern):
            return found
        problem = "expected links like 'a --> b' or 'a -->|text| b', and nodes like 'a[name]'"
        raise error_at("Mermaid text", self._text, self.position, problem)

    def statement(self) -> None:
        if not (found := self.take(_STATEMENT)):
            self._chain()
        elif found["members"]:
            for key in found["members"].split(","):
                self._classes[key.strip()] += found["classes"].split(",")
        elif found["subgraph"] is not None:
            self._open.append((found["subgraph"], set()))
        elif found["end"] and self._open:
            key, named = self._open.pop()
            # A node belongs to the first subgraph that ends with it named inside.
            self._subgraphs[key] = named - self._placed
            self._placed |= named
            self._place(key)

    def _chain(self) -> None:
        before = self._group()
        while link := self.take(_LINK):
            after = self._group()
            self._link_ids.add(link["id"])
            if "~" not in link["line"]:  # such links only steer the layout
                mark = mark_of(_ENDS.get(link["tail"], "-"), _ENDS.get(link["line"][-1], "-"))
                lag = _LAG.fullmatch(link["note"] or link["inline"] or "")
                check_size(0, len(self._links) + len(before) * len(after))
                self._links += product(before, [mark], after, [lag[1] if lag else None])
            before = after
        self.expect(_STATEMENT_END)

    def _group(self) -> list[str]:
        keys: list[str] = []
        while not keys or self.take(_ALSO):
            node = self.expect(_NODE)
            keys.append(key := node["id"])
            self._names[key] = _label(node, self._names.get(key, as_name(key)))
            self._classes[key] += filter(None, [node["classes"]])
            self._place(key)
            check_size(len(self._names), 0)
        return keys

    def _place(self, key: str) -> None:
        if self._open:
            self._open[-1][1].add(key)

    def draft(self) -> Draft:
        """A link to a subgraph is a link to each node in it."""
        others = self._subgraphs.keys() | self._link_ids
        names = {key: name for key, name in self._names.items() if key not in others}
        require_distinct("Mermaid", names.values())
        draft = Draft()
        for key, name in names.items():
            draft.add(name, dict.fromkeys(self._classes[key], True))

        def nodes(key: str) -> list[Name]:
            inside = reachable([key], lambda outer: self._subgraphs.get(str(outer), ()))
            return [names[key] for key in sorted(map(str, inside)) if key in names]

        for tail, mark, head, lag in self._links:
            for a, b in product(nodes(tail), nodes(head)):
                draft.link(a, mark, b, lag)
        return draft


def _label(node: re.Match[str], otherwise: Name) -> Name:
    given = re.search(r"""\blabel:\s*+(?:"([^"]*+)"|'([^']*+)'|([^,\r\n]++))""", node["data"] or "")
    if given:
        return _plain(given[given.lastindex or 0].strip())
    if node["quoted"] is not None:
        return _plain(node["quoted"])
    return (
        as_name(_plain(" ".join(node["bare"].strip("/\\").split()))) if node["bare"] else otherwise
    )


def _plain(label: str) -> str:
    """Without line breaks, icons and emphasis, and with codes like ``#35;`` as characters."""
    label = re.sub(r"\*\*|</?(?:b|i|u|em|strong|small|su[bp])>", "", label)
    label = re.sub(r" ?<br ?/?> ?", " ", re.sub(r"\bfa[a-z]?:fa-[\w-]++ *+", "", label.strip("`")))
    return re.sub(
        r"#(?:(\d{1,6}|10\d{5}|110\d{4}|111[0-3]\d{3})|([a-z]++));",
        lambda code: chr(int(code[1])) if code[1] else html.unescape(f"&{code[2]};"),
        label,
    )
