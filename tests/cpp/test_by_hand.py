"""What only C++ has: int4, queues of depth 0, a pool class of one's own, and sizes that the chip ignores."""

import numpy as np
import pytest
from kernels import compiler, found

import workbench as wb

SOURCE = """
#include "kernel_operator.h"
using namespace AscendC;
template <class T> __aicore__ GlobalTensor<T> at(GM_ADDR address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((T*)address);
    return tensor;
}

// A is 32 x 128. B is stored 64 x 128, or else 128 x 64.
__aicore__ void nibbles(GM_ADDR a, GM_ADDR b, GM_ADDR c, bool transpose) {
    LocalTensor<int4b_t> a1(TPosition::A1, 0, 4096), b1(TPosition::B1, 2048, 8192);
    LocalTensor<int4b_t> a2(TPosition::A2, 0, 4096), b2(TPosition::B2, 0, 8192);
    LocalTensor<int32_t> result(TPosition::CO1, 0, 2048);
    DataCopy(a1, at<int4b_t>(a), Nd2NzParams(1, 32, 64, 0, 64, 32, 1, 0));
    if (transpose) DataCopy(b1, at<int4b_t>(b), 8192);
    else DataCopy(b1, at<int4b_t>(b), Nd2NzParams(1, 64, 64, 0, 64, 64, 1, 0));
    PipeBarrier<PIPE_ALL>();
    if (transpose) {
        LoadData3DParamsV2<int4b_t> window;
        window.l1H = 1, window.l1W = window.mExtension = 32, window.channelSize = window.kExtension = 128;
        LoadData(a2, a1, window);
        LoadDataWithTranspose(b2, b1, {0, 2, 1, 3, 0});
    } else {
        for (int i = 0; i < 2; ++i) LoadData(a2[i * 2048], a1[i * 1024], LoadData2DParams(0, 2, 2, 0, 0, false, 0));
        LoadData(b2, b1, LoadData2DParams(0, 8, 1, 0, 0, false, 0));
    }
    PipeBarrier<PIPE_ALL>();
    Mmad(result, a2, b2, {32, 64, 127, 0, false, true});
    PipeBarrier<PIPE_ALL>();
    SetFixpipeNz2ndFlag(1, 0, 0);
    DataCopy(at<int32_t>(c), result, DataCopyCO12DstParams(64, 32, 64, 32, QuantMode_t::NoQuant, 0, false, true));
}

struct Spaced {  // it leaves a gap after each buffer
    EXTERN_IMPL_BUFPOOL(Spaced, TPosition::VECCALC, 4);
    template <class Queue> __aicore__ void Give(Queue& queue, int count, int gap) {
        queue.InitStartBufHandle(GetBufHandle(GetCurBufSize()), count, 128);
        for (int i = 0; i < count; ++i) {
            queue.InitBufHandle(this, i, GetBufHandle(GetCurBufSize()), GetCurAddr(), 128);
            SetCurAddr(GetCurAddr() + 128 + gap), SetCurBufSize(GetCurBufSize() + 1);
        }
    }
};

// Adds to each tile the address of the buffer that it came through.
__aicore__ void in_place(GM_ADDR x, GM_ADDR y, int gap) {
    TPipe pipe;
    TBuf<> first;
    Spaced pool;
    TQue<TPosition::VECIN, 0> in;
    TQue<TPosition::VECOUT, 0> out;
    pipe.InitBuffer(first, 256), pipe.InitBufPool(pool, 512);
    pool.Give(in, 2, gap), pool.Give(out, 1, gap);
    LocalTensor<int32_t> tile, sum;
    for (int i = 0; i < 4; ++i) {
        in.AllocTensor(tile), DataCopy(tile, at<int32_t>(x)[32 * i], 32), in.EnQue(tile);
        in.DeQue(tile), out.AllocTensor(sum);
        Adds(sum, tile, int32_t(tile.GetPhyAddr()), 32);
        in.FreeTensor(tile), out.EnQue(sum);
        out.DeQue<int32_t>(sum), DataCopy(at<int32_t>(y)[32 * i], sum, 32), out.FreeTensor(sum);
    }
    pool.Reset();
}

__aicore__ void too_small(GM_ADDR x, GM_ADDR y, int start, int next) {
    LocalTensor<int32_t> tile(TPosition::VECIN, start, 8), other(TPosition::VECIN, next, 8);
    DataCopy(tile, at<int32_t>(x), 128);
    PipeBarrier<PIPE_ALL>();
    DataCopy(at<int32_t>(y), tile, 128);
}

__aicore__ void hand_on(GM_ADDR x, GM_ADDR workspace, GM_ADDR y) {
    GroupBarrier<PipeMode::MTE3_MODE> barrier(workspace, 1, 2);
    LocalTensor<int32_t> tile(TPosition::VECIN, 0, 8);
    int core = GetBlockIdx();
    WaitPreTaskEnd();
    if (core < 2) barrier.Wait(core);
    SetPadValue(int32_t(barrier.GetWorkspaceLen()));
    DataCopyPadExtParams<int32_t> padding(false, 0, 4, 0);
    DataCopyPad(tile, at<int32_t>(core < 2 ? y : x)[16], DataCopyExtParams(1, 16, 0, 0, 0), padding);
    PipeBarrier<PIPE_ALL>();
    DataCopy(at<int32_t>(y)[8 * core], tile, 8);
    if (core == 2) barrier.Arrive(0);
    SetNextTaskStart<PIPE_MTE3, PIPE_FIX>();
}

__global__ __aicore__ void by_hand(GM_ADDR a, GM_ADDR b, GM_ADDR c, int which, int first, int second) {
    if (which == 0) nibbles(a, b, c, first);
    if (which == 1) in_place(a, c, first);
    if (which == 2) too_small(a, c, first, second);
    if (which == 3) hand_on(a, b, c);
}
"""
NIBBLES, IN_PLACE, TOO_SMALL, HAND_ON = range(4)
X = np.arange(128, dtype=np.int32)


