import numpy as np
import pytest
from cube_kernels import P, matmul, run_matmul
from kernels import ALL, gm, queue, random, stops

import workbench as wb
from workbench import asc


@pytest.mark.parametrize(("stays", "transfers", "nbytes"), [(None, 6, 1_048_576), ("B", 3, 1_032_192)])
def test_the_residency_example(stays, transfers, nbytes):
    run = run_matmul(stays=stays)
    assert (run.transfers("GM", "L1"), run.bytes_moved("GM", "L1")) == (transfers, nbytes)
    assert run.passed
    assert (run.peak_bytes("L1") == run.chip.l1) == (stays == "B")


@pytest.mark.parametrize("seed", range(48))
def test_any_shape_tiling_and_type_against_numpy(seed):
    rng = np.random.default_rng(seed)
    m, k, n, tile_m, tile_n = rng.integers(1, (150, 150, 100, 70, 50)).tolist()
    run = run_matmul(
        *(m, k, n, tile_m, tile_n),
        dtype=("float16", "bfloat16", "float32", "int8")[seed % 4],
        cores=int(rng.integers(1, 30)),
        step_k=32 * int(rng.integers(1, 4)),
        buffers=int(rng.integers(1, 3)),
    )
    assert run.passed, run
    assert run.cores <= run.chip.cube_cores
    assert not [finding for finding in run.findings if finding.severity != "advice"]


@pytest.mark.parametrize(("dtype", "mode"), [("float16", "F322F16"), ("bfloat16", "F322BF16")])
def test_fixpipe_narrows_and_rectifies(dtype, mode):
    a, b, c = random((20, 40)), random((40, 24), seed=1), np.empty((20, 24), dtype)
    matmul[1](a, b, c, 20, 40, 24, 32, 32, quant_pre=asc.QuantModes[mode], relu_en=True)
    exact = (a.astype(float) @ b.astype(float)).astype(np.float32)
    assert np.array_equal(c, np.maximum(exact, 0).astype(dtype))


