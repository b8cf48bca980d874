import base64
import re
from itertools import combinations
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

import pandas_causalda as cda
from pandas_causalda import Edit, Graph
from pandas_causalda.checking.implications import Implications
from tests.tables import load


def check(columns, graph, **options):
    return pd.DataFrame(columns).causal.attach(graph).causal.check(random_state=0, **options)


def edits(result):
    return [str(edit) for edit, _ in result.suggestions]


def uneven(rng, n):
    a, b, e, f = rng.normal(size=(4, n))
    spread = 0.3 + 0.25 * np.tanh(2 * a)
    return a, b, np.sin(2 * a) * b + spread * e, np.exp(np.cos(a * b) + spread * f)


def exact(rng, n):
    a, b = rng.lognormal(0, 0.6, n), rng.uniform(1, 3, n)
    return a, b, a * b, a / b


def thresholds(rng, n):
    a, b, e, f = rng.normal(size=(4, n))
    return a, b, np.sign(a) + 0.3 * e, 2 * (a > 0) * (b > 0) + 0.4 * f


def rare_flags(rng, n):
    a, b = rng.random((2, n)) < 0.2
    return a, b, *(rng.random((2, n)) < np.where(a, 0.1, 0.005))


def many_levels(rng, n):
    a = rng.integers(n // 6, size=n)
    effect = rng.normal(size=n)[a]
    return pd.Categorical(a), rng.normal(size=n), *(effect + rng.normal(size=(2, n)))


def series(rng, n):
    return lfilter([1], [1, -0.97], rng.normal(size=(4, n)))


@pytest.mark.parametrize("world", [uneven, exact, thresholds, rare_flags, many_levels, series])
def test_true_graphs_are_seldom_rejected(world, rng):
    sizes = [300] * 14 + [1000] * 5 + [5000]
    frames = [pd.DataFrame(dict(zip("abxy", world(rng, n), strict=True))) for n in sizes]
    if world is series:
        frames = [frame.rename_axis("day") for frame in frames]
    results = [check(frame, "a, b -> x, y") for frame in frames]
    assert sum(not result.passed for result in results) <= 3


@pytest.mark.parametrize(
    ("effect", "words"),
    [
        (lambda x, z, e: 0.35 * x + e, "they are related. To fix"),
        (lambda x, z, e: 0.3 * x**2 + e, "they are related. To fix"),
        (lambda x, z, e: 0.6 * np.sin(3 * x) + e, "they are related. To fix"),
        (lambda x, z, e: np.exp(0.4 * x) * e, "in how widely y spreads"),
        (lambda x, z, e: 0.4 * x * z + e, "in combination"),
    ],
)
def test_a_missing_edge_of_any_shape_is_found_and_named(effect, words, rng):
    w, z, e, f = rng.normal(size=(4, 600))
    x = 0.6 * w + 0.8 * f
    result = check({"w": w, "x": x, "z": z, "y": np.tanh(z) + effect(x, z, e)}, "w -> x; z -> y")
    assert result.passed is False
    assert result.violations.edit[0] == Edit("add", "x", "y")
    assert words in result.violations.sentence[0]


def test_each_edge_of_the_marketing_world_is_restored():
    frame = cda.datasets.marketing(600)
    truth = frame.causal.graph
    assert (frame.causal.check().passed, edits(frame.causal.check())) == (True, [])
    for parent in ("price", "tv", "visits"):
        result = check(frame, Edit("remove", parent, "sales").apply(truth))
        assert edits(result) == [f"add {parent} -> sales"]
        assert result.violations.strength.is_monotonic_decreasing
        result = check(frame, Edit("reverse", parent, "sales").apply(truth))
        assert edits(result) == [f"reverse sales -> {parent}"]


def test_two_missing_causes_get_two_edits_and_their_echoes_none(rng):
    w, e, f, g = rng.normal(size=(4, 1000))
    a, b = w + e, w + f
    result = check({"w": w, "a": a, "b": b, "y": a + b + g}, "w -> a, b; y")
    assert len(result.violations) == 3
    assert sorted(edits(result)) == ["add a -> y", "add b -> y"]


def test_a_hidden_cause_is_suggested_and_then_passes(rng):
    a, d, u, e, f = rng.normal(size=(5, 1500))
    columns = {"a": a, "b": a + u + e, "c": d + u + f, "d": d}
    (edit,) = {edit for edit, _ in check(columns, "a -> b; d -> c").suggestions}
    assert edit.apply(Graph("a -> b; d -> c")) == Graph("a -> b <-> c <- d")
    for graph in ("a -> b <-> c <- d", "a -> b; d -> c; u [latent] -> b, c"):
        assert check(columns, graph).passed
    assert edits(check(columns, "a -> b <-> c <- d; a <-> d")) == ["remove a <-> d"]


@given(st.data())
def test_implications_are_the_separable_pairs(data):
    pairs = st.sets(st.sampled_from(list(combinations(range(5), 2))), max_size=5)
    graph = Graph(data.draw(pairs), nodes=range(5), bidirected=data.draw(pairs))
    dag = graph.to_networkx()
    dag.add_edges_from((pair, end) for pair in graph.bidirected for end in pair)
    tested = set()
    for node in graph.nodes:
        for separator, others in Implications(graph).of(node, graph.nodes).items():
            assert nx.is_d_separator(dag, {node}, set(others), set(separator))
            tested |= {frozenset((node, other)) for other in others}
    for pair in combinations(range(5), 2):
        separator = nx.find_minimal_d_separator(dag, *pair, restricted=set(range(5)))
        assert (frozenset(pair) in tested) == (separator is not None)


def test_an_unsupported_edge_is_listed_but_does_not_fail(weeks):
    result = check(weeks, Edit("add", "price", "tv").apply(weeks.causal.graph))
    assert result.passed
    assert result.unsupported.edit.tolist() == [Edit("remove", "price", "tv")]


def test_values_missing_by_a_collider_raise_no_alarm(rng):
    x, y, e = rng.normal(size=(3, 3000))
    w = x + y + 0.5 * e
    frame = pd.DataFrame({"x": x, "y": np.where(rng.logistic(size=3000) < w, np.nan, y), "w": w})
    assert not check(frame.dropna(), "x, y -> w").passed
    assert check(frame, "x, y -> w").passed
    assert not check(frame, "x -> w; y").passed


def test_notes_say_what_limits_the_verdict(weeks, rng):
    def notes(*arguments):
        result = check(*arguments)
        assert result.passed
        return " ".join(result.notes)

    assert notes(weeks, weeks.causal.graph) == ""
    assert notes(weeks.sort_values("season"), weeks.causal.graph) == ""
    assert "no independences to test" in notes(weeks, "season -> tv -> sales; season -> sales")
    for rows in (1, 5, 40):
        assert "too few rows" in notes(weeks.head(rows), weeks.causal.graph)
    assert "constant column: 'k'" in notes(weeks.assign(k=1), "k; price; tv")


def test_a_large_table_is_sampled_by_the_seed(rng):
    x, noise = rng.normal(size=200_000), series(rng, 200_000)[0]
    sparse = np.where(np.arange(200_000) == 7, 1.0, np.nan)
    first, second = (check({"x": x, "y": x + noise, "s": sparse}, "x; y; s") for _ in range(2))
    assert "of the 200,000 rows" in " ".join(first.notes)
    assert not first.passed
    pd.testing.assert_frame_equal(first.violations, second.violations)


def test_dtypes_labels_and_column_order_do_not_matter(weeks):
    graph = "season -> tv, search; visits, price, tv -> sales"
    expected = check(weeks, graph).violations
    other = weeks.convert_dtypes(dtype_backend="pyarrow").iloc[:, ::-1].set_axis([0] * len(weeks))
    before = other.copy()
    pd.testing.assert_frame_equal(check(other, graph).violations, expected)
    pd.testing.assert_frame_equal(other, before)
    days = pd.Timestamp("2020") + pd.to_timedelta(weeks.visits, "D")
    assert len(check({0: weeks.search, 1: days}, "0; 1").violations) == 1


@given(st.integers(1, 60), st.integers(0, 10_000), st.sampled_from([0, 0.5]))
def test_any_small_table_gets_a_verdict_and_edits_that_apply(rows, seed, missing):
    rng = np.random.default_rng(seed)
    x = rng.standard_cauchy(rows) * 10.0 ** rng.integers(-100, 100)
    frame = pd.DataFrame({0: x, 1: x, 2: x > 0, 3: rng.choice(list("abcde"), rows), 4: 1})
    frame[1] = frame[1].mask((rng.random(rows) < missing) & (frame.index > 0))
    pairs = list(combinations(rng.permutation(5).tolist(), 2))
    chosen = [[pair for pair in pairs if rng.random() < share] for share in (0.3, 0.1)]
    result = check(frame, graph := Graph(chosen[0], nodes=range(5), bidirected=chosen[1]))
    assert result.violations.p_value.between(0, 0.05).all()
    assert all(edit.apply(graph) != graph for edit, _ in result.suggestions)


def test_the_display_marks_findings_and_keeps_names_as_text(weeks):
    name = "<b>$x$"
    result = check(weeks.rename(columns={"visits": name}), Graph("price -> search", nodes=[name]))
    html = result._repr_html_()
    assert name not in html
    assert name in repr(result)
    svg = ElementTree.fromstring(base64.b64decode(re.search('base64,([^"]*)', html)[1]))
    titles = {title.text for title in svg.findall(".//{*}title")}
    assert titles == {sentence for _, sentence in result.suggestions}
    assert len(titles) == 2


@pytest.mark.parametrize("alpha", [0, 5, "0.05", None, float("nan")])
def test_alpha_is_a_probability(weeks, alpha):
    with pytest.raises(ValueError, match="between 0 and 1"):
        weeks.causal.check(alpha=alpha)


def test_too_many_columns_are_refused():
    with pytest.raises(cda.GraphError, match="500 at most"):
        check(np.zeros((2, 501)), Graph([], nodes=range(501)))


@pytest.mark.parametrize("name", ["messy_customers", "bn_alarm", "bn_healthcare"])
def test_public_tables_pass_with_their_true_graphs(data, name):
    assert load(data, name).causal.check(random_state=0).passed


@pytest.mark.parametrize("unit", ["D", "h"])
def test_a_date_accounts_for_its_weekday_and_hour(rng, unit):
    times = pd.Timestamp("2024") + pd.to_timedelta(rng.integers(700, size=600), unit)
    busy = np.asarray(times.day_of_week > 4 if unit == "D" else times.hour > 16)
    a, b = 2 * busy + rng.normal(size=(2, 600))
    assert check({"time": times, "a": a, "b": b}, "time -> a, b").passed
    assert not check({"time": times, "a": a, "b": b + 0.4 * a}, "time -> a, b").passed


def test_a_date_accounts_for_the_seasons_of_many_years(rng):
    days = rng.integers(3650, size=600)
    a, b = 2 * np.sin(2 * np.pi * days / 365.25) + rng.normal(size=(2, 600))
    times = pd.Timestamp("2015") + pd.to_timedelta(days, "D")
    assert check({"time": times, "a": a, "b": b}, "time -> a, b").passed
    assert not check({"time": times, "a": a, "b": b + 0.4 * a}, "time -> a, b").passed
