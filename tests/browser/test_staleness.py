"""What a learner reads when a result is not there, or not current, in real JupyterLab."""

import os
from pathlib import Path

import pytest

if not os.environ.get("CI"):
    pytest.importorskip("playwright", reason="the browser tests need Playwright")

from browser.test_jupyterlab import write_notebook
from playwright.sync_api import expect
from refresh_notebooks import refresh
from stills import Camera

HELPER = "def small():\n    return run_add(tile=4096, size=65536, cores=1)"
CELLS = [
    f"import sys, time; sys.path.insert(0, {str(Path(__file__).parents[1])!r})\n"
    "import workbench as wb\nfrom kernels import run_add",
    HELPER,
    "def compare(tile=8192):\n    return {'a': small(), 'b': run_add(tile=tile, size=65536, cores=1)}\n"
    "lab = wb.lab(compare, tile=[4096, 8192, 65536])\nlab",
    "wb.figures.bars({'fused': 2})",
    "wb.predict({'Is it?': True})",
    "pass",
]


@pytest.fixture(scope="module")
def chapter(driver_with_chromium, tmp_path_factory):
    path = write_notebook(tmp_path_factory.mktemp("stale") / "stale.ipynb", CELLS)
    with Camera() as camera:
        refresh(path, camera)
    return path


def test_a_chapter_from_its_stills_to_the_next_day(chapter, server):
    """One page serves every step, because opening one takes longer than all of them."""
    with server.open(chapter) as notebook:
        page = notebook.page
        lab, notes = page.locator(".wb-lab"), page.locator(".wb-note:visible")

        stills = page.locator(".jp-RenderedImage img")
        expect(stills).to_have_count(2)
        assert all(still.bounding_box()["height"] > 80 for still in stills.all())

        questions = page.locator(".jp-OutputArea").nth(4)
        expect(questions).to_contain_text("Is it? (yes / no)")
        expect(questions).not_to_contain_text("Is it? yes")

        notebook.run_all()
        expect(notes).to_have_count(0)
        notebook.press(lab, "ArrowRight")
        expect(lab).to_contain_text("a: ✓")
        expect(lab).to_contain_text("b: ✗ stopped: capacity")
        expect(lab.locator(".wb-timeline .trace").first).to_be_visible()

        notebook.run_cell(1, HELPER.replace("4096", "2048"))
        expect(lab).to_contain_text("Out of date: small changed")
        expect(lab).not_to_contain_text("✓")
        lab.get_by_text("Run again").click()
        expect(lab).to_contain_text("96 transfers")

        notebook.run_cell(5, "lab._draw = lambda *_: time.sleep(600)")
        lab.locator(".noUi-handle").press("ArrowLeft")
        expect(lab.locator(".wb-progress")).to_be_visible()
        notebook.kernel("interrupt")
        expect(lab.locator(".wb-head")).to_have_text("interrupted; move a control")
        expect(lab.locator(".wb-head")).to_have_css("opacity", "1")
        expect(lab.locator(".js-plotly-plot")).to_have_count(0)
        notebook.run_cell(5, "del lab._draw")
        notebook.press(lab, "ArrowLeft")
        expect(lab).to_contain_text("b: ✓")
        room, drawn = (
            lab.locator(part).first.bounding_box() for part in (".wb-timeline", ".wb-timeline .main-svg")
        )
        assert drawn["width"] == pytest.approx(room["width"], abs=2)

        notebook.kernel("restart")
        expect(notes.first).to_contain_text("tile=4096")
        notebook.reload(wait=False)
        expect(notes).to_have_count(3)
        expect(notes.first).to_contain_text("Run All Cells")
        expect(notes.first).to_contain_text("tile=4096")
        expect(notes.nth(1)).to_contain_text("fused → 2")
        assert "model not found" not in page.locator(".jp-Notebook").inner_text()
