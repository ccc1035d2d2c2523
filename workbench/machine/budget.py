"""Counting the calls of a launch: to end an endless loop, and to say how far a long one has come."""

from collections.abc import Callable
from contextvars import ContextVar

from ..messages import engine as words
from ..system.suspending import Abandoned
from . import progress
from .faults import Fault
from .scheduler import Scheduler

DEFAULT_LIMIT = 2_000_000
_CALLS_PER_REPORT = 5_000
_CALLS_FOR_SIZING = 300

# While this is set, a launch ends soon after its first block has reserved its buffers: enough to tell if they fit.
sizing_only: ContextVar[bool] = ContextVar("sizing_only", default=False)


class Sized(Fault):
    """Ends a launch under `sizing_only`. It is no error."""


class Budget:
    """Each call adds to `calls`, and must call `review` when that passes `next_review`."""

    def __init__(self, limit: int, block_count: int, scheduler: Scheduler) -> None:
        self.limit, self._block_count, self._scheduler = limit, block_count, scheduler
        self._sizing = sizing_only.get()
        self.calls = 0
        self.next_review = _CALLS_FOR_SIZING if self._sizing else min(limit, _CALLS_PER_REPORT)
        self.on_review: Callable[[], None] = lambda: None  # see host/repeats.py
        self._blocks_finished = 0
        self._calls_finished = 0  # those of the finished blocks

    def review(self) -> None:
        """Stop the kernel if it has to stop, and otherwise report its progress."""
        if self._scheduler.over:
            raise Abandoned
        if self._sizing:
            raise Sized(words.SIZED())
        if self.calls > self.limit:
            raise Fault(words.LIMIT(limit=self.limit))
        self.next_review = min(self.limit, self.calls + _CALLS_PER_REPORT)
        if self._blocks_finished:
            calls_per_block = self._calls_finished / self._blocks_finished
        else:  # a block's length is not known yet, so creep towards its end
            calls_per_block = self.calls + 20 * _CALLS_PER_REPORT
        within = min(1.0, (self.calls - self._calls_finished) / max(calls_per_block, 1))
        progress.tell((self._blocks_finished + within) / self._block_count)
        self.on_review()

    def block_finished(self) -> None:
        self._blocks_finished += 1
        self._calls_finished = self.calls
