"""Work that keeps the scalar or the vector unit longer than it need."""

from ...machine import costs
from ...machine.trace import Instruction, S, V
from ...messages import Mistake
from ..batches import count_of
from .steps import Step
from .study import Study, Tip

_LOOP = 32  # scalar accesses in a row

SCALAR_LOOP = Mistake(
    "scalar-loop/elements",
    "the scalar unit goes through {buffer} one element at a time: {accesses:,} accesses in a row, "
    "of {each} cycles each.",
    "Work on whole tiles in UB with vector calls, which take 256 B at a time: see 09_tuning.",
    "advice",
)
BANK_CONFLICT = Mistake(
    "bank-conflict/operands",
    "the operands of {call} ({buffers}) meet in the same banks of UB.",
    "Put two sources an odd multiple of 256 B apart, and avoid block strides of 8 or 16: see 09_tuning.",
    "advice",
)


def scalar_loop(study: Study) -> Tip | None:
    loops = [step for step in study.steps if step.accesses >= _LOOP]
    if not loops:
        return None
    steps = [_as_vector_work(study, step) if step.accesses >= _LOOP else step for step in study.steps]
    looping = {block.core for block in study.blocks if count_of(block.by_pipe[S]) >= _LOOP}
    others = max((block.end for block in study.blocks if block.core not in looping), default=0)
    if not (saves := study.worth(min(study.gain(study.time(steps)), study.cycles - others))):
        return None
    longest = max(loops, key=lambda step: step.accesses)
    first = longest.instruction
    buffer = (first.reads or first.writes)[0].buffer.name
    return Tip(SCALAR_LOOP(buffer=buffer, accesses=longest.accesses, each=first.cost), first, saves)


def _as_vector_work(study: Study, loop: Step) -> Step:
    chip, element = study.chip, (loop.instruction.reads or loop.instruction.writes)[0]
    nbytes = loop.accesses * element.nbytes
    cost = nbytes / costs.REPEAT + costs.VECTOR_LATENCY
    if element.buffer.storage.is_global:  # it would have to be copied in and out
        rate = min(chip.read_rate, chip.bus_rate / len(study.work_by_core))
        cost += nbytes / rate + chip.read_latency + chip.write_latency
    return loop._replace(cost=min(cost, loop.cost))


def bank_conflict(study: Study) -> Tip | None:
    # The learner cannot move the operands of a library call's own instructions.
    clashing = {each for each in study.block.by_pipe[V] if each.conflict and not each.parent}
    if not clashing:
        return None
    steps = [
        step._replace(cost=step.cost - step.instruction.conflict) if step.instruction in clashing else step
        for step in study.steps
    ]
    if not (saves := study.saving(steps, least=0)):
        return None
    worst: Instruction = max(
        study.block.by_pipe[V], key=lambda each: each.conflict if each in clashing else 0
    )
    names = ", ".join(dict.fromkeys(region.buffer.name for region in (*worst.reads, *worst.writes)))
    return Tip(BANK_CONFLICT(call=worst.op, buffers=names), worst, saves)
