"""Memories of real bytes, the named buffers in them, and the regions that instructions touch."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np

from .dtypes import Array, DType, uint8
from .source import Site

DATA_BLOCK = 32  # the bytes that the chip moves and aligns by
FRACTAL = 512  # the bytes that the cube takes as one piece: 16 rows of one data block each
POISON = 0xFF  # what fresh memory holds: NaN in every floating type, -1 in the signed integers
UNLIKELY_INTEGER = 0xA5  # each byte of a blank output of integers, in which -1 would not stand out
NEVER_WRITTEN, FILLER = 1, 2  # in a shadow: see shadow.py


def ceil_div(value: int, divisor: int) -> int:
    """The quotient, rounded up."""
    return (value + divisor - 1) // divisor


def round_up(value: int, multiple: int = DATA_BLOCK) -> int:
    return ceil_div(value, multiple) * multiple


class Memory:
    """One core's UB, L1 or L0, or a stretch of GM, with a shadow byte beside each byte where needed."""

    def __init__(self, name: str, data: Array) -> None:
        self.name = name
        self.is_global = name == "GM"
        self.data = data
        self.shadow: bytearray | None = None
        self.witness: Array | None = None  # a copy that gets every store: see checks/audit.py
        self.taintings = 0  # how often taint has been written here; nothing else can spoil a sound byte
        self.buffers: list[Buffer] = []
        self.top = 0  # where the next reserved buffer goes

    @classmethod
    def fresh(cls, name: str, size: int) -> Memory:
        memory = cls(name, np.full(size, POISON, np.uint8))
        memory.shadow = bytearray([NEVER_WRITTEN]) * size
        return memory

    def release(self) -> None:
        """Drop the bytes of a finished block. The trace keeps only names and addresses."""
        self.data, self.shadow, self.witness = np.empty(0, np.uint8), None, None
        for buffer in self.buffers:
            buffer.regions.clear()


class Allocation:
    """One use of a queue's buffer, from alloc_tensor to free_tensor. A tensor and its views share it."""

    __slots__ = ("allocated_at", "freed_at", "queue", "since", "slot", "state")

    def __init__(self, queue: object, slot: int, site: Site) -> None:
        self.queue, self.slot = queue, slot
        self.allocated_at = site
        self.state = "allocated"  # then "enqueued" and "dequeued"
        self.since = site  # the line of the last change of state
        self.freed_at: Site | None = None


class Buffer:
    """A named range of a memory: one buffer of a queue, a TBuf, or an array in GM.

    Its addresses never change. It may reach past the end of its memory, if the kernel asked for too much.
    """

    writable = True
    seen_as = uint8  # the element type of the last tensor through which it was reached
    role = "array"  # or in GM a declared "output", a "workspace" or "tiling" data, and in UB "scratch"

    def __init__(self, name: str, storage: Memory, start: int, nbytes: int, site: Site | None = None) -> None:
        self.name = self.group = name  # the buffers of one queue share a group
        self.storage = storage
        self.memory = storage.name
        self.start, self.end = start, start + nbytes
        self.site = site
        self.position = self.memory
        self.placed = False  # the kernel chose its address
        self.aliases: object = self  # buffers that may share bytes have the same key here
        self.allocations: list[int] = []  # how many instructions came before each alloc_tensor
        self.holder: Allocation | None = None  # the allocation that has not been freed yet
        self.tile = -1  # which of its queue's tiles it holds now
        self.regions: dict[Any, Any] = {}  # tiles reuse their regions, which keeps a trace small and quick
        storage.buffers.append(self)

    @property
    def nbytes(self) -> int:
        return self.end - self.start

    def __repr__(self) -> str:
        return f"<{self.name}: {self.memory} {self.start}..{self.end}>"


class GlobalArray(Buffer):
    """A kernel argument in GM."""

    def __init__(self, name: str, storage: Memory, start: int, array: Array, dtype: DType) -> None:
        super().__init__(name, storage, start, array.nbytes)
        self.array, self.dtype, self.shape = array, dtype, array.shape
        self.aliases = storage
        self.untraced = False  # a C++ kernel stored into it through a plain pointer
        self.unpriced = False  # or it loaded from it that way. Neither takes any cycles
        self.used_as: dict[DType, Site] = {}  # the types that tensors read or wrote it as, and where first
        self.struct: Any = None  # the type of the tiling data that it holds
        self.layout: Any = None  # the fields of that data as a NumPy type, where they are known
        self.writable = array.flags.writeable


Dims = tuple[tuple[int, int], ...]


