"""Reductions of each row (AR) or each column (RA) of a matrix. They fold it in half until little is left."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from ...machine.arguments import member
from ...machine.costs import REPEAT
from ...machine.dtypes import half, uint8
from ...machine.memory import ceil_div, round_up
from ..call import named
from ..enums import RoundMode
from ..lib.row_sizes import REDUCED_TYPES, ReducePattern, matrix_shape, reduce_size
from ..ops import elementwise
from ..ops.cast import cast
from ..ops.declare import Form
from ..ops.group_reductions import reduce_repeat
from ..ops.params import U8
from ..ops.vector_params import ReduceOrder, ReduceType
from ..tensors import LocalTensor
from .calls import library_call
from .matrix import (
    Matrix,
    copy_elements,
    copy_matrix,
    each_element,
    in_pairs,
    per_block,
    per_repeat,
    require_types,
)
from .scratch import Scratch, bytes_of, forbid_overlap, leave_unspecified, passes

Combine = Callable[..., None]


class _Kind(NamedTuple):
    combine: Combine  # makes one of two tensors
    in_a_repeat: ReduceType | None  # makes one of a repeat's lanes, if the chip has that
    result: str


_KINDS = {
    "sum": _Kind(elementwise.add, ReduceType.SUM, "The sum"),
    "mean": _Kind(elementwise.add, ReduceType.SUM, "The mean"),
    "prod": _Kind(elementwise.mul, None, "The product"),
    "max": _Kind(elementwise.max, ReduceType.MAX, "The largest element"),
    "min": _Kind(elementwise.min, ReduceType.MIN, "The smallest element"),
    "any": _Kind(elementwise.max, ReduceType.MAX, "For elements that are 0 or 1, the logical or"),
    "all": _Kind(elementwise.min, ReduceType.MIN, "For elements that are 0 or 1, the logical and"),
}
_ON_BYTES = {"any": (elementwise.bitwise_or, max), "all": (elementwise.bitwise_and, min)}


# Each column


def _reduce_columns(combine: Combine, dst: LocalTensor, src: Matrix, work: LocalTensor) -> None:
    """Fold the lower rows onto the upper ones, again and again. `work` may be the source itself."""
    while src.rows > 1:
        kept = ceil_div(src.rows, 2)
        lower, folded = src.some_rows(kept, src.rows - kept), src._replace(tensor=work, rows=kept)
        combine(work, src.tensor, lower.tensor, lower.span)
        if kept > lower.rows and work is not src.tensor:  # the middle row has no partner
            copy_elements(folded.at(kept - 1), src.at(kept - 1), src.columns)
        src = folded
    copy_elements(dst, src.tensor, src.columns)


def _reduce_byte_columns(name: str, dst: LocalTensor, src: Matrix, work: LocalTensor) -> None:
    """The vector unit takes the bytes in pairs. An odd one out is left to the scalar unit."""
    combine, choose = _ON_BYTES[name]
    if src.columns % 2:
        last = src.columns - 1
        dst.set_value(last, choose(src.at(row).get_value(last) for row in range(src.rows)))
    if src.columns > 1:
        pairs = Matrix(in_pairs(src.tensor), src.rows, src.columns // 2, src.pitch // 2)
        _reduce_columns(combine, in_pairs(dst), pairs, pairs.tensor if work is src.tensor else in_pairs(work))


# Each row


def _narrow(combine: Combine, src: Matrix, width: int, work: LocalTensor) -> Matrix:
    """Fold the right columns onto the left ones, until at most `width` are left. `work` may be the source itself."""
    if src.columns > width and work is not src.tensor:
        fits = work.get_size() // src.rows // width * width
        kept = min(fits, round_up(ceil_div(src.columns, 2), width))
        folded = Matrix(work, src.rows, kept, kept)
        copy_matrix(folded, src.some_columns(0, kept))
        for first, count in passes(src.columns - kept, kept):
            left = folded.some_columns(0, count)
            each_element(combine, left, left, src.some_columns(kept + first, count))
        src = folded
    while src.columns > width:
        kept = round_up(ceil_div(src.columns, 2), width)
        left = src.some_columns(0, src.columns - kept)
        each_element(combine, left, left, src.some_columns(kept, left.columns))
        src = src.some_columns(0, kept)
    return src


def _reduce_rows(kind: _Kind, dst: LocalTensor, src: Matrix, work: LocalTensor) -> None:
    """Once a row fits in a repeat, one instruction reduces up to 255 of them."""
    assert kind.in_a_repeat is not None
    src = _narrow(kind.combine, src, per_repeat(dst.dtype), work)
    for first, repeats in passes(src.rows, U8):
        form = src.columns, repeats, 1, 1, src.stride
        reduce_repeat(kind.in_a_repeat, dst[first:], src.at(first), *form, ReduceOrder.ORDER_ONLY_VALUE)


def _multiply_rows(dst: LocalTensor, src: Matrix, work: LocalTensor, column: LocalTensor) -> None:
    """No instruction multiplies a repeat's lanes. A sum of one lane picks a column, and the columns are multiplied."""
    src = _narrow(elementwise.mul, src, per_block(dst.dtype), work)
    for first, rows in passes(src.rows, column.get_size()):
        product = dst[first:]
        reduce_repeat(ReduceType.SUM, product, src.at(first), 1, rows, 1, 1, src.stride)
        for lane in range(1, src.columns):
            reduce_repeat(ReduceType.SUM, column, src.at(first), (1 << lane, 0), rows, 1, 1, src.stride)
            elementwise.mul(product, product, column, rows)


