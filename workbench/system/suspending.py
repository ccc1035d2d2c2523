"""Putting a core aside in the middle of the learner's code, and taking it up again."""

import ctypes
from collections.abc import Callable
from contextvars import copy_context
from typing import TYPE_CHECKING, Generic, TypeVar

from .unavailable import IN_BROWSER

if TYPE_CHECKING or not IN_BROWSER:
    from threading import Semaphore, Thread
else:
    from .stacks import Semaphore, Thread

Wait = TypeVar("Wait")  # why a core cannot go on


class Abandoned(BaseException):
    """Unwinds a suspended block when its launch has ended."""


class Suspendable(Generic[Wait]):
    """A core on its own thread, which moves only between a call of `resume` and its return."""

    def __init__(self, work: Callable[[], None]) -> None:
        self.waiting: Wait | None = None
        self._go, self._paused = Semaphore(0), Semaphore(0)
        self._error: BaseException | None = None
        self._abandoned = False
        self._thread = Thread(target=copy_context().run, args=(self._main, work), daemon=True)
        self._thread.start()

    def _main(self, work: Callable[[], None]) -> None:
        try:
            self._await_turn()
            work()
        except BaseException as error:
            self._error = error
        self.waiting = None
        self._paused.release()

    def _await_turn(self) -> None:
        self._go.acquire()
        if self._abandoned:
            raise Abandoned

    def pause(self, wait: Wait) -> None:
        """Called by the core itself."""
        self.waiting = wait
        self._paused.release()
        self._await_turn()

    def resume(self) -> None:
        """Run the core to its next wait, or to its end."""
        self.waiting = None
        self._go.release()
        while not self._paused.acquire(timeout=0.1):  # a wait without end can miss Ctrl-C
            pass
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
