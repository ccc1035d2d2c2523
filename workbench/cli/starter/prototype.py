"""Operators as msopgen's JSON describes them. Every name and value that leaves here is safe to put in C++."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from ...messages import say
from .words import ATTRIBUTE_KINDS, FORMATS, RESERVED, TYPE_GROUPS, TYPES

MOST_QUEUES = 8  # at one position
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,63}")
_OPERATOR_NAME = re.compile(r"[A-Z][A-Za-z0-9_]{0,63}")
_LARGEST_FLOAT = 3.4028235e38


@dataclass(frozen=True)
class Tensor:
    """An input or output. Position k of all tensors' lists is one combination."""

    name: str
    param_type: str
    types: list[str]  # of ge::DataType, without DT_
    formats: list[str]
    in_place: bool = False  # an output that has an input's name

    @property
    def label(self) -> str:
        """What the kernel calls it."""
        return f"{self.name}_ref" if self.in_place else self.name


@dataclass(frozen=True)
class Attribute:
    name: str
    param_type: str
    kind: str
    default: Any


@dataclass(frozen=True)
class Prototype:
    name: str
    file: str  # the name of its files and its entry
    inputs: list[Tensor]
    outputs: list[Tensor]
    attributes: list[Attribute]

    @property
    def source(self) -> Tensor | None:
        """The input that the new kernel copies to its outputs."""
        present = [each for each in self.inputs if each.param_type != "optional"]
        return next(iter(present + self.inputs), None)


def _wrong(where: str, value: Any, wanted: str) -> ValueError:
    shown = json.dumps(value, ensure_ascii=False)[:80]
    if value is None:
        return ValueError(
            say("new/missing", "{where} is missing. It must be {wanted}", where=where, wanted=wanted)
        )
    return ValueError(
        say("new/wrong", "{where} is {shown}, and must be {wanted}", where=where, shown=shown, wanted=wanted)
    )


def _objects(where: str, value: Any) -> list[dict[str, Any]]:
    if not (isinstance(value, list) and all(isinstance(each, dict) for each in value)):
        raise _wrong(where, value, say("new/objects", "a list of objects"))
    return value


def _name(where: str, value: Any) -> str:
    if not (isinstance(value, str) and _NAME.fullmatch(value)):
        raise _wrong(
            where, value, say("new/name", "up to 64 ASCII letters, digits and _, with a letter first")
        )
    return value


def _choice(where: str, value: Any, choices: list[str]) -> str:
    """Case and underscores do not matter, so ListInt is list_int."""
    for choice in choices:
        if isinstance(value, str) and value.strip().lower().replace("_", "") == choice.lower().replace(
            "_", ""
        ):
            return choice
    raise _wrong(where, value, say("new/choices", "one of {choices}", choices=", ".join(choices)))


def _choices(where: str, value: Any, choices: list[str]) -> list[str]:
    words = value.split(",") if isinstance(value, str) else value
    if not (isinstance(words, list) and words):
        raise _wrong(where, value, say("new/list", "a list with at least one entry"))
    return [_choice(where, word, choices) for word in words]


def _stretched(where: str, items: list[str], length: int) -> list[str]:
    if len(items) not in (1, length):
        raise ValueError(
            say(
                "new/list-lengths",
                "{where} has {count} entries, and must have 1 or {length}: position k of all lists is one combination",
                where=where,
                count=len(items),
                length=length,
            )
        )
    return items * length if len(items) == 1 else items


def _tensor(where: str, given: dict[str, Any]) -> Tensor:
    name = _name(f"{where}.name", given.get("name"))
    where = f"{where}.{name}"
    param_type = given.get("param_type") or "required"
    param_type = _choice(f"{where}.param_type", param_type, ["required", "optional", "dynamic"])
    types = _choices(f"{where}.type", given.get("type"), [*TYPES, *TYPE_GROUPS])
    formats = _choices(f"{where}.format", given.get("format", "ND"), FORMATS)
    length = max(len(types), len(formats))
    types, formats = (
        _stretched(f"{where}.type", types, length),
        _stretched(f"{where}.format", formats, length),
    )
    pairs = [
        (TYPES[member], layout)
        for word, layout in zip(types, formats, strict=True)
        for member in TYPE_GROUPS.get(word, [word])
    ]
    return Tensor(name, param_type, [kind for kind, _ in pairs], [layout for _, layout in pairs])


