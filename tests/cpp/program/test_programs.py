import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import workbench as wb
from workbench.cli import main
from workbench.cpp.kernel import Recipe
from workbench.cpp.program import running
from workbench.cpp.program.build import Program
from workbench.cpp.program.sources import read_program

pytestmark = pytest.mark.skipif(
    not (shutil.which("g++") or shutil.which("clang++")), reason="no C++ compiler"
)

CASES = Path(__file__).with_name("cases.asc")
X = np.arange(2048, dtype=np.float32)


@pytest.fixture(scope="module")
def program():
    return Program(*read_program([CASES], []), Recipe(""))


@pytest.fixture
def run(program, tmp_path):
    X.tofile(tmp_path / "in.bin")
    return lambda *words, timeout=60: running.execute(
        program, wb.chip("910B1"), words, tmp_path, timeout, True
    )


def line_of(mark):
    return next(n for n, text in enumerate(CASES.read_text().splitlines(), 1) if text.endswith(f"// {mark}"))


def told(result):
    findings = [*result.findings, *(each for run in result.runs.values() for each in run.findings)]
    return [(each.rule, each.severity, each.line) for each in findings if each.severity != "advice"]


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("templates", X + 3),
        ("halves", X + 1),
        ("by-name", X + 5),
        ("twin", X - 5),
        ("events", X + 2),
        ("threads", X + 1),
        ("fill", np.full(8192, 0x40, np.uint8).view(np.float32)),
    ],
)
def test_a_right_program_draws_nothing(run, tmp_path, case, expected):
    result = run(case)
    assert (told(result), result.exit_status, result.passed) == ([], 0, True)
    np.testing.assert_array_equal(np.fromfile(tmp_path / "out.bin", np.float32), expected)


def test_launches_are_runs_that_share_l2(run):
    result = run("events")
    first, second = result.runs["shift"], result.runs["shift #2"]
    assert [(a.name, a.array.dtype.name) for a in first.arrays[:2]] == [("x", "float32"), ("y", "float32")]
    assert (first.l2_hits, second.l2_hits) == (0, 1)
    assert float(result.output) == pytest.approx(first.time_us / 1000, rel=1e-4)
    assert wb.lab(result.runs) is not None


def test_output_keeps_its_order_and_the_status_counts(run):
    result = run("output", "<b>")
    assert (
        result.output
        == "before <<<1>>>() <b>\nblock 0 of launch 1\nblock 1 of launch 1\nafter\n8 Ascend910B1\n"
    )
    assert (result.exit_status, result.passed, told(result)) == (3, False, [])
    assert "main returned 3" in result._repr_html_()


def test_the_half_conversions_have_no_inf_or_nan(run):
    assert run("halfs").output == "3e00 7bff 7bff fbff 7bff 1.5 65536 -65536 98304 "


@pytest.mark.parametrize(
    ("case", "rule", "severity", "mark", "words", "status"),
    [
        ("no-device", "runtime", "error", "", "no device is set", 0),
        ("early", "stream", "error", "fetch", "reads y", 0),
        ("other-stream", "stream", "error", "fetch", "reads y", 0),
        ("overwrites", "stream", "error", "", "writes x", 0),
        ("frees-early", "stream", "error", "", "frees y", 0),
        ("two-streams", "stream", "error", "", "another stream", 0),
        ("peeks", "stream", "error", "", "aclrtMemcpyAsync", 0),
        ("host-pointer", "host-memory", "error", "", "host's memory as x", None),
        ("unused-pointer", "host-memory", "warning", "", "host's memory", 0),
        ("freed-argument", "host-memory", "error", "", "was freed", None),
        ("past", "host-memory", "error", "", "only 7,936 B", 0),
        ("slack", "host-memory", "warning", "", "only 8,176 B", 0),
        ("past-vector", "host-memory", "error", "", "only 8,188 B", 0),
        ("most", "host-memory", "error", "", "has 8 B", 0),
        ("kind", "host-memory", "warning", "", "make it ACL_MEMCPY_DEVICE_TO_HOST", 0),
        ("dereferences", "host-memory", "error", "", "through a pointer", None),
        ("after-free", "host-memory", "error", "", "was freed", 0),
        ("after-free-host", "host-memory", "error", "", "was freed", None),
        ("twice", "host-memory", "error", "", "freed already", 0),
        ("wrong-free", "host-memory", "error", "", "aclrtMalloc did not return", 0),
        ("dead-stream", "runtime", "error", "", "destroyed", 0),
        ("no-blocks", "runtime", "error", "", "0 blocks", None),
        ("slot", "runtime", "error", "", "second slot", None),
        ("called", "runtime", "error", "", "as a function", None),
        ("never-written", "uninitialized", "warning", "fetch", "wrote 8,192", 0),
        ("crashes", "crash", "error", "", "SIGSEGV", None),
    ],
)
def test_a_hosts_mistake_is_named_at_its_line(run, case, rule, severity, mark, words, status):
    result = run(case)
    assert [(f.rule, f.severity, f.line) for f in result.findings] == [
        (rule, severity, line_of(mark or case))
    ]
    assert words in result.findings[0].message
    assert (result.exit_status, result.passed) == (status, severity == "warning")


