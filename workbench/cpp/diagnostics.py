"""From the compiler's output to one finding at the learner's line."""

import posixpath
import re
from collections.abc import Mapping
from typing import NamedTuple

from .. import asc
from ..asc.ops import missing
from ..checks.findings import Finding
from ..machine.source import Site, caller_site
from ..messages import Statement
from ..results.errors import BuildError, KernelError, host_error
from . import mistakes

_LINE = re.compile(r"^(.+?):(\d+):(?:\d+:)?\s+(?:(?:fatal )?(error|warning|note): )?(.*)$", re.MULTILINE)
_UNKNOWN = re.compile(
    r"not (?:been )?declared|not a member|does not name|undeclared"
    r"|no (?:member|template|type) named|unknown type|no matching"
)
_LACKED = missing.lacked_in_cpp(asc.__all__)
_PLAINER = {
    r" \{aka '[^']*'\}| \(aka '[^']*'\)| \[with [^\]]*\]|AscendC::|wb_entry_|wb_own_|wb_(?=printf|[yj][01n]|gamma)": "",
    r"wb::Narrow<10>": "half",
    r"wb::Narrow<7>": "bfloat16_t",
    r"(?:const )?wb::Tensor&?|wb::In\b": "tensor",
    r"wb::Int\b": "integer",
    r"wb::Number\b": "number",
}
# Errors that get our own words, by a piece of the compiler's. The first three come from wb_tiling.h.
_EXPLAINED = {
    "wb-tiling-virtual": mistakes.TILING_VIRTUAL,
    "wb-tiling-owns-memory": mistakes.TILING_OWNS_MEMORY,
    "wb-tiling-pointer": mistakes.TILING_POINTER,
    "wb_tiling_type": mistakes.NO_TILING_STRUCT,
    "explicit specialization in non-namespace scope": mistakes.SPECIALISED_IN_CLASS,
}
_MOST_QUOTED = 400  # characters of the compiler's own message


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
                Site(posixpath.join(self._origin, name), line, self._lines[name]) if known else None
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


def _lacked_name(error: str) -> str | None:
    """The piece of real Ascend C that an error is about, if the emulator lacks it."""
    if not _UNKNOWN.search(error):
        return None
    subject = error.partition("; did you mean")[0].partition("(")[0]
    return next((name for name in re.findall(r"\w+", subject) if name in _LACKED), None)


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
    for error in errors:
        if name := _lacked_name(error.text):
            return build_error(missing.UNSUPPORTED(what=name), error.site)

    site = _learners_line(diagnostics, errors[0])
    text = errors[0].text
    for symptom, mistake in _EXPLAINED.items():
        if symptom in text:
            return build_error(mistake(), site)
    for noise, plain in _PLAINER.items():
        text = re.sub(noise, plain, text)
    mistake = mistakes.COMPILER_ERROR if len(errors) == 1 else mistakes.COMPILER_ERRORS
    return build_error(mistake(text=text[:_MOST_QUOTED]), site)


def warnings_of(sources: Sources, output: str) -> list[Finding]:
    """What builds here, and would not with the vendor's compiler."""
    sites = [
        each.site
        for each in _diagnostics(sources, output)
        if each.kind == "warning" and "wb-narrow" in each.text
    ]
    return [Finding.of(mistakes.NARROW_ARITHMETIC(), site) for site in dict.fromkeys(sites) if site]
