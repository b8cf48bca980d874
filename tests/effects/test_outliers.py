"""A few wild cells in a series."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pytestmark = pytest.mark.filterwarnings("ignore::pandas_causalda.CausalWarning")


def weekly(rng, regions):
    region, week = np.indices((regions, 104)).reshape(2, -1)
    size = np.exp(rng.normal(size=regions))[region]
    tv = size * rng.uniform(15, 45, len(week)) * (rng.random(len(week)) < 0.5)
    base = 1000 * size * (1 + 0.2 * np.sin(week / 8.3) + rng.normal(0, 0.02, len(week)))
    return pd.DataFrame({"region": region, "week": week, "tv": tv, "sales": base + 3 * tv})


def lift(df):
    return df.causal.attach("tv -> sales", time="week").causal.contributions("sales", "tv")


@pytest.mark.parametrize(
    ("regions", "row", "factor"), [(1, 40, 10), (1, 103, 0.15), (1, 7, 0), (6, 300, 20)]
)
def test_one_wild_cell_leaves_the_return_as_it_was(rng, regions, row, factor):
    df = weekly(rng, regions)
    dirty = df.assign(sales=df.sales.mask(df.index == row, df.sales * factor))
    clean, found = lift(df), lift(dirty)
    assert found.table.total.item() == pytest.approx(clean.table.total.item(), rel=0.1)
    assert any(f"'sales' at '{row % 104}" in note for note in found.notes)
    assert not any("outlying" in note for note in clean.notes)


@settings(max_examples=10)
@given(st.integers(0, 10_000))
def test_the_uneven_lifts_of_a_rare_cause_are_no_outliers(seed):
    df = weekly(rng := np.random.default_rng(seed), 1).assign(tv=lambda d: d.week % 26 == 7)
    lifts = df.tv * df.sales.mean() * np.exp(rng.normal(size=104))
    found = lift(df.assign(tv=df.tv * 1, sales=df.sales + lifts))
    assert not any("outlying" in note for note in found.notes)
