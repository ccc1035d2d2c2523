"""Errors that point at the learner's line, with none of the library's frames in the way."""

import contextlib
from collections.abc import Callable
from functools import wraps
from types import TracebackType
from typing import Any, TypeVar, cast

from ..machine.source import LIBRARY
from ..results.errors import KernelError

F = TypeVar("F", bound=Callable[..., Any])


def without_library(traceback: TracebackType | None) -> TracebackType | None:
    """The same traceback with only the learner's frames in it."""
    if traceback is None:
        return None
    rest, frame = without_library(traceback.tb_next), traceback.tb_frame
    if frame.f_code.co_filename.startswith((LIBRARY, contextlib.__file__)):
        return rest
    return TracebackType(rest, frame, traceback.tb_lasti, traceback.tb_lineno)


def at_learners_line(function: F) -> F:
    """Errors that speak to the learner leave this function with no library frames in their tracebacks."""

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except Exception as error:
            if isinstance(error, TypeError | ValueError | AttributeError | NameError | KernelError):
                error.__traceback__ = without_library(error.__traceback__)
            raise  # a bare raise does not add this frame again

    return cast(F, call)
