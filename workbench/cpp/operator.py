"""An operator project, run as it is: the learner's own tiling function, then their kernel."""

import os
import re
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ..asc.ops.missing import unsupported
from ..checks.findings import Finding
from ..host.kernel import Setting
from ..host.operators import Operator
from ..machine import chips, dtypes
from ..machine.dtypes import Array
from ..machine.faults import Fault
from ..machine.source import Site, at_learners_line
from ..results.errors import BuildError, KernelError, host_error
from ..results.run import Run
from . import arena, toolchain
from .diagnostics import Sources, build_error
from .host import Declaration, Plan
from .host_enums import ELEMENT_TYPES, TYPE_NUMBERS, Format
from .kernel import CPP_TYPES, CppKernel, Recipe
from .project import read_operator

H = TypeVar("H", bound=Declaration)
_CHIPS = {"ascend910b": "910B1", "ascend910_93": "910B1", "ascend310b": "310B1"}
_SPELLINGS = {dtype.dtype.name: spelling for dtype, spelling in CPP_TYPES.items()}
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_KEY_IS_CONSTANT = re.compile(
    r"(constexpr|#\s*(el)?if|<)[^;{\n]*TILING_KEY_(IS|VAR)|REGISTER_TILING_FOR_TILINGKEY"
)


def _served(child: H, kind: type[KernelError]) -> H:
    try:
        child.run()
    except Fault as fault:
        raise host_error(
            Finding(fault.rule, "error", fault.site or child.site, fault.message, fault.hint), kind
        ) from None
    return child


