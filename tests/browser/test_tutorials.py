"""Runs each tutorial, and then checks what its text claims.

A function here is named after a notebook, and takes that notebook's variables by their names.
"""

import inspect

import pytest

from docs.make_pictures import ROOT, run_tutorial

TUTORIALS = sorted((ROOT / "tutorials").glob("*.ipynb"))


def five_minutes(df, tv_effect, weeks, price_effect, visits, more):
    gap = df.groupby(df.tv > 0).sales.mean().round().diff().iloc[1]
    assert gap == 276
    assert 0.5 < -tv_effect.estimate / gap < 0.65
    usual, seeing, doing, truth = (rows.sales.mean() for rows in weeks.values())
    assert abs(doing - truth) < 25
    assert 1.5 < (usual - seeing) / (usual - truth) < 2.5
    assert (weeks["seeing no TV"].season == "summer").mean() < 0.1
    tv = more.groupby(["origin", "season"], observed=True).tv.mean().unstack()
    assert tv.loc["observed"].idxmax() == "summer"
    assert tv.loc["synthetic"].max() < 1.3 * tv.loc["synthetic"].min()
    assert -63 < price_effect < -48
    assert visits["seeing no TV"] < visits["doing no TV"] == visits["as they are"]


def seeing_is_not_doing(seen, by_severity, trial_gain, imitated_gain, effect, saved, harm, groups):
    assert seen.iloc[1] < seen.iloc[0]
    assert (by_severity.iloc[:, 1] > by_severity.iloc[:, 0]).all()
    assert max(abs(trial_gain - 0.15), abs(imitated_gain - 0.15)) < 0.025
    assert effect.interval[0] < 0.15 < effect.interval[1]
    assert 0.4 < saved < 0.5
    assert abs(harm.estimate - seen.diff().iloc[1]) < 0.02
    assert ((groups.low < 0.15) & (groups.high > 0.15)).all()


def cows_on_the_beach(
    as_trained, invariant, after_cut, hidden, on_the_beach, in_the_zoo, by_amount, at_home
):
    assert as_trained < 0.4
    assert max(abs(after_cut - 0.8), abs(after_cut - hidden), abs(invariant - 0.8)) < 0.04
    assert on_the_beach.verdict == "helps"
    assert on_the_beach.baseline + on_the_beach.interval[1] <= 1
    assert in_the_zoo["with the policy"] > in_the_zoo["as trained"] + 0.04
    assert list(by_amount.values()) == sorted(by_amount.values())
    assert at_home["as trained"] > at_home["after the cut"] + 0.1


def marketing_end_to_end(
    first_check, df, model, tv_by_season, results, earned, curve, true_curve, gains, christmas
):
    assert str(first_check.suggestions[0][0]) == "add price -> sales"
    assert df.causal.check(random_state=0).passed
    half_lives = model.summary().half_life["sales"]
    assert max(abs(half_lives["tv"] - 1.4), abs(half_lives["social"] - 0.7)) < 0.2
    assert half_lives.get("search", 0) < 0.6
    observed, synthetic = tv_by_season[True] / tv_by_season[False]
    assert synthetic < 1.4 < 4 < observed
    shares = results.div(results.truth, axis=0)
    assert (1 - shares["observed rows only"] > abs(1 - shares.augmented)).all()
    assert shares.augmented[["tv", "social"]].min() > 0.8
    table = earned.table
    assert results.truth[table.index].between(table.low, table.high).all()
    assert table.high.search > 2 * table.low.search
    assert (table.high - table.low).idxmax() == "search"
    assert table.marginal.search < 1 < table.per_unit.search
    assert 1.7 * table.marginal.search < table.marginal.tv < table.marginal.social
    assert (abs(curve.table.estimate[::2] / true_curve - 1) < 0.02).all()
    assert gains.truth.between(gains.low, gains.high).all()
    assert gains.high.iloc[1] < 0 < gains.low.iloc[0]
    assert christmas["all rows"] < christmas["observed"]


def small_data(report, helps, guarded, errors, with_many):
    assert (report.passed, helps.verdict) == (True, "helps")
    assert max(errors["augmented"], errors["no graph"]) < errors["plain"] / 2
    assert errors["augmented"] < errors["kernel"] < errors["plain"]
    assert errors["wrong graph, augment"] > errors["plain"] > errors["wrong graph, estimator"]
    assert guarded.scores_["weight"]["causal model"] < 0.2
    gains = [errors["plain"] - errors[name] for name in ("linear", "augmented")]
    assert 0.5 < gains[0] / gains[1] < 1
    assert with_many["augmented"] > 0.85 * with_many["plain"]


def question_your_hypotheses(
    one_more_hour,
    right,
    forgetful,
    two,
    front_door,
    survey,
    misreported,
    turned,
    mended,
    fragility,
    bounds,
    what_changed,
    without_exercise,
):
    assert fragility.robustness > 0.6
    assert survey.fitness.sub(survey.exercise).corr(survey.income) < -0.1
    assert abs(bounds[0] - 1) < 0.15
    parts = what_changed.table.query("changed").contribution
    assert set(parts.index) == {"exercise", "health"}
    assert max(abs(parts.exercise - 1), abs(parts.health + 0.8)) < 0.2
    assert set(without_exercise.table.query("changed").index) == {"fitness", "health"}
    for df, passes, low, high in (
        (right, True, 0.9, 1.1),
        (forgetful, False, 1.5, 2),
        (two, True, 1.5, 2),
        (front_door, True, 0.9, 1.1),
        (survey, False, 0.65, 0.85),
        (misreported, False, 1.3, 2),
        (turned, True, 1.5, 2),
        (mended, True, 0.9, 1.1),
        (misreported.causal.attach(f"{right.causal.graph}; exercise <-> health"), True, 0.9, 1.1),
        (misreported.causal.attach(f"{right.causal.graph}; exercise -> health"), True, 1.3, 2),
    ):
        assert df.causal.check(random_state=0).passed == passes, df.causal.graph
        assert low < one_more_hour(df) < high, df.causal.graph
    assert str(forgetful.causal.check().suggestions[0][0]) == "add income -> health"


@pytest.mark.parametrize("path", TUTORIALS, ids=lambda path: path.stem)
def test_a_tutorial_runs_and_its_claims_hold(path):
    claims = globals()[name := path.stem.partition("_")[2]]
    call = f"{name}({', '.join(inspect.signature(claims).parameters)})"
    notebook = run_tutorial(path, f"{inspect.getsource(claims)}\n{call}")
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output for output in outputs if output.get("name") == "stderr"] == []
    assert any("image/png" in output.get("data", ()) for output in outputs)
