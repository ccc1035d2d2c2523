"""The coverage strip: which core and tile wrote each part of an array, and what was missed or written twice."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from ..checks.batches import numbered_writes
from ..machine.dtypes import Array
from ..machine.memory import GlobalArray, ceil_div
from ..messages import Phrase, say, translate, widths
from ..results.run import Run
from . import theme
from .figure import Figure, to_figure
from .notices import notice
from .plans import tiling_arrays
from .theme import Outline, Spec, plain
from .views import Runs, labelled

Strip = tuple[Run, GlobalArray, str]  # with the label of its variant

_PITCH, _TOP, _BOTTOM = 96, 22, 44  # pixels: one strip with its words, and the edges of its bar
_COLOURS = (theme.BLUE, theme.GREEN, theme.SKY, theme.PINK)
_THINNEST = 0.6  # of a gap or an overlap, in hundredths of the strip
_HOVER_PITCH = 2  # hundredths of the strip, at most, between the points of one hover
_FAULTS = (
    (
        "gap",
        theme.BAD,
        Phrase("coverage/gaps", "<b>gap: {count:,} never written</b>, {where}"),
        Phrase("coverage/gap", "<b>gap</b>: {count:,} in {where}"),
    ),
    (
        "overlap",
        theme.ORANGE,
        Phrase("coverage/overlaps", "<b>overlap: {count:,} written more than once</b>, {where}"),
        Phrase("coverage/overlap", "<b>overlap</b>: {count:,} in {where}"),
    ),
)


def _writes(run: Run, array: GlobalArray) -> Array:
    """Rows of first element, element after the last, core, tile and whether atomic, in order of address."""
    starts, tiles = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    shared = [(0, 0, 0)]  # by all bursts of one write: their bytes, the core, and whether atomic
    for block in run.blocks:
        for instruction, region, tile in numbered_writes(block.instructions, lambda r: r.buffer is array):
            starts.append(region.starts())
            tiles.append(np.full(len(starts[-1]), tile))
            shared.append((region.burst, block.index, bool(instruction.atomic)))
    bursts, cores, atomic = np.repeat(shared, [len(each) for each in starts], axis=0).T
    offsets, size = np.concatenate(starts) - array.start, array.dtype.itemsize
    columns = [offsets // size, ceil_div(offsets + bursts, size), cores, np.concatenate(tiles), atomic]
    writes = np.stack(columns, axis=1)
    writes[:, :2] = writes[:, :2].clip(0, array.nbytes // size)
    writes = writes[writes[:, 0] < writes[:, 1]]
    return writes[np.lexsort((writes[:, 3], writes[:, 2], writes[:, 0]))]


def _faults(writes: Array, length: int) -> tuple[Array, Array]:
    """The ranges never written, and those written more than once other than by atomic copies."""
    edges = np.unique(np.append(writes[:, :2], [0, length]))

    def depth(rows: Array) -> Array:
        begun, ended = (np.searchsorted(np.sort(rows[:, i]), edges[:-1], "right") for i in (0, 1))
        return begun - ended

    def ranges(chosen: Array) -> Array:
        return edges[np.flatnonzero(np.diff(chosen, prepend=False, append=False))].reshape(-1, 2)

    stores = depth(writes[writes[:, 4] == 0])
    return ranges(depth(writes) == 0), ranges(stores > 1)


def _groups(rows: Array, limit: int, by_core: bool = False) -> list[Array]:
    """Rows one by one or, when there are over `limit`, in groups of neighbours."""
    if len(rows) <= limit:
        return list(rows[:, None])
    step = np.arange(len(rows)) * max(1, limit // 2) // len(rows)
    cuts = np.flatnonzero(np.diff(step)) + 1
    natural = (
        np.diff(rows[:, 2]) if by_core else rows[1:, 0] - rows[:-1, 1] > (rows[-1, 1] - rows[0, 0]) / limit
    )
    if np.count_nonzero(natural) <= limit // 2:
        cuts = np.union1d(cuts, np.flatnonzero(natural) + 1)
    return np.split(rows, cuts)


def _elements(low: int, high: int) -> str:
    if low == high:
        return say("coverage/element", "element {number:,}", number=low)
    return say("coverage/elements", "elements {low:,}..{high:,}", low=low, high=high)


def _tiles(core: int, tiles: Array) -> str:
    low, high = tiles.min(), tiles.max()
    if low == high:
        return say("coverage/tile", "core {core}, tile {number:,}", core=core, number=low)
    return say("coverage/tiles", "core {core}, tiles {low:,}..{high:,}", core=core, low=low, high=high)


def _who(rows: Array) -> str:
    """The cores and tiles behind some writes."""
    cores = np.unique(rows[:, 2])
    words = [_tiles(core, rows[rows[:, 2] == core, 3]) for core in cores[:4]]
    if len(cores) > 4:
        words.append(say("coverage/more-cores", "and {count} more cores", count=len(cores) - 4))
    return "<br>".join(words)


def _hover_along(labels: theme.Labels, left: float, right: float, y: float, hover: str) -> None:
    """Plotly shows a hover only near its point, so a wide part needs several."""
    count = int((right - left) / _HOVER_PITCH) + 1
    for number in range(count):
        labels.add(left + (right - left) * (number + 0.5) / count, y, "", hover=hover)


def _strip(
    run: Run, array: GlobalArray, label: str, top: int, limit: int, labels: theme.Labels
) -> list[Spec]:
    """The traces of one array. Its words go into `labels`."""
    length = array.nbytes // array.dtype.itemsize
    writes = _writes(run, array)
    scale = 100 / max(length, 1)
    upper = top + _TOP
    lower = top + _BOTTOM
    title = f"<b>{plain(array.name, 30)}</b> · " + say("coverage/length", "{count:,} elements", count=length)
    if label:
        title = f"<b>{plain(translate(label), 30)}</b> · {title}"
    if run.stopped:
        title += " · " + say("coverage/stopped", "the run stopped early")
    fills: dict[str, list[Outline]] = defaultdict(list)
    stretches: list[list[int]] = []  # core, first element, element after the last
    for group in _groups(writes, limit * 2 // 3, by_core=True):
        start, end = int(group[0, 0]), int(group[:, 1].max())
        core = int(group[0, 2]) if (group[:, 2] == group[0, 2]).all() else -1
        colour = theme.EDGE if core < 0 else _COLOURS[core % len(_COLOURS)]
        fills[colour].append(theme.rectangle(start * scale, end * scale, upper, lower))
        hover = f"{_elements(start, end - 1)}<br>{_who(group)}"
        _hover_along(labels, start * scale, end * scale, (upper + lower) / 2, hover)
        if stretches and stretches[-1][0] != core and stretches[-1][1] == start:  # written twice
            core, (_, start, reach) = -1, stretches.pop()
            end = max(end, reach)
        if stretches and stretches[-1][0] == core:
            stretches[-1][2] = max(end, stretches[-1][2])
        else:
            stretches.append([core, start, end])
    free = -100.0
    for core, start, end in stretches:
        middle, wide = (start + end) / 2 * scale, (end - start) * scale
        if wide >= (1.8 if core >= 0 else 12) and middle >= free:
            name = (
                say("coverage/core", "core {number}", number=run.blocks[core].name)
                if wide >= 6
                else str(core)
            )
            text = say("coverage/several-cores", "several cores") if core < 0 else name
            labels.add(middle, lower + 8, text, colour=theme.FAINT)
            free = middle + widths.width(text) * 0.9
    data = [theme.shapes(outlines, colour, theme.PAPER, 0.5) for colour, outlines in fills.items()]
    line = lower + 24
    for (name, colour, in_all, in_part), ranges in zip(_FAULTS, _faults(writes, length), strict=True):
        if not len(ranges):
            continue
        outlines = []
        for group in _groups(ranges, max(2, limit // 6)):
            start, end = int(group[0, 0]), int(group[-1, 1])
            middle = (start + end) / 2 * scale
            half = max((end - start) * scale, _THINNEST) / 2
            outlines.append(theme.rectangle(middle - half, middle + half, upper - 5, lower + 2))
            hover = in_part(count=np.diff(group).sum(), where=_elements(start, end - 1))
            if name == "overlap":
                hover += "<br>" + _who(writes[(writes[:, 0] < end) & (writes[:, 1] > start)])
            labels.add(middle, upper - 8, "▼", colour=colour, hover=hover)
            _hover_along(labels, middle - half, middle + half, (upper + lower) / 2, hover)
        data.append(theme.shapes(outlines, colour) | {"name": name})
        where = _elements(ranges[0, 0], ranges[0, 1] - 1)
        if len(ranges) > 1:
            where = say(
                "coverage/more-ranges", "{first} and {count:,} more", first=where, count=len(ranges) - 1
            )
        text = f"{theme.swatch(colour)} {in_all(count=np.diff(ranges).sum(), where=where)}"
        labels.add(0, line, text, "middle right")
        line += 14
    if line == lower + 24:
        verdict = say("coverage/complete", "every element written once")
        if writes[:, 4].any():
            verdict = say("coverage/atomic", "no gaps; atomic adds may overlap")
        labels.add(0, line, verdict, "middle right", theme.FAINT)
    labels.add(0, top + 3, title, "middle right")
    return data


def _outputs(run: Run) -> list[GlobalArray]:
    """The arrays declared as outputs or written to, but for workspaces."""
    written = {r.buffer for block in run.blocks for i in block.instructions for r in i.writes}
    return [a for a in run.arrays if a.role == "output" or (a in written and a.role != "workspace")]


def coverage(run: Runs, array: str | None = None) -> Figure:
    """Who wrote each part of each output, or of the array so named. Tile n is a core's nth write to it, from 0."""
    strips, unwritten = [], []
    for label, each in labelled(run).items():
        chosen = _outputs(each) if array is None else [a for a in each.arrays if a.name == array]
        if not chosen:
            names = ", ".join(a.name for a in each.arrays) or say("figure/no-arrays", "none")
            if array is None:
                unwritten.append(
                    say(
                        "figure/nothing-written",
                        "{name} wrote no array. {outcome}",
                        name=translate(label) or each.name,
                        outcome=each.outcome,
                    )
                )
                continue
            raise ValueError(
                say(
                    "figure/unknown-array",
                    "{name!r} has no array called {array!r}; its arrays are {names}",
                    name=label or each.name,
                    array=array,
                    names=names,
                )
            )
        strips += [(each, a, label) for a in chosen]
    if not strips:
        return notice(unwritten)
    return to_figure(_plot(strips))


