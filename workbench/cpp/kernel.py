"""A C++ kernel that launches like a Python one."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from ..checks.findings import Finding
from ..host.arrays import require_array
from ..host.kernel import Kernel
from ..host.lists import checked_list, is_array_list, members_of, spread_out
from ..host.setting import Setting
from ..host.structs import TilingData
from ..host.tracebacks import at_learners_line
from ..machine import dtypes
from ..machine.core import Core
from ..machine.source import Site
from ..messages import in_cpp, say
from ..results.errors import BuildError
from ..results.run import Run
from . import arena, kernel_types, legality, mistakes, rewrite, toolchain
from .bridge import Bridge
from .building import cache
from .diagnostics import Sources, build_error
from .gaps import bare_code
from .project import decode, read_source
from .starting import Starter
from .workspace import SYSTEM_ARRAY

CPP_TYPES = {dtype: f"{dtype}_t" for dtype in dtypes.ALL} | {
    dtype: str(dtype) for dtype in (dtypes.half, dtypes.float32, dtypes.float64, dtypes.bool_)
}
_NAMED = {dtype.dtype.name: dtype for dtype in dtypes.ALL}
_HOST_NAMESPACE = re.compile(
    r"\b(?:platform_ascendc|matmul_tiling|optiling)\s*(?:::|;)|\bge\s*::|\bAscendC\s*::\s*TensorShape\b"
    r"|\bGet\w+(?:TmpSize|TmpBufferFactorSize)\b"
)
_USES_RUNTIME = re.compile(r"\b(?:acl(?:rt)?[A-Z]|ACL_|ICPU_|GmAlloc|KernelMode)")
# What the vendor's compiler defines for each family of chips.
_CHIP_MACROS = {
    "910B": {"__NPU_ARCH__": "2201", "__CCE_AICORE__": "220"},
    "310B": {"__NPU_ARCH__": "3002", "__CCE_AICORE__": "300"},
}


@dataclass(frozen=True)
class Recipe:
    """All that decides what is built."""

    main: str
    entry: str | None = None  # which `__global__` function, with any template arguments
    defines: tuple[tuple[str, str], ...] = ()
    declarations: str = ""  # put ahead of the learner's code
    tiling_type: str = ""
    family: str = "910B"  # of the chip


@dataclass(frozen=True)
class FromHost:
    """What an operator's host knows about a launch."""

    warnings: Sequence[Finding] = ()
    in_place: Sequence[str] = ()  # the arguments that are both input and output
    layout: np.dtype[Any] | None = None  # of the tiling data
    wraps: Sequence[Finding] = ()  # values that wrapped in the tiling function
    system_workspace: dtypes.Array | None = None


