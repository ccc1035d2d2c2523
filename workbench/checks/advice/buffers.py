"""One buffer where two would let the pipes overlap."""

from collections import defaultdict

from ...machine.memory import Buffer
from ...machine.trace import Instruction, S, V
from ...messages import Mistake
from .steps import Step
from .study import Study, Tip, in_gm, on_chip

ONE_IN_A_QUEUE = Mistake(
    "single-buffer/queue",
    "with one buffer in {buffers}, each tile waits until the one before it is done with. A second would fit.",
    "Give {api.init_buffer} 2 buffers for each, so that the pipes overlap: see 09_tuning.",
    "advice",
)
ONE_BY_HAND = Mistake(
    "single-buffer/by-hand",
    "every tile goes through {buffers}, and waits until the one before it is done with. A second would fit.",
    "Use queues of 2 buffers, with no barrier on all pipes between tiles, so that the pipes overlap: "
    "see 09_tuning.",
    "advice",
)


def single_buffer(study: Study) -> Tip | None:
    single = {buffer for buffer in study.block.buffers if buffer.name == buffer.group}  # others are numbered
    single -= _taking_turns(study)
    refills = _refills(study.steps, single) if single else {}
    refilled = list(dict.fromkeys(refills.values()))
    needed: dict[str, int] = defaultdict(int)
    for buffer in refilled:
        needed[buffer.memory] += buffer.nbytes
    doubled = [buffer for buffer in refilled if needed[buffer.memory] <= study.room(buffer.memory)]
    if not doubled:
        return None
    refills = {instruction: buffer for instruction, buffer in refills.items() if buffer in doubled}
    by_hand = not all(buffer.allocations for buffer in doubled)
    if not (saves := study.saving(_with_two(study.steps, refills, keep_barriers=not by_hand))):
        return None
    names = ", ".join(dict.fromkeys(buffer.group for buffer in doubled))
    statement = ONE_BY_HAND(buffers=names) if by_hand else ONE_IN_A_QUEUE(buffers=names)
    return Tip(statement, next(iter(refills)), saves)


def _taking_turns(study: Study) -> set[Buffer]:
    """The buffers outside any queue that share an array's tiles with another, and so are double already."""
    users: dict[tuple[int, Buffer], set[Buffer]] = defaultdict(set)
    for step in study.steps:
        if step.bus and not (buffer := on_chip(step.instruction).buffer).allocations:
            users[step.pipe, in_gm(step.instruction).buffer].add(buffer)
    return {buffer for buffers in users.values() if len(buffers) > 1 for buffer in buffers}


def _refills(steps: list[Step], single: set[Buffer]) -> dict[Instruction, Buffer]:
    """The instructions that put a new tile in the place of one that another pipe has read."""
    refills = {}
    fillers: dict[Buffer, tuple[int, int]] = {}  # the pipe that first wrote each, and where
    drained: set[Buffer] = set()
    for step in steps:
        if step.pipe == S:
            continue
        for region in step.instruction.reads:
            if region.buffer in fillers and fillers[region.buffer][0] != step.pipe:
                drained.add(region.buffer)
        for region in step.instruction.writes:
            buffer = region.buffer
            if buffer not in single:
                continue
            pipe, start = fillers.setdefault(buffer, (step.pipe, region.start))
            if buffer in drained and pipe == step.pipe and (buffer.allocations or start == region.start):
                drained.remove(buffer)
                refills[step.instruction] = buffer
    return refills


def _with_two(steps: list[Step], refills: dict[Instruction, Buffer], keep_barriers: bool) -> list[Step]:
    """The same steps, each waiting only for its data and for its buffer, with a spare for those refilled."""
    # For each buffer, the last step of each pipe that wrote it, and the last that touched it at all.
    wrote: dict[Buffer, dict[int, int]] = defaultdict(dict)
    touched: dict[Buffer, dict[int, int]] = defaultdict(dict)
    spare: dict[Buffer, dict[int, int]] = defaultdict(dict)
    latest: dict[int, int] = {}
    changed = []
    for place, step in enumerate(steps):
        instruction, pipe = step.instruction, step.pipe
        if buffer := refills.get(instruction):
            touched[buffer], spare[buffer] = spare[buffer], touched[buffer]
            wrote[buffer] = {}
        after = []
        for region in instruction.reads:
            for other, writer in wrote[region.buffer].items():
                if other != pipe:
                    after.append(writer)
            touched[region.buffer][pipe] = place
        for region in instruction.writes:
            if not region.buffer.storage.is_global:
                for other, user in touched[region.buffer].items():
                    if other != pipe:
                        after.append(user)
            wrote[region.buffer][pipe] = touched[region.buffer][pipe] = place
        if instruction.op == "sync_all" or (instruction.op == "pipe_barrier" and keep_barriers):
            after += latest.values()
        elif step.after and instruction.op != "pipe_barrier":
            after += _own_waits(steps, step)
        latest[pipe] = place
        changed.append(Step(*step[:6], tuple(after), step.accesses))
    return changed


def _own_waits(steps: list[Step], step: Step) -> list[int]:
    """The waits that another buffer does not lift: the scalar unit's, and those that a pipe puts on itself."""
    if step.pipe == S:
        return list(step.after)
    own = [needed for needed in step.after if steps[needed].pipe == step.pipe]
    handed_back = len(own) < len(step.after)  # another pipe's flag vouches for this pipe's earlier work too
    return [] if handed_back and step.pipe != V else own
