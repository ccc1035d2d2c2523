"""From the compiler's output to one finding at the learner's line."""

import posixpath
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from ..checks.findings import Finding
from ..machine.source import Site, caller_site
from ..messages import Statement, cpp_call
from ..results.errors import BuildError, KernelError, host_error
from . import gaps, mistakes
from .forms import forms_of

_LINE = re.compile(r"^(.+?):(\d+):(?:\d+:)? +(?:(?:fatal )?(error|warning|note): )?(.*)$", re.MULTILINE)
_PLAINER = {
    r"wb::library::Matmul<.*?>(?=::\w+[(<])": "Matmul",
    r"wb::library::": "",
    r" \{aka '[^']*'\}| \(aka '[^']*'\)| \[with [^\]]*\]|AscendC::|wb_entry_|wb_own_|wb_(?=printf|[yj][01n]|gamma)": "",
    r"wb::(?:Queue|Typed<[^()]*?>)::(?=\w+[<(])": "",
    r"wb::Narrow<10>": "half",
    r"wb::Narrow<7>": "bfloat16_t",
    r"(?:const )?wb::Tensor&?|wb::In\b": "tensor",
    r"wb::Int\b": "integer",
    r"wb::Number\b": "number",
}
# Errors that get our own words, by a piece of the compiler's. The first three come from wb_tiling.h.
_EXPLAINED = {
    "wb-matmul-tiling": mistakes.TILING_NOT_A_POINTER,
    "wb-tiling-virtual": mistakes.TILING_VIRTUAL,
    "wb-tiling-owns-memory": mistakes.TILING_OWNS_MEMORY,
    "wb-tiling-pointer": mistakes.TILING_POINTER,
    "wb_tiling_type": mistakes.NO_TILING_STRUCT,
    "explicit specialization in non-namespace scope": mistakes.SPECIALISED_IN_CLASS,
}
_MOST_QUOTED = 400  # characters of the compiler's own message
_IN_A_PROJECT = re.compile(r".*(?:^|/)((?:op_host|op_kernel)/.*)")
# What an input method or a word processor puts for ASCII marks. Unicode knows the full-width ones.
_TYPOGRAPHIC = dict(
    zip(
        "\u201c\u201d\u2018\u2019\u3002\u3001\u3010\u3011\u300a\u300b\u2013\u2014\u2212",
        "\"\"''.,[]<>---",
        strict=True,
    )
)
_WIDE = re.compile(f"[\uff01-\uff5e{''.join(_TYPOGRAPHIC)}]")


@dataclass(frozen=True, eq=False)
class CppSite(Site):
    """A line of C++. An operator's two halves have files of the same name, so their folder is told too."""

    def spelled(self, call: str) -> str:
        return cpp_call(call)

    def __str__(self) -> str:
        found = _IN_A_PROJECT.fullmatch(self.file)
        return f"{found[1]}:{self.line}" if found else super().__str__()


class Sources:
    """The learner's files, by the relative names under which the compiler sees them."""

    def __init__(self, files: Mapping[str, str], origin: str) -> None:
        self.files, self._origin = files, origin
        self._lines = {name: text.split("\n") for name, text in files.items()}
        self._sites: dict[tuple[str, int], Site | None] = {}

    def site(self, file: str, line: int) -> Site | None:
        """None for a line of our own headers."""
        if (file, line) not in self._sites:
            name = posixpath.normpath(file)
            known = name in self._lines
            self._sites[file, line] = (
                CppSite(posixpath.join(self._origin, name), line, self._lines[name]) if known else None
            )
        return self._sites[file, line]

    def match(self, path: str, line: int) -> Site | None:
        """The same for a path from debugging information, which has some folder in front."""
        return next((self.site(name, line) for name in self.files if path.endswith(f"/{name}")), None)


class _Diagnostic(NamedTuple):
    """One line of the compiler's output."""

    site: Site | None  # None within our own headers
    kind: str  # "error", "warning", "note", or "" for a line that gives context
    text: str


def _diagnostics(sources: Sources, output: str) -> list[_Diagnostic]:
    return [
        _Diagnostic(sources.site(file, int(line)), kind, text)
        for file, line, kind, text in _LINE.findall(output)
    ]


def build_error(statement: Statement, site: Site | None = None) -> KernelError:
    """The error for a mistake at a line of C++, or else at the line of Python that asked for the build."""
    return host_error(Finding.of(statement, site or caller_site()), BuildError)


def _linker_error(output: str) -> KernelError:
    if undefined := re.search(r"undefined reference to .(.*).$", output, re.MULTILINE):
        return build_error(mistakes.UNDEFINED(name=undefined[1]))
    return build_error(mistakes.LINKER_ERROR(text=output.strip()[-_MOST_QUOTED:]))


def _gap(sources: Sources, diagnostics: list[_Diagnostic]) -> KernelError | None:
    """The first error that is about real Ascend C which the emulator lacks."""
    code = gaps.bare_code("\n".join(sources.files.values()))
    for index, error in enumerate(diagnostics):
        if error.kind == "error":
            notes = [
                each.text for each in takewhile(lambda each: each.kind != "error", diagnostics[index + 1 :])
            ]
            if statement := gaps.lacked(error.text, notes, error.site.text if error.site else "", code):
                return build_error(statement, error.site)
    return None


def _wide_punctuation(error: Site) -> KernelError | None:
    """A full-width mark on the line of an error, or on the line of code before it, which it left unfinished."""
    lines = gaps.bare_code("\n".join(error.source)).split("\n")[: error.line]
    numbers = [number for number, line in enumerate(lines, 1) if line.strip()]
    for number in numbers[-2:]:
        if found := _WIDE.search(lines[number - 1]):
            wide = found[0]
            narrow = _TYPOGRAPHIC.get(wide) or unicodedata.normalize("NFKC", wide)
            statement = mistakes.WIDE_PUNCTUATION(wide=wide, code=ord(wide), narrow=narrow)
            return build_error(statement, CppSite(error.file, number, error.source))
    return None


def _learners_line(diagnostics: list[_Diagnostic], error: _Diagnostic) -> Site | None:
    """An error inside our headers belongs to the line that led there: g++ names it before, and clang after."""
    index = diagnostics.index(error)
    context_before = [each for each in reversed(diagnostics[:index]) if not each.kind]
    candidates = [error, *context_before, *diagnostics[index + 1 :]]
    return next((each.site for each in candidates if each.site), None)


def compile_error(sources: Sources, output: str) -> KernelError:
    """The one error to show for a failed build: a gap of the emulator if there is one, or else the first."""
    diagnostics = _diagnostics(sources, output)
    errors = [each for each in diagnostics if each.kind == "error"]
    if not errors:
        return _linker_error(output)
    site = _learners_line(diagnostics, errors[0])
    if known := (site and _wide_punctuation(site)) or _gap(sources, diagnostics):
        return known

    text = errors[0].text
    for symptom, mistake in _EXPLAINED.items():
        if symptom in text:
            return build_error(mistake(), site)
    call = gaps.failed_call(text)
    for noise, plain in _PLAINER.items():
        text = re.sub(noise, plain, text)
    if call and not gaps.defines("\n".join(sources.files.values()), call[0]) and (forms := forms_of(call[0])):
        statement = mistakes.NO_SUCH_FORM(text=text[:_MOST_QUOTED], name=call[0], forms="; ".join(forms))
        return build_error(statement, site)
    mistake = mistakes.COMPILER_ERROR if len(errors) == 1 else mistakes.COMPILER_ERRORS
    return build_error(mistake(text=text[:_MOST_QUOTED]), site)
