"""Refuses text of other syntaxes, almost any line of which arrow text would take for a name."""

import re

from pandas_causalda.base.messages import GraphError
from pandas_causalda.graph.arrows import error_at, tokens

_CONVERT = "Save the graph as DOT, GraphML or an edge list."
_REWRITE = "Write its edges as 'cause -> effect'."
_LOAD = "Load it with {}, and give the result to cda.Graph."
UNREAD = {
    r'\{\s*+"|\[\s*+\{': ("JSON", _LOAD.format("networkx's node_link_graph or cytoscape_graph")),
    r"\[\s*+[(\[]\s*+[\d\"']": ("a list in quotes", "Pass the pairs or the DataFrame itself."),
    r"(?:BAYES|MARKOV)\s++\d++\s++\d": ("UAI", "Save the network as BIF."),
    r"net\s++\w++\s*+\{": ("GeNIe's DSL", "Save the network as XDSL."),
    r"LEDA\.GRAPH": ("LEDA", _LOAD.format("networkx.read_leda")),
    r"#[^\n]*+\n# GMT ": (
        "an adjacency list of networkx",
        _LOAD.format("read_adjlist or read_multiline_adjlist and create_using=nx.DiGraph"),
    ),
    r"(?:\d[^\n]*+\n)++#\s*+\d++[ \t]++\d": ("TGF", _CONVERT),
    r"dl[\s,]++n\s*+=": ("UCINET's DL", _CONVERT),
    r"%%MatrixMarket": ("Matrix Market", _LOAD.format("scipy.io.mmread(path).toarray()")),
    r"/knowledge\s": ("Tetrad's knowledge", "Give it to df.causal.discover(knowledge=...)."),
    r"(?:graph edges:\s++)?1\. \S++ (?:-->|---|o-[o>]) ": (
        "Tetrad's list of edges alone",
        "Keep the lines from 'Graph Nodes:' on.",
    ),
    r"(?:---\s++)?[\w ]++:[ \t\r]*+\n[ \t]*+(?:- |\w++:)": ("YAML", _REWRITE),
    r"\(\w*+(?::\w++)?\)<?-[-\[]": ("Cypher", _REWRITE),
    r"https?://\S++\s*+\Z": ("a web address", "Save the graph, and read it with cda.read_graph."),
    r"@start[a-z]++\s": ("PlantUML", _REWRITE),
    r"\\(?:begin|documentclass|node|draw|tikz)\b": ("LaTeX", _REWRITE),
    r"(?:(?:sequence|state|class|er)Diagram(?:-v2)?|mindmap|\w++-beta)[ \t\r]*+\n": (
        "a Mermaid diagram other than a flowchart",
        _REWRITE,
    ),
    r"library\(\w++\)\s*+\n|(?:[\w.]++\s*+(?:<-|=)\s*+)?(?:\w++::)?(?:dagitty|dagify)\(": (
        "R code",
        "Pass the text that R prints for the graph.",
    ),
    r"[\w.]++[ \t]*+(?:=~|~~?)[ \t]*+[\w.][^>]*+\Z": ("lavaan's syntax, or an R formula", _REWRITE),
}
"""By the pattern that the text starts with: what it is, and the remedy."""

_STRAY = {
    r"(?:\A|\s)(?://|%%|/\*)": "a comment starts with #",
    r"\A[-*•]\s": "leave out the bullets of a list",
    r"\([^()]*+\Z|\[[^\[\]]*+\Z": "this name ends inside its brackets",
    r"\A(?i:nodes|edges):": "leave out the headings",
    r"\A\*\*|\A\$.*\$\Z|\\(?:to|[a-z]*arrow)\b|-&gt\Z": "leave out Markdown, LaTeX and HTML",
    r"[(\[](?:[-+]\d*+\.\d++|0\.\d++)[)\]]\Z|\s--?[-+(\[]": (
        "an edge takes no weight, sign or label. Write it as 'cause -> effect'"
    ),
}
"""By a pattern that hardly any column's name holds: what is wrong."""
_NUMBERED = re.compile(r"(?m)^[ \t]*+(\d{1,6})[.)] ")
_LINKED = re.compile(r"(?m)^.*(?:->|→)")
_MERMAID = r"\A\||\A\w++\[.*\]\Z"
_NOT_A_LONE_NAME = r'[<>=~|"\t]|:(?:\s|\Z)'


def refuse_stray_names(text: str) -> None:
    """For text that has parsed as arrows. A name in quotes is always taken as it is."""
    found = [token._replace(text=token.text.strip()) for token in tokens(text)]
    words = [token.text for token in found if token.kind == "bare"]
    arrows = {token.text for token in found if token.kind in ("arrow", "latent")}
    names = set(words)
    for before, token, after in zip([found[-1], *found], found, found[1:], strict=False):
        is_inner = before.kind == after.kind == "arrow"
        if token.kind == "bare" and (problem := _problem(token.text, names, arrows, is_inner)):
            problem += ". If it is a column's name, put it in double quotes"
            raise error_at("Graph text", text, token.start, problem)
    numbers = [int(number) for number in _NUMBERED.findall(text)]
    if len(numbers) > 1 and numbers == [*range(1, len(_LINKED.findall(text)) + 1)]:
        raise GraphError(
            "The lines of this graph are numbered. Leave out the numbers, or if they belong to "
            "the columns' names, put those in double quotes."
        )
    if arrows:
        return
    has_lines = len(text.strip().splitlines()) > 1
    if any(re.search(_NOT_A_LONE_NAME, word) for word in words) or (
        has_lines and (len(names) < len(words) or 2 * sum(" " in w for w in words) > len(words))
    ):
        raise GraphError(
            "This text has no arrow, and is in no format that is read. Write each edge as "
            "'cause -> effect', or start an edge list with the line 'from,to'. If these are nodes "
            "without edges, put each name in double quotes."
        )


def stray_syntax(name: str) -> str:
    """What is wrong with a name that is plainly a piece of some syntax. Else empty."""
    return next((problem for sign, problem in _STRAY.items() if re.search(sign, name)), "")


def _problem(name: str, names: set[str], arrows: set[str], is_inner: bool) -> str:
    """Why this bare name is likely to be syntax. An inner one has an arrow on both sides."""
    if problem := stray_syntax(name):
        return problem
    if "-->" in arrows and re.search(_MERMAID, name):
        return "if this is Mermaid, make the first line 'flowchart LR'"
    if (noted := re.fullmatch(r"(\S+?)(?: *+\[[als]\]|: .*)", name)) and noted[1] in names:
        return f"a note follows the node {noted[1]!r}. Leave it out, or put dagitty in 'dag {{ }}'"
    words = name.split()
    if name != (spaced := " ".join(words)) and spaced in names:
        return f"this is also written {spaced!r}, with plain single spaces. Use one spelling"
    if is_inner and len(words) == 2 and (words[0] == words[1] or names.issuperset(words)):
        return "these look like two nodes. Separate statements by ';'"
    return ""
