"""Work in processes of its own, each under a time limit. None of them, and nothing they start, outlives the work."""

from __future__ import annotations

import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, NamedTuple

from ..messages import say

Work = Callable[[Any, Callable[[Any], None]], None]  # takes an item, and a function that sends a message back
_LARGEST_FILE = 2**31  # bytes. An endless loop that prints must not fill the disk for the others
_GRACE = 1.0  # seconds in which a worker may end its own programs
_GLANCE = 0.1  # seconds between two looks at the clock


class Ending(NamedTuple):
    """What one item's process sent, and why it ended early if it did."""

    place: int
    messages: list[Any]
    timed_out: bool
    trouble: str


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _interrupt(*_: Any) -> None:
    raise KeyboardInterrupt


def _endings() -> list[signal.Signals]:
    return [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


@contextmanager
def _undisturbed() -> Iterator[None]:
    """Ctrl-C waits until the block is done, so that no process is half started or half ended."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _endings())
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def _ended_as_by_ctrl_c() -> Iterator[None]:
    """A `kill`, or a terminal that closes, gets the same tidying up. Under nohup a hangup stays ignored."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [each for each in _endings() if is_main and signal.getsignal(each) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, _interrupt)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _in_worker(work: Work, item: Any, pipe: Connection, scratch: str, timeout: float) -> None:
    """The pipe is the only way back. The programs that the work starts do not inherit it."""
    import resource  # POSIX only, as is building C++

    os.setsid()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    os.environ["TMPDIR"] = os.environ["WORKBENCH_WORKER"] = tempfile.tempdir = scratch
    with suppress(ValueError, OSError):  # the limit is lower already
        resource.setrlimit(resource.RLIMIT_FSIZE, (_LARGEST_FILE, _LARGEST_FILE))
    for number in (signal.SIGTERM, signal.SIGALRM):
        signal.signal(number, _interrupt)
    signal.setitimer(signal.ITIMER_REAL, timeout + 2 * _GRACE)  # in case the parent is killed outright
    try:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _endings())
        work(item, pipe.send)
    except KeyboardInterrupt:
        os.killpg(0, signal.SIGKILL)


def _kill_strays(scratch: str) -> None:
    """On Linux, a process that has left the worker's group is still known by its environment."""
    mark = os.fsencode(f"WORKBENCH_WORKER={scratch}")
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if mark in environment.read_bytes().split(b"\0"):
                os.kill(int(environment.parent.name), signal.SIGKILL)


class _Worker:
    def __init__(self, work: Work, place: int, item: Any, timeout: float) -> None:
        self._place, self._timeout = place, timeout
        self._messages: list[Any] = []
        self._scratch = tempfile.mkdtemp(prefix="workbench-check-")
        context = multiprocessing.get_context("fork")  # which saves loading the package for each item
        self.pipe, theirs = context.Pipe(duplex=False)
        self._process = context.Process(target=_in_worker, args=(work, item, theirs, self._scratch, timeout))
        self._process.start()
        theirs.close()
        self._deadline = time.monotonic() + timeout

    def ending(self) -> Ending | None:
        """Take in what it has sent. None means that it is still at work, and has time left."""
        try:
            while self.pipe.poll():
                self._messages.append(self.pipe.recv())
        except (EOFError, OSError):
            self._process.join(_GRACE)
            if self._process.exitcode in (0, None):
                return Ending(self._place, self._messages, False, "")
            if time.monotonic() < self._deadline:
                trouble = say(
                    "check/worker-died",
                    "the check ended abruptly, with status {status}",
                    status=self._process.exitcode,
                )
                return Ending(self._place, self._messages, False, trouble)
        if time.monotonic() < self._deadline:
            return None
        trouble = say("check/timed-out", "stopped after {seconds:g} s (--timeout)", seconds=self._timeout)
        return Ending(self._place, self._messages, True, trouble)

    def end(self) -> None:
        assert self._process.pid
        self._process.terminate()
        self._process.join(_GRACE)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.join()
        _kill_strays(self._scratch)
        self.pipe.close()
        shutil.rmtree(self._scratch, ignore_errors=True)


def run_apart(work: Work, items: Sequence[Any], jobs: int, timeout: float) -> Generator[Ending, None, None]:
    """How the work on each item ended, as each does. Close the generator to end the rest."""
    if os.name != "posix":
        raise ValueError(say("check/not-posix", "building C++ needs Linux or macOS; on Windows, use WSL"))
    waiting = list(enumerate(items))
    workers: list[_Worker] = []
    with _ended_as_by_ctrl_c():
        try:
            while waiting or workers:
                while waiting and len(workers) < jobs:
                    with _undisturbed():
                        workers.append(_Worker(work, *waiting.pop(0), timeout))
                wait([worker.pipe for worker in workers], _GLANCE)
                for worker in list(workers):
                    if ending := worker.ending():
                        with _undisturbed():
                            worker.end()
                            workers.remove(worker)
                        yield ending
        finally:
            with _undisturbed():
                for worker in workers:
                    worker.end()
