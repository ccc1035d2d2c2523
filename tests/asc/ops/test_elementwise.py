import math
import operator

import ml_dtypes
import numpy as np
import pytest
from kernels import in_ub, random

import workbench as wb
from workbench import asc

# The references work on Python's own floats, one element at a time.
BINARY = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "max": max,
    "min": min,
}
SCALAR = {"adds": operator.add, "muls": operator.mul, "maxs": max, "mins": min}
SCALAR["leaky_relu"] = lambda x, a: x if x >= 0 else a * x
UNARY = {"exp": math.exp, "ln": math.log, "sqrt": math.sqrt, "abs": abs, "relu": lambda x: max(x, 0)}
FLOATS = [np.float16, np.float32]


def check(call, reference, *sources):
    count, before = 77, random(100, sources[0].dtype, 9)
    _, got, *_ = in_ub(lambda *tensors: call(*tensors, count), before, *sources)
    expected = np.array([reference(*values) for values in zip(*(s.tolist() for s in sources), strict=True)])
    assert np.array_equal(got[:count], expected.astype(before.dtype)[:count])
    assert np.array_equal(got[count:], before[count:])


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", BINARY)
def test_binary(name, dtype):
    check(getattr(asc, name), BINARY[name], random(100, dtype, 1), random(100, dtype, 2))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", SCALAR)
def test_the_scalar_is_rounded_to_the_tensors_type(name, dtype):
    check(
        lambda d, s, n: getattr(asc, name)(d, s, 0.1, n),
        lambda x: SCALAR[name](x, float(dtype(0.1))),
        random(100, dtype),
    )


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", UNARY)
def test_unary(name, dtype):
    check(getattr(asc, name), UNARY[name], random(100, dtype, low=0.01 if name in ("ln", "sqrt") else -2))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("name", "power"), [("reciprocal", -1), ("rsqrt", -0.5)])
def test_approximations_keep_nine_bits(name, power, dtype):
    x = random(512, dtype, low=0.1, high=9)
    _, got = in_ub(lambda t: getattr(asc, name)(t, t, 512), x)
    assert all((math.frexp(value)[0] * 512).is_integer() for value in got.tolist())
    assert 1e-3 < np.abs(got / x.astype(float) ** power - 1).max() <= 2**-9


def test_axpy_and_duplicate():
    def body(y, x):
        asc.duplicate(y, 1.5, 16)
        asc.axpy(y, x, 2, 16)

    x = np.arange(16, dtype=np.float32)
    assert np.array_equal(in_ub(body, x, x)[1], 1.5 + 2 * x)


def test_half_is_rounded_after_every_operation():
    def body(t):
        asc.adds(t, t, 2048, 16)
        asc.adds(t, t, -2048, 16)

    assert not in_ub(body, np.full(16, 0.75, np.float16))[1].any()


@pytest.mark.parametrize(("chip", "half", "whole"), [("910B1", np.inf, -5536), ("310B1", 65504, 32767)])
def test_overflow_follows_the_chip(chip, half, whole):
    for dtype, start, expected in ((np.float16, 60000, half), (np.int16, 30000, whole)):
        assert in_ub(lambda t: asc.add(t, t, t, 16), np.full(16, start, dtype), chip=chip)[1][0] == expected


@pytest.mark.parametrize("types", [(np.float16, np.float32), (ml_dtypes.bfloat16,) * 2, (np.int8,) * 2])
def test_types_that_the_unit_lacks(types):
    with pytest.raises(wb.KernelError, match=r"error\[dtype\]"):
        in_ub(lambda a, b: asc.add(a, a, b, 32), *(np.ones(32, dtype) for dtype in types))


@pytest.mark.parametrize(("dtype", "advice"), [(np.float16, "cast to float"), (np.float32, "shift them")])
def test_only_a_half_that_overflows_is_told_to_become_a_float(dtype, advice):
    run, *_ = in_ub(lambda x: asc.exp(x, x, 16), np.full(16, 100, dtype))
    (finding,) = [each for each in run.findings if each.rule == "overflow"]
    assert advice in finding.hint
