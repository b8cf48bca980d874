"""The code and the rows that the widget hands out, and how long it lives."""

import csv
import gc
import io
import weakref

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import pandas_causalda as cda
from pandas_causalda.viz.explorer import download
from pandas_causalda.viz.explorer.editor import MOST_SCENES
from pandas_causalda.viz.explorer.scene import Scene
from tests.page import chain, control, run, send


def script(text):
    """The globals of a script that has a frame ``df`` with a graph."""
    variables = {"df": chain("ab", 100).causal.attach("a -> b"), "cda": cda}
    exec(text, variables)
    return variables


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("w = df.causal.explore()", "df.causal.sample("),
        ("w = df[df.a > 0].causal.explore()", "w.frame.causal.sample("),
        ("w = df.causal.attach('b -> a').causal.explore()", "df.causal.attach('b -> a').causal"),
        ("w = df.causal.explore(); df['b'] += 1", "w.frame.causal"),
        ("w = df.causal.explore(); df = df.causal.attach('a; b')", "df.causal.attach('a -> b')"),
        ("w = df.causal.explore(); old = df; del df", "old.causal.sample("),
        ("m = df.causal.fit(); w = df.causal.using(m).explore()", "df.causal.using(m).sample("),
        (
            "m = df.causal.fit(); w = df.causal.using(m).explore(); m.fit(df[:50])",
            "df.causal.using(w.model)",
        ),
        ("w = df.causal.explore(do={'b': cda.Cut()}); cda = 1", "import pandas_causalda as cda\n"),
        (
            "w = df.causal.attach('a -> b', time=None, kinds='continuous').causal.explore()",
            "df.causal.attach(",
        ),
    ],
)
def test_the_code_names_only_what_gives_the_widgets_rows(text, start):
    variables = script(text)
    widget = variables["w"]
    assert widget.code.startswith(start)
    assert_frame_equal(run(widget.code, variables), widget.preview)


def test_a_widget_without_a_name_is_reached_by_its_key():
    variables = script("widget = df.causal.explore(); both = [df[:60].causal.explore()]")
    [nameless] = variables["both"]
    report = send(nameless, augment=True)["report"]
    assert run(report["result"], variables) is nameless.result
    assert_frame_equal(run(report["code"], variables), nameless.result)


def test_copied_code_gives_the_same_rows_or_fails_once_its_widget_is_gone():
    df = chain("ab", 100).causal.attach("a -> b")
    widget = df[:61].causal.explore(do={"a": 0})
    code, rows, result = widget.code, widget.preview, send(widget, augment=True)["report"]["result"]
    del widget
    gc.collect()
    others = [df[1:62].causal.explore(), df[:61].causal.attach("b -> a").causal.explore()]
    with pytest.raises(KeyError, match="is gone"):
        run(code, {"cda": cda})
    others.append(df[:61].causal.explore())
    assert_frame_equal(run(code, {"cda": cda}), rows)
    with pytest.raises(KeyError, match="is gone"):
        run(result, {"cda": cda})


def test_a_download_holds_no_formula(monkeypatch):
    texts = ["=1+1", "+x", "-x", "@x", "\t=x", " =x", "a\r=b", "größe", None]
    rows = pd.DataFrame({"=name": texts, "n": -1.5}, index=pd.Index(texts, name="@key"))
    rows["kind"] = rows["=name"].astype("category")
    table = list(csv.reader(io.StringIO(download.csv_file(rows).decode("utf-8-sig"), newline="")))
    assert table[0] == ["'@key", "'=name", "n", "kind"]
    safe = [*(f"'{text}" for text in texts[:6]), "a\r=b", "größe", ""]
    assert table[1:] == [[text, text, "-1.5", text] for text in safe]
    monkeypatch.setattr(download, "MOST_CELLS", 5)
    with pytest.raises(ValueError, match="to_csv"):
        download.csv_file(rows)


def test_a_widget_lives_only_while_it_is_held_or_shown():
    df = chain("ab", 100).causal.attach("a -> b")
    unseen, shown = weakref.ref(df.causal.explore()), df.causal.explore()
    shown._on_message({"view": "first", "shown": True}, [])
    shown = weakref.ref(shown)
    gc.collect()
    assert unseen() is None
    shown()._on_message({"view": "first", "shown": False}, [])
    gc.collect()
    assert shown() is None


def test_widgets_that_stay_keep_few_rows_and_all_their_settings():
    df = chain("ab", 100).causal.attach("a -> b")
    first = df.causal.explore()
    before = send(first, control(first, "a", mode="shift", shift=0.1), focus=(1, 0))
    widgets = [first, *(df.causal.explore() for _ in range(MOST_SCENES + 1))]
    assert sum(isinstance(widget._editor._scene, Scene) for widget in widgets) == MOST_SCENES
    assert len({id(widget._editor.frame) for widget in widgets}) == 1
    assert "Shift(0.1)" in first.code
    assert send(first, *before["controls"], focus=(1, 0))["faces"] == before["faces"]
