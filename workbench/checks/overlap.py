"""A vector instruction whose destination partly overlaps a source."""

import numpy as np

from ..machine.dtypes import Array
from ..machine.forms import LaneGrid, LaneWise
from ..machine.memory import Region
from ..machine.trace import BlockTrace, Instruction, V
from ..messages import Mistake
from .base import Check
from .places import describe

OVERLAP = Mistake(
    "overlap/partly",
    "the destination of {call} partly overlaps a source, in {bytes}. The chip works through 256 B at a time, "
    "and may read elements that it has already overwritten.",
    "Work exactly in place, or write to another buffer.",
)
_SUMS = ("add", "sub", "mul", "max", "min", "add_relu", "sub_relu")  # these may accumulate through src1


class Overlap(Check):
    """Within a repeat the two must coincide or be apart, and no repeat may read what an earlier one wrote."""

    pipes = (V,)

    def instruction(self, block: BlockTrace, instruction: Instruction, stored: Array | None) -> None:
        form, target = instruction.form, instruction.writes[0]
        assert isinstance(form, LaneWise)
        for operand in range(form.sources):
            source = instruction.reads[operand]
            if source.start >= target.end or target.start >= source.end:
                continue
            repeat_strides = [stride for _, stride in form.grid.strides]
            if _same_bytes(source, target) and repeat_strides[:1] != [0]:  # exactly in place
                continue
            accumulates = instruction.op in _SUMS and operand == 1 and 0 in repeat_strides[::2]
            shared = target.shared(source)
            if shared and _clobbers(target, source, form.grid, accumulates):
                statement = OVERLAP(call=instruction.op, bytes=describe(target.buffer, *shared))
                self.report(statement, block, instruction, target)


def _same_bytes(one: Region, other: Region) -> bool:
    alike = (one.start, one.burst) == (other.start, other.burst)
    return alike and (one.offsets is other.offsets or np.array_equal(one.starts(), other.starts()))


def _clobbers(target: Region, source: Region, grid: LaneGrid, accumulates: bool) -> bool:
    """Whether the rule is broken. A sum that `accumulates` may read what earlier repeats wrote."""
    if target.start == source.start and target.nbytes < source.nbytes:  # narrowing in place is safe
        return False
    repeats = grid.positions() // grid.width  # of each element
    written, read = target.addresses(), source.addresses()
    writing, reading = (repeats.repeat(len(addresses) // len(repeats)) for addresses in (written, read))
    span = max(target.end, source.end)
    same_repeat = np.isin(reading * span + read, writing * span + written)
    if len(written) == len(read):
        same_repeat &= written != read
    first_write = np.full(span, len(repeats))  # for each byte, the first repeat that writes it
    first_write[written[::-1]] = writing[::-1]
    return bool(same_repeat.any() or (not accumulates and (first_write[read] < reading).any()))
