"""GM for a C++ kernel: one nameless file that both processes map, so that plain pointers work."""

import mmap
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

import numpy as np

from ..host.arrays import map_arrays
from ..machine.dtypes import Array
from ..machine.memory import Buffer, GlobalArray, Memory, round_up
from .desk import Desk

SLOT = 1 << 35  # as in wb_wire.h


class Arena:
    """The child knows an address by its distance from the start of the arena."""

    def __init__(self, arrays: dict[str, GlobalArray], descriptor: int) -> None:
        self.arrays, self.descriptor = arrays, descriptor
        self.storages: list[Memory] = list(dict.fromkeys(array.storage for array in arrays.values()))
        self._desk: Desk | None = None
        self.sizes = [
            round_up(len(storage.data) + 1, mmap.ALLOCATIONGRANULARITY) for storage in self.storages
        ]

    def desk(self, ub_size: int) -> Desk:
        """Made at the first scalar access. Blocks take turns, so one serves them all."""
        sizes = dict(zip(self.storages, self.sizes, strict=True))
        self._desk = self._desk or Desk(self.descriptor, sizes, ub_size)
        return self._desk

    def address(self, array: GlobalArray) -> int:
        return self.storages.index(array.storage) * SLOT + SLOT // 2 + array.start

    def locate(self, address: int) -> tuple[GlobalArray, int] | None:
        """The array that an address lies in, or else is nearest to, and the address within its memory."""
        slot, offset = divmod(address, SLOT)
        if not 0 <= slot < len(self.storages):
            return None
        start = offset - SLOT // 2

        def remoteness(array: Buffer) -> tuple[int, bool, int]:
            """Among arrays that overlap, a writable one wins, and then the one that reaches furthest."""
            distance = max(array.start - start, start - array.end + 1, 0)
            return distance, not array.writable, -array.end

        arrays = self.storages[slot].buffers
        nearest = arrays[0] if len(arrays) == 1 else min(arrays, key=remoteness)
        assert isinstance(nearest, GlobalArray)
        return nearest, start


# A whole program's device memory outlasts a launch. This lets it lend each arena what it knows of unwritten bytes.
lender: ContextVar[Callable[[Arena], AbstractContextManager[None]] | None] = ContextVar(
    "lender", default=None
)


@contextmanager
def shared(given: dict[str, Array]) -> Iterator[Arena]:
    """Copy the arrays in, keeping any overlap between them, and back when the run ends or stops."""
    with tempfile.TemporaryFile() as file:
        arena = Arena(map_arrays(given), file.fileno())
        originals, offset = [storage.data for storage in arena.storages], 0
        file.truncate(sum(arena.sizes))
        for storage, size in zip(arena.storages, arena.sizes, strict=True):
            copy = np.frombuffer(mmap.mmap(file.fileno(), size, offset=offset), np.uint8)[: len(storage.data)]
            copy[:] = storage.data
            storage.data, offset = copy, offset + size
        lend = lender.get()
        try:
            with lend(arena) if lend else nullcontext():
                yield arena
        finally:
            for storage, original in zip(arena.storages, originals, strict=True):
                for array in storage.buffers:
                    if array.writable:
                        original[array.start : array.end] = storage.data[array.start : array.end]
                storage.data = original
