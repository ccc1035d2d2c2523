"""Two accesses of one block that nothing orders, put into words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..machine.memory import describe
from ..machine.ordering import Hazard
from ..machine.trace import Instruction
from .findings import Finding

if TYPE_CHECKING:
    from ..machine.core import Core


def report(core: Core, later: Instruction, hazard: Hazard) -> None:
    earlier, log = hazard.earlier, core.launch.log
    pipes = frozenset((earlier.pipe_id, later.pipe_id))
    known = core.launch.raced.setdefault(hazard.ours.buffer.group, set())
    # One missing hand-over shows in both directions, and again on the next tile. Tell only the first.
    follows = pipes in known or (len(pipes) == 1 and bool(known))
    known.add(pipes)
    if log.again("race", later.site, core.block) or follows:
        return
    start, end = hazard.ours.shared(hazard.theirs) or (hazard.ours.start, hazard.ours.end)
    ours, theirs = "writes" if hazard.we_write else "reads", "writing" if hazard.they_write else "reading"
    if not hazard.we_write:
        kind, effect = "read after write", "it may read what was there before"
    elif hazard.they_write:
        kind, effect = "write after write", "either may land last"
    else:
        kind, effect = "write after read", "it may overwrite data that is still needed"
    message = (
        f"{later.op} ({later.pipe}) {ours} {describe(hazard.ours.buffer, start, end)} in "
        f"{hazard.ours.buffer.memory} while {earlier.op} ({earlier.pipe}, {core.site_of(earlier.site)}) may still be "
        f"{theirs} there. Nothing orders this {kind}, so on the chip {effect}."
    )
    marks = ((core.block, earlier), (core.block, later))
    finding = Finding(
        "race", "error", later.site, message, _hint(later, hazard), earlier.site, marks, hazard.ours
    )
    log.add(finding, core.block)


def _hint(later: Instruction, hazard: Hazard) -> str:
    earlier, buffer = hazard.earlier, hazard.ours.buffer
    if earlier.pipe_id == later.pipe_id:
        return f"Put pipe_barrier(PIPE_{later.pipe}) between the two."
    flags = f"set_flag and wait_flag with {earlier.pipe}_{later.pipe}"
    if buffer.storage.is_global:
        return f"Queues do not guard GM. Put pipe_barrier(PIPE_ALL) between the two, or {flags}."
    calls = "enque and deque" if hazard.they_write and not hazard.we_write else "free_tensor and alloc_tensor"
    return f"Put {calls} of a queue that joins these two pipes between them, or {flags}."
