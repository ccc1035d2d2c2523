"""`workbench check`: `verify` in a terminal, for an operator project in C++."""

from __future__ import annotations

import argparse
import ast
import contextlib
import io
import keyword
import math
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..host import chips
from ..host.lists import ArrayList, each_array
from ..host.operators import Operator
from ..host.verifier import verify
from ..machine import dtypes
from ..messages import say
from ..results.errors import KernelError

_Shape = int | tuple[int, ...] | list[Any]  # a list has the shapes of a dynamic input's arrays
_KEPT_OUTPUT = 20_000  # characters of what the learner's code prints


def summary() -> str:
    return say("check/summary", "compare a C++ operator project with NumPy")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "path",
        metavar="PATH",
        help=say("check/path-help", "a folder or ZIP that holds op_host/ and op_kernel/"),
    )
    add(
        "--ref",
        required=True,
        metavar="EXPR",
        help=say("check/ref-help", "the right result in NumPy, such as 'np.sinh(x)'"),
    )
    add(
        "--shape",
        action="append",
        type=_shape,
        help=say("check/shape-help", "8x2048, or NAME=8x2048 for one input; repeatable"),
    )
    add(
        "--list-length",
        type=int,
        default=3,
        metavar="N",
        help=say(
            "check/list-length-help",
            "arrays in a DYNAMIC input (default: 3); --shape NAME=8x4+2x4 gives each its own shape",
        ),
    )
    add(
        "--dtype",
        action="append",
        help=say("check/dtype-help", "of the first input; repeatable (default: all that it takes)"),
    )
    add(
        "--range",
        nargs=2,
        type=_number,
        default=(-2, 2),
        metavar=("LOW", "HIGH"),
        help=say("check/range-help", "default: -2 2"),
    )
    add(
        "--tolerance",
        type=_tolerance,
        metavar="T",
        help=say("check/tolerance-help", "sets --rtol and --atol (default: by dtype)"),
    )
    add("--rtol", type=_tolerance, metavar="T", help=say("check/rtol-help", "relative tolerance"))
    add("--atol", type=_tolerance, metavar="T", help=say("check/atol-help", "absolute tolerance"))
    add(
        "--chip",
        help=say("check/chip-help", "{chips} (default: from AddConfig)", chips=", ".join(chips.CHIPS)),
    )
    add(
        "--attr",
        action="append",
        type=_assignment,
        metavar="NAME=VALUE",
        help=say("check/attr-help", "an attribute; repeatable"),
    )
    add("--html", metavar="FILE", help=say("check/html-help", "also write a report with the figures"))
    parser.epilog = say(
        "check/epilog", "Exit status: 0 if all cases pass, 1 if any fails, 2 if nothing could be checked."
    )
    # Without this, argparse takes the values in `--range -1e3 1e3` and `--ref -x` for options.
    parser._negative_number_matcher = re.compile(r"-[^-]")


def _shape(text: str) -> tuple[str, _Shape]:
    name, _, sizes = text.rpartition("=")
    if name and "+" in sizes:
        return name.strip(), [_shape(part)[1] for part in sizes.split("+")]
    words = re.split(r"\s*[xX×*,]\s*", sizes.strip("()[], "))
    if not all(word.isdecimal() and int(word) for word in words):
        raise argparse.ArgumentTypeError(
            say("check/bad-shape", "{text!r} is not a shape such as 16400, 8x2048 or x=8x2048", text=text)
        )
    if re.fullmatch(r"\d{1,3}(,\d{3})+", sizes.strip()):
        raise argparse.ArgumentTypeError(
            say(
                "check/ambiguous-shape",
                "{text!r} is ambiguous: write {length} or {shape}",
                text=text,
                length="".join(words),
                shape="x".join(words),
            )
        )
    return name.strip(), int(words[0]) if len(words) == 1 else tuple(map(int, words))


def _number(text: str) -> float:
    with contextlib.suppress(ValueError):
        if math.isfinite(number := float(text)):
            return number
    raise argparse.ArgumentTypeError(say("check/bad-number", "{text!r} is not a finite number", text=text))


def _tolerance(text: str) -> float:
    if (number := _number(text)) < 0:
        raise argparse.ArgumentTypeError(say("check/negative", "{text} is negative", text=text))
    return number


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(say("check/bad-assignment", "{text!r} is not NAME=VALUE", text=text))
    return name.strip(), value


def _sizes(given: list[tuple[str, _Shape]], inputs: list[str]) -> list[Any]:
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


def _require_lists_to_be_dynamic(given: list[tuple[str, _Shape]], op: Operator) -> None:
    for name, shape in given:
        if isinstance(shape, list) and name in op.inputs and name not in op.dynamic:
            raise ValueError(
                say(
                    "check/not-dynamic",
                    "--shape gives {name} several arrays, but it is not DYNAMIC",
                    name=name,
                )
            )


def _require_known_dtypes(names: list[str], op: Operator) -> None:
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


def _attributes(given: list[tuple[str, str]], declared: dict[str, Any]) -> dict[str, Any]:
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


def _variable(name: str) -> str:
    """What --ref calls an input or an attribute."""
    return f"{name}_" if keyword.iskeyword(name) else name


