"""Softmax and the norms in C++: each overload against its Python twin, and an operator whose host makes tilings."""

import numpy as np
import pytest
from kernels import ALL, compiler, found, gm, random, scratch

import workbench as wb
from workbench import asc
from workbench.asc.lib import host

SHAPE, TRUE = (16, 128), asc.SoftMaxShapeInfo(16, 128, 16, 128)
DENSE = asc.SoftmaxConfig(mode=asc.SoftmaxMode.SOFTMAX_OUTPUT_WITHOUT_BRC)
adv = asc.adv

# x and y are half rows, a to e are smaller half tensors, and f and g are float.
TWINS = {
    "SoftMax<half>(y, a, b, x, none, shape)": lambda t: adv.softmax(t.y, t.a, t.b, t.x, shape=TRUE),
    "SoftMax<half, false, true>(x, f, g, x, tmp, none, {16, 128, 16, 128})": lambda t: adv.softmax(
        t.x, t.f, t.g, t.x, None, t.tmp, shape=SHAPE
    ),
    "x.SetShapeInfo(ShapeInfo(2, dims)); SoftMax(y, x, none)": lambda t: adv.softmax(
        t.y, None, None, t.x, shape=SHAPE
    ),
    "tmp.SetSize(832); SoftMax<half, true, false, fixed>(y, x, tmp, none, shape)": lambda t: adv.softmax(
        t.y, None, None, t.x, None, t.tmp[:832], shape=SHAPE
    ),
    "SimpleSoftMax<half>(y, f, g, x, none, shape)": lambda t: adv.simple_softmax(
        t.y, t.f, t.g, t.x, shape=SHAPE
    ),
    "SimpleSoftMax<half>(y, a, b, x, tmp, none, shape)": lambda t: adv.simple_softmax(
        t.y, t.a, t.b, t.x, None, t.tmp, shape=SHAPE
    ),
    "LogSoftMaxTiling unset; LogSoftMax<half>(y, a, b, x, tmp, unset, shape)": lambda t: adv.log_softmax(
        t.y, t.a, t.b, t.x, None, t.tmp, shape=SHAPE
    ),
    "SoftmaxFlashV2<half>(y, a, b, x, c, a, b, none, shape)": lambda t: adv.softmax_flash_v2(
        t.y, t.a, t.b, t.x, t.c, t.a, t.b, shape=SHAPE
    ),
    "SoftmaxFlashV2<half, true>(x, f, g, x, c, f, g, tmp, none, shape)": lambda t: adv.softmax_flash_v2(
        t.x, t.f, t.g, t.x, t.c, t.f, t.g, None, t.tmp, True, shape=SHAPE
    ),
    "SoftmaxFlashV2<half, true, false, false, false, dense>(y, d, a, b, x, c, a, b, none, shape)": lambda t: (
        adv.softmax_flash_v2(
            t.y, t.a, t.b, t.x, t.c, t.a, t.b, is_update=True, shape=SHAPE, config=DENSE, out_reduce_max=t.d
        )
    ),
    "SoftmaxFlashV2<half, true, false, false, false, dense>(y, d, a, b, x, c, a, b, wide, flash, shape)": lambda t: (
        adv.softmax_flash_v2(
            t.y,
            t.a,
            t.b,
            t.x,
            t.c,
            t.a,
            t.b,
            None,
            t.wide,
            True,
            shape=SHAPE,
            config=DENSE,
            out_reduce_max=t.d,
        )
    ),
    "RmsNorm<half, true>(y, x, a, half(0.01), rms)": lambda t: adv.rmsnorm(t.y, t.x, t.a, 0.01, shape=SHAPE),
    "LayerNorm<half>(y, c, d, x, a, b, half(0.01), layer)": lambda t: adv.layernorm(
        t.y, t.c, t.d, t.x, t.a, t.b, 0.01, shape=SHAPE
    ),
    "LayerNorm<half, half, false, noBeta>(y, f, g, x, a, b, 0.01f, {16, 128, 128}, separate)": lambda t: (
        adv.layernorm_rstd(t.y, t.f, t.g, t.x, t.a, None, 0.01, shape=SHAPE)
    ),
}
FLASH_PLANS = [
    (rows, pitch, size, nbytes, basic, dense)
    for rows, pitch in [(5, 48), (40, 128), (48, 1024)]
    for size in (2, 4)
    for nbytes in (100, 9000, 150000)
    for basic, dense in [(0, 0), (1, 0), (0, 1), (1, 1)]
]
SOURCE = """
#include "kernel_operator.h"
using namespace AscendC;
constexpr SoftmaxConfig dense{true, 0, 0, SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC}, fixed = {true, 16, 128};
constexpr LayerNormConfig noBeta{true, false, false};
constexpr SoftMaxShapeInfo shape{16, 128, 16, 128};
constexpr SoftMaxTiling flash = SoftMaxFlashV2TilingFunc(shape, 2, 2, 14336, true, false, false, true);
struct Plans { RmsNormTiling rms; LayerNormTiling layer; LayerNormSeparateTiling separate; };
template <class T> __aicore__ inline LocalTensor<T> Take(TPipe& pipe, uint32_t count) {
    TBuf<> buffer;
    pipe.InitBuffer(buffer, count * sizeof(T));
    return buffer.Get<T>();
}
extern "C" __global__ __aicore__ void twins(GM_ADDR halves, GM_ADDR floats, int32_t which, GM_ADDR tiling) {
    GET_TILING_DATA_WITH_STRUCT(Plans, plans, tiling);
    auto [rms, layer, separate] = plans;
    GlobalTensor<half> halvesGm;
    GlobalTensor<float> floatsGm;
    halvesGm.SetGlobalBuffer((__gm__ half*)halves);
    floatsGm.SetGlobalBuffer((__gm__ float*)floats);
    TPipe pipe;
    auto x = Take<half>(pipe, 5120), y = x[2048], a = x[4096], b = a[256], c = b[256], d = c[256];
    auto f = Take<float>(pipe, 256), g = f[128];
    auto wide = Take<uint8_t>(pipe, 14336), tmp = wide;
    tmp.SetSize(4096);
    DataCopy(x, halvesGm, 5120);
    DataCopy(f, floatsGm, 256);
    PipeBarrier<PIPE_ALL>();
    SoftMaxTiling none;
    uint32_t dims[] = {16, 128};
    CASES
    PipeBarrier<PIPE_ALL>();
    DataCopy(halvesGm, x, 5120);
    DataCopy(floatsGm, f, 256);
}
"""
PRINT_PLAN = (
    "{{ auto plan = SoftMaxFlashV2TilingFunc({{{0}, {1}, {0}, {1}}}, {2}, 4, {3}, true, {4}, false, {5}); "
    'for (int i = 0; i < 16; ++i) printf("%u ", ((uint32_t*)&plan)[i]); }}'
)


