"""Pointers into global memory."""

from __future__ import annotations

from typing import Any

from ..messages import nouns
from .arguments import element_type, whole
from .dtypes import Array, DType
from .faults import Fault
from .memory import GlobalArray
from .source import caller_site


class GlobalAddress:
    """A typed pointer into GM: what an array becomes inside a kernel. Adding to it counts elements."""

    __slots__ = ("_array", "_start", "dtype")

    def __init__(self, array: GlobalArray, start: int, dtype: DType) -> None:
        self._array, self._start, self.dtype = array, start, dtype

    def __add__(self, elements: int) -> GlobalAddress:
        step = whole(elements, nouns.OFFSET) * self.dtype.itemsize
        return GlobalAddress(self._array, self._start + step, self.dtype)

    __radd__ = __add__

    def __sub__(self, elements: int) -> GlobalAddress:
        return self + -elements

    def reinterpret_cast(self, dtype: Any) -> GlobalAddress:
        """The same address, pointing at another type. A workspace arrives as bytes."""
        try:
            return GlobalAddress(self._array, self._start, element_type(dtype))
        except Fault as fault:  # this is no call of the chip, so the core does not know its line
            raise Fault(fault.statement, caller_site()) from None

    def __repr__(self) -> str:
        offset = (self._start - self._array.start) // self.dtype.itemsize
        return f"<GlobalAddress {self._array.name} + {offset}>"


def address_of(array: Array) -> int:
    return int(array.__array_interface__["data"][0])
