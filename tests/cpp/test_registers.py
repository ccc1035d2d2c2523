"""The vector unit's registers and the renamed calls in C++, against their Python twins."""

import numpy as np
import pytest
from kernels import ALL, VECCALC, compiler, found, gm

import workbench as wb
from workbench import asc

SOURCE = """
using namespace AscendC;
__global__ __aicore__ void k(GM_ADDR data, int n) {
    GlobalTensor<float> g; g.SetGlobalBuffer((__gm__ float*)data, 1024);
    LocalTensor<float> t(TPosition::VECCALC, 0, 1024);
    auto x = t, y = t[256], d = t[512], e = t[768];
    DataCopy(t, g, 1024); PipeBarrier<PIPE_ALL>();
    if (n == 0) {
        SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(70);
        Add<float, false>(d, x, y, MASK_PLACEHOLDER, 1, {1, 1, 1, 16, 8, 8});
        Muls<float, false>(x, x, 2.f, 1);
        Axpy<float, float, false>(y, x, 2.f, MASK_PLACEHOLDER_LIST, 1, {1, 1, 8, 8});
        ReduceRepeat<ReduceType::SUM, float, float, false>(e, x, MASK_PLACEHOLDER, 1, 1, 1, 8);
        BlockReduceMax<float, false>(e[8], x, 1, MASK_PLACEHOLDER, 1, 1, 8);
        SetMaskNorm(); SetVectorMask<float>(0, 0xF00000000000000F);
        Duplicate<float, false>(e[64], 7.f, MASK_PLACEHOLDER, 1, 1, 8);
        Cast<float, float, false>(e[128], x, RoundMode::CAST_CEIL, MASK_PLACEHOLDER, 1, {1, 1, 8, 8});
        Copy<float, false>(e[192], x, MASK_PLACEHOLDER, 1, {1, 1, 8, 8});
        ResetMask();
    }
    if (n == 1) {
        auto bits = e.ReinterpretCast<uint8_t>();
        Compare(x, y, CMPMODE::LT, 64, {}); GetCmpMask(bits);
        Select<float, SELMODE::VSEL_CMPMASK_SPR>(d, x, y, 1, {});
        SetCmpMask(y); Select(d[64], bits, x, 1, {});
        Duplicate(e[64].ReinterpretCast<uint32_t>(), uint32_t(bits.GetPhyAddr()), 8); SetCmpMask(e[64]);
        Select<float, SELMODE::VSEL_TENSOR_TENSOR_MODE>(d[128], y, x, 1, {});
    }
    if (n == 2) {
        ReduceSum(d, x, e, 100); d.SetValue(1, GetAccVal<float>()); d.SetValue(2, GetReduceRepeatSumSpr<float>());
        float value, index;
        WholeReduceMin(e, x, 64, 3, 1, 1, 8); GetReduceMaxMinCount(value, index);
        d.SetValue(3, value); d.SetValue(4, float(*reinterpret_cast<int32_t*>(&index)));
        RepeatReduceSum(e, x, 2, 20, 0, 1, 1, 8); MulAddRelu(y, x, x, 50); FusedMulAddRelu(y, x, x, 60);
    }
    if (n == 3) {
        auto whole = y.ReinterpretCast<int16_t>();
        Cast(whole, x, RoundMode::CAST_RINT, 128);
        SetDeqScale(1.5f, -3, true); CastDeq<int8_t, int16_t, false, false>(d.ReinterpretCast<int8_t>(), whole, 128);
        float scales[16]; int16_t offsets[16]; bool signs[16];
        for (int i = 0; i < 16; ++i) scales[i] = i, offsets[i] = -i, signs[i] = true;
        SetDeqScale<uint64_t>(e.ReinterpretCast<uint64_t>(), VdeqInfo(scales, offsets, signs));
        CastDequant<int8_t, int16_t, true, true, true>(d.ReinterpretCast<int8_t>(), whole, 100, 1, {1, 1, 8, 8});
        Cast(y.ReinterpretCast<int32_t>(), x, RoundMode::CAST_RINT, 64);
        SetDeqScale(half(0.5)); Cast(d[128].ReinterpretCast<half>(), y.ReinterpretCast<int32_t>(), RoundMode::CAST_NONE, 64);
    }
    if (n == 4) {
        const int64_t got[] = {GetBitCount<0>(0xFF00), ScalarGetCountOfValue<1>(0xFF00), GetSFFValue<1>(0xFF00),
            ScalarGetSFFValue<1>(0), CountLeadingZero(0), ScalarCountLeadingZero(0xFF00), CountBitsCntSameAsSignBit(-256),
            CountBitsCntSameAsSignBit(0), Cast<float, int32_t, RoundMode::CAST_FLOOR>(-2.5f), int64_t(Cast(Cast(257.f)))};
        for (int i = 0; i < 10; ++i) d.SetValue(i, float(got[i]));
    }
    if (n == 5) { SetVectorMask<float, MaskMode::COUNTER>(70); Abs<float, false>(d, x, MASK_PLACEHOLDER, 1, {}); }
    if (n == 6) Compares(d.ReinterpretCast<uint8_t>(), x, 1.f, CMPMODE::LT, 65);
    if (n == 7) MulAddRelu(d, x, y, 60000);
    if (n == 8) FusedMulAddRelu(d, x, y, 60000);
    if (n == 9) Add<float, false>(d, x, y, 8);
    PipeBarrier<PIPE_ALL>(); DataCopy(g, t, 1024);
}
"""
CUBE = """
using namespace AscendC;
__global__ __aicore__ void k(GM_ADDR data, int n) {
    GlobalTensor<float> g; g.SetGlobalBuffer((__gm__ float*)data, 256);
    LocalTensor<float> a(TPosition::A2, 0, 128), b(TPosition::B2, 0, 128), c(TPosition::CO1, 0, 256);
    InitConstValue(a, InitConstValueParams<float>(1, 1, 0, 1.0001f));
    Fill(b, {1, 1, 0, 2.f});
    if (n == 1) { SetHF32Mode(true); SetHF32TransMode(false); SetMMLayoutTransform(true); }
    if (n == 2) { SetHF32Mode(HF32Mode::ENABLE); SetHF32TransMode(HF32TransMode::NEAREST_ZERO); }
    if (n == 3) Fill(c, {1, 1, 0, 2.f});
    PipeBarrier<PIPE_ALL>(); Mmad(c, a, b, MmadParams(16, 16, 8, 0, false, true));
    PipeBarrier<PIPE_ALL>(); Fixpipe(g, c, FixpipeParamsV220(16, 16, 16, 16, false));
}
"""
BINARY, UNARY, R = asc.BinaryRepeatParams(), asc.UnaryRepeatParams(), asc.RoundMode


