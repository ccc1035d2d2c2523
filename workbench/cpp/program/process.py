"""The process that runs a program's main. It never outlives `HostProcess.serve`."""

import codecs
import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

from ...machine.faults import Fault
from ...machine.source import Site
from .. import toolchain
from ..child import Child, text_of
from ..host_calls import HostCalls
from ..host_planners import Planners
from ..starting import kill
from . import mistakes
from .aclnn import Operators
from .build import Program
from .copies import Copies, Guard, guards
from .device import Device, Refused
from .launches import Launches
from .runtime import ANSWER_WITH_VALUES, Runtime
from .shared_file import SharedFile

_GLANCE = 20  # milliseconds of one wait
_GRACE = 1.0  # seconds that an endless host gets to say where it is
_ENDED = b'[0,"ended","",0]'


class HostProcess(Child, HostCalls):
    """A message without an `on_` method goes to the first of `answerers` that has a method of its name."""

    def __init__(
        self, program: Program, device: Device, arguments: Sequence[str], folder: str | None, timeout: float
    ) -> None:
        super().__init__(program.executables["vector"], program.sources, None, program.main)
        self.device = device
        self.exit_status: int | None = None
        self._command, self._folder, self._timeout = [program.main.file, *arguments], folder, timeout
        self._chip, self._planners = device.chip, Planners(device.chip, device.findings)
        self._launches = Launches(program, device)
        self._operators = Operators(program.operators, device)
        self._guards: list[Guard] = []
        self._last_error = ""
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def serve(self) -> None:
        """Run main to its end. What ends it early raises a Fault, or the KernelError of a launch."""
        with ExitStack() as stack:
            file = SharedFile(stack.enter_context(tempfile.TemporaryFile()).fileno())
            self._copies = Copies(self.device, file)
            self.answerers: list[object] = [
                Runtime(self.device, file),
                self._copies,
                self._launches,
                self._operators,
            ]
            (calls, their_calls), (their_answers, answers) = os.pipe(), os.pipe()
            self._output, their_output = os.pipe()
            for ours in (calls, answers, self._output):
                stack.callback(os.close, ours)
            os.set_blocking(self._output, False)
            theirs = [their_calls, their_answers, file.descriptor]
            try:
                self._process = subprocess.Popen(
                    self._command,
                    executable=self.program,
                    cwd=self._folder,
                    stdin=subprocess.DEVNULL,
                    stdout=their_output,
                    stderr=their_output,
                    pass_fds=theirs,
                    env=os.environ | {"WORKBENCH_CHANNELS": " ".join([*map(str, theirs), "host"])},
                    start_new_session=True,
                )
                stack.callback(kill, self._process)
            finally:
                for descriptor in (their_calls, their_answers, their_output):
                    os.close(descriptor)
            self._deadline = time.monotonic() + self._timeout
            try:
                self._answer_calls(calls, answers, stack)
            except Fault as fault:
                raise self._planners.cause_of(fault) from None

    def _pass_on_output(self) -> None:
        """All that the program has printed so far: one read empties a pipe."""
        try:
            data = os.read(self._output, 1 << 20)
        except BlockingIOError:
            return
        print(self._decoder.decode(data), end="", flush=True)

    def _lines(self, calls: int) -> Iterator[bytes]:
        """Output is passed on before each call, so that it keeps its order with that of the kernels."""
        rest, poll = b"", select.poll()
        poll.register(calls, select.POLLIN)
        poll.register(self._output, select.POLLIN)
        while True:
            has_ended = self._process.poll() is not None
            ready = dict(poll.poll(0 if has_ended else _GLANCE))
            self._pass_on_output()
            chunk = os.read(calls, 1 << 16) if calls in ready else b""
            if has_ended and not chunk:
                yield _ENDED
            *lines, rest = (rest + chunk).split(b"\n")
            yield from lines
            if time.monotonic() > self._deadline:
                if self._hung or lines:
                    raise self._endless(self.site)
                self._hung, self._deadline = True, time.monotonic() + _GRACE
                self._process.send_signal(signal.SIGALRM)  # which makes it say where it is

    def _endless(self, site: Site) -> Fault:
        return Fault(mistakes.ENDLESS(seconds=self._timeout), site=site)

    def moved_to(self, site: Site) -> None:
        self.site = self.device.site = site

    def call(self, name: str, *items: Any) -> Any:
        answerer = next((each for each in self.answerers if hasattr(each, name)), None)
        if answerer is None:
            raise Fault(mistakes.DEVICE_CALL(), site=self.site)
        started, launches = time.monotonic(), len(self.device.runs)
        try:
            return getattr(answerer, name)(*items)
        except Refused as refusal:
            if refusal.statement:
                self.device.report(refusal.statement)
                self._last_error = refusal.statement.message
            if answerer is self._copies:
                self._copies.refused(refusal.status)
            return -refusal.status if name in ANSWER_WITH_VALUES else refusal.status
        finally:
            if len(self.device.runs) > launches:  # a launch has limits of its own
                self._deadline += time.monotonic() - started

    def on_text_byte(self, which: str, at: int) -> int:
        text = f"Ascend{self._chip.name}" if which == "chip" else self._last_error
        return int.from_bytes(text.encode()[at : at + 1])

    def on_guard_count(self) -> int:
        self._guards = guards(self.device)
        return len(self._guards)

    def on_guard(self, number: int, item: int) -> int:
        guard = self._guards[number]
        return (guard.start, guard.size, guard.readable)[item]

    # How it ends

    def _line_of_signal(self) -> Site:
        places = toolchain.source_lines(self.program, self._frames)
        return next(filter(None, (self.sources.match(*place) for place in places)), self.site)

    def on_host_fault(self, address: int) -> bool:
        """Whether the host can go on from touching this address."""
        allocation = self.device.memory.find(address)
        if allocation is None:
            return False
        self.moved_to(self._line_of_signal())
        self._frames.clear()
        memory = allocation.described(self.site)
        if allocation.on_device:
            raise Fault(mistakes.DEVICE_POINTER(memory=memory), site=self.site)
        if allocation.freed_at:
            place = allocation.freed_at.beside(self.site)
            raise Fault(mistakes.USED_AFTER_FREE(memory=memory, place=place), site=self.site)
        for guard in reversed(self._guards):
            if guard.start <= address < guard.start + guard.size:
                task, place = guard.task, guard.task.site.beside(self.site)
                self.device.report(
                    mistakes.TOUCHED_TOO_EARLY(memory=memory, task=task.name, place=place), task.site
                )
                task.uses = [use for use in task.uses if use is not guard.use]
                return True
        return False

    def on_crash(self, number: int) -> None:
        self._launches.require_no_call()
        if number == signal.SIGALRM and self._hung:
            raise self._endless(self._line_of_signal())
        raise Fault(mistakes.CRASHED(signal=signal.Signals(number).name), site=self._line_of_signal())

    def on_assert(self, macro: str, text: str) -> None:
        raise Fault(mistakes.FAILED_ASSERT(macro=macro, condition=text_of(text)), site=self.site)

    def on_ended(self) -> None:
        self._launches.require_no_call()
        status = self._process.wait()
        if status < 0:
            raise Fault(mistakes.CRASHED(signal=signal.strsignal(-status)), site=self.site)
        self.exit_status, self._done = status, True
        if self.device.streams.pending and not self.device.findings:
            task = self.device.streams.pending[-1]
            self.moved_to(task.site)
            self.device.report(mistakes.NEVER_AWAITED(task=task.name))
