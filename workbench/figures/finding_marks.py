"""Errors and warnings as marks on a plot: a symbol at each place, and a row that names the rule."""

from __future__ import annotations

import textwrap

from ..checks.findings import Finding
from ..machine.trace import BlockTrace, Instruction
from ..messages import say, widths
from . import theme
from .theme import Spec, plain
from .views import View, errors_and_warnings

_ROW, _MOST_ROWS = 16, 6
_LETTERS_ACROSS = 60  # that fit across the timeline of a lab beside the file browser
_SYMBOLS = {"error": ("x", "✖"), "warning": ("triangle-up", "▲")}


def findings_of(view: View) -> list[Finding]:
    """The errors and warnings to mark in a view. One that has marks belongs to the blocks they name."""
    return [
        finding
        for finding in errors_and_warnings(view.run)
        if view.block.index in ({index for index, _ in finding.marks} or finding.blocks or {view.block.index})
    ]


def instructions_at_fault(finding: Finding, block: BlockTrace) -> list[Instruction]:
    """The block's instructions that a finding is about. A call such as alloc_tensor, or one that stopped, has none."""
    return [
        instruction
        for index, instruction in finding.marks
        if index == block.index and instruction.site in (finding.site, finding.other)
    ]


def _hover(finding: Finding) -> str:
    title = f"<b>{plain(finding._title())}</b> {plain(finding.site)}"
    return "<br>".join([title, *map(plain, widths.wrap(finding.message, 70))])


def _line(finding: Finding) -> str:
    return say("figure/line", "line {line}", line=finding.line)


def _quote(finding: Finding, room: int) -> list[str]:
    """The rule and its call on one line if they fit in `room` letters, or else the call on one or two below."""
    title = f"<b>{plain(finding.rule)}</b> · {_line(finding)}:"
    call = finding.site.text
    if widths.width(f"{finding.rule} · {_line(finding)}: {call}") <= room:
        return [f"{title} {plain(call)}"]
    if widths.width(call) > len(call):  # it has a comment in Chinese
        return [title, plain(call, room)]
    return [title, *map(plain, textwrap.wrap(call, room, max_lines=2, placeholder="…"))]


class FindingMarks:
    """The marks of one plot, whose y is in pixels and whose x runs from `left` to `right`."""

    def __init__(self, left: float, right: float) -> None:
        self._left, self._right = left, right
        self._labels = theme.Labels()
        self._traces: list[Spec] = []

    def add(self, places: list[tuple[Finding, list[tuple[float, float]]]], top: int) -> int:
        """Mark and join each finding's points, and name it in a row from `top` down. Returns their height."""
        places = [(finding, points) for finding, points in places if points]
        for row, (finding, points) in enumerate(places):
            self._mark(finding, points)
            if row < _MOST_ROWS:
                x, marked_y = points[-1]
                y = top + _ROW * row + _ROW // 2
                leader = theme.shapes([([x, x], [marked_y, y])], theme.CLEAR, theme.BAD)
                self._traces.insert(0, leader | {"fill": "none"})
                _, sign = _SYMBOLS[finding.severity]
                self._name(finding, x, y, f" {sign} <b>{plain(finding.rule)}</b> · {_line(finding)} ")
        return _ROW * min(len(places), _MOST_ROWS)

    def add_calls(self, findings: list[Finding], x: float, top: int) -> int:
        """Give each finding a row from `top` down, with its mark at `x` beside its call. Returns their height."""
        room = max(x - self._left, self._right - x) / (self._right - self._left) * _LETTERS_ACROSS
        height = 0
        y = top
        for row, finding in enumerate(findings):
            if row < _MOST_ROWS:
                lines = _quote(finding, int(room))
                y = top + height + _ROW * len(lines) // 2
                height += _ROW * len(lines)
                self._name(finding, x, y, "<br>".join(f"   {line}   " for line in lines))
            self._mark(finding, [(x, y)])
        return height

    def _mark(self, finding: Finding, points: list[tuple[float, float]]) -> None:
        symbol, _ = _SYMBOLS[finding.severity]
        xs, ys = map(list, zip(*points, strict=True))
        edge = {"color": theme.PAPER, "width": 1.5}
        marks = {"type": "scatter", "name": "finding", "mode": "lines+markers", "x": xs, "y": ys}
        style = {
            "marker": {"symbol": symbol, "size": 13, "color": theme.INK, "line": edge},
            "line": {"color": theme.BAD, "width": 2.5},
        }
        hover = {"hovertext": _hover(finding), "hoverinfo": "text", "cliponaxis": False}
        self._traces.append(marks | style | hover)

    def _name(self, finding: Finding, x: float, y: float, text: str) -> None:
        side = "middle left" if x - self._left > self._right - x else "middle right"
        self._labels.add(x, y, text, side, theme.BAD, _hover(finding))

    def traces(self) -> list[Spec]:
        """The traces: none for a run without errors or warnings."""
        return [*self._traces, self._labels.trace()] if self._traces else []
