"""Happens-before within one block: a vector clock for each pipe, advanced by flags and barriers.

The clocks give each instruction the work that it must wait for, which is all that timing needs. They also
show which conflicting accesses nothing orders, however the timing falls.
"""

from bisect import insort
from collections import defaultdict
from typing import NamedTuple

from .forms import Product
from .history import History
from .memory import Region
from .trace import PIPES, BlockTrace, Clock, Instruction, S, V

_SMALL_MMAD = 10  # Mmads into one C follow each other safely from this many result fractals up


class Hazard(NamedTuple):
    """An earlier access that may still be under way when a later one starts."""

    earlier: Instruction
    theirs: Region
    they_write: bool
    ours: Region
    we_write: bool


class Ordering:
    """The clocks of one core. Flags, barriers and instructions must reach it in program order."""

    def __init__(self, block: BlockTrace) -> None:
        self._block, self._by_pipe = block, block.by_pipe
        self.clocks: list[Clock] = [[0] * len(PIPES) for _ in PIPES]
        # What each pipe has been told to wait for since its last instruction, by the pipe that is waited for.
        self._new_waits: list[dict[int, Instruction]] = [{} for _ in PIPES]
        self._in_use: list[int] = []  # the pipes that have had any work, in order
        self._forget()

    def signal(self, pipe_id: int) -> Clock:
        """What a flag set on this pipe now would vouch for."""
        clock = self.clocks[pipe_id].copy()
        clock[pipe_id] = len(self._by_pipe[pipe_id])
        return clock

    def wait(self, pipe_id: int, clock: Clock) -> None:
        """Hold a pipe until that work is complete. The scalar pipe issues everything, so it holds them all."""
        mine = self.clocks[pipe_id]
        for pipe in self._in_use:
            if clock[pipe] > mine[pipe]:
                mine[pipe] = count = clock[pipe]
                self._new_waits[pipe_id][pipe] = self._by_pipe[pipe][count - 1]
        if pipe_id == S:
            for held in range(S + 1, len(PIPES)):
                self.wait(held, clock)

    def drain(self) -> None:
        """Hold every pipe until all work so far is complete."""
        self.wait(S, list(map(len, self._by_pipe)))
        self._forget()

    def _forget(self) -> None:
        # By `Buffer.aliases`: every history of those bytes, those that are of writes, and each pipe's two.
        self._users: dict[object, list[History]] = defaultdict(list)
        self._writers: dict[object, list[History]] = defaultdict(list)
        self._own: dict[int, tuple[dict[object, History], ...]] = defaultdict(lambda: ({}, {}))

    def place(self, instruction: Instruction) -> list[Hazard]:
        """Put an instruction on its pipe, and return the hazards that no flag, barrier or compiler covers."""
        pipe_id = instruction.pipe_id
        own, clock = self._by_pipe[pipe_id], self.clocks[pipe_id]
        instruction.seq = len(own) + 1
        hazards: list[Hazard] = []
        for region in instruction.reads:
            for history in self._writers[region.buffer.aliases]:
                if history.last > clock[history.pipe_id]:
                    hazards += self._search(history, instruction, region, False)
        for region in instruction.writes:
            for history in self._users[region.buffer.aliases]:
                if history.last > clock[history.pipe_id]:
                    hazards += self._search(history, instruction, region, True)

        if pipe_id != S:  # scalar work is complete before anything later is even issued
            read, written = self._own[pipe_id]
            for region in instruction.reads:
                (read.get(region.buffer.aliases) or self._begin(region, pipe_id, False)).add(
                    instruction, region
                )
            for region in instruction.writes:
                (written.get(region.buffer.aliases) or self._begin(region, pipe_id, True)).add(
                    instruction, region
                )

        waits = self._new_waits[pipe_id]
        instruction.after = tuple(waits.values())
        waits.clear()
        if not own:
            insort(self._in_use, pipe_id)
        own.append(instruction)
        # A missing hand-over between pipes explains more than a clash within one. Of several, the latest comes
        # first: waiting for it often covers the rest, and waiting for an older one never covers it.
        if hazards:
            hazards.sort(key=lambda hazard: (hazard.earlier.pipe_id == pipe_id, -hazard.earlier.tick))
        return hazards

    def _search(
        self, history: History, instruction: Instruction, region: Region, writing: bool
    ) -> list[Hazard]:
        found = history.unfinished(region, self.clocks[instruction.pipe_id][history.pipe_id])
        if found is None or self._covered(instruction, found[0]):
            return []
        return [Hazard(*found, history.writes, region, writing)]

    def _begin(self, region: Region, pipe_id: int, writing: bool) -> History:
        key, history = region.buffer.aliases, History(pipe_id, writing)
        self._own[pipe_id][writing][key] = history
        self._users[key].append(history)
        if writing:
            self._writers[key].append(history)
        return history

    def unfinished(self, region: Region, writing: bool) -> Region | None:
        """Bytes of other pipes' work that a scalar access to this region would have to wait for, if there are any."""
        for history in (self._users if writing else self._writers)[region.buffer.aliases]:
            complete = self.clocks[S][history.pipe_id]
            if history.last > complete and (found := history.unfinished(region, complete)):
                return found[1]
        return None

    def _covered(self, later: Instruction, earlier: Instruction) -> bool:
        """Whether the compiler or the hardware orders these two. The compiler's wait is put in here."""
        pipe_id = later.pipe_id
        # The compiler looks after the vector side only.
        scalar_beside_vector = pipe_id == S and (self._block.kind == "vector" or "UB" in self._block.reserved)
        if scalar_beside_vector or pipe_id == earlier.pipe_id == V:
            self.wait(pipe_id, self.signal(earlier.pipe_id))
            return True
        if pipe_id != earlier.pipe_id:
            return False
        if isinstance(earlier.form, Product):
            rows, columns, _ = earlier.form.fractals
            return rows * columns >= _SMALL_MMAD
        return bool(later.atomic) and later.atomic == earlier.atomic
