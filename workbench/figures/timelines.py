"""The timeline: a row for each pipe, and the steps that the player walks through."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from ..checks.findings import Finding
from ..machine.memory import ceil_div
from ..machine.source import Site
from ..machine.trace import PIPES, Instruction
from ..messages import say
from . import theme
from .finding_marks import FindingMarks, findings_of
from .theme import Outline, Spec, plain
from .views import PIPE_COLOURS, View, Window

_ROOMY, _TIGHT = (24, 19), (16, 13)  # pixels of a row and of its bars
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
        group = instructions[at : at + each]
        idle_since = reached
        busy = 0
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
            last.instructions = last.instructions + mark.instructions
            last.end = mark.end
            last.busy = last.busy + mark.busy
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
    times = "" if first is last else f" × {len(mark.instructions):,}"
    rows = [
        f"<b>{plain(first.op)}</b>{times} · tile {first.tile}",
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
        on_pipe = block.by_pipe[instruction.pipe_id]
        before = bisect_left(on_pipe, instruction.end, key=lambda i: i.end)
        start = max(instruction.start, on_pipe[before - 1].end if before else block.start, window[0])
        end = min(instruction.end, window[1])
        if start <= end and instruction.pipe in rows:
            points.append(((start + end) / 2, rows[instruction.pipe]))
    return points


class Timeline:
    """The instructions of some views within a window of time, merged down to what a plot can hold."""

    def __init__(self, views: list[View], window: Window) -> None:
        self.views, self.window = views, window
        rows = []
        for variant, view in enumerate(views):
            for pipe in PIPE_COLOURS:
                if on_pipe := view.block.by_pipe[PIPES.index(pipe)]:
                    first = bisect_left(on_pipe, window[0], key=lambda i: i.end)
                    last = bisect_right(on_pipe, window[1], key=lambda i: i.start)
                    reached = on_pipe[first - 1].end if first else view.block.start
                    rows.append((variant, pipe, on_pipe[first:last], reached))
        self.count = sum(len(row[2]) for row in rows)
        self.merged = self.count > theme.MAX_MARKS
        # Bars that stand for many instructions say no more for being thin, and each costs time to draw.
        budget = max(1, theme.MAX_MARKS // 3 // len(rows)) if self.merged else theme.MAX_MARKS
        thinnest = 0 if self.merged else (window[1] - window[0]) / _PIXELS
        self.rows = [
            (
                variant,
                pipe,
                _joined(_marks(instructions, max(1, ceil_div(len(instructions), budget)), reached), thinnest),
            )
            for variant, pipe, instructions, reached in rows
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
        top, finding_marks = 0, FindingMarks(*self.window)
        pitch, thick = _ROOMY if len(self.rows) < 8 else _TIGHT
        for variant, view in enumerate(self.views):
            title = f"<b>{plain(view.label, 40) or 'Pipes'}</b> · core {view.block.core}"
            labels.add(self.window[0], top + 9, title, "middle right")
            top += 18
            rows = {}
            for _, pipe, marks in (row for row in self.rows if row[0] == variant):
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
            top += finding_marks.add(
                [(f, _points(f, view, self.window, rows, last)) for f in findings_of(view)], top
            )
        roomy = max((len(marks) for *_, marks in self.rows), default=0) <= 128
        marker = {"color": bars.pop("colour", []), "line": {"width": 0.6 * roomy, "color": theme.PAPER}}
        work = {
            "type": "bar",
            "name": "instructions",
            "orientation": "h",
            "hoverinfo": "text",
            "marker": marker,
        }
        waiting = theme.shapes(waits, theme.CLEAR, theme.EDGE) | {"name": "waits", "fill": "none"}
        pipes = theme.axis(
            range=[top, 0], tickvals=list(ticks), ticktext=list(ticks.values()), showgrid=False
        )
        layout = timed_layout(top, self.window, pipes)
        return {
            "name": "timeline",
            "data": [work | bars, waiting, *finding_marks.traces(), labels.trace()],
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
            for variant, _, marks in self.rows
            for mark in marks
        )
        hints = [say("player/hint", "Play, step or scrub to follow the kernel line by line.")]
        if self.merged:
            hints.append(
                say(
                    "player/merged",
                    "Each step is a merged bar until you drag across the timeline to zoom in.",
                )
            )
        return {
            "start": self.window[0],
            "end": self.window[1],
            "steps": steps,
            "lines": [[str(site), site.text] for site in lines],
            "labels": [view.label for view in self.views],
            "hint": " ".join(hints),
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
