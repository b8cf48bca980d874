"""The widget's Python side, with requests written as the page sends them."""

import base64
import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from scipy import stats

import pandas_causalda as cda
from pandas_causalda.base import progress
from tests.frames import MAKERS, attached_frames, make_column
from tests.page import control, number, rerun, send

HOSTILE = ["<img src=x onerror=alert(1)>", "$x$", 'a"b', "it's\\", "$\\frac$"]
quiet = pytest.mark.filterwarnings("ignore::pandas_causalda.CausalWarning")


@quiet
@pytest.mark.parametrize("kind", MAKERS)
def test_every_mode_of_every_dtype_runs_and_its_code_reproduces_it(kind, rng):
    z = rng.normal(size=120)
    df = pd.DataFrame({"a": z + rng.normal(size=120), "b": make_column(kind, z, z > 1.5)})
    df = df.assign(c=z + rng.normal(size=120)).causal.attach("a -> b -> c")
    widget = df.causal.explore()
    for mode in widget._board["nodes"][1]["spec"]["modes"]:
        answer = send(widget, control(widget, "b", mode=mode), focus=(2, 1))
        assert answer["error"] == "", mode
        assert list(widget.given if mode == "see" else widget.interventions) == ["b"]
        assert_frame_equal(rerun(widget), widget.preview)
        attribute = "given" if mode == "see" else "interventions"
        setattr(widget, attribute, dict(getattr(widget, attribute)))
        assert widget._answer["controls"][0]["mode"] == mode
    assert send(widget, focus=(1, 0))["error"] == ""


@quiet
@settings(max_examples=25)
@given(attached_frames(), st.data())
def test_any_frame_can_be_explored_and_plotted(df, data):
    widget = df.causal.explore()
    name = data.draw(st.sampled_from(list(df.columns)))
    answer = send(widget, control(widget, name), focus=(number(widget, name), 0))
    assert answer["error"] == ""
    assert "nan" not in json.dumps([answer["faces"], answer["charts"], widget._learned])
    assert df.causal.plot(do=widget.interventions).axes[0].patches


def test_doing_moves_descendants_alone_and_seeing_their_causes_too(weeks):
    widget = weeks.causal.explore()
    rest = widget.preview
    for mode, moved in (("set", {"tv", "sales"}), ("see", set(weeks) - {"price"})):
        answer = send(widget, control(widget, "tv", mode=mode, value=0))
        assert {int(node) for node in answer["faces"]} == {number(widget, name) for name in moved}
        assert {name for name in weeks if not widget.preview[name].equals(rest[name])} == moved
        change = widget.preview.sales.mean() - rest.sales.mean()
        assert answer["faces"][str(number(widget, "sales"))][1] == f"mean −{-change:.0f}"


def test_assignments_reach_the_page_and_stay_as_given(weeks):
    widget = weeks.causal.explore(do={"tv": 12.34567})
    gamma = stats.gamma(9, scale=0.5)
    widget.interventions = {**widget.interventions, "price": gamma}
    shown = widget._answer["controls"]
    assert (shown[0]["mode"], shown[0]["value"]) == ("set", 12.34567)
    send(widget, shown[0], shown[1] | {"on": False})
    assert widget.interventions == {"tv": 12.34567}
    send(widget, *shown)
    assert widget.interventions["price"] is gamma
    widget.given = {"tv": pd.Interval(10, 20)}
    assert (list(widget.interventions), list(widget.given)) == (["price"], ["tv"])


def test_observers_hear_of_clicks(weeks):
    widget, heard = weeks.causal.explore(), []
    widget.observe(lambda change: heard.append(change["new"]), "interventions")
    send(widget, control(widget, "tv", value=5))
    send(widget, control(widget, "tv", value=5), focus=(1,))
    widget.interventions = {"tv": 6}
    assert heard == [{"tv": 5}, {"tv": 6}]


def test_a_policy_shows_its_new_edge(weeks):
    policy = cda.Policy(lambda rows: 10 * rows.price, parents=["price"])
    widget = weeks.causal.explore(do={"tv": policy})
    added, removed = (f"{number(widget, p)}-{number(widget, 'tv')}" for p in ("price", "season"))
    assert (widget._answer["edges"][added], widget._answer["edges"][removed]) == (
        "added",
        "removed",
    )
    assert added in widget._layouts[0]["routes"]
    assert_frame_equal(rerun(widget), widget.preview)


def test_augment_uses_the_scenario(weeks):
    widget = weeks.causal.explore(do={"tv": cda.Cut()})
    widget.n = 30
    report = send(widget, *widget._answer["controls"], augment=True)["report"]
    assert_frame_equal(widget.result, eval(report["code"]))
    assert eval(report["result"]) is widget.result
    assert len(widget.augment(5)) == len(widget.result) == 213


def test_rows_that_cannot_be_added_are_no_fault_of_the_scenario(weeks):
    widget = weeks.causal.explore()
    widget.n = 10**13
    assert "memory" in send(widget, augment=True)["report"]["error"]
    assert (widget.error, widget.result) == ("", None)


