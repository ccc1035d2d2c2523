"""What Fixpipe does to each value: ReLU, then a plain cast or a scale and an offset.

A quantising mode is steered by a 64-bit word, one for the whole result or one for each column:

    bits 13..31  the scale: the top 19 bits of a float
    bits 32..35  a shift, less one
    bit  36      shift an int32 right by that first, and saturate it to int16
    bits 37..45  a signed offset, for 8-bit results
    bit  46      1 to saturate as int8, 0 as uint8
"""

import numpy as np

from ...machine.arguments import ArgumentError, ranged
from ...machine.core import Core
from ...machine.dtypes import Array, DType, bfloat16, float32, half, int8, int32, uint8, uint64
from ...machine.faults import Fault
from ...machine.memory import Region
from ...messages import Mistake, say
from ..enums import QuantModes as Q
from ..tensors import LocalTensor, require_tensor

# The types that each mode turns from and to.
_ENDS = {
    Q.NoQuant: ((float32, float32), (int32, int32)),
    Q.F322F16: ((float32, half),),
    Q.F322BF16: ((float32, bfloat16),),
    Q.DEQF16: ((int32, half),),
    Q.QF322B8_PRE: ((float32, int8), (float32, uint8)),
    Q.REQ8: ((int32, int8), (int32, uint8)),
}
BY_COLUMN = {Q.VDEQF16: Q.DEQF16, Q.VQF322B8_PRE: Q.QF322B8_PRE, Q.VREQ8: Q.REQ8}  # and their scalar twins

_NO_CONVERSION = Mistake(
    "dtype/fixpipe",
    "{api.fixpipe} with {field.quant_pre} {mode} does not turn {src} into {dst}. "
    "The chip never infers a conversion.",
    "From float it makes float, half, bfloat16 or 8 bits. From int32 it makes int32, half or 8 bits.",
)
_NO_WORDS = Mistake(
    "quant/no-tensor",
    "{api.fixpipe} with {mode} needs a tensor with one uint64 for each column, and is given none.",
    "Pass it from L1, before the parameters. For one scale in {field.deq_scalar}, use {twin}.",
)
_UNUSED_WORDS = Mistake(
    "quant/unused-tensor",
    "{api.fixpipe} with {mode} does not read the scales in {tensor}.",
    "Only VDEQF16, VREQ8 and VQF322B8_PRE take one for each column.",
    severity="warning",
)
_MISPLACED = Mistake(
    "position/quant-tensor",
    "{api.fixpipe} needs the scales {tensor} in L1, and they are in {memory}.",
    "Copy them to position C1, and order that copy with an MTE2_FIX flag.",
)
_OTHER_TYPE = Mistake(
    "dtype/quant-tensor",
    "{api.fixpipe} needs the scales as uint64, and {tensor} is {dtype}.",
    "Put the bits of each float scale in the low half of a uint64.",
)
_ZERO_SCALE = Mistake(
    "quant/zero-scale",
    "{api.fixpipe} with {mode} multiplies every value by 0.",
    "The low 32 bits of {field.deq_scalar}, or of each column's uint64, are the bits of a float: 1.0 is 0x3F800000.",
    severity="warning",
)
_BAD_SCALE = Mistake(
    "quant/bad-scale",
    "{api.fixpipe} with {mode} is given the scale {scale:g}. The chip takes no inf, NaN or subnormal scale.",
    "The low 32 bits of {field.deq_scalar}, or of each column's uint64, are the bits of a float: 1.0 is 0x3F800000.",
)
_OTHER_SIGN = Mistake(
    "quant/sign",
    "{api.fixpipe} writes {dtype}, but bit 46 of its scale says otherwise, so {value} is stored as {stored}.",
    "Set bit 46 for int8, and clear it for uint8.",
    severity="warning",
)


