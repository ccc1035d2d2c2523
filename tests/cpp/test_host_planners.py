"""A C++ host gets the plans that a Python host gets, in both styles of struct."""

import numpy as np
import pytest
from kernels import compiler
from matmul_plans import host, planned

import workbench as wb

MACRO_STRUCT = """
namespace optiling {
BEGIN_TILING_DATA_DEF(Data)
TILING_DATA_FIELD_DEF(uint32_t, before);
TILING_DATA_FIELD_DEF_STRUCT(TCubeTiling, cube);
TILING_DATA_FIELD_DEF(uint32_t, after);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Probe, Data)
}
"""
PLAIN_STRUCT = "struct Data { uint32_t before; AscendC::tiling::TCubeTiling cube; uint32_t after; };"
HOST = """
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"
#include "tiling/tiling_api.h"
#include "lib/matmul/bmm_tiling.h"
#include "STRUCT_HEADER"
using namespace matmul_tiling;
namespace optiling {
static ge::graphStatus Tiling(gert::TilingContext* context) {
    auto attribute = [&](int index) { return *context->GetAttrs()->GetInt(index); };
    platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    MultiCoreMatmulTiling planner(platform);
    planner.SetAType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16);
    planner.SetBType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16, true);
    planner.SetCType(TPosition::VECIN, CubeFormat::ND, DataType::DT_FLOAT);
    planner.SetBiasType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT);
    planner.SetOrgShape(1000, 900, 300);
    planner.SetShape(-1, -1, -1);
    planner.SetBias(true);
    planner.SetDim(attribute(2));
    planner.SetFixSplit(attribute(0), attribute(0), -1);
    planner.SetTraverse(MatrixTraverse::FIRSTN);
    planner.SetBufferSpace(-1, -1, -1);
    MultiCoreMatmulTiling other = planner;
    other.SetFixSplit(16, 16);
    DECLARE
    int64_t status = planner.GetTiling(data.cube);
    if (status == -1 && attribute(1) == 0) return ge::GRAPH_FAILED;
    int32_t cores = 0, down = 0, across = 0;
    planner.GetCoreNum(cores, down, across);
    printf("host %d %d %d %d\\n", cores, down, across, planner.GetBaseK());
    uint32_t blocks = platform.CalcTschBlockDim(cores, platform.GetCoreNumAic(), platform.GetCoreNumAiv());
    context->SetBlockDim(attribute(1) == 2 ? 1 : blocks);
    SEND
    return ge::GRAPH_SUCCESS;
}
}
namespace ops {
struct Probe : OpDef {
    explicit Probe(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_FLOAT});
        Output("y").DataType({ge::DT_FLOAT});
        Attr("base").Int(128);
        Attr("careless").Int(0);
        Attr("dim").Int(6);
        AICore().SetTiling(optiling::Tiling).AddConfig("ascend910b");
    }
};
OP_ADD(Probe);
}
"""
KERNEL = """
#include "kernel_operator.h"
INCLUDE
extern "C" __global__ __aicore__ void probe(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    REGISTER
    GET_TILING_DATA(data, tiling);
    AscendC::printf("kernel %d %d %d\\n", data.cube.M / data.cube.baseM, data.cube.stepKb, data.after);
}
"""
STYLES = {
    "macro": {
        "STRUCT_HEADER": "data.h",
        "DECLARE": "Data data; data.set_after(77);",
        "SEND": "auto raw = context->GetRawTilingData(); data.SaveToBuffer(raw->GetData(), raw->GetCapacity());"
        "raw->SetDataSize(data.GetDataSize());",
        "INCLUDE": "",
        "REGISTER": "",
    },
    "plain": {
        "STRUCT_HEADER": "../op_kernel/data.h",
        "DECLARE": "Data& data = *context->GetTilingData<Data>(); data.after = 77;",
        "SEND": "",
        "INCLUDE": '#include "data.h"',
        "REGISTER": "REGISTER_TILING_DEFAULT(Data);",
    },
}


@pytest.fixture(scope="module", params=STYLES)
def probe(request, tmp_path_factory):
    compiler()
    folder = tmp_path_factory.mktemp("Probe")
    header = (
        {"op_host/data.h": MACRO_STRUCT} if request.param == "macro" else {"op_kernel/data.h": PLAIN_STRUCT}
    )
    for name, text in {"op_host/probe.cpp": HOST, "op_kernel/probe.cpp": KERNEL}.items():
        for word, code in STYLES[request.param].items():
            text = text.replace(word, code)
        (folder / name).parent.mkdir()
        (folder / name).write_text(text)
    for name, text in header.items():
        (folder / name).write_text(text)
    op = wb.load_operator(folder)
    return lambda **attributes: op(np.zeros(8, np.float32), np.zeros(8, np.float32), **attributes)


def test_the_kernel_gets_the_plan_that_python_makes(probe, capsys):
    run = probe()
    t = planned(
        (1000, 900, 300),
        transposed=(False, True),
        c_at=host.TPosition.VECIN,
        set_dim=[6],
        enable_bias=[True],
        set_fix_split=[128, 128],
        set_traverse=[host.MatrixTraverse.FIRSTN],
    )
    assert bytes(t) in run.tiling
    lines = capsys.readouterr().out.splitlines()
    down = -(-1000 // t.single_core_m)
    assert f"host {t.used_core_num} {down} {t.used_core_num // down} {t.base_k}" in lines
    assert lines.count(f"kernel 7 {t.step_k_b} 77") == (t.used_core_num + 1) // 2


@pytest.mark.parametrize(("careless", "words"), [(0, "returns -1"), (1, "went on"), (2, "went on")])
def test_a_failed_plan_is_named_at_its_line(probe, careless, words):
    with pytest.raises(wb.KernelError, match=rf"GetTiling .*{words}.*262,144 B of L0C") as caught:
        probe(base=256, careless=careless)
    assert "planner.GetTiling(data.cube)" in caught.value.finding.site.text


def test_a_refused_setting_is_a_warning_at_its_line(probe):
    (finding,) = (each for each in probe(dim=0).findings if each.rule == "host")
    assert finding.severity == "warning" and "planner.SetDim" in finding.site.text
