"""Buffers that do not fit their memory."""

from __future__ import annotations

from itertools import groupby
from typing import TYPE_CHECKING

from ..dtypes import half
from ..findings import Fault
from ..memory import BLOCK, round_up

if TYPE_CHECKING:
    from ..block import Block


def rows_that_fit(block: Block, memory: str, nbytes: int) -> str:
    """L0A's room as a sentence, in rows like those of the matrix that the kernel loaded for it."""
    if memory != "L0A":
        return ""
    length, dtype = block.row or (256, half)
    rows = nbytes // round_up(length * dtype.itemsize) // 16 * 16
    return f" With rows of {length} {dtype}, {rows} rows fit."


def capacity_fault(block: Block) -> Fault | None:
    """What to tell the learner if the block has reserved more than there is."""
    culprit = block.overflowed
    if culprit is None:
        return None
    storage = culprit.storage
    capacity, wanted = block.chip.capacity(storage.name), block.trace.reserved[storage.name]
    groups = [
        list(group) for _, group in groupby(storage.buffers, lambda buffer: (buffer.group, buffer.nbytes))
    ]
    listed = ", ".join(f"{group[0].group} {len(group)} x {group[0].nbytes:,} B" for group in groups)
    largest = culprit.nbytes * capacity // wanted // BLOCK * BLOCK
    together = " if the others shrink in step" if len(groups) > 1 else ""
    return Fault(
        "capacity",
        f"the buffers need {wanted:,} B of {storage.name}, and {block.chip} has {capacity:,} B: {listed}. "
        f"The largest size that fits for {culprit.group} is {largest:,} B{together}."
        + rows_that_fit(block, storage.name, largest),
        "The chip does not check this, and faults or corrupts data. Use smaller tiles or fewer buffers.",
        culprit.site,
    )


def check_capacity(block: Block) -> None:
    if fault := capacity_fault(block):
        raise fault
