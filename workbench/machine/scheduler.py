"""Whose turn it is. Blocks run one after the other, unless sync_all makes them wait for each other.

Then block 0 stays on the launching thread. When it reaches a barrier, it runs each other block up to the same
point, on a thread of its own. Only one thread ever runs at a time, so a launch stays deterministic.
"""

import ctypes
import threading
from collections.abc import Callable
from contextvars import copy_context
from functools import partial

from ..messages import sync as mistakes
from .faults import Fault
from .source import Site


class Abandoned(BaseException):
    """Unwinds a suspended block when its launch has ended."""


class Suspendable:
    """A block on its own thread, which moves only between a call of `resume` and its return."""

    def __init__(self, work: Callable[[], None]) -> None:
        self.waiting_at: Site | None = None
        self._go, self._paused = threading.Semaphore(0), threading.Semaphore(0)
        self._error: BaseException | None = None
        self._abandoned = False
        self._thread = threading.Thread(target=copy_context().run, args=(self._main, work), daemon=True)
        self._thread.start()

    def _main(self, work: Callable[[], None]) -> None:
        try:
            self._await_turn()
            work()
        except BaseException as error:
            self._error = error
        self._paused.release()

    def _await_turn(self) -> None:
        self._go.acquire()
        if self._abandoned:
            raise Abandoned

    def pause(self, site: Site) -> None:
        """Called by the block itself, at a barrier."""
        self.waiting_at = site
        self._paused.release()
        self._await_turn()

    def resume(self) -> None:
        """Run the block to its next barrier, or to its end."""
        self.waiting_at = None
        self._go.release()
        self._paused.acquire()
        if self._error:
            raise self._error

    def abandon(self) -> None:
        """End the thread, wherever its block is."""
        self._abandoned = True
        self._go.release()
        self._thread.join(timeout=0.1)
        if self._thread.is_alive():  # it is in a loop without calls, so have Python raise there
            thread_id = ctypes.c_ulong(self._thread.ident or 0)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread_id, ctypes.py_object(Abandoned))
            self._thread.join(timeout=5)


class Scheduler:
    """Runs every block to its end, or raises. No block is left suspended when `run_all` returns."""

    def __init__(self, block_count: int) -> None:
        self._block_count = block_count
        self._suspended: dict[int, Suspendable] = {}
        self.over = False

    def run_all(self, run_block: Callable[[int], None]) -> None:
        self._run_block = run_block
        try:
            for index in range(self._block_count):
                if other := self._suspended.get(index):
                    other.resume()
                    if other.waiting_at:
                        raise Fault(mistakes.BARRIER_MISSED(waiting=index, ended=0), other.waiting_at)
                else:
                    run_block(index)
        finally:
            self.over = True
            for other in self._suspended.values():
                other.abandon()

    def sync_all(self, block: int, site: Site) -> None:
        """Return once every block has come this far."""
        if block != 0:
            if block not in self._suspended:
                raise Fault(mistakes.BARRIER_MISSED(waiting=block, ended=0), site)
            return self._suspended[block].pause(site)
        for index in range(1, self._block_count):
            if index not in self._suspended:
                self._suspended[index] = Suspendable(partial(self._run_block, index))
            self._suspended[index].resume()
            if not self._suspended[index].waiting_at:
                raise Fault(mistakes.BARRIER_MISSED(waiting=0, ended=index), site)
