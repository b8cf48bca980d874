"""Two periods of one series or panel."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import pandas_causalda as cda
from benchmarks.changes.worlds import other_stores, series


def changed(first, other, *_):
    return first.causal.changes(other).table.query("changed").index.tolist()


@pytest.mark.parametrize(
    ("make", "rows"),
    [
        (series(0.9), 100),
        (series(0.5, trend=3, season=1.5), 78),
        (series(0.7, units=8), 40),
        (other_stores, 200),
    ],
)
def test_dependent_rows_rarely_raise_an_alarm(make, rows):
    assert sum(bool(changed(*make(rows, seed))) for seed in range(10)) <= 2


def test_the_same_series_would_raise_alarms_without_its_dates():
    pairs = [series(0.9)(100, seed)[:2] for seed in range(5)]
    undated = [(a.causal.attach("x -> y -> z", time=None), b) for a, b in pairs]
    assert sum(bool(changed(*pair)) for pair in undated) >= 4


@pytest.mark.parametrize("units", [1, 8])
def test_a_step_stands_out_from_drift(units):
    assert changed(*series(0.5, step=5, units=units)(100, 1)) == ["y"]


def test_a_date_in_the_graph_is_no_change():
    first, other, _ = series(0.5, trend=4)(100, 0)
    first = first.causal.attach("week -> x, y; x -> y -> z")
    table = first.causal.changes(other, "y", random_state=0).table
    assert not table.changed.any()
    assert table.contribution.sum() == pytest.approx(other.y.mean() - first.y.mean())


@pytest.mark.parametrize("graph", ["x -> y", "x -> y; y[t-1] -> y"])
def test_a_cause_gets_the_credit_for_its_later_effects(graph):
    first, second = np.random.default_rng(0).normal(size=(2, 600))
    x = first + 1.5 * (np.arange(600) >= 300)
    frame = pd.DataFrame({"t": range(600), "x": x, "y": lfilter([1], [1, -0.6], x + second / 4)})
    result = (
        frame[:300].causal.attach(graph, time="t").causal.changes(frame[300:], "y", random_state=0)
    )
    assert result.table.query("changed").index.tolist() == ["x"]
    assert result.table.contribution["x"] == pytest.approx(1.5 / (1 - 0.6), rel=0.15)


def test_a_trend_is_not_credited_to_the_budget_that_doubled():
    frame = cda.datasets.weekly_sales(regions=3)
    late = frame.week >= "2024-01-01"
    doubled = cda.datasets.weekly_sales(regions=3, do={"search": frame.search * (1 + late)})
    table = frame[~late].causal.changes(doubled[late], "sales", random_state=0).table
    assert table.query("changed").index.tolist() == ["search"]
    truth = (doubled.sales - frame.sales)[late].mean()
    assert table.contribution["search"] == pytest.approx(truth, rel=0.5)


def test_a_drift_along_rows_without_a_time_is_no_change():
    def compared(seed, **step):
        frames = series(0.9, **step)(100, seed)[:2]
        first, other = (frame.drop(columns="week") for frame in frames)
        return first.causal.changes(other)

    assert sum(compared(seed).table.changed.any() for seed in range(8)) <= 1
    result = compared(0, step=8)
    assert result.table.changed.sum() == 1
    assert any("attach with time=" in note for note in result.notes)


def test_the_other_frame_needs_the_time_too():
    first, other, _ = series(0.9)(100, 0)
    with pytest.warns(cda.CausalWarning, match="lacks 'week'"):
        first.causal.changes(other.drop(columns="week"))
    with pytest.raises(ValueError, match="time names 'week'"):
        first.causal.attach("x -> y", time="week").causal.changes(other.drop(columns="week"))
