"""A built program as a child process, whose calls are answered here. It never outlives `Child.serve`."""

import ctypes
import json
import os
import select
import signal
import struct
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

from ..asc.ops.printing import MOST_PRINTED, print_capped
from ..checks.findings import Finding
from ..machine.faults import Fault
from ..machine.memory import GlobalArray, Memory
from ..machine.source import Site
from . import legality, mistakes, toolchain
from .arena import Arena
from .diagnostics import Sources
from .starting import Started

MAX_SILENCE = 10.0  # seconds without a call after which a loop counts as endless
_SCALAR_LOOP = 50  # GetValue and SetValue answers after which the code counts as a scalar loop
_GLANCE = 0.02  # seconds of one wait. A block's thread can be ended only between two waits
# By signal: the mistake where the line of the crash is known, and where only that of the last call is.
_CRASHES = {
    signal.SIGFPE: (mistakes.DIVISION_HERE, mistakes.DIVISION_LATER),
    signal.SIGABRT: (mistakes.ABORT_HERE, mistakes.ABORT_LATER),
}
_OTHER_CRASH = (mistakes.BAD_POINTER_HERE, mistakes.BAD_POINTER_LATER)


class Child:
    """A method called `on_<name>` answers the message of that name. `call` takes all others."""

    def __init__(self, program: Path, sources: Sources, arena: Arena | None, site: Site) -> None:
        self.program, self.sources, self.arena = program, sources, arena
        self.site = site  # the line of the last call
        self.wraps: list[Finding] = []  # the first value that wrapped at each line
        self.tiling_read: GlobalArray | None = None  # what GET_TILING_DATA last read, which is no work
        self._readable: set[Memory] = set()
        self._frames: list[int] = []
        self._done = self._hung = False
        self.last_answer: Any = None

    def call(self, name: str, *items: Any) -> Any:
        raise NotImplementedError(name)

    def serve(self) -> None:
        """Start the program, and answer its calls until it is done. A crash or an endless loop raises a Fault."""
        with ExitStack() as stack:
            started = stack.enter_context(closing(self._start()))
            self._process, self._answers = started.process, started.answers
            stack.callback(self._show, started.output)
            stack.callback(started.end)
            self._meanwhile()
            self._answer_calls(started.calls, started.answers, stack)

    def _start(self) -> Started:
        return Started(self.program, self.arena)

    def _meanwhile(self) -> None:
        """What to do while the program loads."""

    def _show(self, output: Any) -> None:
        output.seek(0)
        longest = 4 * (MOST_PRINTED + 1)  # a character takes up to 4 B
        self.print(output.read(longest).decode("utf-8", "replace"))

    def print(self, text: str) -> None:
        """Pass on what the program wrote to its own stdout and stderr."""
        print_capped(text)

    def _lines(self, calls: int) -> Iterator[bytes]:
        rest, poll = b"", select.poll()
        poll.register(calls, select.POLLIN)
        while True:
            if not _is_ready(poll, 1 if self._hung else MAX_SILENCE):
                if not self._hung and self.has_worked():
                    continue
                if self._hung:
                    raise self._endless(self.site)
                self._hung = True
                self._process.send_signal(signal.SIGALRM)  # which makes it say where it is
                continue
            if not (chunk := os.read(calls, 1 << 16)):
                return
            *lines, rest = (rest + chunk).split(b"\n")
            yield from lines

    def _share_a_cpu(self, stack: ExitStack) -> None:
        """In a scalar loop the two processes only take turns, and waking another CPU costs more than the call."""
        if sys.platform == "linux":
            with suppress(OSError, ValueError):
                allowed, here = os.sched_getaffinity(0), {ctypes.CDLL(None).sched_getcpu()}
                os.sched_setaffinity(self._process.pid, here)
                stack.callback(os.sched_setaffinity, 0, allowed)
                os.sched_setaffinity(0, here)

    def _answer_calls(self, calls: int, answers: int, stack: ExitStack) -> None:
        scalar_answers, decode = 0, json.JSONDecoder().raw_decode
        handlers: dict[str, Callable[..., Any] | None] = {}
        sites: dict[tuple[str, int], Site | None] = {}
        for line in self._lines(calls):
            try:
                wants_answer, name, file, number, *items = decode(line.decode())[0]
            except ValueError:
                break
            self.catch_up(name)
            if file:
                if (site := sites.get((file, number))) is None:
                    site = sites[file, number] = self.sources.site(text_of(file), number)
                self.moved_to(site or self.site)
            if name not in handlers:
                handlers[name] = getattr(self, f"on_{name}", None)
            handler = handlers[name]
            answer = handler(*items) if handler else self.call(name, *items)
            if self._done:
                return
            if not wants_answer:
                continue
            self.last_answer = answer
            if name.endswith("Value"):
                scalar_answers += 1
                if scalar_answers == _SCALAR_LOOP:
                    self._share_a_cpu(stack)
            try:
                os.write(answers, packed(answer))
            except BrokenPipeError:
                continue  # its last lines may say why
        self.catch_up("")
        raise Fault(mistakes.ENDED_EARLY(), site=self.site)

    @property
    def process_id(self) -> int:
        return self._process.pid

    def reply(self, answer: Any) -> None:
        """Answer a call that is put off: see repeats.py."""
        try:
            os.write(self._answers, packed(answer))
        except BrokenPipeError:
            return  # its last lines may say why

    def catch_up(self, name: str) -> None:
        """Take in what the program did without a message, before the message of this name."""

    def has_worked(self) -> bool:
        """Whether it did any such thing since this was last asked."""
        return False

    def moved_to(self, site: Site) -> None:
        self.site = site

    def _endless(self, site: Site) -> Fault:
        return Fault(mistakes.ENDLESS(seconds=MAX_SILENCE), site=site)

    def on_done(self) -> None:
        self._done = True

    def on_unmapped(self) -> None:
        raise Fault(mistakes.NO_ADDRESS_SPACE(), site=self.site)

    def on_plain_access(self, address: int) -> int:
        """The size to make readable, or 0 if it is so already: then this is a store, or a crash."""
        found = self.arena.locate(address) if self.arena else None
        if self.arena is None or found is None or found[0].storage in self._readable:
            return 0
        array = found[0]
        self._readable.add(array.storage)
        if array.role not in ("tiling", "list") and array is not self.tiling_read:
            array.unpriced = True
        return self.arena.sizes[self.arena.storages.index(array.storage)]

    def on_sees_changes(self) -> bool:
        """Whether the program can read, through a plain pointer, anything that a call may write."""
        arrays = self.arena.arrays.values() if self.arena else ()
        return any(each.storage in self._readable and each.role not in ("tiling", "list") for each in arrays)

    def on_plain_store(self, address: int) -> int:
        """The size to make writable, or 0 if this is a crash after all."""
        found = self.arena.locate(address) if self.arena else None
        if self.arena is None or found is None:
            return 0
        target, start = found
        storage = target.storage
        if not target.writable or not 0 <= start < len(storage.data):
            return 0
        storage.shadow = None
        for array in self.arena.arrays.values():
            if array.storage is storage:
                array.untraced = array.unpriced = True
        return self.arena.sizes[self.arena.storages.index(storage)]

    def on_wrapped(self, file: str, line: int, kind: str, value: int, kept: int) -> None:
        site = self.sources.site(text_of(file), line)
        if site and not any(known.site is site for known in self.wraps):
            self.wraps.append(Finding.of(legality.WRAPPED(kind=kind, value=value, kept=kept), site))

    def on_frame(self, address: int) -> None:
        self._frames.append(address)

    def on_crash(self, number: int) -> None:
        sites = (self.sources.match(*place) for place in toolchain.source_lines(self.program, self._frames))
        site = next(filter(None, sites), None)
        if number == signal.SIGALRM:
            raise self._endless(site or self.site)
        cause = signal.Signals(number)
        here, later = _CRASHES.get(cause, _OTHER_CRASH)
        if site:
            raise Fault(here(signal=cause.name), site=site)
        raise Fault(later(signal=cause.name), site=self.site)


def _is_ready(poll: "select.poll", seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not poll.poll(_GLANCE * 1000):
        if time.monotonic() > deadline:
            return False
    return True


def packed(answer: Any) -> bytes:
    """An answer travels as 8 bytes. A call that the program only waits for has none, and gets zeros."""
    if answer is None:
        return bytes(8)
    if type(answer) is float:
        return struct.pack("d", answer)
    return struct.pack("Q", int(answer) % 2**64)


def text_of(escaped: str) -> str:
    """The child sends a string byte by byte."""
    return escaped if escaped.isascii() else escaped.encode("latin-1").decode("utf-8", "replace")
