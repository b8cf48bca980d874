"""The explorer in JupyterLab: each test checks the page and the Python side."""

import pytest
from playwright.sync_api import expect

HOSTILE = '<img src=x onerror="window.hacked=1">'
SETUP = f"""
import pandas as pd
import pandas_causalda as cda
df = cda.datasets.marketing()
w = df.causal.explore()
odd = pd.DataFrame({{
    {HOSTILE!r}: ["$x$", 'a"b', {HOSTILE!r}] * 20,
    "day": pd.date_range("2024-01-01", periods=60),
    "at": pd.date_range("2024-01-01", periods=60, freq="31h", tz="America/New_York"),
    "y": [day % 7 + day / 10 for day in range(60)],
}}).causal.attach([({HOSTILE!r}, "y"), ("day", "y"), ("at", "y")], time=None)
other = odd.causal.explore()
many = cda.datasets.random_model(40, density=0.06).sample(200, random_state=0).causal.explore()
"""


@pytest.fixture(scope="module")
def opened(lab):
    with lab.notebook(SETUP, "w", "other", "many") as notebook:
        notebook.explorer(2)
        yield notebook


@pytest.fixture
def notebook(opened):
    for index in (0, 1):
        opened.explorer(index).press("Reset")
    yield opened
    assert opened.errors == []


@pytest.fixture
def page(notebook):
    return notebook.explorer(0)


def test_a_click_toggles_and_the_value_is_kept(notebook, page):
    untouched = page.node("visits").locator(".cda-card").element_handle()
    page.click("tv").type("tv", 25)
    assert notebook.python("w.interventions") == {"tv": 25}
    expect(page.node("tv")).to_contain_text("do = 25")
    expect(page.node("sales")).to_contain_text("mean +")
    expect(page.edge("season", "tv")).to_have_attribute("aria-pressed", "true")
    assert untouched.evaluate("card => card.isConnected")
    page.click("tv")
    assert notebook.python("w.interventions") == {}
    expect(page.node("sales")).not_to_contain_text("mean")
    page.click("tv").click("season").press("winter", "season")
    assert notebook.python("w.interventions") == {"tv": 25, "season": "winter"}
    page.press("Reset")
    assert notebook.python("w.interventions") == {}


def test_a_fast_drag_settles_on_the_last_value(notebook, page):
    slider = page.click("price").control("price").get_by_role("slider")
    slider.scroll_into_view_if_needed()
    box, mouse = slider.bounding_box(), notebook.page.mouse
    mouse.move(box["x"] + 10, box["y"] + 10)
    mouse.down()
    mouse.move(box["x"] + box["width"] - 2, box["y"] + 10, steps=100)
    mouse.up()
    page.settle()
    assert notebook.python("w.interventions") == {"price": float(slider.input_value())}
    expect(page.node("price")).to_contain_text("outside the data")
    expect(page.control("price").locator(".cda-flag")).to_be_visible()


def test_a_burst_of_moves_costs_one_more_update(notebook, page):
    slider = page.click("tv").control("tv").get_by_role("slider")
    before = int(page.root.get_attribute("data-answer"))
    slider.evaluate(
        """slider => {
            for (let value = 1; value <= 100; value++) {
                slider.value = value;
                slider.dispatchEvent(new Event("input"));
            }
        }"""
    )
    page.settle()
    assert int(page.root.get_attribute("data-answer")) == before + 2
    assert notebook.python("w.interventions") == {"tv": 100}


def test_a_slow_answer_shows_a_waiting_state(notebook, page):
    release = notebook.server.folder / "answer"
    notebook.python(
        after="import os, time\n"
        "def held(rows):\n"
        f"    while hold and not os.path.exists({str(release)!r}): time.sleep(0.05)\n"
        "    return rows.price\n"
        "hold = False; w.interventions = {'tv': cda.Policy(held, ['price'])}; hold = True"
    )
    expect(page.control("tv")).to_be_visible()
    page.node("price").click()
    expect(page.root).to_contain_text("Waiting for the kernel")
    release.touch()
    expect(page.settle().root).not_to_contain_text("Waiting for the kernel")


def test_a_click_cuts_an_edge_and_restores_it(notebook, page):
    page.click_edge("tv", "sales").click_edge("price", "sales")
    assert notebook.python("repr(w.interventions)") == "{'sales': Cut('price', 'tv')}"
    expect(page.edge("tv", "sales").locator(".cda-cross")).to_be_visible()
    page.click_edge("tv", "sales").click_edge("price", "sales")
    assert notebook.python("w.interventions") == {}
    page.click("sales").press("shift", "sales").type("sales", -20)
    expect(page.node("sales")).to_contain_text("shift −20")
    page.click_edge("tv", "sales")
    expect(page.control("sales")).to_contain_text("Its shift returns with the edge")
    page.click_edge("tv", "sales")
    assert notebook.python("repr(w.interventions)") == "{'sales': Shift(-20)}"


def test_flipping_between_doing_and_seeing(notebook, page):
    page.click("tv").type("tv", 0)
    doing = notebook.python("w.preview.sales.mean()")
    expect(page.node("season")).not_to_contain_text("pt")
    page.press("see", "tv")
    assert notebook.python("[w.interventions, w.given]") == [{}, {"tv": 0}]
    assert notebook.python("w.preview.sales.mean()") < doing - 40
    expect(page.node("season")).to_contain_text("P(summer) −")
    expect(page.edge("season", "tv")).to_have_attribute("aria-pressed", "false")


