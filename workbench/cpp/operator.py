"""An operator project, run as it is: the learner's own tiling function, then their kernel."""

import math
import os
import re
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from ..asc.adv.declare import TILINGS
from ..checks.findings import Finding
from ..host import chips
from ..host.kernel import Setting
from ..host.lists import ArrayList, each_array, spread_out
from ..host.operators import Operator, outputs_are_references, type_of
from ..host.tracebacks import at_learners_line
from ..machine import dtypes
from ..machine.dtypes import Array
from ..machine.faults import Fault
from ..machine.memory import POISON, UNLIKELY_INTEGER
from ..messages import in_cpp, say
from ..results.errors import BuildError, KernelError, host_error
from ..results.run import Run
from . import arena, mistakes, plan_fields
from .building import cache
from .diagnostics import Sources, build_error
from .host import Context, OpDef, Parameter, Plan
from .host_build import build_host, chosen_operator
from .host_enums import ELEMENT_TYPES, TYPE_NUMBERS, Format
from .inference import Inference, Inferred
from .kernel import CPP_TYPES, CppKernel, FromHost, Recipe
from .parts import Parts, snake_case
from .project import read_operator
from .workspace import report_missing_system_part, system_part, user_bytes

Host = TypeVar("Host", bound=OpDef)
Call = TypeVar("Call", bound=Context)
_LARGEST_OUTPUT = 2**32  # bytes that a call allocates
_CHIPS = {"ascend910b": "910B1", "ascend910_93": "910B1", "ascend310b": "310B1"}
_SPELLINGS = {dtype.dtype.name: spelling for dtype, spelling in CPP_TYPES.items()}
_KEY_IS_CONSTANT = re.compile(
    r"(constexpr|#\s*(el)?if|<)[^;{\n]*TILING_KEY_(IS|VAR)|REGISTER_TILING_FOR_TILINGKEY"
)


def _served(child: Host, kind: type[KernelError]) -> Host:
    """The host program, once it has finished. A fault in it is raised as this kind of error."""
    try:
        with in_cpp():
            child.serve()
    except Fault as fault:
        raise host_error(Finding.of(fault.statement, fault.site or child.site), kind) from None
    return child


def _signatures(parameters: list[Parameter]) -> list[tuple[dtypes.DType, ...]]:
    """The combinations of types that an OpDef lists, but for those with a type that the emulator lacks."""
    longest = max((len(parameter.types) for parameter in parameters), default=0)
    columns = []
    for parameter in parameters:
        types = [ELEMENT_TYPES.get(number) for number in parameter.types]
        columns.append(types * longest if len(types) == 1 else types)  # a single type goes with every row
    rows = [row for row in zip(*columns, strict=False) if all(row)]
    return list(dict.fromkeys(rows))


def _is_the_librarys(struct: str) -> bool:
    return struct == "TCubeTiling" or struct in TILINGS


def _member(name: str, kind: str, length: int) -> str:
    """The C++ declaration of a tiling struct's field. A length of 0 means that it is no array."""
    declaration = f"{_SPELLINGS.get(kind, kind)} {name}"
    if _is_the_librarys(kind):  # the host's is a macro struct, and those start and end on 8 B
        declaration = f"alignas(8) {declaration}"
        if kind in TILINGS and TILINGS[kind][0].dtype.itemsize % 8:
            declaration += f"; uint32_t wb_after_{name}"
    return f"{declaration}[{length}];" if length else f"{declaration};"


def _copied_into(output: Array, source: Array) -> Array:
    """The output's bytes as an array like the source, and with its values."""
    if output is source:
        return source
    joined = output.reshape(-1).view(source.dtype).reshape(source.shape)
    joined[...] = source
    return joined


def _blank(name: str, shape: Inferred | None, dtype: dtypes.DType) -> Array:
    """An output's array, filled as memory that nobody has written."""
    if shape is None:
        raise TypeError(
            say(
                "cpp/no-inferred-shape",
                "no shape is inferred for {name}, so give the outputs' arrays",
                name=name,
            )
        )
    if min(shape.value, default=0) < 0 or math.prod(shape.value) * dtype.itemsize > _LARGEST_OUTPUT:
        raise ValueError(
            say(
                "cpp/unusable-inferred-shape",
                "{source} gives {name} the shape {shape}, which cannot be allocated. Give the outputs' arrays",
                source=shape.source,
                name=name,
                shape=shape.value,
            )
        )
    array = np.empty(shape.value, dtype.dtype)
    array.reshape(-1).view(np.uint8)[:] = POISON if dtype.is_float else UNLIKELY_INTEGER
    return array


