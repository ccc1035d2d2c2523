"""Labs in JupyterLab and Chromium: key to repaint against a bare FigureWidget, a drag, and play."""

import sys
import tempfile
from argparse import Namespace
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any

import nbformat
from measuring import COMPARISON, chapters, ms, row, table

PRESSES = 7
BARE = """
import ipywidgets, numpy as np, plotly.graph_objects as go
figure, slider = go.FigureWidget([go.Bar(y=np.arange(64.0))]), ipywidgets.IntSlider(5, 0, 10)
def move(change):
    figure.data[0].y = np.random.default_rng(change.new).random(64)
slider.observe(move, "value")
ipywidgets.VBox([slider, figure]).add_class("bare")
"""
# One probe for both sides: the frame after each change to the plots, until they have been still for a while.
WATCH = """(box, plots) => { window.watched = new Promise((resolve, reject) => {
    const seen = {scenes: 0}, target = box.querySelector(plots), stop = new AbortController();
    let timer = setTimeout(() => reject(new Error('the slider changed nothing')), 30000);
    for (const kind of ['keydown', 'mouseup'])
        addEventListener(kind, e => (seen.input = e.timeStamp, seen.dragged = kind === 'mouseup'),
            {capture: true, signal: stop.signal});
    const finish = () => {
        const settled = performance.now() - seen.input > 1000 || seen.painted > seen.input && !seen.dragged;
        if (!settled || box.querySelector('.wb-stale')) return timer = setTimeout(finish, 100);
        observer.disconnect(), stop.abort(), resolve(seen);
    };
    const observer = new MutationObserver(changes => {
        if (changes.some(change => change.attributeName === 'data-serial'))
            seen.scenes++, seen.late = (seen.late ?? 0) + Boolean(seen.input);
        requestAnimationFrame(() => setTimeout(() => seen.painted = performance.now()));
        clearTimeout(timer);
        timer = setTimeout(finish, 400);
    });
    observer.observe(target, {subtree: true, childList: true, attributes: true});
}) }"""
PLAY = """lab => new Promise(resolve => {
    const button = lab.querySelector('.wb-play'), frames = [];
    const tick = now => {
        frames.push(now);
        if (now - frames[0] < 2000) return requestAnimationFrame(tick);
        button.click();
        resolve(frames);
    };
    button.click();
    requestAnimationFrame(tick);
})"""


def key_to_repaint(box: Any, plots: str) -> float:
    """The median time of a step from the neighbouring position of the first slider to its default."""
    handle = box.locator(".noUi-handle").first
    handle.evaluate("handle => handle.scrollIntoView({block: 'start'})")
    at_end = handle.get_attribute("aria-valuenow") == handle.get_attribute("aria-valuemax")
    times = []
    for key in (["ArrowLeft", "ArrowRight"] if at_end else ["ArrowRight", "ArrowLeft"]) * PRESSES:
        box.evaluate(WATCH, plots)
        handle.press(key)
        seen = box.page.evaluate("window.watched")
        times.append((seen["painted"] - seen["input"]) / 1000)
    return median(times[1::2])


def drag(lab: Any) -> tuple[int, dict[str, Any]]:
    """Drag the first slider to and fro. Returns how often its value changed, and what the probe saw."""
    handle, mouse = lab.locator(".noUi-handle").first, lab.page.mouse
    handle.hover()
    track = lab.locator(".noUi-base").first.bounding_box()
    grip = handle.bounding_box()
    home = grip["x"] + grip["width"] / 2
    y = grip["y"] + grip["height"] / 2
    handle.evaluate(
        """handle => { window.moves = 0; new MutationObserver(changes => window.moves +=
            changes[0].oldValue !== handle.getAttribute('aria-valuenow')
        ).observe(handle, {attributeFilter: ['aria-valuenow'], attributeOldValue: true}) }"""
    )
    lab.evaluate(WATCH, ".wb-canvas")
    mouse.down()
    ends = sorted([track["x"], track["x"] + track["width"]], key=lambda x: abs(x - home))
    for x in [*ends * 4, home]:  # home from the far end, so that the value changes until the release
        mouse.move(x, y, steps=6)
    mouse.up()
    seen = lab.page.evaluate("window.watched")
    return lab.page.evaluate("window.moves"), seen


def bare_widget(server: Any) -> float:
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "bare.ipynb")
        nbformat.write(
            nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(BARE)], metadata=kernel), path
        )
        with server.open(path) as notebook:
            notebook.run_all()
            notebook.page.wait_for_selector(".bare .bars .point", state="attached")
            return key_to_repaint(notebook.page.locator(".bare"), ".js-plotly-plot")


def measure_lab(notebook: Any, name: str, bare: float) -> None:
    notebook.run_all()
    lab = notebook.page.locator(".wb-lab:has(.noUi-handle)").first
    own = key_to_repaint(lab, ".wb-canvas")
    cells = ms(own), f"bare FigureWidget: {ms(bare)}", f"{own / bare:.1f}x its time"
    row(f"{name}: key to last repaint", *cells, "within 4x; aim for 2x", own <= 4 * bare)
    frames = lab.evaluate(PLAY)
    rate = 1000 * (len(frames) - 1) / (frames[-1] - frames[0])
    longest = max(after - before for before, after in pairwise(frames)) / 1000
    row(f"{name}: play", f"{rate:.0f} frames/s, longest {ms(longest)}", "", "", "30 frames/s", rate >= 30)
    moves, seen = drag(lab)
    late = seen.get("late", 0)
    wait = max(0, seen["painted"] - seen["input"]) / 1000
    said = f"{seen['scenes']} repaints, {late} after release, the last after {ms(wait)}"
    # At release, one scene may be painting, one running in the kernel, and one value waiting to be sent.
    row(f"{name}: drag over {moves} values", said, "", "", "at most 3 after release", late <= 3)
    if errors := notebook.errors():
        print(f"Errors in {name}: {errors}", file=sys.stderr)


def report(options: Namespace) -> None:
    try:
        from browser import driver
    except ImportError as error:
        return print(f"\nSkipped ({error}; install the `dev` extra).")
    if not driver.find_chromium():
        return print("\nSkipped: there is no Chromium. Run `playwright install chromium`.")
    with driver.jupyterlab() as server:
        bare = bare_widget(server)
        table(*COMPARISON)
        for path in chapters(options.chapter or [1, 3, 5]):
            with server.open(path) as notebook:
                measure_lab(notebook, path.stem, bare)
