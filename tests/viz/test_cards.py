"""What the cards and the controls say is so."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import pandas_causalda as cda
from pandas_causalda.viz.explorer.notices import in_page_words
from tests.page import chain, control, number, rerun, send

pytestmark = pytest.mark.filterwarnings("ignore::pandas_causalda.CausalWarning")


def face(widget, name):
    shapes, caption, _, size = widget._answer["faces"][str(number(widget, name))]
    at_rest = widget._board["nodes"][number(widget, name)]["shapes"]
    shapes = [at_rest[shape] if isinstance(shape, int) else shape for shape in shapes]
    return [shape[1] for shape in shapes if len(shape) > 2], caption, size


@pytest.fixture
def ship(rng):
    """Few in third class have a deck, and those few are on G. The young often lack an age."""
    pclass = rng.choice([1, 3], 1500)
    deck = np.where(pclass == 1, rng.choice(list("ABCDEF"), 1500), "G").astype(object)
    deck[rng.random(1500) < np.where(pclass == 1, 0.1, 0.97)] = None
    age = rng.normal(50 - 8 * pclass, 5)
    age[rng.random(1500) < 0.2 * pclass] = np.nan
    df = pd.DataFrame({"pclass": pclass, "deck": deck, "age": age})
    return df.causal.attach("pclass -> deck, age")


def test_a_badge_counts_all_rows_as_the_bars_do(ship):
    widget = ship.causal.explore()
    rest = widget.preview.deck.isna().mean()
    widget.interventions = {"pclass": 3}
    texts, caption, _ = face(widget, "deck")
    missing = widget.preview.deck.isna().mean()
    assert caption == f"missing +{100 * (missing - rest):.0f} pt"
    assert f"{missing:.0%}" in texts


def test_a_shift_moves_the_mean_by_itself_and_zero_changes_nothing(ship):
    widget = ship.causal.explore()
    rest = widget.preview
    for idle in (cda.Shift(0), cda.Scale(1)):
        widget.interventions = {"age": idle}
        assert (widget._answer["faces"], widget.interventions) == ({}, {"age": idle})
        assert_frame_equal(widget.preview, rest)
        assert_frame_equal(rerun(widget), rest)
    widget.interventions = {"age": cda.Shift(2)}
    assert face(widget, "age")[1] == "shift +2, mean +2"


def test_setting_and_shifting_read_differently():
    widget = chain("ab").causal.attach("a -> b").causal.explore(do={"b": -1})
    assert face(widget, "b")[1].startswith("do = −1,")
    widget.interventions = {"b": cda.Shift(-1)}
    assert face(widget, "b")[1].startswith("shift −1,")


def test_the_level_that_is_set_or_moves_most_has_a_bar_of_its_own(rng):
    cause = rng.choice(list("abcdefghij"), 2000, p=[0.11] * 9 + [0.01])
    df = pd.DataFrame({"cause": cause, "copy": np.char.add(cause, " in summer")})
    widget = df.causal.attach("cause -> copy").causal.explore(do={"cause": "j"})
    assert {"j", "100%", "6 others"} <= {*face(widget, "cause")[0]}
    texts, caption, _ = face(widget, "copy")
    assert caption.startswith("P(j in summer) +")
    assert "j in summer" in texts


def test_nodes_are_ranked_by_how_far_they_move(rng):
    x, (strong, weak, other) = rng.normal(size=1000), rng.normal(size=(3, 1000))
    df = pd.DataFrame({"x": x, "big": 1e6 * (0.3 * x + weak), "tiny": (3 * x + strong) / 1e6})
    widget = df.assign(other=other).causal.attach("x -> big, tiny; other").causal.explore()
    widget.interventions = {"x": cda.Shift(1)}
    assert widget._answer["ranking"] == [number(widget, "tiny"), number(widget, "big")]
    # For a normal shifted by d standard deviations, the distance is 2 Phi(d / 2) - 1.
    assert face(widget, "tiny")[2] == pytest.approx(0.365, abs=0.05)
    assert face(widget, "big")[2] == pytest.approx(0.114, abs=0.04)


@pytest.mark.parametrize("typed", ["2024-01-15 09:30", "2024-07-15 09:30"])
def test_a_typed_time_is_on_the_columns_own_clock(typed, rng):
    minutes = pd.to_timedelta(rng.integers(0, 500_000, 200), unit="min")
    times = (pd.Timestamp("2024", tz="UTC") + minutes).tz_convert("America/New_York")
    widget = pd.DataFrame({"at": times}).causal.attach("at").causal.explore()
    days = (pd.Timestamp(typed) - pd.Timestamp(0)) / pd.Timedelta(days=1)
    send(widget, control(widget, "at", value=days))
    assert set(widget.preview["at"]) == {pd.Timestamp(typed, tz="America/New_York")}
    assert face(widget, "at")[1].startswith(f"do = {typed}")
    widget.interventions = dict(widget.interventions)
    assert widget._answer["controls"][0]["value"] == pytest.approx(days, abs=1e-6)


def test_a_change_without_its_level_has_no_sign():
    df = chain("ab")
    df = df.assign(grade=np.where(df.b > 0, "high", "low"), high=df.b > 0)
    widget = df.causal.attach("a -> b, grade, high").causal.explore(do={"a": 0.9})
    grade, high, b = (
        widget._answer["faces"][str(number(widget, name))] for name in ("grade", "high", "b")
    )
    assert grade[1] == f"P(low) −{grade[2][0]}"
    assert (high[1], b[1]) == (f"P(True) {high[2][0]}", f"mean {b[2][0]}")


def test_only_all_rows_are_a_hundred_percent():
    df = pd.DataFrame({"flag": ["no"] * 499 + ["yes"]})
    shapes = df.causal.explore()._board["nodes"][0]["shapes"]
    assert [shape[1] for shape in shapes if shape[1].endswith("%")] == [">99%", "<1%"]


def test_rows_that_were_added_do_not_count_as_observed():
    df = chain("ab").causal.attach("a -> b")
    more = df.causal.augment(300, do={"a": 0.9}, random_state=0).causal.attach("a -> b")
    widget = more.causal.explore()
    observed = widget._editor.scene.comparison.observed["a"]
    assert sorted(observed) == sorted(df.a)
    assert "300 observed and 1,300 synthetic" in send(widget, augment=True)["report"]["text"]


def test_only_estimates_that_can_be_made_are_offered(weeks):
    graph = "price -> season; tv -> sales; search -> visits -> sales; tv <-> sales"
    widget = weeks.causal.attach(graph).causal.explore()
    shift, seen = control(widget, "visits", mode="shift"), control(widget, "price", mode="see")
    for controls, name, offered in (
        ([shift], "sales", True),
        ([shift, seen], "sales", False),
        ([shift], "visits", False),
        ([shift], "search", False),
        ([control(widget, "price")], "season", False),
    ):
        assert send(widget, *controls, focus=[number(widget, name)])["estimable"] == offered
    assert widget._learned["causes"] == []
    answer = send(widget, control(widget, "tv"), focus=[number(widget, "sales")])
    assert widget._learned["causes"] == [number(widget, "search"), number(widget, "visits")]
    assert "choose the mode see" in answer["error"]
    assert "given=" not in answer["error"]


@pytest.mark.parametrize(
    ("option", "value", "badge"),
    [
        ("do", 900.5, "do = 900.5"),
        ("do", cda.Shift(-900.5), "shift −900.5"),
        ("do", cda.Scale(1.0004), "scale ×1.0004"),
        ("do", cda.Shift(1e-7 / 3), "shift +~3.33e−08"),
        ("given", pd.Interval(0.1234, 1), "see 0.1234 to 1"),
        ("given", pd.Interval(1 / 3, 2 / 3), "see ~0.333 to ~0.667"),
    ],
)
def test_a_badge_gives_a_value_in_full_or_says_that_it_is_rounded(option, value, badge):
    widget = chain("ab").causal.attach("a -> b").causal.explore(**{option: {"b": value}})
    assert badge in face(widget, "b")[0]


def test_the_first_click_picks_a_level_with_enough_rows_and_a_rare_one_gets_a_note():
    df = chain("ab").assign(a=["common"] * 200 + ["less"] * 99 + ["once"])
    widget = df.causal.attach("a -> b").causal.explore()
    assert send(widget, control(widget, "a"))["notes"] == []
    assert widget.interventions == {"a": "less"}
    widget.interventions = {"a": "once"}
    assert "Only 1 row has a = once" in widget._answer["notes"][-1]


def test_a_note_that_names_an_option_says_where_it_goes():
    assert "unit= goes in df.causal.attach(" in in_page_words("If so, pass unit='store'.")
    assert in_page_words(text := "Pass time= to attach.") == text


def test_long_names_that_begin_alike_are_told_apart():
    names = [f"money_spent_in_the_shop{end}" for end in ("", "_online", "_on_sundays")]
    widget = chain(names).causal.explore()
    shapes = [shape for node in widget._board["nodes"] for shape in node["shapes"]]
    titles = [shape[1] for shape in shapes if shape[0] == "name"]
    assert len(set(titles)) == 3
    assert min(map(len, titles)) > 6
