"""The Matmul object from C++. What it computes, and how, is tested with the Python object."""

import shutil

import numpy as np
import pytest
from kernels import compiler

import workbench as wb
from workbench.asc.lib import host
from workbench.host.cube_tiling import TCubeTiling

INCLUDE = '#include "lib/matmul_intf.h"\n'
CUBE_ONLY = "#define ASCENDC_CUBE_ONLY\n"
FRAME = """%(head)s
using namespace matmul;
template <TPosition At, class T, bool Transposed = false> using Nd = MatmulType<At, CubeFormat::ND, T, Transposed>;
using Product = Matmul<Nd<TPosition::GM, half>, Nd<TPosition::GM, half, true>,
    Nd<TPosition::GM, float>, Nd<TPosition::GM, float>, %(config)s>;
%(before)s
__global__ %(qualifier)s void k(GM_ADDR a, GM_ADDR b, GM_ADDR c, GM_ADDR __kfc_workspace__ scratch, TCubeTiling plan) {
    GlobalTensor<half> aGm, bGm;
    GlobalTensor<float> cGm;
    aGm.SetGlobalBuffer((__gm__ half*)a);
    bGm.SetGlobalBuffer((__gm__ half*)b);
    cGm.SetGlobalBuffer((__gm__ float*)c);
    TPipe pipe;
    Product mm;
%(body)s
}"""
REGISTER = "REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &plan);\n"
INPUTS = "mm.SetTensorA(aGm); mm.SetTensorB(bGm);\n"
FIRST_CORE = "if (GetBlockIdx()) return;\n"
ALL = INPUTS + "mm.IterateAll(cGm); mm.End();\n"
VECTOR_WORK = "LocalTensor<float> ub(TPosition::VECIN, 0, 8);\nDuplicate(ub, 1.0f, 8);"
M, N, K = 40, 32, 50


@pytest.fixture(autouse=True)
def cxx():
    compiler()


def plan():
    planner, tiling = host.MatmulApiTiling(), TCubeTiling()
    planner.set_a_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16)
    planner.set_b_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16)
    planner.set_c_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    planner.set_org_shape(M, N, K)
    planner.set_shape(M, N, K)
    planner.set_fix_split(16, 32, -1)
    assert planner.get_tiling(tiling) == 0
    return tiling


def multiply(body, head=INCLUDE, qualifier="__aicore__", config="CFG_NORM", before="", transposed=False):
    """The run, its findings but for advice, and whether it gave NumPy's product."""
    rng = np.random.default_rng(1)
    a, b = (rng.integers(-4, 5, shape).astype(np.float16) for shape in [(M, K), (K, N)])
    c, scratch = np.zeros((M, N), np.float32), np.zeros(17 << 20, np.uint8)
    kernel = wb.compile_cpp(FRAME % locals())
    run = kernel[1](a, b.T.copy() if transposed else b, c, scratch, plan())
    findings = [finding for finding in run.findings if finding.severity != "advice"]
    return run, findings, np.array_equal(c, a.astype(np.float32) @ b)


FORMS = {
    "mixed": {"body": REGISTER + FIRST_CORE + ALL},
    "cube only": {"body": REGISTER + ALL, "head": CUBE_ONLY + INCLUDE, "config": "CFG_MDL"},
    "transposed, with a later Init": {
        "body": "REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm); mm.Init(&plan);"
        + FIRST_CORE
        + "mm.SetTensorA(aGm); mm.SetTensorB(bGm, true); while (mm.Iterate()) mm.GetTensorC(cGm); mm.End();",
        "transposed": True,
    },
    "the engine alone": {
        "body": "if ASCEND_IS_AIC { mm.SetSubBlockIdx(0); mm.Init(&plan, &pipe);" + ALL + "}",
        "head": CUBE_ONLY + INCLUDE,
        "qualifier": "__mix__(1, 2)",
    },
    "registered in a helper": {
        "before": "__aicore__ inline void Start(TPipe& pipe, Product& mm, TCubeTiling& plan) {"
        + REGISTER
        + "}",
        "body": "Start(pipe, mm, plan);" + FIRST_CORE + ALL,
    },
    "asynchronous": {
        "body": REGISTER
        + FIRST_CORE
        + INPUTS
        + """mm.SetWorkspace((__gm__ float*)GetUserWorkspace(scratch), 48 * 32);
        LocalTensor<float> ub(TPosition::VECIN, 0, 16 * 32);
        for (int at = 0; mm.Iterate<false>(); at += 16 * 32) {
            GlobalTensor<float> block = mm.GetTensorC<false>();
            DataCopy(ub, block, block.GetSize());
            PipeBarrier<PIPE_ALL>();
            DataCopy(cGm[at], ub, block.GetSize());
            PipeBarrier<PIPE_ALL>();
        }
        mm.End();"""
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_numpys_product(form):
    _, findings, is_right = multiply(**FORMS[form])
    assert (findings, is_right) == ([], True)


def test_cube_only_after_the_include_has_no_effect():
    run, [finding], is_right = multiply(REGISTER + FIRST_CORE + ALL, INCLUDE + CUBE_ONLY)
    assert (finding.rule, finding.site.text) == ("matmul", CUBE_ONLY.strip())
    assert is_right
    assert sorted(block.kind for block in run.blocks) == ["cube", "vector", "vector"]


@pytest.mark.parametrize(
    ("qualifier", "work", "line"),
    [
        ("__aicore__", "if ASCEND_IS_AIV {" + VECTOR_WORK + "}", "REGIST_MATMUL_OBJ"),
        ("__mix__(1, 2)", VECTOR_WORK, "Duplicate"),
    ],
)
def test_vector_work_after_the_macro_in_cube_only_mode(qualifier, work, line):
    _, [finding], _ = multiply(REGISTER + ALL + work, CUBE_ONLY + INCLUDE, qualifier)
    assert "never runs" in finding.message
    assert finding.site.text.startswith(line)


def test_vector_work_on_a_cube_core_stops_the_run():
    with pytest.raises(wb.KernelError, match="cube-only") as caught:
        multiply(REGISTER + ALL + VECTOR_WORK, CUBE_ONLY + INCLUDE)
    assert caught.value.finding.site.text.startswith("Duplicate")


def test_a_mistake_is_told_in_cpp_at_its_line():
    with pytest.raises(wb.KernelError, match="REGIST_MATMUL_OBJ") as caught:
        multiply(ALL)
    assert "SetTensorA" in caught.value.finding.message
    assert caught.value.finding.site.text == INPUTS.strip()


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (REGISTER.replace("&plan", "plan"), "Write & in front"),
        ("mm.SetTensorA(a);", r"SetTensorA\(tensor, \[isTransposeA\]\)"),
    ],
)
def test_a_wrong_call_is_told_without_our_own_types(body, words):
    with pytest.raises(wb.BuildError, match=words) as caught:
        multiply(body)
    assert caught.value.finding.site.text == body.strip()
    assert "wb::" not in str(caught.value)


