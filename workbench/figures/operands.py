"""An instruction's operands, element by element: where each lies, in which repeat, and what it goes with."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..asc.ops import int4
from ..asc.ops.rearrange import PickedLanes
from ..machine.dtypes import Array, DType, uint8
from ..machine.forms import LaneGrid, LaneWise
from ..machine.memory import DATA_BLOCK, Region
from ..machine.trace import Instruction

NONE = -1  # for a lane or a link: it has none


@dataclass
class Operand:
    """The arrays have an item for each access, in the instruction's order. An element may be accessed many times."""

    role: str  # the name of its parameter
    region: Region
    writes: bool
    dtype: DType | None  # None if its elements are bits
    cells: Array  # the element, counted from the start of the buffer
    steps: Array  # the repeat, or for anything but a vector instruction the burst
    lanes: Array
    links: Array  # accesses with the same link go into one result
    strides: tuple[int, int] | None = None  # between data blocks and between repeats
    off: Array | None = None  # rows of cell, repeat and lane: where the lanes that are off would lie

    @property
    def bits(self) -> int:
        """The width of an element."""
        return 8 * self.dtype.itemsize if self.dtype else 1

    @property
    def length(self) -> int:
        """The elements of its buffer."""
        return self.region.buffer.nbytes * 8 // self.bits

    def follow(self, grid: LaneGrid, positions: Array, links: Array | None = None) -> None:
        """Its accesses are those of these lanes, each given as `repeat * width + lane`."""
        self.steps, self.lanes = np.divmod(positions, grid.width)
        self.links = positions if links is None else links


def grid_of(instruction: Instruction) -> LaneGrid | None:
    """The lanes of a vector instruction. A copy within UB has none to speak of."""
    if isinstance(instruction.form, LaneWise) and not instruction.nbytes:
        return instruction.form.grid
    return None


