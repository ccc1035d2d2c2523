"""The chapters are small and portable, and their stored outputs notice a wrong emulator."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from refresh_notebooks import NOTEBOOKS, RefreshError, refresh

CHAPTERS = sorted(NOTEBOOKS.glob("*.ipynb"))
MACHINE_PATH = re.compile(r"/tmp/|/var/folders/|ipykernel_\d+|site-packages|\\Temp\\")

WRONG_EXP = """
from workbench import asc

def _wrong_exp(dst, src, count, _exp=asc.exp):
    _exp(dst, src, count)
    asc.muls(dst, dst, 1.05, count)

asc.exp = _wrong_exp
"""

EXTRA_TRANSFER = """
from workbench import asc

def _copy_twice(dst, *args, _copy=asc.data_copy, **kwargs):
    _copy(dst, *args, **kwargs)
    if isinstance(dst, asc.LocalTensor):
        asc.pipe_barrier(asc.PipeID.PIPE_MTE2)
        _copy(dst, *args, **kwargs)

asc.data_copy = _copy_twice
"""


def nbval(notebook, folder, startup=""):
    """Run plain nbval on a copy of a notebook, with `startup` run first in its kernel."""
    shutil.copy(NOTEBOOKS.parent / "pyproject.toml", folder)
    shutil.copytree(notebook.parent, folder / "notebooks")
    scripts = folder / "ipython" / "profile_default" / "startup"
    scripts.mkdir(parents=True)
    (scripts / "fault.py").write_text(startup)
    return subprocess.run(
        [sys.executable, "-m", "pytest", "--nbval", "-x", "--color=no", f"notebooks/{notebook.name}"],
        cwd=folder,
        env=os.environ | {"IPYTHONDIR": str(folder / "ipython")},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_a_chapter_is_small_and_stores_only_portable_text_and_stills(path):
    assert path.stat().st_size < 300_000
    notebook = nbformat.read(path, as_version=4)
    assert "widgets" not in notebook.metadata
    for cell in notebook.cells:
        for output in cell.get("outputs", ()):
            still = output.get("data", {}).pop("image/png", "")
            assert len(still) < 80_000, cell.source
            assert all(kind.startswith("text/") for kind in output.get("data", ())), cell.source
            assert not MACHINE_PATH.search(str(output)), cell.source
            assert "Plotly.newPlot" not in str(output), cell.source


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_every_cell_was_run_in_order(path):
    """nbval compares nothing for a cell that was never run."""
    cells = nbformat.read(path, as_version=4).cells
    counts = [cell.execution_count for cell in cells if cell.cell_type == "code" and cell.source.strip()]
    assert counts == list(range(1, len(counts) + 1)), "run `make notebooks`"


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_every_claim_holds_and_no_cell_asserts(path):
    """nbval holds a claim's line as it is stored, so a cross must never be stored."""
    cells = [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]
    assert not [cell.source for cell in cells if re.search(r"^\s*assert ", cell.source, re.MULTILINE)]
    assert "Not true of the code" not in str([cell.outputs for cell in cells])
    assert "a kernel that works" not in str([cell.outputs for cell in cells])


def test_a_chapter_passes_plain_nbval_away_from_the_checkout(tmp_path):
    result = nbval(NOTEBOOKS / "03_fusion.ipynb", tmp_path)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize(
    ("chapter", "fault"),
    [
        pytest.param("02_sinh", WRONG_EXP, id="sinh-wrong-exp"),
        pytest.param("03_fusion", WRONG_EXP, id="fusion-wrong-exp"),
        pytest.param("01_add", EXTRA_TRANSFER, id="add-extra-transfer"),
        pytest.param("03_fusion", EXTRA_TRANSFER, id="fusion-extra-transfer"),
    ],
)
def test_a_fault_in_the_emulator_fails_a_chapter(chapter, fault, tmp_path):
    result = nbval(NOTEBOOKS / f"{chapter}.ipynb", tmp_path, fault)
    assert result.returncode == 1, result.stdout
    assert "Cell outputs differ" in result.stdout, result.stdout


def scratch_notebook(folder, *sources):
    folder.mkdir(exist_ok=True)
    path = Path(folder, "scratch.ipynb")
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in sources]), path)
    return path


def test_a_refresh_stores_what_nbval_expects_and_then_changes_nothing(tmp_path):
    sources = ("import ipywidgets\nprint(6 * 7)\nipywidgets.IntSlider(3)", "# NBVAL_RAISES_EXCEPTION\n1 / 0")
    path = scratch_notebook(tmp_path / "source", *sources)
    assert refresh(path)
    assert not refresh(path)
    printed, widget = nbformat.read(path, as_version=4).cells[0].outputs
    assert printed.text == "42\n"
    assert widget.data == {"text/plain": "IntSlider(value=3)"}
    result = nbval(path, tmp_path)
    assert result.returncode == 0, result.stdout


class CountingCamera:
    taken = 0

    def picture(self, subject):
        self.taken += 1
        return f"AAA{self.taken}"


def test_a_still_is_drawn_only_when_its_figure_changes_and_nbval_holds_its_numbers(tmp_path):
    sources = ("import workbench as wb\nwb.figures.bars({'a': 1})", "wb.figures.bars({'b': 2})")
    path, camera = scratch_notebook(tmp_path / "source", *sources), CountingCamera()

    def stills():
        return [
            [o.data["image/png"] for o in cell.outputs] for cell in nbformat.read(path, as_version=4).cells
        ]

    assert refresh(path, camera) and stills() == [["AAA1"], ["AAA2"]]
    path.write_text(path.read_text("utf-8").replace("'b': 2", "'b': 3"), "utf-8")
    assert "1 failed, 1 passed" in nbval(path, tmp_path).stdout
    assert refresh(path) and stills() == [["AAA1"], ["AAA2"]]
    assert refresh(path, camera) and stills() == [["AAA1"], ["AAA3"]]


@pytest.mark.parametrize(
    ("source", "cause"),
    [("1 / 0", "raised ZeroDivisionError"), ("display({'application/json': {}}, raw=True)", "as a widget")],
)
def test_a_failed_refresh_leaves_the_notebook_alone(tmp_path, source, cause):
    path = scratch_notebook(tmp_path, "print(1)", source)
    before = path.read_bytes()
    with pytest.raises(RefreshError, match=cause):
        refresh(path)
    assert path.read_bytes() == before
