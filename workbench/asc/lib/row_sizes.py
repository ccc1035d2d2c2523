"""The scratch that broadcasts, sums, reductions and sequences take. The figures are the vendor's, in bytes."""

import math
from collections.abc import Callable
from typing import Any

from ...machine.arguments import element_type, member, ranged
from ...machine.costs import REPEAT
from ...machine.dtypes import DType, float32, half, uint8
from ...machine.faults import Fault
from ...machine.memory import DATA_BLOCK, ceil_div, round_up
from ...messages import Mistake
from ..call import named
from ..enums import Named
from ..ops.declare import Enumeration
from .declare import Shape, TmpSize, dimensions, host_function
from .maths_sizes import Factor
from .platform import PlatformAscendC

REDUCED_TYPES = {
    "sum": (float32,),
    "mean": (float32,),
    "prod": (float32,),
    "max": (half, float32),
    "min": (half, float32),
    "any": (uint8, float32),
    "all": (uint8, float32),
}

_NO_BROADCAST = Mistake(
    "field-range/broadcast-shapes",
    "{api.broadcast} cannot make the shape {dst} from {src}.",
    "Both have one axis or both two, and each length of the source is 1 or that of the destination. "
    "The kernel's call takes the destination's shape first, and the host's the source's.",
)
_NOT_A_MATRIX = Mistake(
    "field-range/matrix-shape", "{call} takes a shape of two lengths, each at least 1, and not {shape}."
)
_UNPADDED = Mistake(
    "field-range/inner-pad",
    "{call} has no form with {field.src_inner_pad} false on this chip.",
    "Pad each row to whole data blocks, give the shape without the padding, and pass true.",
)
_TYPE_SIZE = Mistake("dtype/element-size", "{call} takes no elements of {size} B.", "It takes {sizes} B.")
_REDUCED_TYPE = Mistake("dtype/reduced-type", "{call} takes no {dtype}.", "It takes {types}.")


@Enumeration(base="uint32_t")
class ReducePattern(Named):
    """Which axis of a matrix is reduced (R), and which is kept (A): AR reduces each row, and RA each column."""

    AR, RA = range(2)


def _exactly(nbytes: int) -> TmpSize:
    return TmpSize(nbytes, nbytes)


def _require_size(op: str, size: int, sizes: tuple[int, ...] = (2, 4)) -> None:
    if size not in sizes:
        raise Fault(_TYPE_SIZE(call=op, size=size, sizes=", ".join(map(str, sizes))))


def matrix_shape(op: str, shape: Shape) -> tuple[int, int]:
    """The rows and columns of a shape that a caller gave."""
    lengths = dimensions(shape)
    if len(lengths) != 2 or 0 in lengths:
        raise Fault(_NOT_A_MATRIX(call=op, shape=str(list(lengths))))
    return lengths[0], lengths[1]


def broadcast_sizes(src: tuple[int, ...], dst: tuple[int, ...], type_size: int) -> TmpSize:
    """For few rows the vendor's most is below its least. Either is enough."""
    fits = len(src) == len(dst) and all(given in (1, made) for given, made in zip(src, dst, strict=True))
    if not fits or len(dst) not in (1, 2) or 0 in (*src, *dst):
        raise Fault(_NO_BROADCAST(src=str(list(src)), dst=str(list(dst))))
    given, made = math.prod(src), math.prod(dst)
    copies = 0
    if type_size == 1:  # bytes are spread as half
        type_size, copies = 2, round_up(2 * given) + round_up(2 * made)
    if given in (1, made):
        return _exactly(copies + DATA_BLOCK if copies else 0)
    if src[0] == 1:
        return _exactly(copies + DATA_BLOCK)
    (rows, columns), block = dst, DATA_BLOCK // type_size
    padded_row = round_up(columns * type_size) if columns % block else 0
    most = DATA_BLOCK * round_up(rows, 8) + rows * padded_row
    return TmpSize(copies + most, copies + block * (DATA_BLOCK + padded_row))


@host_function(name="GetBroadCastMaxMinTmpSize")
def get_broadcast_max_min_tmp_size(
    platform: PlatformAscendC, src_shape: Shape, dst_shape: Shape, type_size: int, is_reuse_source: bool
) -> TmpSize:
    """The scratch of `broadcast`. Here the source's shape comes first."""
    _require_size("broadcast", type_size, (1, 2, 4))
    return broadcast_sizes(dimensions(src_shape), dimensions(dst_shape), type_size)


def sum_size(n: int, type_size: int) -> int:
    """One partial sum for each repeat of a row."""
    return round_up(type_size * ceil_div(n * type_size, REPEAT))


@host_function()
def get_sum_max_min_tmp_size(n: int, type_size: int, is_reuse_source: bool) -> TmpSize:
    """The scratch of `sum`, for rows of `n` elements."""
    _require_size("sum", type_size)
    return _exactly(sum_size(ranged(n, "n", low=1), type_size))


