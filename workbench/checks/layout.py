"""Fractals that are not where Mmad or Fixpipe will look for them.

Mmad takes no strides, so a matrix whose fractals were loaded in the wrong order is multiplied as it lies. To see
that, each data block that Nd2Nz writes gets a tag: which matrix it is from, which row, and which strip of columns.
A load passes the tag of a fractal's first data block on to L0. Mmad then expects the fractals that follow each
other along k to have the same row, and those that follow each other across k to have the same strip.
"""

from collections import defaultdict
from functools import lru_cache

import numpy as np

from ..machine.dtypes import Array
from ..machine.faults import Fault
from ..machine.forms import Drain, Fractals, Product, Strips
from ..machine.memory import DATA_BLOCK, FRACTAL, Memory, Region, ceil_div
from ..machine.trace import FIX, MTE1, MTE2, BlockTrace, Instruction, M
from ..messages import Mistake, Phrase
from .base import Check

LEFT_OUT_OF_ORDER = Mistake(
    "layout/left",
    "{api.mmad} reads {name} as {rows} x {columns} fractals in Zz order, and they were loaded in another order or "
    "for another shape. The chip multiplies them as they lie.",
    "Check {api.load_data}'s strides against m, n and k: see 04_cube.",
)
RIGHT_OUT_OF_ORDER = Mistake(
    "layout/right",
    "{api.mmad} reads {name} as {rows} x {columns} fractals in Zn order, and they were loaded in another order or "
    "for another shape. The chip multiplies them as they lie.",
    "Check {api.load_data}'s strides and {field.if_transpose} against m, n and k: see 04_cube.",
)
OTHER_PITCH = Mistake(
    "layout/result",
    "{call} takes the strips of {name} to be {expected} rows apart, and {api.mmad} left them {made} apart.",
    "Use the m of the first {api.mmad}, rounded up to 16.",
)
OTHER_HEIGHT = Mistake(
    "layout/window",
    "{api.load_data} takes the strips of {name} to be {field.l1_h} x {field.l1_w} rows apart, and {api.data_copy} "
    "left them at another distance. The chip loads them as they lie.",
    "Make that product the {field.dst_nz_c0_stride} of the copy.",
)
_K_PADDED = Phrase(
    "layout/k-padded",
    "A transposing load of float pads k to 16, which {field.k_direction_align} tells {api.mmad}.",
)

# A tag is one integer: the matrix's number, then its row, then its strip. A matrix number of 0 means "unknown".
_BITS = 20  # for the row, and for the strip
_STRIP = (1 << _BITS) - 1
_ROW = _STRIP << _BITS
_MATRIX_NUMBERS = 1 << 22
_TRANSPOSED = 1 << 62  # the fractal was transposed, so its row and its strip have changed places
_CACHED_SLOTS = 4096


