"""The messages of wb_dynamic.h. All their work is done by `asc.ListTensorDesc`."""

from ..asc.ops.lists import ListTensorDesc, TensorDesc
from ..host.lists import members_of, write_addresses
from ..machine.faults import Fault
from ..machine.global_memory import GlobalAddress
from ..machine.memory import GlobalArray
from ..messages import Mistake
from .arena import Arena

_NO_ROOM = Mistake(
    "crash/shape-room",
    "GetDesc stores the tensor's shape through a null pointer.",
    "First call SetShapeAddr on the TensorDesc, with an array of uint64_t that has room for every dimension.",
)


class ListCalls:
    """A part of the bridge. The program knows each list by number, and one without an address has the number 0."""

    _gm: Arena
    _lists: dict[int, ListTensorDesc]

    def _locate(self, address: int) -> tuple[GlobalArray, int]:
        raise NotImplementedError

    def on_arena_at(self, base: int) -> None:
        """Descriptors hold real pointers, for kernels that decode them by hand."""
        arrays = self._gm.arrays.values()
        for descriptor in arrays:
            if descriptor.role == "list":
                members = members_of(descriptor.name, arrays)
                write_addresses(descriptor, [base + self._gm.address(member) for member in members])

    def on_list(self, number: int, address: int, length: int, count: int) -> None:
        array, start = self._locate(address)
        self._lists[number] = ListTensorDesc(GlobalAddress(array, start, array.dtype), length, count)

    def on_list_size(self, number: int) -> int:
        return self._list(number).get_size()

    def on_list_address(self, number: int, index: int) -> int:
        return self._gm.address(self._list(number).get_data_ptr(index)._array)

    def on_list_rank(self, number: int, index: int, has_room: bool) -> int:
        if not has_room:
            raise Fault(_NO_ROOM())
        return self._desc(number, index).get_dim()

    def on_list_shape(self, number: int, index: int, axis: int) -> int:
        return self._desc(number, index).get_shape(axis)

    def _list(self, number: int) -> ListTensorDesc:
        return self._lists.get(number) or ListTensorDesc()

    def _desc(self, number: int, index: int) -> TensorDesc:
        desc = TensorDesc()
        if number:
            self._lists[number].get_desc(desc, index)
        return desc
