"""What the rules share: the busiest block of a launch, and what a change to it would save."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from ...machine.costs import SCALAR_ACCESS
from ...machine.launch import Launch
from ...machine.memory import Buffer, Region
from ...machine.source import Site
from ...machine.trace import MTE2, PIPES, BlockTrace, Instruction, S
from ...messages import Statement
from ..batches import count_of
from ..traffic import Traffic
from .steps import Step, sample, time

LEAST_SHARE = 0.1  # of the run: a smaller saving is not worth telling
LEAST_CYCLES = 1000  # nor is one of less than it takes to launch a kernel at all
_SAMPLE_SHARE = 0.06  # of the launch's instructions, which keeps advice cheap beside the launch
_LEAST_SAMPLE = {"vector": 150, "cube": 450}  # steps: enough for several passes of a kernel's loop
_SKEW = 0.06  # by how much a pipe's share of the work may differ in a sample
_START_UP = 20  # the cycles that an instruction weighs beyond its cost

Stream = tuple[Site, int, Buffer]  # the copies that one line makes on one pipe, from or to one array


class Tip(NamedTuple):
    """A piece of advice, the instruction of the busiest block that it points at, and the cycles it would save."""

    statement: Statement
    at: Instruction
    saves: int


def in_gm(copy: Instruction) -> Region:
    return copy.reads[0] if copy.pipe_id == MTE2 else copy.writes[0]


def on_chip(copy: Instruction) -> Region:
    return copy.writes[0] if copy.pipe_id == MTE2 else copy.reads[0]


def stream_of(copy: Instruction) -> Stream:
    return copy.site, copy.pipe_id, in_gm(copy).buffer


class Study:
    """One finished launch. `block` has the most work, on the core that has the most, and stands for all blocks."""

    def __init__(self, launch: Launch, traffic: Traffic) -> None:
        self.chip, self.blocks, self.arrays, self.traffic = launch.chip, launch.blocks, launch.arrays, traffic
        self.cycles = max(block.end for block in self.blocks)
        self._counts = {block: count_of(block.instructions) for block in self.blocks}
        self.work = {block: self._weigh(block.instructions, self._counts[block]) for block in self.blocks}
        self.work_by_core: dict[int, float] = defaultdict(float)
        for block, work in self.work.items():
            self.work_by_core[block.core] += work
        self.block = max(self.blocks, key=self._rank)
        self.needless: set[Stream] = set()  # the copies that earlier advice does away with

        affordable = round(sum(self._counts.values()) * _SAMPLE_SHARE)
        self.steps, sampled = self._sample(max(_LEAST_SAMPLE[self.block.kind], affordable))
        self.scale = self.work_by_core[self.block.core] / sampled  # from the steps to all of that core's work

    def _sample(self, most: int) -> tuple[list[Step], float]:
        """Steps that share their work among the pipes as the whole block does, and how much work that is."""
        steps = sample(self.block, most)
        by_pipe: list[list[Instruction]] = [[] for _ in PIPES]
        for step in steps:
            if not step.accesses:
                by_pipe[step.pipe].append(step.instruction)
        sampled = [self._weigh(instructions, len(instructions)) for instructions in by_pipe]
        sampled[S] += sum(step.accesses for step in steps) * (SCALAR_ACCESS + _START_UP)
        for part, instructions in zip(sampled, self.block.by_pipe, strict=True):
            whole = self._weigh(instructions, count_of(instructions))
            if abs(part / sum(sampled) - whole / self.work[self.block]) > _SKEW:
                return self._sample(most * 3)
        return steps, sum(sampled)

    def _weigh(self, instructions: Iterable[Instruction], count: int) -> float:
        """A measure of work that does not depend on who had to wait, or on who found its data in L2."""
        rate = self.chip.read_rate
        return sum([each.bus / rate if each.bus else each.cost for each in instructions]) + count * _START_UP

    def _rank(self, block: BlockTrace) -> tuple[int, int, int]:
        return round(self.work_by_core[block.core]), round(self.work[block]), block.end

    @cached_property
    def working(self) -> list[BlockTrace]:
        """The blocks that touch any data."""
        return [block for block in self.blocks if any(i.reads or i.writes for i in block.instructions)]

    @cached_property
    def streams(self) -> dict[Stream, list[Instruction]]:
        """The block's copies from and to GM."""
        streams = defaultdict(list)
        for instruction in self.block.instructions:
            if instruction.bus:
                streams[stream_of(instruction)].append(instruction)
        return streams

    @cached_property
    def bus_cycles(self) -> float:
        """For how long the whole launch keeps the bus."""
        return sum([each.bus_cycles for block in self.blocks for each in block.instructions])

    @cached_property
    def crowd(self) -> float:
        """How many times the bus has as much to do as this core gives it."""
        own = sum(step.bus for step in self.steps) * self.scale
        return self.bus_cycles / own if own and len(self.work_by_core) > 1 else 1

    @cached_property
    def unchanged(self) -> float:
        """The time of the steps as they are."""
        return self.time(self.steps)

    def time(self, steps: list[Step]) -> float:
        return time(steps, self.crowd).cycles

    def time_on_lighter_bus(self, share: float) -> float:
        """The time of the steps if the bus had only this share of its work."""
        return time(self.steps, self.crowd * share).cycles

    def gain(self, changed: float) -> float:
        """What the run would gain if the steps took this time: the more modest of two ways to scale it up."""
        return self.cycles - changed * max(self.cycles / self.unchanged, self.scale)

    def worth(self, gain: float, least: float = LEAST_CYCLES) -> int:
        """A gain to two figures, which is all that it is good for, or 0 if it is too small to tell."""
        if gain < max(least, LEAST_SHARE * self.cycles):
            return 0
        unit: int = 10 ** max(len(str(int(gain))) - 2, 0)
        rounded = round(gain / unit) * unit
        return rounded if rounded < self.cycles else rounded - unit

    def saving(self, changed: list[Step], least: float = LEAST_CYCLES) -> int:
        """What these steps would save against the real ones, or 0 if that is too little to tell."""
        return self.worth(self.gain(self.time(changed)), least)

    def room(self, memory: str) -> int:
        """The bytes of a memory that the block leaves free."""
        return max(self.chip.capacity(memory) - self.block.reserved.get(memory, 0), 0)