class CppKernel(Kernel):
    """`kernel[cores](*arguments)`. A pointer takes an array, a list of arrays or a tiling struct.

    A struct takes a tiling struct.
    """

    def __init__(self, sources: Sources, recipe: Recipe) -> None:
        self._sources, self._recipe = sources, recipe
        self._variants: dict[Recipe, CppKernel] = {}
        try:
            self._build(asserts=True)
        except BuildError as error:
            if "ASSERT" not in error.finding.site.text:
                raise
            self._build(asserts=False)  # the chip never compiles what is inside an ASSERT

    def _build(self, asserts: bool) -> None:
        marked = preprocessed(self._sources, self._recipe, "vector")
        text, entries = rewrite.kernel_text(
            kernel_types.without_markers(marked), self._recipe.tiling_type, asserts
        )
        self._entry = self._chosen_entry(entries, text)
        self.__name__ = self._entry.name
        self._site = self._entry_site()
        self._cores = kernel_types.read_cores(self._sources, marked, self.__name__, self._site)
        main = f"\nint main() {{ wb::call_entry(&wb_entry_{self.__name__}{self._template_arguments()}); }}\n"
        program, self._warnings = legality.build(self._sources, text + main, self._site)
        self._programs = {"vector": program, "cube": program}
        if self._recipe.family != "910B":
            return
        self._warnings += self._cores.findings
        if self._cores.cube_build:
            text = kernel_types.without_markers(preprocessed(self._sources, self._recipe, "cube"))
            text, _ = rewrite.kernel_text(text, self._recipe.tiling_type, asserts)
            self._programs["cube"], warnings = legality.build(self._sources, text + main, self._site)
            known = {(each.rule, each.site) for each in self._warnings}
            self._warnings += [each for each in warnings if (each.rule, each.site) not in known]

    def _chosen_entry(self, entries: list[rewrite.Entry], text: str) -> rewrite.Entry:
        """The entry that the recipe names, or else the only one."""
        first_line = self._sources.site(self._recipe.main, 1)
        if not entries:
            # A syntax error is the likelier cause.
            toolchain.build(self._sources, rewrite.without_aicore(text) + "\nint main() {}")
            raise build_error(mistakes.NO_ENTRY(), first_line)
        wanted = (self._recipe.entry or "").partition("<")[0]
        chosen = [entry for entry in entries if entry.name == wanted] or entries
        if len(chosen) > 1:
            names = ", ".join(entry.name for entry in entries)
            raise build_error(mistakes.SEVERAL_ENTRIES(names=names), first_line)
        return chosen[0]

    def _entry_site(self) -> Site:
        main = self._recipe.main
        header = re.compile(rf"\bvoid\s+{self.__name__}\b")
        lines = self._sources.files[main].split("\n")
        line = next((number for number, text in enumerate(lines, 1) if header.search(text)), 1)
        return self._sources.site(main, line) or Site(main, line)

    def _template_arguments(self) -> str:
        """In their brackets: those of the recipe, or else those of the file's own launch."""
        if not self._entry.is_template:
            return ""
        _, bracket, arguments = (self._recipe.entry or "").partition("<")
        if bracket:
            return bracket + arguments
        source = self._sources.files[self._recipe.main]
        if launched := re.search(rf"\b{self.__name__}\s*(<[^<;]*>)\s*<<<", source):
            return launched[1]
        raise build_error(mistakes.TEMPLATE_ENTRY(name=self.__name__), self._site)

    @at_learners_line
    def with_defines(self, **defines: Any) -> CppKernel:
        """The same kernel with other values for its macros or constants."""
        merged = dict(self._recipe.defines) | dict(_cpp_defines(defines))
        recipe = replace(self._recipe, defines=tuple(merged.items()))
        if recipe not in self._variants:
            self._variants[recipe] = _for_some_chip(self._sources, recipe)
        return self._variants[recipe]

    def _for_family(self, family: str) -> CppKernel:
        recipe = replace(self._recipe, family=family)
        if recipe not in self._variants:
            self._variants[recipe] = CppKernel(self._sources, recipe)
        return self._variants[recipe]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise self._cores_missing()

    def __repr__(self) -> str:
        return f"<C++ kernel {self.__name__}({', '.join(self._entry.parameters)})>"

    def _launch(self, args: tuple[Any, ...], kwargs: dict[str, Any], setting: Setting) -> Run:
        if setting.chip.family != self._recipe.family:
            return self._for_family(setting.chip.family)._launch(args, kwargs, setting)
        names = list(self._entry.parameters)
        given = dict(zip(names, args, strict=False)) | kwargs
        if len(args) + len(kwargs) != len(names) or given.keys() != set(names):
            raise TypeError(
                say(
                    "cpp/argument-count",
                    "{name} takes ({names}), and was given {count} arguments",
                    name=self.__name__,
                    names=", ".join(names),
                    count=len(args) + len(kwargs),
                )
            )
        return self.run_with(
            {name: given[name] for name in names}, list(self._entry.parameters.values()), setting
        )

    def run_with(
        self, arguments: dict[str, Any], pointers: list[bool], setting: Setting, host: FromHost | None = None
    ) -> Run:
        host = host or FromHost()
        arrays, structs, lists = {}, [], []
        for (name, value), is_pointer in zip(arguments.items(), pointers, strict=True):
            if isinstance(value, TilingData | bytes):
                arrays[name] = np.frombuffer(bytes(value), np.uint8)
                structs.append(name)
            elif is_pointer and is_array_list(value):
                arrays |= spread_out({name: checked_list(name, value)})
                lists.append(name)
            elif is_pointer and value is not None:
                require_array(name, value)
                arrays[name] = value
            elif not is_pointer and not isinstance(value, Real | np.bool_):
                raise TypeError(
                    say(
                        "cpp/argument-kind",
                        "argument {name} takes a number or a tiling struct, not a {kind}",
                        name=name,
                        kind=type(value).__name__,
                    )
                )
        if any(cache.warnings_if_sound(program) is None for program in set(self._programs.values())):
            CppKernel.__init__(self, self._sources, self._recipe)  # the cache was cleared or damaged
        setting = replace(setting, grouping=self._cores.grouping(setting.tiling_key))
        if host.system_workspace is not None:
            arrays[SYSTEM_ARRAY] = host.system_workspace
        with arena.shared(arrays) as gm, closing(Starter(gm)) as starter, in_cpp():
            for name in gm.arrays.keys() & {SYSTEM_ARRAY, self._cores.workspace}:
                gm.arrays[name].role = "workspace"
            for name in structs:
                gm.arrays[name].role, gm.arrays[name].layout = "tiling", host.layout
                if isinstance(arguments[name], TilingData):
                    gm.arrays[name].struct = type(arguments[name])
            for name in host.in_place:
                for array in [gm.arrays[name], *members_of(name, gm.arrays.values())]:
                    array.role = "in-place"
            for name in lists:
                gm.arrays[name].role = "list"

            wraps = list(host.wraps)

            def run_block(core: Core) -> None:
                program = self._programs[core.trace.kind]
                Bridge(program, self._sources, gm, core, arguments, wraps, self._cores, starter).serve()

            return setting.launch(
                self.__name__, self._site, gm.arrays, run_block, [*host.warnings, *self._warnings], wraps
            )


