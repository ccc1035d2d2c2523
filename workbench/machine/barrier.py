"""SyncAll: suspending each block until the others have caught up.

Block 0 stays on the launching thread. When it reaches a barrier, it runs each other block up to the same
point, on a thread of its own. Only one thread ever runs at a time, so a launch stays deterministic.
"""

import threading
from collections.abc import Callable
from contextvars import copy_context

from .faults import Fault
from .source import Site


class Abandoned(BaseException):
    """Unwinds a suspended block when its launch has ended."""


class Suspendable:
    """A block on its own thread."""

    def __init__(self, run: Callable[[], None]) -> None:
        self.waiting_at: Site | None = None
        self._go, self._paused = threading.Semaphore(0), threading.Semaphore(0)
        self._error: BaseException | None = None
        self._abandoned = False
        self._thread = threading.Thread(target=copy_context().run, args=(self._main, run), daemon=True)
        self._thread.start()

    def _main(self, run: Callable[[], None]) -> None:
        try:
            self._await_turn()
            run()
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
        self._abandoned = True
        self._go.release()
        self._thread.join(timeout=1)  # a block stuck in a loop without calls cannot be stopped


def unmatched(waiting: int, ended: int, site: Site) -> Fault:
    return Fault(
        "flag",
        f"block {waiting} waits at this sync_all, and block {ended} ends without reaching it. The chip would hang.",
        "Every block must call sync_all the same number of times, even one with no work.",
        site,
    )
