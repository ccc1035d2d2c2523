import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from kernels import in_ub

import workbench as wb
from workbench import asc
from workbench.asc.ops.cast import MODES

R = asc.RoundMode
CASES = [(s, d, m) for s in MODES for d in MODES[s] for m in MODES[s][d]]


def to_whole(value, mode):
    low = math.floor(value)
    if value == low:
        return low
    away = math.floor(abs(value) + Fraction(1, 2)) * (1 if value > 0 else -1)
    choices = {R.CAST_FLOOR: low, R.CAST_CEIL: low + 1, R.CAST_TRUNC: math.trunc(value), R.CAST_ROUND: away}
    return (choices | {R.CAST_ODD: low | 1}).get(mode, round(value))


def reference(value, src, dst, mode):
    """In exact rational arithmetic."""
    if not dst.is_float:
        limits = np.iinfo(dst.dtype)
        return min(max(to_whole(value, mode), limits.min), limits.max)
    if src is dst or not value:
        return to_whole(value, mode)
    info = ml_dtypes.finfo(dst.dtype)
    exponent = abs(value.numerator).bit_length() - value.denominator.bit_length()
    step = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    result = to_whole(value / step, mode) * step
    if abs(result) > float(info.max):
        inward = mode in (R.CAST_TRUNC, R.CAST_ODD, R.CAST_FLOOR if value > 0 else R.CAST_CEIL)
        return math.copysign(float(info.max) if inward else math.inf, value)
    return result


@pytest.mark.parametrize(("src", "dst", "mode"), CASES, ids=str)
def test_every_pair_and_mode(src, dst, mode):
    rng = np.random.default_rng(0)
    x = np.frombuffer(rng.bytes(256 * src.itemsize), src.dtype).copy()
    x[:64] = np.arange(-16, 16, 0.5).astype(src.dtype) if src.is_float else np.arange(64)
    if src is asc.float32:
        x[64:70] = [2049, 2051, -2049, 257, 259, 65520]  # ties in half and in bfloat16
    if src is asc.int64:
        x[64:68] = [2**60 + 2**36 + 1, 2**60 + 2**36, -(2**60) - 1, 2**63 - 1]
    with np.errstate(invalid="ignore"):
        x[~np.isfinite(x.astype(float))] = 1
    chip = "310B1" if (src, dst) == (asc.int32, asc.half) else "910B1"
    _, got, _ = in_ub(lambda d, s: asc.cast(d, s, mode, 256), np.zeros(256, dst.dtype), x, chip=chip)
    expected = [reference(Fraction(value), src, dst, mode) for value in x.tolist()]
    assert got.tolist() == ([min(max(e, -65504), 65504) for e in expected] if chip == "310B1" else expected)


def test_nan_becomes_zero_and_infinity_saturates_in_integers():
    x = np.array([np.nan, np.inf, -np.inf], np.float32)
    _, got, _ = in_ub(lambda d, s: asc.cast(d, s, R.CAST_RINT, 3), np.ones(3, np.int64), x)
    assert got.tolist() == [0, 2**63 - 1, -(2**63)]


@pytest.mark.parametrize(
    ("src", "dst", "mode", "words"),
    [
        (np.float32, np.int8, R.CAST_RINT, "Cast to half first"),
        (np.float16, ml_dtypes.bfloat16, R.CAST_RINT, "Cast to float first"),
        (np.float32, np.int32, R.CAST_NONE, "Use CAST_RINT"),
    ],
)
def test_illegal_casts(src, dst, mode, words):
    with pytest.raises(wb.KernelError, match=words):
        in_ub(lambda d, s: asc.cast(d, s, mode, 32), np.zeros(32, dst), np.zeros(32, src))
