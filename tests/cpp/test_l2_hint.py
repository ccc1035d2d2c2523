import numpy as np
import pytest
from kernels import compiler

import workbench as wb

SOURCE = """
#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void twice(GM_ADDR x, bool bypass) {
    GlobalTensor<float> xGm;
    xGm.SetGlobalBuffer((__gm__ float*)x);
    xGm.SetL2CacheHint<CacheRwMode::RW>(bypass ? CacheMode::CACHE_MODE_DISABLE : CacheMode::CACHE_MODE_NORMAL);
    LocalTensor<float> tile(TPosition::VECCALC, 0, 1024);
    for (int i = 0; i < 2; i++) {
        DataCopy(tile, xGm[1024], 1024);
        PipeBarrier<PIPE_ALL>();
    }
}
"""


@pytest.mark.parametrize(("bypass", "hits"), [(False, [0.5, 1]), (True, [0, 0])])
def test_the_hint_and_a_carried_cache_work_in_cpp(bypass, hits):
    compiler()
    kernel, x = wb.compile_cpp(SOURCE), np.zeros(2048, np.float32)
    with wb.shared_l2():
        assert [kernel[1](x, bypass).l2_hits for _ in range(2)] == hits