class Plans(asc.TilingData):
    rms: asc.RmsNormTiling
    layer: asc.LayerNormTiling
    separate: asc.LayerNormSeparateTiling


@pytest.fixture(scope="module")
def twins():
    compiler()
    cases = [*TWINS, "\n".join(PRINT_PLAN.format(*plan) for plan in FLASH_PLANS)]
    lines = "\n".join(f"if (which == {number}) {{ {case}; }}" for number, case in enumerate(cases))
    kernel, plans = wb.compile_cpp(SOURCE.replace("CASES", lines)), Plans()
    host.get_rmsnorm_tiling_info([2, 8, 128], [2, 8, 128], 99999, 2, plans.rms)
    host.get_layernorm_nd_tiling_info([2, 8, 128, 128], 99999, 2, False, plans.layer)
    host.get_layernorm_rstd_nd_tiling_info([16, 128], 99999, 2, False, True, plans.separate)
    return lambda halves, floats, which: kernel[1](halves, floats, which, plans)


def in_python(halves, floats, body):
    pipe = asc.TPipe()
    x, f, wide = (
        scratch(pipe, np.float16, 5120),
        scratch(pipe, np.float32, 256),
        scratch(pipe, np.uint8, 14336),
    )
    asc.data_copy(x, gm(halves), 5120)
    asc.data_copy(f, gm(floats), 256)
    asc.pipe_barrier(ALL)
    small = {name: x[4096 + 256 * place :] for place, name in enumerate("abcd")}
    body(
        type(
            "Tensors",
            (),
            small | {"x": x, "y": x[2048:], "f": f, "g": f[128:], "wide": wide, "tmp": wide[:4096]},
        )
    )
    asc.pipe_barrier(ALL)
    asc.data_copy(gm(halves), x, 5120)
    asc.data_copy(gm(floats), f, 256)


