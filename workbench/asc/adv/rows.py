"""Steps on the rows of a float matrix, each of which serves many rows with one instruction.

A repeat takes 64 floats. With a repeat stride of one row, an instruction works on a *strip*: the same 64 columns of
every row. That stride can be 255 data blocks at most, so longer rows are done one at a time.

One number for each row is kept either *dense*, side by side, or as a *column*, where each fills a data block.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ...machine.dtypes import float32
from ...machine.memory import ceil_div
from ..enums import RoundMode
from ..ops import exports as asc
from ..ops.elementwise import Binary
from ..tensors import LocalTensor
from .row_rules import RowShape, spoil_padding
from .scratch import passes

LANES = 64  # floats in a repeat
PER_BLOCK = 8  # floats in a data block
MOST_REPEATS = 255
LONGEST_STRIDE = 255 * PER_BLOCK  # floats from one repeat to the next


class Rows(NamedTuple):
    """`height` rows of floats, each starting `pitch` elements after the one before."""

    tensor: LocalTensor
    height: int
    pitch: int

    @property
    def size(self) -> int:
        return self.height * self.pitch

    @property
    def stride(self) -> int:
        """The pitch in data blocks."""
        return self.pitch // PER_BLOCK

    def at(self, row: int = 0, column: int = 0) -> LocalTensor:
        return self.tensor[row * self.pitch + column :]


def convert(dst: LocalTensor, src: LocalTensor, count: int) -> None:
    """Copy elements, and cast them if the types differ."""
    if dst.dtype is src.dtype:
        asc.muls(dst, src, 1, count)
    else:
        asc.cast(dst, src, RoundMode.CAST_NONE, count)


def as_float(src: LocalTensor, spare: LocalTensor, count: int) -> LocalTensor:
    """The tensor itself if it is float, and otherwise a float copy in `spare`."""
    if src.dtype is float32:
        return src
    convert(spare, src, count)
    return spare


def in_float(
    dst: LocalTensor, src: LocalTensor, spare: LocalTensor, shape: RowShape, each: int
) -> Iterator[tuple[int, Rows, Rows]]:
    """For each pass of `each` rows: its first row, its input x, and the place y for its result.

    Float needs no copy. Half is widened into `spare`, which is both x and y, and is narrowed when the pass is over.
    """
    pitch = shape.pitch
    for first, count in passes(shape.rows, each):
        result = dst[first * pitch :]
        x = as_float(src[first * pitch :], spare, count * pitch)
        y = result if dst.dtype is float32 else spare
        yield first, Rows(x, count, pitch), Rows(y, count, pitch)
        if y is spare:
            convert(result, y, count * pitch)
    spoil_padding(dst, shape)


def _reduce_repeats(
    kind: str, dst: LocalTensor, src: LocalTensor, lanes: int, repeats: int, stride: int
) -> None:
    """One number from each repeat, side by side."""
    if kind == "sum":
        asc.whole_reduce_sum(dst, src, lanes, repeats, 1, 1, stride)
    else:
        asc.whole_reduce_max(dst, src, lanes, repeats, 1, 1, stride, asc.ReduceOrder.ORDER_ONLY_VALUE)


def _fold_strips(kind: str, work: Rows, x: Rows, columns: int) -> None:
    """Combine all the strips of x, lane by lane, into the first strip of `work`."""
    combine = asc.add if kind == "sum" else asc.max
    so_far, count = x, x.height
    if (
        columns < 2 * LANES and work is not x
    ):  # the second strip is short, and would leave lanes of `work` unwritten
        asc.copy(work.tensor, x.tensor, LANES, count, asc.CopyRepeatParams(1, 1, work.stride, x.stride))
        so_far = work
    for start in range(LANES, columns, LANES):
        strides = asc.BinaryRepeatParams(1, 1, 1, work.stride, so_far.stride, x.stride)
        combine(work.tensor, so_far.tensor, x.at(column=start), min(LANES, columns - start), count, strides)
        so_far = work


def _reduce_long_row(kind: str, dst: LocalTensor, row: LocalTensor, columns: int, work: LocalTensor) -> None:
    """Reduce up to 63 repeats to one number each, and then those with the result so far, which is work[0]."""
    held = 0
    for start, length in passes(columns, (LANES - 1) * LANES):
        full, rest = divmod(length, LANES)
        if full:
            _reduce_repeats(kind, work[held:], row[start:], LANES, full, 8)
        if rest:
            _reduce_repeats(kind, work[held + full :], row[start + full * LANES :], rest, 1, 8)
        is_last = start + length == columns
        _reduce_repeats(kind, dst if is_last else work, work, held + ceil_div(length, LANES), 1, 8)
        held = 1


def reduce_rows(kind: str, dense: LocalTensor, x: Rows, columns: int, work: Rows) -> None:
    """The "sum" or the "max" of the first `columns` of each row. `work` has 64 floats a row, and may be x itself."""
    if columns <= LANES:
        _reduce_repeats(kind, dense, x.tensor, columns, x.height, x.stride)
    elif x.pitch <= LONGEST_STRIDE:
        _fold_strips(kind, work, x, columns)
        _reduce_repeats(kind, dense, work.tensor, LANES, x.height, work.stride)
    else:
        for row in range(x.height):
            _reduce_long_row(kind, dense[row:], x.at(row), columns, work.at(row))


def spread(column: LocalTensor, dense: LocalTensor, count: int) -> None:
    """Make a column of dense numbers. brcb writes 8 data blocks at a time; without room, the scalar unit helps."""
    repeats = min(ceil_div(count, 8), column.get_size() // LANES)
    if repeats:
        asc.brcb(column, dense, repeats, asc.BrcbRepeatParams())
    for row in range(8 * repeats, count):
        asc.duplicate(column[row * PER_BLOCK :], dense.get_value(row), PER_BLOCK)


def condense(dense: LocalTensor, column: LocalTensor, count: int) -> None:
    """The reverse of `spread`. Only a reduction can write to a place that is not on a data block."""
    _reduce_repeats("max", dense, column, 1, count, 1)


def _by_strips(x: Rows) -> bool:
    """Whether strips are possible, and take no more instructions than going row by row."""
    for_each_row = 2 if x.pitch % LANES else 1
    return x.pitch <= LONGEST_STRIDE and ceil_div(x.pitch, LANES) <= for_each_row * x.height


def with_column(operation: Binary, y: Rows, x: Rows, column: LocalTensor) -> None:
    """y[i, j] = operation(x[i, j], column[i]). With a block stride of 0, a repeat reads one data block 8 times."""
    if _by_strips(x):
        strides = asc.BinaryRepeatParams(1, 1, 0, y.stride, x.stride, 1)
        for start, lanes in passes(x.pitch, LANES):
            operation(y.at(column=start), x.at(column=start), column, lanes, x.height, strides)
        return
    strides = asc.BinaryRepeatParams(1, 1, 0, 8, 8, 0)
    full, rest = divmod(x.pitch, LANES)
    for row in range(x.height):
        number = column[row * PER_BLOCK :]
        for first, repeats in passes(full, MOST_REPEATS):
            operation(y.at(row, first * LANES), x.at(row, first * LANES), number, LANES, repeats, strides)
        if rest:
            operation(y.at(row, full * LANES), x.at(row, full * LANES), number, rest, 1, strides)


def with_row(operation: Binary, y: Rows, row: LocalTensor, columns: int) -> None:
    """y[i, j] = operation(y[i, j], row[j]). With a repeat stride of 0, every repeat reads the same part of `row`."""
    if _by_strips(y):
        strides = asc.BinaryRepeatParams(1, 1, 1, y.stride, y.stride, 0)
        for start, lanes in passes(columns, LANES):
            strip = y.at(column=start)
            operation(strip, strip, row[start:], lanes, y.height, strides)
        return
    for number in range(y.height):
        operation(y.at(number), y.at(number), row, columns)
