"""The record of a run: what every pipe of every block did. Counts, timing, checks and pictures derive from it."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..messages import nouns
from .forms import Form, Product
from .memory import Buffer, Region
from .source import Site

PIPES = ("S", "V", "MTE1", "MTE2", "MTE3", "M", "FIX")
S, V, MTE1, MTE2, MTE3, M, FIX = range(len(PIPES))

Clock = list[int]  # for each pipe, how many of its instructions are known to be complete


class Flag:
    """A flag from one pipe to another, set by the kernel or by a queue call."""

    __slots__ = ("clock", "set_at", "source", "target")

    def __init__(self, source: int, target: int, clock: Clock, set_at: Site) -> None:
        self.source, self.target, self.clock, self.set_at = source, target, clock, set_at

    @property
    def event(self) -> str:
        return f"{PIPES[self.source]}_{PIPES[self.target]}"


@dataclass(slots=True, eq=False, repr=False)
class Instruction:
    """One piece of work on one pipe. Times are in cycles from the launch."""

    op: str
    pipe_id: int  # the pipe, as an index into PIPES
    reads: tuple[Region, ...]
    writes: tuple[Region, ...]
    cost: int  # cycles for which it occupies its pipe
    latency: int = 0  # further cycles until it is complete, which later work may overlap
    nbytes: int = 0  # bytes moved, if it is a copy
    bus: int = 0  # bytes that GM must serve for it
    form: Form | None = None  # how it goes through its operands, unless it is a plain copy
    atomic: str = ""  # "add", "max" or "min", if it combines its values with those in GM
    conflict: int = 0  # cycles of its cost that are due to UB bank conflicts

    # Filled in when the block issues it.
    site: Site = field(init=False)
    parent: tuple[str, int] | None = None  # the library call that it is part of: its name, and a number
    seq: int = field(init=False)  # its number on its pipe, from 1
    tile: int = field(init=False)  # the number of the tile that it works on, within its block
    tick: int = field(init=False)  # the scalar unit's own work so far, in cycles
    scalar: Instruction | None = field(init=False)  # the last instruction on the scalar pipe before it
    after: tuple[Instruction, ...] = field(init=False)  # what must be complete before it starts
    awaited: int = field(init=False)  # a bit for each pipe whose flag its own pipe awaited just before it

    # Filled in by timing.
    start: int = -1
    end: int = -1
    missed: int = 0  # of its bytes, those that came from HBM or went there, and not from or to L2
    written_back: int = 0  # the dirty bytes that it pushed out of L2
    hbm_bytes: int = 0  # both of those, and the rest of the sectors that it missed
    bus_cycles: float = 0  # for how long it kept the bus
    contended: bool = False  # another core was reading the same line
    waited_for: Instruction | None = None  # the instruction whose end let it start

    @property
    def pipe(self) -> str:
        return PIPES[self.pipe_id]

    @property
    def flags(self) -> list[str]:
        """The events that it awaited."""
        sources = [name for bit, name in enumerate(PIPES) if self.awaited & (1 << bit)]
        return [f"{source}_{self.pipe}" for source in sources]

    @property
    def shape(self) -> tuple[int, int, int] | None:
        """The m, n and k of an Mmad."""
        return (self.form.m, self.form.n, self.form.k) if isinstance(self.form, Product) else None

    @property
    def route(self) -> tuple[str, str] | None:
        """The memories that a copy goes from and to."""
        return (self.reads[0].buffer.memory, self.writes[0].buffer.memory) if self.nbytes else None

    def __repr__(self) -> str:
        return f"<{self.op} on {self.pipe} at {self.site}, cycles {self.start}..{self.end}>"


def busy_cycles(instructions: list[Instruction]) -> int:
    """Cycles in which any of these instructions of one pipe was under way."""
    busy = reached = 0
    for instruction in instructions:
        busy += instruction.end - max(instruction.start, reached)
        reached = instruction.end
    return busy


@dataclass(eq=False, repr=False)
class BlockTrace:
    """What one core did for one block, in program order. It grows meanwhile, and gets its times afterwards.

    A block of a mixed kernel is a group of cores, and so has several. All vector cores are numbered first.
    """

    index: int
    core: int = 0
    kind: str = "vector"  # or "cube"
    start: int = 0
    end: int = 0
    instructions: list[Instruction] = field(default_factory=list)
    by_pipe: list[list[Instruction]] = field(default_factory=lambda: [[] for _ in PIPES])
    buffers: list[Buffer] = field(default_factory=list)
    reserved: dict[str, int] = field(default_factory=dict)  # the most bytes at once, by memory
    overflowed: Buffer | None = None  # the first buffer that did not fit
    open_flags: dict[tuple[int, int, int], Flag] = field(default_factory=dict)  # set by hand, not yet awaited
    group: int | None = None  # in a mixed kernel, its block
    sub_block: int = 0  # which of that block's vector cores it is

    @property
    def name(self) -> str:
        """Its number as the kernel sees it."""
        if self.group is not None and self.kind == "cube":
            return nouns.CUBE_CORE(group=self.group)
        return str(self.index)

    def busy_cycles(self, pipe_id: int) -> int:
        """Cycles in which the pipe had work under way."""
        if pipe_id == S and self.instructions:  # issuing calls is the scalar unit's work too
            return self.instructions[-1].tick + sum(instruction.cost for instruction in self.by_pipe[S])
        return busy_cycles(self.by_pipe[pipe_id])
