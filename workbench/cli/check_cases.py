"""From the options of `workbench check` to the shapes, types and attributes of an operator."""

from __future__ import annotations

import argparse
import ast
import contextlib
from typing import Any, NamedTuple

from ..host.operators import Operator
from ..machine import dtypes
from ..messages import say
from .check_options import Shape, shape_of


class Batch(NamedTuple):
    """Cases that share their attributes: each type at each size. None stands for the defaults."""

    dtypes: list[Any] | None
    sizes: list[Any] | None
    attributes: list[tuple[str, str]]


def batches_of(args: argparse.Namespace, op: Operator, described: list[str]) -> list[Batch]:
    """Those of --shape and --dtype, then one for each --case. The `described` inputs need no shape."""
    batches = []
    if args.shape or not args.case:
        require_lists_to_be_dynamic(args.shape or [], op)
        batches.append(Batch(args.dtype, args.shape and sizes_of(args.shape, op.inputs, described), []))
    for text in args.case or []:
        types, shapes, attributes = [], [], []
        for word in text.split():
            name, _, value = word.partition("=")
            if dtypes.find(word) and not word[0].isdecimal():
                types.append(word)
            elif name in op.attributes:
                attributes.append((name, value))
            else:
                shapes.append(_shape_in_case(word, text))
        require_lists_to_be_dynamic(shapes, op)
        sizes = sizes_of(shapes, op.inputs, described) or None
        batches.append(Batch(types or args.dtype, sizes, attributes))
    return batches


def _shape_in_case(word: str, text: str) -> tuple[str, Shape]:
    try:
        return shape_of(word)
    except argparse.ArgumentTypeError as error:
        raise ValueError(
            say(
                "check/bad-case",
                "--case {text!r}: {cause}. A case is made of types, shapes and attributes, with spaces between",
                text=text,
                cause=error,
            )
        ) from None


def sizes_of(given: list[tuple[str, Shape]], inputs: list[str], described: list[str]) -> list[Any]:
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
    if not plain and (missing := [name for name in inputs if name not in [*columns, *described]]):
        raise ValueError(
            say("check/missing-shape", "--shape gives no shape for {inputs}", inputs=", ".join(missing))
        )
    first = next(columns[name] for name in inputs if name in columns)
    lists = [columns.get(name, plain or first) for name in inputs]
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
