"""What the page says after one step has followed another."""

import pytest
from playwright.sync_api import expect

SETUP = """
import numpy as np
import pandas as pd
import pandas_causalda as cda
steps = np.random.default_rng(3).uniform(-1, 1, (200, 3)).cumsum(axis=1)
df = pd.DataFrame(steps, columns=list("abc"))
draft = df.causal.explore()
dated = df.assign(day=pd.date_range("2024-01-01", periods=200))
dated = dated.causal.attach("a -> b -> c", time="day", mechanisms="linear").causal.explore()
labels = df.assign(a=["common"] * 150 + ["less"] * 49 + ["once"])
labels = labels.causal.attach("a -> b").causal.explore()
"""


@pytest.fixture(scope="module")
def notebook(lab):
    with lab.notebook(SETUP, "draft", "dated", "labels") as notebook:
        notebook.explorer(2)
        yield notebook


def test_suggestions_are_withdrawn_while_a_column_is_out(notebook):
    page = notebook.explorer(0).press("Discover")
    findings = page.root.locator(".cda-findings li")
    expect(findings).to_have_count(2)
    page.node("b").press("Delete")
    expect(page.root.locator(".cda-verdicts")).to_contain_text("Discover again")
    expect(findings).to_have_count(0)
    page.settle().press("Bring b into the graph")
    expect(findings).to_have_count(2)


def test_a_mediator_that_is_shifted_in_a_span_passes_an_effect_on(notebook):
    page = notebook.explorer(1).click("a").press("shift", "a").type("a", 0.5).drag_span(0.25, 0.75)
    page.click("b").press("shift", "b").type("b", 0.5)
    change = page.node("c").locator("title").first.text_content()
    assert float(change.removeprefix("c: mean ")) == pytest.approx(0.5, abs=0.1)


def test_the_first_click_passes_over_a_level_with_one_row(notebook):
    expect(notebook.explorer(2).click("a").node("a")).to_contain_text("do = less")
