"""The host program of an operator project: it declares the operator, and plans one launch when asked."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Any

import numpy as np

from ..checks.findings import Finding
from ..host.lists import members_of
from ..machine.chips import Chip
from ..machine.faults import Fault
from ..machine.launch import MAX_BLOCKS
from ..machine.source import Site
from ..messages import say
from . import mistakes
from .arena import Arena
from .child import Child, text_of
from .diagnostics import Sources
from .host_calls import HostCalls
from .host_enums import TYPE_NUMBERS, Option
from .host_planners import Planners

_STORED_AS = {"Int": np.int64, "Float": np.float32, "Bool": np.bool_}
_MAX_WORKSPACE = 2**30


class Task(IntEnum):
    """What the program is to do once it has declared its operators, as in wb_registry.h."""

    DECLARE, PLAN, INFER = range(3)


@dataclass(frozen=True)
class Follows:
    """The input from which an output takes its shape, its type, or both."""

    input: str
    shape: bool
    type: bool
    site: Site


@dataclass
class Parameter:
    """An input or output of the operator, with the numbers of the element types that it takes."""

    name: str
    is_output: bool
    optional: bool = False
    dynamic: bool = False
    same_as: str = ""  # for an output, the input that has its name and so is the same array
    types: list[int] = field(default_factory=list)
    follows: Follows | None = None


@dataclass
class Attribute:
    """An attribute of the operator. Its kind is Int, Float, Bool or String, or a list such as ListInt."""

    kind: str = "Int"
    default: Any = None

    def encode(self, name: str, value: Any) -> tuple[bytes, int]:
        """The bytes that the host keeps a value in, and its length if it is a list."""
        if self.kind == "String" and isinstance(value, str):
            return value.encode(), -1
        if self.kind == "ListListInt" and isinstance(value, list | tuple | np.ndarray):
            rows = [Attribute("ListInt").encode(name, row) for row in value]
            words = b"".join(np.int64(length).tobytes() + items for items, length in rows)
            return words, len(words) // 8
        stored = _STORED_AS.get(self.kind.removeprefix("List"))
        is_list = self.kind.startswith("List")
        given = np.asarray(value)
        numpy_kinds = "biuf" if stored is np.float32 else "biu"
        right_shape = given.ndim == (1 if is_list else 0)
        right_type = given.size == 0 or given.dtype.kind in numpy_kinds
        if not (stored and right_shape and right_type):
            raise TypeError(
                say(
                    "cpp/attribute-kind",
                    "attribute {name} is declared as {kind}, and cannot be {value!r}",
                    name=name,
                    kind=self.kind,
                    value=value,
                )
            )
        return given.astype(stored).tobytes(), len(given) if is_list else -1


@dataclass
class Declaration:
    """What one OpDef says."""

    parameters: list[Parameter] = field(default_factory=list)
    attributes: dict[str, Attribute] = field(default_factory=dict)
    socs: list[str] = field(default_factory=list)
    functions: set[str] = field(default_factory=set)  # which of InferShape and InferDataType it has


class OpDef(Child):
    """What the OpDefs and the tiling macros say while the program starts."""

    def __init__(self, program: Path, sources: Sources, site: Site, arena: Arena | None = None) -> None:
        super().__init__(program, sources, arena, site)
        self.names: list[str] = []
        self.declarations: dict[str, Declaration] = defaultdict(Declaration)
        self._current = Declaration()
        # The fields of each tiling struct: name, type and array length.
        self.structs: dict[str, list[tuple[str, str, int]]] = defaultdict(list)
        self.bindings: dict[str, str] = {}

    @property
    def parameters(self) -> list[Parameter]:
        return self._current.parameters

    def on_operator(self, name: str) -> None:
        self.names.append(name)
        self._current = self.declarations[name]

    def on_function(self, operator: str, function: str) -> None:
        self.declarations[operator].functions.add(function)

    def on_follow(self, name: str, shape: bool, kind: bool) -> None:
        output = self.parameters[-1]
        output.follows = Follows(name, shape, kind, self.site)
        for each in self.parameters:
            if kind and each.name == name and not output.types:
                output.types = list(each.types)

    def on_tensor(self, name: str, is_output: bool) -> None:
        self.parameters.append(Parameter(name, is_output))
        namesakes = [parameter for parameter in self.parameters if parameter.name == name]
        if len(namesakes) > 1:
            output = namesakes[1] if is_output else namesakes[0]
            output.name, output.same_as = f"{name}_ref", name

    def on_param_type(self, option: int) -> None:
        self.parameters[-1].optional = option == Option.OPTIONAL
        self.parameters[-1].dynamic = option == Option.DYNAMIC

    def on_data_type(self, number: int) -> None:
        parameter = self.parameters[-1]
        if parameter.follows is None or not parameter.follows.type:
            parameter.types.append(number)

    def on_attr(self, name: str) -> None:
        self._attribute = self._current.attributes[name] = Attribute()

    def on_attr_kind(self, kind: str, default: Any = None) -> None:
        self._attribute.kind = kind
        self._attribute.default = text_of(default) if type(default) is str else default

    def on_attr_items(self, *values: Any) -> None:
        self._attribute.default = [*(self._attribute.default or ()), *values]

    def on_attr_row(self) -> None:
        self._attribute.default.append([])

    def on_attr_row_item(self, value: int) -> None:
        self._attribute.default[-1].append(value)

    def on_config(self, soc: str) -> None:
        self._current.socs.append(soc)

    def on_field(self, struct: str, name: str, kind: str, count: int) -> None:
        self.structs[struct].append((name, kind, count))

    def on_bind(self, operator: str, struct: str) -> None:
        self.bindings[operator] = struct

    def on_task(self, operator: str) -> Task:
        return Task.DECLARE


class Context(OpDef, HostCalls):
    """The answers for one call of an operator: its arrays, its attributes and the chip."""

    task: Task

    def __init__(
        self,
        program: Path,
        sources: Sources,
        site: Site,
        operator: str,
        arena: Arena,
        chip: Chip,
        values: list[tuple[bytes, int]],
    ) -> None:
        super().__init__(program, sources, site, arena)
        self._gm, self._chip, self._values = arena, chip, values
        self._operator = operator
        self.template: tuple[int, ...] = ()
        self.warnings: list[Finding] = []
        self._planners = Planners(chip, self.warnings)
        self._results: dict[str, Any] = {}  # of the latest host function

    def on_task(self, operator: str) -> Task:
        self._current = self.declarations[self._operator]
        return self.task if operator == self._operator else Task.DECLARE

    @property
    def functions(self) -> set[str]:
        return self._current.functions

    def _declared(self, is_output: bool) -> list[Parameter]:
        return [each for each in self.parameters if each.is_output == is_output]

    def _instances(self, is_output: bool) -> list[list[Any]]:
        """The arrays of each input, or output. A dynamic one has any number, and one that is left out has a None."""
        arrays = self._gm.arrays
        return [
            members_of(each.name, arrays.values()) if each.dynamic else [arrays.get(each.name)]
            for each in self._declared(is_output)
        ]

    def _array(self, is_output: bool, index: int) -> Any:
        """An index counts on through the arrays of a list."""
        arrays = [array for instances in self._instances(is_output) for array in instances]
        return arrays[index] if index < len(arrays) else None

    # The questions of wb_context.h. -1 means that there is no such thing.

    def on_tensor_count(self, is_output: bool) -> int:
        return sum(map(len, self._instances(is_output)))

    def on_declared_count(self, is_output: bool) -> int:
        return len(self._instances(is_output))

    def on_instance_start(self, is_output: bool, declared: int) -> int:
        return sum(map(len, self._instances(is_output)[:declared]))

    def on_instance_count(self, is_output: bool, declared: int) -> int:
        instances = self._instances(is_output)
        return sum(array is not None for array in instances[declared]) if declared < len(instances) else -1

    def on_rank(self, is_output: bool, index: int) -> int:
        array = self._array(is_output, index)
        return -1 if array is None else len(array.shape)

    def on_dim(self, is_output: bool, index: int, axis: int) -> Any:
        return self._array(is_output, index).shape[axis]

    def on_type(self, is_output: bool, index: int) -> int:
        return TYPE_NUMBERS[self._array(is_output, index).dtype]

    def on_address(self, is_output: bool, index: int) -> int:
        return self._gm.address(self._array(is_output, index))

    def on_attr_count(self) -> int:
        return len(self._values)

    def on_attr_size(self, index: int) -> int:
        return len(self._values[index][0]) if index < len(self._values) else -1

    def on_attr_byte(self, index: int, at: int) -> int:
        return self._values[index][0][at]

    def on_attr_length(self, index: int) -> int:
        return self._values[index][1]

    def on_template_key(self, *values: int) -> int:
        self.template = values
        low_bytes = bytes(value % 256 for value in values[:8])
        return int.from_bytes(low_bytes, "little")

    def on_defaults(self) -> None:
        self.warnings.append(Finding.of(mistakes.TILING_DEFAULTS(), self.site))


class Plan(Context):
    """One call of the learner's tiling function."""

    task = Task.PLAN

    def serve(self) -> None:
        try:
            super().serve()
        except Fault as fault:
            raise self._planners.cause_of(fault) from None

    def on_no_tiling(self) -> None:
        raise Fault(mistakes.NO_TILING_FUNCTION())

    def on_planned(self, status: int, blocks: int, key: int, workspace: int, data: list[Any]) -> None:
        if status:
            raise Fault(mistakes.TILING_FAILED())
        if not 1 <= blocks <= MAX_BLOCKS:
            raise Fault(mistakes.BLOCK_COUNT(blocks=blocks, most=MAX_BLOCKS))
        if workspace > _MAX_WORKSPACE:
            raise Fault(mistakes.HUGE_WORKSPACE(nbytes=workspace))
        self.blocks, self.key, self.workspace, self.data = blocks, key, workspace, bytes(data[1:])
