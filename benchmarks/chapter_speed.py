"""Run All for each chapter in a fresh Jupyter kernel, and the slowest position of each lab."""

import json
import os
import subprocess
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.manager import start_new_kernel
from measuring import ROOT, chapters, mb, ms, resident_bytes, row, seconds, table

COLLECT = "import ipywidgets as _w; _widgets = []; _w.Widget.on_widget_constructed(_widgets.append)"


@contextmanager
def kernel(folder: Path) -> Iterator[tuple[Callable[..., None], int]]:
    """A function that runs code in a new kernel, and the kernel's process id."""
    path = os.pathsep.join([str(ROOT), str(ROOT / "benchmarks")])
    environment = os.environ | {"WORKBENCH_CACHE": str(folder / "cache"), "PYTHONPATH": path}
    manager, client = start_new_kernel(cwd=str(folder), env=environment, stderr=subprocess.DEVNULL)

    def execute(code: str, may_raise: bool = False) -> None:
        reply = client.execute_interactive(code, timeout=600, output_hook=lambda _: None, stop_on_error=False)
        if (content := reply["content"])["status"] != "ok" and not may_raise:
            raise RuntimeError(f"{content.get('ename')}: {content.get('evalue')}, from:\n{code}")

    try:
        yield execute, manager.provisioner.pid
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def run_all(path: Path, name: str, folder: Path, search: bool) -> list[dict[str, Any]]:
    """Print the chapter's row. With `search`, return the slowest position of each of its labs."""
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    with kernel(folder) as (execute, pid):
        with resident_bytes(pid) as samples:
            start = time.perf_counter()
            execute(COLLECT)
            times = [
                seconds(execute, c.source, "raises-exception" in c.metadata.get("tags", [])) for c in cells
            ]
            total = time.perf_counter() - start
        slowest = f"[{times.index(max(times)) + 1}]: {max(times):.1f} s"
        peak = max(samples)
        most = 10 if search else 6  # only a chapter with C++ has a run without the search: its cold one
        row(
            name,
            f"{total:.1f} s",
            slowest,
            mb(peak),
            f"under {most} s and 500 MB",
            total < most and peak < 5e8,
        )
        if not search:
            return []
        execute(f"import slider_search; slider_search.save(_widgets, {str(folder / 'labs.json')!r})")
    return json.loads((folder / "labs.json").read_text())


def report(options: Namespace) -> None:
    table("Chapter", "Run All", "Slowest cell", "Peak RSS, with the compiler", "Target", "Met")
    labs = {}
    for path in chapters(options.chapter):
        with tempfile.TemporaryDirectory() as temporary:
            folder, name = Path(temporary), path.stem
            if "%%ascendc" in path.read_text("utf-8"):
                run_all(path, f"{name}, cold cache", folder, search=False)
                name += ", warm cache"
            labs[path.stem] = run_all(path, name, folder, search=True)
    table("Lab", "Default", "Slowest position found", "Tried", "Kernel time", "Of it, plots", "Target", "Met")
    for name, found in labs.items():
        for number, lab in enumerate(found, 1):
            cells = lab["setting"], str(lab["tried"]), ms(lab["seconds"]), ms(lab["drawing"])
            row(f"{name}, lab {number}", ms(lab["default"]), *cells, "under 1 s", lab["seconds"] < 1)
