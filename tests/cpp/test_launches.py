"""What a C++ launch is built with, and how it speaks."""

import json
import shutil

import numpy as np
import pytest
from kernels import compiler

import workbench as wb

HOST = """#include "register/op_def_registry.h"
namespace optiling {
static ge::graphStatus Plan(gert::TilingContext* c) { c->SetBlockDim(1); return ge::GRAPH_SUCCESS; }
}
namespace ops {
struct Mark : OpDef {
    explicit Mark(const char* name) : OpDef(name) {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT});
        Output("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT});
        Attr("alpha").AttrType(OPTIONAL).Float(2201);
        AICore().SetTiling(optiling::Plan).AddConfig("ascend910b");
    }
};
OP_ADD(Mark);
}"""
KERNEL = """__global__ __aicore__ void mark(GM_ADDR x, GM_ADDR x_ref, GM_ADDR workspace, GM_ADDR tiling) {
    AscendC::GlobalTensor<float> g;
    g.SetGlobalBuffer((__gm__ float*)x);
    g.SetValue(0, float(__NPU_ARCH__));
}"""


@pytest.fixture(autouse=True)
def cxx():
    compiler()


def kernel(body, parameters=""):
    return wb.compile_cpp(
        f"using namespace AscendC;\n__global__ __aicore__ void k({parameters}) {{\n{body}\n}}"
    )


def stop_of(launch):
    with pytest.raises(wb.KernelError) as caught:
        launch()
    return caught.value.finding


def edited(tmp_path, example, pattern, old, new):
    project = shutil.copytree(wb.example(example), tmp_path / example)
    file = next(project.glob(pattern))
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))
    return wb.load_operator(project)


@pytest.fixture
def in_place(tmp_path):
    for folder, text in {"op_host": HOST, "op_kernel": KERNEL}.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "mark.cpp").write_text(text)
    return wb.load_operator(tmp_path)


def test_the_macros_follow_the_chip_of_each_launch(capsys):
    first = kernel('printf("%d %d;", __NPU_ARCH__, __CCE_AICORE__);')
    for each in (first, first.with_defines(UNUSED=1)):
        for chip in ("910B1", "310B1", "910B1"):
            each[1](chip=chip)
        assert capsys.readouterr().out == "2201 220;3002 300;2201 220;"


def test_a_kernel_may_build_for_one_chip_only():
    only = kernel("#if __NPU_ARCH__ != 3002\n#error not this chip\n#endif")
    assert only[1](chip="310B1").passed
    assert "not this chip" in stop_of(only[1]).message


def test_an_output_with_an_inputs_name_is_that_input(in_place):
    x, y = np.arange(8, dtype=np.float32), np.zeros(8, np.float32)
    assert in_place(x, y).findings == []
    assert (x[0], y.tolist()) == (0, [2201, *range(1, 8)])
    assert in_place(x, chip="310B1").findings == []
    assert x.tolist() == [3002, *range(1, 8)]
    with pytest.raises(ValueError, match="both an input and an output"):
        in_place(x, np.zeros(4, np.float32))


def test_verify_takes_an_operator_in_place_and_tells_the_reference_its_defaults(in_place):
    assert wb.verify(in_place, lambda x, alpha: np.r_[alpha, x[1:]], [8]).passed
    assert not wb.verify(in_place, lambda x: np.r_[2201, -x[1:]], [8]).passed


def test_only_the_capital_assert_is_skipped_on_the_chip():
    checks = kernel("ASSERT(n != 0); assert(n != 1); ascendc_assert(n != 2);", "int n")
    hints = [stop_of(lambda n=n: checks[1](n)).hint for n in range(3)]
    assert ["on the chip too" in hint for hint in hints] == [False, True, True]


def test_tiling_before_workspace_is_named(tmp_path):
    old, new = "GM_ADDR workspace, GM_ADDR tiling", "GM_ADDR tiling, GM_ADDR workspace"
    op, x = edited(tmp_path, "SinhCustom", "op_kernel/*.cpp", old, new), np.zeros(2048, np.float16)
    finding = stop_of(lambda: op(x, x.copy()))
    assert "(x, y, workspace, tiling)" in finding.hint
    assert str(finding.site).startswith("op_kernel/sinh_custom.cpp:")


def test_an_output_before_its_input_is_named(tmp_path):
    op = edited(tmp_path, "SinhCustom", "op_kernel/*.cpp", "(GM_ADDR x, GM_ADDR y,", "(GM_ADDR y, GM_ADDR x,")
    x = np.zeros(2048, np.float16)
    assert "so y is given x" in repr(op(x, x.copy()))


@pytest.mark.parametrize(
    ("example", "old", "new"),
    [("SinhCustom", "set_total(", "set_total(0 * "), ("SinhAnySize", "->total = ", "->total = 0 * ")],
)
def test_a_plan_of_zeros_is_named(tmp_path, example, old, new):
    edited(tmp_path, example, "op_host/*.cpp", old, new)
    entry = next(tmp_path.glob("*/op_kernel/*.cpp"))
    entry.write_text("__global__ __aicore__ void idle(GM_ADDR x, GM_ADDR y, GM_ADDR w, GM_ADDR t) {}")
    x = np.zeros(2048, np.float16)
    assert "plan are 0: total." in repr(wb.load_operator(tmp_path)(x, x.copy()))


def test_what_is_worded_after_the_launch_uses_cpp_names(tmp_path):
    inverse = kernel(
        """GlobalTensor<float> g; g.SetGlobalBuffer(y); LocalTensor<float> t(TPosition::VECCALC, 0, 8);
        Duplicate(t, 3.f, 8); Reciprocal(t, t, 8); PipeBarrier<PIPE_ALL>(); DataCopy(g, t, 8);""",
        "float* y",
    )
    y = np.zeros(8, np.float32)
    run = inverse[1](y).expect(y, 1 / 3)
    assert "Reciprocal keeps only 9" in repr(run) and "Divide with Div" in repr(run)
    run.save_trace(tmp_path / "trace.json")
    assert "DataCopy" in {
        event["name"] for event in json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    }
    plot = wb.figures.timeline(run).to_json()
    assert "Reciprocal" in plot and "data_copy" not in plot
