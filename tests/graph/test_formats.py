"""Each format's less usual syntax, and text or objects that must not pass for a graph."""

import contextlib

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pandas_causalda import Graph, GraphError, read_graph
from tests.graph.test_graph_files import FORK, HIDDEN, PIECES

MERMAID = [
    "---\ntitle: My -> graph\nconfig:\n  look: neo\n---\nflowchart\n a --> b --> c\n a --> c",
    '%%{init: {\n"theme": "dark"}}%%\ngraph\n%% why\na-->b;b-->c;a-->c;',
    "flowchart LR\na -- some text --> b -. why .-> c\na == x-ray ==> c",
    'flowchart LR\na--text-->b\nb ----> |"x|y"| c\na -..-> c\nc ~~~ a',
    "flowchart TD\nfirst-one((a)) --> x[/b/] --> o{{c}}\nfirst-one --> o",
    'flowchart TD\nx>a] --> y[("`b`")] --> z@{ shape: rect, label: "c" }\nx e1@--> z\n'
    "e1@{ animate: true }",
    "flowchart LR\naccTitle: a title\naccDescr {\n more --> text\n}\nsubgraph both [The two]\n"
    "direction TB\na --> b\nend\nboth --> c\nstyle a fill:#f9f,stroke:#333\n"
    'click a "https://example.org" "a; b"\nlinkStyle 0 stroke:red',
    "graph LR\na:::big-one --> b & c\nb\n--> c\nclassDef big-one font-size:20px;",
]
DOT = [
    "digraph { subgraph s { b } subgraph s { c } a -> subgraph s {} b -> c }",
    'digraph my-graph { n0 [label=a] n1 [label=b] n2 [name="c"] n0 -> {n1 n2} n1 -> n2 }',
    "digraph { pad [style=invis] pad -> a [style=invis] a -> b -> c; a -> c }",
    'dag { graph [bb="0,0,1,1"] a -> b -> c; a -> c }',
    'bb="0,0,1,1"\na [exposure,pos="1,2"]\nc [outcome]\na -> b -> c\na -> c',
    "digraph { node [shape=point] a -> b -> c; a -> c }",
    "a -> {b c}; b -> c",
    'a -> b [label="why"];\nb -> c;\na -> c;',
    "a E @-2.2,1.5\nb 1 @0,0\nc O @1.4,1.6\n\na b @0.1,0.2 c\nb c\n",
    "a E\nb A\nc O\n\n0 1 1\n0 0 1\n0 0 0",
]
GRAPHML = """<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="http://www.yworks.com/xml/graphml">
<key id="v" for="node" attr.name="name" attr.type="string"/>
<key id="g" for="node" yfiles.type="nodegraphics"/>
<graph id="G" edgedefault="directed">
<node id="n0"><data key="v">a</data></node><node id="n1"><data key="v">b</data></node>
<node id="n2"><data key="g"><y:ShapeNode><y:NodeLabel>c</y:NodeLabel></y:ShapeNode></data></node>
<edge source="n0" target="n1"/><edge source="n1" target="n2"/><edge source="n0" target="n2"/>
</graph></graphml>"""
PAJEK = '*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n*Arcs\n1 2 1\n2 3 1\n1 3 1\n'
BIF = """// by hand
network "my net" { property "probability ( x | y )"; }
variable a { type discrete [ 2 ] { yes, no }; } variable b { } variable "c" { }
probability ( a ) { table 0.5, 0.5; } probability ( b | a ) { } probability ( "c" "a" "b" ) { }"""
OTHERS = [
    GRAPHML,
    PAJEK,
    f"% made by hand\n*Network fork\n{PAJEK}*Edges\n",
    PAJEK.split("*Arcs")[0] + "*Matrix\n0 1 1\n0 0 1\n0 0 0",
    BIF,
    'belief network "unknown"\nnode a { }\nnode b { }\nnode c { }\nprobability ( a ) { }\n'
    "probability ( b | a ) { }\nprobability ( c | a, b ) { }",
    "a b {}\nb c {'weight': 2}\na c {}",
    "| from | to |\n| --- | :--- |\n| a | b |\n| b | c |\n| a | c |",
]


@pytest.mark.parametrize("text", MERMAID + DOT + OTHERS)
def test_syntax(text, tmp_path):
    (path := tmp_path / "graph.txt").write_text(f"\n{text}\n", "utf-8-sig", newline="\r\n")
    assert Graph(text) == read_graph(path) == FORK


