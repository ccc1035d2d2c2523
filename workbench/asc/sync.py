"""Flags and barriers written by hand, and a block's place in the launch."""

from ..machine.arguments import member, ranged
from ..machine.core import Core
from ..machine.faults import Fault
from ..machine.trace import FIX, MTE1, PIPES, M, V
from .call import enter
from .enums import HardEvent, PipeID

EVENT_IDS = 8
_ABSENT = {"cube": {V}, "vector": {MTE1, M, FIX}}
_LANES = {event: tuple(PIPES.index(pipe) for pipe in event.name.split("_")) for event in HardEvent}


def get_block_idx() -> int:
    """Which block this is, from 0."""
    return enter().block


def get_block_num() -> int:
    """How many blocks were launched."""
    return enter().launch.block_count


def _flag_key(core: Core, event: HardEvent, event_id: int) -> tuple[int, int, int]:
    source, target = _LANES[member(HardEvent, event)]
    if core.chip.split and core.memories and {source, target} & _ABSENT[core.trace.kind]:
        message = f"a {core.trace.kind} core of {core.chip} lacks a pipe of {member(HardEvent, event)}."
        raise Fault("position", message, "Vector cores have S, V, MTE2 and MTE3. Cube cores have all but V.")
    return source, target, ranged(event_id, "the event id", EVENT_IDS - 1)


def set_flag(event: HardEvent, event_id: int = 0) -> None:
    """Set a flag once the event's first pipe has finished all its earlier work."""
    core = enter()
    key = _flag_key(core, event, event_id)
    if earlier := core.flags.get(key):
        raise Fault(
            "flag",
            f"flag {earlier.event} (id {event_id}) was set at {core.site_of(earlier.set_at)} and not awaited "
            "since. A flag is one bit, so on the chip a later wait can hang.",
            "Put a wait_flag between the two, or use another id.",
        )
    core.flags[key] = core.set_flag(key[0], key[1])


def wait_flag(event: HardEvent, event_id: int = 0) -> None:
    """Hold the event's second pipe until the flag is set, then clear it."""
    core = enter()
    flag = core.flags.pop(_flag_key(core, event, event_id), None)
    if flag is None:
        raise Fault(
            "flag",
            f"nothing has set flag {member(HardEvent, event)} (id {event_id}), so the chip would wait for ever.",
            "Call set_flag with the same event and id first. A loop's first pass needs one before the loop.",
        )
    core.wait_flag(flag)


def pipe_barrier(pipe: PipeID) -> None:
    """Later work on this pipe waits until its earlier work is complete. PIPE_ALL drains every pipe."""
    core, pipe = enter(), member(PipeID, pipe)
    if pipe is PipeID.PIPE_S:
        raise Fault(
            "flag", "the chip has no barrier for PIPE_S.", "Remove it: the scalar pipe keeps its own order."
        )
    if pipe is PipeID.PIPE_ALL:
        core.barrier_all()
    else:
        core.barrier(PIPES.index(pipe.name.removeprefix("PIPE_")))


def sync_all(*workspaces: object) -> None:
    """Wait until every block has finished its work so far. The software form's workspaces are not needed."""
    core = enter()
    blocks, cores = core.launch.block_count, core.chip.cores(core.trace.kind)
    if blocks > cores:
        raise Fault(
            "flag",
            f"sync_all waits for all {blocks} blocks, and {core.chip} runs only {cores} at once. The others "
            "cannot start until these end, so the chip would hang.",
            f"Launch at most {cores} blocks.",
        )
    core.barrier_all("sync_all")
    core.launch.sync_all(core)
