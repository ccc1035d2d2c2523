"""What each kind of instruction costs. docs/fidelity.md says where the figures come from."""

from .chips import Chip
from .memory import BLOCK, Region
from .trace import FIX, MTE1, MTE2, MTE3, Instruction, M, V

REPEAT = 256  # bytes that the vector unit takes in one step
ISSUE = 2  # scalar cycles to hand a pipe one instruction or flag
SCALAR_ACCESS = 11  # one get_value or set_value, with its share of the loop around it
VECTOR_LATENCY = 22
_VECTOR_MINIMUM = 3
_COPY_MINIMUM = 20
_FIXPIPE_MINIMUM = 85
_LOAD_LATENCY = 45
_MMAD_LATENCY = 21
_GROUPS = 16  # UB bank groups; each serves one 32 B row in a cycle


def copy(op: str, chip: Chip, src: Region, dst: Region, nbytes: int = 0) -> Instruction:
    """A copy of `nbytes`, by default all of `src`, on the pipe that joins the two memories."""
    nbytes = nbytes or src.nbytes
    if src.buffer.storage.is_global:
        lane, rate, latency = MTE2, chip.read_rate, chip.read_latency
    elif dst.buffer.storage.is_global:
        lane, rate, latency = MTE3, chip.write_rate, chip.write_latency
    elif dst.buffer.memory == "UB":
        instruction = vector(op, (src,), dst, -(-nbytes // REPEAT), 1)
        instruction.nbytes = nbytes
        return instruction
    else:
        rate = chip.l0a_rate if dst.buffer.memory == "L0A" else chip.l0b_rate
        return Instruction(op, MTE1, (src,), (dst,), -(-nbytes // rate) + 1, _LOAD_LATENCY, nbytes)
    return Instruction(
        op, lane, (src,), (dst,), max(_COPY_MINIMUM, -(-nbytes // rate)), latency, nbytes, nbytes
    )


def mmad(reads: tuple[Region, ...], dst: Region, shape: tuple[int, int, int], steps: int) -> Instruction:
    instruction = Instruction("mmad", M, reads, (dst,), steps + 2, _MMAD_LATENCY)
    instruction.shape = shape
    return instruction


def fixpipe(chip: Chip, src: Region, dst: Region) -> Instruction:
    cost = max(_FIXPIPE_MINIMUM, -(-src.nbytes // chip.fixpipe_rate))
    return Instruction("fixpipe", FIX, (src,), (dst,), cost, chip.write_latency, dst.nbytes, dst.nbytes)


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
