"""Scalar accesses to GM that the data cache hides from a copy, or from another core.

get_value and set_value go through a cache of 64 B lines in their own core, and copies go past it. A store stays
there, and a line that was read keeps its old values, until data_cache_clean_and_invalid or the kernel's end.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import numpy as np

from ..machine.forms import Flush
from ..machine.memory import Memory, Region
from ..machine.trace import BlockTrace, Instruction, S
from ..messages import Mistake
from .base import Check
from .contested import one_by_one
from .findings import Finding
from .places import describe
from .traffic import CACHE_LINE, Access, is_cached

STORE_UNSEEN = Mistake(
    "race/cached-store",
    "{call} reads {bytes}, which {api.set_value} stored at {place}. That store may still be in the core's data "
    "cache, which copies go past, so on the chip this may read the old value.",
    "Call {api.data_cache_clean_and_invalid} between the two. A barrier does not flush the cache.",
)
STORE_LANDS_LATE = Mistake(
    "race/cached-overwrite",
    "{call} writes {bytes}, which {api.set_value} stored at {place}. That store may still be in the core's data "
    "cache, so on the chip either may land last.",
    "Call {api.data_cache_clean_and_invalid} between the two. A barrier does not flush the cache.",
)
LINE_LANDS_LATE = Mistake(
    "race/cached-line",
    "{call} writes {bytes}, in a 64 B line that {api.set_value} stored into at {place}. The data cache writes "
    "that whole line back later, which can undo this.",
    "Call {api.data_cache_clean_and_invalid} between the two, or keep them to different 64 B lines.",
    "warning",
)
STALE = Mistake(
    "race/stale-line",
    "{api.get_value} reads {bytes}, which {call} wrote at {place}. The core's data cache has held that line since "
    "before, so on the chip this may give the old value.",
    "Call {api.data_cache_clean_and_invalid} after the write, and before this read.",
)
STORE_UNSEEN_BY_OTHER = Mistake(
    "core-conflict/cached-store",
    "core {core} uses {bytes}, in a 64 B line that core {other} stored into with {api.set_value}. That line may "
    "still be in the data cache of core {other}, which {api.sync_all} does not flush.",
    "Call {api.data_cache_clean_and_invalid} after the store, and before {api.sync_all}.",
)
STALE_BY_OTHER = Mistake(
    "core-conflict/stale-line",
    "core {core} reads {bytes} with {api.get_value}, after core {other} wrote there. Its data cache has held that "
    "line since before, so on the chip it may get the old value.",
    "Call {api.data_cache_clean_and_invalid} after {api.sync_all}, and before this read.",
)

Conflict = tuple[Mistake, Access, Access, tuple[int, int]]  # the earlier access, the later, and the bytes


@dataclass
class _Line:
    """One line in one core's cache."""

    stores: dict[int, Access] = field(default_factory=dict)  # not yet written back, by their addresses
    missed: list[Access] = field(default_factory=list)  # writes to GM that it has not seen


class ScalarCache(Check):
    """Blocks meet here only across a barrier: what they do to each other without one is a core conflict already."""

    def launch_ended(self) -> None:
        if not any(block.by_pipe[S] for block in self.launch.blocks):
            return
        for storage, accesses in self.traffic.items():
            scalar = [is_cached(access.instruction) for access in accesses]
            only_one_cache = all(scalar) and len({access.phase for access in accesses}) == 1
            if any(scalar) and not only_one_cache and any(access.writes for access in accesses):
                for conflict in _Caches().follow(storage, one_by_one(accesses)):
                    self._report(*conflict)

    def _report(self, mistake: Mistake, first: Access, second: Access, shared: tuple[int, int]) -> None:
        site, earlier = second.instruction.site, first.instruction
        if self.log.again(mistake.rule, site, second.block.index):
            return
        statement = mistake(
            call=earlier.op if mistake is STALE else second.instruction.op,
            bytes=describe(second.region.buffer, *shared),
            place=earlier.site.beside(site),
            core=second.block.index,
            other=first.block.index,
        )
        marks = first.mark, second.mark
        finding = Finding.of(statement, site, other=earlier.site, marks=marks, region=second.region)
        self.log.add(finding, second.block.index)


Event = tuple[BlockTrace, Access | Instruction]  # an access or a flush


