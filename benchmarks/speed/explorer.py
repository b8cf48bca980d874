"""From slider move to paint in JupyterLab, beside ipywidgets.interact with DoWhy and matplotlib.

With --quick, only the cases of 10 nodes and of the panel are timed, and nothing is published.
"""

import sys

import numpy as np

from benchmarks.jupyter import jupyter
from benchmarks.page import publish
from benchmarks.timing import markdown

WARM_UP = 3

WORLD = """
import networkx as nx
import pandas_causalda as cda
cda.set_progress(False)
world = cda.datasets.random_model({nodes}, density={density}, family="sigmoid", random_state=1)
df = world.sample({rows}, random_state=0)
graph = world.graph.to_networkx()
cause = max(world.graph.nodes, key=lambda node: len(nx.descendants(graph, node)))
"""
PANEL = """
import pandas_causalda as cda
cda.set_progress(False)
df, cause = cda.datasets.weekly_sales(weeks=156, regions=8), "tv"
"""
OURS = "df.causal.explore(do={cause: 0})"
EMPTY = """
import anywidget, traitlets

class Empty(anywidget.AnyWidget):
    _esm = '''export default {render({model, el}) {
        el.innerHTML = '<div class="empty"><input type="range" min="-2" max="2" step="any"></div>';
        const [root, slider] = el.querySelectorAll("*");
        slider.oninput = () => (model.set("asked", slider.valueAsNumber), model.save_changes());
        model.on("change:answer", () => (root.dataset.answer = model.get("answer")));
    }}'''
    asked, answer = traitlets.Float().tag(sync=True), traitlets.Float().tag(sync=True)

widget = Empty()
traitlets.dlink((widget, "asked"), (widget, "answer"))
widget
"""
PEER = """
import ipywidgets, matplotlib.pyplot as plt, numpy as np
from dowhy import gcm
gcm.config.disable_progress_bars()
model = gcm.StructuralCausalModel(graph)
gcm.auto.assign_causal_mechanisms(model, df)
gcm.fit(model, df)
bins = np.linspace(-4, 4, 29)
observed = {name: np.histogram(df[name], bins, density=True)[0] for name in df}

@ipywidgets.interact(value=(-2.0, 2.0, 0.01))
def draw(value=0.0):
    rows = gcm.interventional_samples(model, {cause: lambda _: value}, num_samples_to_draw=5000)
    figure, panels = plt.subplots(2, 5, figsize=(10, 4))
    for name, axes in zip(df, panels.flat):
        axes.stairs(observed[name], bins, fill=True, color="0.8")
        axes.stairs(np.histogram(rows[name], bins, density=True)[0], bins)
        axes.set(title=name, yticks=[])
    plt.show()
"""

# Each move waits until the page holds the new picture, and then for the frame that paints it.
MOVES = """async (root, [ours, count, middle, reach]) => {
    const picture = () => ours ? root.dataset.answer : root.querySelector("img")?.src;
    const times = [];
    for (let move = 0; move < count; move++) {
        await new Promise((rested) => setTimeout(rested, 40 + 17 * Math.random()));
        const [before, value] = [picture(), middle + reach * Math.sin(move + 1)];
        const changed = new Promise((done) => {
            const watcher = new MutationObserver(() => {
                if (picture() && picture() !== before) done(watcher.disconnect());
            });
            watcher.observe(root, { attributes: true, childList: true, subtree: true });
        });
        const start = performance.now();
        if (ours) {
            const slider = root.querySelector("input[type=range]");
            slider.value = value;
            slider.dispatchEvent(new Event("input"));
        } else root.querySelector(".noUi-target").noUiSlider.set(value);
        await changed;
        if (!ours) await root.querySelector("img").decode();
        await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
        times.push(performance.now() - start);
    }
    return times;
}"""
DRAG = """async (root) => {
    const slider = root.querySelector("input[type=range]");
    for (let step = 1; step <= 100; step++) {
        await new Promise((next) => setTimeout(next, 2));
        slider.value = step / 100;
        slider.dispatchEvent(new Event("input"));
    }
    return Number(root.dataset.answer);
}"""


def ours(server, **world):
    with server.notebook(WORLD.format(**world), f"widget = {OURS}; widget") as notebook:
        page = notebook.explorer()
        times = page.root.evaluate(MOVES, [True, 100 + WARM_UP, 0, 1.5])[WARM_UP:]
        at_release = page.root.evaluate(DRAG)
        later = int(page.settle().root.get_attribute("data-answer")) - at_release
        assert notebook.python("widget.interventions[cause]") == 1
        return times, f"{later - 1} after the one in flight"


def over_time(server, span):
    """The series of sales is redrawn at each move too."""
    with server.notebook(PANEL, OURS) as notebook:
        page = notebook.explorer().press("in a span" if span else "always")
        return page.root.evaluate(MOVES, [True, 100 + WARM_UP, 100, 90])[WARM_UP:], ""


def empty(server):
    """What the notebook itself takes to pass a number to the kernel and back."""
    with server.notebook(EMPTY) as notebook:
        root = notebook.page.locator(".empty")
        return root.evaluate(MOVES, [True, 100 + WARM_UP, 0, 1.5])[WARM_UP:], ""


def peer(server, **world):
    with server.notebook(WORLD.format(**world), PEER) as notebook:
        root = notebook.page.locator(".widget-interact")
        root.locator("img").wait_for(timeout=300_000)
        return root.evaluate(MOVES, [False, 30 + WARM_UP, 0, 1.5])[WARM_UP:], ""


def table(quick=False):
    small = {"nodes": 10, "density": 0.3, "rows": 2000}
    cases = {
        "Explorer: 10 nodes, 2,000 rows": (ours, small),
        "Explorer: 8 regions × 156 weeks": (over_time, {"span": False}),
        "Explorer: 8 regions × 156 weeks, in a span": (over_time, {"span": True}),
        "A widget that computes and draws nothing": (empty, {}),
    }
    further = {
        "Explorer: 10 nodes, 1,000,000 rows": (ours, small | {"rows": 1_000_000}),
        "Explorer: 37 nodes, 2,000 rows": (ours, small | {"nodes": 37, "density": 0.07}),
        "Explorer: 107 nodes, 2,000 rows": (ours, small | {"nodes": 107, "density": 0.027}),
        "`interact`, DoWhy and matplotlib: 10 nodes, 2,000 rows": (peer, small),
    }
    rows = []
    with jupyter() as server:
        for name, (measure, world) in (cases if quick else cases | further).items():
            times, settling = measure(server, **world)
            rows.append(
                (name, *(f"{ms:.1f} ms" for ms in np.percentile(times, [50, 95])), settling)
            )
    return markdown(("Case", "Median", "95th percentile", "Updates once a drag ends"), rows)


if __name__ == "__main__":
    print(text := table(quick := "--quick" in sys.argv))
    if not quick:
        publish("explorer", text)
