"""The explorer over time, against the known effects of `weekly_sales`."""

import re

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import pandas_causalda as cda
from tests.page import chain, command, control, number, rerun, send

pytestmark = pytest.mark.filterwarnings("ignore::pandas_causalda.CausalWarning")

WORLD = {"weeks": 104, "regions": 3}
SPAN = (40, 43)


@pytest.fixture(scope="module")
def panel():
    return cda.datasets.weekly_sales(**WORLD)


def scenario(widget, name="tv", focus="sales", settings=None, **more):
    own = control(widget, name, **settings or {"mode": "shift", "shift": 50})
    return send(widget, own, focus=[number(widget, focus)], **more)


def heights(outline):
    """Of a path's points, from 0 at the bottom of a strip to 100 at its top."""
    return 100 - np.array(re.findall(r" (-?[\d.]+)", outline), dtype=float)


def test_half_lives_and_lags_label_their_edges(panel):
    widget = panel.causal.explore()
    key = f"{number(widget, 'tv')}-{number(widget, 'sales')}"
    text = widget._layouts[0]["labels"][key][1][1].text
    assert float(text.removeprefix("t½ ")) == pytest.approx(1.36, abs=0.3)
    assert text in {shown.get_text() for shown in panel.causal.plot().axes[0].texts}


def test_a_span_acts_within_its_dates_and_its_effect_fades(panel):
    widget = panel.causal.explore()
    answer = scenario(widget, span=SPAN)
    weeks = sorted(set(panel.week))
    assert answer["dates"] == [f"{weeks[period]:%Y-%m-%d}" for period in SPAN]
    plan = widget.interventions["tv"]
    assert set(panel.week[plan.notna()]) == set(weeks[40:44])
    truth = cda.datasets.weekly_sales(**WORLD, do={"tv": plan.fillna(panel.tv)}).sales - panel.sales
    effect = widget.preview.sales - panel.sales
    assert effect.sum() == pytest.approx(truth.sum(), rel=0.25)
    badge = answer["faces"][str(number(widget, "sales"))][1]
    assert float(badge.removeprefix("mean ")) == pytest.approx(effect.mean(), abs=0.5)
    assert_frame_equal(rerun(widget), widget.preview)
    assert ".between(" in widget.code
    zero, drawn = heights(answer["strips"][1][1][1][1]).reshape(2, -1)
    drawn, effect = drawn[::-1] - zero, effect.groupby(panel.week).mean().to_numpy()
    assert drawn / drawn.max() == pytest.approx(effect / effect.max(), abs=0.005)
    assert not drawn[:40].any()
    assert drawn[43] > drawn[44] > drawn[46] > 0
    assert (
        "cannot be combined"
        in send(widget, *answer["controls"], control(widget, "price", mode="see"), span=SPAN)[
            "error"
        ]
    )


def funnel(graph="a -> b -> c -> d"):
    df = chain(rows=200).assign(t=pd.date_range("2024-01-01", periods=200))
    return df.causal.attach(graph, time="t", mechanisms="linear")


@pytest.mark.parametrize("names", ["ab", "ba", "cab"])
def test_shifts_along_a_path_add_up_within_a_span(names):
    df = funnel()
    widget = df.causal.explore()
    send(widget, *(control(widget, name, mode="shift", shift=0.5) for name in names), span=SPAN)
    effect = (widget.preview.d - df.d).to_numpy()
    assert effect[40:44] == pytest.approx(0.5 * len(names), rel=0.2)
    assert not effect[:40].any()
    assert_frame_equal(rerun(widget), widget.preview)


def test_a_span_says_that_it_opens_a_feedback_loop():
    widget = funnel("a -> b; b[t-1] -> a").causal.explore()
    assert "depends on its own past" in scenario(widget, "a", "b", span=SPAN)["notes"][-1]
    assert "own past" not in " ".join(scenario(widget, "a", "b")["notes"])


def test_a_span_stays_while_python_gives_it_something_to_limit(panel):
    widget = panel.causal.explore()
    send(widget, span=SPAN)
    widget.interventions["tv"] = cda.Shift(50)
    widget.interventions["price"] = cda.Scale(1.1)
    assert widget._answer["span"] == SPAN
    assert [own["mode"] for own in widget._answer["controls"]] == ["shift", "scale"]
    assert [plan.count() for plan in widget.interventions.values()] == [12, 12]
    widget.interventions["tv"] += 1
    assert (widget.preview.tv - panel.tv).max() == pytest.approx(51)
    assert [own["mode"] for own in widget._answer["controls"]] == ["python", "scale"]
    widget.interventions = {}
    assert widget._answer["span"] is None


