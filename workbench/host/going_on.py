"""Going on after a kernel has stopped, so that one mistake does not halt a whole chapter."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ..machine.core import Core
from ..machine.execution import Body
from ..machine.faults import Fault
from ..machine.source import python_site
from ..messages import Mistake
from .tracebacks import without_library

keeping_going: ContextVar[bool] = ContextVar("keeping_going", default=False)

_RAISED = Mistake("python/raised", "Python raised {kind}: {error}", "Mend this line, and run its cell again.")


@contextmanager
def keep_going() -> Iterator[None]:
    """Within this, a launch that stops returns its Run, with `stopped` set, and raises no KernelError.

    A Python error in the kernel becomes a finding too. Use it in a `with`, or as a decorator.
    """
    token = keeping_going.set(True)
    try:
        yield
    finally:
        keeping_going.reset(token)


def with_errors_as_faults(body: Body) -> Body:
    """The same kernel, stopped by a fault where it would raise a Python error."""

    def guarded(core: Core) -> None:
        try:
            body(core)
        except Exception as error:
            frame = without_library(error.__traceback__)
            if frame is None:  # no line of the learner's is to blame
                raise
            while frame.tb_next:
                frame = frame.tb_next
            site = python_site(frame.tb_frame.f_code.co_filename, frame.tb_lineno)
            raise Fault(_RAISED(kind=type(error).__name__, error=error), site) from None

    return guarded
