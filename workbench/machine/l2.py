"""The L2 cache, which all cores share. It holds no data: only which sectors of GM it has, and which are dirty.

Sectors are grouped in pages, with one bit for each. Time is counted in ages, each as long as it takes to touch a
sixteenth of the cache. When the cache is full, the sectors that were last used in the oldest age leave first.
"""

from collections import OrderedDict
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from .dtypes import Array
from .global_memory import address_of
from .memory import GlobalArray, Region

SECTOR = 128  # bytes
_PAGES = 128  # about how many full pages the cache holds
_QUICK_PAGE = 2048  # sectors in a page if none ever leaves: then only speed depends on it
_AGES = 16


@dataclass(slots=True, eq=False)
class _Page:
    """Each number has a bit for every sector of the page."""

    key: tuple[int, int]  # its allocation, and its number there
    present: int = 0
    dirty: int = 0
    by_age: dict[int, int] = field(default_factory=dict)  # the sectors that were last used in each age


class L2:
    """Starts empty. An array is known by the host memory under it, so the cache can outlast a launch."""

    def __init__(self, nbytes: int, may_fill: bool = True) -> None:
        self._may_fill = may_fill  # if not, nothing ever leaves, and ages are not kept
        self._capacity = self._free = nbytes // SECTOR
        self._page_size = max(64, self._capacity // _PAGES // 8 * 8) if may_fill else _QUICK_PAGE
        self._pages: dict[tuple[int, int], _Page] = {}
        # Each page, with each of its ages.
        self._oldest_first: OrderedDict[tuple[_Page, int], None] = OrderedDict()
        self._touched = 0  # sectors so far, each counted once in an age
        self._allocations: dict[int, Array] = {}  # kept alive, so that their ids stay theirs

    def place(self, array: GlobalArray) -> tuple[int, int]:
        """The allocation that an array lies in, and what to add to its addresses to count from the start of that."""
        allocation = array.array
        while isinstance(allocation.base, np.ndarray):
            allocation = allocation.base
        self._allocations[id(allocation)] = allocation
        return id(allocation), address_of(array.array) - address_of(allocation) - array.start

    def access(self, allocation: int, start: int, region: Region, writes: bool) -> tuple[int, int]:
        """A copy's region, which begins at `start`. Returns the bytes that were absent, and those written back."""
        page_number, within = divmod(start, self._page_size * SECTOR)
        offsets = None if region.offsets is None else region.offsets.astype(np.int64).tobytes()
        absent = written_back = 0
        for step, sectors, count in _sectors(within, region.burst, offsets, self._page_size):
            key = allocation, page_number + step
            page = self._pages.get(key) or _Page(key)
            absent += count - (sectors & page.present).bit_count()
            if region.bypasses_l2:
                continue
            if self._may_fill:
                self._use(page, sectors)
                if writes:
                    page.dirty |= sectors
            page.present |= sectors
            self._pages[key] = page
        if self._may_fill and not region.bypasses_l2:
            self._free -= absent
            while self._free < 0:
                written_back += self._evict()
        return absent * SECTOR, written_back * SECTOR

    def _use(self, page: _Page, sectors: int) -> None:
        """Move sectors into the present age."""
        age = self._touched * _AGES // (self._capacity or 1)
        of_this_age = page.by_age.get(age, 0)
        moved = sectors & ~of_this_age
        if not moved:
            return
        for older in list(page.by_age) if moved & page.present else ():
            page.by_age[older] &= ~moved
            if not page.by_age[older]:
                del page.by_age[older], self._oldest_first[page, older]
        page.by_age[age] = of_this_age | moved
        if not of_this_age:
            self._oldest_first[page, age] = None
        self._touched += moved.bit_count()

    def _evict(self) -> int:
        """Drop the oldest sectors of one page, and return how many were dirty."""
        (page, age), _ = self._oldest_first.popitem(last=False)
        leaving = page.by_age.pop(age)
        dirty = leaving & page.dirty
        page.present, page.dirty = page.present & ~leaving, page.dirty & ~leaving
        if not page.present:
            del self._pages[page.key]
        self._free += leaving.bit_count()
        return dirty.bit_count()


@lru_cache(maxsize=4096)
def _sectors(start: int, burst: int, offsets: bytes | None, page_size: int) -> list[tuple[int, int, int]]:
    """For each page that some bursts touch, its number, a bit for each sector that they touch, and how many."""
    if offsets is None:
        first, last = start // SECTOR, (start + burst - 1) // SECTOR
        bits = (2 << last) - (1 << first)
    else:
        bits = _pattern(start % SECTOR, burst, offsets) << start // SECTOR
    if bits.bit_length() <= page_size:
        return [(0, bits, bits.bit_count())]
    packed, step = bits.to_bytes(bits.bit_length() // 8 + 1, "little"), page_size // 8
    pages = (int.from_bytes(packed[at : at + step], "little") for at in range(0, len(packed), step))
    return [(number, sectors, sectors.bit_count()) for number, sectors in enumerate(pages) if sectors]


@lru_cache(maxsize=256)
def _pattern(start: int, burst: int, offsets: bytes) -> int:
    """A bit for each sector that these bursts touch."""
    starts = start + np.frombuffer(offsets, np.int64)
    firsts, lasts = starts // SECTOR, (starts + burst - 1) // SECTOR
    touched = np.zeros(lasts.max() + 1, bool)
    touched[np.minimum(firsts[:, None] + np.arange(burst // SECTOR + 2), lasts[:, None])] = True
    return int.from_bytes(np.packbits(touched, bitorder="little").tobytes(), "little")


# While `wb.shared_l2` is in force, this holds the cache of each size that its launches have used.
carried: ContextVar[dict[int, L2] | None] = ContextVar("carried", default=None)


def for_launch(nbytes: int, arrays: list[GlobalArray]) -> L2:
    """A cold cache, or the one that an earlier launch left."""
    caches = carried.get()
    if caches is None:
        return L2(nbytes, may_fill=sum(array.nbytes + 3 * SECTOR for array in arrays) > nbytes)
    return caches.setdefault(nbytes, L2(nbytes))