def _tensors(where: str, given: Any) -> list[Tensor]:
    """A repeated name replaces the earlier one."""
    tensors = [_tensor(where, each) for each in _objects(where, given)]
    return list({each.name: each for each in tensors}.values())


def _is_of_kind(value: Any, kind: str) -> bool:
    if kind.startswith("list_"):
        return isinstance(value, list) and all(
            _is_of_kind(each, kind.removeprefix("list_")) for each in value
        )
    if kind == "int":
        return type(value) is int and abs(value) < 2**63
    if kind == "float":
        return type(value) in (int, float) and abs(value) <= _LARGEST_FLOAT
    if kind == "bool":
        return type(value) in (bool, int) and value in (0, 1)
    return isinstance(value, str) and value.isprintable()


def _attribute(where: str, given: dict[str, Any]) -> Attribute:
    name = _name(f"{where}.name", given.get("name"))
    where = f"{where}.{name}"
    param_type = _choice(
        f"{where}.param_type", given.get("param_type") or "required", ["required", "optional"]
    )
    kind = "string" if given.get("type") == "str" else given.get("type")
    kind = _choice(f"{where}.type", kind, list(ATTRIBUTE_KINDS))
    default = given.get("default_value")
    if default is None or default == "":
        default = ATTRIBUTE_KINDS[kind].nothing
    elif isinstance(default, str) and kind != "string":  # such as "0.5", "True" or "{1, 2}"
        with suppress(ValueError, RecursionError):
            default = json.loads(default.lower().replace("{", "[").replace("}", "]"))
    if not _is_of_kind(default, kind):
        raise _wrong(f"{where}.default_value", default, say("new/of-type", "of the type {kind}", kind=kind))
    return Attribute(name, param_type, kind, default)


def _require_distinct(names: list[str]) -> None:
    """Macros and files are named without regard to case."""
    seen: dict[str, str] = {}
    for name in names:
        if name.lower() in seen:
            raise ValueError(
                say(
                    "new/same-name",
                    "the names {first} and {second} clash",
                    first=seen[name.lower()],
                    second=name,
                )
            )
        seen[name.lower()] = name


def _prototype(given: dict[str, Any]) -> Prototype:
    from ...cpp.parts import snake_case  # the other commands need no C++ bridge

    name = given.get("op")
    if not (isinstance(name, str) and _OPERATOR_NAME.fullmatch(name)):
        raise _wrong("op", name, say("new/operator-name", "a name in UpperCamelCase, such as AddCustom"))
    if name in RESERVED or snake_case(name) in RESERVED:
        raise ValueError(
            say("new/reserved", "C++ has another use for the name {name}. Try {name}Custom", name=name)
        )
    inputs = _tensors(f"{name}.input_desc", given.get("input_desc") or [])
    outputs = _tensors(f"{name}.output_desc", given.get("output_desc"))
    if not 1 <= len(outputs) <= MOST_QUEUES:
        raise ValueError(
            say(
                "new/output-count",
                "{name} has {count} outputs, and must have from 1 to {most}",
                name=name,
                count=len(outputs),
                most=MOST_QUEUES,
            )
        )
    length = max(len(each.types) for each in inputs + outputs)

    def in_full(tensor: Tensor) -> Tensor:
        types = _stretched(f"{name}.{tensor.name}.type", tensor.types, length)
        return replace(tensor, types=types, formats=_stretched(name, tensor.formats, length))

    taken = [each.name for each in inputs]
    outputs = [replace(each, in_place=each.name in taken) for each in outputs]
    attributes = [
        _attribute(f"{name}.attr", each) for each in _objects(f"{name}.attr", given.get("attr") or [])
    ]
    attributes = list({each.name: each for each in attributes}.values())
    _require_distinct(["workspace", "tiling", *(each.label for each in inputs + outputs)])
    return Prototype(name, snake_case(name), [*map(in_full, inputs)], [*map(in_full, outputs)], attributes)


def prototypes(given: Any) -> list[Prototype]:
    """The operators of a parsed JSON file. A ValueError names the field that is wrong."""
    where = say("new/the-file", "the JSON")
    operators = [_prototype(each) for each in _objects(where, [given] if isinstance(given, dict) else given)]
    if not operators:
        raise _wrong(where, given, say("new/operators", "a list with at least one operator"))
    _require_distinct([each.file for each in operators])
    return operators
