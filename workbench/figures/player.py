"""What the player says at each cycle: for every row of the timeline, the line at work and its bar.

canvas.js only looks these up. Above `MAX_MARKS` instructions the cursor stops only at `views.moments`, where
lines and highlights are still exact.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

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
    newest: Instruction | None = None
    tile = None
    for time, until in zip(changes, [*changes[1:], window[1] + 1], strict=False):
        begun = bisect_right(starts, time)
        if begun > bisect_right(shown_ends, time):
            if newest is not row.instructions[begun - 1]:
                newest = row.instructions[begun - 1]
                tile = tile_of(row.view.block, newest) if newest.reads or newest.writes else None
            bar = bisect_right(bar_starts, time) - 1
            in_flight = max(0, begun - 1 - bisect_right(ends, time))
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
