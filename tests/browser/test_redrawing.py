"""What a move leaves for later: the plots that are off screen, and the hovers of those not pointed at."""

import pytest
from browser import rendered
from browser.test_jupyterlab import CELLS, expect, write_notebook

SOURCES = [
    *CELLS[:2],
    "wb.lab(run_add, tile=[128, 256, 512], size=4096, cores=1)",
    "wb.lab(lambda tile=4096: run_add(size=4096, tile=tile, cores=1), tile=[128, 4096])",
    """import numpy as np
from workbench import asc

@asc.jit
def count_up(y):
    out = asc.GlobalTensor()
    out.set_global_buffer(y)
    for i in range(8):
        out.set_value(i, i)

wb.lab(count_up[1](np.zeros(8, np.float32)))""",
    "wb.lab(run_add(size=128, tile=128, cores=1))",
]
HALF = 2  # bytes


@pytest.fixture(scope="module")
def notebook(server, tmp_path_factory):
    path = write_notebook(tmp_path_factory.mktemp("redrawing") / "redrawing.ipynb", SOURCES)
    with server.open(path, (1280, 400)) as opened:
        opened.run_all()
        yield opened
        assert not opened.errors()


@pytest.fixture
def lab(notebook):
    return notebook.page.locator(".wb-lab").first


def to_top(lab):
    lab.evaluate("lab => lab.scrollIntoView({block: 'start'})")


def move(notebook, lab):
    """Go to another tile with only the top of the lab in view. Returns how many tiles there then are."""
    to_top(lab)
    readout = lab.locator(".widget-readout")
    notebook.press(lab, "ArrowRight" if readout.inner_text() == "128" else "ArrowLeft")
    return 4096 // int(readout.inner_text())


def copies_out(lab):
    """How many the data flow shows."""
    labels = rendered.labels(lab.locator(".wb-dataflow"))
    return [int(label.split("×")[1].split()[0]) for label in labels if label.startswith("MTE3")]


def test_a_plot_off_screen_shows_nothing_old_and_the_new_run_when_scrolled_to(notebook, lab):
    flow = lab.locator(".wb-dataflow")
    for moves in (1, 2, 3):
        for _ in range(moves):
            tiles = move(notebook, lab)
            assert len(lab.evaluate(rendered.BARS)) == 4 * tiles
            expect(flow).not_to_be_in_viewport()
            assert not rendered.labels(flow)
        flow.scroll_into_view_if_needed()
        expect(flow.locator(".main-svg").first).to_be_visible()
        assert copies_out(lab) == [tiles]


def test_a_plot_off_screen_is_drawn_for_printing(notebook, lab):
    tiles = move(notebook, lab)
    assert not copies_out(lab)
    notebook.page.pdf()
    assert copies_out(lab) == [tiles]


def test_a_plot_that_was_put_off_follows_the_cursor(notebook, lab):
    move(notebook, lab)
    lab.locator(".wb-next").evaluate("button => button.click()")
    lab.locator(".wb-dataflow").scroll_into_view_if_needed()
    expect(lab.locator(".wb-dataflow .wb-layer polygon")).to_be_visible()
    arrow = lab.locator(".wb-dataflow .shape-group").nth(1)
    expect(arrow).to_have_css("opacity", "0.25")


def test_a_hover_is_of_the_new_run_whether_the_pointer_comes_or_stays(notebook, lab):
    mouse = notebook.page.mouse
    mouse.move(0, 0)
    for _ in range(2):
        tiles = move(notebook, lab)
        left, top, right, bottom = lab.evaluate(rendered.BARS)[0]["box"]
        mouse.move((left + right) / 2, (top + bottom) / 2)
        expect(lab.locator(".hovertext")).to_contain_text(f"{4096 // tiles * HALF} B")


def test_a_double_click_keeps_the_range_of_the_new_run(notebook, lab):
    graph = lab.locator(".wb-timeline .js-plotly-plot")
    for _ in range(2):
        move(notebook, lab)
        whole = graph.evaluate("graph => graph.layout.xaxis.range")
        box = lab.locator(".wb-timeline").bounding_box()
        notebook.page.mouse.dblclick(box["x"] + 300, box["y"] + 10, delay=30)
        notebook.page.wait_for_timeout(600)
        assert graph.evaluate("graph => graph.layout.xaxis.range") == whole


def test_a_run_with_fewer_shapes_keeps_none_of_the_last(notebook):
    lab = notebook.page.locator(".wb-lab").nth(1)
    drawing = "graph => [...graph.querySelectorAll('.shape-group path')].map(path => path.getAttribute('d'))"
    to_top(lab)
    graph = lab.locator(".wb-timeline .js-plotly-plot")
    of_one_tile = graph.evaluate(drawing)
    notebook.press(lab, "ArrowLeft")
    assert len(graph.evaluate(drawing)) > len(of_one_tile)
    notebook.press(lab, "ArrowRight")
    assert graph.evaluate(drawing) == of_one_tile


def test_a_change_of_theme_keeps_the_widths(notebook, lab):
    to_top(lab)
    widths = "graphs => graphs.map(graph => graph.layout.width)"
    before = lab.locator(".js-plotly-plot").evaluate_all(widths)
    change = "theme => window.jupyterapp.commands.execute('apputils:change-theme', {theme})"
    for theme, dark in (("JupyterLab Dark", 1), ("JupyterLab Light", 0)):
        notebook.page.evaluate(change, theme)
        expect(lab.locator(".wb-dark")).to_have_count(dark)
        expect(lab).to_be_visible()
        assert lab.locator(".js-plotly-plot").evaluate_all(widths) == before


def test_shapes_keep_their_order_when_only_some_change(notebook, lab):
    order = "graph => [...graph.querySelectorAll('.shape-group')].map(group => Number(group.dataset.index))"
    graph = lab.locator(".wb-memory_map .js-plotly-plot")
    notebook.page.mouse.move(0, 0)
    for _ in range(2):
        move(notebook, lab)
        graph.scroll_into_view_if_needed()
        assert graph.evaluate(order) == list(range(graph.evaluate("graph => graph.layout.shapes.length")))


def test_a_kernel_without_buffers_is_drawn(notebook):
    lab = notebook.page.locator(".wb-lab").nth(2)
    assert "Memory in use · no buffers" in rendered.labels(lab.locator(".wb-timeline"))
    expect(lab.locator(".wb-stale")).to_have_count(0)


def test_a_zoom_ends_at_one_cycle_and_keeps_its_labels(notebook):
    lab, mouse = notebook.page.locator(".wb-lab").nth(3), notebook.page.mouse
    canvas, timeline = lab.locator(".wb-canvas"), lab.locator(".wb-timeline")
    to_top(timeline)
    box = timeline.bounding_box()
    for _ in range(4):
        serial = canvas.get_attribute("data-serial")
        mouse.move(box["x"] + 60, box["y"] + 30)
        mouse.down()
        mouse.move(box["x"] + 80, box["y"] + 30, steps=3)
        mouse.up()
        expect(canvas).not_to_have_attribute("data-serial", serial)
        notebook.page.wait_for_timeout(400)  # or Plotly joins two drags, as a double click
    start, end = timeline.locator(".js-plotly-plot").evaluate("graph => graph.layout.xaxis.range")
    assert end - start == 1
    assert "Pipes · core 0" in rendered.labels(timeline)
