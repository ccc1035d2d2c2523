"""The data-flow diagram: memories and units, joined by arrows as thick as the bytes they carry."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ..machine.trace import BlockTrace, Instruction
from ..messages import say
from . import theme
from .theme import Outline, Spec, size
from .views import PIPE_COLOURS, View, Window, coarse, without_twins

Route = tuple[str, str]

_UNITS = {"V": "Vector", "M": "Cube"}
_COLUMNS = {"GM": 0, "UB": 1, "L1": 1, "Vector": 2, "L0A": 2, "L0B": 2, "BT": 2, "Cube": 3, "L0C": 4}
_COLUMNS["FB"] = _COLUMNS["BT"]
# Arrows are level, each on a track, and a box spans the tracks that touch it. Other routes go underneath.
_TRACKS = {
    ("GM", "L0A"): -1,
    **dict.fromkeys([("GM", "UB"), ("UB", "Vector"), ("GM", "L1"), ("L1", "L0A"), ("L0A", "Cube")], 0),
    **dict.fromkeys([("UB", "GM"), ("Vector", "UB"), ("L1", "L0B"), ("L0B", "Cube"), ("Cube", "L0C")], 1),
    ("GM", "L0B"): 2,
    **dict.fromkeys([("L1", "BT"), ("BT", "Cube")], 3),
    ("L1", "FB"): 4,
    ("L0C", "L1"): 5,
    ("L0C", "GM"): 6,
}
_TITLE = 20  # pixels, like every height here
_HIT = "#8fd19e"


@dataclass
class _Traffic:
    pipe: str = ""
    nbytes: int = 0
    hits: int = 0  # of those, the bytes that were read from L2
    instructions: list[Instruction] = field(default_factory=list)


@dataclass
class _Box:
    node: str
    left: float
    right: float
    high: float
    low: float


_counted: WeakKeyDictionary[BlockTrace, dict[Route, _Traffic]] = (
    WeakKeyDictionary()
)  # zooming redraws a block


def _moved(instruction: Instruction) -> dict[Route, int]:
    """The bytes that it sends along each route."""
    route = instruction.route
    if route and route[0] != route[1]:
        return {route: instruction.nbytes}
    moved: dict[Route, int] = {}
    if unit := _UNITS.get(instruction.pipe):
        for region in instruction.reads:
            route = region.buffer.memory, unit
            if route[0] != "L0C":  # accumulating is part of the write
                moved[route] = moved.get(route, 0) + region.nbytes
        for region in instruction.writes:
            route = unit, region.buffer.memory
            moved[route] = moved.get(route, 0) + region.nbytes
    return moved


def _traffic(block: BlockTrace) -> dict[Route, _Traffic]:
    if block in _counted:
        return _counted[block]
    found: dict[Route, _Traffic] = defaultdict(_Traffic)
    for instruction in block.instructions:
        for route, nbytes in _moved(instruction).items():
            if "CMPMASK" in route:  # the compare register lies within the vector unit
                continue
            traffic = found[route]
            traffic.nbytes += nbytes
            if route[0] == "GM":
                traffic.hits += nbytes - instruction.missed
            traffic.instructions.append(instruction)
    for traffic in found.values():
        traffic.pipe = traffic.instructions[-1].pipe
    _counted[block] = found
    return found


class _Part(NamedTuple):
    """One diagram: a core, or the vector cores of a group together."""

    title: str
    flow: dict[Route, _Traffic]
    in_group: bool
    joins_above: bool = False  # it shares its GM with the diagram before


def _parts(views: list[View]) -> list[_Part]:
    parts = []
    for view in without_twins(views):
        group = view.block.group
        if group is None or view.block.kind == "cube":
            parts.append(
                _Part(view.title(say("flow/title", "Data flow")), _traffic(view.block), group is not None)
            )
            continue
        cores = [block for block in view.run.blocks if (block.group, block.kind) == (group, "vector")]
        title = view.place
        if len(cores) > 1:
            title = say(
                "flow/vector-cores", "vector cores {one} and {other}", one=cores[0].name, other=cores[1].name
            )
        parts.append(_Part(title, _together(cores), in_group=True, joins_above=True))
    return parts


def _together(blocks: list[BlockTrace]) -> dict[Route, _Traffic]:
    found: dict[Route, _Traffic] = defaultdict(_Traffic)
    for block in blocks:
        for route, traffic in _traffic(block).items():
            found[route].pipe = traffic.pipe
            found[route].nbytes += traffic.nbytes
            found[route].hits += traffic.hits
            found[route].instructions += traffic.instructions
    return found


def _l2_caption(flow: dict[Route, _Traffic]) -> str:
    """The key to the green part of the arrows from GM, if any read was a hit."""
    reads = [traffic for (src, _), traffic in flow.items() if src == "GM"]
    hits = sum(traffic.hits for traffic in reads)
    if not hits:
        return ""
    total = sum(traffic.nbytes for traffic in reads)
    key = say(
        "flow/l2",
        "L2 hits {hits} ({share:.0%}), misses {misses}",
        hits=size(hits),
        share=hits / total,
        misses=size(total - hits),
    )
    return f" · {theme.swatch(_HIT)} {key}"


def _hover(src: str, dst: str, traffic: _Traffic) -> str:
    lines = [
        say("flow/route", "{src} → {dst} on {pipe}", src=src, dst=dst, pipe=traffic.pipe),
        say(
            "flow/amount",
            "{count:,} instructions, {size:,} B",
            count=len(traffic.instructions),
            size=traffic.nbytes,
        ),
    ]
    if src == "GM":
        misses = traffic.nbytes - traffic.hits
        lines.append(
            say("flow/sources", "{hits:,} B from L2, {misses:,} B from HBM", hits=traffic.hits, misses=misses)
        )
    return "<br>".join(lines)


def _arrow(tail: float, tip: float, y: float, half: float) -> Outline:
    neck = tip - (2.2 if tip > tail else -2.2)
    offsets = (-half, -half, -half - 3, 0, half + 3, half, half)
    return [tail, neck, neck, tip, neck, neck, tail], [round(y + offset, 1) for offset in offsets]


def flow_plot(views: list[View], window: Window) -> Spec:
    """One diagram for each view, with arrows on one scale. The cores of a group meet in one box for GM."""
    parts = _parts(views)
    most = max((traffic.nbytes for part in parts for traffic in part.flow.values()), default=1)
    labels = theme.Labels()
    boxes: list[_Box] = []
    gm_above: _Box | None = None
    hits = []
    highlights = []
    arrows: dict[str, list[Outline]] = defaultdict(list)
    top = 0.0
    for title, flow, in_group, joins_above in parts:
        gm_above = gm_above if joins_above else None
        words = title + _l2_caption(flow) if flow else say("flow/empty", "{title} moved no data", title=title)
        labels.add(10 if gm_above else 0, top + 9, words, "middle right")
        top += _TITLE
        columns = sorted({_COLUMNS[node] for route in flow for node in route})
        tracks = sorted({_TRACKS.get(route, 6) for route in flow})
        crowded = len(columns) > 3
        pitch = 38 if crowded else 34
        width = 8.5 if crowded or in_group else 12
        stride = (100 - width) / max(len(columns) - 1, 1)
        left = {node: columns.index(_COLUMNS[node]) * stride for route in flow for node in route}
        levels = defaultdict(list)
        trim = 10 if crowded and tracks[-1] == _TRACKS["L0C", "GM"] else 0  # its label takes one line
        for (src, dst), traffic in flow.items():
            level = top + tracks.index(_TRACKS.get((src, dst), 6)) * pitch
            levels[src].append(level)
            levels[dst].append(level)
            ends = left[src] + width + 0.6, left[dst] - 0.6
            tail, tip = ends if left[src] < left[dst] else (left[src] - 0.6, left[dst] + width + 0.6)
            centre = level + (19 if crowded else 22)
            half = 0.7 + (3.8 if crowded else 4.8) * traffic.nbytes / most
            outline = _arrow(tail, tip, centre, half)
            if traffic.hits:
                reach = tail + (tip - 2.2 - tail) * traffic.hits / traffic.nbytes
                hits.append(theme.rectangle(tail, reach, centre - half, centre + half))
            colour = PIPE_COLOURS[traffic.pipe]
            count = len(traffic.instructions)
            middle = (tail + tip) / 2
            arrows[colour].append(outline)
            intervals = coarse(((i.start, i.end) for i in traffic.instructions), window)
            highlights.append(theme.highlight(outline, colour, intervals))
            hover = _hover(src, dst, traffic)
            who, amount = f"{traffic.pipe} ×{count:,}", size(traffic.nbytes)
            short = crowded and abs(tip - tail) < stride
            labels.add(
                middle, level + (7 if crowded else 8), who if short else f"{who} · {amount}", hover=hover
            )
            if short:
                labels.add(middle, level + 31, amount, colour=theme.FAINT)
        for node, at in levels.items():
            high = min(at) + 2
            low = min(max(at) + pitch, top + len(tracks) * pitch - trim) - 2
            if node == "GM" and gm_above:
                gm_above.low = low
                continue
            boxes.append(_Box(node, left[node], left[node] + width, high, low))
            if node == "GM":
                gm_above = boxes[-1]
        top += len(tracks) * pitch + 4 - trim
    for box in boxes:
        labels.add((box.left + box.right) / 2, (box.high + box.low) / 2, f"<b>{box.node}</b>")
    frames = [theme.rectangle(box.left, box.right, box.high, box.low) for box in boxes]
    data = [theme.shapes(frames, theme.PANEL, theme.EDGE)]
    data += [theme.shapes(outlines, colour, width=0) for colour, outlines in arrows.items()]
    if hits:
        data.append(theme.shapes(hits, _HIT, width=0) | {"name": "L2 hits"})
    layout = theme.layout(int(top) + 8, xaxis=theme.hidden_axis(-0.5, 103), yaxis=theme.hidden_axis(top, 0))
    return {"name": "dataflow", "data": [*data, labels.trace()], "layout": layout, "highlights": highlights}
