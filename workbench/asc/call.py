"""What every call does first: find its block and its line, and check its plain arguments."""

from sys import _getframe
from types import FrameType
from typing import TypeVar

from ..machine.core import Core, running
from ..machine.launch import Launch
from ..machine.source import LIBRARY, Site, python_site

F = TypeVar("F")


def enter(calls: int = 1) -> Core:
    """The running block, with the call counted and `core.site` at the learner's line."""
    core = running.get()
    if core is None:
        raise RuntimeError("this call works only inside a running kernel; launch one with kernel[cores](...)")
    launch = core.launch
    if not core.pinned:
        frame = _getframe(2)
        site = launch.callers.get((id(frame.f_code), frame.f_lasti)) or _site_of(launch, frame)
        core.site = site
    launch.calls += calls
    if launch.calls > launch.checkpoint:
        launch.reached_checkpoint()
    return core


def _site_of(launch: Launch, frame: FrameType) -> Site:
    """Working out a frame's line is slow, so it is remembered for each place in the learner's code."""
    while frame.f_code.co_filename.startswith(LIBRARY) and frame.f_back:
        frame = frame.f_back
    code, line = frame.f_code, frame.f_lineno
    site = launch.sites.get((code.co_filename, line)) or python_site(code.co_filename, line)
    launch.sites[code.co_filename, line] = launch.callers[id(code), frame.f_lasti] = site
    launch.codes[id(code)] = code
    return site


def named(function: F, name: str, doc: str) -> F:
    """Give a function that a table made its own name and help."""
    function.__name__ = function.__qualname__ = name  # type: ignore[attr-defined]
    function.__doc__ = doc
    return function
