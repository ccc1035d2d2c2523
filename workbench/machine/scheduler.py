"""Whose turn it is. Cores run one after the other on the launching thread, until one has to wait for another.

That one then runs the others, each on a thread of its own so that it can wait too. Only one thread ever runs at a
time, so a launch stays deterministic.
"""

from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from ..messages import sync as mistakes
from ..system.suspending import Suspendable
from .faults import Fault
from .source import Site


class Wait(NamedTuple):
    """Why a core cannot go on."""

    core: str
    site: Site
    call: str
    ready: Callable[[], bool]


class Scheduler:
    """Runs every core to its end, or raises. None is left suspended when `run_all` returns."""

    def __init__(self) -> None:
        self._unstarted: deque[int] = deque()
        self._suspended: dict[int, Suspendable[Wait]] = {}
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
