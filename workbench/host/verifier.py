"""Trying an operator against NumPy at the sizes where kernels break."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ..machine.dtypes import Array, DType
from ..machine.memory import POISON, UNLIKELY_INTEGER
from ..messages import say
from ..results.errors import BuildError, KernelError
from ..results.run import Run
from .auditing import audited
from .cases import ROUND, awkward_sizes
from .kernel import Kernel
from .lists import ArrayList
from .operators import Operator, against_references, signature_of
from .progress_bar import in_steps
from .report import Case, Report

_OF_THE_LAUNCH = ("chip", "cores", "limit")


def random_array(
    rng: np.random.Generator, shape: Any, dtype: DType, low: float = -2, high: float = 2
) -> Array:
    if dtype.is_float:
        return np.asarray(rng.uniform(low, high, shape)).astype(dtype.dtype)
    least, most = (
        (0, 1) if dtype.dtype.kind == "b" else (np.iinfo(dtype.dtype).min, np.iinfo(dtype.dtype).max)
    )
    bounds = (min(max(int(bound), least), most) for bound in (np.ceil(low), np.floor(high)))
    return np.asarray(rng.integers(*bounds, size=shape, endpoint=True)).astype(dtype.dtype)  # type: ignore[call-overload]


def poisoned(shape: Any, dtype: DType) -> Array:
    """An output in which an element that nobody wrote will show: NaN, or an unlikely integer."""
    array = np.empty(shape, dtype.dtype)
    array.reshape(-1).view(np.uint8)[:] = POISON if dtype.is_float else UNLIKELY_INTEGER
    return array


def widened(array: Array) -> Array:
    """An input as a reference gets it."""
    if array.dtype.kind == "b":
        return array
    return array.astype(np.int64 if array.dtype.kind in "iu" else np.float64)


def _random_list(
    rng: np.random.Generator, shape: Any, dtype: DType, low: float, high: float, length: int
) -> ArrayList:
    """A dynamic input: one array for each of a list of shapes, or `length` arrays of one shape."""
    shapes = shape if isinstance(shape, list) else [shape] * length
    return ArrayList(random_array(rng, each, dtype, low, high) for each in shapes)


def _for_reference(given: Array | ArrayList) -> Any:
    return [widened(array) for array in given] if isinstance(given, ArrayList) else widened(given)


def _room_for(result: Any, dtype: DType) -> Array | ArrayList:
    if isinstance(result, ArrayList):
        return ArrayList(poisoned(np.shape(each) or 1, dtype) for each in result)
    return poisoned(np.shape(result) or 1, dtype)


def _dynamic_places(op: Any) -> list[int]:
    """Which of an operator's arguments are lists."""
    names = op.inputs + op.outputs if isinstance(op, Operator) else []
    return [place for place, name in enumerate(names) if name in op.dynamic]


def _input_count(op: Any, reference: Callable[..., Any], attributes: Mapping[str, Any]) -> int:
    if isinstance(op, Operator):
        return len(op.inputs)
    if isinstance(op, Kernel) or not callable(op):
        raise TypeError(
            say(
                "verify/not-an-operator",
                "verify takes an operator, or a function such as lambda x, y: kernel[8](x, y, x.size)",
            )
        )
    if isinstance(reference, np.ufunc):
        return reference.nin
    parameters = inspect.signature(reference).parameters.values()
    return sum(
        p.default is p.empty and p.kind is not p.VAR_KEYWORD and p.name not in attributes for p in parameters
    )


