"""Asking `cpp/survey` about a text. Its process stays for a while, since it takes longer to start than to answer."""

import atexit
import hashlib
import json
import os
import select
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

from . import base, compiler
from .cache import discard, find_header, keep_header, making, usual_folder

_SURVEY = Path(__file__).parent.with_name("survey")
# The folder comes last in the path, as it has modules named like the standard library's.
_START = (
    "import runpy, sys; sys.path.append(sys.argv.pop(1)); runpy.run_module('survey', run_name='__main__')"
)
_TIMEOUT = 60  # seconds
_KEPT_SURVEYS = 300


class SurveyError(Exception):
    """libclang gave no answer."""


class _Surveyor:
    """A process that does one survey at a time. It ends by itself when it is left idle, or when this one ends."""

    def __init__(self, command: list[str]) -> None:
        self.command, self.owner = command, os.getpid()
        with ExitStack() as stack:
            self._complaints = stack.enter_context(tempfile.TemporaryFile())
            self._process = subprocess.Popen(
                command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._complaints
            )
            self._files = stack.pop_all()

    def answers(self, scratch: Path, meanwhile: Callable[[], None]) -> bool:
        """False if the process has ended instead."""
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        with suppress(BrokenPipeError):
            requests.write(json.dumps(str(scratch)).encode() + b"\n")
        meanwhile()
        poll = select.poll()
        poll.register(replies, select.POLLIN)
        if not poll.poll(_TIMEOUT * 1000):
            raise SurveyError(subprocess.TimeoutExpired.__name__)
        return bool(replies.read(1))

    def last_words(self) -> str | int:
        status = self._process.wait()
        self._complaints.seek(0)
        return self._complaints.read().decode("utf-8", "replace").strip().rpartition("\n")[2] or status

    def close(self) -> None:
        """A forked copy of its owner only lets go of it."""
        with self._files, self._process:
            if self.owner == os.getpid():
                self._process.kill()


_idle: list[_Surveyor] = []


@atexit.register
def _close_idle() -> None:
    while _idle:
        _idle.pop().close()


def _idle_surveyor(command: list[str]) -> _Surveyor | None:
    with suppress(IndexError):
        surveyor = _idle.pop()
        if (surveyor.command, surveyor.owner) == (command, os.getpid()):
            return surveyor
        surveyor.close()
    return None


def _run(scratch: Path, meanwhile: Callable[[], None]) -> None:
    """libclang comes without headers, and reads the compiler's. Only a new process is blamed for not answering."""
    command = [sys.executable, "-P", "-c", _START, str(_SURVEY.parent), *compiler.include_folders()]
    idle = _idle_surveyor(command)
    try:
        surveyor = idle or _Surveyor(command)
    except OSError as error:
        raise SurveyError(type(error).__name__) from None
    with ExitStack() as stack:
        stack.callback(surveyor.close)
        if surveyor.answers(scratch, meanwhile):
            stack.pop_all()
            return _idle.append(surveyor)
        if not idle:
            raise SurveyError(surveyor.last_words())
    return _run(scratch, lambda: None)


@cache
def _version() -> bytes:
    return b"".join(path.read_bytes() for path in sorted(_SURVEY.glob("*.py")))


def survey_of(text: str, meanwhile: Callable[[], None] = lambda: None) -> Any:
    """A cache that is damaged or cannot be written is passed over."""
    data, folder = text.encode("utf-8", "surrogateescape"), usual_folder()
    path = folder / f"{hashlib.sha256(_version() + data).hexdigest()[:32]}.survey"
    with suppress(OSError, ValueError):
        digest, _, answer = path.read_bytes().partition(b"\n")
        if digest == _digest(answer):
            return json.loads(answer)
    answer = _survey(data, base.expansion(text).encode("utf-8", "surrogateescape"), meanwhile)
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(_digest(answer) + b"\n" + answer)
        for old in sorted(folder.glob("[0-9a-f]" * 32 + ".survey"), key=os.path.getmtime)[:-_KEPT_SURVEYS]:
            old.unlink()
    return json.loads(answer)


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest().encode()


def _survey(text: bytes, its_base: bytes, meanwhile: Callable[[], None]) -> bytes:
    """The files in the scratch folder are those of survey/__main__.py."""
    key = _digest(_version() + its_base).decode()[:32]
    with tempfile.TemporaryDirectory(prefix="workbench-") as folder, ExitStack() as stack:
        scratch = Path(folder)
        (scratch / "text").write_bytes(text)
        (scratch / "base").write_bytes(its_base)
        if not find_header(key, ".pch"):
            stack.enter_context(making(key))
        if kept := find_header(key, ".pch"):
            (scratch / "kept.pch").symlink_to(kept)
        _run(scratch, meanwhile)
        if (scratch / "new.pch").exists():
            if kept:
                discard(kept)
            keep_header(key, scratch / "new.pch")
        return (scratch / "answer").read_bytes()
