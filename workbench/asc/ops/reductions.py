"""Sums, maxima and minima: of a whole tensor. Partial sums are held in T."""

from typing import Any, Protocol

import numpy as np

from ...machine import shadow
from ...machine.arguments import ArgumentError, ranged
from ...machine.core import Core
from ...machine.dtypes import Array, float32, half
from ...machine.faults import Fault
from ...machine.memory import DATA_BLOCK, Region, ceil_div, round_up
from ...messages import Mistake, nouns, say
from ..call import enter, named
from ..tensors import LocalTensor
from .accumulators import Accumulators, Result, keep_extreme
from .declare import instruction
from .keywords import with_vendor_keywords
from .lanes import Lanes, Mask
from .masks import always_sets_mask, count_lanes, repeat_lanes
from .overflow import taint_overflow
from .params import U16
from .vector import cycles_for, finish, require_same, saturate

_FLOATS = (half, float32)
_NEUTRAL = {"sum": 0.0, "max": -np.inf, "min": np.inf}
_WORDS = {"sum": "sum", "max": "largest element", "min": "smallest element"}
_CYCLES = (7, 7)  # for one repeat of half and of float
_MOST_REPEATS = 4095  # of a reduction of a whole tensor
_SUMS_IN_SEQUENCE = ("910B",)  # families whose count form adds up the repeats one by one, without `work`

_SMALL_WORK = Mistake(
    "out-of-bounds/reduce-work",
    "{call} needs {needed:,} elements of {tensor} for its {repeats:,} repeats, and it has {size:,}. "
    "The chip would overwrite whatever lies beyond.",
    "A sum keeps one element for each repeat, rounded up to 32 B. A maximum or minimum keeps two, "
    "and with {field.cal_index} also the results of its later rounds.",
)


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


def _read(core: Core, op: str, kind: str, lanes: Lanes, src: LocalTensor) -> tuple[Region, Array]:
    source = lanes.region(core, op, src, 1)
    values, taint = core.read(source, src.dtype)
    core.consume(values, taint, nouns.SUM if kind == "sum" else nouns.REDUCTION)
    core.launch.float_error = False
    return source, values


def _overflowed(core: Core, op: str, kind: str, result: Array) -> shadow.Taint:
    return (
        taint_overflow(core, op, result.ravel(), [], None)
        if core.launch.float_error and kind == "sum"
        else None
    )


def _work_needed(kind: str, lanes: Lanes, cal_index: bool) -> int:
    """In elements. Each round of a maximum writes a value and an index for each repeat, and the next reduces those."""
    data_block = lanes.width // 8
    if kind == "sum":
        return round_up(lanes.repeats, data_block)
    written = 2 * lanes.repeats
    needed = round_up(written, data_block)
    while cal_index and written > 2:  # the index is traced back through every round, so none is overwritten
        written = 2 * ceil_div(written, lanes.width)
        needed += round_up(written, data_block)
    return needed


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
    is_set_mask: bool,
) -> None:
    op = f"reduce_{kind}"
    require_same(core, op, _FLOATS, dst, src, work)
    size = src.dtype.itemsize
    has_count = repeat_times is None and stride is None and mask is None and count is not None
    if has_count:
        lanes, stride = count_lanes(core, op, size, count, is_set_mask), 8
    elif not is_set_mask:
        raise always_sets_mask(op)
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
        mask, strides = count if mask is None else mask, ((1, 8), (1, stride))
        lanes = repeat_lanes(core, op, size, mask, repeat_times, strides, most=_MOST_REPEATS)
    if not lanes.count:
        return
    nbytes = 2 * size if cal_index else size
    target = dst._region(core, op, nbytes, align=nbytes)
    source, values = _read(core, op, kind, lanes, src)
    if kind != "sum":
        keep_extreme(core, kind, lanes, values, src.dtype, with_place=False)
    partial = _fold(core, kind, lanes.spread(values, _NEUTRAL[kind]))
    used = None
    if kind == "sum" and has_count and core.chip.family in _SUMS_IN_SEQUENCE:
        work._region(core, op, 0)
        result = partial[:1]
        for addend in partial[1:]:
            result = saturate(core, result + addend)
    else:
        result = _fold(core, kind, partial[None])
        if cal_index:
            repeat, lane = np.divmod(lanes.positions()[[getattr(values, f"arg{kind}")()]], lanes.width)
            result = np.append(result, _as_slot(repeat * stride * (DATA_BLOCK // size) + lane, result))
        needed = _work_needed(kind, lanes, cal_index)
        if needed > work.get_size():
            sizes: dict[str, Any] = {"needed": needed, "repeats": lanes.repeats, "size": work.get_size()}
            raise Fault(_SMALL_WORK(call=op, tensor=work._name(), **sizes))
        if kind != "sum":
            lane_of_each = getattr(lanes.spread(values, _NEUTRAL[kind]), f"arg{kind}")(axis=1)
            partial = np.stack([partial, _as_slot(lane_of_each, partial)], axis=1)
        used = work._region(core, op, partial.nbytes)
        core.write(used, partial)
    taint = _overflowed(core, op, kind, result)
    if kind == "sum" and has_count:
        core.state(Accumulators).sum = Result(result, src.dtype, taint)
    finish(core, op, lanes, (source,), target, result, taint, cycles_for(size, _CYCLES), used)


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
        is_set_mask: bool = True,
    ) -> None: ...


def _extreme(kind: str) -> Extreme:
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
        is_set_mask: bool = True,
    ) -> None:
        if isinstance(repeat_times, bool | np.bool_) and src_rep_stride is None:  # (count, cal_index)
            repeat_times, cal_index = None, bool(repeat_times)
        _reduce(
            enter(), kind, dst, src, work, count, mask, repeat_times, src_rep_stride, cal_index, is_set_mask
        )

    doc = f"dst[0] = the {_WORDS[kind]}. With `cal_index`, dst[1] holds the raw bits of its index."
    declare = instruction(
        "dst, src, work, count, cal_index", "dst, src, work, mask, repeat_times, src_rep_stride, cal_index"
    )
    return declare(with_vendor_keywords(named(call, f"reduce_{kind}", doc)))


@instruction()
@with_vendor_keywords
def reduce_sum(
    dst: LocalTensor,
    src: LocalTensor,
    work: LocalTensor,
    count: Mask | None = None,
    repeat_times: int | None = None,
    src_rep_stride: int | None = None,
    *,
    mask: Mask | None = None,
    is_set_mask: bool = True,
) -> None:
    """dst[0] = the sum. `work` needs one element for each repeat, rounded up to 32 B."""
    _reduce(enter(), "sum", dst, src, work, count, mask, repeat_times, src_rep_stride, False, is_set_mask)


reduce_max = _extreme("max")
reduce_min = _extreme("min")
