"""The kernel's side of tiling: reading the host's struct and key."""

from typing import TypeVar

import numpy as np

from ...host.structs import TilingData
from ...machine.arguments import ArgumentError
from ...machine.faults import Fault
from ...machine.global_memory import GlobalAddress
from ...messages import engine as words
from ..call import enter

T = TypeVar("T", bound=TilingData)


def get_tiling_data(struct: type[T], tiling: GlobalAddress) -> T:
    """A copy of the struct whose bytes lie at this address."""
    enter()
    if not (
        isinstance(struct, type) and issubclass(struct, TilingData) and isinstance(tiling, GlobalAddress)
    ):
        raise ArgumentError(words.NOT_TILING())
    array, size = tiling._array, struct.dtype.itemsize
    if array.struct not in (None, struct):
        written, read = array.struct.__name__, struct.__name__
        raise Fault(
            words.OTHER_STRUCT(written=written, written_bytes=array.nbytes, read=read, read_bytes=size)
        )
    if not array.start <= tiling._start <= array.end - size:
        raise Fault(words.NO_STRUCT_HERE(struct=struct.__name__, nbytes=size, array=array.name))
    raw = bytearray(array.storage.data[tiling._start : tiling._start + size])
    return struct._over(np.ndarray((), struct.dtype, raw))


def tiling_key_is(key: int) -> bool:
    """Whether the host chose this variant of the kernel."""
    return enter().launch.tiling_key == key
