"""The kernel's side of a DYNAMIC input or output. host/lists.py makes the descriptor, and reading it takes no cycles."""

from math import prod
from typing import Any

from ...host.lists import members_of, shapes_in
from ...machine.arguments import ArgumentError, element_type, whole
from ...machine.dtypes import float32, uint64
from ...machine.faults import Fault
from ...machine.global_memory import GlobalAddress
from ...machine.memory import GlobalArray
from ...messages import Mistake, nouns, say
from ..call import enter
from ..tensors import GlobalTensor
from .declare import exported

_NOT_GIVEN = 0xFFFFFFFF

_NOT_A_LIST = Mistake(
    "dtype/not-a-list",
    "ListTensorDesc is given an address in {array}, where no list's descriptor starts. The chip would take the "
    "data there for addresses.",
    "Pass a list of arrays for this argument. In an OpDef, declare it with ParamType(DYNAMIC).",
)
_OTHER_LIST = Mistake(
    "field-range/list-size",
    "ListTensorDesc is told of {length:,} B and {count} tensors, and the descriptor of {array} has {nbytes:,} B "
    "and {actual} tensors.",
    "Leave both numbers out.",
)
_NO_LIST = Mistake(
    "position/no-list", "this ListTensorDesc has no address yet.", "Give it the kernel's argument first."
)
_PAST_LIST = Mistake(
    "out-of-bounds/list",
    "{call} asks for tensor {index} of {array}, which is a list of {count}.",
    "{api.get_size}() gives the length of the list.",
)
_MIXED_RANKS = Mistake(
    "layout/list-ranks",
    "{api.get_desc} takes every tensor of a list to have the rank of the first, and those of {array} have {ranks} "
    "dimensions. The chip would give wrong shapes.",
    "Send the sizes in the tiling data, and use only {api.get_data_ptr}.",
)
_NOT_DESCRIBED = Mistake(
    "uninitialized/tensor-desc",
    "this TensorDesc describes no tensor yet.",
    "Call {api.get_desc} with it first.",
)
_PAST_RANK = Mistake(
    "out-of-bounds/list-shape",
    "{api.get_shape} asks for dimension {axis} of {array}, which has {rank}.",
    "{api.get_dim}() gives the number of dimensions.",
)


@exported
class TensorDesc:
    """The shape and address of one tensor of a list. `ListTensorDesc.get_desc` fills it in."""

    def __init__(self, dtype: Any = float32) -> None:
        self._dtype = element_type(dtype)
        self._array: GlobalArray | None = None
        self._index = 0
        self._shape: tuple[int, ...] = ()

    def _described(self) -> GlobalArray:
        enter()
        if self._array is None:
            raise Fault(_NOT_DESCRIBED())
        return self._array

    def set_shape_addr(self, shape_ptr: Any) -> None:
        """C++ needs room for the shape. Python does not, so this does nothing."""

    def get_dim(self) -> int:
        """The number of dimensions."""
        self._described()
        return len(self._shape)

    def get_index(self) -> int:
        """The tensor's place in its list."""
        self._described()
        return self._index

    def get_shape(self, offset: int) -> int:
        """The length of one dimension."""
        array, shape = self._described(), self._shape
        if not 0 <= whole(offset, nouns.INDEX) < len(shape):
            raise Fault(_PAST_RANK(axis=offset, array=array.name, rank=len(shape)))
        return shape[offset]

    def get_data_ptr(self) -> GlobalAddress:
        array = self._described()
        return GlobalAddress(array, array.start, self._dtype)

    def get_data_obj(self) -> GlobalTensor:
        """The whole tensor."""
        array = self._described()
        return GlobalTensor._at(array, array.start, prod(self._shape), self._dtype)


@exported
class ListTensorDesc:
    """The tensors of an argument that was given as a list of arrays."""

    def __init__(
        self, data: GlobalAddress | None = None, length: int = _NOT_GIVEN, shape_size: int = _NOT_GIVEN
    ) -> None:
        self._name = ""
        self._members: list[GlobalArray] = []
        self._shapes: list[tuple[int, ...]] = []
        if data is not None:
            self.init(data, length, shape_size)

    def init(self, data: GlobalAddress, length: int = _NOT_GIVEN, shape_size: int = _NOT_GIVEN) -> None:
        """`length` is the descriptor's size in bytes, and `shape_size` its number of tensors. Both are only checked."""
        core = enter()
        if not isinstance(data, GlobalAddress):
            raise ArgumentError(
                say(
                    "argument/list-address",
                    "ListTensorDesc takes an argument of the kernel, not a {kind}",
                    kind=type(data).__name__,
                )
            )
        descriptor = data._array
        if descriptor.role != "list" or data._start != descriptor.start:
            raise Fault(_NOT_A_LIST(array=descriptor.name))
        self._name, self._members = descriptor.name, members_of(descriptor.name, core.launch.arrays)
        self._shapes = shapes_in(descriptor.array.view(uint64.dtype))
        nbytes, count = descriptor.nbytes, len(self._members)
        if _NOT_GIVEN not in (length, shape_size) and (length, shape_size) != (nbytes, count):
            raise Fault(
                _OTHER_LIST(length=length, count=shape_size, array=self._name, nbytes=nbytes, actual=count)
            )

    def get_size(self) -> int:
        """The number of tensors."""
        enter()
        if not self._name:
            raise Fault(_NO_LIST())
        return len(self._members)

    def get_data_ptr(self, index: int, dtype: Any = None) -> GlobalAddress:
        """The address of one tensor. It points at `dtype`, or else at the array's own type."""
        array = self._member("get_data_ptr", index)
        return GlobalAddress(array, array.start, array.dtype if dtype is None else element_type(dtype))

    def get_desc(self, desc: TensorDesc, index: int) -> None:
        """Let `desc` describe one tensor."""
        array = self._member("get_desc", index)
        if not isinstance(desc, TensorDesc):
            raise ArgumentError(
                say("argument/tensor-desc", "expected an asc.TensorDesc, not {given!r}", given=desc)
            )
        ranks = [len(shape) for shape in self._shapes]
        if len(set(ranks)) > 1:
            raise Fault(_MIXED_RANKS(array=self._name, ranks=", ".join(map(str, ranks))))
        desc._array, desc._index, desc._shape = array, int(index), self._shapes[index]

    def _member(self, op: str, index: int) -> GlobalArray:
        count = self.get_size()
        if not 0 <= whole(index, nouns.INDEX) < count:
            raise Fault(_PAST_LIST(call=op, index=index, array=self._name, count=count))
        return self._members[index]
