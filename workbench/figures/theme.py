"""One look for every plot, and the pieces that plots are made of.

Plots are built as plain dicts, because Plotly's validation costs more than a run. Beside `data` and
`layout`, a plot's dict has a `name`, and may have `highlights`: outlines that light up at certain times.
"""

from __future__ import annotations

import html
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from ..messages import widths

Spec = dict[str, Any]
Outline = tuple[list[float], list[float]]

FONTS = "system-ui, Liberation Sans, sans-serif, PingFang SC, Microsoft YaHei, Noto Sans CJK SC"
MAX_MARKS = 1000
LETTER = 6.6  # pixels: about the width of a label's letter, in a wide font

INK, FAINT, GRID, PANEL, EDGE, PAPER = "#20262e", "#5f6b78", "#e3e7ec", "#eef2f6", "#9aa6b2", "#fffffe"
DARK = {
    INK: "#e6eaef",
    FAINT: "#a3aeba",
    GRID: "#30363d",
    PANEL: "#242a31",
    EDGE: "#66727f",
    PAPER: "#111112",
}
CLEAR = "rgba(0,0,0,0)"

# Okabe and Ito's colours, which stay distinct with colour blindness. Vermilion is kept for trouble.
BLUE, ORANGE, GREEN, PINK, SKY, YELLOW = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#f0e442"
BAD = "#d55e00"
OLIVE, VIOLET = "#b5a92e", "#8f7fdb"
SERIES = (BLUE, ORANGE, GREEN, PINK, SKY, YELLOW)
DASHES = ("solid", "dash", "dot", "dashdot")


def plain(text: object, limit: int = 110) -> str:
    """Text that Plotly shows as it is: not as markup, a template or TeX."""
    return _escaped(str(text), limit)


@lru_cache(maxsize=1024)  # the bars of a timeline quote the same few lines
def _escaped(text: str, limit: int) -> str:
    short = widths.cut(text, limit)
    return html.escape(short, quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


@lru_cache(maxsize=1024)
def folded(text: str) -> str:
    """A line of code for a hover, in rows that the pipes of a lab are wide enough for."""
    return "<br>".join(map(plain, widths.wrap(widths.cut(text, 110), 80)))


def size(nbytes: float) -> str:
    """A number of bytes, in the largest unit that suits it."""
    for unit, scale in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if nbytes >= scale:
            return f"{nbytes / scale:.4g} {unit}"
    return f"{nbytes:.0f} B"


def swatch(colour: str) -> str:
    """A small square for a key, as Plotly markup."""
    return f'<span style="color:{colour}">■</span>'


def layout(height: int, **settings: Any) -> Spec:
    """A layout in the theme."""
    return {
        "height": height,
        "margin": {"l": 4, "r": 4, "t": 4, "b": 4},
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "font": {"family": FONTS, "size": 12, "color": INK},
        "hoverlabel": {"bgcolor": PANEL, "bordercolor": EDGE, "font": {"color": INK}, "align": "left"},
        "hovermode": "closest",
        "showlegend": False,
        "colorway": list(SERIES),
    } | settings


def axis(**settings: Any) -> Spec:
    """An axis in the theme."""
    return {"gridcolor": GRID, "zeroline": False, "tickfont": {"color": FAINT, "size": 11}} | settings


def hidden_axis(low: float, high: float) -> Spec:
    """An axis that only gives a diagram its coordinates."""
    return {"visible": False, "fixedrange": True, "range": [low, high], "type": "linear"}


def rectangle(left: float, right: float, top: float, bottom: float) -> Outline:
    """The corners of a rectangle."""
    return [left, right, right, left], [top, top, bottom, bottom]


def shapes(outlines: Iterable[Outline], fill: str, edge: str = CLEAR, width: float = 1) -> Spec:
    """Many filled outlines as one trace, which draws far faster than layout shapes."""
    x: list[float | None] = []
    y: list[float | None] = []
    for xs, ys in outlines:
        x += [*xs, xs[0], None]
        y += [*ys, ys[0], None]
    style = {"fill": "toself", "fillcolor": fill, "line": {"color": edge, "width": width}}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "hoverinfo": "skip"} | style


def lines(name: str, strokes: list[Outline], colour: str, dash: str = "solid") -> Spec:
    """Many thin strokes as one trace."""
    x = [value for xs, _ in strokes for value in (*xs, None)]
    y = [value for _, ys in strokes for value in (*ys, None)]
    style = {"line": {"color": colour, "width": 1, "dash": dash}, "hoverinfo": "skip"}
    return {"type": "scatter", "mode": "lines", "name": name, "x": x, "y": y} | style


class Labels:
    """Many labels as one trace, which draws far faster than annotations."""

    def __init__(self) -> None:
        self._rows: list[tuple[float, float, str, str, str, str]] = []

    def add(
        self, x: float, y: float, text: str, side: str = "middle center", colour: str = INK, hover: str = ""
    ) -> None:
        """Put `text`, which is Plotly markup, on the given side of a point."""
        self._rows.append((x, y, text, side, colour, hover))

    def trace(self) -> Spec:
        """The trace."""
        x, y, text, side, colour, hover = ([row[i] for row in self._rows] for i in range(6))
        return {
            "type": "scatter",
            "mode": "text",
            "x": x,
            "y": y,
            "text": text,
            "textposition": side,
            "textfont": {"color": colour, "size": 11},
            "hovertext": hover,
            "hoverinfo": ["text" if words else "none" for words in hover],
            "cliponaxis": False,
        }


def highlight(outline: Outline, colour: str, intervals: Sequence[Sequence[int]]) -> Spec:
    """An outline that is lit while the time cursor is inside one of the (start, end) intervals."""
    return {"x": outline[0], "y": outline[1], "colour": colour, "intervals": intervals}
