"""The messages that set memory aside and hand it out: those of pipes, queues, pools and allocators."""

from copy import copy
from pathlib import Path
from typing import Any

from .. import asc
from ..asc.ops import int4
from ..asc.ops.allocator import Hardware, LocalMemAllocator
from ..asc.ops.missing import unsupported
from ..asc.queues import MAX_BUFFERS
from ..machine.arguments import ranged
from ..machine.core import Core
from ..machine.faults import Fault
from ..machine.memory import ceil_div
from . import mistakes
from .arena import Arena
from .diagnostics import Sources
from .handles import OWN_END, PYTHON_NAMES, Handles, dtype_named


def _stored_size(type_name: str, size: int) -> int:
    """The emulator counts int4 in pairs."""
    return ceil_div(size, 2) if dtype_named(type_name) is int4.PAIRS else size


class BufferCalls(Handles):
    """A part of the bridge."""

    def __init__(self, program: Path, sources: Sources, arena: Arena, core: Core) -> None:
        super().__init__(program, sources, arena, core)
        self._places: dict[int, list[Any]] = {}  # by queue, where a pool of the kernel's own puts its buffers
        self._allocators: dict[int, LocalMemAllocator] = {}

    def _method(self, queue: list[Any], name: str) -> Any:
        """In C++ a TBuf has all the methods of a queue, and here it has only some."""
        owner = self._queue(*queue[1:])
        method = getattr(owner, PYTHON_NAMES[name], None)
        if method is None:
            raise unsupported(f"{type(owner).__name__}::{name}")
        return method

    def on_take(self, name: str, queue: list[Any], handle: int, type_name: str, *more: int) -> None:
        """A name that ends in & is that of the form that fills in a tensor."""
        name, in_place, _ = name.partition("&")
        if queue[-1] >= 0 and bool(in_place) != (queue[-1] == 0):
            raise Fault(mistakes.OTHER_DEPTH(call=name, depth=queue[-1]))
        method, dtype = self._method(queue, name), dtype_named(type_name)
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
        named = None if position == OWN_END else asc.TPosition(position)
        self._tensors[handle] = self._allocators[number].alloc(
            named, dtype_named(type_name), _stored_size(type_name, size)
        )

    def on_pipe(self, name: str, pipe: int, *items: Any) -> Any:
        live = self._core.tpipe if "Event" in name else None
        if name == "ReleaseEventID":
            items = items[0], asc.HardEvent(items[1])
        answer = getattr(live or self._pipe(pipe), PYTHON_NAMES[name])(*items)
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
        self._tensors[handle] = asc.LocalTensor(
            dtype_named(type_name), asc.TPosition(position), address, size
        )

    def on_PopStackBuffer(self, pipe: int, handle: int, type_name: str) -> int:
        if pipe:
            self._pipe(pipe)
        self._tensors[handle] = asc.adv.pop_stack_buffer(dtype_named(type_name))
        return self._tensors[handle].get_size()

    def on_local_address(self, tensor: list[Any]) -> int:
        return self._tensor(*tensor[1:])._start
