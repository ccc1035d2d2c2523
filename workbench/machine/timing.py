"""When each instruction ran: an event simulation of in-order pipes that share one bus to GM.

A pipe runs ahead until its next instruction needs one that has no time yet, or needs the bus. Requests for
the bus wait in one heap and are served earliest first, so cores slow each other only there.
"""

from heapq import heappop, heappush
from itertools import count

from .bus import Bus
from .chips import Chip
from .memory import GlobalArray
from .trace import BlockTrace, Instruction


class Pipe:
    """One pipe of one block, and how far it has come."""

    __slots__ = ("block", "free", "instructions", "next", "reached")

    def __init__(self, block: BlockTrace, instructions: list[Instruction]) -> None:
        self.block, self.instructions = block, instructions
        self.next = 0
        self.free = block.start  # when it can start another instruction
        self.reached = block.start  # when its last instruction is complete


class Simulation:
    """Every pipe with work left is in just one place: runnable, blocked, asking for the bus, or at a barrier."""

    def __init__(self, chip: Chip, blocks: list[BlockTrace], bus: Bus, mixed: bool) -> None:
        self.bus = bus
        self.blocks = blocks
        self.cores = len(blocks) if mixed else min(chip.cores(block.kind) for block in blocks)
        self.runnable: list[Pipe] = []
        self.blocked: dict[Instruction, list[Pipe]] = {}
        self.requests: list[tuple[int, int, Pipe]] = []
        self.ties = count()
        self.unfinished: dict[BlockTrace, int] = {}  # pipes with work left
        self.at_barrier: list[Pipe] = []

    def simulate(self) -> None:
        for core in range(self.cores):
            self.begin(core, 0)
        while True:
            while self.runnable:
                self.advance(self.runnable.pop())
            if self.requests:
                _, _, pipe = heappop(self.requests)
                instruction = pipe.instructions[pipe.next]
                self.complete(pipe, instruction, self.bus.serve(instruction, pipe.block.core))
                self.runnable.append(pipe)
            elif self.at_barrier:  # nothing else can move, so every core has arrived
                waiting, self.at_barrier = self.at_barrier, []
                last = max(pipe.instructions[pipe.next].start for pipe in waiting)
                for pipe in waiting:
                    self.complete(pipe, pipe.instructions[pipe.next], last)
                self.runnable += waiting
            else:
                return

    def begin(self, index: int, time: int) -> None:
        """Start the next block that has work on a core. More blocks than cores run in waves."""
        for later in range(index, len(self.blocks), self.cores):
            block = self.blocks[later]
            block.core, block.start, block.end = later % self.cores, time, time
            if pipes := [Pipe(block, work) for work in block.by_pipe if work]:
                self.unfinished[block] = len(pipes)
                self.runnable += pipes
                return

    def advance(self, pipe: Pipe) -> None:
        """Time this pipe's instructions until one has to wait."""
        block, instructions = pipe.block, pipe.instructions
        while pipe.next < len(instructions):
            instruction = instructions[pipe.next]
            scalar = instruction.scalar
            if scalar is None:
                start = block.start + instruction.tick
            elif scalar.end >= 0:
                start = scalar.end + instruction.tick - scalar.tick
            else:
                self.blocked.setdefault(scalar, []).append(pipe)
                return
            if pipe.free > start:
                start = pipe.free
            for needed in instruction.after:
                if needed.end < 0:
                    self.blocked.setdefault(needed, []).append(pipe)
                    return
                if needed.end > start:
                    start, instruction.waited_for = needed.end, needed
            instruction.start = start
            if instruction.bus:
                heappush(self.requests, (start, next(self.ties), pipe))
                return
            if instruction.op == "sync_all":
                self.at_barrier.append(pipe)
                return
            self.complete(pipe, instruction, start + instruction.cost)
        block.end = max(block.end, pipe.reached)
        self.unfinished[block] -= 1
        if not self.unfinished[block]:
            self.begin(block.index + self.cores, block.end)

    def complete(self, pipe: Pipe, instruction: Instruction, free: int) -> None:
        """The instruction leaves its pipe at `free`, and is complete one latency later."""
        pipe.free = free
        if free + instruction.latency > pipe.reached:
            pipe.reached = free + instruction.latency
        instruction.end = pipe.reached
        pipe.next += 1
        if instruction in self.blocked:
            self.runnable += self.blocked.pop(instruction)


def schedule(chip: Chip, blocks: list[BlockTrace], arrays: list[GlobalArray], mixed: bool = False) -> None:
    """Give every block its core, and every block and instruction its start and end."""
    if blocks:
        Simulation(chip, blocks, Bus(chip, arrays), mixed).simulate()
