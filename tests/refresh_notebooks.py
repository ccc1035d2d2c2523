"""Run chapters and store their text outputs, which nbval then compares.

    python tests/refresh_notebooks.py [NOTEBOOK ...]

Outputs are recorded from the kernel's messages as nbval reads them. A widget is stored as its text form
alone, so a chapter holds no widget state or plot data, and a second refresh changes nothing.
"""

import argparse
import hashlib
import sys
from collections import Counter
from pathlib import Path

import nbformat
from nbval.kernel import CURRENT_ENV_KERNEL_NAME, start_new_kernel
from nbval.plugin import find_comment_markers, find_metadata_tags

NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"
CELL_TIMEOUT_SECONDS = 600
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
VOLATILE_CELL_METADATA = ("execution", "collapsed", "scrolled", "trusted")
METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


class RefreshError(Exception):
    """A cell failed, or showed something that a chapter may not store."""


def record(outputs, message):
    """Append what a kernel message shows, if anything, to a cell's outputs."""
    if message["msg_type"] not in ("stream", "display_data", "execute_result", "error"):
        return
    output = nbformat.v4.output_from_msg(message)
    if "data" in output:
        output.data.pop(WIDGET_VIEW, None)
        output.metadata = {}
        if not output.data:  # a progress bar
            return
    if output.output_type == "stream" and outputs and outputs[-1].get("name") == output.name:
        outputs[-1].text += output.text
    else:
        outputs.append(output)


def run_cell(client, cell):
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
        output_hook=lambda message: record(cell.outputs, message),
    )
    cell.execution_count = reply["content"]["execution_count"]
    for output in cell.outputs:
        if output.output_type == "error":
            if not options.get("check_exception"):
                lines = "\n".join(output.traceback)
                raise RefreshError(f"cell {cell.execution_count} raised {output.ename}:\n{lines}")
            output.traceback = [f"{output.ename}: {output.evalue}"]  # frames hold this machine's paths
        for kind in output.get("data", ()):
            if not kind.startswith("text/"):
                raise RefreshError(f"cell {cell.execution_count} shows {kind}; show it as a widget instead")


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


def refresh(path):
    """Refresh one notebook and say whether it changed. A failure leaves the file as it was."""
    before = path.read_text(encoding="utf-8")
    notebook = nbformat.reads(before, as_version=4)
    manager, client = start_new_kernel(kernel_name=CURRENT_ENV_KERNEL_NAME, cwd=str(path.parent))
    try:
        for cell in notebook.cells:
            if cell.cell_type == "code":
                run_cell(client, cell)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    tidy(notebook)
    nbformat.validate(notebook)
    after = nbformat.writes(notebook) + "\n"
    if after != before:
        path.write_text(after, encoding="utf-8", newline="\n")
    return after != before


def main(argv=None):
    parser = argparse.ArgumentParser(description="Run chapters and store their text outputs.")
    parser.add_argument("notebooks", nargs="*", type=Path, help="default: every chapter")
    status = 0
    for path in parser.parse_args(argv).notebooks or sorted(NOTEBOOKS.glob("*.ipynb")):
        try:
            print(f"{path.name}: {'updated' if refresh(path) else 'unchanged'}")
        except (RefreshError, OSError) as error:
            print(f"{path.name}: {error}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
