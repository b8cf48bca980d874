"""Parts stay within their whole, and days within their month."""

import numpy as np
import pandas as pd
import pytest

import pandas_causalda as cda

PARTS = ["meat", "gut", "shell"]


def weighed(rng, n):
    whole = rng.gamma(4, 50, n)
    parts = whole[:, None] * rng.dirichlet([20, 10, 13, 2], n)[:, :3]
    df = pd.DataFrame(np.floor(10 * parts) / 10, columns=PARTS)
    return df.assign(whole=whole.round(1), age=rng.integers(1, 9, n))


@pytest.mark.parametrize(
    "graph", ["whole -> meat, gut, shell; age", "whole; meat; gut; shell; age"]
)
def test_parts_with_an_unrecorded_rest(rng, graph):
    df = weighed(rng, 400)
    model = cda.CausalModel(graph).fit(df)
    rows = model.sample(4000, random_state=0)
    rest, real = (1 - own[PARTS].sum(axis=1) / own.whole for own in (rows, df))
    assert rest.min() > -1e-9
    assert rest.median() == pytest.approx(real.median(), abs=0.02)
    assert rows[PARTS].mean().tolist() == pytest.approx(df[PARTS].mean().tolist(), rel=0.05)
    assert "<= whole" in str(model.summary().relations["gut"])
    assert not model.scm.ties.partners("age")


def test_the_whole_moves_its_parts_as_before(rng):
    model = cda.CausalModel("whole -> meat, gut, shell").fit(weighed(rng, 600))
    low, high = (model.sample(4000, do={"whole": at}, random_state=0) for at in (100, 300))
    assert (high.meat - low.meat).mean() == pytest.approx(200 * 20 / 45, rel=0.05)
    assert high[PARTS].sum(axis=1).max() <= 300 + 1e-9


def test_a_sum_that_often_passes_the_whole_is_no_rule(rng):
    df = weighed(rng, 400)
    df["whole"] = (df.whole * rng.lognormal(0, 0.04, 400)).round(1)
    assert not cda.CausalModel("whole -> meat, gut, shell").fit(df).scm.ties.groups


def dated(rng, n):
    dates = pd.Timestamp("2001-01-01") + pd.to_timedelta(rng.integers(3650, size=n), "D")
    return pd.DataFrame({"year": dates.year, "month": dates.month, "day": dates.day})


@pytest.mark.parametrize("graph", ["b_year; b_month; b_day", "b_year -> b_month -> b_day"])
def test_every_generated_date_exists(rng, graph, tmp_path):
    cda.CausalModel(graph).fit(dated(rng, 200).add_prefix("b_")).save(tmp_path / "model.cda")
    rows = cda.load(tmp_path / "model.cda").sample(5000, random_state=0)
    dates = pd.to_datetime(rows.rename(columns=lambda name: name[2:]), errors="coerce")
    assert dates.notna().all()
    assert rows.b_day.mean() == pytest.approx(15.7, abs=1.5)
    assert dates.nunique() > 2000  # and not only the observed ones


def test_without_a_year_february_may_have_29_days(rng):
    df = dated(rng, 500).drop(columns="year").set_axis(["Month", "DayOfMonth"], axis=1)
    rows = cda.CausalModel("Month; DayOfMonth").fit(df).sample(20_000, random_state=0)
    assert rows.groupby("Month").DayOfMonth.max()[[1, 2, 4]].tolist() == [31, 29, 30]


def test_numbers_that_are_only_named_like_a_date_are_left_alone(rng):
    df = pd.DataFrame({"month": rng.integers(1, 13, 2000), "day": rng.integers(25, 32, 2000)})
    assert not cda.CausalModel("month; day").fit(df).scm.ties.groups
