"""What the user states: rules that always hold, beliefs that data can overturn, and files."""

import contextlib
from itertools import permutations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pandas_causalda as cda
from benchmarks.discovery.cases import CASES
from benchmarks.discovery.hybrid import errors
from pandas_causalda.data.panels.history import Lagged
from pandas_causalda.discovery.rules import Beliefs, Rules, Tier
from pandas_causalda.discovery.statements import Reader
from pandas_causalda.discovery.tetrad import MAX_BYTES, parse_knowledge, read_knowledge
from tests.discovery.test_discovery import by_edge, discover

COLUMNS = ["age", "sex", "pay", "job title", "x1", "x2"]
FILE = """/knowledge
addtemporal

1*  age sex
2  job.title
3  pay

forbiddirect
sex pay

requiredirect
age pay
"""
RULES = Rules(
    [("age", "pay")],
    [("sex", "pay")],
    [Tier(["age", "sex"], unlinked=True), Tier(["job title"]), Tier(["pay"])],
)


def curved(rows=800):
    """a -> b -> c, with directions that the data can tell, and d apart."""
    a, *noise, d = np.random.default_rng(1).normal(size=(4, rows))
    b = np.tanh(2 * a) + 0.3 * noise[0]
    return pd.DataFrame({"a": a, "b": b, "c": b + b**2 + 0.4 * noise[1], "d": d})


def test_a_required_edge_stays_and_its_weakness_is_reported():
    found = discover(curved().assign(one=1), required="d -> c; a -> b; one -> a")
    edges = by_edge(found)
    assert {("d", "c"), ("one", "a")} < set(found.graph.edges)
    assert edges["source"].to_dict() == {
        ("a", "b"): "both",
        ("b", "c"): "data",
        ("d", "c"): "expert",
        ("one", "a"): "expert",
    }
    assert "little support" in edges.loc[("d", "c"), "disagreement"]


def test_rules_against_the_data_hold_and_are_reported():
    frame = curved()[["a", "b"]]
    turned = discover(frame, forbidden=("a", "b"))
    assert turned.graph == cda.Graph("b -> a")
    assert "other direction" in turned.edges["disagreement"].item()
    barred = discover(frame, forbidden=["a -> b", ("b", "a")])
    assert barred.graph.edges == ()
    assert "forbidden" in barred.edges["disagreement"].item()


@pytest.mark.parametrize(
    "tiers", [[["c"], ["b", "d"], "a"], {"a": 9, "b": 2, "c": 1}, {3: ["a"], 1: ["c"], 2: ["b"]}]
)
def test_forms_of_tiers(tiers):
    assert {("c", "b"), ("b", "a")} <= set(discover(curved(200), tiers=tiers).graph.edges)


_edges = st.lists(st.sampled_from(list(permutations("abcd", 2))), max_size=3, unique=True)


@settings(max_examples=40)
@given(_edges, _edges, _edges, st.dictionaries(st.sampled_from("abcd"), st.integers(0, 2)))
def test_rules_are_never_violated(required, forbidden, believed, ranks):
    frame = curved(60).assign(d=lambda rows: 2 * rows.b)
    rules = nx.DiGraph([*required, *((a, b) for a in ranks for b in ranks if ranks[a] < ranks[b])])
    options = {"required": required, "forbidden": forbidden, "tiers": ranks}
    if set(required) & set(forbidden) or not nx.is_directed_acyclic_graph(rules):
        with pytest.raises(cda.GraphError):
            discover(frame, **options)
        return
    edges = discover(frame, believed=dict.fromkeys(believed, 0.5), **options).graph.edges
    assert set(required) <= set(edges)
    assert not set(forbidden) & set(edges)
    assert nx.is_directed_acyclic_graph(nx.DiGraph([*edges, *rules.edges]))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"required": "a -> b", "forbidden": "a -> b"}, "'a' -> 'b' is both"),
        ({"required": "a -> b -> a"}, "'b' -> 'a' and 'a' -> 'b' are both required"),
        ({"required": "a -> b -> c -> a"}, "cycle: a -> b -> c -> a"),
        ({"required": "b -> a", "tiers": ["a", "b"]}, "'b' -> 'a' is required, but"),
        ({"required": "b -> c -> a", "tiers": ["a", "b"]}, "'b' -> 'a' follows from"),
        ({"tiers": [["a"], ["b", "a"]]}, "'a' is in tier 1 and in tier 2"),
        ({"believed": {"a -> b": 0.9, "b -> a": 0.9}}, "more than 1"),
        ({"believed": {("a", "b"): 90}}, "from 0 to 1"),
        ({"believed": "A -> b"}, "Did you mean 'a'"),
        ({"required": "a <-> b"}, "believed graph"),
        ({"believed": "expert.dot"}, "read_graph"),
        ({"required": "a -> a"}, "to itself"),
        ({"required": "a -> d", "columns": ["a", "b"]}, "'d' is left out"),
        ({"columns": ["a", "B"]}, "did you mean 'b'"),
    ],
)
def test_bad_knowledge_is_named(options, words):
    with pytest.raises(ValueError, match=words):
        discover(curved(50), **options)


