"""Happens-before within one block: a vector clock for each pipe, advanced by flags and barriers.

The clocks give each instruction the work that it must wait for, which is all that timing needs. They also
show which conflicting accesses nothing orders, however the timing falls.
"""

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
        self.clocks: list[Clock] = [(0,) * len(PIPES)] * len(PIPES)
        self._stamped = list(self.clocks)  # each pipe's clock at its last instruction
        self._histories: dict[object, tuple[dict[int, History], dict[int, History]]] = {}

    def signal(self, lane: int) -> Clock:
        """What a flag set on this pipe now would vouch for."""
        clock = self.clocks[lane]
        return (*clock[:lane], len(self._lanes[lane]), *clock[lane + 1 :])

    def wait(self, lane: int, clock: Clock) -> None:
        """Hold a pipe until that work is complete. The scalar pipe issues everything, so it holds them all."""
        clocks = self.clocks
        for held in range(len(PIPES)) if lane == S else (lane,):
            clocks[held] = tuple([a if a > b else b for a, b in zip(clocks[held], clock)])  # noqa: B905

    def drain(self) -> None:
        self.wait(S, tuple(map(len, self._lanes)))
        self._histories.clear()

    def place(self, instruction: Instruction) -> list[Hazard]:
        """Put an instruction on its pipe, and return the hazards that no flag, barrier or compiler covers."""
        lane = instruction.lane
        own = self._lanes[lane]
        instruction.seq = len(own) + 1
        hazards: list[Hazard] = []
        touched = []
        for writing, regions in enumerate((instruction.reads, instruction.writes)):
            for region in regions:
                pair = self._histories.get(region.buffer.aliases)
                if pair is None:
                    pair = self._histories[region.buffer.aliases] = ({}, {})
                for they_write in (1, 0) if writing else (1,):
                    for history in pair[they_write].values():
                        complete = self.clocks[lane][history.lane]
                        if history.last > complete and (found := history.unfinished(region, complete)):
                            hazard = Hazard(*found, bool(they_write), region, bool(writing))
                            if not self._covered(instruction, hazard.earlier):
                                hazards.append(hazard)
                touched.append((pair[writing], region))
        if lane != S:  # scalar work is complete before anything later is even issued
            for histories, region in touched:
                (histories.get(lane) or histories.setdefault(lane, History(lane))).add(instruction, region)

        clock, before = self.clocks[lane], self._stamped[lane]
        if clock is before:
            instruction.after = ()
        else:
            lanes = self._lanes
            instruction.after = tuple([lanes[p][n - 1] for p, n in enumerate(clock) if n > before[p]])
            self._stamped[lane] = clock
        own.append(instruction)
        if hazards:  # a missing hand-over between pipes explains more than a clash within one
            hazards.sort(key=lambda hazard: hazard.earlier.lane == lane)
        return hazards

    def _covered(self, later: Instruction, earlier: Instruction) -> bool:
        """Whether the compiler or the hardware orders these two. The compiler's wait is put in here."""
        lane = later.lane
        if lane == S or lane == earlier.lane == V:
            self.wait(lane, self.signal(earlier.lane))
            return True
        if lane != earlier.lane:
            return False
        if lane == M and earlier.shape:
            return -(-earlier.shape[0] // 16) * -(-earlier.shape[1] // 16) >= _SMALL_MMAD
        return lane in (MTE1, FIX) or (later.atomic and earlier.atomic)