def mean_size(n: int, type_size: int, acc_size: int) -> int:
    """One byte for each repeat of a row, and a copy of the row if it is widened."""
    widened = round_up(n * type_size) // type_size * acc_size if acc_size > type_size else 0
    return round_up(ceil_div(n * acc_size, REPEAT)) + widened


@host_function()
def get_mean_max_min_tmp_size(
    n: int, src_type_size: int, acc_type_size: int, is_reuse_source: bool
) -> TmpSize:
    """The scratch of `mean`, for rows of `n` elements that are summed in a type of `acc_type_size` bytes."""
    _require_size("mean", src_type_size)
    _require_size("mean", acc_type_size, (2, 4) if src_type_size == 2 else (4,))
    return _exactly(mean_size(ranged(n, "n", low=1), src_type_size, acc_type_size))


@host_function()
def get_mean_tmp_buffer_factor_size(type_size: int) -> Factor:
    """The scratch of `mean`, as a multiple of its data."""
    return Factor(1)


def _power_within(length: int, strictly: bool) -> int:
    """The largest power of two up to this length, or below it."""
    if strictly and length > 1:
        length -= 1
    return 1 << (length.bit_length() - 1)


def reduce_size(
    kind: str, shape: Shape, dtype: DType, pattern: ReducePattern, inner_pad: bool, reuses: bool
) -> int:
    """The scratch of a pattern reduction. `kind` is a key of REDUCED_TYPES."""
    op = f"reduce_{kind}"
    rows, columns = matrix_shape(op, shape)
    if not inner_pad:
        raise Fault(_UNPADDED(call=op))
    if dtype not in REDUCED_TYPES[kind]:
        raise Fault(_REDUCED_TYPE(call=op, dtype=dtype, types=", ".join(map(str, REDUCED_TYPES[kind]))))
    row = columns * dtype.itemsize
    if member(ReducePattern, pattern) is ReducePattern.RA:
        return 0 if reuses else _power_within(rows, strictly=True) * round_up(row)
    if dtype is uint8:
        return 2 * round_up(row) + rows * DATA_BLOCK
    folded_row = _power_within(columns, strictly=rows > 1) * dtype.itemsize
    if kind == "prod":
        return REPEAT if reuses else REPEAT + max(folded_row, DATA_BLOCK) + rows * DATA_BLOCK
    if reuses:
        return 0
    if kind in ("sum", "mean"):
        return rows * folded_row if row > REPEAT else 0
    if row <= DATA_BLOCK:
        return 0
    return rows * (DATA_BLOCK if row < REPEAT else REPEAT)


def _reduce_sizes(kind: str) -> Callable[[Shape, Any, ReducePattern, bool, bool], TmpSize]:
    def sizes(
        shape: Shape, dtype: DType, pattern: ReducePattern, is_src_inner_pad: bool, is_reuse_source: bool
    ) -> TmpSize:
        dtype = element_type(dtype)
        return _exactly(reduce_size(kind, shape, dtype, pattern, is_src_inner_pad, is_reuse_source))

    doc = f"The scratch of `adv.reduce_{kind}`. The shape is without padding."
    return host_function()(named(sizes, f"get_reduce_{kind}_max_min_tmp_size", doc))


get_reduce_sum_max_min_tmp_size = _reduce_sizes("sum")
get_reduce_mean_max_min_tmp_size = _reduce_sizes("mean")
get_reduce_prod_max_min_tmp_size = _reduce_sizes("prod")
get_reduce_max_max_min_tmp_size = _reduce_sizes("max")
get_reduce_min_max_min_tmp_size = _reduce_sizes("min")
get_reduce_any_max_min_tmp_size = _reduce_sizes("any")
get_reduce_all_max_min_tmp_size = _reduce_sizes("all")


def cum_sum_sizes(rows: int, columns: int, type_size: int, is_last_axis: bool) -> TmpSize:
    """Along the rows it works on transposed copies of 16 rows or more. Down the columns, half needs a float copy."""
    if not is_last_axis:
        return _exactly(4 * rows * columns if type_size == 2 else 0)
    each_row = columns * (6 if type_size == 2 else 8)
    return TmpSize(each_row * round_up(rows, 16), each_row * 16)


@host_function()
def get_cum_sum_max_min_tmp_size(
    shape: Shape, type_size: int, is_last_axis: bool, is_reuse_source: bool
) -> TmpSize:
    """The scratch of `cum_sum`."""
    _require_size("cum_sum", type_size)
    return cum_sum_sizes(*matrix_shape("cum_sum", shape), type_size, is_last_axis)


@host_function(also_called=("GetArithProgressionMaxMinTmpSize",))
def get_arange_max_min_tmp_size() -> TmpSize:
    """`arange` takes no scratch."""
    return _exactly(0)