def test_enough_data_overturn_a_belief():
    believed = "a -> b; c -> b; d -> c"
    assert ("d", "c") in discover(curved(40), believed=believed).graph.edges
    found = discover(curved(2000), believed=believed)
    assert found.graph == cda.Graph("a -> b -> c; d")
    edges = by_edge(found)
    assert edges.loc[("a", "b"), ["source", "disagreement"]].tolist() == ["both", ""]
    assert "other way round" in edges.loc[("b", "c"), "disagreement"]
    assert edges.loc[("d", "c"), ["source", "in_graph"]].tolist() == ["expert", False]


@pytest.mark.parametrize("edge", ["xy", "yx"])
def test_a_belief_settles_what_the_data_cannot(edge, rng):
    x = rng.normal(size=500)
    frame = pd.DataFrame({"x": x, "y": x + rng.normal(size=500)})
    found = discover(frame, believed=[(*edge, 0.9)])
    assert found.graph.edges == (tuple(edge),)
    assert found.edges["direction"].item() == "believed"


def test_a_believed_hidden_cause_stays_and_takes_no_edge():
    found = discover(curved(), believed="u [latent] -> a, b")
    assert found.graph == cda.Graph("a <-> b; b -> c; d")
    assert discover(curved(), believed=cda.Graph("a; b")).graph == cda.Graph("a -> b -> c; d")


def test_expert_and_data_together_beat_each(data):
    case = next(case for case in CASES if case.name == "bn_child")
    expert, alone, both = np.mean([errors(case, seed, 100) for seed in range(3)], axis=0)
    assert both < min(expert, alone)


@pytest.mark.parametrize(
    "saved",
    [
        FILE,
        "\ufeff" + FILE.replace("\n", "\r\n"),
        FILE.replace("\n", "\r"),
        FILE.upper(),
        FILE.replace(" ", "\t"),
        FILE.replace(" ", ";").replace("\n", ";;\n"),
        FILE.replace("job.title", '"job title"').replace("sex pay", "sex --> pay  // by law"),
        "Our assumptions\n# from March\n" + FILE.replace("age pay", '"age pay"'),
    ],
)
def test_a_file_as_people_save_it(saved, tmp_path):
    (tmp_path / "k.txt").write_bytes(saved.encode())
    assert read_knowledge(tmp_path / "k.txt", COLUMNS) == RULES


