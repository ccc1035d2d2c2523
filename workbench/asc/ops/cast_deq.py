"""Conversion with a scale: from int32 to half, or from int16 into half of each data block as 8 bits."""

from typing import Any

import numpy as np

from ...machine import shadow
from ...machine.core import Core
from ...machine.dtypes import Array, DType, half, int8, int16, int32, uint8, uint64
from ...machine.memory import DATA_BLOCK, Region
from ...messages import Mistake
from ..call import enter
from ..tensors import LocalTensor
from .cast import scale_to_half
from .declare import Form, instruction
from .deq_scale import TABLE_LENGTH, DeqScale
from .lanes import Lanes, Mask
from .masks import lanes_of
from .quantising import _bits, _scales
from .support import require_910b
from .vector import finish, require_operands, require_type
from .vector_params import UnaryRepeatParams

_TARGETS = {int32: (half,), int16: (int8, uint8)}
_OPTIONS = "is_vec_deq, half_block"
_FORMS = (
    Form("dst, src, count", template=f"class = void, class = void, {_OPTIONS}"),
    Form(
        "dst, src, mask, repeat_times, repeat_params",
        template=f"class = void, class = void, is_set_mask, {_OPTIONS}",
    ),
)

_OTHER_SIGN = Mistake(
    "quant/deq-sign",
    "{call} writes {dtype}, but the sign mode of its scale says otherwise, so {value} is stored as {stored}.",
    "Give {api.set_deq_scale} a true sign mode for int8, and a false one for uint8.",
    severity="warning",
)


def _half_blocks(core: Core, op: str, lanes: Lanes, dst: LocalTensor, half_block: bool) -> Region:
    """The 16 results of a data block go into its first 16 B, or with `half_block` into its last."""
    block_stride, repeat_stride = lanes.strides[0] if lanes.strides else (1, 8)
    repeat, lane = np.divmod(lanes.positions(), lanes.width)
    block, within = np.divmod(lane, TABLE_LENGTH)
    places = (repeat * repeat_stride + block * block_stride) * DATA_BLOCK + within
    if half_block:
        places += TABLE_LENGTH
    dst._region(core, op, int(places.max()) + 1)
    first = int(places.min())
    return Region(dst._buffer, dst._start + first, 1, places - first)


def _to_bytes(core: Core, op: str, values: Array, words: Array, dtype: DType, sound: Array | bool) -> Array:
    offsets = _bits(words, 37, 8) - 256 * _bits(words, 45)
    wide = np.rint(np.nan_to_num(values * _scales(words).astype(np.float64))) + offsets
    saturated = np.where(_bits(words, 46), wide.clip(-128, 127), wide.clip(0, 255))
    result: Array = saturated.astype(np.int64).astype(dtype.dtype)
    limits = np.iinfo(dtype.dtype)
    meant = wide.clip(limits.min, limits.max)
    if (spoilt := (result != meant) & sound).any():
        fields: dict[str, Any] = {"value": int(wide[spoilt][0]), "stored": result[spoilt][0]}
        core.remark(_OTHER_SIGN.rule, lambda: _OTHER_SIGN(call=op, dtype=dtype, **fields))
    return result


def _cast_deq(
    core: Core,
    op: str,
    dst: LocalTensor,
    src: LocalTensor,
    form: tuple[Any, ...],
    is_vec_deq: bool,
    half_block: bool,
) -> None:
    require_910b(core, op)
    require_operands(core, op, dst, src)
    require_type(core, op, src, tuple(_TARGETS))
    require_type(core, op, dst, _TARGETS[src.dtype])
    lanes = lanes_of(core, op, src.dtype.itemsize, UnaryRepeatParams, *form)
    if src.dtype is int32:
        scale_to_half(core, op, lanes, dst, src)
        return
    if not lanes.count:
        return
    reads: tuple[Region, ...] = (lanes.region(core, op, src, 1),)
    values, taint = core.read(reads[0], int16)
    if is_vec_deq:
        reads += (core.state(DeqScale).table(core, op),)
        table, doubt = core.read(reads[1], uint64)
        which = lanes.positions() % TABLE_LENGTH
        words, taint = table[which], shadow.worst(taint, None if doubt is None else doubt[which])
    else:
        words = core.state(DeqScale).word(op)
    result = _to_bytes(core, op, values, words, dst.dtype, True if taint is None else taint == 0)
    finish(core, op, lanes, reads, _half_blocks(core, op, lanes, dst, half_block), result, taint)


@instruction(*_FORMS)
def cast_deq(
    dst: LocalTensor,
    src: LocalTensor,
    count: Mask | None = None,
    repeat_times: int | None = None,
    repeat_params: UnaryRepeatParams | None = None,
    is_set_mask: bool = True,
    is_vec_deq: bool = True,
    half_block: bool = True,
    *,
    mask: Mask | None = None,
) -> None:
    """dst = src * scale + offset, as `set_deq_scale` gave them. 8-bit results fill half of each data block."""
    form = (count, mask, repeat_times, repeat_params, is_set_mask)
    _cast_deq(enter(), "cast_deq", dst, src, form, is_vec_deq, half_block)


@instruction(*_FORMS)
def cast_dequant(
    dst: LocalTensor,
    src: LocalTensor,
    count: Mask | None = None,
    repeat_times: int | None = None,
    repeat_params: UnaryRepeatParams | None = None,
    is_set_mask: bool = True,
    is_vec_deq: bool = True,
    half_block: bool = True,
    *,
    mask: Mask | None = None,
) -> None:
    """The newer name of `cast_deq`."""
    form = (count, mask, repeat_times, repeat_params, is_set_mask)
    _cast_deq(enter(), "cast_dequant", dst, src, form, is_vec_deq, half_block)
