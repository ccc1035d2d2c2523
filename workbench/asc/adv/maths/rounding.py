"""Rounding to whole numbers, which stay in their floating type, and the parts of a number."""

from ...lib import maths_sizes as sizes
from ...lib.declare import Shape, TmpSize
from ...lib.platform import PlatformAscendC
from ...ops import exports as asc
from ...tensors import LocalTensor
from .signatures import unary
from .steps import clamp

_COUNT_REQUIRED = ("count", "tmp, count")  # in C++


def _round_sizes(shape: Shape, type_size: int, is_reuse_source: bool = False) -> TmpSize:
    return sizes.get_round_max_min_tmp_size(PlatformAscendC(), shape, type_size)


@unary(sizes.get_floor_max_min_tmp_size, *_COUNT_REQUIRED, in_place=True)
def floor(y: LocalTensor, x: LocalTensor, n: int) -> None:
    """dst = src, rounded down."""
    asc.cast(y, x, asc.RoundMode.CAST_FLOOR, n)


@unary(sizes.get_ceil_max_min_tmp_size, *_COUNT_REQUIRED, in_place=True)
def ceil(y: LocalTensor, x: LocalTensor, n: int) -> None:
    """dst = src, rounded up."""
    asc.cast(y, x, asc.RoundMode.CAST_CEIL, n)


@unary(_round_sizes, *_COUNT_REQUIRED, in_place=True, may_overlap=True)
def round(y: LocalTensor, x: LocalTensor, n: int) -> None:
    """dst = the whole number nearest to src. A tie goes to the even one."""
    asc.cast(y, x, asc.RoundMode.CAST_RINT, n)


@unary(sizes.get_trunc_max_min_tmp_size, in_place=True, may_overlap=True)
def trunc(y: LocalTensor, x: LocalTensor, n: int) -> None:
    """dst = src, rounded towards 0."""
    asc.cast(y, x, asc.RoundMode.CAST_TRUNC, n)


@unary(sizes.get_frac_max_min_tmp_size)
def frac(y: LocalTensor, x: LocalTensor, n: int) -> None:
    """dst = src - trunc(src), which has the sign of src."""
    asc.cast(y, x, asc.RoundMode.CAST_TRUNC, n)
    asc.sub(y, x, y, n)


@unary(sizes.get_sign_max_min_tmp_size, in_place=True)
def sign(y: LocalTensor, x: LocalTensor, n: int) -> None:
    """dst = -1, 0 or 1, as src is negative, zero or positive."""
    asc.muls(y, x, 2.0**75, n)  # twice this takes even the smallest float past 1
    asc.muls(y, y, 2.0**75, n)
    clamp(y, y, 1, n)
