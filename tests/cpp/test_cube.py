"""A bias, 3-D loads, quantising and the older MmadParams, from C++."""

import numpy as np
import pytest
from cube_kernels import whole_numbers
from kernels import compiler, found

import workbench as wb

SOURCE = """
#include "kernel_operator.h"
using namespace AscendC;
#define BY_COLUMN 0
__global__ __aicore__ void twice(GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR words, GM_ADDR c) {
    GlobalTensor<half> aGm, bGm, biasGm;
    GlobalTensor<uint64_t> wordsGm;
    GlobalTensor<int8_t> cGm;
    aGm.SetGlobalBuffer((half*)a), bGm.SetGlobalBuffer((half*)b), biasGm.SetGlobalBuffer((half*)bias);
    wordsGm.SetGlobalBuffer((uint64_t*)words), cGm.SetGlobalBuffer((int8_t*)c);
    LocalTensor<half> a1(TPosition::A1, 0, 2048), b1(TPosition::B1, 4096, 2048), bias1(TPosition::C1, 8192, 32);
    LocalTensor<uint64_t> scales(TPosition::C1, 9216, 32);
    LocalTensor<half> a2(TPosition::A2, 0, 2048), b2(TPosition::B2, 0, 2048);
    LocalTensor<float> bias2(TPosition::C2, 0, 32), result(TPosition::CO1, 0, 1024);
    DataCopy(a1, aGm, Nd2NzParams(1, 20, 40, 0, 40, 32, 1, 0));
    DataCopy(b1, bGm, Nd2NzParams(1, 40, 24, 0, 24, 48, 1, 0));
    DataCopy(bias1, biasGm, 32), DataCopy(scales, wordsGm, 24);
    PipeBarrier<PIPE_ALL>();

    LoadData3DParamsV2<half> window;
    window.padList[3] = 0, window.l1H = 1, window.l1W = 32;
    window.channelSize = 48, window.kExtension = 40, window.mExtension = 20;
    LoadData(a2, a1, window);
    const uint8_t none[4] = {0, 0, 0, 0};
    LoadData<half>(b2, b1, LoadData3DParamsV2<half>(none, 48, 1, 32, 32, 48, 0, 0, 1, 1, 1, 1, 1, 1, true, false, half(0)));
    DataCopy(bias2, bias1, {1, 1, 0, 0});
    PipeBarrier<PIPE_ALL>();

    SetMMRowMajor();
    Mmad(result, a2, b2, bias2, {20, 24, 40, 0, false, false});
    PipeBarrier<PIPE_M>();
    Mmad(result, a2, b2, {20, 24, 40, true, 0, false, false, false});
    PipeBarrier<PIPE_ALL>();
    FixpipeParamsV220 params(24, 20, 32, 24, true);
    params.quantPre = BY_COLUMN ? QuantMode_t::VQF322B8_PRE : QuantMode_t::QF322B8_PRE;
    params.deqScalar = 0x3F000000ull | 1ull << 46 | 1ull << 63;
    if (BY_COLUMN) Fixpipe<int8_t, float, CFG_ROW_MAJOR>(cGm, result, scales, params);
    else Fixpipe(cGm, result, params);
    SetFixPipeConfig<float>(result, true);
}
"""


@pytest.mark.parametrize("by_column", [0, 1])
def test_a_biased_and_quantised_product(by_column):
    compiler()
    rng = np.random.default_rng(0)
    a, b, bias = (whole_numbers(rng, shape, "float16", 3) for shape in ((20, 40), (40, 24), 32))
    scales = rng.choice([0.25, 1, 2] if by_column else [0.5], 24).astype(np.float32)
    words, c = scales.view(np.uint32).astype(np.uint64) + 2**46, np.zeros((20, 24), np.int8)
    run = wb.compile_cpp(SOURCE, defines={"BY_COLUMN": by_column})[1](a, b, bias, words, c)
    exact = bias[:24] + 2 * a.astype(float) @ b
    assert np.array_equal(c, np.clip(np.rint(exact * scales), 0, 127))
    assert not found(run)


def test_half_goes_to_int4_and_back():
    compiler()
    kernel = wb.compile_cpp("""using namespace AscendC;
__global__ void k(half* x, uint8_t* bytes, half* y, int count) {
    static_assert(!IsSameType<int8_t, int4b_t>::value);
    GlobalTensor<half> in, out;
    GlobalTensor<uint8_t> raw;
    in.SetGlobalBuffer(x), out.SetGlobalBuffer(y), raw.SetGlobalBuffer(bytes);
    LocalTensor<half> wide(TPosition::VECIN, 0, 256);
    LocalTensor<uint8_t> narrow(TPosition::VECIN, 512, 128);
    DataCopy(wide, in, 256);
    PipeBarrier<PIPE_ALL>();
    Cast(narrow.ReinterpretCast<int4b_t>(), wide, RoundMode::CAST_FLOOR, count);
    Cast(wide, narrow.ReinterpretCast<int4b_t>(), RoundMode::CAST_NONE, 100, 2, {1, 1, 8, 2});
    PipeBarrier<PIPE_ALL>();
    DataCopy(raw, narrow, 128), DataCopy(out, wide, 256);
}""")
    x = np.random.default_rng(0).uniform(-11, 11, 256).astype(np.float16)
    packed, y, whole = np.zeros(128, np.uint8), np.zeros_like(x), np.floor(x).clip(-8, 7).astype(int)
    run = kernel[1](x, packed, y, 256)
    assert packed.tolist() == (whole[0::2] % 16 + whole[1::2] % 16 * 16).tolist() and not found(run)
    assert np.array_equal(y, np.where(np.arange(256) % 128 < 100, whole, x))
    with pytest.raises(wb.KernelError, match="only one of the two"):
        kernel[1](x, packed, y, 255)
    assert all(wb.figures.instruction(run, ("cast", n)).data for n in (0, 1))
