"""Where in the learner's code something happened."""

import contextlib
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from types import FrameType

from ..messages import nouns
from ..messages.cells import as_edited

LIBRARY = os.path.dirname(os.path.dirname(__file__)) + os.sep  # any code outside this folder is the learner's
_NOT_THE_LEARNERS = LIBRARY, "<frozen", contextlib.__file__


@dataclass(frozen=True, eq=False)
class Site:
    """A source line. `file` is a path, or a cell's name in a notebook; `source` is all of its lines."""

    file: str
    line: int
    source: Sequence[str] = field(default=(), repr=False)

    @property
    def text(self) -> str:
        """The line, joined with the next few if it leaves a bracket open."""
        text = ""
        for line in self.source[self.line - 1 : self.line + 5] if self.line > 0 else ():
            text += (" " if text.endswith(",") else "") + line.strip()
            if text.count("(") <= text.count(")"):
                break
        return text

    def spelled(self, call: str) -> str:
        """The name of a call in the language of this line."""
        return call

    def beside(self, other: "Site") -> str:
        """How to name this line in a message about another."""
        return nouns.LINE(line=self.line) if self.file == other.file else str(self)

    def __str__(self) -> str:
        return f"{os.path.basename(self.file)}:{self.line}"


def python_site(filename: str, line: int) -> Site:
    """The site of a Python line."""
    return Site(*as_edited(filename, line))


def _outside_library(frame: FrameType) -> FrameType:
    while frame.f_back and frame.f_code.co_filename.startswith(_NOT_THE_LEARNERS):
        frame = frame.f_back
    return frame


def caller_site() -> Site:
    """The nearest line outside the library."""
    frame = _outside_library(sys._getframe(1))
    return python_site(frame.f_code.co_filename, frame.f_lineno)


class Sites:
    """The lines of one launch, each as one Site, so that they can be compared with `is`."""

    def __init__(self) -> None:
        # Working out a frame's line is slow, so it is remembered by the id of its code and its place in that.
        self.known: dict[tuple[int, int], Site] = {}
        self._by_line: dict[tuple[str, int], Site] = {}
        self._first_line = cache(partial(python_site, line=1))  # so that each file is looked up once
        self._codes: dict[int, object] = {}  # kept alive, so that those ids stay theirs

    def find(self, frame: FrameType) -> Site:
        """The learner's line that led to this frame."""
        frame = _outside_library(frame)
        code = frame.f_code
        if site := self.known.get((id(code), frame.f_lasti)):
            return site
        line = code.co_filename, frame.f_lineno
        if line not in self._by_line:
            top = self._first_line(code.co_filename)
            self._by_line[line] = Site(top.file, top.line - 1 + frame.f_lineno, top.source)
        self.known[id(code), frame.f_lasti] = self._by_line[line]
        self._codes[id(code)] = code
        return self._by_line[line]
