"""Buffers that do not fit their memory."""

from __future__ import annotations

from itertools import groupby
from typing import TYPE_CHECKING

from ..machine.dtypes import half
from ..machine.faults import Fault
from ..machine.memory import DATA_BLOCK, round_up

if TYPE_CHECKING:
    from ..machine.core import Core


def rows_that_fit(core: Core, memory: str, nbytes: int) -> str:
    """L0A's room as a sentence, in rows like those of the matrix that the kernel loaded for it."""
    if memory != "L0A":
        return ""
    length, dtype = core.row or (256, half)
    rows = nbytes // round_up(length * dtype.itemsize) // 16 * 16
    return f" With rows of {length} {dtype}, {rows} rows fit."


def capacity_fault(core: Core) -> Fault | None:
    """What to tell the learner if the block has reserved more than there is."""
    culprit = core.overflowed
    if culprit is None:
        return None
    storage = culprit.storage
    capacity, wanted = core.chip.capacity(storage.name), core.trace.reserved[storage.name]
    groups = [
        list(group) for _, group in groupby(storage.buffers, lambda buffer: (buffer.group, buffer.nbytes))
    ]
    listed = ", ".join(f"{group[0].group} {len(group)} x {group[0].nbytes:,} B" for group in groups)
    largest = culprit.nbytes * capacity // wanted // DATA_BLOCK * DATA_BLOCK
    together = " if the others shrink in step" if len(groups) > 1 else ""
    return Fault(
        "capacity",
        f"the buffers need {wanted:,} B of {storage.name}, and {core.chip} has {capacity:,} B: {listed}. "
        f"The largest size that fits for {culprit.group} is {largest:,} B{together}."
        + rows_that_fit(core, storage.name, largest),
        "The chip does not check this, and faults or corrupts data. Use smaller tiles or fewer buffers.",
        culprit.site,
    )


def check_capacity(core: Core) -> None:
    if fault := capacity_fault(core):
        raise fault
