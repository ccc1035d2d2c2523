"""Flags and barriers written by hand, and a block's place in the launch."""

from ..machine.arguments import member, ranged
from ..machine.core import Core
from ..machine.faults import Fault
from ..machine.trace import FIX, MTE1, PIPES, M, V
from ..messages import nouns
from ..messages import sync as mistakes
from .call import enter
from .enums import HardEvent, PipeID

EVENT_IDS = 8
_ABSENT = {"cube": {V}, "vector": {MTE1, M, FIX}}
_PIPES_OF = {event: tuple(PIPES.index(pipe) for pipe in event.name.split("_")) for event in HardEvent}


def get_block_idx() -> int:
    """Which block this is, from 0. The vector cores of a mixed kernel count on through all its blocks."""
    trace = enter().trace
    return trace.group if trace.group is not None and trace.kind == "cube" else trace.index


def get_block_num() -> int:
    """How many blocks were launched."""
    return enter().launch.block_count


def _flag_key(core: Core, event: HardEvent, event_id: int) -> tuple[int, int, int]:
    """The pipe that sets the flag, the pipe that waits for it, and its id."""
    event = member(HardEvent, event)
    source, target = _PIPES_OF[event]
    of_one_kind = core.chip.split and bool(core.memories) and not core.launch.is_mixed
    if of_one_kind and {source, target} & _ABSENT[core.trace.kind]:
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
