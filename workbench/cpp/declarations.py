"""The C++ text for a function, struct or enum that is declared in Python. See asc/ops/declare.py."""

import dataclasses
import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from itertools import pairwise
from types import NoneType, UnionType
from typing import Any, NamedTuple, get_args, get_type_hints

from ..asc.ops.declare import DECLARED, Call, Enumeration, Form, Struct
from ..asc.tensors import Tensor
from ..host.structs import TilingData
from ..messages import cpp_call, cpp_field, say

_PLAIN_TYPES = {
    int: "wb::Int",
    bool: "bool",
    float: "wb::Number",
    Sequence[int]: "wb::Four",
    Any: "wb::Number",
}
_SCALAR = "wb::Scalar"  # an instruction's number, whose type must be that of the tensor before it
# Tensors carry their types, so by default an overload accepts explicit template arguments and needs none.
_ANY_TEMPLATE = ("class Named = void, auto...", "class Named, class, auto...")
_ARGUMENT = re.compile(r"(\w+)(?:\s*:\s*([^=]+?))?(?:\s*=\s*(.+))?")


class Argument(NamedTuple):
    """One parameter of an overload: its Python name, and its declaration in C++."""

    name: str
    text: str


def items_of(text: str) -> list[str]:
    """The items of a form."""
    return [item.strip() for item in text.split(",") if item.strip()]


def enum_name(kind: type) -> str:
    """What C++ calls an enum."""
    declared = DECLARED.get(kind)
    if not isinstance(declared, Enumeration):
        raise ValueError(
            say("declare/enum", "{name} needs an @Enumeration() to be used from C++", name=kind.__name__)
        )
    return declared.name or kind.__name__


def literal(value: Any) -> str:
    """A default value in C++."""
    if isinstance(value, Enum):
        return f"{enum_name(type(value))}::{value.name}"
    if isinstance(value, tuple):
        return f"{{{', '.join(map(literal, value))}}}"
    return str(value).lower()


def _type(name: str, annotation: Any) -> str:
    """The C++ type for a Python annotation."""
    options = set(get_args(annotation)) if isinstance(annotation, UnionType) else {annotation}
    options.discard(NoneType)
    if options == {int, Sequence[int]}:  # Python takes a mask in the place of the count, and C++ does not
        return "wb::Int" if name == "count" else "wb::Mask"
    kind = options.pop() if len(options) == 1 else None
    if kind in _PLAIN_TYPES:
        return _PLAIN_TYPES[kind]
    if isinstance(kind, type):
        if issubclass(kind, Tensor):
            return "wb::In"
        if issubclass(kind, Enum):
            return enum_name(kind)
        if issubclass(kind, TilingData):
            return f"const tiling::{kind.__name__}&"
        if dataclasses.is_dataclass(kind):
            return f"const {kind.__name__}&"
    raise ValueError(
        say(
            "declare/type",
            '{name}: {annotation} has no one C++ type; give it in a form, as "{name}: wb::Int"',
            name=name,
            annotation=annotation,
        )
    )


def _argument(function: Callable[..., Any], item: str) -> Argument:
    found = _ARGUMENT.fullmatch(item)
    if found and found[1].startswith("_"):
        return Argument(found[1], found[2])
    parameters = inspect.signature(function).parameters
    if not found or found[1] not in parameters:
        raise ValueError(
            say(
                "declare/parameter",
                "{item!r} names no parameter of {name}",
                item=item,
                name=function.__name__,
            )
        )
    name, kind, default = found.groups()
    annotation = get_type_hints(function)[name]
    kind = kind or (_SCALAR if annotation is Any else _type(name, annotation))
    if name == "tmp" and kind == "wb::In":  # a library call must keep within its scratch
        kind = "wb::Sized"
    text = f"{kind} {cpp_field(name)}"
    if default is None and parameters[name].default not in (None, inspect.Parameter.empty):
        default = literal(parameters[name].default)
    return Argument(name, f"{text} = {default}" if default else text)


def _positional(function: Callable[..., Any]) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [parameter.name for parameter in parameters if parameter.kind is not parameter.KEYWORD_ONLY]


def _usual_forms(function: Callable[..., Any]) -> list[Form]:
    names = [name for name in _positional(function) if name != "is_set_mask"]  # in C++, a template argument
    if "count" in names and "mask" not in names and "mask" in inspect.signature(function).parameters:
        count_form = names[: names.index("count") + 1]
        repeat_form = ["mask" if name == "count" else name for name in names]
        return [Form(", ".join(count_form)), Form(", ".join(repeat_form))]
    return [Form(", ".join(names))]


def _message(function: Callable[..., Any], values: dict[str, str]) -> str:
    """What an overload sends. The name ends with the keywords of the last values: "add:mask,repeat_times"."""
    keywords = list(values)
    for name in _positional(function):
        if keywords[:1] != [name]:
            break
        keywords.pop(0)
    owner = "adv." if ".adv." in function.__module__ else ""  # a few of its names are instructions too
    return ", ".join([f'"{owner}{function.__name__}:{",".join(keywords)}"', "wb_site", *values.values()])


