"""The objects behind a C++ kernel's messages. The program knows tensors, queues, pools and pipes by number."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from .. import asc
from ..asc.ops import int4
from ..asc.ops.pools import TBufPool
from ..asc.ops.shapes import DataFormat, ShapeInfo
from ..asc.queues import MAX_BUFFERS
from ..asc.tensors import Tensor
from ..machine.arguments import ArgumentError, element_type
from ..machine.core import Core
from ..machine.dtypes import DType
from ..machine.faults import Fault
from ..machine.memory import GlobalArray
from ..machine.source import Site
from ..messages import cpp_call
from . import mistakes
from .arena import Arena
from .child import Child
from .diagnostics import Sources
from .host_library import tiling_of
from .matmul import sized
from .placed import PlacedTensor

PYTHON_NAMES = {
    cpp_call(name): name
    for owner in (asc, asc.TPipe, asc.TQueBind, asc.TBuf)
    for name in dir(owner)
    if name.islower() and not name.startswith("_")
}
OWN_END = len(asc.TPosition)  # TPosition::MAX: a TQue or a TBuf, whose other end follows from its position
_MOST_VIEWS = 256
_INITIALISED = re.compile(r"InitBuffer\s*\(\s*(?:this\s*->)?([^,]+),")  # x in InitBuffer(x, ...)
_CARVED = re.compile(r"InitBufPool\s*\(\s*(?:this\s*->)?([^,]+),")  # x in InitBufPool(x, ...)
_RECEIVER = re.compile(r"(\w+)\s*\.")  # x in x.Method(...)


@cache
def dtype_named(name: str) -> DType:
    return int4.PAIRS if name == "int4b_t" else element_type(name)


def _new_queue(src: int, dst: int, depth: int) -> Any:
    """A TBuf comes as a queue with a negative depth."""
    if depth == 0:  # it works in place, and any number of its tensors may wait
        depth = MAX_BUFFERS
    if depth < 0:
        return asc.TBuf(asc.TPosition(src))
    if dst == OWN_END:
        return asc.TQue(asc.TPosition(src), depth)
    return asc.TQueBind(asc.TPosition(src), asc.TPosition(dst), depth)


def _shape_info(data_format: int, rank: int, *lengths: int) -> ShapeInfo:
    """The lengths of the stored shape come first, then those of the original one."""
    return ShapeInfo(lengths[:rank], lengths[rank:], DataFormat(data_format))


class Handles(Child):
    """The base of the bridge's parts. An item of a message is a plain value, or a list whose tag names its decoder."""

    def __init__(self, program: Path, sources: Sources, arena: Arena, core: Core) -> None:
        super().__init__(program, sources, arena, core.site)
        core.site_is_given = True
        self._gm, self._core = arena, core
        self._tensors: dict[int, Tensor] = {}
        self._views: dict[tuple[int, int, str], Tensor] = {}  # recent ones, as several calls name each
        self._queues: dict[int, Any] = {}
        self._pools: dict[int, TBufPool] = {}
        self._pipes: dict[int, asc.TPipe] = {}
        self._pipes_out_of_scope: set[int] = set()
        self._unused_pipe = 0  # the newest TPipe, until it comes to life
        self._decoders: dict[str, Callable[..., Any]] = {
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

    def moved_to(self, site: Site) -> None:
        self.site = self._core.site = site

    def _apply(self, function: Callable[..., Any], items: Sequence[Any], keywords: Sequence[str] = ()) -> Any:
        """Call with the objects that the items stand for. The last of them go by these keywords."""
        try:
            values = self._each(*items)
            if not keywords:
                return function(*values)
            first_named = len(values) - len(keywords)
            return function(*values[:first_named], **dict(zip(keywords, values[first_named:], strict=True)))
        except ArgumentError as error:  # what the vendor's compiler would have refused
            raise Fault(mistakes.BAD_ARGUMENT(error=error)) from None

    def _locate(self, address: int) -> tuple[GlobalArray, int]:
        found = self._gm.locate(address)
        if found is None:
            raise Fault(mistakes.STRAY_POINTER())
        array, start = found
        if start < array.start:
            raise Fault(mistakes.BEFORE_ARRAY(distance=array.start - start, name=array.name))
        return found

    def _tensor(self, handle: int, offset: int, type_name: str, shape: list[Any] | None = None) -> Tensor:
        if not shape and (known := self._views.get((handle, offset, type_name))) is not None:
            return known
        tensor = self._shapeless(handle, offset, type_name)
        if shape:
            tensor.set_shape_info(_shape_info(*shape[1:]))
        elif type(tensor) is not PlacedTensor:  # whose buffer may grow
            if len(self._views) == _MOST_VIEWS:
                self._views.clear()
            self._views[handle, offset, type_name] = tensor
        return tensor

    def _shapeless(self, handle: int, offset: int, type_name: str) -> Tensor:
        """The chip ignores the size that a tensor was given, so only its array or buffer bounds it here."""
        if not handle:
            raise Fault(mistakes.NO_MEMORY())
        dtype = dtype_named(type_name)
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
        decoders = self._decoders
        return [decoders[item[0]](*item[1:]) if type(item) is list else item for item in items]

    def _pipe(self, number: int) -> asc.TPipe:
        """A TPipe comes to life when it is first used, and ends the life of one that has gone out of scope."""
        if number not in self._pipes:
            for old in self._pipes_out_of_scope & self._pipes.keys():
                self._pipes.pop(old).destroy()
            self._pipes[number], self._unused_pipe = asc.TPipe(), 0
        return self._pipes[number]
