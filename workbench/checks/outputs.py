"""Parts of an output that nobody wrote."""

import numpy as np

from ..machine.memory import GlobalArray
from ..messages import Mistake, Phrase
from .base import Check
from .findings import Finding
from .traffic import Access, spans, union

UNWRITTEN = Mistake(
    "unwritten-output/gaps",
    "nothing writes {missing:,} of the {size:,} elements of {array}: {gaps}. On the chip they keep whatever was there.",
    "Dividing the work by cores or tiles drops a remainder. Give it to a shorter last tile: see 06_tiling.",
    "warning",
)
_NO_COPY = Phrase(
    "unwritten-output/no-copy",
    "No core copied anything to {array}. Check that a copy out is there, and that its count and its loop are not empty.",
)
_AND_MORE = Phrase("place/more-ranges", "{listed}, and {more:,} more ranges")
_LISTED = 8


class Outputs(Check):
    """An output is an array that is declared as one, or that is written and never read."""

    def launch_ended(self) -> None:
        for array in self.launch.arrays:
            accesses = self.traffic.get(array.storage, [])
            writes = [access for access in accesses if access.writes]
            only_written = len(writes) == len(accesses) and any(
                write.region.buffer is array for write in writes
            )
            is_output = array.role == "output" or (array.role == "array" and only_written)
            if is_output and not array.untraced and (gaps := _gaps(array, writes)):
                self._report(array, gaps, writes[-1] if writes else None)

    def _report(self, array: GlobalArray, gaps: list[range], last_write: Access | None) -> None:
        listed = ", ".join(str(gap[0]) if len(gap) == 1 else f"{gap[0]}..{gap[-1]}" for gap in gaps[:_LISTED])
        if len(gaps) > _LISTED:
            listed = _AND_MORE(listed=listed, more=len(gaps) - _LISTED)
        size = array.nbytes // array.dtype.itemsize
        hint = "" if last_write else _NO_COPY(array=array.name)
        statement = UNWRITTEN(
            missing=sum(map(len, gaps)), size=size, array=array.name, gaps=listed, hint=hint
        )
        if last_write:
            finding = Finding.of(statement, last_write.instruction.site, marks=(last_write.mark,))
            self.log.add(finding, last_write.block.index, array)
        else:
            self.log.add(Finding.of(statement, self.launch.entry), 0, array)


def _gaps(array: GlobalArray, writes: list[Access]) -> list[range]:
    """The elements of which some byte was not written."""
    starts, ends = union(*spans(writes)[:2])
    size = array.dtype.itemsize
    gap_starts = np.append(0, ends).clip(array.start, array.end) - array.start
    gap_ends = np.append(starts, array.end).clip(array.start, array.end) - array.start
    firsts, stops = gap_starts // size, (gap_ends + size - 1) // size
    return [
        range(first, stop)
        for first, stop in zip(firsts.tolist(), stops.tolist(), strict=True)
        if first < stop
    ]
