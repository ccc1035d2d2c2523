"""A built program as a child process, whose calls are answered here. It never outlives its run."""

import ctypes
import json
import os
import select
import signal
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from ..machine.faults import Fault
from ..machine.source import Site
from . import toolchain
from .arena import Arena
from .diagnostics import Sources

SILENCE = 10.0  # seconds without a call after which a loop counts as endless
_MANY_TURNS = 50
_MOST_OUTPUT = 20_000  # characters shown of what one child prints
_CRASHES = {
    signal.SIGFPE: (
        "an integer division by zero (SIGFPE)",
        "Check the divisors, such as a tile count that came out as 0.",
    ),
    signal.SIGABRT: (
        "a failed assert or an uncaught exception (SIGABRT)",
        "Its own message, if any, is printed above.",
    ),
}
_BAD_POINTER = "a bad pointer or index, or endless recursion", "Check plain pointers and array indices."


class Child:
    """A method called `on_<name>` answers the message of that name. `call` takes all others."""

    def __init__(self, program: Path, sources: Sources, arena: Arena | None, site: Site) -> None:
        self.program, self.sources, self.arena = program, sources, arena
        self.site = site  # the line of the last call
        self._frames: list[int] = []
        self._done = self._hung = False

    def call(self, name: str, *items: Any) -> Any:
        raise NotImplementedError(name)

    def run(self) -> None:
        with ExitStack() as stack:
            output = stack.enter_context(tempfile.TemporaryFile())
            stack.callback(self._show, output)
            (calls, their_calls), (their_answers, answers) = os.pipe(), os.pipe()
            stack.callback(os.close, calls)
            stack.callback(os.close, answers)
            theirs = [their_calls, their_answers, self.arena.descriptor if self.arena else output.fileno()]
            try:
                environment = os.environ | {"WORKBENCH_CHANNELS": " ".join(map(str, theirs))}
                self._process = subprocess.Popen(
                    [self.program],
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    pass_fds=theirs,
                    env=environment,
                    start_new_session=True,
                )
            finally:
                os.close(their_calls)
                os.close(their_answers)
            stack.callback(self._kill)
            self._serve(calls, answers, stack)

    def _kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def _show(self, output: Any) -> None:
        output.seek(0)
        text = output.read(_MOST_OUTPUT + 1).decode("utf-8", "replace")
        sys.stdout.write(text[:_MOST_OUTPUT] + "\n[more output left out]\n" * (len(text) > _MOST_OUTPUT))

    def _lines(self, calls: int) -> Iterator[bytes]:
        rest, poll = b"", select.poll()
        poll.register(calls, select.POLLIN)
        while True:
            if not poll.poll(1000 if self._hung else SILENCE * 1000):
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

    def _serve(self, calls: int, answers: int, stack: ExitStack) -> None:
        turns = 0
        handlers: dict[str, Callable[..., Any] | None] = {}
        for line in self._lines(calls):
            try:
                answered, name, file, number, *items = json.loads(line.decode())
            except ValueError:
                break
            if file:
                self.moved_to(self.sources.site(text_of(file), number) or self.site)
            if name not in handlers:
                handlers[name] = getattr(self, f"on_{name}", None)
            handler = handlers[name]
            answer = handler(*items) if handler else self.call(name, *items)
            if self._done:
                return
            if answered:
                turns += name.endswith("Value")
                if turns == _MANY_TURNS:
                    turns += 1
                    self._share_a_cpu(stack)
                raw = (
                    struct.pack("d", answer)
                    if type(answer) is float
                    else struct.pack("Q", int(answer or 0) % 2**64)
                )
                with suppress(BrokenPipeError):
                    os.write(answers, raw)
        message = "the program ended before its work was done, after the call at this line."
        raise Fault(
            "crash", message, "Look for a call of exit, or a store through a stray pointer.", self.site
        )

    def moved_to(self, site: Site) -> None:
        self.site = site

    def _endless(self, site: Site) -> Fault:
        message = f"the code has run for {SILENCE:g} s without a single Ascend C call."
        return Fault("limit", message, "Look for a loop that never ends.", site)

    def on_done(self) -> None:
        self._done = True

    def on_slots(self) -> int:
        return len(self.arena.sizes) if self.arena else 0

    def on_slot_size(self, slot: int) -> int:
        assert self.arena
        return self.arena.sizes[slot]

    def on_plain_store(self, address: int) -> int:
        """The size to make writable, or 0 if this is a crash after all."""
        found = self.arena and self.arena.locate(address)
        if not (self.arena and found and 0 <= found[1] < len(found[0].storage.data) and found[0].writable):
            return 0
        storage = found[0].storage
        storage.shadow = None
        for array in self.arena.arrays.values():
            array.untraced |= array.storage is storage
        return self.arena.sizes[self.arena.storages.index(storage)]

    def on_frame(self, address: int) -> None:
        self._frames.append(address)

    def on_crash(self, number: int) -> None:
        sites = (self.sources.match(*place) for place in toolchain.source_lines(self.program, self._frames))
        site = next(filter(None, sites), None)
        if number == signal.SIGALRM:
            raise self._endless(site or self.site)
        cause, hint = _CRASHES.get(
            signal.Signals(number), (f"{_BAD_POINTER[0]} ({signal.Signals(number).name})", _BAD_POINTER[1])
        )
        where = "here" if site else "after the call at this line"
        raise Fault("crash", f"the code crashed {where}, with {cause}.", hint, site or self.site)


def text_of(escaped: str) -> str:
    """The child sends a string byte by byte."""
    return escaped if escaped.isascii() else escaped.encode("latin-1").decode("utf-8", "replace")
