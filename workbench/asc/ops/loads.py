"""Bringing matrices to the cube: GM to L1 in NZ order, and on to L0A and L0B one 512 B fractal at a time."""

from functools import lru_cache, partial

import numpy as np

from ...machine import costs
from ...machine.arguments import ranged
from ...machine.core import Core
from ...machine.dtypes import Array, uint8
from ...machine.faults import Fault
from ...machine.forms import Fractals, Strips
from ...machine.memory import DATA_BLOCK, FRACTAL, Dims, ceil_div
from ...machine.trace import Instruction
from ...messages import Mistake
from ..call import enter
from ..tensors import Tensor
from . import int4
from .apart import require_distinct_writes
from .declare import Form, instruction
from .missing import lacking
from .moves import move, require_route
from .params import (
    LoadData2DParams,
    LoadData2dTransposeParams,
    LoadData3DParamsV2,
    Nd2NzParams,
    require_in_range,
)
from .precedents import leave, precedents
from .windows import load_window

_FROM_L1 = (("L1", "L0A"), ("L1", "L0B"))
_FROM_EITHER = (*_FROM_L1, ("GM", "L1"), ("GM", "L0A"), ("GM", "L0B"))

_NO_NZ_ROUTE = Mistake(
    "position/nz-route", "{chip} has no {api.data_copy} with Nd2NzParams from {src} to {dst}."
)
_INT4_ROUTE = Mistake("position/int4-route", "{chip} has no {call} of int4b_t from {src} to {dst}.")
_WIDTH = Mistake(
    "dtype/load-width", "{call} does not take {dtype}, the type of {tensor}.", "Use an 8, 16 or 32-bit type."
)
_NZ_WIDTH = Mistake(
    "dtype/nz-width",
    "{call} with Nd2NzParams does not take {dtype}, the type of {tensor}.",
    "Use an 8, 16 or 32-bit type.",
)
_TRANSPOSE_WIDTH = Mistake(
    "dtype/transpose-width",
    "{call} with {field.if_transpose} does not take {dtype}, the type of {tensor}.",
    "Use {api.load_data_with_transpose} for other widths.",
)
_ADDR_MODE = Mistake(
    "unsupported/addr-mode", "{call} with {field.addr_mode} is real Ascend C that this emulator lacks."
)


def _require_width(op: str, tensor: Tensor, widths: tuple[int, ...], mistake: Mistake) -> None:
    if tensor.dtype.itemsize not in widths:
        raise Fault(mistake(call=op, dtype=tensor.dtype, tensor=tensor._name()))


@lru_cache(maxsize=64)
def _strip_order(matrices: int, rows: int, strips: int) -> Array:
    """The numbers of row-major data blocks, strip after strip."""
    return np.arange(matrices * rows * strips).reshape(matrices, rows, strips).swapaxes(1, 2).ravel()


def nd_to_nz(core: Core, dst: Tensor, src: Tensor, p: Nd2NzParams) -> None:
    """Cut rows into 32 B strips, and store strip after strip. The last strip is filled up with zeros."""
    op, size = "data_copy", src.dtype.itemsize
    require_in_range(p, Nd2NzParams)
    routes = (("GM", "L1"),) if core.chip.split else ()
    require_route(core, op, dst, src, routes, _NO_NZ_ROUTE)
    _require_width(op, src, (1, 2, 4), _NZ_WIDTH)
    if not (p.nd_num and p.n_value and p.d_value):
        return
    if not (p.src_d_value and p.dst_nz_c0_stride and p.dst_nz_n_stride):
        for name in ("src_d_value", "dst_nz_c0_stride", "dst_nz_n_stride"):
            ranged(getattr(p, name), f"Nd2NzParams.{name}", 65_535, low=1)
    row = p.d_value * size
    strips = ceil_div(row, DATA_BLOCK)

    def to_strips(raw: Array) -> Array:
        rows = raw.reshape(p.nd_num, p.n_value, row)
        if row % DATA_BLOCK:
            rows = np.pad(rows, ((0, 0), (0, 0), (0, strips * DATA_BLOCK - row)))
        return rows.reshape(-1, DATA_BLOCK).take(_strip_order(p.nd_num, p.n_value, strips), axis=0).ravel()

    source = src._region(
        core, op, row, ((p.nd_num, p.src_nd_matrix_stride * size), (p.n_value, p.src_d_value * size))
    )
    grid = (strips, p.dst_nz_c0_stride * DATA_BLOCK), (p.n_value, p.dst_nz_n_stride * DATA_BLOCK)
    dims = ((p.nd_num, p.dst_nz_matrix_stride * size), *grid)
    target = dst._region(core, op, DATA_BLOCK, dims)
    require_distinct_writes(core, op, target, DATA_BLOCK, dims)
    form = Strips(p.nd_num, p.n_value, p.d_value, src.dtype)
    move(core, costs.copy(op, core.chip, source, target, form), to_strips)


