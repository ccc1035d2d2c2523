"""Plotly figures of a run, or of `{"label": run, ...}` on one scale.

`core` picks the block to show. `time` is a cycle: what is active then is lit.
"""

from __future__ import annotations

from . import captions
from .charts import bars, lines
from .figure import Figure, to_figure
from .flow import flow_plot
from .layouts import fractals
from .memory import memory_plot
from .roofs import roofline
from .strips import coverage
from .structs import struct_bytes
from .sweeps import sweep
from .tiles import tile_plot
from .timelines import Timeline
from .use import use_plot
from .views import Runs, View, Window, views_of, whole

__all__ = [
    "bars",
    "coverage",
    "dataflow",
    "fractals",
    "lines",
    "memory_map",
    "memory_use",
    "roofline",
    "struct_bytes",
    "sweep",
    "tile_map",
    "timeline",
]


def _cursor_window(views: list[View], time: int | None) -> Window:
    """For a plot with no time axis: just the cursor's cycle, so that what is lit is exact however long the run."""
    return whole(views) if time is None else (time, time + 1)


def dataflow(run: Runs, *, core: int | None = None, time: int | None = None) -> Figure:
    """The memories and units that one core used, with arrows as thick as the bytes moved."""
    views = views_of(run, core)
    return to_figure(flow_plot(views, _cursor_window(views, time)), time, captions.of_routes(views))


def memory_map(run: Runs, *, core: int | None = None, time: int | None = None) -> Figure:
    """One core's buffers at their addresses, against each memory's capacity."""
    views = views_of(run, core)
    return to_figure(
        memory_plot(views, _cursor_window(views, time), cursor=time is not None),
        time,
        captions.of_memories(views),
    )


def tile_map(run: Runs, *, core: int | None = None, time: int | None = None) -> Figure:
    """The matrices cut into the tiles that one core fetched to L1 or wrote from L0C, with how often."""
    views = views_of(run, core)
    return to_figure(tile_plot(views, _cursor_window(views, time)), time, captions.of_routes(views))


def timeline(run: Runs, *, core: int | None = None, time: int | None = None) -> Figure:
    """What each of one core's pipes did and when, coloured by tile."""
    views = views_of(run, core)
    return to_figure(Timeline(views, whole(views)).plot(), time, captions.of_pipes(views))


def memory_use(run: Runs, *, core: int | None = None, time: int | None = None) -> Figure:
    """How much of one core's memory held live data over time."""
    views = views_of(run, core)
    return to_figure(use_plot(views, whole(views)), time, captions.of_memories(views))
