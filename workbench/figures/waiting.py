"""A progress bar for long work that has no canvas yet to show one."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import ipywidgets
from IPython import get_ipython
from IPython.display import display

from ..machine import progress

T = TypeVar("T")
_PATIENCE = 1.0  # seconds before the bar appears


@contextmanager
def progress_bar() -> Iterator[None]:
    """In a notebook, show a bar while the work inside takes long, and remove it afterwards."""
    if progress.listener.get() or not hasattr(get_ipython(), "kernel"):
        yield
        return
    due = time.monotonic() + _PATIENCE
    bar: ipywidgets.FloatProgress | None = None

    def tell(fraction: float) -> None:
        nonlocal bar
        if bar is None and time.monotonic() >= due:
            bar = ipywidgets.FloatProgress(max=1, description="running")
            # With no text form the output is invisible to nbval, so a slow machine cannot fail a chapter.
            view = {"version_major": 2, "version_minor": 0, "model_id": bar.model_id}
            display({"application/vnd.jupyter.widget-view+json": view}, raw=True)
        if bar is not None:
            bar.value = fraction

    token = progress.listener.set(tell)
    try:
        yield
    finally:
        progress.listener.reset(token)
        if bar is not None:
            bar.close()


def in_steps(items: Sequence[T]) -> Iterator[T]:
    """The items one by one, under a bar on which each has an equal share."""
    with progress_bar():
        outer = progress.listener.get()
        for done, item in enumerate(items):

            def tell(part: float, done: int = done) -> None:
                if outer:
                    outer((done + part) / len(items))

            token = progress.listener.set(tell)
            try:
                progress.tell(0)
                yield item
            finally:
                progress.listener.reset(token)
