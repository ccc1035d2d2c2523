"""Sum and Mean: one number for each row, added in pairs."""

from dataclasses import dataclass

from ...machine.arguments import element_type
from ...machine.dtypes import DType, float32, half
from ...machine.faults import Fault
from ...machine.memory import ceil_div, round_up
from ...messages import Mistake
from ..enums import RoundMode
from ..lib.row_sizes import mean_size, sum_size
from ..ops.cast import cast
from ..ops.declare import Form, Struct
from ..ops.elementwise import muls
from ..ops.group_reductions import whole_reduce_sum
from ..ops.params import U8, U32, require_in_range, upto
from ..tensors import LocalTensor
from .calls import current_call, library_call
from .matrix import Matrix, length, per_block, per_repeat, require_types
from .scratch import Scratch, bytes_of, forbid_overlap, leave_unspecified, passes

_INNER = Mistake(
    "field-range/inner",
    "{call} is given an {field.inner} of {inner:,} for rows of {n:,} {dtype}, and it must be {padded:,}.",
    "{field.inner} is {field.n} rounded up to whole data blocks: the distance from one row to the next.",
)
_ACCUMULATOR = Mistake(
    "dtype/mean-accumulator",
    "{api.mean} cannot add up {dtype} in {given}.",
    "It adds half in half or in float, and float in float.",
)


@Struct(fewest=1)
@dataclass(slots=True)
class SumParams:
    """`outter` rows of `n` elements, which lie `inner` apart: n, rounded up to whole data blocks."""

    outter: int = upto(U32, 1)
    inner: int = upto(U32)
    n: int = upto(U32)


@Struct(fewest=1)
@dataclass(slots=True)
class MeanParams:
    """The rows of `mean`, as in SumParams."""

    outter: int = upto(U32, 1)
    inner: int = upto(U32)
    n: int = upto(U32)


@library_call("dst, src, params", "dst, src, tmp, params")
def sum(dst: LocalTensor, src: LocalTensor, params: SumParams, tmp: LocalTensor | None = None) -> None:
    """dst[i] = the sum of row i. The rest of dst's last data block is unspecified. Types: half, float."""
    require_in_range(params, SumParams)
    matrix = _rows_of(dst, src, params)
    scratch = _scratch(dst, matrix, tmp, sum_size(matrix.columns, src.dtype.itemsize))
    _sum_rows(dst, matrix, scratch.take(src.dtype, scratch.room))
    _leave_the_rest(dst, matrix.rows)


def _mean_form(arguments: str) -> Form:
    return Form(
        arguments,
        template="class T = void, class Acc = T, bool IsReuseSource = false, bool IsBasicBlock = false, int ReduceDim = -1",
        computed={"acc_type": "wb::type_or<Acc>(src)"},
    )


@library_call(_mean_form("dst, src, params"), _mean_form("dst, src, tmp, params"))
def mean(
    dst: LocalTensor,
    src: LocalTensor,
    params: MeanParams,
    tmp: LocalTensor | None = None,
    acc_type: DType | None = None,
) -> None:
    """dst[i] = the mean of row i, as in `sum`. An `acc_type` of float keeps a sum of half from overflowing."""
    require_in_range(params, MeanParams)
    matrix = _rows_of(dst, src, params)
    adds_in = src.dtype if acc_type is None else element_type(acc_type)
    if adds_in not in (src.dtype, float32):
        raise Fault(_ACCUMULATOR(dtype=src.dtype, given=adds_in))
    scratch = _scratch(dst, matrix, tmp, mean_size(matrix.columns, src.dtype.itemsize, adds_in.itemsize))
    if adds_in is src.dtype:
        _sum_rows(dst, matrix, scratch.take(src.dtype, scratch.room))
        muls(dst, dst, 1 / matrix.columns, matrix.rows)
    else:
        _mean_in_float(dst, matrix, scratch)
    _leave_the_rest(dst, matrix.rows)


def _mean_in_float(dst: LocalTensor, src: Matrix, scratch: Scratch) -> None:
    wide, partials = scratch.take(float32, src.pitch), scratch.take(float32, scratch.room)
    narrow = partials.reinterpret_cast(half)
    for row in range(src.rows):
        cast(wide, src.at(row), RoundMode.CAST_NONE, src.columns)
        _sum_row(wide, wide, src.columns, partials)
        muls(wide, wide, 1 / src.columns, 1)
        cast(narrow, wide, RoundMode.CAST_NONE, 1)
        _sum_repeats(dst[row:], narrow, 1)  # only a reduction can write inside a data block


def _sum_rows(dst: LocalTensor, src: Matrix, partials: LocalTensor) -> None:
    if src.columns <= per_repeat(dst.dtype):  # a row is one repeat
        for first, repeats in passes(src.rows, U8):
            whole_reduce_sum(dst[first:], src.at(first), src.columns, repeats, 1, 1, src.stride)
        return
    for row in range(src.rows):
        _sum_row(dst[row:], src.at(row), src.columns, partials)


def _sum_row(dst: LocalTensor, row: LocalTensor, count: int, partials: LocalTensor) -> None:
    """Sum each repeat, then those sums, and so on. If they do not all fit, the first holds the total so far."""
    lanes, held, done = per_repeat(row.dtype), 0, 0
    while done < count:
        while held > 1:
            held = _sum_repeats(partials, partials, held)
        piece = min(count - done, (partials.get_size() - held) * lanes)
        held += _sum_repeats(partials[held:], row[done:], piece)
        done += piece
    while held > lanes:
        held = _sum_repeats(partials, partials, held)
    _sum_repeats(dst, partials, held)


def _sum_repeats(dst: LocalTensor, src: LocalTensor, count: int) -> int:
    """Write one sum for each 256 B of src, and return how many that is."""
    lanes = per_repeat(src.dtype)
    full, rest = divmod(count, lanes)
    for first, repeats in passes(full, U8):
        whole_reduce_sum(dst[first:], src[first * lanes :], lanes, repeats, 1, 1, 8)
    if rest:
        whole_reduce_sum(dst[full:], src[full * lanes :], rest, 1, 1, 1, 8)
    return ceil_div(count, lanes)


def _rows_of(dst: LocalTensor, src: LocalTensor, params: SumParams | MeanParams) -> Matrix:
    require_types((half, float32), dst, src)
    rows, n = length(params.outter, "outter"), length(params.n, "n")
    padded = round_up(n, per_block(src.dtype))
    if params.inner != padded:
        raise Fault(_INNER(call=current_call()[1], inner=params.inner, n=n, dtype=src.dtype, padded=padded))
    return Matrix(src, rows, n, padded)


def _scratch(dst: LocalTensor, src: Matrix, tmp: LocalTensor | None, nbytes: int) -> Scratch:
    target, source = bytes_of(dst, src.rows), bytes_of(src.tensor, src.span)
    forbid_overlap(target, source)
    return Scratch(tmp, nbytes, nbytes, target, source)


def _leave_the_rest(dst: LocalTensor, rows: int) -> None:
    end = min(round_up(rows, per_block(dst.dtype)), dst.get_size())
    leave_unspecified(dst[rows:end])
