"""What every copy has in common: a legal path, and bytes that travel together with their taint."""

from collections.abc import Callable, Collection
from typing import Any

from ...machine.arguments import element_type
from ...machine.core import Core
from ...machine.dtypes import Array, bfloat16, float32, half, int8, int16, int32, uint8
from ...machine.faults import Fault
from ...machine.shadow import Taint, worst
from ...machine.trace import Instruction
from ...messages import Mistake, say
from ..call import enter
from ..tensors import Tensor, mixed_types, require_tensor
from .declare import Form, instruction

_ATOMIC = (half, bfloat16, float32, int8, int16, int32)
_ATOMIC_ON_310B = (half, float32, int16, int32)

_NO_ROUTE = Mistake("position/route", "{chip} has no {call} from {src} to {dst}.")
_NO_ATOMIC = Mistake("dtype/atomic-add", "{chip} has no atomic add for {dtype}.", "It has {types}.")


def _ways_out(memory: str) -> str:
    """Which calls read this memory, as a hint."""
    if memory == "GM":
        return say("position/from-gm", "From GM, {api.data_copy} reaches UB and L1.")
    if memory == "UB":
        return say("position/from-ub", "From UB, {api.data_copy} reaches GM and UB.")
    if memory == "L1":
        return say(
            "position/from-l1",
            "From L1, {api.load_data} reaches L0A and L0B, and {api.data_copy} reaches GM and BT.",
        )
    if memory == "L0C":
        return say("position/from-l0c", "From L0C, {api.fixpipe} reaches GM.")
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
    store(core, instruction, values, taint)


def store(core: Core, instruction: Instruction, values: Array, taint: Taint) -> None:
    """Finish a copy: write the values, or in atomic mode add them to what GM holds."""
    target, dtype = instruction.writes[0], core.atomic
    if dtype and target.buffer.storage.is_global:
        before, old_taint = core.read(target, dtype)
        values = before + values.ravel().view(dtype.dtype)
        taint = worst(old_taint, None if taint is None else taint.reshape(len(values), -1).max(axis=1))
        instruction.atomic = True
    core.issue(instruction, values, taint)


@instruction(Form("", template="class T", computed={"dtype": "wb::type_name<T>()"}))
def set_atomic_add(dtype: Any) -> None:
    """From now on, copies to GM add to what is there. Nothing clears it first."""
    core, kind = enter(), element_type(dtype)
    types = _ATOMIC_ON_310B if core.chip.family == "310B" else _ATOMIC
    if kind not in types:
        raise Fault(_NO_ATOMIC(chip=core.chip, dtype=kind, types=", ".join(map(str, types))))
    core.atomic = kind


@instruction(also_called=("DisableDmaAtomic",))
def set_atomic_none() -> None:
    """Copies to GM overwrite again."""
    enter().atomic = None
