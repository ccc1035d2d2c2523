"""A progress bar for long work that has no canvas to show one."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from ..machine import progress
from ..messages import say

T = TypeVar("T")
_PATIENCE = 1.0  # seconds before the bar appears


@contextmanager
def progress_bar() -> Iterator[None]:
    """In a notebook, show a progress bar if the work inside takes long and nobody else is watching."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if progress.listener.get() or not hasattr(shell, "kernel"):
        yield
        return
    import ipywidgets  # a notebook has it, and nothing else pays for loading it
    from IPython.display import display

    due = time.monotonic() + _PATIENCE
    widget = output = None

    def show(fraction: float) -> None:
        nonlocal widget, output
        if widget is None and time.monotonic() >= due:
            widget = ipywidgets.FloatProgress(max=1, description=say("progress/running", "running"))
            # With no text form the output is invisible to nbval, so a slow machine cannot fail a chapter.
            view = {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}
            output = display({"application/vnd.jupyter.widget-view+json": view}, raw=True, display_id=True)
        if widget is not None:
            widget.value = fraction

    token = progress.listener.set(show)
    try:
        yield
    finally:
        progress.listener.reset(token)
        if widget is not None:
            widget.close()
        if output is not None:  # or the saved notebook would name a widget that is gone
            output.update({"text/html": ""}, raw=True)


def in_steps(items: Sequence[T]) -> Iterator[T]:
    """The items one by one, under a bar on which each has an equal share."""
    with progress_bar():
        outer = progress.listener.get()
        for done, item in enumerate(items):

            def share(part: float, done: int = done) -> None:
                if outer:
                    outer((done + part) / len(items))

            token = progress.listener.set(share)
            try:
                progress.tell(0)
                yield item
            finally:
                progress.listener.reset(token)
