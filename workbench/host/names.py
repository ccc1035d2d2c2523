"""What the learner calls a tensor or a queue: found by looking through the variables of the running kernel."""

import sys
from collections.abc import Callable, Iterator, Sequence
from types import FrameType

from ..machine.execution import is_outside_kernel
from ..machine.global_memory import GlobalAddress
from ..machine.source import LIBRARY

_HOLD_NOTHING = {int, float, bool, str, type(None), GlobalAddress}


def learner_frames() -> list[FrameType]:
    """The frames of the running kernel and its helpers, innermost first."""
    frames = []
    frame: FrameType | None = sys._getframe(1)
    while frame and not is_outside_kernel(frame):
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
        if (
            type(holder) not in _HOLD_NOTHING
            and not callable(holder)
            and not type(holder).__module__.startswith("workbench.asc")
        ):
            members = list(getattr(holder, "__dict__", {}).items())
            yield from members
            for label, value in [(name, holder), *members]:
                if isinstance(value, list | tuple | dict) and len(value) <= 64:
                    items = value.items() if isinstance(value, dict) else enumerate(value)
                    yield from ((f"{label}[{key}]", item) for key, item in items)
