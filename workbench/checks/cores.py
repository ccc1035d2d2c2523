"""Blocks that get in each other's way in GM. Only sync_all orders one block against another."""

from collections import defaultdict

import numpy as np

from ..machine.dtypes import Array
from ..machine.memory import describe
from ..machine.trace import S
from .findings import Finding, Log
from .traffic import Access, Traffic, spans, union

_CACHE_LINE = 64
_APART = 1 << 40  # moves each block's addresses clear of the others'
_SHARES = (
    "Give each core its own part, by get_block_idx(). To combine results, use set_atomic_add or sync_all."
)


def check(traffic: Traffic, log: Log) -> None:
    for accesses in traffic.values():
        phases = defaultdict(list)
        for access in accesses:
            phases[access.phase].append(access)
        for phase in phases.values():
            writes = [access for access in phase if access.writes]
            if writes and phase[0].block is not phase[-1].block:
                reads = [access for access in phase if not access.writes]
                if not (_may_clash(writes, reads) and _report_clashes(writes, reads, log)):
                    _check_cache_lines(writes, log)


def _by_block(accesses: list[Access]) -> tuple[Array, Array, Array]:
    starts, ends, blocks = spans(accesses)
    starts, ends = union(starts + blocks * _APART, ends + blocks * _APART)
    order = np.argsort(starts % _APART)
    return starts[order] % _APART, ends[order] % _APART, starts[order] // _APART


def _may_clash(writes: list[Access], reads: list[Access]) -> bool:
    """A quick test on ranges, which spares a sound kernel the search byte by byte."""
    starts, ends, writers = _by_block(writes)
    if (starts[1:] < ends[:-1]).any():
        return True
    read_starts, read_ends, readers = _by_block(reads)
    first, last = np.searchsorted(ends, read_starts, "right"), np.searchsorted(starts, read_ends) - 1
    hit = first <= last
    turns = np.cumsum(np.diff(writers, prepend=0) != 0)
    return bool(((writers[first[hit]] != readers[hit]) | (turns[first[hit]] != turns[last[hit]])).any())


def _report_clashes(writes: list[Access], reads: list[Access], log: Log) -> bool:
    """Report the clashes of each line at their gravest, and say whether any was an error."""
    last_writer = np.zeros(max(access.region.end for access in writes + reads), np.int32)  # counted from 1
    blocks = np.array([-1, *(access.block.index for access in writes)])
    atomic = np.array([False, *(access.instruction.atomic for access in writes)])
    clashes: list[tuple[str, Access, Access, int, int]] = []
    overwritten = False
    for number, access in enumerate(writes + reads, 1):
        if not access.writes and overwritten:  # what is read there is only a consequence
            break
        instruction, addresses = access.instruction, access.region.addresses()
        earlier = last_writer[addresses]
        theirs = (
            (earlier > 0) & (blocks[earlier] != access.block.index) & (addresses < access.region.buffer.end)
        )
        theirs &= ~(atomic[earlier] & instruction.atomic)
        if access.writes:
            last_writer[addresses] = number
        if theirs.any():
            differ = theirs
            if access.writes and instruction.changed is not None and not instruction.atomic:
                differ = theirs & np.unpackbits(instruction.changed, count=len(theirs)).astype(bool)
            other = earlier[(differ if differ.any() else theirs).argmax()]
            shared = addresses[theirs & (earlier == other)]
            clash = (
                "error" if differ.any() else "warning",
                writes[other - 1],
                access,
                shared.min(),
                shared.max() + 1,
            )
            clashes.append(clash)
            overwritten = overwritten or (access.writes and differ.any())
    for severity, first, second, start, end in sorted(clashes, key=lambda clash: clash[0]):
        if not log.again("core-conflict", second.instruction.site, second.block.index):
            where = describe(second.region.buffer, start, end)
            if not second.writes:
                story = f"reads {where}, which core {first.block.index} writes. On the chip it may get old or new values"
            elif severity == "error":
                story = f"writes {where}, and so does core {first.block.index}. The values differ, and either may land last"
            else:
                story = f"writes {where}, and so does core {first.block.index}. The values agree, so the work is done twice"
            _add(log, severity, first, second, story, _SHARES)
    return any(clash[0] == "error" for clash in clashes)


def _check_cache_lines(writes: list[Access], log: Log) -> None:
    """A core keeps its scalar stores in a cache, and writes them back a whole line at a time."""
    owners: dict[int, Access] = {}
    for access in writes:
        if access.instruction.pipe_id == S:
            region = access.region
            first = owners.setdefault(region.start // _CACHE_LINE, access)
            if first.block.core != access.block.core and first.region.start != region.start:
                story = (
                    f"stores {describe(region.buffer, region.start, region.end)} with set_value, in a 64 B line that "
                    f"core {first.block.index} stores into too. Each writes the whole line back, and can undo the other"
                )
                _add(
                    log,
                    "error",
                    first,
                    access,
                    story,
                    "Give each core whole 64 B lines, or write with data_copy_pad.",
                )


def _add(log: Log, severity: str, first: Access, second: Access, story: str, hint: str) -> None:
    message, site = f"core {second.block.index} {story}.", second.instruction.site
    marks = first.mark, second.mark
    finding = Finding(
        "core-conflict", severity, site, message, hint, first.instruction.site, marks, second.region
    )
    log.add(finding, second.block.index)
