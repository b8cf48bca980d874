"""Tables whose time is easy to mistake: ranks, identifiers, two waves, and series cut short."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import pandas_causalda as cda
from pandas_causalda.scm import Specification
from tests.series import GRAPH, weekly

ONE_MORE = {"hours": cda.Shift(1)}


def panel_names(df, graph):
    panel = Specification.of(graph).dataset(df).panel
    return panel and panel.names


def pupils(rng, size):
    df = pd.DataFrame({"class": np.arange(600) // size, "hours": rng.gamma(4, 1, 600)})
    df["class"] = "c" + df["class"].astype(str)
    return df.assign(score=50 + 3 * df.hours + rng.normal(0, 6, 600))


@pytest.mark.parametrize("size", [5, 30, 150])
def test_a_rank_is_no_time(rng, size):
    df = pupils(rng, size)
    ranks = df.groupby("class").score.rank(ascending=False).astype(int)
    assert not panel_names(df.assign(rank=ranks), "hours -> score")
    with pytest.warns(cda.CausalWarning, match="'k' might be the rank of 'score'"):
        found = df.assign(k=ranks).causal.attach("hours -> score").causal.effect("score", ONE_MORE)
    assert found.estimate == pytest.approx(3, abs=0.5)


def test_growth_over_visits_is_no_ranking(rng):
    child, visit = np.divmod(np.arange(600), 6)
    df = pd.DataFrame({"child": child, "visit": visit, "diet": rng.normal(size=600)})
    df["height"] = 80 + 5 * rng.normal(size=100)[child] + 6 * visit + 0.5 * df.diet
    assert panel_names(df, "diet -> height") == ["visit", "child"]


def test_numbers_that_were_given_out_by_group_are_no_time(rng):
    student, subject = np.divmod(np.arange(800), 4)
    df = pd.DataFrame({"student": student, "subject": np.array([*"abcd"])[subject]})
    df["treated"] = student >= 100
    df["y"] = rng.normal(0, 8, 200)[student] + 6 * df.treated + rng.normal(0, 3, 800)
    with pytest.warns(cda.CausalWarning, match="'student' might be an identifier"):
        assert not panel_names(df, "treated, subject -> y")
    assert not panel_names(df.rename(columns={"student": "student_id"}), "treated, subject -> y")


@pytest.mark.parametrize("kind", [int, str])
def test_two_waves_give_the_difference_in_differences(rng, kind):
    pupil, wave = np.divmod(np.arange(600), 2)
    weak = rng.random(300) < 0.5
    df = pd.DataFrame({"pupil": pupil.astype(kind), "year": 2022 + wave})
    df["tutor"] = weak[pupil] * wave
    levels = rng.normal(0, 8, 300) - 6 * weak
    df["score"] = 60 + levels[pupil] + 4 * wave + 3 * df.tutor + rng.normal(0, 3, 600)
    assert panel_names(df, "tutor -> score") == ["year", "pupil"]
    causal = df.causal.attach("tutor -> score").causal
    found = causal.effect("score", {"tutor": 1}, versus={"tutor": 0}, random_state=0)
    assert found.estimate == pytest.approx(3, abs=1.2)


def test_a_counter_gets_the_season_that_the_columns_show(rng):
    weekend = np.arange(350) % 7 > 4
    df = pd.DataFrame(rng.normal(size=(350, 2)) + 3 * weekend[:, None], columns=["ads", "sales"])
    causal = df.rename_axis("t").causal.attach("ads -> sales").causal
    found = causal.effect("sales", {"ads": cda.Shift(1)}, random_state=0)
    assert found.estimate == pytest.approx(0, abs=0.2)


def customers(rng, count=1500):
    """Months until churn, and the true effect of a call, which new and idle customers get more."""
    tenure = np.arange(12)
    plan = rng.integers(2, size=(count, 1))
    usage = plan + rng.normal(size=(count, 1)) + rng.normal(0, 0.7, (count, 12))
    call = rng.random(usage.shape) < expit(0.6 - 0.5 * usage - 0.15 * tenure)
    risk = -1.3 - 0.1 * tenure - 0.6 * usage
    churn = rng.random(usage.shape) < expit(risk - 0.9 * call)
    customer, month = rows = np.nonzero(churn.cumsum(axis=1) - churn == 0)
    columns = {"usage": usage[rows], "call": call[rows], "churn": churn[rows]}
    df = pd.DataFrame({"customer": customer, "month": month, "plan": plan[customer, 0], **columns})
    return df, (expit(risk - 0.9) - expit(risk))[rows].mean()


CHURN = "plan -> usage -> call, churn; call -> churn"


@pytest.mark.parametrize("options", [{}, {"time": "month", "unit": "customer"}])
@pytest.mark.parametrize("method", ["model", "dml"])
def test_an_event_that_ends_its_series_is_not_given_away(rng, options, method):
    df, truth = customers(rng)
    causal = df.causal.attach(CHURN, **options).causal
    found = causal.effect(
        "churn", {"call": True}, versus={"call": False}, method=method, random_state=0
    )
    assert found.estimate == pytest.approx(truth, abs=0.015)
    assert causal.fit().summary().loc["churn", "quality"] < 0.3


def test_check_supports_the_causes_of_churn_and_a_trait(rng):
    found = customers(rng)[0].causal.attach(CHURN).causal.check(random_state=0)
    assert found.passed
    assert not found.suggestions


def test_changes_leaves_out_what_the_other_frame_does_not_observe():
    df = weekly(1, 160).drop(columns="region", errors="ignore")
    before, after = df[:80].causal.attach(GRAPH), df[80:]

    def change(other):
        return before.causal.changes(other, "sales", random_state=0).table.contribution.sum()

    assert change(after.reindex(range(80, 162))) == change(after)
    totals = after.select_dtypes("number").sum().to_frame().T
    with pytest.warns(cda.CausalWarning, match="totals"):
        assert change(pd.concat([after, totals], ignore_index=True)) == pytest.approx(change(after))
    undated = after.assign(week=after.week.mask(after.index == 100))
    with pytest.warns(cda.CausalWarning, match="lack 'week'"):
        assert change(undated) == pytest.approx(change(after.drop(100)))