@lru_cache(maxsize=256)
def _grid(dims: Dims) -> Array:
    offsets = np.zeros(1, np.int64)
    for count, pitch in dims:
        offsets = (offsets[:, None] + np.arange(count) * pitch).ravel()
    return offsets


@lru_cache(maxsize=256)
def _bursts(burst: int, dims: Dims) -> tuple[int, Array | None, int]:
    dims = tuple(dim for dim in dims if dim[0] != 1)
    while dims and dims[-1][1] == burst:  # bursts that touch are one longer burst
        burst, dims = burst * dims[-1][0], dims[:-1]
    return (burst, _grid(dims), int(_grid(dims).max())) if dims else (burst, None, 0)


@lru_cache(maxsize=256)
def _void(nbytes: int) -> np.dtype[Any]:
    return np.dtype(f"V{nbytes}")


class Region:
    """The bytes of one operand: `burst` bytes at `start`, or at each of `start + offsets`, in that order.

    It holds addresses and no data, so instructions share it, and it serves for a memory and for its shadow.
    """

    __slots__ = ("buffer", "burst", "bypasses_l2", "dtype", "end", "nbytes", "offsets", "sound_at", "start")

    def __init__(
        self, buffer: Buffer, start: int, burst: int, offsets: Array | None = None, last: int = 0
    ) -> None:
        """`last` is the largest offset, where that is known."""
        self.buffer, self.start, self.burst, self.offsets = buffer, start, burst, offsets
        self.dtype, self.bypasses_l2 = buffer.seen_as, False
        self.sound_at = -1  # its memory's `taintings` when it was last seen to be sound
        if offsets is None:
            self.end, self.nbytes = start + burst, burst
        else:
            self.end, self.nbytes = start + burst + (last or int(offsets.max())), burst * len(offsets)

    @classmethod
    def strided(cls, buffer: Buffer, start: int, burst: int, dims: Dims) -> Region:
        """Bursts on a grid. `dims` gives (count, pitch in bytes), outermost first."""
        return cls(buffer, start, *_bursts(burst, dims))

    def starts(self) -> Array:
        """The address of every burst."""
        return np.array([self.start]) if self.offsets is None else self.start + self.offsets

    def addresses(self) -> Array:
        """The address of every byte."""
        return (self.starts()[:, None] + np.arange(self.burst)).ravel()

    def _windows(self, data: Array) -> Array:
        """A view whose item i is the burst at `start + i`, so that one index picks a whole burst."""
        count = self.end - self.start - self.burst + 1
        return np.ndarray((count,), _void(self.burst), data, self.start, (1,))

    def take(self, data: Array, beyond: int = 0) -> Array:
        """These bytes of a memory (or of its shadow), flat. Any past the buffer's end read as `beyond`."""
        if self.end > self.buffer.end:
            addresses = self.addresses()
            return np.where(addresses < self.buffer.end, data.take(addresses, mode="clip"), np.uint8(beyond))
        if self.offsets is None:
            return data[self.start : self.end]
        taken: Array = self._windows(data)[self.offsets]
        return taken.view(np.uint8)

    def put(self, data: Array, raw: Array) -> None:
        """Store these bytes. Any past the buffer's end are dropped, so that an array's neighbours are safe."""
        if self.end > self.buffer.end:
            addresses = self.addresses()
            data[addresses[addresses < self.buffer.end]] = raw[addresses < self.buffer.end]
        elif self.offsets is None:
            data[self.start : self.end] = raw
        else:
            self._windows(data)[self.offsets] = np.ascontiguousarray(raw).view(_void(self.burst))

    def shared(self, other: Region) -> tuple[int, int] | None:
        """The first range of bytes that both regions touch, if they touch any."""
        if self.start >= other.end or other.start >= self.end:
            return None
        if self.offsets is None and other.offsets is None:
            return max(self.start, other.start), min(self.end, other.end)
        mine, theirs = np.asarray(self.starts(), np.int64), np.asarray(other.starts(), np.int64)
        return _first_shared(mine.tobytes(), self.burst, theirs.tobytes(), other.burst)


@lru_cache(maxsize=64)
def _first_shared(starts: bytes, burst: int, their_starts: bytes, their_burst: int) -> tuple[int, int] | None:
    mine, theirs = (np.sort(np.frombuffer(packed, np.int64)) for packed in (starts, their_starts))
    # For each of my bursts, the first of theirs that ends after mine begins.
    nearest = theirs[np.minimum(np.searchsorted(theirs + their_burst, mine, "right"), len(theirs) - 1)]
    low, high = np.maximum(mine, nearest), np.minimum(mine + burst, nearest + their_burst)
    hits = np.flatnonzero(low < high)
    return (int(low[hits[0]]), int(high[hits[0]])) if len(hits) else None
