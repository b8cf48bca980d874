"""`check` and `discover` on a time series whose date was dropped."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from pandas_causalda import Edit
from pandas_causalda.data.dataset import Dataset
from pandas_causalda.data.panels.indexing import Indexing
from pandas_causalda.data.undated import RowOrder

GRAPH = "a -> b; b, c -> d; e"
ROWS = 400


def persistent(rng):
    return 0.5 * lfilter([1], [1, -0.9], rng.normal(size=ROWS))


def seasonal(rng):
    return np.sin(np.arange(ROWS) * 2 * np.pi / 52.18 + rng.uniform(0, 6)) + rng.normal(
        0, 0.6, ROWS
    )


def independent(rng):
    return rng.normal(size=ROWS)


def table(noise, seed):
    rng = np.random.default_rng(seed)
    a, c, e = noise(rng), noise(rng), noise(rng)
    b = 0.8 * a + noise(rng)
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": 0.7 * (b + c) + noise(rng), "e": e})


def check(frame, graph=GRAPH, **options):
    return frame.causal.attach(graph, **options).causal.check(random_state=0)


def order_of(frame):
    numbers = frame.select_dtypes("number")
    return Dataset.of(numbers, list(numbers), {}).placed(Indexing()).row_order


@pytest.mark.parametrize("noise", [persistent, seasonal])
def test_check_passes_the_true_graph_and_finds_a_missing_edge(noise):
    frames = [table(noise, seed) for seed in range(8)]
    assert sum(not check(frame).passed for frame in frames) <= 1
    assert sum(not check(frame, time=None).passed for frame in frames) >= 7
    found = check(frames[0], "a -> b -> d; c; e")
    assert found.suggestions[0][0] == Edit("add", "c", "d")
    assert "read as a time series" in " ".join(found.notes)


@pytest.mark.parametrize("noise", [persistent, seasonal])
def test_discover_links_no_columns_that_only_drift_together(noise):
    true = set(map(frozenset, ["ab", "bd", "cd"]))
    graphs = [table(noise, seed).causal.discover(random_state=0).graph for seed in range(4)]
    assert sum(len(set(map(frozenset, graph.edges)) ^ true) for graph in graphs) <= 1
    assert not any(graph.lagged for graph in graphs)


def test_a_late_effect_is_named_but_never_offered_as_an_edge():
    frame = table(persistent, 0)
    frame["e"] += 2 * frame["c"].shift(2, fill_value=0)
    found = frame.causal.discover(random_state=0)
    assert "'c' seems to act on 'e' in later rows" in " ".join(found.notes)
    assert not found.edges["lag"].any()
    assert not check(frame).violations["lag"].any()
    assert len(frame.causal.attach(found.graph).causal.sample(5)) == 5


def test_a_mere_trend_is_ambiguous_and_gets_a_note():
    frame = table(independent, 0).add(np.linspace(0, 8, ROWS), axis=0)
    for result in check(frame), frame.causal.discover(random_state=0):
        assert "count as independent" in " ".join(result.notes)


@given(st.integers(0, 99), st.sampled_from("abcde"), st.booleans())
def test_sorting_independent_rows_makes_no_series(seed, key, rising):
    assert order_of(table(independent, seed).sort_values(key, ascending=rising)) == RowOrder()


@pytest.mark.parametrize(
    ("name", "is_series"),
    [("river", True), ("robyn", True), ("abalone", False), ("airfoil", False), ("yacht", False)],
)
def test_batches_and_designed_experiments_are_no_series(data, name, is_series):
    assert order_of(pd.read_csv(data / name / "data.csv")).is_series == is_series


@pytest.mark.parametrize("pattern", [[0, 0, 0, 0, 0, 3, 3], [0] * 11 + [5]])
def test_a_sharp_season_links_no_columns(rng, pattern):
    season = np.resize(pattern, ROWS)
    frame = pd.DataFrame({name: season + rng.normal(size=ROWS) for name in "ab"})
    assert check(frame, "a; b").passed
    assert not frame.causal.discover(random_state=0).graph.edges
    named = frame.assign(peak=season > 0).causal.discover(random_state=0).graph
    assert set(map(frozenset, named.edges)) == {frozenset(("peak", name)) for name in "ab"}