def _plot(strips: list[Strip]) -> Spec:
    labels = theme.Labels()
    limit = max(12, theme.MAX_MARKS // len(strips))
    data = [trace for i, strip in enumerate(strips) for trace in _strip(*strip, i * _PITCH, limit, labels)]
    height = len(strips) * _PITCH
    layout = theme.layout(height + 16, xaxis=theme.hidden_axis(-1, 101), yaxis=theme.hidden_axis(height, -8))
    return {"name": "coverage", "data": [*data, labels.trace()], "layout": layout}


def _is_faulty(run: Run, array: GlobalArray) -> bool:
    """Whether there is a gap, or an overlap in a run that failed. A sound kernel may write in several passes."""
    gaps, overlaps = _faults(_writes(run, array), array.nbytes // array.dtype.itemsize)
    return len(gaps) > 0 or (len(overlaps) > 0 and not run.passed)


def _is_planned(run: Run) -> bool:
    """Whether a host's plan dealt out vector work. For the cube's, the tile map shows more."""
    return bool(tiling_arrays(run)) and all(block.kind == "vector" for block in run.blocks)


def coverage_plots(runs: Mapping[str, Run]) -> list[Spec]:
    """For a lab: one plot of the outputs that a host planned or that are faulty, or none if there are none."""
    strips = [
        (run, array, label)
        for label, run in runs.items()
        if not run.stopped  # its gaps would only say that it stopped
        for array in _outputs(run)
        if not array.untraced and (_is_planned(run) or _is_faulty(run, array))
    ]
    return [_plot(strips)] if strips else []
