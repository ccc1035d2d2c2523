"""The critical path: from the instruction that ends last, back through whatever held each one up.

This reads machine/timing.py backwards. An instruction starts once it is issued, its pipe is free, and all that it
must follow is complete. The latest of the three is the way back.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from ...machine.forms import Link
from ...machine.trace import BlockTrace, Instruction, S

KINDS = ("work", "latency", "bus", "issuing")


class Step(NamedTuple):
    """A stretch of the critical path. Each starts where the one before it ends."""

    start: int
    end: int
    kind: str  # one of KINDS
    instruction: Instruction
    block: int

    @property
    def cycles(self) -> int:
        return self.end - self.start


Move = Callable[[], "Move | None"]  # goes back a little, and returns the next move


class _Walk:
    """Each `from_` method stands at one moment of an instruction's life, which `time` holds."""

    def __init__(self, blocks: Sequence[BlockTrace]) -> None:
        self.blocks = [block for block in blocks if block.instructions]
        self.by_index = {block.index: block for block in blocks}
        self.time = max((block.end for block in self.blocks), default=0)
        self.steps: list[Step] = []
        self.positions: dict[Instruction, int] = {}  # in program order, for the blocks visited

    def walk(self) -> list[Step]:
        move = self.from_block_end(self.blocks)
        while move:
            move = move()
        return self.steps[::-1]

    def spend(self, cycles: int, kind: str, block: BlockTrace, instruction: Instruction) -> None:
        if cycles:
            self.steps.append(Step(self.time - cycles, self.time, kind, instruction, block.index))
            self.time -= cycles

    def from_block_end(self, blocks: list[BlockTrace]) -> Move | None:
        for block in blocks:
            if block.end == self.time:
                last = max(reversed(block.instructions), key=lambda instruction: instruction.end)
                return partial(self.from_end, block, last)
        return None

    def from_end(self, block: BlockTrace, instruction: Instruction) -> Move:
        earlier = _before_on_pipe(block, instruction)
        if (
            earlier and earlier.end == self.time
        ):  # a pipe completes in order, so a slow one holds back the next
            return partial(self.from_end, block, earlier)
        self.spend(instruction.latency, "latency", block, instruction)
        return partial(self.from_leaving_pipe, block, instruction)

    def from_leaving_pipe(self, block: BlockTrace, instruction: Instruction) -> Move:
        if instruction.op == "sync_all":
            return partial(self.from_start, *self.last_to_arrive(block, instruction))
        self.spend(self.time - instruction.start - instruction.cost, "bus", block, instruction)
        self.spend(instruction.cost, "work", block, instruction)
        return partial(self.from_start, block, instruction)

    def last_to_arrive(self, block: BlockTrace, barrier: Instruction) -> tuple[BlockTrace, Instruction]:
        number = _barriers(block).index(barrier)
        arrivals = [(other, each) for other in self.blocks for each in _barriers(other)[number : number + 1]]
        return max(arrivals, key=lambda arrival: arrival[1].start)

    def from_start(self, block: BlockTrace, instruction: Instruction) -> Move:
        for needed in instruction.after:
            if needed.end == self.time:  # a signal is another core's
                theirs = self.by_index[needed.form.core] if isinstance(needed.form, Link) else block
                return partial(self.from_end, theirs, needed)
        scalar, earlier = instruction.scalar, _before_on_pipe(block, instruction)
        issued = scalar.end + instruction.tick - scalar.tick if scalar else block.start + instruction.tick
        if earlier and issued < self.time:
            return partial(self.from_leaving_pipe, block, earlier)
        return partial(self.from_issue, block, instruction)

    def from_issue(self, block: BlockTrace, instruction: Instruction) -> Move | None:
        """Flags leave no record, so the cycles that issue them go to the next instruction."""
        if instruction not in self.positions:
            self.positions.update({each: position for position, each in enumerate(block.instructions)})
        position = self.positions[instruction]
        if position == 0:
            self.spend(instruction.tick, "issuing", block, instruction)
            earlier_waves = [
                each for each in self.blocks if each.core == block.core and each.index < block.index
            ]
            return self.from_block_end(earlier_waves)
        earlier = block.instructions[position - 1]
        self.spend(instruction.tick - earlier.tick, "issuing", block, instruction)
        return partial(self.from_end if earlier.pipe_id == S else self.from_issue, block, earlier)


def _before_on_pipe(block: BlockTrace, instruction: Instruction) -> Instruction | None:
    return block.by_pipe[instruction.pipe_id][instruction.seq - 2] if instruction.seq > 1 else None


def _barriers(block: BlockTrace) -> list[Instruction]:
    return [instruction for instruction in block.by_pipe[S] if instruction.op == "sync_all"]


def critical_path(blocks: Sequence[BlockTrace]) -> list[Step]:
    """The steps from cycle 0 to the end of a finished run."""
    return _Walk(blocks).walk()
