"""One case of `verify`: making its data, launching the operator, and comparing the results."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..machine.dtypes import DType
from ..messages import say
from ..results.errors import BuildError, KernelError
from ..results.run import Run
from .auditing import audited
from .inputs import as_input, for_operator, for_reference, made_by, random_array, random_list, room_for
from .kernel import Kernel
from .lists import ArrayList
from .operators import Operator, against_references

_OF_THE_LAUNCH = ("chip", "cores", "limit")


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


def taken_by(reference: Callable[..., Any], count: int, attributes: Mapping[str, Any]) -> dict[str, Any]:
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


def _input_names(op: Any, count: int) -> list[str]:
    """A plain function's inputs have the names of its first parameters."""
    if isinstance(op, Operator):
        return op.inputs
    parameters = inspect.signature(op).parameters.values()
    names = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD][:count]
    return names + [str(place) for place in range(len(names), count)]


class Data(NamedTuple):
    """What one case gives the operator, and what it expects back."""

    types: tuple[DType, ...]
    size: Any
    inputs: list[Any]
    results: list[Any]


@dataclass
class Trials:
    """An operator, its reference, and all that their cases share. The fields are the arguments of `verify`."""

    op: Callable[..., Run]
    reference: Callable[..., Any]
    low: float = -2
    high: float = 2
    rtol: float | None = None
    atol: float | None = None
    seed: int = 0
    list_length: int = 3
    options: Mapping[str, Any] = field(default_factory=dict)
    inputs: Mapping[str, Any] = field(default_factory=dict)
    in_place: Sequence[str] = ()

    def __post_init__(self) -> None:
        op = self.op
        declared = op.attributes if isinstance(op, Operator) else {}
        self.attributes = {name: value for name, value in declared.items() if value is not None}
        self.attributes |= self.options
        self.names = _input_names(op, _input_count(op, self.reference, self.attributes))
        arguments = op.inputs + op.outputs if isinstance(op, Operator) else []
        dynamic = op.dynamic if isinstance(op, Operator) else ()
        self._dynamic = [place for place, name in enumerate(arguments) if name in dynamic]
        self.overwritten = [*self.in_place, *getattr(op, "_in_place", {}).values()]
        self._taken: dict[str, Any] = {}
        if not isinstance(self.reference, np.ufunc):
            self._taken = taken_by(self.reference, len(self.names), self.attributes)
        self._require_sense()

    def _require_sense(self) -> None:
        for low, high in [(self.low, self.high), *self._ranges().values()]:
            if not low <= high:
                raise ValueError(
                    say(
                        "verify/empty-range",
                        "the range of values is empty: low is {low} and high is {high}",
                        low=low,
                        high=high,
                    )
                )
        if self.list_length < 1:
            raise ValueError(
                say(
                    "verify/list-length",
                    "a list needs at least one array, not {length}",
                    length=self.list_length,
                )
            )
        for name in (*self.inputs, *self.in_place):
            if name not in self.names:
                raise ValueError(
                    say(
                        "verify/unknown-input",
                        "there is no input {name}; the inputs are {inputs}",
                        name=name,
                        inputs=", ".join(self.names),
                    )
                )

    def _ranges(self) -> dict[str, tuple[float, float]]:
        return {
            name: rule for name, rule in self.inputs.items() if isinstance(rule, tuple) and len(rule) == 2
        }

    def data(self, types: tuple[DType, ...], size: Any) -> Data:
        """The inputs at one size, and the reference's results for them."""
        count = len(self.names)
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
        with np.errstate(all="ignore"):
            inputs = self._inputs(types, shapes)
            results = self.reference(*map(for_reference, inputs), **self._taken)
        results = results if isinstance(results, tuple) else (results,)
        listed = [
            ArrayList(each) if place in self._dynamic else each for place, each in enumerate(results, count)
        ]
        return Data(types, size, inputs, listed)

    def _inputs(self, types: tuple[DType, ...], shapes: list[Any]) -> list[Any]:
        """The random inputs come first, and then the others in the order given, so each can use those before it."""
        rng = np.random.default_rng(self.seed)
        ranges = self._ranges()
        made: dict[str, Any] = {}
        for place, name in enumerate(self.names):
            if name in self.inputs and name not in ranges:
                continue
            low, high = ranges.get(name, (self.low, self.high))
            if place in self._dynamic:
                made[name] = random_list(rng, shapes[place], types[place], low, high, self.list_length)
            else:
                made[name] = random_array(rng, shapes[place], types[place], low, high)
        for name, value in self.inputs.items():
            if name in ranges:
                continue
            place = self.names.index(name)
            shape, dtype = shapes[place], types[place]
            if callable(value):
                known = {
                    "rng": rng,
                    "shape": (shape,) if isinstance(shape, int) else shape,
                    "dtype": dtype.dtype,
                }
                earlier = {other: for_reference(array) for other, array in made.items()}
                value = made_by(value, name, known | self.attributes | earlier)
            if value is None:
                made[name] = None
            elif place in self._dynamic:
                made[name] = ArrayList(for_operator(as_input(name, each, dtype)) for each in value)
            else:
                made[name] = as_input(name, value, dtype)
        return [made[name] for name in self.names]

    @against_references()
    def run(self, data: Data) -> Run:
        """Launch the operator, and compare. The last results are those of the inputs that it changes."""
        types, results = data.types, data.results
        inputs = [for_operator(each) for each in data.inputs]
        changed = [inputs[self.names.index(name)] for name in self.in_place]
        kept = [each for name, each in zip(self.names, inputs, strict=True) if name not in self.in_place]
        fresh = results[: len(results) - len(changed)]
        kinds = [*types[len(inputs) :], *[types[-1]] * len(fresh)]
        outputs = [room_for(result, dtype) for result, dtype in zip(fresh, kinds, strict=False)]
        try:
            run = audited(lambda: self.op(*inputs, *outputs, **self.options), kept, outputs + changed)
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
        for output, result in zip(outputs + changed, results, strict=True):
            pairs = zip(output, result, strict=True) if isinstance(output, ArrayList) else [(output, result)]
            for array, expected in pairs:
                run.expect(array, expected, self.rtol, self.atol)
        return run
