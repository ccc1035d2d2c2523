"""Conflicts between cores that flags link, and flags that are set faster than they are awaited.

One access comes before another if the second's core had waited for a signal that knew the first to be complete.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ..machine.dtypes import Array
from ..machine.forms import Flush, Link
from ..machine.memory import Memory
from ..machine.trace import FIX, MTE3, PIPES, BlockTrace, Instruction, S
from ..messages import Mistake, Phrase
from .base import Check
from .contested import one_by_one
from .findings import Finding
from .places import describe
from .traffic import CACHE_LINE, Access, is_cached

READ_UNORDERED = Mistake(
    "core-conflict/unordered-read",
    "core {core} reads {bytes}, which core {other} writes ({pipe}, {place}), and no flag orders the two. On the chip "
    "it may get old or new values.",
)
WRITE_UNORDERED = Mistake(
    "core-conflict/unordered-write",
    "core {core} writes {bytes}, and so does core {other} ({pipe}, {place}). No flag orders the two, so either may "
    "land last.",
)
WRITES_AGREE = Mistake(
    "core-conflict/unordered-agree",
    "core {core} writes {bytes}, and so does core {other} ({pipe}, {place}). The values agree, so the work is done "
    "twice.",
    severity="warning",
)
STILL_CACHED = Mistake(
    "core-conflict/flag-before-flush",
    "core {core} uses {bytes}, which core {other} stored with {api.set_value} at {place}. That store may still be in "
    "its data cache, which no flag flushes.",
    "Call {api.data_cache_clean_and_invalid} after the store, and before the flag.",
)
_OTHER_KIND = Phrase(
    "core-conflict/use-flag",
    "Call {api.cross_core_set_flag} after the earlier one, and {api.cross_core_wait_flag} before the later. A set "
    "vouches only for the pipe that it names: {pipe} if core {writer} is to go first, and {other_pipe} if core {other} "
    "is. A place that is used again needs a flag in each direction.",
)
_SAME_KIND = Phrase(
    "core-conflict/use-share",
    "Give each core its own part, by {api.get_block_idx}(), or put a flag or {api.sync_all} between the two.",
)
_WAIT_FOR_MATMUL = Phrase(
    "core-conflict/wait-for-matmul",
    "The cube core does the Matmul object's work. After an asynchronous {api.iterate_all}, call {api.wait_iterate_all} "
    "before you touch its matrices. What another vector core writes or reads needs {api.sync_all} as well.",
)
COUNTER_FULL = Mistake(
    "flag/counter-full",
    "cross-core flag {id} gets {count} sets ahead of core {core}'s waits, and its counter holds only 15. "
    "The chip would fault.",
    "Let the setting core wait for a flag back, at least once in 15 sets.",
)
_MOST_SETS = 15
_NEVER = 2**31 - 1


def are_linked(blocks: list[BlockTrace]) -> bool:
    """Whether any core waits for another's signal."""
    return any(isinstance(instruction.form, Link) for block in blocks for instruction in block.by_pipe[S])


class LinkedCores(Check):
    """Takes the place of CoreConflicts in a launch with such flags."""

    pipes = (MTE3, FIX)

    def launch_started(self) -> None:
        self._order: dict[Instruction, int] = {}  # of the copies to GM, as they were carried out
        self._furthest: dict[Memory, int] = defaultdict(int)  # where the copies so far end
        self._altering: dict[Memory, list[Instruction]] = defaultdict(
            list
        )  # those that changed bytes below that

    def instruction(self, block: BlockTrace, instruction: Instruction, stored: Array | None) -> None:
        if stored is None or not instruction.writes[0].buffer.storage.is_global:
            return
        region = instruction.writes[0]
        storage = region.buffer.storage
        self._order[instruction] = len(self._order)
        if region.start < self._furthest[storage] and not np.array_equal(region.take(storage.data), stored):
            self._altering[storage].append(instruction)
        if region.end > self._furthest[storage]:
            self._furthest[storage] = region.end

    def _agree(self, write: Access, other: Access) -> bool:
        """Whether both are plain copies, and nothing changed their bytes from the first up to the second."""
        pair = write.instruction, other.instruction
        if not other.writes or any(each.atomic or each not in self._order for each in pair):
            return False
        first, second = sorted(self._order[each] for each in pair)
        altering = self._altering[write.region.buffer.storage]
        begin, end = (
            bisect_right(altering, number, key=self._order.__getitem__) for number in (first, second)
        )
        return not any(
            altering[number].writes[0].shared(write.region) for number in reversed(range(begin, end))
        )

    def launch_ended(self) -> None:
        if not are_linked(self.launch.blocks):
            return
        knowledge, known_by = _knowledge(self.launch.blocks)
        agreeing = []
        for accesses in self.traffic.values():
            for write, other, only_cached in _unordered(one_by_one(accesses), knowledge, known_by):
                if self._agree(write, other):
                    agreeing.append((write, other))
                else:
                    self._report(write, other, only_cached)
        for write, other in agreeing:  # last, since a line keeps only its first finding
            self._report(write, other, only_cached=False, agree=True)
        for block in self.launch.blocks:
            self._check_counters(block)

    def _report(self, write: Access, other: Access, only_cached: bool, agree: bool = False) -> None:
        site, theirs = other.instruction.site, write.instruction
        shared = other.region.shared(write.region)
        if not shared or self.log.again("core-conflict", site, other.block.index):
            return
        mistake = WRITE_UNORDERED if other.writes else READ_UNORDERED
        if write.block.kind == other.block.kind:
            hint = _SAME_KIND()
        elif _is_served(write) or _is_served(other):
            hint = _WAIT_FOR_MATMUL()
        else:  # which of the two was meant to be first, only the author knows
            hint = _OTHER_KIND(
                writer=write.block.name,
                pipe=theirs.pipe,
                other=other.block.name,
                other_pipe=other.instruction.pipe,
            )
        if agree:
            mistake = WRITES_AGREE
        if only_cached:
            mistake, hint = STILL_CACHED, ""
        statement = mistake(
            core=other.block.name,
            other=write.block.name,
            bytes=describe(other.region.buffer, *shared),
            pipe=theirs.pipe,
            place=theirs.site.beside(site),
            hint=hint,
        )
        finding = Finding.of(
            statement, site, other=theirs.site, marks=(write.mark, other.mark), region=other.region
        )
        self.log.add(finding, other.block.index)

    def _check_counters(self, block: BlockTrace) -> None:
        """This one rule goes by the model's times, as a slow core is what lets a counter fill."""
        waits: dict[str, list[Instruction]] = defaultdict(list)
        for instruction in block.by_pipe[S]:
            if instruction.op == "cross_core_wait_flag" and isinstance(instruction.form, Link):
                waits[instruction.form.label].append(instruction)
        for label, in_order in waits.items():
            sets = [max(_signals(wait), key=lambda sent: sent.end) for wait in in_order]
            for wait, later_set in zip(in_order, sets[_MOST_SETS:], strict=False):
                if later_set.end < wait.start:
                    count = sum(sent.end < wait.start for sent in sets) - in_order.index(wait)
                    statement = COUNTER_FULL(id=label, count=count, core=block.name)
                    self.log.add(Finding.of(statement, later_set.site, other=wait.site), block.index)
                    break


