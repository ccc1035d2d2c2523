"""The trigonometric functions, and their inverses. Each narrows its argument, then sums a Taylor series."""

import math

from ...lib import maths_sizes as sizes
from ...ops import exports as asc
from ...tensors import LocalTensor
from .signatures import unary
from .steps import clamp, polynomial, subtract_from

# These add up to pi. All but the last have so few bits that their product with a count of half turns is exact.
_PARTS_OF_PI = (201 / 2**6, 254 / 2**18, -172 / 2**27, 136 / 2**36, 5.1266883e-12)
_SINE_SERIES = [(-1) ** k / math.factorial(2 * k + 1) for k in range(6)]
_ARCTANGENT_SERIES = [(-1) ** k / (2 * k + 1) for k in range(8)]


def _sine(y: LocalTensor, x: LocalTensor, rest: LocalTensor, k: LocalTensor, shift: float, n: int) -> None:
    """y = sin(x + shift * pi). That angle is k pi + rest, and its sine is (-1) ** k * sin(rest)."""
    asc.muls(k, x, 1 / math.pi, n)
    asc.adds(k, k, shift, n)
    asc.cast(k, k, asc.RoundMode.CAST_RINT, n)

    asc.adds(rest, x, 0, n)
    asc.adds(y, k, -shift, n)
    for part in _PARTS_OF_PI:
        asc.axpy(rest, y, -part, n)

    asc.muls(y, k, 0.5, n)  # (-1) ** k = 4 floor(k / 2) - 2 k + 1
    asc.cast(y, y, asc.RoundMode.CAST_FLOOR, n)
    asc.muls(y, y, 4, n)
    asc.axpy(y, k, -2, n)
    asc.adds(y, y, 1, n)
    asc.mul(rest, rest, y, n)

    asc.mul(k, rest, rest, n)
    polynomial(y, k, _SINE_SERIES, n)
    asc.mul(y, y, rest, n)
    clamp(y, y, 1, n)  # rounding may have overshot


@unary(sizes.get_sin_max_min_tmp_size, reuses_source=True, in_place=True)
def sin(y: LocalTensor, x: LocalTensor, rest: LocalTensor, k: LocalTensor, n: int) -> None:
    """dst = the sine of src, for src within ±65504. With `is_reuse_source`, a float src is overwritten."""
    _sine(y, x, rest, k, 0, n)


@unary(sizes.get_cos_max_min_tmp_size, reuses_source=True, in_place=True)
def cos(y: LocalTensor, x: LocalTensor, rest: LocalTensor, k: LocalTensor, n: int) -> None:
    """dst = the cosine of src, for src within ±65504. With `is_reuse_source`, a float src is overwritten."""
    _sine(y, x, rest, k, 0.5, n)


@unary(sizes.get_tan_max_min_tmp_size, in_place=True)
def tan(
    y: LocalTensor, x: LocalTensor, cosine: LocalTensor, rest: LocalTensor, k: LocalTensor, n: int
) -> None:
    """dst = the tangent of src, for src within ±65504."""
    _sine(cosine, x, rest, k, 0.5, n)
    _sine(y, x, rest, k, 0, n)
    asc.div(y, y, cosine, n)


def _halve_angle(tangent: LocalTensor, t: LocalTensor, n: int) -> None:
    """tan(a / 2) = tan(a) / (1 + sqrt(1 + tan(a) ** 2))."""
    asc.mul(t, tangent, tangent, n)
    asc.adds(t, t, 1, n)
    asc.sqrt(t, t, n)
    asc.adds(t, t, 1, n)
    asc.div(tangent, tangent, t, n)


def _angle_from_half(y: LocalTensor, tangent: LocalTensor, t: LocalTensor, n: int) -> None:
    """y = the angle whose half has this tangent. The series is quick for a quarter of the angle."""
    _halve_angle(tangent, t, n)
    asc.mul(t, tangent, tangent, n)
    polynomial(y, t, [4 * coefficient for coefficient in _ARCTANGENT_SERIES], n)
    asc.mul(y, y, tangent, n)


def _arcsine(y: LocalTensor, x: LocalTensor, tangent: LocalTensor, t: LocalTensor, n: int) -> None:
    """tan(a / 2) = sin(a) / (1 + cos(a))."""
    subtract_from(tangent, 1, x, n)
    asc.adds(t, x, 1, n)
    asc.mul(t, t, tangent, n)
    asc.sqrt(t, t, n)
    asc.adds(t, t, 1, n)
    asc.div(tangent, x, t, n)
    _angle_from_half(y, tangent, t, n)


@unary(sizes.get_atan_max_min_tmp_size, in_place=True)
def atan(y: LocalTensor, x: LocalTensor, tangent: LocalTensor, t: LocalTensor, n: int) -> None:
    """dst = the angle whose tangent is src."""
    clamp(tangent, x, 1e18, n)  # so that its square is finite
    _halve_angle(tangent, t, n)
    _angle_from_half(y, tangent, t, n)


@unary(sizes.get_asin_max_min_tmp_size, in_place=True)
def asin(y: LocalTensor, x: LocalTensor, tangent: LocalTensor, t: LocalTensor, n: int) -> None:
    """dst = the angle whose sine is src, for src within ±1."""
    _arcsine(y, x, tangent, t, n)


@unary(sizes.get_acos_max_min_tmp_size, in_place=True)
def acos(y: LocalTensor, x: LocalTensor, tangent: LocalTensor, t: LocalTensor, n: int) -> None:
    """dst = the angle whose cosine is src, for src within ±1."""
    _arcsine(y, x, tangent, t, n)
    subtract_from(y, math.pi / 2, y, n)
    asc.relu(y, y, n)  # rounding may have overshot