class CppOperator(Operator):
    """`attributes` maps each attribute's name to its default, or to None if it must be given."""

    def __init__(self, sources: Sources, chip: str | chips.Chip | None) -> None:
        self._sources = sources
        self._code = {name: _COMMENT.sub("", text) for name, text in sources.files.items()}
        self._kernels: dict[Recipe, CppKernel] = {}
        self._build_host()
        declared = self._declared = _served(Declaration(self._host, sources, self._site), BuildError)
        if len(declared.names) != 1:
            message = f"op_host declares {len(declared.names)} operators: {declared.names}."
            raise build_error(
                self._site, message, "A project needs exactly one class that is registered with OP_ADD."
            )
        if any(parameter.dynamic for parameter in declared.parameters):
            fault = unsupported("a DYNAMIC input or output")
            raise build_error(self._site, fault.message, fault.hint, fault.rule)
        self.__name__ = declared.names[0]
        self._parameters = sorted(declared.parameters, key=lambda parameter: parameter.is_output)
        self.inputs, self.outputs = (
            [p.name for p in self._parameters if p.is_output == o] for o in (False, True)
        )
        self.attributes = {name: attribute.default for name, attribute in declared.attributes.items()}
        columns = [[ELEMENT_TYPES.get(number) for number in p.types] for p in self._parameters]
        rows = zip(
            *[column * max(map(len, columns)) if len(column) == 1 else column for column in columns],
            strict=False,
        )
        self.signatures = list(dict.fromkeys(tuple(filter(None, row)) for row in rows if all(row)))
        self._default_chip = chips.chip(
            chip or next((_CHIPS[s] for s in declared.socs if s in _CHIPS), "910B1")
        )

        self._entry = re.sub(r"(?<=[^A-Z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", self.__name__).lower()
        mains = [name for name in self._in("op_kernel") if "__global__" in self._code[name]] or self._in(
            "op_kernel"
        )
        self._main = next(
            (name for name in mains if Path(name).stem == self._entry), mains[0] if mains else ""
        )
        if not self._main:
            raise build_error(
                self._site,
                "op_kernel holds no .cpp file.",
                f"The kernel belongs in op_kernel/{self._entry}.cpp.",
            )

    def _in(self, folder: str) -> list[str]:
        return sorted(
            name
            for name in self._code
            if name.startswith(f"{folder}/") and name.endswith((".cpp", ".cc", ".asc"))
        )

    def _build_host(self) -> None:
        mains = self._in("op_host")
        if not mains:
            raise build_error(
                None, "op_host holds no .cpp file.", "The OpDef and the tiling function belong there."
            )
        places = (
            (name, number, line)
            for name in mains
            for number, line in enumerate(self._sources.files[name].split("\n"), 1)
        )
        name, number = next(
            ((name, number) for name, number, line in places if "TilingContext" in line), (mains[0], 1)
        )
        self._site = self._sources.site(name, number) or Site(name, number)
        mains.sort(key=lambda name: "OP_ADD" in self._code[name])
        text = toolchain.preprocess(self._sources, self._sources.files, mains, '#include "wb_host.h"')
        self._host, _ = toolchain.build(self._sources, text + "\nint main() { wb::plan(); }\n")

    def _run(self, args: tuple[Any, ...], kwargs: dict[str, Any], setting: Setting) -> Run:
        arrays = self._named(args, [parameter.name for parameter in self._parameters if parameter.optional])
        types = self._signature(arrays)
        values = self.attributes | kwargs
        for name, value in values.items():
            if name not in self.attributes or value is None:
                known = ", ".join(self.attributes) or "none"
                fault = "needs the" if name in self.attributes else "has no"
                raise TypeError(f"{self.__name__} {fault} attribute {name}; it has {known}")
        encoded = [
            attribute.encode(name, values[name]) for name, attribute in self._declared.attributes.items()
        ]
        if not self._host.exists():  # the cache was cleared
            self._build_host()
        with arena.shared(arrays) as gm:
            plan = _served(
                Plan(self._host, self._sources, self._site, gm, setting.chip, encoded), KernelError
            )

        recipe = self._recipe(types, plan, setting.chip)
        if recipe not in self._kernels:
            self._kernels[recipe] = CppKernel(self._sources, recipe)
        kernel = self._kernels[recipe]
        setting.cores, setting.tiling_key = plan.blocks, plan.key
        setting.outputs = [arrays[name] for name in self.outputs if name in arrays]
        setting.workspace = np.full(plan.workspace, 0xFF, np.uint8)
        arguments = {name: arrays.get(name) for name in self.inputs + self.outputs}
        arguments |= {"workspace": setting.workspace, "tiling": plan.data}  # type: ignore[dict-item]
        if len(kernel._entry.parameters) != len(arguments):
            message = f"the entry takes {len(kernel._entry.parameters)} arguments, and the OpDef gives it {len(arguments)}."
            raise build_error(kernel._site, message, f"It must take ({', '.join(arguments)}), all GM_ADDR.")
        run = kernel.run_with(arguments, [True] * len(arguments), setting)
        run.tiling = plan.data
        run.findings += plan.warnings
        return run

    def _signature(self, arrays: dict[str, Array]) -> tuple[dtypes.DType, ...]:
        names = self.inputs + self.outputs
        for signature in self.signatures:
            if all(
                dtype == arrays[name].dtype
                for name, dtype in zip(names, signature, strict=True)
                if name in arrays
            ):
                return signature
        given = ", ".join(f"{name} {dtypes.find(array.dtype)}" for name, array in arrays.items())
        raise TypeError(
            f"the OpDef of {self.__name__} lists no types ({given}); it has {', '.join(map(str, self.signatures))}"
        )

    def _recipe(self, types: tuple[dtypes.DType, ...], plan: Plan, chip: chips.Chip) -> Recipe:
        """The key is a build constant only where the kernel needs one, so that a new shape seldom needs a build."""
        defines = {}
        for name, dtype in zip(map(str.upper, self.inputs + self.outputs), types, strict=True):
            defines[f"DTYPE_{name}"], defines[f"FORMAT_{name}"] = (
                CPP_TYPES[dtype],
                str(Format.FORMAT_ND.value),
            )
            defines[f"ORIG_DTYPE_{name}"] = str(TYPE_NUMBERS[dtype])
        code = "\n".join(text for name, text in self._code.items() if not name.startswith("op_host/"))
        lines = []
        if "__CCE_AICORE__" in code:
            defines["__CCE_AICORE__"] = "220" if chip.family == "910B" else "300"
        keyed = {
            found[1]: struct
            for name, struct in plan.bindings.items()
            if (found := re.fullmatch(rf"{re.escape(self.__name__)}_(\d+)", name))
        }
        if keyed or _KEY_IS_CONSTANT.search(code):
            defines["TILING_KEY_VAR"] = f"{plan.key}UL"
            lines.append(f"constexpr uint64_t wb_key = {plan.key}UL;")

        # The kernel never includes the tiling macros. Its struct is written from what they declared.
        for struct, fields in plan.structs.items():
            members = "".join(
                f"{_SPELLINGS.get(kind, kind)} {name}{f'[{n}]' * bool(n)}; " for name, kind, n in fields
            )
            if struct != "TCubeTiling":
                lines.append(f"namespace wb_macros {{ struct alignas(8) {struct} {{ {members}}}; }}")
                if not re.search(rf"\b(struct|class)\s+{struct}\b|\busing\s+{struct}\b", code):
                    lines.append(f"using wb_macros::{struct};")
        bound = plan.bindings.get(self.__name__)
        bound = bound or next((struct for struct in reversed(plan.structs) if struct != "TCubeTiling"), "")
        bound = bound and f"wb_macros::{bound}"
        for key, struct in keyed.items():
            bound = f"std::conditional_t<(wb_key == {key}UL), wb_macros::{struct}, {bound}>"

        kinds = re.findall(r"ASCENDC_TPL_(DATATYPE|UINT|BOOL|DTYPE|FORMAT)_DECL\s*\(", code)
        arguments = [
            CPP_TYPES[ELEMENT_TYPES[value]] if kind == "DATATYPE" and value in ELEMENT_TYPES else str(value)
            for kind, value in zip(kinds, plan.template, strict=False)
        ]
        entry = self._entry + f"<{', '.join(arguments)}>" * bool(arguments)
        return Recipe(self._main, entry, tuple(defines.items()), "\n".join(lines), bound)


@at_learners_line
def load_operator(path: str | os.PathLike[str], chip: str | chips.Chip | None = None) -> CppOperator:
    """Load a folder or ZIP with op_host and op_kernel. This runs native code, and is no sandbox.

    The chip is the first one in AddConfig that the emulator has, unless one is given here or in the call.
    """
    project = read_operator(path)
    return CppOperator(Sources(project.files, str(project.origin)), chip)