def test_the_page_starts_no_progress_bar(weeks, monkeypatch, capsys):
    widget = weeks.causal.explore()
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    monkeypatch.setattr(progress, "_enabled", True)
    send(widget, augment=True)
    assert capsys.readouterr().err == ""
    widget.augment()
    assert "Sampling" in capsys.readouterr().err


def test_a_failing_scenario_leaves_the_last_good_one(weeks):
    widget = weeks.causal.explore(do={"tv": 0})
    before = widget._answer
    with pytest.warns(cda.CausalWarning, match="cycle"):
        widget.interventions = {"tv": cda.Policy(len, parents=["sales"])}
    assert "cycle" in widget._answer["error"]
    answer = send(widget, control(widget, "sales", mode="see", value=1e7))
    assert "no row" in answer["error"]
    assert (widget.interventions, widget.given) == ({"tv": 0}, {})
    assert (widget._answer["faces"], widget.code) == (before["faces"], before["code"])
    assert send(widget)["error"] == widget.error == ""
    with pytest.raises(cda.GraphError, match="'tv'"):
        weeks.causal.explore(do={"tw": 0})


junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
    | st.sampled_from(["set", "see", "draw", "cut", "shift", "python", "__import__('os')"]),
    lambda inner: st.lists(inner, max_size=4),
    max_leaves=4,
)  # fmt: skip
MARKETING = cda.datasets.marketing().causal.explore()


@given(st.sampled_from(["tv", "season"]), st.data())
def test_a_malformed_request_is_answered_and_never_evaluated(name, data):
    own = control(MARKETING, name, mode=data.draw(st.sampled_from(["set", "draw", "shift", "cut"])))
    own[data.draw(st.sampled_from(sorted(own)))] = data.draw(junk)
    before = MARKETING._answer["number"]
    answer = send(MARKETING, own, focus=data.draw(st.just([0]) | junk))
    assert answer["number"] == before + 1
    assert "Error" not in answer["error"]  # which would be an exception that no check foresaw
    assert "__import__" not in MARKETING.code


def test_rows_stay_in_python(rng):
    sizes = []
    for rows in (2000, 60_000):
        x = rng.normal(size=rows)
        df = pd.DataFrame({"x": x, "y": x + rng.normal(size=rows), "secret": "classified"})
        widget = df.causal.attach("x -> y").causal.explore()
        state = json.dumps(
            {key: value for key, value in widget.get_state().items() if key != "_esm"}
        )
        assert "classified" not in state
        sizes.append(len(state))
    assert sizes[1] < 1.1 * sizes[0]
    dots = [
        s[1] for _, shapes in send(widget, focus=(0, 1))["charts"] for s in shapes if "dots" in s[0]
    ]
    assert [0 < outline.count("M") <= 400 for outline in dots] == [True, True]


def test_later_edits_to_the_frame_do_not_reach_the_widget(weeks):
    widget = weeks.causal.explore()
    weeks["tv"] = -1.0
    assert widget.augment(5).tv.min() >= 0


def test_names_stay_text_in_code_and_figure(rng):
    df = pd.DataFrame({name: rng.choice(HOSTILE, 80) for name in HOSTILE})
    df = df.causal.attach([(HOSTILE[0], name) for name in HOSTILE[1:]])
    widget = df.causal.explore(do=dict(zip(HOSTILE, HOSTILE[::-1], strict=True)))
    assert_frame_equal(rerun(widget), widget.preview)
    figure = df.causal.plot(do=widget.interventions)
    figure.savefig(io.BytesIO(), format="pdf")  # as mathematics, $\frac$ would raise
    assert set(HOSTILE[1:]) <= {text.get_text() for text in figure.axes[0].texts}


def test_the_widget_carries_a_picture(weeks):
    data, _ = weeks.causal.explore()._repr_mimebundle_()
    assert "application/vnd.jupyter.widget-view+json" in data
    assert base64.b64decode(data["image/png"]).startswith(b"\x89PNG")


def test_plot_shows_the_scenario(weeks):
    texts = {text.get_text() for text in weeks.causal.plot(do={"tv": 0}).axes[0].texts}
    assert {*weeks.columns, "do = 0", "Model, in this scenario"} <= texts
    with pytest.warns(cda.ExtrapolationWarning):
        figure = weeks.causal.plot(do={"tv": np.float64(900)})
    assert "! outside the data" in {text.get_text() for text in figure.axes[0].texts}


def test_edits_in_place_and_in_one_batch_all_count(weeks):
    widget = weeks.causal.explore()
    with widget.hold_trait_notifications():
        widget.interventions, widget.given = {"tv": 0}, {"season": "summer"}
    widget.interventions["price"] = 4
    assert (widget.interventions, widget.given) == ({"tv": 0, "price": 4}, {"season": "summer"})
    del widget.given["season"]
    assert "sample(5000, do={'tv': 0, 'price': 4}," in widget.code


def test_a_control_that_is_off_outlives_an_assignment(weeks):
    widget = weeks.causal.explore()
    send(widget, resting := control(widget, "tv", value=3, on=False))
    widget.given = {"season": "summer"}
    assert resting in widget._answer["controls"]
