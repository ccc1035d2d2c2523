"""Vector operations that place elements without computing on them."""

from typing import Any

import numpy as np

from ...machine.arguments import ranged, scalar_of
from ...machine.core import Core
from ...machine.costs import REPEAT
from ...machine.dtypes import Array, bfloat16, float32, half, int8, int16, int32, int64, uint8, uint16, uint32
from ...machine.faults import Fault
from ...machine.memory import DATA_BLOCK, Region, ceil_div
from ...messages import Mistake, Phrase, nouns, say
from ..call import enter
from ..tensors import LocalTensor, Tensor
from .apart import require_apart
from .comparison import BIT_TYPES
from .declare import Form, instruction
from .lanes import Lanes, Mask, checked_span, first_bits, masked, strides_of
from .mask_register import FULL, MaskRegister
from .masks import count_lanes, lanes_of, repeat_lanes
from .params import U8, U32, require_in_range
from .support import warn_on_310b
from .vector import finish, lanewise, require_same, saturate
from .vector_params import BrcbRepeatParams, CopyRepeatParams, GatherMaskParams, GatherRepeatParams

_MOVABLE = (half, bfloat16, float32, int16, uint16, int32, uint32)
_MOVABLE_ON_310B = (half, float32, int16, uint16, int32, uint32)  # by gather and gather_mask
_PATTERNS = {1: (2, 0), 2: (2, 1), 3: (4, 0), 4: (4, 1), 5: (4, 2), 6: (4, 3), 7: (1, 0)}  # period, phase
_LONGEST_REPEAT = 2**17  # elements: more than any UB holds

_INSIDE_AN_ELEMENT = Mistake(
    "alignment/gather-offset",
    "offset {index} of {api.gather} points at byte {byte:,} of {src}, inside an element.",
    "The offsets count bytes: multiply each index by {size} for {dtype}.",
)
_INSIDE_A_BLOCK = Mistake(
    "alignment/gatherb-offset",
    "offset {index} of {api.gatherb} points at byte {byte:,} of {src}, inside a data block.",
    "The offsets count bytes: multiply the number of each data block by 32.",
)
_PATTERN_TYPE = Mistake(
    "dtype/gather-pattern",
    "the pattern of {api.gather_mask} for {dtype} must be {needed}, and {tensor} is {given}.",
    "Use {api.reinterpret_cast} to read the same bits as {needed}.",
)
_BRCB = Phrase("position/brcb", "{api.brcb}")


@instruction()
def copy(
    dst: LocalTensor,
    src: LocalTensor,
    mask: Mask,
    repeat_times: int,
    repeat_params: CopyRepeatParams,
    is_set_mask: bool = True,
) -> None:
    """Copy the lanes of `mask` in each repeat, within UB. In counter mode each repeat copies the whole count."""
    core, op = enter(), "copy"
    require_same(core, op, _MOVABLE, dst, src)
    strides = strides_of(repeat_params, CopyRepeatParams)
    lanes = repeat_lanes(core, op, dst.dtype.itemsize, mask, repeat_times, strides, is_set_mask)
    cycles = 1
    if core.state(MaskRegister).counting_since:
        each, repeats = lanes.count, ranged(repeat_times, "repeat_times", U8)
        cycles = lanes.repeats
        lanes = Lanes(
            cycles * lanes.width, each * repeats, repeats, first_bits(each), strides, lanes.reuses_mask
        )
    lanewise(core, op, lanes, dst, (src,), lambda inputs, _: (inputs[0][0].copy(), inputs[0][1]), cycles)


def _eight_hint() -> str:
    return say("reach/brcb", "Each repeat takes 8 values of the source, so divide their number by 8.")


