"""Labels and layout as Chromium paints them, in a laptop's window with the file browser open."""

import pytest
from browser import rendered
from browser.test_jupyterlab import CELLS, expect, write_notebook

SOURCES = [
    *CELLS[:2],
    """from cube_kernels import run_matmul
def compare(m=1024):
    shape = (1024, 64, 256, 128, 64) if m == 1024 else (1984, 256, 32, 992, 16)
    return {"keep none": run_matmul(*shape), "keep B": run_matmul(*shape, "B")}
wb.lab(compare, m=[1024, 1984])""",
    "wb.figures.fractals(32, 48)",
    """import numpy as np
x = np.geomspace(1e-6, 11, 99)
wb.figures.lines(x, {"y": x**2}, "x", "error", log_x=True, log_y=True, marks={"one limit": 2, "another": 3})""",
]


@pytest.fixture(scope="module")
def notebook(server, tmp_path_factory):
    path = write_notebook(tmp_path_factory.mktemp("layout") / "layout.ipynb", SOURCES)
    with server.open(path, (1280, 720)) as opened:
        opened.page.evaluate("window.jupyterapp.shell.expandLeft()")
        opened.run_all()
        yield opened
        assert not opened.errors()


def all_labels(lab):
    """With those of the plots that are drawn only when they come into view."""
    lab.locator(".wb-tile_map").scroll_into_view_if_needed()
    expect(lab.locator(".wb-due")).to_have_count(0)
    return rendered.labels(lab)


def test_labels_come_back_after_a_redraw(notebook):
    lab = notebook.page.locator(".wb-lab")
    before = sorted(all_labels(lab))
    notebook.press(lab, "ArrowRight")
    assert "×8" not in all_labels(lab)
    notebook.press(lab, "ArrowLeft")
    assert sorted(all_labels(lab)) == before
    assert rendered.labels(lab.locator(".wb-tile_map")).count("×8") == 4  # each row of A fetches B's four


def test_l1_is_legible_and_fits_the_window_with_the_pipes_and_the_player(notebook):
    lab = notebook.page.locator(".wb-lab")
    notebook.press(lab, "ArrowRight")
    lab.locator(".wb-next").click()
    spare, flaws, labels = rendered.spare_height(lab), rendered.flaws(lab), rendered.labels(lab)
    notebook.press(lab, "ArrowLeft")
    assert spare >= 0 and not flaws
    assert {"■ a1 496 KiB", "■ b1 8 KiB", "■ b1 16 KiB"} <= set(labels)  # slivers too have name and size
    panels = [label.split("  ")[0] for label in labels if "in use  ■" in label]
    assert panels == ["keep none · L1 in use", "keep B · L1 in use"]


def test_no_label_of_a_figure_covers_another(notebook):
    fractals, chart = notebook.page.locator(".wb-figure").all()
    assert "fractals down," in rendered.labels(fractals) and "another" in rendered.labels(chart)
    assert not rendered.flaws(fractals) + rendered.flaws(chart)
