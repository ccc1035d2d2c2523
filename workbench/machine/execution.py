"""A launch from start to end: run each block on a fresh core, then time the trace."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from types import FrameType

import numpy as np

from . import timing
from .core import Core, running
from .faults import Fault
from .launch import Launch

Body = Callable[[Core], None]  # the kernel, with its arguments


@contextmanager
def _without_collection() -> Iterator[None]:
    """A trace is all live objects, so the cycle collector would only scan it again and again."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@_without_collection()
def execute(launch: Launch, body: Body) -> Fault | None:
    """Run `body` once for each block, and return the fault that stopped it, if any. Either way the trace is timed."""

    def note_float_error(*_: object) -> None:
        launch.float_error = True

    stop = None
    try:
        with np.errstate(all="call", under="ignore", call=note_float_error):
            launch.scheduler.run_all(partial(_run_block, launch, body))
    except Fault as fault:
        stop = fault
    timing.schedule(launch.chip, launch.blocks, launch.arrays)
    if stop is None:
        for observer in launch.observers:
            observer.launch_ended()
    return stop


def _run_block(launch: Launch, body: Body, index: int) -> None:
    core = Core(launch, index)
    token = running.set(core)
    try:
        body(core)
    except Fault as fault:
        if fault.block is not None:  # it stopped another block, which this one was waiting for
            raise
        _end_block(core, fault)
    else:
        _end_block(core, None)
    finally:
        running.reset(token)
        core.release()


def _end_block(core: Core, raised: Fault | None) -> None:
    fault = raised
    for observer in core.launch.observers:
        fault = observer.block_ended(core.trace, fault)
    if fault is not None:
        fault.block, fault.site = core.block, fault.site or core.site
        raise fault.with_traceback(raised.__traceback__ if raised else None)
    core.launch.budget.block_finished()


def is_outside_kernel(frame: FrameType) -> bool:
    """Whether this is the frame that calls the kernel. The kernel's own frames lie within it."""
    return frame.f_code is _run_block.__code__
