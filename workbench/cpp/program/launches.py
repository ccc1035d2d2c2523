"""The launches of wb_program.h: from the arguments that a stub has sent to a Run."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ...asc.tensors import Tensor
from ...checks.findings import Finding
from ...host.lists import shapes_in
from ...host.setting import Setting
from ...machine import dtypes
from ...machine.budget import DEFAULT_LIMIT
from ...machine.core import Core
from ...machine.faults import Fault
from ...machine.launch import MAX_BLOCKS
from ...machine.memory import NEVER_WRITTEN, GlobalArray
from ...messages import Statement
from ...results.errors import KernelError
from ...results.run import Run
from .. import arena, toolchain
from ..bridge import Bridge
from ..mistakes import STRAY_POINTER
from . import mistakes
from .build import BuiltKernel, Program
from .device import Device

_NOWHERE = -(1 << 40)  # what a kernel gets for a pointer that it cannot follow: an address before its arena


@dataclass
class _Call:
    """What a kernel's stub was called with."""

    kernel: BuiltKernel
    key: int  # by which the executable knows this instantiation
    caller: int  # the address of the call
    items: tuple[Any, ...]


class _Block(Bridge):
    """A block's process is the program itself, which asks which kernel to be."""

    key: int

    def on_kernel_key(self) -> int:
        return self.key

    def _shapeless(self, handle: int, offset: int, type_name: str) -> Tensor:
        """Device memory has no type, so an array takes that of its first tensor. Findings then count in elements."""
        tensor = super()._shapeless(handle, offset, type_name)
        array, dtype = tensor._buffer, tensor.dtype
        if not isinstance(array, GlobalArray) or array.role != "array" or array.used_as:
            return tensor
        if array.dtype is dtypes.uint8 and array.nbytes % dtype.itemsize == 0:
            array.array = array.array.view(dtype.dtype)
            array.dtype, array.shape = dtype, array.array.shape
        return tensor

    def on_read_tiling(self, address: int, size: int) -> None:
        super().on_read_tiling(address, size)
        array, start = self._locate(address)
        if missing := (array.storage.shadow or b"")[start : start + size].count(NEVER_WRITTEN):
            words = partial(mistakes.TILING_NEVER_WRITTEN, size=size, name=array.name, missing=missing)
            self._core.remark("uninitialized", words)


