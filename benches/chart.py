"""Panels of grouped bars, side by side, as SVG."""

from collections.abc import Callable
from dataclasses import dataclass
from html import escape

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLORS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#555555"]
MARGIN, LABELS, PANEL, LONGEST_BAR, BAR, GAP, LINE = 14, 86, 270, 215, 13, 10, 19


@dataclass(frozen=True)
class Panel:
    title: str
    # By row and series.
    values: dict[tuple[str, str], float]


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(words)}</text>'


def bar(x: float, y: float, width: float, series: int) -> str:
    color = COLORS[series % len(COLORS)]
    return f'<rect x="{x}" y="{y}" width="{width:.1f}" height="{BAR - 1}" fill="{color}"/>'


def draw(
    panels: list[Panel], rows: list[str], series: list[str], label: Callable[[float], str]
) -> str:
    """Each panel has a linear scale of its own, from zero."""
    parts = []
    for index, name in enumerate(series):
        y = MARGIN + index * LINE
        parts += [bar(MARGIN + LABELS, y, 24, index), text(MARGIN + LABELS + 31, y + 10, name)]
    top, pitch = MARGIN + (len(series) + 2) * LINE, len(series) * BAR + GAP
    for index, row in enumerate(rows):
        middle = top + index * pitch + (pitch - GAP) / 2
        parts.append(text(MARGIN + LABELS - 8, middle + 4, row, 'text-anchor="end"'))
    for index, panel in enumerate(panels):
        left, most = MARGIN + LABELS + index * PANEL, max(panel.values.values(), default=1.0)
        parts.append(text(left, top - 12, panel.title, 'font-weight="bold"'))
        for (row, name), value in panel.values.items():
            y = top + rows.index(row) * pitch + series.index(name) * BAR
            length = LONGEST_BAR * value / most
            parts.append(bar(left, y, length, series.index(name)))
            parts.append(text(left + length + 4, y + 10, label(value), 'font-size="10"'))
    width, height = MARGIN + LABELS + len(panels) * PANEL, top + len(rows) * pitch + MARGIN
    size = f'width="{width}" height="{height}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}"'
    head += ' font-family="sans-serif" font-size="12" fill="#222">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])
