"""The bytes of a tiling struct: where each field lies, and the padding between."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..machine.memory import ceil_div
from ..messages import say, widths
from . import theme
from .figure import Figure, to_figure
from .theme import Outline, plain

_ROW = 26  # pixels
_LETTERS = 104  # that fit across a row
_TINTS, _PADDING = ("rgba(0,114,178,0.2)", "rgba(0,158,115,0.2)"), "rgba(213,94,0,0.4)"
Field = tuple[str, int, np.dtype[Any]]  # name, offset and type


def scalars(dtype: np.dtype[Any], name: str = "", offset: int = 0) -> Iterator[Field]:
    """Every scalar inside a type, in order."""
    if dtype.subdtype:
        item, shape = dtype.subdtype
        for i, index in enumerate(np.ndindex(shape)):
            yield from scalars(item, name + "".join(f"[{j}]" for j in index), offset + i * item.itemsize)
    elif dtype.fields is not None:
        for member, (kind, start, *_) in dtype.fields.items():
            yield from scalars(kind, f"{name}.{member}" if name else member, offset + start)
    else:
        yield name, offset, dtype


def _place(offset: int, what: str) -> str:
    return say("struct/place", "offset {offset}, {what}", offset=offset, what=what)


def struct_bytes(struct: Any) -> Figure:
    """The layout of a tiling struct's class, or of an instance with its values. Shows the first 1 KiB."""
    kind = struct if isinstance(struct, type) else type(struct)
    dtype = getattr(kind, "dtype", None)
    if not isinstance(dtype, np.dtype) or dtype.fields is None:
        raise TypeError(
            say(
                "figure/not-a-struct", "expected a tiling struct or its class, got {kind}", kind=kind.__name__
            )
        )
    raw = None if struct is kind else bytes(struct)
    total, fields = dtype.itemsize, list(scalars(dtype))
    width, shown = 8 if total <= 48 else 16, min(total, 1024)
    labels = theme.Labels()
    cells: dict[str, list[Outline]] = defaultdict(list)

    def draw(start: int, end: int, colour: str, text: str, hover: str) -> None:
        while start < min(end, shown):
            row, left = divmod(start, width)
            count = min(end - start, width - left)
            cells[colour].append(theme.rectangle(left, left + count, row, row + 1))
            room = _LETTERS * count // width
            short = widths.cut(text[::-1], room)[::-1]  # the end of a name says most
            labels.add(left + count / 2, row + 0.5, plain(short), hover=hover)
            start += count

    reached = 0
    previous = ""
    colours = dict[str, str]()
    for name, offset, scalar in [*fields, ("", total, dtype)]:
        if offset > reached:
            word = say("struct/padding", "padding")
            hover = f"<b>{word}</b><br>{_place(reached, f'{offset - reached} B')}"
            draw(reached, offset, _PADDING, word if offset - reached > 1 else say("struct/pad", "pad"), hover)
        if not name or offset >= shown:
            break
        member = name.split(".")[0].split("[")[0]
        colour = colours.setdefault(member, _TINTS[len(colours) % 2])
        reached = offset + scalar.itemsize
        hover = f"<b>{plain(name)}</b><br>{_place(offset, scalar.name)}"
        inside = "." in name and member == previous  # only the first of a nested struct's fields names it
        text = name[name.rindex(".") :] if inside and "]." not in name else name
        previous = member
        if raw is not None:
            value = str(np.frombuffer(raw, scalar, 1, offset)[0])
            hover += "<br>" + say("struct/value", "value {value}", value=value)
            if widths.width(both := f"{text} = {value}") <= _LETTERS * scalar.itemsize // width:
                text = both
        draw(offset, reached, colour, text, hover)
    rows = ceil_div(shown, width)
    padding = total - sum(scalar.itemsize for _, _, scalar in fields)
    for row in range(rows):
        labels.add(-0.05, row + 0.5, str(row * width), "middle left", theme.FAINT)
    for column in range(width):
        labels.add(column + 0.5, -0.35, f"+{column}", colour=theme.FAINT)
    title = [f"<b>{plain(kind.__name__, 40)}</b>"]
    title.append(
        say("struct/size", "{total:,} B, of which {padding:,} B padding", total=total, padding=padding)
    )
    if shown < total:
        title.append(say("struct/first", "the first {size:,} B", size=shown))
    labels.add(0, -1.2, " · ".join(title), "middle right")
    data = [theme.shapes(outlines, colour, theme.EDGE) for colour, outlines in cells.items()]
    axes = {
        "xaxis": theme.hidden_axis(-width / 20, width + 0.05),
        "yaxis": theme.hidden_axis(rows + 0.1, -1.7),
    }
    return to_figure({"data": [*data, labels.trace()], "layout": theme.layout((rows + 2) * _ROW, **axes)})
