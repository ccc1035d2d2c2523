import subprocess
import sys
from importlib import import_module

import pytest

import workbench as wb
from workbench import _old_paths

PROGRAM = """
import sys
import workbench.lab
assert "plotly" not in sys.modules
from workbench.lab import lab, predict, show
from workbench.operators import operator
from workbench.planner import plan_matmul
from workbench.verification import verify
for function in (lab, predict, show, operator, plan_matmul, verify):
    assert function is getattr(workbench, function.__name__)
assert repr(workbench.lab(workbench.launch(lambda: None))) == "<lab>"
"""


def test_the_released_import_paths_work_and_leave_lab_a_function(checkout):
    subprocess.run([sys.executable, "-c", PROGRAM], cwd=checkout, check=True)


@pytest.mark.parametrize("old", _old_paths._MOVED)
def test_every_name_of_an_old_module_is_found(old):
    module = import_module(f"{wb.__name__}.{old}")
    assert [getattr(module, name).__name__ for name in module.__all__] == list(module.__all__)
    assert not hasattr(module, "missing")
