"""A lab never passes an old result off as that of new code."""

import json
import os
import shutil

import pytest

import workbench as wb

SETUP = "import functools\nimport numpy as np\nimport workbench as wb\nfrom workbench import asc\nSCALE = 2"
HELPER = "def factor():\n    return SCALE"
BASE = "class Base:\n    def value(self):\n        return factor()"
VERSION = "class Version(Base):\n    pass"
KERNEL = """@asc.jit
def fill(y, version):
    out = asc.GlobalTensor()
    out.set_global_buffer(y)
    out.set_value(0, version().value())
"""
EXPERIMENT = """def experiment(size=1, version=Version):
    y = np.zeros(1, np.float32)
    return fill[1](y, version).expect(y, 2)
"""
CPP = """%%ascendc{line}
#include "kernel_operator.h"
extern "C" __global__ __aicore__ void fill(GM_ADDR y) {{
    AscendC::GlobalTensor<float> out;
    out.SetGlobalBuffer((__gm__ float*)y);
    out.SetValue(0, {value});
}}
"""
CPP_EXPERIMENT = """def experiment(size=1, kernel=None):
    y = np.zeros(1, np.float32)
    return (kernel or {name}.with_defines(N=1))[1](y).expect(y, 2)
"""
needs_compiler = pytest.mark.skipif(
    not (os.environ.get("CI") or shutil.which("g++") or shutil.which("clang++")), reason="no C++ compiler"
)


def head(lab):
    return json.loads(lab.children[-1].scene)["head"]


def run(shell, *cells):
    for cell in cells:
        shell.run_cell(cell, store_history=True).raise_error()


@pytest.fixture
def lab(shell):
    run(shell, SETUP, HELPER, BASE, VERSION, KERNEL, EXPERIMENT, "lab = wb.lab(experiment, size=[1, 2])")
    assert "✓" in head(shell.user_ns["lab"])
    return shell.user_ns["lab"]


@pytest.mark.parametrize(
    ("cell", "name"),
    [
        (KERNEL.replace("version().value()", "3"), "fill"),
        (HELPER.replace("SCALE", "3"), "factor"),
        ("SCALE = 3", "SCALE"),
        ("Base.value = lambda self: 3", "value"),
    ],
)
def test_a_new_definition_takes_the_tick_away_until_the_lab_runs_again(shell, lab, cell, name):
    run(shell, cell)
    assert f"Out of date: {name} changed" in head(lab) and "✓" not in head(lab) + lab._text_form()
    lab._rerun.click()
    assert "3 instead of 2" in head(lab) and "Out of date" not in head(lab)


@pytest.mark.parametrize(("cell", "name"), [(EXPERIMENT, "experiment"), (VERSION, "Version"), (BASE, "Base")])
def test_a_definition_that_cannot_reach_the_lab_is_named_after_a_control_moves_too(shell, lab, cell, name):
    run(shell, cell)
    assert f"still uses the earlier {name}." in head(lab)
    lab.controls["size"].value = 2
    assert f"still uses the earlier {name}." in head(lab)


def test_other_cells_leave_a_lab_alone(shell, lab):
    serial = lab.children[-1].serial
    run(shell, "SCALE = 2", "y = size = 7", "for each in (fill, factor): pass", "each = None", "fill", "3")
    shell.run_cell("1 / 0")
    assert lab.children[-1].serial == serial


@pytest.mark.parametrize("slip", [KERNEL.replace("):", ")"), KERNEL.replace("jit", "jitt")])
def test_a_python_cell_that_fails_does_not_leave_its_old_tick(shell, lab, slip):
    assert not shell.run_cell(slip).success
    lab.controls["size"].value = 2
    assert "the cell that defines fill failed" in head(lab) and "✓" not in head(lab)
    run(shell, KERNEL)
    lab.controls["size"].value = 1
    assert "✓" in head(lab) and "Out of date" not in head(lab)


@pytest.mark.parametrize(
    "making",
    [
        "wb.lab(experiment())",
        "wb.lab(functools.partial(experiment, 1))",
        "wb.lab(functools.cache(experiment))",
        "wb.lab(lambda: {'a': experiment()})",
    ],
)
def test_the_kernel_is_found_however_the_lab_was_made(shell, lab, making):
    run(shell, f"other = {making}", KERNEL)
    assert "Out of date" in head(shell.user_ns["other"])


def test_a_closed_lab_is_let_go(shell, lab):
    lab.close()
    run(shell, KERNEL)
    assert "Out of date" not in head(lab)


@needs_compiler
@pytest.mark.parametrize(("line", "name"), [("", "fill"), (" mine", "mine")])
def test_a_failed_build_leaves_no_tick_in_a_lab_or_an_exercise(shell, line, name):
    labs = f"labs = wb.lab(experiment, size=[1, 2]), wb.lab(experiment, size=[1, 2], kernel={name})"
    run(shell, SETUP, CPP.format(line=line, value="2.0f"), CPP_EXPERIMENT.format(name=name), labs)
    assert all("✓" in head(lab) for lab in shell.user_ns["labs"])
    assert isinstance(shell.run_cell(CPP.format(line=line, value="oops")).error_in_exec, wb.BuildError)
    for lab in shell.user_ns["labs"]:
        assert f"defines {name} failed" in head(lab) and "✓" not in head(lab)
        lab.controls["size"].value = 2
        assert "✓" not in head(lab)
    result = wb.exercises.check("cpp_clamp", shell.user_ns[name])
    assert not result.passed and "oops" in result.finding.message
    run(shell, CPP.format(line=line, value="2.0f"))
    shell.user_ns["labs"][0]._rerun.click()
    assert "✓" in head(shell.user_ns["labs"][0])


@needs_compiler
@pytest.mark.parametrize("slip", [("__global__", "__globl__"), ("%%ascendc", "%%ascendc a b")])
def test_a_slip_that_hides_the_name_still_withdraws_the_cells_kernel(shell, monkeypatch, slip):
    monkeypatch.setattr(shell, "parent_header", {"metadata": {"cellId": "one"}}, raising=False)
    source = CPP.format(line="", value="2.0f")
    run(shell, source)
    assert not shell.run_cell(source.replace(*slip)).success
    with pytest.raises(wb.BuildError):
        shell.user_ns["fill"][1]()


def test_a_nan_has_not_changed(shell):
    run(shell, SETUP, "FILL = np.nan", "lab = wb.lab(lambda: wb.launch(lambda: FILL))", "pass")
    assert "Out of date" not in head(shell.user_ns["lab"])
