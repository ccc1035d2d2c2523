"""Bytes that hold live data over time, alone or under the timeline."""

from __future__ import annotations

from collections import Counter, defaultdict

import numpy as np

from ..messages import Phrase, say, widths
from ..results.occupancy import Occupancy, occupancies
from . import theme
from .theme import Outline, Spec, plain, size
from .timelines import timed_layout
from .views import View, Window, group_colours, without_twins

_MOST_BANDS = 8
_LIMITS = {"capacity": theme.BAD, "reserved": theme.FAINT}
_LIMIT_KEYS = {
    "capacity": Phrase("use/capacity", "dotted: capacity"),
    "reserved": Phrase("use/reserved", "dotted: reserved"),
}
_THINNEST = 3  # pixels of a band
_TITLE = 20  # pixels above each panel
_KEY_LETTERS = 56  # that fit across the narrowest plot


def _steps(
    held: list[Occupancy], groups: list[str], window: Window
) -> tuple[list[int], list[list[int]], bool]:
    """When use changes; the bytes of the first group, the first two, and so on; whether thinned to peaks."""
    edges = np.array([*(s.start for s in held), *(s.end for s in held), *window], np.int64)
    times, slot = np.unique(edges, return_inverse=True)
    sizes = np.array([occupancy.buffer.nbytes for occupancy in held], np.int64)
    band = {name: min(number, _MOST_BANDS - 1) for number, name in enumerate(groups)}
    bands = np.array([band[occupancy.buffer.group] for occupancy in held], np.int64)
    changes = np.zeros((min(len(groups), _MOST_BANDS), len(times)), np.int64)
    np.add.at(changes, (bands, slot[: len(held)]), sizes)
    np.add.at(changes, (bands, slot[len(held) : -2]), -sizes)
    used = changes.cumsum(axis=1).cumsum(axis=0)
    inside = (window[0] <= times) & (times <= window[1])
    times, used = times[inside], used[:, inside]
    if len(times) <= theme.MAX_MARKS:
        return times.tolist(), used.tolist(), False
    firsts = np.linspace(0, len(times) - 1, theme.MAX_MARKS // 2).astype(np.intp)
    return times[firsts].tolist(), np.maximum.reduceat(used, firsts, axis=1).tolist(), True


def _stroke(times: list[int], heights: list[float], shown: list[bool], colour: str) -> Spec:
    """A band that is too thin to see, as a line along its middle."""
    x: list[int | None] = []
    y: list[float | None] = []
    for start, end, height, is_shown in zip(times, times[1:], heights, shown, strict=False):
        if is_shown:
            x += [start, end, None]
            y += [round(height, 1), round(height, 1), None]
    line = {"color": colour, "width": _THINNEST}
    return {
        "type": "scatter",
        "mode": "lines",
        "name": "thin",
        "x": x,
        "y": y,
        "line": line,
        "hoverinfo": "skip",
    }


class _Panels:
    """Panels being drawn downwards, each `tall` pixels high. Only a trace's `customdata` is in bytes."""

    def __init__(self, views: list[View], coloured: list[View], window: Window, tall: int) -> None:
        self.views, self.window, self.tall = views, window, tall
        self.coloured = coloured  # all that the memory map shows, whose colours these must match
        self.bands: list[Spec] = []
        self.limits: dict[str, list[Outline]] = defaultdict(list)
        self.ticks: dict[float, str] = {}
        self.labels = theme.Labels()
        self.top = 0

    def add(self, view: View, memory: str) -> None:
        """One memory of one view, on the scale that every view has for it."""
        reserved = max(other.block.reserved.get(memory, 0) for other in self.views)
        capacities = [other.run.chip.capacity(memory) for other in self.views]
        ceiling = max([reserved, *(capacity for capacity in capacities if capacity <= 2 * reserved)])
        floor = self.top + _TITLE + self.tall
        per_byte = self.tall / ceiling

        held = [occupancy for occupancy in occupancies(view.block) if occupancy.buffer.memory == memory]
        refills = Counter(occupancy.buffer.group for occupancy in held)
        groups = sorted(view.groups(memory), key=lambda name: refills[name])  # what stays lies lowest
        times, totals, thinned = _steps(held, groups, self.window)
        colours = group_colours(self.coloured, memory)
        bands = [(name, colours[name]) for name in groups]
        if len(bands) > _MOST_BANDS:
            bands[_MOST_BANDS - 1 :] = [(say("use/others", "others"), theme.EDGE)]
        name = plain(f"{view.label} {memory}".strip(), 40)
        self.bands.append(
            theme.shapes([], theme.CLEAR) | {"x": self.window, "y": [floor] * 2, "fill": "none"}
        )
        for number, ((_, colour), total) in enumerate(zip(bands, totals, strict=True), 1):
            band = {
                "type": "scatter",
                "mode": "lines",
                "x": times,
                "y": [round(floor - nbytes * per_byte, 1) for nbytes in total],
                "line": {"shape": "hv", "color": colour, "width": 0},
                "fill": "tonexty",
                "fillcolor": colour + "bb",
                "hoverinfo": "skip",
            }
            if number == len(bands):
                hover = say(
                    "use/hover",
                    "{name}: {size} B at cycle {cycle}",
                    name=name,
                    size="%{customdata:,}",
                    cycle="%{x:,}",
                )
                hover += "<extra></extra>"
                band |= {"name": name, "customdata": total, "hoverinfo": "all", "hovertemplate": hover}
            self.bands.append(band)
        below = [0] * len(times)
        for (_, colour), total in zip(bands, totals, strict=True):
            if max(np.subtract(total, below)) * per_byte < _THINNEST:
                middles = [
                    floor - (low + high) / 2 * per_byte for low, high in zip(below, total, strict=True)
                ]
                self.bands.append(_stroke(times, middles, np.greater(total, below).tolist(), colour))
            below = total

        capacity = view.run.chip.capacity(memory)
        kind, limit = (
            ("capacity", capacity) if capacity <= ceiling else ("reserved", view.block.reserved[memory])
        )
        self.limits[kind].append((list(self.window), [floor - limit * per_byte] * 2))
        self.ticks |= {floor: "0", floor - self.tall: size(ceiling)}
        self.heading(view.label, memory, thinned, bands, kind)
        self.top = floor + 2

    def heading(
        self, label: str, memory: str, thinned: bool, bands: list[tuple[str, str]], kind: str
    ) -> None:
        """The title, then as much of the key as fits. The memory map has the same colours."""
        title = say("use/title", "{memory} in use", memory=memory)
        if thinned:
            title = say("use/peaks", "{memory} in use (peaks)", memory=memory)
        if label:
            title = f"{widths.cut(label, 32, ending='')} · {title}"
        keys = [(widths.width(name) + 4, f"{theme.swatch(colour)} {plain(name)}") for name, colour in bands]
        words, letters = [f"<b>{plain(title)}</b>"], widths.width(title) + sum(length for length, _ in keys)
        if letters <= _KEY_LETTERS:
            words += [key for _, key in keys]
        else:
            letters = widths.width(title)
        self.labels.add(self.window[0], self.top + 11, "  ".join(words), "middle right")
        if letters + 18 <= _KEY_LETTERS:
            self.labels.add(self.window[1], self.top + 11, _LIMIT_KEYS[kind](), "middle left", _LIMITS[kind])


def use_plot(views: list[View], window: Window, in_lab: bool = False) -> Spec:
    """A panel for each memory of each view, with a band for each queue. A lab has room for L1 and UB only."""
    every = views = without_twins(views)
    if in_lab:  # a variant that stopped at once would get an empty panel, and shrink the others
        views = [view for view in views if view.block.instructions]
    pairs = [(view, memory) for view in views for memory in view.main_memories]
    if not in_lab:
        pairs += [(view, m) for view in views for m in view.memories if m not in view.main_memories]
    tall = max((76 if in_lab else 160) // max(len(pairs), 1), 44)
    if in_lab and every[0].block.group is not None:  # the pipes of a group leave less of the window
        tall = 30
    panels = _Panels(views, every, window, tall)
    for view, memory in pairs:
        panels.add(view, memory)
    if not pairs:
        panels.labels.add(
            window[0], 11, say("use/no-buffers", "<b>Memory in use</b> · no buffers"), "middle right"
        )
    limits = [
        theme.shapes([], theme.CLEAR)
        | {"name": kind, "fill": "none", "line": {"color": _LIMITS[kind], "dash": "dot", "width": 1}}
        | {"x": [x for xs, _ in lines for x in (*xs, None)], "y": [y for _, ys in lines for y in (*ys, None)]}
        for kind, lines in panels.limits.items()
    ]
    height = max(panels.top, _TITLE) + 4
    axis = theme.axis(range=[height, 0], tickvals=list(panels.ticks), ticktext=list(panels.ticks.values()))
    data = [*panels.bands, *limits, panels.labels.trace()]
    return {"name": "memory_use", "data": data, "layout": timed_layout(height, window, axis), "timed": True}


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
