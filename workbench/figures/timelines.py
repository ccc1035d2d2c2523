"""The timeline: a lane for each pipe, and the steps that the player walks through."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from ..checks.findings import Finding
from ..machine.source import Site
from ..machine.trace import PIPES, Instruction
from . import theme
from .flags import Flags, findings_of
from .theme import Outline, Spec, plain
from .views import PIPE_COLOURS, View, Window

_ROOMY, _TIGHT = (24, 19), (16, 13)  # pixels of a lane and of its bars
_PIXELS = 800  # about the width of the plot
_TILE_COLOURS = (theme.BLUE, theme.ORANGE, theme.GREEN, theme.PINK, theme.SKY)


@dataclass
class _Mark:
    """Neighbours on a pipe, drawn as one bar. Where latency overlaps, a bar starts when the last one ends."""

    instructions: list[Instruction]
    idle_since: int
    start: int
    end: int
    busy: int


def _marks(instructions: list[Instruction], each: int, reached: int) -> Iterator[_Mark]:
    for at in range(0, len(instructions), each):
        group, idle_since, busy = instructions[at : at + each], reached, 0
        for instruction in group:
            busy += instruction.end - max(instruction.start, reached)
            reached = instruction.end
        yield _Mark(group, idle_since, max(group[0].start, idle_since), reached, busy)


def _joined(marks: Iterable[_Mark], thinnest: float) -> list[_Mark]:
    """A bar too thin to see joins the one before it, if one line made both for the same tile, back to back."""
    joined: list[_Mark] = []
    for mark in marks:
        last = (
            joined[-1]
            if joined and mark.end - mark.start < thinnest and mark.start == mark.idle_since
            else None
        )
        if last and _alike(last.instructions[0], mark.instructions[-1]):
            last.instructions, last.end, last.busy = (
                last.instructions + mark.instructions,
                mark.end,
                last.busy + mark.busy,
            )
        else:
            joined.append(mark)
    return joined


def _alike(one: Instruction, other: Instruction) -> bool:
    return one.site is other.site and one.tile == other.tile


def _hover(mark: _Mark) -> str:
    first, last = mark.instructions[0], mark.instructions[-1]
    nbytes = sum(i.nbytes or sum(region.nbytes for region in i.writes) for i in mark.instructions)
    amount = f"{nbytes:,} B · " if nbytes else ""
    cycles = f"{amount}cycles {first.start:,} to {last.end:,}"
    if not _alike(first, last):
        share = mark.busy / max(mark.end - mark.start, 1)
        return f"<b>{len(mark.instructions):,} instructions</b> · busy {share:.0%}<br>{cycles}"
    sources, targets = (", ".join(r.buffer.name for r in regions) for regions in (first.reads, first.writes))
    rows = [
        f"<b>{plain(first.op)}</b>{f' × {len(mark.instructions):,}' * (first is not last)} · tile {first.tile}",
        cycles,
        plain(f"{first.site}  {first.site.text}"),
    ]
    if sources or targets:
        rows.insert(1, plain(f"{sources} → {targets}"))
    if cause := first.waited_for:
        rows.append(plain(f"waited for {cause.op} on {cause.pipe}, tile {cause.tile} ({cause.site})"))
    return "<br>".join(rows)


def _points(
    finding: Finding, view: View, window: Window, rows: dict[str, int], last: int
) -> list[tuple[float, float]]:
    """Where a finding goes: at its marks, else at its line's first instruction, else at the block's end."""
    block = view.block
    marked = [instruction for index, instruction in finding.marks if index == block.index]
    if not marked and not (view.run.stopped and finding is view.run.findings[0]):
        marked = list(islice((i for i in block.instructions if i.site is finding.site), 1))
    if not marked:
        end = max(block.end, block.start)
        return [(end, last)] if window[0] <= end <= window[1] else []
    points: list[tuple[float, float]] = []
    for instruction in marked:
        lane = block.by_pipe[instruction.pipe_id]
        before = bisect_left(lane, instruction.end, key=lambda i: i.end)
        start = max(instruction.start, lane[before - 1].end if before else block.start, window[0])
        end = min(instruction.end, window[1])
        if start <= end and instruction.pipe in rows:
            points.append(((start + end) / 2, rows[instruction.pipe]))
    return points


class Lanes:
    """The instructions of some views within a window of time, merged down to what a plot can hold."""

    def __init__(self, views: list[View], window: Window) -> None:
        self.views, self.window = views, window
        lanes = []
        for variant, view in enumerate(views):
            for pipe in PIPE_COLOURS:
                if lane := view.block.by_pipe[PIPES.index(pipe)]:
                    first = bisect_left(lane, window[0], key=lambda i: i.end)
                    last = bisect_right(lane, window[1], key=lambda i: i.start)
                    reached = lane[first - 1].end if first else view.block.start
                    lanes.append((variant, pipe, lane[first:last], reached))
        self.count = sum(len(lane[2]) for lane in lanes)
        self.merged = self.count > theme.MAX_MARKS
        # Bars that stand for many instructions say no more for being thin, and each costs time to draw.
        budget = max(1, theme.MAX_MARKS // 3 // len(lanes)) if self.merged else theme.MAX_MARKS
        thinnest = 0 if self.merged else (window[1] - window[0]) / _PIXELS
        self.lanes = [
            (
                variant,
                pipe,
                _joined(_marks(instructions, max(1, -(-len(instructions) // budget)), reached), thinnest),
            )
            for variant, pipe, instructions, reached in lanes
        ]

    def plot(self) -> Spec:
        """The timeline."""
        bars: dict[str, list[object]] = defaultdict(list)
        waits: list[Outline] = []
        ticks, labels = {}, theme.Labels()
        note = "colour: tile · thin line: waiting for another pipe"
        if self.merged:
            note = f"{self.count:,} instructions merged · height: share of time busy"
        labels.add(self.window[1], 9, note, "middle left", theme.FAINT)
        top, flags = 0, Flags(*self.window)
        pitch, thick = _ROOMY if len(self.lanes) < 8 else _TIGHT
        for variant, view in enumerate(self.views):
            title = f"<b>{plain(view.label, 40) or 'Pipes'}</b> · core {view.block.core}"
            labels.add(self.window[0], top + 9, title, "middle right")
            top += 18
            rows = {}
            for _, pipe, marks in (lane for lane in self.lanes if lane[0] == variant):
                y = top + pitch // 2
                ticks[y], rows[pipe] = pipe, y
                top += pitch
                for mark in marks:
                    first, length = mark.instructions[0], mark.end - mark.start
                    alone = len(mark.instructions) == 1 or not self.merged
                    bars["base"].append(mark.start)
                    bars["x"].append(length)
                    bars["y"].append(y)
                    bars["width"].append(
                        thick if alone else round(max(2, thick * mark.busy / max(length, 1)), 1)
                    )
                    bars["colour"].append(_TILE_COLOURS[first.tile % 5] if alone else PIPE_COLOURS[pipe])
                    bars["hovertext"].append(_hover(mark))
                    if first.waited_for and mark.idle_since < mark.start:
                        waits.append(([mark.idle_since, mark.start], [y, y]))
            last = top - pitch // 2
            top += flags.add([(f, _points(f, view, self.window, rows, last)) for f in findings_of(view)], top)
        roomy = max((len(marks) for *_, marks in self.lanes), default=0) <= 128
        marker = {"color": bars.pop("colour", []), "line": {"width": 0.6 * roomy, "color": theme.PAPER}}
        work = {
            "type": "bar",
            "name": "instructions",
            "orientation": "h",
            "hoverinfo": "text",
            "marker": marker,
        }
        waiting = theme.shapes(waits, theme.CLEAR, theme.EDGE) | {"name": "waits", "fill": "none"}
        lanes = theme.axis(
            range=[top, 0], tickvals=list(ticks), ticktext=list(ticks.values()), showgrid=False
        )
        layout = timed_layout(top, self.window, lanes)
        return {
            "name": "timeline",
            "data": [work | bars, waiting, *flags.traces(), labels.trace()],
            "layout": layout,
            "timed": True,
        }

    def player(self) -> Spec:
        """For the player: a step for each bar as [start, end, variant, line], and the lines they point to."""
        lines: dict[Site, int] = {}
        steps = sorted(
            [
                mark.instructions[0].start,
                mark.end,
                variant,
                lines.setdefault(mark.instructions[0].site, len(lines)),
            ]
            for variant, _, marks in self.lanes
            for mark in marks
        )
        merged = (
            " Each step is a merged bar until you drag across the timeline to zoom in." if self.merged else ""
        )
        return {
            "start": self.window[0],
            "end": self.window[1],
            "steps": steps,
            "lines": [[str(site), site.text] for site in lines],
            "labels": [view.label for view in self.views],
            "hint": f"Play, step or scrub to follow the kernel line by line.{merged}",
        }


def timed_layout(height: int, window: Window, yaxis: Spec) -> Spec:
    """The layout of a plot against time, `height` pixels tall inside its margins."""
    title = {"text": "cycles (model estimate)", "standoff": 2, "font": {"size": 11, "color": theme.FAINT}}
    return theme.layout(
        height + 40,
        margin={"l": 58, "r": 16, "t": 4, "b": 36},
        xaxis=theme.axis(range=list(window), type="linear", title=title, tickformat=",d", nticks=9),
        yaxis=yaxis | {"fixedrange": True, "type": "linear", "ticklabelstandoff": 4},
        barmode="overlay",
    )