def raw(a, b, c, m, k, n, config=asc.CO2Layout.ROW_MAJOR, pitch=None):
    """Multiply fractals that the host has laid out, loaded straight from GM."""
    pipe = asc.TPipe()
    a2, b2, co1 = (asc.TBuf(position) for position in (P.A2, P.B2, P.CO1))
    for buffer in (a2, b2, co1):
        pipe.init_buffer(buffer, 16384)
    for buffer, address in ((a2, a), (b2, b)):
        asc.load_data(
            buffer.get(asc.half), gm(address), asc.LoadData2DParams(0, gm(address).get_size() // 256, 1)
        )
    asc.pipe_barrier(ALL)
    asc.mmad(co1.get(asc.float32), a2.get(asc.half), b2.get(asc.half), asc.MmadParams(m, n, k))
    asc.pipe_barrier(ALL)
    params = asc.FixpipeParamsV220(n, m, max(m, 16), pitch or n)
    asc.fixpipe(gm(c), co1.get(asc.float32), params, config)  # <-


def test_mmad_reads_the_documented_offsets_whatever_lies_there():
    m, k, n = 32, 48, 64
    a, b, c, nz = (
        random(m * k),
        random(k * n, seed=1),
        np.empty((m, n), np.float32),
        np.empty(m * n, np.float32),
    )
    (i, j), (p, q), (r, s) = np.indices((m, k)), np.indices((k, n)), np.indices((m, n))
    left = a[(i // 16 * (k // 16) + j // 16) * 256 + i % 16 * 16 + j % 16]
    right = b[(p // 16 * (n // 16) + q // 16) * 256 + q % 16 * 16 + p % 16]
    assert wb.launch(raw, a, b, c, m, k, n).expect(c, left.astype(float) @ right).passed
    wb.launch(raw, a, b, nz, m, k, n, asc.CO2Layout.NZ, 2 * m)
    assert np.array_equal(nz[s // 16 * m * 16 + r * 16 + s % 16], c)


def test_one_row_is_read_as_a_plain_vector():
    a, b, c = random(256), random(512, seed=1), np.empty(16, np.float32)
    right = b.reshape(2, 16, 16).swapaxes(1, 2).reshape(32, 16)
    assert wb.launch(raw, a, b, c, 1, 32, 16).expect(c, a[:32].astype(float) @ right).passed


def test_nd2nz_follows_its_formula():
    def kernel(x, y):
        tile = asc.LocalTensor(asc.half, P.A1, 0, 2048)
        asc.data_copy(tile, gm(y), 2048)
        asc.pipe_barrier(ALL)
        asc.data_copy(tile, gm(x), asc.Nd2NzParams(2, 5, 20, 300, 30, 11, 2, 512))
        asc.pipe_barrier(ALL)
        asc.data_copy(gm(y), tile, 2048)

    x, y = random(600), random(2048, seed=1)
    expected = y.copy()
    for matrix, row, column in np.ndindex(2, 5, 32):
        value = x[matrix * 300 + row * 30 + column] if column < 20 else 0
        expected[matrix * 512 + column // 16 * 11 * 16 + row * 2 * 16 + column % 16] = value
    wb.launch(kernel, x, y)
    assert np.array_equal(y, expected)


def a_whole_tile_in_l0a(x):
    asc.TPipe().init_buffer(asc.TQue(P.A2, 1), 1, 992 * 256 * 2)  # <-


def loading_past_l0a(x):
    a1, a2 = asc.LocalTensor(asc.half, P.A1, 0, 992 * 256), asc.LocalTensor(asc.half, P.A2, 0, 32768)
    for i in range(62):
        asc.load_data(a2[i * 4096 :], a1[i * 256 :], asc.LoadData2DParams(0, 16, 62))  # <-


def too_many_repeats(x):
    asc.load_data(asc.LocalTensor(asc.half, P.A2, 0, 256), gm(x), asc.LoadData2DParams(0, 256))  # <-


def off_a_fractal(x):
    asc.load_data(asc.LocalTensor(asc.half, P.A2, 32, 256), gm(x), asc.LoadData2DParams())  # <-


def half_result(x):
    c, a, b = (asc.LocalTensor(asc.half, position, 0, 512) for position in (P.CO1, P.A2, P.B2))
    asc.mmad(c, a, b, asc.MmadParams(16, 16, 16))  # <-


def both_kinds_of_core(x):
    pipe = asc.TPipe()
    queue(pipe, P.A1, 512)
    pipe.init_buffer(asc.TQue(P.VECIN, 1), 1, 512)  # <-


def nd2nz(x):
    asc.data_copy(
        asc.LocalTensor(asc.half, P.A1, 0, 256), gm(x), asc.Nd2NzParams(1, 16, 16, 0, 16, 16, 1)
    )  # <-


@pytest.mark.parametrize(
    ("rule", "kernel", "chip", "words"),
    [
        ("capacity", a_whole_tile_in_l0a, "910B1", "128 rows fit"),
        ("capacity", loading_past_l0a, "910B1", "128 rows fit"),
        ("field-range", too_many_repeats, "910B1", "repeat_times is 256"),
        ("alignment", off_a_fractal, "910B1", "512 B"),
        ("dtype", half_result, "910B1", "half to float"),
        ("unsupported", both_kinds_of_core, "910B1", "different cores"),
        ("position", nd2nz, "310B1", "310B1 has no"),
    ],
)
def test_mistakes_stop_at_their_line(rule, kernel, chip, words):
    assert words in stops(rule, kernel, random(256), chip=chip).message


def test_fixpipe_never_infers_a_conversion():
    assert "F322F16" in stops("dtype", raw, random(256), random(256), random(256), 16, 16, 16).hint


def test_the_summary_names_the_l0_that_overflowed():
    assert "L0" not in run_matmul(32, 32, 32, 32, 32).summary
    with pytest.raises(wb.KernelError) as caught:
        run_matmul(16, 256, 256, 16, 256)
    assert "L0B 200%" in caught.value.run.summary
