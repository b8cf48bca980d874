"""The front end's files."""

import re
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[2]
_IN_WHEEL, _IN_CHECKOUT = _PACKAGE / "_widgets", _PACKAGE.parent / "widgets" / "src"
_FOLDER = _IN_WHEEL if _IN_WHEEL.is_dir() else _IN_CHECKOUT
_MODULES = (
    *("dom", "shapes", "drag", "link", "theme", "snapshot", "stage", "far", "cards", "edges"),
    *("graph", "inputs", "modes", "span", "controls", "ranking", "series", "detail", "footer"),
    *("findings", "gestures", "menu", "editor", "toolbar", "explorer"),
)
_SHEETS = ("page", "controls", "detail", "shapes", "graph", "editor")


def script() -> str:
    """The modules as one, since a widget's script cannot import its neighbours."""
    text = "\n".join((_FOLDER / f"{name}.js").read_text("utf-8") for name in _MODULES)
    return re.sub(r'^import .* from "\./\w+\.js";$', "", text, flags=re.MULTILINE)


def stylesheet() -> str:
    return "\n".join((_FOLDER / f"{name}.css").read_text("utf-8") for name in _SHEETS)
