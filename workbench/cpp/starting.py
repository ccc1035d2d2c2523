"""Starting a built program as a child process, and ending it."""

import os
import signal
import subprocess
import tempfile
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

from .arena import Arena


def kill(process: subprocess.Popen[bytes]) -> None:
    """With all that it has started."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class Started:
    """A process, its two pipes, and the file that takes what it prints. It runs until it needs its first answer."""

    def __init__(self, program: Path, arena: Arena | None) -> None:
        self.program, self._has_ended = program, False
        with ExitStack() as ours, ExitStack() as theirs:
            self.output = ours.enter_context(tempfile.TemporaryFile())
            self.calls, their_calls = os.pipe()
            ours.callback(os.close, self.calls)
            theirs.callback(os.close, their_calls)
            their_answers, self.answers = os.pipe()
            ours.callback(os.close, self.answers)
            theirs.callback(os.close, their_answers)
            channels = [their_calls, their_answers, arena.descriptor if arena else self.output.fileno()]
            settings = {
                "WORKBENCH_CHANNELS": " ".join(map(str, channels)),
                "WORKBENCH_SLOTS": " ".join(map(str, arena.sizes if arena else ())),
            }
            self.process = subprocess.Popen(
                [program],
                stdin=subprocess.DEVNULL,
                stdout=self.output,
                stderr=self.output,
                pass_fds=channels,
                env=os.environ | settings,
                start_new_session=True,
            )
            self._resources = ours.pop_all()

    def end(self) -> None:
        if not self._has_ended:
            kill(self.process)
            self._has_ended = True

    def close(self) -> None:
        with self._resources:
            self.end()


class Starter:
    """Gives a launch its processes. The next block's loads on another core while this block runs."""

    def __init__(self, arena: Arena) -> None:
        self._arena, self._thread = arena, threading.current_thread()
        self._next: Started | None = None

    def take(self, program: Path) -> Started:
        if self._next and self._next.program == program:
            started, self._next = self._next, None
            return started
        return Started(program, self._arena)

    def prepare(self, program: Path) -> None:
        """A process is killed when the thread that started it ends, so only the launch's own thread may."""
        if self._next is None and threading.current_thread() is self._thread:
            self._next = Started(program, self._arena)

    def close(self) -> None:
        if self._next:
            self._next.close()
