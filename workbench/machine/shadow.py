"""Following unsound values: bytes that nobody wrote, numbers that overflowed, and padding.

Beside each byte lies a shadow byte, its taint. 0 is sound, 1 is never written, 2 is padding, and any other value names
the line where an unsound value first entered an instruction. Taint flows with the data and is reported only where it
reaches a result, so padding that is computed on and then dropped draws nothing.
"""

from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from .dtypes import Array
from .memory import NEVER_WRITTEN, Region
from .source import Site
from .trace import BlockTrace

Taint = Array | None  # one value for each element, or None when all are sound
_ZEROS = memoryview(bytes(1 << 20))


def worst(*taints: Taint) -> Taint:
    """The taint of a result computed from all of these."""
    result = None
    for taint in taints:
        if taint is not None:
            result = taint if result is None else np.maximum(result, taint)
    return result


class Overflow(NamedTuple):
    """The first element of a call for which finite operands gave inf or NaN."""

    op: str
    element: int
    operands: list[float]
    result: float
    dtype: str
    clamped: bool


class Unwritten(NamedTuple):
    """Bytes that were never written."""

    region: Region


class Filler(NamedTuple):
    """Bytes that data_copy_pad filled with the first element of their burst, or that a call left unspecified."""

    region: Region
    call: str = ""


Cause = Filler | Overflow | Unwritten
_TAINTS = {
    Filler: range(3, 32),
    Overflow: range(32, 128),
    Unwritten: range(128, 256),
}  # `worst` keeps the highest


class Origin(NamedTuple):
    """Where an unsound value first entered an instruction."""

    site: Site
    block: BlockTrace
    position: int  # of that instruction in its block
    cause: Cause


class Origins:
    """What each taint value of a launch stands for."""

    def __init__(self) -> None:
        self._taints: dict[Hashable, np.uint8] = {}
        self.by_taint: dict[int, Origin] = {}

    def taint_for(self, key: Hashable, locate: Callable[[], Origin]) -> np.uint8:
        """The taint of one origin, which is located only if it is new. When they run out, newcomers share the last."""
        if key not in self._taints:
            origin = locate()
            taints = _TAINTS[type(origin.cause)]
            taint = next((taint for taint in taints if taint not in self.by_taint), taints[-1])
            self._taints[key] = np.uint8(taint)
            self.by_taint.setdefault(taint, origin)
        return self._taints[key]


def is_sound(region: Region) -> bool:
    """Whether everything from the region's first byte to its last is sound: the common case, and quick."""
    storage, span = region.buffer.storage, region.end - region.start
    if region.end > region.buffer.end:
        return False
    if storage.shadow is None or (
        span <= len(_ZEROS) and storage.shadow.startswith(_ZEROS[:span], region.start)
    ):
        region.sound_at = storage.taintings
        return True
    return False


def read(region: Region) -> Array:
    """The taint of each byte. What lies past the end of the buffer was never written."""
    storage = region.buffer.storage
    size = len(storage.data)
    shadow = np.zeros(size, np.uint8) if storage.shadow is None else np.frombuffer(storage.shadow, np.uint8)
    return region.take(shadow, NEVER_WRITTEN)


def write(region: Region, taint: Array | None) -> None:
    """Set the taint of each byte, or make them all sound."""
    storage = region.buffer.storage
    if taint is not None:
        storage.taintings += 1
        if storage.shadow is None:
            storage.shadow = bytearray(len(storage.data))
    if storage.shadow is not None:
        shadow = np.frombuffer(storage.shadow, np.uint8)
        region.put(shadow, np.zeros(region.nbytes, np.uint8) if taint is None else taint)
