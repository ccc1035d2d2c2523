"""Sums, maxima and minima: of a tensor, or of each repeat, data block or pair. Partial sums are held in T."""

from typing import Any, Protocol

import numpy as np

from ...machine import shadow
from ...machine.arguments import ArgumentError, member, ranged
from ...machine.core import Core
from ...machine.dtypes import Array, float32, half
from ...machine.memory import DATA_BLOCK, Region, round_up
from ...messages import nouns, say
from ..call import enter, named
from ..tensors import LocalTensor
from .declare import instruction
from .lanes import Lanes, Mask, counted, masked
from .overflow import taint_overflow
from .params import U16
from .vector import cycles_for, finish, require_same, saturate
from .vector_params import ReduceOrder

_FLOATS = (half, float32)
_NEUTRAL = {"sum": 0.0, "max": -np.inf, "min": np.inf}
_WORDS = {"sum": "sum", "max": "largest element", "min": "smallest element"}
_CYCLES = {"whole": (7, 7), "block": (7, 1), "pair": (1, 1)}  # for one repeat of half and of float
_MOST_REPEATS = 4095  # of a reduction of a whole tensor
_SUMS_IN_SEQUENCE = ("910B",)  # families whose count form adds up the repeats one by one, without `work`
_SLOTS = ((0, 1), (1, 0), (0,), (1,))  # as in ReduceOrder: 0 is the value, 1 the index


def _tree(core: Core, rows: Array) -> Array:
    """The sum of each row, made by adding neighbours."""
    while rows.shape[1] > 1:
        if rows.shape[1] % 2:
            rows = np.pad(rows, ((0, 0), (0, 1)))
        rows = saturate(core, rows[:, ::2] + rows[:, 1::2])
    return rows[:, 0]


def _fold(core: Core, kind: str, rows: Array) -> Array:
    return _tree(core, rows) if kind == "sum" else saturate(core, getattr(rows, kind)(axis=1))


def _as_slot(index: Array, like: Array) -> Array:
    """Indices are stored as raw unsigned bits."""
    return index.astype(f"u{like.itemsize}").view(like.dtype)


def _read(core: Core, op: str, lanes: Lanes, src: LocalTensor) -> tuple[Region, Array]:
    source = lanes.region(core, op, src, 1)
    values, taint = core.read(source, src.dtype)
    core.consume(values, taint, nouns.SUM if "sum" in op else nouns.REDUCTION)
    core.launch.float_error = False
    return source, values


def _overflowed(core: Core, op: str, result: Array) -> shadow.Taint:
    return (
        taint_overflow(core, op, result.ravel(), [], None)
        if core.launch.float_error and "sum" in op
        else None
    )


