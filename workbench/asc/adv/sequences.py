"""CumSum and Arange: each element follows from the one before it."""

from dataclasses import dataclass
from typing import Any

from ...machine.arguments import scalar_of
from ...machine.dtypes import float32, half, int16, int32
from ...machine.memory import round_up
from ...messages import Mistake
from ..enums import Named, RoundMode
from ..lib.row_sizes import cum_sum_sizes
from ..ops.cast import cast
from ..ops.declare import Enumeration, Form, Struct
from ..ops.elementwise import add, adds, muls
from ..ops.params import U32, require_in_range, upto
from ..ops.rearrange import create_vec_index
from ..tensors import LocalTensor
from .calls import current_call, library_call
from .matrix import Matrix, copy_elements, length, require_types, require_whole_blocks
from .scratch import Scratch, bytes_of, passes
from .transposing import transpose_matrix

_EXACT_IN_HALF = 2048  # whole numbers up to here

_DOWNWARDS = Mistake(
    "field-range/arange-step",
    "{call} is documented only for steps of 0 or more, and is given {step:g}.",
    "Count upwards, then multiply by -1.",
    "warning",
)


@Enumeration()
class CumSumAlgorithm(Named):
    """Only later chips have a choice. The 910B goes line by line."""

    CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY = range(2)


@Struct(fewest=1)
@dataclass(slots=True)
class CumSumConfig:
    """Whether the sums run along each row or down each column, and whether the last row is written out too."""

    is_last_axis: bool = True
    is_reuse_source: bool = False
    output_last_row: bool = False
    algorithm: CumSumAlgorithm = CumSumAlgorithm.CUMSUM_ALGORITHM_LINEBYLINE


@Struct(fewest=1)
@dataclass(slots=True)
class CumSumInfo:
    """`outter` rows of `inner` elements, which must be whole data blocks."""

    outter: int = upto(U32)
    inner: int = upto(U32)


def _form(arguments: str) -> Form:
    template = "class T = void, const CumSumConfig& Config = defaultCumSumConfig"
    return Form(arguments, template, computed={"config": "Config"})


@library_call(_form("dst, last_row, src, info"), _form("dst, last_row, src, tmp, info"))
def cum_sum(
    dst: LocalTensor,
    last_row: LocalTensor | None,
    src: LocalTensor,
    info: CumSumInfo,
    tmp: LocalTensor | None = None,
    config: CumSumConfig | None = None,
) -> None:
    """Running sums, made in float. Without a config they go along each row, and `last_row` gets dst's last.

    dst may be src. Types: half, float.
    """
    config = config or CumSumConfig(output_last_row=last_row is not None)
    require_in_range(config, CumSumConfig)
    require_in_range(info, CumSumInfo)
    require_types((half, float32), dst, src)
    rows, columns = length(info.outter, "outter"), length(info.inner, "inner")
    require_whole_blocks(columns, src.dtype)
    operands = [bytes_of(dst, rows * columns), bytes_of(src, rows * columns)]
    if config.output_last_row:
        require_types((half, float32), dst, last_row)  # type: ignore[arg-type]
        operands.append(bytes_of(last_row, columns))  # type: ignore[arg-type]
    sizes = cum_sum_sizes(rows, columns, src.dtype.itemsize, config.is_last_axis)
    scratch = Scratch(tmp, sizes.min, sizes.max, *operands)

    result, given = Matrix(dst, rows, columns, columns), Matrix(src, rows, columns, columns)
    if config.is_last_axis:
        _along_rows(result, given, scratch, each=scratch.room // sizes.min * 16)
    else:
        _down_columns(result, given, scratch.take(float32, given.span) if src.dtype is half else dst)
    if last_row is not None and config.output_last_row:
        copy_elements(last_row, result.at(rows - 1), columns)


def _down_columns(dst: Matrix, src: Matrix, wide: LocalTensor) -> None:
    """Add each row to the one below it. For half, `wide` has room for all of them in float."""
    if src.tensor.dtype is half:
        cast(wide, src.tensor, RoundMode.CAST_NONE, src.span)
        floats = src._replace(tensor=wide)
        _down_columns(floats, floats, wide)
        cast(dst.tensor, wide, RoundMode.CAST_NONE, src.span)
        return
    if dst is not src:
        copy_elements(dst.tensor, src.tensor, src.columns)
    for row in range(1, src.rows):
        add(dst.at(row), dst.at(row - 1), src.at(row), src.columns)


def _along_rows(dst: Matrix, src: Matrix, scratch: Scratch, each: int) -> None:
    """Lanes cannot add their neighbours, so the rows become columns, and afterwards rows again."""
    dtype = src.tensor.dtype
    turned, spare = scratch.take(dtype, each * src.columns), scratch.take(float32, each * src.columns)
    back = Matrix(spare.reinterpret_cast(dtype), each, src.columns, src.columns)
    for first, rows in passes(src.rows, each):
        columns = Matrix(turned, src.columns, round_up(rows, 16), round_up(rows, 16))
        transpose_matrix(columns, src.some_rows(first, rows))
        _down_columns(columns, columns, spare)
        transpose_matrix(back, columns)
        copy_elements(dst.at(first), back.tensor, rows * src.columns)


@library_call("dst, first_value, diff_value: wb::Number, count", also_called=("ArithProgression",))
def arange(dst: LocalTensor, first_value: Any, diff_value: Any, count: int) -> None:
    """dst[i] = first_value + i * diff_value. Types: half, float, int16, int32."""
    require_types((half, float32, int16, int32), dst)
    bytes_of(dst, length(count, "count"))
    first, step = scalar_of(first_value, dst.dtype).item(), scalar_of(diff_value, dst.dtype).item()
    if step < 0:
        core, op = current_call()
        core.remark(_DOWNWARDS.rule, lambda: _DOWNWARDS(call=op, step=step))
    for start, size in passes(count, _EXACT_IN_HALF if dst.dtype is half else count):
        # Counting from the element that is nearest to 0, no digits are lost in a subtraction.
        nearest = _nearest_to_zero(first + start * step, step, size)
        piece = dst[start:]
        create_vec_index(piece, -nearest, size)
        muls(piece, piece, step, size)
        adds(piece, piece, first + (start + nearest) * step, size)


def _nearest_to_zero(first: float, step: float, count: int) -> int:
    """Which element of a sequence that is."""
    crossing = -first / step if step else 0
    return round(min(crossing, count - 1)) if crossing > 0 else 0
