"""Programs that call an operator through its aclnn functions."""

import shutil

import pytest

import workbench as wb
from workbench.cli import main

pytestmark = pytest.mark.skipif(not (shutil.which("g++") or shutil.which("clang++")), reason="no compiler")

PROGRAM = r"""#include <string>
#include "acl/acl.h"
#include "aclnn_gain.h"
int main(int, char** argv) {
    const std::string fault = argv[1];
    aclrtStream stream;
    aclInit(nullptr), aclrtSetDevice(0), aclrtCreateStream(&stream);
    float values[6] = {1, 2, 3, 4, 5, 6};
    void *x, *y, *workspace;
    aclrtMalloc(&x, 24, ACL_MEM_MALLOC_HUGE_FIRST), aclrtMalloc(&y, 24, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(x, 24, values, 24, ACL_MEMCPY_HOST_TO_DEVICE);
    int64_t shape[] = {2, fault == "large" ? 4 : 3}, strides[] = {fault == "strided" ? 1 : shape[1], 1}, axes[] = {10, 20};
    aclDataType type = fault == "type" ? ACL_INT32 : ACL_FLOAT;
    aclTensor* from = aclCreateTensor(shape, 2, type, strides, 0, ACL_FORMAT_ND, shape, 2, fault == "host" ? values : x);
    aclTensor* to = aclCreateTensor(shape, 2, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, shape, 2, y);
    uint64_t size;
    aclOpExecutor* executor;
    int status = aclnnGainGetWorkspaceSize(fault == "null" ? nullptr : from, 0.5,
                                           aclCreateIntArray(axes, 2), to, &size, &executor);
    if (status) return printf("%d", status), 1;
    aclrtMalloc(&workspace, fault == "workspace" ? size - 1 : size, ACL_MEM_MALLOC_HUGE_FIRST);
    if ((status = aclnnGain(workspace, size, executor, stream))) return printf("%d", status), 1;
    if (fault == "again") aclnnGain(workspace, size, executor, stream);
    if (fault != "early") aclrtSynchronizeStream(stream);
    aclrtMemcpy(values, 24, y, 24, ACL_MEMCPY_DEVICE_TO_HOST);
    printf("%g %g", values[0], values[5]);
    aclDestroyTensor(from), aclDestroyTensor(to), aclrtDestroyStream(stream);
}
"""


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """y = x * (gain + axes[1])"""
    folder = tmp_path_factory.mktemp("Gain")
    words = "--input x:float --output y --attr gain:float --attr axes:list_int"
    main(["new", "Gain", str(folder), *words.split()])
    edit(folder / "op_kernel/gain.cpp", "PassOn(yLocal, xLocal,", "Muls(yLocal, xLocal, plan.gainAttr,")
    more = "(1)[0] = 64; plan->gainAttr += context->GetAttrs()->GetListInt(1)->GetData()[1];"
    edit(folder / "op_host/gain.cpp", "(1)[0] = 0;", more)
    (folder / "main.cpp").write_text(PROGRAM)
    return folder


def test_the_operator_runs_on_the_programs_memory(project, capsys):
    assert main(["run", str(project / "main.cpp"), "--project", str(project), "--", "none"]) == 0
    assert "20.5 123\n" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("fault", "output", "words"),
    [
        ("null", "161001", "x is null"),
        ("type", "161002", "lists no types (x int32, y float)"),
        ("workspace", "161002", "64 B on the device, and is given 63 B"),
        ("again", "20.5 123", "has been used"),
        ("early", "20.5 123", "may still be writing"),
        ("large", "", "takes 32 B"),
        ("strided", "", "only contiguous"),
        ("host", "", "the host's memory as x"),
    ],
)
def test_the_hosts_mistakes_are_named(project, fault, output, words):
    result = wb.run_program(project / "main.cpp", [fault], project=project, quiet=True)
    assert (result.passed, result.output) == (False, output)
    assert words in result.findings[0].message


def test_the_project_must_be_given(project):
    with pytest.raises(ValueError, match="--project"):
        wb.run_program(project / "main.cpp")
    with pytest.raises(ValueError, match=r"aclnn_sinh_custom\.h"):
        wb.run_program(project / "main.cpp", project=wb.example("SinhCustom"))
