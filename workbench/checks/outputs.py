"""Parts of an output that nobody wrote."""

from collections.abc import Sequence

import numpy as np

from ..machine.memory import GlobalArray
from ..machine.source import Site
from .findings import Finding, Log
from .traffic import Traffic, spans, union

_LISTED = 8


def check(arrays: Sequence[GlobalArray], traffic: Traffic, entry: Site, log: Log) -> None:
    """An output is an array that is declared as one, or that is written and never read."""
    for array in arrays:
        accesses = traffic.get(array.storage, [])
        writes = [access for access in accesses if access.writes]
        only_written = len(writes) == len(accesses) and any(
            access.region.buffer is array for access in writes
        )
        if array.role != "output" and not (array.role == "array" and only_written):
            continue
        starts, ends = union(*spans(writes)[:2])
        size = array.dtype.itemsize
        firsts = (np.append(0, ends).clip(array.start, array.end) - array.start) // size
        stops = -((array.start - np.append(starts, array.end).clip(array.start, array.end)) // size)
        gaps = [gap for gap in zip(firsts.tolist(), stops.tolist(), strict=True) if gap[0] < gap[1]]
        if gaps and not array.untraced:
            listed = ", ".join(str(a) if b == a + 1 else f"{a}..{b - 1}" for a, b in gaps[:_LISTED])
            more = f", and {len(gaps) - _LISTED:,} more ranges" if len(gaps) > _LISTED else ""
            finding = Finding(
                "unwritten-output",
                "warning",
                writes[-1].instruction.site if writes else entry,
                f"nothing writes {sum(b - a for a, b in gaps):,} of the {array.nbytes // size:,} elements of "
                f"{array.name}: {listed}{more}. On the chip they keep whatever was there.",
                "Dividing the work by cores or tiles drops a remainder. Give it to a shorter last tile: see 06_tiling.",
                marks=tuple(access.mark for access in writes[-1:]),
            )
            log.add(finding, writes[-1].block.index if writes else 0, array)
