"""Following unsound values: bytes that nobody wrote, and numbers that overflowed.

Beside each byte lies a shadow byte, its taint. 0 is sound, 1 is never written, and any other value names the
line where an unsound value first entered an instruction. Taint flows with the data and is reported only where it
reaches a result, so padding that is computed on and then dropped draws nothing.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ..checks.findings import Finding
from .dtypes import Array
from .memory import NEVER_WRITTEN, Region, describe

if TYPE_CHECKING:
    from .core import Core

Taint = Array | None  # one value for each element, or None when all are sound
_ZEROS = memoryview(bytes(1 << 20))


def worst(*taints: Taint) -> Taint:
    """The taint of a result computed from all of these."""
    result = None
    for taint in taints:
        if taint is not None:
            result = taint if result is None else np.maximum(result, taint)
    return result


class Origins:
    """What each taint value of a launch stands for. Errors get the high values, so that `worst` keeps them."""

    def __init__(self) -> None:
        self._values: dict[object, int] = {}
        self._findings: dict[int, Finding] = {}
        self._low, self._high = NEVER_WRITTEN, 256

    def value(self, key: object, word: Callable[[], Finding]) -> int:
        """The taint for one origin. Past 254 of them, newcomers share the latest."""
        if key not in self._values:
            finding = word()
            if self._high - self._low > 1:
                self._high -= finding.severity == "error"
                self._low += finding.severity != "error"
            value = self._values[key] = self._high if finding.severity == "error" else self._low
            self._findings.setdefault(value, finding)
        return self._values[key]

    def finding(self, value: int) -> Finding | None:
        return self._findings.get(value)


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


def read(core: Core, region: Region, itemsize: int) -> Taint:
    storage = region.buffer.storage
    size = len(storage.data)
    shadow = np.zeros(size, np.uint8) if storage.shadow is None else np.frombuffer(storage.shadow, np.uint8)
    taint = region.take(shadow, NEVER_WRITTEN)
    if not taint.any():
        return None
    fresh = taint == NEVER_WRITTEN
    if fresh.any():
        key = "uninitialized", core.site, region.buffer.group
        value = core.launch.origins.value(key, lambda: _never_written(core, region, fresh))
        taint = np.where(fresh, np.uint8(value), taint)
    widest: Array = taint.reshape(-1, itemsize).max(axis=1) if itemsize > 1 else taint.copy()
    return widest


def write(core: Core, region: Region, taint: Taint) -> None:
    storage = region.buffer.storage
    if taint is not None:
        storage.taintings += 1
        taint = taint.ravel().repeat(region.nbytes // taint.size)
        if storage.is_global and region.buffer.role != "workspace":
            kept = taint if region.end <= region.buffer.end else taint[region.addresses() < region.buffer.end]
            consume(core, kept, f"{region.buffer.name} in GM")
            taint = None
        elif storage.shadow is None:
            storage.shadow = bytearray(len(storage.data))
    if storage.shadow is not None:
        shadow = np.frombuffer(storage.shadow, np.uint8)
        region.put(shadow, np.zeros(region.nbytes, np.uint8) if taint is None else taint)


def consume(core: Core, taint: Taint, result: str) -> None:
    """These values decide a result, so report any that are unsound. The result itself then counts as sound."""
    if taint is None or not (origin := core.launch.origins.finding(int(taint.max(initial=0)))):
        return
    if not core.launch.log.again(origin.rule, origin.site, core.block):
        elsewhere = origin.site is not core.site
        where = f" at {core.site.beside(origin.site)}" if elsewhere else ""
        message = origin.message.replace("{result}", result + where)
        other = core.site if elsewhere else None
        core.note(
            Finding(origin.rule, origin.severity, origin.site, message, origin.hint, other, (), origin.region)
        )


def _never_written(core: Core, region: Region, fresh: Array) -> Finding:
    addresses = region.addresses()[fresh]
    start, end = int(addresses.min()), int(addresses.max()) + 1
    return Finding(
        "uninitialized",
        "error",
        core.site,
        f"this line reads {describe(region.buffer, start, end)}, where no data was ever written, and that "
        "reaches {result}. The chip would use padding, or whatever an earlier kernel left there.",
        "Fill it first with a copy or with duplicate, or shorten the count so that it is left out.",
        region=Region(region.buffer, start, end - start),
    )
