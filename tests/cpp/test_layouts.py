"""Projects as they come: split host files, several operators, stray copies, and inference."""

import shutil

import numpy as np
import pytest

import workbench as wb
from workbench.cpp.diagnostics import Sources
from workbench.cpp.parts import Parts

pytestmark = pytest.mark.skipif(not (shutil.which("g++") or shutil.which("clang++")), reason="no compiler")

DEFINITION = """#include "register/op_def_registry.h"
namespace ops {
struct NAME : OpDef {
    NAME(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_FLOAT});
        Output("y").OUTPUT;
        Attr("fault").Int(0);
        AICore().AddConfig("ascend910b");
    }
};
OP_ADD(NAME);
}
"""
TILING = """#include "log/log.h"
#include "util/math_util.h"
#include "register/op_impl_registry.h"
#include "../op_kernel/plan.h"
struct Info { int64_t unit; };
static constexpr size_t FIRST = 0;
static ge::graphStatus Parse(gert::TilingParseContext* context) { return context->GetCompiledInfo<Info>()->unit = 8, 0; }
static ge::graphStatus Tile(gert::TilingContext* context) {
    OP_LOGI("quiet");
    int64_t size = context->GetInputShape(FIRST)->GetShape().GetShapeSize();
    OP_CHECK_IF(size % 8, OP_LOGE(context, "%ld is ragged", size), return ge::GRAPH_FAILED);
    context->GetTilingData<Plan>()->count = Ops::Base::CeilAlign(size - 1, context->GetCompileInfo<Info>()->unit);
    context->SetBlockDim(1);
    context->SetTilingKey(GET_TPL_TILING_KEY(FACTOR));
    return ge::GRAPH_SUCCESS;
}
IMPL_OP_OPTILING(NAME).Tiling(Tile).TilingParse<Info>(Parse);
"""
SHAPE = """#include "log/log.h"
static constexpr size_t FIRST = 0;
static ge::graphStatus Shape(gert::InferShapeContext* context) {
    int64_t fault = *context->GetAttrs()->GetInt(0);
    if (fault == 2) return ge::GRAPH_FAILED;
    if (fault == 3) return ge::GRAPH_SUCCESS;
    gert::Shape* y = context->GetOutputShape(FIRST);
    OP_CHECK_NULL_WITH_CONTEXT(context, y);
    *y = {context->GetInputShape(fault == 4 ? 9 : FIRST)->GetShapeSize()};
    return ge::GRAPH_SUCCESS;
}
IMPL_OP_INFERSHAPE(Twice).InferShape(Shape);
"""
TYPE = """#include "graph/operator_reg.h"
REG_OP(Twice).INPUT(x, TensorType({DT_FLOAT})).OUTPUT(y, TensorType({DT_FLOAT})).OP_END_FACTORY_REG(Twice)
static ge::graphStatus Type(gert::InferDataTypeContext* context) {
    return context->SetOutputDataType(0, *context->GetAttrs()->GetInt(0) == 1 ? ge::DT_INT8 : ge::DT_FLOAT);
}
IMPL_OP(Twice).InferDataType(Type);
"""
KERNEL = """#include "kernel_operator.h"
#include "plan.h"
using namespace AscendC;
ASCENDC_TPL_ARGS_DECL(NAME, ASCENDC_TPL_UINT_DECL(factor, 2, ASCENDC_TPL_UI_LIST, 2, 3));
template <uint32_t factor> __global__ __aicore__ void ENTRY(GM_ADDR a, GM_ADDR b, GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA_WITH_STRUCT(Plan, plan, tiling);
    GlobalTensor<float> from, to;
    from.SetGlobalBuffer((__gm__ float*)a), to.SetGlobalBuffer((__gm__ float*)b);
    LocalTensor<float> tile(TPosition::VECCALC, 0, 64);
    DataCopy(tile, from, plan.count), PipeBarrier<PIPE_ALL>();
    Muls(tile, tile, float(int(factor)), plan.count), PipeBarrier<PIPE_ALL>();
    DataCopy(to, tile, plan.count);
}
"""
X = np.arange(16, dtype=np.float32).reshape(2, 8)


