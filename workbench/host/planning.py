"""What the planners know while the host function of a Python operator runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from ..checks.findings import Finding
from ..machine.chips import Chip
from ..results.errors import KernelError, host_error
from .failed_plans import Failure


@dataclass
class Planning:
    """The chip of the launch, and the failure of the latest plan if it had one."""

    chip: Chip
    failure: Failure | None = None


planning: ContextVar[Planning | None] = ContextVar("planning", default=None)


@contextmanager
def planning_for(chip: Chip) -> Iterator[None]:
    """Run a host function. If it trips over the zeros of a failed plan, that plan is what it is told of."""
    state = Planning(chip)
    token = planning.set(state)
    try:
        yield
    except (KernelError, ZeroDivisionError) as error:
        if state.failure is None:
            raise
        stop = error.finding.message if isinstance(error, KernelError) else str(error)
        raise host_error(Finding.of(state.failure.leading_to(stop).statement, state.failure.site)) from None
    finally:
        planning.reset(token)
