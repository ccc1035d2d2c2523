"""What nbval cannot see: plots that paint and sliders that move them, in real JupyterLab."""

import os
from pathlib import Path

import nbformat
import pytest

if not os.environ.get("CI"):
    pytest.importorskip("playwright", reason="the browser tests need Playwright")

from browser import driver, rendered
from playwright.sync_api import expect

CHAPTERS = sorted((driver.ROOT / "notebooks").glob("*.ipynb"))
CELLS = [
    f"import sys; sys.path.insert(0, {str(Path(__file__).parents[1])!r})",
    "import workbench as wb\nfrom kernels import run_add",
    "wb.lab(run_add, tile=[32, 128, 4096, 16384, 32768], size=32768, cores=1)",
    "wb.figures.timeline(run_add())",
]
expect.set_options(timeout=60_000)


def write_notebook(path, sources):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), path)
    return path


@pytest.fixture(scope="module")
def notebook(server, tmp_path_factory):
    path = write_notebook(tmp_path_factory.mktemp("browser") / "scratch.ipynb", CELLS)
    with server.open(path) as opened:
        opened.run_all()
        yield opened
        assert not opened.errors()


@pytest.fixture
def lab(notebook):
    """The scratch notebook's lab, with tiles of 128."""
    lab = notebook.page.locator(".wb-lab")
    while (tile := int(lab.locator(".widget-readout").inner_text())) != 128:
        notebook.press(lab, "ArrowLeft" if tile > 128 else "ArrowRight")
    return lab


def test_plots_appear_and_a_slider_changes_them(notebook, lab):
    expect(notebook.page.locator(".js-plotly-plot")).to_have_count(4)
    expect(lab).to_contain_text("768 transfers")
    notebook.press(lab, "ArrowRight")
    expect(lab).to_contain_text("24 transfers")
    assert len(lab.evaluate(rendered.BARS)) == 32


def test_an_overflow_explains_itself(notebook, lab):
    for _ in range(3):
        notebook.press(lab, "ArrowRight")
    expect(lab).to_contain_text("the largest tile that fits is 16384")
    expect(lab.locator(".wb-memory_map")).to_contain_text("192 KiB over")
    expect(lab.locator(".wb-timeline")).to_have_count(0)


def test_the_newest_value_wins(lab):
    for key in ["ArrowLeft", "ArrowRight"] * 6 + ["ArrowRight"]:
        lab.locator(".noUi-handle").press(key)
    expect(lab).to_contain_text("24 transfers")
    expect(lab.locator(".wb-progress")).to_be_hidden()


def test_the_player_shows_the_line_and_lights_the_diagram(notebook, lab):
    notebook.press(lab, "ArrowRight")
    lab.locator(".wb-next").click()
    expect(lab.locator(".wb-code")).to_contain_text("asc.data_copy(x_local")
    expect(lab.locator(".wb-dataflow .wb-layer polygon")).to_have_count(1)
    clock = lab.locator(".wb-clock")
    before = clock.inner_text()
    lab.locator(".wb-play").click()
    expect(clock).not_to_have_text(before)


def test_zooming_brings_back_single_instructions(notebook, lab):
    notebook.press(lab, "ArrowLeft")
    timeline = lab.locator(".wb-timeline")
    expect(timeline).to_contain_text("merged")
    timeline.scroll_into_view_if_needed()
    box, mouse = timeline.bounding_box(), notebook.page.mouse
    mouse.move(box["x"] + 300, box["y"] + 60)
    mouse.down()
    mouse.move(box["x"] + 340, box["y"] + 60, steps=4)
    mouse.up()
    expect(timeline).to_contain_text("colour: tile")
    expect(lab.locator(".wb-clock")).to_have_text("zoomed in")
    notebook.page.wait_for_timeout(500)  # or Plotly counts the drag as the first of the two clicks
    mouse.dblclick(box["x"] + 300, box["y"] + 60, delay=30)
    expect(timeline).to_contain_text("merged")
    expect(lab.locator(".wb-clock")).to_have_text("whole run")


def test_the_profile_tab_follows_the_slider_and_gives_the_plots_back(notebook, lab):
    profile = lab.locator(".wb-profile")
    expect(profile).to_have_count(0)
    lab.get_by_role("button", name="Profile").click()
    expect(profile).to_contain_text("asc.add(z_local")
    expect(lab.locator(".wb-plot")).to_have_count(0)
    before = profile.inner_text()
    notebook.press(lab, "ArrowRight")
    cycles = lab.locator(".wb-verdict").inner_text().split("about ")[1].split(" (")[0]
    assert cycles in profile.inner_text() and cycles not in before
    assert profile.evaluate("page => page.scrollWidth <= page.clientWidth")
    lab.get_by_role("button", name="Plots").click()
    expect(profile).to_have_count(0)
    expect(lab.locator(".wb-play")).to_be_visible()
    assert rendered.labels(lab.locator(".wb-timeline"))


def test_a_reload_recovers(notebook, lab):
    notebook.reload()
    expect(notebook.page.locator(".js-plotly-plot")).to_have_count(4)
    notebook.press(lab, "ArrowRight")
    expect(lab).to_contain_text("24 transfers")


@pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda path: path.stem)
def test_a_chapter_paints_and_its_first_slider_works(server, chapter):
    with server.open(chapter, (1280, 720)) as notebook:
        notebook.run_all()
        canvases = notebook.page.locator(".wb-canvas").all()
        assert canvases
        for canvas in canvases:
            assert canvas.locator(".js-plotly-plot :is(.trace, .shape-group)").count(), canvas.inner_text()
            assert not rendered.flaws(canvas)
        for lab in notebook.page.locator(".wb-lab:has(.wb-timeline)").all():
            lab.locator(".wb-next").click()  # the player is tallest when it shows lines
            assert rendered.spare_height(lab) >= 0
        if notebook.page.locator(".noUi-handle").count():
            lab = notebook.page.locator(".wb-lab:has(.noUi-handle)").first
            handle, before = lab.locator(".noUi-handle").first, notebook.plotted(lab)
            at_end = handle.get_attribute("aria-valuenow") == handle.get_attribute("aria-valuemax")
            notebook.press(lab, "ArrowLeft" if at_end else "ArrowRight")
            lab.locator(".wb-plot").first.scroll_into_view_if_needed()  # a long verdict may hide them all
            lab.locator(".wb-due").first.wait_for(state="detached")
            assert notebook.plotted(lab) != before
        assert not notebook.errors()


def test_a_long_sweep_shows_a_bar_and_removes_it(server, tmp_path):
    slow = "def slow(tile):\n    __import__('time').sleep(1.2)\n    return run_add(tile=tile)"
    cells = [*CELLS[:2], slow, "wb.sweep(slow, tile=[64, 128, 256, 512])"]
    with server.open(write_notebook(tmp_path / "sweep.ipynb", cells)) as notebook:
        notebook.page.evaluate("void window.jupyterapp.commands.execute('notebook:run-all-cells')")
        expect(notebook.page.locator(".widget-hprogress")).to_be_visible()
        expect(notebook.page.locator(".js-plotly-plot")).to_be_visible()
        expect(notebook.page.locator(".widget-hprogress")).to_have_count(0)
        notebook.reload()
        assert "model not found" not in notebook.page.locator(".jp-Notebook").inner_text()
