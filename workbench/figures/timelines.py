"""The timeline: a row for each pipe, with a bar from the start of each instruction."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable
from functools import cache

from ..checks.batches import Batch, count_of
from ..checks.findings import Finding
from ..machine.forms import Link
from ..machine.memory import Region
from ..machine.source import Site
from ..machine.trace import PIPES, BlockTrace, Instruction
from ..messages import say, say_count, widths
from ..results.lineage import tile_of
from . import theme
from .call_spans import TRACK, CallSpans, key_lines, letters_of_key, spans_of
from .finding_marks import FindingMarks, findings_of, instructions_at_fault
from .flag_arrows import flag_arrows, without_signals
from .player import Period, periods, player_spec
from .rows import Bar, Row, leaves_pipe, shown_until
from .theme import Outline, Spec, plain
from .views import PIPE_COLOURS, View, Window

# For up to so many rows: the pixels of a row, and of its bars.
_ROW_SIZES = {7: (24, 19), 11: (16, 13), math.inf: (14, 11)}
_PIXELS = 700  # about the width of the plot
_TILE_COLOURS = (theme.BLUE, theme.ORANGE, theme.GREEN, theme.PINK, theme.SKY)
_PALE = "73"  # the opacity of a tail, to follow a colour's six digits
_THICKEST_TAIL = 7  # pixels
_MOST_BARRIERS = 64  # more lines across the rows would hide the bars
_LONGEST_GAP = 0.02  # of the window: a merged bar reaches over no longer one
_TITLE = 18  # pixels
_LETTERS = 60  # that fit across the narrowest plot


def _only_waits(instruction: Instruction) -> bool:
    """Whether it is a barrier or a wait, which belongs to no tile."""
    return not (instruction.reads or instruction.writes)


def _name(block: BlockTrace, instruction: Instruction) -> str:
    """Its pipe, and its tile if it has one."""
    if _only_waits(instruction):
        return instruction.pipe
    return say(
        "timeline/tile", "{pipe}, tile {tile}", pipe=instruction.pipe, tile=tile_of(block, instruction)
    )


def _buffers(regions: tuple[Region, ...]) -> str:
    return ", ".join([region.buffer.name for region in regions])


def _bytes_written(instruction: Instruction) -> int:
    if type(instruction) is Batch and instruction.writes:
        return instruction.count * instruction.element.nbytes
    return instruction.nbytes or sum(region.nbytes for region in instruction.writes)


def _quote(site: Site) -> str:
    return theme.folded(f"{site}  {site.text}")


def _hover(block: BlockTrace, bar: Bar, quote: Callable[[Site], str]) -> str:
    first, last = bar.instructions[0], bar.instructions[-1]
    nbytes = sum(map(_bytes_written, bar.instructions))
    amount = f"{nbytes:,} B · " if nbytes else ""
    cycles = amount + say("timeline/cycles", "cycles {start:,} to {end:,}", start=first.start, end=last.end)
    if bar.share is not None:
        count = say_count(
            "timeline/merged-bar",
            "{count:,} instruction",
            "{count:,} instructions",
            count_of(bar.instructions),
        )
        busy = say("timeline/busy", "busy {share:.0%}", share=bar.share)
        return f"<b>{count}</b> · {busy}<br>{cycles}"
    if bar.end > bar.solid_end:
        cycles = say(
            "timeline/split",
            "{cycles}: {held:,} on the pipe, then {latency:,} of latency",
            cycles=cycles,
            held=bar.solid_end - bar.start,
            latency=bar.end - bar.solid_end,
        )
    sources, targets = _buffers(first.reads), _buffers(first.writes)
    calls = count_of(bar.instructions)
    times = "" if calls == 1 else f" × {calls:,}"
    name = f"<b>{plain(first.site.spelled(first.op))}</b>{times}"
    rows = [
        say("timeline/on-pipe", "{name} on {pipe}", name=name, pipe=_name(block, first)),
        cycles,
        quote(first.site),
    ]
    if sources or targets:
        rows.insert(1, plain(f"{sources} → {targets}"))
    if isinstance(first.form, Link):
        rows[0] += f" · {plain(first.form.label)}"
    if type(first) is Batch:
        rows.append(
            say("timeline/batch", "a long loop's accesses are gathered by line: zoom in for their order")
        )
    if first.parent:
        rows.append(
            say("timeline/part-of", "part of {call}", call=plain(first.site.spelled(first.parent[0])))
        )
    if cause := first.waited_for:
        waited = say(
            "timeline/waited",
            "waited for {name} on {pipe} ({site})",
            name=cause.site.spelled(cause.op),
            pipe=_name(block, cause),
            site=cause.site,
        )
        rows.append(plain(waited))
    return "<br>".join(rows)


def _colour(row: Row, bar: Bar) -> str:
    first = bar.instructions[0]
    if bar.share is not None:
        return PIPE_COLOURS[row.pipe]
    if _only_waits(first):
        return theme.INK
    return _TILE_COLOURS[tile_of(row.view.block, first) % len(_TILE_COLOURS)]


def _heading(view: View, key: dict[str, str], is_alone: bool) -> tuple[str, int, list[str]]:
    """A title, its letters, and the lines of the key to its calls. A short key joins a title that is alone in its row."""
    unnamed = say("timeline/title", "Pipes")
    title, lines = view.title(unnamed), key_lines(key, _LETTERS)
    letters = widths.width(f"{view.variant or unnamed} · {view.place}")
    if is_alone and letters + letters_of_key(key) <= _LETTERS:
        return title + "".join(lines), letters + letters_of_key(key), []
    return title, letters, lines


class _Drawing:
    """The rows of a timeline as they are drawn: x is in cycles, and y in pixels."""

    def __init__(self, window: Window, thick: int) -> None:
        self.window, self.thick = window, thick
        self.pixel = (window[1] - window[0]) / _PIXELS  # in cycles
        self.bars: dict[str, list[object]] = defaultdict(list)
        self.tails: dict[str, list[Outline]] = defaultdict(list)
        self.waits: list[Outline] = []
        self.barriers: list[Outline] = []
        self.highlights: list[Spec] = []
        self._quote = cache(_quote)  # the bars quote the same few lines

    def add_row(self, row: Row, busy: list[Period], y: int) -> None:
        tracks = row.tracks
        lit = self._lit(row, busy)
        for number, bar in enumerate(row.bars):
            colour = _colour(row, bar)
            tall = self.thick if bar.share is None else round(max(2, self.thick * bar.share), 1)
            self._add_solid(bar, y, tall, colour, _hover(row.view.block, bar, self._quote))
            first = bar.instructions[0]
            self.bars["customdata"].append([row.variant, first.pipe_id, first.seq])  # see opening.py
            xs, ys = theme.rectangle(bar.start, bar.solid_end, y - tall / 2, y + tall / 2)
            if bar.end > bar.solid_end:
                high, low = self._track(bar.track, tracks, y)
                for start, end in row.uncovered_tail(number):
                    self.tails[colour].append(theme.rectangle(start, end, high, low))
                xs[2:2] = [bar.solid_end, bar.end, bar.end, bar.solid_end]
                ys[2:2] = [high, high, low, low]
            if bar.start < self.window[0] or max(xs) > self.window[1]:
                xs = [min(max(x, self.window[0]), self.window[1]) for x in xs]
            self.highlights.append(theme.highlight((xs, ys), colour, lit[number]))
            if first.waited_for and bar.idle_since < bar.start:
                self.waits.append(([bar.idle_since, bar.start], [y, y]))

    def add_barriers(self, row: Row, top: int, bottom: int) -> None:
        """A line across a view's rows at each barrier that holds them all."""
        times = [i.start for i in row.instructions if i.op in ("pipe_barrier", "sync_all")]
        if len(times) <= _MOST_BARRIERS:
            self.barriers += [([time, time], [top, bottom]) for time in times]

    def _lit(self, row: Row, busy: list[Period]) -> list[list[tuple[int, int]]]:
        """When each bar is lit. One that is merged has idle cycles in it, and stays dark for those."""
        if all(bar.share is None for bar in row.bars):
            return [[(bar.start, shown_until(bar.instructions[-1]))] for bar in row.bars]
        lit: list[list[tuple[int, int]]] = [[] for _ in row.bars]
        for period in busy:
            lit[period.bar].append((period.start, period.end))
        return lit

    def _track(self, track: int, tracks: int, y: int) -> tuple[float, float]:
        """The upper and lower edge of a tail."""
        pitch = self.thick / tracks
        middle = y - self.thick / 2 + pitch * (track + 0.5)
        half = min(0.8 * pitch, _THICKEST_TAIL) / 2
        return round(middle - half, 1), round(middle + half, 1)

    def _add_solid(self, bar: Bar, y: int, tall: float, colour: str, hover: str) -> None:
        """A wide bar is parted from its neighbours by an edge. A thin one is widened by it, so that it shows."""
        length = bar.solid_end - bar.start
        edge, edge_width = theme.PAPER, 0.6
        if bar.share is not None:
            edge_width = 0
        elif length < 3 * self.pixel:
            edge = colour
            edge_width = 2 if _only_waits(bar.instructions[0]) else 0.6
        bars = self.bars
        bars["base"].append(bar.start)
        bars["x"].append(length)
        bars["y"].append(y)
        bars["width"].append(tall)
        bars["hovertext"].append(hover)
        bars["colour"].append(colour)
        bars["edge"].append(edge)
        bars["edge_width"].append(edge_width)

    def traces(self) -> list[Spec]:
        bars = dict(self.bars)
        edges = {"color": bars.pop("edge", []), "width": bars.pop("edge_width", [])}
        marker = {"color": bars.pop("colour", []), "line": edges}
        solid = {"type": "bar", "name": "instructions", "orientation": "h", "hoverinfo": "text"}
        tails = [
            theme.shapes(outlines, colour + _PALE, width=0) | {"name": "latency"}
            for colour, outlines in self.tails.items()
        ]
        return [
            solid | bars | {"marker": marker},
            theme.lines("waits", self.waits, theme.EDGE, "2px,2px"),
            theme.lines("barriers", self.barriers, theme.INK, "4px,3px"),
            *tails,
        ]


