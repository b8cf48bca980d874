"""Takes the docs' pictures of the explorer in JupyterLab, and runs the tutorials in place."""

from contextlib import contextmanager
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from benchmarks.jupyter import jupyter

ROOT = Path(__file__).resolve().parents[1]
_WIDGET = "application/vnd.jupyter.widget-view+json"
_SETUP = "import pandas_causalda as cda\ndf = cda.datasets.marketing()"
_FLAWED = "season -> tv, search, sales; price, tv, visits -> sales; tv <-> price"


def explorer_pictures():
    with jupyter() as server:
        with _explorer(server, "df", "explorer.png") as page:
            page.click("tv").type("tv", 90).click("price").press("see", "price").type("price", 4)
        with _explorer(server, f"df.causal.attach({_FLAWED!r})", "explorer-edit.png") as page:
            page.press("Edit").press("Check")
        with _explorer(
            server, "cda.datasets.weekly_sales()", "explorer-time.png", ".cda-charts"
        ) as page:
            page.click("tv").press("shift", "tv").type("tv", 80).drag_span(0.42, 0.47)


@contextmanager
def _explorer(server, frame: str, file_name: str, below: str = ".cda-detail"):
    """The widget of that frame. When the block ends, it is saved down to the part ``below``."""
    with server.notebook(_SETUP, f"{frame}.causal.explore()", width=1120, scale=1.5) as notebook:
        yield (page := notebook.explorer())
        notebook.page.mouse.move(0, 0)
        notebook.page.evaluate("document.activeElement.blur()")
        box, end = page.root.bounding_box(), page.root.locator(below).bounding_box()
        clip = box | {"height": end["y"] - box["y"] + 1}
        notebook.page.screenshot(path=ROOT / "docs" / file_name, clip=clip)


def _kept(output) -> bool:
    """Of an explorer, only its picture stays, and as an image alone."""
    data = output.get("data", {})
    if "cda-snapshot" in data.get("text/html", ""):
        del data["text/html"]
    return _WIDGET not in data


def run_tutorial(path, last_cell=None):
    """The notebook with fresh outputs. Without widget state, readers see the widgets' pictures."""
    notebook = nbformat.read(path, as_version=4)
    notebook.cells += [nbformat.v4.new_code_cell(last_cell)] if last_cell else []
    NotebookClient(notebook, store_widget_state=False, record_timing=False).execute()
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        cell.outputs = list(filter(_kept, cell.outputs))
    return notebook


if __name__ == "__main__":
    explorer_pictures()
    for path in sorted((ROOT / "tutorials").glob("*.ipynb")):
        nbformat.write(run_tutorial(path), path)
