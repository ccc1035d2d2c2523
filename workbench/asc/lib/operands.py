"""The operands that a Matmul object can have."""

from collections.abc import Mapping

from ...host.plan_operands import MEMORY_OF, Operand
from ...host.planner import INPUTS, NoPlanError, bad_input_type
from ...machine.dtypes import DType, bfloat16, float32, half, int8, int32
from ...messages import say
from .enums import CubeFormat, DataType, TPosition

Declaration = tuple[TPosition, CubeFormat, DataType, bool]

_TYPES = {
    DataType.DT_FLOAT: float32,
    DataType.DT_FLOAT16: half,
    DataType.DT_BF16: bfloat16,
    DataType.DT_BFLOAT16: bfloat16,
    DataType.DT_INT8: int8,
    DataType.DT_INT32: int32,
}
_MEMORIES = {
    "a": ("GM", "UB", "L1"),
    "b": ("GM", "UB", "L1"),
    "c": ("GM", "UB", "L0C"),
    "bias": ("GM", "UB", "L1"),
}
_FORMATS = {"a": ("ND", "NZ", "VECTOR"), "b": ("ND", "NZ"), "c": ("ND", "NZ", "ND_ALIGN"), "bias": ("ND",)}
# The types that go with each type of A.
_PARTNERS: dict[DType, dict[str, tuple[DType, ...]]] = {
    half: {"b": (half,), "c": (float32, half, bfloat16, int8), "bias": (float32, half)},
    bfloat16: {"b": (bfloat16,), "c": (float32, half, bfloat16, int8), "bias": (float32, half)},
    float32: {"b": (float32,), "c": (float32, half, bfloat16), "bias": (float32, half)},
    int8: {"b": (int8,), "c": (int32, half, int8), "bias": (int32,)},
}


def _require(role: str, given: object, found: object, choices: tuple[object, ...]) -> None:
    if found not in choices:
        raise NoPlanError(
            say(
                "planner/bad-operand",
                "{set_call} was given {given}, and the choices there are {choices}",
                set_call=f"set_{role}_type",
                given=given,
                choices=", ".join(map(str, choices)),
            )
        )


def operands_of(declarations: Mapping[str, Declaration]) -> dict[str, Operand]:
    """The operands by their roles. If the cube cannot take them, this raises NoPlanError."""
    operands = {}
    for role, (position, layout, number, transposed) in declarations.items():
        _require(role, position, MEMORY_OF.get(position.name), _MEMORIES[role])
        _require(role, layout, layout.name, _FORMATS[role])
        _require(role, number, number, tuple(_TYPES))
        operands[role] = Operand(MEMORY_OF[position.name], layout.name, _TYPES[number], transposed)
    if "a" not in operands and "b" not in operands:
        return operands
    inputs = input_type(operands)
    if inputs not in INPUTS:
        raise NoPlanError(bad_input_type(inputs))
    for role, choices in _PARTNERS[inputs].items():
        if role in operands and operands[role].dtype not in choices:
            raise NoPlanError(
                say(
                    "planner/mixed-types",
                    "{set_call} was given {given}, and with inputs of {inputs} the choices are {choices}",
                    set_call=f"set_{role}_type",
                    given=operands[role].dtype,
                    inputs=inputs,
                    choices=", ".join(map(str, choices)),
                )
            )
    return operands


def input_type(operands: Mapping[str, Operand]) -> DType:
    """The type of A and B. A host that declares neither plans for float."""
    declared = operands.get("a") or operands.get("b")
    return declared.dtype if declared else float32
