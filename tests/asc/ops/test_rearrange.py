import numpy as np
import pytest
from kernels import found, in_ub, random, stopped_in_ub

import workbench as wb
from workbench import asc

X, ZEROS = np.arange(1, 257, dtype=np.float32), np.zeros(256, np.float32)


def test_copy():
    got = in_ub(lambda d, s: asc.copy(d, s, 64, 4, asc.CopyRepeatParams(1, 0, 8, 1)), ZEROS, X)[1]
    assert got.tolist() == [X[r * 8 + e % 8] for r in range(4) for e in range(64)]


def test_brcb():
    got = in_ub(lambda d, s: asc.brcb(d, s, 2, asc.BrcbRepeatParams(2, 16)), ZEROS, X)[1]
    assert got.tolist() == [v for x in X[:16] for v in [x] * 8 + [0] * 8]


def test_create_vec_index():
    assert in_ub(lambda d: asc.create_vec_index(d, -3, 70), ZEROS)[1][:71].tolist() == [*range(-3, 67), 0]
    got = in_ub(lambda d: asc.create_vec_index(d, 1, 8, 2, 1, 1), ZEROS)[1]
    assert got[:17].tolist() == [*range(1, 9), *range(65, 73), 0]


def test_gather():
    index = random(50, np.uint32, 0, 0, 200)
    got = in_ub(lambda d, s, o: asc.gather(d, s, o, 8, 50), ZEROS, X, index * 4)[1]
    assert got[:50].tolist() == [X[i + 2] for i in index]
    for scale, rule in ((1, "alignment"), (8, "out-of-bounds")):
        with pytest.raises(wb.KernelError, match=rule):
            in_ub(lambda d, s, o: asc.gather(d, s, o, 0, 50), ZEROS, X, index * scale)


@pytest.mark.parametrize(("reduce_mode", "width"), [(False, 64), (True, 70)])
@pytest.mark.parametrize("pattern", [*range(1, 8), "bits", "none"])
def test_gather_mask(pattern, reduce_mode, width):
    words, kept = random(16, np.uint32, 0, 0, 2**32) * (pattern != "none"), []

    def picks(r, e):
        if isinstance(pattern, str):
            return words[r * 8 + e // 32] >> e % 32 & 1
        return pattern == 7 or (e % 2 == pattern - 1 if pattern < 3 else e % 4 == pattern - 3)

    def body(d, s, p):
        how = p if isinstance(pattern, str) else pattern
        kept.append(asc.gather_mask(d, s, how, reduce_mode, 70, asc.GatherMaskParams(1, 2, 10, 1)))

    got = in_ub(body, ZEROS, X, words)[1]
    expected = [X[r * 80 + e] for r in range(2) for e in range(width) if picks(r, e)]
    assert kept == [len(expected)]
    assert got.tolist() == expected + [0] * (256 - len(expected))


@pytest.mark.parametrize(("dtype", "block_stride", "repeat_stride"), [(np.uint16, 0, 8), (np.uint32, 2, 17)])
def test_gatherb_moves_whole_data_blocks(dtype, block_stride, repeat_stride):
    each = 32 // np.dtype(dtype).itemsize
    source = np.arange(20 * each, dtype=dtype)
    picks = np.random.default_rng(0).integers(0, 20, 24).astype(np.uint32)
    wanted = np.zeros((50, each), dtype)

    def body(d, s, o):
        asc.gatherb(d, s, o, 3, asc.GatherRepeatParams(block_stride, repeat_stride))

    run, got, *_ = in_ub(body, wanted, source, picks * 32)
    for number, pick in enumerate(picks):
        wanted[number // 8 * repeat_stride + number % 8 * (block_stride or 1)] = source.reshape(20, each)[
            pick
        ]
    assert np.array_equal(got.ravel(), wanted.ravel()) and not found(run)
    assert stopped_in_ub(body, wanted, source, picks).rule == "alignment"
    assert stopped_in_ub(body, wanted, source, picks * 64).rule == "out-of-bounds"
