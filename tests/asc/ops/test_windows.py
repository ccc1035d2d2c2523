"""Loads into L0: every type, with either operand stored either way round."""

import itertools

import numpy as np
import pytest
from cube_kernels import P, placed, settle, up, whole_numbers
from kernels import found, gm, stops

import workbench as wb
from workbench import asc


def fetch(address, position, shape, height):
    rows, columns = shape
    tile = placed(address.dtype, position, 32768, 0 if position is P.A1 else 2**17)
    asc.data_copy(tile, gm(address), asc.Nd2NzParams(1, rows, columns, 0, columns, height, 1, 0))
    settle()
    return tile


def load(dst, tile, shape, height, k_is_rows, first, k):
    """`k` steps from `first` of an operand in L1, by the instruction that suits it."""
    c0, into_b = 32 // tile.dtype.sizeof(), dst._buffer.memory == "L0B"
    rows, columns = shape
    window = asc.LoadData3DParamsV2(l1_w=height, channel_size=up(columns, c0), en_transpose=k_is_rows)
    if k_is_rows and c0 == 32:  # 8-bit types turn in squares of 32 x 32
        across, steps = up(columns, 32) // 32, up(k, 32) // 32
        for step in range(steps):
            gaps = (1, 0) if into_b else (2 * steps - 1, steps - 1)
            params = asc.LoadData2dTransposeParams(first // 32 + step, across, height // 32, *gaps)
            asc.load_data_with_transpose(dst[step * 512 * (2 * across if into_b else 1) :], tile, params)
    elif k_is_rows:
        window.m_start_pt, window.m_extension, window.k_extension = first, k, columns
        asc.load_data(dst, tile, window)
    elif into_b:  # a transposed B already lies as L0B wants it
        asc.load_data(dst, tile[first * height :], asc.LoadData2DParams(0, up(k, c0) // c0 * height // 16, 1))
    else:
        window.k_start_pt, window.k_extension, window.m_extension = first, k, rows
        asc.load_data(dst, tile, window)


def product(a, b, c, m, k, n, a_turned, b_turned, step=32, align=True, slip=0):
    side = 32 if a.dtype == asc.int8 else 16
    a_shape, b_shape = (k, m) if a_turned else (m, k), (n, k) if b_turned else (k, n)
    a_height, b_height = up(a_shape[0], side if a_turned else 16), up(b_shape[0], 16 if b_turned else side)
    a1, b1 = fetch(a, P.A1, a_shape, a_height + slip), fetch(b, P.B1, b_shape, b_height)
    a2, b2, result = placed(a.dtype, P.A2, 16384), placed(a.dtype, P.B2, 16384), placed(c.dtype, P.CO1, 16384)
    for first in range(0, k, step):
        depth = min(step, k - first)
        load(a2, a1, a_shape, a_height, a_turned, first, depth)
        load(b2, b1, b_shape, b_height, not b_turned, first, depth)
        settle()
        params = asc.MmadParams(max(m, 2), n if b_turned else up(n, side), depth, is_bias=first > 0)
        params.k_direction_align = a_turned and align
        asc.mmad(result, a2, b2, params)
        settle()
    asc.fixpipe(gm(c), result, asc.FixpipeParamsV220(n, m, up(m), n))


def run_product(dtype, m, k, n, a_turned, b_turned, **options):
    rng = np.random.default_rng(m)
    a, b = whole_numbers(rng, (m, k), dtype), whole_numbers(rng, (k, n), dtype)
    c = np.zeros((m, n), "int32" if dtype == "int8" else "float32")
    stored = (a.T if a_turned else a).copy(), (b.T if b_turned else b).copy()
    run = wb.launch(product, *stored, c, m, k, n, a_turned, b_turned, **options)
    return run, np.array_equal(c, a.astype(float) @ b.astype(float))


@pytest.mark.parametrize(("a_turned", "b_turned"), list(itertools.product([False, True], repeat=2)))
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "int8"])
def test_any_shape_either_way_round(dtype, a_turned, b_turned):
    rng = np.random.default_rng(0)
    for shape in [(1, 1, 1), (32, 64, 32), *rng.integers(1, 110, (12, 3)).tolist()]:
        run, exact = run_product(dtype, *shape, a_turned, b_turned, step=int(rng.choice([32, 64, 128])))
        assert exact, shape
        assert not found(run), shape


def test_a_transposed_float_needs_k_direction_align():
    run, exact = run_product("float32", 48, 24, 16, True, False, align=False)
    assert not exact
    assert "k_direction_align" in next(each for each in run.findings if each.rule == "layout").message


def test_a_height_unlike_the_copys_is_found():
    run, exact = run_product("float16", 32, 64, 16, False, False, step=64, slip=16)
    assert not exact
    assert "l1_h x l1_w" in next(each for each in run.findings if each.rule == "layout").message


def window(dtype, position, changes):
    fields = {"l1_w": 32, "channel_size": 64, "k_extension": 32, "m_extension": 16} | changes
    asc.load_data(placed(dtype, position), placed(dtype, P.A1), asc.LoadData3DParamsV2(**fields))  # <-


@pytest.mark.parametrize(
    ("rule", "dtype", "position", "changes", "words"),
    [
        ("dtype", asc.int8, P.B2, {}, "cannot transpose int8"),
        ("dtype", asc.int8, P.A2, {"en_transpose": True}, "cannot transpose int8"),
        ("position", asc.half, P.CO1, {}, "from L1 to L0C"),
        ("out-of-bounds", asc.half, P.A2, {"m_extension": 64}, "rows 0..63"),
        ("out-of-bounds", asc.half, P.A2, {"k_start_pt": 48}, "columns 48..79"),
        ("field-range", asc.half, P.A2, {"k_start_pt": 8}, "k_start_pt is 8"),
        ("field-range", asc.half, P.A2, {"k_extension": 20}, "k_extension is 20"),
        ("field-range", asc.half, P.A2, {"m_extension": 10}, "m_extension is 10"),
        ("field-range", asc.half, P.A2, {"channel_size": 70}, "channel_size is 70"),
        ("unsupported", asc.half, P.A2, {"channel_size": 72}, "within a data block"),
        ("unsupported", asc.half, P.A2, {"filter_w": 3}, "a filter"),
        ("unsupported", asc.half, P.A2, {"pad_list": [1, 0, 0, 0]}, "padding"),
    ],
)
def test_mistakes_stop_at_their_line(rule, dtype, position, changes, words):
    assert words in stops(rule, window, dtype, position, changes).message


def test_an_empty_window_loads_nothing():
    assert not wb.launch(window, asc.half, P.A2, {"m_extension": 0}).transfers("L1")
