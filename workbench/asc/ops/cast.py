"""Conversion between element types, with the pairs and rounding modes that the chip has."""

from collections.abc import Callable

import numpy as np

from ...machine.arguments import member
from ...machine.core import Core
from ...machine.dtypes import Array, DType, bfloat16, float32, half, int8, int16, int32, int64, uint8
from ...machine.faults import Fault
from ...messages import Mistake, say
from ..call import enter
from ..enums import RoundMode as R
from ..tensors import LocalTensor
from . import int4
from .declare import instruction
from .deq_scale import DeqScale
from .lanes import Lanes, Mask
from .masks import lanes_of
from .overflow import taint_overflow
from .vector import Input, finish, lanewise, require_operands, saturate
from .vector_params import UnaryRepeatParams

_NONE = (R.CAST_NONE,)
_FIVE = (R.CAST_RINT, R.CAST_FLOOR, R.CAST_CEIL, R.CAST_ROUND, R.CAST_TRUNC)
MODES: dict[DType, dict[DType, tuple[R, ...]]] = {
    half: {float32: _NONE, int8: _NONE + _FIVE, uint8: _NONE + _FIVE, int16: _FIVE, int32: _FIVE},
    bfloat16: {float32: _NONE, int32: _FIVE},
    float32: {half: tuple(R), bfloat16: _FIVE, float32: _FIVE, int16: _FIVE, int32: _FIVE, int64: _FIVE},
    int8: {half: _NONE},
    uint8: {half: _NONE},
    int16: {half: _NONE + _FIVE, float32: _NONE},
    int32: {half: _NONE, float32: _NONE + _FIVE, int16: _NONE, int64: _NONE},
    int64: {float32: _FIVE, int32: _NONE},
}
_INT4_MODES: dict[DType, dict[DType, tuple[R, ...]]] = {
    half: {int4.PAIRS: _NONE + _FIVE},
    int4.PAIRS: {half: _NONE},
}
_FORMATS = {half: (11, -24), bfloat16: (8, -133), float32: (24, -149)}  # significant bits, least exponent

_NO_PAIR = Mistake(
    "dtype/cast-pair", "{chip} has no {api.cast} from {src} to {dst}.", "From {src} it can reach: {targets}."
)
_NO_MODE = Mistake(
    "dtype/cast-mode", "{chip} has no {api.cast} from {src} to {dst} with {mode}.", "Use {modes}."
)
_HALF_A_BYTE = Mistake(
    "alignment/int4-pair",
    "this {api.cast} takes only one of the two int4b_t in a byte.",
    "Give it an even count, or a mask whose lanes go in pairs.",
)


def _to_odd(values: Array) -> Array:
    cut = np.trunc(values)
    return np.where((cut != values) & (cut % 2 == 0), cut + np.sign(values), cut)


_TO_WHOLE: dict[R, Callable[[Array], Array]] = {
    R.CAST_NONE: np.rint,
    R.CAST_RINT: np.rint,
    R.CAST_FLOOR: np.floor,
    R.CAST_CEIL: np.ceil,
    R.CAST_ROUND: lambda values: np.trunc(values + np.copysign(0.5, values)),
    R.CAST_TRUNC: np.trunc,
    R.CAST_ODD: _to_odd,
}


def convert(values: Array, src: DType, dst: DType, mode: R) -> Array:
    """Round to another type. Integers saturate, and NaN becomes 0 in them."""
    to_whole = _TO_WHOLE[mode]
    if not dst.is_float:
        limits = np.iinfo(dst.dtype)
        if not src.is_float:
            return values.astype(np.int64).clip(limits.min, limits.max).astype(dst.dtype)
        whole = np.nan_to_num(to_whole(values.astype(np.float64)))
        too_high = whole >= float(limits.max)
        return np.where(too_high, limits.max, np.where(too_high, 0, whole.clip(limits.min)).astype(dst.dtype))
    if src is dst:  # float to float rounds to a whole number
        return np.asarray(to_whole(values.astype(np.float64)), dst.dtype)
    if mode in (R.CAST_NONE, R.CAST_RINT) and src is not int64:
        return values.astype(dst.dtype)
    if src is int64:  # float64 holds 53 bits, so keep of a larger number's low bits only whether any is set
        values = np.where(
            np.abs(values >> 1) < 2**52, values, (values & ~0x7FF) | ((values & 0x7FF != 0) << 11)
        )
    wide = values.astype(np.float64)
    bits, least = _FORMATS[dst]
    step = np.maximum(np.frexp(wide)[1] - bits, least)  # the exponent of the last bit that is kept
    rounded = np.ldexp(to_whole(np.ldexp(wide, -step)), step)
    largest = float(np.nextafter(np.array(np.inf, dst.dtype), np.array(0, dst.dtype)))
    inward = {R.CAST_FLOOR: wide > 0, R.CAST_CEIL: wide < 0, R.CAST_TRUNC: True, R.CAST_ODD: True}.get(
        mode, False
    )
    return np.where(np.isfinite(wide) & inward, rounded.clip(-largest, largest), rounded).astype(dst.dtype)


