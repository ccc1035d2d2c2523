"""Flags and barriers written by hand, and a block's place in the launch."""

from ..machine.arguments import member, ranged
from ..machine.core import Core
from ..machine.faults import Fault
from ..machine.trace import FIX, MTE1, PIPES, M, V
from ..messages import nouns
from ..messages import sync as mistakes
from .call import enter
from .enums import HardEvent, PipeID
from .ops.support import require_910b
from .ops.workspaces import require_workspaces

EVENT_IDS = 8
_ABSENT = {"cube": {V}, "vector": {MTE1, M, FIX}}
_PIPES_OF = {event: tuple(PIPES.index(pipe) for pipe in event.name.split("_")) for event in HardEvent}


def get_block_idx() -> int:
    """Which block this is, from 0."""
    return enter().block


def get_block_num() -> int:
    """How many blocks were launched."""
    return enter().launch.block_count


def _flag_key(core: Core, event: HardEvent, event_id: int) -> tuple[int, int, int]:
    """The pipe that sets the flag, the pipe that waits for it, and its id."""
    event = member(HardEvent, event)
    source, target = _PIPES_OF[event]
    if core.chip.split and core.memories and {source, target} & _ABSENT[core.trace.kind]:
        raise Fault(mistakes.NO_SUCH_PIPE[core.trace.kind](chip=core.chip, event=event))
    return source, target, ranged(event_id, nouns.EVENT_ID, EVENT_IDS - 1)


def set_flag(event: HardEvent, event_id: int = 0) -> None:
    """Set a flag once the event's first pipe has finished all its earlier work."""
    core = enter()
    key = _flag_key(core, event, event_id)
    if earlier := core.trace.open_flags.get(key):
        raise Fault(mistakes.SET_TWICE(event=earlier.event, id=event_id, place=core.site_of(earlier.set_at)))
    core.trace.open_flags[key] = core.set_flag(key[0], key[1])


def wait_flag(event: HardEvent, event_id: int = 0) -> None:
    """Hold the event's second pipe until the flag is set, then clear it."""
    core = enter()
    flag = core.trace.open_flags.pop(_flag_key(core, event, event_id), None)
    if flag is None:
        raise Fault(mistakes.NEVER_SET(event=member(HardEvent, event), id=event_id))
    core.wait_flag(flag)


def pipe_barrier(pipe: PipeID) -> None:
    """Later work on this pipe waits until its earlier work is complete. PIPE_ALL drains every pipe."""
    core, pipe = enter(), member(PipeID, pipe)
    if pipe is PipeID.PIPE_S:
        raise Fault(mistakes.SCALAR_BARRIER())
    if pipe is PipeID.PIPE_ALL:
        core.barrier_all()
    else:
        core.barrier(PIPES.index(pipe.name.removeprefix("PIPE_")))


def sync_all(*workspaces: object) -> None:
    """Wait until every block has finished its work so far. The software form takes a workspace in GM and one in UB."""
    core = enter()
    require_910b(core, "sync_all")
    if workspaces:
        require_workspaces(core, *workspaces)
    blocks, cores = core.launch.block_count, core.chip.cores(core.trace.kind)
    if blocks > cores:
        raise Fault(mistakes.TOO_MANY_BLOCKS(blocks=blocks, chip=core.chip, cores=cores))
    core.barrier_all("sync_all")
    core.launch.scheduler.sync_all(core.block, core.site)
