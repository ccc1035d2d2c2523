"""The errors that a launch raises."""

from collections.abc import Sequence

from ..checks.findings import Finding
from ..machine.chips import CHIPS
from ..machine.core import running
from ..machine.faults import Fault
from ..machine.source import caller_site
from ..machine.trace import BlockTrace
from ..messages import Statement
from .run import Run


class KernelError(Exception):
    """The kernel did something that would hang or fault the chip. `run` holds what happened until then."""

    __module__ = "workbench"

    def __init__(self, finding: Finding, run: Run, likely: Sequence[Finding] = ()) -> None:
        self._shown = [finding, *likely]  # what stopped the run, then what may have led to it
        super().__init__("\n".join(map(repr, self._shown)))
        self.finding, self.run = finding, run

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback: the finding quotes the line itself."""
        return [f"\x1b[1;31m{type(self).__name__}\x1b[0m: {self}"]

    def _repr_html_(self) -> str:
        return "".join(finding._repr_html_() for finding in self._shown)


class BuildError(KernelError):
    """C++ that cannot be compiled or loaded."""

    __module__ = "workbench"


def stop(statement: Statement) -> BaseException:
    """The exception that stops a run at the caller's line, whether a kernel or the host is running."""
    if running.get():
        return Fault(statement, site=caller_site())
    return host_error(Finding.of(statement, caller_site()))


def host_error(finding: Finding, kind: type[KernelError] = KernelError) -> KernelError:
    """An error from before any block ran."""
    return kind(finding, Run("host", CHIPS["910B1"], [BlockTrace(0)], [], [finding], stopped=True))
