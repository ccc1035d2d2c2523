"""One block of a C++ kernel: each call that its process makes becomes the same `asc` call that Python would make."""

import re
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any

from .. import asc
from ..asc.call import enter
from ..asc.ops import int4
from ..asc.ops.allocator import Hardware, LocalMemAllocator
from ..asc.ops.missing import unsupported
from ..asc.ops.pools import TBufPool
from ..asc.ops.printing import print_for
from ..asc.ops.shapes import DataFormat, ShapeInfo
from ..asc.ops.stretches import Stretch
from ..asc.queues import MAX_BUFFERS
from ..asc.tensors import Tensor
from ..checks.findings import Finding
from ..machine.arguments import ArgumentError, element_type, ranged, scalar_of
from ..machine.core import Core
from ..machine.dtypes import DType
from ..machine.faults import Fault
from ..machine.global_memory import GlobalAddress
from ..machine.memory import GlobalArray, ceil_div
from ..machine.source import Site
from ..messages import cpp_call, say
from . import mistakes
from .arena import Arena
from .child import Child, text_of
from .desk import Desk
from .diagnostics import Sources
from .host_library import tiling_of
from .kernel_types import VECTOR_WORK_SKIPPED, Cores
from .lists import ListCalls
from .matmul import Matmuls, sized
from .placed import PlacedTensor
from .repeats import LineRepeats
from .workspace import NO_SYSTEM_PART, SYSTEM_ARRAY, SYSTEM_WORKSPACE

_PYTHON_NAMES = {
    cpp_call(name): name
    for owner in (asc, asc.TPipe, asc.TQueBind, asc.TBuf)
    for name in dir(owner)
    if name.islower() and not name.startswith("_")
}
_OWN_END = len(asc.TPosition)  # TPosition::MAX: a TQue or a TBuf, whose other end follows from its position
_INITIALISED = re.compile(r"InitBuffer\s*\(\s*(?:this\s*->)?([^,]+),")  # x in InitBuffer(x, ...)
_CARVED = re.compile(r"InitBufPool\s*\(\s*(?:this\s*->)?([^,]+),")  # x in InitBufPool(x, ...)
_RECEIVER = re.compile(r"(\w+)\s*\.")  # x in x.Method(...)
_FLOAT_LITERAL = re.compile(r",\s*-?[\d.][\d.eE+-]*[fF]\s*,")  # 0.5f in Muls(y, x, 0.5f, n)


@cache
def _dtype(name: str) -> DType:
    return int4.PAIRS if name == "int4b_t" else element_type(name)


def _stored_size(type_name: str, size: int) -> int:
    """The emulator counts int4 in pairs."""
    return ceil_div(size, 2) if _dtype(type_name) is int4.PAIRS else size


def _python_name(name: str) -> str:
    """That of the function that a message names, if it names one."""
    function, generated, _ = name.partition(":")
    return function if generated else _PYTHON_NAMES.get(name, "")


@cache
def _callee(name: str) -> tuple[Callable[..., Any], tuple[str, ...]]:
    """The function that a message names, and the keywords of its last values.

    A generated overload sends "add:mask,repeat_times,repeat_params", and one written by hand its C++ name.
    """
    function, generated, keywords = name.partition(":")
    if not generated:
        function = _PYTHON_NAMES[name]
    return attrgetter(function)(asc), tuple(keywords.replace(",", " ").split())


def _new_queue(src: int, dst: int, depth: int) -> Any:
    """A TBuf comes as a queue with a negative depth."""
    if depth == 0:  # it works in place, and any number of its tensors may wait
        depth = MAX_BUFFERS
    if depth < 0:
        return asc.TBuf(asc.TPosition(src))
    if dst == _OWN_END:
        return asc.TQue(asc.TPosition(src), depth)
    return asc.TQueBind(asc.TPosition(src), asc.TPosition(dst), depth)


def _shape_info(data_format: int, rank: int, *lengths: int) -> ShapeInfo:
    """The lengths of the stored shape come first, then those of the original one."""
    return ShapeInfo(lengths[:rank], lengths[rank:], DataFormat(data_format))


