"""A graph alone, as an SVG picture that reads on light and dark pages."""

from collections.abc import Sequence
from html import escape

from pandas_causalda._types import Name
from pandas_causalda.graph.layers import Edge
from pandas_causalda.graph.layout import lay_out
from pandas_causalda.lettering import shorten, text_width

_FONT_SIZE = 13
_HEIGHT = 30
_PAGE_WIDTH = 900


def graph_svg(nodes: Sequence[Name], edges: Sequence[Edge]) -> str:
    labels = {node: shorten(str(node), 170, _FONT_SIZE) for node in nodes}
    width = 22 + max(text_width(label, _FONT_SIZE) for label in labels.values())
    across, down = lay_out(nodes, edges, (width, _HEIGHT))
    layout = across if across.width <= max(_PAGE_WIDTH, down.width) else down
    lines = "".join(route.line for route in layout.routes.values())
    heads = "".join(route.head for route in layout.routes.values())
    cards = "".join(
        f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{_HEIGHT}" rx="7" '
        f'fill="#f4f6f8" stroke="#8a939d"/>'
        f'<text x="{x + width / 2:.1f}" y="{y + 19.5:.1f}">{escape(labels[node])}</text>'
        for node, (x, y) in layout.corners.items()
    )
    size = f"{layout.width:.0f}", f"{layout.height:.0f}"
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{size[0]}" height="{size[1]}" '
        f'viewBox="0 0 {size[0]} {size[1]}" role="img" aria-label="Causal graph" fill="#1c2127" '
        f'font-family="system-ui, sans-serif" font-size="{_FONT_SIZE}" text-anchor="middle">'
        f'<path d="{lines}" fill="none" stroke="#8a939d" stroke-width="1.3"/>'
        f'<path d="{heads}" fill="#8a939d"/>{cards}</svg>'
    )
