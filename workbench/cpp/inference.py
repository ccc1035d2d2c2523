"""What InferShape, InferDataType and Follow say of an operator's outputs."""

from dataclasses import dataclass
from typing import Any

from ..checks.findings import Finding
from ..machine.faults import Fault
from ..machine.memory import GlobalArray
from ..machine.source import Site
from ..messages import Mistake
from .host import Context, Parameter, Task
from .host_enums import ELEMENT_TYPES, TYPE_NUMBERS, DataType

_UNKNOWN_SIZE, _UNKNOWN_RANK = -1, -2

# These are warnings: a call through aclnn brings its own outputs, so the operator works there all the same.
WRONG_SHAPE = Mistake(
    "host/inferred-shape",
    "{source} gives {name} the shape {inferred}, and the result has the shape {actual}.",
    "In a graph, {name} would be allocated with the inferred shape. A template's InferShape only copies the first "
    "input's, so write your own.",
    severity="warning",
)
WRONG_TYPE = Mistake(
    "host/inferred-type",
    "{source} gives {name} the type {inferred}, and the result has the type {actual}.",
    "In a graph, {name} would be allocated with the inferred type. A template's InferDataType only copies the first "
    "input's, so write your own.",
    severity="warning",
)
NOT_INFERRED = Mistake(
    "host/not-inferred",
    "{source} sets nothing for {name}.",
    "It must set every output, or the operator cannot run in a graph.",
    severity="warning",
)
INFERENCE_FAILED = Mistake(
    "host/inference-failed",
    "{source} returned a failure for these inputs.",
    "See what it checks. In a graph, the operator would not run.",
    severity="warning",
)
INFERENCE_STOPPED = Mistake(
    "host/inference-stopped",
    "the inference of shapes and types did not finish: {cause}",
    "In a graph, the operator would not run. An optional input that is left out has a null shape.",
    severity="warning",
)


@dataclass(frozen=True)
class Inferred:
    """A shape or the number of a type, and what gave it."""

    value: Any
    source: str
    site: Site


def _fits(inferred: tuple[int, ...], actual: tuple[int, ...]) -> bool:
    """A lone number may have the rank 0 or 1."""
    if inferred == (_UNKNOWN_RANK,):
        return True
    inferred, actual = inferred or (1,), actual or (1,)
    if len(inferred) != len(actual):
        return False
    return all(size in (given, _UNKNOWN_SIZE) for size, given in zip(inferred, actual, strict=True))


def _type_name(number: int) -> str:
    if number in ELEMENT_TYPES:
        return str(ELEMENT_TYPES[number])
    return next((f"DT_{each.name}" for each in DataType if each == number), str(number))


class Inference(Context):
    """One call of each of the learner's two functions. Outputs are counted on through the arrays of a list."""

    task = Task.INFER

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.shapes: dict[int, Inferred] = {}
        self.types: dict[int, Inferred] = {}
        self.failures: list[Finding] = []
        self._finished: dict[str, Site] = {}  # the functions that succeeded

    def serve(self) -> None:
        try:
            super().serve()
        except Fault as fault:
            statement = INFERENCE_STOPPED(cause=fault.statement.message)
            self.failures.append(Finding.of(statement, fault.site or self.site))
        self._follow()

    def _instances(self, is_output: bool) -> list[list[Any]]:
        """Here an index counts only the inputs that are present. An output need not have its array yet."""
        instances = super()._instances(is_output)
        if not is_output:
            return [[array for array in arrays if array is not None] for arrays in instances]
        inputs = zip(self._declared(False), self._instances(False), strict=True)
        length = next((len(arrays) for each, arrays in inputs if each.dynamic), 1)
        return [
            arrays if each.name in self._gm.arrays or not each.dynamic else [None] * length
            for each, arrays in zip(self._declared(True), instances, strict=True)
        ]

    def outputs(self) -> list[tuple[Parameter, GlobalArray | None]]:
        pairs = zip(self._declared(True), self._instances(True), strict=True)
        return [(each, array) for each, arrays in pairs for array in arrays]

    def on_instance_count(self, is_output: bool, declared: int) -> int:
        instances = self._instances(is_output)
        return len(instances[declared]) if declared < len(instances) else -1

    def on_inferred_shape(self, index: int, dims: list[Any]) -> None:
        self.shapes[index] = Inferred(tuple(dims[1:]), "InferShape", self.site)

    def on_inferred_type(self, index: int, number: int) -> None:
        self.types[index] = Inferred(number, "InferDataType", self.site)

    def on_inferred(self, function: str, status: int) -> None:
        if status:
            (self.shapes if function == "InferShape" else self.types).clear()
            self.failures.append(Finding.of(INFERENCE_FAILED(source=function), self.site))
        else:
            self._finished[function] = self.site

    def _follow(self) -> None:
        """A function overrides Follow."""
        inputs = dict(zip((each.name for each in self._declared(False)), self._instances(False), strict=True))
        owners = [each for each, _ in self.outputs()]
        for index, each in enumerate(owners):
            if not each.follows or not (arrays := inputs.get(each.follows.input)):
                continue
            array = arrays[min(index - owners.index(each), len(arrays) - 1)]
            if each.follows.shape and "InferShape" not in self.functions:
                self.shapes[index] = Inferred(tuple(array.shape), "Follow", each.follows.site)
            if each.follows.type and "InferDataType" not in self.functions:
                self.types[index] = Inferred(TYPE_NUMBERS[array.dtype], "Follow", each.follows.site)

    def disagreements(self) -> list[Finding]:
        """How the inference differs from the outputs' arrays: at most one finding for each line."""
        found = list(self.failures)
        for index, (parameter, array) in enumerate(self.outputs()):
            if array is None or parameter.same_as:
                continue
            shape, kind = self.shapes.get(index), self.types.get(index)
            if shape and not _fits(shape.value, tuple(array.shape)):
                statement = WRONG_SHAPE(
                    source=shape.source, name=array.name, inferred=shape.value, actual=tuple(array.shape)
                )
                found.append(Finding.of(statement, shape.site))
            if kind and kind.value != TYPE_NUMBERS[array.dtype]:
                statement = WRONG_TYPE(
                    source=kind.source, name=array.name, inferred=_type_name(kind.value), actual=array.dtype
                )
                found.append(Finding.of(statement, kind.site))
            for function, result in (("InferShape", shape), ("InferDataType", kind)):
                if function in self._finished and not result:
                    statement = NOT_INFERRED(source=function, name=array.name)
                    found.append(Finding.of(statement, self._finished[function]))
        return list({(each.site, each.hint): each for each in reversed(found)}.values())[::-1]
