"""A wrong result fails, a right one passes, and the cause that is named is the true one."""

import re
import signal
import threading

import numpy as np
import pytest
from kernels import ALL, VECCALC, gm, random, run_add, scratch, stops

import workbench as wb
from workbench import asc
from workbench.exercises import kit

P = asc.TPosition


def through(compute, x, y, **options):
    """Run `compute(tile, spare)` on all of x, and copy the tile to y."""

    def kernel(x, y, size):
        pipe = asc.TPipe()
        tile, spare = scratch(pipe, x.dtype, size), scratch(pipe, x.dtype, size)
        asc.data_copy(tile, gm(x), size)
        asc.pipe_barrier(ALL)
        compute(tile, spare)
        asc.pipe_barrier(ALL)
        asc.data_copy(gm(y), tile, size)

    return wb.launch(kernel, x, y, x.size, **options)


def rules(run):
    return [finding.rule for finding in run.findings]


def test_an_unwritten_output_does_not_match_a_nan_reference():
    y = np.full(64, np.nan, np.float32)
    assert not wb.launch(lambda y: None, y).expect(y, np.nan).passed
    assert through(lambda *_: None, y.copy(), y).expect(y, np.nan).passed


def test_a_declared_output_left_unwritten_fails():
    y = np.zeros(64, np.int32)
    assert not wb.launch(lambda y: None, y, outputs=[y]).passed
    assert wb.launch(lambda y: None, y, outputs=[y]).expect(y, 0).verdict.wrong == 64
    assert wb.launch(lambda y: None, y).expect(y, 0).passed


def test_inf_matches_only_inf():
    x, y = np.full((2, 64), np.inf, np.float16)
    run = through(lambda *_: None, x, y)
    assert run.expect(y, np.inf).passed
    assert not run.expect(y, 70_000.0).passed and "too large for its type" in repr(run)


def sigmoid(tile, one):
    asc.exp(tile, tile, 64)
    asc.adds(tile, tile, 1, 64)
    asc.duplicate(one, 1, 64)
    asc.div(tile, one, tile, 64)


def test_an_overflow_that_comes_to_no_harm_is_told_only_of_a_wrong_result():
    x, y = np.full((2, 64), 100, np.float32)
    assert rules(through(sigmoid, x, y).expect(y, 0)) == []
    assert rules(through(sigmoid, x, y).expect(y, 1)) == ["overflow"]


def test_unwritten_bytes_that_are_overwritten_in_gm_draw_nothing():
    def kernel(y, count):
        tile = scratch(asc.TPipe(), np.float32, 8)
        for i in range(count):
            asc.duplicate(tile, i, 1)
            asc.pipe_barrier(ALL)
            asc.data_copy(gm(y + i), tile, 8)
            asc.pipe_barrier(ALL)

    for size in (9, 16, 17):
        y = np.zeros(size, np.float32)
        run = wb.launch(kernel, y, size).expect(y, np.arange(size))
        assert run.passed and "uninitialized" not in rules(run)
    assert "uninitialized" in rules(wb.launch(kernel, np.zeros(16, np.float32), 9))


def test_the_documented_filler_is_data():
    def kernel(x, y):
        tile = scratch(asc.TPipe(), np.float32, 8)
        asc.data_copy_pad(tile, gm(x), asc.DataCopyExtParams(1, 4))
        asc.pipe_barrier(ALL)
        asc.data_copy(gm(y), tile, 8)

    x, y = np.float32([3]), np.zeros(8, np.float32)
    assert rules(wb.launch(kernel, x, y).expect(y, 3)) == []
    assert rules(wb.launch(kernel, x, y).expect(y, 0)) == ["uninitialized"]


def test_a_co2_queue_stops_only_when_it_is_used():
    def kernel(use):
        queue = asc.TQue(P.CO2, 1)
        asc.TPipe().init_buffer(queue, 1, 1024)
        if use:
            queue.alloc_tensor(asc.half)  # <-

    assert rules(wb.launch(kernel, False)) == []
    assert "global memory" in stops("position", kernel, True).message


def copy_tiles(x, y, tiles, tile, source_step, target_step, core_step):
    local = scratch(asc.TPipe(), np.float32, 128)
    start = asc.get_block_idx() * core_step
    for i in range(tiles):
        asc.data_copy(local, gm(x + start + i * source_step), tile)
        asc.pipe_barrier(ALL)
        asc.data_copy(gm(y + start + i * target_step), local, tile)
        asc.pipe_barrier(ALL)


