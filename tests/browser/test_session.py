"""The explorer through a notebook's life: other cells, running again, saving and restarting."""

import base64
import io

import pandas as pd
import pytest
from matplotlib.image import imread
from playwright.sync_api import expect

SETUP = """
import gc
import pandas_causalda as cda
df = cda.datasets.marketing()
df["note"] = "=1+1"
"""
SUMMER = 'df[df.season == "summer"].causal.explore()'
# In the first picture, of the colour that marks what is seen.
BLUE_PIXELS = """(() => {
    const image = document.querySelector(".cda-snapshot img");
    if (!image?.naturalWidth) return NaN;
    const canvas = new OffscreenCanvas(image.naturalWidth, image.naturalHeight).getContext("2d");
    canvas.drawImage(image, 0, 0);
    const { data } = canvas.getImageData(0, 0, image.naturalWidth, image.naturalHeight);
    return new Uint32Array(data.buffer).filter((pixel) => pixel === 0xffb27200).length;
})()"""


@pytest.fixture(scope="module")
def notebook(lab):
    with lab.notebook(SETUP, SUMMER, "w = df.causal.explore()\ndisplay(w)") as notebook:
        notebook.explorer(1)
        yield notebook


def shown(page, label="Code"):
    return page.root.get_by_label(label, exact=True).text_content()


def test_the_code_and_the_download_give_the_rows_of_a_widget_without_a_name(notebook):
    page = notebook.explorer(0).click("tv").type("tv", 7).press("Augment")
    for label in ("Code", "Result", "Code for the result"):
        assert notebook.python(f"list(set(({shown(page, label)}).season))") == ["summer"]
    with notebook.page.expect_download() as download:
        page.press("Download CSV")
    rows = pd.read_csv(download.value.path())
    assert rows.tv.tolist() == notebook.python(f"{shown(page, 'Result')}.tv.tolist()")
    assert rows.note[0] == "'=1+1"


def test_the_code_follows_what_other_cells_do_to_a_name(notebook):
    code = notebook.explorer(1).root.get_by_label("Code", exact=True)
    expect(code).to_have_text("df.causal.sample(5000, random_state=0)")
    notebook.python(after="df['tv'] += 1")
    expect(code).to_contain_text("w.frame.causal.sample(")
    notebook.python(after="df = w.frame")
    expect(code).to_contain_text("df.causal.sample(")


def test_the_notebook_gets_its_keys_and_a_drawing_is_offered_back(notebook):
    page, keyboard = notebook.explorer(1).press("Edit").drag("price", "tv"), notebook.page.keyboard
    first = notebook.python("str(w._key)")
    page.node("tv").focus()
    with notebook.page.expect_response(
        lambda answer: answer.request.method == "PUT" and notebook.name in answer.url
    ):
        keyboard.press("Control+s")
    keyboard.press("Escape")
    expect(notebook.page.locator(".cda-explorer:focus-within")).to_have_count(0)
    page.node("tv").focus()
    keyboard.press("Shift+Enter")
    expect(page.root.get_by_text("You edited this graph before")).to_be_visible()
    page.settle().press("Restore the drawing")
    assert notebook.python("w.graph.parents('tv')") == ["price", "season"]
    assert not notebook.python(f"{first!r} in cda.Explorer.opened", after="gc.collect()")
    assert notebook.errors == []


def test_a_restart_disconnects_and_reopening_shows_the_last_picture(notebook):
    page, pictures = notebook.explorer(0), notebook.page.locator(".cda-snapshot img")
    expect(pictures.first).to_be_hidden()
    page.press("Reset")
    notebook.page.wait_for_function(f"{BLUE_PIXELS} === 0", polling=250)
    page.click("tv").press("see", "tv")
    notebook.page.wait_for_function(f"{BLUE_PIXELS} > 100", polling=250)
    notebook.command("docmanager:save")
    notebook.page.evaluate(f"{notebook.KERNEL}.restart()")
    for index in (0, 1):
        expect(notebook.explorer(index).root).to_contain_text("Disconnected: run the cell again")
    notebook.shut_down()
    notebook.open()
    outputs = notebook.page.locator(".jp-OutputArea-output")
    expect(outputs.filter(has_text="model not found")).to_have_count(2)
    expect(outputs.filter(has_text="model not found", visible=True)).to_have_count(0)
    expect(pictures.filter(visible=True)).to_have_count(2)
    notebook.page.wait_for_function(f"{BLUE_PIXELS} > 100", polling=250)


def test_a_kernel_that_is_shut_down_is_noticed_at_the_next_move(notebook):
    notebook.command("notebook:run-all-cells")
    page = notebook.explorer(1).settle()
    notebook.page.evaluate(f"{notebook.PANEL}.sessionContext.shutdown()")
    page.node("tv").dispatch_event("click")
    expect(page.root).to_contain_text("Disconnected: run the cell again")


def test_copied_code_gives_no_other_rows_after_a_restart(lab):
    with lab.notebook(SETUP, SUMMER) as notebook:
        code = shown(notebook.explorer())
        rows = notebook.python(f"{code}.tv.tolist()")
    with lab.notebook(SETUP, SUMMER.replace("==", "!=")) as notebook:
        notebook.explorer()
        with pytest.raises(AssertionError, match="is gone"):
            notebook.python(f"{code}.tv.tolist()")
        assert notebook.python(f"{code}.tv.tolist()", after=f"again = [{SUMMER}]") == rows


def test_the_saved_picture_holds_an_edge_that_swings_out_of_the_layout(lab):
    cell = "w = df.causal.attach('search; season; tv').causal.explore()\nw"
    with lab.notebook(SETUP, cell) as notebook:
        page = notebook.explorer().press("Edit").drag("search", "tv")
        page.press("↔ Hidden cause").drag("search", "tv")
        notebook.python(after="w.given = {'season': 'summer'}")  # marks the picture to wait for
        notebook.page.wait_for_function(f"{BLUE_PIXELS} > 100", polling=250)
        notebook.command("docmanager:save")
        notebook.shut_down()
        notebook.open()
        address = notebook.page.locator(".cda-snapshot img").get_attribute("src")
    pixels = imread(io.BytesIO(base64.b64decode(address.partition(",")[2])))
    for border in (pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]):
        assert (border == border[0]).all()
