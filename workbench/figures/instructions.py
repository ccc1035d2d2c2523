"""The picture of one instruction: each operand's buffer as rows of elements, coloured by the repeat that uses them.

x is in hundredths of a row, and y in pixels.
"""

from __future__ import annotations

from collections import defaultdict
from itertools import groupby
from typing import Any

import numpy as np

from ..machine.dtypes import Array
from ..machine.memory import DATA_BLOCK, ceil_div
from ..machine.trace import Instruction
from ..messages import say
from . import instruction_words as words
from . import theme
from .contents import Contents, contents_of, exact, raw_bits, short
from .operands import NONE, Operand, grid_of, operands_of
from .theme import Outline, Spec, plain
from .views import View

_MOST_ROWS = 27  # of all operands together
_ROW, _LINE, _BREAK = 14, 17, 6  # pixels: a row of elements, a line of words, and where rows are left out
_DIGITS = {32: 5, 64: 3}  # that fit a cell, by the cells in a row
_PALE = "80"  # an opacity, to follow a colour's six digits
_COLOURS = tuple(colour + _PALE for colour in (theme.SKY, theme.ORANGE, theme.GREEN, theme.PINK))
_SHARED, _TOUCHED, _OFF = theme.VIOLET + "b0", theme.OLIVE + _PALE, "#8a94a045"
_SPACE = "\N{EN SPACE}"
_GAUGE = 84  # where the gauge of the whole buffer starts
_GAUGE_SLOTS = 100
_MOST_LISTED = 2  # elements of one operand, in a hover


