"""Where a value goes into an integer of 8 or 16 bits. The build has these places watched while the kernel runs."""

from collections import Counter
from collections.abc import Iterator

from clang.cindex import Cursor, CursorKind

from .tree import IMPLICIT, Unit, as_written, constant_integer, kind, number_type, operand

_NARROW = {
    "uint8_t": range(2**8),
    "int8_t": range(-(2**7), 2**7),
    "uint16_t": range(2**16),
    "int16_t": range(-(2**15), 2**15),
}
_ON_BITS = ("&", "|", "^", ">>")  # who works on bits means to drop some
_UPDATES = ("+=", "-=", "*=")

Watch = tuple[
    int, int, str
]  # the start and end of an expression, and its narrow type or else "" for an update


def watches(unit: Unit, functions: list[Cursor]) -> list[Watch]:
    """A template has one text, so a place in it is watched only if all its instantiations narrow alike."""
    instantiations = Counter(function.location.offset for function in functions)
    found = Counter(
        (function.location.offset, watch) for function in functions for watch in set(_within(unit, function))
    )
    return sorted({watch for (function, watch), count in found.items() if count == instantiations[function]})


def _within(unit: Unit, node: Cursor) -> Iterator[Watch]:
    if kind(node) == IMPLICIT and (target := number_type(node.type)) in _NARROW:
        value = operand(node)
        if value is not None and _may_wrap(unit, value, target):
            yield value.extent.start.offset, value.extent.end.offset, target
    elif _is_update(unit, node):
        variable = next(node.get_children())
        declared = as_written(variable).referenced
        is_bitfield = kind(declared) == CursorKind.FIELD_DECL and declared.is_bitfield()
        if number_type(variable.type) in _NARROW and not is_bitfield:
            yield variable.extent.start.offset, variable.extent.end.offset, ""
    for child in node.get_children():
        if kind(child) != CursorKind.LAMBDA_EXPR:  # a function of its own
            yield from _within(unit, child)


def _may_wrap(unit: Unit, value: Cursor, target: str) -> bool:
    source, written = number_type(value.type), as_written(value)
    if "int" not in source or source == target or not unit.is_learners(value):
        return False
    if kind(written) == CursorKind.BINARY_OPERATOR and unit.operator(written) in _ON_BITS:
        return False
    text = unit.source(written)
    if text.startswith(("~", "0x")) or text == "-1":  # patterns of bits
        return False
    constant = constant_integer(value)
    return constant is None or constant not in _NARROW[target]


def _is_update(unit: Unit, node: Cursor) -> bool:
    if kind(node) == CursorKind.COMPOUND_ASSIGNMENT_OPERATOR:
        return unit.operator(node) in _UPDATES
    return kind(node) == CursorKind.UNARY_OPERATOR and "++" in (unit.source(node)[:2], unit.source(node)[-2:])
