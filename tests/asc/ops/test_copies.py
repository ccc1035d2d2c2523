import numpy as np
import pytest
from kernels import ALL, gm, in_ub, random, run_add, scratch, stops

import workbench as wb
from workbench import asc


@pytest.mark.parametrize("seed", range(12))
def test_bursts_against_a_loop(seed):
    count, length, src_gap, dst_gap = np.random.default_rng(seed).integers((1, 1, 0, 0), 5).tolist()
    src, dst = random(1024, seed=1), random(1024, seed=2)
    params = asc.DataCopyParams(count, length, src_gap, dst_gap)
    _, got, _ = in_ub(lambda d, s: asc.data_copy(d, s, params), dst, src)
    for burst in range(count):
        dst[16 * burst * (length + dst_gap) :][: 16 * length] = src[16 * burst * (length + src_gap) :][
            : 16 * length
        ]
    assert np.array_equal(got, dst)


def test_a_tail_is_lost_and_reported_once_a_line():
    run = run_add(tile=85, buffers=1)
    finding = next(finding for finding in run.findings if finding.rule == "lost-tail")
    assert "Elements 80..84 of x_local" in finding.message
    assert "24 times on each of 8 cores" in str(finding)
    assert (run.verdict.index, run.passed) == (80, False)


def through_ub(x, y, count, offset=0):
    tile = scratch(asc.TPipe(), np.float16, 64)
    asc.data_copy(tile, gm(x + offset), count)  # <-
    asc.pipe_barrier(ALL)
    asc.data_copy(gm(y), tile, count)


def test_passing_an_arrays_end_within_the_slack_warns_and_spares_its_neighbours():
    x, room = random(20), np.full(64, 9, np.float16)
    run = wb.launch(through_ub, x, room[:20], 32)
    assert {(f.rule, f.severity) for f in run.findings} == {("out-of-bounds", "warning")}
    assert np.array_equal(room, np.concatenate([x, np.full(44, 9)]))
    assert "20 elements" in stops("out-of-bounds", through_ub, x, room, 64).message


def test_a_gm_address_needs_no_alignment():
    x, y = random(40), random(32)
    assert not wb.launch(through_ub, x, y, 32, 3).expect(y, x[3:35]).findings
    assert np.array_equal(y, x[3:35])


def past_the_declared_size(x):
    asc.data_copy(scratch(asc.TPipe(), np.float16, 64), gm(x, 16), 32)  # <-


def slice_past_the_array(x):
    gm(x)[65:]  # <-


def negative_index(x):
    gm(x).get_value(-1)  # <-


def wide_stride(x):
    asc.data_copy(scratch(asc.TPipe(), np.float16, 64), gm(x), asc.DataCopyParams(1, 1, 70_000, 0))  # <-


def converting_copy(x):
    asc.data_copy(scratch(asc.TPipe(), np.float32, 64), gm(x), 16)  # <-


def gm_to_gm(x):
    asc.data_copy(gm(x), gm(x + 16), 16)  # <-


def vector_on_gm(x):
    asc.abs(gm(x), gm(x), 16)  # <-


@pytest.mark.parametrize(
    ("rule", "kernel"),
    [
        ("out-of-bounds", past_the_declared_size),
        ("out-of-bounds", slice_past_the_array),
        ("out-of-bounds", negative_index),
        ("field-range", wide_stride),
        ("dtype", converting_copy),
        ("position", gm_to_gm),
        ("position", vector_on_gm),
    ],
)
def test_mistakes_stop_at_their_line(rule, kernel):
    assert stops(rule, kernel, random(64)).hint


def test_a_fractional_count_is_explained():
    with pytest.raises(TypeError, match="//"):
        wb.launch(through_ub, random(64), random(64), 64 / 2)


def test_a_copy_within_ub_runs_on_the_310b_with_a_warning():
    run, got, x = in_ub(lambda d, s: asc.data_copy(d, s, 16), random(16), random(16, seed=1), chip="310B1")
    assert np.array_equal(got, x)
    assert [(finding.rule, finding.severity) for finding in run.findings] == [("position", "warning")]
