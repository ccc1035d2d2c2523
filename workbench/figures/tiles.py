"""The tile map: the matrices in GM, cut as one block fetched and wrote them."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict

import numpy as np

from ..machine.memory import Buffer, GlobalArray, Region, ceil_div
from ..machine.trace import BlockTrace
from ..messages import say, widths
from ..results.occupancy import Occupancy, occupancies
from . import theme
from .theme import Outline, Spec, plain
from .views import View, Window, coarse

Box = tuple[int, int, int, int]  # first row, row after the last, first column, column after the last
Stays = dict[Box, list[tuple[int, int]]]  # for each transfer of a tile, when it was on the chip

_TALL, _PITCH = 76, 130  # pixels: one matrix, and one variant
_LETTERS = 48  # that fit across the narrowest map
_LONGEST_NAME = 12
_ONCE, _AGAIN, _WRITTEN = "rgba(0,114,178,0.2)", "rgba(213,94,0,0.35)", "rgba(0,158,115,0.2)"


def _box(array: GlobalArray, region: Region) -> Box:
    """The smallest rectangle of the matrix that holds the region."""
    size, width = array.dtype.itemsize, array.shape[1]
    offsets = np.zeros(1, np.int64) if region.offsets is None else region.offsets
    starts = (region.start - array.start + offsets) // size
    length = region.burst // size
    left = int((starts % width).min())
    right = int((starts % width).max()) + length
    rows = int(starts.min()) // width, (int(starts.max()) + length - 1) // width + 1
    return (*rows, left, right) if right <= width else (*rows, 0, width)


def _matrices(block: BlockTrace) -> dict[tuple[GlobalArray, bool], Stays]:
    """The tiles of each matrix, keyed by the array and whether it was written."""
    found: dict[tuple[GlobalArray, bool], Stays] = defaultdict(lambda: defaultdict(list))
    held_in: dict[Buffer, list[Occupancy]] = defaultdict(list)
    for occupancy in occupancies(block):
        held_in[occupancy.buffer].append(occupancy)
    for instruction in block.instructions:
        written = instruction.route == ("L0C", "GM")
        if not written and instruction.route != ("GM", "L1"):
            continue
        source, target = instruction.reads[0], instruction.writes[0]
        outside, inside = (target, source) if written else (source, target)
        array = outside.buffer
        if isinstance(array, GlobalArray) and len(array.shape) == 2 and array.nbytes:
            held = held_in[inside.buffer]
            occupancy = held[max(bisect_right(held, instruction.start, key=lambda s: s.start) - 1, 0)]
            stay = (occupancy.start, instruction.end) if written else (instruction.start, occupancy.end)
            found[array, written][_box(array, outside)].append(stay)
    return found


def _across(arrays: list[GlobalArray]) -> int:
    """How many matrices stand in a row: no more than their labels allow, and in rows of like length."""
    widest = max(
        widths.width(f"{widths.cut(array.name, _LONGEST_NAME)} {array.shape[0]}×{array.shape[1]}")
        for array in arrays
    )
    most = max(1, _LETTERS // (widest + 2))
    return ceil_div(len(arrays), ceil_div(len(arrays), most))


def _hover(tile: str, written: bool, count: int) -> str:
    if written:
        return say("tiles/written", "{tile} written ×{count}", tile=tile, count=count)
    return say("tiles/fetched", "{tile} fetched ×{count}", tile=tile, count=count)


def _counts(fewest: int, most: int) -> str:
    if fewest == most:
        return say("tiles/each", "each ×{count}", count=most)
    return say("tiles/range", "×{fewest} to ×{most}", fewest=fewest, most=most)


def tile_plot(views: list[View], window: Window) -> Spec:
    """The matrices of each view, in rows. Each is stretched to its panel. Without any, there are no highlights."""
    labels, highlights = theme.Labels(), []
    fills: dict[str, list[Outline]] = defaultdict(list)
    bottom = 0
    for view in views:
        if view.block.group is not None and view.block.kind == "vector":
            continue
        top, matrices = bottom, _matrices(view.block)
        bottom += _PITCH if matrices else 24
        title = view.title(say("tiles/title", "Tiles"), 30)
        if not matrices:
            title = say("tiles/empty", "{title} moved no 2-D array for the cube", title=title)
        labels.add(0, top + 9, title, "middle right")
        ordered = sorted(matrices, key=lambda key: (key[1], view.run.arrays.index(key[0])))
        across = _across([array for array, _ in ordered]) if ordered else 1
        for place, (array, written) in enumerate(ordered):
            if place and place % across == 0:
                top += _PITCH - 16  # a further row has no title
                bottom = top + _PITCH
            tiles, (rows, columns) = matrices[array, written], array.shape
            left, wide = place % across * 104 / across, 104 / across - 4
            name = plain(array.name, _LONGEST_NAME)
            fills[theme.PANEL].append(theme.rectangle(left, left + wide, top + 20, top + 20 + _TALL))
            shown = list(tiles.items())[: theme.MAX_MARKS // 2]
            note = f"{name} {rows}×{columns}"
            if len(shown) < len(tiles):
                note = say("tiles/first", "{name}: first {count}", name=name, count=len(shown))
            total = say(
                "tiles/total",
                "{name}: {tiles:,} tiles, {transfers:,} transfers",
                name=name,
                tiles=len(tiles),
                transfers=sum(map(len, tiles.values())),
            )
            labels.add(left + wide / 2, top + 29 + _TALL, note, hover=total)
            unlabelled = 0
            for (first, last, begin, end), stays in shown:
                x = [round(left + wide * column / columns, 2) for column in (begin, end)]
                y = [round(top + 20 + _TALL * row / rows, 2) for row in (first, last)]
                outline, count = theme.rectangle(x[0], x[1], y[0], y[1]), len(stays)
                fetched = _AGAIN if count > 1 else _ONCE
                fills[_WRITTEN if written else fetched].append(outline)
                highlights.append(theme.highlight(outline, theme.ORANGE, coarse(stays, window)))
                roomy = x[1] - x[0] >= 6 and y[1] - y[0] >= 11
                hover = _hover(f"{name}[{first}:{last}, {begin}:{end}]", written, count)
                labels.add(sum(x) / 2, sum(y) / 2, f"×{count}" if roomy else "", hover=hover)
                if not roomy:
                    unlabelled += 1
            if unlabelled:  # one label speaks for tiles that are too small for their own
                fewest, most = (pick(map(len, tiles.values())) for pick in (min, max))
                counts = _counts(fewest, most)
                labels.add(left + wide / 2, top + 42 + _TALL, counts, hover=total)
    bottom += 12
    key = (
        (theme.BLUE, say("tiles/key-once", "fetched once")),
        (theme.BAD, say("tiles/key-again", "again")),
        (theme.GREEN, say("tiles/key-written", "written")),
        (theme.ORANGE, say("tiles/key-on-chip", "on chip")),
    )
    words = " ".join(f"{theme.swatch(colour)} {text}" for colour, text in key)
    labels.add(0, bottom - 8, words, "middle right", theme.FAINT)
    data = [theme.shapes(outlines, colour, theme.EDGE, 0.7) for colour, outlines in fills.items()]
    layout = theme.layout(
        bottom + 8, xaxis=theme.hidden_axis(-0.5, 100.5), yaxis=theme.hidden_axis(bottom, 0)
    )
    return {"name": "tile_map", "data": [*data, labels.trace()], "layout": layout, "highlights": highlights}
