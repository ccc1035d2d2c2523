import numpy as np
import pytest
from kernels import ALL, VECCALC, compiler, found, gm

import workbench as wb
from workbench import asc

SIZE = 32768
CPP = """
#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void timed(GM_ADDR x) {
    GlobalTensor<float> xGm;
    xGm.SetGlobalBuffer((__gm__ float*)x);
    LocalTensor<float> tile(TPosition::VECCALC, 0, 32768);
    for (int pass = 0; pass < 3; ++pass) {
        DataCopy(tile, xGm, 32768);
        int64_t before = GetSystemCycle();
        PipeBarrier<PIPE_ALL>();
        printf("%ld %ld ", before, GetSystemCycle());
    }
}
"""


def timed(x):
    source, tile = gm(x + SIZE * asc.get_block_idx()), asc.LocalTensor(asc.float32, VECCALC, 0, SIZE)
    for _ in range(3):
        asc.data_copy(tile, source, SIZE)
        before = asc.get_system_cycle()
        asc.pipe_barrier(ALL)
        asc.printf("%d %d ", before, asc.get_system_cycle())


def in_timeline(run, block):
    cycles = [each.start for each in block.instructions if each.op == "get_system_cycle"]
    return [int(cycle / run.chip.clock_mhz * 50) for cycle in cycles]


@pytest.mark.parametrize("in_cpp", [False, True])
def test_readings_are_those_of_the_timeline_and_wait_for_no_pipe(in_cpp, capsys):
    if in_cpp:
        compiler()
    run = wb.launch(wb.compile_cpp(CPP) if in_cpp else timed, np.zeros(SIZE, np.float32))
    readings = list(map(int, capsys.readouterr().out.split()))
    assert readings == in_timeline(run, run.blocks[0]) and not found(run)
    assert readings[0] == 0 and readings[1] > 20 and readings[2] - readings[1] <= 1


def test_a_wait_for_the_cube_core_counts(capsys):
    def kernel(x):
        if asc.ascend_is_aic():
            asc.data_copy(asc.LocalTensor(asc.float32, asc.TPosition.A1, 0, SIZE), gm(x), SIZE)
            asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_MTE2)
        else:
            asc.cross_core_wait_flag(0)
            asc.printf("%d ", asc.get_system_cycle())

    run = wb.launch(kernel, np.zeros(SIZE, np.float32))
    readings = list(map(int, capsys.readouterr().out.split()))
    assert readings == in_timeline(run, run.blocks[0]) * 2 and readings[0] > 20


def test_it_says_so_where_other_blocks_change_the_time():
    run = wb.launch(timed, np.zeros(48 * SIZE, np.float32), cores=48)
    assert run.passed and {each.rule for each in run.findings if each.severity == "warning"} == {"clock"}


def test_asking_leaves_a_shared_l2_alone():
    with wb.shared_l2():
        assert wb.launch(timed, np.zeros(SIZE, np.float32)).l2_hits == pytest.approx(2 / 3)
