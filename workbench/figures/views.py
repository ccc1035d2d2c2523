"""What the plots share: the block shown for each variant, and intervals of time at a plot's resolution."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from ..checks.findings import Finding
from ..machine.chips import LOCAL_MEMORIES
from ..machine.memory import Buffer, ceil_div
from ..machine.trace import BlockTrace
from ..messages import say, translate_keys
from ..results.run import Run
from . import theme

Runs = Run | Mapping[str, Run]
Window = tuple[int, int]

PIPE_COLOURS = {
    "S": theme.EDGE,
    "MTE2": theme.BLUE,
    "MTE1": theme.SKY,
    "V": theme.ORANGE,
    "M": theme.PINK,
    "FIX": theme.GREEN,
    "MTE3": theme.GREEN,
}  # in the order that data passes through them, which is the order of the timeline's rows
_GROUP_COLOURS = (theme.SKY, theme.PINK, theme.GREEN, theme.OLIVE, theme.VIOLET)  # not the cursor's two


@dataclass(frozen=True)
class View:
    """One core of one variant. A mixed kernel has a view for each core of a group, with the cube core first."""

    variant: str  # as it is shown. It is empty when there is nothing to compare with
    run: Run
    block: BlockTrace
    is_twin: bool = False  # the other vector core of a group, which plots of memory leave out

    @property
    def label(self) -> str:
        """What tells it from the other views."""
        if self.block.group is None:
            return self.variant
        return f"{self.variant} · {self.place}" if self.variant else self.place

    @property
    def place(self) -> str:
        """Its core, by the number that the kernel sees."""
        if self.block.group is None:
            return say("figure/core", "core {number}", number=self.block.core)
        if self.block.kind == "cube":
            return say("figure/cube-core", "cube core {number}", number=self.block.group)
        return say("figure/vector-core", "vector core {number}", number=self.block.index)

    def title(self, unnamed: str, longest: int = 40) -> str:
        """The heading of its part of a plot, as markup."""
        return f"<b>{theme.plain(self.variant, longest) or unnamed}</b> · {self.place}"

    @property
    def memories(self) -> list[str]:
        """The on-chip memories in which the block reserved anything."""
        return [memory for memory in LOCAL_MEMORIES if self.block.reserved.get(memory)]

    @property
    def main_memories(self) -> list[str]:
        """Those that get the most room: L1 and UB, or else whichever were used."""
        return [memory for memory in ("L1", "UB") if memory in self.memories] or self.memories

    def groups(self, memory: str) -> dict[str, list[Buffer]]:
        """A memory's buffers, by the name of their queue or TBuf."""
        groups = defaultdict(list)
        for buffer in self.block.buffers:
            if buffer.memory == memory:
                groups[buffer.group].append(buffer)
        return dict(groups)


def group_colours(views: list[View], memory: str) -> dict[str, str]:
    """A colour for each group of buffers, the same in every view and every plot."""
    names = dict.fromkeys(name for view in views for name in view.groups(memory))
    return dict(zip(names, cycle(_GROUP_COLOURS)))


def labelled(runs: object) -> dict[str, Run]:
    """A run or a dict of runs, as a dict."""
    found = {str(label): run for label, run in runs.items()} if isinstance(runs, Mapping) else {"": runs}
    checked = {label: run for label, run in found.items() if isinstance(run, Run)}
    if not found or len(checked) < len(found):
        got = ", ".join(type(run).__name__ for run in found.values()) or say(
            "figure/empty-dict", "an empty dict"
        )
        raise TypeError(
            say(
                "figure/not-a-run",
                "expected a Run or {{'label': Run, ...}}, got {got}; a launch returns the Run",
                got=got,
            )
        )
    return checked


def errors_and_warnings(run: Run) -> list[Finding]:
    """A run's errors and warnings."""
    return [finding for finding in run.findings if finding.severity != "advice"]


def at_fault(runs: Iterable[Run]) -> int | None:
    """The block that stopped a run, or else the first with an error or warning."""
    found = [
        finding for run in runs for finding in (run.findings[:1] if run.stopped else errors_and_warnings(run))
    ]
    return min((index for finding in found for index in finding.blocks), default=None)


def views_of(runs: Runs, core: int | None = None) -> list[View]:
    """Block `core` of each run, or its last if it has fewer, with its group. By default the first, or the one at fault."""
    named = translate_keys(labelled(runs))
    count = max(len(run.blocks) for run in named.values())
    if core is not None and not 0 <= core < count:
        raise ValueError(
            say("figure/no-such-core", "core must be from 0 to {last}, not {core}", last=count - 1, core=core)
        )
    views = []
    for label, run in named.items():
        index = core
        if index is None:
            index = at_fault([run] if run.stopped else named.values()) or 0
        views += _group_of(label, run, run.blocks[min(index, len(run.blocks) - 1)])
    return views


def _group_of(label: str, run: Run, chosen: BlockTrace) -> list[View]:
    if chosen.group is None:
        return [View(label, run, chosen)]
    *vectors, cube = (block for block in run.blocks if block.group == chosen.group)
    shown = vectors[0] if chosen is cube else chosen
    return [View(label, run, cube), *(View(label, run, block, block is not shown) for block in vectors)]


def by_variant(views: list[View]) -> dict[str, list[View]]:
    """The views of each variant."""
    return {view.variant: [each for each in views if each.variant == view.variant] for view in views}


def without_twins(views: list[View]) -> list[View]:
    """The views, with only one vector core of each group."""
    return [view for view in views if not view.is_twin]


def whole(views: list[View]) -> Window:
    """The cycles that cover every view."""
    start = min(view.block.start for view in views)
    return start, max(start + 1, *(view.block.end for view in views))


def shared_cycles(one: Window, other: Window) -> Window | None:
    """The cycles that lie in both, if there are any."""
    start, end = max(one[0], other[0]), min(one[1], other[1])
    return (start, end) if start < end else None


def moments(window: Window) -> list[int]:
    """The evenly spaced cycles at which the cursor stops when a window holds too much to follow singly."""
    stride = max(1, ceil_div(window[1] - window[0], theme.MAX_MARKS // 2))
    return [*range(window[0], window[1], stride), window[1]]


def coarse(intervals: Iterable[tuple[int, int]], window: Window) -> list[list[int]]:
    """The intervals that touch the window. Very many are cut down to a few that agree with them at `moments`."""
    inside = [(start, end) for start, end in intervals if end >= window[0] and start <= window[1]]
    if len(inside) > theme.MAX_MARKS:
        stops = np.array([*moments(window), window[1] + 1])
        next_stops = np.searchsorted(stops[:-1], inside)
        holds_a_stop = next_stops[:, 0] < next_stops[:, 1]
        inside = stops[next_stops[holds_a_stop]].tolist()
    joined: list[list[int]] = []
    for start, end in sorted(inside):
        if joined and start <= joined[-1][1]:
            joined[-1][1] = max(joined[-1][1], end)
        elif start < end:
            joined.append([start, end])
    return joined
