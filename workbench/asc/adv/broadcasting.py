"""Broadcast: repeat a row, a column or one element until it fills a matrix."""

import math
from collections.abc import Sequence

from ...machine.dtypes import bfloat16, float32, half, int8, int16, int32, uint8, uint16, uint32
from ...machine.faults import Fault
from ...machine.memory import DATA_BLOCK, ceil_div
from ...messages import Mistake
from ..enums import RoundMode
from ..lib.declare import dimensions
from ..lib.row_sizes import broadcast_sizes
from ..ops.cast import cast
from ..ops.declare import Form
from ..ops.elementwise import duplicate
from ..ops.params import U8
from ..ops.rearrange import brcb, copy, gather_mask
from ..ops.vector_params import BrcbRepeatParams, CopyRepeatParams, GatherMaskParams
from ..tensors import LocalTensor
from .calls import library_call
from .matrix import (
    Matrix,
    copy_elements,
    in_pairs,
    per_block,
    per_repeat,
    require_types,
    require_whole_blocks,
    to_block_end,
)
from .scratch import Scratch, bytes_of, forbid_overlap, passes

_TYPES = (half, bfloat16, float32, int8, uint8, int16, uint16, int32, uint32)
_EVERY_ELEMENT = 7  # a pattern of gather_mask
_MOST_ROWS = 2032  # for one brcb: 254 repeats of 8, which is whole data blocks of half too

_WRONG_AXIS = Mistake(
    "field-range/broadcast-axis",
    "{api.broadcast} is told to repeat along axis {given}, and from {src} to {dst} it is axis {axis} that grows.",
    "The axis is the one whose length is 1 in the source.",
)


def _form(arguments: str) -> Form:
    return Form(
        f"dst, src, dst_shape: const uint32_t*, src_shape: const uint32_t*{arguments}",
        template="class T, int32_t Dim, axis, is_reuse_source",
        computed={"dst_shape": "wb::each(dstShape, Dim)", "src_shape": "wb::each(srcShape, Dim)"},
    )


@library_call(_form(""), _form(", tmp"), also_called=("BroadCast",))
def broadcast(
    dst: LocalTensor,
    src: LocalTensor,
    dst_shape: Sequence[int],
    src_shape: Sequence[int],
    tmp: LocalTensor | None = None,
    *,
    axis: int | None = None,
    is_reuse_source: bool = False,
) -> None:
    """Repeat src, of shape (m, 1), (1, k) or (1,), to fill dst. Types: all of 8, 16 and 32 bits.

    The rows of dst have no padding. From (1, k) they must be whole data blocks. The axis follows from the shapes.
    """
    require_types(_TYPES, dst, src)
    dst_shape, src_shape = dimensions(dst_shape), dimensions(src_shape)
    sizes = broadcast_sizes(src_shape, dst_shape, src.dtype.itemsize)
    made, given = math.prod(dst_shape), math.prod(src_shape)
    if 1 < given < made:
        _require_axis(axis, dst_shape, src_shape)
    target, source = bytes_of(dst, made), bytes_of(src, given)
    forbid_overlap(target, source)
    if 1 < given < made and src_shape[0] == 1:
        require_whole_blocks(given, src.dtype)
    scratch = Scratch(tmp, min(sizes), sizes.max, target, source)
    if src.dtype.itemsize > 1:
        _spread(dst, src, dst_shape, src_shape, scratch)
        return
    wide_src, wide_dst = scratch.take(half, given), scratch.take(half, made)  # no instruction spreads bytes
    cast(wide_src, src, RoundMode.CAST_NONE, given)
    _spread(wide_dst, wide_src, dst_shape, src_shape, scratch)
    cast(dst, wide_dst, RoundMode.CAST_NONE, made)


def _spread(
    dst: LocalTensor, src: LocalTensor, dst_shape: Sequence[int], src_shape: Sequence[int], scratch: Scratch
) -> None:
    made, given = math.prod(dst_shape), math.prod(src_shape)
    if given == made:
        copy_elements(in_pairs(dst), in_pairs(src), made * src.dtype.itemsize // 2)
    elif given == 1:
        duplicate(dst, src.get_value(0), made)
    elif src_shape[0] == 1:
        _repeat_row(Matrix(dst, dst_shape[0], given, given), src)
    else:
        _repeat_column(dst, src, given, dst_shape[1], scratch)


def _repeat_row(dst: Matrix, src: LocalTensor) -> None:
    """With a repeat stride of 0, every repeat reads the same piece of src."""
    for row, repeats in passes(dst.rows, U8):
        for column, mask in passes(dst.columns, per_repeat(src.dtype)):
            copy(dst.at(row, column), src[column:], mask, repeats, CopyRepeatParams(1, 1, dst.stride, 0))


def _repeat_column(dst: LocalTensor, src: LocalTensor, rows: int, columns: int, scratch: Scratch) -> None:
    """brcb fills a data block with each element. With a block stride of 0, a repeat reads that block over and over."""
    block, each = per_block(src.dtype), min(scratch.room // DATA_BLOCK, _MOST_ROWS)
    if each < rows:  # the next pass must start on a data block
        each -= each % block
    blocks = scratch.take(src.dtype, each * block)
    for first, count in passes(rows, each):
        brcb(blocks, to_block_end(src)[first:], ceil_div(count, 8), BrcbRepeatParams(1, 8))
        part = dst[first * columns :]
        if columns % block:  # only gather_mask can start a row inside a data block
            gather_mask(part, blocks, _EVERY_ELEMENT, True, columns, GatherMaskParams(0, count, 1, 0))
        else:
            _repeat_blocks(Matrix(part, count, columns, columns), blocks)


def _repeat_blocks(dst: Matrix, blocks: LocalTensor) -> None:
    for row, repeats in passes(dst.rows, U8):
        source = blocks[row * per_block(blocks.dtype) :]
        for column, mask in passes(dst.columns, per_repeat(blocks.dtype)):
            copy(dst.at(row, column), source, mask, repeats, CopyRepeatParams(1, 0, dst.stride, 1))


def _require_axis(given: int | None, dst_shape: Sequence[int], src_shape: Sequence[int]) -> None:
    axis = src_shape.index(1)
    if given not in (None, axis):
        raise Fault(_WRONG_AXIS(given=given, axis=axis, src=str(list(src_shape)), dst=str(list(dst_shape))))
