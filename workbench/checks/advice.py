"""Work that is right but wasteful, each with what it cost in this run."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ..machine.chips import Chip
from ..machine.history import History
from ..machine.trace import FIX, MTE3, BlockTrace, Instruction, V, busy_cycles
from .findings import Finding, Log
from .traffic import Access, Traffic

_SMALL_COPY, _MANY_COPIES = 256, 16  # bytes, and copies from one line of one block
_LONG_RUN = (
    24_000  # cycles. Starting all the cores takes up to about this long, so a shorter run gains nothing
)
_CONFLICT_SHARE = 0.05
_STORING = (MTE3, FIX)


def give(chip: Chip, blocks: Sequence[BlockTrace], traffic: Traffic, log: Log) -> None:
    copies = [[access for access in accesses if access.instruction.bus] for accesses in traffic.values()]
    _fusion(copies, log)
    _reload(chip, copies, log)
    _small_copies(copies, log)
    _idle_cores(chip, blocks, log)
    _bank_conflicts(blocks, log)


def _advise(log: Log, rule: str, block: BlockTrace, at: Instruction, message: str, hint: str) -> None:
    log.add(Finding(rule, "advice", at.site, message, hint, marks=((block.index, at),)), block.index)


def _cost(wasted: Sequence[Access]) -> str:
    """What these copies took, over all cores and then on the first core that made any."""
    block, lanes = wasted[0].block, defaultdict(list)
    for access in wasted:
        if access.block is block:
            lanes[access.instruction.pipe_id].append(access.instruction)
    cycles = sum(busy_cycles(sorted(lane, key=lambda i: i.seq)) for lane in lanes.values())
    nbytes = sum(access.instruction.nbytes for access in wasted)
    return (
        f"{len(wasted):,} transfers and {nbytes:,} B, and about {cycles:,} cycles of the copy pipes' time "
        f"in a run of {block.end - block.start:,}"
    )


def _fusion(copies: list[list[Access]], log: Log) -> None:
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
            for lane in _STORING:
                history = written.get((block, access.phase, lane))
                if history and (found := history.unfinished(access.region, 0)):
                    wasted += [access, stores.pop(found[0])] if found[0] in stores else [access]
    if wasted:
        first = wasted[0]
        message = f"a result goes out to {first.region.buffer.name} in GM and straight back. That costs {_cost(wasted)}."
        hint = "Do the next step while the tile is still on the chip: see 03_fusion."
        _advise(log, "fusion", first.block, first.instruction, message, hint)


def _reload(chip: Chip, copies: list[list[Access]], log: Log) -> None:
    for accesses in copies:
        if any(access.writes for access in accesses):
            continue
        seen, again = set(), []
        for access in accesses:
            key = access.block, access.region.start, access.region.end, access.region.burst
            if key in seen:
                again.append(access)
            seen.add(key)
        if (
            len(again) < 4 and sum(access.instruction.nbytes for access in again) < 1024
        ):  # too little to matter
            continue
        block, home = again[0].block, again[0].instruction.writes[0].buffer
        pieces = {(a.region.start, a.region.end): a.instruction.nbytes for a in again if a.block is block}
        others = sum(b.nbytes for b in block.buffers if b.memory == home.memory and b.group != home.group)
        if sum(pieces.values()) + others <= chip.capacity(home.memory):  # otherwise there is no choice
            message = (
                f"the same {sum(pieces.values()):,} B of {again[0].region.buffer.name} are loaded again, although "
                f"they could stay in {home.memory}. That costs {_cost(again)}."
            )
            hint = "Load them once, before the loop, and free them after it: see 05_matmul_residency."
            _advise(log, "reload", block, again[0].instruction, message, hint)


def _small_copies(copies: list[list[Access]], log: Log) -> None:
    small = [access for accesses in copies for access in accesses if access.instruction.nbytes < _SMALL_COPY]
    lines = defaultdict(list)
    for access in small:
        lines[access.block, access.instruction.site].append(access)
    most = max(lines.values(), key=len, default=[])
    if len(most) >= _MANY_COPIES:
        first = most[0]
        message = (
            f"copies of {first.instruction.nbytes} B spend most of their time starting up. "
            f"Those under {_SMALL_COPY} B come to {_cost(small)}."
        )
        hint = "Use larger tiles, or move many rows in one strided copy: see 01_add."
        _advise(log, "small-copy", first.block, first.instruction, message, hint)


def _idle_cores(chip: Chip, blocks: Sequence[BlockTrace], log: Log) -> None:
    """More cube cores would each fetch their own operands, so the gain is plain only for vector work."""
    working = [block for block in blocks if any(i.reads or i.writes for i in block.instructions)]
    if not working:
        return
    slowest = max(working, key=lambda block: block.end)
    long = slowest.end >= _LONG_RUN and slowest.kind == "vector" and len(working) * 8 <= chip.vector_cores
    if long or len(working) * 2 <= len(blocks):
        cores = f"{chip.vector_cores} cores of {chip}" if long else f"{len(blocks)} blocks"
        message = f"the work falls on {len(working)} of the {cores}, and takes about {slowest.end:,} cycles."
        hint = "Share it among more cores, by get_block_idx(): see 01_add and 06_tiling."
        _advise(log, "idle-cores", slowest, slowest.instructions[0], message, hint)


def _bank_conflicts(blocks: Iterable[BlockTrace], log: Log) -> None:
    for block in blocks:
        lost, cycles = sum(instruction.conflict for instruction in block.by_pipe[V]), block.end - block.start
        if lost > _CONFLICT_SHARE * cycles:
            worst = max(block.by_pipe[V], key=lambda instruction: instruction.conflict)
            names = ", ".join(dict.fromkeys(region.buffer.name for region in (*worst.reads, *worst.writes)))
            message = (
                f"the operands of {worst.op} ({names}) meet in the same banks of UB. That adds about {lost:,} "
                f"cycles to the vector pipe, in a run of {cycles:,}."
            )
            hint = "Put two sources an odd multiple of 256 B apart, and avoid block strides of 8 or 16: see 01_add."
            return _advise(log, "bank-conflict", block, worst, message, hint)
