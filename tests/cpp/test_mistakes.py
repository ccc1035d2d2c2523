"""Each refusal of the C++ side, reached as a learner reaches it, and its words."""

import shutil

import numpy as np
import pytest
from kernels import compiler

import workbench as wb

START = "using namespace AscendC;\n__global__ void k(float* y, int8_t n) {\n"
LOCAL = "LocalTensor<float> t(TPosition::VECIN, 0, 64);"


@pytest.fixture(autouse=True)
def cxx():
    compiler()


def finding_of(action):
    with pytest.raises(wb.KernelError) as caught:
        action()
    finding = caught.value.finding
    return f"[{finding.rule}] {finding.message} {finding.hint}"


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("int f() { return 1; }", "[compile] there is no __global__ function."),
        ("__global__ void a() {}\n__global__ void b() {}", "there are several entries: a, b."),
        (
            "template <class T> __global__ void a() {}",
            "a is a template. Give its arguments: entry='a<half>'.",
        ),
        ("void f();\n__global__ void a() { f(); }", "f() is declared but never defined."),
        ("__global__ void a() { x = 1; y = 2; }", "Further errors may follow"),
        ("__global__ void a(GM_ADDR t) { GET_TILING_DATA(d, t); }", "has no struct to read"),
    ],
)
def test_what_does_not_build(source, words):
    assert words in finding_of(lambda: wb.compile_cpp(source))


def test_what_stops_a_kernel():
    cases = {
        "GlobalTensor<float> g; g.SetGlobalBuffer((float*)&n); g.GetValue(0);": "points at no argument",
        "GlobalTensor<float> g; g.SetGlobalBuffer(y - 2); g.GetValue(0);": "8 B before the start of y.",
        "LocalTensor<float> t; t.GetValue(0);": "[position] a tensor in this call has no memory",
        LOCAL + "t[-8].GetValue(0);": "[out-of-bounds] this view starts before",
        LOCAL + "Subs(t, t, 1.0f, 64);": "910B1 has no Subs",
        "set_flag(PIPE_S, PIPE_S, 0);": "[flag] the chip has no flag S_S.",
        "TQue<TPosition::VECIN, 0> q; q.AllocTensor<half>();": "[position] this form of AllocTensor does not go",
        "abort();": "with a failed assert or an uncaught exception (SIGABRT).",
    }
    branches = "\n".join(f"if (n == {number}) {{ {body} }}" for number, body in enumerate(cases))
    kernel, y = wb.compile_cpp(f"{START}{branches}\n}}"), np.zeros(64, np.float32)
    for number, words in enumerate(cases.values()):
        assert words in finding_of(lambda number=number: kernel[1](y, number))
    assert "n is 300, which its type in the kernel turns into 44." in finding_of(lambda: kernel[1](y, 300))
    with pytest.raises(TypeError, match=r"k takes \(y, n\), and was given 3 arguments"):
        kernel[1](y, 1, 2)
    with pytest.raises(TypeError, match="n takes a number or a tiling struct, not a str"):
        kernel[1](y, "1")
    with pytest.raises(TypeError, match=r"as in k\[8\]"):
        kernel(y, 1)
    with pytest.raises(ValueError, match=r"'N' = 'a\\nb' is not a name and a one-line value"):
        kernel.with_defines(N="a\nb")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (
            "return ge::GRAPH_SUCCESS",
            "return ge::GRAPH_FAILED",
            "[host] the tiling function returned a failure",
        ),
        ("SetBlockDim(", "SetBlockDim(0 * ", "[field-range] the block count is 0, and must be from 1 to"),
        ("OP_ADD(", "// OP_ADD(", "[compile] op_host declares 0 operators: []."),
    ],
)
def test_what_stops_a_host(tmp_path, old, new, words):
    project = shutil.copytree(wb.example("SinhCustom"), tmp_path / "project")
    host, x = next(project.glob("op_host/*.cpp")), np.zeros(2048, np.float16)
    host.write_text(host.read_text().replace(old, new))
    assert words in finding_of(lambda: wb.load_operator(project)(x, x.copy()))


def test_a_compiler_that_is_not_there(monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    assert "CXX names no-such-compiler" in finding_of(lambda: wb.compile_cpp(START + "}"))


def test_an_overflow_that_reaches_gm_is_told():
    body = "Duplicate(t, 3e38f, 64); Muls(t, t, 2.0f, 64); PipeBarrier<PIPE_ALL>();"
    store = "GlobalTensor<float> g; g.SetGlobalBuffer(y); DataCopy(g, t, 64);"
    run = wb.compile_cpp(f"{START}{LOCAL}{body}{store}\n}}")[1](np.zeros(64, np.float32), 0)
    assert "gives inf in float" in run.findings[0].message
