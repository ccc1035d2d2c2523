"""Bytes that hold live data over time, alone or under the timeline."""

from __future__ import annotations

import numpy as np

from ..results.occupancy import Occupancy, occupancies
from . import theme
from .theme import Spec, plain, size
from .timelines import timed_layout
from .views import View, Window


def _steps(held: list[Occupancy], window: Window) -> tuple[list[int], list[int], bool]:
    """The times at which use changes, the bytes in use from each, and whether they were thinned to peaks."""
    sizes = np.array([occupancy.buffer.nbytes for occupancy in held], np.int64)
    edges = np.array([*(s.start for s in held), *(s.end for s in held), *window], np.int64)
    times, slot = np.unique(edges, return_inverse=True)
    used = np.bincount(slot, np.concatenate([sizes, -sizes, [0, 0]])).cumsum().astype(np.int64)
    inside = (window[0] <= times) & (times <= window[1])
    times, used = times[inside], used[inside]
    if len(times) <= theme.MAX_MARKS:
        return times.tolist(), used.tolist(), False
    firsts = np.linspace(0, len(times) - 1, theme.MAX_MARKS // 2).astype(np.int64)
    return times[firsts].tolist(), np.maximum.reduceat(used, firsts).tolist(), True


def use_plot(views: list[View], window: Window, height: int = 180) -> Spec:
    """A line for each memory of each view: in bytes, or in shares of capacity for several memories."""
    pairs = [(view, memory) for view in views for memory in view.memories]
    memories = list(dict.fromkeys(memory for _, memory in pairs))
    shares = len(memories) > 1
    suffix = "%" if shares else " B"
    data = []
    key = []
    thinned = False
    most = 1.0
    limits = set()
    for number, (view, memory) in enumerate(pairs):
        times, used, thin = _steps([s for s in occupancies(view.block) if s.buffer.memory == memory], window)
        capacity = view.run.chip.capacity(memory)
        unit = capacity / 100 if shares else 1
        thinned = thinned or thin
        most = max(most, view.block.reserved[memory] / unit)
        limits.add(capacity / unit)
        colour = theme.SERIES[(memories.index(memory) if shares else number) % 6]
        name = plain(f"{view.label} {memory}".strip(), 40)
        data.append(
            {
                "type": "scatter",
                "mode": "lines",
                "name": name,
                "x": times,
                "y": [round(nbytes / unit, 2) for nbytes in used],
                "line": {
                    "shape": "hv",
                    "color": colour,
                    "width": 1.5,
                    "dash": theme.DASHES[views.index(view) % 4] if shares else "solid",
                },
                "fill": "none" if shares else "tozeroy",
                "fillcolor": colour + "22",
                "hovertemplate": f"{name}: %{{y:,}}{suffix} at cycle %{{x:,}}<extra></extra>",
            }
        )
        key.append(f'<span style="color:{colour}">━</span> {memory if shares else plain(view.label, 24)}')
    if shares and len(views) > 1:
        key += [f"{theme.DASHES[i % 4]}: {plain(view.label, 24)}" for i, view in enumerate(views)]
    near = [limit for limit in sorted(limits) if shares or limit <= 2 * most]
    most = max([most, *near])
    ceiling = most * height / (height - 22)
    labels = theme.Labels()
    subject = memories[0] if len(memories) == 1 else "Memory"
    title = f"<b>{subject} in use</b>"
    if thinned:
        title += " (peaks)"
    y = ceiling * (1 - 11 / height)
    labels.add(
        window[0], y, "   ".join([title, *dict.fromkeys(key if len(pairs) > 1 else [])]), "middle right"
    )
    labels.add(window[1], y, f"dotted: {'capacity' if near else 'reserved'}", "middle left", theme.FAINT)
    line = theme.shapes([], theme.CLEAR) | {"name": "capacity" if near else "reserved", "fill": "none"}
    line["x"] = [x for _ in near or [most] for x in (*window, None)]
    line["y"] = [y for limit in near or [most] for y in (limit, limit, None)]
    line["line"] = {"color": theme.BAD if near else theme.EDGE, "dash": "dot", "width": 1.5}
    ticks = [0, most / 2, most]
    names = [f"{tick:.0f}%" if shares else size(tick) for tick in ticks]
    layout = timed_layout(height, window, theme.axis(range=[0, ceiling], tickvals=ticks, ticktext=names))
    return {"name": "memory_use", "data": [*data, line, labels.trace()], "layout": layout, "timed": True}


def stacked(upper: Spec, lower: Spec) -> Spec:
    """Two plots against time as one, sharing the time axis."""
    above, below = (plot["layout"]["height"] - 40 for plot in (upper, lower))
    split = below / (above + below)
    layout = upper["layout"] | {"height": above + below + 40}
    layout["xaxis"] = layout["xaxis"] | {"anchor": "y2"}
    layout["yaxis"] = layout["yaxis"] | {"domain": [split, 1]}
    layout["yaxis2"] = lower["layout"]["yaxis"] | {"domain": [0, split]}
    return upper | {
        "data": upper["data"] + [trace | {"yaxis": "y2"} for trace in lower["data"]],
        "layout": layout,
    }
