"""Powers, of floating and of whole numbers."""

from typing import Any

from ....machine.dtypes import int32, uint32
from ...lib import maths_sizes as sizes
from ...ops import exports as asc
from ...tensors import LocalTensor, Tensor
from ..calls import library_call
from .formula import Formula, apply
from .signatures import FLOATS, TmpOrCount, forms, scratch_and_count
from .steps import clamp, subtract_from

_ALL_EVEN = 2.0**24  # every float from here on is an even number


def _bits(x: LocalTensor) -> LocalTensor:
    return x.reinterpret_cast(int32)


def _keep_where_nonzero(y: LocalTensor, x: LocalTensor, flag: LocalTensor, n: int) -> None:
    """Make y 0 where x is. Multiplying its bits by 0 or 1 clears even an inf or a NaN."""
    asc.abs(flag, x, n)
    asc.mins(_bits(flag), _bits(flag), 1, n)
    asc.mul(_bits(y), _bits(y), _bits(flag), n)


def _floating_power(
    y: LocalTensor, a: LocalTensor, b: LocalTensor, sign: LocalTensor, t: LocalTensor, u: LocalTensor, n: int
) -> None:
    """y = e ** (b ln |a|), made negative for a negative a and an odd b."""
    asc.abs(u, a, n)
    asc.sub(_bits(sign), _bits(a), _bits(u), n)  # the sign bit of a

    # If b is no whole number, a gets its sign back, and ln makes a NaN of that.
    clamp(t, b, _ALL_EVEN, n)
    asc.cast(y, t, asc.RoundMode.CAST_TRUNC, n)
    asc.sub(t, t, y, n)
    asc.adds(_bits(y), _bits(sign), 0, n)
    _keep_where_nonzero(y, t, t, n)
    asc.add(_bits(u), _bits(u), _bits(y), n)

    asc.ln(u, u, n)
    asc.mul(y, u, b, n)
    _keep_where_nonzero(y, u, t, n)  # 1 ** b is 1, whatever b is
    _keep_where_nonzero(y, b, t, n)  # and so is a ** 0
    asc.exp(y, y, n)

    # b is odd if half of it ends in .5. Add the sign, and take it away again everywhere else.
    clamp(t, b, _ALL_EVEN, n)
    asc.muls(t, t, 0.5, n)
    asc.cast(u, t, asc.RoundMode.CAST_FLOOR, n)
    asc.sub(t, t, u, n)
    asc.adds(t, t, -0.5, n)
    asc.add(_bits(y), _bits(y), _bits(sign), n)
    _keep_where_nonzero(sign, t, t, n)
    asc.sub(_bits(y), _bits(y), _bits(sign), n)


def _bit(y: LocalTensor, x: LocalTensor, position: int, n: int) -> None:
    """y = one bit of x, as 0 or 1."""
    unsigned = y.reinterpret_cast(uint32)
    asc.shift_left(unsigned, x.reinterpret_cast(uint32), 31 - position, n)
    asc.shift_right(unsigned, unsigned, 31, n)


def _whole_power(
    y: LocalTensor,
    a: LocalTensor,
    b: LocalTensor,
    square: LocalTensor,
    bit: LocalTensor,
    factor: LocalTensor,
    n: int,
) -> None:
    """Square a again and again, and multiply the squares that the bits of b choose."""
    # With a negative b, only an a of 1 or -1 leaves anything: y starts as 0 if |a| > 1 and b < 0, and else as 1.
    clamp(y, a, 2, n)
    asc.mul(y, y, y, n)
    asc.shift_right(y, y, 2, n)
    _bit(bit, b, 31, n)
    asc.mul(y, y, bit, n)
    subtract_from(y, 1, y, n)

    asc.adds(square, a, 0, n)
    for position in range(31):
        _bit(bit, b, position, n)
        asc.adds(factor, square, -1, n)  # factor = bit * (square - 1) + 1
        asc.mul(factor, factor, bit, n)
        asc.adds(factor, factor, 1, n)
        asc.mul(y, y, factor, n)
        asc.mul(square, square, square, n)


@library_call(
    *forms("dst, src0: wb::In, src1: wb::In"),
    *forms("dst, src0: wb::In, src1"),
    *forms("dst, src0, src1: wb::In"),
)
def power(
    dst: LocalTensor,
    src0: Any,
    src1: Any,
    tmp: TmpOrCount = None,
    count: TmpOrCount = None,
    is_reuse_source: bool = False,
    *,
    temp_buffer: LocalTensor | None = None,
) -> None:
    """dst = src0 ** src1, of which one may be a number. No two tensors may overlap. Types: half, float, int32."""
    is_tensor = [isinstance(source, Tensor) for source in (src0, src1)]
    tensors: list[Any] = [source for source in (src0, src1) if isinstance(source, Tensor)]
    tmp, count = scratch_and_count((*FLOATS, int32), dst, tensors or [src0], tmp, count, temp_buffer)
    is_int, type_size = dst.dtype is int32, dst.dtype.itemsize
    factor = sizes.get_power_tmp_buffer_factor_size(is_tensor[0], is_tensor[1], is_int, type_size)
    formula = Formula(_whole_power if is_int else _floating_power, work=3)
    apply(formula, dst, [src0, src1], tmp, count, sizes.power_sizes(factor, count, type_size))
