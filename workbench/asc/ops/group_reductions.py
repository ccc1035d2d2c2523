"""Sums, maxima and minima of each repeat, data block or pair, under their older and their newer names."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple, Protocol

import numpy as np

from ...machine.arguments import ArgumentError, member, ranged
from ...machine.core import Core
from ...machine.costs import REPEAT
from ...machine.faults import Fault
from ...machine.forms import active_lanes
from ...machine.memory import DATA_BLOCK, Region, ceil_div
from ...messages import Mistake, say
from ..call import enter, named
from ..tensors import LocalTensor
from .accumulators import keep_extreme
from .declare import Form, instruction
from .keywords import with_vendor_keywords
from .lanes import Mask, checked_span, is_words
from .masks import repeat_lanes
from .params import U16
from .reductions import _FLOATS, _NEUTRAL, _WORDS, _as_slot, _fold, _overflowed, _read
from .vector import cycles_for, finish, require_same
from .vector_params import ReduceOrder, ReduceType

_CYCLES = {"whole": (7, 7), "block": (7, 1), "pair": (1, 1)}  # for one repeat of half and of float
_SLOTS = ((0, 1), (1, 0), (0,), (1,))  # as in ReduceOrder: 0 is the value, 1 the index
_ORDERS_ON_310B = (ReduceOrder.ORDER_VALUE_INDEX, ReduceOrder.ORDER_ONLY_VALUE)
_STRIDES = "dst_rep_stride, src_blk_stride, src_rep_stride"

_NO_ORDER = Mistake(
    "position/reduce-order",
    "{chip} has no {call} with {order}.",
    "It has ORDER_VALUE_INDEX and ORDER_ONLY_VALUE.",
)
_ONLY_SUMS = Mistake(
    "position/pair-kind", "{call} only sums: the chip has no {kind} of each pair.", "Use SUM."
)
_SWAPPED = Mistake(
    "field-range/swapped-mask",
    "{call} is asked for {repeats} repeats of a single lane, which reduces nothing.",
    severity="warning",
)


class _Operands(NamedTuple):
    dst: LocalTensor
    src: LocalTensor
    mask: Mask
    repeat_times: int
    dst_rep_stride: int
    src_blk_stride: int
    src_rep_stride: int
    is_set_mask: bool


def _reduce_groups(
    core: Core,
    op: str,
    scope: str,
    kind: str,
    given: _Operands,
    order: ReduceOrder = ReduceOrder.ORDER_ONLY_VALUE,
) -> None:
    dst, src, order, is_310b = given.dst, given.src, member(ReduceOrder, order), core.chip.family == "310B"
    require_same(core, op, _FLOATS, dst, src)
    if is_310b and order not in _ORDERS_ON_310B:
        raise Fault(_NO_ORDER(chip=core.chip, call=op, order=order))
    dst_rep, src_blk, src_rep = (ranged(getattr(given, name), name, U16) for name in _STRIDES.split(", "))
    size, slots = src.dtype.itemsize, _SLOTS[order]
    strides = ((1, dst_rep), (src_blk, src_rep))
    lanes = repeat_lanes(core, op, size, given.mask, given.repeat_times, strides, given.is_set_mask)
    if not lanes.count:
        return
    group = {"whole": lanes.width, "block": DATA_BLOCK // size, "pair": 2}[scope]
    source, values = _read(core, op, kind, lanes, src)
    if scope == "whole" and kind != "sum":
        keep_extreme(core, kind, lanes, values, src.dtype, with_place=True)
    active = active_lanes(lanes.bits)[: lanes.count]  # of the first repeat
    # For a group with no lane switched on, the 310B writes the neutral value, and the 910B nothing.
    live = np.arange(lanes.width // group) if is_310b else np.flatnonzero(np.bincount(active // group))
    rows = lanes.spread(values, _NEUTRAL[kind]).reshape(lanes.repeats, -1, group)[:, live].reshape(-1, group)
    columns = [_fold(core, kind, rows)]
    if 1 in slots:
        index = active[getattr(rows[:, active], f"arg{kind}")(axis=1)]
        columns.append(_as_slot(index, rows) if len(slots) == 2 else index.astype(np.uint32))
    result = np.stack([columns[slot] for slot in slots], axis=1)

    burst = result[0].nbytes
    unit = lanes.width // group * burst  # what one repeat writes
    offsets = (np.arange(lanes.repeats)[:, None] * dst_rep * unit + live * burst).ravel()
    if lanes.count < lanes.repeats * len(active) and not is_310b:  # counter mode, with a partial last repeat
        groups = ceil_div(lanes.count, group)
        result, offsets = result[:groups], offsets[:groups]
    checked_span(core, op, dst, int(offsets.max()) + burst, _results_hint, align=min(unit, DATA_BLOCK))
    start = dst._start + int(offsets[0])
    if (np.diff(offsets) == burst).all():
        target = Region(dst._buffer, start, burst * len(offsets))
    else:
        target = Region(dst._buffer, start, burst, offsets - offsets[0])
    taint = _overflowed(core, op, kind, result)
    finish(core, op, lanes, (source,), target, result, taint, cycles_for(size, _CYCLES[scope]))


def _results_hint() -> str:
    return say(
        "reach/results",
        "Check the repeats, and the first of the three strides, which is the destination's. "
        "With 1, the results lie side by side.",
    )


def _order_hint(core: Core, op: str) -> str:
    if core.site_is_given and not core.parent:
        return say("order/cpp", "{call} takes the repeats first, and then the mask.", call=op)
    return say(
        "order/python",
        "Here {call} takes the mask first, and then the repeats; C++ and pyasc take the repeats first. "
        "Name them, as mask= and repeat_times=.",
        call=op,
    )


def _noticing_a_swap(function: Callable[..., None]) -> Callable[..., None]:
    """Our order of the mask and the repeats is not the vendor's. Say so where a call suits only the other order."""
    op = function.__name__

    @wraps(function)
    def call(*args: Any, **keywords: Any) -> None:
        core = enter(0)
        given = dict(zip(_Operands._fields, args, strict=False)) | keywords
        mask, repeats, src = given.get("mask"), given.get("repeat_times"), given.get("src")
        was_named = core.parent or ("mask" in keywords and not core.site_is_given)
        if was_named or not isinstance(src, LocalTensor):
            return function(*args, **keywords)
        if is_words(repeats):
            raise ArgumentError(_order_hint(core, op))
        width = REPEAT // src.dtype.itemsize
        suspect = isinstance(mask, int) and isinstance(repeats, int) and mask < repeats <= width
        suspect = suspect and given.get("is_set_mask", True)
        try:
            function(*args, **keywords)
        except Fault as fault:
            if suspect and fault.statement.rule == "out-of-bounds":
                raise Fault(fault.statement.followed_by(_order_hint(core, op))) from None
            raise
        if suspect and (mask, repeats) == (1, width):
            core.remark(_SWAPPED.rule, lambda: _SWAPPED(call=op, repeats=repeats, hint=_order_hint(core, op)))

    return call


