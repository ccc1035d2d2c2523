"""A vector instruction whose destination partly overlaps a source."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..machine.dtypes import Array
from ..machine.memory import Region, describe

if TYPE_CHECKING:
    from ..machine.core import Core


def check(
    core: Core, op: str, target: Region, source: Region, repeats: Array, may_feed: bool = False
) -> None:
    """Within a repeat the two must coincide or be apart, and no repeat may read what an earlier one wrote.

    `repeats` gives the repeat of each element. `may_feed` lifts the second rule, for the sums that allow it.
    """
    shared = target.shared(source)
    if not shared or (
        target.start == source.start and target.nbytes < source.nbytes
    ):  # narrowing in place is safe
        return
    written, read = target.addresses(), source.addresses()
    writing, reading = (repeats.repeat(len(addresses) // len(repeats)) for addresses in (written, read))
    span = max(target.end, source.end)
    together = np.isin(reading * span + read, writing * span + written)
    if len(written) == len(read):
        together &= written != read
    first_write = np.full(span, len(repeats))
    first_write[written[::-1]] = writing[::-1]
    if together.any() or (not may_feed and (first_write[read] < reading).any()):
        core.report(
            "overlap",
            "error",
            f"the destination of {op} partly overlaps a source, in {describe(target.buffer, *shared)}. The chip "
            "works through 256 B at a time, and may read elements that it has already overwritten.",
            "Work exactly in place, or write to another buffer.",
            target,
        )
