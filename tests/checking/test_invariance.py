"""How a table is written must not change the verdict, nor the power to find a missing edge."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from pandas_causalda import Edit
from tests.checking import worlds
from tests.checking.test_check import check
from tests.tables import load

MISSING = Edit("add", "store", "sales")
WRONG = Edit("remove", "store", "sales").apply(worlds.GRAPH)


@pytest.mark.parametrize("change", worlds.EXACT)
def test_the_same_rows_give_the_same_figures(change):
    frame = worlds.stores(0)
    assert check(change(frame), worlds.GRAPH).passed
    pd.testing.assert_frame_equal(
        check(change(frame), WRONG).violations, check(frame, WRONG).violations
    )


@pytest.mark.parametrize("change", worlds.WITHIN_NOISE)
@pytest.mark.parametrize("seed", range(3))
def test_the_same_facts_give_the_same_verdict(change, seed):
    frame = worlds.stores(seed)
    assert check(change(frame), worlds.GRAPH).passed
    found, expected = (check(table, WRONG).violations for table in (change(frame), frame))
    assert found.edit[0] == expected.edit[0] == MISSING
    assert found.strength[0] == pytest.approx(expected.strength[0], abs=0.05)


@pytest.mark.parametrize("kind", worlds.CYCLES)
def test_cycles_explain_a_dependence_and_are_one(kind):
    frame = worlds.cycles(kind, 0)
    assert check(frame, "when -> a, b").passed
    assert not check(frame.assign(b=frame.b + 0.3 * frame.a), "when -> a, b").passed
    assert not frame.causal.attach("when; a", time=None).causal.check(random_state=0).passed


@pytest.mark.parametrize("kept", [0.7, 0.35])
def test_skipped_days_neither_hide_an_edge_nor_invent_one(kept):
    verdicts = []
    for rng in map(np.random.default_rng, range(6)):
        days = np.arange(1200)
        c, a, b = rng.normal(size=(3, len(days))) + np.sin(days * 2 * np.pi / 365.25)
        carried = lfilter([1], [1, -0.5], c)
        frames = (
            pd.DataFrame({"day": days, "c": c, "a": a + shift, "b": b + shift + edge * a})
            for shift, edge in ((carried, 0), (0, 0.3))
        )
        rows = rng.random(len(days)) < kept
        verdicts.append([check(frame[rows], "c -> a, b").passed for frame in frames])
    assert np.mean(verdicts, axis=0) == pytest.approx([1, 0], abs=0.2)


def test_a_sorted_table_keeps_its_power(data):
    frame = load(data, "penguins")
    for rows in (frame, worlds.shuffled(frame)):
        assert not check(rows, "species -> body_mass_g; island").passed


def _series(rng, rows):
    return pd.DataFrame(lfilter([1], [1, -0.97], rng.normal(size=(2, rows))).T, columns=["x", "y"])


@pytest.mark.parametrize(
    "dated",
    [
        lambda frame, dates: frame.assign(when=dates),
        lambda frame, dates: frame.assign(when=dates.strftime("%Y-%m-%d")),
        lambda frame, dates: frame.set_index(dates.to_period("W")),
        lambda frame, dates: frame.assign(week=frame.index),
        lambda frame, dates: frame.assign(when=dates[frame.index % 100], shop=frame.index // 100),
        lambda frame, dates: frame.assign(
            when=dates[frame.index % 100], shop=frame.index // 200, item=frame.index // 100 % 2
        ),
    ],
    ids=["dates", "text", "index", "count", "panel", "two units"],
)
def test_autocorrelation_is_read_along_the_date_in_any_row_order(dated, rng):
    dates = pd.date_range("2010", periods=400, freq="W")
    frames = [worlds.shuffled(dated(_series(rng, 400), dates)) for _ in range(10)]
    results = [check(frame, "x; y") for frame in frames]
    assert sum(not result.passed for result in results) <= 1
    assert results[0].notes[0].startswith("Time is")