def preprocessed(
    sources: Sources, recipe: Recipe, kind: str, generated: Mapping[str, str] | None = None
) -> str:
    """The text for one kind of core. `generated` has headers that the learner includes and did not write."""
    files, defines = rewrite.set_constants(sources.files, dict(recipe.defines))
    defines = _CHIP_MACROS[recipe.family] | defines
    core_type = "MIX"
    if recipe.family == "910B":
        core_type = "AIC" if kind == "cube" else "AIV"
        defines = dict.fromkeys(kernel_types.KIND_MACROS[kind], "1") | defines
    # The macros come after our headers, where one called N or T would do harm.
    macros = "".join(f"#undef {name}\n#define {name} {value}\n" for name, value in defines.items())
    constant = f"constexpr int32_t g_coreType = AscendC::{core_type};"
    host = '#include "wb_own_host.h"' if _has_own_host(sources) else ""
    if any(map(_USES_RUNTIME.search, sources.files.values())):
        host += '\n#include "wb_acl.h"'
    prelude = f"{host}\n{constant}\n{recipe.declarations}\n{macros}"
    return toolchain.preprocess(
        sources, {**files, **(generated or {})}, [recipe.main], "wb_kernel.h", prelude
    )


def _has_own_host(sources: Sources) -> bool:
    """Whether the files are no operator project, and yet use the host's classes."""
    if any(name.startswith("op_host/") for name in sources.files):
        return False
    return any(_HOST_NAMESPACE.search(bare_code(text)) for text in sources.files.values())


def _for_some_chip(sources: Sources, recipe: Recipe) -> CppKernel:
    """The chip is known only at the launch, so code that asks for it need build for only one of them."""
    try:
        return CppKernel(sources, recipe)
    except BuildError:
        if any(macro in text for macro in _CHIP_MACROS[recipe.family] for text in sources.files.values()):
            for family in _CHIP_MACROS.keys() - {recipe.family}:
                with suppress(BuildError):
                    return CppKernel(sources, replace(recipe, family=family))
        raise


def _cpp_value(value: Any) -> str:
    """A Python value as C++ text. An element type becomes its C++ name, and None is 1, as with a bare -DNAME."""
    if value is None:
        return "1"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Real):
        return str(value)
    dtype = _NAMED.get(value) if isinstance(value, str) else dtypes.find(value)
    return CPP_TYPES[dtype] if dtype else str(value)


def _cpp_defines(defines: Mapping[str, Any]) -> tuple[tuple[str, str], ...]:
    pairs = []
    for name, value in defines.items():
        text = _cpp_value(value)
        if not re.fullmatch(r"[A-Za-z_]\w*", str(name)) or "\n" in text:
            raise ValueError(
                say(
                    "cpp/bad-define",
                    "{name!r} = {value!r} is not a name and a one-line value",
                    name=name,
                    value=value,
                )
            )
        pairs.append((name, text))
    return tuple(pairs)


def from_text(text: str, name: str, defines: Mapping[str, Any] | None, entry: str | None) -> CppKernel:
    return _for_some_chip(
        Sources({name: decode(text.encode("utf-8"))}, ""), Recipe(name, entry, _cpp_defines(defines or {}))
    )


@at_learners_line
def compile_cpp(
    source: str | os.PathLike[str], defines: Mapping[str, Any] | None = None, entry: str | None = None
) -> CppKernel:
    """Build a kernel from C++ text or a Path. This runs native code, and is no sandbox.

    `defines` sets macros, and overrides constants of the source. `entry` chooses among several `__global__`
    functions, and may carry template arguments.
    """
    if isinstance(source, str) and not re.fullmatch(r"[^\n{]*\.(cpp|cc|cxx|asc|h)", source):
        return from_text(source, "kernel.cpp", defines, entry)
    project, main = read_source(Path(source))
    return _for_some_chip(
        Sources(project.files, str(project.origin)), Recipe(main, entry, _cpp_defines(defines or {}))
    )
