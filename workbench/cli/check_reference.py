"""What `--ref` says is right."""

from __future__ import annotations

import keyword
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..host.lists import ArrayList, each_array
from ..host.operators import Operator
from ..messages import say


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


def reference_of(expression: str, op: Operator, attributes: dict[str, Any]) -> Callable[..., Any]:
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