def test_wildcards_groups_and_tiers_that_cause_only_the_next(tmp_path):
    rules = parse_knowledge("forbiddengroup\nage sex\nx*\n", COLUMNS)
    assert rules.forbidden == [("age", "x1"), ("age", "x2"), ("sex", "x1"), ("sex", "x2")]
    (tmp_path / "k.txt").write_text("addtemporal\n1- a\n2 d\n3 b")
    assert ("a", "b") not in discover(curved(200), tiers=tmp_path / "k.txt").graph.edges


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (FILE.encode("utf-16"), "UTF-8"),
        (FILE.replace("3  pay", "3 pai").encode(), "line 6.*Did you mean 'pay'"),
        (FILE.replace("sex pay", "sex job title").encode(), "line 9.*double quotes"),
        (FILE.replace("forbiddirect", "forbidirect").encode(), "line 8"),
        (FILE.replace("addtemporal", "temporal").encode(), "line 4"),
        (b"requiredgroup\nage", "second line"),
        (b"", "no Tetrad knowledge file"),
        (b" " * (MAX_BYTES + 1), "bytes at most"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_named(content, words, tmp_path):
    (tmp_path / "k.txt").write_bytes(content)
    with pytest.raises(cda.GraphError, match=words):
        read_knowledge(tmp_path / "k.txt", COLUMNS)


_words = [*FILE.split(), *'\n\n\n ,;"*-#[?', "x*", "//", "-->", "forbiddengroup", "1-", "²"]


@settings(max_examples=300)
@given(st.integers(0, len(FILE)), st.lists(st.sampled_from(_words) | st.text(max_size=3)))
def test_only_graph_errors_come_out_of_a_file(cut, words):
    with contextlib.suppress(cda.GraphError):
        rules = parse_knowledge(FILE[:cut] + " ".join(words) + FILE[cut:], COLUMNS)
        named = [*rules.required, *rules.forbidden, *(tier.names for tier in rules.tiers)]
        assert {name for names in named for name in names} <= set(COLUMNS)


@pytest.mark.parametrize("name", ["abalone", "adult", "airfoil", "auto_mpg", "wine_red", "yacht"])
def test_published_files_are_obeyed(name, data):
    frame = pd.read_csv(next((data / name).glob("data.csv*")), nrows=3000).sample(
        40, random_state=0
    )
    path = data / name / "knowledge.txt"
    rules, edges = read_knowledge(path, frame), set(discover(frame, knowledge=path).graph.edges)
    rank = {column: index for index, tier in enumerate(rules.tiers) for column in tier.names}
    assert len(rules.tiers) > 1
    assert set(rules.required) <= edges
    assert not set(rules.forbidden) & edges
    assert all(rank[a] <= rank[b] for a, b in edges if a in rank and b in rank)


RATED = [("d", "a", 0.01), ("a", "b", 0.8)]


@pytest.mark.parametrize(
    "believed",
    [
        RATED,
        set(RATED),
        iter(RATED),
        [("d -> a", 0.01), "a -> b"],
        [(("d", "a"), 0.01), ["a", "b"]],
        {cda.Graph("d -> a"): 0.01, ("a", "b"): 0.8},
        pd.DataFrame(RATED, columns=["From", "To", "Confidence"]).iloc[:, ::-1],
        nx.DiGraph([("d", "a", {"confidence": 0.01}), ("a", "b")]),
    ],
)
def test_confidences_count_in_any_form(believed):
    beliefs = Reader(list("abcd")).beliefs(believed)
    assert beliefs == Beliefs({("d", "a"): 0.01, ("a", "b"): 0.8})


@pytest.mark.parametrize(
    "believed", [["a -> b"], ("a", "b"), [["a", "b"]], zip("a", "b", strict=True)]
)
def test_believed_edges_take_the_forms_of_required_ones(believed):
    reader = Reader(list("abcd"))
    assert reader.beliefs(believed) == reader.beliefs("a -> b")


@pytest.mark.parametrize(
    "forbidden",
    [
        pd.DataFrame({"from": ["a", "b"], "to": ["b", "a"]}),
        nx.Graph([("a", "b")]),
        iter(["a -> b", "b -> a"]),
    ],
)
def test_a_pair_can_be_forbidden_both_ways(forbidden):
    rules = Reader(list("abcd")).rules((), forbidden, None, None)
    assert sorted(rules.forbidden) == [("a", "b"), ("b", "a")]


def test_a_confidence_may_be_a_whole_number():
    assert Reader(["a", "b"]).beliefs([("a -> b", 1)]).confidences == {("a", "b"): 1}


def test_a_table_of_confidences_keeps_its_lags_and_marks():
    table = pd.DataFrame(
        {"from": ["a", "b"], "to": ["b", "a"], "lag": [None, 2], "confidence": [0.9, 0.7]}
    )
    reader = Reader(["a", "b"])
    assert reader.beliefs(table).confidences == {("a", "b"): 0.9, (Lagged("b", 2), "a"): 0.7}
    with pytest.raises(cda.GraphError, match="hidden cause"):
        reader.beliefs(table.head(1).assign(kind="<->"))
