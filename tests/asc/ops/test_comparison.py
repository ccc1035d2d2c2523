import operator

import numpy as np
import pytest
from kernels import VECCALC, found, in_ub, random, scratch

import workbench as wb
from workbench import asc


def bits(packed):
    return [bool(byte >> i & 1) for byte in packed.tolist() for i in range(8)]


@pytest.mark.parametrize(("chip", "lanes"), [("910B1", 64), ("310B1", 60)])  # only the 310B heeds the mask
@pytest.mark.parametrize("mode", asc.CMPMODE)
def test_compare(mode, chip, lanes):
    def body(d, e, f, a, b):
        asc.compare(d, a, b, mode, 128)
        asc.compare_scalar(e, a, 1, mode, 128)
        asc.compare(f, a, b, mode, 60, 2, asc.BinaryRepeatParams(src1_rep_stride=0))

    a, b = (random(128, np.float32, seed).round() for seed in (1, 2))
    test = getattr(operator, mode.name.lower())
    _, d, e, f, *_ = in_ub(body, *[np.zeros(16, np.uint8)] * 3, a, b, chip=chip)
    assert bits(d) == list(map(test, a, b))
    assert bits(e) == [test(x, 1) for x in a]
    assert bits(f) == [i % 64 < lanes and test(a[i], b[i % 64]) for i in range(128)]


def test_a_count_off_256_bytes_loses_its_tail():
    run, d, _ = in_ub(
        lambda d, a: asc.compare(d, a, a, asc.CMPMODE.EQ, 100),
        np.zeros(16, np.uint8),
        random(128, np.float32),
    )
    assert [f.rule for f in run.findings] == ["lost-tail"]
    assert bits(d) == [True] * 64 + [False] * 64


@pytest.mark.parametrize("form", [(192,), (64, 3, asc.BinaryRepeatParams())])
@pytest.mark.parametrize("mode", asc.SelMode)
def test_select(mode, form):
    m, a, b = random(24, np.uint8, 0, 0, 256), random(192, np.float32, 1), random(192, np.float32, 2)
    got = in_ub(lambda d, m, a, b: asc.select(d, m, a, 5 if mode == 1 else b, mode, *form), a * 0, m, a, b)[1]
    assert got.tolist() == [
        a[i] if bits(m)[i if mode else i % 64] else 5 if mode == 1 else b[i] for i in range(192)
    ]


@pytest.mark.parametrize(("kept", "rules"), [(20, []), (32, ["uninitialized"])])
def test_padding_counts_only_where_it_is_kept(kept, rules, monkeypatch):
    pipe = []
    made = asc.TPipe
    monkeypatch.setattr(asc, "TPipe", lambda: pipe.append(made()) or pipe[0])

    def body(out):
        x, m = scratch(pipe[0], np.float32, 64), scratch(pipe[0], np.uint8, 32)
        asc.duplicate(x, 1, 20)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.compare_scalar(m, x, 0, asc.CMPMODE.GT, 64)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.select(out, m, x, 0, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, kept)

    assert [f.rule for f in in_ub(body, np.zeros(64, np.float32))[0].findings] == rules


def test_the_310b_compares_the_tail():
    x = np.arange(104, dtype=np.float32)
    run, d, _ = in_ub(
        lambda d, a: asc.compare_scalar(d, a, 70, asc.CMPMODE.GT, 100),
        np.zeros(16, np.uint8),
        x,
        chip="310B1",
    )
    assert found(run) == ["warning lost-tail"]
    assert bits(d)[:100] == (x[:100] > 70).tolist()


def test_lanes_past_the_mask_may_pass_the_end_of_the_source():
    def body(d, a):
        packed = asc.LocalTensor(asc.uint8, VECCALC, 1024, 32)
        asc.compare_scalar(packed, a, 3, asc.CMPMODE.GT, 8, 1, asc.UnaryRepeatParams())
        asc.select(d, packed, a, -1, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, 8)

    x = np.arange(8, dtype=np.float32)
    run, got, _ = in_ub(body, x, x)
    assert (found(run), got.tolist()) == ([], [-1] * 4 + [4, 5, 6, 7])


@pytest.mark.parametrize(("dtype", "findings"), [(np.int8, []), (np.uint16, ["error dtype"])])
def test_bits_go_into_bytes(dtype, findings):
    arrays = np.zeros(32, dtype), random(128)
    assert found(in_ub(lambda d, a: asc.compare(d, a, a, asc.CMPMODE.EQ, 128), *arrays)[0]) == findings


@pytest.mark.parametrize("chip", ["910B1", "310B1"])
@pytest.mark.parametrize("mode", asc.SelMode)
@pytest.mark.parametrize("free", [8192, 8160])
def test_select_needs_the_end_of_ub(chip, mode, free):
    def kernel():
        t = scratch(asc.TPipe(), np.float32, (wb.chip(chip).ub - free) // 4)
        asc.duplicate(t, 1, 128)
        asc.select(t, t[64:].reinterpret_cast(asc.uint8), t, 5 if mode == 1 else t, mode, 64)

    clashes = chip == "910B1" and mode != 0 and free < 8192
    assert found(wb.launch(kernel, chip=chip)) == (["error capacity"] if clashes else [])