def test_mermaid_names_and_classes():
    text = (
        "flowchart LR\ndirection --> ad-spend --> ending & class\nx[one<br/>two #amp; 3] --> class"
    )
    assert Graph(text) == Graph("direction -> ad-spend -> ending, class; one two & 3 -> class")
    assert Graph("flowchart\nu --> a & b\na --> b <--> c\nclass u latent") == HIDDEN
    assert Graph("graph TD\na -- t-2 --> b") == Graph("a[t-2] -> b")
    with pytest.raises(GraphError, match="a o-o b"):
        Graph("graph TD\na o--o b")


def test_old_dagitty_encodes_names_and_lists_a_hidden_cause_both_ways():
    text = "ad%20spend E\nu U\nsales O\n\nad%20spend sales\nsales ad%20spend\nu sales"
    assert Graph(text) == Graph("ad spend <-> sales; u [latent] -> sales")


@pytest.mark.filterwarnings("ignore:Node attribute")
@pytest.mark.parametrize("write", [nx.write_gml, nx.write_graphml, nx.write_gexf, nx.write_pajek])
def test_what_networkx_writes_keeps_its_meaning(write, tmp_path):
    graph = Graph("u [latent] -> ad spend, node; ad spend -> größe <-> node; alone")
    if write is not nx.write_pajek:
        graph = Graph(graph, lagged=[("node", "node", 1), ("ad spend", "größe", 2)])
    write(graph.to_networkx(), tmp_path / "graph")
    assert read_graph(tmp_path / "graph").observed() == graph.observed()


def test_a_stand_in_that_was_edited_stays_a_node():
    dag = Graph("a <-> b").to_networkx()
    dag.add_edge("cause of a and b", "c")
    assert Graph(dag) == Graph("cause of a and b [latent] -> a, b, c")


def test_dagitty_gets_other_names_for_those_that_it_refuses():
    graph = Graph('node -> graph -> "a\\\\b"; node_')
    lines = [line.strip() for line in graph.to_dagitty().splitlines()]
    assert {'node__ [column="node"]', "node__ -> graph_", "graph_ -> a_b"} <= set(lines)
    assert Graph(graph.to_dagitty()) == graph


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"directed": true, "nodes": [{"id": "a"}]}', "JSON"),
        ('[("a", "b"), ("b", "c")]', "list in quotes"),
        ("BAYES\n2\n2 2\n2\n1 0\n2 0 1", "UAI"),
        ("net mine\n{\n node a\n { }\n}", "DSL"),
        ("LEDA.GRAPH\nstring\nint\n-1", "LEDA"),
        ("#script.py\n# GMT Mon Jan  4 2027\n# \na b\nb c\nc", "adjacency list"),
        ("1 a\n2 b\n#\n1 2", "TGF"),
        ("@startuml\na -> b\n@enduml", "PlantUML"),
        ("sequenceDiagram\na->>b: hello", "other than a flowchart"),
        ("\\node (a) at (0,0) {a};\n\\draw[->] (a) edge (b);", "LaTeX"),
        ("y ~ x + z\nx ~~ z", "lavaan"),
        ("g <- dagitty('dag { a -> b }')", "R code"),
        ("/knowledge\naddtemporal\n1 a b", "knowledge"),
        ("1. X1 --> X2\n2. X2 --> X3", "Tetrad"),
        ('<mxfile><diagram id="a"/></mxfile>', "draw.io"),
        ("<html><p>a -> b</p></html>", "<html>"),
        ('<smile><nodes><cpt id="a"/></nodes><dynamic/></smile>', "dynamic"),
        (GRAPHML[:-20], "XML cannot be read"),
        (GRAPHML.replace('"directed"', '"undirected"'), 'edgedefault="directed"'),
        (PAJEK + "*Edges\n3 1", "vertices, arcs, edges"),
        (PAJEK.replace("*Arcs", "*Arcslist"), "arcslist"),
        (PAJEK + "1 4", "'4', which is not under"),
        (BIF.rpartition("probability")[0], "incomplete: 'c'"),
        ("a E\nb O\n\na z", "old format"),
        ("ad spend -> sales\nsales [outcome]", "'ad spend' is not one name"),
        ("A[Ad spend] --> B[Sales]", "flowchart LR"),
        ("a -->|why| b", "flowchart LR"),
        ("graph TD\na -> b", "Mermaid text, line 2"),
        ("x -> y x <- z -> y", "two nodes"),
        ("a->b b->c", "two nodes"),
        ("u [l]\nu -> x", "a note follows the node 'u'"),
        ("a -> b: why\nb -> c", "a note follows the node 'b'"),
        ("mindmap\n root((x))", "other than a flowchart"),
        ("a -> b\nb o-> c", "'o->' is not supported"),
        ("a -> b\nb ⟶ c", "not supported"),
        ("a -> b\n// a comment", "line 2.*starts with #"),
        ("- a -> b\n- b -> c", "bullets"),
        ("rate (a, b) -> c", "inside its brackets"),
    ],
)
def test_other_text_is_refused_by_name(text, message, tmp_path):
    (path := tmp_path / "graph.txt").write_text(text, "utf-8")
    for read in (lambda: Graph(text), lambda: read_graph(path)):
        with pytest.raises(GraphError, match=message):
            read()


