"""Ordinary values that look like placeholders, dates, percentages or misspellings."""

import numpy as np
import pandas as pd
import pytest

import pandas_causalda as cda
from pandas_causalda.data.columns import describe_column


@pytest.mark.parametrize(
    ("name", "others", "value", "is_real"),
    [
        ("unit_price", range(20, 300), 999, True),
        ("p", [199, 200, 249, 250, 299, 300, 399, 400], 999, True),
        ("keys", [25, 32, 37], 88, True),
        ("unit_price", range(20, 80), 9999, False),
        ("weight", range(20, 300), 999, False),
        ("answer", range(1, 6), 88, False),
    ],
)
def test_a_run_of_digits_may_be_real(rng, name, others, value, is_real):
    column = describe_column(name, pd.Series([*rng.choice(others, 300), *[value] * 20]))
    assert column.placeholders.tolist() == ([] if is_real else [value])


@pytest.mark.parametrize("first", [201901, 20190101])
def test_keys_postcodes_and_money_are_no_dates(first):
    values = pd.Series(first + np.arange(120) % 12)
    for name in ("product_id", "PIN", "postalCode", "salary"):
        assert describe_column(name, values).kind == "count"
        assert describe_column(name, values, "datetime").kind == "datetime"
    for name in ("x", "DateKey", "month_id", "price_date"):
        assert describe_column(name, values).kind == "datetime"


@pytest.mark.parametrize(
    ("levels", "count"),
    [
        (["AaBbCc", "AABbCC", "aabbcc", "other"], 4),
        (["AA", "Aa", "aa", "no call"], 4),
        (["mW/cm2", "MW/cm2", "W/cm2"], 3),
        (["McDonald", "mcdonald", "MCDONALD", "Smith"], 2),
        (["mm", "MM", "cm", "CM"], 2),
        (["iOS", "android", "Android"], 2),
    ],
)
def test_capitals_with_and_without_a_meaning(levels, count):
    assert describe_column("x", pd.Series(levels * 9)).n_levels == count


@pytest.mark.filterwarnings("ignore::pandas_causalda.ExtrapolationWarning")
def test_growth_in_percent_may_pass_100(rng):
    x = rng.uniform(30, 80, 300)
    df = pd.DataFrame({"x": x, "growth_pct": x + rng.normal(0, 3, 300)})
    rows = cda.CausalModel("x -> growth_pct").fit(df).sample(500, do={"x": 130}, random_state=0)
    assert rows["growth_pct"].mean() == pytest.approx(130, abs=5)


def test_a_far_negative_code_is_no_part_of_an_effect(rng):
    t = rng.integers(2, size=1000)
    y = (50 + 3 * t + rng.normal(size=1000)).round(1)
    df = pd.DataFrame({"t": t, "y": np.where(rng.random(1000) < 0.05 + 0.1 * t, -1, y)})
    df = df.causal.attach("t -> y")
    assert df.causal.effect("y", {"t": 1}, versus={"t": 0}).estimate == pytest.approx(3, abs=0.3)
    drawn = df.causal.sample(5000, random_state=0)["y"]
    assert (drawn == -1).mean() == pytest.approx((df["y"] == -1).mean(), abs=0.02)


def test_a_near_negative_code_is_named(rng):
    df = pd.DataFrame({"days": [*rng.integers(365, size=300), *[-2] * 60]})
    assert "is -2 in rows 300," in cda.CausalModel("days").fit(df).summary().notes["days"]


def test_no_postcode_is_invented_beyond_the_last(rng):
    codes = rng.choice(rng.choice(np.arange(10_000, 99_999), 150), 1000)
    df = pd.DataFrame({"x": codes / 2e4 + rng.normal(size=1000), "zip": codes})
    assert cda.CausalModel("x -> zip").fit(df).sample(2000, random_state=0).zip.isin(codes).all()
