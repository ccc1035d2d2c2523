"""Plotly figures of a run, or of `{"label": run, ...}` on one scale.

`core` picks the block to show. `time` is a cycle: what is active then is lit.
"""

from __future__ import annotations

from numbers import Integral

from ..messages import say
from . import captions
from .charts import bars, lines
from .figure import Figure, to_figure
from .flow import flow_plot
from .instructions import Picture
from .layouts import fractals
from .memory import memory_plot
from .opening import Named, Which
from .operands import grid_of
from .roofs import roofline
from .strips import coverage
from .structs import struct_bytes
from .sweeps import sweep
from .tiles import tile_plot
from .timelines import Timeline
from .use import use_plot
from .views import Runs, View, Window, by_variant, views_of, whole

__all__ = [
    "bars",
    "coverage",
    "dataflow",
    "fractals",
    "instruction",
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
    figure = to_figure(Timeline(views, whole(views)).plot(), time, captions.of_pipes(views))
    figure._views = views
    return figure


def instruction(run: Runs, which: Which = None, *, core: int | None = None, repeat: int = 0) -> Figure:
    """The elements that one instruction reads and writes, over its operands' buffers, with their values if kept.

    `which` is a name, as in "add", or a name and an occurrence from 0, as in ("add", 2). By default it is the first
    vector instruction. Of one that is too large to show whole, the picture starts at `repeat`.
    """
    views, named = views_of(run, core), Named.of(which)
    if not isinstance(repeat, Integral) or repeat < 0:
        raise ValueError(
            say("instruction/bad-repeat", "repeat counts from 0, and cannot be {given!r}", given=repeat)
        )
    variants = by_variant(views)
    picture = Picture(len(variants))
    for its_views in variants.values():
        try:
            found = named.find(its_views)
        except LookupError as error:
            if not its_views[0].run.stopped:
                raise ValueError(str(error)) from None
            picture.add_notice(f"{its_views[0].run.outcome} · {error}")
        else:
            grid = grid_of(found[1])
            if grid and repeat >= grid.repeats:
                raise ValueError(
                    say(
                        "instruction/no-repeat",
                        "this {name} has no repeat {repeat}: its last is {last}",
                        name=found[1].op,
                        repeat=repeat,
                        last=grid.repeats - 1,
                    )
                )
            picture.add(*found, int(repeat))
    return to_figure(picture.plot(), caption=picture.caption)


def memory_use(run: Runs, *, core: int | None = None, time: int | None = None) -> Figure:
    """How much of one core's memory held live data over time."""
    views = views_of(run, core)
    return to_figure(use_plot(views, whole(views)), time, captions.of_memories(views))
