"""Clicks on the timeline, and the picture of one instruction, in real JupyterLab."""

import pytest
from browser import rendered
from browser.test_jupyterlab import CELLS, expect, write_notebook

SHOWN = {
    "lab": "wb.lab(masked_add, mask=[8, 40, 64])",
    "figure": "wb.figures.timeline(masked_add())",
    "library": "wb.lab(library_sigmoid())",
    "library figure": "wb.figures.timeline(library_sigmoid())",
}
# Where on the screen the first point of a trace lies whose hover has some words.
PLACE = """(canvas, [name, words]) => {
    const graph = [...canvas.querySelectorAll('.js-plotly-plot')].find(g => g.data.some(t => t.name === name));
    const trace = graph.data.find(t => t.name === name), i = trace.hovertext.findIndex(t => t.includes(words));
    const {xaxis: x, yaxis: y} = graph._fullLayout, box = graph.getBoundingClientRect();
    const middle = trace.base ? trace.base[i] + trace.x[i] / 2 : trace.x[i];
    return [box.left + x._offset + x.l2p(middle), box.top + y._offset + y.l2p(trace.y[i])];
}"""


@pytest.fixture(scope="module")
def shown(server, tmp_path_factory):
    cells = [*CELLS[:2], "from lane_kernels import *", *SHOWN.values()]
    path = write_notebook(tmp_path_factory.mktemp("instruction") / "instruction.ipynb", cells)
    with server.open(path, (1280, 720)) as notebook:
        notebook.run_all()
        yield dict(zip(SHOWN, notebook.page.locator(".wb-canvas").all(), strict=True))
        assert not notebook.errors()


def point_at(canvas, trace, words):
    plot = canvas.locator(".wb-instruction" if trace == "cells" else ".wb-timeline, .wb-figure")
    box = plot.bounding_box()
    canvas.page.mouse.move(box["x"] + 2, box["y"] + box["height"] / 2)  # a lab's hovers come with the pointer
    x, y = canvas.evaluate(PLACE, [trace, words])
    canvas.page.mouse.move(x - 1, y)
    canvas.page.mouse.move(x, y)
    expect(canvas.locator(".hovertext")).to_have_count(1)
    return x, y


def click(canvas, trace, words):
    canvas.locator(".wb-timeline, .wb-figure").scroll_into_view_if_needed()
    canvas.page.wait_for_timeout(400)  # or Plotly joins it with the last one, as a double click
    canvas.page.mouse.click(*point_at(canvas, trace, words))


@pytest.mark.parametrize("where", ["lab", "figure"])
def test_a_bar_opens_its_instruction_and_close_closes_it(shown, where):
    canvas = shown[where]
    picture = canvas.locator(".wb-instruction")
    click(canvas, "instructions", "<b>add</b>")
    expect(picture).to_contain_text("40 on in each")
    expect(picture).to_be_in_viewport(ratio=0.95)
    assert not rendered.flaws(picture)
    point_at(canvas, "cells", "repeat 1, lane 2<")
    expect(picture.locator(".wb-linked")).to_have_count(3)
    expect(picture.locator(".hovertext")).to_contain_text("dst [66] = 66.5")
    if where == "lab":
        canvas.page.locator(".noUi-handle").press("ArrowRight")
        expect(picture).to_contain_text("64 on in each")
    picture.get_by_text("Next").click()
    expect(picture).to_contain_text("touches no data")
    picture.get_by_text("Close").click()
    expect(picture).to_have_count(0)


@pytest.mark.parametrize("where", ["library", "library figure"])
def test_a_span_zooms_in_to_its_call(shown, where):
    canvas = shown[where]
    graph = canvas.locator(":is(.wb-timeline, .wb-figure) .js-plotly-plot")
    graph.locator("..").hover()
    span = graph.evaluate("graph => graph.data.find(trace => trace.name === 'calls').customdata[0]")
    click(canvas, "calls", "sigmoid")
    canvas.page.wait_for_function(
        "([graph, span]) => String(graph.layout.xaxis.range) === String(span)",
        arg=[graph.element_handle(), span],
    )
    click(canvas, "instructions", "<b>exp</b>")
    expect(canvas.locator(".wb-instruction")).to_contain_text("part of sigmoid")
    assert graph.evaluate("graph => graph.layout.xaxis.range") == span


@pytest.mark.parametrize("where", ["library", "library figure"])
def test_a_double_click_on_a_span_goes_back_and_not_in(shown, where):
    canvas = shown[where]
    plot = canvas.locator(".wb-timeline, .wb-figure")
    plot.scroll_into_view_if_needed()
    for _ in range(2):  # the second time, from the whole run
        canvas.page.mouse.dblclick(*point_at(canvas, "calls", "sigmoid"), delay=30)
        canvas.page.wait_for_timeout(1500)
        assert plot.locator(".js-plotly-plot").evaluate("graph => graph.layout.xaxis.range[0]") == 0


def test_a_click_beside_a_bar_opens_it_and_a_far_one_does_not(shown):
    canvas = shown["figure"]
    canvas.locator(".wb-figure").scroll_into_view_if_needed()
    _, y = canvas.evaluate(PLACE, ["instructions", "<b>add</b>"])
    boxes = [bar.bounding_box() for bar in canvas.locator(".wb-figure .bars .point path").all()]
    left = min(box["x"] for box in boxes if box["y"] < y < box["y"] + box["height"])
    for beside, opened in ((40, 0), (8, 1)):
        canvas.page.mouse.click(left - beside, y)
        canvas.page.wait_for_timeout(1000)
        expect(canvas.locator(".wb-instruction")).to_have_count(opened)
    expect(canvas.locator(".wb-instruction")).to_contain_text("40 on in each")
