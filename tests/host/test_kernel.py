import subprocess
import sys
import traceback

import numpy as np
import pytest
from kernels import VECIN, add, gm, random, run_add, stops

import workbench as wb
from workbench import asc


@pytest.mark.parametrize("seed", range(25))
def test_add_equals_numpy_bit_for_bit(seed):
    rng = np.random.default_rng(seed)
    cores, tiles, buffers, tile = (
        rng.integers(1, 60),
        rng.integers(1, 6),
        rng.integers(1, 4),
        16 * rng.integers(1, 40),
    )
    size = cores * tiles * tile
    x, y = (random(size, ("float16", "float32")[seed % 2], seed + n) for n in (0, 100))
    z = np.empty_like(x)
    run = add[cores](x, y, z, size, tile, buffers)
    assert z.tobytes() == (x + y).tobytes()
    assert (run.transfers("GM", "UB"), run.transfers("UB", "GM")) == (2 * cores * tiles, cores * tiles)
    assert (run.bytes_moved("GM", "UB"), run.bytes_moved("UB", "GM")) == (2 * x.nbytes, x.nbytes)
    assert run.peak_bytes("UB") == 3 * buffers * tile * x.itemsize
    assert run.passed


def test_launch_forms_agree():
    x, z = random(1024), np.empty(1024, np.float16)
    runs = [add[2](x, x, z, 1024, 128, 2), add[2, None](x, x, z, 1024, buffers=2, tile=128)]
    runs.append(wb.launch(add, x, x, z, 1024, 128, 2, cores=2, chip="910B1"))
    assert len({run.cycles for run in runs}) == 1


def test_jitted_helpers_and_methods_are_plain_calls():
    class Doubler:
        @asc.jit
        def twice(self, value):
            return 2 * value

    @asc.jit
    def kernel(y: asc.GlobalAddress, n: asc.ConstExpr[int]):
        gm(y).set_value(0, Doubler().twice(n))

    y = np.zeros(1, np.int32)
    kernel[1](y, 21)
    assert y[0] == 42
    with pytest.raises(TypeError, match="how many cores"):
        kernel(y, 1)


def test_overlapping_arrays_share_their_bytes():
    def kernel(a, b):
        gm(a).set_value(4, 7)
        gm(b).set_value(1, gm(b).get_value(0) + 1)

    whole = np.zeros(12, np.int32)
    wb.launch(kernel, whole[:8], whole[4:])
    assert whole[4:6].tolist() == [7, 8]


@pytest.mark.parametrize(
    ("z", "error", "words"),
    [
        ([0.0] * 128, TypeError, "argument z is a list"),
        (np.zeros(128, np.complex64), TypeError, "complex64"),
        (np.zeros(128, ">f2"), TypeError, ">f2"),
        (np.zeros(256, np.float16)[::2], ValueError, "z is not contiguous"),
        (np.frombuffer(bytes(256), np.float16), ValueError, "z, which is a read-only"),
    ],
)
def test_what_cannot_be_global_memory_is_refused(z, error, words):
    x = np.frombuffer(bytes(256), np.float16)  # a read-only input is fine
    with pytest.raises(error, match=words):
        add[1](x, x, z, 128, 128, 1)


@pytest.mark.parametrize("options", [{"cores": 0}, {"cores": 2.0}, {"chip": "H100"}, {"limit": 0}])
def test_bad_launch_options(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        wb.launch(lambda: None, **options)


def test_an_error_has_no_library_frames_and_keeps_the_partial_run():
    x = random(256)
    with pytest.raises(wb.KernelError) as caught:
        add[1](x, x, x.copy(), 384, 128, 1)
    files = [frame.filename for frame in traceback.extract_tb(caught.tb)]
    assert [file.rpartition("/")[2] for file in files] == ["test_kernel.py", "kernels.py"]
    assert caught.value.run.transfers() == 6
    assert caught.value.run.findings[0] is caught.value.finding


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_a_failed_run_leaves_nothing_behind(error):
    def kernel():
        asc.TPipe().init_buffer(asc.TQue(VECIN, 1), 1, 64)
        raise error

    before = run_add().cycles
    with pytest.raises(error):
        wb.launch(kernel)
    with pytest.raises(RuntimeError, match="inside a running kernel"):
        asc.get_block_idx()
    assert run_add().cycles == before
    assert np.geterrcall() is None


def test_the_limit_ends_an_endless_loop():
    def kernel():
        while True:
            asc.get_block_idx()  # <-

    assert "500 calls" in stops("limit", kernel, limit=500).message


def test_import_loads_no_drawing_code():
    code = "import sys, workbench; assert not {'plotly', 'IPython', 'ipywidgets'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_real_calls_that_we_lack_are_named_as_our_gap():
    def kernel():
        asc.top_k()  # <-

    assert "not your mistake" in stops("unsupported", kernel).hint
    assert not hasattr(asc, "ad")
