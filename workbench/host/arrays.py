"""NumPy arrays as global memory: used in place, with any overlap between them kept."""

import numpy as np

from ..machine import dtypes
from ..machine.dtypes import Array, DType
from ..machine.global_memory import address_of
from ..machine.memory import GlobalArray, Memory
from ..messages import engine as words


def require_array(name: str, array: object) -> DType:
    """The element type of an argument that can be global memory."""
    if not isinstance(array, np.ndarray):
        raise TypeError(words.NOT_AN_ARRAY(name=name, kind=type(array).__name__))
    dtype = dtypes.find(array.dtype)
    if dtype is None:
        known = ", ".join(str(known.dtype) for known in dtypes.ALL)
        raise TypeError(words.FOREIGN_DTYPE(name=name, dtype=array.dtype, choices=known))
    if not array.flags.c_contiguous:
        raise ValueError(words.NOT_CONTIGUOUS(name=name))
    return dtype


def map_arrays(arrays: dict[str, Array]) -> dict[str, GlobalArray]:
    """Give each array its place in GM. Arrays that overlap share one Memory."""
    kinds = {name: require_array(name, array) for name, array in arrays.items()}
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
