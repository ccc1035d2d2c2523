"""What each chip has, and the calls' own restrictions."""

import ml_dtypes
import numpy as np
import pytest
from kernels import found, gm, in_ub, random, scratch, stopped_in_ub

import workbench as wb
from workbench import asc

ORDER, BRCB = asc.ReduceOrder, asc.BrcbRepeatParams()
BFLOAT16 = ml_dtypes.bfloat16


def gather_first(d, s):
    offsets = asc.LocalTensor(asc.uint32, asc.TPosition.VECCALC, 4096, 8)
    asc.duplicate(offsets, 0, 8)
    asc.gather(d, s, offsets, 0, 8)


@pytest.mark.parametrize(
    ("rule", "dtype", "body"),
    [
        *(("position", "f2", call) for call in (asc.sinh, asc.tanh, asc.sigmoid, asc.log)),
        ("position", "f2", lambda d, s: asc.sync_all()),
        ("position", "f2", lambda d, s: asc.whole_reduce_max(d, s, 64, 1, 1, 1, 8, ORDER.ORDER_INDEX_VALUE)),
        ("position", "f2", lambda d, s: asc.whole_reduce_min(d, s, 64, 1, 1, 1, 8, ORDER.ORDER_ONLY_INDEX)),
        ("dtype", "i1", lambda d, s: asc.set_atomic_add(d.dtype)),
        ("dtype", BFLOAT16, lambda d, s: asc.set_atomic_add(d.dtype)),
        ("dtype", BFLOAT16, gather_first),
        ("dtype", BFLOAT16, lambda d, s: asc.gather_mask(d, s, 1, False, 0, asc.GatherMaskParams())),
        ("dtype", "i2", lambda d, s: asc.add_relu(d, s, s, 128)),
        ("dtype", "i2", lambda d, s: asc.sub_relu(d, s, s, 128)),
        ("dtype", "f2", lambda d, s: asc.mul_add_dst(d.reinterpret_cast(asc.float32), s, s, 64)),
    ],
)
def test_only_the_910b_has(rule, dtype, body):
    x = np.ones(128, dtype)
    assert not in_ub(body, x, x)[0].stopped
    assert stopped_in_ub(body, x, x, chip="310B1").rule == rule


def test_brcb_on_the_310b_is_a_warning():
    x = np.ones(128, np.float16)
    assert found(in_ub(lambda d, s: asc.brcb(d, s, 1, BRCB), x, x, chip="310B1")[0]) == ["warning position"]


@pytest.mark.parametrize("dtype", ["i2", "u2", "i4", "u4"])
def test_only_the_310b_has_these_on_integers(dtype):
    def compare(bits, s):
        asc.compare_scalar(bits, s, 50, asc.CMPMODE.LT, 128)

    def accumulate(d, s):
        asc.mul_add_dst(d, s, s, 128)

    x, bits = np.arange(128).astype(dtype), np.zeros(16, np.uint8)
    assert np.array_equal(in_ub(compare, bits, x, chip="310B1")[1], np.packbits(x < 50, bitorder="little"))
    assert np.array_equal(in_ub(accumulate, x, x, chip="310B1")[1], x * x + x)
    assert stopped_in_ub(compare, bits, x).rule == stopped_in_ub(accumulate, x, x).rule == "dtype"


def test_only_the_310b_gathers_bytes():
    x = np.arange(5, 37, dtype=np.int8)
    assert in_ub(gather_first, x, x, chip="310B1")[1][:9].tolist() == [5] * 8 + [13]
    assert stopped_in_ub(gather_first, x, x).rule == "dtype"


@pytest.mark.parametrize("body", [lambda t: gather_first(t, t), lambda t: asc.brcb(t, t, 1, BRCB)])
def test_rearranging_in_place(body):
    assert found(in_ub(body, random(128))[0]) == ["error overlap"]


@pytest.mark.parametrize(("data", "right"), [("f2", "u2"), ("f4", "u4")])
@pytest.mark.parametrize("pattern", ["u1", "u2", "u4"])
def test_a_pattern_is_as_wide_as_its_data(data, right, pattern):
    x, bits = random(128, data), np.ones(32, pattern)
    run = in_ub(lambda d, s, p: asc.gather_mask(d, s, p, False, 0, asc.GatherMaskParams()), x, x, bits)[0]
    assert found(run) == ([] if pattern == right else ["error dtype"])


@pytest.mark.parametrize(("dtype", "findings"), [("f2", []), ("i4", []), ("i2", ["error overlap"])])
def test_a_running_sum_through_src1(dtype, findings):
    x, params = np.ones(256, dtype), asc.BinaryRepeatParams(1, 1, 1, 0, 8, 0)
    assert found(in_ub(lambda d, s: asc.add(d, s, d, 64, 2, params), x, x)[0]) == findings


@pytest.mark.parametrize(
    ("dtype", "given", "bits", "wanted"),
    [
        ("i2", 0xAAAA, 1, 0xD554),
        ("i2", 0xAAAA, 3, 0xD550),
        ("i2", 0x4001, 1, 0x0002),
        ("u2", 0xAAAA, 1, 0x5554),
        ("u2", 0x4001, 1, 0x8002),
        ("i4", 0x80000001, 32, 0x80000000),
    ],
)
def test_shift_left_keeps_the_sign(dtype, given, bits, wanted):
    x = np.full(16, given, f"u{dtype[1]}")
    assert in_ub(lambda t: asc.shift_left(t, t, bits, 16), x.view(dtype))[1].view(x.dtype)[0] == wanted


def test_fused_mul_add_rounds_a_half_product():
    a, b = np.float16([1 + 2**-10]), np.float16([-1 - 2**-9])
    assert in_ub(lambda d, a, b: asc.fused_mul_add(d, a, b, 1), a, a, b)[1][0] == 0  # rounded once, 2 ** -20


@pytest.mark.parametrize("position", ["A1", "A2", "CO1"])
def test_the_scalar_unit_reads_only_ub_and_gm(position):
    with pytest.raises(wb.KernelError, match="get_value cannot reach"):
        wb.launch(lambda: asc.LocalTensor(asc.half, asc.TPosition[position], 0, 256).get_value(0))


@pytest.mark.parametrize(
    ("value", "wanted", "findings"), [(0x3C00, 1, []), (1.0, 1, []), (1, 2**-24, ["warning dtype"])]
)
def test_the_older_padding_is_raw_bits(value, wanted, findings):
    def kernel(x):
        t = scratch(asc.TPipe(), np.float16, 16)
        asc.data_copy_pad(t, gm(x), asc.DataCopyParams(1, 16), asc.DataCopyPadParams(True, 0, 8, value))
        seen.append(t.get_value(15))

    seen = []
    assert found(wb.launch(kernel, np.zeros(8, np.float16))) == findings
    assert seen == [wanted]


def software_barrier(w, words):
    asc.sync_all(gm(w), scratch(asc.TPipe(), np.int32, words))


@pytest.mark.parametrize(("last", "findings"), [(0, []), (1, ["error flag"])])
def test_a_barriers_workspace_starts_as_zeros(last, findings):
    assert found(wb.launch(software_barrier, np.int32([0] * 31 + [last]), 32, cores=4)) == findings


@pytest.mark.parametrize(("in_gm", "in_ub"), [(24, 32), (32, 24)])
def test_a_barriers_workspaces_hold_a_data_block_for_each_block(in_gm, in_ub):
    with pytest.raises(wb.KernelError, match="needs 128 B"):
        wb.launch(software_barrier, np.zeros(in_gm, np.int32), in_ub, cores=4)
