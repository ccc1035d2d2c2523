"""A list of arrays as one argument, which is what a DYNAMIC input or output is. The kernel gets a descriptor's address.

A descriptor is made of 64-bit words. The first is the byte offset of the table of addresses. Then each array has a
word with its rank (low half) and its index (high half), and one for each dimension. The table comes last.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..machine.dtypes import Array
from ..machine.global_memory import GlobalAddress, address_of
from ..machine.memory import GlobalArray
from .arrays import require_array

_WORD = 8  # bytes


class ArrayList(list[Array]):
    """An argument that is known to be such a list. Only an operator's may be empty."""


class ListAddress(GlobalAddress):
    """The address of a descriptor. Python code may still index it for the host's own arrays, as tables of constants."""

    __slots__ = ("_given",)

    def __init__(self, descriptor: GlobalArray, given: ArrayList) -> None:
        super().__init__(descriptor, descriptor.start, descriptor.dtype)
        self._given = given

    def __getitem__(self, index: int) -> Array:
        return self._given[index]

    def __len__(self) -> int:
        return len(self._given)


def is_array_list(value: object) -> bool:
    if isinstance(value, ArrayList):
        return True
    return isinstance(value, list) and any(isinstance(item, np.ndarray) for item in value)


def checked_list(name: str, given: Iterable[Any]) -> ArrayList:
    arrays = ArrayList(given)
    for index, array in enumerate(arrays):
        require_array(f"{name}[{index}]", array)
    return arrays


def each_array(values: Iterable[Any]) -> Iterator[Any]:
    """The values, with every list of arrays replaced by its arrays."""
    for value in values:
        if is_array_list(value):
            yield from value
        else:
            yield value


def shape_in_list(array: Array) -> tuple[int, ...]:
    """A rank of 0 would mean a list without shapes, so a lone number counts as one element."""
    return array.shape or (1,)


def spread_out(arguments: Mapping[str, Any]) -> dict[str, Array]:
    """All that these arguments put in GM. A list `x` becomes its descriptor `x`, and the arrays `x[0]`, `x[1]` and so on."""
    arrays = {}
    for name, value in arguments.items():
        if isinstance(value, ArrayList):
            arrays[name] = _descriptor(value)
            arrays.update({f"{name}[{index}]": array for index, array in enumerate(value)})
        elif isinstance(value, np.ndarray):
            arrays[name] = value
    return arrays


def _descriptor(arrays: ArrayList) -> Array:
    records = []
    for index, array in enumerate(arrays):
        shape = shape_in_list(array)
        records += [len(shape) | (index << 32), *shape]
    table_offset = (1 + len(records)) * _WORD
    return np.array([table_offset, *records, *map(address_of, arrays)], np.uint64)


def shapes_in(words: Array) -> list[tuple[int, ...]]:
    """The shapes that a descriptor records. There are none if these words are no descriptor."""
    table, remainder = divmod(int(words[0]), _WORD)
    if remainder or table > len(words):
        return []
    shapes, place = [], 1
    while place < table:
        rank = int(words[place]) % 2**32
        if place + rank >= table:
            return []
        shapes.append(tuple(words[place + 1 : place + 1 + rank].tolist()))
        place += 1 + max(rank, 1)  # a record without a shape still has two words
    return shapes


def members_of(name: str, arrays: Iterable[GlobalArray]) -> list[GlobalArray]:
    """The arrays of the list that has this name, in order."""
    by_name = {array.name: array for array in arrays}
    members: list[GlobalArray] = []
    while member := by_name.get(f"{name}[{len(members)}]"):
        members.append(member)
    return members


def write_addresses(descriptor: GlobalArray, addresses: Sequence[int]) -> None:
    """Fill the table with the addresses at which another process sees the arrays."""
    words = descriptor.storage.data[descriptor.start : descriptor.end].view(np.uint64)
    words[len(words) - len(addresses) :] = addresses
