"""Addresses and tensors. A tensor holds no data: it is an address, an element type and a length."""

from __future__ import annotations

from typing import Any, Self

from ..checks.capacity import check_capacity, rows_that_fit
from ..machine import costs, shadow
from ..machine.arguments import ArgumentError, element_type, member, ranged, scalar_of, whole
from ..machine.core import Core
from ..machine.dtypes import DType
from ..machine.faults import Fault
from ..machine.global_memory import GlobalAddress
from ..machine.memory import DATA_BLOCK, Buffer, Dims, Region, round_up
from ..machine.source import Site, learner_frames, variable_name
from ..machine.trace import Instruction, S
from .call import enter
from .enums import TPosition
from .positions import memory_of

_CACHED_REGIONS = 4096  # for each buffer


class Allocation:
    """One tenancy of a queue's buffer, from alloc_tensor to free_tensor. Views share their tensor's lease."""

    __slots__ = ("allocated_at", "freed_at", "queue", "since", "slot", "state")

    def __init__(self, queue: Any, slot: int, since: Site) -> None:
        self.queue, self.slot, self.since = queue, slot, since
        self.allocated_at = since
        self.state = "allocated"  # then "enqueued" and "dequeued"; `since` is the line of the last change
        self.freed_at: Site | None = None


class Tensor:
    """What global and local tensors have in common."""

    __slots__ = ("_buffer", "_lease", "_size", "_start", "dtype")
    _buffer: Buffer
    _lease: Allocation | None
    _size: int
    _start: int
    dtype: DType

    @classmethod
    def _at(
        cls, buffer: Buffer, start: int, size: int, dtype: DType, lease: Allocation | None = None
    ) -> Self:
        tensor = object.__new__(cls)
        tensor._buffer, tensor._start, tensor._size = buffer, start, size
        tensor.dtype, tensor._lease = dtype, lease
        return tensor

    def __getattr__(self, name: str) -> Any:
        if name in Tensor.__slots__:  # an empty slot
            enter(0)
            source = "set_global_buffer" if isinstance(self, GlobalTensor) else "alloc_tensor, deque or get"
            raise Fault(
                "position", "this tensor has no memory behind it yet.", f"Give it some with {source}."
            )
        raise AttributeError(f"a {type(self).__name__} has no attribute {name!r}")

    def __getitem__(self, where: slice | int) -> Self:
        """A view: `t[offset:]` starts so many elements in. Use `get_value` to read an element."""
        first, stop, step = (
            (where.start, where.stop, where.step) if type(where) is slice else (where, None, None)
        )
        if type(first) is not int:
            first = 0 if first is None else whole(first, "an offset")
        last = self._size if stop is None else whole(stop, "the end of a view")
        if step is not None:
            raise ArgumentError("a view has no step; use a strided data_copy instead")
        if not 0 <= first <= last <= self._size:
            enter(0)
            raise Fault(
                "out-of-bounds",
                f"the view [{first}:{'' if stop is None else last}] lies outside {self._name()}, "
                f"which has {self._size:,} elements.",
                "The chip would use whatever memory lies there. Offsets count elements, not bytes.",
            )
        start = self._start + first * self.dtype.itemsize
        return self._at(self._buffer, start, last - first, self.dtype, self._lease)

    __iter__ = None  # views would otherwise make every tensor look iterable

    def get_size(self) -> int:
        """The number of elements."""
        return self._size

    def get_value(self, index: int) -> Any:
        """One element as a Python number, read by the scalar unit."""
        core = enter()
        region = self._element(core, "get_value", index)
        values, taint = core.read(region, self.dtype)
        shadow.consume(core, taint, "a scalar")
        core.issue(Instruction("get_value", S, (region,), (), costs.SCALAR_ACCESS))
        return values[0].item()

    def set_value(self, index: int, value: Any) -> None:
        """Store one element, by the scalar unit."""
        core = enter()
        if self._buffer.memory not in ("GM", "UB"):
            raise Fault(
                "position",
                f"set_value cannot reach {self._name()}, which is in {self._buffer.memory}.",
                "The scalar unit writes only to UB and GM.",
            )
        region = self._element(core, "set_value", index)
        core.write(region, scalar_of(value, self.dtype))
        core.issue(Instruction("set_value", S, (), (region,), costs.SCALAR_ACCESS))

    def reinterpret_cast(self, dtype: Any) -> Self:
        """The same bytes, read as another type."""
        enter(0)
        other = element_type(dtype)
        size = self._size * self.dtype.itemsize // other.itemsize
        return self._at(self._buffer, self._start, size, other, self._lease)

    def __repr__(self) -> str:
        if not self._is_bound():
            return f"<{type(self).__name__} with no memory>"
        where = f"{self._buffer.name}, {self._buffer.memory} address {self._start}"
        return f"<{type(self).__name__} of {self._size} {self.dtype} in {where}>"

    def _is_bound(self) -> bool:
        try:
            object.__getattribute__(self, "_buffer")
        except AttributeError:
            return False
        return True

    def _name(self) -> str:
        """What the learner calls this tensor, or else the tensor that it is a view of, or else its buffer."""

        def is_kin(value: object) -> bool:
            bound = isinstance(value, Tensor) and value._is_bound()
            return bound and (value._buffer, value._lease) == (self._buffer, self._lease)  # type: ignore[attr-defined]

        frames = learner_frames()
        name = variable_name(lambda value: value is self, frames) or variable_name(is_kin, frames)
        return name or self._buffer.group

    def _element(self, core: Core, op: str, index: int) -> Region:
        size = self.dtype.itemsize
        return self._region(core, op, size, skip=whole(index, "an index") * size, align=1)

    def _region(
        self, core: Core, op: str, run: int, dims: Dims = (), skip: int = 0, align: int = DATA_BLOCK
    ) -> Region:
        """The bytes that an instruction touches, once they are known to be live, aligned and in bounds."""
        buffer, start = self._buffer, self._start + skip
        if self._lease is not None and self._lease.freed_at is not None:
            raise self._freed(core, op)
        region = buffer.regions.get(key := (start, run, dims))
        if region is None:
            if core.overflowed and core.overflowed.storage is buffer.storage:
                check_capacity(core)
            region = Region.strided(buffer, start, run, dims) if dims else Region(buffer, start, run)
            if len(buffer.regions) < _CACHED_REGIONS:
                buffer.regions[key] = region
        if start % align and not buffer.storage.is_global:
            raise Fault(
                "alignment",
                f"{op} needs {self._name()} to start on a multiple of {align} B in {buffer.memory}, "
                f"and it starts at address {start:,}, {start % align} B past one.",
                f"The chip would fault. Keep offsets to multiples of {align // self.dtype.itemsize} {self.dtype}.",
            )
        if region.end > self._start + self._size * self.dtype.itemsize or region.end > buffer.end or skip < 0:
            self._overrun(core, op, region)
        return region

    def _overrun(self, core: Core, op: str, region: Region) -> None:
        size, memory = self.dtype.itemsize, self._buffer.memory
        if memory in ("L0A", "L0B") and region.end > (capacity := core.chip.capacity(memory)):
            message = f"{op} needs {memory} up to byte {region.end:,}, and {core.chip} has {capacity:,} B."
            raise Fault(
                "capacity",
                message + rows_that_fit(core, memory, capacity),
                "Move the tile in several blocks.",
            )
        reach = (region.start if region.start < self._start else region.end - 1) - self._start
        hint = "Check the count and the offset, which are in elements."
        if not self._buffer.storage.is_global:
            hint += f" init_buffer takes bytes: elements x {size} for {self.dtype}."
        raise Fault(
            "out-of-bounds",
            f"{op} reaches element {reach // size:,} of {self._name()}, which has {self._size:,} elements "
            f"({self._size * size:,} B) from this offset. The chip would touch whatever lies beyond.",
            hint,
        )

    def _freed(self, core: Core, op: str) -> Fault:
        assert self._lease and self._lease.freed_at
        return Fault(
            "use-after-free",
            f"{op} uses {self._name()}, which was freed at {core.site_of(self._lease.freed_at)}. "
            "On the chip its buffer may already hold the next tile.",
            "Call free_tensor once, after the tensor's last use.",
        )