def _overloads(function: Callable[..., Any], cpp_name: str, form: Form) -> Iterator[str]:
    arguments = [_argument(function, item) for item in items_of(form.arguments)]
    passed = [argument.name for argument in arguments if not argument.name.startswith("_")]
    template = []
    for item in items_of(form.template):
        if re.split(r"\W", item)[0] in inspect.signature(function).parameters:
            argument = _argument(function, item)
            passed.append(argument.name)
            template.append(argument.text)
        else:
            template.append(item)

    values = {name: cpp_field(name) for name in passed} | dict(form.computed)
    may_keep_mask = not template and "is_set_mask" in inspect.signature(function).parameters
    if may_keep_mask:
        values["is_set_mask"] = "wb::sets_mask<Options...>()"
    message = _message(function, values)
    parameters = [argument.text for argument in arguments]
    if form.result.endswith("&"):
        parameters.append(f"{form.result} result")
        returned, body = "void", f"result = wb::ask<{form.result[:-1]}>({message});"
    elif form.result:
        returned, body = form.result, f"return wb::ask<{form.result}>({message});"
    else:
        returned, body = "void", f"wb::tell({message});"
    for before, number in pairwise(arguments):
        if number.text.startswith(_SCALAR) and (not template or template[0].startswith("class Named")):
            tensor = arguments[0] if template else before  # a library call's number has the type of dst
            check = f'beside<Named>({cpp_field(tensor.name)}, "{cpp_name}", wb_site)'
            body = f"{cpp_field(number.name)}.{check}; {body}"
    for head in [", ".join(template)] if template else _ANY_TEMPLATE:
        if may_keep_mask:
            head = f"{head} Options"
        yield f"template <{head}> {returned} {cpp_name}({', '.join([*parameters, 'WB_HERE'])}) {{ {body} }}"


def function_text(function: Callable[..., Any], call: Call) -> str:
    """Every overload of a function. Each forwards its arguments to the bridge."""
    lines: list[str] = []
    for cpp_name in (cpp_call(function.__name__), *call.also_called):
        for form in call.forms or _usual_forms(function):
            lines += _overloads(function, cpp_name, form)
    return "\n".join(lines)


def _constructor(name: str, fields: list[str]) -> str:
    types = ", ".join(f"class A{number}" for number in range(len(fields)))
    parameters = ", ".join(f"const A{number}& a{number}" for number in range(len(fields)))
    body = " ".join(f"{cpp_field(field)} = a{number};" for number, field in enumerate(fields))
    return f"    template <{types}> constexpr {name}({parameters}) {{ {body} }}"


def struct_text(kind: Any, struct: Struct) -> str:
    """A parameter struct. It sends its fields under their Python names, and they are range-checked there."""
    name = kind.__name__
    if base := struct.template_over:
        return f"template <class T> struct {name} : {base} {{ using {base}::{base}; }};"
    defaults = {field.name: field.default for field in dataclasses.fields(kind)}
    order = struct.order.split() or list(defaults)
    if unknown := {*order, *struct.defaults, *struct.aliases} - defaults.keys():
        raise ValueError(
            say("declare/field", "{name} has no field called {unknown}", name=name, unknown=min(unknown))
        )
    sent = list(dict.fromkeys([*order, *defaults]))
    defaults |= dict(struct.defaults)
    annotations = get_type_hints(kind)

    lines = [f"template <class = void> struct {name} {{" if struct.typed else f"struct {name} {{"]
    for field in sent:
        member = f"{_type(field, annotations[field])} {cpp_field(field)} = {literal(defaults[field])}"
        if field in struct.aliases:
            lines.append(f"    union {{ {member}, {cpp_field(struct.aliases[field])}; }};")
        else:
            lines.append(f"    {member};")
    counts = f"{struct.fewest or len(order)}, {len(order)}"
    lines.append(f'    WB_FIELDS({name}, {counts}, "{" ".join(sent)}", {", ".join(map(cpp_field, sent))})')
    lines += [_constructor(name, other.split()) for other in struct.other_orders]
    lines.append("};")
    lines += [f"using {other} = {name};" for other in struct.also_called]
    return "\n".join(lines)


def enum_text(kind: type[Enum], enumeration: Enumeration) -> str:
    """An enum, with the numbers that Python gives its members."""
    members = [f"    {name} = {member.value}," for name, member in kind.__members__.items()]
    if enumeration.last:
        members.append(f"    {enumeration.last} = {len(kind)},")
    keyword = "enum class" if enumeration.scoped else "enum"
    text = "\n".join([f"{keyword} {enum_name(kind)} : {enumeration.base} {{", *members, "};"])
    if enumeration.namespace:
        return f"namespace {enumeration.namespace} {{\n{text}\n}}"
    return text
