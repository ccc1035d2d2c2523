"""4-bit integers, which only C++ has. Here an element is a byte with two of them, the first in the low bits."""

import numpy as np

from ...machine.dtypes import Array, DType

PAIRS = DType("int4b_t", np.dtype([("int4_pair", np.uint8)]))
PAIRS.is_float = False


def unpacked(pairs: Array) -> Array:
    """The numbers, as int8. The last axis doubles."""
    raw = pairs.view(np.int8)
    return np.stack([(raw << 4) >> 4, raw >> 4], axis=-1).reshape(*raw.shape[:-1], -1)


def packed(numbers: Array) -> Array:
    """The bytes that hold these int8, which are from -8 to 7."""
    raw = numbers.view(np.uint8)
    pairs: Array = (raw[0::2] & 15) | (raw[1::2] << 4)
    return pairs


def transposed_squares(raw: Array) -> Array:
    """Bytes that hold squares of 64 x 64, with each square transposed."""
    return packed(unpacked(raw).reshape(-1, 64, 64).swapaxes(1, 2).ravel())


def transposed_taint(taint: Array) -> Array:
    """The same for their taint. A byte takes the worse of its two halves."""
    halves = taint.repeat(2).reshape(-1, 64, 64).swapaxes(1, 2)
    worse: Array = halves.reshape(-1, 2).max(axis=1)
    return worse
