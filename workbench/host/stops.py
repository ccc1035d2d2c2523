"""Carrying an experiment on past a launch that stops, so that its other variants are not lost.

The experiment is first called as it is, so that its own `except KernelError` works. If a stop gets out, it is
called again, and this time that launch returns its stopped run at once in place of raising.
"""

from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

from ..results.errors import KernelError
from ..results.run import Run

T = TypeVar("T")
_MOST_STOPS = 16


class _Attempt:
    """One call of an experiment. Its launches are known by their numbers, from 1."""

    def __init__(self, forgiven: dict[int, KernelError]) -> None:
        self.forgiven = forgiven
        self.raised: dict[KernelError, int] = {}
        self.launches = 0


_attempt: ContextVar[_Attempt | None] = ContextVar("attempt", default=None)


def unless_forgiven(launch: Callable[[], Run]) -> Run:
    """Do a launch, unless it is known to stop and the experiment is to go on without it."""
    attempt = _attempt.get()
    if attempt is None:
        return launch()
    attempt.launches += 1
    number = attempt.launches
    if number in attempt.forgiven:
        return attempt.forgiven[number].run
    try:
        return launch()
    except KernelError as error:
        attempt.raised[error] = number
        raise


def past_stops(experiment: Callable[[], T]) -> tuple[T, list[KernelError]]:
    """What the experiment returns, and the stops on the way. If it cannot go on, the first stop is raised."""
    forgiven: dict[int, KernelError] = {}
    for _ in range(_MOST_STOPS):
        attempt = _Attempt(forgiven)
        token = _attempt.set(attempt)
        try:
            return experiment(), list(forgiven.values())
        except Exception as error:
            if not isinstance(error, KernelError) or error not in attempt.raised:
                if not forgiven:
                    raise
                break
            number = attempt.raised[error]
            # An experiment that caches its runs launches less the second time, so later numbers are void.
            forgiven = {earlier: stop for earlier, stop in forgiven.items() if earlier < number}
            forgiven[number] = error
        finally:
            _attempt.reset(token)
    raise next(iter(forgiven.values()))
