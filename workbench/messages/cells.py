"""Naming a line of Python as the learner's editor does."""

import linecache
import sys
from collections.abc import Sequence
from typing import Any


def as_edited(filename: str, line: int) -> tuple[str, int, Sequence[str]]:
    """A file's name, a line's number and all lines. A notebook cell goes by its number, not by its temporary path."""
    source = linecache.getlines(filename)
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is not None and (label := shell.compile.format_code_name(filename)):
        if line and (blank := _dropped_lines(shell, filename)):
            source, line = ["\n"] * blank + source, line + blank
        if shell.execution_count == 1:  # nbval's cells are not counted, so number them as Run All would
            label = label[0], f"In[{list(shell.compile._filename_map).index(filename) + 1}]"
        filename = " ".join(label)
    return filename, line, source


def _dropped_lines(shell: Any, filename: str) -> int:
    """The blank lines at the top of a cell. The editor numbers them, and IPython drops them."""
    typed, number = shell.history_manager.input_hist_raw, shell.compile._filename_map[filename]
    text = typed[number] if number < len(typed) else ""
    return text.removesuffix(text.lstrip()).count("\n") if text.strip() else 0