class Bridge(Child, ListCalls):
    """Runs one block. The program knows tensors, queues and pipes by number, and this holds the objects for them."""

    def __init__(
        self,
        program: Path,
        sources: Sources,
        arena: Arena,
        core: Core,
        arguments: dict[str, Any],
        wraps: list[Finding],
        cores: Cores,
    ) -> None:
        super().__init__(program, sources, arena, core.site)
        core.site_is_given = True
        self.wraps = wraps  # one list for all blocks
        self._gm, self._core, self._arguments = arena, core, list(arguments.items())
        self._tensors: dict[int, Tensor] = {}
        self._queues: dict[int, Any] = {}
        self._lists = {}
        self._desk: Desk | None = None
        self._offered: Stretch | None = None  # the stretch whose windows the program knows of
        self._pools: dict[int, TBufPool] = {}
        self._places: dict[int, list[Any]] = {}  # by queue, where a pool of the kernel's own puts its buffers
        self._allocators: dict[int, LocalMemAllocator] = {}
        self._pipes: dict[int, asc.TPipe] = {}
        self._pipes_out_of_scope: set[int] = set()
        self._unused_pipe = 0  # the newest TPipe, until it comes to life
        self._cores, self._matmuls = cores, Matmuls()
        self._cached_size = 0  # of the block that GetTensorC last gave
        system = arena.arrays.get(SYSTEM_ARRAY) or arena.arrays.get(cores.workspace)
        self._system_workspace = arena.address(system) if system else -1
        self._decoders: dict[str, Callable[..., Any]] = self._matmuls.decoders | {
            "operand": self._operand,
            "tensor": self._tensor,
            "queue": self._queue,
            "pool": self._pool,
            "params": self._params,
            "words": self._words,
            "each": self._each,
            "shape": _shape_info,
            "tiling": tiling_of,
        }

    def _lines(self, calls: int) -> Iterator[bytes]:
        repeats = LineRepeats(self._core, self._tensors, self._queues, _python_name)
        return repeats.to_carry_out(super()._lines(calls))

    def moved_to(self, site: Site) -> None:
        self.site = self._core.site = site

    def print(self, text: str) -> None:
        print_for(self._core.launch, text)

    def call(self, name: str, *items: Any) -> Any:
        function, keywords = _callee(name)
        if name.startswith("adv.") and self._unused_pipe:  # the library may want the UB above its buffers
            self._pipe(self._unused_pipe)
        if self._matmuls.cube_only:
            self._tell_of_vector_work(items)
        return self._apply(function, items, keywords)

    def _apply(self, function: Callable[..., Any], items: Sequence[Any], keywords: Sequence[str] = ()) -> Any:
        """Call with the objects that the items stand for. The last of them go by these keywords."""
        try:
            values = self._each(*items)
            first_named = len(values) - len(keywords)
            return function(*values[:first_named], **dict(zip(keywords, values[first_named:], strict=True)))
        except ArgumentError as error:  # what the vendor's compiler would have refused
            raise Fault(mistakes.BAD_ARGUMENT(error=error)) from None

    # What a tagged list stands for

    def _locate(self, address: int) -> tuple[GlobalArray, int]:
        found = self._gm.locate(address)
        if found is None:
            raise Fault(mistakes.STRAY_POINTER())
        array, start = found
        if start < array.start:
            raise Fault(mistakes.BEFORE_ARRAY(distance=array.start - start, name=array.name))
        return found

    def _tensor(self, handle: int, offset: int, type_name: str, shape: list[Any] | None = None) -> Tensor:
        tensor = self._shapeless(handle, offset, type_name)
        if shape:
            tensor.set_shape_info(_shape_info(*shape[1:]))
        return tensor

    def _shapeless(self, handle: int, offset: int, type_name: str) -> Tensor:
        """The chip ignores the size that a tensor was given, so only its array or buffer bounds it here."""
        if not handle:
            raise Fault(mistakes.NO_MEMORY())
        dtype = _dtype(type_name)
        if handle < 0:  # a GlobalTensor, whose offset is an address in the arena
            array, start = self._locate(offset)
            tensor = asc.GlobalTensor._at(array, start, max(0, array.end - start) // dtype.itemsize, dtype)
            tensor._bypasses_l2 = handle == -2
            return tensor
        whole = self._tensors[handle]
        buffer, start = whole._buffer, whole._start + offset
        if offset < 0:
            raise Fault(mistakes.BEFORE_BUFFER(name=buffer.name))
        is_placed = buffer.placed and buffer.role == "array" and whole._allocation is None
        return (PlacedTensor if is_placed else asc.LocalTensor)._at(
            buffer, start, max(0, buffer.end - start) // dtype.itemsize, dtype, whole._allocation
        )

    def _operand(self, tensor: list[Any], size: int) -> Tensor:
        return sized(self._tensor(*tensor[1:]), size)

    def _queue(self, number: int, src: int, dst: int, depth: int) -> Any:
        """A queue or TBuf is made when it is first used, and is named after the variable in that line."""
        if number not in self._queues:
            queue = _new_queue(src, dst, depth)
            if name := _INITIALISED.search(self.site.text) or _RECEIVER.search(self.site.text):
                queue._label = name[1].strip()
            self._queues[number] = queue
        return self._queues[number]

    def _pool(self, number: int, position: int, ids: int) -> TBufPool:
        """A pool is made and named as a queue is."""
        if number not in self._pools:
            pool = self._pools[number] = TBufPool(asc.TPosition(position), ids)
            if name := _CARVED.search(self.site.text) or _RECEIVER.search(self.site.text):
                pool._label = name[1].strip()
        return self._pools[number]

    def _params(self, kind: str, names: str, *values: Any) -> Any:
        plain = [tuple(value[1:]) if type(value) is list else value for value in values]  # an array has a tag
        return getattr(asc, kind)(**dict(zip(names.split(), plain, strict=True)))

    def _words(self, *words: int) -> tuple[int, ...]:
        return words

    def _each(self, *items: Any) -> list[Any]:
        return [self._decoders[item[0]](*item[1:]) if type(item) is list else item for item in items]

    def _pipe(self, number: int) -> asc.TPipe:
        """A TPipe comes to life when it is first used, and ends the life of one that has gone out of scope."""
        if number not in self._pipes:
            for old in self._pipes_out_of_scope & self._pipes.keys():
                self._pipes.pop(old).destroy()
            self._pipes[number], self._unused_pipe = asc.TPipe(), 0
        return self._pipes[number]

    # Calls that are more than a function of `asc`

    def _method(self, queue: list[Any], name: str) -> Any:
        """In C++ a TBuf has all the methods of a queue, and here it has only some."""
        owner = self._queue(*queue[1:])
        method = getattr(owner, _PYTHON_NAMES[name], None)
        if method is None:
            raise unsupported(f"{type(owner).__name__}::{name}")
        return method

    def on_take(self, name: str, queue: list[Any], handle: int, type_name: str, *more: int) -> None:
        """A name that ends in & is that of the form that fills in a tensor."""
        name, in_place, _ = name.partition("&")
        if queue[-1] >= 0 and bool(in_place) != (queue[-1] == 0):
            raise Fault(mistakes.OTHER_DEPTH(call=name, depth=queue[-1]))
        method, dtype = self._method(queue, name), _dtype(type_name)
        if name == "GetWithOffset":
            more = _stored_size(type_name, more[0]), more[1]
        self._tensors[handle] = method(*more, dtype) if name == "GetWithOffset" else method(dtype, *more)

    def on_method(self, name: str, queue: list[Any], *items: Any) -> Any:
        if name == "FreeAllEvent" and isinstance(self._queue(*queue[1:]), asc.TBuf):
            return None  # it has no events
        return self._apply(self._method(queue, name), items)

    def on_InitBuffer(self, pipe: int, queue: list[Any], count: int, nbytes: int) -> None:
        is_tbuf = queue[-1] < 0
        self._apply(self._pipe(pipe).init_buffer, [queue, nbytes] if is_tbuf else [queue, count, nbytes])

    def on_InitBufPool(self, pipe: int, *items: Any) -> None:
        self._apply(self._pipe(pipe).init_buf_pool, items)

    def on_pool(self, method: str, pool: list[Any], *items: Any) -> None:
        self._apply(getattr(self._pool(*pool[1:]), method), items)

    def on_pool_start(self, pool: list[Any]) -> int:
        return self._pool(*pool[1:])._own_span().start

    def on_expect_buffers(self, queue: list[Any], count: int) -> None:
        self._places[queue[1]] = [None] * ranged(count, "num", 1 if queue[-1] < 0 else MAX_BUFFERS, low=1)

    def on_place_buffer(self, pool: list[Any], queue: list[Any], index: int, start: int, nbytes: int) -> None:
        """A queue gets its buffers once all of them have a place."""
        if queue[1] not in self._places:
            raise Fault(mistakes.NO_START_HANDLE())
        places = self._places[queue[1]]
        places[ranged(index, "index", len(places) - 1)] = start, nbytes
        if all(places):
            is_new, owner = queue[1] not in self._queues, self._queue(*queue[1:])
            if is_new:  # this line calls every queue the same
                owner._label = f"{owner._position}@{places[0][0]}"
            self._pool(*pool[1:])._place(owner, places)

    def on_allocator(self, number: int, memory: int) -> None:
        self._allocators[number] = LocalMemAllocator(Hardware(memory))

    def on_allocator_copy(self, number: int, original: int) -> None:
        self._allocators[number] = copy(self._allocators[original])

    def on_allocator_ends(self, number: int) -> None:
        self._allocators.pop(number, None)

    def on_alloc(self, number: int, handle: int, position: int, type_name: str, size: int) -> None:
        named = None if position == _OWN_END else asc.TPosition(position)
        self._tensors[handle] = self._allocators[number].alloc(
            named, _dtype(type_name), _stored_size(type_name, size)
        )

    def on_pipe(self, name: str, pipe: int, *items: Any) -> Any:
        live = self._core.tpipe if "Event" in name else None
        if name == "ReleaseEventID":
            items = items[0], asc.HardEvent(items[1])
        answer = getattr(live or self._pipe(pipe), _PYTHON_NAMES[name])(*items)
        if name == "Destroy":
            del self._pipes[pipe]
        return answer

    def on_new_pipe(self, pipe: int) -> None:
        is_second = bool(
            self._pipes.keys() - self._pipes_out_of_scope
        )  # which is a mistake only if it is used
        self._unused_pipe = 0 if is_second else pipe

    def on_retire(self, pipe: int) -> None:
        if pipe == self._unused_pipe:
            self._unused_pipe = 0
        self._pipes_out_of_scope.add(pipe)

    def on_LocalTensor(self, handle: int, type_name: str, position: int, address: int, size: int) -> None:
        size = _stored_size(type_name, size)
        self._tensors[handle] = asc.LocalTensor(_dtype(type_name), asc.TPosition(position), address, size)

    def on_PopStackBuffer(self, pipe: int, handle: int, type_name: str) -> int:
        if pipe:
            self._pipe(pipe)
        self._tensors[handle] = asc.adv.pop_stack_buffer(_dtype(type_name))
        return self._tensors[handle].get_size()

    def on_local_address(self, tensor: list[Any]) -> int:
        return self._tensor(*tensor[1:])._start

    def on_extreme(self, name: str, type_name: str) -> int:
        """The bits of the value, and above them the index."""
        value, index = self.call(name, type_name)
        return int.from_bytes(scalar_of(value, _dtype(type_name)).tobytes(), "little") | int(index) << 32

    def _of_elements(self, item: list[Any]) -> Tensor:
        tensor = self._tensor(*item[1:])
        if tensor.dtype is int4.PAIRS:
            raise unsupported(say("unsupported/one-int4", "a single int4b_t"))
        return tensor

    def on_desk(self) -> int:
        """Where the desk starts in the arena's file."""
        self._desk = self._gm.desk(self._core.chip.ub)
        return self._desk.start

    def on_file_size(self) -> int:
        assert self._desk
        return self._desk.file_size

    def on_GetValue(self, item: list[Any], index: int) -> Any:
        tensor = self._of_elements(item)
        value = tensor.get_value(index)
        self._offer_windows(item, tensor)
        return value

    def on_SetValue(self, item: list[Any], index: int, value: float) -> None:
        tensor = self._of_elements(item)
        tensor.set_value(index, value)
        self._offer_windows(item, tensor)

    def _offer_windows(self, item: list[Any], tensor: Tensor) -> None:
        assert self._desk
        self._offered = self._core.stretch
        self._desk.offer(self._offered, tensor, offset=item[2])

    def catch_up(self, name: str) -> None:
        stretch = self._core.stretch
        if stretch is None:
            return
        is_offered, self._offered = stretch is self._offered, None  # or else a call of `asc` began it
        if is_offered and self._desk and (site := self._desk.collect(stretch)):
            self.moved_to(site)
        if not is_offered or name not in ("GetValue", "SetValue"):
            self._core.end_stretch()

    def has_worked(self) -> bool:
        return bool(self._desk and self._desk.has_new_notes())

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
        fields: dict[str, Any] = {"call": call, "given": _dtype(given), "wanted": _dtype(wanted)}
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

    def on_is_null(self, index: int) -> bool:
        return self._arguments[index][1] is None

    def on_argument(self, index: int, real: bool) -> Any:
        name, value = self._arguments[index]
        if name in self._gm.arrays:
            return self._gm.address(self._gm.arrays[name])
        return float(value) if real else int(value)

    def on_received(self, index: int, value: int) -> None:
        name, given = self._arguments[index]
        if value != given:
            raise Fault(mistakes.ARGUMENT_WRAPS(name=name, given=given, received=value))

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