def masks(x, y, d, e):
    asc.set_mask_count()
    asc.set_vector_mask(70, dtype=asc.float32, mode=asc.MaskMode.COUNTER)
    asc.add(d, x, y, 0, 1, asc.BinaryRepeatParams(1, 1, 1, 16, 8, 8), False)
    asc.muls(x, x, 2, 1, False)
    asc.axpy(y, x, 2, asc.MASK_PLACEHOLDER_LIST, 1, UNARY, False)
    asc.reduce_repeat(asc.ReduceType.SUM, e, x, 0, 1, 1, 1, 8, is_set_mask=False)
    asc.block_reduce_max(e[8:], x, 0, 1, 1, 1, 8, False)
    asc.set_mask_norm()
    asc.set_vector_mask(0, 0xF00000000000000F)
    asc.duplicate(e[64:], 7, 0, 1, 1, 8, False)
    asc.cast(e[128:], x, R.CAST_CEIL, 0, 1, UNARY, False)
    asc.copy(e[192:], x, 0, 1, asc.CopyRepeatParams(), False)


def comparing(x, y, d, e):
    bits = e.reinterpret_cast(asc.uint8)
    asc.compare(x, y, asc.CMPMODE.LT, 64, BINARY)
    asc.get_cmp_mask(bits)
    asc.select(d, x, y, 1, BINARY, asc.SelMode.VSEL_CMPMASK_SPR)
    asc.set_cmp_mask(y)
    asc.select(d[64:], bits, x, 1, BINARY)
    asc.duplicate(e[64:].reinterpret_cast(asc.uint32), bits.get_phy_addr(), 8)
    asc.set_cmp_mask(e[64:])
    asc.select(d[128:], y, x, 1, BINARY, asc.SelMode.VSEL_TENSOR_TENSOR_MODE)