def files_of(name, factor, output):
    def own(text):
        text = text.replace("NAME", name).replace("ENTRY", name.lower())
        return text.replace("FACTOR", str(factor)).replace("OUTPUT", output)

    stem = name.lower()
    return {
        f"op_host/{stem}_def.cpp": own(DEFINITION),
        f"op_host/{stem}_tiling.cpp": own(TILING),
        f"op_kernel/{stem}.cpp": own(KERNEL),
        "op_kernel/plan.h": "#pragma once\nstruct Plan { int count; };",
    }


TWICE = files_of("Twice", 2, "DataType({ge::DT_FLOAT})")
TWICE |= {"op_host/twice_infershape.cpp": SHAPE, "op_graph/twice_graph_infer.cpp": TYPE}
THRICE = files_of("Thrice", 3, 'Follow("x")')


def saved(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("project"), TWICE | THRICE)


@pytest.fixture(scope="module")
def twice(project):
    return wb.load_operator(project, op="Twice")


def test_several_operators_need_a_choice(project):
    with pytest.raises(ValueError, match="2 operators: Thrice, Twice"):
        wb.load_operator(project)
    with pytest.raises(ValueError, match="no operator 'Once'"):
        wb.load_operator(project, op="Once")


def test_outputs_are_allocated_as_inferred(project, twice):
    assert twice(X).outputs["y"].tolist() == (2 * X).ravel().tolist()
    assert wb.load_operator(project, op="thrice")(X).outputs["y"].tolist() == (3 * X).tolist()
    with pytest.raises(wb.KernelError, match="InferShape returned a failure"):
        twice(X, fault=2)


def test_a_call_with_its_own_outputs_runs_no_inference(twice):
    assert not [each for each in twice(X, np.zeros_like(X), fault=4).findings if each.rule == "host"]


def test_only_errors_are_logged(twice, capsys):
    with pytest.raises(wb.KernelError, match="returned a failure"):
        twice(X[0, :3].copy())
    assert capsys.readouterr().out == "[ERROR] 3 is ragged\n"


@pytest.mark.parametrize(
    ("shape", "fault", "words"),
    [
        (16, 0, ""),
        ((2, 8), 0, "InferShape gives y the shape (16,), and the result has the shape (2, 8)"),
        (16, 1, "InferDataType gives y the type int8, and the result has the type float"),
        (16, 2, "InferShape returned a failure"),
        (16, 3, "InferShape sets nothing for y"),
        (16, 4, "did not finish: the code crashed"),
    ],
)
def test_inference_is_compared_with_the_reference(twice, shape, fault, words):
    (case,) = wb.verify(twice, lambda x: 2 * x, [shape], fault=fault)
    found = [each for each in case.findings if each.rule == "host"]
    assert case.passed
    assert [(each.severity, words in each.message) for each in found] == (
        [("warning", True)] if words else []
    )


def test_a_stray_copy_is_named(tmp_path):
    with pytest.raises(wb.BuildError, match=r"op_host/copy\.cpp is a stray copy"):
        wb.load_operator(saved(tmp_path, THRICE | {"op_host/copy.cpp": THRICE["op_host/thrice_def.cpp"]}))


@pytest.mark.parametrize(
    ("names", "chosen", "unbuilt"),
    [("twice", "twice", ""), ("mine", "mine", ""), ("copy twice", "twice", "copy"), ("v1 v2", "v1", "v2")],
)
def test_no_kernel_file_is_chosen_in_silence(names, chosen, unbuilt):
    files = TWICE | THRICE
    kernel = files.pop("op_kernel/twice.cpp")
    files |= {f"op_kernel/{name}.cpp": kernel for name in names.split()}
    file, warnings = Parts(Sources(files, "")).kernel_file("Twice", None)
    assert file == f"op_kernel/{chosen}.cpp"
    told = [each.message.partition("Not built: ")[2] for each in warnings]
    assert told == ([f"op_kernel/{unbuilt}.cpp."] if unbuilt else [])
