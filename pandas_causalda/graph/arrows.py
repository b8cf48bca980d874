"""Arrow text: ``tv[t-1] -> sales; price <-> sales; mood [latent] -> tv  # a comment``."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Set
from itertools import product
from numbers import Integral
from typing import Any, NamedTuple

from pandas_causalda.base.messages import GraphError
from pandas_causalda.base.types import Name

MAX_CHARACTERS = 10_000_000
MAX_NODES = 10_000
MAX_EDGES = 100_000
MAX_LAG = 10_000
"""These limits bound the time and memory that an untrusted graph can take."""

_ARROWS = r"-{1,2}>|→|<-{1,2}|←"
_BIDIRECTED = r"<-{1,2}>|↔"
_LATENT = r"(?i:\[latent\])"
_PERIOD = r"\[[ \t]*+(?:t|[tT][ \t]*+[-+−–][ \t]*+(?:[-\d.]*+|[a-z]))[ \t]*+\]"
_NOT_ARROWS = (
    r"=>|<=>|[-–—][ ]+>|[–—]>|-{3,9}>|-\.{1,9}->|-{1,2}>>|[{}⇒⇐⇔⟶⟵⟷➔➜➝➞➡↦]"
    r"|(?<=\s)(?:-{2,9}[ox]?|o-[-o>]|<-o)(?=\s)"
)
QUOTED = r""""(?:[^"\\\r\n]|\\.)*+"|'[^'\r\n]*+'|`[^`\r\n]*+`|“[^”\r\n]*+”"""
_TOKEN = re.compile(
    rf"""(?P<skip>[^\S\r\n]+|\ufeff|\#[^\r\n]*)
    |(?P<newline>\r\n?|\n)|(?P<end>;)|(?P<comma>,)
    |(?P<wrong>{_NOT_ARROWS})
    |(?P<arrow>{_BIDIRECTED}|{_ARROWS})|(?P<latent>{_LATENT})|(?P<period>{_PERIOD})
    |(?P<quoted>{QUOTED})
    |(?P<unclosed>["'`“])
    |(?P<bare>(?:(?!{_ARROWS}|↔|{_LATENT}|{_PERIOD}|{_NOT_ARROWS})
        [^\r\n;,\#])++)""",
    re.VERBOSE,
)
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,4000}")
_SUFFIXES = (
    "dot|gv|gml|graphml|gexf|net|bif|xmlbif|bifxml|xdsl|dsc|xml|json|dagitty|mmd|md|txt|csv|tsv"
    "|xlsx|ya?ml|pkl|npy|png|svg|pdf"
)
FILE_NAME = rf"(?i:[^\r\n;,<>\"'`#→←↔]*\.(?:{_SUFFIXES})\Z)"
_LIKE_ANOTHER_FORMAT = r"(?i:flowchart|graph)(?: |\Z)|.* o-o(?: |\Z)|o-o(?: |\Z)"
_PLAIN = re.compile(rf"(?!{_LIKE_ANOTHER_FORMAT}|{FILE_NAME})\w(?:[\w.?]|[ -](?=\w))*")


LaggedEdge = tuple[Name, Name, int]
"""``(parent, child, lag)``: the parent's value so many periods earlier causes the child."""


class Parts(NamedTuple):
    """What a source says of a graph, before it is checked."""

    nodes: list[Name]
    edges: list[tuple[Name, Name]]
    bidirected: list[tuple[Name, Name]]
    latent: list[Name]
    lagged: list[LaggedEdge]


class Token(NamedTuple):
    kind: str
    text: str
    start: int


class _Term(NamedTuple):
    """A name in a statement, with how many periods back it is."""

    name: Name
    token: Token
    lag: int | None = None


def parse_arrows(text: str) -> Parts:
    check_length(len(text))
    parts = Parts([], [], [], [], [])
    before: list[_Term] = []
    group: list[_Term] = []
    named: set[Name] = set()
    arrow = ""
    dangling: Token | None = None  # an arrow or comma that still waits for its name
    for token in tokens(text):
        if token.kind in ("bare", "quoted"):
            if group and not dangling:
                raise _error(text, token, "expected '->', ',' or ';' before this name")
            group.append(_Term(name_of(text, token), token))
            named.add(group[-1].name)
            check_size(len(named), 0)
            dangling = None
        elif dangling:
            if token.kind != "newline":
                raise _error(text, dangling, f"expected a name after {dangling.text!r}")
        elif token.kind in ("arrow", "comma", "latent", "period") and not group:
            raise _error(text, token, f"expected a name before {token.text!r}")
        elif token.kind == "latent":
            parts.latent.append(group[-1].name)
        elif token.kind == "period":
            if group[-1].lag is not None:
                raise _error(text, token, "a name takes one lag. Write an edge for each")
            group[-1] = group[-1]._replace(lag=_lag(text, token))
        elif token.kind == "comma":
            dangling = token
        else:
            links = len(parts.edges) + len(parts.bidirected) + len(parts.lagged)
            check_size(len(named), links + len(before) * len(group))
            parts.nodes.extend(term.name for term in group)
            _link(text, parts, before, arrow, group)
            dangling = token if token.kind == "arrow" else None
            before, group, arrow = group if dangling else [], [], token.text
    return parts


