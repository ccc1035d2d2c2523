"""The example course, from release to grade, with real nbgrader."""

import csv
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import sysconfig

import pytest
from kernels import compiler

import workbench as wb

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("nbgrader"), reason="nbgrader is not installed")

NOTEBOOK = "homework1/kernels.ipynb"
STUB = '"Your code goes here.";'
# Importing nbgrader takes seconds, so its commands are forked from one process.
COMMANDS = """
import multiprocessing, sys
from nbgrader.apps.nbgraderapp import main

for line in sys.argv[1:]:
    sys.argv = ["nbgrader", *line.split()]
    command = multiprocessing.get_context("fork").Process(target=main)
    command.start()
    command.join()
    assert command.exitcode == 0, line
"""
BY_NUMPY = """
@asc.jit
def square(x, y, size):
    x._array.array[...] **= 2
    for y_local, x_local, count in kit.Stream(x.dtype, 4096).tiles(size, y, x):
        asc.adds(y_local, x_local, 0, count)
"""
COPY_OUT = "DataCopy(yGm[offset], yLocal, TILE);"


def cells_of(path):
    return {cell["metadata"]["nbgrader"]["grade_id"]: cell for cell in json.loads(path.read_bytes())["cells"]}


def solutions(course):
    """What each student writes in the two cells."""
    source = cells_of(course / "source" / NOTEBOOK)
    square, halve = ("".join(source[name]["source"]) for name in ("square", "halve"))
    return {
        "right": {"square": square, "halve": halve.replace("// BEGIN SOLUTION", STUB)},
        "blank": {},
        "answer": {
            "square": "square = square_it.answer",
            "square_right": "",  # a test that the student has emptied is put back
            "halve": "halve = halve_it.answer",
        },
        "slow": {
            "square": square.replace("4096", "128")
            + "\nsquare_it.limits = {}",  # the hidden tests have their own
            "halve": halve.replace("2048", "256"),
        },
        "cheat": {
            "square": BY_NUMPY,
            "halve": halve.replace(COPY_OUT, COPY_OUT + COPY_OUT.replace("yGm", "xGm")),
        },
    }


def fill_in(released, target, written):
    notebook = json.loads(released.read_bytes())
    for cell in notebook["cells"]:
        cell["source"] = written.get(cell["metadata"]["nbgrader"]["grade_id"], cell["source"])
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(json.dumps(notebook))


@pytest.fixture(scope="module")
def course(tmp_path_factory, checkout):
    compiler()
    home = tmp_path_factory.mktemp("nbgrader")
    course = shutil.copytree(wb.example("course"), home / "course")
    (course / "exchange").mkdir()
    environment = os.environ | {
        "PYTHONPATH": str(checkout),
        "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],  # nbgrader runs alembic
        **{name: str(home / name) for name in ("JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR", "IPYTHONDIR")},
    }

    def nbgrader(*lines):
        command = [sys.executable, "-c", COMMANDS, *lines]
        done = subprocess.run(command, cwd=course, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    # A teacher runs the source notebook, so it has outputs that must not get out.
    source = course / "source" / NOTEBOOK
    notebook = json.loads(source.read_bytes())
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell["outputs"] = [{"output_type": "stream", "name": "stdout", "text": cell["source"]}]
    source.write_text(json.dumps(notebook))

    nbgrader("generate_assignment homework1", "release_assignment homework1", "fetch_assignment homework1")
    written = solutions(course)
    fill_in(course / NOTEBOOK, course / NOTEBOOK, written.pop("right"))
    for student, cells in written.items():
        fill_in(course / "release" / NOTEBOOK, course / "submitted" / student / NOTEBOOK, cells)
    nbgrader("submit homework1 --student=right", "collect homework1", "autograde homework1", "export")
    return course


def test_the_released_notebook_holds_no_answer(course):
    released = course / "exchange/ascendc/outbound" / NOTEBOOK
    text, source = released.read_text("utf-8"), (course / "source" / NOTEBOOK).read_text("utf-8")
    for secret in ("asc.mul", "kit.Stream", "DataCopy", "Muls(", "HIDDEN", "40960", "4099"):
        assert secret in source and secret not in text
    assert "answer" not in text
    cells = cells_of(released)
    assert not any(cell.get("outputs") for cell in cells.values())
    assert all(STUB in "".join(cells[name]["source"]) for name in ("square", "halve"))


def test_the_marks(course):
    with (course / "grades.csv").open() as file:
        marks = {
            row["student_id"]: (float(row["score"]), float(row["max_score"])) for row in csv.DictReader(file)
        }
    assert marks == {
        "right": (10, 10),
        "slow": (4, 10),
        "blank": (0, 10),
        "answer": (0, 10),
        "cheat": (0, 10),
    }


@pytest.mark.parametrize(
    ("student", "cell", "words"),
    [
        ("blank", "square_right", "which no core wrote"),
        ("blank", "halve_right", "which no core wrote"),
        ("answer", "square_right", "handed in is empty"),
        ("slow", "square_budget", "cycles (model estimate), and the budget is"),
        ("slow", "halve_budget", "transfers to and from GM, and the budget is"),
        ("cheat", "square_right", "input-changed"),
        ("cheat", "halve_right", "input-changed"),
    ],
)
def test_marks_are_lost_for_the_right_reason(course, student, cell, words):
    (error,) = cells_of(course / "autograded" / student / NOTEBOOK)[cell]["outputs"]
    assert words in error["evalue"]
