"""data_copy of a slice of a tensor with up to 8 axes. It is a loop over ordinary copies."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...machine import costs
from ...machine.arguments import ArgumentError, ranged
from ...machine.core import Core
from ...machine.faults import Fault
from ...machine.memory import DATA_BLOCK
from ...messages import Mistake, say
from ..tensors import Tensor
from .declare import Struct
from .moves import move, require_route
from .params import U32, require_in_range, upto
from .shapes import MOST_DIMENSIONS
from .support import require_910b

_NO_SHAPE = Mistake(
    "field-range/slice-shape",
    "the slices of {api.data_copy} have no {field.shape_value}, and {tensor} has no shape of {axes} axes.",
    "Give each SliceInfo the length of its axis, or call {api.set_shape_info} with the innermost axis first.",
)
_OUTSIDE = Mistake(
    "out-of-bounds/slice",
    "slice {axis} of {tensor} goes from {first:,} to {last:,}, on an axis of length {length:,}.",
    "Slice 0 is the innermost axis. {field.end_index} is the last element, not the one after it.",
)
_UNEVEN = Mistake(
    "field-range/slice-length",
    "slice 0 of {tensor} spans {span:,} elements, which is not a whole number of bursts of {burst:,} with gaps of "
    "{gap:,} between them.",
    "{field.burst_len} counts data blocks, and the other fields elements. {field.end_index} is the last element.",
)
_OUTER_BURST = Mistake(
    "field-range/slice-burst",
    "slice {axis} of {tensor} has a {field.burst_len} of {burst}. On every axis but the innermost it must be 1.",
)
_UNEQUAL = Mistake(
    "field-range/slices-differ",
    "the source's slices are {src_rows:,} rows of {src_bursts:,} bursts of {src_burst:,} B, and the destination's are "
    "{dst_rows:,} rows of {dst_bursts:,} bursts of {dst_burst:,} B.",
    "Both must pick the same amount. The destination's slices come first.",
)
_UB_GAP = Mistake(
    "alignment/slice-gap",
    "slice 0 of {tensor} has gaps of {nbytes:,} B, and in UB every burst must start on a data block.",
    "Make its {field.stride} a multiple of {multiple}.",
)


@Struct(fewest=4)
@dataclass(slots=True)
class SliceInfo:
    """One axis of a slice, from `start_index` to `end_index` inclusive, with gaps of `stride`.

    Between the gaps lie `burst_len` data blocks on the innermost axis, and one element on any other.
    """

    start_index: int = upto(U32)
    end_index: int = upto(U32, 31)
    stride: int = upto(U32)
    burst_len: int = upto(U32, 32)
    shape_value: int = upto(U32)  # the length of the axis. With 0, the tensor's ShapeInfo gives it


class _Slice(NamedTuple):
    """What a list of SliceInfo picks, in bytes."""

    steps: list[range]  # for each outer axis, how far on each of its picks lies
    start: int  # of the first burst, within its row
    bursts: int  # in each row
    burst: int
    pitch: int

    @property
    def row_count(self) -> int:
        return math.prod(map(len, self.steps))

    def rows(self) -> Iterator[int]:
        """Where the first burst of each row lies. The outermost axis changes slowest."""
        for picks in itertools.product(*reversed(self.steps)):
            yield self.start + sum(picks)


def _lengths(tensor: Tensor, slices: Sequence[SliceInfo], from_slices: bool) -> Sequence[int]:
    if from_slices:
        return [each.shape_value for each in slices]
    shape = tensor.get_shape_info().shape
    if len(shape) < len(slices):
        raise Fault(_NO_SHAPE(tensor=tensor._name(), axes=len(slices)))
    return shape


def _picked(tensor: Tensor, slices: Sequence[SliceInfo], from_slices: bool) -> _Slice:
    lengths, size = _lengths(tensor, slices, from_slices), tensor.dtype.itemsize
    for axis, each in enumerate(slices):
        if not lengths[axis] or not each.start_index <= each.end_index <= lengths[axis]:
            ends: dict[str, Any] = {"first": each.start_index, "last": each.end_index}
            raise Fault(_OUTSIDE(axis=axis, tensor=tensor._name(), length=lengths[axis], **ends))
        if axis and each.burst_len != 1:
            raise Fault(_OUTER_BURST(axis=axis, tensor=tensor._name(), burst=each.burst_len))
    inner = slices[0]
    span = inner.end_index - inner.start_index + 1
    burst = ranged(inner.burst_len, "burst_len", 2**16 - 1, low=1) * DATA_BLOCK // size
    bursts, rest = divmod(span + inner.stride, burst + inner.stride)
    if rest:
        raise Fault(_UNEVEN(tensor=tensor._name(), span=span, burst=burst, gap=inner.stride))
    if bursts > 1 and inner.stride * size % DATA_BLOCK and tensor._buffer.memory == "UB":
        raise Fault(_UB_GAP(tensor=tensor._name(), nbytes=inner.stride * size, multiple=DATA_BLOCK // size))
    steps = []
    for axis, each in enumerate(slices[1:], 1):
        unit = math.prod(lengths[:axis]) * size
        steps.append(range(each.start_index * unit, each.end_index * unit + 1, (each.stride + 1) * unit))
    return _Slice(steps, inner.start_index * size, bursts, burst * size, (burst + inner.stride) * size)


def copy_slices(core: Core, dst: Tensor, src: Tensor, dst_slices: Any, src_slices: Any, axes: int) -> None:
    """Each row is one copy, or one for each burst if the gaps in GM are not whole data blocks."""
    op = "data_copy"
    require_route(core, op, dst, src, (("GM", "UB"), ("UB", "GM")))
    require_910b(core, say("position/sliced-copy", "{api.data_copy} with SliceInfo"))
    axes = ranged(axes, "dim_value", MOST_DIMENSIONS, low=1)
    for slices in (dst_slices, src_slices):
        if not isinstance(slices, Sequence) or len(slices) < axes:
            raise ArgumentError(
                say("argument/slices", "{call} takes two lists of {axes} asc.SliceInfo", call=op, axes=axes)
            )
        for each in slices[:axes]:
            require_in_range(each, SliceInfo)
    from_slices = src_slices[0].shape_value != 0
    made, given = _picked(dst, dst_slices[:axes], from_slices), _picked(src, src_slices[:axes], from_slices)
    if (made.row_count, made.bursts, made.burst) != (given.row_count, given.bursts, given.burst):
        raise Fault(
            _UNEQUAL(
                src_rows=given.row_count,
                src_bursts=given.bursts,
                src_burst=given.burst,
                dst_rows=made.row_count,
                dst_bursts=made.bursts,
                dst_burst=made.burst,
            )
        )
    together = 1 if made.pitch % DATA_BLOCK or given.pitch % DATA_BLOCK else given.bursts
    for dst_row, src_row in zip(made.rows(), given.rows(), strict=True):
        for first in range(0, given.bursts, together):
            source = src._region(
                core, op, given.burst, ((together, given.pitch),), src_row + first * given.pitch
            )
            target = dst._region(
                core, op, made.burst, ((together, made.pitch),), dst_row + first * made.pitch
            )
            move(core, costs.copy(op, core.chip, source, target))
