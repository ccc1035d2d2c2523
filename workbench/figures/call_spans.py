"""Library calls on the timeline: a span over each call's instructions. A click opens one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ..machine.trace import Instruction
from ..messages import say, widths
from . import theme
from .rows import Row
from .theme import Spec, plain
from .views import Window

TRACK = 16  # pixels
_MOST_TRACKS = 3
_MOST_SPANS = 200  # more would be slivers. Zooming in brings them back
_LETTERS = 85  # about how many fit across the plot
_COLOURS = (
    theme.OLIVE,
    theme.SKY,
    theme.PINK,
    theme.GREEN,
    theme.ORANGE,
    theme.BLUE,
    theme.VIOLET,
    theme.YELLOW,
)
_TINT = "4d"  # the opacity of a span, to follow a colour's six digits


class Span(NamedTuple):
    """One call's instructions on one core."""

    name: str
    instructions: list[Instruction]
    start: int
    end: int


def spans_of(rows: list[Row]) -> list[Span]:
    """The calls that a core's rows have part of, in the order of their starts."""
    if not rows:
        return []
    # Of a Matmul call, a vector core has only some copies. Its span stands over the cube core.
    working = [row for row in rows if row.view.block.kind == "cube" or row.pipe in ("V", "S")]
    shown = {each.parent for row in working for each in row.instructions if each.parent and each.writes}
    if not 0 < len(shown) <= _MOST_SPANS:
        return []
    by_call: dict[tuple[str, int], list[Instruction]] = defaultdict(list)
    for each in rows[0].view.block.instructions:
        if each.parent and each.parent in shown and each.writes:
            by_call[each.parent].append(each)
    spans = [
        Span(work[0].site.spelled(name), work, min(i.start for i in work), max(i.end for i in work))
        for (name, _), work in by_call.items()
    ]
    return sorted(spans, key=lambda span: span.start)


def key_lines(key: dict[str, str], letters: int) -> list[str]:
    """A key to the calls' colours as markup, in lines of up to so many letters."""
    lines: list[str] = []
    room = 0
    for name, colour in key.items():
        if letters_of_key([name]) > room:
            lines.append("")
            room = letters
        lines[-1] += f"  {theme.swatch(colour)} {plain(name)}"
        room -= letters_of_key([name])
    return lines


def letters_of_key(names: Iterable[str]) -> int:
    """The length of a key to these names."""
    return sum(widths.width(name) + 3 for name in names)


class CallSpans:
    """The spans of a timeline as they are drawn: x is in cycles, and y in pixels."""

    def __init__(self, window: Window, labels: theme.Labels) -> None:
        self._window, self._labels = window, labels
        self._columns: dict[str, list[object]] = defaultdict(list)
        self._colours: dict[str, str] = {}  # one for each name
        self.key: dict[str, str] = {}  # the colours of the last core's calls that had no room for their names

    def add(self, spans: list[Span], top: int) -> int:
        """Draw one core's spans, and return their height. Calls that overlap lie on different tracks."""
        self.key = {}
        taken_until: list[int] = []
        for span in spans:
            free = [track for track, end in enumerate(taken_until) if end <= span.start]
            if not free and len(taken_until) < _MOST_TRACKS:
                free = [len(taken_until)]
                taken_until.append(0)
            track = free[0] if free else taken_until.index(min(taken_until))
            self._draw(span, max(span.start, taken_until[track]), top + TRACK * track + TRACK // 2)
            taken_until[track] = max(span.end, taken_until[track])
        return TRACK * len(taken_until)

    def _draw(self, span: Span, start: int, y: int) -> None:
        site = span.instructions[0].site
        size = say(
            "timeline/span",
            "instructions: {count:,} · cycles {start:,} to {end:,}",
            count=len(span.instructions),
            start=span.start,
            end=span.end,
        )
        hover = f"<b>{plain(span.name)}</b><br>{size}<br>{theme.folded(f'{site}  {site.text}')}"
        columns = {"base": start, "x": max(span.end - start, 0), "y": y, "hovertext": hover}
        colour = self._colours.setdefault(span.name, _COLOURS[len(self._colours) % len(_COLOURS)])
        for column, value in (columns | {"customdata": [span.start, span.end], "colour": colour}).items():
            self._columns[column].append(value)
        left, right = max(start, self._window[0]), min(span.end, self._window[1])
        if (right - left) * _LETTERS > widths.width(span.name) * (self._window[1] - self._window[0]):
            self._labels.add((left + right) / 2, y, plain(span.name), hover=hover)
        else:
            self.key[span.name] = colour

    def traces(self) -> list[Spec]:
        if not self._columns:
            return []
        columns = dict(self._columns)
        colours = columns.pop("colour")
        marker = {"color": [f"{colour}{_TINT}" for colour in colours], "line": {"color": colours, "width": 1}}
        bar = {"type": "bar", "name": "calls", "orientation": "h", "hoverinfo": "text", "width": TRACK - 2}
        return [bar | columns | {"marker": marker}]
