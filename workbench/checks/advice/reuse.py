"""Copies that need not be made, because their data could have stayed on the chip."""

from collections.abc import Iterable

from ...machine.history import History
from ...machine.trace import FIX, MTE1, MTE2, MTE3, BlockTrace, Instruction, M, V
from ...messages import Mistake
from .steps import Step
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
    if not wasted:
        return None
    cycles = min(study.time(_without(study, wasted)), study.time(_fused(study.steps, set(wasted))))
    if not (saves := study.worth(study.gain(cycles), least=0)):
        return None
    study.needless.update(map(stream_of, wasted))
    everywhere = [copy for block in study.blocks for copy in _round_trips(block, both)]
    array = in_gm(wasted[0]).buffer.name
    return Tip(FUSION(array=array, transfers=len(everywhere), nbytes=_bytes(everywhere)), wasted[0], saves)


def _fused(steps: list[Step], wasted: set[Instruction]) -> list[Step]:
    """The steps with the work of each second pass moved into the first, whose store then stands for both."""
    fused, moved, hosts = [], [], []
    latest: dict[int, int] = {}  # the place of each pipe's last step in a first pass
    second_pass = between = False
    for place, step in enumerate(steps):
        is_store = step.pipe in (MTE3, FIX)
        if step.instruction in wasted and not is_store:
            second_pass, between = True, False
        if second_pass:
            if step.instruction not in wasted and step.pipe in (V, MTE2):
                moved.append(step)
            second_pass = not is_store
            stays = step.accesses or step.pipe in (MTE1, M)
            fused.append(step if stays else step.dropped())
        elif between and step.instruction.op == "pipe_barrier":
            fused.append(step.dropped())
        else:
            between = step.instruction in wasted
            if between:
                hosts.append(dict(latest))
            latest[step.pipe] = place
            fused.append(step)
    for pipe in {step.pipe for step in moved}:
        places = [host[pipe] for host in hosts if pipe in host]
        if not places:
            return steps
        cost = sum(step.cost + (step.latency if pipe == V else 0) for step in moved if step.pipe == pipe)
        on_bus = sum(step.bus for step in moved if step.pipe == pipe)
        for place in places:
            host = fused[place]
            fused[place] = host._replace(
                cost=host.cost + cost / len(places), bus=host.bus + on_bus / len(places)
            )
    return fused if hosts else steps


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
        ahead = sum(
            copy.cost for copy in _first_loads(study.block, again)[1:]
        )  # they no longer overlap any work
        if saves := study.worth(study.gain(study.time(_without(study, again))) - ahead, least=0):
            study.needless.update(map(stream_of, again))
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


def _first_loads(block: BlockTrace, again: list[Instruction]) -> list[Instruction]:
    """The first load of each piece that is loaded again."""
    array, pieces = again[0].reads[0].buffer, set(map(_piece, again))
    first: dict[tuple[int, int, int], Instruction] = {}
    for copy in block.by_pipe[MTE2]:
        if copy.bus and copy.reads[0].buffer is array and _piece(copy) in pieces:
            first.setdefault(_piece(copy), copy)
    return list(first.values())


def _piece(load: Instruction) -> tuple[int, int, int]:
    region = load.reads[0]
    return region.start, region.end, region.burst


def _bytes(copies: Iterable[Instruction]) -> int:
    return sum(copy.nbytes for copy in copies)


def _without(study: Study, wasted: list[Instruction]) -> list[Step]:
    gone = set(wasted)
    return [step.dropped() if step.instruction in gone else step for step in study.steps]
