"""Going on after a kernel has stopped, so that one mistake does not halt a whole chapter."""

from collections.abc import Callable
from contextvars import ContextVar

from ..checks.findings import Finding
from ..machine.core import Core
from ..machine.execution import Body
from ..machine.faults import Fault
from ..messages import Statement
from .tracebacks import without_library

Explainer = Callable[[Exception], Finding]

# While `wb.keep_going` is in force, this holds what puts a kernel's Python errors into words.
keeping_going: ContextVar[Explainer | None] = ContextVar("keeping_going", default=None)


def with_errors_as_faults(body: Body) -> Body:
    """The same kernel. Under `wb.keep_going`, a fault stops it where it would raise a Python error."""
    explain = keeping_going.get()
    if explain is None:
        return body

    def guarded(core: Core) -> None:
        try:
            body(core)
        except Exception as error:
            if without_library(error.__traceback__) is None:  # no line of the learner's is to blame
                raise
            found = explain(error)
            raise Fault(
                Statement(found.rule, found.severity, found.message, found.hint), found.site
            ) from None

    return guarded
