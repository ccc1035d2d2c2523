"""Calls that have an older and a newer name."""

import numpy as np
import pytest
from cube_kernels import P, fractals, placed, settle
from kernels import found, gm, in_ub, random, stopped_in_ub

import workbench as wb
from workbench import asc


@pytest.mark.parametrize("name", ["fused_mul_add_relu", "mul_add_relu"])
def test_mul_add_relu(name):
    d, a, b = np.random.default_rng(0).integers(-9, 9, (3, 100)).astype(np.float16)
    _, got, *_ = in_ub(lambda *t: getattr(asc, name)(*t, 100), d, a, b)
    assert np.array_equal(got, np.maximum(a * d + b, 0))
    assert name in stopped_in_ub(lambda *t: getattr(asc, name)(*t, 200), d, a, b).message.split()


def test_compares_and_repeat_reduce_sum():
    x = np.random.default_rng(0).integers(-9, 9, 192).astype(np.float32)

    def body(bits, sums, s):
        asc.compares(bits, s, 2, asc.CMPMODE.GT, 192)
        asc.repeat_reduce_sum(sums, s, 3, 20, 7, 1, 2, 8)

    _, bits, sums, _ = in_ub(body, np.zeros(24, np.uint8), np.zeros(6, np.float32), x)
    assert np.array_equal(np.unpackbits(bits, bitorder="little"), x > 2)
    assert np.array_equal(sums[::2], x.reshape(3, 64)[:, :20].sum(1)) and not sums[1::2].any()


def test_the_calls_on_bits_against_strings():
    rng = np.random.default_rng(0)
    words = [0, 1, 2**63, 2**64 - 1, *(int(rng.integers(2**63)) >> n << n // 2 for n in range(0, 64, 3))]

    def kernel():
        for word in words + [word ^ 2**64 - 1 for word in words]:
            text = f"{word:064b}"
            for bit in (0, 1):
                assert asc.get_bit_count(word, bit) == text.count(str(bit))
                assert asc.get_sff_value(word, bit) == text[::-1].find(str(bit))
                assert asc.scalar_get_count_of_value(word, bit) == asc.get_bit_count(word, bit)
                assert asc.scalar_get_sff_value(word, bit) == asc.get_sff_value(word, bit)
            zeros, same = 64 - len(text.lstrip("0")), 63 - len(text.lstrip(text[0]))
            assert asc.count_leading_zero(word) == asc.scalar_count_leading_zero(word) == zeros
            assert asc.count_bits_cnt_same_as_sign_bit(word) == (-1 if same == 63 else same)
        modes = [asc.RoundMode[f"CAST_{name}"] for name in ("RINT", "FLOOR", "CEIL", "ROUND")]
        assert [asc.scalar_cast(-2.5, asc.int32, mode) for mode in modes] == [-2, -3, -2, -3]
        assert asc.scalar_cast(2048.5, asc.half, asc.RoundMode.CAST_ODD) == 2050

    assert not wb.launch(kernel).stopped


def drain(c, result):
    settle()
    asc.fixpipe(gm(c), result, asc.FixpipeParamsV220(16, 16, 16, 16))


def test_init_const_value_fills_l1_and_l0():
    def kernel(c):
        l1, a, b = placed(asc.half, P.A1), placed(asc.half, P.A2), placed(asc.half, P.B2)
        asc.init_const_value(l1, asc.InitConstValueParams(1, 16, 0, 1))
        settle()
        asc.init_const_value(l1, asc.InitConstValueParams(4, 1, 3, 5))  # every fourth row
        asc.fill(b, asc.InitConstValueParams(1, 1, 0, 2))
        settle()
        asc.load_data(a, l1, asc.LoadData2DParams())
        settle()
        asc.mmad(result := placed(asc.float32, P.CO1), a, b, asc.MmadParams(16, 16, 16))
        drain(c, result)

    c = np.zeros((16, 16), np.float32)
    run = wb.launch(kernel, c)
    assert (c == np.array([160, 32, 32, 32] * 4)[:, None]).all() and not found(run)
    assert [i.pipe for i in run.blocks[0].instructions if not i.reads and i.writes] == [
        "MTE2",
        "MTE2",
        "MTE1",
    ]
    finding = stopped_in_ub(lambda t: asc.init_const_value(t, asc.InitConstValueParams(1, 1)), random(16))
    assert finding.rule == "position"


@pytest.mark.parametrize(
    ("hf32", "to_zero", "steps"),
    [(False, False, [0.5, 0.75, 1.5, -1.5]), (True, False, [0, 1, 2, -2]), (True, True, [0, 1, 1, -1])],
)
def test_hf32_rounds_the_operands_and_halves_the_steps(hf32, to_zero, steps):
    def kernel(x, y, c):
        a, b = placed(asc.float32, P.A2), placed(asc.float32, P.B2)
        asc.load_data(a, gm(x), asc.LoadData2DParams())
        asc.load_data(b, gm(y), asc.LoadData2DParams())
        settle()
        asc.set_hf32_mode(asc.HF32Mode(hf32))
        asc.set_hf32_trans_mode(to_zero)
        asc.set_mm_layout_transform(True)
        asc.mmad(result := placed(asc.float32, P.CO1), a, b, asc.MmadParams(16, 16, 8))
        drain(c, result)

    def near_one(last_places):
        return np.array([1, 1, 1, -1]) + np.array(last_places) / 2**11

    a, c = np.zeros((16, 8), np.float32), np.zeros((16, 16), np.float32)
    a[0, :4] = near_one([0.5, 0.75, 1.5, -1.5])
    run = wb.launch(kernel, fractals(a), fractals(np.eye(16, 8, dtype=np.float32)), c)
    assert np.array_equal(c[0, :4], near_one(steps))
    assert next(i.cost for i in run.blocks[0].instructions if i.op == "mmad") == (3 if hf32 else 4)
