"""Kernels that never end, in both languages. The tests and the benchmarks share them."""

from workbench import asc
from workbench.asc import adds, reduce_sum

TILE = 64


def zeros(count):
    """So many tiles in UB."""
    pipe, buffer = asc.TPipe(), asc.TBuf()
    pipe.init_buffer(buffer, count * TILE * 4)
    t = buffer.get(asc.float32)
    asc.duplicate(t, 0, count * TILE)
    return [t[i * TILE :] for i in range(count)]


def one_call(x, y):
    [t] = zeros(1)
    while True:
        asc.adds(t, t, 1.0, TILE)


def reduction(x, y):
    """Its calls go by imported names."""
    t, total, work = zeros(3)
    while True:
        adds(t, t, 1.0, TILE)
        reduce_sum(total, t, work, TILE)


def wrapping_counter(x, y):
    [t] = zeros(1)
    i = 0
    while i < 300:
        asc.adds(t, t, float(i), TILE)
        i = (i + 1) % 256


def growing_scalar(x, y):
    [t] = zeros(1)
    i = 0
    while True:
        asc.adds(t, t, float(i), TILE)
        i += 1


def waits_for_a_value(x, y):
    [t] = zeros(1)
    while t.get_value(0) < 1:
        asc.adds(t, t, -1.0, TILE)


def polling(x, y):
    flag = asc.GlobalTensor()
    flag.set_global_buffer(y)
    while flag.get_value(0) == 0:
        asc.data_cache_clean_and_invalid(flag)


def scalar_tiles(x, y):
    [t] = zeros(1)
    while True:
        asc.muls(t, t, 0.5, TILE)
        for i in range(TILE):
            t.set_value(i, t.get_value(i) + 1)


def stuck_index(x, y):
    [t] = zeros(1)
    i = 0
    while i < TILE:
        t.set_value(i, 0)


def feeds_back(x, y):
    [t] = zeros(1)
    while True:
        asc.adds(t, t, 1 - t.get_value(0) / 1e9, TILE)


def event_ids(x, y):
    pipe, buffer, event = asc.TPipe(), asc.TBuf(), asc.HardEvent.V_MTE3
    pipe.init_buffer(buffer, TILE * 4)
    t = buffer.get(asc.float32)
    while True:
        asc.duplicate(t, 0, TILE)
        event_id = pipe.fetch_event_id(event)
        asc.set_flag(event, event_id)
        asc.wait_flag(event, event_id)


def library(x, y):
    t, result = zeros(2)
    while True:
        asc.adv.tanh(result, t, count=TILE)


def cube(x, y):
    a = asc.LocalTensor(asc.half, asc.TPosition.A2, 0, 256)
    b = asc.LocalTensor(asc.half, asc.TPosition.B2, 0, 256)
    c = asc.LocalTensor(asc.float32, asc.TPosition.CO1, 0, 256)
    while True:
        asc.mmad(c, a, b, asc.MmadParams(16, 16, 16))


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

#define ZEROS(count)                            \\
    TPipe pipe;                                 \\
    TBuf<TPosition::VECCALC> buffer;            \\
    pipe.InitBuffer(buffer, count * TILE * 4);  \\
    LocalTensor<float> t = buffer.Get<float>(); \\
    Duplicate(t, 0.0f, count * TILE)

extern "C" __global__ __aicore__ void one_call(GM_ADDR x, GM_ADDR y) {
    ZEROS(1);
    while (true) Adds(t, t, 1.0f, TILE);
}

extern "C" __global__ __aicore__ void reduction(GM_ADDR x, GM_ADDR y) {
    ZEROS(3);
    while (true) {
        Adds(t, t, 1.0f, TILE);
        ReduceSum(t[TILE], t, t[2 * TILE], TILE);
    }
}

extern "C" __global__ __aicore__ void wrapping_counter(GM_ADDR x, GM_ADDR y) {
    ZEROS(1);
    for (uint8_t i = 0; i < 300; ++i) Adds(t, t, (float)(int)i, TILE);
}

extern "C" __global__ __aicore__ void growing_scalar(GM_ADDR x, GM_ADDR y) {
    ZEROS(1);
    for (int i = 0;; ++i) Adds(t, t, (float)i, TILE);
}

extern "C" __global__ __aicore__ void waits_for_a_value(GM_ADDR x, GM_ADDR y) {
    ZEROS(1);
    while (t.GetValue(0) < 1) Adds(t, t, -1.0f, TILE);
}

extern "C" __global__ __aicore__ void polling(GM_ADDR x, GM_ADDR y) {
    GlobalTensor<float> flag;
    flag.SetGlobalBuffer((__gm__ float*)y);
    while (flag.GetValue(0) == 0) DataCacheCleanAndInvalid<float>(flag);
}

extern "C" __global__ __aicore__ void scalar_tiles(GM_ADDR x, GM_ADDR y) {
    ZEROS(1);
    while (true) {
        Muls(t, t, 0.5f, TILE);
        for (int i = 0; i < TILE; ++i) t.SetValue(i, t.GetValue(i) + 1);
    }
}

extern "C" __global__ __aicore__ void stuck_index(GM_ADDR x, GM_ADDR y) {
    ZEROS(1);
    for (int i = 0; i < TILE;) t.SetValue(i, 0);
}

extern "C" __global__ __aicore__ void feeds_back(GM_ADDR x, GM_ADDR y) {
    ZEROS(1);
    while (true) Adds(t, t, 1 - t.GetValue(0) / 1e9f, TILE);
}

extern "C" __global__ __aicore__ void event_ids(GM_ADDR x, GM_ADDR y) {
    ZEROS(1);
    while (true) {
        Duplicate(t, 0.0f, TILE);
        TEventID id = pipe.FetchEventID(HardEvent::V_MTE3);
        SetFlag<HardEvent::V_MTE3>(id);
        WaitFlag<HardEvent::V_MTE3>(id);
    }
}

extern "C" __global__ __aicore__ void library(GM_ADDR x, GM_ADDR y) {
    ZEROS(2);
    while (true) Tanh(t[TILE], t, TILE);
}

extern "C" __global__ __aicore__ void cube(GM_ADDR x, GM_ADDR y) {
    LocalTensor<half> a(TPosition::A2, 0, 256), b(TPosition::B2, 0, 256);
    LocalTensor<float> c(TPosition::CO1, 0, 256);
    while (true) Mmad(c, a, b, MmadParams(16, 16, 16, 0, false, true));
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