def _link(text: str, parts: Parts, left: list[_Term], arrow: str, right: list[_Term]) -> None:
    is_bidirected = re.fullmatch(_BIDIRECTED, arrow)
    points_left = not is_bidirected and arrow[:1] in "<←"
    for cause, effect in product(right, left) if points_left else product(left, right):
        lag = (cause.lag or 0) - (effect.lag or 0)
        if is_bidirected and lag:
            raise _error(text, cause.token, "<-> takes no lag. Write it between the plain names")
        if lag < 0:
            problem = "an effect cannot come before its cause. Put the lag on the cause alone"
            raise _error(text, effect.token, f"{problem}, as in 'tv[t-1] -> sales'")
        if lag:
            parts.lagged.append((cause.name, effect.name, lag))
        elif cause.name == effect.name and len(left) + len(right) > 2:
            problem = "this name is on both sides of an arrow. Separate edges by ';', not by ','"
            raise _error(text, max(cause.token, effect.token, key=lambda end: end.start), problem)
        else:
            (parts.bidirected if is_bidirected else parts.edges).append((cause.name, effect.name))


def _lag(text: str, token: Token) -> int:
    offset = re.sub(r"[ \t]", "", token.text)[2:-1]
    if not offset:
        return 0
    if offset[0] == "+":
        problem = "count back from the effect: write 'x[t-1] -> y' for 'x -> y[t+1]'"
    elif not re.fullmatch(r"\d{1,9}", offset[1:]) or int(offset[1:]) > MAX_LAG:
        problem = f"a lag is a whole number of periods up to {MAX_LAG:,}, as in 'tv[t-2]'"
    else:
        return int(offset[1:])
    raise _error(text, token, f"{problem}. If this is a column's name, put it in double quotes")


def check_length(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise GraphError(f"Graph text may hold {MAX_CHARACTERS:,} characters at most.")


def check_size(nodes: int, edges: int) -> None:
    if nodes > MAX_NODES or edges > MAX_EDGES:
        raise GraphError(f"A graph may have {MAX_NODES:,} nodes and {MAX_EDGES:,} edges at most.")


def as_name(text: str) -> Name:
    """Bare digits are an integer."""
    return int(text) if _INTEGER.fullmatch(text) else text


def as_label(name: object) -> Name:
    if isinstance(name, str):
        return str(name)
    if isinstance(name, Integral) and not isinstance(name, bool):
        return int(name)
    raise GraphError(f"A node's name is text or an integer, not {name!r}. Rename that column.")


def as_edge(edge: Any) -> tuple[Name, Name]:
    if len(pair := _in_order(edge)) != 2:
        raise GraphError(
            f"Each edge in a list is a (parent, child) pair, not {edge!r:.80}. An adjacency matrix "
            "is given as a DataFrame or a square array."
        )
    return as_label(pair[0]), as_label(pair[1])


def as_lagged_edge(edge: Any) -> LaggedEdge:
    if len(parts := _in_order(edge)) != 3:
        raise GraphError(f"Each lagged edge is a (parent, child, lag) triple, not {edge!r}.")
    parent, child, lag = parts
    if not isinstance(lag, Integral) or isinstance(lag, bool) or not 1 <= int(lag) <= MAX_LAG:
        raise GraphError(
            f"The lag of {parent!r} -> {child!r} must be a whole number of periods from 1 to "
            f"{MAX_LAG:,}, not {lag!r:.40}."
        )
    return as_label(parent), as_label(child), int(lag)


def _in_order(edge: Any) -> tuple[Any, ...]:
    """Its items, or none if it is text, or has no order."""
    is_other = isinstance(edge, str | bytes | Mapping | Set) or not isinstance(edge, Iterable)
    return () if is_other else tuple(edge)


def format_lagged(name: Name, lag: int) -> str:
    """A name as arrow text, so many periods back."""
    return format_name(name) + f"[t-{lag}]" * bool(lag)


def plain_lagged(name: Name, lag: int) -> str:
    """The same for a sentence, where a name without a lag needs no quotes."""
    return format_lagged(name, lag) if lag else str(name)


def format_name(name: Name) -> str:
    """A name as arrow text, quoted unless it reads back the same without."""
    if isinstance(name, int) or (_PLAIN.fullmatch(name) and not _INTEGER.fullmatch(name)):
        return str(name)
    return quoted(name)


def quoted(name: str) -> str:
    return json.dumps(name, ensure_ascii=not name.isprintable())


def tokens(text: str) -> Iterator[Token]:
    for match in _TOKEN.finditer(text):
        token = Token(str(match.lastgroup), match.group(), match.start())
        if token.kind == "unclosed":
            raise _error(text, token, "this quote is never closed")
        if token.kind == "wrong":
            raise _error(
                text,
                token,
                f"{token.text!r} is not supported. Write each edge as 'cause -> effect', "
                "and put names that hold such signs in double quotes",
            )
        if token.kind != "skip":
            yield token
    yield Token("end", "", len(text))


def name_of(text: str, token: Token) -> Name:
    if token.kind == "bare":
        return as_name(token.text.strip())
    if token.text[0] != '"':
        return token.text[1:-1]
    try:
        return str(json.loads(token.text, strict=False))
    except ValueError:
        raise _error(text, token, "write a backslash in double quotes as two") from None


def _error(text: str, token: Token, problem: str) -> GraphError:
    return error_at("Graph text", text, token.start, problem)


def error_at(form: str, text: str, position: int, problem: str) -> GraphError:
    """It shows the line, with a caret under that position."""
    lines = re.split(r"\r\n?|\n", text[:position])
    lead = lines[-1][-40:]
    rest = re.split(r"[\r\n]", text[position : position + 40])[0]
    return GraphError(
        f"{form}, line {len(lines)}, column {len(lines[-1]) + 1}: {problem}.\n"
        f"    {lead}{rest}\n    {' ' * len(lead)}^"
    )
