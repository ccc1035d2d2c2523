"""Addresses and tensors. A tensor holds no data: it is an address, an element type and a length."""

from __future__ import annotations

from typing import Any, Self

from ..host.names import learner_frames, variable_name
from ..machine.arguments import ArgumentError, element_type, member, ranged, whole
from ..machine.core import Core
from ..machine.dtypes import DType
from ..machine.faults import Fault
from ..machine.global_memory import GlobalAddress
from ..machine.memory import DATA_BLOCK, Allocation, Buffer, Dims, GlobalArray, Region, round_up
from ..messages import nouns
from ..messages import tensors as mistakes
from .call import enter
from .enums import CacheMode, TPosition
from .ops.elements import WithElements
from .ops.shapes import WithShape
from .ops.suggestions import WithoutArithmetic
from .ops.unbound import Unbound, mark_bound, mark_unbound
from .positions import memory_of

_CACHED_REGIONS = 4096  # for each buffer


class Tensor(WithElements, WithShape, WithoutArithmetic):
    """What global and local tensors have in common.

    Operations reach a tensor's bytes only through `_region`, which stops the run unless they are live, aligned
    and in bounds. Names with an underscore are for the operations, and hidden from kernels.
    """

    __slots__ = ("_allocation", "_buffer", "_bypasses_l2", "_size", "_start", "dtype")
    _buffer: Buffer
    _allocation: Allocation | None
    _bypasses_l2: bool
    _size: int
    _start: int
    dtype: DType

    @classmethod
    def _at(
        cls, buffer: Buffer, start: int, size: int, dtype: DType, allocation: Allocation | None = None
    ) -> Self:
        tensor = object.__new__(cls)
        tensor._buffer, tensor._allocation = buffer, allocation
        tensor._start, tensor._size, tensor.dtype = start, size, dtype
        tensor._bypasses_l2, tensor._shape_info = False, None
        return tensor

    def __getitem__(self, where: slice | int) -> Self:
        """A view: `t[offset:]` starts so many elements in. Use `get_value` to read an element."""
        if type(where) is slice:
            first, stop, step = where.start, where.stop, where.step
        else:
            first, stop, step = where, None, None
        if type(first) is not int:
            first = 0 if first is None else whole(first, nouns.OFFSET)
        last = self._size if stop is None else whole(stop, nouns.VIEW_END)
        if step is not None:
            raise ArgumentError(mistakes.VIEW_STEP())
        if not 0 <= first <= last <= self._size:
            enter(0)
            end = "" if stop is None else last
            raise Fault(mistakes.VIEW_OUTSIDE(first=first, last=end, tensor=self._name(), size=self._size))
        start = self._start + first * self.dtype.itemsize
        return self._view(start, last - first, self.dtype)

    def _view(self, start: int, size: int, dtype: DType) -> Self:
        view = object.__new__(type(self))
        view._buffer, view._allocation = self._buffer, self._allocation
        view._start, view._size, view.dtype = start, size, dtype
        view._bypasses_l2, view._shape_info = self._bypasses_l2, self._shape_info
        return view

    __iter__ = None  # views would otherwise make every tensor look iterable

    def get_size(self) -> int:
        """The number of elements."""
        return self._size

    def reinterpret_cast(self, dtype: Any) -> Self:
        """The same bytes, read as another type."""
        enter(0)
        other = element_type(dtype)
        size = self._size * self.dtype.itemsize // other.itemsize
        return self._view(self._start, size, other)

    def __repr__(self) -> str:
        if isinstance(self, Unbound):
            return f"<{type(self).__name__} with no memory>"
        where = f"{self._buffer.name}, {self._buffer.memory} address {self._start}"
        return f"<{type(self).__name__} of {self._size} {self.dtype} in {where}>"

    def _name(self) -> str:
        """What the learner calls this tensor, or else the tensor that it is a view of, or else its buffer."""

        def is_kin(value: object) -> bool:
            if not isinstance(value, Tensor) or isinstance(value, Unbound):
                return False
            return value._buffer is self._buffer and value._allocation is self._allocation

        frames = learner_frames()
        name = variable_name(lambda value: value is self, frames) or variable_name(is_kin, frames)
        return name or self._buffer.group

    def _region(
        self, core: Core, op: str, burst: int, dims: Dims = (), skip: int = 0, align: int = DATA_BLOCK
    ) -> Region:
        """The bytes that an instruction touches, once they are known to be live, aligned and in bounds."""
        buffer, dtype, allocation = self._buffer, self.dtype, self._allocation
        if allocation is not None and allocation.freed_at is not None:
            raise self._freed(core, op)
        if type(buffer) is GlobalArray and (dtype is not buffer.seen_as or not buffer.used_as):
            buffer.used_as.setdefault(dtype, core.site)
        buffer.seen_as, start = dtype, self._start + skip
        key = start, burst, dims, self._bypasses_l2, dtype.name
        region = buffer.regions.get(key)
        if region is None:
            if core.trace.overflowed and core.trace.overflowed.storage is buffer.storage:
                raise Fault(mistakes.MEMORY_OVERFULL(memory=buffer.memory))
            region = Region.strided(buffer, start, burst, dims) if dims else Region(buffer, start, burst)
            region.bypasses_l2 = self._bypasses_l2
            if len(buffer.regions) < _CACHED_REGIONS:
                buffer.regions[key] = region
        if start % align and not buffer.storage.is_global:
            raise self._misaligned(op, start, align)
        if region.end > self._start + self._size * dtype.itemsize or region.end > buffer.end or skip < 0:
            self._overrun(core, op, region)
        return region

    def _misaligned(self, op: str, start: int, align: int) -> Fault:
        where: dict[str, Any] = {"memory": self._buffer.memory, "start": start, "past": start % align}
        step: dict[str, Any] = {"align": align, "elements": align // self.dtype.itemsize, "dtype": self.dtype}
        return Fault(mistakes.MISALIGNED(call=op, tensor=self._name(), **where, **step))

    def _overrun(self, core: Core, op: str, region: Region) -> None:
        """An instruction reaches outside this tensor."""
        itemsize, memory = self.dtype.itemsize, self._buffer.memory
        if memory in ("L0A", "L0B") and region.end > (capacity := core.chip.capacity(memory)):
            statement = mistakes.PAST_L0(
                call=op, memory=memory, end=region.end, chip=core.chip, capacity=capacity
            )
            raise Fault(statement, region=region)
        furthest = region.start if region.start < self._start else region.end - 1
        element = (furthest - self._start) // itemsize
        sizes = {"size": self._size, "nbytes": self._size * itemsize, "itemsize": itemsize}
        mistake = mistakes.PAST_GLOBAL_TENSOR if memory == "GM" else mistakes.PAST_LOCAL_TENSOR
        raise Fault(mistake(call=op, element=element, tensor=self._name(), dtype=self.dtype, **sizes))

    def _freed(self, core: Core, op: str) -> Fault:
        assert self._allocation and self._allocation.freed_at
        place = core.site_of(self._allocation.freed_at)
        return Fault(mistakes.FREED(call=op, tensor=self._name(), place=place))


class LocalTensor(Tensor):
    """A tensor in an on-chip memory. Queues and TBufs hand these out; the constructor places one by hand."""

    __slots__ = ()

    def __init__(
        self, dtype: Any = None, pos: TPosition | None = None, addr: int = 0, tile_size: int = 0
    ) -> None:
        """`tile_size` elements at byte `addr` of the position's memory. Nothing synchronises them for you."""
        self._shape_info = None
        if pos is None:
            return mark_unbound(self)
        core = enter()
        if isinstance(dtype, TPosition):  # the C++ order, with the type last
            dtype, pos, addr, tile_size = tile_size, dtype, pos, addr
        self.dtype, self._allocation, self._bypasses_l2 = element_type(dtype), None, False
        self._start, self._size = ranged(addr, nouns.ADDRESS), ranged(tile_size, nouns.SIZE)
        position, nbytes = member(TPosition, pos), round_up(self._size * self.dtype.itemsize)
        storage = core.memory(memory_of(core, position))
        same = (b for b in storage.buffers if (b.start, b.nbytes, b.aliases) == (addr, nbytes, storage))
        name = core.site.text.partition("=")[0].strip().removeprefix("self.")
        self._buffer = next(same, None) or core.reserve(
            name if name.isidentifier() else f"{position}@{addr}", storage.name, nbytes, self._start
        )
        self._buffer.position = position.name

    def set_size(self, size: int) -> None:
        """Change the number of elements, within the buffer."""
        enter(0)
        room = (self._buffer.end - self._start) // self.dtype.itemsize
        if not 0 <= whole(size, nouns.SIZE) <= room:
            raise Fault(mistakes.SIZE_TOO_LARGE(size=size, tensor=self._name(), room=room))
        self._size = int(size)

    def get_phy_addr(self, offset: int = 0) -> int:
        """The address of an element within its memory, in bytes."""
        return self._start + offset * self.dtype.itemsize


class GlobalTensor(Tensor):
    """A tensor in GM."""

    __slots__ = ()

    def __init__(self) -> None:
        self._shape_info = None
        mark_unbound(self)

    def set_global_buffer(self, buffer: GlobalAddress, buffer_size: int | None = None) -> None:
        """Point at an address. Without a size in elements, the tensor reaches to the end of its array."""
        enter()
        if not isinstance(buffer, GlobalAddress):
            raise ArgumentError(mistakes.NOT_AN_ADDRESS(kind=type(buffer).__name__))
        mark_bound(self)
        array = buffer._array
        self._buffer, self._start, self.dtype, self._allocation = array, buffer._start, buffer.dtype, None
        self._bypasses_l2, self._shape_info = False, getattr(self, "_shape_info", None)
        # Pointing outside the array is harmless until something is read or written there.
        rest = max(0, (array.end - self._start) // self.dtype.itemsize)
        self._size = rest if buffer_size is None else ranged(buffer_size, nouns.SIZE, 2**63 - 1)
        if self._start < array.start:
            raise Fault(mistakes.BEFORE_ARRAY(nbytes=array.start - self._start, array=array.name))

    def set_l2_cache_hint(self, mode: CacheMode = CacheMode.CACHE_MODE_NORMAL, rw_mode: Any = None) -> None:
        """With CACHE_MODE_DISABLE, copies keep this tensor out of L2. Call it after set_global_buffer."""
        enter()
        self._bypasses_l2 = member(CacheMode, mode) is CacheMode.CACHE_MODE_DISABLE

    def _overrun(self, core: Core, op: str, region: Region) -> None:
        """The allocator rounds an array up to whole data blocks and adds one more, so a short overrun is no fault."""
        array, size = self._buffer, self.dtype.itemsize
        grain = 1 if op.endswith(("_value", "_dcache")) else DATA_BLOCK
        if region.end > array.start + round_up(array.nbytes) + DATA_BLOCK:
            element = (region.end - 1 - array.start) // size
            raise Fault(
                mistakes.PAST_ARRAY(call=op, element=element, array=array.name, size=array.nbytes // size)
            )
        declared = self._start + round_up(self._size * size, grain)
        if region.start < self._start or declared < region.end <= array.end:
            super()._overrun(core, op, region)
        if region.end > array.end:
            past = region.end - array.end
            core.remark(
                "out-of-bounds", lambda: mistakes.INTO_SLACK(call=op, array=array.name, nbytes=past), region
            )


def require_tensor(value: Any, op: str) -> None:
    if not isinstance(value, Tensor):
        message = mistakes.BARE_ADDRESS if isinstance(value, GlobalAddress) else mistakes.NOT_A_TENSOR
        raise ArgumentError(message(call=op, kind=type(value).__name__))


def mixed_types(op: str, first: Tensor, second: Tensor) -> Fault:
    names = {"first": first._name(), "second": second._name()}
    return Fault(mistakes.MIXED_TYPES(call=op, first_type=first.dtype, second_type=second.dtype, **names))