def _phases(accesses: list[Access]) -> list[list[Event]]:
    """The accesses and the flushes of their blocks, from one barrier to the next and then block by block."""
    by_instruction: dict[Instruction, list[Access]] = defaultdict(list)
    for access in accesses:
        by_instruction[access.in_trace].append(access)
    phases: dict[int, list[Event]] = defaultdict(list)
    for block in dict.fromkeys(access.block for access in accesses):
        phase = 0
        for instruction in block.instructions:
            if instruction.op == "sync_all":
                phase += 1
            elif instruction in by_instruction:
                phases[phase] += [(block, access) for access in by_instruction[instruction]]
            elif isinstance(instruction.form, Flush):
                phases[phase].append((block, instruction))
    return [phases[phase] for phase in sorted(phases)]


class _Caches:
    """What every block's cache holds of one stretch of GM."""

    def __init__(self) -> None:
        self._lines: dict[int, dict[BlockTrace, _Line]] = defaultdict(dict)  # by the line's number
        self._at_barrier: dict[int, dict[BlockTrace, _Line]] = {}  # the same, as of the last barrier

    def follow(self, storage: Memory, accesses: list[Access]) -> Iterator[Conflict]:
        for events in _phases(accesses):
            for block, event in events:
                if isinstance(event, Access):
                    yield from self._access(event)
                elif isinstance(event.form, Flush):
                    self._flush(block, storage, event.form.line)
            self._barrier([event for _, event in events if isinstance(event, Access) and event.writes])

    def _barrier(self, writes: list[Access]) -> None:
        """From here on, each block can rely on what the others have done."""
        for write in writes:
            for number in _among(self._lines, write.region):
                for holder, line in self._lines[number].items():
                    if holder is not write.block:
                        line.missed.append(write)
        self._at_barrier = {
            number: {holder: _Line(dict(line.stores)) for holder, line in holders.items()}
            for number, holders in self._lines.items()
        }

    def _flush(self, block: BlockTrace, storage: Memory, where: Region | None) -> None:
        if where is None:
            for number in list(self._lines):
                self._drop(block, number)
        elif where.buffer.storage is storage:
            self._drop(block, where.start // CACHE_LINE)

    def _drop(self, block: BlockTrace, number: int) -> None:
        self._lines[number].pop(block, None)
        if not self._lines[number]:
            del self._lines[number]

    def _access(self, access: Access) -> Iterator[Conflict]:
        region, is_scalar = access.region, is_cached(access.instruction)
        for number in _among(self._at_barrier, region):
            for holder, theirs in self._at_barrier[number].items():
                if holder is not access.block:
                    yield from _against_stores(theirs, number, access, own=False)
        for number in _among(self._lines, region):
            own = self._lines[number].get(access.block)
            if own and is_scalar:
                yield from _stale(own, access)
            elif own:
                yield from _against_stores(own, number, access, own=True)
                if access.writes:
                    own.missed.append(access)
        if is_scalar:
            line = self._lines[region.start // CACHE_LINE].setdefault(access.block, _Line())
            if access.writes:
                line.stores[region.start] = access


def _among(lines: Collection[int], region: Region) -> list[int]:
    """The numbers of those lines that a region touches."""
    if not lines:
        return []
    if region.offsets is None:
        numbers = list(range(region.start // CACHE_LINE, (region.end - 1) // CACHE_LINE + 1))
    else:
        numbers = np.unique(region.addresses() // CACHE_LINE).tolist()
    return [number for number in numbers if number in lines]


def _stale(line: _Line, read: Access) -> Iterator[Conflict]:
    """A scalar read of a line that the core holds."""
    if read.writes or read.region.start in line.stores:
        return
    for write in line.missed:
        if shared := write.region.shared(read.region):
            yield STALE if write.block is read.block else STALE_BY_OTHER, write, read, shared
            return


def _against_stores(line: _Line, number: int, access: Access, own: bool) -> Iterator[Conflict]:
    """A copy, or another core's access, meets the stores that wait in a line."""
    stores = list(line.stores.values())
    for store in stores:
        if shared := store.region.shared(access.region):
            in_core = STORE_LANDS_LATE if access.writes else STORE_UNSEEN
            yield in_core if own else STORE_UNSEEN_BY_OTHER, store, access, shared
            return
    whole_line = Region(access.region.buffer, number * CACHE_LINE, CACHE_LINE)
    if stores and access.writes and (shared := whole_line.shared(access.region)):
        yield LINE_LANDS_LATE if own else STORE_UNSEEN_BY_OTHER, stores[0], access, shared