def _plain(role: str, region: Region, writes: bool) -> Operand:
    """An operand as its addresses alone tell it: bursts of elements, or else of bytes."""
    dtype, starts = region.dtype, region.starts() - region.buffer.start
    if dtype is int4.PAIRS or region.burst % dtype.itemsize or (starts % dtype.itemsize).any():
        dtype = uint8
    each = region.burst // dtype.itemsize
    cells = (starts[:, None] // dtype.itemsize + np.arange(each)).ravel()
    none = np.full(len(cells), NONE)
    return Operand(role, region, writes, dtype, cells, np.arange(len(starts)).repeat(each), none, none)


def operands_of(instruction: Instruction) -> list[Operand]:
    """Its reads and then its writes."""
    reads = [_plain(f"src{number}", region, False) for number, region in enumerate(instruction.reads)]
    writes = [_plain(f"dst{number}", region, True) for number, region in enumerate(instruction.writes)]
    form = instruction.form
    if len(reads) == 1:
        reads[0].role = "src"
    if instruction.op != "trans_data_to_5hd" or len(writes) == 1:  # only that has several destinations
        for role, operand in zip(("dst", "work"), writes, strict=False):
            operand.role = role
    if isinstance(form, LaneWise) and not instruction.nbytes:
        _follow_vector(instruction.op, form, reads, writes)
    elif instruction.nbytes and (form is None or isinstance(form, LaneWise)):
        _follow_copy(reads[0], writes[0])
    return reads + writes


def _follow_copy(src: Operand, dst: Operand) -> None:
    """Bursts that touch count as one, so the side with more of them has the call's own."""
    if src.bits == dst.bits and len(src.cells) == len(dst.cells):
        src.links = dst.links = np.arange(len(src.cells))
        src.steps = dst.steps = max(src.steps, dst.steps, key=lambda steps: int(steps.max(initial=0)))


def _follow_vector(op: str, form: LaneWise, reads: list[Operand], writes: list[Operand]) -> None:
    """An operand that fits none of these patterns keeps its addresses, and is linked to nothing."""
    grid = form.grid
    for operand in reads + writes:
        operand.steps = np.full(len(operand.cells), NONE if grid.repeats > 1 else 0)
    if isinstance(grid, PickedLanes):
        _follow_gather_mask(grid, reads, writes[0])
    elif "reduce" in op and reads and writes:
        _follow_reduction(op, grid, reads[0], writes)
    elif op.startswith("compare"):
        for number, source in enumerate(reads, 1):
            _lane_for_lane(grid, source, number)
        for target in writes:
            _as_bits(grid, target, np.arange(8 * target.region.nbytes))
    elif op == "brcb":
        _follow_brcb(grid, reads[0], writes[0])
    elif op == "transpose" and len(writes) == 1:  # of a 16 x 16 matrix
        reads[0].follow(grid, grid.positions())
        writes[0].follow(grid, grid.positions(), grid.positions().reshape(16, 16).T.ravel())
    elif op == "gather":
        reads[0].role, reads[1].role = "src", "src_offset"
        for operand in reads + writes:
            operand.follow(grid, grid.positions())
    elif op == "gatherb":
        reads[0].role, reads[1].role = "src", "offset"
        reads[0].follow(grid, grid.positions())
        reads[1].follow(grid, grid.positions()[:: grid.width // 8])
        _lane_for_lane(grid, writes[0], 0)
    elif writes and (form.sources or not reads):
        _follow_elementwise(op, form, reads, writes[0])


def _lane_for_lane(grid: LaneGrid, operand: Operand, number: int) -> None:
    """An operand with an element in each lane that is on. `number` is its place among the strides."""
    positions = grid.positions()
    if len(positions) != len(operand.cells):
        return
    operand.follow(grid, positions)
    repeats, lanes = np.divmod(np.arange(grid.repeats * grid.width), grid.width)
    places = repeats * grid.width + lanes
    if number < len(grid.strides):
        block_stride, repeat_stride = operand.strides = grid.strides[number]
        in_a_block = 8 * DATA_BLOCK // operand.bits
        blocks = repeats * repeat_stride + lanes // in_a_block * block_stride
        places = blocks * in_a_block + lanes % in_a_block
    places += operand.cells[0] - places[positions[0]]
    if np.array_equal(places[positions], operand.cells):
        operand.off = np.delete(np.stack([places, repeats, lanes], axis=1), positions, axis=0)


def _as_bits(grid: LaneGrid, operand: Operand, positions: Array, bits: Array | None = None) -> None:
    """An operand with a bit for each of these lanes: by default the bit with the lane's own position."""
    addresses = operand.region.addresses() - operand.region.buffer.start
    every_bit = (8 * addresses[:, None] + np.arange(8)).ravel()
    operand.dtype, operand.cells = None, every_bit[positions if bits is None else bits]
    operand.follow(grid, positions)


def _follow_elementwise(op: str, form: LaneWise, reads: list[Operand], dst: Operand) -> None:
    grid = form.grid
    _lane_for_lane(grid, dst, 0)
    for number, source in enumerate(reads, 1):
        if number <= form.sources:
            _lane_for_lane(grid, source, number)
            if form.sources == 1 and op != "select":
                source.role = "src"
        elif op == "select":
            positions = grid.positions()
            has_all = positions.max() < 8 * source.region.nbytes  # or else every repeat takes the same bits
            source.role = "sel_mask"
            _as_bits(grid, source, positions, positions if has_all else positions % grid.width)
        elif source.region is dst.region:
            source.role = "dst"
            _lane_for_lane(grid, source, 0)


def _follow_brcb(grid: LaneGrid, src: Operand, dst: Operand) -> None:
    _lane_for_lane(grid, dst, 0)
    dst.links = dst.links // (grid.width // 8)
    src.links = np.arange(len(src.cells))
    src.steps = src.links // 8


def _follow_gather_mask(grid: PickedLanes, reads: list[Operand], dst: Operand) -> None:
    reads[0].role = "src"
    _lane_for_lane(grid, reads[0], 1)
    positions = grid.positions()
    for pattern in reads[1:]:
        pattern.role = "pattern"
        repeats, lanes = np.divmod(positions, grid.width)
        _as_bits(grid, pattern, positions, repeats * (8 * pattern.region.nbytes // grid.repeats) + lanes)
    dst.follow(grid, positions[np.flatnonzero(np.unpackbits(grid.picked))])


def _follow_reduction(op: str, grid: LaneGrid, src: Operand, writes: list[Operand]) -> None:
    _lane_for_lane(grid, src, 1)
    dst = writes[0]
    if op in ("reduce_sum", "reduce_max", "reduce_min"):
        src.links, dst.links = np.zeros_like(src.cells), np.zeros_like(dst.cells)
        for work in writes[1:]:
            work.steps = np.arange(len(work.cells)) * grid.repeats // len(work.cells)
        return
    group = grid.width
    if "block" in op:
        group = grid.width // 8
    elif "pair" in op:
        group = 2
    src.links = src.links // group
    results = np.unique(src.links)
    if group < grid.width and len(dst.cells) > len(results):  # a 310B writes groups with no lane on, too
        results = np.arange(len(dst.cells))
    if len(dst.cells) % len(results) == 0:
        dst.links = results.repeat(len(dst.cells) // len(results))  # a value may have its index beside it
        dst.steps = dst.links * group // grid.width
