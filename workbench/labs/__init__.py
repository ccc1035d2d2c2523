"""Controls and figures, live."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import plotly.graph_objects as go
from IPython.core.getipython import get_ipython
from IPython.display import display

from ..figures.figure import on_canvas
from ..figures.opening import Named
from ..figures.views import Runs, labelled
from ..messages import say
from ..results.run import Run
from .live import VIEWS, Lab
from .predictions import predict

__all__ = ["lab", "predict", "show"]


class _Finished:
    """An experiment that only returns some runs. It keeps their kernels, so that the lab sees one redefined."""

    def __init__(self, runs: Mapping[str, Run]) -> None:
        self.runs = runs
        shell = get_ipython()
        self.kernels = [shell.user_ns.get(run.name) for run in runs.values()] if shell else []

    def __call__(self) -> Runs:
        return self.runs


def _is_taken_by(experiment: object, name: str) -> bool:
    """Whether a keyword is one that the experiment itself takes."""
    if not callable(experiment):
        return False
    parameters = inspect.signature(experiment).parameters
    return name in parameters or any(each.kind is each.VAR_KEYWORD for each in parameters.values())


def _what_to_show(views: Any = None, instruction: Any = None) -> tuple[list[str], Named | None]:
    """The names of the plots, and the instruction whose picture stands among them."""
    if views is None:
        views = VIEWS[1:] if instruction is None else ["instruction", "timeline"]
    names = list(views) if isinstance(views, list | tuple) else [views]
    if not names or any(name not in VIEWS for name in names):
        raise ValueError(
            say(
                "lab/unknown-view",
                "views must list some of {choices}, not {given!r}",
                choices=", ".join(VIEWS),
                given=views,
            )
        )
    if instruction is None and "instruction" not in names:
        return names, None
    return [*names, "instruction"], Named.of(instruction)


def lab(
    experiment: Callable[..., Runs] | Runs,
    /,
    presets: Mapping[str, Mapping[str, Any]] | None = None,
    **choices: Any,
) -> Lab:
    """Controls for an experiment, above live plots of the Run, or `{"label": Run, ...}`, that it returns.

    A list of numbers makes a slider, any other list or a dict makes a menu, and a single value is passed on
    as it is. Controls start at the experiment's defaults. `presets={"name": {"tile": 256}}` makes buttons.
    In place of an experiment, give a finished run or a dict of them.

    `views=["instruction", "timeline"]` chooses the plots, and `instruction="add"` or `("add", 2)` says which
    instruction to picture. An experiment that takes either keyword gets it instead.
    """
    own = [
        name for name in ("views", "instruction") if name in choices and not _is_taken_by(experiment, name)
    ]
    shown = _what_to_show(**{name: choices.pop(name) for name in own})
    if callable(experiment):
        return Lab(experiment, presets or {}, choices, *shown)
    runs = labelled(experiment)
    if choices or presets:
        raise TypeError(
            say(
                "lab/finished-run",
                "a finished run cannot have controls: pass the function that makes the run",
            )
        )
    return Lab(_Finished(runs), {}, {}, *shown)


def show(figure: go.Figure) -> None:
    """Display any Plotly figure as the workbench displays its own, storing no plot data in the notebook."""
    if not isinstance(figure, go.Figure | dict):
        raise TypeError(
            say(
                "lab/not-a-figure",
                "show takes a Plotly figure, not {kind}; for a run, use wb.lab(run)",
                kind=type(figure).__name__,
            )
        )
    display(on_canvas(go.Figure(figure) if isinstance(figure, dict) else figure))
