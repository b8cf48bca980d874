"""A series without a time column, and independent rows that are merely sorted."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from tests.effects.asking import ask, both_methods

pytestmark = pytest.mark.filterwarnings("ignore::pandas_causalda.ExtrapolationWarning")
GRAPH = "z -> t, y; t -> y"


def table(seed, memory, n=156):
    shocks = np.random.default_rng(seed).normal(size=(3, n + 100))
    z, t, noise = lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks)[:, 100:]
    return pd.DataFrame({"z": z, "t": t + z / 2}).assign(y=t + 1.5 * z + noise).causal.attach(GRAPH)


def is_widened(result):
    return any("runs of consecutive rows" in note for note in result.notes)


def test_the_interval_of_a_series_covers():
    intervals = np.array([ask(table(seed, 0.9)).interval for seed in range(30)])
    assert ((intervals[:, 0] < 1) & (intervals[:, 1] > 1)).sum() >= 25


@both_methods
def test_row_order_moves_the_interval_alone(method):
    df = table(0, 0.9)
    ordered, plain = (ask(df.causal.attach(GRAPH, time=t), method=method) for t in ("auto", None))
    assert ordered.estimate == plain.estimate
    assert np.ptp(ordered.interval) > 1.5 * np.ptp(plain.interval)
    assert is_widened(ordered)
    assert not is_widened(ask(df.sample(frac=1, random_state=0), method=method))


def test_contributions_and_curves_widen_too():
    def widths(time):
        verbs = table(0, 0.9).causal.attach(GRAPH, time=time).causal
        results = verbs.contributions("y", "t", versus=-1), verbs.response("y", "t", values=[1])
        return np.array([(r.table.high - r.table.low).item() for r in results])

    assert (widths("auto") > 1.5 * widths(None)).all()


def test_columns_that_rise_with_time_are_no_sign_of_sorting():
    df = table(0, 0.9, 400)
    assert is_widened(ask(df.assign(so_far=(df.y + 9).cumsum(), era=df.index // 150)))
    assert is_widened(ask(df.assign(batch=(df.index // 4).astype(str))))


def test_a_launch_is_no_sign_of_sorting():
    df = table(0, 0.8)
    assert is_widened(ask(df.assign(y=df.y - df.t, t=1 * (df.index >= 80))))


@pytest.mark.parametrize("flags", [False, True])
def test_sorted_rows_stay_independent(flags):
    df = table(0, 0.0, 400)
    df = df.assign(after=df.y + df.z / 4, shop=np.resize(list("abcde"), 400))
    df = df.assign(t=1 * (df.t > 0), y=1 * (df.y > 0)) if flags else df
    for keys in ("y", "t", "z", "after", ["shop", "y"], ["t", "y"], ["y", "t"]):
        assert not is_widened(ask(df.sort_values(keys)))