def _as_arrays(values: tuple[Any, ...], op: Operator) -> tuple[Any, ...]:
    """An array for each output, or a list of them for a dynamic one."""
    lists = [place for place, name in enumerate(op.outputs) if name in op.dynamic]
    return tuple(
        ArrayList(map(np.asarray, value)) if place in lists else np.asarray(value)
        for place, value in enumerate(values)
    )


def _reference(expression: str, op: Operator, attributes: dict[str, Any]) -> Callable[..., Any]:
    try:
        code = compile(expression.strip(), "--ref", "eval")
    except SyntaxError as error:
        raise ValueError(
            say(
                "check/reference-syntax",
                "--ref {expression!r} is not a Python expression: {cause}",
                expression=expression,
                cause=error.msg,
            )
        ) from None

    def reference(*inputs: Any) -> tuple[Any, ...]:
        given = attributes | dict(zip(op.inputs, inputs, strict=True))
        names = {"np": np, "math": math} | {_variable(name): value for name, value in given.items()}
        try:
            value = eval(code, dict(names))
            results = _as_arrays(value if isinstance(value, tuple) else (value,), op)
        except NameError as error:
            raise ValueError(
                say(
                    "check/reference-name",
                    "--ref {expression!r} fails: {kind}: {error}. It can use {names}",
                    expression=expression,
                    kind=type(error).__name__,
                    error=error,
                    names=", ".join(names),
                )
            ) from None
        except Exception as error:
            raise ValueError(
                say(
                    "check/reference-fails",
                    "--ref {expression!r} fails: {kind}: {error}",
                    expression=expression,
                    kind=type(error).__name__,
                    error=error,
                )
            ) from None
        if any(result.dtype.kind in "OUSc" for result in each_array(results)):
            raise ValueError(
                say(
                    "check/reference-not-real",
                    "--ref {expression!r} must give real numbers, as np.abs({input}) does",
                    expression=expression,
                    input=op.inputs[0],
                )
            )
        if len(results) != len(op.outputs):
            raise ValueError(
                say(
                    "check/reference-count",
                    "--ref must give one result for each output ({outputs}), not {given}",
                    outputs=", ".join(op.outputs),
                    given=len(results),
                )
            )
        return results

    return reference


class _Printed(io.StringIO):
    """Keeps the start of what is printed, and says if there was more."""

    def write(self, text: str) -> int:
        room = _KEPT_OUTPUT - self.tell()
        if room >= 0:
            super().write(text[:room])
            if len(text) > room:
                note = say("check/output-cut", "[output cut after {most:,} characters]", most=_KEPT_OUTPUT)
                super().write(f"\n{note}\n")
        return len(text)


def _verify_project(args: argparse.Namespace) -> int:
    from ..cpp import load_operator  # the other commands need no C++ bridge

    if not args.path:
        raise ValueError(say("check/empty-path", "PATH is empty"))
    page = None if args.html is None else Path(os.path.expanduser(args.html))
    if page:
        from ..figures import report as html  # loads Plotly

        html.require_writable(page)
    chip = {} if args.chip is None else {"chip": chips.chip(args.chip)}
    with contextlib.redirect_stdout(_Printed()) as printed:
        op: Any = load_operator(args.path)
        _require_known_dtypes(args.dtype or [], op)
        _require_lists_to_be_dynamic(args.shape or [], op)
        attributes = _attributes(args.attr or [], op.attributes)
        report = verify(
            op,
            _reference(args.ref, op, op.attributes | attributes),
            args.shape and _sizes(args.shape, op.inputs),
            args.dtype,
            low=args.range[0],
            high=args.range[1],
            rtol=args.tolerance if args.rtol is None else args.rtol,
            atol=args.tolerance if args.atol is None else args.atol,
            attrs=attributes | chip,
            list_length=args.list_length,
        )
    operator = f"{op.__name__}({', '.join(op.inputs)})"
    if report.run:
        title = say(
            "check/title-with-chip",
            "{operator} against {reference}, on {chip}",
            operator=operator,
            reference=args.ref,
            chip=report.run.chip,
        )
    else:
        title = say("check/title", "{operator} against {reference}", operator=operator, reference=args.ref)
    print(f"{title}\n{report!r}", flush=True)
    if page:
        html.write(page, title, report, printed.getvalue())
        print()
        print(say("check/wrote", "wrote {page}", page=page))
    elif printed.getvalue():
        print()
        print(
            say("check/output-left-out", "What the operator printed is left out here; --html FILE shows it.")
        )
    return 0 if report.passed else 1


def execute(args: argparse.Namespace) -> int:
    """The exit status. 1 means that the operator is wrong, so whatever else goes wrong is 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal has ✓ and ✗
    try:
        return _verify_project(args)
    except KeyboardInterrupt:
        return 130
    except KernelError as error:
        message = say("check/not-built", "{path} cannot be built\n{error}", path=args.path, error=error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except (ValueError, TypeError) as error:
        message = str(error)
    except Exception as error:
        message = f"{type(error).__name__}: {error}"
    print(say("check/error", "workbench check: error: {cause}", cause=message), file=sys.stderr)
    return 2
