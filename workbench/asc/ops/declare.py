"""Decorators that make a definition part of `asc`, and say what only C++ needs to know about it.

They leave the definition as it is. `make generate` reads them, and writes the export lists and the C++ headers.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Form:
    """One C++ overload of an instruction.

    `arguments` names Python parameters, in the order that C++ takes them. Types and defaults follow from the Python
    signature, unless given in C++: "src1: wb::Number", "rows = 1". A name that starts with `_` is taken and dropped.

    `template` lists the template parameters. One that names a Python parameter is passed on, and any other is
    C++ text: "class T, is_set_mask". Without it, explicit template arguments are accepted and ignored.

    `computed` gives further Python parameters as C++ expressions. `result` is the C++ type of what the call
    returns; a reference type makes it a last argument instead. With "void", the program waits until the call is done.
    """

    arguments: str
    template: str = ""
    computed: Mapping[str, str] = field(default_factory=dict)
    result: str = ""


@dataclass(frozen=True)
class Call:
    """The C++ side of a function."""

    forms: tuple[Form, ...]
    also_called: tuple[str, ...]


@dataclass(frozen=True)
class Struct:
    """The C++ side of a dataclass. Fields go by their Python names."""

    order: str = ""  # of the constructor's arguments, where it is not that of the fields
    fewest: int | None = None  # arguments that the constructor needs, where it is not all
    other_orders: tuple[str, ...] = ()  # further constructors, whose arguments need not be numbers
    defaults: Mapping[str, Any] = field(default_factory=dict)  # where they differ from Python's
    aliases: Mapping[str, str] = field(default_factory=dict)  # a second name for a field
    also_called: tuple[str, ...] = ()
    typed: bool = False  # in C++ it is a template over an element type
    template_over: str = ""  # in C++ it is only that other struct, with an element type

    def __call__(self, kind: T) -> T:
        return _declare(kind, self)


@dataclass(frozen=True)
class Enumeration:
    """The C++ side of an enum."""

    name: str = ""  # where it is not Python's
    base: str = "int"
    namespace: str = "AscendC"
    scoped: bool = True
    last: str = ""  # a member that only C++ has, after all others

    def __call__(self, kind: T) -> T:
        return _declare(kind, self)


Declaration = Call | Struct | Enumeration | None
DECLARED: dict[Any, Declaration] = {}


def _declare(definition: T, declaration: Declaration) -> T:
    DECLARED[definition] = declaration
    return definition


def instruction(*forms: Form | str, also_called: tuple[str, ...] = ()) -> Callable[[T], T]:
    """Export a function, with these C++ overloads. A string is a form's `arguments`.

    With no forms, C++ takes the parameters as Python does. A function with a `count` and a keyword-only `mask` then
    gets the count form and the repeat form.
    """
    call = Call(tuple(Form(form) if isinstance(form, str) else form for form in forms), also_called)
    return lambda function: _declare(function, call)


def exported(definition: T) -> T:
    """Export something whose C++ side, if it has one, is written by hand in wb_calls.h."""
    return _declare(definition, None)
