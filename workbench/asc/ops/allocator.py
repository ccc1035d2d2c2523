"""For kernels without a TPipe: LocalMemAllocator places tensors one after the other, and init_soc_state starts them off."""

import re
from typing import Any
from weakref import WeakValueDictionary

from ...machine.arguments import element_type, member
from ...machine.faults import Fault
from ...messages import Mistake
from ..call import enter
from ..enums import Named, TPosition
from ..positions import memory_of
from ..tensors import LocalTensor
from .atomics import set_atomic_none
from .declare import Enumeration, exported, instruction
from .masks import reset_mask, set_mask_norm

_ASSIGNED = re.compile(r"(\w+)\s*=[^=]")  # x in `LocalTensor<half> x = ...`

_NOT_LOCAL = Mistake(
    "position/allocator", "a LocalMemAllocator cannot hand out GM.", "Choose an on-chip memory."
)
_OTHER_MEMORY = Mistake(
    "position/allocator-memory",
    "{position} is in {wanted}, and this LocalMemAllocator hands out {memory}.",
    "Give each memory its own allocator.",
)
_SECOND = Mistake(
    "overlap/second-allocator",
    "the LocalMemAllocator of {place} hands out {memory} too. Both start at address 0, so their tensors overlap.",
    "Keep one allocator for each memory, and pass it around.",
    "warning",
)
_BESIDE_PIPE = Mistake(
    "overlap/allocator-and-pipe",
    "the TPipe has buffers in {memory}, and a LocalMemAllocator knows nothing of them. Its tensor lies on top of them.",
    "Take all of a memory's buffers from one of the two.",
)


@Enumeration(base="uint8_t", last="MAX")
class Hardware(Named):
    """A memory of the chip."""

    GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF = range(8)


_USUAL_POSITIONS = {
    Hardware.UB: TPosition.VECCALC,
    Hardware.L1: TPosition.A1,
    Hardware.L0A: TPosition.A2,
    Hardware.L0B: TPosition.B2,
    Hardware.L0C: TPosition.CO1,
    Hardware.BIAS: TPosition.C2,
    Hardware.FIXBUF: TPosition.C2PIPE2GM,
}


class _InUse:
    """One core's allocators that have handed something out and still exist, by memory."""

    def __init__(self) -> None:
        self.by_memory: WeakValueDictionary[str, LocalMemAllocator] = WeakValueDictionary()


@exported
class LocalMemAllocator:
    """Hands out one memory from address 0. It frees nothing, synchronises nothing, and rounds no size up."""

    def __init__(self, hard: Hardware = Hardware.UB) -> None:
        core, hard = enter(), member(Hardware, hard)
        if hard is Hardware.GM:
            raise Fault(_NOT_LOCAL())
        self._position, self._site, self._address = _USUAL_POSITIONS[hard], core.site, 0

    def get_cur_addr(self) -> int:
        """Where the next tensor will start, in bytes."""
        enter()
        return self._address

    def alloc(self, pos: TPosition | None, data_type: Any, tile_size: int) -> LocalTensor:
        """The next `tile_size` elements. Unless they fill whole 32 B blocks, the tensor after them is misaligned."""
        core, dtype = enter(), element_type(data_type)
        position = self._position if pos is None else member(TPosition, pos)
        memory, wanted = memory_of(core, self._position), memory_of(core, position)
        if wanted != memory:
            raise Fault(_OTHER_MEMORY(position=position, wanted=wanted, memory=memory))
        other = core.state(_InUse).by_memory.setdefault(memory, self)
        if other is not self and not self._address:
            core.remark(_SECOND.rule, lambda: _SECOND(place=core.site_of(other._site), memory=memory))
        if core.memory(memory).top and not self._address:
            core.remark(_BESIDE_PIPE.rule, lambda: _BESIDE_PIPE(memory=memory))
        tensor = LocalTensor(dtype, position, self._address, tile_size)
        if name := _ASSIGNED.search(core.site.text.partition("(")[0]):
            tensor._buffer.name = tensor._buffer.group = name[1]
        self._address += tensor.get_size() * dtype.itemsize
        return tensor


@instruction()
def init_soc_state() -> None:
    """Normal mask mode, a full mask and no atomic mode. On the chip, a kernel without a TPipe must begin with this."""
    set_mask_norm()
    reset_mask()
    set_atomic_none()