@pytest.mark.parametrize(
    ("case", "rule", "severity", "mark"),
    [
        ("never-copied", "uninitialized", "error", "reads"),
        ("carried", "uninitialized", "error", "reads"),
        ("half-written", "unwritten-output", "warning", "writes"),
        ("illegal", "device-code", "error", "illegal"),
    ],
)
def test_a_launch_has_the_usual_findings(run, case, rule, severity, mark):
    assert told(run(case)) == [(rule, severity, line_of(mark))]


def test_an_endless_host_is_ended(run):
    result = run("endless", timeout=1)
    assert told(result) == [("limit", "error", line_of("endless"))]
    with pytest.raises(ProcessLookupError):
        os.kill(int(result.output), 0)


def test_endless_output_is_cut(run, monkeypatch):
    monkeypatch.setattr(running, "MOST_OUTPUT", 1000)
    result = run("chatters", timeout=1)
    assert result.output.endswith("[output cut after 1,000 characters]\n")
    assert result.findings[0].rule == "limit"


def test_an_interrupt_leaves_no_process(program, monkeypatch):
    printed = []

    def interrupt(self, text):
        if text.strip():
            printed.append(text)
            raise KeyboardInterrupt

    monkeypatch.setattr(running._Output, "write", interrupt)
    with pytest.raises(KeyboardInterrupt):
        running.execute(program, wb.chip("910B1"), ["endless"])
    with pytest.raises(ProcessLookupError):
        os.kill(int(printed[0]), 0)


def test_a_cell_runs_its_main_and_still_defines_its_kernel(shell, capsys):
    cell = (
        wb.example("programs/scale_add.asc")
        .read_text()
        .replace("template <uint32_t TILE>", "constexpr uint32_t TILE = 4096;")
    )
    result = shell.run_cell("%%ascendc\n" + cell.replace("scale_add<TILE>", "scale_add")).result
    assert "0 of 131072 elements are wrong" in capsys.readouterr().out
    kernel = shell.user_ns["scale_add"]
    assert kernel.program is result
    assert (told(result), result.passed) == ([], True)

    class Plan(wb.asc.TilingData):
        tiles: wb.asc.uint32
        factor: wb.asc.float32

    x, z = np.ones(4096, np.float32), np.zeros(4096, np.float32)
    assert kernel[1](x, x, z, Plan(tiles=1, factor=2.0)).expect(z, 3 * x).passed