def _slots_of(region: Region, step: int) -> Array | slice:
    """The numbers of the region's data blocks, taking one every `step` bytes."""
    if region.offsets is None:
        return slice(region.start // DATA_BLOCK, region.end // DATA_BLOCK, step // DATA_BLOCK)
    slots: Array = (region.starts()[:, None] + np.arange(0, region.burst, step)).ravel() // DATA_BLOCK
    return slots


class _Tags:
    """A tag for each data block of one memory. In L0C, the first of a result holds the pitch of its strips."""

    def __init__(self, memory: Memory) -> None:
        self._tags = np.zeros(len(memory.data) // DATA_BLOCK + 1, np.int64)
        self._slots_of = lru_cache(_CACHED_SLOTS)(_slots_of)
        self.matrices = 0  # how many Nd2Nz has written here

    def get(self, region: Region, step: int) -> Array:
        return self._tags[self._slots_of(region, step)]

    def put(self, region: Region, step: int, tags: Array | int) -> None:
        self._tags[self._slots_of(region, step)] = tags

    def pitch(self, result: Region) -> int:
        rows: int = self._tags.item(result.start // DATA_BLOCK)
        return rows

    def set_pitch(self, result: Region, rows: int) -> None:
        self.put(result, DATA_BLOCK, 0)
        self._tags[result.start // DATA_BLOCK] = rows


class Layout(Check):
    pipes = (MTE2, MTE1, M, FIX)

    def launch_started(self) -> None:
        self._by_block: dict[BlockTrace, dict[str, _Tags]] = defaultdict(dict)

    def block_ended(self, block: BlockTrace, fault: Fault | None) -> Fault | None:
        self._by_block.pop(block, None)
        return fault

    def _tags(self, block: BlockTrace, region: Region) -> _Tags:
        by_memory, memory = self._by_block[block], region.buffer.storage
        if memory.name not in by_memory:
            by_memory[memory.name] = _Tags(memory)
        return by_memory[memory.name]

    def instruction(self, block: BlockTrace, instruction: Instruction, stored: Array | None) -> None:
        form, target = instruction.form, instruction.writes[0]
        if target.buffer.memory == "UB":
            return
        if not instruction.reads:  # a constant suits any layout
            self._tags(block, target).put(target, DATA_BLOCK, 0)
            return
        source = instruction.reads[0]
        if isinstance(form, Fractals) and form.strips:
            self._cut_window(block, instruction, form)
        elif isinstance(form, Fractals) and source.buffer.memory == "L1":
            tags = _loaded(self._tags(block, source), source, form)
            self._tags(block, target).put(target, FRACTAL, tags)
        elif isinstance(form, Product):
            self._multiply(block, instruction, form)
        elif isinstance(form, Drain):
            if form.strips > 1:
                self._require_pitch(block, instruction, source, form.pitch)
            if target.buffer.memory == "L1":
                self._tags(block, target).put(target, DATA_BLOCK, 0)
        elif isinstance(form, Strips):
            _tag_strips(self._tags(block, target), target, form)
        else:  # a plain copy may bring any layout that the host prepared
            self._tags(block, target).put(target, DATA_BLOCK, 0)

    def _cut_window(self, block: BlockTrace, load: Instruction, form: Fractals) -> None:
        source, target = load.reads[0], load.writes[0]
        tags = self._tags(block, source).get(source, DATA_BLOCK).reshape(form.strips, -1)
        tops = tags[:, 0]
        same_matrix = (tops >> 2 * _BITS == tops[0] >> 2 * _BITS) & (tops[0] > 0)
        if (same_matrix & (tops & _ROW != tops[0] & _ROW)).any():
            self.report(OTHER_HEIGHT(name=source.buffer.group), block, load, source)
            tags = np.zeros_like(tags)  # one finding is enough
        self._tags(block, target).put(target, FRACTAL, _cut(tags, target, form))

    def _multiply(self, block: BlockTrace, mmad: Instruction, form: Product) -> None:
        m, n, k = form.fractals
        left, right, result = mmad.reads[0], mmad.reads[1], mmad.writes[0]
        operands = [(right, (k, n), RIGHT_OUT_OF_ORDER)]
        if form.m > 1:  # a single row is read as it lies, not as fractals
            operands.insert(0, (left, (m, k), LEFT_OUT_OF_ORDER))
        if mmad.op == "mmad_with_sparse":  # its A is about twice as long as the form says
            operands = [(left, (m, left.nbytes // FRACTAL // m), LEFT_OUT_OF_ORDER)]
        for region, grid, mistake in operands:
            tags = self._tags(block, region).get(region, FRACTAL)
            if not _in_order(tags.tobytes(), grid, k_first=region is right):
                statement = mistake(name=region.buffer.group, rows=grid[0], columns=grid[1])
                if region is left and form.dtype.itemsize == 4 and k % 2 and (tags & _TRANSPOSED).any():
                    statement = statement.followed_by(_K_PADDED())
                self.report(statement, block, mmad, region, subject=mistake.id)
        if form.accumulates and n > 1:
            self._require_pitch(block, mmad, result, 16 * m)
        self._tags(block, result).set_pitch(result, 16 * m)

    def _require_pitch(
        self, block: BlockTrace, instruction: Instruction, result: Region, expected: int
    ) -> None:
        made = self._tags(block, result).pitch(result)
        if made and made != expected:
            statement = OTHER_PITCH(
                call=instruction.op, name=result.buffer.group, expected=expected, made=made
            )
            self.report(statement, block, instruction, result)


def _tag_strips(tags: _Tags, target: Region, form: Strips) -> None:
    tags.matrices += form.matrices
    within = _within_matrix(form.rows, ceil_div(form.columns * form.dtype.itemsize, DATA_BLOCK))
    if form.matrices == 1:
        tags.put(target, DATA_BLOCK, within | (tags.matrices % _MATRIX_NUMBERS << 2 * _BITS))
    else:
        matrix = (tags.matrices - np.arange(form.matrices, dtype=np.int64)) % _MATRIX_NUMBERS
        tags.put(target, DATA_BLOCK, (within | (matrix[:, None] << 2 * _BITS)).ravel())


@lru_cache(maxsize=64)
def _within_matrix(rows: int, strips: int) -> Array:
    """The row and the strip of each data block, in the order of the copy."""
    return (np.arange(strips)[:, None] | (np.arange(rows, dtype=np.int64) << _BITS)).ravel()


def _loaded(tags: _Tags, source: Region, form: Fractals) -> Array:
    """The tags of the fractals that a load delivers."""
    if not form.transposed:
        return tags.get(source, FRACTAL)
    if form.dtype.itemsize == 2:
        return tags.get(source, FRACTAL) | _TRANSPOSED
    # Other widths are transposed in squares of two fractals, and each square is cut in two the other way.
    halves = tags.get(source, 2 * FRACTAL).repeat(2)
    is_second = np.arange(len(halves), dtype=np.int64) % 2
    if form.dtype.itemsize == 1:  # strip s becomes the strips 2s and 2s + 1
        halves += (halves & _STRIP) + is_second
    else:  # the second half starts at a later row
        halves += is_second << _BITS
    return halves | _TRANSPOSED


def _cut(tags: Array, target: Region, form: Fractals) -> Array:
    """The tags of the fractals that a 3-D load delivers, from those of its window, by strip and row."""
    if not form.transposed:
        return tags[:, ::16].T.ravel()
    size = form.dtype.itemsize
    corners = tags[:: size // 2, :: DATA_BLOCK // size]  # a fractal of float is 8 rows of two strips
    padding = target.nbytes // FRACTAL // len(corners) - corners.shape[1]
    corners = np.pad(corners, ((0, 0), (0, padding))) | _TRANSPOSED
    return (corners.T if target.buffer.memory == "L0B" else corners).ravel()


@lru_cache(maxsize=256)
def _in_order(packed_tags: bytes, grid: tuple[int, int], k_first: bool) -> bool:
    """Whether the fractals of an operand follow each other as they do in their matrix."""
    tags = np.frombuffer(packed_tags, np.int64).reshape(grid)
    swapped = (tags & ~(_ROW | _STRIP)) | ((tags & _STRIP) << _BITS) | ((tags & _ROW) >> _BITS)
    tags = np.where(tags & _TRANSPOSED, swapped, tags) & ~_TRANSPOSED
    if k_first:
        tags = tags.T
    along_k = tags[:, :-1], tags[:, 1:], _ROW
    across_k = tags[:-1], tags[1:], _STRIP
    for first, second, must_agree in (along_k, across_k):
        matrix = first >> 2 * _BITS
        same_matrix = (matrix > 0) & (matrix == second >> 2 * _BITS)
        misplaced = ((first & must_agree) != (second & must_agree)) | (first == second)
        if (same_matrix & misplaced).any():
            return False
    return True