def copied(size, *setting, cores=1):
    x, y = np.arange(size, dtype=np.float32), np.zeros(size, np.float32)
    return wb.launch(copy_tiles, x, y, *setting, cores=cores, outputs=[y]).expect(y, x)


def test_a_remainder_is_blamed_only_where_it_shows():
    assert "drops a remainder" in repr(copied(1040, 4, 128, 128, 128, 520, cores=2))
    others = {
        "get_block_idx": copied(1024, 4, 128, 128, 128, 0, cores=2),
        "is 0": copied(1024, 0, 128, 128, 128, 0),
        "Use a multiple of 8": copied(1000, 10, 100, 100, 100, 0),
        "does not move on": copied(1024, 8, 128, 128, 0, 0),
    }
    for words, run in others.items():
        assert words in repr(run) and "remainder" not in repr(run), run


def test_a_consequence_is_folded_under_its_cause():
    run = copied(1024, 4, 128, 128, 128, 0, cores=2)
    cause, consequence = run.findings
    assert (cause.rule, consequence.rule, consequence.cause) == ("core-conflict", "unwritten-output", cause)
    assert repr(run).count("unwritten-output") == 1 and "As a result" in repr(cause)


def test_a_wrong_result_gets_its_lines_and_no_advice():
    run = copied(2048, 16, 128, 0, 128, 0)
    assert rules(run) == []
    assert [site.text.split("(")[1].split(",")[0] for site in run.verdict.lines] == ["local", "gm"]
    assert "y[128] was made by" in repr(run) and "y[128] was made by" in run._repr_html_()


def test_only_the_lines_that_touched_the_element_are_shown():
    def halves(tile, spare):
        asc.adds(spare, tile[64:], 1, 64)
        asc.muls(tile, tile, 1, 64)
        asc.abs(tile[64:], spare, 64)

    x, y = random((2, 128), np.float32, low=1)
    lines = [site.text.partition("(")[0] for site in through(halves, x, y).expect(y, x).verdict.lines]
    assert lines == ["asc.data_copy", "asc.adds", "asc.abs", "asc.data_copy"]


def test_nine_bits_are_blamed_for_a_small_error_only():
    x, y = random((2, 64), np.float32, low=1)

    def invert(tile, _):
        asc.reciprocal(tile, tile, 64)

    (finding,) = through(invert, x, y).expect(y, 1 / x).findings
    assert finding.rule == "precision" and "asc.reciprocal" in finding.site.text
    assert rules(through(invert, x, y).expect(y, 2 / x)) == []
    assert rules(through(invert, x, y).expect(y, 1 / x, rtol=1e-2)) == []


def test_a_product_that_is_thrown_away_is_named():
    def kernel(a, b, c):
        cube = kit.Cube(16, 16, 16)
        a_tile, b_tile = cube.fetch_a(a, pitch=16), cube.fetch_b(b, pitch=16)
        c_local = cube.co1.alloc_tensor(asc.float32)
        for step in range(3):
            cube.multiply(c_local, a_tile, b_tile, fresh=step < 2)
        cube.write_back(c, c_local, pitch=16)
        cube.a1.free_tensor(a_tile)
        cube.b1.free_tensor(b_tile)

    (a, b), c = random((2, 16, 16)), np.zeros((16, 16), np.float32)
    assert rules(wb.launch(kernel, a, b, c).expect(c, 3 * a.astype(float) @ b)) == ["overwritten"]
    assert rules(wb.launch(kernel, a, b, c).expect(c, 2 * a.astype(float) @ b)) == []


def test_fractals_laid_out_for_half_are_a_likely_cause_in_float():
    def kernel(a, b, c):
        left, right, result = (asc.LocalTensor(asc.float32, at, 0, 256) for at in (P.A2, P.B2, P.CO1))
        for operand, address in ((left, a), (right, b)):
            asc.load_data(operand, gm(address), asc.LoadData2DParams(0, 2, 1))
        asc.pipe_barrier(ALL)
        asc.mmad(result, left, right, asc.MmadParams(16, 16, 16))
        asc.pipe_barrier(ALL)
        asc.fixpipe(gm(c), result, asc.FixpipeParamsV220(16, 16, 16, 16))

    (a, b), c = random((2, 16, 16), np.float32), np.zeros((16, 16), np.float32)
    (finding,) = wb.launch(kernel, a, b.T.copy(), c).expect(c, a @ b).findings
    assert finding.rule == "layout" and "16 x 8" in finding.message