class _Panel:
    """One operand, and which rows of its buffer are in view."""

    def __init__(self, operand: Operand, contents: Contents | None, columns: int, first_step: int) -> None:
        self.operand, self.contents = operand, contents
        self.columns = 32 if operand.length <= 32 else columns
        self.touched = np.unique(operand.cells // self.columns)
        later = operand.cells[(operand.steps >= first_step) | (operand.steps == NONE)] // self.columns
        self._wanted: list[int] = list(dict.fromkeys(later.tolist()))  # in the order of their first use
        self._is_from_start = first_step == 0
        self.rows: list[int] = []
        self._by_link = np.argsort(operand.links, kind="stable")
        self._sorted_links = operand.links[self._by_link]

    def choices(self) -> list[range | list[int]]:
        """Sets of rows, from the best down: its whole buffer, all that its lanes span, and only what is touched."""
        if not self._is_from_start or not self._wanted:
            return [self._wanted]
        off, all_rows = self.operand.off, ceil_div(self.operand.length, self.columns)
        low, high = int(self.touched[0]), int(self.touched[-1])
        if off is not None and len(off):
            low = max(0, min(low, int(off[:, 0].min()) // self.columns))
            high = max(high, min(all_rows - 1, int(off[:, 0].max()) // self.columns))
        return [range(max(all_rows, high + 1)), range(low, high + 1), self._wanted]

    def choose_rows(self, most: int) -> None:
        self.rows = sorted(next((rows for rows in self.choices() if len(rows) <= most), self._wanted[:most]))

    def in_view(self) -> Array:
        """For each access, whether its row is drawn."""
        return np.isin(self.operand.cells // self.columns, self.rows)

    def linked(self, link: int) -> Array:
        """The accesses with this link."""
        low, high = self._sorted_links.searchsorted([link, link + 1])
        return self._by_link[low:high]


def _share_rows(panels: list[_Panel], most: int) -> None:
    """Each gets an equal share, and what one does not need goes to the others."""
    for number, panel in enumerate(sorted(panels, key=lambda panel: len(panel.choices()[0]))):
        panel.choose_rows(max(1, most // (len(panels) - number)))
        most -= len(panel.rows)


class Picture:
    """One or more instructions, each under the one before."""

    def __init__(self, count: int = 1) -> None:
        self._most_rows = max(12, _MOST_ROWS // count)
        self._top = 0.0
        self._labels = theme.Labels()
        self._fills: dict[str, list[Outline]] = defaultdict(list)
        self._lines: dict[str, list[Outline]] = defaultdict(list)
        self._cells: dict[str, list[Any]] = defaultdict(list)
        self._values: dict[str, list[Any]] = defaultdict(list)
        self._links_so_far = 0
        self.caption: list[str] = []
        self.next_step: int | None = None  # the first repeat or burst that is not wholly in view

    def write(self, markup: str, colour: str = theme.INK) -> None:
        """Add a line of words."""
        self._labels.add(0, self._top + _LINE / 2, markup, "middle right", colour)
        self._top += _LINE

    def add_notice(self, text: str) -> None:
        """Say why there is no instruction to draw."""
        self.caption.append(text)
        self.write(plain(text, 170))

    def add(self, view: View, instruction: Instruction, first_step: int = 0) -> None:
        """Draw an instruction, from this repeat or burst on."""
        operands, kept = operands_of(instruction), view.run._values.get(instruction)
        last = max((int(operand.steps.max(initial=0)) for operand in operands), default=0)
        first_step = min(first_step, last)
        contents = contents_of(instruction, operands, kept) if kept else [None] * len(operands)
        columns = 32 if all(operand.length <= 128 for operand in operands) else 64
        panels = [_Panel(*pair, columns, first_step) for pair in zip(operands, contents, strict=True)]
        _share_rows(panels, self._most_rows)
        name, shape = instruction.site.spelled(instruction.op), words.shape(instruction)
        self.caption += [f"{name}: {shape}", *(words.summary(operand) for operand in operands)]
        self.write(f"<b>{plain(name)}</b> · {plain(words.place(view, instruction), 80)}")
        self.write(plain(f"{instruction.site}  {instruction.site.text}", 140), theme.FAINT)
        self.write(plain(shape, 140))
        self._instruction, self._panels, self._used = instruction, panels, set[str]()
        self._partners: dict[int, str] = {}
        for panel in panels:
            self._draw(panel)
        self._links_so_far += 1 + max((int(operand.links.max(initial=0)) for operand in operands), default=0)
        if panels:
            self._top += 4
            self.write(self._key(), theme.FAINT)
            self.write(plain(words.about_values(operands, kept is not None), 170), theme.FAINT)
        hidden = [p.operand.steps[~p.in_view() & (p.operand.steps >= first_step)] for p in panels]
        if unseen := [int(steps.min()) for steps in hidden if len(steps)]:
            following = max(min(unseen), first_step + 1)
            self.next_step = following if following <= last else None
        self._top += 6

    def _key(self) -> str:
        is_vector = grid_of(self._instruction) is not None
        squares = "".join(theme.swatch(colour[:7]) for colour in _COLOURS if colour in self._used)
        parts = [f"{squares} {words.colour_key(is_vector)}"] if squares else []
        if _SHARED in self._used:
            parts.append(f"{theme.swatch(theme.VIOLET)} {words.shared_key(is_vector)}")
        if _TOUCHED in self._used:
            parts.append(f"{theme.swatch(theme.OLIVE)} {words.touched()}")
        if _OFF in self._used:
            parts.append(f"{theme.swatch(theme.EDGE)} {say('instruction/key-off', 'lane that is off')}")
        parts.append(
            say(
                "instruction/key",
                "□ not touched · heavy lines part the 32 B data blocks · left: element number",
            )
        )
        return " · ".join(parts)

    def _draw(self, panel: _Panel) -> None:
        operand = panel.operand
        self._top += 5
        shown = int(np.isin(panel.touched, panel.rows).sum())
        title = f"<b>{operand.role}</b> · {plain(words.operand(operand), 100)}"
        if shown < len(panel.touched):
            title += f" · <b>{plain(words.window(shown, len(panel.touched)))}</b>"
        if len(panel.rows) * panel.columns < operand.length:
            self._draw_gauge(panel)
        self.write(title)
        accesses = defaultdict(list)
        for access in np.flatnonzero(panel.in_view()).tolist():
            accesses[int(operand.cells[access])].append(access)
        off = {}
        if operand.off is not None:
            near = operand.off[np.isin(operand.off[:, 0] // panel.columns, panel.rows)]
            off = {cell: (repeat, lane) for cell, repeat, lane in near.tolist()}
        for number, row in enumerate(panel.rows):
            if number and row > panel.rows[number - 1] + 1:
                self._labels.add(50, self._top + _BREAK / 2 - 1, "· · ·", colour=theme.FAINT)
                self._top += _BREAK
            self._draw_row(panel, row, accesses, off)
            self._top += _ROW

    def _draw_gauge(self, panel: _Panel) -> None:
        """The whole buffer as a thin bar: what is touched, and under it what is in view."""
        top, rows = self._top + 3, max(ceil_div(panel.operand.length, panel.columns), 1)
        self._fills[_OFF].append(theme.rectangle(_GAUGE, 100, top, top + 7))
        marks = (theme.BLUE, panel.touched, top, top + 7), (theme.INK, panel.rows, top + 8, top + 10)
        for colour, marked, upper, lower in marks:
            slots = min(rows, _GAUGE_SLOTS)
            is_marked = np.isin(np.arange(slots), np.asarray(marked) * slots // rows)
            edges = np.flatnonzero(np.diff(is_marked, prepend=False, append=False))
            for left, right in (_GAUGE + edges.reshape(-1, 2) * (100 - _GAUGE) / slots).tolist():
                self._fills[colour].append(theme.rectangle(left, right, upper, lower))
        about = say(
            "instruction/gauge", "The whole buffer. Blue rows are touched, and underlined ones are in view."
        )
        self._labels.add(
            100,
            top + 4,
            _SPACE + say("instruction/buffer", "whole buffer"),
            "middle right",
            theme.FAINT,
            about,
        )

    def _draw_row(
        self, panel: _Panel, row: int, accesses: dict[int, list[int]], off: dict[int, tuple[int, int]]
    ) -> None:
        operand, top, wide = panel.operand, self._top, 100 / panel.columns
        first = row * panel.columns
        cells = [c for c in range(first, first + panel.columns) if c < operand.length or c in accesses]
        colours, steps = [], set()
        for cell in cells:
            mine = accesses.get(cell, [])
            its_steps = {int(operand.steps[access]) for access in mine}
            steps |= its_steps
            colours.append(_colour(its_steps, cell in off))
            self._add_cell(panel, cell, (cell - first + 0.5) * wide, mine, off.get(cell))
        column = 0
        for colour, alike in groupby(colours):
            start, column = column, column + len(list(alike))
            if colour:
                self._used.add(colour)
                self._fills[colour].append(theme.rectangle(start * wide, column * wide, top, top + _ROW))
        for edge in range(len(cells) + 1):
            is_heavy = (first + edge) * operand.bits % (8 * DATA_BLOCK) == 0
            self._lines["heavy" if is_heavy else "light"].append(([edge * wide] * 2, [top, top + _ROW]))
        self._lines["light"] += [([0, len(cells) * wide], [y, y]) for y in (top, top + _ROW)]
        self._labels.add(0, top + _ROW / 2, f"{first:,}{_SPACE}", "middle left", theme.FAINT)
        if steps := steps - {NONE}:
            text = words.steps(grid_of(self._instruction) is not None, min(steps), max(steps))
            self._labels.add(len(cells) * wide, top + _ROW / 2, _SPACE + text, "middle right", theme.FAINT)

    def _add_cell(
        self, panel: _Panel, cell: int, x: float, mine: list[int], off: tuple[int, int] | None
    ) -> None:
        """A cell shows what it was last given if it is written, and what it first gave if it is read."""
        operand, contents = panel.operand, panel.contents
        value = contents.found(cell) if contents else None
        hover = [f"<b>{operand.role}</b> · {words.cell(operand, cell)}"]
        links: list[int] = []
        if mine:
            access = mine[-1] if operand.writes else mine[0]
            value = contents.accessed[access] if contents else None
            hover.append(words.access(operand, access, len(mine), grid_of(self._instruction) is not None))
            link = int(operand.links[access])
            if link != NONE:
                links = sorted({self._links_so_far + int(operand.links[each]) for each in mine})
                hover.append(self._story(link))
            elif value is not None:
                hover.append(self._exact(operand, value))
        else:
            hover.append(words.untouched(off))
            if value is not None:
                hover.append(say("instruction/holds", "holds {value}", value=exact(value)))
                if off is None or value != value:  # gaps stay empty, and so does the NaN of fresh memory
                    value = None
        text = "" if value is None else short(value, _DIGITS[panel.columns])
        if mine and value is not None and self._may_be_index(operand, value):
            text = f"#{raw_bits(value)}"
        place = {"x": round(x, 3), "y": self._top + _ROW / 2}
        follow = [50 / panel.columns, int(operand.writes), *links]  # see drawLinked in canvas.js
        _append(self._cells, place | {"hovertext": "<br>".join(hover), "customdata": follow})
        if text:
            _append(self._values, place | {"text": text, "colour": theme.INK if mine else theme.FAINT})

    def _may_be_index(self, operand: Operand, value: Any) -> bool:
        """A maximum or minimum stores an index as raw bits, which as a number would be all but 0."""
        op = self._instruction.op
        if not (operand.writes and "reduce" in op and "sum" not in op):
            return False
        return bool(0 < value < np.finfo(value.dtype).smallest_normal)

    def _exact(self, operand: Operand, value: Any) -> str:
        if self._may_be_index(operand, value):
            return say(
                "instruction/raw", "{value} (raw bits: {bits})", value=exact(value), bits=raw_bits(value)
            )
        return exact(value)

    def _story(self, link: int) -> str:
        """The elements of every operand that go into one result, with their values."""
        if link in self._partners:
            return self._partners[link]
        lines = []
        for panel in self._panels:
            operand, accesses = panel.operand, panel.linked(link)
            items = []
            for access in accesses[:_MOST_LISTED].tolist():
                value = panel.contents.accessed[access] if panel.contents else None
                items.append(f"[{operand.cells[access]}]")
                if value is not None:
                    items[-1] += f" = {self._exact(operand, value)}"
            if len(accesses) > _MOST_LISTED:
                items.append(say("instruction/in-all", "… {count:,} in all", count=len(accesses)))
            if items:
                lines.append(f"{'→ ' if operand.writes else ''}{operand.role} {', '.join(items)}")
        self._partners[link] = "<br>".join(lines)
        return self._partners[link]

    def plot(self) -> Spec:
        """All that was added."""
        numbers = dict(self._values)
        font = {
            "color": numbers.pop("colour", []),
            "size": 10,
            "family": "Arial, Liberation Sans, sans-serif",
        }
        values = {"type": "scatter", "mode": "text", "name": "values", "hoverinfo": "skip", "textfont": font}
        # A line of no width can be hovered at each point, and costs the page no node for each.
        hovers = {
            "type": "scatter",
            "mode": "lines",
            "name": "cells",
            "hoverinfo": "text",
            "line": {"width": 0},
        }
        data = [
            *(theme.shapes(outlines, colour, width=0) for colour, outlines in self._fills.items()),
            theme.lines("elements", self._lines["light"], "#8a94a055"),
            theme.lines("data blocks", self._lines["heavy"], theme.FAINT),
            hovers | self._cells,
            values | numbers,
            self._labels.trace(),
        ]
        # labels.js shrinks the values to fit: so many digits stand side by side in the fullest row.
        meta = {"cells": {"height": _ROW, "digits": 64 * _DIGITS[64]}}
        layout = theme.layout(
            int(self._top) + 8,
            margin={"l": 52, "r": 100, "t": 4, "b": 4},
            xaxis=theme.hidden_axis(-0.1, 100.1),
            yaxis=theme.hidden_axis(self._top, 0),
            meta=meta,
        )
        return {"name": "instruction", "data": data, "layout": layout}


def _append(columns: dict[str, list[Any]], row: Spec) -> None:
    for name, item in row.items():
        columns[name].append(item)


def _colour(steps: set[int], is_off: bool) -> str:
    """Of a cell that these repeats or bursts use. Empty for none."""
    if NONE in steps:
        return _TOUCHED
    if len(steps) > 1:
        return _SHARED
    if steps:
        return _COLOURS[min(steps) % len(_COLOURS)]
    return _OFF if is_off else ""
