"""Every control of every chapter's labs at both ends, and every preset, with no browser."""

import json
from pathlib import Path

import pytest

import workbench as wb
from workbench.labs.live import Lab

CHAPTERS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))


def check(lab, what):
    if lab.error is not None and not isinstance(lab.error, wb.KernelError):
        raise AssertionError(f"{lab} fails with {what}") from lab.error
    assert json.loads(lab.children[-1].scene)["plots"], f"{lab} is blank with {what}"


def exercise(lab):
    check(lab, "its defaults")
    for name, control in lab.controls.items():
        start = control.index
        for index in (0, len(control.options) - 1, start):
            control.index = index
            check(lab, f"{name}={control.label}")
    for title, button in lab.presets.items():
        serial = lab.children[-1].serial
        button.click()
        assert lab.children[-1].serial == serial + 1, f"preset {title!r} did not redraw {lab}"
        check(lab, f"preset {title!r}")


@pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda path: path.stem)
def test_controls_work_at_both_ends(chapter, shell, monkeypatch):
    labs, build = [], Lab.__init__
    monkeypatch.setattr(Lab, "__init__", lambda self, *args: (build(self, *args), labs.append(self))[0])
    cells = [cell for cell in json.loads(chapter.read_text("utf-8"))["cells"] if cell["cell_type"] == "code"]
    for cell in cells:
        result = shell.run_cell("".join(cell["source"]), store_history=True)
        if "raises-exception" not in cell["metadata"].get("tags", []):
            result.raise_error()
    assert len(labs) >= sum("wb.lab(" in "".join(cell["source"]) for cell in cells)
    for lab in labs:  # after Run All, as a learner finds them: later cells may have rebound names
        assert "Out of date" not in lab.children[-1].scene, lab._text_form()
        exercise(lab)
