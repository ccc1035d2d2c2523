"""Work that is right but wasteful, each with what it cost in this run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..machine.chips import Chip
from ..machine.history import History
from ..machine.trace import FIX, MTE3, BlockTrace, Instruction, V, busy_cycles
from ..messages import Mistake, Statement
from .base import Check
from .findings import Finding
from .traffic import Access

_SMALL_COPY, _MANY_COPIES = 256, 16  # bytes, and copies from one line of one block
_LONG_RUN = 24_000  # cycles. Starting all the cores takes up to this long, so a shorter run gains nothing
_CONFLICT_SHARE = 0.05
_STORING = (MTE3, FIX)

FUSION = Mistake(
    "fusion/round-trip",
    "a result goes out to {array} in GM and straight back. That costs {transfers:,} transfers and {nbytes:,} B, "
    "and about {cycles:,} cycles of the copy pipes' time in a run of {total:,}.",
    "Do the next step while the tile is still on the chip: see 03_fusion.",
    "advice",
)
RELOAD = Mistake(
    "reload/again",
    "the same {same:,} B of {array} are loaded again, although they could stay in {memory}. That costs "
    "{transfers:,} transfers and {nbytes:,} B, and about {cycles:,} cycles of the copy pipes' time in a run of "
    "{total:,}.",
    "Load them once, before the loop, and free them after it: see 05_matmul_residency.",
    "advice",
)
SMALL_COPIES = Mistake(
    "small-copy/many",
    "copies of {each} B spend most of their time starting up. Those under {small} B come to {transfers:,} "
    "transfers and {nbytes:,} B, and about {cycles:,} cycles of the copy pipes' time in a run of {total:,}.",
    "Use larger tiles, or move many rows in one strided copy: see 01_add.",
    "advice",
)
IDLE_CORES = Mistake(
    "idle-cores/of-chip",
    "the work falls on {working} of the {cores} cores of {chip}, and takes about {cycles:,} cycles.",
    "Share it among more cores, by {api.get_block_idx}(): see 01_add and 06_tiling.",
    "advice",
)
IDLE_BLOCKS = Mistake(
    "idle-cores/of-launch",
    "the work falls on {working} of the {blocks} blocks, and takes about {cycles:,} cycles.",
    "Share it among more cores, by {api.get_block_idx}(): see 01_add and 06_tiling.",
    "advice",
)
BANK_CONFLICT = Mistake(
    "bank-conflict/operands",
    "the operands of {call} ({buffers}) meet in the same banks of UB. That adds about {lost:,} cycles to the "
    "vector pipe, in a run of {total:,}.",
    "Put two sources an odd multiple of 256 B apart, and avoid block strides of 8 or 16: see 09_tuning.",
    "advice",
)


class Tip(NamedTuple):
    """A piece of advice, and the instruction that it points at."""

    statement: Statement
    block: BlockTrace
    at: Instruction


class Advice(Check):
    """Comes last of the checks, and says nothing if the result is in doubt: speed can wait."""

    def launch_ended(self) -> None:
        if any(
            finding.severity == "error" or finding.rule == "unwritten-output" for finding in self.log.listed()
        ):
            return
        chip, blocks = self.launch.chip, self.launch.blocks
        copies = [
            [access for access in accesses if access.instruction.bus] for accesses in self.traffic.values()
        ]
        for statement, block, at in (
            *_fusion(copies),
            *_reload(chip, copies),
            *_small_copies(copies),
            *_idle_cores(chip, blocks),
            *_bank_conflicts(blocks),
        ):
            self.log.add(Finding.of(statement, at.site, marks=((block.index, at),)), block.index)


def _cost(wasted: Sequence[Access]) -> dict[str, Any]:
    """What these copies took: transfers and bytes over all cores, and cycles on the first core that made any."""
    block, by_pipe = wasted[0].block, defaultdict(list)
    for access in wasted:
        if access.block is block:
            by_pipe[access.instruction.pipe_id].append(access.instruction)
    return {
        "transfers": len(wasted),
        "nbytes": sum(access.instruction.nbytes for access in wasted),
        "cycles": sum(busy_cycles(sorted(work, key=lambda i: i.seq)) for work in by_pipe.values()),
        "total": block.end - block.start,
    }


def _fusion(copies: list[list[Access]]) -> Iterator[Tip]:
    wasted: list[Access] = []
    for accesses in copies:
        if len({access.writes for access in accesses}) < 2:
            continue
        written: dict[tuple[BlockTrace, int, int], History] = {}
        stores = {access.instruction: access for access in accesses if access.writes}
        for access in accesses:
            block, instruction = access.block, access.instruction
            if access.writes:
                written.setdefault(
                    (block, access.phase, instruction.pipe_id), History(instruction.pipe_id)
                ).add(instruction, access.region)
                continue
            for pipe_id in _STORING:
                history = written.get((block, access.phase, pipe_id))
                if history and (found := history.unfinished(access.region, 0)):
                    wasted += [access, stores.pop(found[0])] if found[0] in stores else [access]
    if wasted:
        first = wasted[0]
        yield Tip(FUSION(array=first.region.buffer.name, **_cost(wasted)), first.block, first.instruction)


def _reload(chip: Chip, copies: list[list[Access]]) -> Iterator[Tip]:
    for accesses in copies:
        if any(access.writes for access in accesses):
            continue
        seen, again = set(), []
        for access in accesses:
            key = access.block, access.region.start, access.region.end, access.region.burst
            if key in seen:
                again.append(access)
            seen.add(key)
        too_little = len(again) < 4 and sum(access.instruction.nbytes for access in again) < 1024
        if too_little:
            continue
        block, home = again[0].block, again[0].instruction.writes[0].buffer
        pieces = {(a.region.start, a.region.end): a.instruction.nbytes for a in again if a.block is block}
        others = sum(b.nbytes for b in block.buffers if b.memory == home.memory and b.group != home.group)
        if sum(pieces.values()) + others <= chip.capacity(home.memory):  # otherwise there is no choice
            array = again[0].region.buffer.name
            statement = RELOAD(same=sum(pieces.values()), array=array, memory=home.memory, **_cost(again))
            yield Tip(statement, block, again[0].instruction)


def _small_copies(copies: list[list[Access]]) -> Iterator[Tip]:
    small = [access for accesses in copies for access in accesses if access.instruction.nbytes < _SMALL_COPY]
    lines = defaultdict(list)
    for access in small:
        lines[access.block, access.instruction.site].append(access)
    most = max(lines.values(), key=len, default=[])
    if len(most) >= _MANY_COPIES:
        first = most[0]
        statement = SMALL_COPIES(each=first.instruction.nbytes, small=_SMALL_COPY, **_cost(small))
        yield Tip(statement, first.block, first.instruction)


def _idle_cores(chip: Chip, blocks: Sequence[BlockTrace]) -> Iterator[Tip]:
    """More cube cores would each fetch their own operands, so the gain is plain only for vector work."""
    working = [block for block in blocks if any(i.reads or i.writes for i in block.instructions)]
    if not working:
        return
    slowest = max(working, key=lambda block: block.end)
    long = slowest.end >= _LONG_RUN and slowest.kind == "vector" and len(working) * 8 <= chip.vector_cores
    if long:
        statement = IDLE_CORES(working=len(working), cores=chip.vector_cores, chip=chip, cycles=slowest.end)
        yield Tip(statement, slowest, slowest.instructions[0])
    elif len(working) * 2 <= len(blocks):
        statement = IDLE_BLOCKS(working=len(working), blocks=len(blocks), cycles=slowest.end)
        yield Tip(statement, slowest, slowest.instructions[0])


def _bank_conflicts(blocks: Sequence[BlockTrace]) -> Iterator[Tip]:
    for block in blocks:
        lost, cycles = sum(instruction.conflict for instruction in block.by_pipe[V]), block.end - block.start
        if lost > _CONFLICT_SHARE * cycles:
            worst = max(block.by_pipe[V], key=lambda instruction: instruction.conflict)
            names = ", ".join(dict.fromkeys(region.buffer.name for region in (*worst.reads, *worst.writes)))
            yield Tip(BANK_CONFLICT(call=worst.op, buffers=names, lost=lost, total=cycles), block, worst)
            return
