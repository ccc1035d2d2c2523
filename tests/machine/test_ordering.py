import numpy as np
import pytest

import workbench as wb
from workbench import asc
from workbench.exercises import kit


def accumulate_twice(a, b, c, m, n, barrier):
    cube = kit.Cube(m, 16, n)
    a_tile = cube.fetch_a(a, pitch=16)
    b_tile = cube.fetch_b(b, pitch=n)
    a_local = cube.a2.alloc_tensor(asc.half)
    b_local = cube.b2.alloc_tensor(asc.half)
    asc.load_data(a_local, a_tile, asc.LoadData2DParams(0, m // 16, 1))
    asc.load_data(b_local, b_tile, asc.LoadData2DParams(0, n // 16, 1, if_transpose=True))
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    c_local = cube.co1.alloc_tensor(asc.float32)
    asc.mmad(c_local, a_local, b_local, asc.MmadParams(m, n, 16))
    if barrier:
        asc.pipe_barrier(asc.PipeID.PIPE_M)
    asc.mmad(c_local, a_local, b_local, asc.MmadParams(m, n, 16, cmatrix_init_val=False))
    cube.write_back(c, c_local, pitch=n)
    for queue, tensor in ((cube.a1, a_tile), (cube.b1, b_tile), (cube.a2, a_local), (cube.b2, b_local)):
        queue.free_tensor(tensor)


@pytest.mark.parametrize(
    ("m", "n", "barrier", "races"),
    [
        (48, 48, False, True),
        (16, 144, False, True),
        (48, 48, True, False),
        (32, 80, False, False),
        (16, 160, False, False),
    ],
)
def test_mmads_into_one_c_need_a_barrier_below_ten_fractals(m, n, barrier, races):
    a = np.ones((m, 16), np.float16)
    b = np.ones((16, n), np.float16)
    c = np.zeros((m, n), np.float32)
    run = wb.launch(accumulate_twice, a, b, c, m, n, barrier).expect(c, 32)
    assert run.verdict.matches
    assert [f.rule for f in run.findings if f.severity != "advice"] == (["race"] if races else [])