class Grouped(Protocol):
    """The signature of a reduction that writes one value for each repeat, data block or pair."""

    def __call__(
        self,
        dst: LocalTensor,
        src: LocalTensor,
        mask: Mask,
        repeat_times: int,
        dst_rep_stride: int,
        src_blk_stride: int,
        src_rep_stride: int,
        is_set_mask: bool = True,
    ) -> None: ...


class Ordered(Protocol):
    """The signature of a maximum or minimum of each repeat, which writes its value, its lane or both."""

    def __call__(
        self,
        dst: LocalTensor,
        src: LocalTensor,
        mask: Mask,
        repeat_times: int,
        dst_rep_stride: int,
        src_blk_stride: int,
        src_rep_stride: int,
        order: ReduceOrder = ...,
        is_set_mask: bool = True,
    ) -> None: ...


def _grouped(scope: str, kind: str) -> Grouped:
    op = f"{scope}_reduce_{kind}"

    def call(
        dst: LocalTensor,
        src: LocalTensor,
        mask: Mask,
        repeat_times: int,
        dst_rep_stride: int,
        src_blk_stride: int,
        src_rep_stride: int,
        is_set_mask: bool = True,
    ) -> None:
        given = _Operands(
            dst, src, mask, repeat_times, dst_rep_stride, src_blk_stride, src_rep_stride, is_set_mask
        )
        _reduce_groups(enter(), op, scope, kind, given)

    group = {"whole": "repeat", "block": "data block", "pair": "pair"}[scope]
    named(call, op, f"The {_WORDS[kind]} of each {group}. `dst_rep_stride` counts in what one repeat writes.")
    if scope == "whole":
        return instruction()(with_vendor_keywords(call))
    declare = instruction(f"dst, src, repeat_times, mask, {_STRIDES}")
    return declare(with_vendor_keywords(_noticing_a_swap(call)))


