"""Takes the README's picture of the explorer in JupyterLab, and runs the tutorials in place."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

from tests.browser.jupyter import jupyter

ROOT = Path(__file__).resolve().parents[1]
CELLS = ("import pandas_causalda as cda\ndf = cda.datasets.marketing()", "df.causal.explore()")


def explorer_picture():
    with jupyter() as server, server.notebook(*CELLS, width=1120, scale=1.5) as notebook:
        page = notebook.explorer()
        page.click("tv").type("tv", 90).click("price").press("see", "price").type("price", 4)
        notebook.page.mouse.move(0, 0)
        notebook.page.evaluate("document.activeElement.blur()")
        box, end = page.root.bounding_box(), page.root.locator(".cda-detail").bounding_box()
        clip = box | {"height": end["y"] - box["y"] + 1}
        notebook.page.screenshot(path=ROOT / "docs" / "explorer.png", clip=clip)


def run_tutorial(path):
    """The notebook with fresh outputs. Without widget state, readers see the widgets' pictures."""
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, store_widget_state=False, record_timing=False).execute()
    for output in (output for cell in notebook.cells for output in cell.get("outputs", [])):
        output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
    return notebook


if __name__ == "__main__":
    explorer_picture()
    for path in sorted((ROOT / "tutorials").glob("*.ipynb")):
        nbformat.write(run_tutorial(path), path)
