"""Run All goes to the end of a chapter, whatever the learner has done to its kernels."""

import json
from pathlib import Path

import pytest

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
CHAPTERS = sorted(NOTEBOOKS.glob("*.ipynb"))
RELEASED = sorted((Path(__file__).parent / "released").glob("chapters-*/*.ipynb"))

EDITS = {
    "wrong numbers": {
        "asc.add(": "asc.mul(",
        "asc.exp": "asc.ln",
        "asc.MmadParams(m, ": "asc.MmadParams(16, ",
        "Add(zLocal": "Mul(zLocal",
        "x_local, 0, mask, repeats": "x_local, 1, mask, repeats",
        "mm.iterate_all(kit.in_gm(c + row * t.n + column))": "pass",
        "asc.muls(tile, tile, SCALE": "asc.muls(tile, tile, 1",
    },
    "a stop": {
        "asc.TPipe()": "[asc.TPipe(), asc.TPipe()][0]",
        "inX.EnQue(xLocal);": "",
        "kit.Desk()": "[kit.Desk(), kit.Desk()][0]",
    },
    "a Python error": {
        "asc.data_copy(": "asc.datacopy(",
        "asc.add(": "asc.plus(",
        "desk.store(": "desk.save(",
        "mm.iterate_all(": "mm.iterateall(",
    },
}
FIXES = {
    "self.out_y.deque(asc.half), self.tile)": "y_local := self.out_y.deque(asc.half), self.tile)\n"
    "        self.out_y.free_tensor(y_local)",
    "return self.tile\n": "return self.tile * 2\n",
    "y_local[1:], x_local[1:], self.tile - 1": "y_local, x_local, self.tile",
    "        return x_local\n": "        self.in_x.enque(x_local)\n        return self.in_x.deque(asc.half)\n",
    "asc.add(y_local, y_local, x_local": "asc.duplicate(y_local, 0, self.tile)\n        asc.add(y_local, y_local, x_local",
    "asc.adds(y_local[16:], y_local, 0, self.tile - 16)": "pass",
    "return 0\n": "return super().start()\n",
}


def code_of(path):
    cells = json.loads(path.read_text("utf-8"))["cells"]
    return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]


def edited(cells, replacements):
    for old, new in replacements.items():
        cells = [cell.replace(old, new) for cell in cells]
    return cells


def lesson(path):
    return [cell for cell in code_of(path) if "exercises.check(" not in cell]


def run_all(shell, cells):
    for cell in cells:
        shell.run_cell(cell, store_history=True).raise_error()


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_no_cell_raises_after_an_edit(path, edit, shell, capsys):
    cells = edited(lesson(path), EDITS[edit])
    if cells == lesson(path):
        pytest.skip("the chapter has no such line")
    run_all(shell, cells)
    assert "a kernel that works" in capsys.readouterr().out, (
        "the questions should wait for a kernel that passes"
    )


def test_the_debugging_chapter_takes_its_own_fixes(shell):
    cells = lesson(NOTEBOOKS / "07_debugging.ipynb")
    assert all(any(old in cell for cell in cells) for old in FIXES)
    run_all(shell, edited(cells, FIXES))
    for version in (
        "NeverFrees",
        "TooSmall",
        "SkipsOne",
        "NoHandOver",
        "AssumesZeros",
        "Shifts",
        "SameShare",
    ):
        assert shell.ev(f"attempt({version})").passed, version
    assert list(shell.ev("questions")) == ["At which tile size is the sound kernel slowest?"]


def test_the_debugging_lab_shows_all_ten_faults(shell):
    cells = lesson(NOTEBOOKS / "07_debugging.ipynb")
    run_all(shell, [cell.replace("wb.lab(", "lab = wb.lab(") for cell in cells])
    lab, shown = shell.ev("lab"), []
    for button in lab.presets.values():
        button.click()
        shown.append(lab.runs[""].findings[0].rule)
    assert len(set(shown)) == len(shown) == 10


def test_the_tiling_lab_can_fail(shell):
    cells = lesson(NOTEBOOKS / "06_tiling.ipynb")
    last = next(number for number, cell in enumerate(cells) if "wb.lab(" in cell)
    run_all(shell, [cell.replace("wb.lab(", "lab = wb.lab(") for cell in cells[: last + 1]])
    lab, passed = shell.ev("lab"), []
    for button in lab.presets.values():
        button.click()
        passed.append(lab.runs[""].passed)
    assert passed == [True, False, False]


def test_any_cell_of_the_cpp_chapter_may_run_twice(shell):
    cells = lesson(NOTEBOOKS / "08_cpp.ipynb")
    run_all(shell, [cell for cell in cells for _ in range(1 if "wb.verify" in cell else 2)])
    assert shell.ev("run.passed")


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_released_chapter_still_runs(path, shell):
    """These are the code cells of the chapters that learners already have, with their own assertions."""
    run_all(shell, code_of(path))
    assert shell.execution_count > 10
