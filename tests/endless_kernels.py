"""Kernels that never end, in both languages. The tests and the benchmarks share them."""

from workbench import asc

TILE = 64


def one_call(x, y):
    pipe, buffer = asc.TPipe(), asc.TBuf()
    pipe.init_buffer(buffer, TILE * 4)
    t = buffer.get(asc.float32)
    asc.duplicate(t, 0, TILE)
    while True:
        asc.adds(t, t, 1.0, TILE)


def tile_loop(x, y):
    pipe, inputs, outputs = asc.TPipe(), asc.TQue(asc.TPosition.VECIN), asc.TQue(asc.TPosition.VECOUT)
    pipe.init_buffer(inputs, 2, TILE * 4)
    pipe.init_buffer(outputs, 2, TILE * 4)
    x_gm, y_gm, offset = asc.GlobalTensor(), asc.GlobalTensor(), 0
    x_gm.set_global_buffer(x)
    y_gm.set_global_buffer(y)
    while offset < 4 * TILE:
        tile = inputs.alloc_tensor(asc.float32)
        asc.data_copy(tile, x_gm[offset:], TILE)
        inputs.enque(tile)
        tile, result = inputs.deque(asc.float32), outputs.alloc_tensor(asc.float32)
        asc.muls(result, tile, 2.0, TILE)
        outputs.enque(result)
        inputs.free_tensor(tile)
        result = outputs.deque(asc.float32)
        asc.data_copy(y_gm[offset:], result, TILE)
        outputs.free_tensor(result)


CPP = """
#include "kernel_operator.h"
using namespace AscendC;
constexpr int TILE = 64;

extern "C" __global__ __aicore__ void one_call(GM_ADDR x, GM_ADDR y) {
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, TILE * 4);
    LocalTensor<float> t = buffer.Get<float>();
    Duplicate(t, 0.0f, TILE);
    while (true) Adds(t, t, 1.0f, TILE);
}

extern "C" __global__ __aicore__ void tile_loop(GM_ADDR x, GM_ADDR y) {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> inputs;
    TQue<TPosition::VECOUT, 1> outputs;
    pipe.InitBuffer(inputs, 2, TILE * 4);
    pipe.InitBuffer(outputs, 2, TILE * 4);
    GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ float*)x);
    yGm.SetGlobalBuffer((__gm__ float*)y);
    for (int offset = 0; offset < 4 * TILE;) {
        LocalTensor<float> tile = inputs.AllocTensor<float>();
        DataCopy(tile, xGm[offset], TILE);
        inputs.EnQue(tile);
        tile = inputs.DeQue<float>();
        LocalTensor<float> result = outputs.AllocTensor<float>();
        Muls(result, tile, 2.0f, TILE);
        outputs.EnQue(result);
        inputs.FreeTensor(tile);
        result = outputs.DeQue<float>();
        DataCopy(yGm[offset], result, TILE);
        outputs.FreeTensor(result);
    }
}
"""
