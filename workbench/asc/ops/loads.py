"""Bringing matrices to the cube: GM to L1 in NZ order, and on to L0A and L0B one 512 B fractal at a time."""

import numpy as np

from ...checks import layout
from ...machine import costs
from ...machine.arguments import ranged
from ...machine.core import Core
from ...machine.dtypes import Array
from ...machine.faults import Fault
from ...machine.memory import DATA_BLOCK, FRACTAL, Dims
from ..call import enter
from ..tensors import Tensor
from .declare import instruction
from .missing import unsupported
from .moves import check_route, move
from .params import LoadData2DParams, LoadData2dTransposeParams, Nd2NzParams, require_in_range

_FROM_L1 = (("L1", "L0A"), ("L1", "L0B"))
_FROM_GM = (("GM", "L1"), ("GM", "L0A"), ("GM", "L0B"))


def _check_width(op: str, tensor: Tensor, widths: tuple[int, ...], hint: str) -> None:
    if tensor.dtype.itemsize not in widths:
        raise Fault("dtype", f"{op} does not take {tensor.dtype}, the type of {tensor._name()}.", hint)


def nd_to_nz(core: Core, dst: Tensor, src: Tensor, p: Nd2NzParams) -> None:
    """Cut rows into 32 B strips, and store strip after strip. The last strip is filled up with zeros."""
    op, size = "data_copy", src.dtype.itemsize
    require_in_range(p, Nd2NzParams)
    check_route(core, "data_copy with Nd2NzParams", dst, src, (("GM", "L1"),) if core.chip.split else ())
    _check_width("data_copy with Nd2NzParams", src, (1, 2, 4), "Use an 8, 16 or 32-bit type.")
    if not (p.nd_num and p.n_value and p.d_value):
        return
    for name in ("src_d_value", "dst_nz_c0_stride", "dst_nz_n_stride"):
        ranged(getattr(p, name), f"Nd2NzParams.{name}", 65_535, low=1)
    row = p.d_value * size
    strips = -(-row // DATA_BLOCK)
    if dst._buffer.position == "A1":
        core.row = p.d_value, src.dtype

    def to_strips(raw: Array) -> Array:
        rows = raw.reshape(p.nd_num, p.n_value, row)
        if row % DATA_BLOCK:
            rows = np.pad(rows, ((0, 0), (0, 0), (0, -row % DATA_BLOCK)))
        return rows.view(f"V{DATA_BLOCK}").swapaxes(1, 2).ravel().view(np.uint8)

    source = src._region(
        core, op, row, ((p.nd_num, p.src_nd_matrix_stride * size), (p.n_value, p.src_d_value * size))
    )
    grid = (strips, p.dst_nz_c0_stride * DATA_BLOCK), (p.n_value, p.dst_nz_n_stride * DATA_BLOCK)
    target = dst._region(core, op, DATA_BLOCK, ((p.nd_num, p.dst_nz_matrix_stride * size), *grid))
    layout.tag_strips(core, target, p.nd_num, strips, p.n_value)
    move(core, costs.copy(op, core.chip, source, target), to_strips)


def _load(
    core: Core,
    op: str,
    dst: Tensor,
    src: Tensor,
    run: int,
    skip: int,
    reads: Dims,
    writes: Dims,
    turn: bool,
) -> None:
    """Move squares of `run` bytes, transposing each if `turn`."""
    size, fractals = src.dtype.itemsize, run // FRACTAL

    def transposed(raw: Array) -> Array:
        elements = raw.view(f"u{size}")
        if size == 4:  # a 16 x 16 square, kept as its left and right halves
            return elements.reshape(-1, 2, 2, 8, 8).transpose(0, 2, 1, 4, 3).ravel().view(np.uint8)
        side = 16 * fractals
        return elements.reshape(-1, side, side).swapaxes(1, 2).ravel().view(np.uint8)

    source = src._region(core, op, run, reads, skip)
    target = dst._region(
        core, op, FRACTAL, writes, align=DATA_BLOCK if dst._buffer.memory == "L1" else FRACTAL
    )
    layout.carry(source, target, size if turn else 0)
    move(core, costs.copy(op, core.chip, source, target), transposed if turn else None)


@instruction()
def load_data(dst: Tensor, src: Tensor, params: LoadData2DParams) -> None:
    """Copy fractals to L0A or L0B. Their order changes only as the strides say."""
    core, op, p = enter(), "load_data", params
    require_in_range(p, LoadData2DParams)
    check_route(core, op, dst, src, _FROM_L1 if p.if_transpose else _FROM_L1 + _FROM_GM)
    _check_width(op, src, (1, 2, 4), "Use an 8, 16 or 32-bit type.")
    if p.if_transpose:
        _check_width(
            "load_data with if_transpose", src, (2,), "Use load_data_with_transpose for other widths."
        )
    if p.addr_mode:
        raise unsupported("load_data with addr_mode")
    if p.repeat_times:
        reads, writes = (p.repeat_times, p.src_stride * FRACTAL), (p.repeat_times, (1 + p.dst_gap) * FRACTAL)
        _load(core, op, dst, src, FRACTAL, p.start_index * FRACTAL, (reads,), (writes,), p.if_transpose)


@instruction()
def load_data_with_transpose(dst: Tensor, src: Tensor, params: LoadData2dTransposeParams) -> None:
    """Copy squares from L1, transposing each. A square is one fractal of 16-bit elements, or else two."""
    core, op, p = enter(), "load_data_with_transpose", params
    require_in_range(p, LoadData2dTransposeParams)
    check_route(core, op, dst, src, _FROM_L1)
    _check_width(op, src, (1, 2, 4), "Use an 8, 16 or 32-bit type.")
    if p.addr_mode:
        raise unsupported("load_data_with_transpose with addr_mode")
    if p.repeat_times:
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
