"""data_copy out of L0C, and the registers that it reads."""

import numpy as np
import pytest
from cube_kernels import P, fractals, operands, placed, settle, whole_numbers
from kernels import found, gm, stops

import workbench as wb
from workbench import asc

Q = asc.QuantModes
RNG = np.random.default_rng(0)
A, B = whole_numbers(RNG, (32, 32), "int8", 4), whole_numbers(RNG, (32, 32), "int8", 4)
EXACT = A.astype(int) @ B
SCALES = RNG.choice([0.25, 0.5, 2], 32).astype(np.float32)
WORDS = SCALES.view(np.uint32).astype(np.uint64) + 2**46


def copy_out(a, b, words, c, params, batch=(1, 0, 0), word=None, by_column=False, wait=True):
    result, left, right = operands(a, b)
    asc.mmad(result, left, right, asc.MmadParams(32, 32, 32))
    staged, scales = placed(asc.uint64, P.C1, 32), placed(asc.uint64, P.C2PIPE2GM, 32, 256)
    settle()
    if by_column:
        asc.data_copy(staged, gm(words), 32)
        if wait:
            settle()
        asc.data_copy(scales, staged, asc.DataCopyParams(2, 1, 4, 1))
        asc.set_fix_pipe_config(scales)
    if word:
        asc.set_fixpipe_pre_quant_flag(word)
    if batch:
        asc.set_fixpipe_nz2nd_flag(*batch)
    asc.data_copy(gm(c), result, params)  # <-


def arguments(dtype):
    return fractals(A), fractals(B.T, True), WORDS, np.zeros((32, 32), dtype)


def rows(mode=Q.NoQuant, relu=0):
    return asc.DataCopyCO12DstParams(32, 32, 32, 32, mode, relu, nz2nd_en=True)


@pytest.mark.parametrize(
    ("dtype", "params", "options", "expected"),
    [
        ("int32", rows(relu=1), {}, np.maximum(EXACT, 0)),
        ("int32", asc.DataCopyCO12DstParams(32, 32, 64, 32), {"batch": None}, np.hsplit(EXACT, 2)),
        (
            "int32",
            asc.DataCopyCO12DstParams(16, 32, 16, 32, nz2nd_en=True),
            {"batch": (2, 2, 512)},
            np.hsplit(EXACT, 2),
        ),
        ("float16", rows(Q.DEQF16), {"word": 0x3F000000}, EXACT / 2),
        ("int8", rows(Q.VREQ8), {"by_column": True}, np.clip(np.rint(EXACT * SCALES), -128, 127)),
    ],
)
def test_against_numpy(dtype, params, options, expected):
    given = arguments(dtype)
    run = wb.launch(copy_out, *given, params, **options)
    assert np.array_equal(given[-1].ravel(), np.ravel(expected))
    assert not found(run)
    assert run.bytes_moved("L1", "FB") == (256 if "by_column" in options else 0)


@pytest.mark.parametrize(
    ("dtype", "mode", "batch", "setter"),
    [
        ("int32", Q.NoQuant, None, "set_fixpipe_nz2nd_flag"),
        ("float16", Q.DEQF16, (1, 0, 0), "set_fixpipe_pre_quant_flag"),
        ("float16", Q.VDEQF16, (1, 0, 0), "set_fix_pipe_config"),
    ],
)
def test_a_register_that_was_never_set(dtype, mode, batch, setter):
    assert setter in stops("quant", copy_out, *arguments(dtype), rows(mode), batch).hint


def test_the_scales_must_have_reached_l1():
    run = wb.launch(copy_out, *arguments("int8"), rows(Q.VREQ8), by_column=True, wait=False)
    assert found(run) == ["error race"]
