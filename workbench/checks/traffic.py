"""Every access to GM in a finished launch, for the checks that look across blocks."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..machine.dtypes import Array
from ..machine.memory import Memory, Region
from ..machine.trace import BlockTrace, Instruction, S
from .batches import Batch

CACHE_LINE = 64  # of the scalar unit's data cache


def is_cached(instruction: Instruction) -> bool:
    """Whether an access to GM goes through the scalar unit's data cache."""
    return instruction.op in ("get_value", "set_value")


class Access(NamedTuple):
    """One instruction's read, or write, of GM."""

    block: BlockTrace
    phase: int  # how many sync_all calls came before it
    instruction: Instruction
    region: Region
    writes: bool
    origin: tuple[Batch, int] | None = None  # if it was taken out of a batch, that and its row there

    @property
    def in_trace(self) -> Instruction:
        """Its instruction, or else the batch with which its stretch begins."""
        return self.origin[0].interleaving.batches[0] if self.origin else self.instruction

    @property
    def mark(self) -> tuple[int, Instruction]:
        return self.block.index, self.instruction


Traffic = dict[Memory, list[Access]]


def collect(blocks: Sequence[BlockTrace]) -> Traffic:
    """The accesses to each stretch of GM, block by block and in program order."""
    traffic: Traffic = defaultdict(list)
    for block in blocks:
        phase = 0
        for instruction in block.instructions:
            if instruction.bus or instruction.pipe_id == S:
                if instruction.op == "sync_all":
                    phase += 1
                reads, writes = instruction.reads, instruction.writes
                if reads and (storage := reads[0].buffer.storage).is_global:
                    traffic[storage].append(Access(block, phase, instruction, reads[0], False))
                if writes and (storage := writes[0].buffer.storage).is_global:
                    traffic[storage].append(Access(block, phase, instruction, writes[0], True))
    return traffic


def spans(accesses: Iterable[Access]) -> tuple[Array, Array, Array]:
    """The start, end and block of every burst, cut off at its array's end."""
    plain, strided = [], []
    for access in accesses:
        region, block = access.region, access.block.index
        if region.offsets is None:
            plain.append((region.start, min(region.end, region.buffer.end), block))
        else:
            starts = region.starts()
            ends = np.minimum(starts + region.burst, region.buffer.end)
            strided.append(np.stack([starts, ends, np.full_like(starts, block)], axis=1))
    table = np.concatenate([np.array(plain, np.int64).reshape(-1, 3), *strided])
    starts, ends, blocks = table[table[:, 0] < table[:, 1]].T
    return starts, ends, blocks


def union(starts: Array, ends: Array) -> tuple[Array, Array]:
    """The same bytes as disjoint ranges, in order."""
    order = np.argsort(starts, kind="stable")
    starts, reach = starts[order], np.maximum.accumulate(ends[order])
    apart = starts[1:] > reach[:-1]
    return np.append(starts[:1], starts[1:][apart]), np.append(reach[:-1][apart], reach[-1:])
