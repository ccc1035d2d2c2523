"""The Python on the command line: what `--ref` says is right, and what `--input` says an input is."""

from __future__ import annotations

import inspect
import keyword
import math
import os
import re
import runpy
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ..host.lists import ArrayList, each_array
from ..host.operators import Operator
from ..host.trials import taken_by
from ..messages import say
from .check_golden import is_data_file

_PYTHON_FILE = re.compile(r"(.+\.py)(?::(\w+))?")
_RANGE = re.compile(r"(.*\d)\s*\.\.\s*(.+)")


def _variable(name: str) -> str:
    """What an expression calls an input or an attribute."""
    return f"{name}_" if keyword.iskeyword(name) else name


def _failure(option: str, text: str, error: BaseException) -> ValueError:
    return ValueError(
        say(
            "check/reference-fails",
            "{option} {expression!r} fails: {kind}: {error}",
            option=option,
            expression=text,
            kind=type(error).__name__,
            error=error,
        )
    )


class Expression:
    """Python from the command line. Its errors name the option."""

    def __init__(self, option: str, text: str) -> None:
        self._option, self._text = option, text
        try:
            self._code = compile(text.strip(), option, "eval")
        except SyntaxError as error:
            raise ValueError(
                say(
                    "check/reference-syntax",
                    "{option} {expression!r} is not a Python expression: {cause}",
                    option=option,
                    expression=text,
                    cause=error.msg,
                )
            ) from None

    def __call__(self, /, **given: Any) -> Any:
        names = {"np": np, "math": math} | {_variable(name): value for name, value in given.items()}
        try:
            return eval(self._code, dict(names))
        except NameError as error:
            raise ValueError(
                say(
                    "check/reference-name",
                    "{option} {expression!r} fails: {kind}: {error}. It can use {names}",
                    option=self._option,
                    expression=self._text,
                    kind=type(error).__name__,
                    error=error,
                    names=", ".join(names),
                )
            ) from None
        except (Exception, SystemExit) as error:
            raise _failure(self._option, self._text, error) from None


def input_rule(name: str, text: str) -> Any:
    """A file's path, a range, or an expression."""
    if is_data_file(text):
        return Path(os.path.expanduser(text))
    if bounds := _RANGE.fullmatch(text.strip()):
        with suppress(ValueError):
            low, high = map(float, bounds.groups())
            if math.isfinite(high - low):
                return low, high
    return Expression(f"--input {name}", text)


def _function_in(file: str, name: str | None) -> Callable[..., Any]:
    """The one so named, or else `reference`, or else the only one that the file defines."""
    path = os.path.abspath(os.path.expanduser(file))
    sys.path.insert(0, os.path.dirname(path))
    try:
        names = runpy.run_path(path, run_name="reference")
    except (Exception, SystemExit) as error:
        raise _failure("--ref", file, error) from None
    finally:
        sys.path.remove(os.path.dirname(path))
    own = [
        key for key, value in names.items() if inspect.isfunction(value) and value.__module__ == "reference"
    ]
    chosen = name or (own[0] if len(own) == 1 and "reference" not in names else "reference")
    if not callable(names.get(chosen)):
        raise ValueError(
            say(
                "check/no-function",
                "{file} has no function {name}. Define it, or name another with {file}:NAME. It has: {functions}",
                file=file,
                name=chosen,
                functions=", ".join(own) or "-",
            )
        )
    function: Callable[..., Any] = names[chosen]
    return function


class Reference:
    """An expression or a file's function, read once for all the projects."""

    def __init__(self, text: str) -> None:
        self._text = text
        if is_data_file(text):
            raise ValueError(say("check/use-golden", "{file} holds data: give it to --golden", file=text))
        file = _PYTHON_FILE.fullmatch(text)
        self._function = _function_in(file[1], file[2]) if file else Expression("--ref", text)

    def _value(self, inputs: dict[str, Any], attributes: Mapping[str, Any]) -> Any:
        if isinstance(self._function, Expression):
            given = {**attributes, **inputs}
            given.setdefault("inputs", list(inputs.values()))
            return self._function(**given)
        named = {_variable(name): value for name, value in attributes.items()}
        try:
            return self._function(*inputs.values(), **taken_by(self._function, len(inputs), named))
        except (Exception, SystemExit) as error:
            raise _failure("--ref", self._text, error) from None

    def of(self, op: Operator, attributes: Mapping[str, Any], outputs: Sequence[str]) -> Callable[..., Any]:
        """The function from this operator's inputs to an array for each output, or a list for a dynamic one."""
        lists = [place for place, name in enumerate(outputs) if name in op.dynamic]

        def reference(*inputs: Any) -> tuple[Any, ...]:
            value = self._value(dict(zip(op.inputs, inputs, strict=True)), attributes)
            try:
                results = tuple(
                    ArrayList(map(np.asarray, each)) if place in lists else np.asarray(each)
                    for place, each in enumerate(value if isinstance(value, tuple) else (value,))
                )
            except (ValueError, TypeError) as error:
                raise _failure("--ref", self._text, error) from None
            self._require_results(results, op, outputs)
            return results

        return reference

    def _require_results(self, results: tuple[Any, ...], op: Operator, outputs: Sequence[str]) -> None:
        if any(result.dtype.kind in "OUSc" for result in each_array(results)):
            raise ValueError(
                say(
                    "check/reference-not-real",
                    "--ref {expression!r} must give real numbers, as np.abs({input}) does",
                    expression=self._text,
                    input=op.inputs[0],
                )
            )
        if not outputs:
            raise ValueError(
                say(
                    "check/no-outputs",
                    "the operator has no output: name the input that it changes with --in-place",
                )
            )
        if len(results) != len(outputs):
            raise ValueError(
                say(
                    "check/reference-count",
                    "--ref must give one result for each output ({outputs}), not {given}",
                    outputs=", ".join(outputs),
                    given=len(results),
                )
            )
