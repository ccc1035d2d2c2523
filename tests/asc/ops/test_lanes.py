import numpy as np
import pytest
from kernels import in_ub, random, stopped_in_ub

import workbench as wb
from workbench import asc


def on(mask, width):
    if isinstance(mask, int):
        return range(min(mask, width))
    return [e for e in range(width) if mask[e // 64] >> e % 64 & 1]


def at(array, r, e, blk, rep):
    per = 32 // array.itemsize
    return (r * rep + e // per * blk) * per + e % per


@pytest.mark.parametrize("seed", range(24))
def test_any_mask_and_strides_touch_exactly_their_lanes(seed):
    rng = np.random.default_rng(seed)
    dtype, width = [(np.float16, 128), (np.float32, 64)][seed % 2]
    words = [int(w) for w in rng.integers(0, 2**64, 2, np.uint64)]
    mask = [words[0], words[1] * (width > 64)] if seed % 3 == 0 else int(rng.integers(0, 150))
    blk, rep, repeats = (
        [int(rng.integers(low, 3)) for low in (1, 0, 0)],
        rng.choice([0, 3, 8, 16], 3),
        seed % 5,
    )
    d, a, b = (random(1200, dtype, i) for i in range(3))
    params = asc.BinaryRepeatParams(*blk, *rep)
    _, got, *_ = in_ub(lambda *t: asc.sub(*t, mask, repeats, params), d, a, b)
    for r in range(repeats):
        for e in on(mask, width):
            i, j, k = (at(d, r, e, blk[n], rep[n]) for n in range(3))
            d[i] = a[j] - b[k]
    assert np.array_equal(got, d)


def test_repeats_accumulate_through_src1():
    x, params = np.arange(256, dtype=np.float32), asc.BinaryRepeatParams(1, 1, 1, 0, 8, 0)
    _, got, _ = in_ub(lambda d, s: asc.add(d, s, d, mask=64, repeat_times=4, repeat_params=params), x[:64], x)
    assert np.array_equal(got, x[:64] + x.reshape(4, 64).sum(0))


def test_unary_scalar_duplicate_and_cast():
    def body(d, h):
        asc.duplicate(d, 7, 8, 2, 1, 8)
        asc.cast(d[8:], h, asc.RoundMode.CAST_NONE, 8, 2, asc.UnaryRepeatParams(1, 1, 8, 4))
        asc.muls(d[16:], d[8:], -2, 8, 2, asc.UnaryRepeatParams())
        asc.abs(d[24:], d[16:], 8, 2, asc.UnaryRepeatParams())

    got = in_ub(body, np.zeros(128, np.float32), np.arange(128, dtype=np.float16))[1]
    for r in range(2):
        row = [64 * r + e for e in range(8)]
        assert got[64 * r :][:64].tolist() == [7] * 8 + [k * v for k in (1, -2, 2) for v in row] + [0] * 32


@pytest.mark.parametrize(
    ("rule", "mask", "repeats", "strides"),
    [
        ("field-range", 64, 256, ()),
        ("field-range", [1, 1], 1, ()),
        ("field-range", 64, 1, (0,)),
        ("out-of-bounds", 64, 2, ()),
    ],
)
def test_refusals(rule, mask, repeats, strides):
    with pytest.raises(wb.KernelError, match=rule):
        in_ub(lambda t: asc.abs(t, t, mask, repeats, asc.UnaryRepeatParams(*strides)), random(64, np.float32))


INTEGER = {
    "bitwise_and": (2, (), lambda a, b: a & b),
    "bitwise_or": (2, (), lambda a, b: a | b),
    "bitwise_not": (1, (), lambda a, b: ~a),
    "shift_left": (1, (3,), lambda a, b: a * 8),
    "shift_right": (1, (3,), lambda a, b: a // 8),
    "add_relu": (2, (), lambda a, b: max(a + b, 0)),
    "sub_relu": (2, (), lambda a, b: max(a - b, 0)),
}


@pytest.mark.parametrize("name", INTEGER)
def test_integer_operations(name):
    sources, scalars, reference = INTEGER[name]
    a, b = (random(50, np.int16, seed, -999, 999) for seed in (1, 2))
    got = in_ub(lambda d, *s: getattr(asc, name)(d, *s[:sources], *scalars, 50), a, a, b)[1]
    assert got.tolist() == list(map(reference, a.tolist(), b.tolist()))


@pytest.mark.parametrize(
    ("call", "dtype", "reference"),
    [
        (lambda d, a, b: asc.mul_add_dst(d, a, b, 50), np.float16, lambda d, a, b: a * b + d),
        (lambda d, a, b: asc.fused_mul_add(d, a, b, 50), np.float32, lambda d, a, b: a * d + b),
        (lambda d, a, b: asc.axpy(d, a, 3, 50), np.float16, lambda d, a, b: 3 * a + d),
    ],
)
def test_accumulating_into_float(call, dtype, reference):
    arrays = random(50, np.float32), random(50, dtype, 1), random(50, dtype, 2)
    assert np.array_equal(
        in_ub(call, *arrays)[1], np.float32(list(map(reference, *(a.tolist() for a in arrays))))
    )


def test_types_depend_on_the_chip():
    x = np.full(16, -3, np.int16)
    assert in_ub(lambda t: asc.abs(t, t, 16), x, chip="310B1")[1][0] == 3
    with pytest.raises(wb.KernelError, match="dtype"):
        in_ub(lambda t: asc.abs(t, t, 16), x)


@pytest.mark.parametrize(
    ("call", "hint"),
    [
        (
            lambda y, x: asc.muls(y, x, 2, 5, 8, asc.UnaryRepeatParams(1, 1, 1, 3)),
            "repeats (8), and this operand's block stride (1) and repeat stride (3)",
        ),
        (lambda y, x: asc.muls(y, x, 2, 5, 8, asc.UnaryRepeatParams(1, 1, 8, 1)), "each of 8 float"),
        (lambda y, x: asc.whole_reduce_sum(y, x, 8, 8, 1, 1, 8), "repeat stride (8)"),
        (lambda y, x: asc.whole_reduce_sum(y, x, 8, 8, 16, 1, 1), "first of the three strides"),
        (lambda y, x: asc.brcb(y, x, 64, asc.BrcbRepeatParams()), "takes 8 values"),
        (lambda y, x: asc.muls(y, x, 2, 65), "Check the count"),
    ],
)
def test_an_overrun_blames_the_count_only_where_there_is_one(call, hint):
    finding = stopped_in_ub(call, np.ones(64, np.float32), np.ones(64, np.float32))
    assert finding.rule == "out-of-bounds"
    assert hint in finding.hint
