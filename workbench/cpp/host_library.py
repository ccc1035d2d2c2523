"""The host functions of asc/lib/declare.py in C++: their declarations, and the answers to their calls."""

import inspect
from collections.abc import Iterator
from enum import Enum
from types import NoneType
from typing import Any, get_type_hints

import numpy as np

from ..asc.adv.declare import TILINGS
from ..asc.lib.declare import HOST_FUNCTIONS, HostFunction, Shape
from ..asc.lib.platform import PlatformAscendC
from ..host.structs import TilingData
from ..machine.arguments import ArgumentError, member
from ..machine.chips import Chip
from ..machine.dtypes import DType
from ..machine.faults import Fault
from ..messages import Mistake, cpp_field
from .declarations import enum_name, items_of, literal
from .host_enums import ELEMENT_TYPES

_BAD_ARGUMENT = Mistake("host/library-argument", "{name} cannot take its arguments: {error}.")
_NO_SUCH_TYPE = Mistake(
    "host/library-type", "{name} was given the ge::DataType {number}, which is no type of a tensor here."
)
_ARGUMENT_TYPES: dict[Any, str] = {
    int: "uint32_t",
    bool: "bool",
    float: "float",
    Shape: "const ge::Shape&",
    DType: "ge::DataType",
    PlatformAscendC: "const platform_ascendc::PlatformAscendC&",
}
_RESULT_TYPES: dict[Any, str] = {NoneType: "void", int: "uint32_t", bool: "bool"}


def _derives(kind: Any, base: type) -> bool:
    return isinstance(kind, type) and issubclass(kind, base)


def _fields(name: str) -> Iterator[tuple[str, str]]:
    """The C++ type and name of each field of a library's tiling struct."""
    struct, declared = TILINGS[name]
    for field in struct.dtype.names or ():
        kind = struct.dtype[field].name
        spelling = {"float32": "float", "bool": "bool"}.get(kind, f"{kind}_t")
        yield spelling, declared.cpp_names.get(field, cpp_field(field))


def plain_tiling_text(name: str) -> str:
    """The struct that kernel and host share. It can send itself to the emulator."""
    members = "".join(f"    {kind} {field} WB_ZERO;\n" for kind, field in _fields(name))
    values = ", ".join(field for _, field in _fields(name))
    put = f'    template <class Line> auto put(Line& line) const {{ line.list("tiling", "{name}", {values}); }}\n'
    struct = f"struct {name} {{\n{members}{put}}};"
    return f"namespace AscendC::tiling {{\n{struct}\n}}\nusing AscendC::tiling::{name};"


def macro_tiling_text(name: str) -> str:
    """The same struct, for TILING_DATA_FIELD_DEF_STRUCT."""
    members = "".join(f"TILING_DATA_FIELD_DEF({kind}, {field})\n" for kind, field in _fields(name))
    return f"namespace optiling {{\nBEGIN_TILING_DATA_DEF({name})\n{members}END_TILING_DATA_DEF\n}}"


def tiling_of(name: str, *values: float) -> TilingData:
    """The struct that a kernel has sent."""
    struct, _ = TILINGS[name]
    return struct._over(np.array(values, struct.dtype))


def _declaration(parameter: inspect.Parameter, kind: Any, tiling_namespace: str) -> str:
    if _derives(kind, TilingData):
        return f"{tiling_namespace}::{kind.__name__}& {cpp_field(parameter.name)}"
    spelling = enum_name(kind) if _derives(kind, Enum) else _ARGUMENT_TYPES[kind]
    if parameter.default is parameter.empty:
        return f"{spelling} {cpp_field(parameter.name)}"
    return f"{spelling} {cpp_field(parameter.name)} = {literal(parameter.default)}"


def _overload(declared: HostFunction, cpp_name: str, form: str, tiling_namespace: str) -> str:
    parameters = inspect.signature(declared.function).parameters
    kinds = get_type_hints(declared.function)
    fields = get_type_hints(kinds["return"]) if _derives(kinds["return"], tuple) else {}
    names = items_of(form) or [*parameters, *(name for name in fields if fields[name] is not bool)]

    arguments, sent, fetches = [], [], []
    for name in names:
        if name in fields:
            arguments.append(f"uint32_t& {cpp_field(name)}")
            fetches.append(f'{cpp_field(name)} = wb::host_result("{name}");')
            continue
        arguments.append(_declaration(parameters[name], kinds[name], tiling_namespace))
        if _derives(kinds[name], TilingData):
            fetches.append(f'wb::fetch_tiling("{name}", {cpp_field(name)});')
        if _derives(kinds[name], TilingData) or kinds[name] is PlatformAscendC:
            sent.append(f'"{name}", 0')  # the emulator makes these itself
        else:
            sent.append(f'"{name}", {cpp_field(name)}')

    result = next((name for name in fields if fields[name] is bool), "return")
    returned = _RESULT_TYPES.get((kinds | fields)[result], "void")
    if returned != "void":
        fetches.append(f'return wb::host_result("{result}");')
    # An argument with a default may stand before the references, which can have none.
    for index in reversed(range(len(arguments) - 1)):
        if " = " not in arguments[index + 1]:
            arguments[index] = arguments[index].partition(" = ")[0]
    message = ", ".join(['"host_function"', "wb_site", f'"{declared.function.__name__}"', *sent])
    body = " ".join([f"wb::ask({message});", *fetches])
    return f"template <class = void> {returned} {cpp_name}({', '.join([*arguments, 'WB_HERE'])}) {{ {body} }}"


def host_function_text(declared: HostFunction) -> str:
    """Every overload of a host function."""
    overloads = [
        _overload(declared, cpp_name, form, namespace)
        for cpp_name in declared.cpp_names
        for form in declared.forms or [""]
        for namespace in ("::optiling", "tiling")
    ]
    return "\n".join(dict.fromkeys(overloads))


def _argument(kind: Any, item: Any, chip: Chip, cpp_name: str) -> Any:
    if kind is PlatformAscendC:
        return PlatformAscendC(chip)
    if kind is DType:
        if item not in ELEMENT_TYPES:
            raise Fault(_NO_SUCH_TYPE(name=cpp_name, number=item))
        return ELEMENT_TYPES[item]
    if _derives(kind, TilingData):
        return kind()
    if _derives(kind, Enum):
        return member(kind, item)
    return tuple(item[1:]) if kind == Shape else item  # a list comes with a tag


def answer(chip: Chip, name: str, *names_and_items: Any) -> dict[str, Any]:
    """Make a call for a C++ host. All that it may then fetch goes by name: arguments, fields, and "return"."""
    declared = HOST_FUNCTIONS[name]
    kinds, cpp_name = get_type_hints(declared.function), declared.cpp_names[0]
    items = zip(names_and_items[::2], names_and_items[1::2], strict=True)
    try:
        arguments = {key: _argument(kinds[key], item, chip, cpp_name) for key, item in items}
        result = declared.function(**arguments)
    except ArgumentError as error:
        raise Fault(_BAD_ARGUMENT(name=cpp_name, error=error)) from None
    results: dict[str, Any] = result._asdict() if hasattr(result, "_asdict") else {"return": result}
    return arguments | results