def test_an_array_of_another_type_is_the_first_cause_of_a_wrong_result():
    def kernel(x, y, factor):
        for y_local, x_local, count in kit.Stream(asc.half, 128).tiles(
            128, y.reinterpret_cast(asc.half), x.reinterpret_cast(asc.half)
        ):
            asc.data_copy(y_local, x_local, count) if factor == 1 else asc.muls(
                y_local, x_local, factor, count
            )

    x, y = random((2, 64), np.float32)
    assert rules(wb.launch(kernel, x, y, 2).expect(y, 2 * x))[0] == "dtype"
    assert rules(wb.launch(kernel, x, y, 1).expect(y, x)) == []


@pytest.mark.parametrize("seed", range(30))
def test_the_largest_size_that_fits_does_so_with_the_others_unchanged(seed):
    rng = np.random.default_rng(seed)
    sizes = {
        name: (int(rng.integers(1, 3)), int(rng.integers(1, 3000)) * 32)
        for name in ("first", "second", "third")
    }

    def kernel(sizes):
        pipe = asc.TPipe()
        first, second, third = asc.TQue(P.VECIN), asc.TQue(P.VECOUT), asc.TQue(VECCALC)
        pipe.init_buffer(first, *sizes["first"])
        pipe.init_buffer(second, *sizes["second"])
        pipe.init_buffer(third, *sizes["third"])

    def attempt(changes):
        return wb.keep_going()(wb.launch)(kernel, sizes | changes)

    if found := re.search(r"largest size that fits for (\w+) is ([\d,]+) B", repr(attempt({}))):
        name, nbytes = found[1], int(found[2].replace(",", ""))
        assert not attempt({name: (sizes[name][0], nbytes)}).stopped
        assert attempt({name: (sizes[name][0], nbytes + 32)}).stopped
    else:
        assert not attempt({}).stopped or all(attempt({name: (sizes[name][0], 32)}).stopped for name in sizes)


def test_a_buffer_placed_by_hand_is_told_the_room_at_its_address():
    def kernel():
        asc.LocalTensor(asc.float32, VECCALC, 190 * 1024, 1024)  # <-

    assert "is 2,048 B" in stops("capacity", kernel).message


def test_only_an_amount_is_to_be_split():
    def kernel():
        asc.set_flag(asc.HardEvent.MTE2_V, 8)  # <-

    assert "Split" not in stops("field-range", kernel).hint


def test_trace_ids_start_at_one(tmp_path):
    run_add(cores=2).save_trace(tmp_path / "trace.json")
    ids = re.findall(r'"[pt]id": (\d+)', (tmp_path / "trace.json").read_text("utf-8"))
    assert min(map(int, ids)) == 1


def test_no_thread_outlives_an_interrupt():
    def kernel():
        asc.sync_all()
        if asc.get_block_idx() == 1:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
            while True:
                pass

    before = threading.active_count()
    handler = signal.signal(signal.SIGUSR1, signal.default_int_handler)  # a background job ignores SIGINT
    try:
        with pytest.raises(KeyboardInterrupt):
            wb.launch(kernel, cores=4)
    finally:
        signal.signal(signal.SIGUSR1, handler)
    assert threading.active_count() == before


def test_the_cube_side_gets_no_help_from_the_compiler():
    def kernel(a, c, step):
        l1, a2 = asc.LocalTensor(asc.half, P.A1, 0, 256), asc.LocalTensor(asc.half, P.A2, 0, 256)
        asc.data_copy(l1, gm(a), 256)
        asc.pipe_barrier(ALL)
        asc.load_data(a2, l1, asc.LoadData2DParams(0, 1, 1))
        if step == "load":
            asc.load_data(a2, l1, asc.LoadData2DParams(0, 1, 1))
        asc.fixpipe(gm(c), asc.LocalTensor(asc.float32, P.CO1, 0, 256), asc.FixpipeParamsV220(16, 16, 16, 16))
        if step == "read":
            gm(c).get_value(0)

    for step in ("load", "read", "neither"):
        run = wb.launch(kernel, random(256), np.zeros(256, np.float32), step)
        assert ("race" in rules(run)) == (step != "neither")
