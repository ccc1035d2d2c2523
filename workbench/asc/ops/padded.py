"""data_copy_pad: copies between GM and UB that are exact to the byte."""

from typing import Any

import numpy as np

from ...machine import costs
from ...machine.arguments import element_type, ranged, scalar_of
from ...machine.core import Core
from ...machine.dtypes import Array, DType, uint8
from ...machine.faults import Fault
from ...machine.memory import DATA_BLOCK, FILLER, NEVER_WRITTEN, POISON, round_up
from ...messages import Mistake, nouns
from ..call import enter
from ..tensors import Tensor
from .declare import Form, instruction
from .moves import move, require_route
from .params import (
    DataCopyExtParams,
    DataCopyPadExtParams,
    DataCopyPadParams,
    DataCopyParams,
    require_in_range,
)

_PART_OF_AN_ELEMENT = Mistake(
    "alignment/block-len",
    "{field.block_len} is {length} B, which is not a whole number of {dtype}.",
    "Here {field.block_len} counts bytes: elements x {size}.",
)
_PADDING_MISSING = Mistake(
    "position/padding-missing",
    "{api.data_copy_pad} from GM to UB has no form without padding parameters, so the vendor's compiler refuses it.",
    "Add a fourth argument, such as {{false, 0, 0, 0}}.",
)
_PADDING_OUT = Mistake(
    "position/padding-out",
    "{api.data_copy_pad} from UB to GM takes no padding parameters, so the vendor's compiler refuses it.",
    "Leave out the fourth argument.",
)
_PADDING_BITS = Mistake(
    "dtype/padding-bits",
    "the {field.padding_value} of DataCopyPadParams is a bit pattern, so {value} pads {dtype} with {result:.3g}.",
    "To give a number, use DataCopyExtParams and DataCopyPadExtParams.",
    severity="warning",
)


class _PadRegister:
    """The bytes of the element that one core's `set_pad_value` gave."""

    def __init__(self) -> None:
        self.element: Array | None = None


@instruction(
    Form(
        "padding_value: T",
        template="class T, TPosition = TPosition::MAX",
        computed={"dtype": "wb::type_name<T>()"},
    )
)
def set_pad_value(padding_value: Any, dtype: Any) -> None:
    """What `data_copy_pad` puts into its left and right padding while `is_pad` is false."""
    enter().state(_PadRegister).element = scalar_of(padding_value, element_type(dtype)).view(np.uint8)


def _from_bits(core: Core, value: float, dtype: DType) -> Array:
    """One element with these bits. Only tiny numbers and NaN come of taking the field for a number."""
    bits = int(value) % 2 ** (8 * dtype.itemsize) if np.isfinite(value) else 0
    element = np.array([bits], f"u{dtype.itemsize}").view(dtype.dtype)
    if dtype.is_float and (0 < value < 128 or -128 < value < 0):
        result = float(element[0])
        core.remark("dtype", lambda: _PADDING_BITS(value=value, dtype=dtype, result=result))
    return element


def _padding(
    core: Core, params: object, pad: DataCopyPadExtParams | DataCopyPadParams, dtype: DType
) -> Array:
    """The element to pad with. The two older structs hold it as raw bits, though Python may give them a float."""
    is_older = isinstance(params, DataCopyParams) and isinstance(pad, DataCopyPadParams)
    if is_older and (core.site_is_given or isinstance(pad.padding_value, int | np.integer)):
        return _from_bits(core, pad.padding_value, dtype)
    return scalar_of(pad.padding_value, dtype)


@instruction(
    "dst, src, data_copy_params: const DataCopyExtParams&",
    "dst, src, data_copy_params: const DataCopyParams&",
    "dst, src, data_copy_params: const DataCopyExtParams&, pad_params: const DataCopyPadParams&",
    "dst, src, data_copy_params: const DataCopyParams&, pad_params: const DataCopyPadParams&",
)
def data_copy_pad(
    dst: Tensor,
    src: Tensor,
    data_copy_params: DataCopyExtParams | DataCopyParams,
    pad_params: DataCopyPadExtParams | DataCopyPadParams | None = None,
) -> None:
    """Copy bursts of `block_len` bytes. In UB each burst takes whole data blocks, and the rest is padding.

    The strides are gaps: in bytes on the GM side, and in 32 B on the UB side.
    """
    core, op, p = enter(), "data_copy_pad", data_copy_params
    require_in_range(p, DataCopyParams if isinstance(p, DataCopyParams) else DataCopyExtParams)
    require_route(core, op, dst, src, (("GM", "UB"), ("UB", "GM")))
    if core.site_is_given and dst._buffer.storage.is_global != (pad_params is None):  # C++ is stricter
        core.remark("position", _PADDING_OUT if pad_params else _PADDING_MISSING)
    size, length, count = src.dtype.itemsize, p.block_len, p.block_count
    if length % size:
        raise Fault(_PART_OF_AN_ELEMENT(length=length, dtype=src.dtype, size=size))
    if not (length and count):
        return
    if dst._buffer.storage.is_global:
        source = src._region(core, op, length, ((count, round_up(length) + p.src_stride * DATA_BLOCK),))
        target = dst._region(core, op, length, ((count, length + p.dst_stride),))
        return move(core, costs.copy(op, core.chip, source, target))

    pad = pad_params or DataCopyPadParams()
    left = ranged(pad.left_padding, "left_padding", DATA_BLOCK // size) * size
    right = ranged(pad.right_padding, "right_padding", DATA_BLOCK // size) * size
    if size == 8:
        ranged(int(pad.padding_value), nouns.WIDE_PADDING, 0)
    slot, preset = round_up(left + length + right), core.state(_PadRegister).element
    chosen = (pad.is_pad or preset is not None) and left + right > 0
    source = src._region(core, op, length, ((count, length + p.src_stride),))
    # The padding may pass the end of a tensor that stops short of a whole data block, but not its buffer's.
    dst = dst._at(dst._buffer, dst._start, round_up(dst._size * size) // size, dst.dtype, dst._allocation)
    target = dst._region(core, op, slot, ((count, slot + p.dst_stride * DATA_BLOCK),))
    values, taint = core.read(source, uint8)
    if slot > length:
        bursts = values.reshape(count, length)
        values = np.full((count, slot), POISON, np.uint8)
        if not left + right:  # with no padding asked for, the chip repeats the first element
            values[:] = np.tile(bursts[:, :size], slot // size)
        elif pad.is_pad:
            values[:] = np.resize(_padding(core, p, pad, src.dtype).view(np.uint8), slot)
        elif preset is not None:
            values[:] = np.resize(preset, slot)
        values[:, left : left + length] = bursts
        marks = np.zeros((count, slot), np.uint8)
        if not chosen:  # on either side it is unspecified, and otherwise it is defined but easily forgotten
            marks[:] = NEVER_WRITTEN if left + right else FILLER
        marks[:, left : left + length] = 0 if taint is None else taint.reshape(count, length)
        taint = marks
    core.issue(costs.copy(op, core.chip, source, target), values, taint)
