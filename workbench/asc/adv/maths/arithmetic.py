"""Remainders, exclusive or, and clamps."""

from collections.abc import Callable
from typing import Any

from ....machine.dtypes import int16, uint16
from ...lib import maths_sizes as sizes
from ...ops import exports as asc
from ...tensors import LocalTensor
from ..calls import library_call
from .formula import Formula, apply
from .signatures import FLOATS, TmpOrCount, forms, require_one_size, scratch_and_count

_TWO_SOURCES = forms("dst, src0: wb::In, src1: wb::In")
_CLAMP_FORMS = forms("dst, src", "scalar, count", "tmp, scalar, count")


@library_call(*_TWO_SOURCES)
def fmod(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    tmp: TmpOrCount = None,
    count: TmpOrCount = None,
    is_reuse_source: bool = False,
) -> None:
    """dst = src0 - trunc(src0 / src1) * src1, computed just so: a large quotient makes it inexact. No overlap."""

    def steps(y: LocalTensor, a: LocalTensor, b: LocalTensor, n: int) -> None:
        asc.div(y, a, b, n)
        asc.cast(y, y, asc.RoundMode.CAST_TRUNC, n)
        asc.mul(y, y, b, n)
        asc.sub(y, a, y, n)

    scratch, n = scratch_and_count(FLOATS, dst, [src0, src1], tmp, count)
    require_one_size(src0, src1, tmp, count)
    apply(
        Formula(steps),
        dst,
        [src0, src1],
        scratch,
        n,
        sizes.get_fmod_max_min_tmp_size([n], dst.dtype.itemsize),
    )


@library_call(*_TWO_SOURCES)
def xor(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    tmp: TmpOrCount = None,
    count: TmpOrCount = None,
    is_reuse_source: bool = False,
    *,
    temp_buffer: LocalTensor | None = None,
) -> None:
    """dst = src0 ^ src1. No two tensors may overlap. Types: int16, uint16."""

    def steps(y: LocalTensor, a: LocalTensor, b: LocalTensor, both: LocalTensor, n: int) -> None:
        asc.bitwise_and(both, a, b, n)
        asc.bitwise_not(both, both, n)
        asc.bitwise_or(y, a, b, n)
        asc.bitwise_and(y, y, both, n)

    scratch, n = scratch_and_count((int16, uint16), dst, [src0, src1], tmp, count, temp_buffer)
    require_one_size(src0, src1, tmp, count)
    apply(Formula(steps, work=1), dst, [src0, src1], scratch, n, sizes.get_xor_max_min_tmp_size([n], 2))


def _clamp(
    instruction: Callable[..., None], dst: LocalTensor, src: LocalTensor, scalar: Any, count: Any, tmp: Any
) -> None:
    if isinstance(scalar, LocalTensor):  # the order of C++
        tmp, scalar, count = scalar, count, tmp

    def steps(y: LocalTensor, x: LocalTensor, n: int) -> None:
        instruction(y, x, scalar, n)

    tmp, count = scratch_and_count(FLOATS, dst, [src], tmp, count)
    size = sizes.get_clamp_max_min_tmp_size([count], dst.dtype.itemsize)
    apply(Formula(steps, in_float=False), dst, [src], tmp, count, size)


@library_call(*_CLAMP_FORMS)
def clamp_max(
    dst: LocalTensor,
    src: LocalTensor,
    scalar: Any,
    count: Any = None,
    tmp: TmpOrCount = None,
    is_reuse_source: bool = False,
) -> None:
    """dst = the smaller of src and scalar. `tmp` may also come before the scalar, as in C++. No overlap."""
    _clamp(asc.mins, dst, src, scalar, count, tmp)


@library_call(*_CLAMP_FORMS)
def clamp_min(
    dst: LocalTensor,
    src: LocalTensor,
    scalar: Any,
    count: Any = None,
    tmp: TmpOrCount = None,
    is_reuse_source: bool = False,
) -> None:
    """dst = the larger of src and scalar. `tmp` may also come before the scalar, as in C++. No overlap."""
    _clamp(asc.maxs, dst, src, scalar, count, tmp)