def data():
    return random(5120, np.float16, 1, 1, 3), random(256, np.float32, 2, 1, 3)


@pytest.mark.parametrize(("which", "call"), list(enumerate(TWINS)))
def test_each_overload_is_its_twin(twins, which, call):
    ours, theirs = data(), data()
    python = wb.launch(lambda halves, floats: in_python(halves, floats, TWINS[call]), *ours)
    cpp = twins(*theirs, which)
    assert not found(python) + found(cpp)
    assert ours[0].tobytes() == theirs[0].tobytes() != data()[0].tobytes()
    assert ours[1].tobytes() == theirs[1].tobytes()
    assert python.cycles == cpp.cycles


def test_the_kernel_plans_a_flash_softmax_as_the_host_does(twins, capsys):
    twins(*data(), len(TWINS))
    expected = []
    for rows, pitch, size, nbytes, basic, dense in FLASH_PLANS:
        tiling = asc.SoftMaxTiling()
        host.softmax_flash_v2_tiling_func([rows, pitch], size, 4, nbytes, tiling, True, basic, dense)
        expected += np.frombuffer(bytes(tiling), np.uint32).tolist()
    assert [int(word) for word in capsys.readouterr().out.split()] == expected


MACROS = """
#include "register/tilingdata_base.h"
#include "tiling/tiling_api.h"
namespace optiling {
BEGIN_TILING_DATA_DEF(Data)
TILING_DATA_FIELD_DEF(uint32_t, bytes);
TILING_DATA_FIELD_DEF_STRUCT(RmsNormTiling, rms);
TILING_DATA_FIELD_DEF_STRUCT(LayerNormTiling, layer);
TILING_DATA_FIELD_DEF_STRUCT(SoftMaxTiling, soft);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Chain, Data)
}
"""
PLAIN = """
#include "kernel_tiling/kernel_tiling.h"
struct Data {
    uint32_t bytes;
    AscendC::tiling::RmsNormTiling rms;
    AscendC::tiling::LayerNormTiling layer;
    AscendC::tiling::SoftMaxTiling soft;
};
"""
HOST = """
#include "register/op_def_registry.h"
#include "tiling/tiling_api.h"
#include "../op_kernel/chain_tiling.h"
namespace optiling {
static ge::graphStatus Plan(gert::TilingContext* context) {
    auto given = context->GetInputShape(0)->GetOriginShape();
    int64_t m = given.GetDim(0), k = given.GetDim(1);
    ge::Shape rows({m, k}), three({1, m, k}), four({1, m, k, k});
    uint32_t most, rms, layer;
    if (!AscendC::GetRmsNormMaxMinTmpSize(three, 4, most, rms)) return ge::GRAPH_FAILED;
    AscendC::GetLayerNormMaxMinTmpSize(four, 4, false, most, layer);
    uint32_t bytes = std::max({rms, layer, AscendC::GetSoftMaxMinTmpSize(rows, 4, false)});
    DECLARE
    if (!AscendC::GetRmsNormTilingInfo(three, three, bytes, 4, data.rms)) return ge::GRAPH_FAILED;
    AscendC::GetLayerNormNDTilingInfo(four, bytes, 4, false, data.layer);
    AscendC::SoftMaxTilingFunc(rows, 4, bytes, data.soft);
    SEND
    context->SetBlockDim(1);
    return ge::GRAPH_SUCCESS;
}
}
namespace ops {
struct Chain : OpDef {
    explicit Chain(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_FLOAT});
        Output("y").DataType({ge::DT_FLOAT});
        AICore().SetTiling(optiling::Plan).AddConfig("ascend910b");
    }
};
OP_ADD(Chain);
}
"""
KERNEL = """
#include "kernel_operator.h"
INCLUDE
using namespace AscendC;
extern "C" __global__ __aicore__ void chain(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    REGISTER
    GET_TILING_DATA(plan, tiling);
    const uint32_t m = plan.soft.srcM, k = plan.soft.srcK;
    GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ float*)x);
    yGm.SetGlobalBuffer((__gm__ float*)y);
    TPipe pipe;
    TBuf<> rowsBuf, otherBuf, tmpBuf;
    pipe.InitBuffer(rowsBuf, m * k * 4);
    pipe.InitBuffer(otherBuf, (k + 128) * 4);
    pipe.InitBuffer(tmpBuf, plan.bytes);
    auto rows = rowsBuf.Get<float>(), mean = otherBuf.Get<float>(), variance = mean[64], weights = mean[128];
    auto tmp = tmpBuf.Get<uint8_t>();
    DataCopy(rows, xGm, m * k);
    DataCopy(weights, xGm, k);
    PipeBarrier<PIPE_ALL>();
    RmsNorm<float>(rows, rows, weights, tmp, 0.01f, plan.rms);
    LayerNorm<float>(rows, mean, variance, rows, weights, weights, tmp, 0.01f, plan.layer);
    SoftMax<float>(rows, rows, tmp, plan.soft, {m, k, m, k});
    PipeBarrier<PIPE_ALL>();
    DataCopy(yGm, rows, m * k);
}
"""
STYLES = {
    "macros": {
        "header": MACROS,
        "DECLARE": "Data data; data.set_bytes(bytes);",
        "SEND": "auto* raw = context->GetRawTilingData(); data.SaveToBuffer(raw->GetData(), raw->GetCapacity()); "
        "raw->SetDataSize(data.GetDataSize());",
        "INCLUDE": "",
        "REGISTER": "",
    },
    "plain": {
        "header": PLAIN,
        "DECLARE": "Data& data = *context->GetTilingData<Data>(); data.bytes = bytes;",
        "SEND": "",
        "INCLUDE": '#include "chain_tiling.h"',
        "REGISTER": "REGISTER_TILING_DEFAULT(Data);",
    },
}


@pytest.mark.parametrize("style", STYLES)
def test_an_operator_whose_host_makes_the_tilings(style, tmp_path):
    compiler()
    parts = dict(STYLES[style])
    header = "op_host/chain_tiling.h" if style == "macros" else "op_kernel/chain_tiling.h"
    files = {
        header: parts.pop("header"),
        "op_host/chain.cpp": HOST.replace("op_kernel/chain_tiling.h", header),
        "op_kernel/chain.cpp": KERNEL,
    }
    for name, text in files.items():
        for mark, code in parts.items():
            text = text.replace(f"{mark}\n", f"{code}\n")
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)

    x = random((13, 72), np.float32)
    y, weights = np.zeros_like(x), x[0].astype(float)
    rows = weights * x / np.sqrt((x.astype(float) ** 2).mean(axis=1, keepdims=True) + 0.01)
    rows = (
        weights * (rows - rows.mean(axis=1, keepdims=True)) / np.sqrt(rows.var(axis=1, keepdims=True) + 0.01)
        + weights
    )
    run = wb.load_operator(tmp_path)(x, y)
    np.testing.assert_allclose(y, np.exp(rows) / np.exp(rows).sum(axis=1, keepdims=True), rtol=1e-4)
    assert not found(run)
