"""`discover` against known graphs, and on messy tables."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import pandas_causalda as cda
from benchmarks.discovery.cases import CASES, distance
from pandas_causalda.discovery import screening
from pandas_causalda.discovery.support import compelled


def discover(frame, **options):
    return frame.causal.discover(random_state=0, **options)


def by_edge(found):
    return found.edges.set_index(["parent", "child"])


@pytest.fixture
def chain(rng):
    """Linear and Gaussian, so that the data leave every direction open."""
    a = rng.normal(size=600)
    b = a + rng.normal(size=600)
    return pd.DataFrame({"a": a, "b": b, "c": b + rng.normal(size=600), "d": rng.normal(size=600)})


@pytest.mark.parametrize(
    "effect",
    [
        lambda x, rng: np.tanh(2 * x) + 0.4 * rng.normal(size=len(x)),
        lambda x, rng: x + rng.exponential(size=len(x)),
        lambda x, rng: (1 + 0.8 * np.tanh(x)) * rng.normal(size=len(x)),
    ],
    ids=["curve", "noise shape", "spread"],
)
@pytest.mark.parametrize("names", ["ab", "ba"])
def test_a_lone_edge_is_oriented_by(effect, names, rng):
    x = rng.normal(size=1000)
    found = discover(pd.DataFrame(dict(zip(names, (x, effect(x, rng)), strict=True))))
    assert found.graph.edges == (tuple(names),)
    assert found.edges["stability"].item() > 0.95


def test_only_a_collider_orients_linear_gaussian_edges(chain):
    found = discover(chain)
    assert set(map(frozenset, found.graph.edges)) == {frozenset("ab"), frozenset("bc")}
    assert set(found.edges["direction"]) == {"arbitrary"}
    assert len(found.graph.parents("b")) < 2
    found = discover(chain.assign(b=chain.b + chain.d, c=chain.c + chain.d))
    assert found.graph == cda.Graph("a, d -> b -> c")
    assert set(found.edges["direction"]) == {"inferred"}


def test_a_hub_is_not_inferred_to_be_the_cause(rng):
    hub = rng.normal(size=500)
    frame = pd.DataFrame({i: hub + rng.normal(size=500) for i in range(10)}).assign(hub=hub)
    assert set(discover(frame).edges["direction"]) == {"arbitrary"}


def _colliders(edges):
    return {
        (a, c, b)
        for (a, c), (b, d) in permutations(edges, 2)
        if c == d and (a, b) not in edges and (b, a) not in edges
    }


@pytest.mark.parametrize("nodes", [4, 5])
def test_meeks_rules_orient_what_all_equivalent_graphs_share(nodes, rng):
    for _ in range(300):
        edges = np.triu(rng.random((nodes, nodes)) < 0.75, 1)
        settled = edges & (rng.random(edges.shape) < 0.3)
        shared, fixed = (set(map(tuple, np.argwhere(mask).tolist())) for mask in (edges, settled))
        truth, colliders = set(shared), _colliders(shared)
        for place in permutations(range(nodes)):
            other = {(a, b) if place[a] < place[b] else (b, a) for a, b in truth}
            if fixed <= other and _colliders(other) == colliders:
                shared &= other
        assert set(map(tuple, np.argwhere(compelled(edges, settled)).tolist())) == shared


@pytest.mark.parametrize("edge", [("x", "y"), ("y", "x")])
def test_an_edge_between_two_colliders_is_only_believed(edge, rng):
    a, b, e, f = rng.normal(size=(4, 2000))
    frame = pd.DataFrame({"a": a, "b": b, "x": a + b + e, "y": 1.5 * (a + b) + 0.5 * e + f})
    assert by_edge(discover(frame, believed=[(*edge, 0.9)])).loc[edge, "direction"] == "believed"


@pytest.mark.parametrize(
    ("name", "most"),
    [("polynomial, gaussian noise", 1), ("mixed world", 2), ("bn_child", 4), ("bn_healthcare", 2)],
)
def test_known_graphs_are_found(name, most, request):
    if name.startswith("bn_"):
        request.getfixturevalue("data")
    frame, truth = next(case for case in CASES if case.name == name).table(0)
    assert distance(discover(frame).graph.edges, truth) <= most


def test_unrelated_columns_get_no_edges(rng):
    frame = pd.DataFrame(
        {
            "count": rng.poisson(2, 500),
            "spend": rng.lognormal(size=500) * (rng.random(500) < 0.4),
            "wild": rng.standard_cauchy(500),
            "label": rng.choice(list("abcdefgh"), 500),
            "flag": rng.random(500) < 0.05,
        }
    )
    found = discover(frame)
    assert found.graph.edges == ()
    assert "0 edges among 5 columns" in repr(found)


def test_stability_is_near_that_of_searching_each_resample(rng):
    x = rng.normal(size=300)
    noise = rng.normal(size=300)
    frame = pd.DataFrame({"x": x, "y": 0.19 * x + noise - np.polyfit(x, noise, 1)[0] * x})
    known = {"tiers": ["x", "y"]}
    fits = [
        np.corrcoef(frame.sample(300, replace=True, random_state=s).T)[0, 1] for s in range(400)
    ]
    kept = -150 * np.log1p(-np.square(fits)) > np.log(300) / 2 + np.log(3)
    assert discover(frame, **known).edges["stability"].item() == pytest.approx(
        kept.mean(), abs=0.12
    )


def test_missing_values_in_a_confounder_do_not_link_its_effects(rng):
    z = rng.normal(size=1000)
    frame = pd.DataFrame({"z": z, "x": z + rng.normal(size=1000), "y": z + rng.normal(size=1000)})
    frame["z"] = frame["z"].mask(rng.random(1000) < 0.1 + 0.4 * (frame.x > 0))
    assert set(map(frozenset, discover(frame).graph.edges)) == {frozenset("xz"), frozenset("yz")}


def test_structural_missing_values_make_an_edge(rng):
    married = rng.random(300) < 0.6
    frame = pd.DataFrame({"married": married, "spouse": rng.normal(40, 9, 300)})
    frame["spouse"] = frame["spouse"].where(married)
    assert discover(frame).graph == cda.Graph("married -> spouse")


def test_the_order_of_columns_and_their_units_have_no_say(chain):
    before = chain.copy()
    found, other = discover(chain), discover(chain[["d", "c", "a", "b"]] * [1e6, 4, 1e-5, 1])
    assert found.graph == other.graph
    pd.testing.assert_frame_equal(found.edges, other.edges)
    pd.testing.assert_frame_equal(chain, before)


def test_identifiers_constants_and_duplicates_are_named(chain):
    size = np.where(chain.d > 0, "big", "small")
    frame = chain.assign(
        code=[f"id{row}" for row in chain.index],
        row=chain.index,
        always=True,
        empty=np.nan,
        miles=(chain.b * 62.1371).round(2),
        size=size,
        big=size == "big",
    )
    found = discover(frame)
    notes = " ".join(found.notes)
    for words in (
        "'code' looks",
        "'always'",
        "'empty'",
        "'b' and 'miles'",
        "'big' and 'size'",
        "'row'",
    ):
        assert words in notes
    assert set(found.graph.nodes) == set(frame) - {"code", "empty"}
    assert (found.graph.parents("miles"), found.graph.children("miles")) == (("b",), ())
    assert by_edge(found).loc[("b", "miles"), "direction"] == "arbitrary"
    assert frozenset("bc") in set(map(frozenset, found.graph.edges))
    assert discover(frame[["b", "miles"]], tiers=["miles", "b"]).graph == cda.Graph("miles -> b")


def test_one_far_row_makes_no_duplicates(chain):
    chain.loc[0, ["a", "d"]] = 999_999
    assert discover(chain, kinds=dict.fromkeys("ad", "continuous")).notes == ()
    assert ["placeholder" in note for note in discover(chain).notes] == [True, True]


def test_a_messy_table_gives_a_graph_that_fits(data):
    frame = pd.read_parquet(next((data / "messy_customers").glob("*.parquet")))
    found = discover(frame)
    assert ("age", "income.k") in found.graph.edges
    assert len(frame.causal.attach(found.graph).causal.sample(5, random_state=0)) == 5


@pytest.mark.parametrize("rows", [10, 40])
def test_tiny_and_awkward_columns(rows, rng):
    x = rng.normal(size=rows)
    frame = pd.DataFrame(
        {
            0: x,
            1: pd.array(np.where(x > 1, None, rng.poisson(3, rows)), dtype="Int64"),
            2: pd.Categorical(pd.cut(x, 3, labels=list("lmh")), list("lmhx"), ordered=True),
            3: pd.Timestamp("2020") + pd.to_timedelta(rng.integers(99, size=rows), "D"),
            4: np.r_[1e12, rng.normal(size=rows - 1)],
            5: np.r_[1.0, 2.0, [np.nan] * (rows - 2)],
            6: np.arange(rows) == 0,
            7: x**2,
        }
    ).set_axis([0] * rows)
    found = discover(frame)
    assert set(found.graph.nodes) == set(frame)
    assert found.edges["stability"].between(0, 1).all()
    assert discover(frame, columns=["0"]).graph.nodes == (0,)


def test_a_long_table_is_searched_in_part(chain, monkeypatch):
    monkeypatch.setattr(screening, "_CELLS", 0)
    monkeypatch.setattr(screening, "_FEWEST_ROWS", 300)
    found = discover(chain)
    assert (found.n_rows, len(found.graph.edges)) == (300, 2)
    assert "300 of the 600 rows" in found.notes[0]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda frame: frame.head(3), "at least 10 rows"),
        (lambda frame: frame.set_axis(list("aabc"), axis=1), "duplicate column labels"),
        (lambda frame: frame * np.nan, "No column can be used"),
        (lambda frame: pd.DataFrame(np.ones((10, 501))), "500 columns at most"),
    ],
)
def test_tables_that_cannot_be_searched(spoil, words, chain):
    with pytest.raises(ValueError, match=words):
        discover(spoil(chain))


def test_suggestions_lead_to_the_discovered_graph(chain):
    found = discover(chain.assign(b=chain.b + chain.d, c=chain.c + chain.d))
    graph = cda.Graph("b -> a; b -> c; d -> c")
    edits = [edit for edit, _ in found.suggestions(graph)]
    assert set(map(str, edits)) == {"reverse b -> a", "add d -> b", "remove d -> c"}
    for edit in edits:
        graph = edit.apply(graph)
    assert graph == found.graph
    assert found.suggestions(graph) == []


def test_an_arbitrary_direction_reverses_nothing(chain):
    found = discover(chain)
    assert found.suggestions("a -> b -> c; d") == found.suggestions("c -> b -> a; d") == []


def test_names_stay_text_in_the_display(chain):
    html = discover(chain.rename(columns={"a": "<script>"}))._repr_html_()
    assert "<script>" not in html
    assert "&lt;script&gt;" in html
    assert "share of resamples" in html
    assert "stability" not in html.lower()


@pytest.mark.parametrize("wide", [False, True])
def test_a_long_table_starts_from_a_search_on_some_rows(monkeypatch, rng, wide):
    if wide:
        monkeypatch.setattr("pandas_causalda.discovery.averaging._WIDE", 0)
        monkeypatch.setattr("pandas_causalda.discovery.averaging._WORK_TO_SPARE", 0)
    monkeypatch.setattr("pandas_causalda.discovery.averaging._ROUGH_CELLS", 0)
    world = cda.datasets.random_model(5, density=0.6, family="sigmoid")
    df = world.sample(4000, random_state=0)
    df["rare"] = np.where(np.arange(4000) < 3, "rare", "usual")
    df["spend"] = (rng.random(4000) < 0.005) * rng.lognormal(size=4000)
    assert set(df.causal.discover(random_state=0).graph.edges) == set(world.graph.edges)


def test_imputed_rows_do_not_link_the_ends_of_a_mostly_missing_mediator():
    """Where they count as evidence, seven of these tables get that edge."""
    wrong = 0
    for seed in range(9):
        rng = np.random.default_rng(seed)
        cause, mediator, effect = np.cumsum(rng.normal(size=(3, 600)), axis=0)
        mediator[rng.random(600) < 0.85] = np.nan
        graph = discover(pd.DataFrame({"a": cause, "m": mediator, "z": effect})).graph
        wrong += {"".join(sorted(edge)) for edge in graph.edges} != {"am", "mz"}
    assert wrong <= 2
