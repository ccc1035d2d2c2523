"""The memory map: named buffers at their addresses, against each memory's capacity."""

from __future__ import annotations

from collections import defaultdict

from ..checks.findings import Finding
from ..machine.memory import Buffer
from ..machine.trace import BlockTrace
from ..results.occupancy import occupancies
from . import theme
from .finding_marks import FindingMarks, findings_of
from .theme import Outline, Spec, plain, size
from .views import View, Window, coarse

_FILLING, _IN_USE = theme.BLUE, theme.ORANGE


def _states(block: BlockTrace) -> dict[Buffer, dict[str, list[tuple[int, int]]]]:
    states: dict[Buffer, dict[str, list[tuple[int, int]]]] = defaultdict(lambda: defaultdict(list))
    for occupancy in occupancies(block):
        states[occupancy.buffer][_FILLING].append((occupancy.start, occupancy.filled))
        states[occupancy.buffer][_IN_USE].append((occupancy.filled, occupancy.end))
    return states


class _Map:
    """A map being drawn downwards: x runs from 0 to 100, and y is in pixels."""

    def __init__(self, views: list[View], window: Window) -> None:
        self.views, self.window = views, window
        self.labels = theme.Labels()
        self.fills: dict[str, list[Outline]] = defaultdict(list)
        self.limits: list[Outline] = []
        self.bars: dict[str, list[object]] = defaultdict(list)
        self.highlights: list[Spec] = []
        self.finding_marks = FindingMarks(0, 100)
        self.places: list[tuple[Finding, list[tuple[float, float]]]] = []
        self.spans: list[Outline] = []
        self.top = 0

    def add(self, view: View) -> None:
        name = f"<b>{plain(view.label, 24) or 'Memory map'}</b>"
        states = _states(view.block)
        if len(view.memories) != 1:
            self.labels.add(
                0, self.top + 9, name + ("" if view.memories else " · no buffers"), "middle right"
            )
            self.top += 20
        for memory in view.memories:
            reserved = view.block.reserved[memory]
            capacity = view.run.chip.capacity(memory)
            most = max(other.block.reserved.get(memory, 0) for other in self.views)
            scale = max(most, *(other.run.chip.capacity(memory) for other in self.views))
            share = f"{size(reserved)} of {size(capacity)}"
            colour = theme.BAD if reserved > capacity else theme.INK
            if len(view.memories) > 1:
                self.labels.add(0, self.top + 12, f"<b>{memory}</b>", "middle right")
                self.labels.add(100, self.top + 12, share, "middle left", colour)
                self.fills[theme.PANEL].append(
                    theme.rectangle(7, 7 + 64 * capacity / scale, self.top + 2, self.top + 22)
                )
                self.buffers(view, memory, states, 7, 64 / scale, self.top + 12, 20)
                self.limit(7 + 64 * capacity / scale, self.top + 1, self.top + 23)
                self.top += 24
                continue
            # A lone memory gets a gauge of its whole capacity, and under it the reserved part enlarged.
            top = self.top
            full = 100 * capacity / scale
            used = 100 * reserved / scale
            enlarged = 100 * reserved / most
            self.labels.add(0, top + 9, f"{name} · {memory}: {share}", "middle right", colour)
            if reserved > capacity:
                self.fills[theme.BAD].append(theme.rectangle(full, used, top + 22, top + 31))
                self.labels.add(100, top + 9, f"{size(reserved - capacity)} over", "middle left", theme.BAD)
            else:
                self.labels.add(100, top + 9, "capacity", "middle left", theme.FAINT)
            self.fills[theme.GRID].append(theme.rectangle(0, full, top + 22, top + 31))
            self.fills[theme.BLUE].append(theme.rectangle(0, max(min(used, full), 0.3), top + 22, top + 31))
            self.fills[theme.PANEL].append(([0, used, enlarged, 0], [top + 31, top + 31, top + 47, top + 47]))
            self.limit(full, top + 18, top + (75 if most > capacity else 35))
            self.buffers(view, memory, states, 0, 100 / most, top + 59)
            self.labels.add(0, top + 80, "0", "middle right", theme.FAINT)
            self.labels.add(max(enlarged, 16), top + 80, f"{reserved:,} B", "middle left", theme.FAINT)
            self.top += 92
        self.top += self.finding_marks.add(self.places, self.top)
        self.places = []

    def limit(self, x: float, top: int, bottom: int) -> None:
        self.limits.append(([x, x], [top, bottom]))

    def buffers(
        self,
        view: View,
        memory: str,
        states: dict[Buffer, dict[str, list[tuple[int, int]]]],
        left: float,
        per_byte: float,
        y: int,
        tall: int = 24,
    ) -> None:
        for finding in findings_of(view):
            if (region := finding.region) and region.buffer.memory == memory:
                start, end = (min(left + address * per_byte, 100) for address in (region.start, region.end))
                self.spans.append(theme.rectangle(start, end, y - tall / 2, y + tall / 2))
                self.places.append((finding, [((start + end) / 2, y + tall / 2)]))
        buffers = [buffer for buffer in view.block.buffers if buffer.memory == memory]
        for buffer in buffers[: theme.MAX_MARKS // 4]:
            x, width = left + buffer.start * per_byte, buffer.nbytes * per_byte
            over = buffer.end > view.run.chip.capacity(memory)
            place = f"{memory} {buffer.start:,} to {buffer.end:,} ({buffer.nbytes:,} B)"
            hover = f"<b>{plain(buffer.name)}</b><br>{place}"
            row = {
                "base": x,
                "x": width,
                "y": y,
                "width": tall,
                "text": plain(buffer.name, 24) if width > 3 else "",
                "hovertext": hover + ("<br>does not fit" if over else ""),
                "colour": "rgba(213,94,0,0.4)" if over else "rgba(140,155,170,0.22)",
            }
            for column, value in row.items():
                self.bars[column].append(value)
            outline = theme.rectangle(x, x + width, y - tall / 2, y + tall / 2)
            for colour, intervals in states[buffer].items():
                self.highlights.append(theme.highlight(outline, colour, coarse(intervals, self.window)))
        if len(buffers) > theme.MAX_MARKS // 4:
            self.labels.add(50, y - 17, f"the first {theme.MAX_MARKS // 4} of {len(buffers):,} buffers")


def memory_plot(views: list[View], window: Window, cursor: bool = True) -> Spec:
    """One map for each view, on one scale."""
    drawn = _Map(views, window)
    for view in views:
        drawn.add(view)
    top = drawn.top
    if drawn.highlights and cursor:
        key = [
            f'<span style="color:{c}">■</span> {s}' for c, s in ((_FILLING, "filling"), (_IN_USE, "in use"))
        ]
        lone = len(views[-1].memories) == 1 and len(views) == 1 and not drawn.spans
        top += 0 if lone else 16
        drawn.labels.add(
            50, top - (12 if lone else 8), "at the cursor:  " + "  ".join(key), colour=theme.FAINT
        )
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
    data += [bars | drawn.bars, theme.shapes(drawn.limits, theme.CLEAR, theme.BAD, 2) | {"name": "capacity"}]
    if drawn.spans:
        data += [theme.shapes(drawn.spans, theme.CLEAR, theme.BAD, 2) | {"name": "bytes at fault"}]
        data += drawn.finding_marks.traces()
    layout = theme.layout(top + 8, xaxis=theme.hidden_axis(-0.5, 100.5), yaxis=theme.hidden_axis(top, 0))
    return {
        "name": "memory_map",
        "data": [*data, drawn.labels.trace()],
        "layout": layout,
        "highlights": drawn.highlights,
    }
