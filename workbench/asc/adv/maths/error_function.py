"""The error function, and its complement."""

from ...lib import maths_sizes as sizes
from ...ops import exports as asc
from ...tensors import LocalTensor
from .signatures import unary
from .steps import magnitude, polynomial, subtract_from, times_soft_sign

# erfc(a) * e ** (a * a) / t as a polynomial in t = 2 / (2 + a). It interpolates math.erfc at the
# Chebyshev points of t in [1/6, 1], which is a in [0, 10], and is right to 1e-7 of the value there.
_TAIL = (
    0.282082674,
    0.282445042,
    0.242572893,
    0.204853655,
    -0.0318417578,
    0.285697711,
    -0.493863649,
    0.28776831,
    -0.059714919,
)


def _tail(y: LocalTensor, x: LocalTensor, a: LocalTensor, t: LocalTensor, n: int) -> None:
    """y = erfc(magnitude(x))."""
    magnitude(a, x, n)
    asc.adds(y, a, 2, n)
    asc.duplicate(t, 2, n)
    asc.div(t, t, y, n)
    polynomial(y, t, _TAIL, n)
    asc.mul(y, y, t, n)
    asc.mul(a, a, a, n)
    asc.muls(a, a, -1, n)
    asc.exp(a, a, n)
    asc.mul(y, y, a, n)


@unary(sizes.get_erf_max_min_tmp_size)
def erf(y: LocalTensor, x: LocalTensor, a: LocalTensor, t: LocalTensor, n: int) -> None:
    """dst = the error function of src."""
    _tail(y, x, a, t, n)
    subtract_from(y, 1, y, n)
    times_soft_sign(y, x, t, n)


@unary(sizes.get_erfc_max_min_tmp_size)
def erfc(y: LocalTensor, x: LocalTensor, a: LocalTensor, t: LocalTensor, n: int) -> None:
    """dst = 1 - erf(src), without losing the digits of a small result."""
    _tail(y, x, a, t, n)
    times_soft_sign(y, x, t, n)  # erfc(x) = sign * erfc(|x|) + 1 - sign
    subtract_from(t, 1, t, n)
    asc.add(y, y, t, n)
