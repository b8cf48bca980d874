"""Draws the views' shapes on a matplotlib figure."""

import re
from collections.abc import Iterable
from typing import Any

from matplotlib.patches import PathPatch
from matplotlib.path import Path as Outline
from matplotlib.transforms import Affine2D

from pandas_causalda.display.notebook import (
    BLUE,
    GREY,
    INK,
    MUTED,
    ORANGE,
    PIXELS_PER_INCH,
    Picture,
)
from pandas_causalda.viz.views.shapes import FONT_SIZES, Path, Shape

_POINTS_PER_PIXEL = 72 / PIXELS_PER_INCH
_TEAL = "#12917a"

_PATHS: dict[str, dict[str, Any]] = {
    "card": {"fc": "white", "ec": "#c3c9d0"},
    "latent": {"ec": GREY, "lw": 1.3, "ls": (0, (4, 3))},
    "moved": {"ec": "#e8b48f"},
    "doing": {"ec": ORANGE, "lw": 2},
    "seeing": {"ec": BLUE, "lw": 2},
    "pill": {"lw": 1},
    "pill doing": {"fc": ORANGE},
    "pill seeing": {"fc": BLUE},
    "change": {"fc": "#fdf1e8", "ec": "#e8b48f"},
    "outside": {"fc": "#f0e442", "ec": "#8f8500"},
    "observed": {"fc": "#cdd2d8"},
    "observed-solid": {"fc": "#a4acb5"},
    "model": {"ec": "#39424c"},
    "scenario": {"fc": "#e8741c48", "ec": ORANGE, "lw": 1.5},
    "scenario-solid": {"fc": "#e06c14"},
    "axis": {"ec": "#b4bbc3"},
    "edge": {"ec": GREY, "lw": 1.3},
    "edge active": {"ec": ORANGE},
    "edge removed": {"ec": "#b4bbc3", "ls": (0, (3, 3))},
    "edge added": {"ec": BLUE, "lw": 2},
    "edge lagged": {"ec": _TEAL},
    "head lagged": {"fc": _TEAL},
    "lag": {"fc": _TEAL},
    "hidden": {"ls": (0, (5, 4))},
    "head": {"fc": GREY},
    "head active": {"fc": ORANGE},
    "head removed": {"fc": "#cdd2d8"},
    "head added": {"fc": BLUE},
    "cross": {"ec": INK, "lw": 1.5},
}
_TEXTS: dict[str, dict[str, Any]] = {
    "name": {"color": INK, "weight": "bold"},
    "heading": {"color": INK},
    "accent": {"color": ORANGE},
    "aside": {"style": "italic"},
    "on-doing": {"color": "white"},
    "on-lag": {"color": "white"},
    "on-seeing": {"color": "white"},
    "on-change": {"color": "#8f3a00"},
    "on-outside": {"color": INK},
}
_ALIGNMENT = {"start": "left", "middle": "center", "end": "right"}
_CODES = {"M": Outline.MOVETO, "L": Outline.LINETO, "C": Outline.CURVE4, "Z": Outline.CLOSEPOLY}


class Canvas:
    def __init__(self, width: float, height: float) -> None:
        size = width / PIXELS_PER_INCH, height / PIXELS_PER_INCH
        self.figure = Picture(figsize=size, facecolor="white")
        self.figure.set_layout_engine("none")
        self._axes = self.figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
        self._axes.set_axis_off()

    def draw(self, shapes: Iterable[Shape], x: float = 0, y: float = 0) -> None:
        transform = Affine2D().translate(x, y) + self._axes.transData
        for shape in shapes:
            words = shape.style.split()
            if isinstance(shape, Path):
                look = _merged({"fc": "none", "ec": "none", "lw": 1}, _PATHS, words)
                look["lw"] *= _POINTS_PER_PIXEL
                patch = PathPatch(_outline(shape.outline), transform=transform, **look)
                self._axes.add_artist(patch)
            else:
                self._axes.text(
                    shape.x,
                    shape.y,
                    shape.text,
                    transform=transform,
                    size=FONT_SIZES[words[0]] * _POINTS_PER_PIXEL,
                    ha=_ALIGNMENT[shape.anchor],
                    parse_math=False,
                    usetex=False,
                    **_merged({"color": MUTED}, _TEXTS, words),
                )


def _merged(look: dict[str, Any], table: dict[str, Any], words: list[str]) -> dict[str, Any]:
    """Each word of a style adds to the look, and then its first two together."""
    for key in (*words, " ".join(words[:2])):
        look = look | table.get(key, {})
    return look


def _outline(data: str) -> Outline:
    vertices: list[tuple[float, float]] = []
    codes = []
    for command, text in re.findall(r"([MLHVCZ])([^MLHVCZ]*)", data):
        numbers = [float(part) for part in text.split()] or [0, 0]
        if command in "HV":
            x, y = vertices[-1]
            command, numbers = "L", [numbers[0], y] if command == "H" else [x, numbers[0]]
        vertices += zip(numbers[::2], numbers[1::2], strict=True)
        codes += [_CODES[command]] * (len(numbers) // 2)
    return Outline(vertices, codes)