@instruction()
def brcb(dst: LocalTensor, src: LocalTensor, repeat_times: int, repeat_params: BrcbRepeatParams) -> None:
    """Each repeat takes the next 8 elements of src, and fills one data block of dst with each."""
    core, op = enter(), "brcb"
    warn_on_310b(core, _BRCB)
    require_same(core, op, _MOVABLE, dst, src)
    size = dst.dtype.itemsize
    lanes = masked(size, REPEAT, repeat_times, strides_of(repeat_params, BrcbRepeatParams))
    core.state(MaskRegister).overwrite(core, op, FULL)
    if lanes.count:
        source = checked_span(core, op, src, lanes.repeats * 8 * size, _eight_hint)
        target = lanes.region(core, op, dst, 0)
        require_apart(core, op, target, source)
        values, taint = core.read(source, src.dtype)
        taint = None if taint is None else taint.repeat(DATA_BLOCK // size)
        finish(core, op, lanes, (source,), target, values.repeat(DATA_BLOCK // size), taint)


@instruction()
def create_vec_index(
    dst: LocalTensor,
    first_value: Any,
    count: Mask | None = None,
    repeat_times: int | None = None,
    dst_block_stride: int | None = None,
    dst_repeat_stride: int | None = None,
    *,
    mask: Mask | None = None,
) -> None:
    """Write first_value, first_value + 1, and so on. Lanes that are masked off use up their numbers too."""
    core, op = enter(), "create_vec_index"
    require_same(core, op, (half, float32, int16, int32), dst)
    strides = None
    if dst_block_stride is not None or dst_repeat_stride is not None:
        strides = (dst_block_stride, dst_repeat_stride)
    lanes = lanes_of(core, op, dst.dtype.itemsize, None, count, mask, repeat_times, strides)
    first = scalar_of(first_value, dst.dtype).item()
    lanewise(
        core,
        op,
        lanes,
        dst,
        (),
        lambda *_: (saturate(core, (first + lanes.positions()).astype(dst.dtype.dtype)), None),
    )


@instruction()
def gather(dst: LocalTensor, src: LocalTensor, src_offset: LocalTensor, src_base: int, count: int) -> None:
    """dst[i] = the element of src at byte `src_base + src_offset[i]`."""
    core, op = enter(), "gather"
    require_same(
        core, op, (*_MOVABLE_ON_310B, int8, uint8) if core.chip.family == "310B" else _MOVABLE, dst, src
    )
    require_same(core, op, (uint32,), src_offset)
    size, base = dst.dtype.itemsize, ranged(src_base, "src_base", U32)
    lanes = count_lanes(core, op, size, count)
    if not lanes.count:
        return
    index, target = lanes.region(core, op, src_offset, 2), lanes.region(core, op, dst, 0)
    offsets, doubt = core.read(index, uint32)
    core.consume(offsets, doubt, nouns.GATHER_OFFSETS)
    places = offsets.astype(np.int64) + base
    src._region(core, op, int(places.max()) + size)
    if len(odd := np.flatnonzero(places % size)):
        raise Fault(
            _INSIDE_AN_ELEMENT(index=odd[0], byte=places[odd[0]], src=src._name(), size=size, dtype=src.dtype)
        )
    first = int(places.min())
    source = Region(src._buffer, src._start + first, size, places - first)
    require_apart(core, op, target, source)
    finish(core, op, lanes, (source, index), target, *core.read(source, src.dtype))


@instruction()
def gatherb(
    dst: LocalTensor,
    src: LocalTensor,
    offset: LocalTensor,
    repeat_times: int,
    repeat_params: GatherRepeatParams,
) -> None:
    """Each repeat fills 8 data blocks of dst, each from the byte of src that the next offset gives."""
    core, op = enter(), "gatherb"
    types = (*_MOVABLE, int8, uint8, int64) if core.chip.family == "310B" else (uint16, uint32)
    require_same(core, op, types, dst, src)
    require_same(core, op, (uint32,), offset)
    require_in_range(repeat_params, GatherRepeatParams)
    strides = ((repeat_params.dst_blk_stride or 1, repeat_params.dst_rep_stride),)
    size = dst.dtype.itemsize
    lanes = masked(size, REPEAT // size, repeat_times, strides)
    if not lanes.count:
        return
    index, target = (
        offset._region(core, op, lanes.repeats * 8 * uint32.itemsize),
        lanes.region(core, op, dst, 0),
    )
    offsets, doubt = core.read(index, uint32)
    core.consume(offsets, doubt, nouns.GATHER_OFFSETS)
    places = offsets.astype(np.int64)
    src._region(core, op, int(places.max()) + DATA_BLOCK)
    if len(odd := np.flatnonzero(places % DATA_BLOCK)):
        raise Fault(_INSIDE_A_BLOCK(index=odd[0], byte=places[odd[0]], src=src._name()))
    first = int(places.min())
    source = Region(src._buffer, src._start + first, DATA_BLOCK, places - first)
    require_apart(core, op, target, source)
    finish(core, op, lanes, (source, index), target, *core.read(source, src.dtype))


class PickedLanes(Lanes):
    """The lanes of a gather_mask. `picked` has a bit for each, set if it goes to dst."""

    __slots__ = ("picked",)
    picked: Array


def _pattern_bits(
    core: Core, op: str, pattern: LocalTensor, lanes: Lanes, stride: int
) -> tuple[Region, Array]:
    burst = ceil_div(lanes.width, 8)
    region = pattern._region(core, op, burst, ((lanes.repeats, stride * DATA_BLOCK),))
    packed, doubt = core.read(region, uint8)
    core.consume(packed, doubt, nouns.GATHER_PATTERN)
    bits = np.unpackbits(packed.reshape(-1, burst), axis=1, count=lanes.width, bitorder="little")
    return region, bits.ravel().astype(bool)


@instruction(
    Form("dst, src, pattern: wb::In, reduce_mode, mask, params", result="uint64_t&"),
    Form("dst, src, pattern: wb::Int, reduce_mode, mask, params", result="uint64_t&"),
)
def gather_mask(
    dst: LocalTensor,
    src: LocalTensor,
    pattern: LocalTensor | int,
    reduce_mode: bool,
    mask: int,
    params: GatherMaskParams,
) -> int:
    """Pack together the elements that the pattern picks, and return how many there are.

    The pattern is a tensor of bits, or 1 for even indices, 2 for odd ones, 3 to 6 for the first to fourth of
    every four, 7 for all. A repeat reads `mask` elements with `reduce_mode`, and 256 B without.
    """
    core, op = enter(), "gather_mask"
    require_same(core, op, _MOVABLE_ON_310B if core.chip.family == "310B" else _MOVABLE, dst, src)
    require_in_range(params, GatherMaskParams)
    size, repeats = dst.dtype.itemsize, params.repeat_times
    width = ranged(mask, nouns.MASK, _LONGEST_REPEAT) if reduce_mode else REPEAT // size
    strides = ((1, 8), (params.src0_block_stride, params.src0_repeat_stride))
    lanes = PickedLanes(width, width * repeats, repeats, (1 << width) - 1, strides)
    core.state(MaskRegister).end_counting(core, op)
    core.state(MaskRegister).overwrite(core, op, width if reduce_mode else 0)
    if not lanes.count:
        return 0
    reads: tuple[Region, ...] = (lanes.region(core, op, src, 1),)
    if isinstance(pattern, Tensor):
        require_same(core, op, BIT_TYPES, pattern)
        needed = uint16 if size == 2 else uint32
        if pattern.dtype is not needed:
            types: dict[str, Any] = {"dtype": src.dtype, "needed": needed, "given": pattern.dtype}
            core.remark("dtype", lambda: _PATTERN_TYPE(tensor=pattern._name(), **types))
        region, keep = _pattern_bits(core, op, pattern, lanes, params.src1_repeat_stride)
        reads += (region,)
    else:
        period, phase = _PATTERNS[ranged(pattern, nouns.PATTERN, 7, 1)]
        keep = np.tile(np.arange(width) % period == phase, repeats)
    values, taint = core.read(reads[0], src.dtype)
    kept, lanes.picked = int(keep.sum()), np.packbits(keep)
    target, cycles = dst._region(core, op, kept * size), ceil_div(width * size, REPEAT)
    taint = None if taint is None else taint[keep]
    finish(core, op, lanes, reads, target, values[keep] if kept else None, taint, cycles)
    return kept