def reducing(x, y, d, e):
    asc.reduce_sum(d, x, e, 100)
    d.set_value(1, asc.get_acc_val(asc.float32))
    d.set_value(2, asc.get_reduce_repeat_sum_spr(asc.float32))
    asc.whole_reduce_min(e, x, 64, 3, 1, 1, 8)
    for place, number in enumerate(asc.get_reduce_max_min_count(asc.float32), 3):
        d.set_value(place, number)
    asc.repeat_reduce_sum(e, x, 2, 20, 0, 1, 1, 8)
    asc.mul_add_relu(y, x, x, 50)
    asc.fused_mul_add_relu(y, x, x, 60)


def scaling(x, y, d, e):
    whole, small = y.reinterpret_cast(asc.int16), d.reinterpret_cast(asc.int8)
    asc.cast(whole, x, R.CAST_RINT, 128)
    asc.set_deq_scale(1.5, -3, True)
    asc.cast_deq(small, whole, 128, is_vec_deq=False, half_block=False)
    asc.set_deq_scale(e.reinterpret_cast(asc.uint64), asc.VdeqInfo(range(16), range(0, -16, -1), [True] * 16))
    asc.cast_dequant(small, whole, 100, 1, UNARY)
    asc.cast(y.reinterpret_cast(asc.int32), x, R.CAST_RINT, 64)
    asc.set_deq_scale(0.5)
    asc.cast(d[128:].reinterpret_cast(asc.half), y.reinterpret_cast(asc.int32), R.CAST_NONE, 64)


def scalars(x, y, d, e):
    for place, number in enumerate([56, 8, 8, -1, 64, 48, 55, -1, -3, 256]):
        d.set_value(place, number)


def twin(data, body):
    t = asc.LocalTensor(asc.float32, VECCALC, 0, 1024)
    asc.data_copy(t, gm(data), 1024)
    asc.pipe_barrier(ALL)
    body(t, t[256:], t[512:], t[768:])
    asc.pipe_barrier(ALL)
    asc.data_copy(gm(data), t, 1024)


@pytest.fixture(scope="module")
def built():
    compiler()
    return wb.compile_cpp(SOURCE)


def numbers():
    return np.random.default_rng(0).uniform(-20, 20, 1024).astype(np.float32)


@pytest.mark.parametrize(("n", "body"), list(enumerate([masks, comparing, reducing, scaling, scalars])))
def test_twins(built, n, body):
    ours, theirs = numbers(), numbers()
    python, cpp = wb.launch(lambda data: twin(data, body), ours), built[1](theirs, n)
    assert ours.tobytes() == theirs.tobytes() != numbers().tobytes()
    assert python.cycles == cpp.cycles and found(python) == found(cpp) == []


def test_findings_spell_what_was_written(built):
    (finding,) = built[1](numbers(), 5).findings
    assert finding.rule == "mask" and "Abs runs" in finding.message and "SetMaskCount" in finding.hint
    assert built[1](numbers(), 6).findings[0].message.startswith("Compares of 65")
    for n, words in enumerate(["MulAddRelu", "FusedMulAddRelu", "isSetMask"], 7):
        with pytest.raises(wb.KernelError, match=rf"\b{words}\b"):
            built[1](numbers(), n)


def test_the_cube_side():
    compiler()
    cube, c = wb.compile_cpp(CUBE), np.zeros(256, np.float32)
    for n, expected in enumerate([16 * np.float32(1.0001), 16, 16]):
        assert not found(cube[1](c, n)) and (c == expected).all()
    with pytest.raises(wb.KernelError, match="this Fill reaches"):
        cube[1](c, 3)
