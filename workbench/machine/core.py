"""The core that runs one block: its memories, its flags, and the helpers through which every access passes."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

import numpy as np

from ..messages import Phrase, Statement
from ..messages import engine as words
from . import costs, shadow
from .dtypes import Array, DType, uint8
from .faults import Fault
from .launch import Launch
from .memory import FILLER, NEVER_WRITTEN, POISON, Buffer, Memory, Region
from .ordering import Ordering
from .shadow import Cause, Filler, Origin, Taint, Unwritten
from .source import Site
from .trace import PIPES, BlockTrace, Flag, Instruction, M, S

T = TypeVar("T")
BYTE = uint8.dtype


class Core:
    """Carries out the instructions of one block at once and in program order, and records them in `trace`.

    An operation calls `read` for each source, computes, and hands its result to `issue`. The core trusts the
    regions that it is given: tensors make them, and see that they are live, aligned and in bounds.
    """

    def __init__(self, launch: Launch, trace: BlockTrace) -> None:
        self.launch, self.chip, self.trace, self.block = launch, launch.chip, trace, trace.index
        self.budget, self.known_sites = launch.budget, launch.sites.known  # every call needs these
        launch.blocks.append(trace)
        self.peers = [self]  # the cores of its block, with the cube core first
        self.ordering = Ordering(self.trace)
        self.memories: dict[str, Memory] = {}
        self._lacking: dict[str, Memory] = {}  # stand-ins for the memories of the other kind of core
        self.site = launch.entry  # the line of the call being made
        self.site_is_given = False  # the caller sets `site`, so Python's stack is not consulted
        self.parent: tuple[str, int] | None = None  # the library call being made: see Instruction.parent
        self.atomic: tuple[str, DType] | None = None  # while set, how copies to GM combine with what is there
        self.tpipe: Any = None  # the live TPipe
        self.stretch: Any = None  # the scalar loop under way: see asc/ops/stretches.py
        self._tick = 0  # the scalar unit's own work so far, in cycles
        self._scalar: Instruction | None = None  # the last instruction on the scalar pipe
        self._awaited = [0] * len(PIPES)  # for each pipe's next instruction: see Instruction.awaited
        self._state: dict[type, Any] = {}

    def state(self, kind: type[T]) -> T:
        """This core's one instance of a class, in which calls keep its registers."""
        if kind not in self._state:
            self._state[kind] = kind()
        found: T = self._state[kind]
        return found

    # Memory

    def memory(self, name: str) -> Memory:
        """One of this core's memories. If the kernel has no type, the first one used decides the kind of core."""
        if name not in self.memories:
            kind = "vector" if name == "UB" else "cube"
            if self.launch.grouping and kind != self.trace.kind:
                if name not in self._lacking:
                    self._lacking[name] = Memory(name, np.zeros(self.chip.capacity(name), np.uint8))
                return self._lacking[name]
            if self.chip.split and self.memories and kind != self.trace.kind:
                raise Fault(words.MIXED_KERNEL(chip=self.chip))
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
        buffer.placed = start is not None
        if start is None:
            storage.top = buffer.end
        for other in storage.buffers:
            if start is not None or other.aliases is storage:
                buffer.aliases = other.aliases = storage
        if memory in self._lacking:
            return buffer
        self.trace.buffers.append(buffer)
        self.trace.reserved[memory] = max(self.trace.reserved.get(memory, 0), buffer.end)
        if buffer.end > len(storage.data) and not self.trace.overflowed:
            self.trace.overflowed = buffer
        return buffer

    def release(self) -> None:
        """Drop all but the trace."""
        for memory in (*self.memories.values(), *self._lacking.values()):
            memory.release()
        self.tpipe, self.peers = None, []

    def read(self, region: Region, dtype: DType) -> tuple[Array, Taint]:
        """The region's elements, and the taint of each."""
        storage = region.buffer.storage
        values = region.take(storage.data, POISON)
        if values.dtype is not dtype.dtype:
            values = values.view(dtype.dtype)
        if region.sound_at == storage.taintings or shadow.is_sound(region):
            return values, None
        return values, self._read_taint(region, dtype.itemsize)

    def write(self, region: Region, values: Array, taint: Taint = None) -> None:
        """Store elements and their taint. `issue` does this for an instruction's result."""
        self._store(region, values.ravel().view(BYTE), taint)

    def _store(self, region: Region, raw: Array, taint: Taint) -> None:
        storage = region.buffer.storage
        if not region.buffer.writable:
            raise ValueError(words.READ_ONLY(site=self.site, name=region.buffer.name))
        region.put(storage.data, raw)
        if storage.witness is not None:
            region.put(storage.witness, raw)
        if taint is not None:
            shadow.write(region, taint.ravel().repeat(region.nbytes // taint.size))
        elif storage.shadow and region.sound_at != storage.taintings and not shadow.is_sound(region):
            shadow.write(region, None)

    # Unsound values: see shadow.py

    def origin(self, cause: Cause) -> Origin:
        """The instruction being put together is where this unsound value enters."""
        return Origin(self.site, self.trace, len(self.trace.instructions), cause)

    def consume(self, values: Array, taint: Taint, result: Phrase) -> None:
        """These values decide a result, so tell of any that are unsound. The result itself counts as sound."""
        if taint is None:
            return
        worst = int(taint.max(initial=0))
        if origin := self.launch.origins.by_taint.get(worst):
            for observer in self.launch.observers:
                observer.unsound(self.trace, self.site, origin, values[taint == worst], result)

    def _read_taint(self, region: Region, itemsize: int) -> Taint:
        taint = shadow.read(region)
        if not taint.any():
            return None
        for mark, kind in ((NEVER_WRITTEN, Unwritten), (FILLER, Filler)):
            marked = taint == mark
            if marked.any():  # this line is the first to read them, so they take its taint
                locate = partial(self._locate, kind, region, marked)
                this_line = self.launch.origins.taint_for((self.site, region.buffer.group, mark), locate)
                taint = np.where(marked, this_line, taint)
        by_element: Array = taint.reshape(-1, itemsize).max(axis=1) if itemsize > 1 else taint.copy()
        return by_element

    def _locate(self, kind: type[Unwritten | Filler], region: Region, marked: Array) -> Origin:
        addresses = region.addresses()[marked]
        first, last = int(addresses.min()), int(addresses.max())
        return self.origin(kind(Region(region.buffer, first, last + 1 - first)))

    # Instructions and their order

    def issue(self, instruction: Instruction, values: Array | None = None, taint: Taint = None) -> None:
        """Store an instruction's result, if it has one, in its first destination. Then append it to the trace."""
        pipe_id, trace = instruction.pipe_id, self.trace
        instruction.site, instruction.parent = self.site, self.parent
        if self._lacking and self._is_for_other_kind(instruction):
            return
        stored = values
        if values is not None and (values.dtype is not BYTE or values.ndim != 1):
            stored = values.ravel().view(BYTE)
        if instruction.reads or instruction.writes:
            for observer in self.launch.observers_by_pipe[pipe_id]:
                observer.instruction(trace, instruction, stored)
        if stored is not None:
            self._store(instruction.writes[0], stored, taint)

        instruction.scalar = self._scalar
        if pipe_id == S:
            self._scalar = instruction
        else:
            self._tick += costs.ISSUE
        instruction.tick = self._tick
        instruction.awaited, self._awaited[pipe_id] = self._awaited[pipe_id], 0
        instruction.tile = _tile_of(instruction)
        trace.instructions.append(instruction)
        for hazard in self.ordering.place(instruction):
            for observer in self.launch.observers:
                observer.hazard(trace, instruction, hazard)

    def end_stretch(self) -> None:
        """Bring the trace up to date with a scalar loop."""
        stretch, self.stretch = self.stretch, None
        if stretch:
            stretch.record()

    def _is_for_other_kind(self, instruction: Instruction) -> bool:
        """Both kinds of core run all of a mixed kernel, and each skips the instructions that it has no unit for."""
        for region in (*instruction.reads, *instruction.writes):
            if region.buffer.memory in self._lacking:
                if not self.launch.is_mixed:
                    memory, kind = region.buffer.memory, words.CORE_KINDS[self.trace.kind]
                    raise Fault(words.WRONG_CORE(call=instruction.op, memory=memory, kind=kind))
                instruction.awaited = 0
                return True
        return False

    def set_flag(self, source: int, target: int) -> Flag:
        """A flag that vouches for all work so far on the source pipe."""
        self._tick += costs.ISSUE
        return Flag(source, target, self.ordering.signal(source), self.site)

    def wait_flag(self, flag: Flag) -> None:
        """Hold later work on the flag's target pipe until what it vouches for is complete."""
        self._tick += costs.ISSUE
        target = flag.target
        self._awaited[target] |= 1 << flag.source
        self.ordering.wait(target, flag.clock)
        if target == S:
            self.issue(Instruction("wait_flag", S, (), (), 0))

    def barrier(self, pipe_id: int) -> None:
        """Hold later work on a pipe until its own earlier work is complete."""
        self._tick += costs.ISSUE
        self.ordering.wait(pipe_id, self.ordering.signal(pipe_id))

    def barrier_all(self, op: str = "pipe_barrier") -> None:
        """Hold all later work until all earlier work is complete."""
        self.ordering.drain()
        self.issue(Instruction(op, S, (), (), costs.ISSUE))

    # For the wording of mistakes

    def remark(self, rule: str, word: Callable[[], Statement], region: Region | None = None) -> None:
        """Tell of a mistake in the call being made that the chip would let pass."""
        for observer in self.launch.observers:
            observer.remark(self.trace, self.site, rule, word, region)

    def site_of(self, site: Site) -> str:
        """Another line, as it reads beside the current one."""
        return site.beside(self.site)


running: ContextVar[Core | None] = ContextVar("running", default=None)


def _tile_of(instruction: Instruction) -> int:
    """Queues number their tiles. In other buffers a load from GM starts a tile, which then follows the data."""
    dst = instruction.writes[0].buffer if instruction.writes else None
    if instruction.pipe_id == M and instruction.reads:  # Mmads into one C go by their operand
        dst = instruction.reads[0].buffer
    if dst is not None and dst.allocations:
        return dst.tile
    src = instruction.reads[0].buffer if instruction.reads else None
    if dst is not None and not dst.storage.is_global:
        if src is not None:
            dst.tile = dst.tile + 1 if src.storage.is_global else src.tile
        return max(dst.tile, 0)
    return max(src.tile, 0) if src is not None else 0
