"""The compare register, the reductions' registers, and the scale of a conversion."""

import numpy as np
import pytest
from kernels import found, in_ub, random, stopped_in_ub

from workbench import asc, figures
from workbench.machine.trace import V

TYPES = [(np.float16, 128), (np.float32, 64)]
TESTS = (np.less, np.greater, np.equal, np.less_equal, np.greater_equal, np.not_equal)
BINARY, UNARY, S = asc.BinaryRepeatParams(), asc.UnaryRepeatParams(), asc.SelMode


def small_numbers(rng, size, dtype):
    return rng.integers(-3, 4, size).astype(dtype)


@pytest.mark.parametrize("seed", range(12))
def test_compare_fills_the_register_and_select_reads_it(seed):
    rng, (dtype, width), mode = np.random.default_rng(seed), TYPES[seed % 2], asc.CMPMODE(seed // 2)
    a, b, lanes = small_numbers(rng, 2 * width, dtype), small_numbers(rng, 2 * width, dtype), 5 * seed + 3

    def body(d, bits, x, y):
        if seed % 3:
            asc.compare(x, y, mode, lanes, BINARY)
        else:
            asc.set_vector_mask(lanes)
            asc.compare(src0=x, src1=y, cmp_mode=mode, mask=0, repeat_params=BINARY, is_set_mask=False)
        asc.get_cmp_mask(bits[16:])
        asc.select(d, x, y, 2, BINARY, S.VSEL_CMPMASK_SPR)

    run, got, bits, *_ = in_ub(body, np.full(2 * width, 9, dtype), np.full(32, 7, np.uint8), a, b)
    on = np.arange(width) < lanes
    passed = TESTS[mode](a, b)[:width] & on
    assert bits[:16].tolist() == [7] * 16 and not found(run)
    assert np.unpackbits(bits[16:], bitorder="little").tolist() == [*passed, *[0] * (128 - width)]
    assert np.array_equal(got, np.where(np.tile(on, 2), np.where(np.tile(passed, 2), a, b), 9))
    compare, store, select = run.blocks[0].by_pipe[V]
    assert compare.end <= store.start <= select.start


@pytest.mark.parametrize("seed", range(12))
def test_select_without_a_mask_in_its_three_modes(seed):
    rng, (dtype, width), mode = np.random.default_rng(seed), TYPES[seed % 2], S(seed % 3)
    a, b, bits = random(3 * width, dtype, 1), random(3 * width, dtype, 2), rng.integers(0, 256, 64, np.uint8)
    count = int(rng.integers(1, 3 * width))

    def body(d, x, y, sel, address):
        asc.duplicate(address, sel.get_phy_addr(), 8)
        asc.set_cmp_mask([sel, y, address][mode])
        asc.set_mask_count()
        asc.set_vector_mask(0, count)
        if mode is S.VSEL_TENSOR_SCALAR_MODE:
            asc.select(d, sel, x, 1, BINARY)
        else:
            asc.select(d, x, y, repeat_times=1, repeat_params=BINARY, sel_mode=mode)
        asc.set_mask_norm()

    run, got, *_ = in_ub(body, np.zeros_like(a), a, b, bits, np.zeros(8, np.uint32))
    chosen = np.unpackbits(bits, bitorder="little")[: 3 * width]
    if mode is S.VSEL_CMPMASK_SPR:
        chosen = np.tile(chosen[:width], 3)
    expected = np.where(chosen, a, b[0] if mode is S.VSEL_TENSOR_SCALAR_MODE else b)
    assert np.array_equal(got[:count], expected[:count]) and not got[count:].any() and not found(run)


def test_the_compare_register_is_no_memory_in_the_dataflow():
    run, *_ = in_ub(
        lambda t: (asc.compare(t, t, asc.CMPMODE.EQ, 64, BINARY), asc.get_cmp_mask(t)), random(128)
    )
    assert "CMPMASK" not in figures.dataflow(run).to_json()


def test_a_compare_register_that_holds_nothing_useful():
    x = random(128)
    run, *_ = in_ub(lambda d, s: asc.select(d, s, s, 1, BINARY, S.VSEL_CMPMASK_SPR), x, x)
    assert [finding.rule for finding in run.findings] == ["uninitialized"]

    def bits_for_an_address(d, bits):
        asc.set_cmp_mask(bits)
        asc.select(d, d, d, 1, BINARY, S.VSEL_TENSOR_TENSOR_MODE)

    assert "address" in stopped_in_ub(bits_for_an_address, x, np.full(32, 0x55, np.uint8)).message


@pytest.mark.parametrize("seed", range(8))
def test_reductions_leave_their_results_in_registers(seed):
    rng, (dtype, width), got = np.random.default_rng(seed), TYPES[seed % 2], []
    x, count = small_numbers(rng, 3 * width, dtype), int(rng.integers(1, 3 * width))
    y, lanes = rng.permutation(3 * width).astype(dtype), int(rng.integers(1, width))
    kind, best = [("max", np.argmax), ("min", np.argmin)][seed // 4]

    def body(d, s, t, work):
        asc.reduce_sum(d, s, work, count)
        getattr(asc, f"whole_reduce_{kind}")(d, t, lanes, 3, 1, 1, 8)
        got.extend([asc.get_acc_val(dtype), asc.get_reduce_repeat_sum_spr(dtype)])
        got.extend([asc.get_reduce_max_min_count(dtype), asc.get_reduce_repeat_max_min_spr(dtype)])
        getattr(asc, f"reduce_{kind}")(d, t, work, y.size)
        got.append(asc.get_reduce_max_min_count(dtype)[0])

    run, *_ = in_ub(body, x, x, y, x)
    places = np.flatnonzero(np.arange(y.size) % width < lanes)
    place = places[best(y[places])]
    assert got == [x[:count].sum()] * 2 + [(y[place], place)] * 2 + [y[best(y)]] and not found(run)
    reduction, read = run.blocks[0].by_pipe[V][-1], run.blocks[0].by_pipe[0][-2]
    assert read.op == "get_reduce_max_min_count" and read.start >= reduction.end


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        (lambda t: (asc.reduce_sum(t, t, t[64:], 8, 1, 8), asc.get_acc_val(asc.half)), "uninitialized"),
        (lambda t: (asc.reduce_sum(t, t, t[64:], 8), asc.get_acc_val(asc.float32)), "dtype"),
        (
            lambda t: (asc.whole_reduce_max(t, t, 32, 1, 1, 2, 8), asc.get_reduce_max_min_count(asc.half)),
            "uninitialized",
        ),
    ],
)
def test_a_register_that_the_reduction_did_not_fill_so(body, rule):
    assert found(in_ub(body, random(128))[0]) == [f"error {rule}"]


