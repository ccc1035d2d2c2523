"""A copy of one block's trace that a rule may change, and a quick way to time it.

It follows machine/timing.py for one core. The other cores are there only as a crowd on the bus.
"""

from typing import NamedTuple

from ...machine import bus, costs
from ...machine.chips import Chip
from ...machine.trace import FIX, MTE2, PIPES, BlockTrace, Instruction, S
from ..batches import Batch

_WINDOWS = 3  # a long block is sampled in this many stretches
_ACCESSES = ("get_value", "set_value")


class Step(NamedTuple):
    """One instruction, or a row of scalar accesses with nothing between them. Times are in cycles."""

    instruction: Instruction
    pipe: int
    issue: float  # the scalar unit's work since the step before
    cost: float
    latency: float
    bus: float  # for how long it keeps the bus that all cores share
    after: tuple[int, ...]  # the steps that it waits for
    accesses: int = 0  # scalar ones

    def dropped(self) -> "Step":
        return Step(self.instruction, self.pipe, 0, 0, 0, 0, ())


class Timing(NamedTuple):
    cycles: float
    edges: float  # of those, the ones before the first load is complete and after the last one is


def sample(block: BlockTrace, most: int) -> list[Step]:
    """The block's steps. If it has more than `most`, then that many, from the middle of each third."""
    rows = _rows(block)
    windows = [range(len(rows))]
    if len(rows) > most:
        length = most // _WINDOWS
        starts = [(len(rows) * (2 * number + 1) // _WINDOWS - length) // 2 for number in range(_WINDOWS)]
        windows = [range(start, start + length) for start in starts]
    steps: list[Step] = []
    places: dict[Instruction, int] = {}
    for window in windows:
        tick = rows[window.start - 1][0].tick if window.start else 0
        for number in window:
            instruction, accesses = rows[number]
            after = tuple([places[needed] for needed in instruction.after if needed in places])
            cost = instruction.cost * (accesses or 1)
            issue, tick = instruction.tick - tick, instruction.tick
            pipe, latency, on_bus = instruction.pipe_id, instruction.latency, instruction.bus_cycles
            places[instruction] = len(steps)
            steps.append(Step(instruction, pipe, issue, cost, latency, on_bus, after, accesses))
    return steps


def _rows(block: BlockTrace) -> list[tuple[Instruction, int]]:
    """The first instruction of each step, and how many scalar accesses the step has."""
    rows = []
    first, accesses = None, 0
    for instruction in block.instructions:
        if instruction.op in _ACCESSES:
            first = first or instruction
            accesses += instruction.count if type(instruction) is Batch else 1
            continue
        if first:
            rows.append((first, accesses))
            first, accesses = None, 0
        rows.append((instruction, 0))
    if first:
        rows.append((first, accesses))
    return rows


def time(steps: list[Step], crowd: float) -> Timing:
    """How long the steps take, if the bus must serve each of their copies `crowd` times."""
    free, reached = [0.0] * len(PIPES), [0.0] * len(PIPES)
    ends: list[float] = []
    issued = served = first_load = 0.0
    for _, pipe, issue, cost, latency, on_bus, after, _ in steps:
        issued += issue
        start = issued if issued > free[pipe] else free[pipe]
        for needed in after:
            if ends[needed] > start:
                start = ends[needed]
        leaves = start + cost
        if on_bus:
            served += on_bus * crowd
            if pipe == MTE2:  # a store does not wait for its turn
                if start + on_bus > served:
                    served = start + on_bus
                if served > leaves:
                    leaves = served
                first_load = first_load or leaves + latency
        free[pipe] = leaves
        if leaves + latency > reached[pipe]:
            reached[pipe] = leaves + latency
        ends.append(reached[pipe])
        if pipe == S:
            issued = reached[pipe]
    cycles = max(*reached, served)
    return Timing(cycles, first_load + cycles - reached[MTE2] if first_load else 0)


def bursts(copy: Instruction) -> int:
    """How many bursts a copy has in GM."""
    offsets = (copy.reads[0] if copy.pipe_id == MTE2 else copy.writes[0]).offsets
    return 1 if offsets is None else len(offsets)


def write_back_cycles(chip: Chip, copy: Instruction) -> float:
    """For how long the dirty bytes that a copy pushed out of L2 kept the bus."""
    return copy.written_back * bus._WRITE_BACK / chip.bus_rate


def port_cycles(chip: Chip, copy: Instruction, nbytes: float, missed: float | None = None) -> float:
    """What a copy would cost without its start-up, if it carried these bytes and this share of them missed L2."""
    if copy.pipe_id == FIX:
        return copy.reads[0].nbytes / chip.fixpipe_rate
    if copy.pipe_id != MTE2:
        return nbytes / chip.write_rate
    if missed is None:
        missed = copy.missed / copy.nbytes
    hit_rate = chip.l2_to_ub_rate if copy.writes[0].buffer.memory == "UB" else chip.l2_to_l1_rate
    return nbytes * (missed / chip.read_rate + (1 - missed) / hit_rate)


def burst_cycles(copy: Instruction) -> float:
    """The least that its bursts cost, however short they are."""
    return bursts(copy) * costs._BURST_MINIMUM


def least_cycles(copy: Instruction) -> float:
    """The least that it costs, with its start-up."""
    return max(burst_cycles(copy), costs._FIXPIPE_MINIMUM if copy.pipe_id == FIX else costs._COPY_MINIMUM)
