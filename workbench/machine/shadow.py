"""Following unsound values: bytes that nobody wrote, and numbers that overflowed.

Beside each byte lies a shadow byte, its taint. 0 is sound, 1 is never written, and any other value names the
line where an unsound value first entered an instruction. Taint flows with the data and is reported only where it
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


class Origin(NamedTuple):
    """Where an unsound value first entered an instruction."""

    site: Site
    block: BlockTrace
    position: int  # of that instruction in its block
    cause: Region | Overflow  # a region is bytes that were never written


class Origins:
    """What each taint value of a launch stands for. Unwritten bytes get the high values, so `worst` keeps them."""

    def __init__(self) -> None:
        self._taints: dict[Hashable, np.uint8] = {}
        self.by_taint: dict[int, Origin] = {}
        self._low, self._high = NEVER_WRITTEN, 256

    def taint_for(self, key: Hashable, locate: Callable[[], Origin]) -> np.uint8:
        """The taint of one origin, which is located only if it is new. Past 254, newcomers share the latest."""
        if key not in self._taints:
            origin = locate()
            step = 1 if self._high - self._low > 1 else 0
            if isinstance(origin.cause, Overflow):
                taint = self._low = self._low + step
            else:
                taint = self._high = self._high - step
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