def test_shift_scale_and_draw(notebook, page):
    page.click("tv").press("shift", "tv").type("tv", 5)
    assert notebook.python("repr(w.interventions['tv'])") == "Shift(5)"
    page.press("scale", "tv").type("tv", 0.5)
    assert notebook.python("repr(w.interventions['tv'])") == "Scale(0.5)"
    page.press("draw", "tv").press("normal", "tv").type("tv", 60)
    assert notebook.python("w.preview.tv.mean()") == pytest.approx(60, abs=1)
    page.click("season").press("draw", "season").type("season", 0)
    assert notebook.python("sorted(set(w.preview.season))") == ["autumn", "spring", "summer"]


def test_augment_and_copy(notebook, page):
    page.click("tv").type("tv", 7)
    page.root.get_by_label("Rows to add").fill(str(10**13))
    expect(page.press("Augment").root.get_by_role("alert")).to_contain_text("No rows were added")
    page.root.get_by_label("Rows to add").fill("50")
    page.press("Augment")
    expect(page.root).to_contain_text("208 observed and 50 synthetic rows are in:w.result")
    assert notebook.python("w.result.loc['synthetic'].tv.tolist()") == [7] * 50
    page.press("Copy")
    assert notebook.page.evaluate("navigator.clipboard.readText()") == notebook.python("w.code")


def test_python_updates_the_page_and_errors_keep_the_view(notebook, page):
    policy = "cda.Policy(lambda rows: 9 * rows.price, parents=['price'])"
    notebook.python(after=f"w.interventions = {{'tv': {policy}}}")
    expect(page.edge("price", "tv")).to_have_class("cda-edge cda-added")
    page.click("sales").press("see", "sales")
    good = page.node("sales").inner_html()
    page.type("sales", 1e6)
    expect(page.root.get_by_role("alert")).to_contain_text("no row that meets the condition")
    assert page.node("sales").inner_html() == good
    page.type("sales", 700)
    expect(page.root.locator(".cda-error")).to_be_hidden()


def test_detail_of_a_node_and_a_pair(notebook, page):
    page.node("visits").locator(".cda-lens").click()
    expect(page.root.get_by_role("img", name="Mean and 80% range by search")).to_be_visible()
    page.click("search", modifiers=["Shift"])
    expect(page.root.locator(".cda-dots")).to_have_count(2)
    assert notebook.python("w.interventions") == {}


def test_the_keyboard_alone(notebook, page):
    keyboard = notebook.page.keyboard
    page.node("visits").focus()
    for key in ("ArrowRight", "d", "d", "Enter"):
        keyboard.press(key)
    page.settle()
    start = notebook.python("w.interventions['sales']")
    for _ in range(12):
        keyboard.press("Tab")
        if notebook.page.evaluate("document.activeElement.type") == "range":
            break
    keyboard.press("ArrowLeft")
    page.settle()
    assert notebook.python("w.interventions['sales']") < start
    expect(notebook.page.locator(".cda-explorer")).to_have_count(3)  # "d d" deleted no cell


def test_a_second_explorer_with_dates_and_hostile_names(notebook, page):
    other = notebook.explorer(1).click(HOSTILE).press("$x$", HOSTILE)
    other.click("day").type("day", "2024-02-03")
    wanted = {HOSTILE: "$x$", "day": "2024-02-03 00:00:00"}
    assert notebook.python("{k: str(v) for k, v in other.interventions.items()}") == wanted
    assert notebook.python("w.interventions") == {}
    expect(page.root.locator("[data-control]")).to_have_count(0)
    expect(other.control(HOSTILE)).to_contain_text(HOSTILE)
    expect(other.root.locator("img, mjx-container")).to_have_count(0)
    assert notebook.page.evaluate("window.hacked") is None
    other.click("at").type("at", "2024-03-12T09:30")
    assert notebook.python("str(other.preview['at'][0])") == "2024-03-12 09:30:00-04:00"


def test_search_zoom_and_pan(notebook):
    many = notebook.explorer(2)
    small = many.node("x17").bounding_box()["width"]
    many.root.get_by_label("Find a node").fill("nothing")
    expect(many.root).to_contain_text("No node matches “nothing”")
    many.root.get_by_label("Find a node").fill("x17")
    many.root.get_by_label("Find a node").press("Enter")
    expect(many.node("x17")).to_be_focused()
    many.root.locator(".cda-stage").scroll_into_view_if_needed()
    box, mouse = many.node("x17").bounding_box(), notebook.page.mouse
    assert box["width"] > 1.5 * small
    mouse.move(box["x"] + 40, box["y"] + 50)
    mouse.down()
    mouse.move(box["x"] + 140, box["y"] + 50, steps=4)
    mouse.up()
    assert many.node("x17").bounding_box()["x"] == pytest.approx(box["x"] + 100, abs=1)
    many.settle()
    assert notebook.python("many.interventions") == {}
    assert many.press("Fit the graph").node("x17").bounding_box()["width"] == pytest.approx(
        small, abs=2
    )
