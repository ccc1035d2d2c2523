"""A figure's key numbers as lines of text, for wherever its picture cannot be shown. nbval holds these."""

from __future__ import annotations

import html
import math
import re
from collections.abc import Sequence
from numbers import Real
from typing import Any

from ..machine.trace import PIPES
from ..messages import say, say_count
from .theme import Spec
from .views import View

_MOST_POINTS = 16  # a longer series is given by its range
_MOST_LABELS = 24


def _unmarked(markup: object) -> str:
    """Plotly's markup as the text that it shows."""
    return html.unescape(re.sub(r"<[^>]*>", "", str(markup).replace("<br>", " "))).strip()


def _value(value: Any) -> str:
    """Whole numbers in full, and others in three digits, which any machine computes alike."""
    if value is None:
        return "-"
    if not isinstance(value, Real):
        return _unmarked(value)
    number = float(value)
    if math.isfinite(number) and 1000 <= abs(number) < 1e15:
        return f"{number:,.0f}"
    return f"{number:.3g}"


def _series(places: Sequence[Any], values: Sequence[Any]) -> str:
    numbers = [float(value) for value in values if isinstance(value, Real) and math.isfinite(value)]
    if len(values) > _MOST_POINTS and numbers:
        return say(
            "caption/range",
            "{count:,} values from {low} to {high}",
            count=len(numbers),
            low=_value(min(numbers)),
            high=_value(max(numbers)),
        )
    pairs = zip(places[:_MOST_POINTS], values, strict=False)
    return "; ".join(f"{_value(place)} → {_value(value)}" for place, value in pairs)


def _listed(column: Any) -> list[Any]:
    return [] if column is None else list(column)


def of_chart(figure: Any) -> list[str]:
    """The titles of any Plotly figure, the numbers of its series, and the words written on it."""
    layout = figure.layout
    titles = [layout.title.text, layout.yaxis.title.text, layout.xaxis.title.text]
    lines = [" · ".join(_unmarked(title) for title in titles if title)]
    labels: list[str] = []
    for trace in figure.data:
        if trace.type not in ("scatter", "scattergl", "bar"):
            continue
        if getattr(trace, "mode", None) == "text":
            texts = [trace.text] if isinstance(trace.text, str) else _listed(trace.text)
            labels += [_unmarked(text) for text in texts]
        elif layout.xaxis.visible is not False:  # a diagram's coordinates mean nothing
            lines.append(_trace(trace))
    worded = [label for label in dict.fromkeys(labels) if re.search(r"[^\W\d]", label)]
    lines.append("; ".join(worded[:_MOST_LABELS]))
    return [line for line in lines if line]


def _trace(trace: Spec) -> str:
    places, values = _listed(trace["x"]), _listed(trace["y"])
    if trace["orientation"] == "h":
        places, values = values, places
    numbers = _series(places or range(len(values)), values)
    return _named(_unmarked(trace["name"] or ""), numbers)


def _named(name: str, text: str) -> str:
    return f"{name}: {text}" if name else text


def of_routes(views: list[View]) -> list[str]:
    """What each variant moved between its memories, over all cores."""
    lines = []
    for view in {view.variant: view for view in views}.values():
        routes = [
            say_count(
                "caption/route",
                "{src} to {dst}: {size:,} B in {count:,} transfer",
                "{src} to {dst}: {size:,} B in {count:,} transfers",
                count,
                src=src,
                dst=dst,
                size=size,
            )
            for (src, dst), (count, size) in view.run.routes.items()
        ]
        lines.append(_named(view.variant, "; ".join(routes)))
    return lines


def of_memories(views: list[View]) -> list[str]:
    """What the block shown reserved of each memory."""
    lines = []
    for view in views:
        shares = [
            say(
                "caption/reserved",
                "{memory}: {reserved:,} of {capacity:,} B reserved",
                memory=memory,
                reserved=view.block.reserved[memory],
                capacity=view.run.chip.capacity(memory),
            )
            for memory in view.memories
        ]
        lines.append(_named(view.label, "; ".join(shares)))
    return lines


def of_pipes(views: list[View]) -> list[str]:
    """How long the block shown took, and how long each of its pipes was busy."""
    lines = []
    for view in views:
        busy = {pipe: view.block.busy_cycles(pipe_id) for pipe_id, pipe in enumerate(PIPES)}
        text = say(
            "caption/pipes",
            "block {block} takes {cycles:,} cycles (model estimate); busy: {pipes}",
            block=view.block.index if view.block.group is None else view.block.group,
            cycles=view.block.end - view.block.start,
            pipes="; ".join(f"{pipe} {cycles:,}" for pipe, cycles in busy.items() if cycles),
        )
        lines.append(_named(view.label, text))
        if not view.run.time_is_complete:
            text = say("caption/time-incomplete", "the time is incomplete: it leaves out plain pointers")
            lines.append(_named(view.label, text))
    return lines
