import struct

import numpy as np
import pytest
from cube_kernels import P, fractals, operands, placed, settle, up, whole_numbers
from kernels import found, gm, stops

import workbench as wb
from workbench import asc

Q, NZ, ROWS = asc.QuantModes, asc.CO2Layout.NZ, asc.CO2Layout.ROW_MAJOR
MODES = [
    ("DEQF16", "int8", "float16"),
    ("REQ8", "int8", "int8"),
    ("REQ8", "int8", "uint8"),
    ("QF322B8_PRE", "float16", "int8"),
    ("QF322B8_PRE", "float32", "uint8"),
]


def word(scale, offset=0, signed=True, shift=0):
    bits = struct.unpack("I", struct.pack("f", scale))[0] + offset % 512 * 2**37 + signed * 2**46
    return bits + (2**36 + (shift - 1) * 2**32 if shift else 0)


def by_hand(value, dtype, relu, scale, offset, signed, shift):
    """One value, in Python's own numbers."""
    if shift and isinstance(value, int):
        value = min(max(value // 2**shift, -32768), 32767)
    mantissa, exponent = np.frexp(np.float32(scale))
    scale = int(mantissa * 2048) * 2.0 ** (int(exponent) - 11)
    value = float(np.float32(0 if relu and value < 0 else value * scale))
    if dtype == "float16":
        return np.float16(value)
    value = round(min(max(value, -256), 255)) + offset
    return min(max(value, -128), 127) if signed else min(max(value, 0), 255)


def drain(a, b, words, c, shape, pitch, layout=ROWS, by_column=False, wait=True, atomic=False, **options):
    m, k, n = shape
    result, left, right = operands(a, b)
    asc.mmad(result, left, right, asc.MmadParams(m, n, k))
    settle()
    params = asc.FixpipeParamsV220(n, m, up(m), pitch, **options)
    if atomic:
        getattr(asc, f"set_atomic_{atomic}")(c.dtype)
    if by_column:
        scales = placed(asc.uint64, P.C1, 256)
        asc.data_copy(scales, gm(words), gm(words).get_size())
        if wait:
            settle()
        asc.fixpipe(gm(c), result, scales, params, layout)
    else:
        asc.fixpipe(gm(c), result, params, layout)
    asc.set_atomic_none()


def drained(a, b, c, words=(0,), pitch=None, **options):
    words = np.pad(np.array(words, np.uint64), (0, -len(words) % 4))
    shape = *a.shape, b.shape[1]
    return wb.launch(drain, fractals(a), fractals(b.T, True), words, c, shape, pitch or shape[2], **options)


def factors(seed, dtype, n=None, reach=8):
    rng = np.random.default_rng(seed)
    m, k, any_n = rng.integers(2, 60, 3).tolist()
    a, b = whole_numbers(rng, (m, k), dtype, reach), whole_numbers(rng, (k, n or any_n), dtype, reach)
    return a, b, (a.astype(float) @ b.astype(float)).astype(int if dtype == "int8" else float)


@pytest.mark.parametrize("by_column", [False, True])
@pytest.mark.parametrize("seed", range(20))
def test_every_mode_against_the_formula(seed, by_column):
    rng, (mode, dtype, result_type) = np.random.default_rng(seed), MODES[seed % 5]
    a, b, exact = factors(seed, dtype, reach=127 if dtype == "int8" else 8)
    relu, n = seed % 3 == 0, b.shape[1]

    def any_setting():
        scale = rng.choice([-1, 1]) * rng.choice([0.5, rng.uniform(0.1, 2)]) * 100 / exact.std()
        shift = int(rng.choice([0, rng.integers(1, 6)]))
        return (
            float(rng.choice([scale, 0.5 / 2**shift if dtype != "int8" else scale])),
            int(rng.integers(-256, 256)),
            result_type == "int8",
            shift,
        )

    settings = [any_setting() for _ in range(n)] if by_column else [any_setting()] * n
    words, c = [word(*setting) for setting in settings], np.zeros(exact.shape, result_type)
    options = {"quant_pre": Q[f"V{mode}" if by_column else mode], "deq_scalar": words[0], "relu_en": relu}
    assert not found(drained(a, b, c, words, by_column=by_column, **options))
    expected = [
        [by_hand(value, result_type, relu, *setting) for value, setting in zip(row, settings, strict=True)]
        for row in exact.tolist()
    ]
    assert np.array_equal(c, expected)


@pytest.mark.parametrize("n", [16, 32, 48, 80])
@pytest.mark.parametrize(("dtype", "width"), [("int8", 32), ("float16", 16), ("float32", 8)])
def test_strips_are_one_data_block_wide(dtype, width, n):
    a, b, exact = factors(n, "float16", n, reach=1)
    m, size = len(a), np.dtype(dtype).itemsize
    c = np.full((up(n, width) // width, (m + 3) * width), 99, dtype)
    options = {
        1: {"quant_pre": Q.VQF322B8_PRE, "by_column": True},
        2: {"quant_pre": Q.F322F16},
        4: {"is_channel_split": True},
    }
    run = drained(a, b, c, [word(1)] * n, m + 3, layout=NZ, **options[size])
    assert not [finding for finding in run.findings if finding.severity == "error"]
    for strip, first in zip(c, range(0, n, width), strict=True):
        expected = exact[:, first : first + width].ravel()
        assert np.array_equal(strip[: len(expected)], expected)
        assert (strip[len(expected) :] == 99).all()


@pytest.mark.parametrize(
    ("dtype", "result_type", "mode"),
    [
        ("float32", "float32", "NoQuant"),
        ("float16", "float16", "F322F16"),
        ("bfloat16", "bfloat16", "F322BF16"),
        ("int8", "int32", "NoQuant"),
        ("int8", "float16", "DEQF16"),
        ("int8", "int8", "REQ8"),
    ],
)
@pytest.mark.parametrize(("kind", "combine"), [("add", np.add), ("max", np.maximum), ("min", np.minimum)])
def test_the_atomic_step_follows_the_conversion(dtype, result_type, mode, kind, combine):
    a, b, exact = factors(3, dtype, n=21, reach=1)
    before = whole_numbers(np.random.default_rng(0), exact.shape, result_type)
    c = before.copy()
    assert not found(drained(a, b, c, atomic=kind, quant_pre=Q[mode], deq_scalar=word(1)))
    assert np.array_equal(c.astype(float), combine(before.astype(float), exact))


@pytest.mark.parametrize(
    ("options", "finding", "words"),
    [
        ({"deq_scalar": 2}, "warning quant", "every value by 0"),
        ({"deq_scalar": word(np.inf)}, "error quant", "scale inf"),
        ({"deq_scalar": word(1e-39)}, "error quant", "subnormal"),
        ({"deq_scalar": word(1, signed=False)}, "warning quant", "bit 46"),
        ({"deq_scalar": word(1), "by_column": True}, "warning quant", "does not read the scales"),
        ({"quant_pre": Q.VREQ8, "by_column": True, "wait": False}, "error race", "fixpipe (FIX) reads"),
        (
            {"quant_pre": Q.VREQ8, "by_column": True, "words": [word(1)] * 4},
            "error uninitialized",
            "bytes 32..127",
        ),
    ],
)
def test_slips_that_the_chip_lets_pass(options, finding, words):
    a, b, exact = factors(0, "int8", n=16)
    options = {"quant_pre": Q.REQ8, "words": [word(1)] * 16} | options
    run = drained(a, b, np.zeros(exact.shape, np.int8), **options)
    assert found(run) == [finding]
    assert words in run.findings[0].message


def test_a_half_that_overflows_is_told():
    a, b, exact = factors(0, "int8", reach=127)
    run = drained(a, b, np.zeros(exact.shape, np.float16), quant_pre=Q.DEQF16, deq_scalar=word(100))
    assert found(run) == ["warning overflow"]


def test_atomic_add_takes_the_type_after_the_conversion():
    def kernel(c):
        asc.set_atomic_add(asc.float32)
        asc.fixpipe(gm(c), placed(asc.float32, P.CO1), asc.FixpipeParamsV220(3, 1, 16, 3, Q.F322F16))  # <-

    assert "writes half" in stops("dtype", kernel, np.zeros(3, np.float16)).message


def test_several_matrices_share_the_scales_of_their_columns():
    def kernel(a, b, words, c):
        result, left, right = operands(a, b)
        scales = placed(asc.uint64, P.C1, 12)
        asc.data_copy(scales, gm(words), 12)
        asc.mmad(result, left, right, asc.MmadParams(5, 32, 8))
        settle()
        asc.fixpipe(gm(c), result, scales, asc.FixpipeParamsV220(12, 5, 16, 12, Q.VDEQF16, 0, 2, 1, 60))

    rng = np.random.default_rng(0)
    a, b = whole_numbers(rng, (5, 8), "int8", 3), whole_numbers(rng, (8, 32), "int8", 3)
    words, c = np.array([word(scale) for scale in range(12)], np.uint64), np.zeros((2, 5, 12), np.float16)
    assert not found(wb.launch(kernel, fractals(a), fractals(b.T, True), words, c))
    assert np.array_equal(c, (a.astype(int) @ b).reshape(5, 2, 16).swapaxes(0, 1)[..., :12] * np.arange(12))


def chained(a, b, c, m, k):
    """(a @ b) @ b for a square b, with the first product kept in L1."""
    result, left, right = operands(a, b)
    kept = placed(asc.half, P.A1)
    asc.mmad(result, left, right, asc.MmadParams(m, k, k))
    settle()
    params = asc.FixpipeParamsV220(
        k, m, up(m), up(m), Q.F322F16, nd_num=3
    )  # L1 takes one matrix all the same
    asc.fixpipe(kept, result, params)
    settle()
    asc.load_data(left, kept, asc.LoadData3DParamsV2([0] * 4, 1, up(m), up(k), k, m))
    settle()
    asc.mmad(result, left, right, asc.MmadParams(m, k, k))
    settle()
    asc.fixpipe(gm(c), result, asc.FixpipeParamsV220(k, m, up(m), k))


def test_a_result_in_l1_feeds_the_next_product():
    rng = np.random.default_rng(0)
    a, b = whole_numbers(rng, (21, 40), "float16", 3), whole_numbers(rng, (40, 40), "float16", 3)
    c = np.zeros((21, 40), np.float32)
    run = wb.launch(chained, fractals(a), fractals(b.T, True), c, 21, 40)
    assert np.array_equal(c, a.astype(float) @ b @ b)
    assert not found(run)
    assert run.transfers("L0C", "L1") == 1


def into_l1():
    asc.fixpipe(
        placed(asc.int32, P.A1), placed(asc.int32, P.CO1), asc.FixpipeParamsV220(16, 16, 16, 32)
    )  # <-


@pytest.mark.parametrize(("rule", "chip"), [("dtype", "910B1"), ("position", "310B1")])
def test_what_cannot_go_into_l1(rule, chip):
    assert "L1" in stops(rule, into_l1, chip=chip).message


def wrong(c, scales, options):
    params = asc.FixpipeParamsV220(16, 16, 16, 16, **options)
    workspace = scales and placed(*scales)
    asc.fixpipe(gm(c), placed(asc.int32, P.CO1), params, cbuf_workspace=workspace)  # <-


@pytest.mark.parametrize(
    ("rule", "scales", "options", "words"),
    [
        ("quant", None, {"quant_pre": Q.VDEQF16}, "use DEQF16"),
        ("dtype", None, {"quant_pre": Q.REQ8}, "QuantModes.DEQF16"),
        ("dtype", (asc.float32, P.C1), {"quant_pre": Q.VDEQF16}, "as uint64"),
        ("position", (asc.uint64, P.A2), {"quant_pre": Q.VDEQF16}, "in L1"),
        ("out-of-bounds", (asc.uint64, P.C1, 8), {"quant_pre": Q.VDEQF16}, "element 15"),
        ("field-range", None, {"quant_pre": Q.DEQF16, "is_channel_split": True}, "float in NZ"),
    ],
)
def test_mistakes_stop_at_their_line(rule, scales, options, words):
    assert words in str(stops(rule, wrong, np.zeros(256, np.float16), scales, options))


def test_a_scale_given_as_a_float_is_told_how():
    with pytest.raises(TypeError, match=r"np.float32\(0.5\)"):
        wb.launch(wrong, np.zeros(256, np.float16), None, {"quant_pre": Q.DEQF16, "deq_scalar": 0.5})
