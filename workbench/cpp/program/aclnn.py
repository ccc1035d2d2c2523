"""The two calls of an operator's aclnn interface: one plans, and the other launches."""

import io
import itertools
import math
from collections.abc import Sequence
from contextlib import redirect_stdout
from functools import partial
from typing import Any, NamedTuple

from ...host.setting import Setting
from ...machine.budget import DEFAULT_LIMIT
from ...machine.dtypes import Array
from ...machine.faults import Fault
from ...messages import Mistake
from ...results.errors import KernelError
from ..child import text_of
from ..host_enums import ELEMENT_TYPES
from ..operator import CppOperator
from . import mistakes
from .aclnn_headers import Slot, slots_of
from .device import Device, Refused, Status

NULL_ARGUMENT = Mistake(
    "runtime/aclnn-null",
    "{name} is null, and the OpDef requires it. The call fails.",
    "Make it with aclCreateTensor, or the like for a list, before this call.",
)
BAD_ARGUMENTS = Mistake(
    "runtime/aclnn-arguments",
    "{cause}. The call fails.",
    "Compare the tensors with the OpDef. The order is inputs, attributes, outputs.",
)
TENSOR_TOO_LARGE = Mistake(
    "host-memory/tensor-too-large",
    "{name} has the shape {shape} of {dtype}, which takes {nbytes:,} B, "
    "and from its address there are {room:,} B of {memory}.",
    "Allocate the number of elements times the size of the type that aclCreateTensor is told.",
)
NO_SUCH_TYPE = Mistake(
    "unsupported/aclnn-type",
    "{name} has the aclDataType {number}, which the emulator lacks.",
    "If you meant that type, the gap is ours.",
)
STRIDED = Mistake(
    "unsupported/aclnn-strides",
    "{name} has the strides {strides}, and the emulator takes only contiguous tensors.",
    "Strides count elements. Null strides mean a contiguous tensor.",
)
BAD_EXECUTOR = Mistake(
    "runtime/aclnn-executor",
    "aclnn{name} is given an executor that aclnn{name}GetWorkspaceSize did not make, or that has been used. It fails.",
    "An executor serves for one launch. Call aclnn{name}GetWorkspaceSize before each.",
)
SMALL_WORKSPACE = Mistake(
    "host-memory/aclnn-workspace",
    "aclnn{name} needs a workspace of {needed:,} B on the device, and is given {given:,} B. It fails.",
    "Allocate the size that aclnn{name}GetWorkspaceSize gave with aclrtMalloc, and pass both.",
)


class _Executor(NamedTuple):
    operator: str
    items: tuple[Any, ...]  # as the host sent them
    workspace: int


def _is_contiguous(shape: list[int], strides: list[int]) -> bool:
    steps = enumerate(zip(shape, strides, strict=False))
    return all(size <= 1 or stride == math.prod(shape[axis + 1 :]) for axis, (size, stride) in steps)


def _attribute(item: Any) -> Any:
    if isinstance(item, list):
        return item[1:]
    return text_of(item) if isinstance(item, str) else item


