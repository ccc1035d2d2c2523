"""The memory map: named buffers at their addresses, against each memory's capacity."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from ..asc.ops.pools import PoolBuffer
from ..checks.findings import Finding
from ..machine.memory import Buffer
from ..machine.trace import BlockTrace
from ..messages import say, widths
from ..results.occupancy import occupancies
from . import theme
from .finding_marks import FindingMarks, findings_of
from .theme import Outline, Spec, plain, size
from .views import View, Window, coarse, group_colours, without_twins

States = dict[Buffer, dict[str, list[tuple[int, int]]]]  # for each buffer and colour, when it is lit

_FILLING, _IN_USE = theme.BLUE, theme.ORANGE
_MOST_GROUPS = 12
_MOST_LAYERS = 10
_LAYER = 30  # pixels from one layer of buffers to the next
_LETTER = 100 * theme.LETTER / 372  # in hundredths of the narrowest map that canvas.css allows


@dataclass
class _Caption:
    x: float  # where its middle belongs
    letters: int
    text: str

    @property
    def width(self) -> float:
        return self.letters * _LETTER


def _amount(buffers: list[Buffer]) -> str:
    """Two queues may have one name, and then their buffers may differ in size."""
    sizes = [buffer.nbytes for buffer in buffers]
    if len(sizes) > 1 and len(set(sizes)) == 1:
        return f"{len(sizes)} × {size(sizes[0])}"
    return size(sum(sizes))


def _share(reserved: int, capacity: int) -> str:
    return say("memory/share", "{reserved} of {capacity}", reserved=size(reserved), capacity=size(capacity))


def _hover(buffer: Buffer, is_over: bool) -> str:
    place = say(
        "memory/place",
        "{memory} {start:,} to {end:,} ({size:,} B)",
        memory=buffer.memory,
        start=buffer.start,
        end=buffer.end,
        size=buffer.nbytes,
    )
    lines = [f"<b>{plain(buffer.name)}</b>", place]
    if is_over:
        lines.append(say("memory/does-not-fit", "does not fit"))
    return "<br>".join(lines)


def _rows(captions: list[_Caption]) -> list[list[_Caption]]:
    """The captions in order, with as many in a row as fit."""
    rows: list[list[_Caption]] = []
    for caption in captions:
        if not rows or sum(each.width for each in rows[-1]) + caption.width > 100:
            rows.append([])
        rows[-1].append(caption)
    return rows


def _spread(row: list[_Caption]) -> list[float]:
    """The middles of a row's captions, moved until none covers another or an edge."""
    middles = []
    free = 0.0
    needed = sum(caption.width for caption in row)
    for caption in row:
        left = min(max(caption.x - caption.width / 2, free), 100 - needed)
        middles.append(left + caption.width / 2)
        free = left + caption.width
        needed -= caption.width
    return middles


def _states(block: BlockTrace) -> States:
    states: States = defaultdict(lambda: defaultdict(list))
    for occupancy in occupancies(block):
        states[occupancy.buffer][_FILLING].append((occupancy.start, occupancy.filled))
        states[occupancy.buffer][_IN_USE].append((occupancy.filled, occupancy.end))
    return states