def require_conversion(mode: Q, src: DType, dst: DType) -> None:
    """The mode turns the one type into the other."""
    if (src, dst) in _ENDS[BY_COLUMN.get(mode, mode)]:
        return
    right = next((other for other, ends in _ENDS.items() if (src, dst) in ends), None)
    hint = ""
    if right is not None:
        hint = say("dtype/set-quant-pre", "Set {field.quant_pre} to QuantModes.{mode}.", mode=right)
    raise Fault(_NO_CONVERSION(mode=mode, src=src, dst=dst, hint=hint))


def column_words(core: Core, mode: Q, tensor: LocalTensor | None, columns: int) -> Region | None:
    """Where the words lie, if the mode takes one for each column."""
    if tensor is None:
        if mode in BY_COLUMN:
            raise Fault(_NO_WORDS(mode=mode, twin=BY_COLUMN[mode]))
        return None
    require_tensor(tensor, "fixpipe")
    if tensor._buffer.memory != "L1":
        raise Fault(_MISPLACED(tensor=tensor._name(), memory=tensor._buffer.memory))
    if tensor.dtype is not uint64:
        raise Fault(_OTHER_TYPE(tensor=tensor._name(), dtype=tensor.dtype))
    if mode not in BY_COLUMN:
        core.remark(_UNUSED_WORDS.rule, lambda: _UNUSED_WORDS(mode=mode, tensor=tensor._name()))
        return None
    return tensor._region(core, "fixpipe", columns * uint64.itemsize)


def scalar_word(mode: Q, deq_scalar: int) -> Array | None:
    """The one word for all columns, if the mode takes it."""
    if mode not in BY_COLUMN.values():
        return None
    if isinstance(deq_scalar, float | np.floating):
        raise ArgumentError(
            say(
                "argument/deq-scalar",
                "{field.deq_scalar} holds the bits of a scale: write int(np.float32({value}).view(np.uint32))",
                value=deq_scalar,
            )
        )
    word = ranged(deq_scalar, "FixpipeParamsV220.deq_scalar", 2**64 - 1, low=-(2**63))  # C++ sends it signed
    return np.array([word % 2**64], np.uint64)


def _bits(words: Array, first: int, count: int = 1) -> Array:
    return (words.view(np.int64) >> first) & (2**count - 1)


def _scales(words: Array) -> Array:
    return (_bits(words, 13, 19) << 13).astype(np.uint32).view(np.float32)


def check_scales(core: Core, mode: Q, words: Array) -> None:
    """Tell of scales that cannot be what was meant."""
    scales = _scales(words)
    is_normal = np.isfinite(scales) & (np.abs(scales) >= np.finfo(np.float32).smallest_normal)
    bad = scales[~is_normal & (scales != 0)]
    if len(bad):
        core.remark(_BAD_SCALE.rule, lambda: _BAD_SCALE(mode=mode, scale=float(bad[0])))
    elif not scales.any():
        core.remark(_ZERO_SCALE.rule, lambda: _ZERO_SCALE(mode=mode))


def scaled(values: Array, words: Array) -> Array:
    """The values times their scales, in float. Their last axis is the columns."""
    if values.dtype == np.int32:
        shifted = np.clip(values >> (_bits(words, 32, 4) + 1), -(2**15), 2**15 - 1)
        values = np.where(_bits(words, 36), shifted, values)
    product: Array = values.astype(np.float32) * _scales(words)
    return product


def to_bytes(core: Core, values: Array, words: Array, dtype: DType, sound: Array | bool) -> Array:
    """Round scaled values to 9 bits, add the offsets, and saturate to 8 bits."""
    offsets = _bits(words, 37, 8) - 256 * _bits(words, 45)
    wide = np.rint(np.clip(np.nan_to_num(values), -256, 255)).astype(np.int64) + offsets
    saturated = np.where(_bits(words, 46), np.clip(wide, -128, 127), np.clip(wide, 0, 255))
    result: Array = saturated.astype(dtype.dtype)
    limits = np.iinfo(dtype.dtype)
    spoilt = (result != np.clip(wide, limits.min, limits.max)) & sound
    if spoilt.any():
        core.remark(
            _OTHER_SIGN.rule,
            lambda: _OTHER_SIGN(dtype=dtype, value=wide[spoilt][0], stored=result[spoilt][0]),
        )
    return result
