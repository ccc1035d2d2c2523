"""Whose turn it is. Cores run one after the other on the launching thread, until one has to wait for another.

That one then runs the others, each on a thread of its own so that it can wait too. Only one thread ever runs at a
time, so a launch stays deterministic.
"""

import ctypes
import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextvars import copy_context
from functools import partial
from typing import NamedTuple

from ..messages import sync as mistakes
from .faults import Fault
from .source import Site


class Abandoned(BaseException):
    """Unwinds a suspended block when its launch has ended."""


class Wait(NamedTuple):
    """Why a core cannot go on."""

    core: str
    site: Site
    call: str
    ready: Callable[[], bool]


class Suspendable:
    """A core on its own thread, which moves only between a call of `resume` and its return."""

    def __init__(self, work: Callable[[], None]) -> None:
        self.waiting: Wait | None = None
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


class Scheduler:
    """Runs every core to its end, or raises. None is left suspended when `run_all` returns."""

    def __init__(self) -> None:
        self._unstarted: deque[int] = deque()
        self._suspended: dict[int, Suspendable] = {}
        self.ended: list[int] = []
        self.waits: dict[int, Wait] = {}  # each core's latest
        self.over = False

    def run_all(self, order: Iterable[int], run_core: Callable[[int], None]) -> None:
        self._unstarted, self._run_core = deque(order), run_core
        try:
            while self._unstarted or self._suspended:
                if self._resume_one():
                    continue
                if not self._unstarted:
                    raise self._deadlock()
                index = self._unstarted.popleft()
                run_core(index)
                self.ended.append(index)
        finally:
            self.over = True
            del self._run_core  # it leads back to the launch
            for other in self._suspended.values():
                other.abandon()

    def wait(self, index: int, wait: Wait) -> None:
        """Called by a core. It returns once `wait.ready()`, and others run meanwhile."""
        self.waits[index] = wait
        if index in self._suspended:
            return self._suspended[index].pause(wait)
        while not wait.ready():
            if self._resume_one():
                continue
            if not self._unstarted:
                raise self._deadlock(wait)
            other = self._unstarted.popleft()
            self._suspended[other] = Suspendable(partial(self._run_core, other))

    def _resume_one(self) -> bool:
        """Run the first suspended core that can move, until it waits or ends."""
        for index, other in self._suspended.items():
            if other.waiting is None or other.waiting.ready():
                other.resume()
                if other.waiting is None:
                    del self._suspended[index]
                    self.ended.append(index)
                return True
        return False

    def _deadlock(self, *more: Wait) -> Fault:
        waits = [*more, *(other.waiting for other in self._suspended.values() if other.waiting)]
        if self.ended and all(wait.call == "sync_all" for wait in waits):
            return Fault(mistakes.BARRIER_MISSED(waiting=waits[0].core, ended=self.ended[0]), waits[0].site)
        places = [(wait.core, wait.call, str(wait.site)) for wait in waits]
        return Fault(mistakes.deadlock(places, ended=len(self.ended)), waits[0].site)