MIXED = """
#include "kernel_operator.h"
#include "lib/matmul_intf.h"
#include <shape.h>
using namespace AscendC;
using In = MatmulType<TPosition::GM, CubeFormat::ND, half>;
using Out = MatmulType<TPosition::GM, CubeFormat::ND, float>;
__global__ __mix__(1, 2) void product(GM_ADDR a, GM_ADDR c, __kfc_workspace__ GM_ADDR scratch, TCubeTiling plan) {
    TPipe pipe;
    Matmul<In, In, Out> mm;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &plan);
    if ASCEND_IS_AIV {
        if (GetBlockIdx() != 0) return;
        GlobalTensor<half> aGm;
        GlobalTensor<float> cGm;
        aGm.SetGlobalBuffer((__gm__ half*)a, SIDE * SIDE);
        cGm.SetGlobalBuffer((__gm__ float*)c, SIDE * SIDE);
        mm.SetTensorA(aGm), mm.SetTensorB(aGm), mm.IterateAll(cGm), mm.End();
    }
}
void Product(void* stream, uint8_t* a, uint8_t* c, uint8_t* scratch, TCubeTiling plan) {
    product<<<1, nullptr, stream>>>(a, c, scratch, plan);
}
"""
PLANNING = """
#include "acl/acl.h"
#include "tiling/tiling_api.h"
#include "shape.h"
void Product(void* stream, uint8_t* a, uint8_t* c, uint8_t* scratch, AscendC::tiling::TCubeTiling plan);
int main(int argc, char** argv) {
    namespace mt = matmul_tiling;
    auto platform = platform_ascendc::PlatformAscendCManager::GetInstance();
    mt::MatmulApiTiling planner(*platform);
    planner.SetAType(mt::TPosition::GM, mt::CubeFormat::ND, mt::DataType::DT_FLOAT16);
    planner.SetBType(mt::TPosition::GM, mt::CubeFormat::ND, mt::DataType::DT_FLOAT16);
    planner.SetCType(mt::TPosition::GM, mt::CubeFormat::ND, mt::DataType::DT_FLOAT);
    planner.SetShape(SIDE, SIDE, SIDE), planner.SetOrgShape(SIDE, SIDE, SIDE);
    AscendC::tiling::TCubeTiling plan;
    if (planner.GetTiling(plan)) return 1;
    uint32_t most, least;
    AscendC::GetSigmoidMaxMinTmpSize(ge::Shape({256}), 4, false, most, least);

    aclrtSetDevice(0);
    std::vector<aclFloat16> in(SIDE * SIDE, aclFloatToFloat16(atof(argv[1])));
    std::vector<float> out(SIDE * SIDE);
    uint8_t *a, *c, *scratch;
    aclrtMalloc((void**)&a, in.size() * 2, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc((void**)&c, out.size() * 4, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc((void**)&scratch, platform->GetLibApiWorkSpaceSize(), ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(a, in.size() * 2, in.data(), in.size() * 2, ACL_MEMCPY_HOST_TO_DEVICE);
    Product(nullptr, a, c, scratch, plan);
    aclrtSynchronizeStream(nullptr);
    aclrtMemcpy(out.data(), out.size() * 4, c, out.size() * 4, ACL_MEMCPY_DEVICE_TO_HOST);
    printf("%g on %u cube cores, %d\\n", out.back(), platform->GetCoreNumAic(), most >= least && least > 0);
}
"""


def test_the_command_runs_a_mixed_matmul_of_several_files(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("headers").mkdir()
    Path("headers/shape.h").write_text("constexpr int SIDE = 16 * FRACTALS;")
    Path("product.cpp").write_text(MIXED)
    Path("main.cpp").write_text(PLANNING)
    status = main(
        ["run", "main.cpp", "product.cpp", "-Iheaders", "-DFRACTALS=2", "--chip", "910B4", "--", "-3"]
    )
    printed = capsys.readouterr()
    assert printed.out.startswith(f"{32 * 9} on {wb.chip('910B4').cores('cube')} cube cores, 1\n\n"), printed
    assert "Launch 1: product, 1 cube + 2 vector cores of 910B4" in printed.out
    assert status == 0


def test_nothing_to_run_is_status_2(tmp_path, capsys):
    assert main(["run", str(tmp_path / "absent.asc")]) == 2
    assert "there is no file" in capsys.readouterr().err
    (tmp_path / "broken.asc").write_text('#include "absent.h"\nint main() {}')
    assert main(["run", str(tmp_path / "broken.asc")]) == 2
    assert "broken.asc:1" in capsys.readouterr().err
