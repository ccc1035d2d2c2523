"""Line and bar charts of any numbers, in the theme."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..messages import say, translate
from . import theme
from .figure import Figure, to_figure
from .theme import Spec, plain

_MARK_ROW = 18  # pixels


def _shown(text: object) -> str:
    """A label, which is translated if it is a chapter's."""
    return plain(translate(str(text)))


def _titled_axis(title: str) -> Spec:
    words = {"text": _shown(title), "standoff": 10}
    return theme.axis(title=words, automargin=True, exponentformat="power", ticklabelstandoff=6)


def frame(height: int, x_title: str, y_title: str, title: str, legend: bool) -> Spec:
    """The layout of a chart with titled axes."""
    top = 16
    if legend:
        top += 24
    if title:
        top += 28
    return theme.layout(
        height,
        margin={"l": 72, "r": 24, "t": top, "b": 50},
        title={
            "text": _shown(title),
            "x": 0.01,
            "y": 1,
            "yanchor": "top",
            "pad": {"t": 8},
            "font": {"size": 14},
        },
        xaxis=_titled_axis(x_title),
        yaxis=_titled_axis(y_title),
        showlegend=legend,
        legend={"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom"},
    )


def lines(
    x: ArrayLike,
    series: Mapping[str, ArrayLike],
    x_title: str = "",
    y_title: str = "",
    *,
    log_x: bool = False,
    log_y: bool = False,
    marks: Mapping[str, float] | None = None,
    title: str = "",
) -> Figure:
    """A line for each of `{"label": y}`. `marks={"label": x}` adds labelled vertical lines.

    A value that is not finite leaves a gap.
    """
    xs = np.asarray(x)
    numeric = xs.dtype.kind not in "US"
    across = xs.astype(np.float64).tolist() if numeric else [_shown(name) for name in xs]
    data = []
    for i, (label, y) in enumerate(series.items()):
        ys = np.asarray(y).astype(np.float64)
        if ys.ndim != 1 or ys.shape != xs.shape:
            raise ValueError(
                say(
                    "figure/series-length",
                    "{label!r} has shape {shape} and x has {x_shape}: give one value for each x",
                    label=label,
                    shape=ys.shape,
                    x_shape=xs.shape,
                )
            )
        data.append(
            {
                "type": "scatter",
                "mode": "lines+markers" if len(ys) <= 40 else "lines",
                "name": _shown(label),
                "x": across,
                "y": np.where(np.isfinite(ys), ys, None).tolist(),  # type: ignore[call-overload]
                "line": {"color": theme.SERIES[i % 6], "dash": theme.DASHES[i % 4], "width": 2},
            }
        )
    layout = frame(340, x_title, y_title, title, legend=True)
    scale = "log" if log_x else "linear"
    layout["xaxis"]["type"] = scale if numeric else "category"
    layout["yaxis"] |= {"type": "log"} if log_y else {"rangemode": "tozero", "exponentformat": "SI"}
    if log_x and numeric:
        layout["xaxis"] |= _decades([across])
    if log_y:
        layout["yaxis"] |= _decades([trace["y"] for trace in data])
    if marks:
        _mark(layout, marks, across if numeric else [], log_x and numeric)
    return to_figure({"data": data, "layout": layout})


def _decades(series: list[Any]) -> Spec:
    """Ticks at powers of ten alone, for a log axis that spans enough of them. Those between would crowd."""
    values = [value for each in series for value in each if value is not None and 0 < value < math.inf]
    span = math.log10(max(values)) - math.log10(min(values)) if values else 0
    return {"dtick": math.ceil(span / 8)} if span >= 2 else {}


def _mark(layout: Spec, marks: Mapping[str, float], across: list[Any], log_x: bool) -> None:
    """Vertical lines, each named in a row of its own above the plot, where it can cover nothing."""
    place = np.log10 if log_x else float
    drawn = {label: float(at) for label, at in marks.items() if at > 0 or not log_x}
    xs = [place(x) for x in (*across, *drawn.values()) if math.isfinite(x) and (x > 0 or not log_x)]
    middle = (min(xs, default=0) + max(xs, default=0)) / 2
    inside = layout["height"] - layout["margin"]["t"] - layout["margin"]["b"]
    layout["shapes"], layout["annotations"] = [], []
    # A name points to the middle. Its row is higher than those of the lines that it passes over.
    inwards = sorted(drawn.items(), key=lambda mark: abs(place(mark[1]) - middle))
    for row, (label, at) in enumerate(inwards):
        top = 1 + (row + 1) * _MARK_ROW / inside
        line = {"type": "line", "x0": at, "x1": at, "yref": "paper", "y0": 0, "y1": top}
        layout["shapes"].append(line | {"line": {"color": theme.FAINT, "dash": "dot", "width": 1}})
        name = {"text": _shown(label), "x": place(at), "yref": "paper", "y": top, "showarrow": False}
        side = "right" if place(at) > middle else "left"
        layout["annotations"].append(name | {"xanchor": side, "yanchor": "top", "borderpad": 1})
    room = len(drawn) * _MARK_ROW
    layout["height"] += room
    layout["margin"]["t"] += room
    layout["legend"]["y"] += room / inside


def bars(values: Mapping[str, Any], x_title: str = "", *, log_x: bool = False, title: str = "") -> Figure:
    """A horizontal bar for each of `{"label": value}`, or groups from `{"series": {"label": value}}`."""
    grouped = any(isinstance(value, Mapping) for value in values.values())
    if grouped and not all(isinstance(value, Mapping) for value in values.values()):
        raise TypeError(
            say(
                "figure/mixed-bars",
                "bars takes {{'label': number}} or {{'series': {{'label': number}}}}, not a mixture",
            )
        )
    series = values if grouped else {"": values}
    data = [
        {
            "type": "bar",
            "orientation": "h",
            "name": _shown(name),
            "y": [_shown(label) for label in group],
            "x": [float(value) for value in group.values()],
            "text": [f"{v:,.0f}" if abs(v) >= 1000 else f"{v:.4g}" for v in map(float, group.values())],
            "textposition": "outside",
            "cliponaxis": False,
            "marker": {"color": theme.SERIES[i % 6]},
        }
        for i, (name, group) in enumerate(series.items())
    ]
    rows = sum(map(len, series.values()))
    if title:
        rows += 1
    if grouped:
        rows += 1
    height = 70 + 28 * rows
    layout = frame(height, x_title, "", title, legend=grouped)
    layout["margin"]["r"] = 70
    layout["xaxis"] |= {"type": "log", "dtick": 1} if log_x else {"exponentformat": "SI"}
    layout["yaxis"] |= {"type": "category", "autorange": "reversed", "ticksuffix": " ", "tickfont": {}}
    layout["yaxis"]["showgrid"] = False
    return to_figure({"data": data, "layout": layout})