def _reduce_byte_rows(kind: _Kind, dst: LocalTensor, src: Matrix, scratch: Scratch) -> None:
    """The vector unit cannot reduce bytes, so each row is cast to half."""
    wide, results = scratch.take(half, src.pitch), scratch.take(half, src.rows)
    for row in range(src.rows):
        cast(wide, src.at(row), RoundMode.CAST_NONE, src.columns)
        _reduce_rows(kind, results[row:], Matrix(wide, 1, src.columns, src.pitch), wide)
    cast(dst, results, RoundMode.CAST_NONE, src.rows)


# The calls


def _reduce(name: str, dst: LocalTensor, src: Matrix, by_row: bool, scratch: Scratch, reuses: bool) -> None:
    def work() -> LocalTensor:
        """Without scratch there is either nothing to fold, or leave to fold the source."""
        return src.tensor if reuses or not scratch.room else scratch.take(dst.dtype, scratch.room)

    kind = _KINDS[name]
    if dst.dtype is uint8 and by_row:
        _reduce_byte_rows(kind, dst, src, scratch)
    elif dst.dtype is uint8:
        _reduce_byte_columns(name, dst, src, work())
    elif not by_row:
        _reduce_columns(kind.combine, dst, src, work())
    elif name == "prod":
        column = scratch.take(dst.dtype, REPEAT // dst.dtype.itemsize)
        _multiply_rows(dst, src, work(), column)
    else:
        _reduce_rows(kind, dst, src, work())
    if name == "mean":
        results, summed = (src.rows, src.columns) if by_row else (src.columns, src.rows)
        elementwise.muls(dst, dst, 1 / summed, results)


class PatternReduction(Protocol):
    """The signature of a reduction of each row or each column."""

    def __call__(
        self,
        dst: LocalTensor,
        src: LocalTensor,
        shape: Sequence[int],
        pattern: ReducePattern,
        tmp: LocalTensor | None = None,
        src_inner_pad: bool = True,
        is_reuse_source: bool = False,
    ) -> None: ...


def _form(arguments: str) -> Form:
    return Form(
        f"{arguments}, shape: const uint32_t*, _padded: bool srcInnerPad",
        template="class T, class Axes, is_reuse_source",
        computed={"shape": "wb::each(shape, 2)", "pattern": "Axes::value", "src_inner_pad": "srcInnerPad"},
    )


def _reduction(name: str) -> PatternReduction:
    op = f"reduce_{name}"

    def call(
        dst: LocalTensor,
        src: LocalTensor,
        shape: Sequence[int],
        pattern: ReducePattern,
        tmp: LocalTensor | None = None,
        src_inner_pad: bool = True,
        is_reuse_source: bool = False,
    ) -> None:
        require_types(REDUCED_TYPES[name], dst, src)
        nbytes = reduce_size(name, shape, src.dtype, pattern, src_inner_pad, is_reuse_source)
        rows, columns = matrix_shape(op, shape)
        matrix = Matrix(src, rows, columns, round_up(columns, per_block(src.dtype)))
        by_row = member(ReducePattern, pattern) is ReducePattern.AR
        target, source = bytes_of(dst, rows if by_row else columns), bytes_of(src, matrix.span)
        forbid_overlap(target, source)
        _reduce(name, dst, matrix, by_row, Scratch(tmp, nbytes, nbytes, target, source), is_reuse_source)
        if is_reuse_source:
            leave_unspecified(src[: matrix.span])

    doc = (
        f"{_KINDS[name].result} of each row (ReducePattern.AR) or each column (RA). The rows of src are padded to "
        "whole data blocks, and `shape` is without that. With `is_reuse_source`, src is destroyed. "
        f"Types: {', '.join(map(str, REDUCED_TYPES[name]))}."
    )
    return library_call(_form("dst, src"), _form("dst, src, tmp"))(named(call, op, doc))


reduce_sum = _reduction("sum")
reduce_mean = _reduction("mean")
reduce_prod = _reduction("prod")
reduce_max = _reduction("max")
reduce_min = _reduction("min")
reduce_any = _reduction("any")
reduce_all = _reduction("all")
