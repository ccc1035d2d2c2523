"""Labs in JupyterLab and Chromium: key to repaint against a bare FigureWidget, a drag, and play."""

import shutil
import sys
import tempfile
from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any

import nbformat
from measuring import COMPARISON, chapters, ms, row, table

Move = Callable[[], object]

WINDOW = (1280, 720)
BARE_PRESSES = 7
FEWEST_MOVES = 3  # of each lab: its chapter is run again, in a new kernel, until there are so many
TARGET = 3
MENUS = ".widget-dropdown:not(.wb-core) select"
LABS = f".wb-lab:has(.noUi-handle, {MENUS})"
BARE = """
import ipywidgets, numpy as np, plotly.graph_objects as go
figure, slider = go.FigureWidget([go.Bar(y=np.arange(64.0))]), ipywidgets.IntSlider(0, 0, 10)
def move(change):
    figure.data[0].y = np.random.default_rng(change.new).random(64)
slider.observe(move, "value")
ipywidgets.VBox([slider, figure]).add_class("bare")
"""
# One probe for both sides: the frame after each change to the plots, until they have been still for a while.
WATCH = """(box, plots) => { window.watched = new Promise((resolve, reject) => {
    const seen = {scenes: 0}, target = box.querySelector(plots), stop = new AbortController();
    let timer = setTimeout(() => reject(new Error('the control changed nothing')), 30000);
    for (const kind of ['keydown', 'input', 'mouseup'])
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


def activate(box: Any) -> None:
    """The first focus in a cell makes JupyterLab redraw itself, which is no part of a move."""
    box.locator(f".noUi-handle, {MENUS}").first.focus()
    box.page.wait_for_timeout(500)


def key_to_repaint(box: Any, plots: str, move: Move) -> float:
    box.evaluate(WATCH, plots)
    move()
    seen = box.page.evaluate("window.watched")
    return float(seen["painted"] - seen["input"]) / 1000


def slider_moves(lab: Any) -> Iterator[tuple[Move, Move]]:
    """Each step that leads off the defaults, with the step back."""
    for handle in lab.locator(".noUi-handle").all():
        left, right = partial(handle.press, "ArrowLeft"), partial(handle.press, "ArrowRight")
        now, lowest, highest = (handle.get_attribute(f"aria-value{end}") for end in ("now", "min", "max"))
        if now != lowest:
            yield left, right
        if now != highest:
            yield right, left


def menu_moves(lab: Any) -> Iterator[tuple[Move, Move]]:
    """Each other choice, with the way back. In JupyterLab the arrow keys do not move a menu, so it is picked."""
    for menu in lab.locator(MENUS).all():
        now, count = menu.evaluate("menu => [menu.selectedIndex, menu.length]")
        for index in range(count):
            if index != now:
                yield partial(menu.select_option, index=index), partial(menu.select_option, index=now)


@dataclass
class Times:
    """Of one lab: the steps to settings that its kernel had never run, and those back to its defaults."""

    new: list[float] = field(default_factory=list)
    back: list[float] = field(default_factory=list)

    def measure(self, lab: Any) -> None:
        lab.evaluate("lab => lab.scrollIntoView({block: 'start'})")
        activate(lab)
        for there, back in list(slider_moves(lab)) or menu_moves(lab):
            self.new.append(key_to_repaint(lab, ".wb-canvas", there))
            self.back.append(key_to_repaint(lab, ".wb-canvas", back))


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
        with server.open(path, WINDOW) as notebook:
            notebook.run_all()
            notebook.page.wait_for_selector(".bare .bars .point", state="attached")
            box = notebook.page.locator(".bare")
            activate(box)
            press = partial(box.locator(".noUi-handle").press, "ArrowRight")
            return median(key_to_repaint(box, ".js-plotly-plot", press) for _ in range(BARE_PRESSES))


def play_and_drag(lab: Any, name: str) -> None:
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


def measure_chapter(server: Any, path: Path, bare: float) -> None:
    times: dict[int, Times] = defaultdict(Times)
    for turn in range(FEWEST_MOVES):
        with (
            tempfile.TemporaryDirectory() as folder,
            server.open(shutil.copy(path, Path(folder, f"{turn}_{path.name}")), WINDOW) as notebook,
        ):
            notebook.run_all()
            labs = notebook.page.locator(LABS).all()
            for number, lab in enumerate(labs, 1):
                if len(times[number].new) < FEWEST_MOVES:
                    times[number].measure(lab)
            playable = notebook.page.locator(".wb-lab:has(.noUi-handle):has(.wb-timeline)")
            if turn == 0 and playable.count():
                play_and_drag(playable.first, path.stem)
            if errors := notebook.errors():
                print(f"Errors in {path.stem}: {errors}", file=sys.stderr)
        if all(len(each.new) >= FEWEST_MOVES for each in times.values()):
            break
    for number, each in times.items():
        own = median(each.new)
        work = f"{path.stem}, lab {number}: key to last repaint, median of {len(each.new)} new settings"
        said = f"{ms(own)}; slowest {ms(max(each.new))}; back to the defaults {ms(median(each.back))}"
        ratio = f"{own / bare:.1f}x its time"
        row(work, said, f"bare FigureWidget: {ms(bare)}", ratio, f"within {TARGET}x", own <= TARGET * bare)


def report(options: Namespace) -> None:
    try:
        from browser import driver
    except ImportError as error:
        return print(f"\nSkipped ({error}; install the `dev` extra).")
    if not driver.find_chromium():
        return print("\nSkipped: there is no Chromium. Run `playwright install chromium`.")
    with driver.jupyterlab() as server:
        table(*COMPARISON)
        for path in chapters(options.chapter):
            measure_chapter(server, path, bare_widget(server))  # each time, since a machine's speed drifts