class LocalTensor(Tensor):
    """A tensor in an on-chip memory. Queues and TBufs hand these out; the constructor places one by hand."""

    __slots__ = ()

    def __init__(
        self, dtype: Any = None, pos: TPosition | None = None, addr: int = 0, tile_size: int = 0
    ) -> None:
        """`tile_size` elements at byte `addr` of the position's memory. Nothing synchronises them for you."""
        if pos is None:
            return
        core = enter()
        if isinstance(dtype, TPosition):  # the C++ order, with the type last
            dtype, pos, addr, tile_size = tile_size, dtype, pos, addr
        self.dtype, self._lease = element_type(dtype), None
        self._start, self._size = ranged(addr, "the address"), ranged(tile_size, "the size")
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
        if not 0 <= whole(size, "the size") <= room:
            message = f"set_size asks for {size:,} elements, and the buffer of {self._name()} has room for {room:,}."
            raise Fault("out-of-bounds", message, "Reserve more bytes with init_buffer.")
        self._size = int(size)


class GlobalTensor(Tensor):
    """A tensor in GM."""

    __slots__ = ()

    def set_global_buffer(self, buffer: GlobalAddress, buffer_size: int | None = None) -> None:
        """Point at an address. Without a size in elements, the tensor reaches to the end of its array."""
        enter()
        if not isinstance(buffer, GlobalAddress):
            raise ArgumentError(
                f"set_global_buffer takes an array argument of the kernel, plus any offset, not a {type(buffer).__name__}"
            )
        array = buffer._array
        self._buffer, self._start, self.dtype, self._lease = array, buffer._start, buffer.dtype, None
        # Pointing outside the array is harmless until something is read or written there.
        rest = max(0, (array.end - self._start) // self.dtype.itemsize)
        self._size = rest if buffer_size is None else ranged(buffer_size, "the size", 2**63 - 1)
        if self._start < array.start:
            raise Fault(
                "out-of-bounds",
                f"this address lies {array.start - self._start:,} B before the start of {array.name}.",
                "Check the offset that is added to it.",
            )

    def _overrun(self, core: Core, op: str, region: Region) -> None:
        """Copies move whole 32 B blocks, so one may pass the end by less than that."""
        array, size = self._buffer, self.dtype.itemsize
        grain = 1 if op in ("get_value", "set_value") else DATA_BLOCK
        if region.end > array.start + round_up(array.nbytes, grain):
            raise Fault(
                "out-of-bounds",
                f"{op} reaches element {(region.end - 1 - array.start) // size:,} of {array.name}, which has "
                f"{array.nbytes // size:,} elements. The chip would touch whatever lies beyond, or fault.",
                "Check this core's offset, the tile's offset and the count. The last tile may need to be shorter.",
            )
        declared = self._start + round_up(self._size * size, grain)
        if region.start < self._start or declared < region.end <= array.end:
            super()._overrun(core, op, region)
        if region.end > array.end:
            core.report(
                "out-of-bounds",
                "warning",
                f"{op} passes the end of {array.name} by {region.end - array.end} B, up to the next 32 B. "
                "That is harmless only while the array was allocated with room to spare.",
                "Use data_copy_pad for the last piece.",
                region,
            )


def expect_tensor(value: Any, op: str) -> None:
    if not isinstance(value, Tensor):
        advice = (
            "; wrap it in a GlobalTensor with set_global_buffer" if isinstance(value, GlobalAddress) else ""
        )
        raise ArgumentError(f"{op} takes tensors, not {type(value).__name__}{advice}")


def mixed_types(op: str, first: Tensor, second: Tensor) -> Fault:
    return Fault(
        "dtype",
        f"{op} needs one element type, but {first._name()} is {first.dtype} and {second._name()} is {second.dtype}.",
        "Only cast converts between types, from one tensor in UB to another.",
    )