class Operators:
    """Each public method answers the message of its name, from wb_aclnn.h."""

    def __init__(self, operators: Sequence[CppOperator], device: Device) -> None:
        self._operators = {op.__name__: op for op in operators}
        self._device = device
        self._executors: dict[int, _Executor] = {}
        self._handles = itertools.count(1 << 41, 16)
        self._newest = 0

    def prepare_operator(self, name: str, *items: Any) -> None:
        """The launch runs the tiling function again, so what it prints here is shown only if it fails."""
        op = self._operators[name]
        self._device.require_set(f"aclnn{name}GetWorkspaceSize")
        arrays, attributes = self._arguments(op, items)
        try:
            with redirect_stdout(io.StringIO()) as printed:
                workspace = op._workspace_for(arrays, attributes, self._device.chip)
        except KernelError as error:
            print(printed.getvalue(), end="")
            self._device.findings.append(error.finding)
            raise Refused(Status.ACLNN_TILING_ERROR) from None
        except (TypeError, ValueError) as error:
            raise Refused(Status.ACLNN_PARAM_INVALID, BAD_ARGUMENTS(cause=error)) from None
        self._newest = next(self._handles)
        self._executors[self._newest] = _Executor(name, items, workspace)

    def newest_executor(self) -> int:
        return self._newest

    def newest_workspace(self) -> int:
        return self._executors[self._newest].workspace

    def run_operator(self, name: str, workspace: int, size: int, handle: int, stream: int) -> None:
        device = self._device
        device.require_stream(f"aclnn{name}", stream)
        executor = self._executors.pop(handle, None)
        if executor is None or executor.operator != name:
            raise Refused(Status.ACLNN_PARAM_NULLPTR, BAD_EXECUTOR(name=name))
        given = min(size, self._room_at(workspace))
        if given < executor.workspace:
            statement = SMALL_WORKSPACE(name=name, needed=executor.workspace, given=given)
            raise Refused(Status.ACLNN_PARAM_INVALID, statement)
        op = self._operators[name]
        arrays, attributes = self._arguments(op, executor.items)
        setting = Setting(device.chip, 1, DEFAULT_LIMIT)
        device.launch(partial(op._launch, arrays, attributes, setting), stream)

    def _room_at(self, address: int) -> int:
        """The bytes of live device memory from an address on."""
        allocation = self._device.memory.find(address)
        if (
            allocation is None
            or not allocation.on_device
            or allocation.freed_at
            or address < allocation.address
        ):
            return 0
        return max(allocation.address + allocation.size - address, 0)

    def _arguments(self, op: CppOperator, items: tuple[Any, ...]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        arrays, attributes = [], {}
        for slot, item in zip(slots_of(op), items, strict=True):
            if item is None and not slot.optional:
                raise Refused(Status.ACLNN_PARAM_NULLPTR, NULL_ARGUMENT(name=slot.name))
            if slot.is_tensor:
                arrays.append(item and self._tensor_or_list(op.__name__, slot, item))
            elif item is not None:
                attributes[slot.name] = _attribute(item)
        return tuple(arrays), attributes

    def _tensor_or_list(self, operator: str, slot: Slot, item: list[Any]) -> Array | list[Array]:
        tag, *parts = item
        if tag == "tensor":
            return self._array(operator, slot.name, *parts)
        if None in parts:
            raise Refused(Status.ACLNN_PARAM_NULLPTR, NULL_ARGUMENT(name=f"{slot.name}[{parts.index(None)}]"))
        return [self._array(operator, f"{slot.name}[{index}]", *each[1:]) for index, each in enumerate(parts)]

    def _array(
        self,
        operator: str,
        name: str,
        address: int,
        number: int,
        offset: int,
        dims: list[Any],
        steps: list[Any],
    ) -> Array:
        """A view of the device's memory. What would fault on the chip ends the program."""
        site, shape, strides = self._device.site, dims[1:], steps[1:]
        if number not in ELEMENT_TYPES:
            raise Fault(NO_SUCH_TYPE(name=name, number=number), site=site)
        if not _is_contiguous(shape, strides):
            raise Fault(STRIDED(name=name, strides=tuple(strides)), site=site)
        allocation, dtype = self._device.memory.find(address), ELEMENT_TYPES[number]
        if allocation is None or not allocation.on_device:
            raise Fault(mistakes.HOST_POINTER(kernel=f"aclnn{operator}", parameter=name), site=site)
        memory = allocation.described(site)
        if allocation.freed_at:
            raise Fault(
                mistakes.USED_AFTER_FREE(memory=memory, place=allocation.freed_at.beside(site)), site=site
            )
        address += offset * dtype.itemsize
        nbytes, room = math.prod(shape) * dtype.itemsize, self._room_at(address)
        if min(shape, default=0) < 0 or nbytes > room:
            statement = TENSOR_TOO_LARGE(
                name=name, shape=tuple(shape), dtype=dtype, nbytes=nbytes, room=room, memory=memory
            )
            raise Fault(statement, site=site)
        start = address - allocation.address
        return allocation.data[start : start + nbytes].view(dtype.dtype).reshape(shape)
