"""Where a library call keeps its intermediate values: in the tensor that it is given, or else in the rest of UB."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...machine import shadow
from ...machine.arguments import element_type
from ...machine.core import Core
from ...machine.dtypes import DType, uint8
from ...machine.faults import Fault
from ...machine.memory import DATA_BLOCK, Buffer, Region, round_up
from ...machine.shadow import Filler
from ...messages import Mistake, Phrase
from ..call import enter
from ..enums import TPosition
from ..ops.apart import require_apart, require_own_scratch
from ..ops.declare import exported
from ..ops.vector import require_operands
from ..tensors import LocalTensor
from .calls import current_call

_MESSAGE_SLOT = 128  # bytes at the very end of UB, which the vendor's runtime keeps for itself
_REST_OF_UB = Phrase("scratch/name", "library scratch")

_TOO_SMALL = Mistake(
    "capacity/scratch-given",
    "{call} needs at least {least:,} B of temporary space, and {tensor} has {room:,} B.",
    "On the chip the result is undefined. The host's size function for {call} gives the least and the most "
    "that it can use.",
)
_NO_ROOM = Mistake(
    "capacity/scratch-rest",
    "{call} needs at least {least:,} B of temporary space. Given none, it takes the UB above the last buffer, "
    "and only {room:,} B are left there.",
    "Leave more of UB free, or pass a buffer that holds nothing of value at this point.",
)
_TIGHT = Mistake(
    "capacity/scratch-tight",
    "{call} is documented to need {least:,} B of temporary space, and only {room:,} B of UB are left above the last "
    "buffer. It gets by in many short passes, which is slow.",
    "Leave more of UB free, or pass a buffer that holds nothing of value at this point.",
    severity="warning",
)
_NO_PIPE = Mistake(
    "capacity/scratch-without-pipe",
    "{call} takes its temporary space from above a TPipe's last buffer, and there is no TPipe.",
    "Pass a tensor as temporary space.",
)
_OVER_PLACED = Mistake(
    "overlap/scratch-rest",
    "{call} takes the UB above the TPipe's last buffer as temporary space, and {buffer} was placed there by hand.",
    "A TPipe does not know of such tensors. Pass a tensor as temporary space.",
)


class Scratch:
    """The temporary space of one call. `take` hands it out from the start.

    `least` is the vendor's minimum in bytes, below which the run stops. The call has no use for more than `most`.
    `operands` are the bytes that it must leave alone. `gets_by_on` is a lower minimum for the rest of UB, where the
    vendor's call is known to work with less than it documents.
    """

    def __init__(
        self, tmp: LocalTensor | None, least: int, most: int, *operands: Region, gets_by_on: int = 0
    ) -> None:
        core, op = current_call()
        most = round_up(max(least, most))
        self.room = 0  # bytes that are not handed out yet
        if not most:
            return
        self._space = (
            _rest_of_ub(core, op, least, most, gets_by_on or least)
            if tmp is None
            else _given(core, op, tmp, least, most)
        )
        self.room = self._space.get_size()
        if self.room:
            require_own_scratch(core, op, self._space._region(core, op, self.room), *operands)

    def take(self, dtype: DType, count: int) -> LocalTensor:
        """The next `count` elements, starting on a data block."""
        nbytes = min(round_up(count * dtype.itemsize), self.room)
        first = self._space.get_size() - self.room
        self.room -= nbytes
        return self._space[first : first + nbytes].reinterpret_cast(dtype)


def passes(total: int, each: int) -> Iterator[tuple[int, int]]:
    """The start and the length of each piece, when `total` elements or rows are done `each` at a time."""
    for start in range(0, total, each):
        yield start, min(each, total - start)


def bytes_of(tensor: LocalTensor, count: int) -> Region:
    """The first elements of an operand. If they are not there, or not aligned, the finding names the library call."""
    core, op = current_call()
    require_operands(core, op, tensor)
    return tensor._region(core, op, count * tensor.dtype.itemsize)


def forbid_overlap(target: Region, *sources: Region) -> None:
    """The call that is being made cannot work in place."""
    core, op = current_call()
    for source in sources:
        require_apart(core, op, target, source)


def leave_unspecified(tensor: LocalTensor) -> None:
    """The vendor promises nothing about these elements after the call. They are followed as padding is."""
    core, op = current_call()
    region = Region(tensor._buffer, tensor._start, tensor.get_size() * tensor.dtype.itemsize)
    if region.nbytes:
        taint = core.launch.origins.taint_for((core.site, op), lambda: core.origin(Filler(region, op)))
        shadow.write(region, np.full(region.nbytes, taint))


def _given(core: Core, op: str, tmp: LocalTensor, least: int, most: int) -> LocalTensor:
    require_operands(core, op, tmp)
    room = tmp.get_size() * tmp.dtype.itemsize
    if room < least:
        raise Fault(_TOO_SMALL(call=op, least=least, tensor=tmp._name(), room=room))
    return tmp.reinterpret_cast(uint8)[: min(room, most)]


def _rest_of_ub(core: Core, op: str, least: int, most: int, gets_by_on: int) -> LocalTensor:
    if core.tpipe is None:
        raise Fault(_NO_PIPE(call=op))
    room = _room_left(core)
    if room < gets_by_on:
        raise Fault(_NO_ROOM(call=op, least=least, room=room))
    if room < least:
        core.remark(_TIGHT.rule, lambda: _TIGHT(call=op, least=least, room=room))
    space = _above_the_buffers(core, min(room, most))
    used = Region(space._buffer, space._start, space.get_size())
    for buffer in core.memory("UB").buffers:
        by_hand = buffer.placed and buffer.role != "scratch"
        if by_hand and buffer.start < used.end and used.start < buffer.end:
            core.remark(_OVER_PLACED.rule, lambda: _OVER_PLACED(call=op, buffer=buffer.group), used)  # noqa: B023
    return space


def _room_left(core: Core) -> int:
    free = core.chip.ub - _MESSAGE_SLOT - core.memory("UB").top
    return max(0, free // DATA_BLOCK * DATA_BLOCK)


def _above_the_buffers(core: Core, nbytes: int) -> LocalTensor:
    """Bytes that nothing has reserved. One buffer stands for them, and grows to the most that any call takes."""
    ub, name = core.memory("UB"), str(_REST_OF_UB)
    has_ub = "UB" in core.memories  # the cube core of a mixed kernel has only a stand-in
    buffer = next((each for each in ub.buffers if each.name == name and each.start == ub.top), None)
    if buffer is None:
        buffer = Buffer(name, ub, ub.top, 0, core.site)
        buffer.position, buffer.placed, buffer.role = TPosition.VECCALC.name, True, "scratch"
        buffer.aliases = ub  # a later buffer may come to lie on it
        if has_ub:
            core.trace.buffers.append(buffer)
    buffer.end = max(buffer.end, buffer.start + nbytes)
    if has_ub:
        core.trace.reserved["UB"] = max(core.trace.reserved.get("UB", 0), buffer.end)
    return LocalTensor._at(buffer, buffer.start, nbytes, uint8)


@exported
def pop_stack_buffer(dtype: Any, position: TPosition = TPosition.VECCALC) -> LocalTensor:
    """All the UB above the TPipe's last buffer. Nothing is reserved: a second call gives the same bytes."""
    core = enter()
    if core.tpipe is None:
        raise Fault(_NO_PIPE(call="pop_stack_buffer"))
    return _above_the_buffers(core, _room_left(core)).reinterpret_cast(element_type(dtype))
