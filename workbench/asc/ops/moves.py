"""What every copy has in common: a legal path, and bytes that travel together with their taint."""

from collections.abc import Callable, Collection

from ...machine.core import Core
from ...machine.dtypes import Array, uint8
from ...machine.faults import Fault
from ...machine.shadow import Taint
from ...machine.trace import Instruction
from ...messages import Mistake, say
from ..tensors import Tensor, mixed_types, require_tensor
from .atomics import combined

_NO_ROUTE = Mistake("position/route", "{chip} has no {call} from {src} to {dst}.")


def _ways_out(memory: str) -> str:
    """Which calls read this memory, as a hint."""
    if memory == "GM":
        return say("position/from-gm", "From GM, {api.data_copy} reaches UB and L1.")
    if memory == "UB":
        return say("position/from-ub", "From UB, {api.data_copy} reaches GM and UB.")
    if memory == "L1":
        return say(
            "position/from-l1",
            "From L1, {api.load_data} reaches L0A and L0B, and {api.data_copy} reaches GM, BT and FB.",
        )
    if memory == "L0C":
        return say("position/from-l0c", "From L0C, {api.fixpipe} reaches GM.")
    if memory == "FB":
        return say("position/from-fb", "FB holds the scales that {api.set_fix_pipe_config} names.")
    return say("position/from-l0", "Only {api.mmad} reads {memory}.", memory=memory)


def require_route(
    core: Core,
    op: str,
    dst: Tensor,
    src: Tensor,
    routes: Collection[tuple[str, str]],
    mistake: Mistake = _NO_ROUTE,
) -> None:
    """Both are tensors, and one of the routes leads from the memory of src to that of dst."""
    if not (isinstance(dst, Tensor) and isinstance(src, Tensor)):
        require_tensor(dst, op)
        require_tensor(src, op)
    route = src._buffer.memory, dst._buffer.memory
    if route not in routes:
        hint = _ways_out(route[0]) if routes else say("position/other-chip", "Choose a 910B chip.")
        raise Fault(mistake(chip=core.chip, call=op, src=route[0], dst=route[1], hint=hint))
    if dst.dtype is not src.dtype and route[0] != "L0C" and route[1] != "BT":  # those two may convert
        raise mixed_types(op, dst, src)


def move(core: Core, instruction: Instruction, rearrange: Callable[[Array], Array] | None = None) -> None:
    """Carry out a copy. `rearrange` maps the bytes read to the bytes written, and any that it adds are zero."""
    values, taint = core.read(instruction.reads[0], uint8)
    if rearrange:
        values, taint = rearrange(values), None if taint is None else rearrange(taint)
    if core.atomic:
        store(core, instruction, values, taint)
    else:
        core.issue(instruction, values, taint)


def store(core: Core, instruction: Instruction, values: Array, taint: Taint) -> None:
    """Finish a copy: write the values, or in atomic mode combine them with what GM holds."""
    target = instruction.writes[0]
    if core.atomic and target.buffer.storage.is_global:
        values, taint = combined(core, target, values, taint)
        instruction.atomic = core.atomic[0]
    core.issue(instruction, values, taint)