def test_a_method_that_is_left_out_is_our_gap():
    with pytest.raises(wb.BuildError, match="Matmul::SetHF32 is real"):
        multiply("mm.SetHF32(true);")


def test_without_the_header_the_name_is_the_learners():
    source = """using namespace AscendC;
    struct Matmul { int CubeFormat = 3; };
    __global__ __aicore__ void k(__gm__ int* y) { Matmul own; *y = own.CubeFormat; }"""
    y = np.zeros(1, np.int32)
    wb.compile_cpp(source)[1](y)
    assert y[0] == 3


def test_a_single_file_may_plan_in_its_own_host_code():
    planning = """int64_t Plan(TCubeTiling& plan) {
        matmul_tiling::MatmulApiTiling planner(*platform_ascendc::PlatformAscendCManager::GetInstance());
        planner.SetAType(matmul_tiling::TPosition::GM, matmul_tiling::CubeFormat::ND, matmul_tiling::DataType::DT_FLOAT16);
        return planner.GetTiling(plan);
    }"""
    _, findings, is_right = multiply(REGISTER + FIRST_CORE + ALL, before=planning)
    assert (findings, is_right) == ([], True)


def layer(project, m, n, k):
    rng = np.random.default_rng(2)
    a, b = (rng.normal(size=shape).astype(np.float16) for shape in [(m, k), (k, n)])
    bias, y = rng.normal(size=n).astype(np.float32), np.zeros((m, n), np.float32)
    run = wb.load_operator(project)(a, b, bias, y, slope=0.25)
    sums = a.astype(np.float64) @ b.astype(np.float64) + bias
    np.testing.assert_allclose(y, np.where(sums > 0, sums, sums * 0.25), rtol=1e-4, atol=1e-4)
    return run


@pytest.mark.parametrize("shape", [(1, 8, 1), (130, 136, 70), (333, 520, 100), (1100, 1160, 40)])
def test_the_example_matches_numpy(shape):
    run = layer(wb.example("MatmulLeakyRelu"), *shape)
    assert [finding for finding in run.findings if finding.severity != "advice"] == []


def test_a_tiling_key_chooses_the_type(tmp_path):
    project = shutil.copytree(wb.example("MatmulLeakyRelu"), tmp_path / "project")
    [planning], [kernel] = project.glob("op_host/*.cpp"), project.glob("op_kernel/*.cpp")
    planning.write_text(
        planning.read_text().replace("tiling->slope", "context->SetTilingKey(3); tiling->slope")
    )
    keyed = "KERNEL_TASK_TYPE(3, KERNEL_TYPE_MIX_AIC_1_1); TPipe pipe;"
    kernel.write_text(kernel.read_text().replace("TPipe pipe;", keyed))
    assert sorted(block.kind for block in layer(project, 16, 16, 16).blocks) == ["cube", "vector"]


def test_an_operator_needs_the_system_workspace(tmp_path):
    project = shutil.copytree(wb.example("MatmulLeakyRelu"), tmp_path / "project")
    [file] = project.glob("op_host/*.cpp")
    file.write_text(file.read_text().replace("platform.GetLibApiWorkSpaceSize()", "0"))
    with pytest.raises(wb.KernelError, match="GetLibApiWorkSpaceSize") as caught:
        layer(project, 32, 32, 32)
    assert "REGIST_MATMUL_OBJ" in caught.value.finding.site.text
