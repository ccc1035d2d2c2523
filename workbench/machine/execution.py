"""A launch from start to end: run each block on a fresh core, then time the trace."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType

import numpy as np

from ..messages import engine as words
from . import timing
from .core import Core, running
from .faults import Fault
from .launch import Launch
from .trace import BlockTrace

Body = Callable[[Core], None]  # the kernel, with its arguments


class EndOfKernel(BaseException):
    """Ends the kernel on one core, as the `return` inside a C++ macro does."""


@contextmanager
def without_collection() -> Iterator[None]:
    """A trace is all live objects, so the cycle collector would only scan it again and again."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@without_collection()
def execute(launch: Launch, body: Body) -> Fault | None:
    """Run `body` on every core, and return the fault that stopped it, if any. Either way the trace is timed."""

    def note_float_error(*_: object) -> None:
        launch.float_error = True

    stop = None
    try:
        with np.errstate(all="call", under="ignore", call=note_float_error):
            _Cores(launch, body).run_all()
    except Fault as fault:
        stop = fault
    launch.blocks.sort(key=lambda block: block.index)
    timing.schedule(launch.chip, launch.blocks, launch.arrays, launch.is_mixed)
    if stop is None:
        for observer in launch.observers:
            observer.launch_ended()
    launch.release()
    return stop


class _Cores:
    """The cores of a block begin and end together, so that one can still be asked for work after its kernel returns."""

    def __init__(self, launch: Launch, body: Body) -> None:
        self._launch, self._body = launch, body
        self._ready: dict[int, Core] = {}  # made along with a peer, and not yet started
        self._unfinished: set[Core] = set()

    def run_all(self) -> None:
        launch, most = self._launch, self._launch.chip.cube_cores
        if launch.grouping and launch.is_mixed and launch.block_count > most:
            vectors = launch.grouping.vectors
            raise Fault(
                words.TOO_MANY_GROUPS(chip=launch.chip, most=most, blocks=launch.block_count, vectors=vectors)
            )
        self._blocks = {index: block for block in range(launch.block_count) for index in self._indices(block)}
        try:
            launch.scheduler.run_all(self._blocks, self._run_core)
        finally:
            for core in self._unfinished:
                for peer in core.peers:
                    peer.release()

    def _indices(self, block: int) -> list[int]:
        """The numbers of a block's cores, with the cube core first."""
        launch = self._launch
        if not (launch.grouping and launch.is_mixed):
            return [block]
        vectors = launch.grouping.vectors
        return [launch.block_count * vectors + block, *range(block * vectors, (block + 1) * vectors)]

    def _make(self, block: int) -> None:
        launch = self._launch
        peers = [Core(launch, BlockTrace(index)) for index in self._indices(block)]
        for number, core in enumerate(peers):
            core.peers, self._ready[core.block] = peers, core
            if launch.grouping and number < launch.grouping.cubes:
                core.trace.kind = "cube"
            if launch.is_mixed:
                core.trace.group, core.trace.sub_block = block, max(number - 1, 0)
        self._unfinished.update(peers)

    def _run_core(self, index: int) -> None:
        if index not in self._ready:
            self._make(self._blocks[index])
        core = self._ready.pop(index)
        with acting_as(core), suppress(EndOfKernel):
            try:
                self._body(core)
            finally:
                core.end_stretch()
        self._unfinished.remove(core)
        if self._unfinished.isdisjoint(core.peers):
            for peer in core.peers:
                _end_block(peer, None)
                peer.release()


@contextmanager
def acting_as(core: Core) -> Iterator[None]:
    """Calls within this are the given core's, and so is a fault."""
    token = running.set(core)
    try:
        yield
    except Fault as fault:
        if fault.block is None:  # or else it stopped another core, which this one was waiting for
            _end_block(core, fault)
        raise
    finally:
        running.reset(token)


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
    return frame.f_code is _Cores._run_core.__code__
