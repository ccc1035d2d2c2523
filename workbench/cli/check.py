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

import workbench

from ..host.operators import Operator
from ..host.verifier import verify
from ..machine import chips, dtypes
from ..results.errors import KernelError

_Shape = int | tuple[int, ...]
_KEPT_OUTPUT = 20_000  # characters of what the learner's code prints


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", metavar="PATH", help="a folder or ZIP that holds op_host/ and op_kernel/")
    add("--ref", required=True, metavar="EXPR", help="the right result in NumPy, such as 'np.sinh(x)'")
    add("--shape", action="append", type=_shape, help="8x2048, or NAME=8x2048 for one input; repeatable")
    add("--dtype", action="append", help="of the first input; repeatable (default: all that it takes)")
    add("--range", nargs=2, type=_number, default=(-2, 2), metavar=("LOW", "HIGH"), help="default: -2 2")
    add("--tolerance", type=_tolerance, metavar="T", help="sets --rtol and --atol (default: by dtype)")
    add("--rtol", type=_tolerance, metavar="T", help="relative tolerance")
    add("--atol", type=_tolerance, metavar="T", help="absolute tolerance")
    add("--chip", help=f"{', '.join(chips.CHIPS)} (default: from AddConfig)")
    add("--attr", action="append", type=_assignment, metavar="NAME=VALUE", help="an attribute; repeatable")
    add("--html", metavar="FILE", help="also write a report with the figures")
    parser.epilog = "Exit status: 0 if all cases pass, 1 if any fails, 2 if nothing could be checked."
    # Without this, argparse takes the values in `--range -1e3 1e3` and `--ref -x` for options.
    parser._negative_number_matcher = re.compile(r"-[^-]")


def _shape(text: str) -> tuple[str, _Shape]:
    name, _, sizes = text.rpartition("=")
    words = re.split(r"\s*[xX×*,]\s*", sizes.strip("()[], "))
    if not all(word.isdecimal() and int(word) for word in words):
        raise argparse.ArgumentTypeError(f"{text!r} is not a shape such as 16400, 8x2048 or x=8x2048")
    if re.fullmatch(r"\d{1,3}(,\d{3})+", sizes.strip()):
        raise argparse.ArgumentTypeError(
            f"{text!r} is ambiguous: write {''.join(words)} or {'x'.join(words)}"
        )
    return name.strip(), int(words[0]) if len(words) == 1 else tuple(map(int, words))


def _number(text: str) -> float:
    with contextlib.suppress(ValueError):
        if math.isfinite(number := float(text)):
            return number
    raise argparse.ArgumentTypeError(f"{text!r} is not a finite number")


def _tolerance(text: str) -> float:
    if (number := _number(text)) < 0:
        raise argparse.ArgumentTypeError(f"{text} is negative")
    return number


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name.strip(), value


def _sizes(given: list[tuple[str, _Shape]], inputs: list[str]) -> list[Any]:
    """The n-th shape of each input makes the n-th case. An input with one shape keeps it in all."""
    columns = {name: [shape for owner, shape in given if owner == name] for name, _ in given}
    plain = columns.pop("", [])
    if not columns:
        return plain
    if unknown := [name for name in columns if name not in inputs]:
        raise ValueError(f"--shape names {unknown[0]}, but the inputs are {', '.join(inputs)}")
    if not plain and (missing := [name for name in inputs if name not in columns]):
        raise ValueError(f"--shape gives no shape for {', '.join(missing)}")
    lists = [columns.get(name, plain) for name in inputs]
    count = max(map(len, lists))
    if any(len(shapes) not in (1, count) for shapes in lists):
        raise ValueError(f"--shape must give each input either one shape or {count}")
    return [[shapes[case % len(shapes)] for shapes in lists] for case in range(count)]


def _check_dtypes(names: list[str], op: Operator) -> None:
    taken = dict.fromkeys(signature[0] for signature in op.signatures)
    for name in names:
        if dtypes.find(name) not in taken:
            listed = ", ".join(each.dtype.name for each in taken)
            raise ValueError(f"--dtype {name} is not among the types of {op.__name__}: {listed}")


def _attributes(given: list[tuple[str, str]], declared: dict[str, Any]) -> dict[str, Any]:
    values = {}
    for name, text in given:
        if name not in declared:
            raise ValueError(f"--attr names {name}, but the attributes are: {', '.join(declared) or 'none'}")
        value: Any = text
        if not isinstance(declared[name], str):
            with contextlib.suppress(ValueError, SyntaxError):
                value = ast.literal_eval(text.title() if text in ("true", "false") else text.strip())
        if isinstance(declared[name], list | tuple) and isinstance(value, int):
            value = [value]
        values[name] = list(value) if isinstance(value, tuple) else value
    return values


def _reference(expression: str, op: Operator, attributes: dict[str, Any]) -> Callable[..., Any]:
    try:
        code = compile(expression.strip(), "--ref", "eval")
    except SyntaxError as error:
        raise ValueError(f"--ref {expression!r} is not a Python expression: {error.msg}") from None

    def reference(*inputs: Any) -> tuple[Any, ...]:
        given = attributes | dict(zip(op.inputs, inputs, strict=True))
        names = {"np": np, "math": math} | {n + "_" * keyword.iskeyword(n): v for n, v in given.items()}
        try:
            value = eval(code, dict(names))
            results = tuple(map(np.asarray, value if isinstance(value, tuple) else (value,)))
        except Exception as error:
            known = f". It can use {', '.join(names)}" * isinstance(error, NameError)
            raise ValueError(f"--ref {expression!r} fails: {type(error).__name__}: {error}{known}") from None
        if any(result.dtype.kind in "OUSc" for result in results):
            raise ValueError(f"--ref {expression!r} must give real numbers, as np.abs({op.inputs[0]}) does")
        if len(results) != len(op.outputs):
            raise ValueError(
                f"--ref must give one result for each output ({', '.join(op.outputs)}), not {len(results)}"
            )
        return results

    return reference


class _Printed(io.StringIO):
    """Keeps the start of what is printed."""

    def write(self, text: str) -> int:
        super().write(text[: _KEPT_OUTPUT - self.tell()])
        return len(text)


def _check(args: argparse.Namespace) -> int:
    if not args.path:
        raise ValueError("PATH is empty")
    page = None if args.html is None else Path(os.path.expanduser(args.html))
    if page:
        from ..figures import report as html  # loads Plotly

        html.check_destination(page)
    chip = {} if args.chip is None else {"chip": chips.chip(args.chip)}
    with contextlib.redirect_stdout(_Printed()) as printed:
        op: Any = workbench.load_operator(args.path)
        _check_dtypes(args.dtype or [], op)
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
        )
    title = f"{op.__name__}({', '.join(op.inputs)}) against {args.ref}"
    title += f", on {report.run.chip}" if report.run else ""
    print(f"{title}\n{report!r}", flush=True)
    if page:
        html.write(page, title, report, printed.getvalue())
        print(f"\nwrote {page}")
    elif printed.getvalue():
        print("\nWhat the operator printed is left out here; --html FILE shows it.")
    return 0 if report.passed else 1


def run(args: argparse.Namespace) -> int:
    """The exit status. 1 is a verdict on the operator, so whatever else goes wrong is 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal has ✓ and ✗
    try:
        return _check(args)
    except KeyboardInterrupt:
        return 130
    except KernelError as error:
        message = f"{args.path} cannot be built\n{error}"
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except (ValueError, TypeError) as error:
        message = str(error)
    except Exception as error:
        message = f"{type(error).__name__}: {error}"
    print(f"workbench check: error: {message}", file=sys.stderr)
    return 2