class Launches:
    """Each public method answers the message of its name."""

    def __init__(self, program: Program, device: Device) -> None:
        self._program, self._device = program, device
        self._calls: dict[int, _Call] = {}  # by the host's thread, each until its launch
        self._tiling_key = 0

    def arguments(self, thread: int, number: int, key: int, caller: int, *items: Any) -> None:
        if thread in self._calls:
            raise self._not_launched(self._calls[thread])
        self._calls[thread] = _Call(self._program.kernels[number], key, caller, items)

    def require_no_call(self) -> None:
        """A stub that no launch has followed was called as a plain function."""
        for call in self._calls.values():
            raise self._not_launched(call)

    def _not_launched(self, call: _Call) -> Fault:
        places = toolchain.source_lines(self._program.executables["vector"], [call.caller])
        site = self._program.sources.match(*places[0]) if places else None
        return Fault(mistakes.NOT_LAUNCHED(kernel=call.kernel.name), site=site or call.kernel.site)

    def _call_of(self, thread: int) -> _Call:
        if thread not in self._calls:
            raise Fault(mistakes.NOT_A_KERNEL(), site=self._device.site)
        return self._calls.pop(thread)

    def no_such_kernel(self, name: str, count: int) -> None:
        raise Fault(mistakes.NO_SUCH_KERNEL(kernel=name, count=count), site=self._device.site)

    def set_tiling_key(self, key: int) -> None:
        self._tiling_key = key

    def launch(self, thread: int, blocks: int, second: int, stream: int) -> None:
        call = self._call_of(thread)
        self._device.require_stream(mistakes.LAUNCH_OF(kernel=call.kernel.name), stream)
        if second and not stream and second in self._device.streams.ends:
            raise Fault(mistakes.STREAM_IN_SECOND_SLOT(), site=self._device.site)
        self._start(call, blocks, stream)

    def run_twin(self, thread: int, blocks: int) -> None:
        self._start(self._call_of(thread), blocks, None)

    def _start(self, call: _Call, blocks: int, stream: int | None) -> None:
        """A pointer that no kernel could follow is an error if this one tries, and otherwise a warning."""
        device, kernel = self._device, call.kernel
        if not 1 <= blocks <= MAX_BLOCKS:
            raise Fault(
                mistakes.BLOCK_COUNT(kernel=kernel.name, blocks=blocks, most=MAX_BLOCKS), site=device.site
            )
        arguments: dict[str, Any] = {}
        structs: list[str] = []
        unreachable: list[Statement] = []
        for name, item in zip(kernel.parameters, call.items, strict=True):
            if type(item) is not list:
                arguments[name] = item
            elif item[0] == "struct":
                arguments[name] = np.array(item[1:], np.uint8)
                structs.append(name)
            elif item[1] and (statement := self._fault_in(kernel.name, name, item[1])):
                arguments[name] = _NOWHERE
                unreachable.append(statement)
            else:
                arguments[name] = self._array(*item[1:])
        try:
            device.launch(partial(self._run, call, blocks, arguments, structs), stream)
        except KernelError as error:
            if error.finding.rule == "crash" or error.finding.message == STRAY_POINTER().message:
                device.findings += [
                    Finding.of(each, device.site, other=error.finding.site) for each in unreachable
                ]
            raise
        for statement in unreachable:
            device.report(statement._replace(severity="warning"))

    def _fault_in(self, kernel: str, parameter: str, address: int) -> Statement | None:
        allocation, site = self._device.memory.find(address), self._device.site
        if allocation is None or allocation.maker == "aclrtMallocHost":
            return mistakes.HOST_POINTER(kernel=kernel, parameter=parameter)
        fields: dict[str, Any] = {
            "kernel": kernel,
            "parameter": parameter,
            "memory": allocation.described(site),
        }
        if allocation.freed_at:
            return mistakes.FREED_ARGUMENT(place=allocation.freed_at.beside(site), **fields)
        if not 0 <= address - allocation.address <= allocation.size:
            return mistakes.STRAY_ARGUMENT(**fields)
        return None

    def _array(self, address: int, type_name: str) -> dtypes.Array | None:
        """From a pointer to the end of its allocation."""
        allocation = self._device.memory.find(address)
        if allocation is None:
            return None
        data, dtype = allocation.data[address - allocation.address :], dtypes.find(type_name)
        return data.view(dtype.dtype) if dtype and len(data) % dtype.itemsize == 0 else data

    def _as_list(self, name: str, array: dtypes.Array) -> dict[str, Any]:
        """If the host has built a list's descriptor here: a copy of it, whose addresses may change, and its arrays."""
        raw = array.view(np.uint8)
        words = raw[: len(raw) // 8 * 8].view(np.uint64)
        count = len(shapes_in(words)) if len(words) else 0
        if not count:
            return {}
        end = int(words[0]) // 8 + count
        addresses = words[end - count : end].tolist()
        if len(addresses) < count or any(self._fault_in("", name, address) for address in addresses):
            return {}
        members = {
            f"{name}[{index}]": self._array(address, "uint8") for index, address in enumerate(addresses)
        }
        return {name: words[:end].copy(), **members}

    def _run(self, call: _Call, blocks: int, arguments: dict[str, Any], structs: list[str]) -> Run:
        kernel, program = call.kernel, self._program
        setting = Setting(self._device.chip, blocks, DEFAULT_LIMIT, tiling_key=self._tiling_key)
        setting = replace(setting, grouping=kernel.cores.grouping(self._tiling_key))
        arrays = {name: value for name, value in arguments.items() if isinstance(value, np.ndarray)}
        lists = {name: found for name, array in arrays.items() if (found := self._as_list(name, array))}
        for found in lists.values():
            arrays |= found
        wraps: list[Finding] = []
        with arena.shared(arrays) as gm:
            for name, array in gm.arrays.items():
                if name in lists:
                    array.role = "list"
                elif name in structs or "tiling" in name.lower():
                    array.role = "tiling"
                elif name == kernel.cores.workspace:
                    array.role = "workspace"

            def run_block(core: Core) -> None:
                executable = program.executables[core.trace.kind]
                block = _Block(executable, program.sources, gm, core, arguments, wraps, kernel.cores)
                block.key = call.key
                block.serve()

            return setting.launch(kernel.name, kernel.site, gm.arrays, run_block, kernel.warnings, wraps)