@pytest.fixture(scope="module")
def kernel():
    compiler()
    return wb.compile_cpp(SOURCE)


def packed(numbers):
    return (numbers[:, 0::2] % 16 + 16 * (numbers[:, 1::2] % 16)).astype(np.uint8, order="C")


@pytest.mark.parametrize("transpose", [0, 1])
def test_a_product_of_int4(kernel, transpose):
    rng = np.random.default_rng(0)
    a, b, c = rng.integers(-8, 8, (32, 128)), rng.integers(-8, 8, (128, 64)), np.zeros((32, 64), np.int32)
    run = kernel[1](packed(a), packed(b if transpose else b.T), c, NIBBLES, transpose, 0)
    assert np.array_equal(c, a[:, :127] @ b[:127])
    assert not found(run)


def test_queues_of_depth_0_in_a_pool_of_ones_own(kernel):
    y = np.zeros_like(X)
    assert not found(kernel[1](X, None, y, IN_PLACE, 64, 0))
    assert np.array_equal(y, X + np.repeat([256, 448, 256, 448], 32))
    with pytest.raises(wb.KernelError, match=r"placed at bytes 704\.\.832, and the pool pool has 256\.\.768"):
        kernel[1](X, None, y, IN_PLACE, 96, 0)


def test_a_placed_tensor_may_pass_its_size_only_into_free_memory(kernel):
    y = np.zeros_like(X)
    run = kernel[1](X, None, y, TOO_SMALL, 1024, 0)
    assert np.array_equal(y, X)
    assert found(run) == ["warning out-of-bounds"]
    assert run.peak_bytes("UB") == 1024 + 512
    for start, other in ((0, 480), (192 * 1024 - 32, 0)):
        with pytest.raises(wb.KernelError, match="out-of-bounds"):
            kernel[1](X, None, y, TOO_SMALL, start, other)


def test_a_group_barrier_and_the_pad_register(kernel):
    y = np.zeros((3, 8), np.int32)
    assert not found(kernel[3](X, np.zeros(1024, np.uint8), y, HAND_ON, 0, 0))
    assert y.tolist() == [[16, 17, 18, 19, 1024, 1024, 1024, 1024]] * 3
