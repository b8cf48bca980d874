"""Places equal cards in layers and routes the edges between them, for any picture of a graph."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pandas_causalda._types import Name
from pandas_causalda.graph.layers import Edge, Layers, Slot, arrange

MARGIN = 18.0
_LAYER_GAP = 54.0
_CARD_GAP = 24.0
_LANE = 11.0
_ARROW = 8.0

Point = tuple[float, float]


class Route(NamedTuple):
    """An edge as SVG paths, and a point on it for a mark."""

    line: str
    head: str
    middle: Point


@dataclass(frozen=True)
class Layout:
    width: float
    height: float
    corners: dict[Name, Point]
    """The top left of each card."""
    routes: dict[Edge, Route]


def lay_out(
    order: Sequence[Name], edges: Sequence[Edge], card: Point, headroom: float = 0
) -> tuple[Layout, Layout]:
    """The graph from left to right, and from top to bottom, ``headroom`` clear of each card."""
    layers = arrange(order, edges)
    return _layout(layers, card, 0, downward=False), _layout(layers, card, headroom, downward=True)


def _layout(arranged: Layers, card: Point, clear: float, *, downward: bool) -> Layout:
    length, breadth = card[::-1] if downward else card

    def turned(along: float, across: float) -> Point:
        return (across, along) if downward else (along, across)

    across = _spread(arranged, breadth)
    along: dict[Slot, float] = {}
    start = MARGIN
    for layer in arranged.layers:
        along |= dict.fromkeys(layer, start)
        # Steep edges need a wider gap to stay apart.
        rise = max((abs(across[s] - across[t]) for s in layer for t in s.after), default=0)
        start += length + clear + _LAYER_GAP * (0.85 + min(rise / 900, 0.9))

    def port(slot: Slot, other: Slot, fellows: list[Slot]) -> float:
        """Edges share a card's side in the order of where they lead."""
        step = min(12.0, 0.7 * breadth / len(fellows))
        place = sorted(fellows, key=across.__getitem__).index(other)
        return across[slot] + step * (place - (len(fellows) - 1) / 2)

    routes = {}
    for edge, chain in arranged.chains.items():
        first, *passing, last = chain
        points = [(along[first] + length, port(first, chain[1], first.after))]
        points += [(along[slot] + end, across[slot]) for slot in passing for end in (0, length)]
        points.append((along[last] - clear, port(last, chain[-2], last.before)))
        routes[edge] = _route(points if first.node == edge[0] else points[::-1], downward)
    corners = {
        slot.node: turned(along[slot], across[slot] - breadth / 2)
        for slot in along
        if slot.node is not None
    }
    far = max(place + (breadth / 2 if s.node is not None else 0) for s, place in across.items())
    return Layout(*turned(max(along.values()) + length + MARGIN, far + MARGIN), corners, routes)


def _spread(arranged: Layers, breadth: float) -> dict[Slot, float]:
    """Each slot as near its neighbours as its layer allows. Long edges pull hardest."""
    from scipy.optimize import isotonic_regression

    def half(slot: Slot) -> float:
        return _LANE / 2 if slot.node is None else (breadth + _CARD_GAP) / 2

    layers = arranged.layers
    packed = [np.cumsum([0] + [half(a) + half(b) for a, b in pairwise(row)]) for row in layers]
    place = {
        slot: float(offset - offsets[-1] / 2)
        for layer, offsets in zip(layers, packed, strict=True)
        for slot, offset in zip(layer, offsets, strict=True)
    }
    rounds = max(4, min(40, 8000 // len(place)))
    for round_ in range(rounds):
        for layer, offsets in list(zip(layers, packed, strict=True))[:: -1 if round_ % 2 else 1]:
            pulls, targets = np.empty((2, len(layer)))
            for index, slot in enumerate(layer):
                # Later rounds favour the nearest neighbours, which makes edges straight.
                reach = 4.0 if round_ > rounds / 2 else 400.0
                pull, moment = (0.0 if slot.node is None else 0.35 / (abs(place[slot]) + 400)), 0.0
                for other in slot.before + slot.after:
                    weight = 4 if slot.node is None and other.node is None else 1
                    own = weight / (abs(place[other] - place[slot]) + reach)
                    pull, moment = pull + own, moment + own * place[other]
                pulls[index], targets[index] = pull, moment / pull
            fitted = isotonic_regression(targets - offsets, weights=pulls).x + offsets
            place.update(zip(layer, fitted.tolist(), strict=True))
    gaps: dict[Slot, list[tuple[Slot, float]]] = {slot: [] for slot in place}
    for upper, lower in (pair for layer in layers for pair in pairwise(layer)):
        gaps[lower].append((upper, half(upper) + half(lower)))
        gaps[upper].append((lower, -half(upper) - half(lower)))
    for _ in range(3):
        for chain in arranged.chains.values():
            _straighten(chain[1:-1], place, gaps)
    top = min(at - (breadth / 2 if slot.node is not None else 0) for slot, at in place.items())
    return {slot: at - top + MARGIN for slot, at in place.items()}


def _straighten(
    run: list[Slot], place: dict[Slot, float], gaps: dict[Slot, list[tuple[Slot, float]]]
) -> None:
    """Level a long edge over each stretch where its neighbours leave a common lane."""
    while run:
        low, high, length = -np.inf, np.inf, 0
        for slot in run:
            floor = max([low, *(place[other] + gap for other, gap in gaps[slot] if gap > 0)])
            ceiling = min([high, *(place[other] + gap for other, gap in gaps[slot] if gap < 0)])
            if length and floor > ceiling + _LANE / 3:
                break
            low, high, length = floor, ceiling, length + 1
        level = min(max(place[run[length // 2]], low), high)
        place.update(dict.fromkeys(run[:length], level))
        run = run[length:]


def _route(points: list[Point], downward: bool) -> Route:
    """Curves in the gaps between layers, and straight runs past the cards."""

    def text(*spots: Point) -> str:
        return " ".join("{:.1f} {:.1f}".format(*spot[:: -1 if downward else 1]) for spot in spots)

    tip, side = points[-1]
    base = tip - (_ARROW if tip > points[0][0] else -_ARROW)
    points = [*points[:-1], (base, side)]
    line = f"M{text(points[0])}"
    for (x0, y0), (x1, y1) in pairwise(points):
        line += f"C{text(((x0 + x1) / 2, y0), ((x0 + x1) / 2, y1), (x1, y1))}"
    head = f"M{text((tip, side))}L{text((base, side - 3.6))}L{text((base, side + 3.6))}Z"
    before, after = points[len(points) // 2 - 1 : len(points) // 2 + 1]
    x, y = (before[0] + after[0]) / 2, (before[1] + after[1]) / 2
    return Route(line, head, (y, x) if downward else (x, y))
