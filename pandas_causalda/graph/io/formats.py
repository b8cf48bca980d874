"""Tells the text formats apart. Each has an opening that no useful arrow text has."""

import re
from collections.abc import Callable
from xml.etree import ElementTree

from pandas_causalda.base.messages import GraphError
from pandas_causalda.graph.arrows import QUOTED, check_length, check_size
from pandas_causalda.graph.io import mermaid, networkx_formats, old_dagitty
from pandas_causalda.graph.io.bayesian_networks import read_bif, read_xdsl, read_xmlbif
from pandas_causalda.graph.io.draft import Draft
from pandas_causalda.graph.io.foreign import UNREAD
from pandas_causalda.graph.io.tables import is_graph_table, read_csv
from pandas_causalda.graph.io.tetrad_bnlearn import read_model_string, read_tetrad


def _read_dot(text: str) -> Draft:
    from pandas_causalda.graph.io.dot import read_dot  # lark loads only when it is needed

    return read_dot(text)


def _read_xml(text: str) -> Draft:
    check_size(text.count("<node "), text.count("<edge "))
    try:
        root = ElementTree.fromstring(text := text.lstrip())
    except ElementTree.ParseError as error:
        raise GraphError(f"This XML cannot be read: {error}.") from None
    match root.tag.rpartition("}")[2].lower():
        case "graphml":
            return networkx_formats.read_graphml(text)
        case "gexf":
            return networkx_formats.read_gexf(text)
        case "smile":
            return read_xdsl(root)
        case "bif":
            return read_xmlbif(root)
        case tag:
            raise GraphError(
                f"This is XML of the kind <{tag:.40}>{_XML_KINDS.get(tag, '')}, which is not read. "
                "Save the graph as GraphML, GEXF, XDSL, XMLBIF or DOT."
            )


_XML_KINDS = {"mxfile": ", from draw.io", "svg": ", a picture", "analysisnotebook": ", MSBNx's XBN"}
_ARROW = re.compile("->|<-|[→←↔]")
_FENCE = re.compile(r"(?m)^[ \t]*+```[\w {}-]*+\r?$")
# Blanks and comments. The quantifiers are possessive, so that no text takes long to turn down.
_SKIP = r"(?:\s++|%%\{(?:[^%]|%(?!%))*+%%|(?:#|//|%[%\s])[^\r\n]*+|/\*(?:[^*]++|\*(?!/))*+\*/)*+"
_BRACES = r"(?:strict\s++)?(?:digraph|graph|p?dag|mag|pag)\b"
_DOT = rf'{_BRACES}{_SKIP}(?:[\w.-]++|"(?:[^"\\]|\\.)*+")?{_SKIP}\{{'
_GML = r'(?:\w++[ \t]++(?:"[^"]*+"|[\d.]++)\s++)*+graph\s*+\[(?=[\s\S]*?node\s*+\[)'
_TETRAD = r"(?:[^\r\n>]*+[\r\n]){0,5}?[ \t]*+graph nodes:[ \t]*+[\r\n]"
# Nothing but brackets, of which one holds a bar or the first two touch.
_MODEL_STRING = r"(?=[^|]*+\||[^\]]*+\]\[)(?:\[[^\[\]]*+\]\s*+)++\Z"
_BIF = r'network\b(?:"[^"]*+"|[^{}<>\r\n"])*+\s*+\{|net\s*+\{|belief network\s++"'
_OPENINGS: dict[str, Callable[[str], Draft]] = {
    _DOT: _read_dot,
    _GML: networkx_formats.read_gml,
    _TETRAD: read_tetrad,
    rf"(?:{mermaid.FRONT_MATTER}{_SKIP})?{mermaid.HEADER}": mermaid.read_mermaid,
    _MODEL_STRING: read_model_string,
    r"<(?:[?!]|[a-z](?=[\s\S]*?(?:</|/>)))": _read_xml,
    r"\*(?:network|vertices)\s": networkx_formats.read_pajek,
    _BIF: read_bif,
    r"[^\s<>]++ [^\s<>]++ \{(?:\}|')": networkx_formats.read_edgelist,
    old_dagitty.OPENING: old_dagitty.read_old_dagitty,
}
_BY_SUFFIX: dict[str, Callable[[str], Draft]] = {
    ".dot": _read_dot,
    ".gv": _read_dot,
    ".gml": networkx_formats.read_gml,
    ".csv": read_csv,
    ".tsv": read_csv,
}
_DAGITTY_SIGNS = re.compile(
    r"""\[[ \t]*+(?:(?:exposure|outcome|adjusted|selected|unobserved|[eou])[ \t]*+[\],]
        |latent[ \t]*+,|[a-z]{3,20}+[ \t]*+=)
    |\bbb=|(?:->|<-)[ \t]*+\{|\}[ \t]*+(?:->|<-)|@-[->@]|[-<]-@""",
    re.VERBOSE,
)


def unfenced(text: str) -> str:
    """Of Markdown, its block of code, on the same lines. Any other text stays whole."""
    check_length(len(text))
    before, *parts = _FENCE.split(text.removeprefix("\ufeff"))
    if len(parts) > 2:
        raise GraphError("This Markdown has several blocks of code. Pass the graph's alone.")
    return "\n" * before.count("\n") + parts[0] if parts else before


def read_text(text: str, suffix: str | None = None) -> Draft | None:
    """None for arrow text. ``suffix`` is that of the file, if the text comes from one."""
    text = unfenced(text)
    for opening, read in _OPENINGS.items():
        if re.match(f"(?i){_SKIP}(?:{opening})", text):
            return read(text)
    for opening, (form, remedy) in UNREAD.items():
        if re.match(rf"(?i)(?:\s*+|{_SKIP})(?:{opening})", text):
            raise GraphError(f"This text is {form}, which is not read as a graph. {remedy}")
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix](text)
    syntax = re.sub(rf'{QUOTED}|[#"“][^\r\n]*+', '""', text)  # without names in quotes or comments
    if _DAGITTY_SIGNS.search(syntax):
        return _read_without_header(text, syntax)
    if _ARROW.search(text):
        return None
    if suffix is None:
        return read_csv(text) if is_graph_table(text) else None
    if re.match(r"\s*+\[", text):
        return read_model_string(text)
    # A file without one arrow is a table, unless it is a mere list of names.
    is_list = not re.search("[,;\t|]", text) and re.search(r'(?m)^ *+(?:\S++|"[^"]*+") *+$', text)
    return None if is_list else read_csv(text)


def _read_without_header(text: str, syntax: str) -> Draft:
    """dagitty lets its users leave out ``dag { }``."""
    outside_brackets = re.sub(r"\[[^\[\]]*+\]|(?<![\w ]) *+\{[^{}]*+\}", ";", syntax)
    if words := re.search(r"\b\w++[ \t]++\w++|\b\w++[ \t]*+\{", outside_brackets):
        raise GraphError(
            f"This looks like dagitty or DOT without its first line, where {words[0]!r:.60} is not "
            "one name. Put the text inside 'dag { }', and names that hold spaces or brackets in "
            "double quotes."
        )
    return _read_dot(f"dag {{ {text}\n}}")
