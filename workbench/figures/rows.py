"""A pipe's instructions within a window of time, as the bars of one row of the timeline."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest

from ..checks.batches import Batch, by_stretch, singles
from ..machine.costs import SCALAR_ACCESS
from ..machine.dtypes import Array
from ..machine.memory import ceil_div
from ..machine.trace import Instruction, busy_cycles
from .views import View, Window

_MOST_SINGLES = 5000  # scalar accesses in view, up to which batches are taken apart


def leaves_pipe(instruction: Instruction) -> int:
    """The cycle at which its pipe may take the next instruction. From there to its end is latency."""
    return max(instruction.start, instruction.end - instruction.latency)


def shown_until(instruction: Instruction) -> int:
    """Its end, except that one which takes no time gets a cycle in which to be seen."""
    return max(instruction.end, instruction.start + 1)


@dataclass
class Bar:
    """One instruction, or neighbours drawn as one. It is solid from `start` to `solid_end`, and pale to `end`."""

    instructions: list[Instruction]
    idle_since: int  # when all earlier work on the pipe was complete
    solid_end: int
    end: int
    share: float | None = None  # for a merged bar, how much of its time the pipe was busy
    track: int = 0  # pale tails that overlap lie on different tracks

    @property
    def start(self) -> int:
        return self.instructions[0].start


@dataclass(eq=False)
class Row:
    """One pipe of one view. `variant` is the view's place among those compared."""

    variant: int
    view: View
    pipe: str
    instructions: list[Instruction]
    idle_since: int
    bars: list[Bar] = field(default_factory=list)

    @classmethod
    def within(cls, window: Window, variant: int, view: View, on_pipe: list[Instruction]) -> Row:
        """The row for those of a pipe's instructions that touch the window. It has no bars yet."""
        first = bisect_left(on_pipe, window[0], key=lambda instruction: instruction.end)
        last = bisect_right(on_pipe, window[1], key=lambda instruction: instruction.start)
        idle_since = on_pipe[first - 1].end if first else view.block.start
        inside = on_pipe[first:last]
        if any(type(each) is Batch for each in inside) and _accesses_within(window, inside) <= _MOST_SINGLES:
            inside = list(_singly(window, inside))
        return cls(variant, view, on_pipe[0].pipe, inside, idle_since)

    @property
    def tracks(self) -> int:
        return 1 + max((bar.track for bar in self.bars), default=0)

    def draw_singly(self, thinnest: float) -> None:
        """A bar for each instruction. Thin ones share a bar if one line made them for one tile, back to back."""
        idle_since = self.idle_since
        for instruction in self.instructions:
            solid_end = leaves_pipe(instruction)
            last = self.bars[-1] if self.bars else None
            if last and _continues(last, instruction, thinnest):
                last.instructions.append(instruction)
                last.solid_end, last.end = solid_end, instruction.end
            else:
                if last:
                    last.solid_end = min(last.solid_end, instruction.start)
                self.bars.append(Bar([instruction], idle_since, solid_end, instruction.end))
            idle_since = instruction.end
        self._lay_tracks()

    def draw_merged(self, bars: int, longest_gap: float) -> None:
        """About so many bars, each for a group of neighbours. One lasts until it is complete or the next starts."""
        each = ceil_div(len(self.instructions), bars)
        if each <= 1:
            self.draw_singly(thinnest=0)
            return
        idle_since = self.idle_since
        groups = _neighbours(self.instructions, each, longest_gap)
        for group, following in zip_longest(groups, groups[1:]):
            complete = end = group[-1].end
            if following:
                end = min(end, following[0].start)
            busy = busy_cycles(group) - (complete - end)
            self.bars.append(Bar(group, idle_since, end, end, share=busy / max(end - group[0].start, 1)))
            idle_since = complete

    def uncovered_tail(self, number: int) -> Iterator[tuple[int, int]]:
        """The stretches of a bar's tail that show between the bars after it."""
        start, end = self.bars[number].solid_end, self.bars[number].end
        for later in range(number + 1, len(self.bars)):
            cover = self.bars[later]
            if cover.start >= end:
                break
            if start < cover.start:
                yield start, cover.start
            start = cover.solid_end
        if start < end:
            yield start, end

    def _lay_tracks(self) -> None:
        taken_until: list[int] = []
        for bar in self.bars:
            free = [track for track, end in enumerate(taken_until) if end <= bar.solid_end]
            if free:
                bar.track = free[0]
                taken_until[bar.track] = bar.end
            else:
                bar.track = len(taken_until)
                taken_until.append(bar.end)


def _accesses_within(window: Window, instructions: list[Instruction]) -> float:
    spans = (
        min(each.end, window[1]) - max(each.start, window[0]) for each in instructions if type(each) is Batch
    )
    return sum(spans) / SCALAR_ACCESS


def _singly(window: Window, instructions: list[Instruction]) -> Iterator[Instruction]:
    """The same work, with the accesses of a long scalar loop each at its own time."""

    def is_inside(batch: Batch, addresses: Array) -> Array:
        starts = batch.interleaving.batches[0].start + batch.positions() * SCALAR_ACCESS
        return (starts + SCALAR_ACCESS >= window[0]) & (starts <= window[1])

    for item in by_stretch(instructions):
        if isinstance(item, Instruction):
            yield item
        else:
            yield from (single for single, _, _ in singles(item[0].interleaving.batches, is_inside))


def _neighbours(instructions: list[Instruction], most: int, longest_gap: float) -> list[list[Instruction]]:
    """Groups of up to `most` instructions. A longer gap ends a group, so that it shows as a gap."""
    groups: list[list[Instruction]] = []
    for instruction in instructions:
        if groups and len(groups[-1]) < most and instruction.start - groups[-1][-1].end <= longest_gap:
            groups[-1].append(instruction)
        else:
            groups.append([instruction])
    return groups


def _continues(bar: Bar, instruction: Instruction, thinnest: float) -> bool:
    before = bar.instructions[-1]
    alike = before.site is instruction.site and before.tile == instruction.tile
    thin = leaves_pipe(instruction) - instruction.start < thinnest
    close = instruction.start <= bar.end and instruction.start - bar.solid_end < thinnest
    return alike and thin and close
