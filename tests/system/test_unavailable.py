"""What a browser cannot run says so, and is never judged. tests/browser/test_site.py has the real browser."""

import subprocess
import sys

import pytest

from workbench.system import notebook, unavailable

SETUP = """
import numpy as np
import workbench as wb
from workbench import asc, exercises
from workbench.system.unavailable import THREADS, Unavailable

def waits(*_):
    raise Unavailable(THREADS)
"""
WITHOUT_ML_DTYPES = """
import sys
sys.modules["ml_dtypes"] = None
import numpy as np
from workbench import asc, cli, cpp, exercises
from workbench.machine import dtypes
from workbench.system.unavailable import behind

triple = exercises.get("triple")
assert triple.check(triple.answer) and not triple.check(triple.starter)
assert np.dtype("float16") != asc.bfloat16 != asc.half
for use in ("asc.bfloat16.dtype", "np.zeros(1, 'bfloat16')", "dtypes.find('bfloat16').dtype", "import ml_dtypes"):
    try:
        exec(use)
    except BaseException as error:
        print(behind(error))
"""


@pytest.fixture
def cell(shell, monkeypatch, capsys):
    """Runs a cell as the site would, and returns what it printed."""
    monkeypatch.setattr(unavailable, "unset", {})
    shell.run_cell(SETUP).raise_error()
    notebook.watch(shell)

    def run(source):
        shell.run_cell(source, store_history=True)
        return capsys.readouterr().out.strip()

    return run


def test_a_cell_that_cannot_run_leaves_no_older_value_to_be_judged(cell):
    cell("before, run = 0, 'older'")
    assert cell("before = 1\nrun = wb.launch(waits)\nimport numpy as np") == str(unavailable.THREADS)
    assert cell("wb.claim('It is new', run != 'older')") == str(unavailable.THREADS)
    assert cell("print(before, np.pi > 3)") == "1 True"
    cell("run = 2")
    assert "NameError" in cell("del run\nrun")


@pytest.mark.parametrize("kernel", ["waits", "lambda *_: missing"])
@pytest.mark.parametrize(
    "use",
    [
        "with wb.keep_going():\n    print(wb.launch({kernel}))",
        "exercises.check('triple', {kernel})",
        "print(wb.lab(lambda: wb.launch({kernel}))._last_result())",
    ],
)
def test_nothing_gives_a_cross(cell, kernel, use):
    cell("missing = waits()")
    assert cell(use.format(kernel=kernel)) == str(unavailable.THREADS)


def test_other_errors_are_still_errors(cell):
    assert "NameError" in cell("never_defined")
    assert "TypeError" in cell("1 + ''")


def test_cpp_in_a_browser(cell, monkeypatch):
    monkeypatch.setattr(unavailable, "IN_BROWSER", True)
    monkeypatch.setattr("workbench.cpp.magic.IN_BROWSER", True)
    source = "__global__ __aicore__ void cpp_clamp(GM_ADDR x) {}"
    for text in (
        f"%%ascendc\n{source}",
        "exercises.check('cpp_clamp', cpp_clamp)",
        f"exercises.check('cpp_clamp', {source!r})",
        "wb.load_operator(wb.example('SinhCustom'))",
        "wb.run_program(wb.example('programs/scale_add.asc'))",
    ):
        assert cell(text) == str(unavailable.CPP), text


def test_without_ml_dtypes(checkout):
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_ML_DTYPES], cwd=checkout, capture_output=True, text=True
    )
    assert done.stdout.splitlines() == [str(unavailable.BFLOAT16)] * 4, done.stderr
