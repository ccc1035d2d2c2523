"""Running the blocks of one launch, and turning what they leave into a Run."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

import numpy as np

from ..checks import advice, cores, outputs, traffic
from ..checks.capacity import capacity_fault
from ..checks.findings import Finding, Log
from ..results.errors import KernelError
from ..results.run import Run
from . import progress, timing
from .barrier import Abandoned, Suspendable, unmatched
from .chips import Chip
from .core import Core, running
from .faults import Fault
from .memory import GlobalArray
from .shadow import Origins
from .source import Site
from .trace import BlockTrace

DEFAULT_LIMIT = 2_000_000
MAX_BLOCKS = 65_535
_CALLS_PER_REPORT = 5_000

_REHEARSED_CALLS = 300

# While this is set, a launch ends soon after its first block has reserved its buffers: enough to tell if they fit.
sizing_only: ContextVar[bool] = ContextVar("sizing_only", default=False)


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


class _Rehearsed(Fault):
    """Ends a rehearsal. It is no error, unless the buffers had overflowed by then."""


class Launch:
    """What the blocks of a launch share. Nothing outlives it but the Run."""

    def __init__(
        self, name: str, entry: Site, chip: Chip, block_count: int, arrays: list[GlobalArray], limit: int
    ) -> None:
        self.name, self.entry, self.chip, self.block_count = name, entry, chip, block_count
        self.arrays, self.limit = arrays, limit
        self.tiling_key = 0
        self.log = Log()
        self.raced: dict[str, set[frozenset[int]]] = {}  # by buffer, the pairs of pipes with a race reported
        self.origins = Origins()
        self.sites: dict[tuple[str, int], Site] = {}
        self.callers: dict[tuple[int, int], Site] = {}  # by the id of a code object and a place in it
        self.codes: dict[int, object] = {}  # kept alive, so that those ids stay theirs
        self.calls = 0
        self.checkpoint = min(limit, _CALLS_PER_REPORT)  # when `calls` passes it, `reached_checkpoint` is due
        self._rehearsal = sizing_only.get()
        if self._rehearsal:
            self.checkpoint = _REHEARSED_CALLS
        self.tripped = False  # NumPy met an overflow or an invalid value since this was cleared
        self._traces: list[BlockTrace] = []
        self._finished = self._calls_finished = 0
        self._stop: Finding | None = None
        self._suspended: dict[int, Suspendable] = {}
        self._over = False

    def reached_checkpoint(self) -> None:
        if self._over:
            raise Abandoned
        if self._rehearsal:
            raise _Rehearsed("limit", "this was only a rehearsal.", "")
        if self.calls > self.limit:
            raise Fault(
                "limit",
                f"the kernel has made {self.limit:,} calls, which is this launch's limit, and has not ended.",
                "Look for a loop that never ends. If the work really is this long, use larger tiles, or raise "
                "the limit with wb.launch(..., limit=).",
            )
        self.checkpoint = min(self.limit, self.calls + _CALLS_PER_REPORT)
        # A block's length is known only once one has finished. Until then, creep towards its end.
        usual = (
            self._calls_finished / self._finished if self._finished else self.calls + 20 * _CALLS_PER_REPORT
        )
        within = min(1.0, (self.calls - self._calls_finished) / max(usual, 1))
        progress.tell((self._finished + within) / self.block_count)

    @_without_collection()
    def execute(self, body: Callable[[Core], None]) -> Run:
        """Run `body` once for each block."""
        self._body = body
        try:
            with np.errstate(all="call", under="ignore", call=self._trip):
                self._run_blocks()
        except Fault as fault:
            self._stop = self._stop or Finding(
                fault.rule, "error", fault.site or self.entry, fault.message, fault.hint
            )
            if isinstance(fault, _Rehearsed) and self._stop.rule != "capacity":
                return self._result()
            traceback = fault.__traceback__
        else:
            return self._result()
        raise KernelError(self._stop, self._result()).with_traceback(traceback)

    def _run_blocks(self) -> None:
        try:
            for index in range(self.block_count):
                if other := self._suspended.get(index):
                    other.resume()
                    if other.waiting_at:
                        raise unmatched(index, 0, other.waiting_at)
                else:
                    self._run_block(index)
        finally:
            self._over, self.checkpoint = True, -1
            for other in self._suspended.values():
                other.abandon()

    def sync_all(self, core: Core) -> None:
        """Return once every block has come this far."""
        if core.block:
            if core.block not in self._suspended:
                raise unmatched(core.block, 0, core.site)
            return self._suspended[core.block].pause(core.site)
        for index in range(1, self.block_count):
            if index not in self._suspended:
                self._suspended[index] = Suspendable(partial(self._run_block, index))
            self._suspended[index].resume()
            if not self._suspended[index].waiting_at:
                raise unmatched(0, index, core.site)

    def _trip(self, *_: Any) -> None:
        self.tripped = True

    def _run_block(self, index: int) -> None:
        __kernel_boundary__ = True  # noqa: F841 - the search for the learner's names stops at this frame
        core = Core(self, index)
        self._traces.append(core.trace)
        token = running.set(core)
        try:
            self._body(core)
            core.finish()
        except Fault as raised:
            fault = capacity_fault(core) or raised  # what follows an overflow is only its consequence
            if self._stop is None:
                self._stop = Finding(fault.rule, "error", fault.site or core.site, fault.message, fault.hint)
                self._stop.blocks.add(index)
            raise
        finally:
            running.reset(token)
            core.release()
        self._finished, self._calls_finished = self._finished + 1, self.calls

    def _result(self) -> Run:
        timing.schedule(self.chip, self._traces)
        if not self._stop:
            accesses = traffic.collect(self._traces)
            cores.check(accesses, self.log)
            outputs.check(self.arrays, accesses, self.entry, self.log)
            if all(finding.severity != "error" for finding in self.log.listed()):  # speed can wait
                advice.give(self.chip, self._traces, accesses, self.log)
        findings = [self._stop, *self.log.listed()] if self._stop else self.log.listed()
        return Run(self.name, self.chip, self._traces, self.arrays, findings, stopped=self._stop is not None)
