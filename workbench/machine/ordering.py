"""Happens-before within one block: a vector clock for each pipe, advanced by flags and barriers.

The clocks give each instruction the work that it must wait for, which is all that timing needs. They also
show which conflicting accesses nothing orders, however the timing falls.
"""

from collections import defaultdict
from typing import NamedTuple

from .history import History
from .memory import Region
from .trace import FIX, MTE1, PIPES, Clock, Instruction, M, S, V

_SMALL_MMAD = 10  # Mmads into one C follow each other safely from this many result fractals up


class Hazard(NamedTuple):
    """An earlier access that may still be under way when a later one starts."""

    earlier: Instruction
    theirs: Region
    they_write: bool
    ours: Region
    we_write: bool


class Ordering:
    def __init__(self, lanes: list[list[Instruction]]) -> None:
        self._lanes = lanes
        self.clocks: list[Clock] = [[0] * len(PIPES) for _ in PIPES]
        self._new_waits: list[dict[int, Instruction]] = [
            {} for _ in PIPES
        ]  # since each pipe's last instruction
        self._histories: dict[object, list[History]] = defaultdict(list)

    def signal(self, lane: int) -> Clock:
        """What a flag set on this pipe now would vouch for."""
        clock = list(self.clocks[lane])
        clock[lane] = len(self._lanes[lane])
        return clock

    def wait(self, lane: int, clock: Clock) -> None:
        """Hold a pipe until that work is complete. The scalar pipe issues everything, so it holds them all."""
        for held in range(len(PIPES)) if lane == S else (lane,):
            mine = self.clocks[held]
            for pipe, complete in enumerate(clock):
                if complete > mine[pipe]:
                    mine[pipe] = complete
                    self._new_waits[held][pipe] = self._lanes[pipe][complete - 1]

    def drain(self) -> None:
        self.wait(S, list(map(len, self._lanes)))
        self._histories.clear()

    def place(self, instruction: Instruction) -> list[Hazard]:
        """Put an instruction on its pipe, and return the hazards that no flag, barrier or compiler covers."""
        lane = instruction.pipe_id
        own, clock = self._lanes[lane], self.clocks[lane]
        instruction.seq = len(own) + 1
        hazards: list[Hazard] = []
        touched = []
        for writing, regions in ((False, instruction.reads), (True, instruction.writes)):
            for region in regions:
                histories = self._histories[region.buffer.aliases]
                mine = None
                for history in histories:
                    if history.pipe_id == lane and history.writes is writing:
                        mine = history
                    complete = clock[history.pipe_id]
                    if history.last > complete and (writing or history.writes):
                        found = history.unfinished(region, complete)
                        if found and not self._covered(instruction, found[0]):
                            hazards.append(Hazard(*found, history.writes, region, writing))
                if lane != S:  # scalar work is complete before anything later is even issued
                    if mine is None:
                        histories.append(mine := History(lane, writing))
                    touched.append((mine, region))
        for history, region in touched:
            history.add(instruction, region)

        waits = self._new_waits[lane]
        instruction.after = tuple(waits.values())
        waits.clear()
        own.append(instruction)
        if hazards:  # a missing hand-over between pipes explains more than a clash within one
            hazards.sort(key=lambda hazard: hazard.earlier.pipe_id == lane)
        return hazards

    def _covered(self, later: Instruction, earlier: Instruction) -> bool:
        """Whether the compiler or the hardware orders these two. The compiler's wait is put in here."""
        lane = later.pipe_id
        if lane == S or lane == earlier.pipe_id == V:
            self.wait(lane, self.signal(earlier.pipe_id))
            return True
        if lane != earlier.pipe_id:
            return False
        if lane == M and earlier.shape:
            return -(-earlier.shape[0] // 16) * -(-earlier.shape[1] // 16) >= _SMALL_MMAD
        return lane in (MTE1, FIX) or (later.atomic and earlier.atomic)