def _is_served(access: Access) -> bool:
    """Whether a cube core made it at a vector core's request. With an object of its own, the flags are the kernel's."""
    if access.block.kind != "cube" or not access.instruction.parent:
        return False
    return any(isinstance(each.form, Link) and each.parent for each in access.block.by_pipe[S])


def _signals(wait: Instruction) -> list[Instruction]:
    return [each for each in wait.after if isinstance(each.form, Link) and not each.form.waits]


def _knowledge(blocks: list[BlockTrace]) -> tuple[Array, dict[Instruction, int]]:
    """All that any wait knew, and for each instruction the row that its core knew when it was issued."""
    rows = [np.zeros((len(blocks), len(PIPES)), np.int32)]
    known_by = {}
    for block in blocks:
        row = 0
        for instruction in block.instructions:
            if isinstance(instruction.form, Link) and instruction.form.waits:
                row = len(rows)
                rows.append(instruction.form.known)
            known_by[instruction] = row
    return np.stack(rows), known_by


def _visible_from(access: Access) -> int:
    """How many instructions of its pipe must be complete for others to see it. A scalar store needs a flush."""
    instruction, region = access.instruction, access.region
    if not is_cached(instruction) or not access.writes:
        return instruction.seq
    scalar = access.block.by_pipe[S]
    for number in range(instruction.seq, len(scalar)):
        flush = scalar[number].form
        if isinstance(flush, Flush) and (
            flush.line is None
            or (flush.line.buffer.storage, flush.line.start // CACHE_LINE)
            == (region.buffer.storage, region.start // CACHE_LINE)
        ):
            return number + 1
    return _NEVER


def _unordered(
    accesses: list[Access], knowledge: Array, known_by: dict[Instruction, int]
) -> Iterator[tuple[Access, Access, bool]]:
    """Each write with each access of another core that may meet it, and whether only a flush is missing."""
    accesses = sorted(accesses, key=lambda access: access.region.start)
    facts = [
        (
            a.region.start,
            a.region.end,
            a.block.index,
            a.instruction.pipe_id,
            a.instruction.seq,
            known_by[a.in_trace],
            a.phase,
        )
        for a in accesses
    ]
    start, end, core, pipe, seq, row, phase = np.array(facts, np.int64).T
    atomic = np.array([access.instruction.atomic for access in accesses])
    writes = np.array([access.writes for access in accesses])
    longest = int((end - start).max())
    for w in np.flatnonzero(writes):
        near = np.arange(np.searchsorted(start, start[w] - longest, "right"), np.searchsorted(start, end[w]))
        near = near[(end[near] > start[w]) & (core[near] != core[w]) & (phase[near] == phase[w])]
        if atomic[w]:  # atomic copies of one kind may land in any order
            near = near[atomic[near] != atomic[w]]
        if not len(near):
            continue
        they_know = knowledge[row[near], core[w], pipe[w]]
        come_before = knowledge[row[w], core[near], pipe[near]] >= seq[near]
        come_after = they_know >= seq[w]
        for other in near[~come_before & ~come_after & ~(writes[near] & (near < w))]:
            yield accesses[w], accesses[other], False
        if pipe[w] == S:
            for other in near[come_after & (they_know < _visible_from(accesses[w]))]:
                yield accesses[w], accesses[other], True
