"""Two accesses of one block that nothing orders. `machine/ordering.py` finds them."""

from collections import defaultdict

from ..machine.ordering import Hazard
from ..machine.trace import BlockTrace, Instruction
from ..messages import Mistake, Phrase
from .base import Check
from .findings import Finding
from .places import describe

READ_AFTER_WRITE = Mistake(
    "race/read-after-write",
    "{call} ({pipe}) reads {bytes} in {memory} while {earlier_call} ({earlier_pipe}, {place}) may still be "
    "writing there. Nothing orders this read after write, so on the chip it may read what was there before.",
)
WRITE_AFTER_WRITE = Mistake(
    "race/write-after-write",
    "{call} ({pipe}) writes {bytes} in {memory} while {earlier_call} ({earlier_pipe}, {place}) may still be "
    "writing there. Nothing orders this write after write, so on the chip either may land last.",
)
WRITE_AFTER_READ = Mistake(
    "race/write-after-read",
    "{call} ({pipe}) writes {bytes} in {memory} while {earlier_call} ({earlier_pipe}, {place}) may still be "
    "reading there. Nothing orders this write after read, so on the chip it may overwrite data that is still needed.",
)
_USE_BARRIER = Phrase("race/use-barrier", "Put {api.pipe_barrier}(PIPE_{pipe}) between the two.")
_GUARD_GM = Phrase(
    "race/guard-gm",
    "Queues do not guard GM. Put {api.pipe_barrier}(PIPE_ALL) between the two, or {api.set_flag} and "
    "{api.wait_flag} with {event}.",
)
_USE_QUEUE = Phrase(
    "race/use-queue",
    "Put {first_call} and {second_call} of a queue that joins these two pipes between them, or {api.set_flag} and "
    "{api.wait_flag} with {event}.",
)


class Races(Check):
    """One missing hand-over shows in both directions, and again on the next tile. Only the first is told."""

    def launch_started(self) -> None:
        self._raced: dict[str, set[frozenset[int]]] = defaultdict(set)  # by buffer, the pairs of pipes so far

    def hazard(self, block: BlockTrace, instruction: Instruction, hazard: Hazard) -> None:
        pipes = frozenset((hazard.earlier.pipe_id, instruction.pipe_id))
        known = self._raced[hazard.ours.buffer.group]
        follows = pipes in known or (len(pipes) == 1 and bool(known))
        known.add(pipes)
        if not self.log.again("race", instruction.site, block.index) and not follows:
            self.log.add(_finding(block, instruction, hazard), block.index)


def _finding(block: BlockTrace, later: Instruction, hazard: Hazard) -> Finding:
    earlier, ours = hazard.earlier, hazard.ours
    if not hazard.we_write:
        mistake = READ_AFTER_WRITE
    elif hazard.they_write:
        mistake = WRITE_AFTER_WRITE
    else:
        mistake = WRITE_AFTER_READ
    start, end = ours.shared(hazard.theirs) or (ours.start, ours.end)
    statement = mistake(
        call=_call(later),
        pipe=later.pipe,
        bytes=describe(ours.buffer, start, end),
        memory=ours.buffer.memory,
        earlier_call=_call(earlier),
        earlier_pipe=earlier.pipe,
        place=earlier.site.beside(later.site),
        hint=_hint(later, hazard),
    )
    marks = (block.index, earlier), (block.index, later)
    return Finding.of(statement, later.site, other=earlier.site, marks=marks, region=ours)


def _call(instruction: Instruction) -> str:
    """The call that the learner made."""
    return instruction.parent[0] if instruction.parent else instruction.op


def _hint(later: Instruction, hazard: Hazard) -> str:
    event = f"{hazard.earlier.pipe}_{later.pipe}"
    if hazard.earlier.pipe_id == later.pipe_id:
        return _USE_BARRIER(pipe=later.pipe)
    if hazard.ours.buffer.storage.is_global:
        return _GUARD_GM(event=event)
    if hazard.we_write:
        return _USE_QUEUE(first_call="free_tensor", second_call="alloc_tensor", event=event)
    return _USE_QUEUE(first_call="enque", second_call="deque", event=event)
