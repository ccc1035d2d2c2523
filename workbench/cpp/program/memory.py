"""A program's allocations, by the addresses that its host knows. An address is never given out twice."""

from bisect import bisect_right, insort
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from ...checks.findings import Finding
from ...machine.dtypes import Array
from ...machine.global_memory import address_of
from ...machine.memory import NEVER_WRITTEN, GlobalArray, round_up
from ...machine.source import Site
from ...results.run import Run
from ..arena import Arena
from . import mistakes

MOST_BYTES = 2**32  # that a program may hold at once
_DEVICE_START = 1 << 45  # nothing is mapped here in the host's process, so it cannot follow a device pointer
_GAP = (
    1 << 26
)  # on each side of an allocation, so that a pointer that has strayed still tells where it is from


@dataclass(eq=False)
class Allocation:
    """What one call of aclrtMalloc, aclrtMallocHost or GmAlloc returned."""

    maker: str
    address: int
    size: int
    site: Site
    data: Array  # empty for the host's memory, whose bytes only the host has
    shadow: Array | None = None  # NEVER_WRITTEN or 0 for each byte, where that is known
    name: str = ""  # of the last parameter that it was given as
    freed_at: Site | None = None
    # What the last launch to write it left unwritten. That is told once the host fetches such bytes.
    gaps: list[tuple[Run, Finding]] = field(default_factory=list)

    @property
    def on_device(self) -> bool:
        return self.maker == "aclrtMalloc"

    def described(self, beside: Site) -> str:
        place = self.site.beside(beside)
        if not self.on_device:
            return mistakes.PINNED_MEMORY(place=place)
        if self.name:
            return mistakes.NAMED_MEMORY(name=self.name, place=place)
        return mistakes.DEVICE_MEMORY(place=place)


class Allocations:
    """Freed ones stay, without their bytes, so that a late use can be named."""

    def __init__(self) -> None:
        self._by_address: list[Allocation] = []
        self._live: dict[int, Allocation] = {}  # those that a kernel can reach, by the id of their data
        self._next = _DEVICE_START + _GAP

    @property
    def held(self) -> int:
        return sum(allocation.size for allocation in self._live.values())

    def add(self, allocation: Allocation) -> Allocation:
        insort(self._by_address, allocation, key=lambda each: each.address)
        if allocation.maker != "aclrtMallocHost":
            self._live[id(allocation.data)] = allocation
        return allocation

    def allocate(self, size: int, site: Site) -> Allocation:
        """Device memory that nobody has written."""
        address, self._next = self._next, self._next + round_up(size, _GAP) + 2 * _GAP
        data, shadow = np.zeros(size, np.uint8), np.full(size, NEVER_WRITTEN, np.uint8)
        return self.add(Allocation("aclrtMalloc", address, size, site, data, shadow))

    def free(self, allocation: Allocation, site: Site) -> None:
        self._live.pop(id(allocation.data), None)
        allocation.freed_at, allocation.data, allocation.shadow = site, np.empty(0, np.uint8), None

    def find(self, address: int) -> Allocation | None:
        """The allocation that an address lies in or just after. For a device address, the nearest."""
        is_device = _DEVICE_START <= address < self._next - _GAP
        place = bisect_right(
            self._by_address, address + (_GAP if is_device else 0), key=lambda each: each.address
        )
        if not place:
            return None
        found = self._by_address[place - 1]
        return found if is_device or address <= found.address + found.size else None

    def under(self, array: GlobalArray) -> tuple[Allocation, int] | None:
        """The allocation of which a launch's array is a view, and the offset in it of the array's memory."""
        owner = array.array
        while isinstance(owner.base, np.ndarray):
            owner = owner.base
        allocation = self._live.get(id(owner))
        if allocation is None:
            return None
        return allocation, address_of(array.array) - address_of(owner) - array.start

    @contextmanager
    def lend(self, arena: Arena) -> Iterator[None]:
        """Let a launch know which bytes were never written, and learn from it which still are not."""
        lent = []
        for storage in arena.storages:
            array = storage.buffers[0]
            assert isinstance(array, GlobalArray)
            allocation, offset = self.under(array) or (None, 0)
            if allocation and allocation.shadow is not None:
                shadow = allocation.shadow[offset : offset + len(storage.data)]
                storage.shadow = bytearray(shadow.data) if shadow.any() else None
                lent.append((storage, shadow))
        try:
            yield
        finally:
            for (
                storage,
                shadow,
            ) in lent:  # any other taint has been told of, and means nothing to the next launch
                shadow[:] = (
                    storage.shadow is not None and np.frombuffer(storage.shadow, np.uint8) == NEVER_WRITTEN
                )
