"""The two kinds of shape. Coordinates are pixels, with y pointing down.

A style is a name: the widget's CSS and the figure's style table each say how it looks.
"""

from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

FONT_SIZES = {"name": 14, "heading": 12, "badge": 12, "small": 12, "label": 10.5, "tick": 10.5}
"""A card's text is large, since the page draws cards at a smaller scale and no text below 10."""
_BULGE = 0.552
"""Makes a cubic curve a quarter circle."""


class Path(NamedTuple):
    style: str
    outline: str
    """SVG path data, with absolute M, L, H, V, C and Z alone."""


class Text(NamedTuple):
    style: str
    text: str
    x: float
    y: float
    anchor: str = "start"


Shape = Path | Text


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def x(self, share: float) -> float:
        return round(self.left + share * self.width, 1)

    def y(self, share: float) -> float:
        return round(self.bottom - share * self.height, 1)


def line(points: Iterable[tuple[float, float]]) -> str:
    numbers = tuple(chain.from_iterable(points))
    return "M" + "L".join(["%.1f %.1f"] * (len(numbers) // 2)) % numbers


def rectangle(left: float, top: float, right: float, bottom: float) -> str:
    return line([(left, top), (right, top), (right, bottom), (left, bottom)]) + "Z"


@lru_cache(1024)
def rounded(left: float, top: float, right: float, bottom: float, radius: float) -> str:
    r, k = radius, (1 - _BULGE) * radius
    corners = [
        [(left, top + r), (left, top + k), (left + k, top), (left + r, top)],
        [(right - r, top), (right - k, top), (right, top + k), (right, top + r)],
        [(right, bottom - r), (right, bottom - k), (right - k, bottom), (right - r, bottom)],
        [(left + r, bottom), (left + k, bottom), (left, bottom - k), (left, bottom - r)],
    ]
    arcs = (
        "{:.1f} {:.1f}C{:.1f} {:.1f} {:.1f} {:.1f} {:.1f} {:.1f}".format(*sum(corner, ()))
        for corner in corners
    )
    return "M" + "L".join(arcs) + "Z"


def oval(x: float, y: float, across: float, up: float) -> str:
    quarter = [1 + _BULGE * 1j, _BULGE + 1j, 1j]
    turns = ([point * 1j**turn for point in quarter] for turn in range(4))
    arcs = (" ".join(f"{x + across * p.real:.1f} {y + up * p.imag:.1f}" for p in t) for t in turns)
    return f"M{x + across:.1f} {y:.1f}C{'C'.join(arcs)}Z"
