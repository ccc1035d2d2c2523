import numpy as np
import pytest
from kernels import found, in_ub, random, stopped_in_ub

import workbench as wb
from workbench import asc
from workbench.asc.adv.calls import library_call

COUNTER, HOLDER = asc.MaskMode.COUNTER, asc.MASK_PLACEHOLDER
UNARY = asc.UnaryRepeatParams()
TYPES = [(np.float16, 128), (np.float32, 64)]


def count_up_to(count):
    asc.set_mask_count()
    asc.set_vector_mask(count, dtype=asc.half, mode=COUNTER)


def restore():
    asc.set_mask_norm()
    asc.reset_mask()


def add_one(t, mask=HOLDER, repeats=1):
    asc.adds(t, t, 1, mask, repeats, UNARY, is_set_mask=False)


def places(count, itemsize, blk, rep):
    repeat, lane = np.divmod(np.arange(count), 256 // itemsize)
    per = 32 // itemsize
    return (repeat * rep + lane // per * blk) * per + lane % per


def vector_work(run):
    return [each for each in run.blocks[0].instructions if each.pipe == "V"]


@pytest.mark.parametrize("seed", range(30))
def test_counter_mode_takes_a_count_with_any_strides(seed):
    rng = np.random.default_rng(seed)
    dtype, width = TYPES[seed % 2]
    count = [0, 1, width, 2 * width][seed] if seed < 4 else int(rng.integers(1, 4 * width))
    blk = [int(rng.integers(low, 3)) for low in (1, 0, 0)]
    rep = [8 * blk[0] + int(rng.integers(2)), *map(int, rng.choice([0, 3, 8, 16], 2))]
    d, a, b = (random(1200, dtype, i) for i in range(3))

    def body(*tensors):
        params = asc.BinaryRepeatParams(*blk, *rep)
        if seed % 3:
            count_up_to(count)
            asc.sub(*tensors, HOLDER, seed, params, is_set_mask=False)
        else:
            asc.set_mask_count()
            asc.sub(*tensors, [count, 0], seed, params)
        restore()

    run, got, *_ = in_ub(body, d, a, b)
    i, j, k = (places(count, d.itemsize, blk[n], rep[n]) for n in range(3))
    d[i] = a[j] - b[k]
    assert np.array_equal(got, d) and not found(run)
    for instruction in vector_work(run):
        target = instruction.writes[0]
        assert instruction.form.grid.positions().tolist() == list(range(count))
        assert np.array_equal(target.addresses()[:: d.itemsize], target.buffer.start + i * d.itemsize)


@pytest.mark.parametrize("count", [0, 5, 64, 144, 150])
def test_copy_takes_its_count_for_each_repeat(count):
    def body(d, s):
        count_up_to(count)
        asc.copy(d, s, HOLDER, 3, asc.CopyRepeatParams(1, 2, 20, 5), False)
        restore()

    x, expected = random(512, np.float32), np.zeros(512, np.float32)
    run, got, _ = in_ub(body, expected, x)
    for repeat, lane in np.ndindex(3, count):
        expected[160 * repeat + lane] = x[40 * repeat + 16 * (lane // 8) + lane % 8]
    assert np.array_equal(got, expected) and not found(run)


def test_counter_mode_passes_255_repeats_and_accumulates_a_partial_one():
    x = np.ones(64 * 300 + 5, np.float32)

    def body(total, t):
        count_up_to(x.size)
        asc.add(total, t, total, HOLDER, 1, asc.BinaryRepeatParams(1, 1, 1, 0, 8, 0), False)
        restore()

    run, got, _ = in_ub(body, np.zeros(64, np.float32), x)
    assert got.tolist() == [301] * 5 + [300] * 59 and not found(run)


@pytest.mark.parametrize("seed", range(12))
def test_reductions_in_counter_mode(seed):
    dtype, width = TYPES[seed % 2]
    count = int(np.random.default_rng(seed).integers(1, 4 * width))
    x = np.random.default_rng(seed).integers(-3, 4, 4 * width).astype(dtype)
    keep = {"mask": HOLDER, "repeat_times": 1, "src_blk_stride": 1, "src_rep_stride": 8, "is_set_mask": False}

    def body(t, whole, block, pair, total):
        count_up_to(count)
        asc.whole_reduce_max(whole, t, dst_rep_stride=1, order=asc.ReduceOrder.ORDER_ONLY_VALUE, **keep)
        asc.block_reduce_sum(block, t, dst_rep_stride=1, **keep)
        asc.pair_reduce_sum(pair, t, dst_rep_stride=1, **keep)
        asc.reduce_sum(total, t, total[32:], 1, is_set_mask=False)
        restore()

    run, _, *results = in_ub(body, x, *[np.full(256, 99, dtype)] * 4)
    folds = [(np.max, width), (np.sum, width // 8), (np.sum, 2), (np.sum, count)]
    for got, (fold, group) in zip(results, folds, strict=True):
        expected = [fold(x[:count][start : start + group]) for start in range(0, count, group)]
        assert got.tolist() == expected + [99] * (256 - len(expected))
    assert not found(run)


@pytest.mark.parametrize("seed", range(40))
def test_what_any_sequence_of_calls_leaves_in_normal_mode(seed):
    rng = np.random.default_rng(seed)
    dtype, width = TYPES[seed % 2]
    full, expected = 2**128 - 1, np.zeros(2 * width, dtype)

    def body(t, other, bits):
        value = full
        for _ in range(8):
            length, (high, low) = int(rng.integers(1, width)), map(int, rng.integers(1, 2**63, 2))
            match int(rng.integers(7)):
                case 0:
                    asc.set_vector_mask(length, dtype=t.dtype, mode=asc.MaskMode.NORMAL)
                    value = 2**length - 1
                case 1:
                    asc.set_vector_mask(mask_high=high, mask_low=low, dtype=t.dtype)
                    value = high << 64 | low
                case 2:
                    asc.reset_mask()
                    value = full
                case 3:
                    asc.abs(other, other, length)
                    value = full
                case 4:
                    asc.abs(other, other, length, 1, UNARY)
                    value = 2**length - 1
                case 5:  # it neither reads the register nor writes it
                    asc.compare_scalar(bits, other, 0, asc.CMPMODE.LT, length, 1, UNARY, is_set_mask=False)
                case 6:  # it sets its mask all the same
                    form = length, 1, asc.BinaryRepeatParams(), False
                    asc.select(other, bits, other, other, asc.SelMode.VSEL_CMPMASK_SPR, *form)
                    value = 2**length - 1
            add_one(t, repeats=2)
            expected[:] += [value >> lane & 1 for lane in range(width)] * 2

    _, got, *_ = in_ub(body, expected.copy(), np.ones(width, dtype), np.zeros(32, np.uint8))
    assert np.array_equal(got, expected)


def test_every_call_with_is_set_mask_matches_its_own_mask():
    binary = asc.BinaryRepeatParams()
    calls = [
        lambda d, s, m, **k: asc.exp(d, s, m, 2, UNARY, **k),
        lambda d, s, m, **k: asc.axpy(d, s, 2, m, 2, UNARY, **k),
        lambda d, s, m, **k: asc.mul_add_dst(d, s, s, m, 2, binary, **k),
        lambda d, s, m, **k: asc.duplicate(d, 3, m, 2, 1, 8, **k),
        lambda d, s, m, **k: asc.cast(d, s, asc.RoundMode.CAST_FLOOR, m, 2, UNARY, **k),
        lambda d, s, m, **k: asc.copy(d, s, m, 2, asc.CopyRepeatParams(), **k),
        lambda d, s, m, **k: asc.whole_reduce_min(d, s, m, 2, 1, 1, 8, **k),
        lambda d, s, m, **k: asc.reduce_data_block(asc.ReduceType.MAX, d, s, m, 2, 1, 1, 8, **k),
    ]
    for call in calls:

        def body(own, kept, s, call=call):
            call(own, s, 21)
            asc.reset_mask()
            asc.set_vector_mask(21)
            call(kept, s, HOLDER, is_set_mask=False)

        run, own, kept, _ = in_ub(body, *[np.ones(128, np.float32)] * 2, random(128, np.float32))
        assert own.tobytes() == kept.tobytes() and (own != 1).any() and not found(run)


def test_a_count_form_that_keeps_the_mask_ignores_its_count():
    def body(t):
        count_up_to(200)
        asc.adds(t, t, 1, 1, is_set_mask=False)
        asc.set_mask_norm()
        asc.set_vector_mask(5)
        asc.muls(t, t, 3, 256, False)

    run, got = in_ub(body, np.zeros(256, np.float16))
    assert got.tolist() == [3] * 5 + [1] * 195 + [0] * 56 and not found(run)
    with pytest.raises(TypeError, match="always sets the mask"):
        in_ub(lambda t: asc.exp(t, t, 8, is_set_mask=False), got)


def test_each_core_has_its_own_register():
    def kernel():
        t = asc.LocalTensor(asc.half, asc.TPosition.VECCALC, 0, 128)
        asc.duplicate(t, 0, HOLDER, 1, 1, 8, is_set_mask=False)
        asc.set_vector_mask(3)

    run = wb.launch(kernel, cores=2)
    assert [block.instructions[0].form.grid.count for block in run.blocks] == [128, 128]


def test_a_mask_that_is_set_once_saves_four_cycles_in_each_later_call():
    def by_each_call(t):
        for _ in range(180):
            asc.adds(t, t, 1, 100)

    def by_hand_each_time(t):
        for _ in range(180):
            count_up_to(100)
            add_one(t)
            restore()

    def once(t):
        count_up_to(100)
        for _ in range(180):
            add_one(t)
        restore()

    x = np.zeros(128, np.float16)
    plain, by_hand, shared = (in_ub(body, x)[0].cycles for body in (by_each_call, by_hand_each_time, once))
    assert plain == by_hand == shared + 4 * 179


def lanes_as_count(t):
    asc.set_mask_count()
    asc.adds(t, t, 1, 5, 1, UNARY)  # <-
    restore()


def normal_length_as_count(t):
    asc.set_mask_count()
    asc.set_vector_mask(5)
    add_one(t)
    restore()


def left_counting(t):
    count_up_to(8)
    add_one(t)


def undone_before_use(t):
    asc.set_vector_mask(8)
    asc.abs(t, t, 16)
    add_one(t)


def count_undone(t):
    count_up_to(200)
    add_one(t)
    asc.abs(t, t, 200)
    add_one(t)
    restore()


@library_call()
def square(t):
    asc.mul(t, t, t, 16, 1, asc.BinaryRepeatParams())


def undone_by_the_library(t):
    count_up_to(200)
    square(t)
    add_one(t)


def mode_undone(t):
    count_up_to(200)
    asc.abs(t, t, 200)
    asc.set_vector_mask(200, mode=COUNTER)
    add_one(t)


def swapped_count(t):
    asc.set_mask_count()
    asc.set_vector_mask(200, 0, mode=COUNTER)
    add_one(t)
    restore()


def no_counter_mode(t):
    asc.set_vector_mask(200, mode=COUNTER)
    add_one(t)


def stale_count(t):
    asc.set_mask_count()
    asc.set_vector_mask(0, 200)
    add_one(t)
    asc.set_mask_norm()
    add_one(t)


@pytest.mark.parametrize(
    ("body", "severity", "words", "total"),
    [
        (lanes_as_count, "error", "count of 31 elements", 31),
        (normal_length_as_count, "error", "count of 31 elements", 31),
        (left_counting, "warning", "still on when the kernel ends", 8),
        (undone_before_use, "warning", "abs at line", 128),
        (count_undone, "warning", "works on 128 elements", 328),
        (undone_by_the_library, "warning", "square at line", 128),
        (mode_undone, "error", "ended counter mode", 3),
        (swapped_count, "error", "0xc8 in its high word", 0),
        (no_counter_mode, "error", "switches on 3 of the 128", 3),
        (stale_count, "error", "holds the count 200", 203),
    ],
)
def test_mistakes(body, severity, words, total):
    run, got = in_ub(body, np.zeros(256, np.float16))
    assert found(run) == [f"{severity} mask"] and words in run.findings[0].message
    assert got.sum() == total


def test_a_huge_count_stops_the_run():
    x = np.zeros(128, np.float16)
    finding = stopped_in_ub(lambda t: (asc.set_mask_count(), asc.abs(t, t, 128, 1, UNARY)), x)
    assert finding.rule == "mask" and "mask of 128 lanes" in finding.message
    finding = stopped_in_ub(lambda t: (asc.set_mask_count(), add_one(t)), x)
    assert finding.rule == "mask" and "more than UB holds" in finding.message


def test_swapped_words_leave_no_lane_of_a_float():
    run, _ = in_ub(lambda t: (asc.set_vector_mask(255, 0), add_one(t)), np.zeros(64, np.float32))
    assert found(run) == ["error mask"]


def upper_lanes(t):
    asc.set_vector_mask(255, 0)
    add_one(t)


def placeholder_alone(t):
    asc.set_vector_mask(8)
    asc.adds(t, t, 1, HOLDER, 1, UNARY)


def relies_on_a_count_form(t):
    asc.set_vector_mask(8)
    add_one(t)
    asc.abs(t, t, 8)
    add_one(t)


@pytest.mark.parametrize("body", [upper_lanes, placeholder_alone, relies_on_a_count_form])
def test_what_may_be_meant_is_told_only_of_a_wrong_result(body):
    run, got = in_ub(body, np.zeros(128, np.float16))
    assert not found(run.expect(got, got.copy()))
    assert "warning mask" in found(run.expect(got, got + 1))


def test_sound_uses_draw_no_finding():
    def body(t):
        asc.set_vector_mask(200, mode=COUNTER)  # before the mode
        asc.set_mask_count()
        add_one(t)
        asc.abs(t, t, 8)  # it ends counter mode
        asc.set_mask_norm()
        add_one(t)
        asc.set_vector_mask(2**64 - 1, 2**64 - 1)
        asc.abs(t, t, 8)
        add_one(t)
        asc.abs(t, t, 9, 1, UNARY)  # the first call sets the mask for the rest
        add_one(t)
        count_up_to(0)
        add_one(t)
        asc.abs(t, t, 8)

    run, got = in_ub(body, np.zeros(256, np.float32))
    assert not found(run) and got.sum() == 200 + 64 + 64 + 9
