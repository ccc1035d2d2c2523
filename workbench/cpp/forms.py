"""The forms of a call that our headers declare, written as the vendor's reference would write them."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

_INCLUDE = Path(__file__).with_name("include")
_KERNEL_HEADERS = (
    "generated/calls.h",
    "wb_calls.h",
    "wb_registers.h",
    "wb_barrier.h",
    "wb_tensors.h",
    "wb_allocators.h",
    "wb_dynamic.h",
    "wb_matmul.h",
    "generated/structs.h",
)
_OURS = re.compile(r"wb::|\b(?:Int|Tensor|bool|u?int\d+_t|[TU])\b")  # types that would tell a learner nothing


class Parameter(NamedTuple):
    """One parameter of an overload."""

    shown: str
    optional: bool


class Overload(NamedTuple):
    """One declaration. `template` holds the template parameters that a caller must give."""

    template: list[str]
    parameters: list[Parameter]


def _read(paths: list[Path]) -> str:
    return re.sub(r"//.*", "", "\n".join(path.read_text("utf-8") for path in paths))


@cache
def _kernel_headers() -> str:
    return _read([_INCLUDE / name for name in _KERNEL_HEADERS])


@cache
def declared_words() -> frozenset[str]:
    """Every word of our headers, for host and kernel."""
    return frozenset(re.findall(r"\w+", _read(sorted(_INCLUDE.rglob("*.h")))))


def split_arguments(text: str) -> list[str]:
    """Split at the commas that no bracket encloses."""
    items, depth = [""], 0
    for character in text:
        if character in "<({[":
            depth += 1
        elif character in ">)}]":
            depth -= 1
        if character == "," and not depth:
            items.append("")
        else:
            items[-1] += character
    return [item.strip() for item in items if item.strip()]


def _parameter(text: str) -> Parameter:
    """A struct or an enum goes by its type, and anything else by its name."""
    declaration, _, default = text.partition("=")
    words = [word for word in re.findall(r"\w+", declaration) if word not in ("const", "wb")]
    shown = words[-1] if _OURS.search(declaration) else words[0]
    return Parameter({"In": "tensor", "Int": "count"}.get(shown, shown), bool(default))


def _template(head: str, parameters: str) -> list[str]:
    shown = []
    for item in split_arguments(head):
        kind, *name = item.split()
        is_deduced = name and re.search(rf"\b{name[0]}\b", parameters)
        if name and not is_deduced and "=" not in item and "..." not in item:
            shown.append({"class": name[0], "Position": "TPosition"}.get(kind, kind))
    return shown


@cache
def _overloads(name: str) -> list[Overload]:
    declaration = (
        rf"^ *(?:template <([^<>]*)> )?(?:inline )?(?!return)[\w:<>*]+ {name}\(([^()]*)\)(?: const)? \{{"
    )
    return [
        Overload(
            _template(head, parameters),
            [_parameter(text) for text in split_arguments(parameters) if text != "WB_HERE"],
        )
        for head, parameters in re.findall(declaration, _kernel_headers(), re.MULTILINE)
    ]


def argument_counts(name: str) -> set[int]:
    """How many arguments a function or method can take here."""
    counts: set[int] = set()
    for _, parameters in _overloads(name):
        required = sum(not parameter.optional for parameter in parameters)
        counts.update(range(required, len(parameters) + 1))
    return counts


def _written(name: str, overload: Overload) -> str:
    template = f"<{', '.join(overload.template)}>" if overload.template else ""
    parameters = [f"[{shown}]" if optional else shown for shown, optional in overload.parameters]
    if "DataCopyExtParams" in parameters:  # we take either kind of padding with it, and the vendor only this
        parameters = [shown.replace("PadParams", "PadExtParams<T>") for shown in parameters]
    return f"{name}{template}({', '.join(parameters)})"


def forms_of(name: str) -> list[str]:
    """The ways to call a function, a method, or the constructor of a parameter struct. Optional parts are in []."""
    struct = re.search(rf'WB_FIELDS\({name}, (\d+), (\d+), "[^"]*", (.*)\)', _kernel_headers())
    overloads = _overloads(name)
    if struct:
        fields = split_arguments(struct[3])[: int(struct[2])]
        parameters = [Parameter(field, index >= int(struct[1])) for index, field in enumerate(fields)]
        overloads = [Overload([], parameters)]
    # A form that needs no template arguments stands for its twins that take some.
    plain = [overload.parameters for overload in overloads if not overload.template]
    overloads = [
        overload for overload in overloads if not overload.template or overload.parameters not in plain
    ]
    return list(dict.fromkeys(_written(name, overload) for overload in overloads))