def _layers(view: View, memory: str) -> dict[Buffer, int]:
    """The layer of each buffer. What a pool hands out lies under it, and a pool that overlays it under all that."""
    buffers = [buffer for buffer in view.block.buffers if buffer.memory == memory][: theme.MAX_MARKS // 4]
    handed_out = max((buffer.end for buffer in buffers if not buffer.placed), default=0)
    if not any(
        buffer.placed and buffer.start < handed_out for buffer in buffers
    ):  # as in a pool, or after a fill
        return dict.fromkeys(buffers, 0)
    inside: dict[Buffer | None, list[Buffer]] = defaultdict(list)
    for buffer in buffers:
        inside[buffer.within if isinstance(buffer, PoolBuffer) else None].append(buffer)
    layers: dict[Buffer, int] = {}

    def lay(pool: Buffer | None) -> None:
        for buffer in inside[pool]:
            over = [
                layers[other] for other in layers if other.start < buffer.end and buffer.start < other.end
            ]
            layers[buffer] = min(max(over, default=-1) + 1, _MOST_LAYERS - 1)
            lay(buffer)

    lay(None)
    return layers


class _Map:
    """A map being drawn downwards: x runs from 0 to 100, and y is in pixels."""

    def __init__(self, views: list[View], window: Window) -> None:
        self.views, self.window = views, window
        self.labels = theme.Labels()
        self.fills: dict[str, list[Outline]] = defaultdict(list)
        self.underlines: dict[str, list[Outline]] = defaultdict(list)
        self.limits: list[Outline] = []
        self.bars: dict[str, list[object]] = defaultdict(list)
        self.highlights: list[Spec] = []
        self.finding_marks = FindingMarks(0, 100)
        self.places: list[tuple[Finding, list[tuple[float, float]]]] = []
        self.spans: list[Outline] = []
        self.top = 0

    def add(self, view: View) -> None:
        label = plain(view.label, 18 if view.block.group is None else 32) or say("memory/title", "Memory map")
        name = f"<b>{label}</b>"
        states = _states(view.block)
        if not view.memories:
            self.labels.add(
                0, self.top + 9, say("memory/no-buffers", "{title} · no buffers", title=name), "middle right"
            )
            self.top += 20
        for memory in view.main_memories:
            self.main(view, memory, states, name)
        for memory in view.memories:
            if memory not in view.main_memories:
                self.minor(view, memory, states)
        self.top += 6

    def name_findings(self) -> None:
        """Straight under the buffers that they mark, so that their lines cross no words."""
        self.top += self.finding_marks.add(self.places, self.top)
        self.places = []

    def extents(self, memory: str) -> tuple[int, int]:
        """The most that a view reserved, and the bytes that a gauge must span."""
        most = max(view.block.reserved.get(memory, 0) for view in self.views)
        return most, max(most, *(view.run.chip.capacity(memory) for view in self.views))

    def main(self, view: View, memory: str, states: States, name: str) -> None:
        """A gauge of the whole capacity, under it the reserved part enlarged, and under that its groups."""
        reserved, capacity = view.block.reserved[memory], view.run.chip.capacity(memory)
        most, scale = self.extents(memory)
        top = self.top
        full = 100 * capacity / scale
        used = 100 * reserved / scale
        enlarged = 100 * reserved / most
        title = f"{name} · {memory}: {_share(reserved, capacity)}"
        if reserved > capacity:
            self.fills[theme.BAD].append(theme.rectangle(full, used, top + 19, top + 26))
            title += " · " + say("memory/over", "{size} over", size=size(reserved - capacity))
        elif widths.width(view.label) <= 12 and full == 100:
            self.labels.add(100, top + 9, say("memory/capacity", "capacity"), "middle left", theme.FAINT)
        self.labels.add(0, top + 9, title, "middle right", theme.BAD if reserved > capacity else theme.INK)
        self.fills[theme.GRID].append(theme.rectangle(0, full, top + 19, top + 26))
        self.fills[theme.FAINT].append(theme.rectangle(0, max(min(used, full), 0.3), top + 19, top + 26))
        self.fills[theme.PANEL].append(([0, used, enlarged, 0], [top + 26, top + 26, top + 36, top + 36]))
        self.limit(full, top + 17, top + (62 if most > capacity else 29))
        layers = _layers(view, memory)
        self.buffers(view, memory, states, 0, 100 / most, top + 48, layers=layers)
        self.top += 66 + _LAYER * max(layers.values(), default=0)
        self.captions(view, memory, 100 / most, layers, top + 61)

    def captions(
        self, view: View, memory: str, per_byte: float, layers: dict[Buffer, int], first_underline: int
    ) -> None:
        """Underline each group in its colour, and give its name and size below, however thin it is."""
        colours = group_colours(self.views, memory)
        groups = list(view.groups(memory).items())
        captions = []
        for name, buffers in groups[:_MOST_GROUPS]:
            for buffer in buffers[: theme.MAX_MARKS // 4]:
                x = (buffer.start + buffer.end) / 2 * per_byte
                half = max(buffer.nbytes * per_byte, 1) / 2
                underline = first_underline + _LAYER * layers.get(buffer, 0)
                outline = theme.rectangle(x - half, x + half, underline, underline + 4)
                self.underlines[colours[name]].append(outline)
            middle = (buffers[0].start + buffers[-1].end) / 2 * per_byte
            amount = _amount(buffers)
            text = f"{theme.swatch(colours[name])} <b>{plain(name, 20)}</b> {amount}"
            captions.append(_Caption(middle, min(widths.width(name), 20) + len(amount) + 4, text))
        if len(groups) > _MOST_GROUPS:
            text = say("memory/more", "and {count:,} more", count=len(groups) - _MOST_GROUPS)
            captions.append(_Caption(100, widths.width(text), text))
        self.name_findings()
        for row in _rows(captions):
            for x, caption in zip(_spread(row), row, strict=True):
                self.labels.add(x, self.top + 7, caption.text)
            self.top += 15
        self.top += 3

    def minor(self, view: View, memory: str, states: States) -> None:
        """One row, to scale. The names stand in the used or the free part, whichever is wider."""
        reserved, capacity = view.block.reserved[memory], view.run.chip.capacity(memory)
        _, scale = self.extents(memory)
        left, per_byte, y = 10, 54 / scale, self.top + 9
        colour = theme.BAD if reserved > capacity else theme.FAINT
        self.labels.add(0, y, memory, "middle right")
        self.labels.add(100, y, _share(reserved, capacity), "middle left", colour)
        self.fills[theme.PANEL].append(theme.rectangle(left, left + capacity * per_byte, y - 7, y + 7))
        self.buffers(view, memory, states, left, per_byte, y, 14, named=False)
        names = ", ".join(
            name if len(buffers) == 1 else f"{name} ×{len(buffers)}"
            for name, buffers in view.groups(memory).items()
        )
        used, free = reserved * per_byte, (scale - reserved) * per_byte
        x, room = (left, used) if used > free else (left + used, free)
        self.labels.add(x + 0.5, y, plain(names, int(room / _LETTER)), "middle right")
        self.limit(left + capacity * per_byte, y - 8, y + 8)
        self.top += 18
        self.name_findings()

    def limit(self, x: float, top: int, bottom: int) -> None:
        self.limits.append(([x, x], [top, bottom]))

    def buffers(
        self,
        view: View,
        memory: str,
        states: States,
        left: float,
        per_byte: float,
        first_y: int,
        tall: int = 24,
        named: bool = True,
        layers: dict[Buffer, int] | None = None,
    ) -> None:
        layers = layers or {}
        for finding in findings_of(view):
            if (region := finding.region) and region.buffer.memory == memory:
                start, end = (min(left + address * per_byte, 100) for address in (region.start, region.end))
                y = first_y + _LAYER * layers.get(region.buffer, 0)
                self.spans.append(theme.rectangle(start, end, y - tall / 2, y + tall / 2))
                self.places.append((finding, [((start + end) / 2, y + tall / 2 + 2)]))
        buffers = [buffer for buffer in view.block.buffers if buffer.memory == memory]
        for buffer in buffers[: theme.MAX_MARKS // 4]:
            x, width = left + buffer.start * per_byte, buffer.nbytes * per_byte
            y = first_y + _LAYER * layers.get(buffer, 0)
            over = buffer.end > view.run.chip.capacity(memory)
            row = {
                "base": x,
                "x": width,
                "y": y,
                "width": tall,
                "text": plain(buffer.name, 24) if named and width > 3 else "",
                "hovertext": _hover(buffer, over),
                "colour": "rgba(213,94,0,0.4)" if over else "rgba(140,155,170,0.22)",
            }
            for column, value in row.items():
                self.bars[column].append(value)
            outline = theme.rectangle(x, x + width, y - tall / 2, y + tall / 2)
            for colour, intervals in states[buffer].items():
                self.highlights.append(theme.highlight(outline, colour, coarse(intervals, self.window)))
        if len(buffers) > theme.MAX_MARKS // 4:
            note = say(
                "memory/first-buffers",
                "the first {shown} of {count:,} buffers",
                shown=theme.MAX_MARKS // 4,
                count=len(buffers),
            )
            self.labels.add(50, first_y, note)


def memory_plot(views: list[View], window: Window, cursor: bool = True) -> Spec:
    """One map for each view, on one scale."""
    views = without_twins(views)
    drawn = _Map(views, window)
    for view in views:
        drawn.add(view)
    top = drawn.top
    if drawn.highlights and cursor:
        key = say(
            "memory/key",
            "at the cursor:  {blue} filling  {orange} in use",
            blue=theme.swatch(_FILLING),
            orange=theme.swatch(_IN_USE),
        )
        drawn.labels.add(100, top + 5, key, "middle left", theme.FAINT)
        top += 14
    bars = {
        "type": "bar",
        "name": "buffers",
        "orientation": "h",
        "marker": {"color": drawn.bars.pop("colour", []), "line": {"color": theme.EDGE, "width": 1}},
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
        "textfont": {"color": theme.INK, "size": 11},
        "hoverinfo": "text",
    }
    data = [
        theme.shapes(outlines, colour, width=0) | {"zorder": -1} for colour, outlines in drawn.fills.items()
    ]
    data += [theme.shapes(outlines, colour, width=0) for colour, outlines in drawn.underlines.items()]
    data += [bars | drawn.bars, theme.shapes(drawn.limits, theme.CLEAR, theme.BAD, 2) | {"name": "capacity"}]
    if drawn.spans:
        data += [theme.shapes(drawn.spans, theme.CLEAR, theme.BAD, 2) | {"name": "bytes at fault"}]
        data += drawn.finding_marks.traces()
    layout = theme.layout(top + 8, xaxis=theme.hidden_axis(-0.5, 100.5), yaxis=theme.hidden_axis(top, 0))
    layout["uniformtext"] = {"mode": "hide", "minsize": 9}  # a name is left out rather than shrunk further
    return {
        "name": "memory_map",
        "data": [*data, drawn.labels.trace()],
        "layout": layout,
        "highlights": drawn.highlights,
    }
