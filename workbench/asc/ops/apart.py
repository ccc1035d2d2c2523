"""Operands that may not share a byte, even exactly in place. checks/overlap.py has the rule for all others."""

from functools import lru_cache

import numpy as np

from ...machine.core import Core
from ...machine.memory import Dims, Region, _grid
from ...messages import Mistake

_IN_PLACE = Mistake(
    "overlap/in-place",
    "the destination of {call} shares bytes of {buffer} with its source. This call cannot work in place: "
    "the chip may read elements that it has already overwritten.",
    "Write to another buffer.",
)
_SCRATCH = Mistake(
    "overlap/scratch",
    "the temporary space of {call} shares bytes of {buffer} with its source or its destination. "
    "The chip would overwrite one with the other.",
    "Give the temporary space a buffer of its own.",
)
_OWN_WRITES = Mistake(
    "overlap/own-writes",
    "{call} writes some bytes of {buffer} more than once: it lays pieces of {burst:,} B only {pitch:,} B apart. "
    "The chip does not fix the order of those writes.",
    "Make the destination's strides large enough for what lies between them. They go start to start.",
)


def require_apart(core: Core, op: str, target: Region, source: Region) -> None:
    """A destination shares nothing with its source."""
    _tell_if_shared(core, _IN_PLACE, op, target, source)


def require_own_scratch(core: Core, op: str, scratch: Region, *operands: Region) -> None:
    """Temporary space shares nothing with the operands."""
    for operand in operands:
        if _tell_if_shared(core, _SCRATCH, op, scratch, operand):
            return


def _tell_if_shared(core: Core, mistake: Mistake, op: str, written: Region, other: Region) -> bool:
    if not written.shared(other):
        return False
    core.remark(mistake.rule, lambda: mistake(call=op, buffer=written.buffer.group), written)
    return True


@lru_cache(maxsize=256)
def _least_pitch(dims: Dims) -> int | None:
    """The shortest distance between two starts on a grid, if it has two."""
    pitches = np.diff(np.sort(_grid(dims)))
    return int(pitches.min()) if len(pitches) else None


def require_distinct_writes(core: Core, op: str, target: Region, burst: int, dims: Dims) -> None:
    """The bursts of one copy, which `target` was made from, do not land on each other."""
    pitch = _least_pitch(dims)
    if pitch is not None and pitch < burst:
        buffer = target.buffer.group
        core.remark("overlap", lambda: _OWN_WRITES(call=op, buffer=buffer, burst=burst, pitch=pitch), target)
