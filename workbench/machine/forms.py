"""How an instruction goes through its operands: what their addresses alone do not tell."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from .dtypes import Array, DType
from .memory import DATA_BLOCK, Region, ceil_div

Strides = tuple[tuple[int, int], ...]  # between data blocks and between repeats: of dst, then of each source
FLIPS = 3  # the unit_flag with which an Mmad hands L0C to Fixpipe, and a Fixpipe hands it back


@lru_cache(maxsize=256)
def active_lanes(bits: int) -> Array:
    """The numbers of the lanes that a mask switches on."""
    packed = np.frombuffer(bits.to_bytes(ceil_div(bits.bit_length(), 8), "little"), np.uint8)
    return np.flatnonzero(np.unpackbits(packed, bitorder="little"))


@dataclass(slots=True, eq=False)
class LaneGrid:
    """`count` elements in `repeats` repeats of `width` lanes. The count form has no `bits` and no `strides`."""

    width: int
    count: int
    repeats: int
    bits: int = 0  # the mask. In counter mode the last repeat may stop short of it
    strides: Strides = ()

    def positions(self) -> Array:
        """`repeat * width + lane` for every element, in the order in which regions list them."""
        if not self.strides or self.bits.bit_count() == self.width:
            return np.arange(self.count)
        return (np.arange(self.repeats)[:, None] * self.width + active_lanes(self.bits)).ravel()[: self.count]


@dataclass(slots=True)
class LaneWise:
    """A vector instruction. Its first `sources` reads go lane for lane with what it writes."""

    grid: LaneGrid
    sources: int = 0


@dataclass(slots=True)
class Strips:
    """An Nd2Nz copy, which cuts matrices into strips that are one data block wide."""

    matrices: int
    rows: int
    columns: int
    dtype: DType


@dataclass(slots=True)
class Fractals:
    """A load of whole fractals."""

    dtype: DType
    transposed: bool
    strips: int = 0  # of the window that a 3-D load cuts them from


@dataclass(slots=True)
class Product:
    """An Mmad of an m x k matrix and a k x n one."""

    m: int
    n: int
    k: int
    dtype: DType  # of the two operands
    accumulates: bool
    unit_flag: int = 0
    fractals: tuple[int, int, int] = field(init=False)  # how many there are along m, n and k

    def __post_init__(self) -> None:
        along_k = ceil_div(self.k * self.dtype.itemsize, DATA_BLOCK)
        self.fractals = ceil_div(self.m, 16), ceil_div(self.n, 16), along_k


@dataclass(slots=True)
class Drain:
    """A Fixpipe, which takes strips of 16 columns out of L0C."""

    strips: int
    pitch: int  # rows from one strip to the next
    unit_flag: int = 0


@dataclass
class Flush:
    """A flush of the scalar unit's data cache."""

    line: Region | None  # a byte of the one line, or None for all


@dataclass(slots=True)
class Link:
    """A signal to other cores, or a wait for theirs, which are then in the instruction's `after`."""

    label: str  # which flag
    core: int  # the index of its own trace
    known: Array  # for each core and pipe, how many instructions it knows to be complete
    waits: bool


Form = Link | LaneWise | Strips | Fractals | Product | Drain | Flush
