"""The hyperbolic functions, and their inverses."""

import math

from ...lib import maths_sizes as sizes
from ...ops import exports as asc
from ...tensors import LocalTensor
from .signatures import unary
from .steps import magnitude, subtract_from, times_soft_sign


def _half_exponentials(up: LocalTensor, down: LocalTensor, x: LocalTensor, n: int) -> None:
    """up = e ** x / 2 and down = e ** -x / 2. Subtracting ln 2 halves the first before it can overflow."""
    asc.adds(up, x, -math.log(2), n)
    asc.exp(up, up, n)
    asc.duplicate(down, 0.25, n)
    asc.div(down, down, up, n)


@unary(sizes.get_sinh_max_min_tmp_size)
def sinh(y: LocalTensor, x: LocalTensor, t: LocalTensor, n: int) -> None:
    """dst = (e ** src - e ** -src) / 2."""
    magnitude(y, x, n)
    _half_exponentials(y, t, y, n)
    asc.sub(y, y, t, n)
    times_soft_sign(y, x, t, n)


@unary(sizes.get_cosh_max_min_tmp_size, in_place=True)
def cosh(y: LocalTensor, x: LocalTensor, t: LocalTensor, n: int) -> None:
    """dst = (e ** src + e ** -src) / 2."""
    asc.abs(y, x, n)
    _half_exponentials(y, t, y, n)
    asc.add(y, y, t, n)


@unary(sizes.get_tanh_max_min_tmp_size)
def tanh(y: LocalTensor, x: LocalTensor, t: LocalTensor, n: int) -> None:
    """dst = (1 - e ** (-2 src)) / (1 + e ** (-2 src))."""
    magnitude(y, x, n)
    asc.muls(y, y, -2, n)
    asc.exp(y, y, n)
    asc.adds(t, y, 1, n)
    subtract_from(y, 1, y, n)
    asc.div(y, y, t, n)
    times_soft_sign(y, x, t, n)


@unary(sizes.get_asinh_max_min_tmp_size)
def asinh(y: LocalTensor, x: LocalTensor, t: LocalTensor, n: int) -> None:
    """dst = ln(src + sqrt(src ** 2 + 1)), for src within ±65504."""
    magnitude(t, x, n)
    asc.mul(y, t, t, n)
    asc.adds(y, y, 1, n)
    asc.sqrt(y, y, n)
    asc.add(y, y, t, n)
    asc.ln(y, y, n)
    times_soft_sign(y, x, t, n)


@unary(sizes.get_acosh_max_min_tmp_size)
def acosh(y: LocalTensor, x: LocalTensor, t: LocalTensor, n: int) -> None:
    """dst = ln(src + sqrt(src ** 2 - 1)), for src from 1 to 65504."""
    asc.adds(y, x, 1, n)
    asc.adds(t, x, -1, n)
    asc.mul(y, y, t, n)
    asc.sqrt(y, y, n)
    asc.add(y, y, x, n)
    asc.ln(y, y, n)


@unary(sizes.get_atanh_max_min_tmp_size)
def atanh(y: LocalTensor, x: LocalTensor, t: LocalTensor, n: int) -> None:
    """dst = ln((1 + src) / (1 - src)) / 2. The vendor vouches for |src| between 0.001 and 0.99."""
    magnitude(t, x, n)
    asc.adds(y, t, 1, n)
    subtract_from(t, 1, t, n)
    asc.div(y, y, t, n)
    asc.ln(y, y, n)
    asc.muls(y, y, 0.5, n)
    times_soft_sign(y, x, t, n)
