"""Every C++ form of the calls on rows, transposes and slices, against NumPy."""

import numpy as np
import pytest
from kernels import compiler, found, random

import workbench as wb

X = random((16, 16), np.float32, low=0.5, high=1.5)
FLAT, H = X.ravel(), X.astype(np.float16)
TO_HALF, FROM_HALF = "Cast(h, a, RoundMode::CAST_NONE, 256)", "Cast(d, g, RoundMode::CAST_NONE, 256)"
LISTS = "for (int i = 0; i < 16; ++i)"
# A statement, and how d must then begin.
CASES = [
    ("Broadcast<float, 2, 1>(d, a, shape, column)", FLAT[:16].repeat(10)),
    ("uint32_t to[] = {2, 8}, from[] = {1, 8}; BroadCast<float, 2, 0, false>(d, a, to, from, tmp)", np.tile(FLAT[:8], 2)),
    ("uint32_t to[] = {5}, from[] = {1}; Broadcast<float, 1, 0>(d, a, to, from)", FLAT[:1].repeat(5)),
    ("Sum(d, a, SumParams{16, 16, 10})", X[:, :10].sum(1)),
    ("SumParams p; p.inner = 256; p.n = 250; Sum<float>(d, a, tmp, p)", [FLAT[:250].sum()]),
    ("Mean(d, a, {16, 16, 10})", X[:, :10].mean(1)),
    (f"{TO_HALF}; Mean<half, float>(g, h, tmp, MeanParams{{16, 16, 16}}); Cast(d, g, RoundMode::CAST_NONE, 16)",
     H.astype(float).mean(1).astype(np.float16)),
    ("ReduceSum<float, Pattern::Reduce::AR>(d, a, shape, true)", X[:, :10].sum(1)),
    ("ReduceSum<float, Pattern::Reduce::RA, true>(d, a, tmp, shape, true)", X[:, :10].sum(0)),
    ("ReduceSum<float>(d, a, a, 10)", [FLAT[:10].sum()]),
    ("ReduceMax<float, Pattern::Reduce::AR>(d, a, tmp, shape, true)", X[:, :10].max(1)),
    ("ReduceMin<float, Pattern::Reduce::RA>(d, a, shape, true)", X[:, :10].min(0)),
    ("ReduceMean<float, Pattern::Reduce::RA>(d, a, shape, true)", X[:, :10].mean(0)),
    ("ReduceProd<float, Pattern::Reduce::AR>(d, a, shape, true)", X[:, :10].prod(1)),
    ("Duplicate(a, 0.f, 256); a(17) = 1; ReduceAny<float, Pattern::Reduce::AR>(d, a, shape, true)", [0, 1, 0]),
    ("Duplicate(a, 1.f, 256); a(18) = 0; ReduceAll<float, Pattern::Reduce::RA>(d, a, shape, true)", [1, 1, 0, 1]),
    ("CumSum<float>(d, d[32], a, CumSumInfo{2, 16})", X[:2].cumsum(1)[[0, 1, 1]]),
    ("CumSum<float, down>(d, d, a, tmp, {16, 16})", X.cumsum(0)),
    ("Arange<float>(d, -1, 0.5, 20)", np.arange(-1, 9, 0.5)),
    ("ArithProgression(d, 3.f, 2.f, 3)", [3, 5, 7]),
    (f"{TO_HALF}; Transpose(g, h); {FROM_HALF}", H.T),
    ("Transpose<float>(d, a, tmp, {1, 4, 8, 8, TransposeType::TRANSPOSE_NCHW2NHWC})", X.reshape(4, 64).T),
    ("Transpose(d, a, TransposeType::TRANSPOSE_ND2ND_ONLY, plan)", X.T),
    ("ConfusionTranspose<float>(d, a, tmp, TransposeType::TRANSPOSE_ND2ND_ONLY, plan)", X.T),
    (f"LocalTensor<float> to[16], from[16]; {LISTS} to[i] = d[8 * i], from[i] = a[16 * i]; "
     "TransDataTo5HD(to, from, {false, false, 2, 16, 1})", X.T),
    (f"uint64_t to[NCHW_CONV_ADDR_LIST_SIZE], from[16]; {LISTS} to[i] = (uint64_t)d[8 * i].GetPhyAddr(), "
     "from[i] = a.GetPhyAddr() + 64 * i; TransDataTo5HD<float>(to, from, TransDataTo5HDParams())", X.T[:8]),
    (f"auto list = tmp.ReinterpretCast<uint64_t>(); {LISTS} list(i) = d.GetPhyAddr(8 * i), "
     "list(16 + i) = a.GetPhyAddr(16 * i); TransDataTo5HD<float>(list, list[16], TransDataTo5HDParams())", X.T[:8]),
    ("SliceInfo to[] = {{0, 7, 0, 1, 8}, {0, 2, 0, 1, 3}}, from[] = {{3, 10, 0, 1, 16}, {1, 5, 1, 1, 16}}; "
     "DataCopy(d, in, to, from, 2)", X[1:6:2, 3:11]),
    ("uint32_t all[] = {256}; d.SetShapeInfo(ShapeInfo(1, all)); in.SetShapeInfo(ShapeInfo(1, all)); "
     "SliceInfo to[] = {{0, 15, 0, 1}}, from[] = {{0, 16, 1, 1}}; DataCopy(d, in, to, from)", np.delete(FLAT[:17], 8)),
]  # fmt: skip
STOPS = [
    ("Broadcast<float, 2, 0>(d, a, shape, column)", "Broadcast is told to repeat along axis 0"),
    ("ReduceSum<float, Pattern::Reduce::RA>(d, a, tmp[4064], shape, true)", "ReduceSum needs at least 512 B"),
    ("ReduceSum<float, Pattern::Reduce::RA>(d, a, shape, false)", "srcInnerPad false"),
    ("Transpose(d, a, TransposeType::TRANSPOSE_NZ2ND_0213, plan)", "NZ2ND_0213 is real Ascend C"),
    ("*(volatile __ubuf__ float*)d.GetPhyAddr() = 1", "GetPhyAddr is real Ascend C"),
]


