"""Plotly figures that a notebook shows through the shared canvas."""

from __future__ import annotations

import json
from collections.abc import Sequence

import plotly.graph_objects as go
import plotly.io as pio
from IPython.display import display

from . import captions, theme
from .canvas import Canvas
from .opening import Opening
from .theme import Spec
from .views import View


class Figure(go.Figure):
    """An ordinary Plotly figure, except that showing it stores no plot data in the notebook."""

    _caption: Sequence[str] = ()
    _views: Sequence[View] = ()  # of a timeline, whose bars open

    def _ipython_display_(self) -> None:
        display(on_canvas(self))


def to_figure(plot: Spec, time: float | None = None, caption: Sequence[str] = ()) -> Figure:
    """A plot as a figure, with the cursor at `time` if that is given. With no caption, its data make one."""
    data, layout = list(plot["data"]), plot["layout"] | {"template": {}}
    if time is not None:
        for highlight in plot.get("highlights", ()):
            if any(start <= time < end for start, end in highlight["intervals"]):
                lit = theme.shapes([(highlight["x"], highlight["y"])], highlight["colour"], theme.INK)
                data.insert(-1, lit | {"opacity": 0.45, "name": "active"})  # under the labels
        if plot.get("timed"):
            cursor = {"type": "line", "x0": time, "x1": time, "yref": "paper", "y0": 0, "y1": 1}
            layout["shapes"] = [cursor | {"line": {"color": theme.INK, "width": 1.5}}]
    figure = Figure(data, layout)
    figure._caption = caption
    return figure


def on_canvas(figure: go.Figure) -> Canvas:
    """A widget that shows any Plotly figure; one with Plotly's default look gets the theme."""
    plot = json.loads(pio.to_json(figure))
    if (
        pio.templates.default in pio.templates
        and figure.layout.template == pio.templates[pio.templates.default]
    ):
        look = theme.layout(400, xaxis=theme.axis(automargin=True), yaxis=theme.axis(automargin=True))
        del look["showlegend"]
        plot["layout"]["template"] = {"layout": look | {"margin": {"l": 60, "r": 20, "t": 50, "b": 50}}}
    canvas = Canvas(getattr(figure, "_caption", ()) or captions.of_chart(figure))
    plot["name"] = "figure"
    canvas.draw([plot])
    if views := getattr(figure, "_views", ()):
        _open_on_click(canvas, plot, list(views))
    return canvas


def _open_on_click(canvas: Canvas, timeline: Spec, views: list[View]) -> None:
    opening = Opening()

    def follow(_canvas: Canvas, message: Spec, _buffers: object) -> None:
        if message.get("kind") == "instruction":
            opening.handle(message, views)
            canvas.draw([timeline, *opening.plots(views)])

    canvas.on_msg(follow)
