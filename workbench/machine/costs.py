"""What each kind of instruction costs. docs/fidelity.md says where the figures come from."""

import math

import numpy as np

from .chips import Chip
from .dtypes import float32
from .forms import Drain, Form, LaneGrid, LaneWise, Product
from .memory import Region, ceil_div
from .trace import FIX, MTE1, MTE2, MTE3, Instruction, M, V

REPEAT = 256  # bytes that the vector unit takes in one step
ISSUE = 2  # scalar cycles to hand a pipe one instruction or flag
SCALAR_ACCESS = 11  # one get_value or set_value, with its share of the loop around it
CROSS_CORE = 50  # for another core's signal to end a wait. No figure is published
VECTOR_LATENCY = 22
MMAD_AFTER_FLAG = 40  # more latency, for an Mmad that has waited for a flag
_VECTOR_MINIMUM = 3
_COPY_MINIMUM = 20
_FIXPIPE_MINIMUM = 85
_LOAD_LATENCY = 45
_MMAD_LATENCY = 21
_BURST_MINIMUM = 3.1
_LINE = 512  # the bytes by which GM is served


def _on_the_bus(gm: Region) -> tuple[int, int]:
    """The fewest cycles for which a copy keeps its core's port, and the bytes that GM must serve for it.

    GM serves a burst line by line. One that straddles more lines than its length needs pays for the extra line.
    """
    start, spare = gm.start - gm.buffer.start, -gm.burst % _LINE  # an argument starts on a line
    if gm.offsets is None:
        extra = min(gm.burst, _LINE) if start % _LINE > spare else 0
        return _COPY_MINIMUM, gm.burst + extra
    bursts, straddling = len(gm.offsets), int(np.count_nonzero((start + gm.offsets) % _LINE > spare))
    carried = bursts * gm.burst + straddling * min(gm.burst, _LINE)
    return max(_COPY_MINIMUM, math.ceil(bursts * _BURST_MINIMUM)), carried


def copy(op: str, chip: Chip, src: Region, dst: Region, form: Form | None = None) -> Instruction:
    """A copy on the pipe that joins the two memories."""
    nbytes = src.nbytes
    if src.buffer.storage.is_global:
        cost, bus = _on_the_bus(src)  # bus.py adds the rest, once it knows what is in L2
        return Instruction(op, MTE2, (src,), (dst,), cost, 0, nbytes, bus, form)
    if dst.buffer.storage.is_global:
        cost, bus = _on_the_bus(dst)
        cost = max(cost, ceil_div(bus, chip.write_rate))
        return Instruction(op, MTE3, (src,), (dst,), cost, chip.write_latency, nbytes, bus)
    if dst.buffer.memory == "UB":
        every_byte = LaneGrid(REPEAT, nbytes, ceil_div(nbytes, REPEAT))
        instruction = vector(op, (src,), dst, LaneWise(every_byte, sources=1), 1)
        instruction.nbytes = nbytes
        return instruction
    rate = {"L0A": chip.l0a_rate, "L0B": chip.l0b_rate, "BT": chip.bt_rate}[dst.buffer.memory]
    return Instruction(op, MTE1, (src,), (dst,), ceil_div(nbytes, rate) + 1, _LOAD_LATENCY, nbytes, form=form)


def mmad(reads: tuple[Region, ...], dst: Region, form: Product) -> Instruction:
    """One step for each pair of fractals, and two for float."""
    steps = math.prod(form.fractals) * (2 if form.dtype is float32 else 1)
    return Instruction("mmad", M, reads, (dst,), steps + 2, _MMAD_LATENCY, form=form)


def fixpipe(chip: Chip, src: Region, dst: Region, form: Drain) -> Instruction:
    cost = max(_FIXPIPE_MINIMUM, ceil_div(src.nbytes, chip.fixpipe_rate))
    return Instruction("fixpipe", FIX, (src,), (dst,), cost, chip.write_latency, dst.nbytes, dst.nbytes, form)


def vector(op: str, reads: tuple[Region, ...], dst: Region, form: LaneWise, cycles: int) -> Instruction:
    """A vector instruction, at `cycles` for each repeat. asc/ops/banks.py adds what its operands' clashes take."""
    cost = max(_VECTOR_MINIMUM, form.grid.repeats * cycles)
    return Instruction(op, V, reads, (dst,), cost, VECTOR_LATENCY, form=form)
