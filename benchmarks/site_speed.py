"""The static site: bytes before the first plot, and key to repaint against the same lab in a local JupyterLab."""

import tempfile
from argparse import Namespace
from pathlib import Path
from statistics import median
from typing import Any

from browser_speed import Times
from measuring import COMPARISON, chapters, mb, ms, row, table

MOST_BYTES = 45e6
PAGES = {"English": "", "Chinese": "lab-zh/index.html?path=zh/00_tour.ipynb"}


def bytes_to_first_plot(visit: Any, address: str) -> int:
    """A first visit: the tour opens, and Run All draws a plot."""
    from browser.static_site import draw_every_cell

    notebook = visit.open(address)
    draw_every_cell(notebook)
    notebook.page.evaluate("void window.jupyterapp.commands.execute('notebook:run-all-cells')")
    notebook.page.wait_for_selector(".wb-canvas .js-plotly-plot", state="attached")
    return visit.bytes_sent()


def repaint(notebook: Any) -> float:
    notebook.run_all()
    times = Times()
    times.measure(notebook.page.locator(".wb-lab:has(.noUi-handle)").first)
    return median(times.new)


def report(options: Namespace) -> None:
    try:
        from browser import driver, static_site
    except ImportError as error:
        return print(f"\nSkipped ({error}; install the `dev` extra).")
    if not driver.find_chromium():
        return print("\nSkipped: there is no Chromium. Run `playwright install chromium`.")
    with tempfile.TemporaryDirectory() as folder:
        site = static_site.build(Path(folder, "site"))
        table(*COMPARISON)
        for language, address in PAGES.items():
            with static_site.visiting(site) as visit:
                size = bytes_to_first_plot(visit, address)
            work = f"{language}: fetched before the first plot"
            row(work, mb(size), "", "", f"at most {mb(MOST_BYTES)}", size <= MOST_BYTES)
        for path in chapters(options.chapter or [1, 3, 5]):
            with driver.jupyterlab() as server, server.open(path) as notebook:
                local = repaint(notebook)
            with static_site.visiting(site) as visit:
                own = repaint(visit.chapter(path.name))
            cells = ms(own), f"local JupyterLab: {ms(local)}", f"{own / local:.1f}x its time"
            row(f"{path.stem}: key to last repaint", *cells, "within 3x", own <= 3 * local)
