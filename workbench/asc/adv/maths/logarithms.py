"""Logarithms."""

import math

from ...lib import maths_sizes as sizes
from ...ops import exports as asc
from ...tensors import LocalTensor
from .signatures import unary


@unary(sizes.get_log_max_min_tmp_size, in_float=False)
def log(y: LocalTensor, x: LocalTensor, n: int) -> None:
    """dst = the natural logarithm of src."""
    asc.ln(y, x, n)


@unary(sizes.get_log2_max_min_tmp_size, in_place=True)
def log2(y: LocalTensor, x: LocalTensor, n: int) -> None:
    """dst = the logarithm of src to the base 2."""
    asc.ln(y, x, n)
    asc.muls(y, y, 1 / math.log(2), n)


@unary(sizes.get_log10_max_min_tmp_size, "", "count", in_float=False)
def log10(y: LocalTensor, x: LocalTensor, n: int) -> None:
    """dst = the logarithm of src to the base 10."""
    asc.ln(y, x, n)
    asc.muls(y, y, 1 / math.log(10), n)
