"""What the player says at each cycle: for every row of the timeline, the line at work and its bar.

canvas.js only looks these up. Above `MAX_MARKS` instructions the cursor stops only at `views.moments`, where
lines and highlights are still exact.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from ..machine.source import Site
from ..machine.trace import Instruction
from ..messages import say
from ..results.lineage import tile_of
from .rows import Row, shown_until
from .theme import Spec
from .views import View, Window, moments


class Period(NamedTuple):
    """Cycles for which a row's newest instruction stays the same, as do the earlier ones still in flight."""

    start: int
    end: int
    bar: int  # its place in the row
    site: Site
    tile: int | None
    in_flight: int


def periods(row: Row, window: Window, merged: bool) -> Iterator[Period]:
    """The periods in which a row is busy."""
    starts = [instruction.start for instruction in row.instructions]
    ends = [instruction.end for instruction in row.instructions]
    shown_ends = [shown_until(instruction) for instruction in row.instructions]
    bar_starts = [bar.start for bar in row.bars]
    changes = moments(window) if merged else sorted({*starts, *shown_ends})
    times = np.array([*changes, window[1] + 1], np.int64)
    begun, over, ended, bars = (
        np.searchsorted(np.array(cycles, np.int64), times[:-1], "right")
        for cycles in (starts, shown_ends, ends, bar_starts)
    )
    table = np.stack([times[:-1], times[1:], begun - 1, bars - 1, np.maximum(begun - 1 - ended, 0)], axis=1)
    newest: Instruction | None = None
    tile = None
    for time, until, number, bar, in_flight in table[begun > over].tolist():
        if newest is not row.instructions[number]:
            newest = row.instructions[number]
            tile = tile_of(row.view.block, newest) if newest.reads or newest.writes else None
        yield Period(time, until, bar, newest.site, tile, in_flight)


def _steps(rows: list[Row], window: Window) -> set[tuple[int, int]]:
    """The start of each bar in the window, with the number of its row."""
    return {
        (bar.start, number) for number, row in enumerate(rows) for bar in row.bars if bar.start >= window[0]
    }


def _hint(stride: int) -> str:
    if stride == 1:
        return say("player/hint", "Play, step or scrub to follow the kernel line by line.")
    return say(
        "player/long-run",
        "Play, step or scrub, {cycles:,} cycles at a time. Drag across the timeline to zoom in on single instructions.",
        cycles=stride,
    )


def _remark(in_flight: int) -> str:
    if not in_flight:
        return ""
    return say("player/in-flight", "+{count} in flight", count=in_flight)


def player_spec(
    views: list[View], rows: list[Row], busy: list[list[Period]], window: Window, merged: bool
) -> Spec:
    """The player's script. A period is [start, end, line, bar, tile, remark], and a step is [cycle, row].

    `busy` has the periods of each row. Bars are numbered through all rows, as the timeline's highlights are.
    """
    lines: dict[Site, int] = {}
    scripts = []
    first_bar = 0
    remark = cache(_remark)  # only for this script, as the language may change
    for row, its_periods in zip(rows, busy, strict=True):
        script = []
        for period in its_periods:
            line = lines.setdefault(period.site, len(lines))
            script.append(
                [
                    period.start,
                    period.end,
                    line,
                    first_bar + period.bar,
                    period.tile,
                    remark(period.in_flight),
                ]
            )
        scripts.append({"variant": row.variant, "name": row.pipe, "periods": script})
        first_bar += len(row.bars)
    steps = _steps(rows, window)
    for variant, view in enumerate(views):
        if view.run.stopped and view.block.index in view.run.findings[0].blocks:
            end = view.block.end
            line = lines.setdefault(view.run.findings[0].site, len(lines))
            if window[0] <= end <= window[1]:
                steps.add((end, len(scripts)))
            script = [[end, window[1] + 1, line, None, None, view.run.findings[0].rule]]
            scripts.append({"variant": variant, "name": "✖", "periods": script, "stop": True})
    stride = 1
    if merged:
        first, second = moments(window)[:2]
        stride = second - first
    return {
        "start": window[0],
        "end": window[1],
        "stride": stride,
        "steps": [[time, None] for time in moments(window)] if merged else sorted(steps),
        "rows": scripts,
        "lines": [[str(site), site.text] for site in lines],
        "labels": [view.label for view in views],
        "hint": _hint(stride),
        "idle": say("player/idle", "idle"),
    }
