import numpy as np
import pytest
from cube_kernels import P, fractals, operands, placed, run_matmul, settle, up, whole_numbers
from kernels import found, gm, queue, stops

import workbench as wb
from workbench import asc

TYPES = [
    ("float16", "float32"),
    ("float16", "float16"),
    ("bfloat16", "float32"),
    ("float32", "float32"),
    ("float32", "float16"),
    ("int8", "int32"),
]


def biased(a, b, bias, c, m, k, n, form="fourth"):
    """bias + 2 (a @ b): the bias comes through queues, and a second Mmad adds to the first."""
    pipe, count = asc.TPipe(), up(n, 32)
    c1, c2 = queue(pipe, P.C1, count * 4), queue(pipe, P.C2, count * 4)
    result, left, right = operands(a, b)
    staged = c1.alloc_tensor(bias.dtype)
    asc.data_copy(staged, gm(bias), count)
    c1.enque(staged)
    staged, row = c1.deque(bias.dtype), c2.alloc_tensor(result.dtype)
    asc.data_copy(row, staged, asc.DataCopyParams(1, count * bias.dtype.sizeof() // 64, 0, 0))
    c2.enque(row)
    row = c2.deque(result.dtype)
    params = asc.MmadParams(m, n, k, cmatrix_init_val=form == "zeroed")
    if form == "source":
        asc.mmad(result, left, right, asc.MmadParams(m, n, k, 0, True, False))
    elif form == "keyword":
        asc.mmad(result, left, right, bias=row, params=params)
    else:
        asc.mmad(result, left, right, row, params)
    c1.free_tensor(staged)
    c2.free_tensor(row)
    settle()
    asc.mmad(result, left, right, result, asc.MmadParams(m, n, k, cmatrix_init_val=False))
    settle()
    asc.fixpipe(gm(c), result, asc.FixpipeParamsV220(n, m, up(m), n))


def run_biased(seed=0, form="fourth"):
    rng = np.random.default_rng(seed)
    dtype, bias_type = TYPES[seed % len(TYPES)]
    m, k, n = rng.integers(2, 70, 3).tolist()
    a, b = whole_numbers(rng, (m, k), dtype), whole_numbers(rng, (k, n), dtype)
    bias = whole_numbers(rng, up(n, 32), bias_type, 1000)
    c = np.zeros((m, n), "int32" if dtype == "int8" else "float32")
    run = wb.launch(biased, fractals(a), fractals(b.T, True), bias, c, m, k, n, form)
    return run, c - 2 * a.astype(float) @ b.astype(float), bias[:n]


@pytest.mark.parametrize("form", ["fourth", "keyword", "source"])
@pytest.mark.parametrize("seed", range(12))
def test_every_row_starts_from_the_bias(seed, form):
    run, added, bias = run_biased(seed, form)
    assert (added == bias).all()
    assert not found(run)


def test_cmatrix_init_val_drops_the_bias_and_says_so():
    run, added, _ = run_biased(form="zeroed")
    assert not added.any()
    assert found(run) == ["warning bias"]


def one_row(x, y, copy, wait=True):
    """The first 64 elements of BT after `copy`, as the bias of a product of zeros."""
    result, left, right = (placed(asc.float32, position) for position in (P.CO1, P.A2, P.B2))
    staged, row = placed(x.dtype, P.C1, 256), placed(asc.float32, P.C2, 64)
    asc.data_copy(staged, gm(y).reinterpret_cast(x.dtype), 64)
    for operand in (left, right):
        asc.load_data(operand, gm(y), asc.LoadData2DParams(0, 4, 0))
    settle()
    asc.data_copy(row, staged, 64)
    settle()
    asc.data_copy(staged, gm(x), 256)
    settle()
    asc.data_copy(row, staged, copy)  # <-
    if wait:
        settle()
    asc.mmad(result, left, right, row, asc.MmadParams(1, 64, 8, cmatrix_init_val=False))
    settle()
    asc.fixpipe(gm(y), result, asc.FixpipeParamsV220(64, 1, 16, 64))


def ramp(dtype="float32"):
    return np.arange(1, 257).astype(dtype), np.zeros(128, np.float32)


def test_the_source_gap_counts_32_bytes_and_the_rest_64():
    x, y = ramp()
    assert not found(wb.launch(one_row, x, y, asc.DataCopyParams(2, 1, 1, 2)))
    assert np.array_equal(y[:64], [*x[:16], *[0] * 32, *x[24:40]])


def test_a_count_loses_what_is_short_of_64_bytes():
    x, y = ramp()
    assert found(wb.launch(one_row, x, y, 24)) == ["error lost-tail"]
    assert np.array_equal(y[:24], [*x[:16], *[0] * 8])


def test_mmad_must_wait_for_the_bias():
    assert found(wb.launch(one_row, *ramp(), 64, wait=False)) == ["error race"]


def test_a_length_in_data_blocks_is_told_of_the_unit():
    assert "counts 64 B" in stops("out-of-bounds", one_row, *ramp(), asc.DataCopyParams(1, 8)).message


def multiply(bias, source=False):
    c, a, b = (placed(asc.float32, position) for position in (P.CO1, P.A2, P.B2))
    asc.mmad(c, a, b, asc.MmadParams(16, 32, 16, 0, source, False), bias=bias)  # <-


def copy(dst, src):
    asc.data_copy(dst, src, 32)  # <-


def too_many_columns():
    c, a, b = (placed(asc.float32, position, 8192) for position in (P.CO1, P.A2, P.B2))
    placed(asc.float32, P.C2, 256)
    asc.mmad(c, a, b, asc.MmadParams(16, 272, 8, 0, True, False))  # <-


def too_wide():
    asc.TPipe().init_buffer(asc.TQue(P.C2, 1), 1, 2048)  # <-


@pytest.mark.parametrize(
    ("rule", "kernel", "words"),
    [
        ("position", lambda: multiply(placed(asc.float32, P.C1)), "in BT, and it is in L1"),
        ("dtype", lambda: multiply(placed(asc.int32, P.C2, 32)), "needs a bias of that type"),
        ("alignment", lambda: multiply(placed(asc.float32, P.C2, 32, 32)), "64 B"),
        ("out-of-bounds", lambda: multiply(placed(asc.float32, P.C2, 16)), "element 31"),
        ("bias", lambda: multiply(None, source=True), "no buffer lies there"),
        ("dtype", lambda: copy(placed(asc.half, P.C2, 32), placed(asc.half, P.C1)), "half into half"),
        ("position", lambda: copy(placed(asc.float32, P.C1), placed(asc.float32, P.C2, 32)), "from BT to L1"),
        ("capacity", too_many_columns, "1,088 B"),
        ("capacity", too_wide, "1,024 B"),
    ],
)
def test_mistakes_stop_at_their_line(rule, kernel, words):
    assert words in stops(rule, kernel).message


def test_bt_is_drawn_only_for_runs_that_use_it():
    used, unused = run_biased()[0], run_matmul(32, 32, 32, 32, 32)
    assert used.bytes_moved("L1", "BT") == used.peak_bytes("BT") > 0
    for draw in (wb.figures.dataflow, wb.figures.memory_map, wb.figures.memory_use):
        assert "BT" in str(draw(used).data)
        assert "BT" not in str(draw(unused).data)
