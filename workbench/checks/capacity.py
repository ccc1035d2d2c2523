"""Buffers that do not fit their memory."""

from itertools import groupby

from ..machine.dtypes import half
from ..machine.faults import Fault
from ..machine.forms import Strips
from ..machine.memory import DATA_BLOCK, Buffer, round_up
from ..machine.trace import MTE2, BlockTrace
from ..messages import Mistake, Phrase, say
from ..messages.tensors import PAST_L0
from .base import Check

OVERFULL = Mistake(
    "capacity/memory",
    "the buffers need {wanted:,} B of {memory}, and {chip} has {capacity:,} B: {listed}.",
    "The chip does not check this, and faults or corrupts data. Use smaller tiles or fewer buffers.",
)
_FITS = Phrase("capacity/fits", "The largest size that fits for {name} is {nbytes:,} B.")
_FITS_BESIDE = Phrase(
    "capacity/fits-beside",
    "The largest size that fits for {name} is {nbytes:,} B, with the others as they are.",
)
_FITS_HERE = Phrase(
    "capacity/fits-here", "The largest size that fits for {name} is {nbytes:,} B, at its address."
)
_NOTHING_FITS_HERE = Phrase("capacity/nothing-fits-here", "The address of {name} is already past the end.")
_IN_STEP = Phrase(
    "capacity/in-step",
    "Shrinking one of them is not enough. If all shrink in step, {name} can have {nbytes:,} B.",
)


class Capacity(Check):
    def block_ended(self, block: BlockTrace, fault: Fault | None) -> Fault | None:
        if block.overflowed:  # any other fault is only a consequence
            return self._overfull(block, block.overflowed)
        if (
            fault
            and fault.statement.id == PAST_L0.id
            and fault.region
            and fault.region.buffer.memory == "L0A"
        ):
            return Fault(fault.statement.followed_by(_rows_that_fit(block, self.launch.chip.l0a)), fault.site)
        return fault

    def _overfull(self, block: BlockTrace, culprit: Buffer) -> Fault:
        chip, memory = self.launch.chip, culprit.memory
        capacity, wanted = chip.capacity(memory), block.reserved[memory]
        buffers = [buffer for buffer in culprit.storage.buffers if buffer.role != "pooled"]
        groups = [list(alike) for _, alike in groupby(buffers, lambda b: (b.group, b.nbytes))]
        listed = ", ".join(f"{group[0].group} {len(group)} x {group[0].nbytes:,} B" for group in groups)
        statement = OVERFULL(wanted=wanted, memory=memory, chip=chip, capacity=capacity, listed=listed)
        remedy, buffer, nbytes = _remedy(culprit, groups, capacity, wanted)
        statement = statement.followed_by(remedy(name=buffer.group, nbytes=nbytes))
        if memory == "L0A" and nbytes:
            statement = statement.followed_by(_rows_that_fit(block, nbytes))
        return Fault(statement, culprit.site)


def _remedy(
    culprit: Buffer, groups: list[list[Buffer]], capacity: int, wanted: int
) -> tuple[Phrase, Buffer, int]:
    """A buffer to shrink, and the size for it: the one that did not fit if that will do, or else the largest."""
    if culprit.placed:
        room = _whole_blocks(capacity - culprit.start)
        return _FITS_HERE if room else _NOTHING_FITS_HERE, culprit, room
    groups = [group for group in groups if not group[0].placed]
    for group in sorted(groups, key=lambda group: (culprit not in group, -len(group) * group[0].nbytes)):
        others = sum(buffer.nbytes for other in groups if other is not group for buffer in other)
        if room := _whole_blocks((capacity - others) // len(group)):
            return _FITS_BESIDE if others else _FITS, group[0], room
    return _IN_STEP, culprit, _whole_blocks(culprit.nbytes * capacity // wanted)


def _whole_blocks(nbytes: int) -> int:
    return max(0, nbytes // DATA_BLOCK * DATA_BLOCK)


def _rows_that_fit(block: BlockTrace, nbytes: int) -> str:
    """Room in L0A as a sentence, in rows like those of the last matrix that the kernel loaded for it."""
    length, dtype = 256, half
    for copy in block.by_pipe[MTE2]:
        if isinstance(copy.form, Strips) and copy.writes[0].buffer.position == "A1":
            length, dtype = copy.form.columns, copy.form.dtype
    rows = nbytes // round_up(length * dtype.itemsize) // 16 * 16
    return say(
        "capacity/rows",
        "With rows of {length} {dtype}, {rows} rows fit.",
        length=length,
        dtype=dtype,
        rows=rows,
    )