def _ordered(kind: str) -> Ordered:
    op = f"whole_reduce_{kind}"

    def call(
        dst: LocalTensor,
        src: LocalTensor,
        mask: Mask,
        repeat_times: int,
        dst_rep_stride: int,
        src_blk_stride: int,
        src_rep_stride: int,
        order: ReduceOrder = ReduceOrder.ORDER_VALUE_INDEX,
        is_set_mask: bool = True,
    ) -> None:
        given = _Operands(
            dst, src, mask, repeat_times, dst_rep_stride, src_blk_stride, src_rep_stride, is_set_mask
        )
        _reduce_groups(enter(), op, "whole", kind, given, order)

    doc = f"The {_WORDS[kind]} of each repeat, and the raw bits of its lane, as `order` says. A lane alone takes 32 bits."
    return instruction()(with_vendor_keywords(named(call, op, doc)))


whole_reduce_sum = _grouped("whole", "sum")
whole_reduce_max = _ordered("max")
whole_reduce_min = _ordered("min")
block_reduce_sum = _grouped("block", "sum")
block_reduce_max = _grouped("block", "max")
block_reduce_min = _grouped("block", "min")
pair_reduce_sum = _grouped("pair", "sum")


@instruction()
@with_vendor_keywords
def repeat_reduce_sum(
    dst: LocalTensor,
    src: LocalTensor,
    repeat_times: int,
    mask: Mask,
    dst_blk_stride: int,
    src_blk_stride: int,
    dst_rep_stride: int,
    src_rep_stride: int,
    is_set_mask: bool = True,
) -> None:
    """The sum of each repeat, as `whole_reduce_sum`. It takes the repeats first, and ignores `dst_blk_stride`."""
    given = _Operands(
        dst, src, mask, repeat_times, dst_rep_stride, src_blk_stride, src_rep_stride, is_set_mask
    )
    _reduce_groups(enter(), "repeat_reduce_sum", "whole", "sum", given)


def _newer_form(*more: str) -> Form:
    return Form(
        ", ".join(("dst, src, mask, repeat_times", _STRIDES, *more)),
        template="reduce_type, class = void, class = void, bool IsSetMask = true",
        computed={"is_set_mask": "IsSetMask"},
    )


def _kind(reduce_type: ReduceType) -> str:
    return member(ReduceType, reduce_type).name.lower()


@instruction(_newer_form("order"))
@with_vendor_keywords
def reduce_repeat(
    reduce_type: ReduceType,
    dst: LocalTensor,
    src: LocalTensor,
    mask: Mask,
    repeat_times: int,
    dst_rep_stride: int,
    src_blk_stride: int,
    src_rep_stride: int,
    order: ReduceOrder = ReduceOrder.ORDER_VALUE_INDEX,
    is_set_mask: bool = True,
) -> None:
    """The newer name of `whole_reduce_*`. A sum ignores `order`."""
    core, kind = enter(), _kind(reduce_type)
    if kind == "sum":
        order = ReduceOrder.ORDER_ONLY_VALUE
    given = _Operands(
        dst, src, mask, repeat_times, dst_rep_stride, src_blk_stride, src_rep_stride, is_set_mask
    )
    _reduce_groups(core, "reduce_repeat", "whole", kind, given, order)


@instruction(_newer_form())
@with_vendor_keywords
def reduce_data_block(
    reduce_type: ReduceType,
    dst: LocalTensor,
    src: LocalTensor,
    mask: Mask,
    repeat_times: int,
    dst_rep_stride: int,
    src_blk_stride: int,
    src_rep_stride: int,
    is_set_mask: bool = True,
) -> None:
    """The newer name of `block_reduce_*`. It takes the mask first in both languages."""
    given = _Operands(
        dst, src, mask, repeat_times, dst_rep_stride, src_blk_stride, src_rep_stride, is_set_mask
    )
    _reduce_groups(enter(), "reduce_data_block", "block", _kind(reduce_type), given)


@instruction(_newer_form())
@with_vendor_keywords
def reduce_pair_elem(
    reduce_type: ReduceType,
    dst: LocalTensor,
    src: LocalTensor,
    mask: Mask,
    repeat_times: int,
    dst_rep_stride: int,
    src_blk_stride: int,
    src_rep_stride: int,
    is_set_mask: bool = True,
) -> None:
    """The newer name of `pair_reduce_sum`. It takes the mask first in both languages, and only SUM."""
    core, op = enter(), "reduce_pair_elem"
    if _kind(reduce_type) != "sum":
        raise Fault(_ONLY_SUMS(call=op, kind=member(ReduceType, reduce_type)))
    given = _Operands(
        dst, src, mask, repeat_times, dst_rep_stride, src_blk_stride, src_rep_stride, is_set_mask
    )
    _reduce_groups(core, op, "pair", "sum", given)
