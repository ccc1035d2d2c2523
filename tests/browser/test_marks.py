"""The plots that marks.js draws, against Plotly's picture of the same traces."""

import io
import json
from importlib.resources import files

import numpy as np
import pytest
import stills
from browser import rendered
from cube_kernels import run_matmul, run_mixed
from faulty_kernels import run_faulty
from kernels import run_add
from lane_kernels import library_sigmoid
from PIL import Image

import workbench as wb
from workbench.figures.canvas import Canvas

HOSTILE = '<img src=x onerror="document.title=1">&amp;'
RUNS = {
    "merged": lambda: run_add(size=2**15, tile=32, cores=1),
    "cube": lambda: {"none": run_matmul(256, 64, 64, 128, 32), "B": run_matmul(256, 64, 64, 128, 32, "B")},
    "faults": lambda: {rule: run_faulty(rule) for rule in ("overflow", "uninitialized", "no-free-buffer")},
    "library": library_sigmoid,
    "mixed": run_mixed,
}


@pytest.fixture(scope="module")
def page(driver_with_chromium):
    with driver_with_chromium.browsing(None, "", "") as server:
        page = server.browser.new_page(viewport={"width": stills.WIDTH, "height": 1200})
        page.set_content(stills.PAGE)
        page.add_script_tag(content=(files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8"))
        yield page


def plots_of(runs):
    return {plot["name"]: plot for plot in json.loads(wb.lab(runs).children[-1].scene)["plots"]}


def show(page, plot):
    canvas = Canvas()
    canvas.draw([plot | {"layout": plot["layout"] | {"width": 500}}])
    page.evaluate(stills.DRAW, {"state": canvas.get_state(), "setting": ""})
    page.wait_for_selector(".wb-canvas[data-serial]", state="attached")
    return page.locator(".wb-plot > :first-child")


def pixels(page, plot):
    area = show(page, plot).bounding_box() | {"width": 500}
    return np.asarray(Image.open(io.BytesIO(page.screenshot(clip=area))).convert("RGB"), int)


def strays(one, other):
    """How many pixels of one picture have a colour unlike any at or beside that place in the other."""
    around = np.array(
        [np.roll(other, (down, across), (0, 1)) for down in (-1, 0, 1) for across in (-1, 0, 1)]
    )
    return ((one < around.min(axis=0) - 40) | (one > around.max(axis=0) + 40)).any(axis=2).sum()


@pytest.mark.parametrize("case", RUNS)
def test_each_plot_looks_as_plotly_draws_it(page, case):
    for name, plot in plots_of(RUNS[case]()).items():
        ours = pixels(page, plot)
        assert page.locator(".wb-marks").count() == 1
        words = sorted(rendered.labels(page.locator(".wb-plot")))
        theirs = pixels(page, plot | {"name": "figure"})
        assert words == sorted(rendered.labels(page.locator(".wb-plot"))), name
        assert strays(ours, theirs) + strays(theirs, ours) < 40, name  # letters are smoothed differently


def test_hover_gives_the_bytes_in_use_and_goes_with_the_pointer(page):
    plot = plots_of(run_add())["timeline"]
    band = next(trace for trace in plot["data"] if "hovertemplate" in trace)
    peak = int(np.argmax(band["customdata"]))
    graph = show(page, plot)
    x, y = graph.evaluate(
        """(graph, [x, y]) => {
            const {xaxis, yaxis2} = graph._fullLayout, box = graph.getBoundingClientRect();
            return [box.left + xaxis._offset + xaxis.l2p(x), box.top + yaxis2._offset + yaxis2.l2p(y)];
        }""",
        [band["x"][peak], band["y"][peak]],
    )
    page.mouse.move(x, y)
    tip = page.locator(".wb-tip")
    assert tip.inner_text() == f"UB: {band['customdata'][peak]:,} B at cycle {band['x'][peak]:,}"
    page.mouse.move(800, 1100)
    assert tip.is_hidden()


def test_a_learners_words_stay_text(page):
    plot = plots_of({HOSTILE[:30]: run_add(), "other": run_add()})["dataflow"]
    plot["data"][-1]["text"][1] = HOSTILE  # as if it had not been escaped
    graph = show(page, plot)
    assert {f"{HOSTILE[:30]} · core 0", HOSTILE.removesuffix("amp;")} <= set(
        graph.locator("text").all_text_contents()
    )
    assert not page.locator("img, image").count()