def _require_pair(core: Core, src: DType, dst: DType, mode: R) -> None:
    targets = MODES.get(src, {})
    if int4.PAIRS in (src, dst) and core.chip.family == "910B":
        targets = targets | _INT4_MODES.get(src, {})
    if dst not in targets:
        via = next((str(middle) for middle in targets if dst in MODES.get(middle, {})), None)
        hint = ""
        if via and src is not dst:
            hint = say("dtype/cast-in-two-steps", "Cast to {via} first.", via=via)
        raise Fault(_NO_PAIR(chip=core.chip, src=src, dst=dst, targets=list(targets), hint=hint))
    if mode not in targets[dst]:
        modes = ", ".join(map(str, targets[dst]))
        raise Fault(_NO_MODE(chip=core.chip, src=src, dst=dst, mode=mode, modes=modes))


def scale_to_half(core: Core, op: str, lanes: Lanes, dst: LocalTensor, src: LocalTensor) -> None:
    """From int32, times the scale that `set_deq_scale` gave."""

    def compute(inputs: list[Input], part: slice) -> Input:
        values, taint = inputs[0]
        result = (values * core.state(DeqScale).factor(op)).astype(np.float16)
        return result, taint_overflow(core, op, result, [values], taint)

    lanewise(core, op, lanes, dst, (src,), compute)


def _in_pairs(lanes: Lanes) -> Lanes:
    """The same lanes, with one for each byte of int4."""
    firsts, seconds = lanes.positions()[0::2], lanes.positions()[1::2]
    if lanes.count % 2 or (firsts % 2).any() or (seconds != firsts + 1).any():
        raise Fault(_HALF_A_BYTE())
    width = lanes.width // 2
    bits = sum(1 << pair for pair in range(width) if lanes.bits >> 2 * pair & 1)
    return Lanes(width, lanes.count // 2, lanes.repeats, bits, lanes.strides)


def _cast_int4(core: Core, op: str, lanes: Lanes, dst: LocalTensor, src: LocalTensor, mode: R) -> None:
    """Between half and int4, which saturates at -8 and 7."""
    if not lanes.count:
        return
    pairs = _in_pairs(lanes)
    if src.dtype is int4.PAIRS:
        source, target = pairs.region(core, op, src, 1), lanes.region(core, op, dst, 0)
        values, taint = core.read(source, uint8)
        result = int4.unpacked(values).astype(np.float16)
        taint = None if taint is None else taint.repeat(2)
    else:
        source, target = lanes.region(core, op, src, 1), pairs.region(core, op, dst, 0)
        values, taint = core.read(source, half)
        result = int4.packed(convert(values, half, int8, mode).clip(-8, 7))
        taint = None if taint is None else taint.reshape(-1, 2).max(axis=1)
    finish(core, op, lanes, (source,), target, result, taint)


@instruction()
def cast(
    dst: LocalTensor,
    src: LocalTensor,
    round_mode: R,
    count: Mask | None = None,
    repeat_times: int | None = None,
    repeat_params: UnaryRepeatParams | None = None,
    is_set_mask: bool = True,
    *,
    mask: Mask | None = None,
) -> None:
    """Convert to the type of dst. In the repeat form, the wider type decides how many lanes a repeat has."""
    core, op, mode = enter(), "cast", member(R, round_mode)
    require_operands(core, op, dst, src)
    is_scaled = (src.dtype, dst.dtype) == (int32, half) and core.chip.family == "910B"  # in any mode
    if not is_scaled:
        _require_pair(core, src.dtype, dst.dtype, mode)
    size = max(src.dtype.itemsize, dst.dtype.itemsize)
    lanes = lanes_of(core, op, size, UnaryRepeatParams, count, mask, repeat_times, repeat_params, is_set_mask)
    if is_scaled:
        scale_to_half(core, op, lanes, dst, src)
        return
    if src.dtype is int4.PAIRS or dst.dtype is int4.PAIRS:
        _cast_int4(core, op, lanes, dst, src, mode)
        return

    def compute(inputs: list[Input], part: slice) -> Input:
        values, taint = inputs[0]
        result = convert(values, src.dtype, dst.dtype, mode)
        if dst.dtype.is_float and dst.dtype.itemsize < src.dtype.itemsize:
            taint = taint_overflow(core, op, result, [values], taint)
        return saturate(core, result), taint

    lanewise(core, op, lanes, dst, (src,), compute)
