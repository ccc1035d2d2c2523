"""Parts of an output that nobody wrote."""

from itertools import groupby

import numpy as np

from ..machine.memory import GlobalArray, Region
from ..messages import Mistake, Phrase
from .base import Check
from .batches import Batch, numbered_writes
from .findings import Finding
from .places import describe
from .traffic import Access, spans, union

UNWRITTEN = Mistake(
    "unwritten-output/gaps",
    "nothing writes {missing:,} of the {size:,} elements of {array}: {gaps}. On the chip they keep whatever was there.",
    "Compare the offsets and counts of the writes with the size of the array. figures.coverage shows who wrote what.",
    "warning",
)
_AND_MORE = Phrase("place/more-ranges", "{listed}, and {more:,} more ranges")
_NO_WRITE = Phrase(
    "unwritten-output/no-write",
    "No call that writes to it ever ran. Look for a missing copy, or for a loop whose length is 0.",
)
_NO_WORK = Phrase(
    "unwritten-output/no-work",
    "No block moved any data. Look for a size or a number of tiles that is 0, in the kernel or in the host's plan.",
)
_ZERO_FIELDS = Phrase(
    "unwritten-output/zero-fields",
    "No block moved any data, and these fields of the host's plan are 0: {fields}.",
)
_MOST_ZEROS = 12  # a struct with more, such as a TCubeTiling, has fields that are meant to stay 0
_SAME_PLACE = Phrase(
    "unwritten-output/same-place",
    "One block writes {bytes} {times:,} times. Its offset does not move on with the tile.",
)
_REMAINDER = Phrase(
    "unwritten-output/remainder",
    "What is missing is less than a tile for each core, as when a division drops a remainder. Give it to a shorter "
    "last tile: see 06_tiling.",
)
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
            if is_output and not array.untraced and (gaps := gaps_in(array, writes)):
                self._report(array, gaps, writes)

    def _report(self, array: GlobalArray, gaps: list[range], writes: list[Access]) -> None:
        listed = ", ".join(str(gap[0]) if len(gap) == 1 else f"{gap[0]}..{gap[-1]}" for gap in gaps[:_LISTED])
        if len(gaps) > _LISTED:
            listed = _AND_MORE(listed=listed, more=len(gaps) - _LISTED)
        size, missing = array.nbytes // array.dtype.itemsize, sum(map(len, gaps))
        cause = self._cause(array)
        hint = cause.hint if cause else self._hint(array, gaps, writes)
        statement = UNWRITTEN(missing=missing, size=size, array=array.name, gaps=listed, hint=hint)
        finding = Finding.of(statement, self.launch.entry, region=Region(array, array.start, array.nbytes))
        if writes:
            finding.site, finding.marks = writes[-1].instruction.site, (writes[-1].mark,)
        finding.fails = array.role == "output"
        self.log.add(finding, writes[-1].block.index if writes else 0, array)
        if cause:
            cause.explain(finding)

    def _cause(self, array: GlobalArray) -> Finding | None:
        """Another finding that accounts for the gaps: a copy to this array was cut short, or went to another's place."""
        for finding in self.log.listed():
            if (
                finding.rule in ("lost-tail", "core-conflict")
                and finding.region
                and finding.region.buffer is array
            ):
                return finding
        return None

    def _hint(self, array: GlobalArray, gaps: list[range], writes: list[Access]) -> str:
        """Only what the trace shows. An empty hint leaves the general one."""
        if not writes:
            return self._why_nothing()
        start, end, times = _most_written(writes)
        if times > 1 and not any(write.instruction.atomic for write in writes):
            return _SAME_PLACE(bytes=describe(array, start, min(end, array.end)), times=times)
        tile = max(map(_nbytes, writes)) // array.dtype.itemsize
        writers = len({write.block for write in writes})
        size, missing = array.nbytes // array.dtype.itemsize, sum(map(len, gaps))
        at_the_ends = gaps[0].start > 0 and gaps[-1].stop == size and len(gaps) <= writers
        if at_the_ends and missing < writers * tile and 2 * missing < size:
            return _REMAINDER()
        return ""

    def _why_nothing(self) -> str:
        if any(instruction.nbytes for block in self.launch.blocks for instruction in block.instructions):
            return _NO_WRITE()
        for plan in self.launch.arrays:
            layout = plan.struct.dtype if plan.struct else plan.layout
            if layout is not None:
                values = plan.array[: layout.itemsize].view(layout)[0]
                zeros = [name for name in values.dtype.names if not any(values[name].tobytes())]
                if 0 < len(zeros) <= _MOST_ZEROS:
                    return _ZERO_FIELDS(fields=", ".join(zeros))
        return _NO_WORK()


def _nbytes(write: Access) -> int:
    return write.instruction.element.nbytes if isinstance(write.instruction, Batch) else write.region.nbytes


def _most_written(writes: list[Access]) -> tuple[int, int, int]:
    """The start and end of the place that one block writes most often, and how often. The earliest wins a tie."""
    best, storage = (0, 0, 0), writes[0].region.buffer.storage
    for _, own in groupby(writes, lambda write: write.block):
        instructions = (write.instruction for write in own)
        plain, batched = [], []
        for instruction, region, number in numbered_writes(
            instructions, lambda r: r.buffer.storage is storage
        ):
            if isinstance(instruction, Batch):
                batched.append(np.column_stack([region.starts(), region.starts() + region.burst, number]))
            else:
                plain.append((region.start, region.end, number))
        table = np.concatenate([np.array(plain, np.int64).reshape(-1, 3), *batched])
        starts, ends, numbers = table[np.lexsort(table.T[::-1])].T
        firsts = np.flatnonzero(np.diff(starts, prepend=-1) | np.diff(ends, prepend=-1))
        times = np.diff(firsts, append=len(starts))
        most = firsts[times == times.max()]
        earliest = most[numbers[most].argmin()]
        if times.max() > best[2]:
            best = int(starts[earliest]), int(ends[earliest]), int(times.max())
    return best


def gaps_in(array: GlobalArray, writes: list[Access]) -> list[range]:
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
