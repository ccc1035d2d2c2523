"""Fixpipe, which takes a result out of L0C, converts it, and lays it out in rows or in strips."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...machine import costs, shadow
from ...machine.arguments import ArgumentError, member, ranged
from ...machine.core import Core
from ...machine.dtypes import Array, DType, float32, uint64
from ...machine.faults import Fault
from ...machine.forms import Drain
from ...machine.memory import DATA_BLOCK, FRACTAL, Region, ceil_div, round_up
from ...machine.shadow import Taint
from ...machine.trace import FIX, M
from ...messages import Mistake, say
from ..call import enter
from ..enums import CO2Layout, QuantModes
from ..tensors import LocalTensor, Tensor
from . import quantising
from .apart import require_distinct_writes
from .cube import C_ROW, hand_over
from .declare import Form, instruction
from .moves import require_route, store
from .overflow import taint_overflow
from .params import FixpipeParamsV220, require_in_range
from .vector import saturate

_OP = "fixpipe"
_TEMPLATE = "class = void, class = void, const FixpipeConfig& Config = CFG_ROW_MAJOR"

_WIDE_INTO_L1 = Mistake(
    "dtype/fixpipe-into-l1",
    "{api.fixpipe} writes no {dtype} into L1.",
    "Narrow the result to 16 or 8 bits with {field.quant_pre}, or write it to GM.",
)
_OTHER_ATOMIC = Mistake(
    "dtype/fixpipe-atomic",
    "{api.fixpipe} writes {dtype}, and the atomic mode is for {atomic}.",
    "The atomic step comes after the conversion, so give it the type of the destination.",
)
_NO_SPLIT = Mistake(
    "field-range/channel-split",
    "{field.is_channel_split} needs float in NZ order, an {field.n_size} that is a multiple of 8, "
    "and no {field.unit_flag}.",
    "It cuts each strip of 16 floats into two of 8. Leave it false for any other result.",
)


@instruction(
    Form("dst, src, params: const FixpipeParamsV220&", _TEMPLATE, {"config": "Config.format"}),
    Form(
        "dst, src, cbuf_workspace, params: const FixpipeParamsV220&", _TEMPLATE, {"config": "Config.format"}
    ),
)
def fixpipe(
    dst: Tensor,
    src: LocalTensor,
    params: FixpipeParamsV220 | LocalTensor,
    config: CO2Layout | FixpipeParamsV220 = CO2Layout.ROW_MAJOR,
    *more: CO2Layout,
    cbuf_workspace: LocalTensor | None = None,
) -> None:
    """Write a result from L0C to GM, by default row-major. It can apply ReLU and quantise.

    A 310B can also write to UB, and a 910B to L1, there always in NZ order.
    `fixpipe(dst, src, cbuf_workspace, params)` quantises each column by its own uint64, from a tensor in L1.
    """
    core = enter()
    rest: list[Any] = [params, config, *more]
    if isinstance(params, Tensor):
        cbuf_workspace = rest.pop(0)
    if len(rest) > 2:
        raise ArgumentError(
            say("argument/fixpipe", "{api.fixpipe} takes (dst, src, [cbuf_workspace,] params, [config])")
        )
    p, layout = rest[0], rest[1] if len(rest) == 2 else CO2Layout.ROW_MAJOR
    require_in_range(p, FixpipeParamsV220)
    in_strips = require_destination(core, _OP, dst, src, p, member(CO2Layout, layout) is CO2Layout.NZ)
    if dst._buffer.memory == "L1":  # a batch counts only on the way to GM
        p = replace(p, nd_num=1)
    if p.m_size and p.n_size and p.nd_num:
        words = quantising.column_words(core, member(QuantModes, p.quant_pre), cbuf_workspace, p.n_size)
        drain(core, _OP, dst, src, p, in_strips, words)


def require_destination(
    core: Core, op: str, dst: Tensor, src: Tensor, p: FixpipeParamsV220, in_strips: bool
) -> bool:
    """The result can go there as that type. Returns whether it is written in strips."""
    routes = [("L0C", "GM"), ("L0C", "L1")] if core.chip.split else [("L0C", "GM"), ("L0C", "UB")]
    require_route(core, op, dst, src, routes)
    quantising.require_conversion(member(QuantModes, p.quant_pre), src.dtype, dst.dtype)
    if dst._buffer.memory == "L1":
        in_strips = True  # whatever the config says
        if dst.dtype.itemsize == 4:
            raise Fault(_WIDE_INTO_L1(dtype=dst.dtype))
    if dst._buffer.memory == "GM" and core.atomic and core.atomic[1] is not dst.dtype:
        raise Fault(_OTHER_ATOMIC(dtype=dst.dtype, atomic=core.atomic[1]))
    if p.is_channel_split and (dst.dtype is not float32 or not in_strips or p.n_size % 8 or p.unit_flag):
        raise Fault(_NO_SPLIT())
    return in_strips


def drain(
    core: Core, op: str, dst: Tensor, src: Tensor, p: FixpipeParamsV220, in_strips: bool, words: Region | None
) -> None:
    """Carry out a Fixpipe. `words` holds a scale for each column."""
    mode = member(QuantModes, p.quant_pre)
    ranged(p.dst_stride, "FixpipeParamsV220.dst_stride", 2**32 - 1, low=1)
    strips = ceil_div(p.n_size, 16)
    dims = (p.nd_num, p.src_nd_stride * 2 * FRACTAL), (strips, p.src_stride * C_ROW)
    source = src._region(core, op, p.m_size * C_ROW, dims, align=C_ROW)
    columns = width = p.n_size  # rows are one strip, as wide as the matrix
    if in_strips:
        columns = p.n_size if p.is_channel_split else round_up(p.n_size, 16)
        width = 8 if p.is_channel_split else max(16, DATA_BLOCK // dst.dtype.itemsize)
    target = _strips_of(core, op, dst, p, columns, width) if in_strips else _rows_of(core, op, dst, p)

    def to_matrices(flat: Array) -> Array:
        rows = flat.reshape(p.nd_num, strips, p.m_size, 16).swapaxes(1, 2)
        return rows.reshape(p.nd_num, p.m_size, -1)[..., :columns]

    def laid_out(matrices: Array) -> Array:
        if width >= columns:
            return matrices.ravel()
        pieces = [
            matrices[..., first : first + width].reshape(p.nd_num, -1) for first in range(0, columns, width)
        ]
        return np.concatenate(pieces, axis=1).ravel()

    values, taint = core.read(source, src.dtype)
    taint = None if taint is None else to_matrices(taint)
    result, taint = _converted(core, to_matrices(values), taint, dst.dtype, p, mode, words)
    if p.unit_flag:
        hand_over(core, p.unit_flag, M, FIX, source)
    issued = costs.fixpipe(core.chip, source, target, Drain(strips, p.src_stride, p.unit_flag))
    issued.op = op
    if words:
        issued.reads = source, words
    if not target.buffer.storage.is_global:
        issued.bus = 0
    store(core, issued, saturate(core, laid_out(result)), None if taint is None else laid_out(taint))


def _rows_of(core: Core, op: str, dst: Tensor, p: FixpipeParamsV220) -> Region:
    ranged(p.m_size, "FixpipeParamsV220.m_size", 8192)
    size = dst.dtype.itemsize
    burst, dims = p.n_size * size, ((p.nd_num, p.dst_nd_stride * size), (p.m_size, p.dst_stride * size))
    target = dst._region(core, op, burst, dims)
    require_distinct_writes(core, op, target, burst, dims)
    return target


def _strips_of(core: Core, op: str, dst: Tensor, p: FixpipeParamsV220, columns: int, width: int) -> Region:
    """Strips of `width` columns. Of 8-bit strips, which are 32 wide, the last may be half as wide."""
    size, pitch = dst.dtype.itemsize, p.dst_stride * DATA_BLOCK
    matrices, burst = (p.nd_num, p.dst_nd_stride * size), p.m_size * width * size
    whole, narrow = divmod(columns, width)
    if not narrow:
        target = dst._region(core, op, burst, (matrices, (whole, pitch)))
        require_distinct_writes(core, op, target, burst, (matrices, (whole, pitch)))
        return target
    last = dst._region(core, op, burst // 2, (matrices,), skip=whole * pitch)  # it reaches furthest
    half = np.arange(2 * whole + 1)
    offsets = np.arange(p.nd_num)[:, None] * matrices[1] + half // 2 * pitch + half % 2 * (burst // 2)
    target = Region(last.buffer, dst._start, burst // 2, offsets.ravel())
    target.bypasses_l2 = last.bypasses_l2
    if whole:
        require_distinct_writes(core, op, target, burst, ((whole + 1, pitch),))
    return target


def _converted(
    core: Core,
    values: Array,
    taint: Taint,
    dtype: DType,
    p: FixpipeParamsV220,
    mode: QuantModes,
    by_column: Region | None,
) -> tuple[Array, Taint]:
    """Matrices as they leave the pipe, and their taint."""
    if p.relu_en:
        values = np.maximum(values, 0)
    words, words_taint = quantising.scalar_word(mode, p.deq_scalar), None
    if by_column:
        words, words_taint = core.read(by_column, uint64)
        padding = 0, values.shape[-1] - p.n_size
        words = np.pad(words, padding, mode="edge")
        if words_taint is not None:
            taint = shadow.worst(taint, np.broadcast_to(np.pad(words_taint, padding), values.shape))
    if words is not None:
        if words_taint is None:
            quantising.check_scales(core, mode, words)
        values = quantising.scaled(values, words)
        if dtype.itemsize == 1:
            return quantising.to_bytes(core, values, words, dtype, taint is None or taint == 0), taint
    result = values.astype(dtype.dtype)
    if mode:
        flat = taint_overflow(
            core, _OP, result.ravel(), [values.ravel()], None if taint is None else taint.ravel()
        )
        taint = None if flat is None else flat.reshape(result.shape)
    return result, taint
