"""The bytes that some instructions found and left, for the picture of one instruction.

A block's memories are dropped when it ends, so what is not kept here is gone. The limits hold a launch's cost
to a fixed amount, however long it runs.
"""

from collections import defaultdict
from typing import NamedTuple

from ..machine.dtypes import Array
from ..machine.memory import Region
from ..machine.observer import Observer
from ..machine.trace import MTE2, MTE3, BlockTrace, Instruction, S, V

LARGEST_OPERAND = 8 * 1024  # bytes, from its first to its last
_BUDGET = 256 * 1024  # bytes, for a launch
_RECORD = 1024  # what each instruction counts as, beyond its bytes
_MARGIN = 256  # bytes on either side of an operand, to show what it leaves alone
_MOST_OF_A_LINE = 16  # instructions of one name, from one line
_MOST_SEEN = 2000


class Stretch(NamedTuple):
    """Bytes of a memory, from an address."""

    start: int
    data: bytes


class Kept(NamedTuple):
    """What lay around each of an instruction's reads and then writes, and what it stored in its first write."""

    found: list[Stretch]
    stored: bytes


def _around(region: Region) -> Stretch:
    buffer = region.buffer
    start, end = max(region.start - _MARGIN, buffer.start), min(region.end + _MARGIN, buffer.end)
    return Stretch(start, buffer.storage.data[start:end].tobytes())


class ValueKeeper(Observer):
    """Keeps the values of a launch's first small instructions."""

    pipes = (S, V, MTE2, MTE3)

    def __init__(self) -> None:
        self.kept: dict[Instruction, Kept] = {}
        self._by_line: dict[object, int] = defaultdict(int)
        self._room = _BUDGET
        self._seen = 0

    def instruction(self, block: BlockTrace, instruction: Instruction, stored: Array | None) -> None:
        if self._room <= 0 or self._seen >= _MOST_SEEN:
            return
        self._seen += 1
        line = instruction.site, instruction.op
        if self._by_line[line] >= _MOST_OF_A_LINE:
            return
        regions = instruction.reads + instruction.writes
        for region in regions:
            if region.end - region.start > LARGEST_OPERAND:
                return
        self._by_line[line] += 1
        kept = Kept([_around(region) for region in regions], b"" if stored is None else stored.tobytes())
        self.kept[instruction] = kept
        self._room -= _RECORD + len(kept.stored) + sum(len(stretch.data) for stretch in kept.found)
