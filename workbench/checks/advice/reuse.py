"""Copies that need not be made, because their data could have stayed on the chip."""

from collections.abc import Iterable

from ...machine.history import History
from ...machine.trace import FIX, MTE2, MTE3, BlockTrace, Instruction
from ...messages import Mistake
from .study import Study, Tip, in_gm, stream_of

FUSION = Mistake(
    "fusion/round-trip",
    "a result goes out to {array} in GM and straight back. That costs {transfers:,} transfers and {nbytes:,} B.",
    "Do the next step while the tile is still on the chip: see 03_fusion.",
    "advice",
)
RELOAD = Mistake(
    "reload/again",
    "the same {same:,} B of {array} are loaded again, although they could stay in {memory}. That costs "
    "{transfers:,} transfers and {nbytes:,} B.",
    "Load them once, before the loop, and free them after it: see 05_matmul_residency.",
    "advice",
)


def fusion(study: Study) -> Tip | None:
    loaded = {array.storage for _, pipe, array in study.streams if pipe == MTE2}
    both = loaded & {array.storage for _, pipe, array in study.streams if pipe != MTE2}
    if not both:
        return None
    wasted = _round_trips(study.block, both)
    if not (saves := _without(study, wasted)):
        return None
    everywhere = [copy for block in study.blocks for copy in _round_trips(block, both)]
    array = in_gm(wasted[0]).buffer.name
    return Tip(FUSION(array=array, transfers=len(everywhere), nbytes=_bytes(everywhere)), wasted[0], saves)


def _round_trips(block: BlockTrace, storages: Iterable[object]) -> list[Instruction]:
    """The loads of what the block itself has stored since the last sync_all, each followed by that store."""
    wasted: dict[Instruction, None] = {}
    written: dict[tuple[object, int], History] = {}
    for instruction in block.instructions:
        if instruction.op == "sync_all":
            written.clear()
        if not instruction.bus or (region := in_gm(instruction)).buffer.storage not in storages:
            continue
        storage, pipe_id = region.buffer.storage, instruction.pipe_id
        if pipe_id != MTE2:
            if (storage, pipe_id) not in written:
                written[storage, pipe_id] = History(pipe_id)
            written[storage, pipe_id].add(instruction, region)
            continue
        for storing in (MTE3, FIX):
            history = written.get((storage, storing))
            if history and (found := history.unfinished(region, 0)):
                wasted[instruction] = wasted[found[0]] = None
    return list(wasted)


def reload(study: Study) -> Tip | None:
    arrays = dict.fromkeys(array for _, pipe, array in study.streams if pipe == MTE2)
    tips = []
    for array in arrays:
        again = _repeats(study.block, array)
        if not again or any(access.writes for access in study.traffic[array.storage]):
            continue
        home = again[0].writes[0].buffer
        same = _bytes({_piece(copy): copy for copy in again}.values())
        others = sum(
            b.nbytes for b in study.block.buffers if b.memory == home.memory and b.group != home.group
        )
        if same + others > study.chip.capacity(home.memory):  # there is no choice
            continue
        if saves := _without(study, again):
            everywhere = [copy for block in study.blocks for copy in _repeats(block, array)]
            statement = RELOAD(
                same=same,
                array=array.name,
                memory=home.memory,
                transfers=len(everywhere),
                nbytes=_bytes(everywhere),
            )
            tips.append(Tip(statement, again[0], saves))
    return max(tips, key=lambda tip: tip.saves, default=None)


def _repeats(block: BlockTrace, array: object) -> list[Instruction]:
    """The loads of a piece of this array that the block has loaded before."""
    seen, again = set(), []
    for copy in block.by_pipe[MTE2]:
        if copy.bus and copy.reads[0].buffer is array:
            piece = _piece(copy)
            if piece in seen:
                again.append(copy)
            seen.add(piece)
    return again


def _piece(load: Instruction) -> tuple[int, int, int]:
    region = load.reads[0]
    return region.start, region.end, region.burst


def _bytes(copies: Iterable[Instruction]) -> int:
    return sum(copy.nbytes for copy in copies)


def _without(study: Study, wasted: list[Instruction]) -> int:
    """What dropping these copies would save. If that is worth telling, no other rule need look at them."""
    if not wasted:
        return 0
    gone = set(wasted)
    saves = study.saving(
        [step.dropped() if step.instruction in gone else step for step in study.steps], least=0
    )
    if saves:
        study.needless.update(map(stream_of, wasted))
    return saves
