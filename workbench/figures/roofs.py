"""The roofline: how fast the cube ran, against how much work each byte of GM traffic fed."""

from __future__ import annotations

import math

from ..machine.trace import M
from ..messages import say, translate_keys
from ..results.run import Run
from . import theme
from .charts import frame
from .figure import Figure, to_figure
from .notices import notice
from .theme import Spec, plain
from .views import Runs, labelled

_PEAKS = {1: 2 * 16 * 32 * 16, 2: 2 * 16 * 16 * 16, 4: 2 * 16 * 4 * 16}  # a core's cycle, by bytes an input
_SIDES = ("bottom right", "top right", "bottom left", "top left")  # the slope passes above and to the left
_SYMBOLS = ("circle", "diamond-open", "square-open", "x")


def _obstacle(name: str, run: Run) -> str | None:
    """Why a run has no point on a roofline, if it has none."""
    if run.stopped:
        return say(
            "figure/roofline-stopped", "{name} has no point on the roofline, as it stopped early.", name=name
        )
    if not any(block.by_pipe[M] for block in run.blocks):
        return say(
            "figure/roofline-no-mmad",
            "{name} has no point on the roofline, as it has no {api.mmad}.",
            name=name,
        )
    if not run.time_is_complete:
        return say(
            "figure/roofline-time-incomplete",
            "{name} has no point on the roofline, as its time leaves out plain pointers.",
            name=name,
        )
    if not run.bytes_moved("GM"):
        return say(
            "figure/roofline-no-reads",
            "{name} has no point on the roofline, as it read nothing from GM.",
            name=name,
        )
    return None


def _measure(run: Run) -> tuple[float, float, int, int]:
    """Operations per GM byte and per cycle, then the cube's peak and the bandwidth of the cores used."""
    shapes = [i.shape for block in run.blocks for i in block.by_pipe[M] if i.shape]
    moved = run.bytes_moved("GM")
    widths = (
        getattr(i.reads[0].buffer, "dtype", None)
        for block in run.blocks
        for i in block.instructions
        if i.route in (("GM", "L1"), ("GM", "L0A"), ("GM", "L0B"))
    )
    peak = max((_PEAKS.get(dtype.itemsize, _PEAKS[2]) for dtype in widths if dtype), default=_PEAKS[2])
    operations = 2 * sum(map(math.prod, shapes))
    bandwidth = min(run.cores * run.chip.read_rate, run.chip.bus_rate)
    cubes = len({block.core for block in run.blocks if block.kind == "cube"})
    return operations / moved, operations / run.cycles, cubes * peak, bandwidth


def _bandwidths(run: Run, from_hbm: int) -> dict[str, int]:
    """A run that finds data in L2 can pass the roof of HBM, so it gets a second one."""
    if not run.l2_hits:
        return {"HBM": from_hbm}
    return {"HBM": from_hbm, "L2": min(run.cores * run.chip.l2_to_l1_rate, run.chip.l2_rate)}


def roofline(run: Runs) -> Figure:
    """Each run's Mmad operations per byte read from GM and per cycle, under the roofs of the cores that it used."""
    runs = {label or each.name: each for label, each in translate_keys(labelled(run)).items()}
    left_out = {name: obstacle for name, each in runs.items() if (obstacle := _obstacle(name, each))}
    points = {name: _measure(each) for name, each in runs.items() if name not in left_out}
    if all(not each.stopped and each.blocks[-1].kind == "vector" for each in runs.values()):
        raise ValueError(
            say("figure/roofline-vector", "a roofline needs a cube run, and this has no {api.mmad}")
        )
    if not points:
        return notice(list(left_out.values()))
    across = [x for intensity, _, peak, rate in points.values() for x in (intensity, peak / rate)]
    low, high = min(across) / 3, max(across) * 3
    roofs: dict[tuple[int, int], Spec] = {}
    marks = []
    for i, (label, (intensity, speed, peak, rate)) in enumerate(points.items()):
        colour = theme.SERIES[i % 6]
        for source, bandwidth in _bandwidths(runs[label], rate).items():
            roof = {
                "type": "scatter",
                "mode": "lines",
                "name": say(
                    "roofline/roof",
                    "roof from {source}: {bandwidth:,} B and {peak:,} operations a cycle",
                    source=source,
                    bandwidth=bandwidth,
                    peak=peak,
                ),
                "x": [min(low, peak / bandwidth), peak / bandwidth, high],
                "y": [min(low * bandwidth, peak), peak, peak],
                "line": {"color": theme.FAINT, "width": 2, "dash": theme.DASHES[len(roofs) % 4]},
                "hoverinfo": "skip",
            }
            roofs.setdefault((peak, bandwidth), roof)
        facts = say(
            "roofline/point",
            "{intensity:,.1f} operations a byte<br>{speed:,.0f} a cycle, {share:.0%} of the peak",
            intensity=intensity,
            speed=speed,
            share=speed / peak,
        )
        crowd = sum(
            math.isclose(x, intensity, rel_tol=0.15) and math.isclose(y, speed, rel_tol=0.15)
            for x, y, _, _ in list(points.values())[:i]
        )
        marks.append(
            {
                "type": "scatter",
                "mode": "markers+text",
                "name": plain(label),
                "x": [intensity],
                "y": [speed],
                "text": [plain(label, 40)],
                "textposition": _SIDES[crowd % 4],
                "textfont": {"color": colour},
                "marker": {"color": colour, "size": 10, "symbol": _SYMBOLS[i % 4]},
                "hovertemplate": f"<b>{plain(label)}</b><br>{facts}<extra></extra>",
                "showlegend": False,
                "cliponaxis": False,
            }
        )
    layout = frame(
        360,
        say("roofline/x", "operations per byte read from GM"),
        say("roofline/y", "operations per cycle (estimate)"),
        " ".join(left_out.values()),
        legend=True,
    )
    for name in ("xaxis", "yaxis"):
        layout[name] |= {"type": "log", "dtick": "D2", "tickformat": ",~r"}
    return to_figure({"data": [*roofs.values(), *marks], "layout": layout})