@pytest.fixture(scope="module")
def kernel():
    compiler()
    branches = "\n".join(f"if (which == {i}) {{ {case[0]}; }}" for i, case in enumerate(CASES + STOPS))
    return wb.compile_cpp(f"""
        #include "kernel_operator.h"
        using namespace AscendC;
        constexpr CumSumConfig down{{false, false, false, CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE}};
        extern "C" __global__ __aicore__ void k(GM_ADDR x, GM_ADDR y, int which, uint32_t count) {{
            GlobalTensor<float> in, out;
            in.SetGlobalBuffer((__gm__ float*)x); out.SetGlobalBuffer((__gm__ float*)y);
            TPipe pipe; TBuf<> buffers[5];
            for (auto& buffer : buffers) pipe.InitBuffer(buffer, 4096);
            auto a = buffers[0].Get<float>(), d = buffers[1].Get<float>();
            auto h = buffers[2].Get<half>(), g = buffers[3].Get<half>();
            auto tmp = buffers[4].Get<uint8_t>();
            const uint32_t shape[] = {{16, 10}}, column[] = {{16, 1}};
            ConfusionTransposeTiling plan; plan.param1 = plan.param2 = 16;
            DataCopy(a, in, 256); PipeBarrier<PIPE_ALL>();
            {branches}
            PipeBarrier<PIPE_ALL>(); DataCopyPad(out, d, DataCopyExtParams{{1, 4 * count, 0, 0, 0}});
        }}""")


@pytest.mark.parametrize("which", range(len(CASES)))
def test_a_form(kernel, which):
    text, wanted = CASES[which][0], np.ravel(CASES[which][1])
    y = np.zeros(wanted.size, np.float32)
    assert found(kernel[1](X.copy(), y, which, y.size)) == [], text
    np.testing.assert_allclose(y, wanted, rtol=1e-5, err_msg=text)


