"""Pictures of the orders in which a matrix of half can be stored."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from ..machine.dtypes import Array
from ..machine.memory import ceil_div, round_up
from ..messages import Phrase, say
from . import theme
from .figure import Figure, to_figure
from .theme import Spec

_SIDE = 16  # a fractal of half is square
_LONGEST = 128
# Where a layout is used, and its axes from outermost to innermost: R and C count fractals, r and c go inside one.
_LAYOUTS = {
    "ND": ("GM", "RrCc", Phrase("fractals/nd", "row after row")),
    "NZ": ("L1, L0C", "CRrc", Phrase("fractals/nz", "fractals down,\nelements across")),
    "Zz": ("L0A", "RCrc", Phrase("fractals/zz", "fractals across,\nelements across")),
    "Zn": ("L0B", "RCcr", Phrase("fractals/zn", "fractals across,\nelements down")),
}
_SHADES = [[0, "rgba(86,180,233,0.12)"], [0.5, "rgba(86,180,233,0.6)"], [1, "rgba(230,159,0,0.75)"]]


def _offsets(rows: int, columns: int, name: str) -> Array:
    """Each element's place in storage. Fractal layouts are padded to whole fractals."""
    if name == "ND":
        return np.arange(rows * columns).reshape(rows, columns)
    order = _LAYOUTS[name][1]
    sizes = {"R": ceil_div(rows, _SIDE), "C": ceil_div(columns, _SIDE), "r": _SIDE, "c": _SIDE}
    stored = np.arange(sizes["R"] * sizes["C"] * _SIDE**2).reshape([sizes[axis] for axis in order])
    return stored.transpose([order.index(axis) for axis in "RrCc"]).reshape(sizes["R"] * _SIDE, -1)


def _path(places: Array, count: int, left: float, step: int, colour: str) -> Spec:
    """A line through the first `count` cells in storage order, where a cell is `step` elements wide."""
    y, x = np.unravel_index(np.argsort(places, axis=None)[:count], places.shape)
    return {
        "type": "scatter",
        "mode": "lines",
        "x": (left + (x + 0.5) * step).tolist(),
        "y": ((y + 0.5) * step).tolist(),
        "line": {"color": colour, "width": 1.2},
        "hoverinfo": "skip",
    }


def _offset(number: object) -> str:
    return say("fractals/offset", "offset {number}", number=number)


def fractals(rows: int = 32, columns: int = 48, layouts: Sequence[str] = ("ND", "NZ", "Zz", "Zn")) -> Figure:
    """One matrix of half in each layout, shaded by storage order. Hover to follow an element through them."""
    names = [layouts] if isinstance(layouts, str) else list(layouts)
    if not names or any(name not in _LAYOUTS for name in names):
        raise ValueError(
            say(
                "figure/unknown-layout",
                "layouts must be some of {choices}, not {layouts!r}",
                choices=", ".join(_LAYOUTS),
                layouts=layouts,
            )
        )
    for name, count in (("rows", rows), ("columns", columns)):
        if not isinstance(count, Integral) or not 1 <= count <= _LONGEST:
            raise ValueError(
                say(
                    "figure/matrix-size",
                    "{name} must be a whole number from 1 to {most}, not {count!r}",
                    name=name,
                    most=_LONGEST,
                    count=count,
                )
            )
    high, wide = (round_up(int(count), _SIDE) for count in (rows, columns))
    places = [_offsets(rows, columns, name) for name in names]
    every = np.stack([*np.indices((rows, columns)), *(each[:rows, :columns] for each in places)], -1).tolist()
    element = say(
        "fractals/element", "row {row}, column {column}", row="%{customdata[0]}", column="%{customdata[1]}"
    )
    hover = f"<b>{element}</b>"
    hover += "".join(f"<br>{name}: " + _offset(f"%{{customdata[{i}]}}") for i, name in enumerate(names, 2))
    pixel, pitch = high / 160, wide * 1.1
    strip = high + 10 * pixel, high + 22 * pixel
    labels = theme.Labels()
    data = []
    frames = []
    panels = []
    for number, (name, place) in enumerate(zip(names, places, strict=True)):
        left, (memory, _, words) = number * pitch, _LAYOUTS[name]
        shading = {
            "type": "heatmap",
            "colorscale": _SHADES,
            "showscale": False,
            "zmin": 0,
            "zmax": place.size,
        }
        cells = {"z": place[:rows, :columns].tolist(), "x0": left + 0.5, "y0": 0.5, "customdata": every}
        data.append({**shading, **cells, "name": name, "hovertemplate": hover + "<extra></extra>"})
        ramp = {"z": [np.linspace(0, place.size, 32).round().tolist()], "y": list(strip), "hoverinfo": "skip"}
        data.append({**shading, **ramp, "x": np.linspace(left, left + wide, 33).tolist()})
        data.append(_path(place, 3 * (columns if name == "ND" else _SIDE), left, 1, theme.INK))
        if name == "ND":
            frames.append(theme.rectangle(left, left + columns, 0, rows))
        else:
            order = place[::_SIDE, ::_SIDE] // _SIDE**2
            data.append(_path(order, order.size, left, _SIDE, theme.EDGE))
            for (row, column), index in np.ndenumerate(order):
                x, y = left + column * _SIDE, row * _SIDE
                frames.append(theme.rectangle(x, x + _SIDE, y, y + _SIDE))
                labels.add(x + _SIDE / 2, y + _SIDE / 2, f"<b>{index}</b>", "top center")
        labels.add(left, -40 * pixel, f"<b>{name}</b> · {memory}", "middle right")
        for line, y in zip([*words().splitlines(), " "], (-25, -11), strict=False):
            labels.add(left, y * pixel, line, "middle right", theme.FAINT)
        labels.add(left, high + 31 * pixel, _offset(0), "middle right", theme.FAINT)
        labels.add(left + wide, high + 31 * pixel, f"{place.size - 1:,}", "middle left", theme.FAINT)
        panels.append([left, wide / place.size])
    key = say(
        "fractals/key",
        "shade: offset, in elements · number: order of the 16 × 16 fractals · dark line: the first elements",
    )
    labels.add(0, high + 50 * pixel, key, "middle right", theme.FAINT)
    layout = theme.layout(
        278,
        xaxis=theme.hidden_axis(-wide / 100, pitch * max(len(names), 3)),
        yaxis=theme.hidden_axis(high + 60 * pixel, -50 * pixel),
        meta={"follow": {"panels": panels, "strip": strip}},
    )
    lines = theme.shapes(frames, theme.CLEAR, theme.FAINT)
    return to_figure({"data": [*data, lines, labels.trace()], "layout": layout})