@pytest.mark.parametrize(
    "text",
    ["a,b\nb,c", "a b\nc d", "a\tb", "a: b, c\nd: e", "a > b", "Ads cause sales\nSo does the rain"],
)
def test_lines_of_unknown_syntax_do_not_become_nodes(text):
    with pytest.raises(GraphError, match="no arrow"):
        Graph(text)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (pl.DataFrame({"from": ["a", "b"], "to": ["b", "c"]}), "polars DataFrame"),
        ([{"from": "a", "to": "b"}], "pair"),
        ([frozenset("ab")], "pair"),
        ([[0, 1, 0], [0, 0, 1], [0, 0, 0]], "square array"),
        (np.array([["", "-->"], ["<--", ""]]), "Tigramite"),
        (pd.Series({"a": "b"}), "pair"),
    ],
)
def test_other_objects_are_refused(source, message):
    with pytest.raises(GraphError, match=message):
        Graph(source)


@settings(max_examples=settings().max_examples * 5)
@given(
    st.sampled_from(MERMAID + DOT + OTHERS),
    st.lists(
        st.tuples(st.integers(0, 600), st.integers(0, 4), st.sampled_from(PIECES)), max_size=3
    ),
)
def test_damaged_text_gives_a_graph_or_a_graph_error(text, changes):
    for place, length, piece in changes:
        place %= len(text) + 1
        text = text[:place] + piece + text[place + length :]
    with contextlib.suppress(GraphError):
        assert Graph(text, undirected="orient").nodes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("nodes:\n - a\nedges:\n - [a, b]", "YAML"),
        ("(a)-[:CAUSES]->(b)", "Cypher"),
        ("https://example.org/m123", "web address"),
        ("1. a -> b\n2. b -> c", "numbered"),
        ("a -> b (0.5)\nb -> c (0.3)", "no weight"),
        ("a -(+)-> b", "no weight"),
        ("a -> b // why", "starts with #"),
        ("Nodes: a, b\nEdges: a -> b", "headings"),
        ("**a** -> **b**", "Markdown"),
        ("a \\to b", "LaTeX"),
        ("a --&gt; b", "HTML"),
        ("ad spend -> b\nad\xa0spend -> c", "one spelling"),
        ("a -> b, a -> c", "Separate edges by ';'"),
        ("```\na -> b\n```\nor\n```\nb -> a\n```", "several blocks"),
    ],
)
def test_decorated_arrows_do_not_become_names(text, message, tmp_path):
    test_other_text_is_refused_by_name(text, message, tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "```\na -> b -> c; a -> c\n```",
        "See:\n```mermaid\ngraph TD\nx[**a**] --> y[<b>b</b>] --> c\nx --> c\n```\nDone.",
        '"from" "to"\n"1" "a" "b"\n"2" "b" "c"\n"3" "a" "c"',
        "from to \n1 a b \n2 b c \n3 a c ",
        "  from to\n0    a  b\n1    b  c\n2    a  c",
        "Effect variable,Cause variable,lag\nb,a,NA\nc,b,NA\nc,a,0",
    ],
)
def test_files_as_people_and_r_write_them(text, tmp_path):
    (path := tmp_path / "graph.txt").write_text(text, "utf-8")
    assert read_graph(path) == Graph("a -> b -> c; a -> c")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cause,outcome,effect\nx,y,0.3\ny,z,0.5", "'0.3' is a number"),
        ('edges = [("a","b")]', "inside its brackets"),
    ],
)
def test_cells_that_are_no_names_are_refused(text, message, tmp_path):
    (path := tmp_path / "graph.csv").write_text(text, "utf-8")
    with pytest.raises(GraphError, match=message):
        read_graph(path)


def test_small_and_unusual_tables(tmp_path):
    (path := tmp_path / "graph.csv").write_text("a,b\nb,c", "utf-8")
    chain = Graph("a -> b -> c")
    assert read_graph(path) == chain
    assert Graph(pd.DataFrame({"outcome": ["b", "c"], "treatment": ["a", "b"]})) == chain
    sparse = nx.to_scipy_sparse_array(nx.DiGraph([(0, 1), (1, 2)]))
    assert Graph(sparse, matrix="from-to") == Graph("0 -> 1 -> 2")
    with pytest.raises(GraphError, match="explode"):
        Graph(pd.DataFrame({"from": ["a"], "to": [["b", "c"]]}))
