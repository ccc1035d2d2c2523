"""What each kind of instruction costs. docs/fidelity.md says where the figures come from."""

from .chips import Chip
from .memory import BLOCK, Region
from .trace import MTE2, MTE3, Instruction, V

REPEAT = 256  # bytes that the vector unit takes in one step
ISSUE = 2  # scalar cycles to hand a pipe one instruction or flag
SCALAR_ACCESS = 11  # one get_value or set_value, with its share of the loop around it
VECTOR_LATENCY = 22
_VECTOR_MINIMUM = 3
_COPY_MINIMUM = 20
_GROUPS = 16  # UB bank groups; each serves one 32 B row in a cycle


def gm_copy(op: str, chip: Chip, src: Region, dst: Region, nbytes: int) -> Instruction:
    """A copy between GM and an on-chip memory."""
    if src.buffer.storage.is_global:
        lane, rate, latency = MTE2, chip.read_rate, chip.read_latency
    else:
        lane, rate, latency = MTE3, chip.write_rate, chip.write_latency
    return Instruction(
        op, lane, (src,), (dst,), max(_COPY_MINIMUM, -(-nbytes // rate)), latency, nbytes, nbytes
    )


def vector(op: str, reads: tuple[Region, ...], dst: Region, repeats: int, cycles: int) -> Instruction:
    """A vector instruction of so many repeats, at `cycles` each unless its sources share bank groups."""
    clear = max(_VECTOR_MINIMUM, repeats * cycles)
    instruction = Instruction(op, V, reads, (dst,), clear, VECTOR_LATENCY)
    if cycles == 1 and len(reads) == 2:
        apart = (reads[0].start - reads[1].start) // BLOCK
        if apart and apart % _GROUPS != _GROUPS // 2:
            instruction.cost = max(clear, 2 * repeats)
            instruction.conflict = instruction.cost - clear
    return instruction