def _reduce(
    core: Core,
    kind: str,
    dst: LocalTensor,
    src: LocalTensor,
    work: LocalTensor,
    count: Any,
    mask: Any,
    repeat_times: Any,
    stride: Any,
    cal_index: bool,
) -> None:
    op = f"reduce_{kind}"
    require_same(core, op, _FLOATS, dst, src, work)
    size = src.dtype.itemsize
    if repeat_times is None and stride is None and mask is None and count is not None:
        lanes, stride = counted(size, ranged(count, nouns.COUNT)), 8
    elif repeat_times is None or stride is None or (count is None) == (mask is None):
        raise ArgumentError(
            say(
                "argument/reduce-form",
                "{call} takes either a count, or a mask, {field.repeat_times} and {field.src_rep_stride}",
                call=op,
            )
        )
    else:
        stride = ranged(stride, "src_rep_stride", U16)
        lanes = masked(
            size, count if mask is None else mask, repeat_times, ((1, 8), (1, stride)), _MOST_REPEATS
        )
    if not lanes.count:
        return
    target = dst._region(core, op, size * (2 if cal_index else 1), align=size)
    source, values = _read(core, op, lanes, src)
    partial = _fold(core, kind, lanes.spread(values, _NEUTRAL[kind]))
    used = None
    if kind == "sum" and not lanes.strides and core.chip.family in _SUMS_IN_SEQUENCE:
        work._region(core, op, 0)
        result = partial[:1]
        for addend in partial[1:]:
            result = saturate(core, result + addend)
    else:
        result = _fold(core, kind, partial[None])
        if cal_index:
            repeat, lane = np.divmod(lanes.positions()[[getattr(values, f"arg{kind}")()]], lanes.width)
            result = np.append(result, _as_slot(repeat * stride * (DATA_BLOCK // size) + lane, result))
        work._region(core, op, round_up(partial.nbytes))
        used = work._region(core, op, partial.nbytes)
        core.write(used, partial)
    finish(
        core,
        op,
        lanes,
        (source,),
        target,
        result,
        _overflowed(core, op, result),
        cycles_for(size, _CYCLES["whole"]),
        used,
    )


def _reduce_groups(
    core: Core,
    scope: str,
    kind: str,
    dst: LocalTensor,
    src: LocalTensor,
    mask: Mask,
    repeat_times: int,
    strides: tuple[int, int, int],
    order: ReduceOrder = ReduceOrder.ORDER_ONLY_VALUE,
) -> None:
    op = f"{scope}_reduce_{kind}"
    require_same(core, op, _FLOATS, dst, src)
    names = ("dst_rep_stride", "src_blk_stride", "src_rep_stride")
    dst_rep, src_blk, src_rep = (ranged(value, name, U16) for value, name in zip(strides, names, strict=True))
    size, slots = src.dtype.itemsize, _SLOTS[member(ReduceOrder, order)]
    lanes = masked(size, mask, repeat_times, ((1, dst_rep), (src_blk, src_rep)))
    if not lanes.count:
        return
    group = {"whole": lanes.width, "block": DATA_BLOCK // size, "pair": 2}[scope]
    source, values = _read(core, op, lanes, src)
    active = lanes.positions()[: lanes.count // lanes.repeats]
    live = np.unique(active // group)  # a group with no lane switched on leaves its slot unwritten
    rows = lanes.spread(values, _NEUTRAL[kind]).reshape(lanes.repeats, -1, group)[:, live].reshape(-1, group)
    columns = [_fold(core, kind, rows)]
    if 1 in slots:
        columns.append(_as_slot(active[getattr(rows[:, active], f"arg{kind}")(axis=1)], rows))
    burst = len(slots) * size
    unit = lanes.width // group * burst  # what one repeat writes
    offsets = (np.arange(lanes.repeats)[:, None] * dst_rep * unit + live * burst).ravel()
    dst._region(
        core, op, int(offsets.max()) + burst, align=size if scope == "whole" else min(unit, DATA_BLOCK)
    )
    start = dst._start + int(offsets[0])
    if (np.diff(offsets) == burst).all():
        target = Region(dst._buffer, start, burst * len(offsets))
    else:
        target = Region(dst._buffer, start, burst, offsets - offsets[0])
    result = np.stack([columns[slot] for slot in slots], axis=1)
    finish(
        core,
        op,
        lanes,
        (source,),
        target,
        result,
        _overflowed(core, op, result),
        cycles_for(size, _CYCLES[scope]),
    )


class Extreme(Protocol):
    """The signature of a maximum or minimum of a whole tensor, which can give its index too."""

    def __call__(
        self,
        dst: LocalTensor,
        src: LocalTensor,
        work: LocalTensor,
        count: Mask | None = None,
        repeat_times: int | None = None,
        src_rep_stride: int | None = None,
        cal_index: bool = False,
        *,
        mask: Mask | None = None,
    ) -> None: ...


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
    ) -> None: ...


def _extreme(kind: str) -> Extreme:
    @instruction(
        "dst, src, work, count, cal_index", "dst, src, work, mask, repeat_times, src_rep_stride, cal_index"
    )
    def call(
        dst: LocalTensor,
        src: LocalTensor,
        work: LocalTensor,
        count: Mask | None = None,
        repeat_times: int | None = None,
        src_rep_stride: int | None = None,
        cal_index: bool = False,
        *,
        mask: Mask | None = None,
    ) -> None:
        if isinstance(repeat_times, bool | np.bool_) and src_rep_stride is None:  # (count, cal_index)
            repeat_times, cal_index = None, bool(repeat_times)
        _reduce(enter(), kind, dst, src, work, count, mask, repeat_times, src_rep_stride, cal_index)

    doc = f"dst[0] = the {_WORDS[kind]}. With `cal_index`, dst[1] holds the raw bits of its index."
    return named(call, f"reduce_{kind}", doc)


def _grouped(scope: str, kind: str) -> Grouped:
    @instruction()
    def call(
        dst: LocalTensor,
        src: LocalTensor,
        mask: Mask,
        repeat_times: int,
        dst_rep_stride: int,
        src_blk_stride: int,
        src_rep_stride: int,
    ) -> None:
        strides = (dst_rep_stride, src_blk_stride, src_rep_stride)
        _reduce_groups(enter(), scope, kind, dst, src, mask, repeat_times, strides)

    group = {"whole": "repeat", "block": "data block", "pair": "pair"}[scope]
    doc = f"The {_WORDS[kind]} of each {group}. `dst_rep_stride` counts in what one repeat writes."
    return named(call, f"{scope}_reduce_{kind}", doc)


def _ordered(kind: str) -> Ordered:
    @instruction()
    def call(
        dst: LocalTensor,
        src: LocalTensor,
        mask: Mask,
        repeat_times: int,
        dst_rep_stride: int,
        src_blk_stride: int,
        src_rep_stride: int,
        order: ReduceOrder = ReduceOrder.ORDER_VALUE_INDEX,
    ) -> None:
        strides = (dst_rep_stride, src_blk_stride, src_rep_stride)
        _reduce_groups(enter(), "whole", kind, dst, src, mask, repeat_times, strides, order)

    doc = f"The {_WORDS[kind]} of each repeat, and the raw bits of its lane, as `order` says."
    return named(call, f"whole_reduce_{kind}", doc)


@instruction()
def reduce_sum(
    dst: LocalTensor,
    src: LocalTensor,
    work: LocalTensor,
    count: Mask | None = None,
    repeat_times: int | None = None,
    src_rep_stride: int | None = None,
    *,
    mask: Mask | None = None,
) -> None:
    """dst[0] = the sum. `work` needs one element for each repeat, rounded up to 32 B."""
    _reduce(enter(), "sum", dst, src, work, count, mask, repeat_times, src_rep_stride, False)


reduce_max = _extreme("max")
reduce_min = _extreme("min")
whole_reduce_sum = _grouped("whole", "sum")
whole_reduce_max = _ordered("max")
whole_reduce_min = _ordered("min")
block_reduce_sum = _grouped("block", "sum")
block_reduce_max = _grouped("block", "max")
block_reduce_min = _grouped("block", "min")
pair_reduce_sum = _grouped("pair", "sum")