@pytest.mark.parametrize("seed", range(16))
def test_cast_deq_fills_half_of_each_data_block(seed):
    rng = np.random.default_rng(seed)
    signed, by_table, second_half, strided = (bool(seed >> bit & 1) for bit in range(4))
    x, dtype = rng.integers(-600, 600, 256).astype(np.int16), np.int8 if signed else np.uint8
    scales, offsets = rng.integers(-40, 40, 16) / 32, rng.integers(-256, 256, 16)
    count, call = int(rng.integers(1, 128)), [asc.cast_deq, asc.cast_dequant][seed % 3 % 2]
    form = (count, 2, asc.UnaryRepeatParams(2, 1, 1, 8)) if strided else (count,)

    def body(d, s, table):
        if by_table:
            asc.set_deq_scale(table, asc.VdeqInfo(scales, offsets, [signed] * 16))
        else:
            asc.set_deq_scale(scales[0], offsets[0], signed)
        call(d, s, *form, is_vec_deq=by_table, half_block=second_half)

    run, got, *_ = in_ub(body, np.ones(512, dtype), x, np.zeros(16, np.uint64))
    expected, limits = np.ones(512, dtype), np.iinfo(dtype)
    for repeat in range(2 if strided else 1):
        for lane in range(count):
            which = lane % 16 if by_table else 0
            value = round(int(x[128 * repeat + lane]) * scales[which]) + offsets[which]
            block = repeat + 2 * (lane // 16) if strided else lane // 16
            expected[32 * block + 16 * second_half + lane % 16] = np.clip(value, limits.min, limits.max)
    assert np.array_equal(got, expected) and not found(run)


def test_int32_is_scaled_on_its_way_to_half():
    x = np.random.default_rng(0).integers(-(2**22), 2**22, 100).astype(np.int32)

    def body(one, other, s):
        asc.set_deq_scale(0.01)
        asc.cast(one, s, asc.RoundMode.CAST_ROUND, 100)
        asc.cast_deq(other, s, 100)

    _, one, other, _ = in_ub(body, *np.zeros((2, 100), np.float16), x)
    expected = (x * float(np.float16(0.01))).astype(np.float16)
    assert np.array_equal(one, expected) and np.array_equal(other, expected)


def test_a_scale_that_does_not_suit_the_conversion():
    arrays = np.zeros(32, np.int8), np.full(16, -5, np.int16)
    finding = stopped_in_ub(lambda d, s: asc.cast_dequant(d, s, 16), *arrays)
    assert finding.rule == "quant" and "cast_dequant" in finding.message
    finding = stopped_in_ub(lambda d, s: (asc.set_deq_scale(1, 0, True), asc.cast_deq(d, s, 16)), *arrays)
    assert "a tensor and a VdeqInfo" in finding.message

    def unsigned(d, s):
        asc.set_deq_scale(1, 0, False)
        asc.cast_deq(d, s, 16, is_vec_deq=False)

    assert found(in_ub(unsigned, *arrays)[0]) == ["warning quant"]
