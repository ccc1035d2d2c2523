import numpy as np
import pytest
from kernels import in_ub, run_add

import workbench as wb
from workbench import asc


def test_one_core_add_takes_the_published_780_cycles_a_tile():
    short, long = (run_add(4096 * tiles, 4096, 1, 1).cycles for tiles in (4, 14))
    assert (long - short) / 10 == pytest.approx(780, rel=0.02)


def test_a_second_buffer_helps_one_core_and_not_a_full_bus():
    one, two = (run_add(4096 * 16, 4096, buffers, 1).cycles for buffers in (1, 2))
    assert two < 0.8 * one
    one, two = (run_add(48 * 4 * 16384, 16384, buffers, 48) for buffers in (1, 2))
    assert two.cycles == pytest.approx(one.cycles, rel=0.03)
    assert two.hbm_bytes / two.cycles == pytest.approx(two.chip.bus_rate, rel=0.15)


@pytest.mark.parametrize("seed", range(8))
def test_the_schedule_respects_pipes_flags_cores_and_the_bus(seed):
    cores, tile, buffers = np.random.default_rng(seed).integers((1, 1, 1), (120, 200, 3)).tolist()
    run = run_add(
        cores * 3 * 16 * tile, 16 * tile, buffers, cores, chip=("910B1", "910B4", "310B1")[seed % 3]
    )
    assert run.hbm_bytes <= run.cycles * run.chip.bus_rate
    assert run.cores == min(cores, run.chip.vector_cores)
    free = {}
    for block in run.blocks:
        assert block.start == free.get(block.core, 0)
        free[block.core] = block.end
        for lane in block.by_pipe:
            assert [i.start for i in lane] == sorted(i.start for i in lane)
        for number in range(0, len(block.instructions), 4):
            x, y, add, out = block.instructions[number : number + 4]
            assert block.start <= x.start < max(x.end, y.end) <= add.start < add.end <= out.start < block.end
            assert type(add.end) is int


def test_the_compiler_holds_dependent_vector_and_scalar_work():
    def body(a, b):
        asc.abs(a, a, 128)
        asc.abs(b, b, 128)
        asc.abs(b, b, 128)
        b.get_value(0)

    run, *_ = in_ub(body, np.ones(128, np.float16), np.ones(128, np.float16))
    first, free, dependent, scalar = (i for i in run.blocks[0].instructions if i.op in ("abs", "get_value"))
    assert free.start < first.end
    assert (dependent.start, scalar.start, scalar.waited_for) == (free.end, dependent.end, dependent)
    assert not run.findings


def test_chips():
    assert [wb.chip(name).vector_cores for name in ("910B1", "910B2", "910B3", "910B4", "310B1")] == [
        48,
        48,
        40,
        40,
        1,
    ]
    assert "uncalibrated" in repr(run_add(chip="310B1"))
    small = wb.chip("910B1", ub=1024)
    assert (small.ub, wb.chip("910B1").ub, "ub" in small.assumed) == (1024, 196_608, True)
    with pytest.raises(TypeError, match="no figure called 'l3'"):
        wb.chip(l3=1)
    with pytest.raises(ValueError, match="ub must be a positive"):
        wb.chip(ub=0)


@pytest.mark.parametrize(("block_stride", "cycles"), [(1, 1), (8, 4), (16, 8), (17, 1)])
def test_block_strides_cost_what_is_documented(block_stride, cycles):
    def kernel():
        src, dst = (asc.LocalTensor(asc.half, asc.TPosition.VECCALC, at, 32768) for at in (0, 65536))
        asc.abs(dst, src, 128, 10, asc.UnaryRepeatParams(1, block_stride, 8, 1))

    assert wb.launch(kernel).blocks[0].instructions[0].cost == 10 * cycles
