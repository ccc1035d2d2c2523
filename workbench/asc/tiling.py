"""The kernel's side of tiling: reading the host's struct and key."""

from typing import TypeVar

import numpy as np

from ..host.structs import TilingData
from ..machine.arguments import ArgumentError
from ..machine.faults import Fault
from ..machine.global_memory import GlobalAddress
from .call import enter

T = TypeVar("T", bound=TilingData)


def get_tiling_data(struct: type[T], tiling: GlobalAddress) -> T:
    """A copy of the struct whose bytes lie at this address."""
    enter()
    if not (
        isinstance(struct, type) and issubclass(struct, TilingData) and isinstance(tiling, GlobalAddress)
    ):
        raise ArgumentError("get_tiling_data takes a TilingData class, then the kernel's tiling argument")
    array, size = tiling._array, struct.dtype.itemsize
    if array.struct not in (None, struct):
        raise Fault(
            "dtype",
            f"the host wrote {array.struct.__name__} ({array.nbytes} B), and the kernel reads it as another type, "
            f"{struct.__name__} ({size} B). The bytes carry no type, so the chip would misread them in silence.",
            "Use one struct on both sides. Even a base and its derived struct are different types.",
        )
    if not array.start <= tiling._start <= array.end - size:
        message = f"{struct.__name__} takes {size} B, which {array.name} does not hold at this address."
        raise Fault("out-of-bounds", message, "Pass the struct itself as the kernel's argument.")
    raw = bytearray(array.storage.data[tiling._start : tiling._start + size])
    return struct._over(np.ndarray((), struct.dtype, raw))


def tiling_key_is(key: int) -> bool:
    """Whether the host chose this variant of the kernel."""
    return enter().launch.tiling_key == key
