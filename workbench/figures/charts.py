"""Line and bar charts of any numbers, in the theme."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..messages import say
from . import theme
from .figure import Figure, to_figure
from .theme import Spec, plain


def frame(height: int, x_title: str, y_title: str, title: str, legend: bool) -> Spec:
    """The layout of a chart with titled axes."""
    top = 16
    if legend:
        top += 24
    if title:
        top += 28
    return theme.layout(
        height,
        margin={"l": 60, "r": 24, "t": top, "b": 44},
        title={
            "text": plain(title),
            "x": 0.01,
            "y": 1,
            "yanchor": "top",
            "pad": {"t": 8},
            "font": {"size": 14},
        },
        xaxis=theme.axis(title={"text": plain(x_title)}, automargin=True, exponentformat="power"),
        yaxis=theme.axis(title={"text": plain(y_title)}, automargin=True, exponentformat="power"),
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
    across = xs.astype(np.float64).tolist() if numeric else [plain(name) for name in xs]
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
                "name": plain(label),
                "x": across,
                "y": np.where(np.isfinite(ys), ys, None).tolist(),  # type: ignore[call-overload]
                "line": {"color": theme.SERIES[i % 6], "dash": theme.DASHES[i % 4], "width": 2},
            }
        )
    layout = frame(340, x_title, y_title, title, legend=True)
    scale = "log" if log_x else "linear"
    layout["xaxis"]["type"] = scale if numeric else "category"
    layout["yaxis"] |= {"type": "log"} if log_y else {"rangemode": "tozero", "exponentformat": "SI"}
    layout["shapes"] = [
        {"type": "line", "x0": float(at), "x1": float(at), "yref": "paper", "y0": 0, "y1": 1}
        | {"line": {"color": theme.FAINT, "dash": "dot", "width": 1}}
        | {"label": {"text": plain(label), "textposition": "end", "xanchor": "right", "yanchor": "bottom"}}
        for label, at in (marks or {}).items()
    ]
    return to_figure({"data": data, "layout": layout})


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
            "name": plain(name),
            "y": [plain(label) for label in group],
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
