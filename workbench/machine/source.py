"""Where in the learner's code something happened, and what they call things there."""

import contextlib
import linecache
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import wraps
from types import FrameType, TracebackType
from typing import Any, TypeVar, cast

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
LIBRARY = (_PACKAGE + os.sep,)
F = TypeVar("F", bound=Callable[..., Any])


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

    def beside(self, other: "Site") -> str:
        """How to name this line in a message about another."""
        return f"line {self.line}" if self.file == other.file else str(self)

    def __str__(self) -> str:
        return f"{os.path.basename(self.file)}:{self.line}"


def python_site(filename: str, line: int) -> Site:
    """The site of a Python line. A notebook cell goes by its number, never by its temporary path."""
    source = linecache.getlines(filename)
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is not None and (label := shell.compile.format_code_name(filename)):
        if shell.execution_count == 1:  # nbval's cells are not counted, so number them as Run All would
            label = label[0], f"In[{list(shell.compile._filename_map).index(filename) + 1}]"
        filename = " ".join(label)
    return Site(filename, line, source)


def caller_site() -> Site:
    """The nearest line outside the library."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith((*LIBRARY, "<frozen")):
        frame = frame.f_back
    return python_site(frame.f_code.co_filename, frame.f_lineno)


def learner_frames() -> list[FrameType]:
    """The frames of the running kernel and its helpers, innermost first."""
    frames = []
    frame: FrameType | None = sys._getframe(1)
    while frame and "__kernel_boundary__" not in frame.f_code.co_varnames:
        if not frame.f_code.co_filename.startswith(LIBRARY):
            frames.append(frame)
        frame = frame.f_back
    return frames


def variable_name(matches: Callable[[object], bool], frames: Sequence[FrameType]) -> str | None:
    """The first variable, attribute or list item in these frames whose value matches."""
    return next((name for frame in frames for name, value in _variables(frame) if matches(value)), None)


def _variables(frame: FrameType) -> Iterator[tuple[str, object]]:
    variables = list(frame.f_locals.items())
    for name, holder in variables:
        yield name, holder
        if not callable(holder) and not type(holder).__module__.startswith("workbench.asc"):
            members = list(getattr(holder, "__dict__", {}).items())
            yield from members
            for label, value in [(name, holder), *members]:
                if isinstance(value, list | tuple | dict) and len(value) <= 64:
                    items = value.items() if isinstance(value, dict) else enumerate(value)
                    yield from ((f"{label}[{key}]", item) for key, item in items)


def without_library(traceback: TracebackType | None) -> TracebackType | None:
    """The same traceback with only the learner's frames in it."""
    if traceback is None:
        return None
    rest, frame = without_library(traceback.tb_next), traceback.tb_frame
    if frame.f_code.co_filename.startswith((*LIBRARY, contextlib.__file__)):
        return rest
    return TracebackType(rest, frame, traceback.tb_lasti, traceback.tb_lineno)


def at_learners_line(function: F) -> F:
    """Errors that speak to the learner leave this function with no library frames in their tracebacks."""

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except Exception as error:
            if isinstance(error, TypeError | ValueError) or hasattr(error, "finding"):
                error.__traceback__ = without_library(error.__traceback__)
            raise  # a bare raise does not add this frame again

    return cast(F, call)
