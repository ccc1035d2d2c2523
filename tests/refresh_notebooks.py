"""Run chapters and store their outputs: the text, which nbval compares, and a still of each lab and figure.

    python tests/refresh_notebooks.py [--text-only | --redraw] [NOTEBOOK ...]

Outputs are recorded from the kernel's messages as nbval reads them. A chapter holds no widget state or plot
data. A still is drawn only when what it shows has changed, so a second refresh changes nothing.
"""

import argparse
import hashlib
import os
import sys
from collections import Counter
from pathlib import Path

import nbformat
from nbval.kernel import CURRENT_ENV_KERNEL_NAME, start_new_kernel
from nbval.plugin import find_comment_markers, find_metadata_tags
from stills import Camera, Widgets, digest

NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"
CELL_TIMEOUT_SECONDS = 600
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
PNG = "image/png"
VOLATILE_CELL_METADATA = ("execution", "collapsed", "scrolled", "trusted")
METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


class RefreshError(Exception):
    """A cell failed, or showed something that a chapter may not store."""


def record(outputs, widgets, message):
    """Append what a kernel message shows, if anything, to a cell's outputs."""
    widgets.follow(message)
    if message["msg_type"] not in ("stream", "display_data", "execute_result", "error"):
        return
    output = nbformat.v4.output_from_msg(message)
    if "data" in output:
        output.metadata = {}
        if not output.data.keys() - {WIDGET_VIEW}:  # a progress bar, or the place for a widget's note
            return
    if output.output_type == "stream" and outputs and outputs[-1].get("name") == output.name:
        outputs[-1].text += output.text
    else:
        outputs.append(output)


def run_cell(client, cell, widgets):
    """Replace a code cell's outputs with those of a new run, honouring nbval's tags and comments."""
    options = dict(find_metadata_tags(cell.metadata)) | dict(find_comment_markers(cell.source))
    cell.outputs, cell.execution_count = [], None
    if options.get("skip") or not cell.source.strip():
        return
    reply = client.execute_interactive(
        cell.source,
        allow_stdin=False,
        stop_on_error=False,
        timeout=CELL_TIMEOUT_SECONDS,
        output_hook=lambda message: record(cell.outputs, widgets, message),
    )
    cell.execution_count = reply["content"]["execution_count"]
    for output in cell.outputs:
        if output.output_type == "error":
            if not options.get("check_exception"):
                lines = "\n".join(output.traceback)
                raise RefreshError(f"cell {cell.execution_count} raised {output.ename}:\n{lines}")
            output.traceback = [f"{output.ename}: {output.evalue}"]  # frames hold this machine's paths
        for kind in output.get("data", ()):
            if not kind.startswith("text/") and kind != WIDGET_VIEW:
                raise RefreshError(f"cell {cell.execution_count} shows {kind}; show it as a widget instead")


def stills_of(cell):
    return [output for output in cell.get("outputs", ()) if "still" in output.get("metadata", ())]


def take_subjects(cell, widgets):
    """Drop the cell's links to live widgets. Returns each output that shows a canvas, with what it shows."""
    found = []
    for output in cell.outputs:
        view = output.get("data", {}).pop(WIDGET_VIEW, None)
        if view and (subject := widgets.subject(view["model_id"])):
            found.append((output, subject))
    return found


def add_stills(subjects, stored, camera):
    """Give each output its still. With no camera, one that has changed keeps its cell's old still, if any."""
    by_digest = {output.metadata.still: output for outputs in stored for output in outputs}
    for cell_subjects, cell_stills in zip(subjects, stored, strict=True):
        for place, (output, subject) in enumerate(cell_subjects):
            name = digest(subject)
            if name in by_digest:
                output.data[PNG], output.metadata.still = by_digest[name].data[PNG], name
            elif camera:
                output.data[PNG], output.metadata.still = camera.picture(subject), name
            elif place < len(cell_stills):
                old = cell_stills[place]
                output.data[PNG], output.metadata.still = old.data[PNG], old.metadata.still


def tidy(notebook):
    """Drop what differs between machines and editors, and name each cell after its source."""
    notebook.nbformat_minor = 5
    notebook.metadata = nbformat.from_dict(METADATA)
    seen = Counter()
    for cell in notebook.cells:
        for key in VOLATILE_CELL_METADATA:
            cell.metadata.pop(key, None)
        seen[cell.source] += 1
        cell.id = hashlib.sha256(f"{seen[cell.source]}:{cell.source}".encode()).hexdigest()[:8]


def refresh(path, camera=None, redraw=False):
    """Refresh one notebook and say whether it changed. A failure leaves the file as it was."""
    before = path.read_text(encoding="utf-8")
    notebook = nbformat.reads(before, as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    stored = [[] if redraw else stills_of(cell) for cell in cells]
    widgets, subjects = Widgets(), []
    environment = os.environ | {"WORKBENCH_PROGRESS": ""}  # outputs must not show what the author solved
    manager, client = start_new_kernel(
        kernel_name=CURRENT_ENV_KERNEL_NAME, cwd=str(path.parent), env=environment
    )
    try:
        for cell in cells:
            run_cell(client, cell, widgets)
            subjects.append(take_subjects(cell, widgets))
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    add_stills(subjects, stored, camera)
    tidy(notebook)
    nbformat.validate(notebook)
    after = nbformat.writes(notebook) + "\n"
    if after != before:
        path.write_text(after, encoding="utf-8", newline="\n")
    return after != before


def main(argv=None):
    parser = argparse.ArgumentParser(description="Run chapters and store their outputs.")
    parser.add_argument("notebooks", nargs="*", type=Path, help="default: every chapter")
    stills = parser.add_mutually_exclusive_group()
    stills.add_argument("--text-only", action="store_true", help="need no browser, and keep the old stills")
    stills.add_argument("--redraw", action="store_true", help="draw every still, as after a change of style")
    args = parser.parse_args(argv)
    status = 0
    with Camera() as camera:
        for path in args.notebooks or sorted(NOTEBOOKS.glob("*.ipynb")):
            try:
                changed = refresh(path, None if args.text_only else camera, args.redraw)
                print(f"{path.name}: {'updated' if changed else 'unchanged'}")
            except (RefreshError, OSError) as error:
                print(f"{path.name}: {error}", file=sys.stderr)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
