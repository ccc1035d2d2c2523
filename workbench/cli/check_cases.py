"""From the options of `workbench check` to the shapes, types and attributes of an operator."""

from __future__ import annotations

import ast
import contextlib
from typing import Any

from ..host.operators import Operator
from ..machine import dtypes
from ..messages import say
from .check_options import Shape


def sizes_of(given: list[tuple[str, Shape]], inputs: list[str]) -> list[Any]:
    """The n-th shape of each input makes the n-th case. An input with one shape keeps it in all."""
    columns = {name: [shape for owner, shape in given if owner == name] for name, _ in given}
    plain = columns.pop("", [])
    if not columns:
        return plain
    if unknown := [name for name in columns if name not in inputs]:
        raise ValueError(
            say(
                "check/unknown-input",
                "--shape names {name}, but the inputs are {inputs}",
                name=unknown[0],
                inputs=", ".join(inputs),
            )
        )
    if not plain and (missing := [name for name in inputs if name not in columns]):
        raise ValueError(
            say("check/missing-shape", "--shape gives no shape for {inputs}", inputs=", ".join(missing))
        )
    lists = [columns.get(name, plain) for name in inputs]
    count = max(map(len, lists))
    if any(len(shapes) not in (1, count) for shapes in lists):
        raise ValueError(
            say("check/shape-count", "--shape must give each input either one shape or {count}", count=count)
        )
    return [[shapes[case % len(shapes)] for shapes in lists] for case in range(count)]


def require_lists_to_be_dynamic(given: list[tuple[str, Shape]], op: Operator) -> None:
    for name, shape in given:
        if isinstance(shape, list) and name in op.inputs and name not in op.dynamic:
            raise ValueError(
                say(
                    "check/not-dynamic",
                    "--shape gives {name} several arrays, but it is not DYNAMIC",
                    name=name,
                )
            )


def require_known_dtypes(names: list[str], op: Operator) -> None:
    taken = dict.fromkeys(signature[0] for signature in op.signatures)
    for name in names:
        if dtypes.find(name) not in taken:
            listed = ", ".join(each.dtype.name for each in taken)
            raise ValueError(
                say(
                    "check/unknown-dtype",
                    "--dtype {name} is not among the types of {operator}: {listed}",
                    name=name,
                    operator=op.__name__,
                    listed=listed,
                )
            )


def attributes_of(given: list[tuple[str, str]], declared: dict[str, Any]) -> dict[str, Any]:
    values = {}
    for name, text in given:
        if not declared:
            raise ValueError(
                say("check/no-attributes", "--attr names {name}, but the attributes are: none", name=name)
            )
        if name not in declared:
            raise ValueError(
                say(
                    "check/unknown-attribute",
                    "--attr names {name}, but the attributes are: {choices}",
                    name=name,
                    choices=", ".join(declared),
                )
            )
        value: Any = text
        if not isinstance(declared[name], str):
            with contextlib.suppress(ValueError, SyntaxError):
                value = ast.literal_eval(text.title() if text in ("true", "false") else text.strip())
        if isinstance(declared[name], list | tuple) and isinstance(value, int):
            value = [value]
        values[name] = list(value) if isinstance(value, tuple) else value
    return values
