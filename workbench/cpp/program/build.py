"""From a program's sources to its executable. A second one is built only if cube cores need their own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...checks.findings import Finding
from ...machine.source import Site
from ...results.errors import BuildError
from .. import kernel_types, legality, rewrite, toolchain
from ..diagnostics import Sources, build_error
from ..gaps import bare_code
from ..kernel import Recipe, preprocessed
from ..operator import CppOperator
from . import mistakes
from .aclnn_headers import operator_headers
from .sources import launch_headers
from .stubs import Definition, launchable

_MAIN = re.compile(r"\b(?:int|int32_t|auto)\s+main\s*\(")
_USES_ACLNN = re.compile(r"\baclCreateTensor\b")
# The vendor's headers bring these in, so programs use them without an #include.
_TAKEN_FOR_GRANTED = {
    "algorithm": r"\b(?:std::(?:min|max|fill|copy|equal|sort))\b",
    "iostream": r"\b(?:cout|cerr)\b",
    "string": r"\bstd::(?:to_)?string\b",
    "vector": r"\bvector\s*<",
}


@dataclass
class BuiltKernel:
    """All that a launch must know of a kernel."""

    name: str
    parameters: list[str]
    site: Site
    cores: kernel_types.Cores
    warnings: list[Finding]


def has_main(text: str) -> bool:
    return bool(_MAIN.search(bare_code(text)))


class Program:
    """`units` are the files to compile, and `recipe` gives their macros and the family of the chip."""

    def __init__(
        self, sources: Sources, units: Sequence[str], recipe: Recipe, operators: Sequence[CppOperator] = ()
    ) -> None:
        self.operators = operators  # those that it calls through aclnn
        self.sources, self._units, self._recipe = sources, units, recipe
        self.main = self._site(units[0], 1)
        try:
            self._build(asserts=True)
        except BuildError as error:
            if "ASSERT" not in error.finding.site.text:
                raise
            self._build(asserts=False)  # the chip never compiles what is inside an ASSERT

    def _site(self, file: str, line: int) -> Site:
        file = file.encode().decode("unicode_escape").encode("latin-1").decode("utf-8", "replace")
        return self.sources.site(file, line) or Site(file, line)

    def _build(self, asserts: bool) -> None:
        self._definitions: list[Definition] = []
        self.kernels: list[BuiltKernel] = []
        self.executables = dict.fromkeys(("vector", "cube"), self._executable("vector", asserts))
        if self._recipe.family == "910B" and any(kernel.cores.cube_build for kernel in self.kernels):
            self.executables["cube"] = self._executable("cube", asserts)

    def _executable(self, kind: str, asserts: bool) -> Path:
        texts, has_a_main = [], False
        for unit in self._units:
            marked = self._preprocessed(unit, kind)
            text, main = launchable(kernel_types.without_markers(marked), self._definitions)
            self.kernels += [self._kernel(each, marked) for each in self._definitions[len(self.kernels) :]]
            texts.append(rewrite.kernel_text(text, "", asserts, keep_main=True)[0])
            if main:
                self.main, has_a_main = self._site(*main), True
        names = "".join(f'"{kernel.name}", ' for kernel in self.kernels)
        texts[0] += f"\nconst char* const wb::kernel_names[] = {{{names}nullptr}};\n"
        if not has_a_main:  # a syntax error may hide it
            toolchain.build(
                self.sources, *map(rewrite.without_aicore, [texts[0] + "int main() {}", *texts[1:]])
            )
            raise build_error(mistakes.NO_MAIN(), self.main)
        executable, findings = legality.build_program(self.sources, texts, self.main)
        for kernel in self.kernels:
            known = {(each.rule, each.site) for each in kernel.warnings}
            found = [*findings.get("", []), *findings.get(kernel.name, [])]
            kernel.warnings += [each for each in found if (each.rule, each.site) not in known]
        return executable

    def _preprocessed(self, unit: str, kind: str) -> str:
        code = bare_code("\n".join(self.sources.files.values()))
        lines = [f"#include <{name}>" for name, use in _TAKEN_FOR_GRANTED.items() if re.search(use, code)]
        lines.append('#include "wb_program.h"')
        if self.operators or _USES_ACLNN.search(code):
            lines.append('#include "wb_aclnn.h"')
        if unit == self._units[0] and not re.search(r"\boperator\s+new\b", code):
            lines.append('#include "wb_heap.h"')
        recipe = replace(self._recipe, main=unit, declarations="\n".join([*lines, self._recipe.declarations]))
        return preprocessed(
            self.sources, recipe, kind, launch_headers(self.sources) | operator_headers(self.operators)
        )

    def _kernel(self, definition: Definition, marked: str) -> BuiltKernel:
        site = self._site(definition.file, definition.line)
        cores = kernel_types.read_cores(self.sources, marked, definition.name, site)
        warnings = list(cores.findings) if self._recipe.family == "910B" else []
        return BuiltKernel(definition.name, definition.parameters, site, cores, warnings)
