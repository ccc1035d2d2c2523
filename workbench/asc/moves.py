"""What every copy has in common: a legal path, and bytes that travel together with their taint."""

from collections.abc import Callable, Collection

from ..machine.block import Block
from ..machine.dtypes import Array, uint8
from ..machine.findings import Fault
from ..machine.trace import Instruction
from .tensors import Tensor, expect_tensor, mixed_types

_WAYS = {
    "GM": "From GM, data_copy reaches UB and L1.",
    "UB": "From UB, data_copy reaches GM; adds(dst, src, 0, count) copies within UB.",
    "L1": "From L1, load_data reaches L0A and L0B, and data_copy reaches GM.",
    "L0C": "From L0C, fixpipe reaches GM.",
}


def check_route(block: Block, op: str, dst: Tensor, src: Tensor, routes: Collection[tuple[str, str]]) -> None:
    if not (isinstance(dst, Tensor) and isinstance(src, Tensor)):
        expect_tensor(dst, op)
        expect_tensor(src, op)
    route = src._buffer.memory, dst._buffer.memory
    if route not in routes:
        hint = _WAYS.get(route[0], f"Only mmad reads {route[0]}.") if routes else "Choose a 910B chip."
        raise Fault("position", f"{block.chip} has no {op} from {route[0]} to {route[1]}.", hint)
    if dst.dtype is not src.dtype and op != "fixpipe":
        raise mixed_types(op, dst, src)


def move(block: Block, instruction: Instruction, rearrange: Callable[[Array], Array] | None = None) -> None:
    """Carry out a copy. `rearrange` maps the bytes read to the bytes written, and any that it adds are zero."""
    values, taint = block.read(instruction.reads[0], uint8)
    if rearrange:
        values, taint = rearrange(values), None if taint is None else rearrange(taint)
    block.write(instruction.writes[0], values, taint)
    block.issue(instruction)