def _misordered(kernel: CppKernel, expected: list[str]) -> list[Finding]:
    """Parameters may have any names. It is a sign only where one has the name of another, whose own is in use too."""
    names = list(kernel._entry.parameters)
    for name, given in zip(names, expected, strict=True):
        if name != given and name in expected and given in names:
            statement = mistakes.ENTRY_ORDER(name=name, given=given, names=", ".join(expected))
            return [Finding.of(statement, kernel._site)]
    return []


class CppOperator(Operator):
    """`attributes` maps each attribute's name to its default, or to None if it must be given."""

    def __init__(self, sources: Sources, chip: str | chips.Chip | None, op: str | None = None) -> None:
        self._sources = sources
        parts = self._parts = Parts(sources)
        self._kernels: dict[Recipe, CppKernel] = {}
        self._wanted = chosen_operator(sources, parts, op)
        host_files = parts.host_files(self._wanted)
        self._site = parts.site_of("TilingContext", host_files)
        self._host = build_host(sources, parts, self._wanted)
        program = _served(OpDef(self._host, sources, self._site), BuildError)
        names = [name for name in program.names if self._wanted in (name, None)]
        if len(names) != 1:
            raise build_error(mistakes.OPERATOR_COUNT(count=len(names), names=names), self._site)
        self.__name__ = names[0]
        declared = self._declared = program.declarations[self.__name__]
        self._parameters = sorted(declared.parameters, key=lambda parameter: parameter.is_output)
        self.inputs = [parameter.name for parameter in self._parameters if not parameter.is_output]
        self.outputs = [parameter.name for parameter in self._parameters if parameter.is_output]
        self.dynamic = [parameter.name for parameter in self._parameters if parameter.dynamic]
        self._in_place = {each.name: each.same_as for each in self._parameters if each.same_as}
        self.attributes = {name: attribute.default for name, attribute in declared.attributes.items()}
        self.signatures = _signatures(self._parameters)
        configured = [_CHIPS[soc] for soc in declared.socs if soc in _CHIPS]
        self._default_chip = chips.chip(chip or (configured[0] if configured else "910B1"))
        self._entry = snake_case(self.__name__)
        self._main, self._doubts = parts.kernel_file(self._wanted or self.__name__, self._site)
        self._host_code, self._kernel_code = parts.text_of(host_files), parts.text_of([self._main])
        self._template_kinds = parts.template_kinds(self.__name__, [self._main, *host_files])
        self._infers = bool(declared.functions) or any(each.follows for each in self._parameters)

    def _ask_host(
        self, kind: type[Call], arrays: dict[str, Any], given: dict[str, Any], chip: chips.Chip
    ) -> Call:
        """Run the tiling function, or the inference, for these arrays and attributes."""
        values = {**self.attributes, **given}
        self._require_attributes(values)
        encoded = [
            attribute.encode(name, values[name]) for name, attribute in self._declared.attributes.items()
        ]
        if cache.warnings_if_sound(self._host) is None:  # the cache was cleared or damaged
            self._host = build_host(self._sources, self._parts, self._wanted)
        with arena.shared(spread_out(arrays)) as gm:
            call = kind(self._host, self._sources, self._site, self.__name__, gm, chip, encoded)
            return _served(call, KernelError)

    def _arrays(self, args: tuple[Any, ...]) -> dict[str, Any]:
        optional = [parameter.name for parameter in self._parameters if parameter.optional]
        return self._named(self._with_in_place_outputs(args), optional)

    def _workspace_for(self, args: tuple[Any, ...], kwargs: dict[str, Any], chip: chips.Chip) -> int:
        """The bytes that the tiling function asks for, without a launch."""
        arrays = self._arrays(args)
        self._signature(arrays)
        return self._ask_host(Plan, arrays, kwargs, chip).workspace

    def _launch(self, args: tuple[Any, ...], kwargs: dict[str, Any], setting: Setting) -> Run:
        if self._infers and len(args) == len(self.inputs) and len(self._in_place) < len(self.outputs):
            args += self._new_outputs(args, kwargs, setting.chip)
        arrays = self._arrays(args)
        types = self._signature(arrays)
        self._join_in_place(arrays)
        plan = self._ask_host(Plan, arrays, kwargs, setting.chip)
        doubts = list(self._doubts)
        if self._infers and outputs_are_references.get():
            doubts += self._ask_host(Inference, arrays, kwargs, setting.chip).disagreements()

        recipe = self._recipe(types, plan, setting.chip)
        if recipe not in self._kernels:
            self._kernels[recipe] = CppKernel(self._sources, recipe)
        kernel = self._kernels[recipe]
        setting.cores, setting.tiling_key = plan.blocks, plan.key
        written = [name for name in self.outputs if name in arrays and name not in self._in_place]
        setting.outputs = list(each_array(arrays[name] for name in written))
        setting.workspace = np.full(user_bytes(plan.workspace), 0xFF, np.uint8)
        arguments = {name: arrays.get(name) for name in self.inputs + self.outputs}
        arguments |= {"workspace": setting.workspace, "tiling": plan.data}
        if len(kernel._entry.parameters) != len(arguments):
            statement = mistakes.ENTRY_ARGUMENTS(
                taken=len(kernel._entry.parameters), given=len(arguments), names=", ".join(arguments)
            )
            raise build_error(statement, kernel._site)
        in_place = [name for pair in self._in_place.items() for name in pair if name in arrays]
        needs_system_part = "GetSysWorkSpacePtr" in self._kernel_code
        system = system_part(plan.workspace) if needs_system_part else None
        host = FromHost(
            doubts + _misordered(kernel, list(arguments)), in_place, self._layout(plan), plan.wraps, system
        )
        run = kernel.run_with(arguments, [True] * len(arguments), setting, host)
        report_missing_system_part(run, plan.workspace, "GetUserWorkspace" in dict(recipe.defines))
        run.tiling = plan.data
        run.findings += plan.warnings
        run.outputs = {name: arrays[name] for name in self.outputs if name in arrays}
        return run

    def _new_outputs(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], chip: chips.Chip
    ) -> tuple[Any, ...]:
        """Outputs of the inferred shapes. Where no type is inferred, it is the OpDef's first for these inputs."""
        optional = [each.name for each in self._parameters if each.optional or each.is_output]
        inputs = self._named([*args, *[None] * len(self.outputs)], optional)
        listed = dict(zip(self.inputs + self.outputs, self._signature(inputs), strict=True))
        inference = self._ask_host(Inference, inputs, kwargs, chip)
        if inference.failures:
            raise host_error(replace(inference.failures[0], severity="error"), KernelError)
        made = {name: ArrayList() for name in self.outputs}
        for index, (output, _) in enumerate(inference.outputs()):
            if not output.same_as:
                kind = inference.types.get(index)
                dtype = ELEMENT_TYPES.get(kind.value) if kind else None
                made[output.name].append(
                    _blank(output.name, inference.shapes.get(index), dtype or listed[output.name])
                )
        outputs = {name: inputs.get(source) for name, source in self._in_place.items()}
        for name in made.keys() - outputs.keys():
            outputs[name] = made[name] if name in self.dynamic else made[name][0]
        return tuple(outputs[name] for name in self.outputs)

    def _with_in_place_outputs(self, args: tuple[Any, ...]) -> tuple[Any, ...]:
        """A call may leave out the outputs that are inputs."""
        names = [name for name in self.inputs + self.outputs if name not in self._in_place]
        if len(args) != len(names):
            return args
        given = dict(zip(names, args, strict=True))
        return tuple(given[self._in_place.get(name, name)] for name in self.inputs + self.outputs)

    def _join_in_place(self, arrays: dict[str, Any]) -> None:
        """Such an output that has an array of its own starts as a copy of the input, and stands for both."""
        for output, source in self._in_place.items():
            if output not in arrays or source not in arrays:
                continue
            before, after = list(each_array([arrays[source]])), list(each_array([arrays[output]]))
            if [array.nbytes for array in before] != [array.nbytes for array in after]:
                raise ValueError(
                    say(
                        "cpp/in-place-size",
                        "{name} is both an input and an output, so it cannot have the shapes {before} and {after}",
                        name=source,
                        before=", ".join(str(array.shape) for array in before),
                        after=", ".join(str(array.shape) for array in after),
                    )
                )
            joined = ArrayList(map(_copied_into, after, before))
            arrays[source] = joined if source in self.dynamic else joined[0]

    def _layout(self, plan: Plan) -> np.dtype[Any] | None:
        """The fields of the tiling data, if they can be told."""
        bound = plan.bindings.get(f"{self.__name__}_{plan.key}") or plan.bindings.get(self.__name__)
        fields = plan.structs[bound] if bound else plan_fields.plain_struct(self._host_code)
        return plan_fields.layout(fields, len(plan.data))

    def _require_attributes(self, values: dict[str, Any]) -> None:
        known = ", ".join(self.attributes)
        for name, value in values.items():
            fields = {"operator": self.__name__, "name": name, "known": known}
            if not self.attributes:
                raise TypeError(
                    say("cpp/no-attributes", "{operator} has no attribute {name}; it has none", **fields)
                )
            if name not in self.attributes:
                raise TypeError(
                    say(
                        "cpp/unknown-attribute",
                        "{operator} has no attribute {name}; it has {known}",
                        **fields,
                    )
                )
            if value is None:
                raise TypeError(
                    say(
                        "cpp/missing-attribute",
                        "{operator} needs the attribute {name}; it has {known}",
                        **fields,
                    )
                )

    def _signature(self, arrays: dict[str, Any]) -> tuple[dtypes.DType, ...]:
        names = self.inputs + self.outputs
        for signature in self.signatures:
            if all(
                type_of(arrays[name]) in (dtype, None)
                for name, dtype in zip(names, signature, strict=True)
                if name in arrays
            ):
                return signature
        given = ", ".join(f"{name} {type_of(array)}" for name, array in arrays.items())
        raise TypeError(
            say(
                "cpp/unlisted-types",
                "the OpDef of {operator} lists no types ({given}); it has {listed}",
                operator=self.__name__,
                given=given,
                listed=", ".join(map(str, self.signatures)),
            )
        )

    def _recipe(self, types: tuple[dtypes.DType, ...], plan: Plan, chip: chips.Chip) -> Recipe:
        """The key is a build constant only where the kernel needs one, so that a new shape seldom needs a build."""
        defines = {}
        for name, dtype in zip(map(str.upper, self.inputs + self.outputs), types, strict=True):
            defines[f"DTYPE_{name}"] = CPP_TYPES[dtype]
            defines[f"FORMAT_{name}"] = str(Format.FORMAT_ND.value)
            defines[f"ORIG_DTYPE_{name}"] = str(TYPE_NUMBERS[dtype])
        code = self._kernel_code
        lines = []
        if "GetUserWorkspace" in code:
            defines["GetUserWorkspace"] = "wb_user_part_already"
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
            members = " ".join(_member(*field) for field in fields)
            if not _is_the_librarys(struct):
                lines.append(f"namespace wb_macros {{ struct alignas(8) {struct} {{ {members} }}; }}")
                if not re.search(rf"\b(struct|class)\s+{struct}\b|\busing\s+{struct}\b", code):
                    lines.append(f"using wb_macros::{struct};")
        bound = plan.bindings.get(self.__name__)
        bound = bound or next(
            (struct for struct in reversed(plan.structs) if not _is_the_librarys(struct)), ""
        )
        if bound:
            bound = f"wb_macros::{bound}"
        for key, struct in keyed.items():
            bound = f"std::conditional_t<(wb_key == {key}UL), wb_macros::{struct}, {bound}>"

        arguments = [
            CPP_TYPES[ELEMENT_TYPES[value]] if kind == "DATATYPE" and value in ELEMENT_TYPES else str(value)
            for kind, value in zip(self._template_kinds, plan.template, strict=False)
        ]
        entry = f"{self._entry}<{', '.join(arguments)}>" if arguments else self._entry
        return Recipe(self._main, entry, tuple(defines.items()), "\n".join(lines), bound, chip.family)


@at_learners_line
def load_operator(
    path: str | os.PathLike[str], chip: str | chips.Chip | None = None, op: str | None = None
) -> CppOperator:
    """Load a folder, ZIP or tar.gz with op_host and op_kernel. This runs native code, and is no sandbox.

    The chip is the first one in AddConfig that the emulator has, unless one is given here or in the call.
    `op` chooses among several operators.
    """
    project = read_operator(path)
    return CppOperator(Sources(project.files, str(project.origin)), chip, op)
