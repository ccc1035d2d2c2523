"""Buffers that do not fit their memory."""

from itertools import groupby

from ..machine.dtypes import half
from ..machine.faults import Fault
from ..machine.forms import Strips
from ..machine.memory import DATA_BLOCK, Buffer, round_up
from ..machine.trace import MTE2, BlockTrace
from ..messages import Mistake, say
from ..messages.tensors import PAST_L0
from .base import Check

ONE_TOO_LARGE = Mistake(
    "capacity/one-group",
    "the buffers need {wanted:,} B of {memory}, and {chip} has {capacity:,} B: {listed}. "
    "The largest size that fits for {name} is {largest:,} B.",
    "The chip does not check this, and faults or corrupts data. Use smaller tiles or fewer buffers.",
)
ALL_TOO_LARGE = Mistake(
    "capacity/several-groups",
    "the buffers need {wanted:,} B of {memory}, and {chip} has {capacity:,} B: {listed}. "
    "The largest size that fits for {name} is {largest:,} B if the others shrink in step.",
    "The chip does not check this, and faults or corrupts data. Use smaller tiles or fewer buffers.",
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
        alike = groupby(culprit.storage.buffers, lambda buffer: (buffer.group, buffer.nbytes))
        groups = [f"{name} {len(list(buffers))} x {nbytes:,} B" for (name, nbytes), buffers in alike]
        largest = culprit.nbytes * capacity // wanted // DATA_BLOCK * DATA_BLOCK
        mistake = ALL_TOO_LARGE if len(groups) > 1 else ONE_TOO_LARGE
        statement = mistake(
            wanted=wanted,
            memory=memory,
            chip=chip,
            capacity=capacity,
            listed=", ".join(groups),
            name=culprit.group,
            largest=largest,
        )
        if memory == "L0A":
            statement = statement.followed_by(_rows_that_fit(block, largest))
        return Fault(statement, culprit.site)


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