class Timeline:
    """The instructions of some views within a window of time, merged down to what a plot can hold."""

    def __init__(self, views: list[View], window: Window) -> None:
        self.views, self.window = views, window
        self.rows = [
            Row.within(window, variant, view, on_pipe)
            for variant, view in enumerate(views)
            for pipe in PIPE_COLOURS
            if (on_pipe := without_signals(view.block.by_pipe[PIPES.index(pipe)], view))
        ]
        self.count = sum(len(row.instructions) for row in self.rows)
        self.merged = self.count > theme.MAX_MARKS
        for row in self.rows:
            if self.merged:
                # Bars that stand for many instructions say no more for being thin, and each costs time to draw.
                bars = max(1, theme.MAX_MARKS // 3 // len(self.rows))
                gap = max(_LONGEST_GAP, 1 / (2 * bars))  # so gaps add at most twice as many bars again
                row.draw_merged(bars, longest_gap=gap * (window[1] - window[0]))
            else:
                row.draw_singly(thinnest=(window[1] - window[0]) / _PIXELS)
        self._busy = {row: list(periods(row, window, self.merged)) for row in self.rows}

    def plot(self) -> Spec:
        """The timeline, with a highlight for each bar."""
        pitch, thick = next(sizes for most, sizes in _ROW_SIZES.items() if len(self.rows) <= most)
        drawing = _Drawing(self.window, thick)
        labels, finding_marks = theme.Labels(), FindingMarks(*self.window)
        calls = CallSpans(self.window, labels)
        ticks = {}
        titles: list[Outline] = []
        heights: dict[BlockTrace, dict[str, int]] = {}
        top = 14 if self.merged or self.views[0].label else 0  # beside the key, only a short title fits
        for variant, view in enumerate(self.views):
            rows = [row for row in self.rows if row.variant == variant]
            height = calls.add(spans_of(rows), top + _TITLE)
            title, letters, key = _heading(view, calls.key, is_alone=top > 0)
            labels.add(self.window[0], top + 9, title, "middle right")
            right = self.window[0] + (self.window[1] - self.window[0]) * min(letters / _LETTERS, 1)
            titles.append(theme.rectangle(self.window[0], right, top + 2, top + _TITLE - 1))
            top += _TITLE
            if height:
                ticks[top + height // 2] = say("timeline/calls", "calls")
                top += height
            for line in key:
                labels.add(self.window[0], top + TRACK // 2, line, "middle right")
                top += TRACK
            bottom = top + pitch * len(rows)
            levels = heights[view.block] = {}
            for row in rows:
                y = top + pitch // 2
                ticks[y], levels[row.pipe] = row.pipe, y
                drawing.add_row(row, self._busy[row], y)
                drawing.add_barriers(row, y, bottom)
                top += pitch
            top += self._mark_findings(view, levels, finding_marks, top)
        pipes = theme.axis(
            range=[top, 0], tickvals=list(ticks), ticktext=list(ticks.values()), showgrid=False
        )
        flags = flag_arrows(self.rows, heights, self.window)
        if flags:  # arrows pass behind the titles
            flags.append(theme.shapes(titles, theme.PAPER, width=0) | {"name": "behind titles"})
        labels.add(self.window[1], 9, self._key(has_arrows=bool(flags)), "middle left", theme.FAINT)
        return {
            "name": "timeline",
            "data": [
                *drawing.traces(),
                *calls.traces(),
                *flags,
                *finding_marks.traces(),
                labels.trace(),
            ],
            "layout": timed_layout(top, self.window, pipes),
            "highlights": drawing.highlights,
            "timed": True,
        }

    def player(self) -> Spec:
        """What the player needs to follow this timeline."""
        return player_spec(self.views, self.rows, list(self._busy.values()), self.window, self.merged)

    def _key(self, has_arrows: bool) -> str:
        if self.merged and has_arrows:
            return say(
                "timeline/merged-group-key",
                "{count:,} instructions merged · height: share busy · arrow: flag",
                count=self.count,
            )
        if self.merged:
            return say(
                "timeline/merged-key",
                "{count:,} instructions merged · height: share of time busy",
                count=self.count,
            )
        if has_arrows:
            return say(
                "timeline/group-key", "colour: tile · thin tail: latency · dotted: waiting · arrow: flag"
            )
        return say("timeline/key", "colour: tile · thin tail: latency · dotted: waiting")

    def _mark_findings(self, view: View, levels: dict[str, int], marks: FindingMarks, top: int) -> int:
        """Mark each finding on its instructions. One whose call is no instruction gets a row at the block's end."""
        on_bars: list[tuple[Finding, list[tuple[float, float]]]] = []
        calls = []
        for finding in findings_of(view):
            if at_fault := [i for i in instructions_at_fault(finding, view.block) if i.pipe in levels]:
                middles = [(self._middle(instruction), levels[instruction.pipe]) for instruction in at_fault]
                on_bars.append((finding, [(x, y) for x, y in middles if x is not None]))
            elif self.window[0] <= view.block.end <= self.window[1]:
                calls.append(finding)
        height = marks.add_calls(calls, view.block.end, top)
        return height + marks.add(on_bars, top + height)

    def _middle(self, instruction: Instruction) -> float | None:
        """The middle of as much of its solid bar as is in the window, or else of its tail."""
        start = max(instruction.start, self.window[0])
        for end in (leaves_pipe(instruction), instruction.end):
            if start <= min(end, self.window[1]):
                return (start + min(end, self.window[1])) / 2
        return None


def timed_layout(height: int, window: Window, yaxis: Spec) -> Spec:
    """The layout of a plot against time, `height` pixels tall inside its margins."""
    text = say("timeline/axis", "cycles (model estimate)")
    title = {"text": text, "standoff": 2, "font": {"size": 11, "color": theme.FAINT}}
    return theme.layout(
        height + 40,
        margin={"l": 58, "r": 16, "t": 4, "b": 36},
        xaxis=theme.axis(range=list(window), type="linear", title=title, tickformat=",d", nticks=9),
        yaxis=yaxis | {"fixedrange": True, "type": "linear", "ticklabelstandoff": 4},
        barmode="overlay",
    )