@pytest.mark.parametrize("which", range(len(STOPS)))
def test_a_mistake_is_told_in_cpp_words_at_its_line(kernel, which):
    text, words = STOPS[which]
    with pytest.raises(wb.KernelError, match=words) as caught:
        kernel[1](X.copy(), np.zeros(8, np.float32), len(CASES) + which, 8)
    assert text in caught.value.finding.site.text


HOST = """
#include "tiling/tiling_api.h"
using namespace AscendC;
namespace optiling {
BEGIN_TILING_DATA_DEF(TurnTiling)
TILING_DATA_FIELD_DEF_STRUCT(ConfusionTransposeTiling, plan);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Turn, TurnTiling)
}
static ge::graphStatus Tiling(gert::TilingContext* context) {
    platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    const ge::Shape shape({16, 80}), column({16, 1});
    uint32_t a = 0, b = 0;
CALLS
    optiling::TurnTiling tiling;
    GetTransposeTilingInfo(shape, 0, 4, 7, tiling.plan);
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    context->SetBlockDim(1);
    return ge::GRAPH_SUCCESS;
}
struct Turn : ops::OpDef {
    explicit Turn(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_FLOAT});
        Output("y").DataType({ge::DT_FLOAT});
        AICore().SetTiling(Tiling).AddConfig("ascend910b");
    }
};
OP_ADD(Turn);
"""
KERNEL = """
using namespace AscendC;
__global__ __aicore__ void turn(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA(data, tiling);
    GlobalTensor<float> in, out;
    in.SetGlobalBuffer((__gm__ float*)x); out.SetGlobalBuffer((__gm__ float*)y);
    LocalTensor<float> a(TPosition::VECCALC, 0, 1280), d(TPosition::VECCALC, 5120, 1280);
    DataCopy(a, in, 1280); PipeBarrier<PIPE_ALL>();
    Transpose(d, a, TransposeType::TRANSPOSE_ND2ND_ONLY, data.plan);
    PipeBarrier<PIPE_ALL>(); DataCopy(out, d, 1280);
}
"""
# The most and the least, from the vendor's figures.
SIZES = {
    "GetBroadCastMaxMinTmpSize(platform, column, shape, 4, false, a, b)": (512, 256),
    "GetSumMaxMinTmpSize(1000, 4, false, a, b)": (64, 64),
    "GetMeanMaxMinTmpSize(1000, 4, 4, false, a, b)": (32, 32),
    "GetMeanTmpBufferFactorSize(4, a, b)": (1, 0),
    "GetReduceSumMaxMinTmpSize(shape, ge::DT_FLOAT, ReducePattern::AR, true, false, a, b)": (4096, 4096),
    "GetReduceMaxMaxMinTmpSize(shape, ge::DT_FLOAT16, ReducePattern::RA, true, false, a, b)": (1280, 1280),
    "GetReduceProdMaxMinTmpSize(shape, ge::DT_FLOAT, ReducePattern::AR, true, false, a, b)": (1024, 1024),
    "GetReduceAnyMaxMinTmpSize(shape, ge::DT_UINT8, ReducePattern::AR, true, true, a, b)": (704, 704),
    "GetArithProgressionMaxMinTmpSize(a, b)": (0, 0),
    "GetCumSumMaxMinTmpSize(shape, 2, true, false, a, b)": (7680, 7680),
    "GetTransposeMaxMinTmpSize(shape, 4, 7, a, b)": (0, 0),
}


def test_a_cpp_host_asks_for_sizes_and_plans_a_transpose(tmp_path, capsys):
    compiler()
    calls = "\n".join(f'{text}; printf("%u %u\\n", a, b);' for text in SIZES)
    for part, text in {"op_host": HOST.replace("CALLS", calls), "op_kernel": KERNEL}.items():
        (tmp_path / part).mkdir()
        (tmp_path / part / "turn.cpp").write_text(text)
    x, y = random((16, 80), np.float32), np.zeros((80, 16), np.float32)
    assert found(wb.load_operator(tmp_path)(x, y)) == []
    assert (y == x.T).all()
    printed = [tuple(map(int, line.split())) for line in capsys.readouterr().out.splitlines()]
    assert printed == list(SIZES.values())
