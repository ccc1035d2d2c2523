"""As much of `threading` as a suspended core needs, for a browser, which has no threads.

WebAssembly's stack switching (JSPI) lets `run_sync` put a whole call stack aside until a promise is kept. It works
only in Python that JavaScript entered ready to wait: a cell, a callback of the event loop, or `callPromising`.
"""

import asyncio
from collections.abc import Callable
from typing import Any

from pyodide.code import run_js
from pyodide.ffi import can_run_sync, create_proxy, run_sync

from .unavailable import THREADS, Unavailable

_WAITING_CALL = """call => (...args) =>
    "Suspending" in WebAssembly ? call.callPromising(...args) : call(...args)"""


def able_to_wait(function: Callable[..., Any]) -> Any:
    """The same function, for JavaScript to call and await, in which cores can be suspended."""
    return run_js(_WAITING_CALL)(create_proxy(function))


class Semaphore:
    """For one waiter at a time. No wait times out, because nothing can interrupt Python here."""

    def __init__(self, value: int) -> None:
        self._value = value
        self._waiter: asyncio.Future[None] | None = None

    def acquire(self, timeout: float | None = None) -> bool:
        if not self._value:
            self._waiter = asyncio.get_event_loop().create_future()
            run_sync(self._waiter)
        self._value -= 1
        return True

    def release(self) -> None:
        self._value += 1
        if self._waiter is not None:
            self._waiter.set_result(None)
            self._waiter = None


class Thread:
    """A call stack of its own, which starts when the present one next waits."""

    def __init__(self, target: Callable[..., None], args: tuple[Any, ...], daemon: bool) -> None:
        self._target, self._args = target, args
        self._ended = Semaphore(0)
        self._alive = False

    def start(self) -> None:
        if not can_run_sync():
            raise Unavailable(THREADS)
        self._alive = True
        asyncio.get_event_loop().call_soon(self._main)

    def _main(self) -> None:
        try:
            self._target(*self._args)
        finally:
            self._alive = False
            self._ended.release()

    def join(self, timeout: float | None = None) -> None:
        if self._alive:
            self._ended.acquire()

    def is_alive(self) -> bool:
        return self._alive
