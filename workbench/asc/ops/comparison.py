"""Comparing into bits, one for each element and lowest first."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from ...machine import shadow
from ...machine.arguments import member, scalar_of
from ...machine.core import Core
from ...machine.costs import REPEAT
from ...machine.dtypes import Array, DType, float32, half, int8, int16, int32, uint8, uint16, uint32, uint64
from ...machine.memory import Region, ceil_div
from ...messages import Mistake, Statement
from ..call import enter
from ..tensors import LocalTensor
from .compare_register import NBYTES, CompareRegister
from .declare import instruction
from .lanes import Lanes, Mask, counted, either_form, masked, strides_of
from .masks import repeat_lanes
from .vector import Input, finish, require_same
from .vector_params import CMPMODE, BinaryRepeatParams, UnaryRepeatParams

F = TypeVar("F", bound=Callable[..., None])

BIT_TYPES = (uint8, int8, uint16, uint32, uint64)
_FLOATS = (half, float32)
_TESTS = (np.less, np.greater, np.equal, np.less_equal, np.greater_equal, np.not_equal)  # as in CMPMODE

_LOST_ONE = Mistake(
    "lost-tail/compare-one",
    "{call} of {count} {dtype} is {nbytes} B, and the chip compares only whole {repeat} B repeats. "
    "Element {first} is not compared, so {dst} keeps its old bits there.",
    "Round the count up to a multiple of {width}, and make the buffers that large.",
)
_LOST_MANY = Mistake(
    "lost-tail/compare-many",
    "{call} of {count} {dtype} is {nbytes} B, and the chip compares only whole {repeat} B repeats. "
    "Elements {first}..{last} are not compared, so {dst} keeps its old bits there.",
    "Round the count up to a multiple of {width}, and make the buffers that large.",
)
_TAIL_ON_310B = Mistake(
    "lost-tail/compare-310b",
    "{call} of {count} {dtype} is not a whole number of {repeat} B repeats, as the reference asks. "
    "{chip} compares the rest all the same, and a 910B would not.",
    "Round the count up to a multiple of {width}, and make the buffers that large.",
    severity="warning",
)
_WIDE_BITS = Mistake(
    "dtype/compare-bits",
    "{call} writes its bits only to uint8 or int8, and {tensor} is {dtype}.",
    "Use {api.reinterpret_cast} to read the same buffer as uint8.",
)


def _comparable(core: Core, op: str, mode: CMPMODE) -> tuple[DType, ...]:
    if core.chip.family == "310B":
        return (*_FLOATS, int16, uint16, int32, uint32) if op != "compare" else _FLOATS
    return (*_FLOATS, int32) if mode is CMPMODE.EQ else _FLOATS


def _whole_repeats(core: Core, op: str, dst: LocalTensor, src: LocalTensor, lanes: Lanes) -> Lanes:
    """The lanes that the chip compares, of a count that does not fill its last repeat."""
    asked, size = lanes.count, src.dtype.itemsize
    if core.chip.family == "310B":
        fields: dict[str, Any] = {"count": asked, "dtype": src.dtype, "repeat": REPEAT, "width": lanes.width}
        core.remark("lost-tail", lambda: _TAIL_ON_310B(call=op, chip=core.chip, **fields))
        return lanes
    kept = asked - asked % lanes.width
    start, end = dst._start + kept // 8, min(dst._start + ceil_div(asked, 8), dst._buffer.end)
    tail = Region(dst._buffer, start, end - start) if start < end else None
    if tail and not core.trace.overflowed:
        shadow.write(tail, None)  # one finding is enough: what follows from the gap draws none

    def word() -> Statement:
        mistake = _LOST_ONE if kept == asked - 1 else _LOST_MANY
        return mistake(
            call=op,
            count=asked,
            dtype=src.dtype,
            nbytes=asked * size,
            repeat=REPEAT,
            first=kept,
            last=asked - 1,
            dst=dst._name(),
            width=lanes.width,
        )

    core.remark("lost-tail", word, tail)
    return counted(size, kept)


def _compare(
    core: Core,
    op: str,
    dst: LocalTensor,
    sources: tuple[LocalTensor, ...],
    cmp_mode: CMPMODE,
    form: tuple[Any, Any, Any, Any, Any],
    *scalars: Any,
) -> None:
    mode = member(CMPMODE, cmp_mode)
    require_same(core, op, _comparable(core, op, mode), *sources)
    require_same(core, op, BIT_TYPES, dst)
    if dst.dtype.itemsize > 1:
        core.remark("dtype", lambda: _WIDE_BITS(call=op, tensor=dst._name(), dtype=dst.dtype))
    dtype = sources[0].dtype
    lanes = either_form(op, dtype.itemsize, *form)
    if not lanes.strides and lanes.count % lanes.width:
        lanes = _whole_repeats(core, op, dst, sources[0], lanes)
    reads = tuple(lanes.region(core, op, source, i) for i, source in enumerate(sources, 1) if lanes.count)
    if lanes.strides and lanes.repeats and core.chip.family == "910B":
        # The mask has no effect. It still says what the kernel means to use, so only that must be in bounds.
        lanes = masked(dtype.itemsize, lanes.width, lanes.repeats, lanes.strides)
        reads = tuple(lanes.reach(source, i) for i, source in enumerate(sources, 1))
    if not lanes.count:
        return
    nbytes = lanes.repeats * lanes.width // 8 if lanes.strides else ceil_div(lanes.count, 8)
    target = dst._region(core, op, nbytes)
    finish(core, op, lanes, reads, target, *_test(core, mode, lanes, reads, dtype, scalars, nbytes))


def _test(
    core: Core,
    mode: CMPMODE,
    lanes: Lanes,
    reads: tuple[Region, ...],
    dtype: DType,
    scalars: tuple[Any, ...],
    nbytes: int,
) -> Input:
    """The first `nbytes` of the packed bits, with 0 for lanes that are off."""
    inputs = [core.read(region, dtype) for region in reads]
    passed = _TESTS[mode](*[values for values, _ in inputs], *[scalar_of(value, dtype) for value in scalars])
    taint = shadow.worst(*[taint for _, taint in inputs])
    if taint is not None:  # a byte with any sound lane stays sound: its other lanes may be padding
        least = lanes.spread(taint.astype(np.uint16), 256).reshape(-1, 8).min(axis=1)
        taint = (least[:nbytes] % 256).astype(np.uint8)
    return np.packbits(lanes.spread(passed, False), bitorder="little")[:nbytes], taint


def _compare_into_register(
    src0: LocalTensor,
    src1: LocalTensor,
    cmp_mode: CMPMODE,
    mask: Mask,
    repeat_params: BinaryRepeatParams,
    is_set_mask: bool = True,
) -> None:
    core, op, mode = enter(), "compare", member(CMPMODE, cmp_mode)
    require_same(core, op, _FLOATS, src0, src1)
    strides = strides_of(repeat_params, BinaryRepeatParams)
    lanes = repeat_lanes(core, op, src0.dtype.itemsize, mask, 1, strides, is_set_mask)
    if not lanes.count:
        return
    reads, each = (lanes.region(core, op, src0, 1), lanes.region(core, op, src1, 2)), lanes.width // 8
    bits, taint = _test(core, mode, lanes, reads, src0.dtype, (), lanes.repeats * each)

    def last_repeat(packed: Array) -> Array:  # counter mode may make several
        return np.pad(packed[-each:], (0, NBYTES - each))

    taint = None if taint is None else last_repeat(taint)
    finish(core, op, lanes, reads, core.state(CompareRegister).region, last_repeat(bits), taint)


def _or_into_register(function: F) -> F:
    """Add the form of `compare` that has no dst."""

    @wraps(function)
    def call(*args: Any, **keywords: Any) -> None:
        if len(args) > 2:
            has_dst = not isinstance(args[2], CMPMODE)
        else:
            has_dst = len(args) + len(keywords.keys() & {"dst", "src0", "src1"}) != 2
        (function if has_dst else _compare_into_register)(*args, **keywords)

    return cast(F, call)


@instruction()
@_or_into_register
def compare(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    cmp_mode: CMPMODE,
    count: Mask | None = None,
    repeat_times: int | None = None,
    repeat_params: BinaryRepeatParams | None = None,
    is_set_mask: bool = True,
    *,
    mask: Mask | None = None,
) -> None:
    """Set bit i of dst where src0[i] passes the test against src1[i]. A count must fill whole 256 B repeats.

    `compare(src0, src1, cmp_mode, mask, repeat_params)` puts the bits of one repeat into the compare register.
    """
    form = (BinaryRepeatParams, count, mask, repeat_times, repeat_params)
    _compare(enter(), "compare", dst, (src0, src1), cmp_mode, form)


@instruction()
def compare_scalar(
    dst: LocalTensor,
    src: LocalTensor,
    scalar: Any,
    cmp_mode: CMPMODE,
    count: Mask | None = None,
    repeat_times: int | None = None,
    repeat_params: UnaryRepeatParams | None = None,
    is_set_mask: bool = True,
    *,
    mask: Mask | None = None,
) -> None:
    """Set bit i of dst where src[i] passes the test against a number. A count must fill whole 256 B repeats."""
    form = (UnaryRepeatParams, count, mask, repeat_times, repeat_params)
    _compare(enter(), "compare_scalar", dst, (src,), cmp_mode, form, scalar)


@instruction()
def compares(
    dst: LocalTensor,
    src: LocalTensor,
    scalar: Any,
    cmp_mode: CMPMODE,
    count: Mask | None = None,
    repeat_times: int | None = None,
    repeat_params: UnaryRepeatParams | None = None,
    is_set_mask: bool = True,
    *,
    mask: Mask | None = None,
) -> None:
    """The newer name of `compare_scalar`."""
    form = (UnaryRepeatParams, count, mask, repeat_times, repeat_params)
    _compare(enter(), "compares", dst, (src,), cmp_mode, form, scalar)
