"""Atomic copies into bytes that the kernel never gave a starting value."""

from typing import NamedTuple

import numpy as np

from ..machine.dtypes import Array
from ..machine.memory import POISON, UNLIKELY_INTEGER, GlobalArray, Memory, Region
from ..machine.trace import FIX, MTE3, BlockTrace, Instruction
from ..messages import Mistake
from .base import Check
from .findings import Finding
from .places import describe

NO_START = Mistake(
    "uninitialized/atomic",
    "this atomic {operation} starts from whatever {bytes} held before the launch, since the kernel stores nothing "
    "there first.",
    "Atomic mode clears nothing. Store 0 for an add, the lowest value for a max or the highest for a min, with "
    "{api.init_global_memory} and then {api.sync_all}. Or let the host fill the array.",
)


class _Start(NamedTuple):
    """The first atomic copy to reach some bytes."""

    block: BlockTrace
    instruction: Instruction
    addresses: Array
    is_blank: bool  # they held what `verify` leaves in an output


class AtomicStarts(Check):
    """The host may have filled the array on purpose, so this is only a suspect, unless the array is a blank output."""

    pipes = (MTE3, FIX)

    def launch_started(self) -> None:
        self._reached: dict[Memory, Array] = {}  # 1 for each byte that an atomic copy has written
        self._starts: list[_Start] = []

    def instruction(self, block: BlockTrace, instruction: Instruction, stored: Array | None) -> None:
        if not instruction.atomic:
            return
        region = instruction.writes[0]
        array, storage = region.buffer, region.buffer.storage
        if array.role in ("workspace", "in-place"):  # the one's shadow tells of it, and the other is an input
            return
        if instruction.parent and instruction.atomic == "add":  # the Matmul object has its own words
            return
        if storage not in self._reached:
            self._reached[storage] = np.zeros(len(storage.data), np.uint8)
        is_new = region.take(self._reached[storage], beyond=1) == 0
        if not is_new.any():
            return
        region.put(self._reached[storage], np.ones(region.nbytes, np.uint8))
        held = region.take(storage.data)[is_new]
        if instruction.atomic != "add" or held.any():
            assert isinstance(array, GlobalArray)
            blank = POISON if array.dtype.is_float else UNLIKELY_INTEGER
            is_blank = array.role == "output" and bool((held == blank).all())
            self._starts.append(_Start(block, instruction, region.addresses()[is_new], is_blank))

    def launch_ended(self) -> None:
        stored = {storage: self._plainly_stored(storage) for storage in self._reached if self._starts}
        for block, instruction, addresses, is_blank in self._starts:
            array = instruction.writes[0].buffer
            assert isinstance(array, GlobalArray)
            unset = addresses[stored[array.storage][addresses] == 0]
            log = self.log if is_blank else self.log.suspects
            if array.untraced or not len(unset) or log.again(NO_START.rule, instruction.site, block.index):
                continue
            start, end = int(unset.min()), int(unset.max()) + 1
            statement = NO_START(operation=instruction.atomic, bytes=describe(array, start, end))
            marks, region = ((block.index, instruction),), Region(array, start, end - start)
            log.add(Finding.of(statement, instruction.site, marks=marks, region=region), block.index)

    def _plainly_stored(self, storage: Memory) -> Array:
        """1 for each byte that a plain store writes. One that comes too late is for the checks on order to tell."""
        stored = np.zeros(len(storage.data), np.uint8)
        for access in self.traffic.get(storage, []):
            if access.writes and not access.instruction.atomic:
                access.region.put(stored, np.ones(access.region.nbytes, np.uint8))
        return stored
