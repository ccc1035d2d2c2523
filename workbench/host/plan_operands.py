"""What a host declared of a matmul's operands, and how a plan carries that to the kernel.

The note lies in `mx_type_para`, a field that only other chips use, so it goes wherever the plan's bytes are copied.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from ..machine import dtypes
from ..machine.dtypes import DType
from ..messages import Mistake, Statement, say
from .cube_tiling import TCubeTiling

ROLES = ("a", "b", "c", "bias")
MEMORIES = ("GM", "UB", "L1", "L0C")
FORMATS = ("ND", "NZ", "ND_ALIGN", "VECTOR")
TYPES = (dtypes.half, dtypes.bfloat16, dtypes.float32, dtypes.int8, dtypes.int32)
MEMORY_OF = {
    "GM": "GM",
    "VECIN": "UB",
    "VECOUT": "UB",
    "VECCALC": "UB",
    "TSCM": "L1",
    "A1": "L1",
    "B1": "L1",
    "C1": "L1",
    "CO1": "L0C",
}

_DISAGREES = Mistake(
    "dtype/host-and-kernel",
    "the host planned with {set_call} for {planned}, and the kernel's MatmulType is {used}. "
    "On the chip such a plan can overflow L1, or give wrong numbers.",
    "Declare the same position, format, type and transpose on both sides.",
)


@dataclass(frozen=True)
class Operand:
    """A, B, C or the bias. `memory` is one of MEMORIES, and `format` one of FORMATS."""

    memory: str
    format: str
    dtype: DType
    transposed: bool = False

    def __str__(self) -> str:
        if self.transposed:
            return say("plan/operand-transposed", "{dtype}, {format} in {memory}, transposed", **vars(self))
        return say("plan/operand", "{dtype}, {format} in {memory}", **vars(self))


# The note has one digit for each role: the operand's place in this list.
_CHOICES: list[Operand | None] = [None] + [
    Operand(memory, layout, dtype, transposed)
    for memory in MEMORIES
    for layout in FORMATS
    for dtype in TYPES
    for transposed in (False, True)
]
_NOTED = 2**30  # added to a note, which no real value of the field reaches


def remember(plan: TCubeTiling, operands: Mapping[str, Operand]) -> None:
    """Note in a plan the operands that it was made for, by their roles."""
    note = 0
    for role in reversed(ROLES):
        note = note * len(_CHOICES) + _CHOICES.index(operands.get(role))
    plan.mx_type_para = _NOTED + note


def declared(plan: TCubeTiling) -> dict[str, Operand]:
    """The operands that the host declared, by their roles. A plan that was filled in by hand has none."""
    note = plan.mx_type_para - _NOTED
    if not 0 <= note < len(_CHOICES) ** len(ROLES):
        return {}
    operands = {}
    for role in ROLES:
        note, digit = divmod(note, len(_CHOICES))
        if operand := _CHOICES[digit]:
            operands[role] = operand
    return operands


def disagreement(plan: TCubeTiling, used: Mapping[str, Operand]) -> Statement | None:
    """The first of a kernel's operands that is not what the host declared, if there is one."""
    for role, planned in declared(plan).items():
        if role not in used or (role == "bias" and not plan.is_bias):
            continue
        if not _serves(planned, used[role]):
            return _DISAGREES(set_call=f"set_{role}_type", planned=planned, used=used[role])
    return None


def _serves(planned: Operand, used: Operand) -> bool:
    if (planned.memory, planned.format, planned.dtype) != (used.memory, used.format, used.dtype):
        return False
    # A fractal of 16-bit numbers is square, so one plan does for both ways round.
    return planned.transposed == used.transposed or used.dtype.itemsize == 2