def _transposed(size: int, fractals: int, raw: Array) -> Array:
    """Squares of so many fractals, with elements of `size` bytes."""
    elements = raw.view(f"u{size}")
    if size == 4:  # a 16 x 16 square, kept as its left and right halves
        return elements.reshape(-1, 2, 2, 8, 8).transpose(0, 2, 1, 4, 3).ravel().view(np.uint8)
    side = 16 * fractals
    return elements.reshape(-1, side, side).swapaxes(1, 2).ravel().view(np.uint8)


_TRANSPOSED_HALVES = partial(_transposed, 2, 1)


def _load(
    core: Core,
    op: str,
    dst: Tensor,
    src: Tensor,
    square: int,
    skip: int,
    reads: Dims,
    writes: Dims,
    turn: bool,
) -> Instruction:
    """Move squares of `square` bytes, transposing each if `turn`."""
    source = src._region(core, op, square, reads, skip)
    target = dst._region(
        core, op, FRACTAL, writes, align=DATA_BLOCK if dst._buffer.memory == "L1" else FRACTAL
    )
    load = costs.copy(op, core.chip, source, target, Fractals(src.dtype, turn))
    move(core, load, partial(_transposed, src.dtype.itemsize, square // FRACTAL) if turn else None)
    return load


@instruction(
    "dst, src, params: const LoadData2DParams&",
    Form("dst, src, params: const LoadData3DParamsV2<T>&", template="class = void, class T"),
)
def load_data(dst: Tensor, src: Tensor, params: LoadData2DParams | LoadData3DParamsV2) -> None:
    """Copy fractals to L0A or L0B. Their order changes only as the strides say. 3-D params take a window of a matrix."""
    core, op, p = enter(), "load_data", params
    if isinstance(p, LoadData3DParamsV2):
        require_in_range(p, LoadData3DParamsV2)
        require_route(core, op, dst, src, _FROM_L1)
        _require_width(op, src, (1, 2, 4), _WIDTH)
        return load_window(core, dst, src, p)
    require_in_range(p, LoadData2DParams)
    earlier = precedents(core, op, (src, dst))
    how = p.start_index, p.repeat_times, p.src_stride, p.dst_gap, p.addr_mode, bool(p.if_transpose)
    if how in earlier:
        return move(core, earlier[how](), _TRANSPOSED_HALVES if p.if_transpose else None)
    require_route(core, op, dst, src, _FROM_L1 if p.if_transpose else _FROM_EITHER)
    _require_width(op, src, (1, 2, 4), _WIDTH)
    if p.if_transpose:
        _require_width(op, src, (2,), _TRANSPOSE_WIDTH)
    if p.addr_mode:
        raise lacking(_ADDR_MODE, call=op)
    if p.repeat_times:
        reads, writes = (p.repeat_times, p.src_stride * FRACTAL), (p.repeat_times, (1 + p.dst_gap) * FRACTAL)
        skip = p.start_index * FRACTAL
        leave(earlier, how, _load(core, op, dst, src, FRACTAL, skip, (reads,), (writes,), p.if_transpose))


def _load_int4_squares(core: Core, op: str, dst: Tensor, src: Tensor, p: LoadData2dTransposeParams) -> None:
    """Such a square is four fractals, and only L0B takes it."""
    require_route(core, op, dst, src, [("L1", "L0B")], _INT4_ROUTE)
    square = 4 * FRACTAL
    source = src._region(core, op, square, ((p.repeat_times, p.src_stride * square),), p.start_index * square)
    writes = (p.repeat_times, (1 + p.dst_gap) * FRACTAL), (4, (1 + p.dst_frac_gap) * FRACTAL)
    target = dst._region(core, op, FRACTAL, writes, align=FRACTAL)
    raw, taint = core.read(source, uint8)
    taint = None if taint is None else int4.transposed_taint(taint)
    core.issue(costs.copy(op, core.chip, source, target), int4.transposed_squares(raw), taint)


@instruction()
def load_data_with_transpose(dst: Tensor, src: Tensor, params: LoadData2dTransposeParams) -> None:
    """Copy squares from L1, transposing each. A square is one fractal of 16-bit elements, or else two."""
    core, op, p = enter(), "load_data_with_transpose", params
    require_in_range(p, LoadData2dTransposeParams)
    require_route(core, op, dst, src, _FROM_L1)
    _require_width(op, src, (1, 2, 4), _WIDTH)
    if p.addr_mode:
        raise lacking(_ADDR_MODE, call=op)
    if p.repeat_times and src.dtype is int4.PAIRS:
        _load_int4_squares(core, op, dst, src, p)
    elif p.repeat_times:
        fractals = 1 if src.dtype.itemsize == 2 else 2
        square = fractals * FRACTAL
        writes = (p.repeat_times, (1 + p.dst_gap) * FRACTAL), (fractals, (1 + p.dst_frac_gap) * FRACTAL)
        _load(
            core,
            op,
            dst,
            src,
            square,
            p.start_index * square,
            ((p.repeat_times, p.src_stride * square),),
            writes,
            True,
        )
