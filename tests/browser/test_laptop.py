"""On a screen of 1366 by 680: what fits, what can be read, and the views over time."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

SETUP = """
import numpy as np
import pandas as pd
import pandas_causalda as cda
df = cda.datasets.marketing().eval("tv = tv * 1_000_000")
w = df.causal.attach("season -> tv, search, sales; search -> visits; tv, visits -> sales; price")
w = w.causal.explore()
steps = np.random.default_rng(0).normal(size=(400, 30)).cumsum(axis=1)
steps = pd.DataFrame(steps).add_prefix("x")
chains = "; ".join(f"x{i} -> x{i + 1}" for i in range(29) if i % 10 < 9)
many = steps.causal.attach(chains, mechanisms="linear").causal.explore()
weekly = cda.datasets.weekly_sales(104, 2)
panel = weekly.causal.explore()
shop = steps.iloc[:, :5].add_prefix("money_spent_in_the_shop_on_")
shop = shop.assign(grade=np.where(steps.x0 > 0, "high", "low"), note=range(400))
shop = shop.causal.attach([(name, "grade") for name in shop.columns[:5]]).causal.explore()
media = [f"{a}_{b}_spend" for a in ("search", "social") for b in ("brand", "brand_new", "other")]
media = steps.iloc[:, :12].set_axis([*media, *(f"{name}_net" for name in media)], axis=1)
media = media.causal.attach(list(zip(media, media.columns[2:])), mechanisms="linear")
media = media.causal.explore()
ordered = steps.iloc[:, :4].rolling(5).mean().dropna().causal.attach("x0 -> x1; x2; x3")
ordered = ordered.causal.explore()
"""
SMALLEST_TEXT = """root => Math.min(...[...root.querySelectorAll("*")]
    .filter((one) => one.checkVisibility() && one.getBoundingClientRect().width)
    .filter((one) => [...one.childNodes].some((child) => child.nodeType === Node.TEXT_NODE))
    .map((one) => parseFloat(getComputedStyle(one).fontSize) * (one.getScreenCTM?.().a ?? 1)))"""

IDLE_WRITES = """async (root) => {
    const writes = [];
    const watcher = new MutationObserver((records) => writes.push(...records));
    watcher.observe(root, { subtree: true, attributeOldValue: true });
    const slider = root.querySelector("input[type=range]");
    slider.stepDown();
    slider.dispatchEvent(new Event("input"));
    while (root.dataset.state !== "idle") await new Promise((next) => setTimeout(next, 20));
    watcher.disconnect();
    return writes
        .filter(({ target, attributeName, oldValue }) =>
            target.getAttribute(attributeName) === oldValue && attributeName !== "data-state")
        .map(({ target, attributeName }) => `${target.nodeName} ${attributeName}`);
}"""


@pytest.fixture(scope="module")
def opened(lab):
    cells = "w", "many", "panel", "shop", "media", "ordered"
    with lab.notebook(SETUP, *cells, width=1366, height=680) as notebook:
        notebook.explorer(5)
        yield notebook


@pytest.fixture
def notebook(opened):
    yield opened
    assert opened.errors == []


@contextmanager
def resized(notebook, width):
    notebook.page.set_viewport_size({"width": width, "height": 680})
    try:
        yield
    finally:
        notebook.page.set_viewport_size({"width": 1366, "height": 680})


def on_screen(page, *selectors):
    for selector in (".cda-toolbar", ".cda-stage", *selectors):
        expect(page.root.locator(selector).first).to_be_in_viewport(ratio=0.98)


def test_the_whole_loop_fits(notebook):
    page = notebook.explorer(0)
    page.root.evaluate("root => root.scrollIntoView()")
    page.click("tv").type("tv", 51_350_000).click("search")
    on_screen(page, ".cda-controls", ".cda-ranking")
    box = page.control("tv").get_by_label("typed")
    assert box.evaluate("box => box.scrollWidth <= box.clientWidth")
    box.fill("")
    box.blur()
    expect(box).to_have_value("51350000")
    page.press("Reset").press("Edit").drag("sales", "season")
    on_screen(page, ".cda-refusal")
    page.press("Check")
    on_screen(page, ".cda-verdicts", ".cda-findings li")


def test_no_text_is_small_and_colour_shows_how_far_a_node_moved(notebook):
    page = notebook.explorer(1).click("x0").press("shift", "x0").type("x0", 2)
    tints = [
        page.node(name).locator(".cda-card").evaluate("card => getComputedStyle(card).fill")
        for name in ("x1", "x9")
    ]
    near, far = (float(tint.removesuffix(")").split()[-1]) for tint in tints)  # their blue
    assert near < far - 0.1
    for button in ("Zoom out", "Fit the graph", *["Zoom in"] * 3, "Fit the graph"):
        assert page.press(button).root.evaluate(SMALLEST_TEXT) >= 10
    ranking = page.root.get_by_role("group", name="Most moved").get_by_role("button")
    expect(ranking.first).to_contain_text("x1 mean +")
    ranking.first.click()
    expect(page.node("x1")).to_be_focused()
    expect(page.node("x1").locator(".cda-change")).to_be_in_viewport()


def test_a_far_card_names_its_bars_and_is_told_from_its_neighbours(notebook):
    page = notebook.explorer(3).click("money_spent_in_the_shop_on_x0")
    expect(page.root.locator(".cda-far")).to_be_visible()
    names = page.root.locator(".cda-far-text > :first-child").all_text_contents()
    assert sorted(name[-2:] for name in names) == ["de", "x0", "x1", "x2", "x3", "x4"]
    card = page.node("grade")
    expect(card.locator(".cda-far-text .cda-level")).to_have_text(["high", "low"])
    bars = card.locator(".cda-observed").bounding_box()
    label = card.locator(".cda-far-text .cda-level").first.bounding_box()
    assert label["x"] + label["width"] < bars["x"]
    figure = card.locator(".cda-far-text .cda-pill").bounding_box()
    assert figure["y"] > bars["y"] + bars["height"]
    assert page.root.evaluate(IDLE_WRITES) == []


def test_findings_leave_the_toolbar_on_the_screen_and_fit_a_narrow_one(notebook):
    page = notebook.explorer(3).press("Reset").press("Edit")
    page.root.evaluate("root => root.scrollIntoView()")
    on_screen(page.press("Check"), ".cda-verdicts")
    with resized(notebook, 640):
        text = page.root.locator(".cda-findings li p").first
        assert text.bounding_box()["width"] > 0.8 * page.root.bounding_box()["width"]


def test_notes_are_folded_away_so_that_a_finding_can_be_read(notebook):
    page = notebook.explorer(5).press("Edit")
    page.root.evaluate("root => root.scrollIntoView()")
    on_screen(page.press("Check"), ".cda-verdicts", ".cda-findings li p")
    note = page.root.get_by_text("There is autocorrelation")
    expect(note).to_be_hidden()
    page.root.get_by_text("on the search").click()
    expect(note).to_be_visible()


def test_every_card_has_a_name_of_its_own_on_a_narrow_screen(notebook):
    page = notebook.explorer(4)
    with resized(notebook, 640):
        expect(page.root.locator(".cda-remote")).to_be_visible()
        names = page.settle().root.locator(".cda-far-text > :first-child").all_text_contents()
        assert len(set(names) - {""}) == 12
        assert page.root.evaluate(SMALLEST_TEXT) >= 10


@pytest.mark.parametrize("width", [1366, 640])
def test_the_series_is_on_the_screen_with_the_graph_and_a_slider(notebook, width):
    with resized(notebook, width):
        page = notebook.explorer(2).click("tv")
        page.root.evaluate("root => root.scrollIntoView()")
        on_screen(page, ".cda-series", "[data-control] input[type=range]")
        page.press("Reset")


def test_a_drag_limits_an_intervention_whose_effect_fades(notebook):
    page = notebook.explorer(2).click("tv").press("shift", "tv").type("tv", 50)
    expect(page.root.locator(".cda-edge-label").first).to_contain_text("t½")
    page.drag_span(30.5 / 104, 39.5 / 104)
    expect(page.root.get_by_label("Span of time")).to_contain_text("2022-08-01 to 2022-10-03")
    effect = "(panel.preview.sales - weekly.sales).groupby(weekly.week).sum().tolist()"
    effect = notebook.python(effect)
    assert not any(effect[:30])
    assert effect[39] > effect[40] > effect[42] > 0
    code = page.root.get_by_label("Code", exact=True).text_content()
    assert notebook.python(f"{code}.equals(panel.preview)")
    mean = page.root.locator(".cda-observed-trace").get_attribute("d")
    page.root.get_by_label("Unit", exact=True).select_option("region 2")
    expect(page.root.locator(".cda-observed-trace")).not_to_have_attribute("d", mean)
    assert page.settle().root.evaluate(SMALLEST_TEXT) >= 10
    assert page.root.evaluate(IDLE_WRITES) == []
    notebook.python(after="panel.interventions['search'] = cda.Scale(1.0004)")
    expect(page.node("search")).to_contain_text("×1.0004")
    expect(page.root.get_by_label("Span of time")).to_contain_text("2022-08-01 to 2022-10-03")
    page.press("Remove search").type("tv", 50).click("price").press("draw", "price")
    expect(page.root.get_by_label("Span of time")).to_contain_text("set, shift and scale only")
    page.press("Remove price").press("always")
    assert notebook.python("repr(panel.interventions)") == "{'tv': Shift(50)}"


def test_a_response_curve_and_a_contribution(notebook):
    page = notebook.explorer(2).press("Reset").click("price").click("tv").press("Response to")
    expect(page.root.locator(".cda-response")).to_contain_text("contribution of tv to sales")
    for name in ("Response to tv", "Contribution of tv"):
        expect(page.root.get_by_role("img", name=name)).to_be_visible()


def test_lags_are_drawn_and_cut(notebook):
    page = notebook.explorer(2).press("Reset").press("Edit").press("⇢ Lag")
    page.click("price").click("price")
    page.root.get_by_label("Lag in periods").fill("2")
    page.drag("sales", "tv")
    assert sorted(notebook.python("panel.graph.lagged")) == [
        ["price", "price", 1],
        ["sales", "tv", 2],
    ]
    page.press("Explore").root.locator(".cda-edge-label", has_text="t−2").click()
    page.settle()
    assert notebook.python("repr(panel.interventions)") == "{'tv': Cut('sales')}"
