"""The host program of an operator project: it declares the operator, and plans one launch when asked."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..checks.findings import Finding
from ..machine.chips import Chip
from ..machine.faults import Fault
from ..machine.launch import MAX_BLOCKS
from ..machine.source import Site
from .arena import Arena
from .child import Child, text_of
from .diagnostics import Sources
from .host_enums import ELEMENT_TYPES, TYPE_NUMBERS, CoreMemType, Option, SocVersion

_STORED_AS = {"Int": np.int64, "Float": np.float32, "Bool": np.bool_}


@dataclass
class Parameter:
    name: str
    is_output: bool
    optional: bool = False
    dynamic: bool = False
    types: list[int] = field(default_factory=list)


@dataclass
class Attribute:
    kind: str = "Int"
    default: Any = None

    def encode(self, name: str, value: Any) -> tuple[bytes, int]:
        """The bytes that the host keeps a value in, and its length if it is a list."""
        if self.kind == "String" and isinstance(value, str):
            return value.encode(), -1
        stored, is_list = _STORED_AS.get(self.kind.removeprefix("List")), self.kind.startswith("List")
        given = np.asarray(value)
        if (
            not stored
            or given.ndim != is_list
            or (given.size and given.dtype.kind not in "biu" + "f" * (stored is np.float32))
        ):
            raise TypeError(f"attribute {name} is declared as {self.kind}, and cannot be {value!r}")
        return given.astype(stored).tobytes(), len(given) if is_list else -1


class Declaration(Child):
    """What the OpDef and the tiling macros say while the program starts."""

    def __init__(self, program: Path, sources: Sources, site: Site, arena: Arena | None = None) -> None:
        super().__init__(program, sources, arena, site)
        self.names: list[str] = []
        self.parameters: list[Parameter] = []
        self.attributes: dict[str, Attribute] = {}
        self.socs: list[str] = []
        self.structs: dict[str, list[tuple[str, str, int]]] = defaultdict(
            list
        )  # fields: name, type, array length
        self.bindings: dict[str, str] = {}

    def on_operator(self, name: str) -> None:
        self.names.append(name)

    def on_tensor(self, name: str, is_output: bool) -> None:
        taken = any(parameter.name == name for parameter in self.parameters)
        self.parameters.append(Parameter(name + "_ref" * taken, is_output))

    def on_param_type(self, option: int) -> None:
        self.parameters[-1].optional = option == Option.OPTIONAL
        self.parameters[-1].dynamic = option == Option.DYNAMIC

    def on_data_type(self, number: int) -> None:
        self.parameters[-1].types.append(number)

    def on_attr(self, name: str) -> None:
        self._attribute = self.attributes[name] = Attribute()

    def on_attr_kind(self, kind: str, default: Any = None) -> None:
        self._attribute.kind, self._attribute.default = (
            kind,
            text_of(default) if type(default) is str else default,
        )

    def on_attr_items(self, *values: Any) -> None:
        self._attribute.default = [*(self._attribute.default or ()), *values]

    def on_config(self, soc: str) -> None:
        self.socs.append(soc)

    def on_field(self, struct: str, name: str, kind: str, count: int) -> None:
        self.structs[struct].append((name, kind, count))

    def on_bind(self, operator: str, struct: str) -> None:
        self.bindings[operator] = struct

    def on_planning(self) -> bool:
        return self.arena is not None


class Plan(Declaration):
    """One run of the learner's tiling function."""

    def __init__(
        self,
        program: Path,
        sources: Sources,
        site: Site,
        arena: Arena,
        chip: Chip,
        values: list[tuple[bytes, int]],
    ) -> None:
        super().__init__(program, sources, site, arena)
        self._gm, self._chip, self._values = arena, chip, values
        self.template: tuple[int, ...] = ()
        self.warnings: list[Finding] = []

    def _array(self, is_output: bool, index: int) -> Any:
        names = [parameter.name for parameter in self.parameters if parameter.is_output == is_output]
        return self._gm.arrays.get(names[index]) if index < len(names) else None

    # The questions of wb_context.h. -1 means that there is no such thing.

    def on_tensor_count(self, is_output: bool) -> int:
        return sum(parameter.is_output == is_output for parameter in self.parameters)

    def on_rank(self, is_output: bool, index: int) -> int:
        array = self._array(is_output, index)
        return -1 if array is None else len(array.shape)

    def on_dim(self, is_output: bool, index: int, axis: int) -> Any:
        return self._array(is_output, index).shape[axis]

    def on_type(self, is_output: bool, index: int) -> int:
        return TYPE_NUMBERS[self._array(is_output, index).dtype]

    def on_address(self, is_output: bool, index: int) -> int:
        return self._gm.address(self._array(is_output, index))

    def on_type_size(self, number: int) -> int:
        return ELEMENT_TYPES[number].itemsize if number in ELEMENT_TYPES else -1

    def on_attr_count(self) -> int:
        return len(self._values)

    def on_attr_size(self, index: int) -> int:
        return len(self._values[index][0]) if index < len(self._values) else -1

    def on_attr_byte(self, index: int, at: int) -> int:
        return self._values[index][0][at]

    def on_attr_length(self, index: int) -> int:
        return self._values[index][1]

    def on_memory_size(self, memory: int) -> int:
        sizes = {
            CoreMemType.L0_A: self._chip.l0a,
            CoreMemType.L0_B: self._chip.l0b,
            CoreMemType.L0_C: self._chip.l0c,
            CoreMemType.L1: self._chip.l1,
            CoreMemType.L2: self._chip.l2,
            CoreMemType.UB: self._chip.ub,
            CoreMemType.HBM: self._chip.device_memory,
        }
        return sizes[CoreMemType(memory)]

    def on_cores(self, kind: str) -> int:
        return self._chip.cores(kind)

    def on_soc(self) -> int:
        return SocVersion.ASCEND910B if self._chip.family == "910B" else SocVersion.ASCEND310B

    def on_template_key(self, *values: int) -> int:
        self.template = values
        return sum(value % 256 << 8 * place for place, value in enumerate(values[:8]))

    def on_defaults(self) -> None:
        message = "this struct has default values, which are ignored: a tiling struct starts as zeros."
        self.warnings.append(Finding("uninitialized", "warning", self.site, message, "Set every field here."))

    def on_too_wide(self, name: str, value: int, kind: str) -> None:
        message = f"tiling field {name} is set to {value:,}, which a {kind} cannot hold. The kernel would see it wrapped."
        raise Fault("field-range", message, "Give the field a wider type.")

    def on_no_tiling(self) -> None:
        raise Fault(
            "host", "the OpDef names no tiling function.", "Add AICore().SetTiling(optiling::TilingFunc)."
        )

    def on_planned(self, status: int, blocks: int, key: int, workspace: int, data: list[Any]) -> None:
        if status:
            raise Fault(
                "host", "the tiling function returned a failure for these inputs.", "See what it checks."
            )
        if not 1 <= blocks <= MAX_BLOCKS:
            message = f"the block count is {blocks:,}, and must be from 1 to {MAX_BLOCKS:,}."
            raise Fault("field-range", message, "Check what the tiling function gives to SetBlockDim.")
        if workspace > 2**30:
            raise Fault(
                "limit",
                f"the workspace is {workspace:,} B, and the emulator allows 1 GiB.",
                "Check its size.",
            )
        self.blocks, self.key, self.workspace, self.data = blocks, key, workspace, bytes(data[1:])
