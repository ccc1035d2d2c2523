"""Rows of a tensor as a matrix, and element-wise calls over such matrices."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ...machine.arguments import ranged
from ...machine.costs import REPEAT
from ...machine.dtypes import DType, int16
from ...machine.faults import Fault
from ...machine.memory import DATA_BLOCK, ceil_div
from ...messages import Mistake
from ..ops.elementwise import muls
from ..ops.params import U8
from ..ops.vector import require_same
from ..ops.vector_params import BinaryRepeatParams, UnaryRepeatParams
from ..tensors import LocalTensor
from .calls import current_call
from .scratch import passes

_RAGGED = Mistake(
    "alignment/ragged-rows",
    "{call} needs rows that are whole data blocks, and a row of {columns:,} {dtype} is {nbytes:,} B.",
    "Pad each row to a multiple of {multiple} elements.",
)


class Matrix(NamedTuple):
    """`rows` by `columns` elements. Each row starts on a data block, `pitch` elements after the one before."""

    tensor: LocalTensor
    rows: int
    columns: int
    pitch: int

    def at(self, row: int, column: int = 0) -> LocalTensor:
        """A view that starts at this element."""
        return self.tensor[row * self.pitch + column :]

    def some_rows(self, first: int, count: int) -> "Matrix":
        return Matrix(self.at(first), count, self.columns, self.pitch)

    def some_columns(self, first: int, count: int) -> "Matrix":
        return Matrix(self.at(0, first), self.rows, count, self.pitch)

    @property
    def stride(self) -> int:
        """The pitch in data blocks."""
        return self.pitch // per_block(self.tensor.dtype)

    @property
    def span(self) -> int:
        """The elements from the first to the last, with the padding between rows."""
        return (self.rows - 1) * self.pitch + self.columns


def per_block(dtype: DType) -> int:
    return DATA_BLOCK // dtype.itemsize


def per_repeat(dtype: DType) -> int:
    return REPEAT // dtype.itemsize


def each_element(call: Callable[..., None], dst: Matrix, *sources: Matrix, scalar: Any = None) -> None:
    """Make an element-wise call over matrices of one shape, and leave their padding alone.

    A repeat takes one row of a strip that is 256 B wide. Where the rows are few or far apart, each gets its own call.
    """
    matrices, scalars = (dst, *sources), () if scalar is None else (scalar,)
    lanes, strides = per_repeat(dst.tensor.dtype), [matrix.stride for matrix in matrices]
    if max(strides) > U8 or dst.rows <= ceil_div(dst.columns, lanes):
        for row in range(dst.rows):
            call(*[matrix.at(row) for matrix in matrices], *scalars, dst.columns)
        return
    params = BinaryRepeatParams(1, 1, 1, *strides) if len(sources) == 2 else UnaryRepeatParams(1, 1, *strides)
    for row, repeats in passes(dst.rows, U8):
        for column, mask in passes(dst.columns, lanes):
            call(*[matrix.at(row, column) for matrix in matrices], *scalars, mask, repeats, params)


def copy_matrix(dst: Matrix, src: Matrix) -> None:
    """Multiplying by 1 copies any number of elements, and keeps the sign of a zero."""
    each_element(muls, dst, src, scalar=1)


def copy_elements(dst: LocalTensor, src: LocalTensor, count: int) -> None:
    muls(dst, src, 1, count)


def in_pairs(tensor: LocalTensor) -> LocalTensor:
    """The same bytes, two to an element. The vector unit computes on nothing narrower."""
    return to_block_end(tensor).reinterpret_cast(int16)


def to_block_end(tensor: LocalTensor) -> LocalTensor:
    """The same tensor, with the rest of its last data block, which is always within its buffer."""
    size = ceil_div(tensor.get_size(), per_block(tensor.dtype)) * per_block(tensor.dtype)
    return tensor._view(tensor._start, size, tensor.dtype)


def require_types(types: tuple[DType, ...], *tensors: LocalTensor) -> None:
    """The operands of the library call are in UB, and share one of these types."""
    require_same(*current_call(), types, *tensors)


def require_whole_blocks(columns: int, dtype: DType) -> None:
    if columns % per_block(dtype):
        sizes: dict[str, Any] = {"nbytes": columns * dtype.itemsize, "multiple": per_block(dtype)}
        raise Fault(_RAGGED(call=current_call()[1], columns=columns, dtype=dtype, **sizes))


def length(value: Any, name: str) -> int:
    """A number of rows or columns, of which there must be at least one."""
    return ranged(value, name, low=1)
