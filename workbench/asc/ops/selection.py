"""Selecting by the bits that a comparison made: one for each element, lowest first."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from ...machine import shadow
from ...machine.arguments import ArgumentError, member, scalar_of
from ...machine.core import Core
from ...machine.dtypes import Array, float32, half, uint8
from ...machine.memory import Region
from ...messages import Mistake, say
from ..call import enter
from ..tensors import LocalTensor, Tensor
from .compare_register import CompareRegister
from .comparison import BIT_TYPES
from .declare import instruction
from .lanes import Lanes, Mask, strides_of
from .masks import MASK_PLACEHOLDER, lanes_of, repeat_lanes
from .vector import Input, lanewise, require_operands, require_same, require_type
from .vector_params import BinaryRepeatParams, SelMode

F = TypeVar("F", bound=Callable[..., None])

_FLOATS = (half, float32)
_SELECT_SCRATCH = 8 * 1024  # the end of a 910B's UB

_NO_SCRATCH = Mistake(
    "capacity/select-scratch",
    "{api.select} with {mode} uses the last 8 KiB of UB, from address {start:,}, and {buffer} reaches {end:,}. "
    "The chip may overwrite its data.",
    "Keep all buffers within the first {start:,} B of UB.",
)


def _require_scratch(core: Core, mode: SelMode) -> None:
    if mode is SelMode.VSEL_CMPMASK_SPR or core.chip.family != "910B":
        return
    start = core.chip.ub - _SELECT_SCRATCH
    lasting = [buffer for buffer in core.memory("UB").buffers if buffer.role != "scratch"]
    last = max(lasting, key=lambda buffer: buffer.end, default=None)
    if last and last.end > start:
        core.remark("capacity", lambda: _NO_SCRATCH(mode=mode, start=start, buffer=last.group, end=last.end))


def _choose(
    core: Core,
    lanes: Lanes,
    dst: LocalTensor,
    sources: tuple[LocalTensor, ...],
    number: Input | None,
    region: Region,
    places: Array,
    also_reads: tuple[Region, ...] = (),
) -> None:
    """Take the first source where the bit at each place of `region` is 1, and else the second, or the number."""
    packed, doubt = core.read(region, uint8)
    bits = np.unpackbits(packed, bitorder="little")[places].astype(bool)

    def compute(inputs: list[Input], part: slice) -> Input:
        (a, a_taint), (b, b_taint) = inputs[0], number or inputs[1]
        taint = None if doubt is None else doubt[places[part] // 8]
        if a_taint is not None or b_taint is not None:
            either = [np.uint8(0) if each is None else each for each in (a_taint, b_taint)]
            taint = shadow.worst(taint, np.where(bits[part], either[0], either[1]))
        return np.where(bits[part], a, b), taint

    lanewise(core, "select", lanes, dst, sources, compute, also_reads=(region, *also_reads))


def _places(lanes: Lanes, mode: SelMode) -> tuple[Array, int]:
    """The bit that decides each element, and how many bytes hold them."""
    places = lanes.positions() % lanes.width if mode is SelMode.VSEL_CMPMASK_SPR else lanes.positions()
    return places, int(places.max()) // 8 + 1


def _lanes_under_register(core: Core, dst: LocalTensor, repeat_times: int, params: Any) -> Lanes:
    strides = strides_of(params, BinaryRepeatParams)
    return repeat_lanes(core, "select", dst.dtype.itemsize, MASK_PLACEHOLDER, repeat_times, strides, False)


def _select_by_register(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    repeat_times: int,
    repeat_params: BinaryRepeatParams,
    sel_mode: SelMode,
) -> None:
    """The compare register holds the bits, or their address."""
    core, mode = enter(), member(SelMode, sel_mode)
    if mode is SelMode.VSEL_TENSOR_SCALAR_MODE:
        raise ArgumentError(
            say(
                "argument/select-register",
                "without a mask, {api.select} with {mode} takes dst, the bits and src0, and is given no mode",
                mode=mode,
            )
        )
    require_same(core, "select", _FLOATS, dst, src0, src1)
    lanes, register = (
        _lanes_under_register(core, dst, repeat_times, repeat_params),
        core.state(CompareRegister),
    )
    if not lanes.count:
        return
    places, nbytes = _places(lanes, mode)
    if mode is SelMode.VSEL_CMPMASK_SPR:
        _choose(core, lanes, dst, (src0, src1), None, register.first(nbytes), places)
    else:
        bits = register.bits_at_address(core, nbytes)
        _choose(core, lanes, dst, (src0, src1), None, bits, places, (register.first(4),))


def _select_number_in_register(
    dst: LocalTensor,
    sel_mask: LocalTensor,
    src0: LocalTensor,
    repeat_times: int,
    repeat_params: BinaryRepeatParams,
) -> None:
    """The compare register holds the number that takes the place of src1."""
    core, op = enter(), "select"
    require_same(core, op, _FLOATS, dst, src0)
    require_same(core, op, BIT_TYPES, sel_mask)
    lanes = _lanes_under_register(core, dst, repeat_times, repeat_params)
    if lanes.count:
        places, nbytes = _places(lanes, SelMode.VSEL_TENSOR_SCALAR_MODE)
        held, bits = core.state(CompareRegister).first(dst.dtype.itemsize), sel_mask._region(core, op, nbytes)
        _choose(core, lanes, dst, (src0,), core.read(held, dst.dtype), bits, places, (held,))


def _or_by_register(function: F) -> F:
    """Add the two forms of `select` that have no mask argument."""

    @wraps(function)
    def call(*args: Any, **keywords: Any) -> None:
        if len(args) > 4:
            has_mask = not isinstance(args[4], BinaryRepeatParams)
        else:
            has_mask = "repeat_params" not in keywords or bool(keywords.keys() & {"mask", "count"})
        if has_mask:
            function(*args, **keywords)
        elif len(args) > 5 or "sel_mode" in keywords:
            _select_by_register(*args, **keywords)
        else:
            _select_number_in_register(*args, **keywords)

    return cast(F, call)


@instruction(
    "dst, sel_mask, src0, src1: wb::In, sel_mode, count",
    "dst, sel_mask, src0, src1: wb::In, sel_mode, mask, repeat_times, repeat_params",
    "dst, sel_mask, src0, src1: wb::Scalar, sel_mode, count",
    "dst, sel_mask, src0, src1: wb::Scalar, sel_mode, mask, repeat_times, repeat_params",
)
@_or_by_register
def select(
    dst: LocalTensor,
    sel_mask: LocalTensor,
    src0: LocalTensor,
    src1: Any,
    sel_mode: SelMode,
    count: Mask | None = None,
    repeat_times: int | None = None,
    repeat_params: BinaryRepeatParams | None = None,
    is_set_mask: bool = True,
    *,
    mask: Mask | None = None,
) -> None:
    """dst = src0 where the bit of sel_mask is 1, and src1 (a tensor or a number) where it is 0.

    Two forms have no mask, and go by the mask register. In `(dst, src0, src1, repeat_times, repeat_params,
    sel_mode)` the compare register holds the bits or their address, and in `(dst, sel_mask, src0, repeat_times,
    repeat_params)` it holds the number.
    """
    core, op, mode = enter(), "select", member(SelMode, sel_mode)
    scalar = mode is SelMode.VSEL_TENSOR_SCALAR_MODE
    if scalar and isinstance(src1, Tensor):
        raise ArgumentError(
            say(
                "argument/select-number",
                "{api.select} with {mode} takes a number as src1, not {given!r}",
                mode=mode,
                given=src1,
            )
        )
    if not scalar and not isinstance(src1, Tensor):
        raise ArgumentError(
            say(
                "argument/select-tensor",
                "{api.select} with {mode} takes a tensor as src1, not {given!r}",
                mode=mode,
                given=src1,
            )
        )
    sources = (src0,) if scalar else (src0, src1)
    require_same(core, op, _FLOATS, dst, *sources)
    require_operands(core, op, sel_mask)
    require_type(core, op, sel_mask, BIT_TYPES)
    lanes = lanes_of(
        core, op, dst.dtype.itemsize, BinaryRepeatParams, count, mask, repeat_times, repeat_params
    )
    if not lanes.count:
        return
    _require_scratch(core, mode)
    places, nbytes = _places(lanes, mode)
    region, register = sel_mask._region(core, op, nbytes), core.state(CompareRegister)
    number = (scalar_of(src1, dst.dtype), None) if scalar else None
    if number:
        register.leave(core, *number)
    elif mode is SelMode.VSEL_CMPMASK_SPR:
        register.leave(core, *core.read(region, uint8))
    else:
        register.leave(core, np.array([region.start], np.uint32))
    _choose(core, lanes, dst, sources, number, region, places)
