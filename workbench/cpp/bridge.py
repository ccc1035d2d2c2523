"""One block of a C++ kernel: each call that its process makes becomes the same `asc` call that Python would make."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any

from .. import asc
from ..asc.call import enter
from ..asc.ops.missing import unsupported
from ..asc.ops.printing import print_for
from ..checks.findings import Finding
from ..machine.arguments import scalar_of
from ..machine.core import Core
from ..machine.faults import Fault
from ..machine.global_memory import GlobalAddress
from ..messages import say
from . import mistakes
from .arena import Arena
from .buffer_calls import BufferCalls
from .child import text_of
from .diagnostics import Sources
from .element_calls import ElementCalls
from .handles import PYTHON_NAMES, dtype_named
from .kernel_types import VECTOR_WORK_SKIPPED, Cores
from .lists import ListCalls
from .matmul import Matmuls
from .repeats import LineRepeats
from .starting import Started, Starter
from .workspace import NO_SYSTEM_PART, SYSTEM_ARRAY, SYSTEM_WORKSPACE

_NULL = -(2**63)  # as in wb_wire.cpp
_FLOAT_LITERAL = re.compile(r",\s*-?[\d.][\d.eE+-]*[fF]\s*,")  # 0.5f in Muls(y, x, 0.5f, n)


def _python_name(name: str) -> str:
    """That of the function that a message names, if it names one."""
    function, generated, _ = name.partition(":")
    return function if generated else PYTHON_NAMES.get(name, "")


@cache
def _callee(name: str) -> tuple[Callable[..., Any], tuple[str, ...]]:
    """The function that a message names, and the keywords of its last values.

    A generated overload sends "add:mask,repeat_times,repeat_params", and one written by hand its C++ name.
    """
    function, generated, keywords = name.partition(":")
    if not generated:
        function = PYTHON_NAMES[name]
    return attrgetter(function)(asc), tuple(keywords.replace(",", " ").split())


class Bridge(BufferCalls, ElementCalls, ListCalls):
    """Runs one block. Its bases answer the messages about buffers, single elements and lists."""

    def __init__(
        self,
        program: Path,
        sources: Sources,
        arena: Arena,
        core: Core,
        arguments: dict[str, Any],
        wraps: list[Finding],
        cores: Cores,
        starter: Starter | None = None,
    ) -> None:
        super().__init__(program, sources, arena, core)
        self.wraps = wraps  # one list for all blocks
        self._arguments, self._lists = list(arguments.items()), {}
        self._cores, self._matmuls = cores, Matmuls()
        self._cached_size = 0  # of the block that GetTensorC last gave
        system = arena.arrays.get(SYSTEM_ARRAY) or arena.arrays.get(cores.workspace)
        self._system_workspace = arena.address(system) if system else -1
        self._decoders |= self._matmuls.decoders
        self._starter = starter

    def serve(self) -> None:
        try:
            super().serve()
        finally:
            self._decoders.clear()  # they lead back here, which would keep every tensor until a collection

    def _start(self) -> Started:
        return self._starter.take(self.program) if self._starter else super()._start()

    def _meanwhile(self) -> None:
        if self._starter and self._core.block + 1 < self._core.launch.block_count:
            self._starter.prepare(self.program)

    def _lines(self, calls: int) -> Iterator[bytes]:
        repeats = LineRepeats(self._core, self, self._tensors, self._queues, _python_name)
        return repeats.to_carry_out(super()._lines(calls))

    def print(self, text: str) -> None:
        print_for(self._core.launch, text)

    def call(self, name: str, *items: Any) -> Any:
        function, keywords = _callee(name)
        if name.startswith("adv.") and self._unused_pipe:  # the library may want the UB above its buffers
            self._pipe(self._unused_pipe)
        if self._matmuls.cube_only:
            self._tell_of_vector_work(items)
        return self._apply(function, items, keywords)

    # Calls that are more than a function of `asc`

    def on_extreme(self, name: str, type_name: str) -> int:
        """The bits of the value, and above them the index."""
        value, index = self.call(name, type_name)
        return int.from_bytes(scalar_of(value, dtype_named(type_name)).tobytes(), "little") | int(index) << 32

    def on_printf(self, *items: Any) -> None:
        self._apply(asc.printf, [text_of(item) if type(item) is str else item for item in items])

    def on_raw_flag(self, name: str, source: int, target: int, event_id: int) -> None:
        event = "_".join(asc.PipeID(pipe).name.removeprefix("PIPE_") for pipe in (source, target))
        if event not in asc.HardEvent.__members__:
            raise Fault(mistakes.NO_SUCH_FLAG(event=event))
        self.call(name, asc.HardEvent[event], event_id)

    def on_sync_all(self, is_aiv_only: bool, *workspaces: Any) -> None:
        """Where the kernel has no type, the vendor's compiler may add cube cores for SyncAll<false>."""
        is_aiv_only = is_aiv_only or self._core.launch.grouping is None
        self._apply(asc.sync_all, [*workspaces, is_aiv_only], ["is_aiv_only"])

    def on_group_barrier(
        self, method: str, address: int, arrive: int, wait: int, mode: int, *index: int
    ) -> Any:
        workspace = GlobalAddress(*self._locate(address), asc.uint8)
        return getattr(asc.GroupBarrier(workspace, arrive, wait, asc.PipeMode(mode)), method)(*index)

    def on_scalar_type(self, call: str, given: str, wanted: str) -> None:
        narrowed = given == "float32" and wanted in ("float16", "bfloat16")
        if narrowed and not _FLOAT_LITERAL.search(self.site.text):
            return  # our own arithmetic on a half gives a float, which may not be what the learner wrote
        fields: dict[str, Any] = {"call": call, "given": dtype_named(given), "wanted": dtype_named(wanted)}
        self._core.remark("dtype", lambda: mistakes.SCALAR_TYPE(**fields))

    def on_user_workspace(self, address: int) -> int:
        """How far into a workspace the user's part starts."""
        array, start = self._locate(address)
        if array.end - start >= SYSTEM_WORKSPACE:
            return SYSTEM_WORKSPACE
        self._core.remark("out-of-bounds", lambda: NO_SYSTEM_PART(nbytes=array.end - start))
        return 0

    def on_Subs(self, *items: Any) -> None:
        raise Fault(mistakes.NO_SUBS(chip=self._core.chip))

    def on_unsupported(self, name: str) -> None:
        if name.endswith("::GetPhyAddr"):
            name = say("unsupported/local-pointer", "a pointer from LocalTensor::GetPhyAddr")
        raise unsupported(name)

    def on_assert(self, macro: str, text: str) -> None:
        condition, block = text_of(text), self._core.block
        if macro == "ASSERT":
            raise Fault(mistakes.FAILED_ASSERT(condition=condition, block=block))
        raise Fault(mistakes.FAILED_DEVICE_ASSERT(macro=macro, condition=condition, block=block))

    # The Matmul object

    def on_register_matmul(
        self, cube_only: bool, pipe: int, has_workspace: bool, address: int, *objects_and_tilings: Any
    ) -> bool:
        workspace = GlobalAddress(*self._locate(address), asc.uint8) if has_workspace else None
        items = [self._pipe(pipe), workspace, *objects_and_tilings, cube_only]
        return bool(self._apply(self._matmuls.register, items, ["cube_only"]))

    def on_matmul(self, *items: Any) -> Any:
        return self._apply(self._matmuls.call, items)

    def on_cached_block(self, matmul: list[Any], *options: Any) -> int:
        """The address of the block that GetTensorC returns when it is given no tensor."""
        block = self.on_matmul("get_tensor_c", matmul, None, *options)
        if block is None:
            return 0
        self._cached_size = block.get_size()
        return int(self._gm.address(block._buffer) + block._start - block._buffer.start)

    def on_cached_size(self) -> int:
        return self._cached_size

    def on_system_workspace(self) -> int:
        return self._system_workspace

    def on_set_system_workspace(self, address: int) -> None:
        if SYSTEM_ARRAY not in self._gm.arrays:  # an operator's is set before its kernel starts
            self._system_workspace = address

    def _tell_of_vector_work(self, items: Sequence[Any]) -> None:
        """The cube core of a mixed kernel skips a call on UB, and leaves it to vector cores that have returned."""
        if not (self._cores.vectors_return and self._core.launch.is_mixed):
            return
        tensors = [self._tensors.get(item[1]) for item in items if type(item) is list and item[0] == "tensor"]
        if any(tensor is not None and tensor._buffer.memory == "UB" for tensor in tensors):
            self._core.remark("matmul", VECTOR_WORK_SKIPPED)
            self._matmuls.cube_only = False  # once is enough

    # Starting up

    def on_pointer(self, index: int) -> Any:
        return _NULL if self._arguments[index][1] is None else self.on_argument(index, real=False)

    def on_argument(self, index: int, real: bool) -> Any:
        name, value = self._arguments[index]
        if name in self._gm.arrays:
            return self._gm.address(self._gm.arrays[name])
        return float(value) if real else int(value)

    def on_received(self, index: int, value: int) -> None:
        name, given = self._arguments[index]
        if value != given:
            raise Fault(mistakes.ARGUMENT_WRAPS(name=name, given=given, received=value))

    def on_ready(self) -> None:
        """The kernel starts only once its arguments are found to be right."""

    def on_tiling_key(self) -> int:
        return enter().launch.tiling_key

    def on_read_tiling(self, address: int, size: int) -> None:
        array, start = self._locate(address)
        self.tiling_read = array
        from_a_host = any(isinstance(value, bytes) for _, value in self._arguments[-1:])
        if from_a_host and array.role != "tiling":
            names = ", ".join(name for name, _ in self._arguments)
            raise Fault(mistakes.NOT_THE_TILING(name=array.name, names=names))
        if start + size > array.end:
            raise Fault(mistakes.TILING_TOO_SHORT(name=array.name, read=size, written=array.nbytes))
