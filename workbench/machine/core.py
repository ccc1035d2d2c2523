"""One running block: its memories, its flags, and the helpers through which every access passes."""

from __future__ import annotations

from collections.abc import Hashable
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

import numpy as np

from ..checks import races
from ..checks.capacity import check_capacity
from ..checks.findings import Finding
from . import costs, shadow
from .dtypes import Array, DType, uint8
from .faults import Fault
from .memory import POISON, Buffer, Memory, Region
from .ordering import Ordering
from .shadow import Taint
from .source import Site
from .trace import PIPES, BlockTrace, Flag, Instruction, S

if TYPE_CHECKING:
    from .launch import Launch


class Core:
    def __init__(self, launch: Launch, index: int) -> None:
        self.launch, self.chip, self.block = launch, launch.chip, index
        self.trace = BlockTrace(index)
        self.ordering = Ordering(self.trace.by_pipe)
        self.memories: dict[str, Memory] = {}
        self.site = launch.entry  # the line of the call being made
        self.pinned = False  # the caller supplies `site`, so Python's stack is not consulted
        self.overflowed: Buffer | None = None  # the first buffer that did not fit
        self.row: tuple[int, DType] | None = None  # a row of the last matrix loaded, to explain sizes by
        self.flags: dict[tuple[int, int, int], Flag] = {}  # set by hand and not yet awaited
        self.atomic: DType | None = None  # while set, copies to GM add to what is there
        self.pipe: Any = None  # the live TPipe
        self.matrices = 0  # how many Nd2Nz has loaded
        self._changed: Array | None = None
        self._tick = 0
        self._scalar: Instruction | None = None
        self._awaited = [0] * len(PIPES)
        self._unmarked: list[Finding] = []

    # Memory

    def memory(self, name: str) -> Memory:
        """One of this core's memories. On a split chip the first one used decides what kind of core this is."""
        if name not in self.memories:
            kind = "vector" if name == "UB" else "cube"
            if self.chip.split and self.memories and kind != self.trace.kind:
                raise Fault(
                    "unsupported",
                    f"this block uses both UB and the cube's memories, which on {self.chip} sit in different cores.",
                    "Mixed cube and vector kernels are real Ascend C: the gap is ours, not your mistake. "
                    "Launch the two halves one after the other.",
                )
            if kind == "cube":
                self.trace.kind = kind
            self.memories[name] = Memory.fresh(name, self.chip.capacity(name))
        return self.memories[name]

    def reserve(self, name: str, memory: str, nbytes: int, start: int | None = None) -> Buffer:
        """A buffer after the last one, or at an address of the kernel's own choosing.

        One that does not fit stops the run at the first use of its memory, when all that the kernel
        wanted there is known.
        """
        storage = self.memory(memory)
        buffer = Buffer(name, storage, storage.top if start is None else start, nbytes, self.site)
        if start is None:
            storage.top = buffer.end
        for other in storage.buffers:
            if start is not None or other.aliases is storage:
                buffer.aliases = other.aliases = storage
        self.trace.buffers.append(buffer)
        self.trace.reserved[memory] = max(self.trace.reserved.get(memory, 0), buffer.end)
        if buffer.end > len(storage.data) and not self.overflowed:
            self.overflowed = buffer
        return buffer

    def read(self, region: Region, dtype: DType) -> tuple[Array, Taint]:
        """The region's elements, and the taint of each."""
        storage = region.buffer.storage
        values = region.take(storage.data, POISON)
        if values.dtype is not dtype.dtype:
            values = values.view(dtype.dtype)
        if region.sound_at == storage.taintings or shadow.is_sound(region):
            return values, None
        return values, shadow.read(self, region, dtype.itemsize)

    def write(self, region: Region, values: Array, taint: Taint = None) -> None:
        buffer = region.buffer
        if not buffer.writable:
            raise ValueError(
                f"{self.site}: the kernel writes to argument {buffer.name}, which is a read-only array; "
                "pass a writable one, such as np.empty_like(...)"
            )
        storage, raw = buffer.storage, values.ravel()
        if raw.dtype is not uint8.dtype:
            raw = raw.view(uint8.dtype)
        if storage.is_global:
            if region.start < storage.written and self.block:
                self._changed = np.packbits(region.take(storage.data) != raw)
            if region.end > storage.written:
                storage.written = region.end
        region.put(storage.data, raw)
        if taint is not None or not (region.sound_at == storage.taintings or shadow.is_sound(region)):
            shadow.write(self, region, taint)

    # Instructions and their order

    def issue(self, instruction: Instruction) -> None:
        """Append an instruction to the trace."""
        lane = instruction.pipe_id
        instruction.site = self.site
        instruction.scalar = self._scalar
        if lane == S:
            self._scalar = instruction
        else:
            self._tick += costs.ISSUE
        instruction.tick = self._tick
        instruction.awaited, self._awaited[lane] = self._awaited[lane], 0
        if self._changed is not None:
            instruction.changed, self._changed = self._changed, None
        instruction.tile = _tile_of(instruction)
        self.trace.instructions.append(instruction)
        for hazard in self.ordering.place(instruction):
            races.report(self, instruction, hazard)
        while self._unmarked:
            self._unmarked.pop().marks = ((self.block, instruction),)

    def set_flag(self, source: int, target: int) -> Flag:
        self._tick += costs.ISSUE
        return Flag(source, target, self.ordering.signal(source), self.site)

    def wait_flag(self, flag: Flag) -> None:
        self._tick += costs.ISSUE
        self._awaited[flag.target] |= 1 << flag.source
        self.ordering.wait(flag.target, flag.clock)
        if flag.target == S:
            self.issue(Instruction("wait_flag", S, (), (), 0))

    def barrier(self, lane: int) -> None:
        self._tick += costs.ISSUE
        self.ordering.wait(lane, self.ordering.signal(lane))

    def barrier_all(self, op: str = "pipe_barrier") -> None:
        self.ordering.drain()
        self.issue(Instruction(op, S, (), (), costs.ISSUE))

    # Findings

    def report(
        self,
        rule: str,
        severity: str,
        message: str,
        hint: str,
        region: Region | None = None,
        subject: Hashable = None,
    ) -> None:
        """Note something that the chip would do silently, about the instruction being put together."""
        self.note(Finding(rule, severity, self.site, message, hint, region=region), subject)

    def note(self, finding: Finding, subject: Hashable = None) -> None:
        self.launch.log.add(finding, self.block, subject)
        if finding.blocks:  # it is new
            self._unmarked.append(finding)

    def finish(self) -> None:
        """Check what the kernel left behind."""
        check_capacity(self)
        for (_, _, event_id), flag in self.flags.items():
            raise Fault(
                "flag",
                f"flag {flag.event} (id {event_id}) is still set when the kernel ends. "
                "On the chip it stays set, and can hang the next kernel.",
                "Give every set_flag its wait_flag, also after a loop's last pass.",
                flag.set_at,
            )
        if self.pipe:
            self.pipe._report_leaks(self)

    def release(self) -> None:
        for memory in self.memories.values():
            memory.release()
        self.pipe = None

    def site_of(self, site: Site) -> str:
        """Another line, as it reads beside the current one."""
        return site.beside(self.site)


running: ContextVar[Core | None] = ContextVar("running", default=None)


def _tile_of(instruction: Instruction) -> int:
    """Queues number their tiles. In other buffers a load from GM starts a tile, which then follows the data."""
    dst = instruction.writes[0].buffer if instruction.writes else None
    if instruction.shape:  # Mmads into one C go by their operand
        dst = instruction.reads[0].buffer
    if dst is not None and dst.allocations:
        return dst.tile
    src = instruction.reads[0].buffer if instruction.reads else None
    if dst is not None and not dst.storage.is_global:
        if src is not None:
            dst.tile = dst.tile + 1 if src.storage.is_global else src.tile
        return max(dst.tile, 0)
    return max(src.tile, 0) if src is not None else 0
