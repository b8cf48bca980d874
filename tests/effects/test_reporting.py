"""Ratios, standard errors, tables, and the words that say what a number is."""

import warnings

import numpy as np
import pandas as pd
import pytest

import pandas_causalda as cda
from benchmarks.effects.assumption_worlds import RATIOS, multiplied
from tests.effects.asking import ON, ask, assert_finds, both_methods


@pytest.fixture
def counts(rng):
    return multiplied("counts", rng, 600)


@both_methods
@pytest.mark.parametrize(("world", "within"), [("risk", 0.5), ("spend", 0.07)])
def test_ratios(rng, world, within, method):
    df = multiplied(world, rng, 2000)
    result = ask(df, scale="ratio", by=df.x > 0, method=method)
    assert_finds(result, RATIOS[world][-1], within)
    assert result.groups.estimate.to_numpy() == pytest.approx(RATIOS[world][-1], rel=0.35)
    assert np.ptp(result.interval) == pytest.approx(3.92 * result.std_error, rel=0.1)
    assert "as a ratio" in result._repr_html_()


def test_a_ratio_to_things_as_they_were(counts):
    change, ratio = ask(counts, versus=None), ask(counts, versus=None, scale="ratio")
    assert ratio.estimate == pytest.approx(1 + change.estimate / counts.y.mean())
    assert ratio.sensitivity().robustness == change.sensitivity().robustness


def test_a_ratio_needs_a_mean_to_divide_by(counts):
    with pytest.warns(cda.CausalWarning, match="may be zero"):
        result = ask(counts.assign(y=counts.y - counts.y.mean()), versus=None, scale="ratio")
    assert result.interval == (-np.inf, np.inf)
    with pytest.raises(ValueError, match="no true zero"):
        ask(counts.assign(y=pd.to_datetime(counts.y, unit="D")), scale="ratio")


def test_the_units_of_a_long_tailed_outcome_do_not_matter(rng):
    df = multiplied("spend", rng, 1000)
    small, large = (ask(df.assign(y=df.y * factor)).interval for factor in (0.01, 100))
    assert np.array(large) == pytest.approx(1e4 * np.array(small), rel=0.01)


def test_the_interval_of_a_mean_follows_its_own_noise(rng):
    t = rng.integers(2, size=2000)
    df = pd.DataFrame({"t": t, "y": rng.normal(0, 0.2 + 2 * t)}).causal.attach("t -> y")
    table = df.causal.response("y", "t", random_state=0).table
    expected = 3.92 * df.groupby("t").y.sem()
    assert (table.high - table.low).to_numpy() == pytest.approx(expected.to_numpy(), rel=0.15)


def test_the_table(counts):
    result = ask(counts)
    assert result.to_frame().loc["total"].tolist() == [
        result.estimate,
        result.std_error,
        *result.interval,
        600,
    ]
    assert np.ptp(result.interval) == pytest.approx(3.92 * result.std_error, rel=0.03)
    grouped = ask(counts, by="t")
    pd.testing.assert_frame_equal(grouped.to_frame().drop(columns="std_error"), grouped.groups)


def test_by_takes_what_groupby_takes(counts):
    bands = pd.qcut(counts.x, 3)
    expected = ask(counts.assign(band=bands), by="band").groups.to_numpy()
    indexed = counts.set_index(bands.rename("band"))
    for df, by in [
        (counts, bands),
        (counts, bands[::-1]),
        (counts, bands.array),
        (indexed, "band"),
    ]:
        assert ask(df, by=by).groups.to_numpy() == pytest.approx(expected)
    assert not ask(counts, by=bands).notes
    treated = ask(counts, by="t").groups.to_numpy()
    for by in (counts.t == 1, np.where(counts.t, "b", "a")):
        assert ask(counts, by=by).groups.to_numpy() == pytest.approx(treated)


def test_by_cannot_hide_a_consequence_in_a_series(counts):
    with pytest.raises(cda.NotIdentifiedError, match="changes 'y'"):
        ask(counts, by=counts.y > 2)
    with pytest.warns(cda.CausalWarning, match="by picks rows by 'y'"):
        ask(counts, by=(counts.y > 2).to_numpy())


def test_where_as_a_query(counts):
    least = 0.5
    result = counts.causal.effect("y", ON, where="x > @least and t == 0", random_state=0)
    expected = ask(counts, versus=None, where=(counts.x > least) & (counts.t == 0))
    assert result.interval == expected.interval


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "(ATE) of t = 1 versus t = 0 on y"),
        ({"where": "t == 1"}, "(ATT)"),
        ({"where": "t == 0"}, "(ATC)"),
        ({"where": "x > 0"}, "(CATE)"),
        ({"versus": None}, "Change in mean y from things as they were, under t = 1"),
        ({"versus": None}, "pass versus={'t': 0}"),
    ],
)
def test_the_sentence_names_the_estimand(counts, options, words):
    assert words in repr(ask(counts, **options))


def test_all_confounders_are_named(rng):
    df = pd.DataFrame(rng.normal(size=(200, 14)), columns=list("abcdefghijklty"))
    assert "'k', 'l'." in repr(ask(df.causal.attach(f"{', '.join('abcdefghijklt')} -> y")))


def test_one_call_gives_each_warning_once(rng):
    t = rng.uniform(1, 2, 300)
    df = pd.DataFrame({"t": t, "m": t + rng.normal(size=300), "y": 9 + t + rng.normal(size=300)})
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        ask(df.causal.attach("t -> m -> y; t -> y"), {"t": 3}, through="m", scale="ratio")
    assert len(caught) == 1


def test_a_few_rows_past_the_edge_are_no_extrapolation(rng):
    t = rng.uniform(0, 100, 500)
    df = pd.DataFrame({"t": t, "y": t + rng.normal(size=500)}).causal.attach("t -> y")
    assert not ask(df, {"t": cda.Scale(1.1)}, None).notes
    for do in (cda.Scale(1.5), 101):
        with pytest.warns(cda.ExtrapolationWarning, match="outside its observed range"):
            ask(df, {"t": do}, None)


def test_a_ratio_among_some_stores_divides_by_their_own_mean(rng):
    store, t = np.arange(900) % 90, rng.integers(2, size=900)
    y = np.where(store < 30, 20, 5) + 2 * t + rng.normal(size=900)
    df = pd.DataFrame({"store": pd.Categorical(store), "t": t, "y": y})
    result = ask(df.causal.attach("store, t -> y"), scale="ratio", by=store < 30)
    assert result.groups.estimate.tolist() == pytest.approx([1.4, 1.1], abs=0.04)
    assert result.to_frame().std_error.max() < 0.03
