"""What an ordinary compiler trips over in Ascend C, and C++ that goes wrong."""

import os
import shutil
import subprocess
import tempfile

import ml_dtypes
import numpy as np
import pytest
from kernels import compiler

import workbench as wb
from workbench.cpp import child

HEAD = '#include "kernel_operator.h"\nusing namespace AscendC;\n'


@pytest.fixture(autouse=True)
def cxx():
    compiler()


def build(body, before="", after="", name="k"):
    return wb.compile_cpp(
        f'{HEAD}{before}\nextern "C" __global__ __aicore__ void {name}(__gm__ float* y) {{\n{body}\n}}\n{after}'
    )


def result(*parts, **named):
    y = np.zeros(4, np.float32)
    run = build(*parts, **named)[1](y)
    return y[0], [finding.rule for finding in run.findings]


def failure(*parts, **named):
    with pytest.raises(wb.KernelError) as caught:
        result(*parts, **named)
    assert caught.value.finding.site.text.endswith("// <-"), caught.value
    return caught.value.finding


def edited(tmp_path, example, file, old, new):
    project = shutil.copytree(wb.example(example), tmp_path / example)
    path = next(project.glob(file))
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    return project


def test_host_code_needs_no_includes_and_may_share_its_structs_name_with_the_kernel(tmp_path, capsys):
    line = (
        'std::cout << std::min(1, 2) << strcmp("a", "a"); printf("%zu", std::vector<std::string>(3).size());'
    )
    project = edited(
        tmp_path, "SinhCustom", "op_host/*.cpp", "SinhTiling tiling;", f"SinhTiling tiling; {line}"
    )
    kernel = project / "op_kernel/sinh_custom.cpp"
    kernel.write_text(kernel.read_text() + "void helper(SinhTiling plan) { plan.tiles = 1; }")
    assert wb.verify(wb.load_operator(project), np.sinh, [2048]).passed
    assert capsys.readouterr().out == "103"


def test_launch_wrappers_do_no_harm():
    wrapper = "void k_do(uint32_t n, void* s, float* y) { k<<<n,\n nullptr, s>>>(y); }\n"
    assert result("*y = 1;", after=f"{wrapper}#ifndef __CCE_KT_TEST__\nnonsense\n#endif") == (1, [])


def test_assert_supplies_a_missing_semicolon_and_stays_inside_an_if():
    body = """int a = GetBlockNum() ASSERT(a == 1 && "one"); int b = a ASSERT(b);
              if (a == 2) ASSERT(false); else b = 5;
              ASSERT(b) *y = b;"""
    assert result(body) == (5, [])
    assert result("ASSERT(undeclared != 0); *y = 2;") == (2, [])


def test_an_entry_that_is_switched_off_is_not_seen():
    assert result(
        "*y = 1;", '#if 0\nextern "C" __global__ void k(float* y) {}\n#endif\n// __global__ void j() {}'
    ) == (1, [])


@pytest.mark.parametrize("name", ["div", "asinh"])
def test_names_that_libc_has_taken(name):
    assert result("*y = y1 + j0;", "constexpr int y1 = 1, j0 = 2;", name=name) == (3, [])


def test_narrowing_in_braces_builds_and_a_value_too_wide_is_caught():
    start = "GlobalTensor<float> g; g.SetGlobalBuffer(y); LocalTensor<float> t(TPosition::VECIN, 0, 64); int n = 70000;"
    assert failure(f"{start}\nDataCopy(t, g, {{1, 1, n, 0}});  // <-").rule == "field-range"


def test_printf_without_arguments_goes_through_the_emulator(capsys):
    result('printf("plain 100%% \\"中\\"\\n"); AscendC::printf("%d %f %s\\n", 7, half(0.5), "x");')
    assert capsys.readouterr().out == 'plain 100% "中"\n7 0.500000 x\n'


def test_the_narrow_types_round_as_numpy_does_and_their_arithmetic_is_flagged():
    kernel = wb.compile_cpp(f"""{HEAD}__global__ void k(float* x, half* h, bfloat16_t* b, float* back, int n) {{
        for (int i = 0; i < n; ++i) h[i] = x[i], b[i] = x[i], back[i] = h[i]; }}""")
    x = np.frombuffer(np.random.default_rng(0).bytes(40_000), np.float32).copy()
    x[:4] = 2049, 65520, 3e-8, np.inf
    x[4:5000] = np.ldexp(np.random.default_rng(1).normal(size=4996), np.arange(4996) % 46 - 28)
    x[np.isnan(x)] = 0
    h, b, back = np.empty(x.size, np.float16), np.empty(x.size, ml_dtypes.bfloat16), np.empty_like(x)
    kernel[1](x, h, b, back, x.size)
    with np.errstate(over="ignore"):
        assert (h.tobytes(), b.tobytes()) == (x.astype(h.dtype).tobytes(), x.astype(b.dtype).tobytes())
    assert np.array_equal(back, h)
    assert result("half a = 4; *y = sqrt(a);") == (2, [])
    assert result("half a = 4; *y = std::sqrt(a);") == (2, ["device-code"])
    assert result("half a = 4; *y = a * a;") == (16, ["dtype"])


