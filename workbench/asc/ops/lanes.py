"""Which elements a vector instruction touches, whether it is given a count or a mask, repeats and strides."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ...machine.arguments import ArgumentError, ranged
from ...machine.core import Core
from ...machine.costs import REPEAT
from ...machine.dtypes import Array
from ...machine.faults import Fault
from ...machine.forms import LaneGrid, Strides, active_lanes
from ...machine.memory import DATA_BLOCK, Region, ceil_div
from ...messages import Mistake, nouns, say
from ...messages.tensors import PAST_LOCAL_TENSOR
from ..tensors import _CACHED_REGIONS, LocalTensor
from .params import U8, U16, require_in_range

Mask = int | Sequence[int]
WORD = 2**64 - 1

_ZERO_STRIDE = Mistake(
    "field-range/zero-block-stride",
    "{call} has a destination block stride of 0, so its blocks land on each other. "
    "The chip's result is undefined.",
    "Use 1 for blocks that follow each other: these strides go start to start.",
)


def checked_span(
    core: Core, op: str, tensor: LocalTensor, nbytes: int, hint: Callable[[], str], align: int = DATA_BLOCK
) -> Region:
    """The first bytes of an operand in the repeat form. That has no count to blame, so an overrun gets `hint`."""
    try:
        return tensor._region(core, op, nbytes, align=align)
    except Fault as fault:
        if fault.statement.id == PAST_LOCAL_TENSOR.id:
            raise Fault(fault.statement._replace(hint=hint()), fault.site, fault.region) from None
        raise


@lru_cache(maxsize=256)
def _layout(bits: int, count: int, size: int, blk: int, rep: int) -> tuple[int, int, int, Array | None]:
    """An operand's first byte, the end of its last, its burst, and the offsets of its bursts from the first."""
    data_blocks, within = np.divmod(active_lanes(bits) * size, DATA_BLOCK)
    places = data_blocks * blk * DATA_BLOCK + within
    breaks = np.flatnonzero(np.diff(places) != size) + 1
    step = int(np.gcd.reduce(np.append(breaks, len(places))))
    first, pitch, repeats = int(places.min()), rep * DATA_BLOCK, ceil_div(count, len(places))
    if step == len(places) and (repeats == 1 or step * size == pitch):
        return first, first + count * size, count * size, None
    step = math.gcd(step, count)  # the last repeat may be partial
    offsets = (np.arange(repeats)[:, None] * pitch + places[::step] - first).ravel()[: count // step]
    return first, first + int(offsets.max()) + step * size, step * size, offsets


@dataclass(slots=True, eq=False)
class Lanes(LaneGrid):
    """A grid that can find its operands' bytes. Those of the count form are cached, so never change one."""

    reuses_mask: bool = False  # the mask register was neither set for this instruction nor since the last

    def spread(self, values: Array, fill: Any) -> Array:
        """The elements as one row for each repeat, with `fill` in the lanes that are off."""
        if self.count == self.repeats * self.width:
            return values.reshape(self.repeats, self.width).copy()
        rows = np.full(self.repeats * self.width, fill, values.dtype)
        rows[self.positions()] = values
        return rows.reshape(self.repeats, self.width)

    def region(self, core: Core, op: str, tensor: LocalTensor, operand: int) -> Region:
        """The bytes of the destination (operand 0) or of a source (1, 2)."""
        size = tensor.dtype.itemsize
        if not self.strides:
            return tensor._region(core, op, self.count * size)
        shape = (self.bits, self.count, size, *self.strides[operand])
        if operand == 0 and self.strides[0][0] == 0 and self.bits >> DATA_BLOCK // size:
            raise Fault(_ZERO_STRIDE(call=op))
        first, end, burst, offsets = _layout(*shape)
        checked_span(core, op, tensor, end, lambda: self._strides_hint(tensor, operand))
        cache, key = tensor._buffer.regions, (tensor._start, shape, tensor.dtype.name)
        if (region := cache.get(key)) is None:
            region = Region(tensor._buffer, tensor._start + first, burst, offsets)
            if len(cache) < _CACHED_REGIONS:
                cache[key] = region
        return region

    def _strides_hint(self, tensor: LocalTensor, operand: int) -> str:
        block_stride, repeat_stride = self.strides[operand]
        return say(
            "reach/strides",
            "Check the repeats ({repeats:,}), and this operand's block stride ({block_stride}) and repeat stride "
            "({repeat_stride}). Strides count data blocks, each of {elements} {dtype}.",
            repeats=self.repeats,
            block_stride=block_stride,
            repeat_stride=repeat_stride,
            elements=DATA_BLOCK // tensor.dtype.itemsize,
            dtype=tensor.dtype,
        )

    def reach(self, tensor: LocalTensor, operand: int) -> Region:
        """The bytes of a source in the repeat form, whether or not the tensor is that long."""
        shape = (self.bits, self.count, tensor.dtype.itemsize, *self.strides[operand])
        first, _, burst, offsets = _layout(*shape)
        return Region(tensor._buffer, tensor._start + first, burst, offsets)

    def elements(self, repeat: int) -> slice:
        """Which of the elements belong to one repeat of the repeat form."""
        each = self.bits.bit_count()
        return slice(repeat * each, min((repeat + 1) * each, self.count))

    def part(self, region: Region, repeat: int) -> Region:
        """What one repeat touches of a region made for the repeat form."""
        elements, size = self.elements(repeat), region.nbytes // self.count
        start, end = elements.start * size, elements.stop * size
        if region.offsets is None:
            return Region(region.buffer, region.start + start, end - start)
        offsets = region.offsets[start // region.burst : end // region.burst]
        return Region(region.buffer, region.start, region.burst, offsets)


@lru_cache(maxsize=1024)
def counted(size: int, count: int) -> Lanes:
    """The first `count` elements of `size` bytes."""
    return Lanes(REPEAT // size, count, ceil_div(count * size, REPEAT))


def first_bits(lanes: int) -> int:
    """The mask that switches on this many lanes."""
    return (1 << lanes) - 1


def counted_with_strides(size: int, count: int, strides: Strides) -> Lanes:
    """Counter mode: whole repeats, and then a partial one."""
    width = REPEAT // size
    return Lanes(width, count, ceil_div(count, width), first_bits(min(count, width)), strides)


def is_words(mask: Any) -> bool:
    """Whether a mask is given as words of bits, and not as a number of lanes."""
    return isinstance(mask, list | tuple) or (isinstance(mask, np.ndarray) and mask.ndim > 0)


def mask_bits(mask: Any, width: int) -> int:
    """A mask argument as bits, for repeats of `width` lanes."""
    if is_words(mask):
        if len(mask) != 2:
            raise ArgumentError(
                say(
                    "argument/mask-words",
                    "a mask is one number of lanes or two 64-bit words, not {words} words",
                    words=len(mask),
                )
            )
        low, high = (
            ranged(word, nouns.MASK_WORDS[i], 2 ** min(64, max(0, width - 64 * i)) - 1)
            for i, word in enumerate(mask)
        )
        return low | high << 64
    return first_bits(min(ranged(mask, nouns.MASK, WORD), width))


def masked(size: int, mask: Any, repeat_times: Any, strides: Strides, most: int = U8) -> Lanes:
    """The repeat form for elements of `size` bytes, in a call that does not go by the mask register."""
    width = REPEAT // size
    bits = mask_bits(mask, width)
    repeats = ranged(repeat_times, "repeat_times", most)
    return Lanes(width, repeats * bits.bit_count(), repeats, bits, strides)


def strides_of(params: Any, kind: Any) -> Strides:
    """Every struct lists its data block strides and then its repeat strides."""
    require_in_range(params, kind)
    values = [getattr(params, name) for name in kind.__slots__]
    return tuple(zip(values[: len(values) // 2], values[len(values) // 2 :], strict=True))


def _neither_form(op: str, kind: Any) -> str:
    if kind:
        return say(
            "argument/form-with-struct",
            "{call} ends either with a count, or with a mask, {field.repeat_times} and an asc.{kind}",
            call=op,
            kind=kind.__name__,
        )
    return say(
        "argument/form-with-strides",
        "{call} ends either with a count, or with a mask, {field.repeat_times} "
        "and {field.dst_block_stride} and {field.dst_repeat_stride}",
        call=op,
    )


def repeat_form(
    op: str, kind: Any, count: Any, mask: Any, repeat_times: Any, params: Any
) -> tuple[Any, Strides]:
    """The mask and the strides of a call that is not in the count form."""
    if repeat_times is None or params is None or (count is None) == (mask is None):
        raise ArgumentError(_neither_form(op, kind))
    if kind:
        strides = strides_of(params, kind)
    else:
        strides = ((ranged(params[0], "dst_block_stride", U16), ranged(params[1], "dst_repeat_stride", U8)),)
    return count if mask is None else mask, strides


def either_form(
    op: str, size: int, kind: Any, count: Any, mask: Any, repeat_times: Any, params: Any
) -> Lanes:
    """The lanes of a call that does not go by the mask register. A mask given by position arrives as `count`.

    `params` is a struct of this `kind`; without a kind it is the destination's two strides, or None.
    """
    if repeat_times is None and params is None and mask is None and count is not None:
        return counted(size, ranged(count, nouns.COUNT))
    mask, strides = repeat_form(op, kind, count, mask, repeat_times, params)
    return masked(size, mask, repeat_times, strides)
