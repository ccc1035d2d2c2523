"""Blocks that get in each other's way in GM. Only sync_all orders one block against another."""

from collections import defaultdict
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ..machine.costs import SCALAR_ACCESS
from ..machine.dtypes import Array
from ..machine.memory import Memory
from ..machine.trace import FIX, MTE3, BlockTrace, Instruction, S
from ..messages import Mistake, Statement
from .base import Check
from .batches import Batch, Interleaving
from .contested import one_by_one
from .findings import Finding
from .linked_cores import are_linked
from .places import describe
from .traffic import CACHE_LINE, Access, is_cached, spans, union

READS_THEIRS = Mistake(
    "core-conflict/read",
    "core {core} reads {bytes}, which core {other} writes. On the chip it may get old or new values.",
    "Give each core its own part, by {api.get_block_idx}(). To combine results, use {api.set_atomic_add} or "
    "{api.sync_all}.",
)
VALUES_DIFFER = Mistake(
    "core-conflict/differ",
    "core {core} writes {bytes}, and so does core {other}. The values differ, and either may land last.",
    "Give each core its own part, by {api.get_block_idx}(). To combine results, use {api.set_atomic_add} or "
    "{api.sync_all}.",
)
VALUES_AGREE = Mistake(
    "core-conflict/agree",
    "core {core} writes {bytes}, and so does core {other}. The values agree, so the work is done twice.",
    "Give each core its own part, by {api.get_block_idx}(). To combine results, use {api.set_atomic_add} or "
    "{api.sync_all}.",
    "warning",
)
ADDS_TO_STORE = Mistake(
    "core-conflict/atomic",
    "core {core} and core {other} both write {bytes}, one with an atomic add and one with a plain store. On the "
    "chip the store may land last, and wipe out what was added.",
    "Put {api.sync_all} between the store and the adds, or let the host clear the array.",
)
EXTREME_TO_STORE = Mistake(
    "core-conflict/atomic-extreme",
    "core {core} and core {other} both write {bytes}, one with an atomic max or min and one with a plain store. On "
    "the chip the store may land last, and wipe out the other's value.",
    "Put {api.sync_all} between the store and the atomic copies, or let the host fill the array.",
)
MIXED_ATOMICS = Mistake(
    "core-conflict/mixed-atomics",
    "core {core} and core {other} both write {bytes}, with different atomic operations. The result depends on "
    "which lands first.",
    "Only atomic copies of one kind may come in any order. Put {api.sync_all} between the two kinds.",
)
SHARED_LINE = Mistake(
    "core-conflict/cache-line",
    "core {core} stores {bytes} with {api.set_value}, in a 64 B line that core {other} stores into too. Each "
    "writes the whole line back, and can undo the other.",
    "Give each core whole 64 B lines, or write with {api.data_copy_pad}.",
)

_APART = 1 << 40  # moves each block's addresses clear of the others'


class Clash(NamedTuple):
    """Two accesses of different blocks, and the range of bytes in which they meet."""

    mistake: Mistake
    first: Access
    second: Access
    start: int
    end: int