def test_an_explicit_specialisation_in_a_class_runs_or_is_explained():
    code = """struct S {
        template <class T> __aicore__ int f() { return 1; }
        template <> __aicore__ int f<half>() { return 2; }  // <-
    };"""
    try:
        assert result("*y = S().f<half>();", code) == (2, [])
    except wb.BuildError as error:
        assert ("inside a class" in error.finding.message, error.finding.site.text[-5:]) == (True, "// <-")


def test_a_member_template_needs_no_template_keyword():
    helper = "template <class T> __aicore__ int bytes(LocalTensor<T> t) { return t.ReinterpretCast<uint8_t>().GetSize(); }"
    assert result("*y = bytes(LocalTensor<half>(TPosition::VECIN, 0, 16));", helper) == (32, [])


@pytest.mark.parametrize(
    ("rule", "body", "words"),
    [
        ("compile", "LocalTensor<half> t;\nAdd(t, t, 1);  // <-", "Add"),
        ("unsupported", "LocalTensor<half> t;\nSoftmaxGrad<half>(t, t, 0);  // <-", "SoftmaxGrad"),
        ("unsupported", "TQueSync<PIPE_S, PIPE_V> sync;  // <-", "TQueSync"),
        ("unsupported", "MrgSort4(0);  // <-", "MrgSort4"),
        ("crash", "GetBlockIdx();\ny[1 << 28] = 1;  // <-", "SIGSEGV"),
        ("crash", "*y = 7;\nASSERT(GetBlockNum() == 2);  // <-", "GetBlockNum() == 2"),
        ("crash", "PipeBarrier<PIPE_ALL>();  // <-\nexit(0);", "ended before"),
        ("limit", "for (volatile int i = 0;; i = i + 1) {}  // <-", "without a single"),
    ],
)
def test_failures_name_their_line_and_leave_nothing(rule, body, words, tmp_path, monkeypatch):
    monkeypatch.setattr(child, "MAX_SILENCE", 3.0)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    finding = failure(body)
    assert (finding.rule, words in finding.message, "wb" in finding.message) == (rule, True, False)
    assert not os.listdir(tmp_path)
    assert (
        ".bin"
        not in subprocess.run(
            ["ps", "-o", "args", "--ppid", str(os.getpid())], capture_output=True, text=True
        ).stdout
    )


def test_arrays_come_back_when_a_run_stops_and_keep_their_overlap():
    kernel = wb.compile_cpp(
        f"{HEAD}__global__ void k(int* a, int* b) {{ a[2] = 7; b[1] = b[0] + 1; ASSERT(0); }}"
    )
    whole = np.zeros(6, np.int32)
    with pytest.raises(wb.KernelError):
        kernel[1](whole[:4], whole[2:])
    assert whole.tolist() == [0, 0, 7, 8, 0, 0]


@pytest.mark.parametrize(
    ("member", "words"),
    [("int* p;", "pointer"), ("int& r;", "reference"), ("virtual void f() {}", "virtual")],
)
def test_what_a_tiling_struct_may_not_hold(tmp_path, member, words):
    with pytest.raises(wb.BuildError, match=f"(?s)sinh_any_size.cpp:8: .*{words}"):
        wb.load_operator(
            edited(tmp_path, "SinhAnySize", "op_kernel/*.h", "uint32_t tile;", f"uint32_t tile; {member}")
        )


def test_a_macro_field_that_overflows(tmp_path):
    op = wb.load_operator(edited(tmp_path, "SinhCustom", "op_host/*.h", "uint32_t, total", "uint16_t, total"))
    (finding,) = wb.verify(op, np.sinh, [70_000]).run.findings
    assert (finding.rule, "set_total" in finding.site.text) == ("field-range", True)


def test_defines_may_have_short_names_and_override_constants():
    source = "constexpr int K = 1;\n#define M 2\n__global__ void k(float* y) { *y = T(N) + K + M; }"
    kernel, y = wb.compile_cpp(source, {"N": "(100 + 200)", "T": "int32", "K": 20}), np.zeros(1, np.float32)
    assert kernel[1](y).expect(y, 322).passed
    assert kernel.with_defines(M=5, T=np.uint8)[1](y).expect(y, 44 + 25).passed
