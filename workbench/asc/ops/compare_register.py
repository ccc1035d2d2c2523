"""The compare register: 128 bits that `compare` can fill and `select` can read, without a tensor between."""

import numpy as np

from ...machine.core import Core
from ...machine.dtypes import Array, uint8
from ...machine.faults import Fault
from ...machine.memory import DATA_BLOCK, Buffer, Memory, Region
from ...machine.shadow import Taint
from ...messages import Mistake, Phrase
from ..call import enter
from ..tensors import LocalTensor
from .declare import instruction
from .lanes import counted
from .vector import finish, require_operands

NBYTES = 16

_ADDRESS = Phrase("noun/select-address", "the address of the bits")
_NO_BITS_THERE = Mistake(
    "out-of-bounds/select-address",
    "{api.select} with VSEL_TENSOR_TENSOR_MODE takes the compare register for the address of its bits, and no "
    "buffer has {nbytes} B of them at the aligned UB address {address:,}.",
    "Store the bits' {api.get_phy_addr} in a tensor as uint32, and give that tensor to {api.set_cmp_mask}.",
)


class CompareRegister:
    """It is a tiny memory, so that instructions wait for it and unsound values are followed through it."""

    def __init__(self) -> None:
        buffer = Buffer("CMPMASK", Memory.fresh("CMPMASK", NBYTES), 0, NBYTES)
        self.region = Region(buffer, 0, NBYTES)

    def first(self, nbytes: int) -> Region:
        return Region(self.region.buffer, 0, nbytes)

    def leave(self, core: Core, values: Array, taint: Taint = None) -> None:
        """A call has loaded the register on its way."""
        core.write(self.first(values.nbytes), values, taint)

    def bits_at_address(self, core: Core, nbytes: int) -> Region:
        """The bytes of UB that the register points at."""
        word, taint = core.read(self.first(4), uint8)
        core.consume(word, taint, _ADDRESS)
        address = int(word.view(np.uint32)[0])
        for buffer in reversed(core.memory("UB").buffers):
            if buffer.start <= address <= buffer.end - nbytes and address % DATA_BLOCK == 0:
                return Region(buffer, address, nbytes)
        raise Fault(_NO_BITS_THERE(nbytes=nbytes, address=address))


def _move(core: Core, op: str, source: Region, target: Region) -> None:
    finish(core, op, counted(1, NBYTES), (source,), target, *core.read(source, uint8))


@instruction()
def get_cmp_mask(dst: LocalTensor) -> None:
    """Store the 16 B of the compare register."""
    core, op = enter(), "get_cmp_mask"
    require_operands(core, op, dst)
    _move(core, op, core.state(CompareRegister).region, dst._region(core, op, NBYTES, align=NBYTES))


@instruction()
def set_cmp_mask(src: LocalTensor) -> None:
    """Load the compare register from 16 B. What they mean depends on the mode of the `select` that follows."""
    core, op = enter(), "set_cmp_mask"
    require_operands(core, op, src)
    start = src._region(core, op, 1, align=NBYTES).start  # the bits of 64 lanes need only half of the 16 B
    _move(core, op, Region(src._buffer, start, NBYTES), core.state(CompareRegister).region)
