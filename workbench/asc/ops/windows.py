"""The 3-D load, as a matmul uses it: any window of a matrix in NZ order, to L0A or L0B in one instruction.

The chip sees an image of `l1_h` x `l1_w` pixels with `channel_size` channels. Under a 1 x 1 filter that is a matrix,
with a row for each pixel and a column for each channel.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from ...machine import costs
from ...machine.core import Core
from ...machine.dtypes import Array, uint8
from ...machine.faults import Fault
from ...machine.forms import Fractals
from ...machine.memory import DATA_BLOCK, FRACTAL, NEVER_WRITTEN, POISON, ceil_div, round_up
from ...messages import Mistake, spelled_field
from ..tensors import Tensor
from . import int4
from .missing import lacking
from .params import LoadData3DParamsV2

_CONVOLUTION = Mistake(
    "unsupported/convolution",
    "{api.load_data} with a filter, a stride or padding is real Ascend C that this emulator lacks.",
)
_PART_STRIP = Mistake(
    "unsupported/channel-remainder",
    "{api.load_data} with a {field.channel_size} that ends within a data block is real Ascend C that this emulator lacks.",
)
_CHANNELS = Mistake(
    "field-range/channel-size",
    "{field.channel_size} is {given}, which the chip does not take for {dtype}.",
    "Round the number of columns up to a multiple of {multiple}.",
)
_NO_BYTES = Mistake(
    "dtype/window-transpose",
    "{api.load_data} with LoadData3DParamsV2 cannot transpose {dtype}, and into L0B it always transposes.",
    "Use {api.load_data_with_transpose}.",
)
_OFF_FRACTAL = Mistake(
    "field-range/window-step",
    "{name} is {given}, and for {dtype} it must be a multiple of {multiple}.",
    "A window takes whole fractals, except at the end of the matrix.",
)
_OUTSIDE = Mistake(
    "out-of-bounds/window",
    "{api.load_data} takes rows {top}..{bottom} and columns {left}..{right} of a matrix of {height} x {width}.",
    "The m fields count the source's {field.l1_h} x {field.l1_w} rows, and the k fields its {field.channel_size} "
    "columns, even when it is transposed.",
)


def load_window(core: Core, dst: Tensor, src: Tensor, p: LoadData3DParamsV2) -> None:
    """Into L0A in Zz order, transposed if asked. Into L0B in Zn order, which transposes each fractal."""
    op, size, height = "load_data", src.dtype.itemsize, p.l1_h * p.l1_w
    has_filter = (p.filter_w or p.filter_size_w) and (p.filter_h or p.filter_size_h)
    if not (height and p.channel_size and p.k_extension and p.m_extension and has_filter):
        return
    into_b = dst._buffer.memory == "L0B"
    transposed = into_b or bool(p.en_transpose)
    if transposed and size == 1:
        raise Fault(_NO_BYTES(dtype=src.dtype))
    if src.dtype is int4.PAIRS:  # from here on, the columns count bytes
        columns = {
            name: ceil_div(getattr(p, name), 2) for name in ("channel_size", "k_extension", "k_start_pt")
        }
        p = replace(p, **columns)  # type: ignore[arg-type]
    _require_matrix(src, p)
    _require_window(src, p)
    rows, strips = min(p.m_extension, height - p.m_start_pt), ceil_div(p.k_extension * size, DATA_BLOCK)
    skip = p.k_start_pt * size * height + p.m_start_pt * DATA_BLOCK
    source = src._region(core, op, rows * DATA_BLOCK, ((strips, height * DATA_BLOCK),), skip)

    def to_fractals(raw: Array, filler: int) -> Array:
        window = raw.reshape(strips, rows, DATA_BLOCK).swapaxes(0, 1).reshape(rows, -1)
        width = round_up(strips * DATA_BLOCK, 16 * size if transposed else DATA_BLOCK)
        padded = np.full((round_up(p.m_extension, 16), width), filler, np.uint8)
        padded[:rows, : window.shape[1]] = window
        matrix = padded.view(f"u{size}").T if transposed else padded.view(f"u{size}")
        fractals = matrix.reshape(len(matrix) // 16, 16, -1, DATA_BLOCK // size)
        return fractals.transpose((2, 0, 1, 3) if into_b else (0, 2, 1, 3)).ravel().view(np.uint8)

    raw, taint = core.read(source, uint8)
    values = to_fractals(raw, POISON)
    if taint is not None or len(values) > len(raw):
        taint = to_fractals(np.zeros_like(raw) if taint is None else taint, NEVER_WRITTEN)
    target = dst._region(core, op, len(values), align=FRACTAL)
    form = Fractals(src.dtype, transposed, strips)
    core.issue(costs.copy(op, core.chip, source, target, form), values, taint)


def _require_matrix(src: Tensor, p: LoadData3DParamsV2) -> None:
    """The parameters describe a plain matrix of whole strips."""
    is_plain = (p.filter_w, p.filter_h, p.stride_w, p.stride_h) == (1, 1, 1, 1)
    if not is_plain or p.filter_size_w or p.filter_size_h or any(p.pad_list):
        raise lacking(_CONVOLUTION)
    multiple = DATA_BLOCK // src.dtype.itemsize
    if p.channel_size % multiple in (4, 8, 16):  # the chip then packs the last strip more tightly
        raise lacking(_PART_STRIP)
    if p.channel_size % multiple:
        raise Fault(_CHANNELS(given=p.channel_size, dtype=src.dtype, multiple=multiple))


def _require_window(src: Tensor, p: LoadData3DParamsV2) -> None:
    """It lies within the matrix's fractals, and cuts none of them."""
    height, strip = p.l1_h * p.l1_w, DATA_BLOCK // src.dtype.itemsize
    bottom, right = p.m_start_pt + p.m_extension, p.k_start_pt + p.k_extension
    rows_left = height - p.m_start_pt
    if rows_left <= 0 or p.m_extension > round_up(rows_left, 16) or right > p.channel_size:
        corners: dict[str, Any] = {
            "top": p.m_start_pt,
            "bottom": bottom - 1,
            "left": p.k_start_pt,
            "right": right - 1,
        }
        raise Fault(_OUTSIDE(height=height, width=p.channel_size, **corners))
    multiples = {"k_start_pt": strip}
    if round_up(right, strip) < p.channel_size:
        multiples["k_extension"] = strip
    if round_up(p.m_extension, 16) < rows_left and src.dtype.itemsize < 4:
        multiples["m_extension"] = 16
    for name, multiple in multiples.items():
        if (given := getattr(p, name)) % multiple:
            raise Fault(
                _OFF_FRACTAL(name=spelled_field(name), given=given, dtype=src.dtype, multiple=multiple)
            )