class CoreConflicts(Check):
    pipes = (S, MTE3, FIX)

    def launch_started(self) -> None:
        self._furthest: dict[Memory, int] = defaultdict(int)  # where the writes so far end
        self._changed: dict[Instruction, Array] = {}  # a bit for each byte that a write altered
        self._furthest_before: dict[tuple[Interleaving, Memory], int] = {}  # as each stretch began

    def instruction(self, block: BlockTrace, instruction: Instruction, stored: Array | None) -> None:
        """Whether two writes agree shows only now, while the first is still in memory."""
        if (stored is None and type(instruction) is not Batch) or not instruction.writes:
            return
        region = instruction.writes[0]
        storage = region.buffer.storage
        if not storage.is_global:
            return
        if type(instruction) is Batch:
            if len(self.launch.blocks) > 1:
                self._furthest_before.setdefault((instruction.interleaving, storage), self._furthest[storage])
        elif len(self.launch.blocks) > 1 and region.start < self._furthest[storage]:
            self._changed[instruction] = np.packbits(region.take(storage.data) != stored)
        if region.end > self._furthest[storage]:
            self._furthest[storage] = region.end

    def launch_ended(self) -> None:
        if are_linked(self.launch.blocks):
            return
        for accesses in self.traffic.values():
            phases = defaultdict(list)
            for access in accesses:
                phases[access.phase].append(access)
            for phase in phases.values():
                self._examine(phase)

    def _examine(self, accesses: list[Access]) -> None:
        """These are the accesses to one stretch of GM between two barriers."""
        if accesses[0].block is accesses[-1].block or not any(access.writes for access in accesses):
            return
        accesses = one_by_one(accesses)
        writes = [access for access in accesses if access.writes]
        self._note_changes(writes)
        reads = [access for access in accesses if not access.writes]
        clashes = _clashes(writes, reads, self._changed) if _may_clash(writes, reads) else []
        if all(clash.mistake is VALUES_AGREE for clash in clashes):
            clashes += _shared_lines(writes)
        for clash in sorted(clashes, key=lambda clash: clash.mistake is VALUES_AGREE):  # errors first
            first, second = clash.first, clash.second
            if not self.log.again("core-conflict", second.instruction.site, second.block.index):
                details = {"other": first.instruction.site, "marks": (first.mark, second.mark)}
                finding = Finding.of(_worded(clash), second.instruction.site, region=second.region, **details)
                self.log.add(finding, second.block.index)

    def _note_changes(self, writes: list[Access]) -> None:
        """Do for the stores that came out of batches what `instruction` does for all others."""
        for stretch, group in groupby(writes, lambda write: write.origin and write.origin[0].interleaving):
            stores = list(group)
            storage = stores[0].region.buffer.storage
            if stretch and (stretch, storage) in self._furthest_before:
                furthest = _furthest_so_far(stretch, storage, self._furthest_before[stretch, storage])
                start = stretch.batches[0].start
                for store in stores:
                    assert store.origin and store.origin[0].altered is not None
                    if store.region.start < furthest[(store.instruction.start - start) // SCALAR_ACCESS]:
                        self._changed[store.instruction] = store.origin[0].altered[store.origin[1]]


def _furthest_so_far(stretch: Interleaving, storage: Memory, at_first: int) -> Array:
    """For each access of a stretch, where the writes to a memory before it end."""
    ends = np.full(len(stretch.keys) + 1, at_first)
    for batch in stretch.batches:
        if batch.writes and batch.element.buffer.storage is storage:
            ends[batch.positions() + 1] = batch.addresses() + batch.element.burst
    return np.maximum.accumulate(ends)


def _worded(clash: Clash) -> Statement:
    where = describe(clash.second.region.buffer, clash.start, clash.end)
    return clash.mistake(core=clash.second.block.name, bytes=where, other=clash.first.block.name)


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


def _against_a_store(atomic: str) -> Mistake:
    return ADDS_TO_STORE if atomic == "add" else EXTREME_TO_STORE


def _clashes(writes: list[Access], reads: list[Access], changed: dict[Instruction, Array]) -> list[Clash]:
    """The search byte by byte. The writes come block by block, so a byte's first writer is from its lowest block."""
    size = max(access.region.end for access in writes + reads)
    # For each byte, the number of a write, counted from 1.
    first_plain, last = np.zeros(size, np.int32), np.zeros(size, np.int32)
    kinds = sorted({write.instruction.atomic for write in writes} - {""})
    first_atomic = {kind: np.zeros(size, np.int32) for kind in kinds}
    blocks = np.array([-1, *(access.block.index for access in writes)])

    def meet(access: Access, writers: Array, mistake: Mistake, among: Array | None = None) -> Clash | None:
        """Where another block is the writer of this access's bytes, or of those `among` them."""
        addresses = access.region.addresses()
        numbers = writers[addresses]
        theirs = (
            (numbers > 0) & (blocks[numbers] != access.block.index) & (addresses < access.region.buffer.end)
        )
        wanted = theirs if among is None else theirs & among
        if not wanted.any():
            return None
        other = numbers[wanted.argmax()]
        shared = addresses[theirs & (numbers == other)]
        return Clash(mistake, writes[other - 1], access, shared.min(), shared.max() + 1)

    found = []
    for number, write in enumerate(writes, 1):
        addresses = write.region.addresses()
        kind = write.instruction.atomic
        meetings = (
            meet(write, first_atomic[other], MIXED_ATOMICS if kind else _against_a_store(other))
            for other in kinds
            if other != kind
        )
        with_atomic = next(filter(None, meetings), None)
        if kind:
            found.append(with_atomic or meet(write, first_plain, _against_a_store(kind)))
        else:
            bits = changed.get(write.instruction)
            altered = None if bits is None else np.unpackbits(bits, count=len(addresses)).astype(bool)
            found.append(
                with_atomic
                or meet(write, first_plain, VALUES_DIFFER, altered)
                or meet(write, first_plain, VALUES_AGREE)
            )
        firsts = first_atomic[kind] if kind else first_plain
        firsts[addresses[firsts[addresses] == 0]] = number
        last[addresses] = number
    if all(
        clash is None or clash.mistake is VALUES_AGREE for clash in found
    ):  # or else reads are a consequence
        for read in reads:
            found += [
                next(
                    filter(
                        None,
                        (meet(read, w, READS_THEIRS) for w in (last, first_plain, *first_atomic.values())),
                    ),
                    None,
                )
            ]
    return [clash for clash in found if clash]


def _shared_lines(writes: list[Access]) -> list[Clash]:
    """A core keeps its scalar stores in a cache, and writes them back a whole line at a time."""
    owners: dict[int, Access] = {}
    clashes = []
    for access in writes:
        if is_cached(access.instruction):
            region = access.region
            first = owners.setdefault(region.start // CACHE_LINE, access)
            if first.block.core != access.block.core and first.region.start != region.start:
                clashes.append(Clash(SHARED_LINE, first, access, region.start, region.end))
    return clashes
