"""NumPy arrays as global memory: used in place, with any overlap between them kept."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import dtypes
from .arguments import element_type, whole
from .dtypes import Array, DType
from .memory import GlobalArray, Memory


class GlobalAddress:
    """A typed pointer into GM: what an array becomes inside a kernel. Adding to it counts elements."""

    __slots__ = ("_array", "_start", "dtype")

    def __init__(self, array: GlobalArray, start: int, dtype: DType) -> None:
        self._array, self._start, self.dtype = array, start, dtype

    def __add__(self, elements: int) -> GlobalAddress:
        step = whole(elements, "an offset") * self.dtype.itemsize
        return GlobalAddress(self._array, self._start + step, self.dtype)

    __radd__ = __add__

    def __sub__(self, elements: int) -> GlobalAddress:
        return self + -elements

    def reinterpret_cast(self, dtype: Any) -> GlobalAddress:
        """The same address, pointing at another type. A workspace arrives as bytes."""
        return GlobalAddress(self._array, self._start, element_type(dtype))

    def __repr__(self) -> str:
        return (
            f"<GlobalAddress {self._array.name} + {(self._start - self._array.start) // self.dtype.itemsize}>"
        )


def address_of(array: Array) -> int:
    return int(array.__array_interface__["data"][0])


def check_array(name: str, array: object) -> dtypes.DType:
    if not isinstance(array, np.ndarray):
        raise TypeError(
            f"argument {name} is a {type(array).__name__}, and global memory must be a NumPy array, "
            f"such as np.array({name}, dtype=np.float16). Pass plain settings as numbers or tuples"
        )
    dtype = dtypes.find(array.dtype)
    if dtype is None:
        known = ", ".join(str(known.dtype) for known in dtypes.ALL)
        raise TypeError(f"argument {name} has dtype {array.dtype}, which the chip lacks; it has {known}")
    if not array.flags.c_contiguous:
        raise ValueError(
            f"argument {name} is not contiguous, so it cannot be global memory as it is; "
            f"pass np.ascontiguousarray({name}), and read any results from that copy"
        )
    return dtype


def map_arrays(arrays: dict[str, Array]) -> dict[str, GlobalArray]:
    """Give each array its place in GM. Arrays that overlap share one Memory."""
    kinds = {name: check_array(name, array) for name, array in arrays.items()}
    groups: list[list[str]] = []
    reach = 0
    for name in sorted(arrays, key=lambda name: address_of(arrays[name])):
        if not groups or address_of(arrays[name]) >= reach:
            groups.append([])
        groups[-1].append(name)
        reach = max(reach, address_of(arrays[name]) + arrays[name].nbytes)

    mapped = {}
    for group in groups:
        first = arrays[group[0]]
        starts = {name: address_of(arrays[name]) - address_of(first) for name in group}
        size = max(starts[name] + arrays[name].nbytes for name in group)
        storage = Memory("GM", _bytes_from([arrays[name] for name in group], size))
        for name in group:
            mapped[name] = GlobalArray(name, storage, starts[name], arrays[name], kinds[name])
    return {name: mapped[name] for name in arrays}


class _Span:
    """Lends NumPy the bytes under several overlapping arrays, and keeps those arrays alive."""

    def __init__(self, arrays: list[Array], size: int) -> None:
        self.arrays = arrays
        read_only = not any(array.flags.writeable for array in arrays)
        data = (address_of(arrays[0]), read_only)
        self.__array_interface__ = {"version": 3, "shape": (size,), "typestr": "|u1", "data": data}


def _bytes_from(arrays: list[Array], size: int) -> Array:
    return np.asarray(_Span(arrays, size)) if size else np.empty(0, np.uint8)
