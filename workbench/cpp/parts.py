"""Which files of a project make up one operator: its host code, and its kernel."""

import posixpath
import re
from collections.abc import Iterable
from itertools import combinations
from pathlib import PurePosixPath

from ..checks.findings import Finding
from ..machine.source import Site
from ..messages import Mistake
from . import mistakes
from .diagnostics import Sources, build_error

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_INCLUDE = re.compile(r'#\s*include\s*["<]([^">\n]+)')
_REGISTRATION = re.compile(r"\b(OP_ADD|IMPL_OP\w*)\s*\(\s*(\w+)\s*(?:[^()]*\)\s*\.\s*(\w+))?")
_NAMED_FILE = re.compile(r'"opFile\.value"\s*,\s*"(\w+)"')
_TEMPLATE_KEY = re.compile(r"ASCENDC_TPL_ARGS_DECL\s*\(\s*(\w+)([^;]*)")
_TEMPLATE_PARAMETER = re.compile(r"ASCENDC_TPL_(DATATYPE|UINT|BOOL|DTYPE|FORMAT)_DECL\s*\(")

STRAY_COPY = Mistake(
    "compile/stray-copy",
    "{stray} registers {operator}, and so does {original}. The likely cause is that {stray} is a stray copy.",
    "Every .cpp file in op_host is built. Move the copy out of it.",
)
SPARE_KERNEL = Mistake(
    "host/spare-kernel-file",
    "the kernel is that of {chosen}. Not built: {others}.",
    "If your latest work is in a file that is not built, it was not tested. Move stray copies out of op_kernel.",
    severity="warning",
)
GUESSED_KERNEL = Mistake(
    "host/guessed-kernel-file",
    "several files hold a kernel, and none is op_kernel/{entry}.cpp. This run is that of {chosen}. Not built: {others}.",
    "Name the right one op_kernel/{entry}.cpp, which is the file that the vendor's build takes.",
    severity="warning",
)


def snake_case(name: str) -> str:
    """What an operator's files and its entry are called."""
    return re.sub(r"(?<=[^A-Z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


class Parts:
    """A project's files, as text without comments."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self.code = {name: _COMMENT.sub("", text) for name, text in sources.files.items()}

    def _files_in(self, folder: str) -> list[str]:
        return sorted(
            name
            for name in self.code
            if name.startswith(f"{folder}/") and name.endswith((".cpp", ".cc", ".asc"))
        )

    def _registered_in(self, file: str) -> set[str]:
        return {operator for _, operator, _ in _REGISTRATION.findall(self.code[file])}

    def host_files(self, operator: str | None = None) -> list[str]:
        """All the host's sources, or all but those that only register other operators. The OpDef's comes last."""
        files = [name for name in self._files_in("op_host") if "/op_api/" not in name]
        if not files:
            raise build_error(mistakes.NO_HOST_FILE())
        files += [name for name in self._files_in("op_graph") if self._registered_in(name)]
        if operator:
            files = [name for name in files if operator in (self._registered_in(name) or {operator})]
        return sorted(files, key=lambda name: "OP_ADD" in self.code[name])

    def operators(self) -> list[str]:
        """The names given to OP_ADD, without regard to `#if`."""
        found = _REGISTRATION.findall(self.text_of(self.host_files()))
        return sorted({operator for macro, operator, _ in found if macro == "OP_ADD"})

    def reached_from(self, files: Iterable[str]) -> list[str]:
        """These files and all that they include. Every folder of the project is on the include path."""
        reached = list(files)
        folders = list(dict.fromkeys(map(posixpath.dirname, [*reached, *self.code])))
        for file in reached:
            for included in _INCLUDE.findall(self.code[file]):
                places = (
                    posixpath.normpath(posixpath.join(folder, included))
                    for folder in [posixpath.dirname(file), *folders]
                )
                found = next((place for place in places if place in self.code), None)
                if found and found not in reached:
                    reached.append(found)
        return reached

    def text_of(self, files: Iterable[str]) -> str:
        return "\n".join(self.code[name] for name in self.reached_from(files))

    def site_of(self, word: str, files: list[str]) -> Site:
        """The first line with this word, or else the very first."""
        places = (
            (name, number)
            for name in sorted(files)
            for number, line in enumerate(self._sources.files[name].split("\n"), 1)
            if word in line
        )
        name, number = next(places, (min(files), 1))
        return self._sources.site(name, number) or Site(name, number)

    def stray_copy(self, files: list[str]) -> Exception | None:
        """The error for two host files that register the same thing."""
        for pair in combinations(files, 2):
            first, second = (set(_REGISTRATION.findall(self.code[name])) for name in pair)
            if first & second:
                macro, operator, _ = min(first & second)
                original, stray = sorted(pair, key=lambda name: (snake_case(operator) not in name, len(name)))
                statement = STRAY_COPY(stray=stray, original=original, operator=operator)
                return build_error(statement, self.site_of(macro, [stray]))
        return None

    def template_kinds(self, operator: str, files: list[str]) -> list[str]:
        """The kind of each of the entry's template parameters, such as UINT."""
        code = self.text_of(files)
        declarations = dict(_TEMPLATE_KEY.findall(code))
        own = declarations.get(operator, code) if len(declarations) > 1 else code
        return _TEMPLATE_PARAMETER.findall(own)

    def kernel_file(self, operator: str, site: Site) -> tuple[str, list[Finding]]:
        """The file with the operator's entry, and a warning if another could have been meant."""
        entry = snake_case(operator)
        files = self._files_in("op_kernel")
        others = [snake_case(other) for other in self.operators() if other != operator]
        files = [name for name in files if self._defines(name, [entry]) or not self._defines(name, others)]
        if not files:
            raise build_error(mistakes.NO_KERNEL_FILE(entry=entry), site)
        candidates = [name for name in files if "__global__" in self.text_of([name])] or files
        stems = [*_NAMED_FILE.findall(self.text_of(self.host_files(operator))), entry]
        named = [name for stem in stems for name in candidates if PurePosixPath(name).stem == stem]
        named.sort(key=lambda name: name.count("/"))
        chosen = (named or [name for name in candidates if self._defines(name, [entry])] or candidates)[0]
        unbuilt = [name for name in candidates if name not in self.reached_from([chosen])]
        if not unbuilt:
            return chosen, []
        mistake = SPARE_KERNEL if named else GUESSED_KERNEL
        statement = mistake(chosen=chosen, others=", ".join(unbuilt), entry=entry)
        return chosen, [Finding.of(statement, self.site_of("__global__", [chosen]))]

    def _defines(self, file: str, entries: list[str]) -> bool:
        code = self.text_of([file])
        return any(re.search(rf"__global__[^;{{]*\b{entry}\s*\(", code) for entry in entries)
