"""Steps that several formulas share. As in all formulas, the result comes first, and n is the count."""

from collections.abc import Sequence

from ...ops import exports as asc
from ...tensors import LocalTensor

_SMALL = 2**-7  # below this, the odd functions here are straight lines to five digits


def clamp(y: LocalTensor, x: LocalTensor, limit: float, n: int) -> None:
    """y = x, kept between -limit and limit."""
    asc.mins(y, x, limit, n)
    asc.maxs(y, y, -limit, n)


def subtract_from(y: LocalTensor, number: float, x: LocalTensor, n: int) -> None:
    """y = number - x."""
    asc.muls(y, x, -1, n)
    asc.adds(y, y, number, n)


def polynomial(y: LocalTensor, x: LocalTensor, coefficients: Sequence[float], n: int) -> None:
    """y = c0 + c1 x + c2 x ** 2 + ..., by Horner's rule. y is not x."""
    asc.muls(y, x, coefficients[-1], n)
    for coefficient in reversed(coefficients[1:-1]):
        asc.adds(y, y, coefficient, n)
        asc.mul(y, y, x, n)
    asc.adds(y, y, coefficients[0], n)


# Near 0, a formula such as e ** x - e ** -x loses its digits. So an odd function is computed
# as f(x) = f(magnitude(x)) * soft_sign(x), which draws a straight line through 0.


def magnitude(y: LocalTensor, x: LocalTensor, n: int) -> None:
    """y = |x|, or a small number if that is larger."""
    asc.abs(y, x, n)
    asc.maxs(y, y, _SMALL, n)


def times_soft_sign(y: LocalTensor, x: LocalTensor, sign: LocalTensor, n: int) -> None:
    """Multiply y by x / magnitude(x), which is left in `sign`."""
    clamp(sign, x, _SMALL, n)
    asc.muls(sign, sign, 1 / _SMALL, n)
    asc.mul(y, y, sign, n)
