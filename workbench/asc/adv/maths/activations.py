"""Activation functions. Each is a sigmoid, or something times a sigmoid."""

from typing import Any

from ....machine.arguments import scalar_of
from ....machine.dtypes import float32
from ...lib import maths_sizes as sizes
from ...ops import exports as asc
from ...tensors import LocalTensor
from ..calls import library_call
from .formula import Formula, apply
from .signatures import FLOATS, TmpOrCount, forms, scratch_and_count, unary

_GELU_FORMS = forms(
    "dst, src", "count", "tmp, count", template="class Named = void, high_precision, high_performance"
)


@unary(sizes.get_sigmoid_max_min_tmp_size, in_float=False, in_place=True, gets_by_on=64)
def sigmoid(y: LocalTensor, x: LocalTensor, one: LocalTensor, n: int) -> None:
    """dst = 1 / (1 + e ** -src)."""
    asc.muls(y, x, -1, n)
    asc.exp(y, y, n)
    asc.adds(y, y, 1, n)
    asc.duplicate(one, 1, n)
    asc.div(y, one, y, n)


def _gate(y: LocalTensor, x: LocalTensor, t: LocalTensor, n: int, roughly: bool = False) -> None:
    """y = x / (1 + e ** t). `roughly` trades the division for a reciprocal of 9 bits."""
    asc.exp(t, t, n)
    asc.adds(t, t, 1, n)
    if roughly:
        asc.reciprocal(t, t, n)
        asc.mul(y, x, t, n)
    else:
        asc.div(y, x, t, n)


@library_call(*_GELU_FORMS)
def gelu(
    dst: LocalTensor,
    src: LocalTensor,
    tmp: TmpOrCount = None,
    count: TmpOrCount = None,
    *,
    high_precision: bool = False,
    high_performance: bool = False,
) -> None:
    """dst = src / (1 + e ** (-1.5958 (src + 0.044715 src ** 3))): GELU in its tanh form. dst may be src.

    `high_precision` computes halves in float. `high_performance` takes a reciprocal of 9 bits for the division.
    """

    def steps(y: LocalTensor, x: LocalTensor, t: LocalTensor, n: int) -> None:
        asc.mul(t, x, x, n)
        asc.muls(t, t, -1.5957691216 * 0.044715, n)
        asc.adds(t, t, -1.5957691216, n)
        asc.mul(t, t, x, n)
        _gate(y, x, t, n, high_performance)

    tmp, count = scratch_and_count(FLOATS, dst, [src], tmp, count)
    formula = Formula(steps, work=1, in_float=high_precision, in_place=True, may_overlap=True)
    apply(formula, dst, [src], tmp, count, sizes.get_gelu_max_min_tmp_size([count], src.dtype.itemsize))


@library_call(*_GELU_FORMS)
def faster_gelu(
    dst: LocalTensor,
    src: LocalTensor,
    tmp: TmpOrCount = None,
    count: TmpOrCount = None,
    *,
    high_precision: bool = False,
    high_performance: bool = False,
) -> None:
    """dst = src / (1 + e ** (-1.702 src)). All else is as for `gelu`."""

    def steps(y: LocalTensor, x: LocalTensor, t: LocalTensor, n: int) -> None:
        asc.muls(t, x, -1.702, n)
        _gate(y, x, t, n, high_performance)

    tmp, count = scratch_and_count(FLOATS, dst, [src], tmp, count)
    formula = Formula(steps, work=1, in_float=high_precision, in_place=True, may_overlap=True)
    apply(formula, dst, [src], tmp, count, sizes.get_gelu_max_min_tmp_size([count], src.dtype.itemsize))


@library_call(*forms("dst, src", "count, beta"))
def swish(dst: LocalTensor, src: LocalTensor, count: int, beta: Any, is_reuse_source: bool = False) -> None:
    """dst = src / (1 + e ** (-beta src)). It needs no scratch, and so computes halves in half. dst is not src."""
    _, count = scratch_and_count(FLOATS, dst, [src], count)
    factor = -scalar_of(beta, src.dtype).item()

    def steps(y: LocalTensor, x: LocalTensor, n: int) -> None:
        asc.muls(y, x, factor, n)
        _gate(y, x, y, n)

    size = sizes.get_swish_tmp_size([count], src.dtype.itemsize)
    apply(Formula(steps, in_float=False), dst, [src], None, count, size)


@library_call(*forms("dst, src", "count"))
def silu(dst: LocalTensor, src: LocalTensor, count: int, is_reuse_source: bool = False) -> None:
    """dst = src / (1 + e ** -src). It needs no scratch, and so computes halves in half. dst is not src."""
    swish(dst, src, count, 1)


@library_call(*forms("dst, src0: wb::In, src1: wb::In, beta"))
def swiglu(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    beta: float,
    tmp: TmpOrCount = None,
    count: TmpOrCount = None,
    is_reuse_source: bool = False,
) -> None:
    """dst = src0 * swish(src1): the second source is the gate. dst overlaps neither."""
    tmp, count = scratch_and_count(FLOATS, dst, [src0, src1], tmp, count)
    factor = -scalar_of(beta, float32).item()

    def steps(y: LocalTensor, a: LocalTensor, b: LocalTensor, n: int) -> None:
        asc.muls(y, b, factor, n)
        _gate(y, b, y, n)
        asc.mul(y, y, a, n)

    size = sizes.get_swiglu_max_min_tmp_size([count], dst.dtype.itemsize)
    apply(Formula(steps), dst, [src0, src1], tmp, count, size)
