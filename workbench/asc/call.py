"""What every call does first: find its core and its line, and count itself."""

from sys import _getframe
from typing import TypeVar

from ..machine.core import Core, running
from ..messages import engine as words

F = TypeVar("F")


def enter(calls: int = 1) -> Core:
    """The running core, with the call counted and `core.site` at the learner's line."""
    core = running.get()
    if core is None:
        raise RuntimeError(words.OUTSIDE_KERNEL())
    if core.stretch:
        core.end_stretch()
    if not core.site_is_given:
        frame = _getframe(2)
        core.site = core.known_sites.get((id(frame.f_code), frame.f_lasti)) or core.launch.sites.find(frame)
    budget = core.budget
    budget.calls += calls
    if budget.calls > budget.next_review:
        budget.review()
    return core


def named(function: F, name: str, doc: str) -> F:
    """Give a function that a table made its own name and help."""
    function.__name__ = function.__qualname__ = name  # type: ignore[attr-defined]
    function.__doc__ = doc
    return function
