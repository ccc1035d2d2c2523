"""What every call does first: find its block and its line, and check its plain arguments."""

import operator
from enum import Enum
from sys import _getframe
from types import FrameType
from typing import Any, TypeVar

import numpy as np

from ..machine import dtypes
from ..machine.block import Block
from ..machine.dtypes import Array, DType
from ..machine.findings import Fault
from ..machine.launch import Launch, running
from ..machine.source import LIBRARY, Site, python_site

F = TypeVar("F")
E = TypeVar("E", bound=Enum)


def enter(calls: int = 1) -> Block:
    """The running block, with the call counted and `block.site` at the learner's line."""
    block = running.get()
    if block is None:
        raise RuntimeError("this call works only inside a running kernel; launch one with kernel[cores](...)")
    launch = block.launch
    if not block.pinned:
        frame = _getframe(2)
        site = launch.callers.get((id(frame.f_code), frame.f_lasti)) or _site_of(launch, frame)
        block.site = site
    launch.calls += calls
    if launch.calls > launch.checkpoint:
        launch.reached_checkpoint()
    return block


def _site_of(launch: Launch, frame: FrameType) -> Site:
    """Working out a frame's line is slow, so it is remembered for each place in the learner's code."""
    while frame.f_code.co_filename.startswith(LIBRARY) and frame.f_back:
        frame = frame.f_back
    code, line = frame.f_code, frame.f_lineno
    site = launch.sites.get((code.co_filename, line)) or python_site(code.co_filename, line)
    launch.sites[code.co_filename, line] = launch.callers[id(code), frame.f_lasti] = site
    launch.codes[id(code)] = code
    return site


def whole(value: Any, name: str) -> int:
    try:
        return operator.index(value)
    except TypeError:
        advice = "; divide with // rather than /" if isinstance(value, float) else ""
        raise TypeError(f"{name} must be a whole number, not {value!r}{advice}") from None


def ranged(value: Any, name: str, high: int = 2**31 - 1, low: int = 0) -> int:
    """A whole number that must fit the field the chip keeps it in."""
    number = value if type(value) is int else whole(value, name)
    if not low <= number <= high:
        raise Fault(
            "field-range",
            f"{name} is {number:,}, and the chip takes only {low:,} to {high:,}.",
            "In C++ the value would wrap without a word. "
            + ("Split the work into several calls." if number > high else "Check how it is computed."),
        )
    return number


def member(kind: type[E], value: Any) -> E:
    if type(value) is kind:
        return value
    if type(value) is int and value in [option.value for option in kind]:
        return kind(value)
    raise TypeError(f"expected an asc.{kind.__name__}, such as {list(kind)[-2].name}, not {value!r}")


def element_type(dtype: Any) -> DType:
    if type(dtype) is DType:
        return dtype
    if found := dtypes.find(dtype):
        return found
    known = ", ".join(map(str, dtypes.ALL))
    raise Fault(
        "dtype", f"{dtype!r} is not an element type of the chip.", f"Use one of {known}, as in asc.half."
    )


def scalar_of(value: Any, dtype: DType) -> Array:
    """A number as one element, converted as C++ converts it."""
    if not isinstance(value, int | float | np.number | np.bool_) and not dtypes.find(type(value)):
        raise TypeError(f"expected a number, not {value!r}")
    if dtype.is_float:
        return np.array([float(value)]).astype(dtype.dtype)
    if dtype is dtypes.bool_:
        return np.array([bool(value)])
    return np.array([int(value) % 2**64 if np.isfinite(float(value)) else 0], np.uint64).astype(dtype.dtype)


def named(function: F, name: str, doc: str) -> F:
    """Give a function that a table made its own name and help."""
    function.__name__ = function.__qualname__ = name  # type: ignore[attr-defined]
    function.__doc__ = doc
    return function