def _taken_by(reference: Callable[..., Any], count: int, attributes: Mapping[str, Any]) -> dict[str, Any]:
    """The attributes that a reference has parameters for, after its inputs. `**kwargs` takes all but the launch's own."""
    try:
        parameters = list(inspect.signature(reference).parameters.values())
    except (TypeError, ValueError):  # a function written in C need not tell
        return {}
    inputs = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD][:count]
    named = [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    if any(p.kind is p.VAR_KEYWORD for p in parameters):
        named += [name for name in attributes if name not in _OF_THE_LAUNCH]
    return {name: value for name, value in attributes.items() if name in named and name not in inputs}


@against_references()
def verify(
    op: Callable[..., Run],
    reference: Callable[..., Any],
    sizes: Sequence[Any] | None = None,
    dtypes: Sequence[Any] | None = None,
    *,
    low: float = -2,
    high: float = 2,
    rtol: float | None = None,
    atol: float | None = None,
    seed: int = 0,
    attrs: Mapping[str, Any] | None = None,
    list_length: int = 3,
    **options: Any,
) -> Report:
    """Run `op(*inputs, *outputs, **options)` on seeded random data, and compare with `reference(*inputs)`.

    A size is a length or a shape for all inputs, or a list with a shape for each. The outputs take the
    shapes of the reference's results. By default, all of the operator's dtypes are tried at awkward sizes.
    `attrs` passes on attributes whose names this function takes for itself, such as `rtol`.
    A dynamic input is `list_length` arrays of its shape, or has a list of shapes. The reference gets it as a
    list, and returns a list for a dynamic output.
    The reference gets those attributes for which it has a parameter.
    """
    declared = op.attributes if isinstance(op, Operator) else {}
    attributes = {name: value for name, value in declared.items() if value is not None}
    attributes |= options | dict(attrs or {})
    count = _input_count(op, reference, attributes)
    for_reference = {} if isinstance(reference, np.ufunc) else _taken_by(reference, count, attributes)
    if not low <= high:
        raise ValueError(
            say(
                "verify/empty-range",
                "the range of values is empty: low is {low} and high is {high}",
                low=low,
                high=high,
            )
        )
    if any(given is not None and (isinstance(given, str) or not len(given)) for given in (sizes, dtypes)):
        raise ValueError(
            say("verify/empty-list", "sizes and dtypes must each be a list with at least one entry")
        )

    if list_length < 1:
        raise ValueError(
            say("verify/list-length", "a list needs at least one array, not {length}", length=list_length)
        )
    dynamic = _dynamic_places(op)

    def attempt(types: tuple[DType, ...], size: Any) -> Run:
        shapes = size if isinstance(size, list) else [size] * count
        if len(shapes) != count:
            raise ValueError(
                say(
                    "verify/shape-count",
                    "{size} gives {given} shapes for {count} inputs",
                    size=size,
                    given=len(shapes),
                    count=count,
                )
            )
        rng = np.random.default_rng(seed)
        inputs = [
            _random_list(rng, shape, dtype, low, high, list_length)
            if place in dynamic
            else random_array(rng, shape, dtype, low, high)
            for place, (shape, dtype) in enumerate(zip(shapes, types, strict=False))
        ]
        with np.errstate(all="ignore"):
            results = reference(*map(_for_reference, inputs), **for_reference)
        results = results if isinstance(results, tuple) else (results,)
        results = [ArrayList(each) if place in dynamic else each for place, each in enumerate(results, count)]
        kinds = [*types[count:], *[types[-1]] * len(results)]
        outputs = [_room_for(result, dtype) for result, dtype in zip(results, kinds, strict=False)]
        try:
            run = audited(lambda: op(*inputs, *outputs, **options, **(attrs or {})), inputs, outputs)
        except BuildError:
            raise
        except KernelError as error:
            return error.run
        if not isinstance(run, Run):
            raise TypeError(
                say(
                    "verify/not-a-run",
                    "the operator must return the Run of its launch, not {kind}",
                    kind=type(run).__name__,
                )
            )
        for output, result in zip(outputs, results, strict=True):
            pairs = zip(output, result, strict=True) if isinstance(output, ArrayList) else [(output, result)]
            for array, expected in pairs:
                run.expect(array, expected, rtol, atol)
        return run

    report = Report()
    for types in in_steps(_signatures(op, dtypes, count)):
        if sizes is None:
            probe = attempt(types, ROUND)
            tried: Sequence[Any] = awkward_sizes(probe, types[0])
        else:
            probe = None
            tried = sizes
        for size in in_steps(tried):
            size = int(size) if isinstance(size, np.integer) else size
            run = probe if probe and size == ROUND else attempt(types, size)
            if report.passed:
                report.run = run
            name = "/".join(dict.fromkeys(str(dtype) for dtype in types))
            report.cases.append(Case(name, size, run.passed, run.verdict, run.findings))
    return report


def _signatures(op: Any, wanted: Sequence[Any] | None, count: int) -> list[tuple[DType, ...]]:
    if not isinstance(op, Operator):
        each = ("float16", "float32") if wanted is None else wanted
        return [signature_of(t, len(t) if isinstance(t, tuple) else count + 1) for t in each]
    if wanted is None:
        return op.signatures
    asked = [signature_of(each, len(op.inputs + op.outputs)) for each in wanted]
    return [known for one in asked for known in [s for s in op.signatures if s[0] is one[0]] or [one]]