def test_a_series_shows_one_unit_or_the_mean(panel):
    widget = panel.causal.explore()
    assert widget._board["time"]["units"][1:] == ["region 1", "region 2", "region 3"]
    for unit, rows in ((None, panel), (2, panel[panel.region == "region 3"])):
        _, paths, _ = scenario(widget, unit=unit)["strips"][0]
        observed = rows.groupby("week").sales.mean()
        assert np.corrcoef(heights(paths[1][1]), observed)[0, 1] > 0.9999
        assert (heights(paths[0][1]) > heights(paths[1][1])).all()


def test_added_rows_without_a_time_are_no_unit(panel):
    df = panel.causal.attach("tv -> sales")
    widget = df.causal.augment(20, random_state=0).causal.attach("tv -> sales").causal.explore()
    assert widget._board["time"]["units"] == df.causal.explore()._board["time"]["units"]
    assert scenario(widget, span=SPAN)["error"] == ""


def one_series(kind):
    rng = np.random.default_rng(0)
    x, days = rng.poisson(5, 80), pd.date_range("2024-01-01", periods=80)
    df = pd.DataFrame({"x": x, "on": x > 4, "y": np.roll(x, 1) + rng.normal(size=80)})
    if kind == "index":
        df, time = df.set_axis(days.rename("day")), "day"
    elif kind == "two columns":
        df, time = df.assign(year=2000 + df.index // 4, quarter=1 + df.index % 4), "year"
    else:
        times = {"text": days.strftime("%d/%m/%Y"), "zoned": days.tz_localize("Asia/Tokyo")}
        df, time = df.assign(t=times.get(kind, df.index)), "t"
    df = df.sample(frac=1, random_state=0)
    return df.causal.attach("x[t-1] -> y; x -> on", time=time)


@pytest.mark.parametrize("kind", ["index", "numbers", "text", "zoned", "two columns"])
def test_the_code_of_a_span_gives_its_rows_for_any_time(kind):
    widget = one_series(kind).causal.explore()
    for name, mode in (("x", "set"), ("x", "shift"), ("x", "scale"), ("on", "set")):
        answer = scenario(widget, name, name, {"mode": mode}, span=SPAN)
        assert (answer["error"], widget.interventions[name].count()) == ("", 4)
        assert_frame_equal(rerun(widget), widget.preview)


def test_a_plan_from_python_needs_no_time(weeks):
    plan = (weeks.tv + 10).where(weeks.season == "summer")
    widget = weeks.causal.explore(do={"tv": plan})
    assert_frame_equal(widget.preview, weeks.causal.counterfactual(tv=plan, random_state=0))
    assert_frame_equal(rerun(widget), widget.preview)
    assert send(widget, *widget._answer["controls"])["replayed"]


def test_a_replay_keeps_missing_values_as_the_preview_does(panel):
    gaps = panel.assign(tv=panel.tv.mask(panel.index % 9 == 0))
    widget = gaps.assign(sales=panel.sales.mask(panel.index % 7 == 0)).causal.explore()
    scenario(widget, span=SPAN)
    preview = widget.preview
    for name in ("tv", "sales"):
        np.testing.assert_allclose(widget._editor.scene.run.replayed[name], preview[name])


def test_the_time_of_lags_takes_no_cause():
    widget = one_series("zoned").causal.explore()
    command(widget, "include", "t")
    assert "lags are counted in 't'" in command(widget, "edit", "add", "y", "t")["refusal"]


def test_a_response_and_a_contribution_are_those_of_the_verbs(panel):
    widget = panel.causal.explore()
    answer = scenario(widget, command={"verb": "response", "node": number(widget, "tv")})
    direct = panel.causal.contributions("sales", "tv", random_state=0)
    assert answer["response"][0] == repr(direct).partition("\n")[0]
    assert answer["strips"][2][0] == "Contribution of tv"
    [curve] = [shape[1] for shape in answer["charts"][0][1] if shape[0].startswith("curve")]
    assert (np.diff(heights(curve)) > 0).all()
    assert scenario(widget, unit=1)["response"] == answer["response"]
    assert scenario(widget, focus="tv")["response"] == []


def test_lags_are_drawn_cut_and_removed(weeks):
    widget = one_series("numbers").causal.explore()
    command(widget, "edit", "add", "y", "y", 2)
    assert (widget._edits["lags"], widget.graph.lagged) == (True, (("x", "y", 1), ("y", "y", 2)))
    answer = scenario(widget, "y", "y", {"mode": "cut"})
    assert widget.interventions == {"y": cda.Cut("x")}
    x, y = number(widget, "x"), number(widget, "y")
    assert answer["edges"] == {f"{x}>{y}@1": "removed", f"{y}>{y}@2": "active"}
    command(widget, "edit", "remove", "y", "y", 2)
    assert widget.graph.lagged == (("x", "y", 1),)
    timeless = weeks.causal.explore()
    timeless.editing = True
    assert not timeless._edits["lags"]
